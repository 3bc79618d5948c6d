//! The LLVM IR passes that know no target, the edits that they share, and the loop that runs them.

pub mod addresses;
pub mod calls;
mod components;
pub mod edit;
pub mod evolution;
pub mod expand;
pub mod flow;
pub mod idle;
pub mod llc_remarks;
pub mod loops;
pub mod manager;
pub mod memory;
pub mod prelude;
pub mod prepare;
pub mod redundancy;
pub mod simplify;
