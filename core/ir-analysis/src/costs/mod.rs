//! What instructions cost, and what the target can do for nothing. `opt -passes='print<cost-model>'` prints the same.
//!
//! A cost counts simple instructions. The target prices what it knows, and the rest follows from what is legal.

mod arithmetic;
mod casts;
mod intrinsics;
mod memory;
mod vectors;

use std::rc::Rc;

use ir::{GlobalId, Intrinsic, Module, Op, TypeId, ValueId};
pub use vectors::Shuffle;

use crate::Context;
use crate::legality::{Legality, ValueType};

pub type Cost = u64;

pub const FREE: Cost = 0;
pub const BASIC: Cost = 1;
/// About that of a division on a CPU.
pub(crate) const EXPENSIVE: Cost = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostKind {
    Throughput,
    Latency,
    Size,
    SizeAndLatency,
}

/// `global + base + scale * index + offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressMode {
    pub has_global: bool,
    pub has_base: bool,
    pub scale: i64,
    pub offset: i64,
}

/// The address space of an access of which nothing is known.
pub const UNKNOWN_SPACE: u32 = u32::MAX;

/// The target's answers.
pub trait Hooks {
    fn legality(&self) -> &'static Legality;

    /// `accessed` may be `void`.
    fn is_legal_address(&self, ir: &Module, mode: AddressMode, accessed: TypeId, space: u32) -> bool;

    /// The argument of a target intrinsic that takes an addressing mode. The call's type counts as the accessed one.
    fn address_argument(&self, intrinsic: Intrinsic) -> Option<usize>;

    /// `None` if an access of so many bits cannot have this alignment. Else a rank of its speed, in which 0 is slow.
    fn misaligned_speed(&self, bits: u32, space: u32, align: u64) -> Option<u32>;

    /// The most bits that one load or store should move.
    fn widest_access(&self, space: u32) -> u32;

    fn is_legal_add_immediate(&self, _value: i64) -> bool {
        true
    }

    fn is_legal_compare_immediate(&self, _value: i64) -> bool {
        true
    }

    /// Between IR integers of these widths, or vectors of them.
    fn is_free_truncation(&self, from_bits: u32, to_bits: u32) -> bool;
    fn is_free_zero_extension(&self, from_bits: u32, to_bits: u32) -> bool;

    /// The same in the selection DAG, where the answers differ.
    fn is_free_node_truncation(&self, from: ValueType, to: ValueType) -> bool;
    fn is_free_node_zero_extension(&self, from: ValueType, to: ValueType) -> bool;

    /// Whether the cast keeps every bit.
    fn is_idle_space_cast(&self, from: u32, to: u32) -> bool;
    fn is_free_space_cast(&self, from: u32, to: u32) -> bool;

    /// Each of these gives `None` to leave the price to the general rules.
    fn arithmetic_cost(&self, costs: &Costs, op: Op, ty: ValueType, inst: Option<ValueId>) -> Option<Cost>;
    fn intrinsic_cost(&self, costs: &Costs, intrinsic: Intrinsic, result: ValueType, is_real: bool) -> Option<Cost>;
    /// Of reading or writing one lane, which is `None` if it is not constant.
    fn lane_cost(&self, vector: ValueType, lane: Option<u32>) -> Option<Cost>;
    fn shuffle_cost(&self, shape: Shuffle, source: ValueType, result_lanes: u32, mask: &[Option<u32>]) -> Option<Cost>;
    fn access_cost(&self, ty: ValueType, space: u32) -> Option<Cost>;
    /// Of a `br`, `switch` or `ret` with so many successors.
    fn flow_cost(&self, kind: CostKind, op: Op, successors: usize) -> Cost;
}

/// One kind of cost in one function. It is cheap to make.
pub struct Costs<'a> {
    pub ir: &'a Module,
    pub function: GlobalId,
    pub kind: CostKind,
    pub target: Rc<dyn Hooks>,
    pub legality: &'static Legality,
}

impl<'a> Costs<'a> {
    pub fn new(ir: &'a Module, function: GlobalId, cx: &Context, kind: CostKind) -> Costs<'a> {
        let target = cx.hooks::<dyn Hooks>();
        Costs { ir, function, kind, legality: target.legality(), target }
    }

    /// The cost of an instruction that stands in a function.
    pub fn of(ir: &Module, inst: ValueId, cx: &Context, kind: CostKind) -> Cost {
        Costs::new(ir, ir[ir[inst].parent].function, cx, kind).instruction(inst)
    }

    fn value_type(&self, value: ValueId) -> ValueType {
        ValueType::of(self.ir, self.ir.value_type(value))
    }

    pub fn instruction(&self, inst: ValueId) -> Cost {
        let (ir, data) = (self.ir, &self.ir[inst]);
        let ty = self.value_type(inst);
        let lane = |index: usize| ir.as_uint(data.operands[index]).and_then(|lane| u32::try_from(lane).ok());
        let counts_throughput = self.kind == CostKind::Throughput;
        match data.op {
            op if op.is_call() => self.call(inst),
            op if op.is_binary() || op == Op::FNeg => self.arithmetic_on(op, ty, Some(inst)),
            op if op.is_cast() => self.cast_instruction(inst),
            Op::Br | Op::Switch | Op::Ret => self.target.flow_cost(self.kind, data.op, data.blocks.len()),
            Op::Phi => self.phi(),
            Op::Freeze | Op::ExtractValue => FREE,
            Op::InsertValue if counts_throughput => FREE,
            Op::Alloca if ir.is_entry(data.parent) && ir.as_int(data.operands[0]).is_some() => FREE,
            Op::GetElementPtr => self.gep_instruction(inst),
            Op::Load | Op::Store => self.access_instruction(inst),
            Op::Select => self.select_instruction(inst),
            Op::ICmp | Op::FCmp => self.compare_on(self.value_type(data.operands[0])),
            Op::InsertElement => self.lane(ty, lane(2)),
            Op::ExtractElement => self.lane(self.value_type(data.operands[0]), lane(1)),
            Op::ShuffleVector => self.shuffle_instruction(inst),
            _ => BASIC,
        }
    }

    pub fn phi(&self) -> Cost {
        if self.kind == CostKind::Throughput { BASIC } else { FREE }
    }

    /// How many pieces of which legal type.
    pub fn pieces(&self, ty: ValueType) -> (Cost, ValueType) {
        let (count, piece) = self.legality.pieces(ty);
        (count.into(), piece)
    }
}
