//! Debug instructions and debug locations.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::ir::{self, Location, MdId, Metadata};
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

    /// The location for an instruction that does the work of two: what their locations have in common.
    pub fn merge_locs(&mut self, a: DebugLoc, b: DebugLoc) -> DebugLoc {
        let (a, b) = (a?, b?);
        if a == b {
            return Some(a);
        }
        let outermost_first = |loc| {
            let mut chain: SmallVec<[MdId; 4]> = self.ir.inlining_chain(loc).collect();
            chain.reverse();
            chain
        };
        let (chain_a, chain_b) = (outermost_first(a), outermost_first(b));
        let frame = |loc: MdId| (self.ir.di_subprogram(loc), self.ir.location(loc).and_then(|it| it.inlined_at));
        let shared = chain_b
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at_b, &in_b)| Some((chain_a.iter().position(|&in_a| frame(in_a) == frame(in_b))?, at_b)));
        let Some((at_a, at_b)) = shared else {
            let scope = self.ir.location(a)?.scope;
            return Some(self.ir_mut().intern_md(Metadata::Location(Location::new(0, 0, scope, None))));
        };
        let mut merged = self.ir.location(chain_a[at_a])?.inlined_at;
        for (&in_a, &in_b) in chain_a[at_a..].iter().zip(&chain_b[at_b..]) {
            let Some(common) = self.common_location(in_a, in_b, merged) else { break };
            merged = Some(self.ir_mut().intern_md(Metadata::Location(common)));
        }
        merged
    }

    fn common_location(&self, a: MdId, b: MdId, inlined_at: DebugLoc) -> Option<Location> {
        let ir = &self.ir;
        let (first, second) = (ir.location(a)?, ir.location(b)?);
        if ir.di_subprogram(a) != ir.di_subprogram(b) {
            return None;
        }
        let scope = ir.di_scopes(second.scope).find(|&scope| ir.di_scopes(first.scope).any(|other| other == scope))?;
        let same_line = first.line == second.line;
        let column = if same_line && first.column == second.column { first.column } else { 0 };
        Some(Location::new(if same_line { first.line } else { 0 }, column, scope, inlined_at))
    }
}
