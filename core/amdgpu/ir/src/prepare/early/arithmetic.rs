//! Cheaper forms of binary operations.

use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::{MUL_I24, MUL_U24};
use ir_analysis::values::{Scope, Shapes};
use ir_passes::simplify::constants::fold;

use super::{Preparer, pack, unpack};
use crate::prelude::*;

pub(super) const MUL_24: Flag<bool> =
    Flag::switch("amdgpu-codegenprepare-mul24", true, "Uses the 24-bit multiplication where the operands fit.");

impl Preparer<'_> {
    /// `op (select c, 1, 2), 3` as a select of two constants. A cast may stand between the two.
    pub(super) fn fold_into_select(&mut self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let draft = ir[inst].draft();
        let (side, select) = draft.operands.iter().enumerate().find_map(|(side, &operand)| {
            let select = if ir.instruction(operand)?.op.is_cast() { ir[operand].operands[0] } else { operand };
            (ir.op(select) == Some(Op::Select) && ir.has_one_use(select)).then_some((side, select))
        })?;
        let ([condition, yes, no], operand) = (ir.as_op(select, Op::Select)?, draft.operands[side]);
        if !ir.has_one_use(operand) {
            return None;
        }
        let mut with_arm = |arm| {
            let mut operands = draft.operands.clone();
            operands[side] =
                if operand == select { arm } else { fold(ir, &Draft::new(ir[operand].op, draft.ty, &[arm]))? };
            fold(ir, &Draft::new(draft.op, draft.ty, &operands)).filter(|&it| !ir.is_constant_expr(it))
        };
        let (yes, no) = (with_arm(yes)?, with_arm(no)?);
        self.cx.did(inst, || "folded into both constants of the select");
        let mut b = Builder::before(ir, inst);
        b.fast_math = draft.flags & Flags::FAST;
        Some(b.select(condition, yes, no))
    }

    pub(super) fn multiply_in_24_bits(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let (factors, ty) = (ir.as_op::<2>(inst, Op::Mul).filter(|_| self.cx.get(MUL_24))?, ir[inst].ty);
        let (bits, query) = (ir.width(inst), self.integer_scope().on(ir));
        // The scalar unit has only the full multiplication.
        if (bits <= 16 && self.gcn.st.has(Feature::Has16BitInsts)) || self.uniformity.is_uniform(inst) {
            return None;
        }
        let is_signed = !factors.iter().all(|&factor| query.known_bits(factor).max_active_bits() <= 24);
        // llc counts these sign bits without the instructions' promises.
        let wary = Scope { ignores_promises: true, ..self.integer_scope() }.on(ir);
        if is_signed && factors.iter().any(|&factor| wary.significant_bits(factor) > 24) {
            self.cx.declined(inst, || "stays a full multiplication: a factor may need more than 24 bits");
            return None;
        }
        self.cx.did(inst, || "uses the 24-bit multiplication, since it is divergent and both factors fit");
        let (id, result_type) =
            (if is_signed { MUL_I24 } else { MUL_U24 }, if bits > 32 { TypeId::I64 } else { TypeId::I32 });
        let lane_type = ir.scalar_type(ty);
        let b = &mut Builder::before(ir, inst);
        let [left, right] = factors.map(|factor| unpack(b, factor));
        let products = left.into_iter().zip(right).map(|(x, y)| {
            let args = [x, y].map(|factor| b.int_cast(factor, TypeId::I32, is_signed));
            let product = b.call_intrinsic(id, &[result_type], &args);
            b.int_cast(product, lane_type, is_signed)
        });
        let products = products.collect();
        Some(pack(b, ty, products))
    }

    /// A sum or product whose result fits a narrower register.
    pub(super) fn narrow(&self, ir: &mut Module, inst: ValueId) -> Result<Option<ValueId>> {
        let (op, ty, bits) = (ir[inst].op, ir[inst].ty, ir.width(inst));
        let narrower: Vec<u32> = ir.layout().native_widths().iter().copied().filter(|&width| width < bits).collect();
        let needed = || Scope::new(self.cx).on(ir).known_bits(inst).max_active_bits();
        let Some(width) = narrower.into_iter().find(|&width| needed() <= width) else { return Ok(None) };
        // llc compares costs. The narrow form loses only in long vectors of more than 64 bits a lane.
        let is_cheaper = match (ir.lanes(ty).unwrap_or(1), bits) {
            (..=4, _) | (_, ..=64) => true,
            (lanes @ (..=17 | 32 | 64), ..=128) => width == 32 && (op == Op::Mul || lanes < 32),
            _ => return Err(Error::unsupported("narrowing a long vector of very wide integers").at(ir[inst].span)),
        };
        if !is_cheaper {
            return Ok(None);
        }
        self.cx.did(inst, || format!("computed in {width} bits, which hold the result"));
        let lane = ir.int_type(width);
        let narrow = ir.shaped_like(ty, lane);
        let mut b = Builder::before(ir, inst);
        let [x, y] = [0, 1].map(|index| b.ir[inst].operands[index]).map(|operand| b.trunc(operand, narrow));
        let result = b.binary(op, x, y);
        Ok(Some(b.zext(result, ty)))
    }
}
