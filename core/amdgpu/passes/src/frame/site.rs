//! A place for new instructions that may have no instruction to derive them from, as in a prologue.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Site {
    pub pos: Pos,
    pub loc: DebugLoc,
    pub origin: Option<Inst>,
}

impl Site {
    pub fn at(pos: Pos, loc: DebugLoc) -> Site {
        Site { pos, loc, origin: None }
    }

    pub fn before(func: &Function, origin: Inst) -> Site {
        Site { pos: func.before(origin), loc: func[origin].loc, origin: Some(origin) }
    }

    pub fn add(self, func: &mut Function, new: NewInst) -> Inst {
        func.emit(self.pos, self.origin.into_iter().fold(new.loc(self.loc), NewInst::because_of))
    }

    /// `result = opcode inputs`.
    pub fn put<const N: usize>(self, func: &mut Function, opcode: Opcode, result: Reg, inputs: [Operand; N]) -> Inst {
        self.add(func, build(opcode).def(result).ops(inputs))
    }

    /// [`add`](Self::add), with the SCC that it writes marked as dead.
    pub fn add_ignoring_scc(self, func: &mut Function, new: NewInst) -> Inst {
        let inst = self.add(func, new);
        func.set_flag_where(inst, RegFlags::DEAD, true, |operand| operand.is_def() && operand.reg() == reg::SCC);
        inst
    }
}

/// The 32-bit registers of a tuple.
pub fn dwords(func: &Function, tuple: Reg) -> Vec<Reg> {
    match func.bits_of(tuple) / 32 {
        0 | 1 => vec![tuple],
        count => (0..count).map(|index| tuple.sub(amdgpu::regs::channels(index, 1))).collect(),
    }
}

pub fn add_live_in_everywhere(func: &mut Function, regs: &[Reg]) {
    for block in func.block_list() {
        regs.iter().for_each(|&reg| func[block].add_live_in(reg));
        func[block].sort_live_ins();
    }
}
