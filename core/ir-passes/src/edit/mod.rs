//! Edits that several passes make.

pub mod branches;
pub mod combine;
pub mod dead;
pub mod division;
pub mod frame;
pub mod globals;
pub mod hoist;
pub mod hub;
pub mod merge;
pub mod records;
pub mod salvage;
pub mod split;
pub mod ssa;
pub mod unfold;
