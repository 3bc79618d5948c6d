//! Assertions about a value merge, and move to where they say most.

use crate::prelude::*;

fn asserted(d: &Dag, node: impl Into<Node>) -> Option<Ty> {
    d.named_type(d.arg(node, 1))
}

pub(super) fn repeated(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [value, name]) = (c.d, c.d.first_args(node));
    d.as_op(value, d.op(node)).filter(|&[_, same]| same == name).map(|_| value)
}

/// assert (truncate (assert x)) => truncate (assert x), with the stronger claim
pub(super) fn around_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, value) = (c.d, c.d.at(node), c.d.op(node), c.d.arg(node, 0));
    let [inner] = d
        .as_op(value, Op::Truncate)
        .filter(|&[it]| d.has_one_use(value) && [op, Op::AssertSext].contains(&d.op(it)))?;
    let (outer_claim, inner_claim) = (asserted(d, node)?, asserted(d, inner)?);
    let claim = if outer_claim.bits() < inner_claim.bits() {
        outer_claim
    } else {
        (d.op(inner) == op).then_some(inner_claim)?
    };
    Some(at.truncate(d.ty(node), at.binary(op, d.arg(inner, 0), at.type_name(claim))))
}

/// An assertion of zeros goes inside a mask that keeps the sign, and one that the mask implies goes away.
pub(super) fn around_mask(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, [value, name]) = (c.d, c.d.at(node), c.d.first_args(node));
    let [inner, mask] = d.as_op(value, Op::And).filter(|_| d.op(node) == Op::AssertZext)?;
    let (kept, claim) = (d.int(mask)?, asserted(d, node)?.scalar_bits());
    if let Some([source]) = d.as_op(inner, Op::AssertSext)
        && (claim + 1..=kept.trailing_ones()).contains(&asserted(d, inner)?.scalar_bits())
        && d.has_one_use(value)
    {
        return Some(at.and(at.binary(Op::AssertZext, source, name), mask));
    }
    (kept.active_bits() <= claim).then_some(value)
}

fn alignment(d: &Dag, node: impl Into<Node>) -> Option<u64> {
    if let Data::Align(bytes) = d.data(node) { Some(bytes) } else { None }
}

pub(super) fn strongest_alignment(c: &Combiner, node: Node) -> Option<Value> {
    let (d, inner) = (c.d, c.d.arg(node, 0));
    let align = alignment(d, node)?.max(alignment(d, inner)?);
    Some(d.at(node).assert_align(d.arg(inner, 0), align))
}

/// If a sum and one of its operands are aligned, so is the other.
pub(super) fn align_operand(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, sum, align) = (c.d, c.d.at(node), c.d.arg(node, 0), alignment(c.d, node)?);
    let operands: [Value; 2] = [Op::Add, Op::Ptradd, Op::Sub].into_iter().find_map(|op| d.as_op(sum, op))?;
    let is_aligned = |value: Value| d.known_bits(value).zero.trailing_ones() >= align.ilog2();
    operands.into_iter().any(is_aligned).then(|| {
        at.node(
            d.op(sum),
            d.ty(sum),
            operands.map(|value| if is_aligned(value) { value } else { at.assert_align(value, align) }),
        )
    })
}
