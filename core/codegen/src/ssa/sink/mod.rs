//! Moves an instruction down into the one branch that uses its result.
//!
//! ```text
//! bb.0: %1 = V_MUL_F32_e32 %0, %0; branch bb.1, bb.2
//! bb.1: use %1                                         =>   bb.1: %1 = V_MUL_F32_e32 %0, %0; use %1
//! ```

mod choose;
mod debug;
mod edges;
mod into_cycles;
mod pressure;

use debug::DebugValues;
use mir::{Block, Flag, Function, Inst, Reg, RegSet};
use rustc_hash::FxHashMap;

use crate::Pass;
use crate::analysis::{Aliasing, Cycles, Dominators, Frequencies, Loops, PostDominators, may_alias};
use crate::cleanup::sink_copies::meets_prologue;
use crate::edges::split_edge;
use crate::liveness::{AllocationOrders, Liveness};

const SPLIT_EDGES: Flag<bool> =
    Flag::switch("machine-sink-split", true, "Splits critical edges to sink instructions into them.");
const USE_FREQUENCIES: Flag<bool> =
    Flag::switch("machine-sink-bfi", true, "Prefers the blocks that run least often when sinking.");
const SPLIT_THRESHOLD: Flag<u32> = Flag::count(
    "machine-sink-split-probability-threshold",
    40,
    "An edge that is taken at most this often, in percent, is split for one instruction.",
);
const INTO_CYCLES: Flag<bool> =
    Flag::switch("sink-insts-to-avoid-spills", false, "Sinks instructions into loops, to shorten live ranges.");
const CYCLE_LIMIT: Flag<u32> =
    Flag::count("machine-sink-cycle-limit", 50, "The most instructions that are tried for sinking into one loop.");
const LOAD_INSTS: Flag<u32> = Flag::count(
    "machine-sink-load-instrs-threshold",
    2000,
    "A load does not sink past a block with more instructions.",
);
const LOAD_BLOCKS: Flag<u32> =
    Flag::count("machine-sink-load-blocks-threshold", 20, "A load does not sink past more blocks.");

/// What this pass asks of the target.
pub trait Hooks {
    /// Why `inst` would compute something else in `to`, if it would.
    fn objection(&self, func: &Function, inst: Inst, to: Block, cycles: &Cycles) -> Option<&'static str>;

    fn pressure_limit(&self, func: &Function, set: usize) -> u32;
}

pub static PASS: Pass = Pass {
    name: "machine-sink",
    title: "Machine code sinking",
    sentence: "Moves an instruction down into the only branch that needs its result.",
    optional: true,
    flags: &[
        SPLIT_EDGES.spec,
        USE_FREQUENCIES.spec,
        SPLIT_THRESHOLD.spec,
        INTO_CYCLES.spec,
        CYCLE_LIMIT.spec,
        LOAD_INSTS.spec,
        LOAD_BLOCKS.spec,
    ],
    run: |func, cx| {
        let hooks = cx.hooks::<dyn Hooks>()?;
        if func.blocks().any(|block| func[block].succs().len() > 1) || func.options.get(INTO_CYCLES) {
            Sinker::new(func, hooks, &cx.get_or_default::<Aliasing>().without_tags()).run();
        }
        Ok(())
    },
    ..Pass::BASE
};

struct Sinker<'a> {
    func: &'a mut Function,
    hooks: &'a dyn Hooks,
    aliasing: &'a Aliasing,
    dominators: Dominators,
    post_dominators: PostDominators,
    cycles: Cycles,
    frequencies: Option<Frequencies>,
    orders: AllocationOrders,
    pressures: FxHashMap<Block, Vec<i64>>,
    wishes: edges::Wishes,
    /// The stores between two blocks, or `None` if no load can pass.
    stores: FxHashMap<(Block, Block), Option<Vec<Inst>>>,
    /// The registers that now live longer.
    extended: Vec<Reg>,
}

fn is_movable(func: &Function, inst: Inst, saw_store: &mut bool) -> bool {
    func.is_safe_to_move(inst, saw_store) && !func[inst].is_convergent()
}

impl<'a> Sinker<'a> {
    fn new(func: &'a mut Function, hooks: &'a dyn Hooks, aliasing: &'a Aliasing) -> Self {
        let dominators = Dominators::new(func);
        Sinker {
            frequencies: func
                .options
                .get(USE_FREQUENCIES)
                .then(|| Frequencies::new(func, &Loops::new(func, &dominators))),
            post_dominators: PostDominators::new(func),
            cycles: Cycles::new(func),
            orders: AllocationOrders::new(func),
            pressures: FxHashMap::default(),
            wishes: edges::Wishes::default(),
            stores: FxHashMap::default(),
            extended: Vec::new(),
            dominators,
            func,
            hooks,
            aliasing,
        }
    }

    fn run(mut self) {
        // Code without a single definition for each register could go round for ever.
        for _ in 0..self.func.inst_capacity() + self.func.num_blocks() {
            let moved = self.func.block_list().into_iter().filter(|&block| self.sink_from(block)).count();
            if !self.split_edges() && moved == 0 {
                break;
            }
        }
        if self.func.options.get(INTO_CYCLES) {
            self.sink_into_cycles();
        }
        let (virt, phys): (Vec<Reg>, Vec<Reg>) = self.extended.iter().partition(|reg| reg.is_virt());
        let phys: RegSet = phys.into_iter().collect();
        virt.into_iter().chain(phys.iter()).for_each(|reg| self.func.clear_kills(reg));
    }

