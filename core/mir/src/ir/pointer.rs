//! What is known about the memory that a pointer points to.

use super::{Module, ValueId};

impl Module {
    /// Whether `size` bytes from `pointer` can be read at any time without a fault.
    pub fn is_dereferenceable(&self, _pointer: ValueId, _size: u64) -> bool {
        false
    }
}
