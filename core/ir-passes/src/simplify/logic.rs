//! `and`, `or` and `xor`. A constant operand is on the right.

use ir_analysis::fits;
use ir_analysis::values::{Bound, Shapes};

use super::Simplifier;
use crate::prelude::*;

impl Simplifier<'_> {
    pub(super) fn and(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let (ty, width) = (self.value_type(a), self.width(a));
        rules! { self, ty, it in [[a, b]];
            "_, undef" if self.chooses_undef => 0,
            "X, X" => a,
            "_, 0" => 0,
            "_, -1" => a,
        }
        for [x, y] in [[a, b], [b, a]] {
            rules! { self, ty, it in [[y, x]];
                "X, not(X)" => 0,
                "X, or[X, _]" => y,
                "_" if self.is_needless_zero_check(x, y, true) => y,
                "X, neg(X)" if self.ask().is_power_of_two(y, true) => y,
                "X, add(X, -1)" if self.ask().is_power_of_two(y, true) => 0,
                "add(shl(X, #M), -1), shl(X, #N)" if it.int(self, 'N').uge(&it.int(self, 'M')) && self.ask().is_power_of_two(it['X'], true) => 0,
            }
            rules! { self, ty, it in [[x, y]];
                "or[X, not(Y)], or[X, Y]" => 'X',
            }
            attempt!(self.given_equality(Op::And, x, y));
        }
        let amount = |ir: &Module, it: &Bound| it.int(ir, 'N').limited(width);
        let is_above =
            |ir: &Self, it: &Bound| ir.ask().known_bits(it['X']).max_active_bits() <= it.int(ir, 'C').active_bits();
        rules! { self, ty, it in [[a, b]];
            "_" if self.are_complementary_sums(a, b) => 0,
            "shl(_, #N), #M" if (!it.int(self, 'M')).lshr(amount(self, &it)).is_zero() => a,
            "lshr(_, #N), #M" if (!it.int(self, 'M')).shl(amount(self, &it)).is_zero() => a,
            "add(X, -1), #C" if it.int(self, 'C').is_power_of_two() && self.ask().is_power_of_two(it['X'], false) && is_above(self, &it) => 0,
        }
        attempt!(self.joined_comparisons(a, b, true));
        attempt!(self.regrouped(Op::And, a, b));
        attempt!(self.distributed(Op::And, Op::Or, a, b));
        attempt!(self.distributed(Op::And, Op::Xor, a, b));
        rules! { self, ty, it in [[a, b], [b, a]];
            "X, S=select(X, _, 0)" => 'S',
        }
        attempt!(self.over_choices(Op::And, a, b));
        attempt!(self.unpacked_field(a, b));
        rules! { self, ty, it in [[a, b]];
            "xor[X, E=or[X, Y]], xor[E, Y]" => 0,
            "xor(X, #C), xor(X, #D)" if it.int(self, 'C') == !it.int(self, 'D') => 0,
        }
        self.by_implication(a, b, true)
    }

    /// A mask that keeps one of two fields which an `or` has packed.
    fn unpacked_field(&self, packed: ValueId, mask: ValueId) -> Option<ValueId> {
        let it = fits!(self, [packed, mask], "or[H=shl+nuw(X, #N), L], #M")?;
        let (width, mask) = (self.width(packed), it.int(self, 'M'));
        let span = |letter| Int::low_ones(width, self.ask().known_bits(it[letter]).max_active_bits());
        let amount = it.int(self, 'N').limited(width);
        let (low, high) = (span('L'), span('X').shl(amount));
        let keeps_only = |kept: &Int, other: &Int| {
            low.active_bits() <= amount && kept.is_subset_of(&mask) && !other.intersects(&mask)
        };
        if keeps_only(&low, &high) { Some(it['L']) } else { keeps_only(&high, &low).then_some(it['H']) }
    }

    pub(super) fn or(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let (ty, width) = (self.value_type(a), self.width(a));
        rules! { self, ty, it in [[a, b]];
            "_, undef" if self.chooses_undef => -1,
            "_, -1" => -1,
            "X, X | 0" => a,
        }
        rules! { self, ty, it in [[a, b], [b, a]];
            "X, not(X | and[X, _])" => -1,
            "X, and[X, _]" => 'X',
            "xor(X, Y), R=or[X, Y]" => 'R',
            "not(xor(X, Y)), or[X, Y]" => -1,
            "and[X, not(Y)], R=xor[X, Y]" => 'R',
            "R=xor[not(X), Y], and[X, Y]" => 'R',
            "or[not(X), Y], xor[X, Y]" => -1,
            "and[R=not(X), Y], not(or[X, Y])" => 'R',
            "both[R=not(X), Y], not(either[X, Y])" => 'R',
            "R=not(xor(X, Y)), and[X, Y]" => 'R',
            "R=not(and(X, Y)), xor[X, Y]" => 'R',
        }
        let leaves_no_gap = |ir: &Module, it: &Bound| it.int(ir, 'W').limited(width + 1) <= width;
        rules! { self, ty, it in [[a, b], [b, a]];
            "_" if self.are_complementary_sums(a, b) => -1,
            "shl(-1, sub(#W, N)), lshr(-1, N)" if leaves_no_gap(self, &it) => -1,
            "shl(-1, N), lshr(-1, sub(#W, N))" if leaves_no_gap(self, &it) => -1,
            "R=@fshl(X, _, N), shl(X, N)" => 'R',
            "R=@fshr(_, X, N), lshr(X, N)" => 'R',
        }
        attempt!(self.given_equality(Op::Or, a, b));
        attempt!(self.given_equality(Op::Or, b, a));
        attempt!(self.joined_comparisons(a, b, false));
        rules! { self, ty, it in [[a, b], [b, a]];
            "Z, R" if self.is_needless_zero_check(it['Z'], it['R'], false) => 'R',
        }
        attempt!(self.regrouped(Op::Or, a, b));
        attempt!(self.distributed(Op::Or, Op::And, a, b));
        rules! { self, ty, it in [[a, b], [b, a]];
            "X, S=select(X, 1, _)" if self.is_bool(a) => 'S',
        }
        attempt!(self.over_select(Op::Or, a, b));
        let keeps_low_bits = |ir: &Self, it: &Bound| {
            let low = it.int(ir, 'L');
            low.is_mask() && it.int(ir, 'H') == !&low && ir.ask().is_masked_zero(it['N'], &low)
        };
        rules! { self, ty, it in [[b, a], [a, b]];
            "and(X, #L), and(S=add[X, N], #H)" if keeps_low_bits(self, &it) => 'S',
        }
        attempt!(self.over_phi([a, b], |next, x, y| next.binary(Op::Or, x, y)));
        rules! { self, ty, it in [[a, b]];
            "xor(X, #C), xor(X, #D)" if it.int(self, 'C') == !it.int(self, 'D') => -1,
        }
        self.by_implication(a, b, false)
    }

    pub(super) fn xor(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.value_type(a);
        rules! { self, ty, it in [[a, b], [b, a]];
            "_, U=undef" if self.chooses_undef => 'U',
            "X, 0" => 'X',
            "X, X" => 0,
            "X, not(X)" => -1,
            "and[not(X), Y], or[X, Y]" => 'X',
            "or[R=not(X), Y], and[X, Y]" => 'R',
            "_" if self.are_complementary_sums(a, b) => -1,
        }
        attempt!(self.regrouped(Op::Xor, a, b));
        rules! { self, ty, it in [[a, b]];
            "_" if self.are_equal_here(a, b) => 0,
            "sub+nuw(M, X), M" if self.all_ints(b, Int::is_mask) => 'X',
        }
        None
    }

    /// `x + c` and `~c - x`.
    fn are_complementary_sums(&mut self, a: ValueId, b: ValueId) -> bool {
        let found = [[a, b], [b, a]].into_iter().find_map(|pair| fits!(self, pair, "add(X, C=const), sub(D=const, X)"));
        found.is_some_and(|it| {
            let ty = self.value_type(a);
            let ones = self.all_ones(ty);
            self.fold(&Draft::new(Op::Xor, ty, &[it['C'], ones])) == Some(it['D'])
        })
    }

    /// A product that overflows has no factor of zero. `is_and` is false for the same with both conditions inverted.
    fn is_needless_zero_check(&self, check: ValueId, overflow: ValueId, is_and: bool) -> bool {
        let found = match is_and {
            true => fits!(self, [check, overflow], "ne(X, 0), F"),
            false => fits!(self, [check, overflow], "eq(X, 0), not(F)"),
        };
        found.is_some_and(
            |it| matches!(self.checked_part(it['F'], 1), Some((Op::Mul, _, factors)) if factors.contains(&it['X'])),
        )
    }

    /// The last resort of `and` and `or`: one operand settles the other.
    fn by_implication(&mut self, a: ValueId, b: ValueId, is_and: bool) -> Option<ValueId> {
        if self.is_bool(a) {
            for (given, other) in [(a, b), (b, a)] {
                if let Some(outcome) = self.ask().implied(given, is_and, other) {
                    return Some(if outcome == is_and { given } else { self.ir.int(self.ir.value_type(a), outcome) });
                }
            }
        }
        self.are_equal_here(a, b).then_some(b)
    }
}
