//! A frame index that is being rewritten, with what every way of rewriting it needs.

use crate::frame::site::Site;
use crate::frame::spare::Spare;
use crate::prelude::*;

/// One frame index in one instruction.
pub struct Mention<'a> {
    pub func: &'a mut Function,
    pub spare: &'a mut Spare,
    pub site: Site,
    pub inst: Inst,
    pub at: OpRef,
    pub slot: FrameIndex,
    pub base: Reg,
    pub offset: i64,
}

/// How a frame index was rewritten, for its remark.
pub type How = &'static str;

impl Mention<'_> {
    pub fn put<const N: usize>(&mut self, opcode: Opcode, result: Reg, inputs: [Operand; N]) -> Inst {
        self.site.put(self.func, opcode, result, inputs)
    }

    pub fn set(&mut self, operand: impl Into<Operand>) {
        self.func.set_operand(self.at, operand);
    }

    pub fn take(&mut self, class: RegClass) -> Result<Reg> {
        self.spare.take(self.func, class, self.inst)
    }

    pub fn free_sgpr(&self) -> Option<Reg> {
        self.spare.free(self.func, class::SReg_32_XM0, self.inst)
    }

    /// Whether new code ahead of the instruction must leave SCC alone.
    pub fn must_keep_scc(&self) -> bool {
        self.spare.is_scc_live(self.func) && !self.func[self.inst].defines_reg(reg::SCC)
    }

    pub fn takes_offset_as_constant(&self, offset: i64) -> bool {
        self.func.takes_constant(self.func[self.inst].opcode(), self.at.index, Operand::Imm(offset))
    }
}
