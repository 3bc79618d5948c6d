//! `phi-node-elimination`: replaces each PHI with copies through a new register, which ends SSA form.
//!
//! ```text
//! bb.0:  ...                                bb.0:  %3 = COPY %0
//! bb.1:  ...                           =>   bb.1:  %3 = COPY %1
//! bb.2:  %2 = PHI %0, %bb.0, %1, %bb.1      bb.2:  %2 = COPY %3
//! ```

use mir::{Block, Flag, Function, Inst, Operand, Pos, Properties, Reg, Result, build, op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Hooks;
use crate::analysis::Loops;
use crate::edges::split_edge;
use crate::liveness::{
    LIVE_INTERVALS, LIVE_VARIABLES, LiveRange, Liveness, MACHINE_LOOPS, SLOT_INDEXES, Segment, Slot,
};
use crate::{Context, Group, Keeps, Pass, WithoutBlocks};

const NO_SPLITTING: Flag<bool> =
    Flag::switch("disable-phi-elim-edge-splitting", false, "Splits no edge for a PHI's copies.");
const SPLIT_ALL: Flag<bool> = Flag::switch(
    "phi-elim-split-all-critical-edges",
    false,
    "Splits a critical edge for a PHI's copies even inside a loop.",
);
const CONSIDER_ALL: Flag<bool> = Flag::switch(
    "no-phi-elim-live-out-early-exit",
    false,
    "Considers splitting an edge even where the PHI's input dies on it.",
);

pub static PHI_ELIMINATION: Pass = Pass {
    name: "phi-node-elimination",
    title: "Eliminate PHI nodes for register allocation",
    sentence: "Replaces each PHI with copies in the blocks before it.",
    group: Group::RegAlloc,
    sets: Properties::NO_PHIS,
    uses: &[&LIVE_VARIABLES, &MACHINE_LOOPS],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &SLOT_INDEXES, &LIVE_INTERVALS, &MACHINE_LOOPS]),
    flags: &[NO_SPLITTING.spec, SPLIT_ALL.spec, CONSIDER_ALL.spec],
    without_blocks: WithoutBlocks::Runs,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let hooks = cx.hooks::<dyn Hooks>()?;
    Liveness::with(cx, |liveness, cx| {
        let knows_liveness = liveness.variables.is_some() || liveness.intervals.is_some();
        if knows_liveness && !func.options.get(NO_SPLITTING) {
            let mut no_loops = Loops::default();
            let loops = cx.get_mut().unwrap_or(&mut no_loops);
            func.block_list().into_iter().for_each(|block| split_edges_into(func, block, liveness, loops));
        }
        func.properties -= Properties::SSA;
        let mut pending_reads = FxHashMap::default();
        for (_, input, source) in
            func.blocks().flat_map(|block| func.phis(block)).flat_map(|phi| func[phi].phi_inputs())
        {
            if knows_liveness && !input.is_undef() {
                *pending_reads.entry((source, input.reg())).or_default() += 1;
            }
        }
        let (carriers, undefined) = (FxHashMap::default(), Vec::new());
        Lowering { func, hooks, liveness, pending_reads, carriers, undefined }.run();
    });
    Ok(())
}

/// Splits the critical edges on which a copy would overlap its own source, or would run inside a loop that it leaves.
fn split_edges_into(func: &mut Function, block: Block, liveness: &mut Liveness, loops: &mut Loops) {
    let (split_all, consider_all) = (func.options.get(SPLIT_ALL), func.options.get(CONSIDER_ALL));
    for phi in func.phis(block).to_vec() {
        for index in (1..func[phi].num_operands()).step_by(2) {
            let (reg, Some(pred)) = (func[phi].op(index).reg(), func[phi].op(index + 1).as_block()) else { continue };
            let is_back_edge = pred == block || (loops.is_header(block) && loops.of(pred) == loops.of(block));
            if func[pred].succs().len() == 1 || (is_back_edge && !split_all) || !reg.is_virt() {
                continue;
            }
            let (lives_on, is_live_in) = match (&mut liveness.intervals, &liveness.variables) {
                (Some(live), _) => {
                    live.interval(func, reg);
                    let is_live_in = |&block: &Block| live.is_live_in(&live[reg], block);
                    (func[pred].succs().iter().any(is_live_in), is_live_in(&block))
                }
                (None, Some(variables)) => {
                    (variables.is_live_out(func, reg, pred), variables.is_live_in(func, reg, block))
                }
                (None, None) => return,
            };
            let leaves_loop = loops.of(pred).is_some_and(|around| !loops.contains(around, block));
            if (lives_on || consider_all)
                && ((lives_on && !is_live_in) || leaves_loop || split_all)
                && let Some(middle) = split_edge(func, pred, block, liveness)
            {
                loops.add_block_on_edge(pred, block, middle);
                let why = if leaves_loop {
                    "so that its copy runs after the loop"
                } else {
                    "as its input lives on along another edge"
                };
                func.did(&[phi], || format!("split the edge from bb.{}, {why}", func[pred].number()));
            }
        }
    }
}

