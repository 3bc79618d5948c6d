//! Rules and questions that many operations share.

pub(super) use super::Hooks;
pub(super) use super::reassociate::{join_reductions, reassociate};
pub(super) use crate::fold::Allow;
pub(super) use crate::prelude::*;

pub(super) const NUW: Flags = Flags::NO_UNSIGNED_WRAP;
pub(super) const NSW: Flags = Flags::NO_SIGNED_WRAP;

pub(super) fn fold_constants(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    d.at(node).fold_constants(d.op(node), d.ty(node), d.args(node))
}

/// k op x => x op k
pub(super) fn constant_last(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let mut args = d.args(node);
    need!(d.is_int_constant(args[0]) && !d.is_int_constant(args[1]));
    args.swap(0, 1);
    Some(d.at(node).multi(d.op(node), d.types(node), args))
}

pub(super) fn on_vectors(c: &Combiner, node: Node) -> Option<Value> {
    need!(c.d.ty(node).is_vector());
    c.simplify_vector_binary(node)
}

/// x op 0 => x
pub(super) fn zero_is_neutral(c: &Combiner, node: Node) -> Option<Value> {
    let [x, k] = c.d.first_args(node);
    is_zeros(c.d, k).then_some(x)
}

/// x op undef => undef
pub(super) fn undef_spreads(c: &Combiner, node: Node) -> Option<Value> {
    c.d.first_args::<2>(node).into_iter().find(|&arg| c.d.is_undef(arg))
}

/// x op undef => 0
pub(super) fn undef_gives_zero(c: &Combiner, node: Node) -> Option<Value> {
    undef_spreads(c, node)?;
    Some(c.d.at(node).zero(c.d.ty(node)))
}

/// x op x => 0
pub(super) fn same_gives_zero(c: &Combiner, node: Node) -> Option<Value> {
    let [a, b] = c.d.first_args(node);
    need!(a == b);
    buildable_zero(c, node)
}

pub(super) fn buildable_zero(c: &Combiner, node: Node) -> Option<Value> {
    let ty = c.d.ty(node);
    need!(!ty.is_vector() || c.allows(Op::BuildVector, ty));
    Some(c.d.at(node).zero(ty))
}

pub(super) fn known_to_be_zero(c: &Combiner, node: Node) -> Option<Value> {
    c.d.known_bits(node.into()).is_zero().then(|| c.d.at(node).zero(c.d.ty(node)))
}

pub(super) fn demanded_bits(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_bits(node.into()).then_some(node.into())
}

/// x op y => x | y, where no bit can be set in both
pub(super) fn disjoint_is_or(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b]) = (c.d, c.d.first_args(node));
    need!(c.allows(Op::Or, d.ty(node)) && d.have_no_common_bits(a, b));
    Some(d.at(node).flagged(Flags::DISJOINT).or(a, b))
}

/// (c ? j : k) op m => c ? j op m : k op m
pub(crate) fn into_select(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op) = (c.d, c.d.op(node));
    let [a, b] = d.first_args(node);
    let is_first = fits!(d, a, [Select _]);
    let (select, other) = match is_first {
        true => (a, b),
        false if op.is_shift() && d.has_one_use(b) => (untruncated_amount(d, b).unwrap_or(b), a),
        false => (b, a),
    };
    take!(d, select, [Select condition yes no]);
    let is_constant = |value| d.has_plain_lanes(value) || d.is_float_constant(value);
    need!(is_constant(yes) && is_constant(no));
    let is_mask = |zeros, ones| d.is_zero_or_splat(zeros) && d.is_all_ones_or_splat(ones);
    let at = d.at(select);
    let [yes, no] = if matches!(op, Op::And | Op::Or) && (is_mask(yes, no) || is_mask(no, yes)) {
        [yes, no].map(|arm| if d.is_zero_or_splat(arm) == (op == Op::And) { arm } else { other })
    } else {
        need!(is_constant(other));
        let fold = |arm| at.fold_constants(op, d.ty(node), if is_first { [arm, other] } else { [other, arm] });
        [fold(yes)?, fold(no)?]
    };
    Some(at.like(node).select(condition, yes, no))
}

/// What a truncation has cut, if the number fits with a bit to spare.
fn untruncated_amount(d: &Dag, amount: Value) -> Option<Value> {
    take!(d, amount, (Truncate wide));
    let (bits, known) = (d.ty(amount).scalar_bits(), d.known_bits(wide));
    let known = if d.flags(amount).contains(NUW) { known.extract(0, bits) } else { known };
    (known.max_active_bits() < bits).then_some(wide)
}

/// Zero, or a vector that is zero wherever it is defined.
pub(super) fn is_zeros(d: &Dag, value: Value) -> bool {
    if d.ty(value).is_vector() { d.is_zero_vector(value) } else { d.is_zero(value) }
}

pub(super) fn is_ones(d: &Dag, value: Value) -> bool {
    if d.ty(value).is_vector() { d.is_all_ones_vector(value) } else { d.is_all_ones(value) }
}

pub(super) fn is_boolean(d: &Dag, value: Value) -> bool {
    d.ty(value).scalar_bits() == 1
}

pub(super) fn bits_of(d: &Dag, value: Value) -> u32 {
    d.ty(value).scalar_bits()
}

/// Whether the operation is the signed one of a pair.
#[rustfmt::skip]
pub(super) fn is_signed(op: Op) -> bool {
    matches!(op,
        Op::Saddo | Op::Ssubo | Op::Smulo | Op::Saddsat | Op::Ssubsat | Op::Sshlsat | Op::Mulhs | Op::SmulLohi
        | Op::Sdiv | Op::Srem | Op::Avgfloors | Op::Avgceils | Op::Abds | Op::Smin | Op::Smax | Op::Sra)
}

pub(super) fn extension_for(op: Op) -> Extension {
    if is_signed(op) { Extension::Sign } else { Extension::Zero }
}

/// Looks for a node in order to use it. As if it had been made again, it loses its flags.
pub(super) fn reuse(d: &Dag, op: Op, types: &[Ty], args: &[Value]) -> Option<Node> {
    let node = d.existing(op, types, args)?;
    d.set_flags(node, d.flags(node) & d.default_flags());
    Some(node)
}

impl Combiner<'_> {
    /// Has a new value looked at, and gives it back.
    pub fn queued(&self, value: Value) -> Value {
        self.revisit(value);
        value
    }
}
