//! Analyses, the verifier, the pass manager, and the passes that every target shares.

pub mod manager;

pub use manager::{Context, Group, Keeps, Pass};
