//! Selects.

use ir_analysis::fits;
use ir_analysis::values::{Bound, Comparison, Poison, Query, Range, Shapes, extremum_order, limits};

use super::{Poisoned, Simplifier};
use crate::prelude::*;

impl Simplifier<'_> {
    pub(super) fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let (ty, all) = (self.value_type(yes), [condition, yes, no]);
        attempt!(self.fold(&Draft::new(Op::Select, ty, &all)));
        rules! { self, ty, it in [all];
            "poison" => Poisoned,
            "undef" if self.chooses_undef => if self.is_constant(no) { no } else { yes },
            "1" => yes,
            "0" => no,
        }
        if self.value_type(condition) == ty {
            attempt!(self.select_of_conditions(condition, yes, no));
        }
        let gives_way =
            |ir: &Self, open, other| ir.is_poison(open) || (ir.is_free(open) && ir.implies_poison(other, condition));
        rules! { self, ty, it in [all];
            "_, X, X" => yes,
            "C, C, 0" => condition,
            "C, C, 1" => true,
            "C, 1, C" => condition,
            "C, 0, C" => false,
            "_" if gives_way(self, yes, no) => no,
            "_" if gives_way(self, no, yes) => yes,
        }
        attempt!(self.merged_lanes(yes, no));
        match self.comparison(condition) {
            Some(test) if test.predicate.is_float() => attempt!(self.select_on_floats(condition, test, yes, no)),
            Some(test) => attempt!(self.select_on_integers(test, yes, no)),
            None => {}
        }
        if let Some((tested, mask, holds_if_clear)) = self.bit_test(condition) {
            let (if_clear, if_set) = if holds_if_clear { (yes, no) } else { (no, yes) };
            attempt!(self.select_on_bits(tested, &mask, if_clear, if_set));
        }
        attempt!(self.ask().implied_on_entry(condition).map(|holds| if holds { yes } else { no }));
        [(yes, no), (no, yes)].into_iter().find(|&(copy, phi)| self.mirrors(copy, phi).is_some()).map(|it| it.1)
    }

    fn select_of_conditions(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let ty = self.value_type(yes);
        rules! { self, ty, it in [[yes, no, condition]];
            "1, 0" => condition,
            "X, Y, both[X, Y]" => no,
            "X, Y, either[X, Y]" => yes,
            "0, Y, either[Y, _]" => false,
        }
        if fits!(self, [no], "0").is_some() {
            rules! { self, ty, it in [[yes, condition], [condition, yes]];
                "X, not(either[X, _])" => false,
                "X, either[X, _]" => 'X',
                "either[X, not(Y)], either[X, Y]" => 'X',
            }
        }
        if fits!(self, [yes], "1").is_some() {
            rules! { self, ty, it in [[no, condition], [condition, no]];
                "X, not(both[X, _])" => true,
                "X, both[X, _]" => 'X',
            }
        }
        None
    }

    /// Two constant vectors that differ only where one is undefined.
    fn merged_lanes(&mut self, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let ty = Some(self.value_type(yes)).filter(|&ty| self.is_vector(ty))?;
        let pairs = self.members(yes)?.into_iter().zip(self.members(no)?);
        let gives_way = |open, other| self.is_poison(open) || (self.is_free(open) && self.ask().is_never_poison(other));
        let lanes = pairs.map(|(a, b)| if a == b || gives_way(a, b) { Some(b) } else { gives_way(b, a).then_some(a) });
        let lanes: Vec<ValueId> = lanes.collect::<Option<_>>()?;
        Some(self.aggregate(ty, &lanes))
    }

    fn select_on_integers(&mut self, test: Comparison, yes: ValueId, no: ValueId) -> Option<ValueId> {
        attempt!(self.select_of_extremum(test, yes, no));
        if !test.predicate.is_equality() {
            // A minimum with the greatest number, or a maximum with the least.
            let (least, most) = limits(self.width(test.left), test.predicate.is_signed());
            let idle = if test.predicate.is_less() { most } else { least };
            let is_idle =
                test.predicate.is_strict() && (yes, no) == (test.left, test.right) && self.splat_int(no) == Some(idle);
            return is_idle.then_some(yes);
        }
        let (special, general) = if test.predicate == Predicate::Eq { (yes, no) } else { (no, yes) };
        if let Some(it) = fits!(self, [test.left, test.right], "and(X, #M), 0") {
            attempt!(self.select_on_bits(it['X'], &it.int(self, 'M'), special, general));
        }
        rules! { self, self.value_type(yes), it in [[test.left, test.right, special, general]];
            "N, 0, @fshl(X, _, N) | @fshr(_, X, N), X" => general,
            "N, 0, X, @fshl/@fshr(X, X, N)" => general,
            "X, 0, @abs(X), neg(@abs(X))" => general,
            "X, 0, neg(@abs(X)), @abs(X)" => general,
        }
        for (old, new) in [(test.left, test.right), (test.right, test.left)] {
            if self.can_stand_for(new, old) && self.agree_given(&[(old, new)], special, general) {
                return Some(general);
            }
        }
        let sides = [test.left, test.right];
        let it = fits!(self, sides, "or(X, Y), 0").or_else(|| fits!(self, sides, "and(X, Y), -1"))?;
        self.agree_given(&[(it['X'], test.right), (it['Y'], test.right)], special, general).then_some(general)
    }

    /// Equal pointers may still differ in what they may access.
    pub(super) fn can_stand_for(&self, new: ValueId, old: ValueId) -> bool {
        !self.is_ptr(self.lane_type(old))
            || (self.is_ptr(self.value_type(new))
                && (self.is_zero(new) || (self.is_constant(new) && Query::new(self).is_readable(new, 1, 1))))
            || self.sole_object(old) == self.sole_object(new)
    }

    /// One arm is a compared value, and the other the minimum or maximum of both.
    fn select_of_extremum(&self, test: Comparison, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let test = if [yes, no].contains(&test.right) { test.swapped() } else { test };
        let (test, plain, other) = if test.left == no { (test.given(false), no, yes) } else { (test, yes, no) };
        let call = match self.is_blend(other) {
            true => fits!(self, [test.right, other], "Y, shufflevector[Y, M]")?['M'],
            false => other,
        };
        let order = extremum_order(self.intrinsic(call)?)?;
        fits!(self, [test.left, test.right, plain, call], "X, Y, X, call[X, Y]")?;
        match test.predicate {
            predicate if predicate.strict() == order => Some(call),
            _ if call != other => None,
            Predicate::Eq => Some(call),
            predicate => (predicate == Predicate::Ne || predicate.inverse().strict() == order).then_some(plain),
        }
    }

    /// The value and the mask of a condition that asks, without an `and`, whether some bits are all clear; and its outcome if they are.
    fn bit_test(&self, condition: ValueId) -> Option<(ValueId, Int, bool)> {
        if let Some(it) = fits!(self, [condition], "trunc(X) | not(trunc(X))") {
            return Some((it['X'], Int::one(self.width(it['X'])), self.op(condition) != Some(Op::Trunc)));
        }
        let test = self.int_comparison(condition).filter(|it| !it.predicate.is_equality())?;
        let passing = Range::compared(test.predicate, &self.splat_int(self.lenient_splat(test.right))?);
        let holds_if_clear = passing.contains_zero();
        let low = if holds_if_clear { passing } else { passing.inverse() };
        let tested = self.as_op(test.left, Op::Trunc).map_or(test.left, |[wide]| wide);
        (low.lower.is_zero() && low.upper.is_power_of_two())
            .then(|| (tested, (-low.upper).zext(self.width(tested)), holds_if_clear))
    }

    /// One arm is the tested value, and the other is that with the tested bits cleared or set.
    fn select_on_bits(&self, tested: ValueId, mask: &Int, if_clear: ValueId, if_set: ValueId) -> Option<ValueId> {
        let changed = if if_clear == tested { if_set } else { Some(if_clear).filter(|_| if_set == tested)? };
        let it: Bound = fits!(self, [tested, changed], "X, and/or(X, #C)")?;
        if self.op(changed) == Some(Op::And) {
            return (it.int(self, 'C') == !mask).then_some(if_set);
        }
        (mask.is_power_of_two() && it.int(self, 'C') == *mask && !self.flags(if_clear).contains(Flags::DISJOINT))
            .then_some(if_clear)
    }

    fn select_on_floats(&mut self, condition: ValueId, test: Comparison, yes: ValueId, no: ValueId) -> Option<ValueId> {
        let (test, special, general) = match test.predicate {
            Predicate::FUne | Predicate::FOne => (test.given(false), no, yes),
            _ => (test, yes, no),
        };
        let is_equality = test.predicate == Predicate::FOeq
            || (test.predicate == Predicate::FUeq && self.flags(condition).contains(Flags::NNAN));
        let constant = if self.is_constant(test.left) { test.left } else { test.right };
        // Zeros, and denormals that are flushed, are equal without being the same.
        if is_equality && self.all_floats(constant, |it| !it.is_zero() && !it.is_denormal()) {
            for pair in [(test.left, test.right), (test.right, test.left)] {
                if self.agree_given(&[pair], special, general) {
                    return Some(general);
                }
            }
        }
        let ignores_sign = self.scope.place.is_some_and(|place| self.flags(place).contains(Flags::NSZ));
        (ignores_sign && test.predicate == Predicate::FOeq && test.about(yes)?.right == no).then_some(general)
    }

    /// Whether two phis of a loop start alike and are updated alike, so that `copy` always equals `phi`.
    fn mirrors(&self, copy: ValueId, phi: ValueId) -> Option<Bound> {
        self.as_op::<2>(copy, Op::Phi)
            .filter(|_| self.op(phi) == Some(Op::Phi) && self[phi].parent == self[copy].parent)?;
        let pairs = self[copy].incoming().filter_map(|(own, from)| Some([own, self[phi].incoming_from(from)?]));
        let &[[own, other]] = &pairs.filter(|it| it[0] != it[1]).collect::<Vec<_>>()[..] else { return None };
        let values = [copy, phi, other, own];
        fits!(self, values, "P, Q, select(C, X, Q), select(C, X, select(_, P, Q) | select(_, Q, P))")
            .or_else(|| fits!(self, values, "P, Q, select(C, Q, X), select(C, select(_, P, Q) | select(_, Q, P), X)"))
    }
}
