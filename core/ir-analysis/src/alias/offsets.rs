//! Proves that two accesses from one base are apart although their distance is not a constant.

use ir::{Flags, Int, Module, ValueId, sign_extend};

use super::linear::{Address, Linear, Resized, Term, unsigned};
use crate::values::{Prefer, Query, Range, Scope};

/// The first access starts `distance` after the second.
pub struct Gap<'a> {
    pub ir: &'a Module,
    pub scope: Scope<'a>,
    pub distance: &'a Address,
    pub first_size: i128,
    pub second_size: i128,
}

impl Gap<'_> {
    /// With no wrapping, the variable terms can only add to the constant.
    pub fn starts_beyond(distance: &Address, second_size: i128) -> bool {
        distance.flags.contains(Flags::NUW) && unsigned(distance.offset, distance.bits) >= second_size as u128
    }

    /// Whatever the terms are, they are multiples of some number, and the accesses miss each other modulo that.
    pub fn misses_every_stride(&self) -> bool {
        let step = |term: &Term| if term.is_exact { term.scale.abs() } else { 1 << term.scale.trailing_zeros() };
        let Some(stride) = self.distance.terms.iter().map(step).reduce(common_divisor) else { return false };
        let remainder = self.distance.offset.rem_euclid(stride);
        remainder >= self.second_size && stride - remainder >= self.first_size
    }

    /// No value that the terms can have brings the accesses together.
    pub fn is_out_of_range(&self) -> bool {
        let Address { bits, offset, .. } = *self.distance;
        let (mut low, mut high) = (offset, offset);
        for term in &self.distance.terms {
            let range = self.range_of(term);
            if range.is_empty() {
                return true;
            }
            let products = [range.smin(), range.smax()].map(|end| end.to_i128().unwrap_or(0) * term.scale);
            let limit = 1 << (bits - 1);
            if !term.is_exact && !products.iter().all(|product| (-limit..limit).contains(product)) {
                return false;
            }
            let [a, b] =
                products.map(|product| product.clamp(-limit, limit - 1) * if term.is_negated { -1 } else { 1 });
            (low, high) = (low + a.min(b), high + a.max(b));
        }
        let start = unsigned(low, bits) as i128;
        start >= self.second_size && start + (high - low) + self.first_size <= 1 << bits
    }

    fn about(&self, term: &Term) -> Query<'_> {
        self.scope.on(self.ir).at(term.user)
    }

    /// Of the variable of a term, in the width of the address.
    fn range_of(&self, term: &Term) -> Range {
        let (variable, known) = (term.variable, self.about(term));
        let by_bits = Range::from_known_bits(&known.known_bits(variable.value), true);
        let kept = variable.bits - variable.dropped;
        let mut range = known.range(variable.value, false).intersect_as(&by_bits, Prefer::Signed).resize(kept, true);
        if variable.is_non_negative && !range.is_all_non_negative() {
            range = range.intersect(&Range::new(Int::zero(kept), Int::min_signed(kept)));
        }
        range.resize(kept + variable.signs, true).resize(variable.width(), false).resize(self.distance.bits, true)
    }

    /// The terms add up to something other than zero, and so to a whole stride in one direction or the other.
    /// `in_one_iteration` tells that each value is the same wherever it is used.
    pub fn is_a_stride_away(&self, in_one_iteration: bool) -> bool {
        let scales_exactly = |term: &Term| {
            let room = term.variable.width().saturating_sub(term.variable.bits);
            term.variable.dropped == 0
                && (term.is_exact || (room > 0 && unsigned(term.scale, self.distance.bits) >> room == 0))
        };
        let stride = match &self.distance.terms[..] {
            [only] if scales_exactly(only) && self.about(only).is_non_zero(only.variable.value) => only.scale.abs(),
            [a, b]
                if in_one_iteration
                    && self.are_opposite(a, b)
                    && scales_exactly(a)
                    && scales_exactly(b)
                    && self.about(b).at(a.user).are_unequal(a.variable.value, b.variable.value) =>
            {
                a.scale.abs()
            }
            _ => return false,
        };
        let [below, above] = [-stride, stride].map(|step| sign_extend(self.distance.offset + step, self.distance.bits));
        below < 0 && -below >= self.first_size && above >= self.second_size
    }

    fn are_opposite(&self, a: &Term, b: &Term) -> bool {
        let opposite = if a.is_negated == b.is_negated { sign_extend(-b.scale, self.distance.bits) } else { b.scale };
        a.scale == opposite && a.variable.dropped == 0 && a.variable.is_resized_like(b.variable)
    }

    /// Two extended indices differ by a constant before their extension, so by at least as much after it.
    pub fn has_distant_indices(&self, is_same: impl Fn(ValueId) -> bool) -> bool {
        let [a, b] = &self.distance.terms[..] else { return false };
        let [x, y] = [a, b].map(|term| Linear::of(self.ir, Resized::whole(self.ir, term.variable.value), 0));
        let is_one_variable =
            x.variable.value == y.variable.value && x.variable.is_resized_like(y.variable) && is_same(x.variable.value);
        if !self.are_opposite(a, b) || x.scale != y.scale || !is_one_variable {
            return false;
        }
        let steps = sign_extend(x.offset - y.offset, a.variable.bits).abs();
        let bytes = unsigned(steps.wrapping_mul(a.scale.abs()), self.distance.bits) as i128;
        bytes >= self.first_size.max(self.second_size) + self.distance.offset.abs()
    }
}

fn common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
