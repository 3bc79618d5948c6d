//! Laws that hold for several operations. Each tries the same computation in another shape, and succeeds if every step of that simplifies.

use ir_analysis::values::{Comparison, Poison, Shapes};

use super::{FUEL, Simplifier};
use crate::prelude::*;

impl Simplifier<'_> {
    /// The operands of an instruction with this opcode.
    pub(super) fn parts(&self, value: ValueId, op: Op) -> Option<[ValueId; 2]> {
        self.instruction(value).and(self.as_op(value, op))
    }

    /// Combines one operand with each half of the other first. `op` is associative and commutative.
    pub(super) fn regrouped(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let mut next = self.nested()?;
        // Each try: the operand to take apart, which half meets the other operand, and whether that half goes first.
        for (whole, other, half, leads) in [(a, b, 1, true), (b, a, 0, false), (a, b, 0, false), (b, a, 1, true)] {
            let Some(halves) = next.parts(whole, op) else { continue };
            let (taken, left) = (halves[half], halves[1 - half]);
            let Some(joined) = (if leads { next.binary(op, taken, other) } else { next.binary(op, other, taken) })
            else {
                continue;
            };
            if joined == taken {
                return Some(whole);
            }
            attempt!(if leads { next.binary(op, left, joined) } else { next.binary(op, joined, left) });
        }
        None
    }

    /// `(x inner y) op z` as `(x op z) inner (y op z)`.
    pub(super) fn distributed(&mut self, op: Op, inner: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let mut next = self.nested()?;
        [(a, b), (b, a)].into_iter().find_map(|(whole, factor)| {
            let [x, y] = next.parts(whole, inner)?;
            let terms = [next.keeping_undef().binary(op, x, factor)?, next.keeping_undef().binary(op, y, factor)?];
            if terms == [x, y] || terms == [y, x] { Some(whole) } else { next.binary(inner, terms[0], terms[1]) }
        })
    }

    /// The operation on each arm of a select.
    pub(super) fn over_select(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let select = [a, b].into_iter().find(|&it| self.op(it) == Some(Op::Select))?;
        let [_, yes, no] = self.as_op(select, Op::Select)?;
        let with = |arm| if select == a { [arm, b] } else { [a, arm] };
        let mut next = self.nested()?;
        let results = [yes, no].map(with).map(|[x, y]| next.binary(op, x, y));
        match results {
            [first, second] if first == second => first,
            [Some(open), other] | [other, Some(open)] if self.is_free(open) => other,
            _ if results == [Some(yes), Some(no)] => Some(select),
            [Some(found), None] | [None, Some(found)] => {
                // One arm's result may be the very instruction that the other arm needs.
                let (needed, [x, y]) = (with(if results[0].is_none() { yes } else { no }), self.parts(found, op)?);
                let is_same = needed == [x, y] || (op.is_commutative() && needed == [y, x]);
                (is_same && !self.flags(found).intersects(Flags::POISONING)).then_some(found)
            }
            _ => None,
        }
    }

    /// The one result that `compute` has for every value of an operand that is a phi.
    pub(super) fn over_phi(
        &mut self,
        [a, b]: [ValueId; 2],
        compute: impl Fn(&mut Simplifier<'_>, ValueId, ValueId) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let (phi, other) = [(a, b), (b, a)].into_iter().find(|it| self.op(it.0) == Some(Op::Phi))?;
        if !self.is_there_before(other, phi) {
            return None;
        }
        let mut common = None;
        for index in 0..self[phi].operands.len() {
            let (value, end) = (self[phi].operands[index], self.terminator_of(self[phi].blocks[index]));
            if value != phi {
                let mut next = self.nested()?;
                next.scope.place = end;
                let found = if phi == a { compute(&mut next, value, b) } else { compute(&mut next, a, value) }?;
                if *common.get_or_insert(found) != found {
                    return None;
                }
            }
        }
        common
    }

    pub(super) fn over_choices(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        self.over_select(op, a, b).or_else(|| self.over_phi([a, b], |next, x, y| next.binary(op, x, y)))
    }

    pub(super) fn compare_over_choices(&mut self, test: Comparison) -> Option<ValueId> {
        attempt!(self.compare_over_select(test));
        self.over_phi([test.left, test.right], |next, left, right| next.compare(Comparison { left, right, ..test }))
    }

    fn compare_over_select(&mut self, test: Comparison) -> Option<ValueId> {
        let test = [test, test.swapped()].into_iter().find(|it| self.op(it.left) == Some(Op::Select))?;
        let [condition, yes, no] = self.as_op(test.left, Op::Select)?;
        let ty = self.value_type(condition);
        let mut next = self.nested()?;
        let mut of_arm = |left, holds: bool| {
            let test = Comparison { left, ..test };
            let found = next.compare(test).or(next.states(condition, test).then_some(condition))?;
            Some(if found == condition { next.int(ty, holds) } else { found })
        };
        let (if_yes, if_no) = (of_arm(yes, true)?, of_arm(no, false)?);
        if if_yes == if_no {
            return Some(if_yes);
        }
        if next.value_type(if_yes) != ty {
            return None;
        }
        let (always, never) = (next.all_ints(if_yes, Int::is_one), next.all_ints(if_no, Int::is_zero));
        if never && next.implies_poison(if_yes, condition) {
            attempt!(next.binary(Op::And, condition, if_yes));
        }
        if always && next.implies_poison(if_no, condition) {
            attempt!(next.binary(Op::Or, condition, if_no));
        }
        let ones = next.all_ones(ty);
        let is_opposite = next.all_ints(if_yes, Int::is_zero) && next.all_ints(if_no, Int::is_one);
        if is_opposite { next.binary(Op::Xor, condition, ones) } else { None }
    }

    /// Whether `condition` is this very comparison.
    pub(super) fn states(&self, condition: ValueId, test: Comparison) -> bool {
        let own = self.comparison(condition).map(|own| Comparison { is_same_sign: test.is_same_sign, ..own });
        own == Some(test) || own == Some(test.swapped())
    }

    /// Whether the branch into this block has found the two equal.
    pub(super) fn are_equal_here(&self, a: ValueId, b: ValueId) -> bool {
        self.fuel == FUEL && self.ask().decided_on_entry(Comparison::new(Predicate::Eq, a, b)) == Some(true)
    }
}
