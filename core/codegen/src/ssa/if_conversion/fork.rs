//! A branch whose sides meet again at once, and whether they can run before it.

use mir::target::Exit;
use mir::{Block, Function, Inst, Pos, Reg};
use rustc_hash::FxHashSet;

use crate::analysis::LiveUnits;

pub(super) struct Fork {
    pub head: Block,
    /// The head's first terminator.
    pub branch: Inst,
    pub exit: Exit,
    /// The taken side, then the other. One that goes straight to the tail has no block.
    pub sides: [Option<Block>; 2],
    pub tail: Block,
    pub choices: Vec<Choice>,
}

/// A PHI of the tail, with what it takes from each side.
pub(super) struct Choice {
    pub phi: Inst,
    pub values: [Reg; 2],
}

impl Fork {
    pub fn at(func: &Function, head: Block) -> Option<Fork> {
        let &[mut side, mut other] = func[head].succs() else { return None };
        if func[side].preds().len() != 1 {
            std::mem::swap(&mut side, &mut other);
        }
        let leads_to = |block: Block| match (func[block].preds(), func[block].succs()) {
            ([_], &[next]) => Some(next),
            _ => None,
        };
        let tail = leads_to(side)?;
        let meets = other == tail || leads_to(other) == Some(tail) && func[tail].live_ins.is_empty();
        // Without a PHI, the sides are there for their effects.
        if !meets || tail == head || func.phis(tail).next().is_none() {
            return None;
        }
        let exit = func.analyze_exit(head).filter(Exit::is_conditional)?;
        let sides = if exit.taken == Some(side) { [side, other] } else { [other, side] };
        let sides = sides.map(|block| (block != tail).then_some(block));
        let mut fork = Fork { head, branch: func.terminators(head).next()?, exit, sides, tail, choices: Vec::new() };
        for phi in func.phis(tail) {
            let input = |from: Block| func[phi].phi_inputs().rfind(|input| input.2 == from).map(|input| input.1.reg());
            let [taken, other] = fork.arrivals().map(input);
            fork.choices.push(Choice { phi, values: [taken?, other?] });
        }
        Some(fork)
    }

    pub(crate) fn side_blocks(&self) -> impl Iterator<Item = Block> + use<> {
        self.sides.into_iter().flatten()
    }

    /// The block from which each side enters the tail.
    pub(crate) fn arrivals(&self) -> [Block; 2] {
        self.sides.map(|side| side.unwrap_or(self.head))
    }

    /// The lowest place in the head that is below the sides' inputs, and where they overwrite no live register.
    pub(crate) fn place_for_sides(&self, func: &Function, size_limit: usize) -> Result<Pos, &'static str> {
        let (mut written, mut needed) = (LiveUnits::new(func), FxHashSet::default());
        for side in self.side_blocks() {
            let code = func.insts_before(func.before_terminators(side)).without_debug();
            if !func[side].live_ins.is_empty() {
                return Err("a side has live-in registers");
            } else if code.clone().count() > size_limit {
                return Err("a side is too long");
            } else if !code.clone().all(|inst| is_harmless(func, inst)) {
                return Err("a side has a load, or an instruction that cannot move");
            }
            for operand in code.flat_map(|inst| func[inst].operands()) {
                if operand.is_def() && operand.is_phys() {
                    written.add(operand.reg());
                } else if operand.is_virt() && operand.reads() {
                    needed.extend(func.def_of(operand.reg()));
                }
            }
        }
        let mut live = LiveUnits::new(func);
        for inst in func.insts(self.head).rev().take_while(|inst| !needed.contains(inst)) {
            let fixed = func[inst].operands().iter().filter(|operand| operand.is_phys());
            fixed.clone().filter(|operand| operand.is_def()).for_each(|def| live.remove(def.reg()));
            fixed.filter(|operand| operand.reads()).for_each(|input| live.add(input.reg()));
            if (inst == self.branch || !func[inst].is_terminator()) && live.is_disjoint(&written) {
                return Ok(func.before(inst));
            }
        }
        Err("a side overwrites a register that is live, such as the branch's condition")
    }
}

fn is_harmless(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    let has_mask = data.operands().iter().any(|operand| operand.as_reg_mask().is_some());
    !data.is_phi() && !data.may_load() && !has_mask && func.is_safe_to_move(inst, &mut true)
}
