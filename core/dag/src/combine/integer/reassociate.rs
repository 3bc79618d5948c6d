//! Regrouping chains of one associative operation.

use super::common::*;

pub fn reassociate(c: &Combiner, node: Node) -> Option<Value> {
    reassociate_as(c, node, c.d.op(node))
}

/// `op` is what the node computes, which may be a sum even if it is an `or`.
pub(super) fn reassociate_as(c: &Combiner, node: Node, op: Op) -> Option<Value> {
    let d = c.d;
    need!(!d.ty(node).holds_floats() || d.flags(node).contains(Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS));
    let [a, b] = d.first_args(node);
    [(a, b), (b, a)].into_iter().find_map(|(inner, z)| {
        let [x, y] = d.as_op(inner, op)?;
        Chain { d, node, op, inner, x, y, z }.regroup()
    })
}

/// `(x op y) op z`
struct Chain<'d> {
    d: &'d Dag,
    node: Node,
    op: Op,
    inner: Value,
    x: Value,
    y: Value,
    z: Value,
}

impl Chain<'_> {
    fn regroup(&self) -> Option<Value> {
        let &Chain { d, node, op, inner, x, y, z } = self;
        let (at, shared) = (d.at(node), d.flags(node) & d.flags(inner));
        let kept = if op == Op::Add { shared & NUW } else { Flags::empty() };
        if d.is_int_constant(y) && d.is_int_constant(z) {
            let folded = at.fold_constants(op, d.ty(inner), [y, z])?;
            return Some(at.flagged(kept | shared & Flags::DISJOINT).binary(op, x, folded));
        }
        let is_worthwhile = d.hooks::<dyn Hooks>().should_reassociate(d, inner, z);
        match op {
            _ if d.is_int_constant(y) && is_worthwhile => Some(self.join_first(x, y, kept)),
            Op::And | Op::Or if z == x || z == y => Some(inner),
            Op::Xor if z == x => Some(y),
            Op::Xor if z == y => Some(x),
            _ if !is_worthwhile => None,
            _ => self.with_existing(x, y).or_else(|| self.with_existing(y, x)).or_else(|| self.like_comparisons()),
        }
    }

    /// `(first op z) op last`
    fn join_first(&self, first: Value, last: Value, flags: Flags) -> Value {
        let joined = self.d.at(self.inner).flagged(flags).binary(self.op, first, self.z);
        self.d.at(self.node).flagged(flags).binary(self.op, joined, last)
    }

    /// Uses a `first op z` that is there already, unless the result is too: the two would then change places for ever.
    fn with_existing(&self, first: Value, last: Value) -> Option<Value> {
        let (d, types) = (self.d, [self.d.ty(self.inner)]);
        need!(self.z != last);
        let joined = reuse(d, self.op, &types, &[first, self.z])?.into();
        need!(d.existing(self.op, &types, &[joined, last]).is_none());
        Some(d.at(self.node).binary(self.op, joined, last))
    }

    /// Brings two comparisons of one kind together, since they may become one of a minimum or maximum.
    fn like_comparisons(&self) -> Option<Value> {
        need!(matches!(self.op, Op::And | Op::Or));
        let cond = |value| Some(self.d.as_setcc(value)?.2);
        let flags = self.d.flags(self.node);
        match (cond(self.x)? == cond(self.z)?, cond(self.y)? == cond(self.z)?) {
            (true, false) => Some(self.join_first(self.x, self.y, flags)),
            (false, true) => Some(self.join_first(self.y, self.x, flags)),
            _ => None,
        }
    }
}

pub(crate) fn join_reductions(c: &Combiner, node: Node) -> Option<Value> {
    join_reductions_as(c, node, c.d.op(node))
}

/// reduce(v) op reduce(w) => reduce(v op w), also if each has another term
pub(super) fn join_reductions_as(c: &Combiner, node: Node, op: Op) -> Option<Value> {
    let (d, ty, reduce) = (c.d, c.d.ty(node), reduction_of(op)?);
    let [a, b] = d.first_args(node);
    let flags = if ty.holds_floats() { d.flags(node) } else { Flags::empty() };
    let reduced = |value| d.as_op(value, reduce).filter(|_| d.has_one_use(value)).map(|[vector]| vector);
    if let (Some(v), Some(w)) = (reduced(a), reduced(b)) {
        need!(d.ty(v) == d.ty(w) && d.legal.is_native_or_custom(op, d.ty(v)));
        let at = d.at(node).flagged(flags);
        return Some(at.node(reduce, ty, [at.binary(op, v, w)]));
    }
    take!(d, node, (() [~({op}) {first [({reduce}) v]} x] [~({op}) {second [({reduce}) w]} y]));
    need!(d.op(x) != reduce && d.op(y) != reduce && d.ty(v) == d.ty(w) && c.has(op, d.ty(v)));
    let inner = d.flags(a) & d.flags(b) & d.flags(first) & d.flags(second);
    need!(!matches!(op, Op::Fadd | Op::Fmul) || inner.contains(Flags::REASSOCIATE));
    let at = d.at(node).flagged(flags & inner);
    Some(at.binary(op, at.node(reduce, ty, [at.binary(op, v, w)]), at.binary(op, x, y)))
}

fn reduction_of(op: Op) -> Option<Op> {
    Some(match op {
        Op::Add => Op::VecreduceAdd,
        Op::Mul => Op::VecreduceMul,
        Op::And => Op::VecreduceAnd,
        Op::Or => Op::VecreduceOr,
        Op::Xor => Op::VecreduceXor,
        Op::Smin => Op::VecreduceSmin,
        Op::Smax => Op::VecreduceSmax,
        Op::Umin => Op::VecreduceUmin,
        Op::Umax => Op::VecreduceUmax,
        Op::Fadd => Op::VecreduceFadd,
        Op::Fmul => Op::VecreduceFmul,
        Op::Fminnum => Op::VecreduceFmin,
        Op::Fmaxnum => Op::VecreduceFmax,
        Op::Fminimum => Op::VecreduceFminimum,
        Op::Fmaximum => Op::VecreduceFmaximum,
        _ => return None,
    })
}
