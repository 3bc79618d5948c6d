//! Making debug instructions again, once the registers are known.

use std::iter::successors;

use mir::ir::{Expression, dw_op};
use mir::{Block, FrameIndex, Function, Inst, NewInst, Operand, Pos, Reg, RegFlags, build, op};

use super::{DebugVariables, Place, Stay, Variable};
use crate::liveness::{Assignment, LiveIntervals, Slot};

impl DebugVariables {
    pub fn put_back(self, func: &mut Function, live: &LiveIntervals, assignment: &Assignment) {
        for mut variable in self.variables.into_values() {
            let spilled = variable.settle(func, assignment);
            for stay in &variable.stays {
                let start = if variable.trimmed.contains(&stay.start) { stay.start.prev_entry() } else { stay.start };
                let new = variable.debug_value(func, &stay.place, &spilled);
                let onward = successors(Some(start.block()), |&block| func.next_block(block));
                for block in onward.take_while(|&it| live.slots.start(it) < stay.end).collect::<Vec<_>>() {
                    let mut next = Some(place_after(func, block, start.max(live.slots.start(block))));
                    while let Some(pos) = next {
                        func.emit(pos, new.clone());
                        next = after_next_write(func, live, pos, stay);
                    }
                }
            }
        }
        for (label, slot) in self.labels {
            func.insert(place_after(func, slot.block(), slot), label);
        }
    }
}

impl Variable {
    /// Replaces the virtual registers. Returns the slots that some were spilled to, each with the offset of the part.
    fn settle(&mut self, func: &Function, assignment: &Assignment) -> Vec<(FrameIndex, u32)> {
        let mut spilled = Vec::new();
        for stay in &mut self.stays {
            stay.place = stay.place.map(|operand| match operand.reg() {
                reg if !reg.is_virt() => operand,
                reg => match (assignment.phys(reg), assignment.stack_slot(reg)) {
                    (Some(phys), _) => func.phys_part(phys, operand.sub()).into(),
                    (None, Some(slot)) => {
                        spilled.push((
                            slot,
                            if operand.sub().is_some() { func.facts.sub_reg_offset(operand.sub()) / 8 } else { 0 },
                        ));
                        Operand::Frame(slot)
                    }
                    // The flag keeps it from merging with an operand that was `$noreg` all along, as in llc.
                    (None, None) => Operand::new_reg(Reg::NONE, RegFlags::DEF),
                },
            });
        }
        spilled
    }

    fn debug_value(&self, func: &mut Function, place: &Place, spilled: &[(FrameIndex, u32)]) -> NewInst {
        let (mut expression, mut is_indirect) = (place.expression.clone(), place.is_indirect);
        for (number, operand) in (0..).zip(&place.operands).filter(|_| !place.is_unknown) {
            if let Some(&(_, offset)) = spilled.iter().find(|(slot, _)| operand.as_frame() == Some(*slot)) {
                let mut steps = Expression::offset(offset.into());
                steps.extend((place.is_list || is_indirect).then_some(dw_op::DEREF));
                (expression, is_indirect) = (Expression(&expression).with_applied(&steps, number, false), true);
            }
        }
        let names = [self.node, func.ir_mut().intern_expression(&expression)].map(Operand::Metadata);
        let operands = place.operands.iter().map(|&operand| match operand.as_reg() {
            _ if place.is_unknown => Reg::NONE.into(),
            reg => reg.map_or(operand, Operand::from),
        });
        let new = match place.is_list {
            true => build(op::DBG_VALUE_LIST).ops(names).ops(operands),
            false => build(op::DBG_VALUE)
                .ops(operands)
                .op(if is_indirect { Operand::Imm(0) } else { Reg::NONE.into() })
                .ops(names),
        };
        new.derived_from(self.origin)
    }
}

/// Behind the last instruction up to `slot` and the debug instructions there, but before the terminators.
fn place_after(func: &Function, block: Block, slot: Slot) -> Pos {
    let mut earlier =
        successors(Some(slot), |slot| Some(slot.prev_entry()).filter(|it| it.precedes(*slot) && it.block() == block));
    match earlier.find_map(Slot::inst) {
        Some(inst) if func[inst].is_terminator() => func.before_terminators(block),
        Some(inst) => func.skip_while(func.after(inst), |_, data| data.is_debug()),
        None => func.skip_prologue_and_debug(func.start(block), Reg::NONE),
    }
}

/// A write to one of its registers ends a debug value, so within a stay another has to follow.
fn after_next_write(func: &Function, live: &LiveIntervals, pos: Pos, stay: &Stay) -> Option<Pos> {
    let regs = stay.place.operands.iter().filter_map(|operand| operand.reg().some()).filter(|_| !stay.place.is_unknown);
    let is_within =
        |&inst: &Inst| !func[inst].is_terminator() && live.slots.get(inst).is_none_or(|slot| slot.precedes(stay.end));
    let write =
        func.insts_from(pos).take_while(is_within).find(|&inst| regs.clone().any(|reg| func[inst].defines_reg(reg)))?;
    func.next(write).map(|next| func.before(next))
}
