//! What nearly every file of the AMDGPU crates needs: `use crate::prelude::*`.

pub use amdgpu_facts::{
    ClassFlags, Feature, InstFlags as Family, Name, OperandType, Traits as OpTraits, class, facts, forms, op, reg, sub,
};
pub use mir::{
    Arrange, At, Block, DebugLoc, Emitter, Error, Flag, FrameIndex, Function, Inst, InstData, InstFlags, LaneMask,
    NewInst, OpRef, Opcode, Operand, Pos, Properties, Reg, RegClass, RegFlags, RegPart, RegSet, Result, SubReg, build,
    ops,
};

pub use crate::fault::Fault;
pub use crate::frame_shape::FrameShape;
pub use crate::info::{Convention, FunctionInfo, GcnFunction};
pub use crate::inst::{EmitterRules, InstKind, InstRules, NamedOperands, OpcodeRules, OperandRules, Reshape};
pub use crate::regs::{Bank, ClassKind, FunctionRegs, PhysReg, Wave};
pub use crate::subtarget::{Series, Subtarget};
pub use crate::target::Gcn;
