//! The pass manager: what a pass declares, which analyses live when, and the one loop that runs them.

mod context;
mod pass;
mod plan;
mod run;

pub use context::*;
pub use pass::*;
pub use plan::*;
pub use run::*;
