//! Edits that several passes make.

pub mod dead;
