//! Edits that can be taken back. Even then they show, as in llc: in the order of uses, and in the numbers of later names.

use crate::prelude::*;

enum Edit {
    Made(ValueId),
    Operand {
        at: Use,
        old: ValueId,
    },
    Type {
        inst: ValueId,
        old: TypeId,
    },
    Uses {
        old: ValueId,
        new: ValueId,
        uses: Vec<Use>,
    },
    /// `records` counts the debug records that it left to the next instruction.
    Removed {
        inst: ValueId,
        block: BlockId,
        after: Option<ValueId>,
        records: usize,
    },
}

#[derive(Default)]
pub(super) struct Trial(Vec<Edit>);

impl Trial {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Casts `value` before `place`. Only a sign extension gets a debug location.
    pub fn cast(&mut self, ir: &mut Module, op: Op, value: ValueId, ty: TypeId, place: ValueId) -> ValueId {
        let mut b = Builder::before(ir, place);
        if op != Op::SExt {
            b.loc = None;
        }
        let cast = b.named("promoted").cast(op, value, ty);
        self.0.extend(b.made.into_iter().map(Edit::Made));
        cast
    }

    pub fn set_operand(&mut self, ir: &mut Module, user: ValueId, index: usize, new: ValueId) {
        self.0.push(Edit::Operand { at: Use { user, index }, old: ir[user].operands[index] });
        ir.set_operand(user, index, new);
    }

    pub fn set_type(&mut self, ir: &mut Module, inst: ValueId, ty: TypeId) {
        self.0.push(Edit::Type { inst, old: ir[inst].ty });
        ir.set_type(inst, ty);
    }

    /// Debug records follow only when the edit is kept.
    pub fn replace_uses(&mut self, ir: &mut Module, old: ValueId, new: ValueId) {
        self.0.push(Edit::Uses { old, new, uses: ir.uses(old).collect() });
        ir.replace_uses_if(old, new, |_, _| true);
    }

    /// Takes out a cast.
    pub fn remove(&mut self, ir: &mut Module, inst: ValueId) {
        let poison = ir.poison(ir.value_type(ir[inst].operands[0]));
        self.set_operand(ir, inst, 0, poison);
        self.0.push(Edit::Removed {
            inst,
            block: ir[inst].parent,
            after: ir.prev(inst),
            records: ir[inst].records.len(),
        });
        ir.detach(inst);
    }

    /// Takes back all edits but the first `len`.
    pub fn undo_to(&mut self, ir: &mut Module, len: usize) {
        for edit in self.0.drain(len..).rev() {
            match edit {
                Edit::Made(inst) => ir.erase(inst),
                Edit::Operand { at, old } => ir.set_use(at, old),
                Edit::Type { inst, old } => ir.set_type(inst, old),
                Edit::Uses { old, uses, .. } => uses.into_iter().for_each(|at| ir.set_use(at, old)),
                Edit::Removed { inst, block, after, records } => {
                    let pos = after.map_or(ir.pos_after_phis(block), |after| ir.pos_after(after));
                    ir.place(inst, pos);
                    if let Some(next) = pos.inst() {
                        let count = records.min(ir[next].records.len());
                        *ir.records_mut(inst) = ir.records_mut(next).drain(..count).collect();
                    }
                }
            }
        }
    }

    /// Says whether there were any edits.
    pub fn keep(self, ir: &mut Module) -> bool {
        for edit in &self.0 {
            match *edit {
                Edit::Uses { old, new, .. } => ir.replace_in_metadata(old, new),
                Edit::Removed { inst, .. } => ir.erase(inst),
                _ => {}
            }
        }
        !self.0.is_empty()
    }
}
