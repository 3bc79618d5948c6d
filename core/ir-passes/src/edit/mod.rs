//! Edits that several passes make.

pub mod branches;
pub mod combine;
pub mod dead;
pub mod division;
pub mod frame;
pub mod globals;
pub mod hoist;
pub mod hub;
pub mod memory_loops;
pub mod merge;
pub mod offsets;
pub mod records;
pub mod salvage;
pub mod split;
pub mod ssa;
pub mod strict;
pub mod unfold;
