//! Testing the class of a float where the CPU has no instruction for it: by comparing floats if that is enough, else by bits.

use ir::FpClass as Class;

use crate::prelude::*;

const TINY: Class = Class::ZERO.union(Class::SUBNORMAL);
const POS_FINITE: Class = Class::POS_ZERO.union(Class::POS_SUBNORMAL).union(Class::POS_NORMAL);
const NEG_FINITE: Class = Class::NEG_ZERO.union(Class::NEG_SUBNORMAL).union(Class::NEG_NORMAL);
const FINITE: Class = POS_FINITE.union(NEG_FINITE);

/// The classes to test for, and whether they are the others.
fn simplest(classes: Class, by_comparing: bool) -> (Class, bool) {
    let others = classes.complement();
    let is_simple = others.bits().is_power_of_two()
        || [Class::NAN, Class::INF, Class::NORMAL, Class::SUBNORMAL, Class::ZERO, FINITE, POS_FINITE, NEG_FINITE]
            .contains(&others)
        || [Class::ZERO | Class::NAN, TINY, TINY | Class::NAN].contains(&others)
        || by_comparing && others.contains(Class::NAN) && (Class::INF | Class::NAN).contains(others);
    if is_simple { (others, true) } else { (classes, false) }
}

impl At<'_> {
    /// What `is_fpclass` with these flags gives.
    pub(crate) fn test_classes(self, value: Value, classes: Class, flags: Flags) -> Value {
        let (ty, legal) = (self.d.ty(value), self.d.legal);
        let kind = match ty.float_kind() {
            _ if classes.is_empty() || classes.is_all() => return self.int(ty.as_conditions(), classes.is_all()),
            Some(ir::FloatKind::X86Fp80 | ir::FloatKind::PpcFp128) | None => {
                return self.d.refuse(self.undef(ty.as_conditions()), "the class of another target's float");
            }
            Some(kind) => kind,
        };
        let may_compare = flags.contains(Flags::NO_FP_EXCEPTION) && legal.is_native_or_custom(Op::Setcc, ty.element());
        let compared = if may_compare { self.classes_by_comparing(value, kind, classes) } else { None };
        compared.unwrap_or_else(|| self.classes_by_bits(value, kind, classes))
    }

    fn classes_by_comparing(self, value: Value, kind: ir::FloatKind, classes: Class) -> Option<Value> {
        let (ty, legal, (classes, is_inverted)) = (self.d.ty(value), self.d.legal, simplest(classes, true));
        let has_nans = classes.contains(Class::NAN);
        let numbers = if has_nans { classes - Class::NAN } else { classes };
        let oriented = |cond: Cond| if is_inverted { cond.inverse(false) } else { cond };
        let against = |value, number, cond| self.compare(value, self.float_constant(ty, number), oriented(cond));
        let (equal, infinity) = (if has_nans { Cond::Ueq } else { Cond::Oeq }, Float::infinity(kind));
        let has_constants = legal.is_native(Op::ConstantFP, ty.element())
            || ty.is_vector() && legal.is_native_or_custom(Op::BuildVector, ty);
        Some(match numbers {
            _ if Some(numbers) == self.equal_to_zero(kind) => against(value, Float::zero(kind), equal),
            _ if classes == Class::NAN => self.compare(value, value, oriented(Cond::Uo)),
            Class::INF if has_constants && legal.is_native_or_custom(Op::Fabs, ty.element()) => {
                against(self.unary(Op::Fabs, value), infinity, equal)
            }
            Class::POS_INF => against(value, infinity, equal),
            Class::NEG_INF => against(value, -infinity, equal),
            TINY if has_nans => against(self.unary(Op::Fabs, value), Float::smallest_normal(kind), Cond::Ult),
            Class::NORMAL if !has_nans && !ty.is_vector() => {
                let [high, low] = [infinity, Float::smallest_normal(kind)].map(|it| self.float_constant(ty, it));
                let size = self.unary(Op::Fabs, value);
                let is_finite = self.compare(size, high, oriented(Cond::Olt));
                self.binary(
                    if is_inverted { Op::Or } else { Op::And },
                    is_finite,
                    self.compare(size, low, oriented(Cond::Uge)),
                )
            }
            _ => return None,
        })
    }

    /// The classes that compare equal to zero in this function, unless its mode is set as it runs.
    fn equal_to_zero(self, kind: ir::FloatKind) -> Option<Class> {
        let func = self.d.func();
        let own = func.attr("denormal-fp-math-f32").filter(|_| kind == ir::FloatKind::Float);
        match own.or(func.attr("denormal-fp-math")).and_then(|modes| modes.rsplit(',').next()) {
            Some("preserve-sign" | "positive-zero") => Some(TINY),
            Some("dynamic") => None,
            _ => Some(Class::ZERO),
        }
    }

    fn classes_by_bits(self, value: Value, kind: ir::FloatKind, classes: Class) -> Value {
        let (ty, (mut classes, is_inverted)) = (self.d.ty(value).as_ints(), simplest(classes, false));
        let (bits, width) = (self.bitcast(ty, value), ty.scalar_bits());
        let (exponent, fraction_bits) = (Float::infinity(kind).to_bits(), kind.precision() - 1);
        let number = |number: &Int| self.constant(ty, number);
        let [size_mask, sign, infinity, zero] =
            [Int::max_signed(width), Int::min_signed(width), exponent.clone(), Int::zero(width)].map(|it| number(&it));
        let yes = self.all_ones(ty.as_conditions());
        let size = self.and(bits, size_mask);
        let is_negative = self.compare(bits, zero, Cond::Lt);
        let negative = |test: Value| self.and(test, is_negative);

        let mut result = None;
        let mut add = |test: Value| result = Some(result.map_or(test, |earlier| self.or(earlier, test)));
        let finite = match classes & FINITE {
            FINITE => Some(self.compare(size, infinity, Cond::Lt)),
            POS_FINITE => Some(self.compare(bits, infinity, Cond::Ult)),
            NEG_FINITE => Some(negative(self.compare(size, infinity, Cond::Lt))),
            _ => None,
        };
        if let Some(test) = finite {
            add(test);
            classes -= FINITE;
        }
        if classes.contains(TINY) {
            add(self.compare(self.and(bits, infinity), zero, Cond::Eq));
            classes -= TINY;
        }
        for group in [Class::ZERO, Class::SUBNORMAL, Class::INF, Class::NAN, Class::NORMAL] {
            let wanted = classes & group;
            let first_quiet = || number(&(&exponent | &Int::one_bit(width, fraction_bits - 1)));
            add(match wanted {
                _ if wanted.is_empty() => continue,
                Class::ZERO => self.compare(size, zero, Cond::Eq),
                Class::POS_ZERO => self.compare(bits, zero, Cond::Eq),
                Class::NEG_ZERO => self.compare(bits, sign, Cond::Eq),
                Class::SUBNORMAL | Class::POS_SUBNORMAL | Class::NEG_SUBNORMAL => {
                    let most = number(&Int::low_ones(width, fraction_bits));
                    let below = self.sub(if wanted == Class::POS_SUBNORMAL { bits } else { size }, self.int(ty, 1));
                    let test = self.compare(below, most, Cond::Ult);
                    if wanted == Class::NEG_SUBNORMAL { negative(test) } else { test }
                }
                Class::INF => self.compare(size, infinity, Cond::Eq),
                Class::POS_INF => self.compare(bits, infinity, Cond::Eq),
                Class::NEG_INF => self.compare(bits, number(&(-Float::infinity(kind)).to_bits()), Cond::Eq),
                Class::QUIET_NAN => self.compare(size, first_quiet(), Cond::Ge),
                Class::NAN | Class::SIGNALING_NAN => {
                    let (quiet, is_nan) = (first_quiet(), self.compare(size, infinity, Cond::Gt));
                    if wanted == Class::NAN { is_nan } else { self.and(is_nan, self.compare(size, quiet, Cond::Lt)) }
                }
                _ => {
                    let least = Int::one_bit(width, fraction_bits);
                    let test = self.compare(self.sub(size, number(&least)), number(&(&exponent - &least)), Cond::Ult);
                    match wanted {
                        Class::NEG_NORMAL => negative(test),
                        Class::POS_NORMAL => self.and(test, self.xor(is_negative, yes)),
                        _ => test,
                    }
                }
            });
        }
        let result = result.unwrap_or_else(|| self.zero(ty.as_conditions()));
        if is_inverted { self.xor(result, yes) } else { result }
    }
}
