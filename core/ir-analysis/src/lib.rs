//! What can be known about LLVM IR without changing it, and the context in which passes ask.

mod context;
pub mod costs;
mod dominance;
mod effects;
pub mod legality;
pub mod regions;
pub mod uniformity;
pub mod values;

pub use context::*;
pub use dominance::*;
pub use effects::*;
pub use uniformity::Uniformity;
