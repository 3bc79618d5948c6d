//! Rules for conversions to, from and between floating-point types.

use super::{fold, has, signs};
use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::SintToFp | Op::UintToFp => {
            rules![of_undef, fold, other_signedness, of_flag, through_integer, before_truncation]
        }
        Op::FpToSint | Op::FpToUint => rules![of_undef, fold, through_float],
        Op::Lround | Op::Llround | Op::Lrint | Op::Llrint => rules![of_undef, fold],
        Op::FpRound => rules![fold, undo_widening, round_once, round_before_sign],
        Op::FpExtend => rules![extend],
        Op::FpToFp16 | Op::FpToBf16 => rules![undo_widening],
        Op::Fp16ToFp | Op::Bf16ToFp => rules![skip_mask, undo_narrowing, fold],
        _ => &[],
    }
}

fn parts<'d>(c: &Combiner<'d>, node: Node) -> (&'d Dag, At<'d>, Ty, Value) {
    (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0))
}

fn of_undef(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = parts(c, node);
    d.is_undef(x).then(|| if ty.holds_floats() { at.float(ty, 0.0) } else { at.undef(ty) })
}

pub(super) fn canonical_undef(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = parts(c, node);
    ty.float_kind().filter(|_| d.is_undef(x)).map(|kind| at.float_constant(ty, Float::nan(kind)))
}

pub(super) fn already_whole(c: &Combiner, node: Node) -> Option<Value> {
    let x = c.d.arg(node, 0);
    matches!(c.d.op(x), Op::Frint | Op::Ftrunc | Op::Fnearbyint | Op::Froundeven | Op::Ffloor | Op::Fceil).then_some(x)
}

pub(super) fn split_constant(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, _, x) = parts(c, node);
    d.is_float_constant(x).then(|| at.multi(Op::Ffrexp, d.types(node), [x]))
}

/// A number that is not negative takes whichever conversion exists.
fn other_signedness(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = parts(c, node);
    let other = if d.op(node) == Op::SintToFp { Op::UintToFp } else { Op::SintToFp };
    (!c.has(d.op(node), d.ty(x)) && c.has(other, d.ty(x)) && d.is_sign_bit_zero(x)).then(|| at.node(other, ty, [x]))
}

/// uint_to_fp (a < b) => a < b ? 1.0 : 0.0
fn of_flag(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = parts(c, node);
    let (flag, set) = match d.op(x) {
        _ if d.op(node) == Op::UintToFp => (x, 1.0),
        Op::ZeroExtend => (d.arg(x, 0), 1.0),
        _ => (x, (d.ty(x) == Ty::I1).then_some(-1.0)?),
    };
    (d.op(flag) == Op::Setcc && !ty.is_vector() && c.allows_custom(Op::ConstantFP, ty))
        .then(|| at.select(flag, at.float(ty, set), at.float(ty, 0.0)))
}

/// sint_to_fp (fp_to_sint x) => ftrunc x, with up to two clamps to constants between them
fn through_integer(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, mut whole) = parts(c, node);
    let is_signed = d.op(node) == Op::SintToFp;
    let (to_int, min, max) =
        if is_signed { (Op::FpToSint, Op::Smin, Op::Smax) } else { (Op::FpToUint, Op::Umin, Op::Umax) };
    // A number between -1 and 0 comes back as +0, and `ftrunc` would give -0.
    let ignores_sign =
        d.func().attr("no-signed-zeros-fp-math") == Some("true") || d.is_sign_of_zero_ignored(node.into());
    if !d.legal.is_native(Op::Ftrunc, ty) || !ignores_sign && (is_signed || !d.sign_change_is_free(Op::Fabs, ty)) {
        return None;
    }
    let mut clamps = Vec::new();
    while clamps.len() < 2 && [min, max].contains(&d.op(whole)) && d.has_one_use(whole) {
        let bound = d.int(d.arg(whole, 1)).or_else(|| d.splat_bits(d.arg(whole, 1)))?;
        let number = Float::from_int(ty.float_kind()?, &bound, is_signed);
        number.to_int(bound.bits(), is_signed).filter(|back| *back == bound)?;
        clamps.push((d.op(whole) == min, at.float_constant(ty, number)));
        whole = d.arg(whole, 0);
    }
    let [x] = d.as_op(whole, to_int).filter(|&[x]| d.ty(x) == ty)?;
    let truncated = at.unary(Op::Ftrunc, if ignores_sign { x } else { at.unary(Op::Fabs, x) });
    clamps.into_iter().rev().try_fold(truncated, |value, (is_min, bound)| {
        let (ieee, plain) = if is_min { (Op::FminnumIeee, Op::Fminnum) } else { (Op::FmaxnumIeee, Op::Fmaxnum) };
        let exists = |op| d.legal.is_native_or_custom(op, ty);
        let op = if exists(ieee) && d.is_never_nan(value) { ieee } else { exists(plain).then_some(plain)? };
        Some(at.binary(op, value, bound))
    })
}

/// A truncation that loses nothing need not come first.
fn before_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, x) = parts(c, node);
    let promise = if d.op(node) == Op::SintToFp { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP };
    let [wide] =
        d.as_op(x, Op::Truncate).filter(|&[wide]| has(d, x, promise) && d.is_type_desirable(d.op(node), d.ty(wide)))?;
    Some(at.node(d.op(node), ty, [wide]))
}

