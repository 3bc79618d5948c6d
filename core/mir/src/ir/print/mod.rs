//! The printer of IR text.

use std::fmt::Display;

use super::{BlockId, GlobalId, MdId, MdSlots, Module, TypeId, ValueId};

impl Module {
    pub fn print(&self) -> String {
        String::new()
    }

    pub fn show_type(&self, ty: TypeId) -> impl Display {
        ty
    }

    /// A value with its type: `i32 5`, `float 1.000000e+00`.
    pub fn show_typed(&self, value: ValueId) -> impl Display {
        value
    }

    /// A value as a memory operand names it: `@global`, `%ir.name`, `%ir.3` or `` `ptr undef` ``.
    pub fn show_in_mir(&self, value: ValueId) -> impl Display {
        value
    }

    /// `@name`.
    pub fn show_global(&self, global: GlobalId) -> impl Display {
        global
    }

    /// `%ir-block.name` or `%ir-block.3`.
    pub fn show_block_in_mir(&self, block: BlockId) -> impl Display {
        block
    }

    /// A reference to metadata: `!7`, or the node itself if it has no number.
    pub fn show_md(&self, md: MdId, _slots: &MdSlots) -> impl Display {
        md
    }

    /// `!7 = distinct !{!7, !"name"}`.
    pub fn show_md_definition(&self, md: MdId, _slots: &MdSlots) -> impl Display {
        md
    }
}
