//! Passes that run after register allocation.

pub mod idle;
