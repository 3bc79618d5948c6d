//! Float divisions that need not be correctly rounded, as reciprocals and reciprocal square roots.

use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::{FDIV_FAST, FREXP_EXP, RCP, RSQ};
use ir::FpClass;
use ir_analysis::values::{Flush, Shapes};

use super::floats::{allowed_error, is_tiny};
use super::{Preparer, apply, pack, unpack};
use crate::prelude::*;

pub(super) const DISABLED: Flag<bool> = Flag::switch(
    "amdgpu-codegenprepare-disable-fdiv-expansion",
    false,
    "Leaves float divisions to instruction selection.",
);

/// The error of `llvm.amdgcn.fdiv.fast`, in units of the last place.
const FAST_DIVISION_ERROR: f64 = 2.5;

/// Whether a dividend of one or minus one is the latter.
fn unit_sign(ir: &Module, dividend: ValueId) -> Option<bool> {
    ir.as_float(dividend).filter(|it| it.abs().is(1.0)).map(Float::is_negative)
}

impl Preparer<'_> {
    pub(super) fn divide_floats(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let [dividend, divisor] = ir.as_op(inst, Op::FDiv).filter(|_| !self.cx.get(DISABLED))?;
        let (ty, lane_type, flags) = (ir[inst].ty, ir.lane_type(inst), ir[inst].flags);
        let may_fuse = ir.has_one_use(divisor) && (flags & ir.flags(divisor)).contains(Flags::CONTRACT);
        let radicand = ir.as_intrinsic(divisor, intrinsic::SQRT).filter(|_| may_fuse).map(|[it]| it);
        match lane_type {
            TypeId::DOUBLE if radicand.is_some() => {}
            TypeId::FLOAT if radicand.is_some() || !flags.contains(Flags::AFN) => {
                if allowed_error(ir, inst) < 1.0 {
                    self.cx.declined(inst, || "stays correctly rounded: no !fpmath allows an error of 1 ulp");
                    return None;
                }
            }
            _ => return None,
        }
        let (loc, after) = (ir[inst].loc(), ir.next(inst)?);
        let b = &mut Builder::before(ir, after);
        b.loc = loc;
        b.origin = Some(inst);
        let [dividends, divisors] = [dividend, divisor].map(|it| unpack(b, it));
        let radicands = radicand.map(|it| unpack(b, it));
        let mut lanes = Vec::new();
        for (index, (x, y)) in dividends.into_iter().zip(divisors).enumerate() {
            b.fast_math = flags;
            let quick = match (&radicands, unit_sign(b, x)) {
                (Some(radicands), Some(negates)) => Some(self.inverse_root(b, inst, radicands[index], negates)),
                _ if lane_type == TypeId::FLOAT => self.quick_quotient(b, inst, x, y),
                _ => None,
            };
            lanes.push(match quick {
                Some(quotient) => {
                    self.cx.did(inst, || "computed from a hardware reciprocal, which its flags and !fpmath allow");
                    quotient
                }
                None => {
                    let plain = b.fdiv(x, y);
                    if !b.is_constant(plain) {
                        b.copy_attachments(inst, plain, |_| true);
                    }
                    plain
                }
            });
        }
        Some(pack(b, ty, lanes))
    }

    fn quick_quotient(&self, b: &mut Builder<'_>, inst: ValueId, x: ValueId, y: ValueId) -> Option<ValueId> {
        let (flags, st) = (b.fast_math, &self.gcn.st);
        if let Some(negates) = unit_sign(b, x) {
            let divisor = if negates { b.fneg(y) } else { y };
            return Some(self.reciprocal(b, divisor));
        }
        if flags.contains(Flags::ARCP) {
            let reciprocal = self.reciprocal(b, y);
            return Some(b.fmul(x, reciprocal));
        }
        if self.flushes_floats && allowed_error(b, inst) >= FAST_DIVISION_ERROR {
            return Some(apply(b, FDIV_FAST, &[x, y]));
        }
        // Working round the fault in `frexp` would cost more than the full division.
        if self.flushes_floats
            && self.has_faulty_fractions()
            && !st.has(Feature::FastFmaf)
            && !flags.contains(Flags::NNAN | Flags::NINF)
        {
            return None;
        }
        let (divisor, lowering) = self.split(b, y);
        let reciprocal = apply(b, RCP, &[divisor]);
        let (dividend, raising) = self.split(b, x);
        let ratio = b.fmul(dividend, reciprocal);
        let power = b.sub(raising, lowering);
        Some(apply(b, intrinsic::LDEXP, &[ratio, power]))
    }

    /// The hardware's reciprocal flushes denormals, so where they count it gets only the mantissa.
    fn reciprocal(&self, b: &mut Builder<'_>, x: ValueId) -> ValueId {
        if self.flushes_floats || b.fast_math.contains(Flags::AFN) {
            return apply(b, RCP, &[x]);
        }
        let (mantissa, exponent) = self.split(b, x);
        let power = b.neg(exponent);
        let reciprocal = apply(b, RCP, &[mantissa]);
        apply(b, intrinsic::LDEXP, &[reciprocal, power])
    }

    /// The mantissa and the exponent.
    fn split(&self, b: &mut Builder<'_>, x: ValueId) -> (ValueId, ValueId) {
        let parts = b.call_intrinsic(intrinsic::FREXP, &[TypeId::FLOAT, TypeId::I32], &[x]);
        let mantissa = b.extract_value(parts, &[0]);
        (
            mantissa,
            if self.has_faulty_fractions() {
                b.call_intrinsic_for(TypeId::I32, FREXP_EXP, &[x])
            } else {
                b.extract_value(parts, &[1])
            },
        )
    }

    /// `1 / sqrt(x)`, or its negation.
    fn inverse_root(&self, b: &mut Builder<'_>, inst: ValueId, x: ValueId, negates: bool) -> ValueId {
        let (own, root) = (b.fast_math, b.flags(b.ir[inst].operands[1]));
        b.fast_math = own | root;
        if b.value_type(x) == TypeId::DOUBLE {
            return self.refined_inverse_root(b, inst, x, negates);
        }
        if (own & root).contains(Flags::AFN) || self.ignores_denormals(b, x, inst) {
            let result = apply(b, RSQ, &[x]);
            return if negates { b.fneg(result) } else { result };
        }
        // A denormal is raised by 2^24, and its result by 2^12.
        let sign = if negates { -1.0 } else { 1.0 };
        let [raising, restoring] = [16777216.0, 4096.0 * sign].map(|factor| b.float(TypeId::FLOAT, factor));
        let needs_scaling = is_tiny(b, x);
        let factor = b.select(needs_scaling, raising, 1.0);
        let scaled = b.fmul(x, factor);
        let result = apply(b, RSQ, &[scaled]);
        let factor = b.select(needs_scaling, restoring, sign);
        b.fmul(result, factor)
    }

    /// With `e = 1 - x * y * y`, the estimate `y` improves to `y + y * e * (0.375 * e + 0.5)`.
    fn refined_inverse_root(&self, b: &mut Builder<'_>, inst: ValueId, x: ValueId, negates: bool) -> ValueId {
        let estimate = apply(b, RSQ, &[x]);
        // Zero times infinity would spoil the result that the estimate already has.
        let guarded = match self.is_pole(b, inst, x) {
            Some(is_pole) => b.select(is_pole, estimate, x),
            None => x,
        };
        let [one, slope, half] = [1.0, 0.375, 0.5].map(|number| b.float(TypeId::DOUBLE, number));
        let negated = b.fneg(estimate);
        let signed = if negates { negated } else { estimate };
        let root = b.fmul(guarded, negated);
        let error = apply(b, intrinsic::FMA, &[root, estimate, one]);
        let step = b.fmul(error, signed);
        let weight = apply(b, intrinsic::FMA, &[error, slope, half]);
        apply(b, intrinsic::FMA, &[step, weight, signed])
    }

    /// Tests whether `x` is zero or infinite, as far as it may be.
    fn is_pole(&self, b: &mut Builder<'_>, inst: ValueId, x: ValueId) -> Option<ValueId> {
        if b.flags(inst).contains(Flags::NINF) {
            return None;
        }
        let may_be_infinite = !b.fast_math.contains(Flags::NINF);
        let wanted = if may_be_infinite { FpClass::ZERO | FpClass::POS_INF } else { FpClass::ZERO };
        let (known, mode) = (self.scope.at(inst).on(b).float_classes(x, wanted), b.denormals(inst, TypeId::DOUBLE));
        let may_be_infinite = may_be_infinite && !known.never(FpClass::POS_INF);
        let may_be_zero = !known.never_read_as(FpClass::ZERO, mode);
        if may_be_zero && may_be_infinite && mode.input != Flush::Dynamic {
            let classes = if mode.input == Flush::Never { wanted } else { wanted | FpClass::SUBNORMAL };
            let mask = b.i32(classes.bits());
            return Some(b.call_intrinsic_for(TypeId::I1, intrinsic::IS_FPCLASS, &[x, mask]));
        }
        let is_zero = may_be_zero.then(|| b.compare(Predicate::FOeq, x, 0.0));
        let is_infinite = may_be_infinite.then(|| b.compare(Predicate::FOeq, x, f64::INFINITY));
        is_zero.into_iter().chain(is_infinite).reduce(|either, other| b.or(either, other))
    }
}
