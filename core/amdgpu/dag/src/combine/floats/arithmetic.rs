//! Sums, products and reciprocals that an instruction does better.

use amdgpu::subtarget::Generation;
use ir_analysis::values::Denormals;

use super::has;
use crate::modifiers::is_inline;
use crate::prelude::*;

fn flushes(d: &Dag, ty: Ty) -> bool {
    d.denormals(ty) == Denormals::FLUSHED
}

pub(crate) fn fuses_freely(d: &Dag) -> bool {
    d.get(amdgpu_ir::CONTRACTION) == "fast"
}

/// `v_mad` rounds twice as the two operations do, but always flushes.
pub(crate) fn has_mad(d: &Dag, ty: Ty) -> bool {
    let exists = match ty {
        Ty::F32 => has(d, Feature::MadMacF32Insts),
        _ => ty == Ty::F16 && matches!(d.hooks::<Gcn>().st.generation(), Generation::Gfx8 | Generation::Gfx9),
    };
    exists && flushes(d, ty)
}

pub(crate) fn is_fma_fast(d: &Dag, ty: Ty) -> bool {
    let (is_full_rate, has_fmac) = (has(d, Feature::FastFmaf), has(d, Feature::DlInsts));
    match ty.element() {
        Ty::F32 if !has(d, Feature::MadMacF32Insts) => is_full_rate,
        Ty::F32 if flushes(d, ty) => is_full_rate && has_fmac,
        Ty::F32 => is_full_rate || has_fmac,
        Ty::F16 | Ty::BF16 => d.legal.is_legal(Ty::F16) && !flushes(d, ty),
        other => other == Ty::F64,
    }
}

fn both_contract(d: &Dag, a: impl Into<Node>, b: impl Into<Node>) -> bool {
    (d.flags(a) & d.flags(b)).contains(Flags::CONTRACT)
}

/// (a + a) + b => mad a, 2, b, and so for a difference
pub(super) fn fuse_doubling(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, args) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args::<2>(node));
    [0, 1].into_iter().filter(|_| c.is_final()).find_map(|slot| {
        let ([a, _], b) = (d.as_op(args[slot], Op::Fadd).filter(|&[a, same]| a == same)?, args[1 - slot]);
        let may_contract = (fuses_freely(d) || both_contract(d, node, args[slot])) && is_fma_fast(d, ty);
        let op = if has_mad(d, ty) && d.legal.is_native(Op::Fmad, ty) {
            Op::Fmad
        } else {
            may_contract.then_some(Op::Fma)?
        };
        let negated = (d.op(node) == Op::Fsub).then_some(1 - slot);
        let two = at.float(ty, if negated == Some(0) { -2.0 } else { 2.0 });
        Some(at.node(op, ty, [a, two, if negated == Some(1) { at.unary(Op::Fneg, b) } else { b }]))
    })
}

/// x * (c ? 8 : 0.25) => ldexp x, (c ? 3 : -2), since small integers are inline
pub(super) fn scale_by_choice(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [x, select]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    let [condition, yes, no] = d.as_op(select, Op::Select).filter(|_| d.has_one_use(select))?;
    let (yes, no) = (d.float_or_splat(yes)?, d.float_or_splat(no)?);
    let is_scalar_work = !d.is_divergent(node) && has(d, Feature::SaluFloat);
    let pays = match ty.element() {
        Ty::F32 => !(is_scalar_work || is_inline(d, yes) && is_inline(d, no)),
        Ty::F16 => !is_scalar_work,
        other => other == Ty::F64,
    };
    let is_power =
        |number: Float| number.is_finite() && !number.is_zero() && number.abs().scaled(-number.exponent()).is(1.0);
    if !pays || yes.is_negative() != no.is_negative() || !is_power(yes) || !is_power(no) {
        return None;
    }
    let ints = ty.with_element(Ty::I32);
    let exponent = at.node(Op::Select, ints, [condition, at.int(ints, yes.exponent()), at.int(ints, no.exponent())]);
    Some(at.like(node).binary(Op::Fldexp, if yes.is_negative() { at.like(x).unary(Op::Fneg, x) } else { x }, exponent))
}

/// fma a[0], b[0], (fma a[1], b[1], z) => fdot2 a, b, z, for pairs of halves
pub(super) fn dot_of_pairs(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, inner) = (c.d, c.d.at(node), c.d.arg(node, 2));
    let [_, _, z] = d.as_op(inner, Op::Fma).filter(|_| has(d, Feature::Dot10Insts) && d.ty(node) == Ty::F32)?;
    let product = |fma: Node| {
        let [first, second] =
            d.first_args(fma).map(|factor| d.as_op(d.as_op::<1>(factor, Op::FpExtend)?[0], Op::ExtractVectorElt));
        let ([a, lane], [b, same]) = (first?, second?);
        (lane == same && a != b && [a, b].iter().all(|&it| d.ty(it) == Ty::F16.with_lanes(2))).then_some(([a, b], lane))
    };
    let (([a, b], lane), (others, other_lane)) = (product(node)?, product(inner.node)?);
    (lane != other_lane && (others == [a, b] || others == [b, a]) && (fuses_freely(d) || both_contract(d, node, inner)))
        .then(|| at.node(node::FDOT2, Ty::F32, [a, b, z, at.target_int(Ty::I1, 0)]))
}

/// 1 / sqrt x => rsq x, for 16 bits
pub(super) fn reciprocal_root(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [one, root]) = (c.d, c.d.at(node).like(node), c.d.ty(node), c.d.first_args(node));
    let ([x], one) = (d.as_op(root, Op::Fsqrt)?, d.float(one).filter(|it| it.abs().is(1.0))?);
    let is_allowed =
        ty.bits() == 16 && d.legal.is_native(Op::Fsqrt, ty) && both_contract(d, node, root) && d.use_count(root) == 1;
    let new = is_allowed.then(|| at.unary(node::RSQ, x))?;
    Some(if one.is_negative() { at.unary(Op::Fneg, new) } else { new })
}

pub(super) fn special_reciprocal(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = (c.d, c.d.at(node).like(node), c.d.ty(node), c.d.arg(node, 0));
    match (d.op(x), ty) {
        _ if d.is_undef(x) => Some(at.float_constant(ty, Float::nan(ty.float_kind()?))),
        (Op::UintToFp | Op::SintToFp, Ty::F32) => Some(at.unary(node::RCP_IFLAG, x)),
        (Op::Fsqrt, Ty::F16) if both_contract(d, node, x) => Some(at.unary(node::RSQ, d.arg(x, 0))),
        _ => None,
    }
}

pub(super) fn fold_reciprocal(c: &Combiner, node: Node) -> Option<Value> {
    let x = c.d.float(c.d.arg(node, 0))?;
    Some(c.d.at(node).float_constant(c.d.ty(node), Float::from_f64(x.kind, 1.0) / x))
}

/// A denormal number becomes the zero of its sign.
pub(super) fn flushed(number: Float) -> Float {
    if number.is_denormal() { Float::from_f64(number.kind, 0f64.copysign(number.to_f64())) } else { number }
}

pub(super) fn fold_flushing(c: &Combiner, node: Node) -> Option<Value> {
    let [x, y, z] = c.d.first_args(node).map(|arg| c.d.float(arg).map(flushed));
    Some(c.d.at(node).float_constant(c.d.ty(node), flushed(flushed(x? * y?) + z?)))
}
