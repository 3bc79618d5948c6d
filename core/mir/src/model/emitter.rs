//! Writing a run of instructions in the place of one.

use std::ops::{Deref, DerefMut};

use crate::{
    At, Block, FrameIndex, Function, Inst, NewInst, Opcode, Operand, Pos, Reg, RegClass, RegPart, SubReg, build, op,
};

/// An array of operands from registers, integers, blocks, sub-register indices and other operands.
#[macro_export]
macro_rules! ops {
    ($($operand:expr),* $(,)?) => {
        [$($crate::Operand::from($operand)),*]
    };
}

macro_rules! operand_from {
    ($($type:ty => $make:expr;)*) => {$(
        impl From<$type> for Operand {
            fn from(value: $type) -> Operand {
                $make(value)
            }
        }
    )*};
}

operand_from! {
    i64 => Operand::Imm;
    i32 => |value: i32| Operand::Imm(value.into());
    u32 => |value: u32| Operand::Imm(value.into());
    SubReg => |index: SubReg| Operand::Imm(index.0.into());
    Block => Operand::Block;
    FrameIndex => Operand::Frame;
}

/// Emits instructions one after another at a position, all derived from one origin. It stands in for the function.
pub struct Emitter<'f> {
    func: &'f mut Function,
    pub at: Pos,
    pub origin: Inst,
}

impl Function {
    /// An emitter just before `origin`.
    pub fn emitter(&mut self, origin: Inst) -> Emitter<'_> {
        self.emitter_at(origin, origin)
    }

    pub fn emitter_at(&mut self, at: impl Into<At>, origin: Inst) -> Emitter<'_> {
        Emitter { at: self.position(at), func: self, origin }
    }
}

impl Emitter<'_> {
    /// Operand `index` of the origin.
    pub fn source(&self, index: usize) -> Operand {
        self.func[self.origin].op(index)
    }

    pub fn add(&mut self, new: NewInst) -> Inst {
        self.func.emit(self.at, new.derived_from(self.origin))
    }

    /// `result = opcode inputs`.
    pub fn put(
        &mut self,
        opcode: Opcode,
        result: impl Into<RegPart>,
        inputs: impl IntoIterator<Item = Operand>,
    ) -> Inst {
        self.add(build(opcode).def(result).ops(inputs))
    }

    /// An instruction with just these operands.
    pub fn put_bare(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Inst {
        self.add(build(opcode).ops(operands))
    }

    /// [`put`](Self::put) into a new register of `class`.
    pub fn value(&mut self, class: RegClass, opcode: Opcode, inputs: impl IntoIterator<Item = Operand>) -> Reg {
        let result = self.func.new_reg(class);
        self.put(opcode, result, inputs);
        result
    }

    /// `result = REG_SEQUENCE` of these values at these indices.
    pub fn sequence<T: Into<Operand>>(&mut self, result: Reg, parts: impl IntoIterator<Item = (T, SubReg)>) -> Inst {
        self.put(op::REG_SEQUENCE, result, parts.into_iter().flat_map(|(value, index)| [value.into(), index.into()]))
    }

    /// New registers of one class, numbered in this order.
    pub fn new_regs<const N: usize>(&mut self, class: RegClass) -> [Reg; N] {
        std::array::from_fn(|_| self.func.new_reg(class))
    }
}

impl Deref for Emitter<'_> {
    type Target = Function;
    fn deref(&self) -> &Function {
        self.func
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.func
    }
}
