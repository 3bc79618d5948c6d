//! The numbers by which both selectors multiply in place of dividing, after Warren's *Hacker's Delight*, chapter 10.

use ir::Int;

/// By Newton's method, which doubles the right bits with each step.
pub fn inverse(odd: &Int) -> Int {
    let mut inverse = odd.clone();
    while !(&inverse * odd).is_one() {
        inverse = &inverse * (-(&inverse * odd) + 2);
    }
    inverse
}

/// The least `p` from the width on at which rounding `2^p / divisor` up by `excess` spoils no dividend up to `largest`.
fn precision(largest: &Int, excess: impl Fn(&Int) -> Int) -> u32 {
    let (bits, wide) = (largest.bits(), 2 * largest.bits() + 1);
    let is_enough = |&p: &u32| {
        let (power, largest) = (Int::one_bit(wide, p), largest.zext(wide));
        let (room, excess) = (power.udiv(&largest).trunc(bits), excess(&power).trunc(bits));
        room.ugt(&excess) || room == excess && !power.urem(&largest).is_zero()
    };
    (bits..2 * bits).find(is_enough).unwrap_or(2 * bits)
}

/// The factor, and the shift that follows it.
pub fn signed_reciprocal(divisor: &Int) -> (Int, u32) {
    let (bits, wide) = (divisor.bits(), 2 * divisor.bits() + 1);
    let limit = Int::min_signed(bits) + i64::from(divisor.is_negative());
    let largest = &limit - 1 - limit.urem(&divisor.abs());
    let magnitude = divisor.abs().zext(wide);
    let p = precision(&largest, |power| &magnitude - power.urem(&magnitude));
    let factor = Int::one_bit(wide, p).udiv(&magnitude).trunc(bits) + 1;
    (if divisor.is_negative() { -factor } else { factor }, p - bits)
}

pub struct UnsignedReciprocal {
    pub shift_before: u32,
    pub factor: Int,
    /// The true factor has one more bit.
    pub has_wrapped: bool,
    pub shift_after: u32,
}

impl UnsignedReciprocal {
    /// For dividends with so many leading zeros.
    pub fn of(divisor: &Int, zeros: u32) -> UnsignedReciprocal {
        let (bits, wide) = (divisor.bits(), 2 * divisor.bits() + 1);
        let most = Int::low_ones(bits, bits - zeros);
        let largest = &most - (&most + 1 - divisor).urem(divisor);
        let by = divisor.zext(wide);
        let p = precision(&largest, |power| &by - 1 - (power - 1).urem(&by));
        let factor = Int::low_ones(wide, p).udiv(&by) + 1;
        let (has_wrapped, twos) = (factor.active_bits() > bits, divisor.trailing_zeros());
        if has_wrapped && twos > 0 {
            return UnsignedReciprocal { shift_before: twos, ..Self::of(&divisor.lshr(twos), zeros + twos) };
        }
        let shift_after = (p - bits).saturating_sub(has_wrapped.into());
        UnsignedReciprocal { shift_before: 0, factor: factor.trunc(bits), has_wrapped, shift_after }
    }
}
