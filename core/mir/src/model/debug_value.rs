//! Debug instructions and debug locations.

use std::ops::Range;
use std::sync::Arc;

use crate::ir::{self, MdId};
use crate::{DebugLoc, Function, Inst, InstData, Reg, op};

impl InstData {
    /// The operands of a debug value that say where the value is.
    pub fn debug_locations(&self) -> Range<usize> {
        match self.opcode {
            op::DBG_VALUE => 0..1,
            op::DBG_VALUE_LIST | op::DBG_INSTR_REF => 2..self.num_operands(),
            _ => 0..0,
        }
    }

    pub fn debug_variable(&self) -> Option<MdId> {
        self.op(self.debug_expression_index() - 1).as_metadata()
    }

    pub fn debug_expression_index(&self) -> usize {
        if self.opcode == op::DBG_VALUE { 3 } else { 1 }
    }

    pub fn debug_expression(&self) -> Option<MdId> {
        self.op(self.debug_expression_index()).as_metadata()
    }

    /// Whether this debug value's register holds the variable's address.
    pub fn is_indirect_debug_value(&self) -> bool {
        self.opcode == op::DBG_VALUE && self.op(0).is_reg() && self.op(1).is_imm()
    }

    pub fn describes_reg(&self, reg: Reg) -> bool {
        self.debug_locations().any(|index| self.op(index).as_reg() == Some(reg))
    }
}

impl Function {
    /// The IR module, for adding metadata or constants.
    pub fn ir_mut(&mut self) -> &mut ir::Module {
        Arc::make_mut(&mut self.ir)
    }

    pub fn loc_line(&self, loc: MdId) -> u32 {
        self.ir.location(loc).map_or(0, |location| location.line)
    }

    /// Makes a debug value say that the variable's value is unknown.
    pub fn undefine_debug_value(&mut self, inst: Inst) {
        for index in self[inst].debug_locations() {
            self.set_part(inst.op(index), Reg::NONE.into());
        }
    }

    /// Makes the debug values that describe `from` describe `to`.
    pub fn redirect_debug_uses(&mut self, from: Reg, to: Reg) {
        for at in self.all_uses(from).filter(|at| self[at.inst].is_debug_value()).collect::<Vec<_>>() {
            self.set_reg(at, to);
        }
    }

    /// The location for an instruction that does the work of two.
    pub fn merge_locs(&mut self, a: DebugLoc, b: DebugLoc) -> DebugLoc {
        if a? == b? { a } else { self.ir_mut().merge_locs(a, b) }
    }
}
