//! Rules for putting vectors together, taking them apart and rearranging them, and for bitcasts.
//!
//! No shuffle is an instruction on a GPU, so there are no rules that would make one only because it is.

mod bitcasts;
mod building;
mod concatenation;
mod gathering;
mod insertion;
mod lane_loads;
mod lanes;
mod lanewise;
mod shuffle_forms;
mod shuffles;
mod subvector_insertion;
mod subvectors;

use crate::prelude::*;

type Mask = Vec<Option<u32>>;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Bitcast => bitcasts::RULES,
        Op::BuildVector => building::RULES,
        Op::ConcatVectors => concatenation::RULES,
        Op::ExtractSubvector => subvectors::RULES,
        Op::ExtractVectorElt => lanes::RULES,
        Op::InsertSubvector => subvector_insertion::RULES,
        Op::InsertVectorElt => insertion::RULES,
        Op::ScalarToVector => rules![building::truncate_first_lane],
        Op::VectorShuffle => shuffles::RULES,
        Op::VecreduceSeqFadd | Op::VecreduceSeqFmul => &[],
        _ if op.is_reduction() => rules![lanewise::simplify_reduction],
        _ => &[],
    }
}

fn undef_of_undefs(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let count = if matches!(d.op(node), Op::ExtractSubvector | Op::ExtractVectorElt) { 1 } else { usize::MAX };
    d.args(node).iter().take(count).all(|&arg| d.is_undef(arg)).then(|| d.at(node).undef(d.ty(node)))
}

/// Putting in something undefined changes nothing, but `undef` may not become poison.
fn insert_nothing(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [vector, part]) = (c.d, c.d.first_args(node));
    match d.op(part) {
        Op::Poison => Some(vector),
        Op::Undef if d.op(vector) == Op::Undef => Some(vector),
        Op::Undef => Some(d.at(node).freeze(vector)),
        _ => None,
    }
}

/// Insertions of lanes or of subvectors go in rising order.
fn order_insertions(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, ty) = (c.d, c.d.op(node), c.d.ty(node));
    let [inner, part, index] = d.first_args(node);
    let [vector, other_part, other_index] = d.as_op(inner, op)?;
    let are_alike = op == Op::InsertVectorElt || d.ty(part) == d.ty(other_part);
    if !d.has_one_use(inner) || !are_alike || d.u64(index)? >= d.u64(other_index)? {
        return None;
    }
    let first = d.at(node).node(op, ty, [vector, part, index]);
    c.revisit(first);
    Some(d.at(inner).node(op, ty, [first, other_part, other_index]))
}

fn simplify_by_lanes(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_lanes(node.into()).then_some(node.into())
}

/// The operand in this slot, as the number of a lane.
fn index(d: &Dag, node: impl Into<Node>, slot: usize) -> Option<u32> {
    Some(d.int(d.arg(node, slot))?.limited(u32::MAX))
}

/// The vector and the lane, for an extraction with a constant index.
fn as_lane(d: &Dag, value: Value) -> Option<(Value, u32)> {
    let [vector] = d.as_op(value, Op::ExtractVectorElt)?;
    Some((vector, index(d, value, 1)?))
}

/// A set of the lanes of a vector.
fn lane_set(ty: Ty, lanes: impl IntoIterator<Item = u32>) -> Int {
    crate::known::lanes_at(ty.lane_count(), lanes.into_iter())
}

fn lanes_are_zero(d: &Dag, vector: Value, lanes: &Int) -> bool {
    d.probe(vector).in_lanes(lanes.clone()).bits().zero.is_all_ones()
}

fn lanes_are_never_poison(d: &Dag, vector: Value, lanes: &Int) -> bool {
    d.probe(vector).in_lanes(lanes.clone()).is_never(Taint::Poison)
}

/// A lane of whole dwords is a register of its own.
fn lanes_come_free(ty: Ty) -> bool {
    ty.scalar_bits().is_multiple_of(32)
}

fn subvector_comes_free(d: &Dag, ty: Ty, first: u32) -> bool {
    first == 0 && d.legal.is_native_or_custom(Op::ExtractSubvector, ty)
}

/// Whether the target has the operation in any way.
fn is_supported(d: &Dag, op: Op, ty: Ty) -> bool {
    matches!(d.legal.outcome(op, ty), Action::Legal | Action::Custom | Action::Promote)
}

/// Two operands and one result.
fn is_plain_binary(d: &Dag, value: Value) -> bool {
    d.op(value).is_binary() && d.result_count(value) == 1
}
