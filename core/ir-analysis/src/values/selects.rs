//! Selects that are a minimum, a maximum or an absolute value of integers.

use ir::{Op, Predicate, ValueId};

use super::{Comparison, Query, Shapes};
use crate::fits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    NegatedAbs,
}

const ORDERS: [(Choice, Predicate); 4] = [
    (Choice::SMin, Predicate::Slt),
    (Choice::SMax, Predicate::Sgt),
    (Choice::UMin, Predicate::Ult),
    (Choice::UMax, Predicate::Ugt),
];

impl Choice {
    /// How the chosen value compares with the other.
    pub fn order(self) -> Option<Predicate> {
        ORDERS.iter().find(|it| it.0 == self).map(|it| it.1)
    }

    pub fn by_order(order: Predicate) -> Option<Choice> {
        ORDERS.iter().find(|it| it.1 == order.strict()).map(|it| it.0)
    }
}

/// For an absolute value, `right` is minus `left`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectPattern {
    pub choice: Choice,
    pub left: ValueId,
    pub right: ValueId,
}

impl Query<'_> {
    pub fn select_pattern(self, select: ValueId) -> Option<SelectPattern> {
        let ir = self.ir;
        let [condition, yes, no] = ir.as_op(select, Op::Select).filter(|_| !self.is_exhausted())?;
        let test = ir.int_comparison(condition).filter(|it| !it.predicate.is_equality())?;
        if let Some((order, [left, right])) = ir.extremum(select) {
            return Some(SelectPattern { choice: Choice::by_order(order)?, left, right });
        }
        self.as_absolute(test, yes, no).or_else(|| {
            let order = self.clamp_order(test, yes, no).or_else(|| self.nested_order(test, yes, no));
            let order = order.or_else(|| self.disguised_order(test, yes, no))?;
            Some(SelectPattern { choice: Choice::by_order(order)?, left: yes, right: no })
        })
    }

    fn as_absolute(self, test: Comparison, yes: ValueId, no: ValueId) -> Option<SelectPattern> {
        let ir = self.ir;
        let is_tested = |arm| arm == test.left || ir.as_op(arm, Op::SExt) == Some([test.left]);
        let (tested, other) = if is_tested(yes) { (yes, no) } else { (no, yes) };
        let holds_above_zero = match (test.predicate, ir.splat_int(ir.lenient_splat(test.right))?.to_i64()?) {
            _ if !is_tested(tested) || !ir.are_negations(yes, no, false) => return None,
            (Predicate::Sgt, 0 | -1) => true,
            (Predicate::Sge, 0 | 1) if tested == yes => true,
            (Predicate::Slt, 0 | 1) => false,
            _ => return None,
        };
        let choice = if holds_above_zero == (tested == yes) { Choice::Abs } else { Choice::NegatedAbs };
        let (left, right) = if ir.neg_of(test.left) == Some(other) { (other, tested) } else { (tested, other) };
        Some(SelectPattern { choice, left, right })
    }

    /// `x < low ? low : min(x, high)`, and its mirror image.
    fn clamp_order(self, test: Comparison, yes: ValueId, no: ValueId) -> Option<Predicate> {
        let ir = self.ir;
        let (predicate, bound, inner) =
            if test.right == yes { (test.predicate, yes, no) } else { (test.predicate.swapped(), no, yes) };
        let (order, [x, far]) = ir.extremum(inner)?;
        let is_inside = order
            .holds_for_ints(&ir.splat_int(bound).filter(|_| ir.width(bound) == ir.width(far))?, &ir.splat_int(far)?);
        (bound == test.right && x == test.left && order == predicate && is_inside).then_some(order.swapped())
    }

    /// `a < c ? min(a, b) : min(c, b)`.
    fn nested_order(self, test: Comparison, yes: ValueId, no: ValueId) -> Option<Predicate> {
        let (first, second) = (self.deeper().select_pattern(yes)?, self.deeper().select_pattern(no)?);
        let order = first.choice.order().filter(|_| first.choice == second.choice)?;
        let test = [test, test.swapped()].into_iter().find(|it| it.predicate.strict() == order)?;
        let splits = |it: SelectPattern| [(it.left, it.right), (it.right, it.left)];
        let compares = |a, c| {
            (a, c) == (test.left, test.right)
                || fits!(self.ir, [test.left, test.right, a, c], "L, R, not(R), not(L)").is_some()
        };
        splits(first)
            .iter()
            .any(|&(a, b)| splits(second).iter().any(|&(c, d)| b == d && compares(a, c)))
            .then_some(order)
    }

    /// A comparison of the arms' complements, or a test of the sign that stands for one without a sign.
    fn disguised_order(self, test: Comparison, yes: ValueId, no: ValueId) -> Option<Predicate> {
        let ir = self.ir;
        let complements =
            |arm, of| ir.not_of(arm) == Some(of) || ir.splat_int(arm).is_some_and(|it| Some(!it) == ir.splat_int(of));
        if !test.predicate.is_strict() {
            return None;
        }
        if complements(yes, test.left) && complements(no, test.right) {
            return Some(test.predicate.swapped());
        }
        if complements(no, test.left) && complements(yes, test.right) {
            return Some(test.predicate);
        }
        let limit =
            ir.splat_int(if test.left == yes { no } else { yes }).filter(|_| test.left == yes || test.left == no)?;
        let holds_above_limit = match (test.predicate, ir.splat_int(test.right)?) {
            (Predicate::Slt, bound) if bound.is_zero() && limit.is_max_signed() => true,
            (Predicate::Sgt, bound) if bound.is_all_ones() && limit.is_min_signed() => false,
            _ => return None,
        };
        Some(if holds_above_limit == (test.left == yes) { Predicate::Ugt } else { Predicate::Ult })
    }
}
