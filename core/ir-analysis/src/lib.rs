//! What can be known about LLVM IR without changing it, and the context in which passes ask.

pub mod alias;
mod context;
pub mod costs;
mod dominance;
mod effects;
pub mod frequency;
pub mod legality;
mod rarity;
mod reach;
mod readable;
pub mod regions;
pub mod uniformity;
pub mod values;

pub use context::*;
pub use dominance::*;
pub use effects::*;
pub use reach::*;
pub use readable::*;
pub use uniformity::Uniformity;
