//! Folds of conversions, and of the other operations on one value.

use crate::prelude::*;

impl At<'_> {
    pub(super) fn fold_unary(self, op: Op, ty: Ty, a: Value) -> Option<Value> {
        let d = self.d;
        if folds_when_constant(op)
            && let Some(constant) = self.fold_constants(op, ty, [a])
        {
            return Some(constant);
        }
        if d.ty(a) == ty && (op.extension().is_some() || matches!(op, Op::Truncate | Op::FpExtend | Op::Bitcast)) {
            return Some(a);
        }
        if d.is_undef(a)
            && let Some(result) = self.unary_of_undef(op, ty, a)
        {
            return Some(result);
        }
        let is_bit = d.ty(a).element() == Ty::I1;
        match (op, d.op(a)) {
            (Op::Freeze, _) => d.is_well_defined(a).then_some(a),
            (Op::SignExtend | Op::ZeroExtend | Op::AnyExtend, _) => self.fold_extension(op, ty, a),
            (Op::Truncate, _) => self.fold_truncation(ty, a),
            (Op::Bswap, Op::Bswap) | (Op::Fneg, Op::Fneg) => Some(d.arg(a, 0)),
            (Op::Bitcast, Op::Bitcast) | (Op::Fabs, Op::Fneg) => Some(self.node(op, ty, [d.arg(a, 0)])),
            (Op::ScalarToVector, Op::ExtractVectorElt) => {
                let [vector, index] = d.first_args(a);
                (d.is_zero(index) && d.ty(vector) == ty).then_some(vector)
            }
            _ if !is_bit => None,
            (Op::Ctpop, _) => Some(a),
            (Op::Ctlz | Op::Cttz, _) => Some(self.not(a)),
            (Op::VecreduceAdd, _) => Some(self.node(Op::VecreduceXor, ty, [a])),
            (Op::VecreduceSmin | Op::VecreduceUmax, _) => Some(self.node(Op::VecreduceOr, ty, [a])),
            (Op::VecreduceSmax | Op::VecreduceUmin, _) => Some(self.node(Op::VecreduceAnd, ty, [a])),
            _ => None,
        }
    }

    fn unary_of_undef(self, op: Op, ty: Ty, a: Value) -> Option<Value> {
        Some(match op {
            Op::SignExtend | Op::ZeroExtend if self.d.op(a) == Op::Poison => self.poison(ty),
            Op::SignExtend | Op::ZeroExtend | Op::Abs => self.zero(ty),
            Op::SintToFp | Op::UintToFp => self.float(ty, 0.0),
            Op::FpExtend | Op::FpToSint | Op::FpToUint | Op::AnyExtend | Op::Truncate | Op::Bitcast => self.undef(ty),
            Op::Bswap | Op::Bitreverse | Op::ScalarToVector | Op::Fneg => self.undef(ty),
            _ => return None,
        })
    }

    /// The extension `inner` once more, to another type.
    fn extend_instead(self, inner: Value, ty: Ty) -> Value {
        let (d, op) = (self.d, self.d.op(inner));
        let flags = if op == Op::ZeroExtend { d.flags(inner) & Flags::NON_NEGATIVE } else { Flags::empty() };
        self.flagged(flags).node(op, ty, [d.arg(inner, 0)])
    }

    fn fold_extension(self, op: Op, ty: Ty, a: Value) -> Option<Value> {
        let (d, inner) = (self.d, self.d.op(a));
        if inner == op || inner == Op::ZeroExtend || inner == Op::SignExtend && op == Op::AnyExtend {
            let new = self.extend_instead(a, ty);
            return Some(if op == Op::AnyExtend { new } else { d.move_variables(a, new) });
        }
        let [wide] = d.as_op(a, Op::Truncate)?;
        let cut = ty.scalar_bits().saturating_sub(d.ty(a).scalar_bits());
        let restores = d.ty(wide) == ty
            && match op {
                Op::SignExtend => d.sign_bits(wide) > cut,
                // A combine turns such an `and` into this pair.
                Op::ZeroExtend => d.op(wide) != Op::And && d.known_bits(wide).leading_zeros() >= cut,
                _ => true,
            };
        restores.then(|| d.move_variables(a, wide))
    }

    fn fold_truncation(self, ty: Ty, a: Value) -> Option<Value> {
        let d = self.d;
        if d.op(a) != Op::Truncate && d.op(a).extension().is_none() {
            return None;
        }
        let source = d.arg(a, 0);
        let is_narrower = d.ty(source).scalar_bits() < ty.scalar_bits();
        Some(if is_narrower { self.extend_instead(a, ty) } else { self.truncate(ty, source) })
    }

    /// Conversions whose second operand is a type or a number.
    pub(super) fn fold_cast_with_operand(self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let d = self.d;
        match op {
            Op::FpRound if d.ty(a) == ty => Some(a),
            Op::AssertSext | Op::AssertZext if d.named_type(b) == Some(ty.element()) => Some(a),
            Op::SignExtendInreg if d.named_type(b) == Some(ty) => Some(a),
            Op::ExtractElement => {
                let half = u32::from(!d.is_zero(b));
                if d.op(a) == Op::BuildPair {
                    return Some(d.arg(a, half as usize));
                }
                Some(self.constant(ty, &d.int(a)?.extract(half * ty.width(), ty.width())))
            }
            _ => None,
        }
    }
}

#[rustfmt::skip]
fn folds_when_constant(op: Op) -> bool {
    matches!(op,
        Op::Fneg | Op::Fabs | Op::Fceil | Op::Ftrunc | Op::Ffloor | Op::FpExtend | Op::FpToSint | Op::FpToUint
        | Op::FpToFp16 | Op::FpToBf16 | Op::Truncate | Op::AnyExtend | Op::ZeroExtend | Op::SignExtend | Op::UintToFp
        | Op::SintToFp | Op::Fp16ToFp | Op::Bf16ToFp | Op::Bitcast | Op::Abs | Op::Bitreverse | Op::Bswap | Op::Ctlz
        | Op::CtlzZeroUndef | Op::Cttz | Op::CttzZeroUndef | Op::Ctpop)
}
