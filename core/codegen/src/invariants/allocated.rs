//! After allocation: hoists the only def of a register in a loop, if nothing in the loop writes what it reads.

use mir::{Block, FrameIndex, Function, Inst, MemBase, Operand, Reg};
use rustc_hash::FxHashSet;

use super::{Nest, move_out};
use crate::analysis::{LiveUnits, Loop};

/// What a loop writes. A register that is live into one of its blocks counts as written once.
struct Writes {
    once: LiveUnits,
    again: FxHashSet<mir::RegUnit>,
    by_calls: LiveUnits,
    slots: FxHashSet<FrameIndex>,
}

impl Writes {
    fn is_contested(&self, func: &Function, reg: Reg) -> bool {
        !self.by_calls.is_available(reg) || func.facts.units(reg).any(|unit| self.again.contains(&unit))
    }

    fn spares(&self, reg: Reg) -> bool {
        self.once.is_available(reg) && self.by_calls.is_available(reg)
    }

    /// Adds what `inst` writes. Returns its one live result, if it is the first to write all that it does.
    fn add(&mut self, func: &Function, inst: Inst) -> Option<Reg> {
        let data = &func[inst];
        let stores_to =
            |slot| data.mems.is_empty() || data.mems.iter().any(|it| it.is_store() && it.base == MemBase::Frame(slot));
        let mut is_first = true;
        for operand in data.operands() {
            self.slots.extend(operand.as_frame().filter(|&slot| data.may_store() && stores_to(slot)));
            if let Some(mask) = operand.as_reg_mask() {
                // llc counts every part of a tuple that the call does not preserve whole.
                let regs = (1..func.facts.num_regs()).map(|number| Reg::phys(number as u16));
                regs.filter(|&reg| mask.clobbers(reg)).for_each(|reg| self.by_calls.add(reg));
            } else if operand.is_def() && operand.is_phys() {
                is_first &= self.spares(operand.reg());
                self.again.extend(func.facts.units(operand.reg()).filter(|&unit| self.once.contains(unit)));
                self.once.add(operand.reg());
            }
        }
        let mut results = data.defs().filter(|def| !def.is_dead()).map(Operand::reg);
        results.next().filter(|result| is_first && result.is_phys() && results.next().is_none())
    }
}

pub(super) fn hoist_from(func: &mut Function, nest: &Nest, id: Loop, preheader: Block) {
    let blocks = &nest.loops[id].blocks;
    let none = || LiveUnits::new(func);
    let mut writes =
        Writes { once: none(), again: FxHashSet::default(), by_calls: none(), slots: FxHashSet::default() };
    let mut candidates = Vec::new();
    for &block in blocks {
        func[block].live_ins.iter().for_each(|live| writes.once.add(live.reg));
        let mut always_runs = None;
        for inst in func.insts(block) {
            let Some(result) = writes.add(func, inst) else { continue };
            let names_slot = func[inst].operands().iter().any(|operand| operand.is_frame());
            let reload = nest.spills.stack_access(func, inst).filter(|access| !access.is_store);
            let slot = reload.map(|access| access.slot).filter(|&slot| func.frame[slot].is_spill_slot);
            if slot.is_some() || !names_slot && nest.is_movable(func, id, inst, &mut always_runs) {
                candidates.push((inst, result, slot));
            }
        }
    }
    let branch = func.terminators(preheader).next();
    for (inst, result, slot) in candidates {
        let branch_needs = |branch: Inst| func[branch].reads_reg(result) || func[branch].modifies_reg(result);
        if slot.is_some_and(|slot| writes.slots.contains(&slot))
            || writes.is_contested(func, result)
            || branch.is_some_and(branch_needs)
            || !func[inst].uses().all(|input| writes.spares(input.reg()))
        {
            continue;
        }
        move_out(func, inst, preheader);
        for &block in blocks {
            if !func[block].is_live_in(result) {
                func[block].add_live_in(result);
            }
            func.insts(block).to_vec().into_iter().for_each(|user| func.clear_kills_of(user, result));
        }
    }
}
