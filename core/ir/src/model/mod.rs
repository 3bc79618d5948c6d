//! Values and blocks, and the one API through which they change.

mod calls;
mod cfg;
mod constant;
mod edit;
mod globals;
mod instruction;
mod locals;
mod op;
mod phi;
mod predicate;
mod record_index;
mod uses;
mod value;

pub use cfg::*;
pub use constant::*;
pub use edit::*;
pub use instruction::*;
pub(crate) use locals::*;
pub use op::*;
pub use predicate::*;
pub(crate) use record_index::RecordIndex;
pub use uses::*;
pub use value::*;
