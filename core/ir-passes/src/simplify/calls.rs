//! Calls of intrinsics.

use ir::intrinsic::*;
use ir::{FpClass, TailKind};
use ir_analysis::fits;
use ir_analysis::values::{Poison, Shapes, checked_operation, extremum_order, limits};

use super::constants::{self, FloatExtremum};
use super::floats::{Environment, constrained_operation, quieted};
use super::{FUEL, Simplifier, Undefined};
use crate::prelude::*;

const ROUNDINGS: [Intrinsic; 7] = [FLOOR, CEIL, TRUNC, RINT, NEARBYINT, ROUND, ROUNDEVEN];
/// Each exponential, the logarithm that undoes it, and its base if `pow` can stand for it.
const INVERSES: [(Intrinsic, Intrinsic, Option<f64>); 3] =
    [(EXP, LOG, None), (EXP2, LOG2, Some(2.0)), (EXP10, LOG10, Some(10.0))];

impl Simplifier<'_> {
    pub(super) fn call(&mut self, draft: &Draft) -> Option<ValueId> {
        let (called, args, ty) = (draft.called()?, draft.args(), draft.ty);
        if draft.as_call()?.tail == Some(TailKind::MustTail) {
            return None;
        }
        if self.is_undef(called) || self.is_zero(called) {
            return Some(self.poison(ty));
        }
        let id = self.function(self.as_global(called)?)?.intrinsic?;
        attempt!(constants::fold_in(self.ir, self.scope, draft));
        if self.intrinsic_passes_poison(id) && args.iter().any(|&arg| self.is_poison(arg)) {
            return Some(self.poison(ty));
        }
        let mut fresh = Simplifier { fuel: FUEL, ..self.again() };
        if let Some(op) = constrained_operation(id) {
            return match Environment::of(fresh.ir, args) {
                Environment::DEFAULT => fresh.flagged_binary(op, args[0], args[1], draft.flags),
                environment => fresh.float_binary(op, args[0], args[1], draft.flags, environment),
            };
        }
        match *args {
            [only] => fresh.unary_call(id, only, draft.flags),
            [a, b] if extremum_order(id).is_some() => fresh.integer_extremum(id, a, b),
            [a, b] if FloatExtremum::of(id).is_some() => fresh.float_extremum(id, a, b, draft.flags),
            _ => fresh.integer_call(id, args, ty).or_else(|| fresh.other_call(id, args, ty)),
        }
    }

    fn unary_call(&mut self, id: Intrinsic, arg: ValueId, flags: Flags) -> Option<ValueId> {
        let inner = self.intrinsic(arg);
        let inner_arg = |index: usize| self[arg].operands[index];
        let is_whole =
            inner.is_some_and(|it| ROUNDINGS.contains(&it)) || matches!(self.op(arg), Some(Op::SiToFp | Op::UiToFp));
        match id {
            FABS | CANONICALIZE | ARITHMETIC_FENCE if inner == Some(id) => Some(arg),
            BSWAP | BITREVERSE | VECTOR_REVERSE if inner == Some(id) => Some(inner_arg(0)),
            _ if is_whole && ROUNDINGS.contains(&id) => Some(arg),
            FABS => (self.ask().float_classes(arg, FpClass::all()).sign == Some(false)).then_some(arg),
            CTPOP if self.ask().is_power_of_two(arg, false) => Some(self.ir.int(self.ir.value_type(arg), 1)),
            CTPOP => (self.ask().known_bits(arg).max_active_bits() <= 1).then_some(arg),
            VECTOR_REVERSE => self.splat_lane(arg).or(self.broadcast_of(arg)).map(|_| arg),
            _ if flags.contains(Flags::REASSOC) => INVERSES.iter().find_map(|&(exponential, logarithm, base)| {
                if [(exponential, logarithm), (logarithm, exponential)].contains(&(id, inner?)) {
                    return Some(inner_arg(0));
                }
                (id == logarithm && inner? == POW && self.splat_float(inner_arg(0))?.is(base?)).then(|| inner_arg(1))
            }),
            _ => None,
        }
    }

    fn integer_extremum(&mut self, id: Intrinsic, a: ValueId, b: ValueId) -> Option<ValueId> {
        let (order, ty) = (extremum_order(id)?, self.value_type(a));
        let (a, b) = if self.is_constant(a) { (b, a) } else { (a, b) };
        let (least, most) = limits(self.width(a), order.is_signed());
        let (winner, loser) = if order.is_greater() { (most, least) } else { (least, most) };
        let bound = self.splat_int(self.lenient_splat(b));
        if a != b && (self.is_free(b) || bound.as_ref() == Some(&winner)) {
            return Some(self.int_of(ty, winner));
        }
        let is_bounded_already = |bound: &Int| {
            let inner = self.as_intrinsic::<2>(a, id).and_then(|args| args.iter().find_map(|&it| self.splat_int(it)));
            *bound == loser || inner.is_some_and(|inner| order.non_strict().holds_for_ints(&inner, bound))
        };
        if a == b || bound.as_ref().is_some_and(is_bounded_already) {
            return Some(a);
        }
        for (inner, other) in [(a, b), (b, a)] {
            let Some((inner_order, [x, y])) = self.intrinsic(inner).and(self.extremum(inner)) else { continue };
            let is_one_of_them = fits!(self, [x, y, other], "X, Y, X | Y | smax/smin/umax/umin[X, Y]").is_some();
            if is_one_of_them && inner_order.is_signed() == order.is_signed() {
                return Some(if inner_order == order { inner } else { other });
            }
        }
        [(a, b), (b, a)]
            .into_iter()
            .find(|&(x, y)| self.keeping_undef().always(order.non_strict(), x, y))
            .map(|it| it.0)
    }

    fn float_extremum(&mut self, id: Intrinsic, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let kind = FloatExtremum::of(id)?;
        let (a, b) = if self.is_constant(a) { (b, a) } else { (a, b) };
        let nnan = flags.contains(Flags::NNAN);
        // Whether a constant is the result whatever the other operand is, or never is.
        let wins = |bound: Float| {
            let is_extreme =
                bound.is_infinite() || (flags.contains(Flags::NINF) && bound.abs() == Float::largest(bound.kind));
            match bound.is_negative() != kind.is_maximum {
                _ if bound.is_nan() => kind.result_is_nan(bound),
                true => (is_extreme && (nnan || kind.skips_signaling_nans)).then_some(true),
                false => (is_extreme && (nnan || !kind.skips_quiet_nans)).then_some(false),
            }
        };
        let lanes = self.listed_lanes(&b).iter().filter(|&&lane| !self.is_undef(lane));
        let verdicts: Vec<Option<bool>> = lanes.map(|&lane| wins(self.splat_float(lane)?)).collect();
        if a == b || verdicts.iter().all(|&it| it == Some(false)) {
            return Some(a);
        }
        if verdicts.iter().all(|&it| it == Some(true)) {
            return constants::map_floats(self.ir, b, |it| Some(quieted(it)));
        }
        [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let [x, y] = self.as_intrinsic(inner, id)?;
            let is_kin = self
                .intrinsic(other)
                .and_then(FloatExtremum::of)
                .is_some_and(|it| FloatExtremum { is_maximum: kind.is_maximum, ..it } == kind);
            ([x, y].contains(&other) || (is_kin && fits!(self, [x, y, other], "X, Y, call[X, Y]").is_some()))
                .then_some(inner)
        })
    }

    fn integer_call(&mut self, id: Intrinsic, args: &[ValueId], ty: TypeId) -> Option<ValueId> {
        let &[a, b, ..] = args else { return None };
        let is_open = self.is_free(a) || self.is_free(b);
        match (id, checked_operation(id).map(|it| it.0)) {
            (_, Some(Op::Sub)) if a == b || is_open => return Some(self.zero(ty)),
            (_, Some(Op::Add)) if is_open => return constants::all_ones_without_overflow(self.ir, ty),
            (SMUL_FIX | SMUL_FIX_SAT, _) | (_, Some(Op::Mul)) => rules! { self, ty, it in [[a, b], [b, a]];
                "_, Z" if is_open || self.all_ints(it['Z'], Int::is_zero) => 0,
                "X, #C" if args.len() == 3 && it.int(self, 'C').is_positive() && it.int(self, 'C').exact_log2().map(u64::from) == self.as_uint(args[2]) => 'X',
            },
            (ABS, _) if self.intrinsic(a) == Some(ABS) => return Some(a),
            (CTTZ, _) => return Some(fits!(self, [a], "shl(1, N)")?['N']),
            (CTLZ, _) => rules! { self, ty, it in [[a]];
                "lshr(C, N)" if self.all_ints(it['C'], Int::is_negative) => 'N',
                "ashr(C, _)" if self.all_ints(it['C'], Int::is_negative) => 0,
            },
            (SCMP | UCMP, _) => {
                let above = if id == SCMP { Predicate::Sgt } else { Predicate::Ugt };
                let (_, outcome) = [(Predicate::Eq, 0), (above, 1), (above.swapped(), -1)]
                    .into_iter()
                    .find(|it| self.always(it.0, a, b))?;
                return Some(self.int(ty, outcome));
            }
            (UADD_SAT | SADD_SAT, _) => rules! { self, ty, it in [[a, b], [b, a]];
                "_, -1" if id == UADD_SAT => -1,
                "_" if is_open => -1,
                "X, 0" => 'X',
            },
            (USUB_SAT | SSUB_SAT, _) => rules! { self, ty, it in [[a, b]];
                "0" if id == USUB_SAT => 0,
                "_, -1" if id == USUB_SAT => 0,
                "_" if a == b || is_open => 0,
                "_, 0" => a,
            },
            (FSHL | FSHR, _) => rules! { self, ty, it in [[a, b, args[2]]];
                "undef, undef" if self.chooses_undef => Undefined,
                "_, _, N" if self.is_free(it['N']) || self.splat_int(it['N']).is_some_and(|it| constants::rotation(&it) == 0) => if id == FSHL { a } else { b },
                "0, 0" => 0,
                "-1, -1" => -1,
            },
            _ => {}
        }
        None
    }

    fn other_call(&mut self, id: Intrinsic, args: &[ValueId], ty: TypeId) -> Option<ValueId> {
        let &[a, b, ..] = args else { return None };
        match id {
            PTRMASK => rules! { self, ty, it in [[a, b]];
                "P" if self.is_free(a) || self.is_zero(a) => 0,
                "P, -1 | undef | ptrtoint/ptrtoaddr(P)" => a,
                "_, const" if self.all_ints(b, |mask| (!mask).is_subset_of(&self.ask().known_bits(a).zero.zext(mask.bits()))) => a,
            },
            POWI => rules! { self, ty, it in [[b]];
                "0" => 1.0,
                "1" => a,
            },
            LDEXP | EXPERIMENTAL_CONSTRAINED_LDEXP => rules! { self, ty, it in [[a, b]];
                "_" if self.is_poison(a) || self.is_poison(b) => a,
                "_" if self.is_free(a) => f64::NAN,
                "_" if self.splat_float(a).is_some_and(|it| it.is_zero() || it.is_infinite()) => a,
                "_" if id == LDEXP && self.is_free(b) => a,
                "_" if id == LDEXP && self.splat_float(a).is_some_and(Float::is_nan) => constants::map_floats(self.ir, a, |it| Some(quieted(it)))?,
                "_, 0" if id == LDEXP => a,
            },
            COPYSIGN => rules! { self, ty, it in [[a, b], [b, a]];
                "X, X | fneg(X)" => b,
            },
            IS_FPCLASS => rules! { self, ty, it in [[a]];
                "_" if self.as_uint(b) == Some(FpClass::all().bits().into()) => true,
                "_" if self.is_zero(b) => false,
                "_" if self.is_free(a) => Undefined,
            },
            FMA | FMULADD | EXPERIMENTAL_CONSTRAINED_FMA => {
                return self.of_special_operand(&args[..3], Flags::empty(), Environment::of(self, args));
            }
            GET_ACTIVE_LANE_MASK if self.is_zero(b) => return Some(self.zero(ty)),
            MASKED_LOAD | MASKED_GATHER => {
                return self
                    .listed_lanes(&b)
                    .iter()
                    .all(|&lane| self.is_zero(lane) || self.is_undef(lane))
                    .then(|| args[2]);
            }
            VECTOR_EXTRACT => rules! { self, ty, it in [[a, b]];
                "@vector.insert(_, X, 0), 0" if self.value_type(it['X']) == ty => 'X',
            },
            VECTOR_INSERT => rules! { self, ty, it in [[b, a, args[2]]];
                "@vector.extract(X, 0), X | undef, 0" if self.value_type(it['X']) == ty => 'X',
            },
            _ => {}
        }
        None
    }
}
