//! What instruction selection takes as legal, and what it does with the rest.
//!
//! The answers are generated facts. They cover the *listed* types; `conversion.rs` has the rules for all others.

mod conversion;
#[rustfmt::skip]
mod node_op;
mod table;
mod value_type;

pub use conversion::{Breakdown, TypeAction};
use ir::Op;
use rustc_hash::FxHashMap;
pub use table::Rules;
pub use value_type::{Scalar, ValueType};

/// What a node of the selection DAG does: an operation that every target has, one of the target's own, or an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeOp(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Legal,
    /// It is done in [another type](Legality::promoted_type).
    Promote,
    Expand,
    LibraryCall,
    /// The target has a rule of its own.
    Custom,
}

impl Action {
    fn from_cell(cell: u16) -> Action {
        [Action::Legal, Action::Promote, Action::Expand, Action::LibraryCall, Action::Custom][usize::from(cell & 7)]
    }
}

/// What a load puts in the bits that memory does not give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    Any,
    Sign,
    Zero,
}

/// The cells that each listed type has.
#[derive(Clone, Copy)]
enum TypeCell {
    /// One more than the number of its register class, or 0.
    Class,
    Action,
    Next,
    Register,
    RegisterCount,
}

const TYPE_CELLS: usize = 5;

/// The tables with a cell for each pair of a value's type and a type in memory.
#[derive(Clone, Copy)]
enum Transfer {
    Load,
    Store,
}

/// The answers for one subtarget.
#[derive(PartialEq)]
pub struct Legality {
    types: Vec<ValueType>,
    rows: FxHashMap<ValueType, usize>,
    /// Those of each type, a mark for each operation, one for each operation and type, and then each [`Transfer`].
    cells: Vec<u16>,
}

impl Legality {
    fn row(&self, ty: ValueType) -> Option<usize> {
        self.rows.get(&ty).copied()
    }

    fn type_cell(&self, ty: ValueType, cell: TypeCell) -> Option<usize> {
        Some(self.cells[self.row(ty)? * TYPE_CELLS + cell as usize].into())
    }

    fn marks_start(&self) -> usize {
        self.types.len() * TYPE_CELLS
    }

    fn operation_start(&self, op: usize) -> usize {
        self.marks_start() + node_op::NAMES.len() + op * self.types.len()
    }

    fn transfer_start(&self, table: usize) -> usize {
        self.operation_start(node_op::NAMES.len()) + table * self.types.len().pow(2)
    }

    fn operation_cell(&self, op: NodeOp, ty: ValueType) -> Option<u16> {
        Some(self.cells[self.operation_start(op.generic_index()?) + self.row(ty)?])
    }

    fn transfer_action(&self, table: Transfer, value: ValueType, memory: ValueType, nibble: u16) -> Action {
        let (Some(value), Some(memory)) = (self.row(value), self.row(memory)) else { return Action::Expand };
        let cell = self.cells[self.transfer_start(table as usize) + value * self.types.len() + memory];
        Action::from_cell(cell >> (4 * nibble))
    }

    /// Whether the tables have a row for it. LLVM calls such a type simple.
    pub fn is_listed(&self, ty: ValueType) -> bool {
        self.rows.contains_key(&ty)
    }

    /// In LLVM's order, which decides searches for a wider type.
    pub fn listed_types(&self) -> &[ValueType] {
        &self.types
    }

    /// The number of the register class that holds a legal type, before divergence is taken into account.
    pub fn class_number(&self, ty: ValueType) -> Option<usize> {
        self.type_cell(ty, TypeCell::Class)?.checked_sub(1)
    }

    pub fn is_legal(&self, ty: ValueType) -> bool {
        self.class_number(ty).is_some()
    }

    /// Whether the target's own combiner wants to see such nodes.
    pub fn target_combines(&self, op: NodeOp) -> bool {
        op.generic_index().is_none_or(|index| self.cells[self.marks_start() + index] != 0)
    }

    pub fn action(&self, op: NodeOp, ty: ValueType) -> Action {
        if op.generic_index().is_none() && self.is_listed(ty) {
            return if op == NodeOp::ArithFence { Action::Legal } else { Action::Custom };
        }
        self.operation_cell(op, ty).map_or(Action::Expand, Action::from_cell)
    }

    /// The action on a legal type or a chain. On any other type it counts as expanded.
    pub fn outcome(&self, op: NodeOp, ty: ValueType) -> Action {
        if ty == ValueType::OTHER || self.is_legal(ty) { self.action(op, ty) } else { Action::Expand }
    }

    pub fn is_native(&self, op: NodeOp, ty: ValueType) -> bool {
        self.outcome(op, ty) == Action::Legal
    }

    pub fn is_native_or_custom(&self, op: NodeOp, ty: ValueType) -> bool {
        matches!(self.outcome(op, ty), Action::Legal | Action::Custom)
    }

