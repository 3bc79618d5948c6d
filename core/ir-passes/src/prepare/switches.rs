//! Prepares a switch for the comparisons that it becomes.

use super::Site;
use crate::prelude::*;

impl Site<'_> {
    /// Extends a narrow condition once, where each comparison would else do it.
    pub(super) fn widen_switch(&mut self, switch: ValueId) -> bool {
        let condition = self.ir[switch].operands[0];
        let narrow = self.value_type(condition);
        let bits = self.legality.registers(narrow).1.scalar_bits();
        if bits <= narrow.scalar_bits() {
            return false;
        }
        let is_signed = self.ir.as_param(condition).is_some_and(|param| param.attrs.has("signext"));
        let (op, ty) = (if is_signed { Op::SExt } else { Op::ZExt }, self.ir.int_type(bits));
        let b = &mut Builder::before(self.ir, switch);
        let wide = b.force(Draft::new(op, ty, &[condition]));
        b.set_operand(switch, 0, wide);
        for index in 1..b[switch].operands.len() {
            let narrow_case = b[switch].operands[index];
            let case = b.cast(op, narrow_case, ty);
            b.set_operand(switch, index, case);
        }
        self.cx.did(switch, || format!("its condition was extended to {bits} bits, once for all cases"));
        true
    }

    /// A phi that takes a case's own constant from the switch takes the condition, which is in a register already.
    pub(super) fn reuse_switch_condition(&mut self, switch: ValueId) -> bool {
        let ir = &mut *self.ir;
        let (condition, home) = (ir[switch].operands[0], ir[switch].parent);
        if ir.as_int(condition).is_some() {
            return false;
        }
        let mut has_changed = false;
        for (case, block) in ir[switch].incoming().skip(1).collect::<Vec<_>>() {
            let Some(number) = ir.as_int(case).cloned() else { continue };
            for phi in ir.phis(block).collect::<Vec<_>>() {
                let Some(index) = ir[phi].blocks.iter().position(|&from| from == home) else { continue };
                let Some(given) = ir.as_int(ir[phi].operands[index]) else { continue };
                let is_free =
                    given.bits() == number.bits() || self.target.is_free_zero_extension(number.bits(), given.bits());
                if is_free
                    && *given == number.zext(given.bits())
                    && ir.preds(block).filter(|&pred| pred == home).count() == 1
                {
                    let ty = ir[phi].ty;
                    let value = Builder::before(ir, switch).zext(condition, ty);
                    ir.set_operand(phi, index, value);
                    self.cx.did(phi, || "takes the switch's condition in place of the equal constant");
                    has_changed = true;
                }
            }
        }
        has_changed
    }
}