struct Lowering<'a> {
    func: &'a mut Function,
    hooks: &'static dyn Hooks,
    liveness: &'a mut Liveness,
    /// How many PHIs have yet to read a register at the end of a block.
    pending_reads: FxHashMap<(Block, Reg), u32>,
    /// The register that carries these inputs, for equal PHIs to share.
    carriers: FxHashMap<Vec<Operand>, Reg>,
    /// The `IMPLICIT_DEF`s that fed a PHI.
    undefined: Vec<Inst>,
}

impl Lowering<'_> {
    fn run(mut self) {
        for block in self.func.block_list() {
            let func = &*self.func;
            let Some(anchor) = func.inst_before(func.skip_prologue(func.start(block))) else { continue };
            let preds = func[block].preds();
            let may_share = preds.len() >= 2 && preds.iter().all(|&pred| func[pred].succs().len() >= 2);
            for phi in func.phis(block).to_vec() {
                self.lower(phi, self.func.after(anchor), may_share);
            }
        }
        for def in std::mem::take(&mut self.undefined) {
            if !self.func.has_uses(self.func[def].op(0).reg()) {
                self.liveness.erase(self.func, def);
            }
        }
    }

    fn is_undefined(&self, input: Operand) -> bool {
        input.is_undef() || self.func.definers(input.reg()).all(|def| self.func[def].is_implicit_def())
    }

    fn lower(&mut self, phi: Inst, pos: Pos, may_share: bool) {
        self.liveness.erase(self.func, phi);
        let result = self.func[phi].op(0).reg();
        let inputs: SmallVec<[(usize, Operand, Block); 4]> = self.func[phi].phi_inputs().collect();
        let (mut carrier, mut is_shared) = (None, false);
        let copy = if inputs.iter().all(|input| self.is_undefined(input.1)) {
            self.func.emit(pos, build(op::IMPLICIT_DEF).def(result).derived_from(phi))
        } else {
            let key = may_share.then(|| self.func[phi].operands()[1..].to_vec());
            let shared = key.as_ref().and_then(|key| self.carriers.get(key).copied());
            let reg = shared.unwrap_or_else(|| self.func.new_reg(self.func.class(result)));
            self.carriers.extend(key.map(|key| (key, reg)));
            (carrier, is_shared) = (Some(reg), shared.is_some());
            let pos = self.hooks.phi_result_pos(self.func, pos, result);
            self.func.emit(pos, build(op::COPY).def(result).reg(reg).derived_from(phi))
        };
        self.func.did(&[copy, phi], || match carrier {
            None => "all inputs of the PHI are undefined".into(),
            Some(_) if is_shared => "reuses the copies of an equal PHI".into(),
            Some(_) => "takes the PHI's value from a copy in each predecessor".into(),
        });
        self.note_result(phi, copy, carrier);
        for &(_, input, source) in inputs.iter().filter(|input| !input.1.is_undef()) {
            self.pending_reads.entry((source, input.reg())).and_modify(|count| *count -= 1);
        }
        for (at, &(_, input, source)) in inputs.iter().enumerate().rev() {
            if inputs[at + 1..].iter().all(|later| later.2 != source) {
                self.feed(phi, input, (source, pos.block), carrier.filter(|_| !is_shared));
            }
        }
    }

    /// Records in the liveness analyses that `copy` now defines the PHI's result.
    fn note_result(&mut self, phi: Inst, copy: Inst, carrier: Option<Reg>) {
        let func = &mut *self.func;
        let (result, block) = (func[phi].op(0), func.block_of(copy));
        if let Some(variables) = &mut self.liveness.variables {
            if let Some(carrier) = carrier {
                let old = variables[carrier].kill_in(func, block);
                if old.is_none_or(|old| func.insts_before(copy).any(|inst| inst == old)) {
                    old.map(|old| variables.remove_kill(func, carrier, old));
                    variables.add_kill(func, carrier, copy);
                }
            }
            if result.is_dead() {
                variables.add_dead(func, result.reg(), copy);
                variables[result.reg()].remove_kill(phi);
            }
        }
        let Some(live) = &mut self.liveness.intervals else { return };
        let (start, def) = (live.slots.start(block), live.slots.insert(func, copy).reg());
        if let Some(carrier) = carrier {
            let value = live[carrier].value_at(start).unwrap_or_else(|| live[carrier].new_value(start));
            live[carrier].add(Segment::new(start, def, value));
        }
        live.interval(func, result.reg()).ranges_mut().for_each(|range| move_first_def(range, start, def));
    }

    /// Copies `input` to `carrier` on one edge, if there is a carrier to fill, and ends its life there if it can.
    fn feed(&mut self, phi: Inst, input: Operand, (source, block): (Block, Block), carrier: Option<Reg>) {
        let (is_undefined, reg) = (self.is_undefined(input), input.reg());
        let func = &mut *self.func;
        let pos = input_copy_pos(func, source, block, reg);
        let copy = carrier.map(|carrier| {
            let copy = if is_undefined {
                self.undefined.extend(func.def_of(reg).filter(|&def| func[def].is_implicit_def()));
                func.emit(pos, build(op::IMPLICIT_DEF).def(carrier).derived_from(phi))
            } else {
                let (pos, copy) = self.hooks.phi_input_copy(func, pos, carrier, input.part());
                func.emit(pos, copy.because_of(phi))
            };
            if let Some(live) = &mut self.liveness.intervals {
                live.slots.insert(func, copy);
                live.define_until_block_end(func, carrier, copy);
            }
            copy
        });
        if is_undefined || !reg.is_virt() || self.pending_reads.get(&(source, reg)) != Some(&0) {
            return;
        }
        let reads = |&inst: &Inst| !func[inst].is_debug() && func[inst].find_exact_use(reg).is_some();
        let last_use = func.insts_from(pos).rfind(reads).or(copy).or_else(|| func.insts_before(pos).rfind(reads));
        let Some(last_use) = last_use else { return };
        if let Some(variables) = self.liveness.variables.as_mut().filter(|it| !it.is_live_out(func, reg, source)) {
            variables.add_kill(func, reg, last_use);
            variables[reg].through.remove(source);
        }
        if let Some(live) = &mut self.liveness.intervals {
            live.interval(func, reg);
            let mut starts = func[source].succs().iter().map(|&succ| live.slots.start(succ));
            if !starts.any(|start| live[reg].value_at(start).is_some_and(|value| live[reg].def(value) != Some(start))) {
                let (from, end) = (live.slot(func, last_use).reg(), live.slots.end(source));
                live[reg].ranges_mut().for_each(|range| range.remove(from, end));
            }
        }
    }
}

/// Moves the definition of the first value from `start` on to `def`.
fn move_first_def(range: &mut LiveRange, start: Slot, def: Slot) {
    let at = range.find(start);
    let Some(&old) = range.segments.get(at) else { return };
    range.segments[at] = Segment::new(def, if old.end == old.start.dead() { def.dead() } else { old.end }, old.value);
    range.set_def(old.value, def);
}

/// Before the terminators, or before the call or `asm goto` that may jump to `succ`.
pub(super) fn input_copy_pos(func: &Function, block: Block, succ: Block, reg: Reg) -> Pos {
    let is_asm_goto = |inst: Inst| func[inst].opcode() == op::INLINEASM_BR;
    let unwinds = func[succ].is_landing_pad;
    if !(unwinds || (func[succ].is_asm_branch_target && func.insts(block).any(is_asm_goto))) {
        return func.before_terminators(block);
    }
    let limit = |inst: Inst| match func[inst].find_exact_def(reg) {
        Some(_) => Some(func.after(inst)),
        None => ((unwinds && func[inst].is_call()) || is_asm_goto(inst)).then(|| func.before(inst)),
    };
    func.skip_prologue(func.insts(block).rev().find_map(limit).unwrap_or(func.start(block)))
}
