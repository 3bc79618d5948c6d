//! Intrinsics on constant floats.

use ir::intrinsic::*;
use ir::{FloatKind, Round};
use ir_analysis::values::{Flush, class_of, limits};

use super::super::floats::{Exceptions, constrained_operation, quieted};
use super::vector_calls::Site;
use super::{denormals, flush};
use crate::prelude::*;

/// One of the six minimums and maximums.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FloatExtremum {
    pub is_maximum: bool,
    pub skips_quiet_nans: bool,
    pub skips_signaling_nans: bool,
}

impl FloatExtremum {
    pub fn of(id: Intrinsic) -> Option<FloatExtremum> {
        matches!(id, MINNUM | MAXNUM | MINIMUM | MAXIMUM | MINIMUMNUM | MAXIMUMNUM).then_some(FloatExtremum {
            is_maximum: matches!(id, MAXNUM | MAXIMUM | MAXIMUMNUM),
            skips_quiet_nans: !matches!(id, MINIMUM | MAXIMUM),
            skips_signaling_nans: matches!(id, MINIMUMNUM | MAXIMUMNUM),
        })
    }

    /// Whether this NaN among the operands becomes the result. `None` where targets differ.
    pub(crate) fn result_is_nan(self, nan: Float) -> Option<bool> {
        let is_settled = !nan.is_signaling() || self.skips_quiet_nans == self.skips_signaling_nans;
        is_settled.then_some(!self.skips_quiet_nans)
    }

    fn on(self, a: Float, b: Float) -> Option<Float> {
        for nan in [a, b].into_iter().filter(|it| it.is_nan()) {
            if self.result_is_nan(nan)? {
                return Some(quieted(nan));
            }
        }
        Some(match a.compare(b) {
            None => {
                if a.is_nan() {
                    quieted(b)
                } else {
                    a
                }
            }
            Some(order) if order.then(b.is_negative().cmp(&a.is_negative())).is_gt() == self.is_maximum => a,
            Some(_) => b,
        })
    }
}

/// llc computes in the host's doubles, and only for these.
fn is_host_kind(number: Float) -> bool {
    matches!(number.kind, FloatKind::Half | FloatKind::Float | FloatKind::Double)
}

pub(super) fn call(ir: &mut Module, site: Site<'_>, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    let id = site.id;
    let is_quiet = matches!(id, FABS | COPYSIGN | IS_FPCLASS | CANONICALIZE) || rounding(id).is_some();
    if site.is_strict && !is_quiet {
        return constrained(ir, site, ty, args);
    }
    match (id, args) {
        (COS | FPTOUI_SAT | FPTOSI_SAT | CANONICALIZE, &[open]) if ir.is_undef(open) => return Some(ir.zero(ty)),
        (_, &[open, other] | &[other, open]) if ir.is_undef(open) && FloatExtremum::of(id).is_some() => {
            return Some(other);
        }
        (CONVERT_FROM_FP16, &[bits]) => {
            let half = Float { kind: FloatKind::Half, bits: ir.as_uint(bits)?.into() };
            return Some(ir.float_of(ty, half.convert(ir.float_kind(ty)?)));
        }
        _ => {}
    }
    let x = ir.as_float(args[0])?;
    if let Some(bits) = ir.int_bits(ty) {
        let result = match id {
            IS_FPCLASS => Int::new(1, ir.as_uint(args[1])? & u64::from(class_of(x).bits()) != 0),
            CONVERT_TO_FP16 => x.convert(FloatKind::Half).to_bits(),
            FREXP => Int::new(bits, binade(x)),
            FPTOUI_SAT | FPTOSI_SAT if x.is_nan() => Int::zero(bits),
            FPTOUI_SAT | FPTOSI_SAT => {
                let (least, most) = limits(bits, id == FPTOSI_SAT);
                x.to_int(bits, id == FPTOSI_SAT).unwrap_or(if x.is_negative() { least } else { most })
            }
            _ => return constrained(ir, site, ty, args),
        };
        return Some(ir.int_of(ty, result));
    }
    let float = |index: usize| ir.as_float(args[index]);
    let result = match id {
        FREXP => quieted(x).scaled(-binade(x)),
        COPYSIGN => {
            if float(1)?.is_negative() {
                -x.abs()
            } else {
                x.abs()
            }
        }
        LDEXP => x.scaled(ir.as_signed(args[1])? as i32),
        FMA | FMULADD => x.mul_add(float(1)?, float(2)?),
        CANONICALIZE if x.is_nan() => return None,
        CANONICALIZE => {
            let mode = denormals(ir, site.scope, ty);
            flush(x, if mode.input == Flush::Never { mode.output } else { mode.input })?
        }
        _ if FloatExtremum::of(id).is_some() => FloatExtremum::of(id)?.on(x, float(1)?)?,
        _ if !is_host_kind(x) => return None,
        FABS => x.abs(),
        POW => on_host(x, x.to_f64().powf(float(1)?.to_f64()), &[x, float(1)?])?,
        POWI => {
            let power = Float::from_f64(FloatKind::Double, x.to_f64().powf((ir.as_signed(args[1])? as i32).into()));
            if x.kind == FloatKind::Double { power } else { power.convert(FloatKind::Float).convert(x.kind) }
        }
        _ => match rounding(id) {
            Some(round) => x.rounded(round),
            None => return elementary(id, x).map(|it| ir.float_of(ty, it)).or_else(|| constrained(ir, site, ty, args)),
        },
    };
    Some(ir.float_of(ty, result))
}

/// The exponent that `frexp` gives.
fn binade(x: Float) -> i32 {
    if x.is_finite() && !x.is_zero() { x.exponent() + 1 } else { 0 }
}

