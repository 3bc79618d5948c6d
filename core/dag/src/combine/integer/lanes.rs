//! Tests on each lane of a constant. A scalar has one lane.
//!
//! The operands of a `build_vector` may be wider than its lanes. Most rules of llc's pass such a vector by.

use crate::prelude::*;

/// More than any width, and small enough to add.
const HUGE_AMOUNT: u32 = 1 << 28;

impl Dag {
    /// The operands of a vector, if all are constant or undefined.
    fn constant_operands(&self, value: Value) -> Option<Values> {
        self.scalars(value).filter(|lanes| lanes.iter().all(|&it| self.is_undef(it) || self.int(it).is_some()))
    }

    /// A scalar constant, or the number that a vector has wherever it is defined. llc finds that by halving the
    /// vector, and so misses it in most that have 3, 5 or 6 lanes.
    pub(super) fn repeated_int(&self, value: Value) -> Option<Int> {
        self.int(value).or_else(|| self.splat_bits(value))
    }

    /// Each lane's number, or `None` where it is undefined, if none is wider than its lane.
    pub(super) fn exact_lanes(&self, value: Value) -> Option<Vec<Option<Int>>> {
        let lanes: Vec<_> = self.constant_operands(value)?.iter().map(|&it| self.int(it)).collect();
        lanes.iter().flatten().all(|it| it.bits() == self.ty(value).scalar_bits()).then_some(lanes)
    }

    /// Each lane's number, as wide as its operand, if all are defined.
    pub(super) fn wide_lanes(&self, value: Value) -> Option<Vec<Int>> {
        self.constant_operands(value)?.iter().map(|&it| self.int(it)).collect()
    }

    /// The same, cut to the lane, if that loses nothing.
    pub(super) fn fitting_lanes(&self, value: Value) -> Option<Vec<Int>> {
        let bits = self.ty(value).scalar_bits();
        self.wide_lanes(value)?.iter().map(|it| (it.active_bits() <= bits).then(|| it.trunc(bits))).collect()
    }

    pub(crate) fn has_constant_lanes(&self, value: Value) -> bool {
        self.exact_lanes(value).is_some()
    }

    pub(crate) fn has_plain_lanes(&self, value: Value) -> bool {
        self.has_constant_lanes(value) && !self.has_opaque_lane(value)
    }

    pub(super) fn has_opaque_lane(&self, value: Value) -> bool {
        self.is_opaque(value) || self.args(value).iter().any(|&lane| self.is_opaque(lane))
    }

    /// The number in every lane, as a count of bits.
    pub fn splat_amount(&self, value: Value) -> Option<u32> {
        Some(self.int_or_splat(value)?.limited(HUGE_AMOUNT))
    }

    /// Whether two constants of one type pass a test in every lane. The test sees undefined lanes too.
    pub(super) fn all_exact_pairs(&self, a: Value, b: Value, test: impl Fn(Option<Int>, Option<Int>) -> bool) -> bool {
        let (Some(left), Some(right)) = (self.exact_lanes(a), self.exact_lanes(b)) else { return false };
        self.ty(a) == self.ty(b) && left.into_iter().zip(right).all(|(x, y)| test(x, y))
    }

    /// Pairs the lanes of two constant shift amounts, of any types.
    pub(super) fn amount_pairs(&self, a: Value, b: Value) -> Option<Vec<(u32, u32)>> {
        let pairs = self.wide_lanes(a)?.into_iter().zip(self.wide_lanes(b)?);
        Some(pairs.map(|(x, y)| (x.limited(HUGE_AMOUNT), y.limited(HUGE_AMOUNT))).collect())
    }

    pub(super) fn all_amounts(&self, a: Value, b: Value, test: impl Fn(u32, u32) -> bool) -> bool {
        self.amount_pairs(a, b).is_some_and(|pairs| pairs.into_iter().all(|(x, y)| test(x, y)))
    }

    /// Like [`all_amounts`](Self::all_amounts), for two of one type whose operands are as wide as their lanes.
    pub(super) fn all_like_amounts(&self, a: Value, b: Value, test: impl Fn(u32, u32) -> bool) -> bool {
        self.all_exact_pairs(a, b, |_, _| true) && self.all_amounts(a, b, test)
    }
}

impl At<'_> {
    /// A vector of these lanes, or the only one if the type is a scalar.
    pub(super) fn of_lanes(self, ty: Ty, lanes: &[Value]) -> Value {
        if ty.is_vector() { self.build(ty, lanes) } else { lanes[0] }
    }

    /// The logarithms of a constant that has a power of two in every lane.
    pub(super) fn log2(self, powers: Value) -> Option<Value> {
        let (d, ty) = (self.d, self.d.ty(powers));
        need!(!d.has_opaque_lane(powers));
        let logs: Vec<u32> = d.fitting_lanes(powers)?.iter().map(Int::exact_log2).collect::<Option<_>>()?;
        let lanes: Vec<_> = logs.into_iter().map(|log| self.int(ty.element(), log)).collect();
        Some(self.of_lanes(ty, &lanes))
    }
}
