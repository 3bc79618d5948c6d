//! NaNs, zeros and signs of floating-point values.

use ir::FpClass;

use super::Probe;
use crate::prelude::*;

impl Probe<'_> {
    pub fn is_never_nan(&self, only_signaling: bool) -> bool {
        let d = self.d;
        if self.flags().contains(Flags::NO_NANS) || d.func().attr("no-nans-fp-math") == Some("true") {
            return true;
        }
        if self.is_exhausted() {
            return false;
        }
        if let Some(number) = d.float(self.value) {
            return if only_signaling { !number.is_signaling() } else { !number.is_nan() };
        }
        let arg = |slot: usize| self.arg(slot).is_never_nan(only_signaling);
        match self.op() {
            Op::SintToFp | Op::UintToFp => true,
            op if may_make_quiet_nan(op) => only_signaling,
            op if quiets_its_operand(op) => only_signaling || arg(0),
            Op::Fabs | Op::Fneg | Op::Fcopysign => arg(0),
            Op::Select => arg(1) && arg(2),
            Op::Fminnum | Op::Fmaxnum | Op::Fminimumnum | Op::Fmaximumnum => arg(0) || arg(1),
            Op::Fminimum | Op::Fmaximum => arg(0) && arg(1),
            Op::FminnumIeee | Op::FmaxnumIeee => {
                only_signaling || [0, 1].into_iter().any(|slot| arg(slot) && self.arg(1 - slot).is_never_nan(true))
            }
            Op::BuildVector | Op::ExtractVectorElt | Op::ExtractSubvector | Op::InsertSubvector => {
                self.sources().is_some_and(|all| all.iter().all(|it| it.is_never_nan(only_signaling)))
            }
            Op::AssertNoFPClass => {
                self.excluded_classes().contains(if only_signaling { FpClass::SIGNALING_NAN } else { FpClass::NAN })
                    || arg(0)
            }
            _ => self.target().is_some_and(|target| target.is_never_nan(self, only_signaling)),
        }
    }

    /// Those that an `AssertNoFPClass` rules out.
    pub(super) fn excluded_classes(&self) -> FpClass {
        FpClass::from_bits_truncate(self.d.u64(self.d.arg(self.value, 1)).unwrap_or(0) as u16)
    }

    /// Whether the sign bit of a floating-point value is clear, even in a NaN.
    pub fn is_float_sign_clear(&self) -> bool {
        match self.op() {
            _ if self.is_exhausted() => false,
            Op::Fabs => true,
            Op::ArithFence => self.arg(0).is_float_sign_clear(),
            Op::AssertNoFPClass => self.excluded_classes().contains(FpClass::NAN | FpClass::NEGATIVE),
            Op::Fexp | Op::Fexp2 | Op::Fexp10 => self.flags().contains(Flags::NO_NANS),
            op if (Op::Fminnum..=Op::Fmaximumnum).contains(&op) => (0..2).all(|it| self.arg(it).is_float_sign_clear()),
            _ => false,
        }
    }
}

#[rustfmt::skip]
fn may_make_quiet_nan(op: Op) -> bool {
    (Op::Fadd..=Op::Frem).contains(&op) || (Op::Fsin..=Op::Fpowi).contains(&op) || matches!(op,
        Op::Fatan2 | Op::Fma | Op::Fmuladd | Op::Fmad | Op::Fsqrt | Op::Flog | Op::Flog2 | Op::Flog10)
}

/// The exponentials, the roundings and the conversions give a NaN only for a NaN, and then a quiet one.
fn quiets_its_operand(op: Op) -> bool {
    (Op::Fexp..=Op::Llrint).contains(&op) || matches!(op, Op::Fcanonicalize | Op::Fldexp | Op::FpExtend | Op::FpRound)
}

impl Dag {
    pub(crate) fn is_float_never_zero(&self, value: Value) -> bool {
        self.scalars(value).is_some_and(|all| all.iter().all(|&it| self.float(it).is_some_and(|it| !it.is_zero())))
    }

    /// Whether it is a NaN or has no minus sign.
    pub(crate) fn is_float_never_negative(&self, value: Value) -> bool {
        match self.float_or_splat_with(value, Allow::Undefs) {
            Some(number) => !number.is_negative(),
            None => matches!(self.op(value), Op::Fabs | Op::Fexp | Op::Fexp2 | Op::Fexp10),
        }
    }

    /// Whether its magnitude is a whole power of two.
    pub(crate) fn is_float_power_of_two(&self, value: Value) -> bool {
        match self.float_or_splat_with(value, Allow::Undefs) {
            Some(it) => {
                it.is_finite() && !it.is_zero() && it.exponent() >= 0 && it.abs().scaled(-it.exponent()).is(1.0)
            }
            None => matches!(self.op(value), Op::UintToFp | Op::SintToFp) && self.probe(value).arg(0).is_power_of_two(),
        }
    }

    /// Whether no user can tell -0 from +0. llc looks only at a node with two uses or fewer.
    pub(crate) fn is_sign_of_zero_ignored(&self, value: Value) -> bool {
        self.use_count(value) <= 2
            && self.uses(value).into_iter().all(|at| match self.op(at.user) {
                Op::Setcc | Op::Fabs | Op::FpToSint | Op::FpToUint => true,
                Op::Fcopysign => at.slot == 0,
                Op::Fadd | Op::Fsub => self.is_float_never_zero(self.arg(at.user, 1 - at.slot)),
                _ => false,
            })
    }
}
