//! The target's rules for the combiner.

pub(crate) mod integer;

use dag::combine::TargetRules;

pub(crate) const RULES: TargetRules = TargetRules { always: &[integer::promotions], optimising: &[integer::rules] };
