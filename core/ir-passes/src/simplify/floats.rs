//! Arithmetic on floats, plain or constrained.

use ir::{FpClass, Round};
use ir_analysis::values::Shapes;

use super::{Poisoned, Simplifier};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exceptions {
    Ignored,
    MayTrap,
    Strict,
}

/// What a constrained intrinsic says of its surroundings.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Environment {
    /// `None` if it is chosen at run time.
    pub rounding: Option<Round>,
    pub exceptions: Exceptions,
}

impl Environment {
    pub const DEFAULT: Environment =
        Environment { rounding: Some(Round::NearestTiesToEven), exceptions: Exceptions::Ignored };

    pub fn of(ir: &Module, args: &[ValueId]) -> Environment {
        let mut environment = Environment::DEFAULT;
        for word in args.iter().filter_map(|&arg| ir.md_string(ir.as_metadata(arg)?)) {
            match word {
                "round.dynamic" => environment.rounding = None,
                "round.downward" => environment.rounding = Some(Round::TowardNegative),
                "round.upward" => environment.rounding = Some(Round::TowardPositive),
                "round.towardzero" => environment.rounding = Some(Round::TowardZero),
                "round.tonearestaway" => environment.rounding = Some(Round::NearestTiesToAway),
                "fpexcept.maytrap" => environment.exceptions = Exceptions::MayTrap,
                "fpexcept.strict" => environment.exceptions = Exceptions::Strict,
                _ => {}
            }
        }
        environment
    }
}

/// The operation of a constrained intrinsic that stands for an instruction.
pub(super) fn constrained_operation(id: Intrinsic) -> Option<Op> {
    match id {
        intrinsic::EXPERIMENTAL_CONSTRAINED_FADD => Some(Op::FAdd),
        intrinsic::EXPERIMENTAL_CONSTRAINED_FSUB => Some(Op::FSub),
        intrinsic::EXPERIMENTAL_CONSTRAINED_FMUL => Some(Op::FMul),
        intrinsic::EXPERIMENTAL_CONSTRAINED_FDIV => Some(Op::FDiv),
        intrinsic::EXPERIMENTAL_CONSTRAINED_FREM => Some(Op::FRem),
        _ => None,
    }
}

/// A NaN with its quiet bit set, or any other number as it is.
pub fn quieted(number: Float) -> Float {
    if number.is_nan() { Float { bits: number.bits | Float::nan(number.kind).bits, ..number } } else { number }
}

impl Simplifier<'_> {
    /// The result of any arithmetic on operands of which one is poison, `undef`, a NaN or a forbidden infinity.
    pub(super) fn of_special_operand(
        &mut self,
        operands: &[ValueId],
        flags: Flags,
        environment: Environment,
    ) -> Option<ValueId> {
        let ty = self.value_type(operands[0]);
        if operands.iter().any(|&it| self.is_poison(it)) {
            return Some(self.poison(ty));
        }
        let nan = Float::nan(self.float_kind(self.scalar_type(ty))?);
        for &operand in operands {
            let is_free = self.is_free(operand);
            let (is_nan, is_infinite) =
                (self.all_floats(operand, Float::is_nan), self.all_floats(operand, Float::is_infinite));
            if (flags.contains(Flags::NNAN) && (is_nan || is_free))
                || (flags.contains(Flags::NINF) && (is_infinite || is_free))
            {
                return Some(self.poison(ty));
            }
            if is_free && environment == Environment::DEFAULT {
                return Some(self.float_of(ty, nan));
            }
            if is_nan && environment.exceptions != Exceptions::Strict {
                return super::constants::map_floats(self.ir, operand, |it| Some(quieted(it)));
            }
        }
        None
    }

    pub(super) fn float_binary(
        &mut self,
        op: Op,
        a: ValueId,
        b: ValueId,
        flags: Flags,
        environment: Environment,
    ) -> Option<ValueId> {
        attempt!(self.of_special_operand(&[a, b], flags, environment));
        let ty = self.value_type(a);
        let (nnan, nsz) = (flags.contains(Flags::NNAN), flags.contains(Flags::NSZ));
        let regroups = nsz && flags.contains(Flags::REASSOC);
        if matches!(op, Op::FAdd | Op::FSub) && (nnan || environment.exceptions == Exceptions::Ignored) {
            let may_round_down = matches!(environment.rounding, None | Some(Round::TowardNegative));
            let adds_zero = |is_negative: bool| {
                self.all_floats(b, |it| it.is_zero() && (it.is_negative() == is_negative) == (op == Op::FAdd))
            };
            if (adds_zero(true) && (nsz || !may_round_down))
                || (adds_zero(false) && (nsz || self.ask().is_never(a, FpClass::NEG_ZERO)))
            {
                return Some(a);
            }
            rules! { self, ty, it in [[a, b]];
                "-0.0, fneg(X)" if op == Op::FSub => 'X',
                "zero, fneg(X) | fsub(zero, X)" if op == Op::FSub && nsz => 'X',
            }
        }
        match op {
            _ if environment != Environment::DEFAULT => {}
            Op::FAdd => rules! { self, ty, it in [[a, b], [b, a]];
                "_, C" if nnan && self.all_floats(it['C'], Float::is_infinite) => 'C',
                "X, fneg(X) | fsub(zero, X)" if nnan => 0.0,
                "fsub(X, Y), Y" if regroups => 'X',
            },
            Op::FSub => rules! { self, ty, it in [[b, a]];
                "X, X" if nnan => 0.0,
                "_" if nnan && self.all_floats(a, Float::is_infinite) => a,
                "_" if nnan && self.all_floats(b, Float::is_infinite) => self.negated(b)?,
                "fsub(Y, X), Y" if regroups => 'X',
                "Y, fadd[Y, X]" if regroups => 'X',
            },
            Op::FMul => rules! { self, ty, it in [[a, b], [b, a]];
                "X, 1.0" => 'X',
                "_, zero" if nnan && nsz => 0.0,
                "X, Z=zero" => self.times_zero(it['X'], it['Z'], flags)?,
                "R=@sqrt(X), R" if regroups && nnan => 'X',
            },
            Op::FDiv => rules! { self, ty, it in [[b, a]];
                "1.0" => a,
                "_, zero" if nnan && nsz => 0.0,
                "X, X" if nnan => 1.0,
                "Y, fmul[X, Y]" if nnan && flags.contains(Flags::REASSOC) => 'X',
                "X, fsub(zero, X)" if nnan => -1.0,
                "fsub(zero, X), X" if nnan => -1.0,
                "zero" if nnan && flags.contains(Flags::NINF) => Poisoned,
            },
            _ => rules! { self, ty, it in [[a]];
                "0.0" if nnan => 0.0,
                "-0.0" if nnan => -0.0,
            },
        }
        None
    }

    fn negated(&mut self, constant: ValueId) -> Option<ValueId> {
        self.ir.fold(&Draft::new(Op::FNeg, self.ir.value_type(constant), &[constant]))
    }

    fn times_zero(&mut self, factor: ValueId, zero: ValueId, flags: Flags) -> Option<ValueId> {
        let known = self.ask().float_classes_under(factor, flags, FpClass::INF | FpClass::NAN);
        match known.sign {
            _ if !known.always(FpClass::FINITE) => None,
            _ if flags.contains(Flags::NSZ) => Some(self.ir.zero(self.ir.value_type(zero))),
            Some(true) => self.negated(zero),
            Some(false) => Some(zero),
            None => None,
        }
    }
}
