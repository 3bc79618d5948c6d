//! What a value of a loop is once that has ended.

use crate::evolution::{Evolution, Expr, Kind, Wrap};
use crate::prelude::*;

impl Evolution<'_> {
    /// With the last values of the loops that do not hold `within`, where those are known.
    pub(crate) fn seen_from(&mut self, expr: Expr, within: Option<Loop>) -> Expr {
        if let Some(&known) = self.memory.outside.get(&(expr, within)) {
            return known;
        }
        // A question that comes back meanwhile learns nothing.
        self.memory.outside.insert((expr, within), expr);
        self.memo(expr).views.push((expr, within));
        let operands = self.map(&self.operands(expr), |se, operand| se.seen_from(operand, within));
        let result = match self[expr].kind {
            Kind::Opaque(value) => self.value_seen_from(value, within).unwrap_or(expr),
            Kind::Recurrence(_) => {
                let recurrence = self.rebuilt(expr, operands, self[expr].wrap & Wrap::NW);
                let has_ended = |&id: &Loop| !within.is_some_and(|inner| self.shape.loops.contains_loop(id, inner));
                let repeats = self.loop_of(recurrence).filter(has_ended).and_then(|id| self.repeats(id));
                repeats.map_or(recurrence, |repeats| self.after_rounds(recurrence, repeats))
            }
            _ => self.rebuilt(expr, operands, self[expr].wrap),
        };
        if let Some(entry) = self.memory.outside.get_mut(&(expr, within)) {
            *entry = result;
            self.memo(result).views.push((expr, within));
        }
        result
    }

    fn value_seen_from(&mut self, inst: ValueId, within: Option<Loop>) -> Option<Expr> {
        let block = self.ir.block_of(inst)?;
        if self.ir[inst].op == Op::Phi {
            let id = self.shape.loops.headed_by(block).filter(|&id| self.shape.loops[id].parent == within)?;
            return self.last_value(inst, id).map(|value| self.of(value));
        }
        if !self.can_fold(inst) {
            return None;
        }
        let (mut operands, mut is_better) = (self.ir[inst].operands.clone(), false);
        for operand in &mut operands {
            if !self.ir.is_constant(*operand) {
                let own = self.covers_value(*operand).then(|| self.of(*operand))?;
                let seen = self.seen_from(own, within);
                is_better |= seen != own;
                *operand = self.as_ir_constant(seen)?;
            }
        }
        let constant = if is_better { self.folded(inst, operands)? } else { return None };
        Some(self.of(constant))
    }

    /// Of a phi in the header that is no recurrence.
    fn last_value(&mut self, phi: ValueId, id: Loop) -> Option<ValueId> {
        let repeats = self.repeats(id)?;
        let (again, first): (Vec<_>, Vec<_>) =
            self.ir[phi].incoming().partition(|&(_, from)| self.shape.loops.contains(id, from));
        if self.is_zero(repeats) && first.iter().all(|&(value, _)| value == first[0].0) {
            return Some(first.first()?.0);
        }
        if self.is_non_zero(repeats)
            && let ([_], &[(value, _)]) = (&first[..], &again[..])
            && !self.is_inside(value, id)
        {
            return Some(value);
        }
        self.value_by_running(id, phi, &self.as_int(repeats)?.clone())
    }

    /// A number, a constant, or a constant address with an offset.
    fn as_ir_constant(&mut self, expr: Expr) -> Option<ValueId> {
        if let Kind::Constant(value) | Kind::Opaque(value) = self[expr].kind {
            return self.ir.is_constant(value).then_some(value);
        }
        let [offset, base] = self.parts(expr, Kind::Sum).filter(|_| self.is_pointer(expr))?;
        let (offset, base) = (self.as_ir_constant(offset)?, self.as_ir_constant(base)?);
        Some(self.ir.constant_gep(TypeId::I8, base, &[offset], Flags::empty()))
    }
}
