//! The AMDGPU passes on LLVM IR, the target's answers to the generic ones, and llc's pipeline up to instruction selection.

mod aliasing;
mod arguments;
mod fat_pointers;
mod flow;
mod gcn;
mod hooks;
mod lds;
pub mod legality;
mod module;
mod optimise;
pub mod pipeline;
mod prelude;
mod prepare;
pub mod selector;

pub use gcn::{Gcn, new_context};
pub use hooks::CONTRACTION;
pub use hooks::addresses::{is_legal as is_legal_address, misaligned_speed};
pub use lds::is_barrier;
