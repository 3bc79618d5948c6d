//! What building a graph asks of the target, and the terms in which the two speak of calls.

use ir::{CallingConv, ValueId};
use mir::RegClass;
use rustc_hash::FxHashSet;

use crate::prelude::*;

/// The attributes of an argument or a result that say how it is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passing {
    pub extension: Extension,
    /// `inreg`.
    pub is_in_reg: bool,
    /// `sret`.
    pub holds_result: bool,
    /// The size and alignment of what a `byval` pointer stands for.
    pub copied: Option<(u64, u64)>,
}

impl Passing {
    pub const PLAIN: Passing =
        Passing { extension: Extension::Any, is_in_reg: false, holds_result: false, copied: None };
}

/// The part of an argument or a result that takes one register.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub ty: Ty,
    pub passing: Passing,
    /// The number of its argument, unless it is a result or the address for one.
    pub argument: Option<usize>,
    /// It is the first piece of a scalar or a vector.
    pub is_first: bool,
}

/// One argument of a call.
#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Value,
    pub ty: ir::TypeId,
    pub passing: Passing,
}

pub struct Call {
    pub inst: ValueId,
    pub convention: CallingConv,
    pub chain: Value,
    pub callee: Value,
    pub arguments: Vec<Argument>,
    pub pieces: Vec<(Piece, Value)>,
    pub results: Vec<Piece>,
    /// The convergence token.
    pub token: Option<Value>,
    pub is_variadic: bool,
    /// It may be a tail call. The target clears this if it makes none.
    pub is_tail: bool,
}

/// An intrinsic that calls its first operand.
pub struct Forwarding {
    pub convention: CallingConv,
    /// The operands that are arguments, in their order.
    pub arguments: Vec<usize>,
    pub never_returns: bool,
}

pub trait Hooks {
    fn register_class(&self, d: &Dag, ty: Ty, is_divergent: bool) -> RegClass;
    /// Whether a divergent value crosses blocks in a register for uniform ones all the same. `plain` is for the
    /// target to remember the function's values that do not.
    fn needs_uniform_register(&self, d: &Dag, value: ValueId, plain: &mut FxHashSet<ValueId>) -> bool;

    fn returns_in_registers(&self, d: &Dag, convention: CallingConv, pieces: &[Piece]) -> Result<bool>;
    /// The chain after the function's arguments have arrived, and the value of each piece.
    fn receive(&self, at: At, pieces: &[Piece]) -> Result<(Value, Vec<Value>)>;
    /// The node that returns from the function.
    fn leave(&self, at: At, chain: Value, pieces: &[(Piece, Value)]) -> Result<Value>;
    /// The chain after a call, and the value of each piece of its result.
    fn call(&self, at: At, call: &mut Call) -> Result<(Value, Vec<Value>)>;
    /// Whether the intrinsic is one of the target's.
    fn is_own(&self, intrinsic: Intrinsic) -> bool;
    fn forwarding(&self, intrinsic: Intrinsic, operand_count: usize) -> Option<Forwarding>;

    /// What the node of an intrinsic holds after its arguments.
    fn extra_operands(&self, at: At, call: ValueId, intrinsic: Intrinsic) -> Vec<Value>;
    /// Whether a pointer keeps its bits when cast from one address space to another.
    fn cast_keeps_bits(&self, from: u32, to: u32) -> bool;
    /// Whether the frame, as it is so far, needs a stack pointer of a greater alignment.
    fn realigns_stack(&self, d: &Dag) -> bool;
}
