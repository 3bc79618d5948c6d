//! Operations that work lane by lane move inside the shuffles, paddings and splats of their operands. Reductions too.

use super::shuffles::Shuffle;
use super::{is_supported, lanes_come_free};
use crate::prelude::*;

impl Combiner<'_> {
    /// For any binary operation on vectors.
    pub(crate) fn simplify_vector_binary(&self, node: Node) -> Option<Value> {
        if !self.d.ty(node).is_vector() {
            return None;
        }
        self.apply(rules![shuffle_afterwards, pad_afterwards, concatenate_afterwards, splat_afterwards], node)
    }

    /// convert (splat x) => splat (convert x)
    pub(crate) fn simplify_vector_cast(&self, node: Node) -> Option<Value> {
        let (d, at, op, ty, operand) = (self.d, self.d.at(node), self.d.op(node), self.d.ty(node), self.d.arg(node, 0));
        if !ty.is_vector() {
            return None;
        }
        let ((source, lane), given) = (d.splat_source(operand)?, d.ty(operand).element());
        if !lanes_come_free(ty) || !d.legal.is_native_or_custom(op, ty.element()) || !self.allows_type(given) {
            return None;
        }
        let scalar = at.like(node).node(op, ty.element(), [at.lane_as(given, source, lane)]);
        Some(at.build(ty, vec![scalar; ty.lane_count() as usize]))
    }
}

/// op (shuffle a), (shuffle b) => shuffle (op a, b), also where one is a splat and the other a constant
fn shuffle_afterwards(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, [a, b]) = (c.d, c.d.at(node), c.d.op(node), c.d.first_args(node));
    if matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem | Op::Sdivrem | Op::Udivrem) {
        return None;
    }
    let [first, second] = [a, b].map(|operand| Shuffle::of(d, operand).filter(|it| d.is_undef(it.b)));
    let is_own_splat = |it: &Shuffle, value: Value| {
        it.mask.iter().all(|&from| from == it.mask[0]) && d.use_count(value) == 1 && d.op(it.a) != Op::InsertVectorElt
    };
    let (x, y, shuffle, padding) = match (first, second) {
        (Some(x), Some(y)) if x.mask == y.mask && (d.has_one_use(a) || d.has_one_use(b) || a == b) => {
            (x.a, y.a, x, true)
        }
        (Some(x), _) if d.int_or_splat(b).is_some() && is_own_splat(&x, a) => (x.a, b, x, false),
        (_, Some(y)) if d.int_or_splat(a).is_some() && is_own_splat(&y, b) => (a, y.a, y, false),
        _ => return None,
    };
    let result = at.like(node).binary(op, x, y);
    Some(at.shuffle(shuffle.ty, result, if padding { shuffle.b } else { at.undef(shuffle.ty) }, &shuffle.mask))
}

/// op (insert undef, a), (insert undef, b) => insert (op undef, undef), (op a, b)
fn pad_afterwards(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty, [a, b]) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node), c.d.first_args(node));
    let padded = |value: Value| d.as_op(value, Op::InsertSubvector).filter(|&[rest, _, _]| d.is_undef(rest));
    let ([_, x, start], [_, y, same]) = (padded(a)?, padded(b)?);
    let narrow = d.ty(x);
    let is_allowed = is_supported(d, op, narrow) && c.allows(op, narrow);
    (start == same && narrow == d.ty(y) && is_allowed && (d.has_one_use(a) || d.has_one_use(b))).then(|| {
        at.node(Op::InsertSubvector, ty, [at.binary(op, at.undef(ty), at.undef(ty)), at.binary(op, x, y), start])
    })
}

/// op (concat a, constants), (concat b, constants) => concat (op a, b), constants
fn concatenate_afterwards(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, [a, b]) = (c.d, c.d.at(node), c.d.op(node), c.d.first_args(node));
    let is_constant = |&part: &Value| d.is_undef(part) || d.is_int_vector(part);
    let parts = |value: Value| {
        Some(d.args(value)).filter(|it| d.op(value) == Op::ConcatVectors && it[1..].iter().all(is_constant))
    };
    let (xs, ys) = (parts(a)?, parts(b)?);
    (xs.len() == ys.len() && is_supported(d, op, d.ty(xs[0])) && (d.has_one_use(a) || d.has_one_use(b)))
        .then(|| at.concat(d.ty(node), xs.iter().zip(&ys).map(|(&x, &y)| at.binary(op, x, y)).collect::<Values>()))
}

/// op (splat x), (splat y) => splat (op x, y)
fn splat_afterwards(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty, [a, b]) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node), c.d.first_args(node));
    let ((x, lane), (y, same)) = d.splat_source(a).zip(d.splat_source(b))?;
    let scalar = ty.element();
    let held = if c.has_legal_types() { scalar } else { d.next_type(scalar) };
    let is_allowed =
        d.legal.is_native_or_custom(op, held) && (!matches!(op, Op::Mulhs | Op::Mulhu) || d.legal.is_legal(scalar));
    if lane != same || d.ty(x).element() != scalar || d.ty(y).element() != scalar || !lanes_come_free(ty) || !is_allowed
    {
        return None;
    }
    let operate = |x, y| at.like(node).binary(op, x, y);
    if d.op(a) == Op::BuildVector && d.op(b) == Op::BuildVector {
        // Undefined lanes stay so.
        return Some(
            at.build(ty, d.lanes(x).into_iter().zip(d.lanes(y)).map(|(x, y)| operate(x, y)).collect::<Values>()),
        );
    }
    Some(at.splat(ty, operate(at.lane(x, lane), at.lane(y, lane))))
}

/// A reduction of one lane is that lane. One with logic looks through padding and extension.
pub(super) fn simplify_reduction(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty, vector) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node), c.d.arg(node, 0));
    if d.ty(vector).lane_count() == 1 {
        let lane = at.lane(vector, 0);
        return Some(if d.ty(lane) == ty { lane } else { at.extend(Extension::Any, ty, lane) });
    }
    if let Some([rest, part]) = d.as_op(vector, Op::InsertSubvector) {
        let is_neutral = |number: Int| if op == Op::VecreduceOr { number.is_zero() } else { number.is_all_ones() };
        let is_padding = d.is_undef(rest) || d.int_or_splat(rest).is_some_and(is_neutral);
        return (matches!(op, Op::VecreduceOr | Op::VecreduceAnd) && is_padding && d.legal.is_legal(d.ty(part)))
            .then(|| at.node(op, ty, [part]));
    }
    let (extension, narrow) = (d.op(vector).extension()?, d.arg(vector, 0));
    (matches!(op, Op::VecreduceOr | Op::VecreduceAnd | Op::VecreduceXor)
        && d.legal.is_native_or_custom(op, d.ty(narrow)))
    .then(|| at.extend(extension, ty, at.node(op, d.ty(narrow).element(), [narrow])))
}
