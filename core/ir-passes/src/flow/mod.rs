//! Passes that reshape control flow.

pub mod flatten;
pub mod invokes;
pub mod irreducible;
pub mod loop_exits;
pub mod structurize;
pub mod switches;
pub mod tidy;
pub mod unreachable;
