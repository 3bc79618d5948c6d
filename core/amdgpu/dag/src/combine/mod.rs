//! The target's rules for the combiner.

mod casts;
mod choices;
pub(crate) mod floats;
pub(crate) mod integer;
pub(crate) mod memory;
pub(crate) mod vectors;

use dag::combine::TargetRules;

pub(crate) const RULES: TargetRules = TargetRules {
    always: &[integer::promotions],
    optimising: &[integer::rules, casts::rules, choices::rules, floats::rules, vectors::rules, memory::rules],
};
