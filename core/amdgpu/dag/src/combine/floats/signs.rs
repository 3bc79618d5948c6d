//! A change of sign moves to where it is a modifier, or to the one dword that has the sign.

use amdgpu_facts::intrinsic as amdgcn;

use crate::modifiers::{absorbs_negation, is_better_than_its_negative, is_odd, opposite_extreme, should_negate_source};
use crate::prelude::*;

/// -(a * b) => a * -b, unless the users of the negation take it as well
pub(super) fn negate_operands(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, value) = (c.d, c.d.at(node), c.d.arg(node, 0));
    let is_shared = !d.has_one_use(value);
    if !should_negate_source(d, node, value) {
        return None;
    }
    let Some(negative) = of_arithmetic(at, value).or_else(|| of_high_dword(c, at, value)) else {
        return of_conversion(at, value);
    };
    if is_shared {
        let back = at.unary(Op::Fneg, negative);
        d.replace_value(value, back);
        if d.op(value) == node::FMED3 {
            c.revisit_users(back);
        }
    }
    Some(negative)
}

/// The negative of an operation on several numbers, as the same kind of operation.
fn of_arithmetic(at: At, value: Value) -> Option<Value> {
    let (d, op, mut args) = (at.d, at.d.op(value), at.d.args(value));
    let flip = |x: Value| d.as_op(x, Op::Fneg).map_or_else(|| at.unary(Op::Fneg, x), |[inner]| inner);
    let ignores_zeros =
        d.flags(value).contains(Flags::NO_SIGNED_ZEROS) || d.func().attr("no-signed-zeros-fp-math") == Some("true");
    let factor = || usize::from(d.op(d.arg(value, 0)) != Op::Fneg);
    let (new_op, slots) = match op {
        Op::Fadd if ignores_zeros => (op, vec![0, 1]),
        Op::Fmul | node::FMUL_LEGACY => (op, vec![factor()]),
        Op::Fma | Op::Fmad if ignores_zeros => (op, vec![factor(), 2]),
        node::FMED3 => (op, vec![0, 1, 2]),
        _ => {
            let opposite = opposite_extreme(op)?;
            if d.float_or_splat(args[1]).is_some_and(|bound| is_better_than_its_negative(d, bound)) {
                return None;
            }
            (opposite, vec![0, 1])
        }
    };
    for slot in slots {
        args[slot] = if op == node::FMED3 { at.like(value).unary(Op::Fneg, args[slot]) } else { flip(args[slot]) };
    }
    let at = if matches!(op, Op::Fma | Op::Fmad) { at } else { at.like(value) };
    Some(at.node(new_op, d.ty(value), args)).filter(|&new| d.op(new) == new_op)
}

/// -(bitcast (build low, high)) => bitcast (build low, -high), if what makes `high` takes that
fn of_high_dword(c: &Combiner, at: At, value: Value) -> Option<Value> {
    let d = c.d;
    let [build] = d.as_op(value, Op::Bitcast).filter(|&[build]| d.op(build) == Op::BuildVector)?;
    let mut lanes = d.args(build);
    let high = lanes.last_mut().filter(|high| d.ty(**high).bits() == 32 && absorbs_negation(d, **high))?;
    let negative = at.unary(Op::Fneg, at.node(Op::Bitcast, Ty::F32, [*high]));
    *high = at.node(Op::Bitcast, d.ty(*high), [negative]);
    c.revisit(negative);
    Some(at.node(Op::Bitcast, d.ty(value), [at.build(d.ty(build), lanes)]))
}

/// The negative of an operation on one number.
fn of_conversion(at: At, value: Value) -> Option<Value> {
    let (d, op, ty, mut args) = (at.d, at.d.op(value), at.d.ty(value), at.d.args(value));
    let x = *args.first()?;
    match op {
        Op::Fp16ToFp => Some(at.node(op, ty, [at.xor(x, at.int(d.ty(x), 0x8000))])),
        Op::Bitcast => {
            let [condition, yes, no] = d.as_op(x, Op::Select).filter(|_| ty == Ty::F32 && d.has_one_use(x))?;
            let [yes, no] = [yes, no].map(|it| at.node(Op::Bitcast, ty, [it])).map(|it| at.unary(Op::Fneg, it));
            Some(at.select(condition, yes, no))
        }
        _ if !is_odd(op) && !matches!(op, Op::FpExtend | Op::FpRound) => None,
        _ if d.op(x) == Op::Fneg => {
            args[0] = d.arg(x, 0);
            Some(at.node(op, ty, args))
        }
        _ => {
            args[0] = d.has_one_use(value).then(|| at.unary(Op::Fneg, x))?;
            Some(if op == Op::FpRound { at } else { at.like(value) }.node(op, ty, args))
        }
    }
}

/// |fp16_to_fp x| => fp16_to_fp (x & 0x7fff)
pub(super) fn magnitude_of_half(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, value) = (c.d, c.d.at(node), c.d.arg(node, 0));
    let [x] = d.as_op(value, Op::Fp16ToFp).filter(|_| d.has_one_use(value))?;
    Some(at.node(Op::Fp16ToFp, d.ty(node), [at.and(x, at.int(d.ty(x), 0x7fff))]))
}

pub(super) fn exponent_without_sign(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let x = (d.intrinsic(node)? == amdgcn::FREXP_EXP).then(|| d.arg(node, 1))?;
    let bare =
        [Op::Fneg, Op::Fabs, Op::Fcopysign].into_iter().fold(x, |x, op| d.as_op(x, op).map_or(x, |[inner]| inner));
    (bare != x).then(|| d.with_arg(node, 1, bare).into())
}

/// The sign operand of `fcopysign`, from before one conversion.
fn sign_source(d: &Dag, node: Node) -> Value {
    let signed = d.arg(node, 1);
    if matches!(d.op(signed), Op::FpExtend | Op::FpRound) { d.arg(signed, 0) } else { signed }
}

fn as_floats(at: At, doubles: Value) -> Value {
    at.node(Op::Bitcast, Ty::F32.with_lanes(2 * at.d.ty(doubles).lane_count()), [doubles])
}

fn gather(at: At, lanes: Values) -> Value {
    if let [only] = lanes[..] { only } else { at.build(at.d.ty(lanes[0]).with_lanes(lanes.len() as u32), lanes) }
}

pub(super) fn copy_into_high_dwords(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, signed) = (c.d, c.d.at(node), c.d.ty(node), sign_source(c.d, node));
    let dwords = (ty.element() == Ty::F64).then(|| as_floats(at, d.arg(node, 0)))?;
    let lanes = (0..ty.lane_count()).map(|lane| {
        let [low, high] = [0, 1].map(|half| at.lane(dwords, 2 * lane + half));
        let high = at.binary(Op::Fcopysign, high, if ty.is_vector() { at.lane(signed, lane) } else { signed });
        at.node(Op::Bitcast, Ty::F64, [at.build(Ty::F32.with_lanes(2), [low, high])])
    });
    Some(gather(at, lanes.collect()))
}

pub(super) fn copy_from_high_dwords(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, signed) = (c.d, c.d.at(node), sign_source(c.d, node));
    let dwords = (d.ty(signed).element() == Ty::F64).then(|| as_floats(at, signed))?;
    let signs = gather(at, (0..d.ty(node).lane_count()).map(|lane| at.lane(dwords, 2 * lane + 1)).collect());
    Some(at.binary(Op::Fcopysign, d.arg(node, 0), signs))
}
