//! Moves an extension from the result of an operation to its operands: `sext (add nsw x, 4)` becomes `add (sext x), 4`.

use ir_analysis::fits;
use ir_analysis::legality::NodeOp;

use super::{Site, Trial};
use crate::prelude::*;

/// For each instruction that was widened, even on trial: its first width, and the extension that gave the other bits.
/// That is `None` once both kinds have.
pub(in crate::prepare) type Widened = FxHashMap<ValueId, (u32, Option<Op>)>;

impl Site<'_> {
    fn bits_of(&self, value: ValueId) -> u32 {
        self.ir.scalar_bits(self.ir.value_type(value))
    }

    pub(super) fn extension_cost(&self, extension: ValueId) -> usize {
        let Some(inst) = self.ir.instruction(extension) else { return 0 };
        let (from, to) = (self.bits_of(inst.operands[0]), self.bits_of(extension));
        usize::from(inst.op != Op::ZExt || !self.target.is_free_zero_extension(from, to))
    }

    pub(super) fn is_selectable(&self, value: ValueId) -> bool {
        self.ir.instruction(value).is_some_and(|inst| {
            NodeOp::of(inst.op).is_none_or(|node| self.legality.is_native_or_custom(node, self.value_type(value)))
        })
    }

    /// The value that then stands for `extension`, and how many extensions that cost something were made for it.
    pub(super) fn widen(&mut self, trial: &mut Trial, extension: ValueId) -> Option<(ValueId, usize)> {
        let (kind, inner) = (self.ir[extension].op, self.ir[extension].operands[0]);
        let data = self.ir.instruction(inner).filter(|data| self.ir.is_int(data.ty))?;
        match data.op {
            Op::Trunc if !self.only_cuts_extension(inner, extension) => None,
            Op::SExt if kind != Op::SExt => None,
            Op::Trunc | Op::SExt | Op::ZExt => Some(self.join_casts(trial, extension, inner)),
            _ if !self.commutes_with(inner, extension) => None,
            _ if self.ir.has_one_use(inner)
                || self.target.is_free_truncation(self.bits_of(extension), self.bits_of(inner)) =>
            {
                Some((inner, self.widen_operation(trial, extension, inner)))
            }
            _ => None,
        }
    }

    fn commutes_with(&self, inner: ValueId, extension: ValueId) -> bool {
        let (ir, is_signed) = (&*self.ir, self.ir[extension].op == Op::SExt);
        let cannot_wrap = ir[inner].flags.contains(if is_signed { Flags::NSW } else { Flags::NUW });
        let is_masked_again = || {
            let mask = ir.only_use(extension).and_then(|at| fits!(ir, [at.user], "and(_, #M)"));
            ir.has_one_use(inner) && mask.is_some_and(|it| it.int(ir, 'M').active_bits() <= self.bits_of(inner))
        };
        match ir[inner].op {
            Op::And | Op::Or => true,
            Op::Xor => ir.as_int(ir[inner].operands[1]).is_some_and(|mask| !mask.is_all_ones()),
            Op::LShr => !is_signed,
            Op::Shl => cannot_wrap || is_masked_again(),
            Op::Add | Op::Sub | Op::Mul => cannot_wrap,
            _ => false,
        }
    }

    /// Whether a truncation drops only bits that the same kind of extension made.
    fn only_cuts_extension(&self, cut: ValueId, extension: ValueId) -> bool {
        let (kind, source) = (self.ir[extension].op, self.ir[cut].operands[0]);
        let first_width = match (self.widened.get(&source), self.ir.as_op(source, kind)) {
            (Some(&(bits, known)), _) if known == Some(kind) => bits,
            (_, Some([narrow])) => self.bits_of(narrow),
            _ => return false,
        };
        first_width <= self.bits_of(cut)
            && self.bits_of(source) <= self.bits_of(extension)
            && !self.settled.contains(&cut)
    }

    fn join_casts(&mut self, trial: &mut Trial, extension: ValueId, inner: ValueId) -> (ValueId, usize) {
        let (source, ty) = (self.ir[inner].operands[0], self.ir[extension].ty);
        let is_of_zeros = self.ir[inner].op == Op::ZExt;
        let saved = if is_of_zeros { self.extension_cost(inner) } else { 0 };
        let ir = &mut *self.ir;
        let mut joined = extension;
        if is_of_zeros {
            joined = trial.cast(ir, Op::ZExt, source, ty, extension);
            trial.replace_uses(ir, extension, joined);
            trial.remove(ir, extension);
        } else {
            trial.set_operand(ir, extension, 0, source);
        }
        if !ir.is_used(inner) {
            trial.remove(ir, inner);
        }
        if ir.value_type(source) != ty {
            return (joined, self.extension_cost(joined).saturating_sub(saved));
        }
        trial.remove(ir, joined);
        trial.replace_uses(ir, joined, source);
        (source, 0)
    }

    fn widen_operation(&mut self, trial: &mut Trial, extension: ValueId, inner: ValueId) -> usize {
        let (kind, ty, bits) = (self.ir[extension].op, self.ir[extension].ty, self.bits_of(inner));
        let known = self.widened.entry(inner).or_insert((bits, Some(kind)));
        if known.1 != Some(kind) {
            *known = (bits, None);
        }
        let ir = &mut *self.ir;
        if !ir.has_one_use(inner) {
            // The other users get the narrow value back. The extension, which this cuts for now, is replaced below.
            let cut = trial.cast(ir, Op::Trunc, extension, ir[inner].ty, extension);
            ir.place_after(cut, inner);
            trial.replace_uses(ir, inner, cut);
            trial.set_operand(ir, extension, 0, inner);
        }
        trial.set_type(ir, inner, ty);
        trial.replace_uses(ir, extension, inner);
        let mut cost = 0;
        for index in 0..2 {
            let operand = self.ir[inner].operands[index];
            let wide = if self.ir.is_undef(operand) {
                self.ir.undef(ty)
            } else {
                trial.cast(self.ir, kind, operand, ty, inner)
            };
            trial.set_operand(self.ir, inner, index, wide);
            cost += self.extension_cost(wide);
        }
        trial.remove(self.ir, extension);
        cost
    }
}
