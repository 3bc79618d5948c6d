//! The passes that lead from SSA form to physical registers.

pub mod unreachable;
