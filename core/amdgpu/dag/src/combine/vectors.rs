//! A vector is a row of registers, so work on one lane is best done on that lane alone.

use super::memory::as_dwords;
use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Bitcast => rules![cast_lanes, split_constant],
        Op::ScalarToVector => rules![pad_half],
        Op::ExtractVectorElt => rules![modify_lane, extract_lane],
        Op::InsertVectorElt => rules![select_every_lane],
        _ => &[],
    }
}

/// bitcast (build a, b) => build (bitcast a), (bitcast b)
fn cast_lanes(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, source) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let is_allowed = !c.is_final() || d.legal.is_native(Op::BuildVector, ty);
    if d.op(source) != Op::BuildVector
        || !ty.is_vector()
        || d.arg_count(source) != ty.lane_count() as usize
        || !is_allowed
    {
        return None;
    }
    Some(at.build(
        ty,
        d.args(source).into_iter().map(|lane| at.node(Op::Bitcast, ty.element(), [lane])).collect::<Values>(),
    ))
}

/// A vector from a 64-bit constant is built from its dwords.
fn split_constant(c: &Combiner, node: Node) -> Option<Value> {
    let (at, ty) = (c.d.at(node), c.d.ty(node));
    let bits = c.d.constant_bits(c.d.arg(node, 0)).filter(|_| ty.is_vector() && ty.bits() == 64)?;
    let dwords = [0, 32].map(|first| at.constant(Ty::I32, &bits.extract(first, 32)));
    Some(at.node(Op::Bitcast, ty, [at.build(Ty::I32.with_lanes(2), dwords)]))
}

/// scalar_to_vector x => bitcast (any_extend x), for two lanes of 16 bits
fn pad_half(c: &Combiner, node: Node) -> Option<Value> {
    let (at, ty) = (c.d.at(node), c.d.ty(node));
    if ty.as_ints() != Ty::I16.with_lanes(2) {
        return None;
    }
    let lane = c.d.arg(node, 0);
    let bits = at.node(Op::Bitcast, c.d.ty(lane).as_ints(), [lane]);
    Some(at.node(Op::Bitcast, ty, [at.extend(Extension::Any, Ty::I32, bits)]))
}

/// (fneg v)[i] => fneg v[i], where the users take it as a modifier
fn modify_lane(c: &Combiner, node: Node) -> Option<Value> {
    modified_lane(c.d, node)
}

pub(crate) fn modified_lane(d: &Dag, node: Node) -> Option<Value> {
    let (at, [vector, index]) = (d.at(node), d.first_args(node));
    (matches!(d.op(vector), Op::Fneg | Op::Fabs) && crate::modifiers::all_users_take_them(d, node))
        .then(|| at.unary(d.op(vector), at.node(Op::ExtractVectorElt, d.ty(node), [d.arg(vector, 0), index])))
}

/// A pair under a mask has only the first rule.
fn extract_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [vector, index]) = (c.d, c.d.at(node), c.d.first_args(node));
    if let Some([pair, mask]) = d.as_op(vector, Op::And)
        && d.ty(vector) == Ty::I32.with_lanes(2)
        && d.op(mask) == Op::BuildVector
    {
        // The mask of a shift's amount moves onto the lane, where selection drops it.
        let mask = at.constant(Ty::I32, &d.int_or_splat(mask).filter(|mask| mask.to_u64() == Some(31))?);
        d.replace_node(node, at.and(at.node(Op::ExtractVectorElt, Ty::I32, [pair, index]), mask).node);
    }
    c.apply(rules![operate_on_lane, select_among_lanes, extract_from_dword], node)
}

/// (op a, b)[i] => op a[i], b[i]
fn operate_on_lane(c: &Combiner, node: Node) -> Option<Value> {
    #[rustfmt::skip]
    const LANEWISE: [Op; 14] = [
        Op::Fadd, Op::Fsub, Op::Fmul, Op::Add, Op::Umin, Op::Umax, Op::Smin, Op::Smax, Op::Fmaxnum, Op::Fminnum,
        Op::FmaxnumIeee, Op::FminnumIeee, Op::Fmaximum, Op::Fminimum,
    ];
    let (d, at, ty, [vector, index]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    if c.has_legal_types()
        || !LANEWISE.contains(&d.op(vector))
        || !d.has_one_use(vector)
        || ty != d.ty(vector).element()
    {
        return None;
    }
    let [a, b] = d.first_args(vector).map(|operand| at.node(Op::ExtractVectorElt, ty, [operand, index]));
    c.revisit(a);
    c.revisit(b);
    Some(at.like(vector).binary(d.op(vector), a, b))
}

fn prefers_selects(d: &Dag, ty: Ty, index: Value) -> bool {
    d.int(index).is_none()
        && crate::shared::prefers_selects(&d.func(), ty.lane_count(), ty.scalar_bits(), d.is_divergent(index))
}

fn select_among_lanes(c: &Combiner, node: Node) -> Option<Value> {
    lane_by_selects(c.d, node)
}

pub(crate) fn lane_by_selects(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, [vector, index]) = (d.at(node), d.ty(node), d.first_args(node));
    if !prefers_selects(d, d.ty(vector), index) {
        return None;
    }
    let choose = |rest, lane| at.select_cc(index, at.index(lane), at.lane_as(ty, vector, lane), rest, Cond::Eq);
    Some((1..d.ty(vector).lane_count()).fold(at.lane_as(ty, vector, 0), choose))
}

fn select_every_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [vector, new, index]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let choose = |lane| {
        let number = at.int(d.ty(index), lane);
        at.select_cc(index, number, new, at.node(Op::ExtractVectorElt, ty.element(), [vector, number]), Cond::Eq)
    };
    prefers_selects(d, ty, index).then(|| at.build(ty, (0..ty.lane_count()).map(choose).collect::<Values>()))
}

/// A small lane of a loaded vector is cut from its dword, so that several share one load.
fn extract_from_dword(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [vector, index]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let (whole, lane) = (d.ty(vector), d.ty(vector).element());
    let has_dwords = whole.bits() > 32 && whole.bits().is_multiple_of(32) && matches!(lane.bits(), 8 | 16);
    let first = d.u64(index).filter(|_| !c.has_legal_types() && has_dwords && d.access(vector).is_some())? as u32
        * lane.width();
    let revisited = |value: Value| {
        c.revisit(value);
        value
    };
    let dword = revisited(at.lane(revisited(at.node(Op::Bitcast, as_dwords(whole), [vector])), first / 32));
    let bits = revisited(at.truncate(lane.as_ints(), revisited(at.shift_by(Op::Srl, dword, first % 32))));
    Some(if ty == lane { at.node(Op::Bitcast, ty, [bits]) } else { at.resize(Extension::Any, ty, bits) })
}
