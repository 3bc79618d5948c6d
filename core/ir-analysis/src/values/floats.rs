//! The classes that a float may be in.

use ir::{Flags, Float, FloatKind, FpClass, Op, Operation, ValueId, intrinsic};

use super::*;
use crate::fits;

const UNKNOWN: KnownFloat = KnownFloat::UNKNOWN;
const BELOW_ZERO: FpClass = KnownFloat::BELOW_ZERO;
const ABOVE_ZERO: FpClass = KnownFloat::ABOVE_ZERO;

/// The classes that fast-math flags rule out.
fn excluded_by(flags: Flags) -> FpClass {
    let mut classes = FpClass::empty();
    classes.set(FpClass::NAN, flags.contains(Flags::NNAN));
    classes.set(FpClass::INF, flags.contains(Flags::NINF));
    classes
}

impl Query<'_> {
    pub fn is_never(self, value: ValueId, classes: FpClass) -> bool {
        self.float_classes(value, classes).never(classes)
    }

    /// The classes of an operand of an instruction with these flags.
    pub fn float_classes_under(self, value: ValueId, flags: Flags, wanted: FpClass) -> KnownFloat {
        let known = self.float_classes(value, wanted - excluded_by(flags));
        KnownFloat { classes: known.classes - excluded_by(flags), ..known }
    }

    /// Less effort goes into ruling out the classes that are not `wanted`.
    pub fn float_classes(self, value: ValueId, wanted: FpClass) -> KnownFloat {
        let ir = self.ir;
        if let Some(number) = ir.splat_float(value) {
            return number.into();
        }
        let nothing = KnownFloat { classes: FpClass::empty(), sign: Some(false) };
        if ir.is_poison(value) {
            return nothing;
        }
        if let Some(lanes) = self.constant_lanes(value) {
            let each = lanes
                .filter(|&lane| !ir.is_poison(lane))
                .map(|lane| ir.as_float(lane).map_or(UNKNOWN, KnownFloat::from));
            return each.reduce(KnownFloat::either).unwrap_or(KnownFloat { sign: None, ..nothing });
        }
        let assumed = self
            .assumed_about(value)
            .fold(UNKNOWN, |known, (_, it)| self.at_depth(0).classes_given(value, it, true, known));
        let attrs = ir.result_attrs(value).chain(ir.as_param(value).map(|param| &param.attrs));
        let excluded = attrs.fold(excluded_by(ir.flags(value)) | !assumed.classes, |all, it| all | it.no_fp_class());
        let known = match ir.operation(value) {
            Some(operation) if !self.is_exhausted() => {
                self.deeper().classes_by_rule(value, operation, wanted - excluded)
            }
            _ => None,
        };
        match (known.unwrap_or(UNKNOWN).without(excluded), assumed.sign) {
            (known @ KnownFloat { sign: None, .. }, Some(sign)) => known.with_sign(sign),
            (known, _) => known,
        }
    }

    /// The value whose class a comparison with a constant tests, and the classes for which it can hold.
    pub fn classes_passing(
        self,
        test: Comparison,
        mode: Denormals,
        sees_through_abs: bool,
    ) -> Option<(ValueId, FpClass)> {
        let classes =
            KnownFloat::compared(test.predicate, self.ir.splat_float(self.ir.lenient_splat(test.right))?, mode)?;
        Some(match self.ir.as_intrinsic(test.left, intrinsic::FABS) {
            Some([inner]) if sees_through_abs => {
                (inner, (classes - FpClass::NEGATIVE) | (classes - FpClass::NEGATIVE).negated())
            }
            _ => (test.left, classes),
        })
    }

    /// Adds to `known` what follows from the outcome of a condition.
    fn classes_given(self, value: ValueId, condition: ValueId, holds: bool, known: KnownFloat) -> KnownFloat {
        let ir = self.ir;
        if !self.is_exhausted() {
            if let Some(parts) = ir.as_junction(condition, holds) {
                return parts.iter().fold(known, |known, &part| self.deeper().classes_given(value, part, holds, known));
            }
            if let Some(opposite) = ir.not_of(condition) {
                return self.deeper().classes_given(value, opposite, !holds, known);
            }
        }
        if let Some(it) = fits!(ir, [value, condition], "X, @is.fpclass(X, #M)") {
            let tested = FpClass::from_bits_truncate(it.int(ir, 'M').limited(u16::MAX.into()) as u16);
            return known.without(if holds { !tested } else { tested });
        }
        let Some(test) = ir.comparison(condition).map(|it| it.given(holds)) else { return known };
        if test.predicate.is_float() {
            return match self.classes_passing(
                test,
                ir.denormals(condition, ir.value_type(test.left)),
                test.left != value,
            ) {
                Some((tested, classes)) if tested == value => known.without(!classes),
                _ => known,
            };
        }
        match ir.splat_int(test.right).and_then(|bound| tested_sign(test.predicate, &bound)) {
            Some(sign) if ir.recast_lanes_of(test.left) == Some(value) => known.with_sign(sign),
            _ => known,
        }
    }

    fn classes_by_rule(self, value: ValueId, operation: Operation<'_>, wanted: FpClass) -> Option<KnownFloat> {
        let (ir, op, kind) = (self.ir, operation.op, self.ir.float_kind(self.ir.lane_type(value)));
        let of = |operand| self.float_classes(operand, wanted);
        let mode = || ir.denormals(value, ir.value_type(value));
        Some(match (op, operation.operands) {
            (Op::FNeg, &[source]) => of(source).negated(),
            (Op::Select, &[condition, yes, no]) => self
                .classes_given(yes, condition, true, of(yes))
                .either(self.classes_given(no, condition, false, of(no))),
            (Op::Call, _) => self.classes_of_call(value, wanted)?,
            (Op::FAdd | Op::FSub, &[a, b]) => self.classes_of_sum(op == Op::FAdd, [a, b], wanted, mode())?,
            (Op::FMul, &[a, b]) => {
                let [x, y] = [a, b].map(|it| self.float_classes(it, FpClass::all()));
                let lifts =
                    |it: Float| it.is_infinite() || (it.is_finite() && it.exponent() >= it.kind.precision() as i32 - 1);
                let known = product(x, y, mode()).without_if(a == b, FpClass::NEGATIVE);
                known.without_if(a != b && ir.splat_float(b).is_some_and(lifts), FpClass::SUBNORMAL)
            }
            (Op::FDiv | Op::FRem, &[a, b]) => self.classes_of_division(op == Op::FDiv, [a, b], wanted, mode())?,
            (Op::FpExt, &[source]) => {
                let mut known = of(source);
                if kind?.max_exponent() > ir.float_kind(ir.lane_type(source))?.max_exponent() {
                    known.classes.set(FpClass::POS_NORMAL, !known.never(FpClass::POS_NORMAL | FpClass::POS_SUBNORMAL));
                    known.classes.set(FpClass::NEG_NORMAL, !known.never(FpClass::NEG_NORMAL | FpClass::NEG_SUBNORMAL));
                    known = known.without(FpClass::SUBNORMAL);
                }
                if known.never_nan() { known } else { KnownFloat { sign: None, ..known } }
            }
            (Op::FpTrunc, &[source]) => self.classes_when_narrowed(source, wanted)?,
            (Op::SiToFp | Op::UiToFp, &[source]) => {
                let known = KnownFloat::of_integer(op == Op::SiToFp);
                let always_fits =
                    i64::from(kind?.max_exponent()) >= i64::from(ir.width(source)) - i64::from(op == Op::SiToFp);
                known.without_if(wanted.intersects(FpClass::INF) && always_fits, FpClass::INF)
            }
            (Op::ExtractElement | Op::InsertElement | Op::ShuffleVector, _) => {
                let sources = self.lane_origins(value)?;
                let mut known =
                    sources.iter().map(|(query, it)| query.float_classes(*it, wanted)).reduce(KnownFloat::either)?;
                // LLVM starts from no sign when it passes over the first source.
                let first = operation.operands[usize::from(op == Op::InsertElement)];
                if sources[0].1 != first && ir.broadcast_of(value).is_none() {
                    known.sign = None;
                }
                known
            }
            (Op::ExtractValue, &[whole]) => match ir.as_intrinsic(whole, intrinsic::FREXP) {
                Some([source]) if ir[value].indices() == [0] => {
                    let source = of(source);
                    let sides = [FpClass::NEGATIVE, FpClass::POSITIVE, FpClass::NEG_INF, FpClass::POS_INF];
                    UNKNOWN
                        .without(FpClass::SUBNORMAL)
                        .like(source, &sides)
                        .with_zeros_of(source, mode())
                        .with_nans_of(source)
                }
                _ => of(whole),
            },
            (Op::Phi, _) if self.depth <= MAX_DEPTH - 2 => {
                let of_edge = |(it, from, _)| self.at_depth(MAX_DEPTH - 2).at_end_of(from).float_classes(it, wanted);
                self.fresh_incoming(value).map(of_edge).reduce(KnownFloat::either)?
            }
            (Op::BitCast, _) => {
                of_bits(&self.bits(ir.recast_lanes_of(value).filter(|&it| ir.is_int(ir.lane_type(it)))?), kind?)
            }
            _ => return None,
        })
    }

    pub(super) fn classes_when_narrowed(self, source: ValueId, wanted: FpClass) -> Option<KnownFloat> {
        let source = wanted.intersects(BELOW_ZERO | FpClass::NAN).then(|| self.float_classes(source, wanted))?;
        Some(UNKNOWN.like(source, &[BELOW_ZERO]).with_nans_and_sign_of(source))
    }

    fn classes_of_sum(self, adds: bool, [a, b]: [ValueId; 2], wanted: FpClass, mode: Denormals) -> Option<KnownFloat> {
        let (wants_nan, wants_sign) = (wanted.intersects(FpClass::NAN), adds && wanted.intersects(BELOW_ZERO));
        let wants_zero = wanted.contains(FpClass::NEG_ZERO);
        if !wants_nan && !wants_sign && !wants_zero {
            return None;
        }
        let mut asked = wanted;
        asked.set(BELOW_ZERO, wants_sign);
        asked.set(FpClass::INF, wants_nan);
        let y = self.float_classes(b, asked | wanted);
        let can_learn = wants_zero || wants_nan && y.never_nan() || wants_sign && y.never(BELOW_ZERO);
        if adds && !can_learn {
            return None;
        }
        let x = self.float_classes(a, asked | wanted);
        let stays_number = x.never_nan() && y.never_nan() && (x.never(FpClass::INF) || y.never(FpClass::INF));
        let mut known = UNKNOWN.without_if(stays_number, FpClass::NAN);
        if adds {
            let keeps_denormals = match mode.output {
                Flush::Never => true,
                Flush::KeepingSign => y.never(FpClass::POS_SUBNORMAL),
                Flush::ToPositive => y.never(FpClass::SUBNORMAL),
                Flush::Dynamic => false,
            };
            let doubles =
                a == b && keeps_denormals && y.never_read_as(FpClass::POS_ZERO, mode) && self.is_never_undef(a);
            known = known.like(x.either(y), &[BELOW_ZERO, ABOVE_ZERO]).without_if(doubles, FpClass::POS_ZERO);
        }
        let neutral = if adds { FpClass::NEG_ZERO } else { FpClass::POS_ZERO };
        let avoids_zeros = x.never_read_as(FpClass::NEG_ZERO, mode) || y.never_read_as(neutral, mode);
        Some(
            known
                .without_if(avoids_zeros && matches!(mode.output, Flush::Never | Flush::ToPositive), FpClass::NEG_ZERO),
        )
    }

    fn classes_of_division(
        self,
        is_quotient: bool,
        [a, b]: [ValueId; 2],
        wanted: FpClass,
        mode: Denormals,
    ) -> Option<KnownFloat> {
        let special = FpClass::NAN | FpClass::INF | FpClass::ZERO;
        if a == b && self.at_depth(0).is_never_undef(a) {
            let known = KnownFloat {
                classes: FpClass::NAN | if is_quotient { FpClass::POS_NORMAL } else { FpClass::ZERO },
                sign: None,
            };
            let x = if wanted.intersects(FpClass::NAN) {
                self.float_classes(a, special | FpClass::SUBNORMAL)
            } else {
                UNKNOWN
            };
            let is_ordinary = x.never(special) && x.never_read_as(FpClass::ZERO, mode);
            return Some(known.without_if(is_ordinary, FpClass::NAN).like(x, &[FpClass::SIGNALING_NAN]));
        }
        let wants_positive = !is_quotient && wanted.intersects(FpClass::POSITIVE);
        if !wants_positive && !wanted.intersects(FpClass::NAN | FpClass::NEGATIVE) {
            return None;
        }
        let y = self.float_classes(b, special | FpClass::NEGATIVE);
        let is_worth_it =
            wants_positive || [FpClass::NAN, FpClass::NEGATIVE, FpClass::POSITIVE].iter().any(|&it| y.never(it));
        let x = if is_worth_it { self.float_classes(a, FpClass::all()) } else { UNKNOWN };
        let (are_numbers, is_non_zero) =
            (x.either(y).never_nan(), |it: KnownFloat| it.never_read_as(FpClass::ZERO, mode));
        if !is_quotient {
            let known = UNKNOWN.without_if(are_numbers && x.never(FpClass::INF) && is_non_zero(y), FpClass::NAN);
            return Some(known.like(x, &[BELOW_ZERO, ABOVE_ZERO, FpClass::NEGATIVE, FpClass::POSITIVE]));
        }
        let is_defined =
            are_numbers && (x.never(FpClass::INF) || y.never(FpClass::INF)) && (is_non_zero(x) || is_non_zero(y));
        let known = signs_multiplied(x, y).without_if(is_defined, FpClass::NAN);
        Some(
            known
                .without_if(x.always(FpClass::ZERO), BELOW_ZERO | ABOVE_ZERO)
                .without_if(y.always(FpClass::ZERO), FpClass::FINITE),
        )
    }
}

