//! The classes of what an intrinsic on floats returns.

use ir::{Flags, FpClass, Intrinsic, ValueId, intrinsic::*};

use super::{Denormals, Flush, KnownFloat, Query, Shapes};

const UNKNOWN: KnownFloat = KnownFloat::UNKNOWN;
const BELOW_ZERO: FpClass = KnownFloat::BELOW_ZERO;
const ABOVE_ZERO: FpClass = KnownFloat::ABOVE_ZERO;

impl KnownFloat {
    pub fn exponential(self) -> KnownFloat {
        let known = UNKNOWN.without(FpClass::NEGATIVE).with_nans_of(self);
        let known = known.without_if(self.never(BELOW_ZERO), FpClass::POS_ZERO | FpClass::POS_SUBNORMAL);
        known.without_if(self.never(ABOVE_ZERO), FpClass::POS_INF)
    }

    pub fn logarithm(self, mode: Denormals) -> KnownFloat {
        let known = UNKNOWN.without(FpClass::NEG_ZERO).like(self, &[FpClass::POS_INF]);
        let known = known.without_if(self.never(FpClass::NAN | BELOW_ZERO), FpClass::NAN);
        known.without_if(self.never_read_as(FpClass::ZERO, mode), FpClass::NEG_INF)
    }

    fn canonical(self, mode: Denormals) -> KnownFloat {
        let known = KnownFloat { classes: self.classes | FpClass::ZERO | FpClass::QUIET_NAN, sign: None };
        let known = known.like(self, &[FpClass::NAN]).without(FpClass::SIGNALING_NAN);
        let flushes = [mode.input, mode.output].iter().any(|it| matches!(it, Flush::KeepingSign | Flush::ToPositive));
        let known = known.without_if(flushes, FpClass::SUBNORMAL);
        if mode == Denormals::KEPT || mode == Denormals::FLUSHED {
            return known.with_zeros_of(self, mode);
        }
        let loses_sign =
            matches!((mode.input, mode.output), (Flush::ToPositive, _) | (Flush::Never, Flush::ToPositive));
        known.without_if(loses_sign, FpClass::NEG_ZERO)
    }

    /// `id` is one of the three kinds of maximum.
    fn maximum(self, other: KnownFloat, id: Intrinsic, mode: Denormals) -> KnownFloat {
        let (skips_nans, sides) = (id != MAXIMUM, [self, other]);
        let is_floor = |it: &KnownFloat| it.never(BELOW_ZERO) && (!skips_nans || it.never_nan());
        let mut known =
            self.either(other).without_if(skips_nans && sides.iter().any(|it| it.never_nan()), FpClass::NAN);
        known = known.without_if(sides.iter().any(is_floor), BELOW_ZERO);
        if mode != Denormals::KEPT && !known.never(FpClass::ZERO) && !known.never(FpClass::SUBNORMAL) {
            known.classes |= FpClass::ZERO;
        }
        let may_mix_zeros = |a: KnownFloat, b: KnownFloat| !a.never(FpClass::NEG_ZERO) && !b.never(FpClass::POS_ZERO);
        let orders_zeros = id != MAXNUM || !(may_mix_zeros(self, other) || may_mix_zeros(other, self));
        match self.either(other).sign {
            _ if !known.never_nan() => known,
            Some(sign) => known.with_sign(sign),
            None if orders_zeros && sides.iter().any(|it| it.never_nan() && it.sign == Some(false)) => {
                known.with_sign(false)
            }
            None => known,
        }
    }
}

