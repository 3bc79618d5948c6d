//! Edits that several passes make.

pub mod branches;
pub mod dead;
pub mod hub;
pub mod merge;
pub mod split;
pub mod ssa;
pub mod hoist;
