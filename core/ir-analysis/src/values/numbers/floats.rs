//! Floats of which the possible classes are known, and how a function treats denormals.

use ir::{Float, FloatKind, FpClass, Function, Predicate};

/// What becomes of a denormal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    Never,
    KeepingSign,
    ToPositive,
    /// It is chosen at run time.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denormals {
    pub output: Flush,
    pub input: Flush,
}

impl Denormals {
    pub const KEPT: Denormals = Denormals { output: Flush::Never, input: Flush::Never };
    pub const FLUSHED: Denormals = Denormals { output: Flush::KeepingSign, input: Flush::KeepingSign };
    pub const UNKNOWN: Denormals = Denormals { output: Flush::Dynamic, input: Flush::Dynamic };

    pub fn of(function: &Function, kind: FloatKind) -> Denormals {
        let parse = |text: &str| {
            let flush = |word| match word {
                "" | "ieee" => Some(Flush::Never),
                "preserve-sign" => Some(Flush::KeepingSign),
                "positive-zero" => Some(Flush::ToPositive),
                "dynamic" => Some(Flush::Dynamic),
                _ => None,
            };
            let (output, input) = text.split_once(',').unwrap_or((text, ""));
            Some(Denormals { output: flush(output)?, input: flush(if input.is_empty() { output } else { input })? })
        };
        if kind == FloatKind::Float
            && let Some(mode) = function.attr("denormal-fp-math-f32").and_then(parse)
        {
            return mode;
        }
        parse(function.attr("denormal-fp-math").unwrap_or_default()).unwrap_or(Denormals::UNKNOWN)
    }
}

pub fn class_of(number: Float) -> FpClass {
    let positive = match number {
        _ if number.is_signaling() => FpClass::SIGNALING_NAN,
        _ if number.is_nan() => FpClass::QUIET_NAN,
        _ if number.is_infinite() => FpClass::POS_INF,
        _ if number.is_zero() => FpClass::POS_ZERO,
        _ if number.is_denormal() => FpClass::POS_SUBNORMAL,
        _ => FpClass::POS_NORMAL,
    };
    if number.is_negative() { positive.negated() } else { positive }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownFloat {
    /// Those that it may be in.
    pub classes: FpClass,
    /// Whether its sign bit is set, even in a NaN.
    pub sign: Option<bool>,
}

impl From<Float> for KnownFloat {
    fn from(number: Float) -> KnownFloat {
        KnownFloat { classes: class_of(number), sign: Some(number.is_negative()) }
    }
}

impl KnownFloat {
    pub const UNKNOWN: KnownFloat = KnownFloat { classes: FpClass::all(), sign: None };
    pub const BELOW_ZERO: FpClass = FpClass::NEGATIVE.difference(FpClass::NEG_ZERO);
    pub(crate) const ABOVE_ZERO: FpClass = FpClass::POSITIVE.difference(FpClass::POS_ZERO);

    pub fn never(self, classes: FpClass) -> bool {
        !self.classes.intersects(classes)
    }

    pub fn always(self, classes: FpClass) -> bool {
        classes.contains(self.classes)
    }

    pub fn never_nan(self) -> bool {
        self.never(FpClass::NAN)
    }

    /// Whether an operation never reads it as one of these zeros.
    pub fn never_read_as(self, zeros: FpClass, mode: Denormals) -> bool {
        let (to_positive, to_negative) = match mode.input {
            Flush::Never => (FpClass::empty(), FpClass::empty()),
            Flush::KeepingSign => (FpClass::POS_SUBNORMAL, FpClass::NEG_SUBNORMAL),
            Flush::ToPositive => (FpClass::SUBNORMAL, FpClass::empty()),
            Flush::Dynamic => (FpClass::SUBNORMAL, FpClass::NEG_SUBNORMAL),
        };
        self.never(zeros)
            && (!zeros.contains(FpClass::POS_ZERO) || self.never(to_positive))
            && (!zeros.contains(FpClass::NEG_ZERO) || self.never(to_negative))
    }

    pub fn without(self, classes: FpClass) -> KnownFloat {
        let left = KnownFloat { classes: self.classes - classes, ..self };
        match self.sign {
            None if left.always(FpClass::POSITIVE) => left.with_sign(false),
            None if left.always(FpClass::NEGATIVE) => left.with_sign(true),
            _ => left,
        }
    }

    pub fn without_if(self, holds: bool, classes: FpClass) -> KnownFloat {
        if holds { self.without(classes) } else { self }
    }

    /// Rules out each of these sets of classes that `source` is never in.
    pub fn like(self, source: KnownFloat, sets: &[FpClass]) -> KnownFloat {
        sets.iter().fold(self, |known, &set| known.without_if(source.never(set), set))
    }

    /// For an operation that makes no NaN of its own.
    pub fn with_nans_of(self, source: KnownFloat) -> KnownFloat {
        self.like(source, &[FpClass::NAN, FpClass::SIGNALING_NAN])
    }

    /// The same for one that keeps the sign of a number too.
    pub(crate) fn with_nans_and_sign_of(self, source: KnownFloat) -> KnownFloat {
        let known = self.with_nans_of(source);
        if source.never_nan() { KnownFloat { sign: source.sign, ..known } } else { known }
    }

    pub fn with_sign(self, is_negative: bool) -> KnownFloat {
        let other_side = if is_negative { FpClass::POSITIVE } else { FpClass::NEGATIVE };
        KnownFloat { classes: self.classes - other_side, sign: Some(is_negative) }
    }

    pub fn either(self, other: KnownFloat) -> KnownFloat {
        KnownFloat {
            classes: self.classes | other.classes,
            sign: if self.sign == other.sign { self.sign } else { None },
        }
    }

    pub fn negated(self) -> KnownFloat {
        KnownFloat { classes: self.classes.negated(), sign: self.sign.map(|sign| !sign) }
    }

    pub fn abs(self) -> KnownFloat {
        KnownFloat { classes: self.classes.absolute(), sign: Some(false) }
    }

    /// The classes of the numbers for which a comparison with `bound` can hold. `None` if denormals blur it.
    pub fn compared(predicate: Predicate, bound: Float, mode: Denormals) -> Option<FpClass> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let is_blind = predicate.holds(Some(Less)) == predicate.holds(Some(Equal))
            && predicate.holds(Some(Less)) == predicate.holds(Some(Greater));
        if bound.is_zero() && mode.input != Flush::Never && !is_blind {
            return None;
        }
        let own = if bound.is_zero() { FpClass::ZERO } else { class_of(bound) };
        let is_least_normal = bound == Float::smallest_normal(bound.kind);
        let can_hold = |class: &FpClass| match class {
            _ if bound.is_nan() || FpClass::NAN.contains(*class) => predicate.holds(None),
            // The classes of numbers are in the order of their values.
            _ if !own.contains(*class) => predicate.holds(Some(class.bits().cmp(&own.bits()))),
            _ if bound.is_zero() || bound.is_infinite() => predicate.holds(Some(Equal)),
            _ if is_least_normal && matches!(predicate.ordered(), Predicate::FOlt) => false,
            _ => [Less, Equal, Greater].into_iter().any(|order| predicate.holds(Some(order))),
        };
        Some(FpClass::all().iter().filter(can_hold).collect())
    }
}
