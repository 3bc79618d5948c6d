//! Products fuse with the sums that take them.
//!
//! ```text
//! (fma a, b, (c * d)) + z   =>   fma a, b, (fma c, d, z)
//! ```

use super::{has, hooks, is};
use crate::prelude::*;

/// One product of a sum.
#[derive(Clone, Copy)]
struct Product {
    factors: [Value; 2],
    /// Its factors have a narrower type than the sum.
    is_narrow: bool,
}

/// Fusing at one node.
struct Fusion<'d> {
    d: &'d Dag,
    at: At<'d>,
    ty: Ty,
    /// `fmad` or `fma`.
    op: Op,
    /// Products need no `contract` flag.
    is_free: bool,
    /// Those inside another fused operation need `reassoc`.
    needs_regrouping: bool,
}

impl<'d> Fusion<'d> {
    fn at(c: &Combiner<'d>, node: Node) -> Option<Fusion<'d>> {
        let (d, ty, hooks) = (c.d, c.d.ty(node), hooks(c.d));
        let has_mad = c.has_legal_operations() && hooks.has_mad(d, ty);
        let is_free = has_mad || hooks.fuses_freely(d);
        let has_fma =
            c.allows_custom(Op::Fma, ty) && hooks.is_fma_fast(d, ty) && (is_free || has(d, node, Flags::CONTRACT));
        let op = if has_mad { Op::Fmad } else { has_fma.then_some(Op::Fma)? };
        Some(Fusion { d, at: d.at(node), ty, op, is_free, needs_regrouping: d.op(node) == Op::Fsub })
    }

    fn plain(&self, value: Value) -> Option<Product> {
        let factors = self.d.as_op(value, Op::Fmul).filter(|_| self.is_free || has(self.d, value, Flags::CONTRACT))?;
        Some(Product { factors, is_narrow: self.d.ty(value) != self.ty })
    }

    /// What `value` extends, if the fused operation can take that type.
    fn unextended(&self, value: Value) -> Option<Value> {
        let [narrow] = self.d.as_op(value, Op::FpExtend)?;
        hooks(self.d).takes_narrow_factors(self.d, self.op, self.ty, self.d.ty(narrow)).then_some(narrow)
    }

    fn extended(&self, value: Value) -> Option<Product> {
        self.plain(self.unextended(value)?)
    }

    /// A fused operation's own product, and its addend.
    fn open(&self, value: Value) -> Option<(Product, Value)> {
        let [x, y, addend] = self.d.as_op(value, Op::Fma).or_else(|| self.d.as_op(value, Op::Fmad))?;
        Some((Product { factors: [x, y], is_narrow: self.d.ty(value) != self.ty }, addend))
    }

    fn inner(&self, value: Value) -> Option<Product> {
        self.plain(value).filter(|_| !self.needs_regrouping || has(self.d, value, Flags::REASSOCIATE))
    }

    /// fma x, y, (ext (u * v)), or ext (fma x, y, (u * v))
    fn two_with_extension(&self, value: Value) -> Option<[Product; 2]> {
        if let Some((outer, addend)) = self.open(value) {
            let is_own = !self.needs_regrouping || self.d.use_count(value) == 1;
            return Some([outer, self.inner(self.unextended(addend)?).filter(|_| is_own)?]);
        }
        let (outer, addend) = self.open(self.unextended(value)?)?;
        Some([outer, self.inner(addend)?])
    }

    fn negate(&self, value: Value) -> Value {
        self.at.unary(Op::Fneg, value)
    }

    /// The sum of the products, or of their negatives, and of an addend that is made last.
    fn make(&self, products: &[Product], negates: bool, addend: &dyn Fn() -> Value) -> Value {
        let Some((Product { factors: [x, y], is_narrow }, rest)) = products.split_first() else { return addend() };
        let widen = |factor: Value| if *is_narrow { self.at.node(Op::FpExtend, self.ty, [factor]) } else { factor };
        let x = if negates { self.negate(widen(*x)) } else { widen(*x) };
        self.at.node(self.op, self.ty, [x, widen(*y), self.make(rest, negates, addend)])
    }

    /// (fma a, b, (c * d)) + e => fma a, b, (fma c, d, e), however many fused operations lie between
    fn sink_addend(&self, node: Node, [a, b]: [Value; 2]) -> Option<Value> {
        let d = self.d;
        let is_link = |value: Value| self.open(value).is_some() && d.has_one_use(value);
        let (head, addend) = [(a, b), (b, a)].into_iter().find(|&(head, _)| is_link(head))?;
        let end = std::iter::successors(Some(head), |&link| is_link(link).then(|| d.arg(link, 2))).last()?;
        let [x, y] = d.as_op(end, Op::Fmul).filter(|_| d.has_one_use(end))?;
        d.replace_value(end, self.at.node(self.op, self.ty, [x, y, addend]));
        Some(if d.is_deleted(head) { node.into() } else { head })
    }

    /// Of two products, the one with fewer uses fuses.
    fn prefers_second(&self, a: Value, b: Value) -> bool {
        self.plain(a).and(self.plain(b)).is_some() && self.d.use_count(a) > self.d.use_count(b)
    }
}

fn revisited(c: &Combiner, value: Option<Value>) -> Option<Value> {
    value.inspect(|&value| c.revisit(value))
}

pub(super) fn fuse_sum(c: &Combiner, node: Node) -> Option<Value> {
    let ([a, b], it) = (c.d.first_args(node), Fusion::at(c, node)?);
    if a == b {
        return None;
    }
    let orders = if it.prefers_second(a, b) { [(b, a), (a, b)] } else { [(a, b), (b, a)] };
    let fuse = |find: &dyn Fn(Value) -> Option<Vec<Product>>| {
        orders.iter().find_map(|&(term, addend)| Some(it.make(&find(term)?, false, &|| addend)))
    };
    let new = fuse(&|term| Some(vec![it.plain(term)?]))
        .or_else(|| if has(c.d, node, Flags::REASSOCIATE) { it.sink_addend(node, [a, b]) } else { None })
        .or_else(|| fuse(&|term| Some(vec![it.extended(term)?])))
        .or_else(|| fuse(&|term| Some(it.two_with_extension(term)?.into())));
    revisited(c, new)
}

pub(super) fn fuse_difference(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b], it) = (c.d, c.d.first_args(node), Fusion::at(c, node)?);
    let from_left = |products: &[Product]| it.make(products, false, &|| it.negate(b));
    let from_right = |products: &[Product]| it.make(products, true, &|| a);
    let unnegated = |value: Value| d.as_op(value, Op::Fneg).map(|[inner]| inner);
    let single = || {
        (it.plain(a).filter(|_| !it.prefers_second(a, b)).map(|product| from_left(&[product])))
            .or_else(|| Some(from_right(&[it.plain(b)?])))
            .or_else(|| Some(it.make(&[it.plain(unnegated(a)?)?], true, &|| it.negate(b))))
            .or_else(|| Some(from_left(&[it.extended(a)?])))
            .or_else(|| Some(from_right(&[it.extended(b)?])))
    };
    // -(x * y) - b => -(x * y + b), with an extension on either side of the negation
    let negated = || {
        let product = it
            .unextended(a)
            .and_then(unnegated)
            .and_then(|inner| it.plain(inner))
            .or_else(|| it.extended(unnegated(a)?))?;
        Some(it.negate(it.make(&[product], false, &|| b)))
    };
    let two = |value: Value, is_allowed: &dyn Fn(Value) -> bool| {
        let (outer, addend) = it.open(value).filter(|_| has(d, node, Flags::CONTRACT) && d.use_count(value) == 1)?;
        Some([outer, it.inner(addend).filter(|_| is_allowed(addend))?])
    };
    let nested = || {
        (two(a, &|addend| d.use_count(addend) == 1).map(|products| from_left(&products)))
            .or_else(|| Some(from_right(&two(b, &|_| has(d, node, Flags::NO_SIGNED_ZEROS))?)))
            .or_else(|| Some(from_left(&it.two_with_extension(a)?)))
            .or_else(|| Some(from_right(&it.two_with_extension(b)?)))
    };
    revisited(c, single().or_else(negated).or_else(|| if has(d, node, Flags::REASSOCIATE) { nested() } else { None }))
}

/// (x + 1) * y => fma x, y, y, and so for each sign of `x` and of the 1
pub(super) fn distribute(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [a, b]) = (c.d, c.d.first_args(node));
    // An infinite y would give a NaN where x is 0.
    let it = Fusion::at(c, node).filter(|_| has(d, if d.op(a) == Op::Fadd { a } else { b }, Flags::NO_INFS))?;
    let is_negative_unit =
        |value: Value| [false, true].into_iter().find(|&minus| is(d, value, if minus { -1.0 } else { 1.0 }));
    let new = [(Op::Fadd, a, b), (Op::Fadd, b, a), (Op::Fsub, a, b), (Op::Fsub, b, a)].into_iter().find_map(
        |(op, sum, y)| {
            let [left, right] = d.as_op(sum, op)?;
            let (x, negates_x, negates_unit) = match is_negative_unit(left).filter(|_| op == Op::Fsub) {
                Some(minus) => (right, true, minus),
                None => (left, false, is_negative_unit(right)? != (op == Op::Fsub)),
            };
            Some(it.make(&[Product { factors: [x, y], is_narrow: false }], negates_x, &|| {
                if negates_unit { it.negate(y) } else { y }
            }))
        },
    );
    revisited(c, new)
}
