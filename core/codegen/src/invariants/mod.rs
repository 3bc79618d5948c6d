//! Loop-invariant code motion, on SSA form and again after register allocation.
//!
//! ```text
//! bb.0: ...                                  =>    bb.0: ...; %1 = S_MOV_B32 7
//! bb.1: %1 = S_MOV_B32 7; ...; loop bb.1           bb.1: ...; loop bb.1
//! ```

mod allocated;
mod pressure;
mod ssa;

use std::cell::RefCell;

use mir::{Block, Flag, Function, Inst, MemBase, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Dominators, Loop, Loops};
use crate::edges::split_edge;
use crate::liveness::Liveness;
use crate::{Context, Group, Pass};

const HOIST_LOADS: Flag<bool> =
    Flag::switch("hoist-const-loads", true, "Hoists loads out of loops that store nothing.");
const HOIST_CHEAP: Flag<bool> =
    Flag::switch("hoist-cheap-insts", false, "Hoists cheap instructions even where they raise the pressure.");
const AVOID_SPECULATION: Flag<bool> =
    Flag::switch("avoid-speculation", true, "Under high pressure, hoists only what the loop always runs.");

pub static EARLY: Pass = Pass {
    name: "early-machinelicm",
    title: "Early Machine Loop Invariant Code Motion",
    sentence: "Moves an instruction out of a loop that does not change its inputs, if there are registers to spare.",
    optional: true,
    flags: &[AVOID_SPECULATION.spec, HOIST_CHEAP.spec, HOIST_LOADS.spec],
    run: |func, cx| run(func, cx, ssa::hoist_from),
    ..Pass::BASE
};

pub static LATE: Pass = Pass {
    name: "machinelicm",
    title: "Machine Loop Invariant Code Motion",
    sentence: "Moves constants and reloads out of a loop in which nothing else writes their register.",
    group: Group::Late,
    optional: true,
    flags: &[HOIST_LOADS.spec],
    run: |func, cx| run(func, cx, allocated::hoist_from),
    ..Pass::BASE
};

pub trait Hooks {
    /// How much of each pressure set the function can use.
    fn pressure_limits(&self, func: &Function) -> Vec<u32>;
}

/// The function's loops, and what both passes ask about them.
struct Nest {
    hooks: &'static dyn Hooks,
    spills: &'static dyn crate::regalloc::Hooks,
    loops: Loops,
    dominators: Dominators,
    /// The loops that may change what a load reads.
    storing: FxHashSet<Loop>,
    /// For a loop, the lowest block that dominates all that can leave it.
    above_exits: RefCell<FxHashMap<Loop, Option<Block>>>,
}

fn run(func: &mut Function, cx: &mut Context, hoist_from: fn(&mut Function, &Nest, Loop, Block)) -> Result<()> {
    let dominators = Dominators::new(func);
    let loops = Loops::new(func, &dominators);
    let moves_loads = func.options.get(HOIST_LOADS);
    let is_barrier =
        |inst: Inst| func[inst].is_load_fold_barrier() || func[inst].may_load() && func[inst].has_ordered_access();
    let barring =
        func.blocks().filter(|&block| loops.depth(block) > 0 && (!moves_loads || func.insts(block).any(is_barrier)));
    let storing = barring.flat_map(|block| loops.enclosing(block)).collect();
    let mut nest =
        Nest { hooks: cx.hooks()?, spills: cx.hooks()?, loops, dominators, storing, above_exits: RefCell::default() };
    for id in nest.loops.outermost().to_vec().into_iter().rev() {
        let preheader = nest.loops.preheader(func, id).or_else(|| nest.add_preheader(func, id));
        if let Some(preheader) = preheader.filter(|_| !func[nest.loops[id].header].is_landing_pad) {
            hoist_from(func, &nest, id, preheader);
        }
    }
    Ok(())
}

impl Nest {
    fn add_preheader(&mut self, func: &mut Function, id: Loop) -> Option<Block> {
        let (pred, header) = (self.loops.predecessor(func, id)?, self.loops[id].header);
        let block = split_edge(func, pred, header, &mut Liveness::default())?;
        self.loops.add_block_on_edge(pred, header, block);
        self.dominators = Dominators::new(func);
        self.above_exits.take();
        Some(block)
    }

    fn holds(&self, func: &Function, id: Loop, inst: Inst) -> bool {
        self.loops.contains(id, func.block_of(inst))
    }

    /// Whether the loop cannot be left without running `inst`. As in llc, the first answer in a block stands for the
    /// rest of it, whichever loop is asked about.
    fn always_runs(&self, func: &Function, id: Loop, inst: Inst, known: &mut Option<bool>) -> bool {
        let block = func.block_of(inst);
        let common = |a, b| self.dominators.common(a, b).unwrap_or(a);
        let above_exits = || self.loops.exiting_blocks(func, id).reduce(common);
        *known.get_or_insert_with(|| {
            let above_exits = *self.above_exits.borrow_mut().entry(id).or_insert_with(above_exits);
            above_exits.is_none_or(|it| self.dominators.dominates(block, it))
        })
    }

    /// Whether `inst` could run before the loop, were its operands ready there.
    fn is_movable(&self, func: &Function, id: Loop, inst: Inst, always_runs: &mut Option<bool>) -> bool {
        let data = &func[inst];
        let cannot_fault = data.mems.is_empty()
            || data.mems.iter().any(|mem| matches!(mem.base, MemBase::Got | MemBase::ConstantPool));
        func.is_safe_to_move(inst, &mut self.storing.contains(&id))
            && (!data.may_load() || cannot_fault || self.always_runs(func, id, inst, always_runs))
            && !data.is_convergent()
    }
}

fn move_out(func: &mut Function, inst: Inst, preheader: Block) {
    func.move_to(func.before_terminators(preheader), inst);
    func[inst].loc = None;
    func.did(&[inst], || "Hoisted: it gives the same result on each trip of the loop.".into());
}
