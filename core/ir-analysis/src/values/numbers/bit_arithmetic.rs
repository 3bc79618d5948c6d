//! The known bits of an operation's result, from those of its operands. A result that is always poison counts as zero.

use ir::{Flags, Int, Op, Predicate};

use super::{KnownBits, Overflow, Range, limits, saturating};

impl KnownBits {
    /// Any integer operation. `flags` may promise `nuw`, `nsw` and `exact`.
    pub fn binary(&self, op: Op, other: &KnownBits, flags: Flags) -> KnownBits {
        match op {
            Op::And => KnownBits { zero: &self.zero | &other.zero, one: &self.one & &other.one },
            Op::Or => KnownBits { zero: &self.zero & &other.zero, one: &self.one | &other.one },
            Op::Xor => KnownBits {
                zero: (&self.zero & &other.zero) | (&self.one & &other.one),
                one: (&self.zero & &other.one) | (&self.one & &other.zero),
            },
            Op::Add | Op::Sub => self.sum(op, other, flags),
            Op::Mul => self.product(other),
            Op::UDiv | Op::SDiv => self.quotient(other, op == Op::SDiv, flags.contains(Flags::EXACT)),
            Op::URem | Op::SRem => self.remainder(other, op == Op::SRem),
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, other, flags, false),
            _ => KnownBits::unknown(self.bits()),
        }
    }

    fn or_zero(self) -> KnownBits {
        if self.has_conflict() { Int::zero(self.bits()).into() } else { self }
    }

    /// A bit of the sum is known where both operands' are, and the least and the greatest sum carry alike.
    pub fn add_with_carry(&self, other: &KnownBits, carry: bool) -> KnownBits {
        let least = &self.one + &other.one + i64::from(carry);
        let most = self.max(false) + other.max(false) + i64::from(carry);
        let known = (&self.zero | &self.one) & (&other.zero | &other.one) & !(&least ^ most);
        KnownBits { zero: !&least & &known, one: least & known }
    }

    fn sum(&self, op: Op, other: &KnownBits, flags: Flags) -> KnownBits {
        let (bits, adds) = (self.bits(), op == Op::Add);
        if !flags.intersects(Flags::NUW | Flags::NSW) && self.is_unknown() && !other.has_conflict() {
            return KnownBits::unknown(bits);
        }
        let mut result = if adds { self.add_with_carry(other, false) } else { self.add_with_carry(&!other, true) };
        // The run of `value` just below the sign bit of a bound.
        let run = |bound: &Int, value: bool| {
            let count = if value { bound.clone() } else { !bound }.shl(1).leading_ones();
            Int::high_ones(bits, count).lshr(1)
        };
        if flags.contains(Flags::NUW) {
            let bound = saturating(op, &if adds { self.min(false) } else { self.max(false) }, &other.one, false);
            if flags.contains(Flags::NSW) {
                result = result.with(run(&bound, adds), adds);
            }
            result = result.with_leading(if adds { bound.leading_ones() } else { bound.leading_zeros() }, adds);
        }
        if flags.contains(Flags::NSW) {
            let (lowering, raising) =
                if adds { (other.min(true), other.max(true)) } else { (other.max(true), other.min(true)) };
            let least = saturating(op, &self.min(true), &lowering, true);
            let most = saturating(op, &self.max(true), &raising, true);
            if !least.is_negative() {
                result = result.with(run(&least, true), true).with_sign(false);
            }
            if most.is_negative() {
                result = result.with(run(&most, false), false).with_sign(true);
            }
        }
        result.or_zero()
    }

    fn product(&self, other: &KnownBits) -> KnownBits {
        if self.is_unknown() && other.is_unknown() {
            return KnownBits::unknown(self.bits());
        }
        let known_run = |known: &KnownBits| (&known.zero | &known.one).trailing_ones();
        let low = (known_run(self) + other.trailing_zeros()).min(known_run(other) + self.trailing_zeros());
        let low = Int::low_ones(self.bits(), low);
        let most = saturating(Op::Mul, &self.max(false), &other.max(false), false);
        KnownBits::from(&self.one * &other.one).map(|mask| mask & &low).with_leading(most.leading_zeros(), false)
    }

    /// Times itself.
    pub fn squared(&self) -> KnownBits {
        // An odd square is 1 modulo 8, and an even one 0 modulo 4.
        let zeros = self.trailing_zeros();
        let clear = Int::new(self.bits(), if self.one.bit(zeros) { 0b110 } else { 0b010 });
        self.product(self).with(clear.shl(2 * zeros), false)
    }

    fn quotient(&self, divisor: &KnownBits, is_signed: bool, is_exact: bool) -> KnownBits {
        let bits = self.bits();
        if self.is_zero() || divisor.is_zero() {
            return Int::zero(bits).into();
        }
        let mut result = KnownBits::unknown(bits);
        if !is_signed || (self.is_non_negative() && divisor.is_non_negative()) {
            let most = self.max(false).udiv(&divisor.one.umax(&Int::one(bits)));
            result = result.with_leading(most.leading_zeros(), false);
        } else if let Some(farthest) = self.farthest_signed_quotient(divisor, is_exact) {
            result = result.with_leading(farthest.sign_bits(), farthest.is_negative());
        }
        if !is_exact {
            return result;
        }
        if self.one.bit(0) {
            result = result.with(Int::one(bits), true);
        }
        let fewest_zeros = self.trailing_zeros().checked_sub(divisor.max_trailing_zeros());
        match (fewest_zeros, self.max_trailing_zeros().checked_sub(divisor.trailing_zeros())) {
            (_, None) => Int::zero(bits).into(),
            (Some(few), Some(many)) if few == many => {
                result.with_trailing_zeros(few).with(Int::one_bit(bits, few), true)
            }
            (few, _) => result.with_trailing_zeros(few.unwrap_or(0)),
        }
        .or_zero()
    }

    /// The quotient farthest from zero, if all have its sign.
    fn farthest_signed_quotient(&self, divisor: &KnownBits, is_exact: bool) -> Option<Int> {
        let (least, most, bits) = (self.min(true), self.max(true), self.bits());
        if self.is_negative() && divisor.is_negative() {
            let quotient = least.sdiv(&divisor.max(true));
            Some(if quotient.is_negative() { Int::max_signed(bits) } else { quotient })
        } else if self.is_negative() && divisor.is_non_negative() {
            (is_exact || most.abs().uge(&divisor.max(true))).then(|| least.sdiv(&divisor.one.umax(&Int::one(bits))))
        } else if self.is_positive() && divisor.is_negative() {
            (is_exact || least.uge(&divisor.min(true).abs())).then(|| most.sdiv(&divisor.max(true)))
        } else {
            None
        }
    }

    fn remainder(&self, divisor: &KnownBits, is_signed: bool) -> KnownBits {
        let kept = Int::low_ones(self.bits(), if divisor.is_zero() { 0 } else { divisor.trailing_zeros() });
        let low = self.map(|mask| mask & &kept);
        let is_power = divisor.constant().is_some_and(Int::is_power_of_two);
        let sign = if !is_signed || self.is_non_negative() || (is_power && kept.is_subset_of(&self.zero)) {
            false
        } else if self.is_negative() && low.is_non_zero() {
            true
        } else {
            return low;
        };
        match is_signed {
            _ if is_power => low.with(!kept, sign),
            true => low.with_leading(self.sign_bits().max(divisor.sign_bits()), sign),
            false => low.with_leading(self.leading_zeros().max(divisor.leading_zeros()), false),
        }
    }

    /// What the shifts by all possible amounts have in common. `is_moved` says that the amount is not zero.
    pub fn shift(&self, op: Op, amount: &KnownBits, flags: Flags, is_moved: bool) -> KnownBits {
        let bits = self.bits();
        let (nuw, nsw) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW));
        let shifted = |count: u32| match op {
            Op::LShr => self.map(|mask| mask.lshr(count)).with_leading(count, false),
            Op::AShr => self.map(|mask| mask.ashr(count)),
            _ => {
                let result = self.map(|mask| mask.shl(count)).with_trailing_zeros(count);
                if nsw && count > 0 && (nuw || self.zero.leading_zeros() < count) {
                    result.with_sign(false)
                } else if nsw && self.one.leading_zeros() < count {
                    result.with_sign(true)
                } else {
                    result
                }
            }
        };
        let fewest = amount.one.limited(bits).max(is_moved.into());
        if self.is_unknown() {
            return if fewest == bits { Int::zero(bits).into() } else { shifted(fewest) };
        }
        let mut most = match amount.max(false) {
            most if bits.is_power_of_two() => (most & i64::from(bits - 1)).limited(bits),
            most => most.limited(bits - 1),
        };
        let zeros = self.max_leading_zeros();
        let bounds = [
            (nuw, zeros),
            (nuw && nsw, zeros.wrapping_sub(1)),
            (nsw, zeros.max(self.zero.leading_zeros()).wrapping_sub(1)),
            (flags.contains(Flags::EXACT), self.max_trailing_zeros()),
        ];
        most = bounds.iter().filter(|(applies, _)| *applies).fold(most, |most, &(_, bound)| most.min(bound));
        if op == Op::Shl && fewest == 0 && most == bits - 1 && bits.is_power_of_two() {
            let result = KnownBits::unknown(bits).with_trailing_zeros(self.trailing_zeros());
            let keeps_sign = self.one.is_all_ones() || (nsw && (self.is_negative() || self.is_non_negative()));
            return if keeps_sign { result.with_sign(self.is_negative()) } else { result };
        }
        let [clear, set] = [&amount.zero, &amount.one].map(|mask| mask.zext(32).limited(u32::MAX));
        let mut result = KnownBits::impossible(bits);
        for count in (fewest..=most).filter(|count| count & clear == 0 && count & set == set) {
            result = result.either(&shifted(count));
            if result.is_unknown() {
                break;
            }
        }
        result.or_zero()
    }

    /// The greater of two numbers if `predicate` is `ugt` or `sgt`, and the lesser if it is `ult` or `slt`.
    pub fn extremum(&self, predicate: Predicate, other: &KnownBits) -> KnownBits {
        let bits = self.bits();
        // Flipping these bits turns the order into that of `ugt`.
        let (least, most) = limits(bits, predicate.is_signed());
        let flip = KnownBits::from(if predicate.is_greater() { least } else { most });
        let [a, b] = [self, other].map(|known| known.binary(Op::Xor, &flip, Flags::empty()));
        let at_least = |known: &KnownBits, floor: &Int| {
            let forced = floor & Int::high_ones(bits, (&known.zero | floor).leading_ones());
            known.clone().with(forced, true)
        };
        if a.one.uge(&b.max(false)) {
            self.clone()
        } else if b.one.uge(&a.max(false)) {
            other.clone()
        } else {
            at_least(&a, &b.one).either(&at_least(&b, &a.one)).binary(Op::Xor, &flip, Flags::empty())
        }
    }

    pub fn abs(&self, least_is_poison: bool) -> KnownBits {
        let (bits, zeros) = (self.bits(), self.trailing_zeros());
        let below_sign = &self.one & Int::max_signed(bits);
        if self.is_non_negative() {
            return self.clone();
        }
        if !self.is_negative() {
            let result = KnownBits::unknown(bits).with_trailing_zeros(zeros);
            let result = result.with(&self.one & Int::one_bit(bits, zeros), true);
            return if least_is_poison || !below_sign.is_zero() { result.with_sign(false) } else { result };
        }
        let zero = KnownBits::from(Int::zero(bits));
        if !least_is_poison {
            return zero.sum(Op::Sub, self, Flags::empty());
        }
        // Some bit below the sign is set.
        if self.max_ones() == 2 {
            return zero.sum(Op::Sub, &self.clone().with(Int::one_bit(bits, zeros), true), Flags::NSW);
        }
        let result = zero.sum(Op::Sub, self, Flags::NSW);
        if below_sign.is_zero() && self.max_ones() > 1 {
            return result.with(Int::high_ones(bits, self.zero.shl(1).leading_ones()).lshr(1), true);
        }
        result
    }

    /// An `add` or `sub` that stops at the type's limits.
    pub fn saturating(&self, op: Op, other: &KnownBits, is_signed: bool) -> KnownBits {
        let [a, b] = [self, other].map(|known| Range::from_known_bits(known, is_signed));
        let (least, most) = limits(self.bits(), is_signed);
        let mut result = self.sum(op, other, if is_signed { Flags::NSW } else { Flags::NUW });
        match a.overflow(op, &b, is_signed) {
            Overflow::Never => return result,
            Overflow::AlwaysLow => return least.into(),
            Overflow::AlwaysHigh => return most.into(),
            Overflow::Maybe => {}
        }
        let reached = a.saturating(op, &b, is_signed);
        for limit in [least, most].into_iter().filter(|limit| reached.contains(limit)) {
            result = result.either(&limit.into());
        }
        result
    }
}
