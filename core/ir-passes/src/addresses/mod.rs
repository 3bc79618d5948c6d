//! Passes that let neighbouring addresses and sums share work.

pub mod constant_offsets;
pub mod reassociate;
pub mod strength;

use std::hash::Hash;

use ir_analysis::costs::{CostKind, Costs, FREE};

use crate::prelude::*;

/// The operands of an instruction with this opcode. A constant expression does not count.
fn operands_of<const N: usize>(ir: &Module, value: ValueId, op: Op) -> Option<[ValueId; N]> {
    ir.instruction(value)?;
    ir.as_op(value, op)
}

/// An index of a `getelementptr` that counts elements, as opposed to one that names a field.
#[derive(Clone, Copy)]
struct Subscript {
    /// Its number among the operands.
    position: usize,
    stride: u64,
}

fn subscripts(ir: &Module, gep: ValueId) -> Vec<Subscript> {
    let steps = ir.operation(gep).into_iter().flat_map(|gep| ir.gep_steps(gep));
    let counting = |(position, step)| match step {
        ir::GepStep::Scaled { stride, .. } => Some(Subscript { position, stride }),
        ir::GepStep::Field(_) => None,
    };
    (1..).zip(steps).filter_map(counting).collect()
}

/// The type that a `getelementptr` has reached after the operand at `position`.
fn type_reached(ir: &Module, gep: ValueId, position: usize) -> TypeId {
    let mut members = ir[gep].operands.iter().take(position + 1).skip(2).map(|&index| ir.as_uint(index).unwrap_or(0));
    let source = ir[gep].source_type();
    source.and_then(|source| members.try_fold(source, |ty, member| ir.member_type(ty, member))).unwrap_or(TypeId::VOID)
}

fn element_type(ir: &Module, gep: ValueId) -> TypeId {
    type_reached(ir, gep, ir[gep].operands.len())
}

/// Whether a load or a store can compute this `getelementptr` by itself.
fn is_free_address(ir: &Module, gep: ValueId, cx: &Context) -> bool {
    let costs = Costs::new(ir, ir[ir[gep].parent].function, cx, CostKind::SizeAndLatency);
    ir.operation(gep).is_some_and(|gep| costs.gep(gep, None) == FREE)
}

/// The reachable instructions, each after all that dominate it.
fn in_dominance_order(ir: &Module, dominators: &Dominators) -> Vec<ValueId> {
    dominators.pre_order().into_iter().flat_map(|block| ir.insts(block)).collect()
}

/// What a walk [down the dominator tree](in_dominance_order) has passed, by key.
struct Passed<K, T = ()>(FxHashMap<K, Vec<(ValueId, T)>>);

impl<K, T> Default for Passed<K, T> {
    fn default() -> Self {
        Passed(FxHashMap::default())
    }
}

impl<K: Eq + Hash, T> Passed<K, T> {
    /// The entries under `key`, the nearest last, less those at the end whose part of the tree the walk has left.
    fn above(&mut self, key: K, ir: &Module, dominators: &Dominators, place: ValueId) -> &mut Vec<(ValueId, T)> {
        let entries = self.0.entry(key).or_default();
        let is_left = |inst| ir.block_of(inst).is_none_or(|block| !dominators.dominates(block, ir[place].parent));
        while entries.pop_if(|(inst, _)| is_left(*inst)).is_some() {}
        entries
    }
}