impl KnownFloat {
    pub(super) fn of_integer(is_signed: bool) -> KnownFloat {
        let known = UNKNOWN.without(FpClass::NAN | FpClass::SUBNORMAL | FpClass::NEG_ZERO);
        if is_signed { known } else { known.with_sign(false) }
    }

    /// For an operation that gives a zero only where it reads that zero.
    pub(super) fn with_zeros_of(self, source: KnownFloat, mode: Denormals) -> KnownFloat {
        FpClass::ZERO.iter().fold(self, |known, zero| known.without_if(source.never_read_as(zero, mode), zero))
    }
}

fn signs_multiplied(x: KnownFloat, y: KnownFloat) -> KnownFloat {
    let agree =
        |x: KnownFloat, y: KnownFloat| x.either(y).never(FpClass::NEGATIVE) || x.either(y).never(FpClass::POSITIVE);
    UNKNOWN.without_if(agree(x, y), FpClass::NEGATIVE).without_if(agree(x, y.negated()), FpClass::POSITIVE)
}

fn product(x: KnownFloat, y: KnownFloat, mode: Denormals) -> KnownFloat {
    let mut known = signs_multiplied(x, y);
    for absorbing in [FpClass::INF | FpClass::NAN, FpClass::ZERO | FpClass::NAN] {
        known = known.without_if(x.always(absorbing) || y.always(absorbing), !absorbing);
    }
    if !x.either(y).never_nan() {
        return known;
    }
    if let (Some(first), Some(second)) = (x.sign, y.sign) {
        known = known.with_sign(first != second);
    }
    let is_defined = |x: KnownFloat, y: KnownFloat| x.never(FpClass::INF) || y.never_read_as(FpClass::ZERO, mode);
    known.without_if(is_defined(x, y) && is_defined(y, x), FpClass::NAN)
}

fn of_bits(bits: &KnownBits, kind: FloatKind) -> KnownFloat {
    let mut known =
        if bits.is_negative() || bits.is_non_negative() { UNKNOWN.with_sign(bits.is_negative()) } else { UNKNOWN };
    if matches!(kind, FloatKind::X86Fp80 | FloatKind::PpcFp128) {
        return known;
    }
    let is_nan = |pattern: ir::Int| Float { kind, bits: pattern.to_u128().unwrap_or(0) }.is_nan();
    if is_nan(bits.min(false)) {
        known.classes = FpClass::NAN;
    }
    known = known.without_if(!is_nan(bits.max(false)), FpClass::NAN);
    for (class, number) in [(FpClass::INF, Float::infinity(kind)), (FpClass::ZERO, Float::zero(kind))] {
        let pattern = KnownBits::from(number.to_bits()).either(&(-number).to_bits().into());
        if *bits == pattern {
            known.classes = class;
        }
        known = known.without_if(bits.both(&pattern).has_conflict(), class);
    }
    known
}
