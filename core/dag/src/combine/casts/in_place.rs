//! Rules for extensions within a register: `sign_extend_inreg`, and those of the low lanes of a vector.

use Extension::{Any, Sign, Zero};

use super::{Extend, in_vector, vector_extension};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    known_already,
    of_extension,
    sign_is_clear,
    simplify_by_bits,
    narrow_load,
    of_shift,
    of_load,
    of_swapped_bytes,
    of_extended_part,
];

/// The operand, and the type of the field at its bottom.
fn field(d: &Dag, node: Node) -> Option<(Value, Ty)> {
    Some((d.arg(node, 0), d.named_type(d.arg(node, 1))?))
}

fn known_already(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, (value, field)) = (c.d, c.d.at(node), c.d.ty(node), field(c.d, node)?);
    if d.is_undef(value) {
        return Some(at.zero(ty));
    }
    at.fold_constants(Op::SignExtendInreg, ty, d.args(node))
        .or_else(|| (d.significant_bits(value) <= field.scalar_bits()).then_some(value))
}

/// Another extension, from no less than the field, becomes one with the sign.
fn of_extension(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, (value, field)) = (c.d, c.d.at(node), c.d.ty(node), field(c.d, node)?);
    if let Some([source, name]) = d.as_op(value, Op::SignExtendInreg) {
        return (field.bits() < d.named_type(name)?.bits())
            .then(|| at.binary(Op::SignExtendInreg, source, d.arg(node, 1)));
    }
    let Extend { kind, narrow, .. } = Extend::of(c, value.node)?;
    let fits = match kind {
        Zero => d.ty(narrow).scalar_bits() == field.scalar_bits(),
        _ => d.significant_bits(narrow) <= field.scalar_bits(),
    };
    let op = if vector_extension(d.op(value)).is_some() { in_vector(Sign) } else { Op::SignExtend };
    (fits && c.allows(op, ty)).then(|| at.node(op, ty, [narrow]))
}

fn sign_is_clear(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (value, field)) = (c.d, field(c.d, node)?);
    d.known_bits(value).zero.bit(field.scalar_bits() - 1).then(|| d.at(node).zero_extend_in_place(value, field))
}

fn simplify_by_bits(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_bits(node.into()).then_some(node.into())
}

fn narrow_load(c: &Combiner, node: Node) -> Option<Value> {
    c.narrow_load(node)
}

/// sext_inreg (srl x, 24), i8 => sra x, 24
fn of_shift(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (value, field)) = (c.d, field(c.d, node)?);
    let [x, amount] = d.as_op(value, Op::Srl)?;
    let above = (d.ty(node).scalar_bits() - field.scalar_bits()).checked_sub(d.int(amount)?.limited(u32::MAX))?;
    (above < d.sign_bits(x)).then(|| d.at(node).sra(x, amount))
}

/// A load of just the field extends with the sign.
fn of_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, (value, field)) = (c.d, c.d.ty(node), field(c.d, node)?);
    let load = d.as_load(value).filter(|load| load.memory_ty == field)?;
    let is_free_to_change = !c.has_legal_operations() && load.mem.is_simple() && d.has_one_use(value);
    let is_allowed = match load.extension? {
        Any => is_free_to_change || d.loads_natively(Some(Sign), ty, field),
        Zero => is_free_to_change && d.loads_natively(Some(Sign), ty, field),
        Sign => false,
    };
    let new = is_allowed.then(|| d.at(node).extending_load(Sign, ty, load.chain, load.address, field, load.mem))?;
    c.replace(node, [new]);
    c.replace(value, [new, new.result(1)]);
    Some(node.into())
}

fn of_swapped_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (value, field)) = (c.d, field(c.d, node)?);
    d.as_op::<2>(value, Op::Or).filter(|_| field.scalar_bits() <= 16)?;
    Some(d.at(node).binary(Op::SignExtendInreg, c.as_low_byte_swap(value.node)?, d.arg(node, 1)))
}

/// sext_inreg (ext v)[i..] => (sext v)[i..]
fn of_extended_part(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, (value, field)) = (c.d, c.d.at(node), field(c.d, node)?);
    let [whole, start] = d.as_op(value, Op::ExtractSubvector).filter(|_| d.has_one_use(value))?;
    let source = d.op(whole).extension().map(|_| d.arg(whole, 0))?;
    (d.ty(source).scalar_bits() == field.scalar_bits() && c.allows(Op::SignExtend, d.ty(whole)))
        .then(|| at.node(Op::ExtractSubvector, d.ty(node), [at.extend(Sign, d.ty(whole), source), start]))
}

pub(super) fn simplify_by_lanes(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_lanes(node.into()).then_some(node.into())
}

/// Extending the low lanes of a concatenation extends its first part.
pub(super) fn extend_first_part(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let [first] = d.as_op(narrow, Op::ConcatVectors).filter(|_| d.has_one_use(narrow))?;
    (d.ty(first).lane_count() == ty.lane_count() && c.allows(Op::extending(kind), ty))
        .then(|| at.extend(kind, ty, first))
}
