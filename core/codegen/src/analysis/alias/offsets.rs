//! Proves that two accesses from one base are apart although their distance is not a constant.

use mir::ir::{Flags, Module, ValueId, sign_extend};

use super::integers::{Bounds, are_unequal, bounds, is_non_zero};
use super::linear::{Address, Linear, Resized, Term, unsigned};

/// The first access starts `distance` after the second.
pub struct Gap<'a> {
    pub ir: &'a Module,
    pub distance: &'a Address,
    pub first_size: i128,
    pub second_size: i128,
}

impl Gap<'_> {
    /// With no wrapping, the variable terms can only add to the constant.
    pub fn starts_beyond(distance: &Address, second_size: u64) -> bool {
        distance.flags.contains(Flags::NUW) && unsigned(distance.offset, distance.bits) >= second_size.into()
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
            let Bounds { least, most } = self.bounds_of(term.variable);
            let products = [least, most].map(|end| end.saturating_mul(term.scale));
            let limits = Bounds::of_width(bits);
            if !term.is_exact && !products.iter().all(|&product| limits.contains(product)) {
                return false;
            }
            let [a, b] =
                products.map(|product| product.clamp(limits.least, limits.most) * if term.is_negated { -1 } else { 1 });
            (low, high) = (low + a.min(b), high + a.max(b));
        }
        let start = unsigned(low, bits) as i128;
        start >= self.second_size && start + (high - low) + self.first_size <= 1 << bits
    }

    fn bounds_of(&self, variable: Resized) -> Bounds {
        let kept = variable.bits - variable.dropped;
        let (own, limits) = (bounds(self.ir, variable.value), Bounds::of_width(kept));
        let Bounds { least, most } = if limits.contains(own.least) && limits.contains(own.most) { own } else { limits };
        let least = if variable.is_non_negative { least.max(0).min(most) } else { least };
        let span = || 1i128 << (kept + variable.signs);
        match (least, most) {
            _ if variable.zeros == 0 || least >= 0 => Bounds { least, most },
            (_, ..0) => Bounds { least: least + span(), most: most + span() },
            _ => Bounds { least: 0, most: span() - 1 },
        }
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
            [only] if scales_exactly(only) && is_non_zero(self.ir, only.variable.value, 0) => only.scale.abs(),
            [a, b]
                if in_one_iteration
                    && self.are_opposite(a, b)
                    && scales_exactly(a)
                    && scales_exactly(b)
                    && are_unequal(self.ir, a.variable.value, b.variable.value, 0) =>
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
