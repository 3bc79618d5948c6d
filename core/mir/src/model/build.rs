//! Making instructions.
//!
//! A [`NewInst`] is a plain value, so its operands can be read from the function in the same expression:
//!
//! ```text
//! let lane = func.emit_for(copy, build(V_READFIRSTLANE_B32).def(scalar).op(func[copy].op(1)));
//! ```

use smallvec::SmallVec;

use crate::{
    At, Block, DebugLoc, FrameIndex, Function, Inst, InstData, InstFlags, MemOperand, Opcode, Operand, Reg, RegFlags,
    RegPart, SubReg,
};

/// An instruction that is being put together. The descriptor's implicit operands are added for you.
#[must_use = "pass it to Function::emit"]
#[derive(Clone)]
pub struct NewInst {
    opcode: Opcode,
    operands: SmallVec<[Operand; 6]>,
    flags: InstFlags,
    mems: Vec<MemOperand>,
    loc: Option<DebugLoc>,
    origins: SmallVec<[Inst; 2]>,
    loc_from: Option<Inst>,
    implicits: bool,
}

pub fn build(opcode: Opcode) -> NewInst {
    let (operands, origins) = (SmallVec::new(), SmallVec::new());
    NewInst {
        opcode,
        operands,
        flags: InstFlags::empty(),
        mems: Vec::new(),
        loc: None,
        origins,
        loc_from: None,
        implicits: true,
    }
}

impl NewInst {
    /// Adds an operand as it is, with its flags but without its tie.
    pub fn op(mut self, operand: impl Into<Operand>) -> NewInst {
        self.operands.push(operand.into());
        self
    }

    pub fn ops(mut self, operands: impl IntoIterator<Item = Operand>) -> NewInst {
        self.operands.extend(operands);
        self
    }

    pub fn def(self, part: impl Into<RegPart>) -> NewInst {
        self.reg_with(part, RegFlags::DEF)
    }

    pub fn dead_def(self, part: impl Into<RegPart>) -> NewInst {
        self.reg_with(part, RegFlags::DEF | RegFlags::DEAD)
    }

    /// Adds a use.
    pub fn reg(self, part: impl Into<RegPart>) -> NewInst {
        self.reg_with(part, RegFlags::NONE)
    }

    pub fn killed(self, part: impl Into<RegPart>) -> NewInst {
        self.reg_with(part, RegFlags::KILL)
    }

    pub fn reg_with(self, part: impl Into<RegPart>, flags: RegFlags) -> NewInst {
        self.op(Operand::from(part.into()).with(flags))
    }

    pub fn implicit_use(self, reg: Reg) -> NewInst {
        self.reg_with(reg, RegFlags::IMPLICIT)
    }

    pub fn implicit_def(self, reg: Reg) -> NewInst {
        self.reg_with(reg, RegFlags::IMPLICIT_DEF)
    }

    pub fn imm(self, value: i64) -> NewInst {
        self.op(Operand::Imm(value))
    }

    /// Adds a sub-register index as an immediate.
    pub fn sub_index(self, sub: SubReg) -> NewInst {
        self.imm(sub.0.into())
    }

    pub fn block(self, block: Block) -> NewInst {
        self.op(Operand::Block(block))
    }

    pub fn frame(self, index: FrameIndex) -> NewInst {
        self.op(Operand::Frame(index))
    }

    pub fn mem(mut self, mem: MemOperand) -> NewInst {
        self.mems.push(mem);
        self
    }

    pub fn mems(mut self, mems: &[MemOperand]) -> NewInst {
        self.mems.extend_from_slice(mems);
        self
    }

    pub fn flags(mut self, flags: InstFlags) -> NewInst {
        self.flags |= flags;
        self
    }

    /// Applies `more` if `condition` holds.
    pub fn when(self, condition: bool, more: impl FnOnce(NewInst) -> NewInst) -> NewInst {
        if condition { more(self) } else { self }
    }

    /// Leaves out the descriptor's implicit operands.
    pub(crate) fn without_implicits(mut self) -> NewInst {
        self.implicits = false;
        self
    }

    /// Sets the debug location, whatever the instruction is derived from.
    pub fn loc(mut self, loc: DebugLoc) -> NewInst {
        self.loc = Some(loc);
        self
    }

    /// Records where this instruction came from, and takes the debug location from the first one so named.
    pub fn derived_from(mut self, origin: Inst) -> NewInst {
        self.loc_from.get_or_insert(origin);
        self.because_of(origin)
    }

    /// Records where this instruction came from, without taking its debug location.
    pub fn because_of(mut self, origin: Inst) -> NewInst {
        if !self.origins.contains(&origin) {
            self.origins.push(origin);
        }
        self
    }
}

impl Function {
    /// Makes an instruction and inserts it at a position, or before an instruction.
    pub fn emit(&mut self, at: impl Into<At>, new: NewInst) -> Inst {
        self.make(Some(at.into()), new)
    }

    /// Makes an instruction that is derived from `origin`, just before it.
    pub fn emit_for(&mut self, origin: Inst, new: NewInst) -> Inst {
        self.emit(origin, new.derived_from(origin))
    }

    /// Makes an instruction that is in no block yet.
    pub fn create(&mut self, new: NewInst) -> Inst {
        self.make(None, new)
    }

    fn make(&mut self, at: Option<At>, new: NewInst) -> Inst {
        let mut data = InstData::new(self.facts, new.opcode);
        data.operands
            .reserve_exact(new.operands.len() + data.desc.implicit_defs().len() + data.desc.implicit_uses().len());
        data.loc = new.loc.unwrap_or_else(|| new.loc_from.and_then(|origin| self[origin].loc));
        data.span = new.origins.iter().find_map(|&origin| self[origin].span);
        (data.flags, data.mems, data.origins) = (new.flags, new.mems, new.origins);
        let inst = self.insts.push(data);
        if let Some(at) = at {
            self.insert(at, inst);
        }
        if new.implicits {
            self.add_descriptor_implicits(inst);
        }
        for operand in new.operands {
            self.add_operand(inst, operand);
        }
        inst
    }

    /// A copy of one instruction, in no block yet, with `origin` as its origin.
    pub fn duplicate(&mut self, origin: Inst) -> Inst {
        let mut data = self[origin].clone();
        (data.block, data.prev, data.next, data.joins_prev, data.joins_next) = (None, None, None, false, false);
        (data.properties, data.asm_flags, data.origins) = (data.desc.flags(), 0, smallvec::smallvec![origin]);
        if let Some(extras) = &mut data.extras {
            extras.debug_number = 0;
        }
        for operand in &mut data.operands {
            if let Operand::Reg(operand) = operand {
                operand.node = 0;
            }
        }
        self.insts.push(data)
    }

    /// Inserts a copy of an instruction with the rest of its bundle, and returns the first.
    pub fn emit_duplicate(&mut self, at: impl Into<At>, origin: Inst) -> Inst {
        let at = self.position(at);
        let rest: Vec<Inst> = self.bundle(origin).skip(1).collect();
        let first = self.duplicate(origin);
        self.insert(at, first);
        for member in rest {
            let copy = self.duplicate(member);
            self.insert(at, copy);
            self.bundle_with_prev(copy);
        }
        first
    }
}
