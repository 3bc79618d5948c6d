//! Passes on calls.

pub mod graph;
pub mod inline;
pub mod instrument;
pub mod variadics;
