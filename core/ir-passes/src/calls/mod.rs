//! Passes on calls.

pub mod inline;
pub mod instrument;
pub mod variadics;
