//! Doing an operation in another type: a wider one, or one of the same size.

use Extension::{Any, Sign, Zero};
use smallvec::smallvec;

use super::{atomics, deciding_type, lanes};
use crate::prelude::*;

pub(super) fn promote(d: &Dag, node: Node) -> Option<Values> {
    let (op, listed) = (d.op(node), deciding_type(d, node));
    let other = d.legal.promoted_type(op, listed)?;
    d.with_default_flags(d.flags(node) & crate::types::FAST_MATH, || {
        let new = match op {
            _ if op.is_atomic() => return atomics::as_integer(d, node, other),
            Op::BuildVector | Op::ScalarToVector | Op::ExtractVectorElt | Op::InsertVectorElt => {
                lanes::in_narrower_lanes(d, node, other)
            }
            Op::Select => select(d, node, other),
            Op::Setcc => comparison(d, node, other)?,
            Op::And | Op::Or | Op::Xor if listed.is_vector() => {
                let at = d.at(node);
                let [a, b] = d.first_args(node).map(|it| at.node(Op::Bitcast, other, [it]));
                at.node(Op::Bitcast, listed, [at.binary(op, a, b)])
            }
            _ if listed.holds_floats() => return on_wider_floats(d, node, other),
            _ => on_wider_integers(d, node, other)?,
        };
        Some(smallvec![new])
    })
}

fn select(d: &Dag, node: Node, other: Ty) -> Value {
    let (at, ty, [condition, yes, no]) = (d.at(node), d.ty(node), d.first_args(node));
    let [there, back] = if ty.bits() == other.bits() { [Op::Bitcast; 2] } else { [Op::AnyExtend, Op::Truncate] };
    let [yes, no] = [yes, no].map(|it| at.node(there, other, [it]));
    at.node(back, ty, [at.flagged(Flags::empty()).select(condition, yes, no)])
}

fn comparison(d: &Dag, node: Node, wide: Ty) -> Option<Value> {
    let (at, (a, b, cond)) = (d.at(node), d.as_setcc(node)?);
    let widen =
        if wide.holds_floats() { Op::FpExtend } else { Op::extending(if cond.is_signed() { Sign } else { Zero }) };
    Some(at.like(node).setcc(d.ty(node), at.node(widen, wide, [a]), at.node(widen, wide, [b]), cond))
}

fn on_wider_integers(d: &Dag, node: Node, wide: Ty) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let spare = wide.width().saturating_sub(ty.width());
    let arg = |slot, kind| at.extend(kind, wide, d.arg(node, slot));
    let on_both = |kind| at.binary(op, arg(0, kind), arg(1, kind));
    let count = |result| Some(at.flagged(Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP).truncate(ty, result));
    let result = match op {
        Op::Mul => on_both(Any),
        Op::Sdiv | Op::Srem => on_both(Sign),
        Op::Udiv | Op::Urem => on_both(Zero),
        Op::Bitreverse => at.shift_by(Op::Srl, at.unary(op, arg(0, Zero)), spare),
        Op::CtlzZeroUndef => at.unary(op, at.shift_by(Op::Shl, arg(0, Any), spare)),
        Op::Ctlz => return count(at.sub(at.unary(op, arg(0, Zero)), at.int(wide, spare))),
        Op::Cttz => return count(at.unary(Op::CttzZeroUndef, at.or(arg(0, Any), at.int(wide, 1i128 << ty.width())))),
        Op::CttzZeroUndef => return count(at.unary(op, arg(0, Any))),
        Op::Ctpop => return count(at.unary(op, arg(0, Zero))),
        _ => return None,
    };
    Some(at.truncate(ty, result))
}

/// Integers, such as an exponent, stay as they are.
fn on_wider_floats(d: &Dag, node: Node, wide: Ty) -> Option<Values> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    if op == Op::Fcbrt {
        return None;
    }
    let widen = |arg| if d.ty(arg) == ty { at.node(Op::FpExtend, wide, [arg]) } else { arg };
    let types: crate::Types = d.types(node).into_iter().map(|it| if it == ty { wide } else { it }).collect();
    let new = at.multi(op, types, d.args(node).into_iter().map(widen).collect::<Values>());
    let narrow = |result| if d.ty(result) == wide { at.round(ty, result, false) } else { result };
    Some(super::results_like(d, node, new).into_iter().map(narrow).collect())
}
