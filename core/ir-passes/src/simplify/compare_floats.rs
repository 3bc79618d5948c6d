//! Comparisons of floats. A constant is on the right.

use std::cmp::Ordering::{Greater, Less};

use ir::FpClass;
use ir_analysis::fits;
use ir_analysis::values::{Comparison, KnownFloat, Shapes};

use super::{Poisoned, Simplifier};
use crate::prelude::*;

use Predicate::*;

impl Simplifier<'_> {
    pub(super) fn compare_floats(&mut self, test: Comparison, flags: Flags) -> Option<ValueId> {
        let Comparison { predicate, left, right, .. } = test;
        rules! { self, self.outcome_type(test), it in [[left, right]];
            "_" if matches!(predicate, FFalse | FTrue) => predicate == FTrue,
            "_, poison" => Poisoned,
            "_" if self.is_free(right) => predicate.is_unordered(),
            "X, X" if predicate.is_true_when_equal() || predicate.is_false_when_equal() => predicate.is_true_when_equal(),
        }
        let outcome = self.by_nans(test, flags).or_else(|| self.ask().decided_on_entry(test));
        let outcome = outcome.or_else(|| self.by_class(test, flags)).or_else(|| self.by_float_bound(test, flags));
        self.verdict(test, outcome).or_else(|| self.compare_over_choices(test))
    }

    fn by_nans(&self, test: Comparison, flags: Flags) -> Option<bool> {
        if !matches!(test.predicate, FOrd | FUno) {
            return None;
        }
        let sides = [test.left, test.right].map(|side| self.ask().float_classes(side, FpClass::all()));
        if flags.contains(Flags::NNAN) || sides.iter().all(|it| it.never_nan()) {
            return Some(test.predicate == FOrd);
        }
        sides.iter().any(|it| it.always(FpClass::NAN)).then_some(test.predicate == FUno)
    }

    /// For a comparison whose outcome depends only on the class of the left side.
    fn by_class(&self, test: Comparison, flags: Flags) -> Option<bool> {
        let mode = self.denormals(self.scope.place?, self.value_type(test.left));
        let passing = |holds| Some(self.ask().classes_passing(test.given(holds), mode, true)?.1);
        let classes = passing(true).filter(|&classes| Some(!classes) == passing(false))?;
        let known = self.ask().float_classes_under(test.left, flags, FpClass::all());
        if known.never(classes) { Some(false) } else { known.always(classes).then_some(true) }
    }

    fn by_float_bound(&self, Comparison { predicate, left, right, .. }: Comparison, flags: Flags) -> Option<bool> {
        let never = |classes| self.ask().float_classes_under(left, flags, classes).never(classes);
        if let Some(bound) = self.splat_float(self.lenient_splat(right)) {
            if bound.is_nan() {
                return Some(predicate.is_unordered());
            }
            if bound.is_negative() && !bound.is_zero() {
                attempt!(FUgt.implies(predicate).filter(|_| never(KnownFloat::BELOW_ZERO)));
            }
            if let Some(it) = fits!(self, [left], "@minnum/@maxnum(_, C)") {
                let side = if self.intrinsic(left) == Some(intrinsic::MAXNUM) { Greater } else { Less };
                if self.splat_float(it['C']).is_some_and(|limit| limit.compare(bound) == Some(side)) {
                    return Some(predicate.holds(Some(side)));
                }
            }
        }
        fits!(self, [right], "zero")?;
        match predicate {
            FOge | FUlt => never(KnownFloat::BELOW_ZERO | FpClass::NAN).then_some(predicate == FOge),
            FUge | FOlt => never(KnownFloat::BELOW_ZERO).then_some(predicate == FUge),
            _ => None,
        }
    }
}