fn rounding(id: Intrinsic) -> Option<Round> {
    match id {
        NEARBYINT | RINT | ROUNDEVEN => Some(Round::NearestTiesToEven),
        ROUND => Some(Round::NearestTiesToAway),
        CEIL => Some(Round::TowardPositive),
        FLOOR => Some(Round::TowardNegative),
        TRUNC => Some(Round::TowardZero),
        _ => None,
    }
}

fn elementary(id: Intrinsic, x: Float) -> Option<Float> {
    let function: fn(f64) -> f64 = match id {
        _ if !x.is_finite() => return None,
        LOG | LOG2 | LOG10 if x.is_zero() => return Some(-Float::infinity(x.kind)),
        LOG | LOG2 | LOG10 if x.is_negative() => return Some(Float::nan(x.kind)),
        LOG => f64::ln,
        LOG2 => f64::log2,
        LOG10 => f64::log10,
        EXP => f64::exp,
        EXP2 => |x| 2f64.powf(x),
        EXP10 => |x| 10f64.powf(x),
        SIN => f64::sin,
        COS => f64::cos,
        SINH => f64::sinh,
        COSH => f64::cosh,
        ATAN => f64::atan,
        SQRT => f64::sqrt,
        _ => return None,
    };
    if x.is(1.0) && matches!(id, LOG | LOG2 | LOG10) {
        return Some(Float::zero(x.kind));
    }
    on_host(x, function(x.to_f64()), &[x])
}

/// The result in the kind of `x`, unless the host would have reported a domain error, an overflow or an underflow.
fn on_host(x: Float, result: f64, inputs: &[Float]) -> Option<Float> {
    let is_inherited = match result {
        _ if result.is_nan() => inputs.iter().any(|it| it.is_nan()),
        _ if result.is_infinite() => inputs.iter().any(|it| it.is_infinite()),
        _ => result.is_normal() || x.is_zero() || inputs.iter().any(|it| it.is_infinite()),
    };
    is_inherited.then(|| Float::from_f64(x.kind, result))
}

/// A constrained operation folds if it raises nothing, or if its rounding is known and nobody reads the flags.
fn constrained(ir: &mut Module, site: Site<'_>, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    let (id, environment) = (site.id, site.environment);
    let numbers: Vec<Float> = args.iter().map(|&arg| ir.as_float(arg)).collect::<Option<_>>()?;
    let may_raise = environment.rounding.is_some() && environment.exceptions != Exceptions::Strict;
    let signals = numbers.iter().any(|it| it.is_signaling() || (it.is_nan() && id == EXPERIMENTAL_CONSTRAINED_FCMPS));
    let wide = |number: Float| number.convert(FloatKind::Fp128);
    let (exact, is_faithful) = match (id, &numbers[..]) {
        (EXPERIMENTAL_CONSTRAINED_FCMP | EXPERIMENTAL_CONSTRAINED_FCMPS, &[a, b]) => {
            let outcome = site.predicate?.holds_for_floats(a, b);
            return (may_raise || !signals).then(|| ir.boolean(outcome));
        }
        (_, &[x]) => {
            let round = match id {
                EXPERIMENTAL_CONSTRAINED_NEARBYINT | EXPERIMENTAL_CONSTRAINED_RINT => environment.rounding,
                EXPERIMENTAL_CONSTRAINED_ROUND => rounding(ROUND),
                EXPERIMENTAL_CONSTRAINED_CEIL => rounding(CEIL),
                EXPERIMENTAL_CONSTRAINED_FLOOR => rounding(FLOOR),
                EXPERIMENTAL_CONSTRAINED_TRUNC => rounding(TRUNC),
                _ => None,
            }?;
            let result = if signals { Float::nan(x.kind) } else { x.rounded(round) };
            let is_seen = match environment.exceptions {
                Exceptions::Ignored => false,
                Exceptions::MayTrap => signals,
                Exceptions::Strict => signals || (id == EXPERIMENTAL_CONSTRAINED_RINT && result != x),
            };
            return (is_host_kind(x) && !is_seen).then(|| ir.float_of(ty, result));
        }
        (EXPERIMENTAL_CONSTRAINED_FMA | EXPERIMENTAL_CONSTRAINED_FMULADD, &[a, b, c]) => {
            let (product, sum) = (wide(a) * wide(b), wide(a).mul_add(wide(b), wide(c)));
            (sum, !sum.is_finite() || is_sum(sum, product, wide(c)))
        }
        (_, &[a, b]) => {
            let (op, a, b) = (constrained_operation(id)?, wide(a), wide(b));
            let result = op.on_floats(a, b)?;
            let is_faithful = match op {
                Op::FDiv if b.is_zero() => !a.is_finite(),
                Op::FAdd | Op::FSub if result.is_finite() => is_sum(result, a, if op == Op::FAdd { b } else { -b }),
                _ => true,
            };
            (result, is_faithful)
        }
        _ => return None,
    };
    let (result, fits) =
        exact.convert_rounding(numbers[0].kind, environment.rounding.unwrap_or(Round::NearestTiesToEven));
    let is_invalid = signals || (exact.is_nan() && !numbers.iter().any(|it| it.is_nan()));
    (may_raise || (fits && is_faithful && !is_invalid)).then(|| ir.float_of(ty, result))
}

/// Whether nothing was lost in adding.
fn is_sum(sum: Float, a: Float, b: Float) -> bool {
    Predicate::FOeq.holds_for_floats(sum - a, b) && Predicate::FOeq.holds_for_floats(sum - b, a)
}