impl Query<'_> {
    pub(super) fn classes_of_call(self, call: ValueId, wanted: FpClass) -> Option<KnownFloat> {
        let (ir, id, args) = (self.ir, self.ir.intrinsic(call)?, self.ir[call].args());
        let arg = |index: usize| self.float_classes(args[index], wanted);
        let (mode, flags) = (ir.denormals(call, ir[call].ty), ir[call].flags);
        let least = |twin| arg(0).negated().maximum(arg(1).negated(), twin, mode).negated();
        Some(match id {
            FABS => if wanted.intersects(FpClass::NAN | FpClass::POSITIVE) { arg(0) } else { UNKNOWN }.abs(),
            COPYSIGN => {
                let (magnitude, sign) = (arg(0), arg(1));
                let known = KnownFloat { classes: magnitude.classes | magnitude.classes.negated(), sign: None };
                sign.without(FpClass::empty()).sign.map_or(known, |sign| known.with_sign(sign))
            }
            FMA | FMULADD if args[0] == args[1] && wanted.intersects(FpClass::NEGATIVE) => {
                UNKNOWN.without(FpClass::NEG_ZERO).like(arg(2), &[BELOW_ZERO])
            }
            SQRT | EXPERIMENTAL_CONSTRAINED_SQRT => {
                let x = self
                    .float_classes(args[0], if wanted.intersects(FpClass::NAN) { wanted | BELOW_ZERO } else { wanted });
                let known = UNKNOWN
                    .without(FpClass::SUBNORMAL | BELOW_ZERO)
                    .like(x, &[FpClass::POS_INF, FpClass::SIGNALING_NAN]);
                let known = known.without_if(x.never(FpClass::NAN | BELOW_ZERO), FpClass::NAN);
                known.without_if(
                    flags.contains(Flags::NSZ) || x.never_read_as(FpClass::NEG_ZERO, mode),
                    FpClass::NEG_ZERO,
                )
            }
            SIN | COS => UNKNOWN.without(FpClass::INF).without_if(arg(0).always(FpClass::FINITE), FpClass::NAN),
            MAXNUM | MAXIMUM | MAXIMUMNUM => arg(0).maximum(arg(1), id, mode),
            MINNUM => least(MAXNUM),
            MINIMUM => least(MAXIMUM),
            MINIMUMNUM => least(MAXIMUMNUM),
            CANONICALIZE => arg(0).canonical(mode),
            VECTOR_REDUCE_FMAX | VECTOR_REDUCE_FMIN | VECTOR_REDUCE_FMAXIMUM | VECTOR_REDUCE_FMINIMUM => {
                let known = self.in_all_lanes().float_classes_under(args[0], flags, wanted);
                if known.never_nan() { known } else { KnownFloat { sign: None, ..known } }
            }
            VECTOR_REVERSE => self.in_reversed_lanes(call).float_classes_under(args[0], flags, wanted),
            TRUNC | FLOOR | CEIL | RINT | NEARBYINT | ROUND | ROUNDEVEN => {
                let sets = [FpClass::POS_INF, FpClass::NEG_INF, FpClass::POS_FINITE, FpClass::NEG_FINITE];
                let x = self.float_classes(
                    args[0],
                    sets.into_iter().filter(|&set| wanted.intersects(set)).fold(wanted, FpClass::union),
                );
                UNKNOWN.without(FpClass::SUBNORMAL).with_nans_and_sign_of(x).like(x, &sets)
            }
            EXP | EXP2 | EXP10 => arg(0).exponential(),
            FPTRUNC_ROUND => self.classes_when_narrowed(args[0], wanted)?,
            LOG
            | LOG2
            | LOG10
            | EXPERIMENTAL_CONSTRAINED_LOG
            | EXPERIMENTAL_CONSTRAINED_LOG2
            | EXPERIMENTAL_CONSTRAINED_LOG10
                if wanted.intersects(FpClass::NAN | FpClass::INF) =>
            {
                let mut asked = FpClass::empty();
                asked.set(FpClass::NAN | FpClass::NEGATIVE, wanted.intersects(FpClass::NAN));
                if wanted.contains(FpClass::NEG_INF) {
                    asked |= FpClass::ZERO | FpClass::SUBNORMAL;
                }
                self.float_classes(args[0], wanted | asked).logarithm(mode)
            }
            POWI if wanted.intersects(FpClass::NEGATIVE) => {
                let is_even = self.in_all_lanes().bits(args[1]).zero.bit(0);
                UNKNOWN.without_if(is_even || self.is_never(args[0], FpClass::NEGATIVE), FpClass::NEGATIVE)
            }
            LDEXP => self.classes_when_scaled(call, arg(0), wanted, mode)?,
            ARITHMETIC_FENCE => arg(0),
            EXPERIMENTAL_CONSTRAINED_SITOFP | EXPERIMENTAL_CONSTRAINED_UITOFP => {
                KnownFloat::of_integer(id == EXPERIMENTAL_CONSTRAINED_SITOFP)
            }
            _ => (self.scope.target?.float_result)(ir, call, &|| arg(0)),
        })
    }

    fn classes_when_scaled(self, call: ValueId, x: KnownFloat, wanted: FpClass, mode: Denormals) -> Option<KnownFloat> {
        let ir = self.ir;
        let known =
            UNKNOWN.with_nans_and_sign_of(x).like(x, &[FpClass::NEGATIVE, BELOW_ZERO, FpClass::POSITIVE, ABOVE_ZERO]);
        let extremes = FpClass::ZERO | FpClass::SUBNORMAL | FpClass::INF;
        if !wanted.intersects(extremes) || x.never(extremes) {
            return Some(known);
        }
        let powers = self.range(ir[call].operands[1], true);
        let mantissa = ir.float_kind(ir.lane_type(call))?.precision() - 1;
        let known = known.without_if(powers.smin().to_i128() >= Some(mantissa.into()), FpClass::SUBNORMAL);
        Some(if powers.single().is_some_and(|it| it.is_zero()) {
            let may_flush = |class| mode != Denormals::KEPT && !x.never(class);
            let mut classes = x.classes;
            classes.set(FpClass::POS_ZERO, !x.never(FpClass::POS_ZERO) || may_flush(FpClass::SUBNORMAL));
            classes.set(FpClass::NEG_ZERO, !x.never(FpClass::NEG_ZERO) || may_flush(FpClass::NEG_SUBNORMAL));
            KnownFloat { classes, ..known }.with_nans_and_sign_of(x)
        } else if powers.is_all_negative() {
            known.like(x, &[FpClass::POS_INF, FpClass::NEG_INF])
        } else if powers.is_all_non_negative() {
            known.like(x, &[FpClass::POS_SUBNORMAL, FpClass::NEG_SUBNORMAL]).with_zeros_of(x, mode)
        } else {
            known
        })
    }
}
