//! The pass manager: what a pass declares, which analyses live when, and the one loop that runs them.

mod pass;
mod plan;
mod run;

pub use pass::*;
pub use plan::*;
pub use run::*;

/// Analyses live here for as long as the plan says. Anything else that is put here lasts for the whole module, which
/// is how one function's compilation informs the next.
pub type Context = support::Store;
