//! The entries that the mutation tests use too.

#[path = "../../core/mirscope/tests/any_input/targets.rs"]
pub mod targets;
