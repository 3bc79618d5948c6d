//! Rules for `bitcast`.

use super::undef_of_undefs;
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    undef_of_undefs,
    cast_constant,
    cast_once,
    cast_into_logic,
    cast_load,
    sign_logic_to_float,
    sign_change_to_logic,
    copy_sign_by_logic,
    cast_pair_of_loads,
    cast_single_lane,
];

fn cast_constant(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, source) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    if d.op(source) == Op::BuildVector {
        let is_allowed = !c.has_legal_types()
            || !c.has_legal_operations()
                && ty.holds_ints()
                && d.ty(source).holds_ints()
                && d.legal.is_legal(ty.element());
        return (ty.is_vector() && is_allowed && d.use_count(source) == 1 && d.is_constant_vector(source))
            .then(|| at.rebuild_constants(source, ty.element()))?;
    }
    let leaf = if ty.holds_floats() { Op::ConstantFP } else { Op::Constant };
    let is_allowed = !c.has_legal_operations()
        || !ty.is_vector() && ty.holds_floats() != d.ty(source).holds_floats() && d.legal.is_native(leaf, ty);
    (d.is_number(source) && is_allowed).then(|| at.bitcast(ty, source)).filter(|new| new.node != node)
}

fn cast_once(c: &Combiner, node: Node) -> Option<Value> {
    let [source] = c.d.as_op(c.d.arg(node, 0), Op::Bitcast)?;
    Some(c.d.at(node).bitcast(c.d.ty(node), source))
}

/// bitcast (and (bitcast x), constants) => and x, constants, if the type between is not legal
fn cast_into_logic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, logic) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    if !d.op(logic).is_logic() || !ty.holds_ints() || d.legal.is_legal(d.ty(logic)) {
        return None;
    }
    let is_free = |value: Value| match d.op(value) {
        Op::Bitcast => d.ty(d.arg(value, 0)) == ty,
        Op::BuildVector => d.use_count(value) == 1 && d.is_int_vector(value),
        _ => false,
    };
    let [a, b] = d.first_args(logic);
    (is_free(a) && is_free(b)).then(|| at.binary(d.op(logic), at.bitcast(ty, a), at.bitcast(ty, b)))
}

/// bitcast (load p) => load p, also through a freeze
fn cast_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, source) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let frozen = d.as_op(source, Op::Freeze).filter(|_| d.has_one_use(source));
    let load = d.as_plain_load(frozen.map_or(source, |[value]| value))?;
    let is_allowed = !c.has_legal_operations() && load.mem.is_simple() || d.legal.is_native(Op::Load, ty);
    if !d.has_one_use(load.value()) || !is_allowed || !c.gains_from_cast_access(load.memory_ty, ty, &load.mem) {
        return None;
    }
    let keeps_range = ty.holds_ints() && ty.scalar_bits() == load.memory_ty.scalar_bits();
    let new =
        at.load(ty, load.chain, load.address, MemOperand { range: load.mem.range.filter(|_| keeps_range), ..load.mem });
    d.replace_value(load.done(), new.result(1));
    Some(if frozen.is_some() { at.freeze(new) } else { new })
}

/// bitcast (xor x, sign) => fneg (bitcast x), and so for `and` and `or`
fn sign_logic_to_float(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, logic) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    if !d.op(logic).is_logic() || !ty.holds_floats() || ty.scalar_bits() != d.ty(logic).scalar_bits() {
        return None;
    }
    let ([bits, mask], sign) = (d.first_args(logic), Int::min_signed(ty.scalar_bits()));
    let op = if d.op(logic) == Op::Xor { Op::Fneg } else { Op::Fabs };
    let is_free = d.as_op(bits, Op::Bitcast).is_some_and(|[float]| d.ty(float) == ty) || d.sign_change_is_free(op, ty);
    let wanted = if d.op(logic) == Op::And { !sign } else { sign };
    if !c.allows(op, ty) || !is_free || d.int_or_splat_with(mask, Allow::Undefs) != Some(wanted) {
        return None;
    }
    let changed = at.unary(op, at.node(Op::Bitcast, ty, [bits]));
    Some(if d.op(logic) == Op::Or { at.unary(Op::Fneg, changed) } else { changed })
}

fn revisited(c: &Combiner, value: Value) -> Value {
    c.revisit(value);
    value
}

/// bitcast (fabs x) => and (bitcast x), ~sign, where that is no modifier
fn sign_change_to_logic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, source) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let op = d.op(source);
    let is_scalar = ty.is_scalar_int() && !d.ty(source).is_vector();
    if !matches!(op, Op::Fneg | Op::Fabs)
        || !is_scalar
        || d.sign_change_is_free(op, d.ty(source))
        || d.use_count(source) != 1
    {
        return None;
    }
    let (bits, sign) = (revisited(c, at.bitcast(ty, d.arg(source, 0))), Int::min_signed(ty.width()));
    Some(if op == Op::Fneg { at.xor(bits, at.constant(ty, &sign)) } else { at.and(bits, at.constant(ty, &!sign)) })
}

/// bitcast (fcopysign constant, x) => or (and (bitcast x), sign), magnitude
fn copy_sign_by_logic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, source) = (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0));
    let [magnitude, signed] = d.as_op(source, Op::Fcopysign)?;
    let given = d.ty(signed).as_one_int();
    if d.use_count(source) != 1 || d.float(magnitude).is_none() || !ty.is_scalar_int() || !c.allows_type(given) {
        return None;
    }
    let mut bits = revisited(c, at.bitcast(given, signed));
    if given.width() < ty.width() {
        bits = revisited(c, at.extend(Extension::Sign, ty, bits));
    } else if given.width() > ty.width() {
        let lowered = revisited(c, d.at(bits).srl(bits, at.int(given, given.width() - ty.width())));
        bits = revisited(c, d.at(lowered).truncate(ty, lowered));
    }
    let masked = |bits: Value, mask: Int| revisited(c, d.at(bits).and(bits, at.constant(ty, &mask)));
    let sign = masked(bits, Int::min_signed(ty.width()));
    Some(at.or(sign, masked(at.bitcast(ty, magnitude), Int::max_signed(ty.width()))))
}

fn cast_pair_of_loads(c: &Combiner, node: Node) -> Option<Value> {
    let pair = c.d.arg(node, 0);
    if c.d.op(pair) == Op::BuildPair { c.consecutive_loads(pair.node, c.d.ty(node)) } else { None }
}

/// bitcast (scalar_to_vector x) => any_extend x
fn cast_single_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(node));
    let [lane] = d.as_op(d.arg(node, 0), Op::ScalarToVector)?;
    (ty.is_scalar_int() && d.ty(lane).is_scalar_int()).then(|| d.at(node).extend(Extension::Any, ty, lane))
}
