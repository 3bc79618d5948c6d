//! Square roots that are correctly rounded. A tiny operand is scaled up first.
//!
//! ```text
//! fsqrt x   =>   y = RSQ x;  s = x * y;  h = y / 2;  refine both;  s + (x - s * s) * h
//! ```

use amdgpu_facts::intrinsic as amdgcn;
use ir::FpClass;

use super::{Shorthand, must_mind_denormals, two_to};
use crate::prelude::*;

pub(super) fn square_root(d: &Dag, node: Node) -> Option<Value> {
    let (marked, x) = (d.at(node).like(node), d.arg(node, 0));
    Some(match d.ty(node) {
        Ty::F16 => marked.in_single(x, |x| rough(marked, x)),
        Ty::F32 if d.flags(node).contains(Flags::APPROXIMATE) => rough(marked, x),
        Ty::F32 => single(marked, x),
        Ty::F64 => double(marked, x),
        _ => return None,
    })
}

/// It may be off by one in the last place.
fn rough(marked: At, x: Value) -> Value {
    marked.intrinsic(amdgcn::SQRT, Ty::F32, [x])
}

fn single(marked: At, given: Value) -> Value {
    let is_tiny = marked.unflagged().compare_to(given, two_to(-96), Cond::Olt);
    let scaled = |value, power| marked.select(is_tiny, marked.times(value, two_to(power)), value);
    let x = scaled(given, 32);
    let root = match must_mind_denormals(marked.d, given) {
        true => best_neighbour(marked, x),
        false => {
            let [root, half_reciprocal] = estimates(marked, x);
            corrected(marked, x, root, half_reciprocal)
        }
    };
    unless_own_root(marked, x, scaled(root, -16))
}

fn double(marked: At, given: Value) -> Value {
    let at = marked.unflagged();
    let (is_tiny, zero) = (at.compare_to(given, two_to(-767), Cond::Olt), at.zero(Ty::I32));
    let scaled = |value, power| marked.binary(Op::Fldexp, value, at.select(is_tiny, at.int(Ty::I32, power), zero));
    let x = scaled(given, 256);
    let [root, half_reciprocal] = estimates(at, x);
    let root = corrected(at, x, corrected(at, x, root, half_reciprocal), half_reciprocal);
    unless_own_root(marked, x, scaled(root, -128))
}

/// The root and half its reciprocal, after one step of Goldschmidt's method.
fn estimates(at: At, x: Value) -> [Value; 2] {
    let reciprocal = at.unary(node::RSQ, x);
    let (root, half) = (at.fmul(x, reciprocal), at.float(at.d.ty(x), 0.5));
    let half_reciprocal = at.fmul(reciprocal, half);
    let error = at.fma(at.fneg(half_reciprocal), root, half);
    let [half_reciprocal, root] = [half_reciprocal, root].map(|it| at.fma(it, error, it));
    [root, half_reciprocal]
}

fn corrected(at: At, x: Value, root: Value, half_reciprocal: Value) -> Value {
    at.fma(at.fma(at.fneg(root), root, x), half_reciprocal, root)
}

/// The rough root, or the number just below or above it.
fn best_neighbour(marked: At, x: Value) -> Value {
    let (at, root) = (marked.unflagged(), rough(marked, x));
    let bits = at.cast(Ty::I32, root);
    let neighbours = [(-1, Cond::Ole), (1, Cond::Ogt)].map(|(step, is_better)| {
        let neighbour = at.cast(Ty::F32, at.add(bits, at.int(Ty::I32, step)));
        (neighbour, marked.fma(marked.fneg(neighbour), root, x), is_better)
    });
    neighbours.into_iter().fold(root, |best, (neighbour, rest, is_better)| {
        marked.select(at.compare_to(rest, 0.0, is_better), neighbour, best)
    })
}

/// The steps make a NaN of zero and of infinity.
fn unless_own_root(marked: At, x: Value, root: Value) -> Value {
    let at = marked.unflagged();
    let classes = at.target_int(Ty::I32, (FpClass::ZERO | FpClass::POS_INF).bits());
    marked.select(at.node(Op::IsFpclass, Ty::I1, [x, classes]), x, root)
}