/// fp_to_sint (sint_to_fp x) => x, if the type between holds all that matters
fn through_float(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, float) = parts(c, node);
    let [x] = d.as_op(float, Op::SintToFp).or_else(|| d.as_op(float, Op::UintToFp))?;
    let is_signed = d.op(float) == Op::SintToFp;
    let needed = (d.ty(x).scalar_bits() - u32::from(is_signed)).min(ty.scalar_bits());
    let extension = if is_signed && d.op(node) == Op::FpToSint { Extension::Sign } else { Extension::Zero };
    (needed <= d.ty(float).float_kind()?.precision()).then(|| at.resize(extension, ty, x))
}

/// Each narrowing with the widening that goes with it.
const PAIRS: [(Op, Op); 3] = [(Op::FpRound, Op::FpExtend), (Op::FpToFp16, Op::Fp16ToFp), (Op::FpToBf16, Op::Bf16ToFp)];

fn undo_widening(c: &Combiner, node: Node) -> Option<Value> {
    let (d, _, ty, wide) = parts(c, node);
    PAIRS.contains(&(d.op(node), d.op(wide))).then(|| d.arg(wide, 0)).filter(|&x| d.ty(x) == ty)
}

/// Skipping a narrowing only gains precision, which `contract` allows.
fn undo_narrowing(c: &Combiner, node: Node) -> Option<Value> {
    let (d, _, ty, narrow) = parts(c, node);
    let is_allowed = has(d, node, Flags::NO_NANS | Flags::NO_INFS | Flags::CONTRACT) && has(d, narrow, Flags::CONTRACT);
    (is_allowed && PAIRS.contains(&(d.op(narrow), d.op(node)))).then(|| d.arg(narrow, 0)).filter(|&x| d.ty(x) == ty)
}

/// Rounding twice is rounding once only if the first is exact, or both may contract.
fn round_once(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, inner) = parts(c, node);
    let [x, is_exact] = d.as_op(inner, Op::FpRound).filter(|_| c.has(Op::FpRound, ty))?;
    (d.is_one(is_exact) || has(d, node, Flags::CONTRACT) && has(d, inner, Flags::CONTRACT))
        .then(|| at.round(ty, x, d.is_one(is_exact) && d.is_one(d.arg(node, 1))))
}

/// fp_round (fcopysign x, y) => fcopysign (fp_round x), y
fn round_before_sign(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, inner) = parts(c, node);
    let [x, y] =
        d.as_op(inner, Op::Fcopysign).filter(|_| d.use_count(inner) == 1 && signs::can_give_sign(d.ty(inner)))?;
    let rounded = d.at(inner).node(Op::FpRound, ty, [x, d.arg(node, 1)]);
    c.revisit(rounded);
    Some(at.binary(Op::Fcopysign, rounded, y))
}

/// An extension that is rounded again is left to the rounding's rules.
fn extend(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    d.with_default_flags(d.flags(node), || match (c.simplify_vector_cast(node), &d.users(node)[..]) {
        (None, &[user]) if d.op(user) == Op::FpRound => None,
        (new, _) => new.or_else(|| c.apply(rules![fold, extend_once, extend_in_load, undo_narrowing], node)),
    })
}

/// An extension of a conversion that lost nothing converts that one's operand.
fn extend_once(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, inner) = parts(c, node);
    if let Some([bits]) = d.as_op(inner, Op::Fp16ToFp) {
        return (d.legal.action(Op::Fp16ToFp, ty) == Action::Legal).then(|| at.node(Op::Fp16ToFp, ty, [bits]));
    }
    let [x, is_exact] = d.as_op(inner, Op::FpRound).filter(|&[_, is_exact]| d.is_one(is_exact))?;
    Some(if ty.bits() < d.ty(x).bits() {
        at.node(Op::FpRound, ty, [x, is_exact])
    } else {
        at.node(Op::FpExtend, ty, [x])
    })
}

/// No such load exists, but the tables allow it for odd numbers of lanes, which the target does not mention.
fn extend_in_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, loaded) = parts(c, node);
    let (load, narrow) = (d.as_plain_load(loaded)?, d.ty(loaded));
    need!(d.has_one_use(loaded));
    need!(matches!(d.legal.extending_load(Extension::Any, ty, narrow), Action::Legal | Action::Custom));
    let wide = at.extending_load(Extension::Any, ty, load.chain, load.address, narrow, load.mem);
    c.replace(node, [wide]);
    let at = d.at(loaded);
    c.replace(loaded, [at.node(Op::FpRound, narrow, [wide, at.target_int(Ty::I64, 1)]), wide.result(1)]);
    Some(node.into())
}

/// Only the low 16 bits are converted anyway.
fn skip_mask(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, masked) = parts(c, node);
    let [bits, _] = d.as_op(masked, Op::And).filter(|&[_, mask]| d.u64(mask) == Some(0xffff) && !d.is_opaque(mask))?;
    Some(at.like(node).node(d.op(node), ty, [bits]))
}
