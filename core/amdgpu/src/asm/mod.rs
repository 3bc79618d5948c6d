//! The assembly printer.

pub mod inst;
mod text;
