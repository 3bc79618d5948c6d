//! Nodes without operands. They belong to no instruction.

use ir_analysis::legality::TypeAction;
use mir::{Block, FrameIndex, Reg};

use crate::Loc;
use crate::prelude::*;

impl At<'_> {
    pub fn leaf(self, op: Op, ty: Ty, data: Data) -> Value {
        self.d.intern(op, &[ty], &[], data, Flags::empty(), Loc::default()).into()
    }

    pub fn undef(self, ty: Ty) -> Value {
        self.leaf(Op::Undef, ty, Data::None)
    }

    pub fn poison(self, ty: Ty) -> Value {
        self.leaf(Op::Poison, ty, Data::None)
    }

    /// A number, cut to the width of an element. In a vector, every lane has it.
    pub fn int(self, ty: Ty, number: impl Into<i128>) -> Value {
        self.constant(ty, &Int::new(ty.scalar_bits(), number))
    }

    pub fn constant(self, ty: Ty, number: &Int) -> Value {
        self.int_leaves(Op::Constant, ty, number, Data::Int)
    }

    pub(crate) fn opaque_constant(self, ty: Ty, number: &Int) -> Value {
        self.int_leaves(Op::Constant, ty, number, Data::OpaqueInt)
    }

    /// A number that stays an immediate.
    pub fn target_int(self, ty: Ty, number: impl Into<i128>) -> Value {
        self.target_constant(ty, &Int::new(ty.scalar_bits(), number))
    }

    pub fn target_constant(self, ty: Ty, number: &Int) -> Value {
        self.int_leaves(Op::TargetConstant, ty, number, Data::Int)
    }

    /// The lanes of a vector are as wide as a register for them would be.
    fn int_leaves(self, op: Op, ty: Ty, number: &Int, data: fn(Int) -> Data) -> Value {
        if !ty.is_vector() {
            return self.leaf(op, ty, data(number.clone()));
        }
        let lane = match self.d.legal.conversion(ty.element()) {
            (TypeAction::PromoteInteger, wider) => wider,
            _ => ty.element(),
        };
        self.splat(ty, self.leaf(op, lane, data(number.zext(lane.width()))))
    }

    pub fn zero(self, ty: Ty) -> Value {
        self.int(ty, 0)
    }

    pub fn all_ones(self, ty: Ty) -> Value {
        self.int(ty, -1)
    }

    /// The number of a lane.
    pub fn index(self, lane: u32) -> Value {
        self.int(Ty::I32, lane)
    }

    /// An amount by which to shift a value of this type.
    pub(crate) fn shift_amount(self, shifted: Ty, amount: u32) -> Value {
        self.int(self.d.shift_type(shifted), amount)
    }

    pub fn float_constant(self, ty: Ty, number: Float) -> Value {
        let lane = self.leaf(Op::ConstantFP, ty.element(), Data::Float(number));
        if ty.is_vector() { self.splat(ty, lane) } else { lane }
    }

    /// The nearest number of this type.
    pub fn float(self, ty: Ty, number: f64) -> Value {
        self.float_constant(ty, Float::from_f64(ty.float_kind().unwrap_or(ir::FloatKind::Double), number))
    }

    pub fn type_name(self, ty: Ty) -> Value {
        self.leaf(Op::ValueType, Ty::OTHER, Data::Type(ty))
    }

    pub fn cond(self, cond: Cond) -> Value {
        self.leaf(Op::Condcode, Ty::OTHER, Data::Cond(cond))
    }

    pub fn register(self, ty: Ty, reg: Reg) -> Value {
        self.leaf(Op::Register, ty, Data::Reg(reg))
    }

    pub fn block(self, block: Block) -> Value {
        self.leaf(Op::BasicBlock, Ty::OTHER, Data::Block(block))
    }

    pub fn frame_index(self, ty: Ty, index: FrameIndex) -> Value {
        self.leaf(Op::FrameIndex, ty, Data::Frame(index))
    }
}