    pub fn is_native_or_promoted(&self, op: NodeOp, ty: ValueType) -> bool {
        matches!(self.outcome(op, ty), Action::Legal | Action::Promote)
    }

    pub fn is_expanded(&self, op: NodeOp, ty: ValueType) -> bool {
        self.outcome(op, ty) == Action::Expand
    }

    /// Where the action is to promote: the type that the target names, or else the next wider one that will do.
    pub fn promoted_type(&self, op: NodeOp, ty: ValueType) -> Option<ValueType> {
        let named = usize::from(self.operation_cell(op, ty)? >> 3);
        if named != 0 {
            return Some(self.types[named]);
        }
        self.types[self.row(ty)?..].iter().copied().find(|&wider| {
            wider.scalar_bits() > ty.scalar_bits() && self.is_legal(wider) && self.action(op, wider) != Action::Promote
        })
    }

    pub fn extending_load(&self, extension: Extension, value: ValueType, memory: ValueType) -> Action {
        self.transfer_action(Transfer::Load, value, memory, extension as u16)
    }

    pub fn truncating_store(&self, value: ValueType, memory: ValueType) -> Action {
        self.transfer_action(Transfer::Store, value, memory, 0)
    }
}

impl NodeOp {
    const TARGET: u32 = 1 << 16;
    const MACHINE: u32 = 2 << 16;
    /// Passes a value on, and hides it from reassociation. LLVM's dumps have no name for it, so the tables lack it.
    #[allow(non_upper_case_globals)]
    pub const ArithFence: NodeOp = NodeOp(Self::TARGET - 1);

    pub const fn target(number: u16) -> NodeOp {
        NodeOp(Self::TARGET | number as u32)
    }

    pub const fn machine(opcode: u16) -> NodeOp {
        NodeOp(Self::MACHINE | opcode as u32)
    }

    pub fn target_number(self) -> Option<u16> {
        (self.0 & Self::TARGET != 0).then_some(self.0 as u16)
    }

    pub fn machine_opcode(self) -> Option<u16> {
        (self.0 & Self::MACHINE != 0).then_some(self.0 as u16)
    }

    fn generic_index(self) -> Option<usize> {
        (self < Self::ArithFence).then_some(self.0 as usize)
    }

    /// The name of an operation that every target has.
    pub fn name(self) -> Option<&'static str> {
        Some(if self == Self::ArithFence { "arith_fence" } else { node_op::NAMES[self.generic_index()?] })
    }

    pub fn named(name: &str) -> Option<NodeOp> {
        node_op::NAMES.iter().position(|&known| known == name).map(|index| NodeOp(index as u32))
    }

    /// The node that stands for an instruction, if one kind does.
    pub fn of(op: Op) -> Option<NodeOp> {
        Some(match op {
            Op::FNeg => NodeOp::Fneg,
            Op::Freeze => NodeOp::Freeze,
            Op::Add => NodeOp::Add,
            Op::FAdd => NodeOp::Fadd,
            Op::Sub => NodeOp::Sub,
            Op::FSub => NodeOp::Fsub,
            Op::Mul => NodeOp::Mul,
            Op::FMul => NodeOp::Fmul,
            Op::UDiv => NodeOp::Udiv,
            Op::SDiv => NodeOp::Sdiv,
            Op::FDiv => NodeOp::Fdiv,
            Op::URem => NodeOp::Urem,
            Op::SRem => NodeOp::Srem,
            Op::FRem => NodeOp::Frem,
            Op::Shl => NodeOp::Shl,
            Op::LShr => NodeOp::Srl,
            Op::AShr => NodeOp::Sra,
            Op::And => NodeOp::And,
            Op::Or => NodeOp::Or,
            Op::Xor => NodeOp::Xor,
            Op::Trunc => NodeOp::Truncate,
            Op::ZExt => NodeOp::ZeroExtend,
            Op::SExt => NodeOp::SignExtend,
            Op::FpToUi => NodeOp::FpToUint,
            Op::FpToSi => NodeOp::FpToSint,
            Op::UiToFp => NodeOp::UintToFp,
            Op::SiToFp => NodeOp::SintToFp,
            Op::FpTrunc => NodeOp::FpRound,
            Op::FpExt => NodeOp::FpExtend,
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::BitCast => NodeOp::Bitcast,
            Op::AddrSpaceCast => NodeOp::Addrspacecast,
            Op::Load => NodeOp::Load,
            Op::Store => NodeOp::Store,
            Op::ICmp | Op::FCmp => NodeOp::Setcc,
            Op::Select => NodeOp::Select,
            Op::ExtractElement => NodeOp::ExtractVectorElt,
            Op::InsertElement => NodeOp::InsertVectorElt,
            Op::ShuffleVector => NodeOp::VectorShuffle,
            Op::ExtractValue | Op::InsertValue => NodeOp::MergeValues,
            _ => return None,
        })
    }
}
