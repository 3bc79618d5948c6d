//! What debug information leaves in the code: `.file`, `.loc` and `.cfi` directives, labels and `DEBUG_VALUE` comments.
//!
//! The DWARF sections that would refer to these are not written.

mod comments;
mod labels;
mod lines;
mod places;
mod statements;
mod table;

use amdgpu::prelude::*;
use codegen::analysis::emitting_unit;
use mir::ir;

pub(super) use self::comments::comment;
pub(super) use self::lines::Lines;
use self::table::LineTable;
use super::text::{Text, emit};

pub(super) struct DebugInfo {
    pub table: LineTable,
    /// Whether some function wants unwind tables, which take the place of `.debug_frame`.
    has_unwind_tables: bool,
    has_named_frame_section: bool,
}

impl DebugInfo {
    pub fn new(module: &ir::Module) -> DebugInfo {
        DebugInfo {
            table: LineTable::new(module),
            has_unwind_tables: module
                .functions()
                .any(|(_, function)| !function.is_declaration() && function.has_attr("uwtable")),
            has_named_frame_section: false,
        }
    }

    pub fn is_present(&self) -> bool {
        self.table.num_units > 0
    }

    pub fn describes_frame(&self, func: &Function) -> bool {
        self.is_present() || func.has_attr("uwtable")
    }

    /// Returns the state for a function that has line information.
    pub fn open_function(&mut self, text: &mut Text, func: &Function) -> Option<Lines> {
        let module = &*func.ir;
        let lines = module.subprogram_of(func.id).and_then(|subprogram| {
            self.table.open_unit(text, module, emitting_unit(module, subprogram)?);
            Some(Lines::new(&mut self.table, text, func, subprogram))
        });
        if self.describes_frame(func) {
            if !std::mem::replace(&mut self.has_named_frame_section, true) && !self.has_unwind_tables {
                emit!(text, "\t.cfi_sections .debug_frame");
            }
            emit!(text, "\t.cfi_startproc");
        }
        lines
    }

    pub fn close_function(&self, text: &mut Text, func: &Function) {
        if self.describes_frame(func) {
            emit!(text, "\t.cfi_endproc");
        }
    }
}