    fn split_edges(&mut self) -> bool {
        let mut changed = false;
        for (from, to) in std::mem::take(&mut self.wishes).granted {
            let Some(new) = split_edge(self.func, from, to, &mut Liveness::default()) else { continue };
            self.frequencies.iter_mut().for_each(|frequencies| frequencies.add_block_on_edge(self.func, from, new));
            changed = true;
        }
        if changed {
            (self.dominators, self.post_dominators) = (Dominators::new(self.func), PostDominators::new(self.func));
            self.cycles = Cycles::new(self.func);
        }
        changed
    }

    fn sink_from(&mut self, block: Block) -> bool {
        if self.func[block].succs().len() < 2 || !self.dominators.is_reachable(block) {
            return false;
        }
        let (mut changed, mut saw_store, mut values) = (false, false, DebugValues::default());
        for inst in self.func.insts(block).to_vec().into_iter().rev() {
            let data = &self.func[inst];
            if data.is_debug_value() {
                values.note(self.func, inst);
            } else if !data.is_debug_or_probe() && !data.is_fake_use() {
                changed |= merge_copy(self.func, inst)
                    || is_movable(self.func, inst, &mut saw_store) && self.sink(inst, block, &values);
            }
        }
        self.pressures.clear();
        changed
    }

    fn sink(&mut self, inst: Inst, from: Block, values: &DebugValues) -> bool {
        let Some(to) = self.destination(inst, from, 0) else { return false };
        let decline = |func: &Function, reason: &str| {
            func.declined(&[inst], || format!("is not sunk to %bb.{}: {reason}", func[to.block].number()));
            false
        };
        if self.func[inst].defs().any(|def| def.is_phys() && self.func[to.block].is_live_in(def.reg())) {
            return decline(self.func, "it would overwrite a register that is live there");
        }
        let is_join = self.func[to.block].preds().len() > 1;
        let mut meets_store = is_join && (!self.func[inst].may_load() || self.passes_store(inst, from, to.block));
        let is_unsafe = !self.func.is_safe_to_move(inst, &mut meets_store);
        if to.is_on_edge
            || is_join && (is_unsafe || !self.dominators.dominates(from, to.block) || self.starts_cycle(to.block))
        {
            self.ask_for_split(inst, from, to);
            return false;
        }
        let func = &mut *self.func;
        let pos = func.skip_prologue(func.start(to.block));
        if meets_prologue(func, inst, pos) {
            return decline(func, "the code that restores EXEC there uses the same registers");
        }
        func[inst].loc = pos.inst.and_then(|next| func.merge_locs(func[inst].loc, func[next].loc));
        func.move_to(pos, inst);
        values.follow(func, inst, from, &self.dominators);
        func.did(&[inst], || format!("sunk from %bb.{}, since only this path needs its result", func[from].number()));
        self.extended.extend(func[inst].uses().map(|input| input.reg()));
        true
    }

    /// Whether something between the two blocks may write what `load` reads.
    fn passes_store(&mut self, load: Inst, from: Block, to: Block) -> bool {
        if !self.dominators.dominates(from, to) || !self.post_dominators.dominates(to, from) {
            return true;
        }
        let (func, post_dominators) = (&*self.func, &self.post_dominators);
        let stores = self.stores.entry((from, to)).or_insert_with(|| {
            let limit = |flag: Flag<u32>| func.options.get(flag) as usize;
            let (mut reached, mut next) = (vec![from], 0);
            let mut seen = rustc_hash::FxHashSet::from_iter([from]);
            while let Some(&block) = reached.get(next) {
                reached.extend(func[block].succs().iter().filter(|&&succ| seen.insert(succ)));
                next += 1;
            }
            reached.retain(|&block| block != from && block != to && post_dominators.dominates(to, block));
            let is_long = |&block: &Block| func.insts(block).without_debug().count() > limit(LOAD_INSTS);
            let mut insts = reached.iter().flat_map(|&block| func.insts(block));
            let is_blocked = reached.len() > limit(LOAD_BLOCKS)
                || reached.iter().any(is_long)
                || insts.clone().any(|inst| func[inst].is_call() || func[inst].has_ordered_access());
            (!is_blocked).then(|| insts.by_ref().filter(|&inst| func[inst].may_store()).collect())
        });
        stores
            .as_ref()
            .is_none_or(|stores| stores.iter().any(|&store| may_alias(func, store, load, Some(self.aliasing))))
    }
}

/// Removes a copy that is the only use of a computed value of the same class, so that the computation can sink.
fn merge_copy(func: &mut Function, copy: Inst) -> bool {
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1).reg());
    let is_alike =
        func[copy].is_copy() && result.is_virt() && source.is_virt() && func.class_of(result) == func.class_of(source);
    if !is_alike || !func.has_one_use(source) || func.def_of(source).is_none_or(|def| func[def].is_copy_like()) {
        return false;
    }
    func.replace_reg(result, source);
    func.erase(copy);
    func.clear_kills(source);
    true
}
