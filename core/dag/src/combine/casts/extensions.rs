//! Rules for `sign_extend`, `zero_extend` and `any_extend` that make no load.

use Extension::{Any, Sign, Zero};

use super::{Extend, in_vector, vector_extension};
use crate::combine::choices::Choice;
use crate::prelude::*;

pub(super) fn of_splat(c: &Combiner, node: Node) -> Option<Value> {
    c.simplify_vector_cast(node)
}

/// Of `undef`, of constants, and of a select between two.
pub(super) fn of_constants(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let undefined = |ty| if kind == Any { at.undef(ty) } else { at.zero(ty) };
    if d.is_undef(narrow) {
        return Some(undefined(ty));
    }
    if d.int(narrow).is_some() {
        return Some(at.extend(kind, ty, narrow));
    }
    if let Some([condition, yes, no]) = d.as_op(narrow, Op::Select) {
        // With the sign, a choice between 0 and -1 stays one.
        let kind = if kind == Any { Sign } else { kind };
        return (d.int(yes).and(d.int(no)).is_some() && !it.is_free())
            .then(|| at.select(condition, at.extend(kind, ty, yes), at.extend(kind, ty, no)));
    }
    if !d.is_int_vector(narrow) || !c.allows_type(ty.element()) {
        return None;
    }
    let widen = |lane: Value| match d.int(lane).map(|number| number.trunc(d.ty(narrow).scalar_bits())) {
        Some(number) if kind == Sign => at.constant(ty.element(), &number.sext(ty.scalar_bits())),
        Some(number) => at.constant(ty.element(), &number.zext(ty.scalar_bits())),
        None => undefined(ty.element()),
    };
    Some(at.build(ty, d.args(narrow).into_iter().take(ty.lane_count() as usize).map(widen).collect::<Values>()))
}

/// Two extensions are one, unless they disagree.
pub(super) fn of_extension(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let inner = Extend::of(c, narrow.node)?;
    let both = match (kind, inner.kind) {
        (Any, other) | (other, Any) => other,
        _ => Some(kind).filter(|&kind| kind == inner.kind)?,
    };
    let op = if vector_extension(d.op(narrow)).is_some() { in_vector(both) } else { Op::extending(both) };
    Some(at.flagged(d.flags(narrow) & Flags::NON_NEGATIVE).node(op, ty, [inner.narrow]))
}

/// sext (sext_inreg (truncate x)) => sext (truncate x), from the narrowest type
pub(super) fn sign_of_extension_in_place(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [source, name] = d.as_op(narrow, Op::SignExtendInreg)?;
    let field = d
        .named_type(name)
        .filter(|&field| d.op(source) == Op::Truncate || d.is_truncation_free(d.ty(source), field))?;
    if c.allows_type(field) {
        return Some(at.extend(Sign, ty, at.truncate(field, source)));
    }
    c.allows_type(ty).then(|| at.binary(Op::SignExtendInreg, at.resize(Any, ty, source), name))
}

/// The truncation of a load is narrowed first, lest the extension take it apart.
pub(super) fn narrow_truncated_load(c: &Combiner, node: Node) -> Option<Value> {
    let truncation = c.d.arg(node, 0);
    let [wide] = c.d.as_op(truncation, Op::Truncate)?;
    let new = c.narrow_load(truncation.node)?;
    if new != truncation {
        c.replace(truncation, [new]);
        c.revisit(wide);
    }
    Some(node.into())
}

/// What was truncated, in the result's type, if truncating lost only copies of the sign.
fn with_its_sign(it: Extend, flags: Flags) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = it;
    let wide = d.arg(narrow, 0);
    if !d.flags(narrow).contains(Flags::NO_SIGNED_WRAP) && d.significant_bits(wide) > d.ty(narrow).scalar_bits() {
        return None;
    }
    Some(match d.ty(wide).bits().cmp(&ty.bits()) {
        std::cmp::Ordering::Equal => wide,
        std::cmp::Ordering::Less => at.extend(Sign, ty, wide),
        std::cmp::Ordering::Greater => at.flagged(flags | Flags::NO_SIGNED_WRAP).truncate(ty, wide),
    })
}

/// sext (truncate x) => sext_inreg x
pub(super) fn sign_of_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [wide] = d.as_op(narrow, Op::Truncate)?;
    with_its_sign(it, d.flags(narrow) & Flags::NO_UNSIGNED_WRAP).or_else(|| {
        c.allows(Op::SignExtendInreg, d.ty(narrow))
            .then(|| at.sign_extend_in_place(d.at(narrow).resize(Any, ty, wide), d.ty(narrow)))
    })
}

/// zext (truncate x) => x, if the bits that were cut are zeros. `x != 0` is such a truncation of 0 or 1.
pub(super) fn zeros_were_there(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let (wide, last) = match d.as_setcc(narrow) {
        Some((a, b, Cond::Ne)) if d.ty(narrow).element() == Ty::I1 => {
            let (wide, _) = [(a, b), (b, a)].into_iter().find(|&(_, zero)| d.is_zero_or_splat(zero))?;
            (wide, d.ty(wide).scalar_bits())
        }
        _ => {
            let [wide] = d.as_op(narrow, Op::Truncate)?;
            (wide, d.ty(wide).scalar_bits().min(ty.scalar_bits()))
        }
    };
    let width = d.ty(wide).scalar_bits();
    let cut = Int::low_ones(width, last) & !Int::low_ones(width, d.ty(narrow).scalar_bits());
    (d.flags(narrow).contains(Flags::NO_UNSIGNED_WRAP) || d.are_bits_zero(wide, &cut))
        .then(|| at.resize(Zero, ty, wide))
        .inspect(|_| d.rescue_variables(narrow.node))
}

/// zext (truncate x) => and x, mask
pub(super) fn zero_of_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [wide] = d.as_op(narrow, Op::Truncate)?;
    if d.flags(node).contains(Flags::NON_NEGATIVE)
        && let Some(new) = with_its_sign(it, Flags::NO_UNSIGNED_WRAP)
    {
        return Some(new);
    }
    // A narrower vector takes fewer masks.
    if ty.is_vector() && d.ty(wide).bits() < ty.bits() && c.allows(Op::And, d.ty(wide)) && c.allows(Op::ZeroExtend, ty)
    {
        let masked = at.zero_extend_in_place(wide, d.ty(narrow));
        c.revisit(masked);
        return Some(d.move_variables(narrow, at.extend(Zero, ty, masked)));
    }
    let resized = c.allows(Op::And, ty).then(|| at.resize(Any, ty, wide))?;
    c.revisit(resized);
    Some(d.move_variables(narrow, at.zero_extend_in_place(resized, d.ty(narrow))))
}

pub(super) fn any_of_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    d.as_op(narrow, Op::Truncate).map(|[wide]| at.resize(Any, ty, wide))
}

/// ext (and (truncate x), mask) => and x, mask, unless the conversions cost nothing
pub(super) fn of_masked_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let [truncation, mask] = d.as_op(narrow, Op::And)?;
    let ([wide], mask) = (d.as_op(truncation, Op::Truncate)?, d.int(mask)?);
    if d.is_truncation_free(d.ty(wide), d.ty(narrow)) && (kind == Any || it.is_free()) {
        return None;
    }
    let place = if kind == Any { at } else { d.at(wide) };
    Some(at.and(place.resize(Any, ty, wide), at.constant(ty, &mask.zext(ty.width()))))
}

/// ext (x > -1) => shift (not x), by all but one bit
pub(super) fn of_sign_test(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let (x, bound, Cond::Gt) = d.as_setcc(narrow)? else { return None };
    (!c.has_legal_operations()
        && d.has_one_use(narrow)
        && d.ty(narrow) == Ty::I1
        && d.is_all_ones(bound)
        && d.ty(x) == ty)
        .then(|| at.binary(if kind == Sign { Op::Sra } else { Op::Srl }, at.not(x), at.int(ty, ty.width() - 1)))
}

/// An extended comparison is a choice between two constants, and may simplify as one.
pub(super) fn of_comparison(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let ((a, b, cond), given) = (d.as_setcc(narrow)?, d.ty(narrow));
    if kind != Sign && ty.is_vector() && !c.has_legal_operations() && given.element() == Ty::I1 {
        return None;
    }
    d.with_default_flags(d.flags(narrow), || {
        let chosen = if kind == Zero { given } else { ty };
        let yes = if kind == Sign && given.scalar_bits() == 1 { at.all_ones(ty) } else { at.int(chosen, 1) };
        let new = Choice { a, b, cond, yes, no: at.zero(chosen) }.simplify(c, at, true)?;
        Some(if kind == Zero { at.extend(Zero, ty, new) } else { new })
    })
}

pub(super) fn sign_known_clear(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    (c.allows(Op::ZeroExtend, ty) && d.is_sign_bit_zero(narrow))
        .then(|| at.flagged(Flags::NON_NEGATIVE).extend(Zero, ty, narrow))
}

/// sext (0 - zext x) => 0 - zext x, and so for (zext x) - 1
pub(super) fn sign_of_negation(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let op = Some(d.op(narrow)).filter(|&op| matches!(op, Op::Add | Op::Sub) && d.legal.is_native_or_custom(op, ty))?;
    let [a, b] = d.first_args(narrow);
    let (extended, fits) = if op == Op::Sub { (b, d.is_zero_or_splat(a)) } else { (a, d.is_all_ones_or_splat(b)) };
    let [source] = d.as_op(extended, Op::ZeroExtend).filter(|_| fits && d.has_one_use(narrow))?;
    let wide = at.resize(Zero, ty, source);
    Some(if op == Op::Sub { at.negate(wide) } else { at.add(wide, at.all_ones(ty)) })
}

/// sext (not b) => (zext b) - 1, unless the `not` itself simplifies
pub(super) fn sign_of_not(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let flag = d.as_not(narrow).filter(|_| d.ty(narrow) == Ty::I1 && d.has_one_use(narrow))?;
    if !c.allows(Op::ZeroExtend, ty) || !c.allows(Op::Add, ty) {
        return None;
    }
    match c.apply_general_rules(narrow.node) {
        Some(new) => (new.node != narrow.node).then(|| at.extend(Sign, ty, new)),
        None => Some(at.add(at.extend(Zero, ty, flag), at.all_ones(ty))),
    }
}

/// zext (shift (zext x), n) => shift (zext x), n
pub(super) fn zero_of_shift(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [value, mut amount] = d.as_op(narrow, Op::Shl).or_else(|| d.as_op(narrow, Op::Srl))?;
    let ([source], count) = (d.as_op(value, Op::ZeroExtend)?, d.int(amount)?.limited(u32::MAX));
    let room = || (d.ty(value).width() - d.ty(source).width()).max(d.known_bits(value).zero.leading_ones());
    if it.is_free() || !d.has_one_use(narrow) || d.op(narrow) == Op::Shl && count > room() {
        return None;
    }
    if ty.width().next_power_of_two().ilog2() > d.ty(amount).width() {
        amount = at.extend(Zero, Ty::I32, amount);
    }
    Some(at.binary(d.op(narrow), at.extend(Zero, ty, value), amount))
}

/// ext (ctpop x) => ctpop (zext x), if only the wider one exists
pub(super) fn of_bit_count(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [bits] = d.as_op(narrow, Op::Ctpop).filter(|_| d.has_one_use(narrow))?;
    let exists = |ty| d.legal.is_native_or_custom(Op::Ctpop, ty);
    (exists(ty) && !exists(d.ty(narrow))).then(|| at.unary(Op::Ctpop, at.resize(Zero, ty, bits)))
}

/// zext (abs x) => abs (sext x), in the type that `x` will have
pub(super) fn zero_of_abs(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, ty, narrow, .. } = Extend::of(c, node)?;
    let [x] = d.as_op(narrow, Op::Abs).filter(|_| d.has_one_use(narrow) && !ty.is_vector())?;
    let (TypeAction::PromoteInteger, held) = d.legal.conversion(d.ty(x)) else { return None };
    Some(at.resize(Zero, ty, d.at(narrow).unary(Op::Abs, d.at(narrow).extend(Sign, held, x))))
}

pub(super) fn reuse_sign_extension(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, ty, narrow, .. } = Extend::of(c, node)?;
    let twin = d.existing(Op::SignExtend, &[ty], &[narrow])?;
    (d.flags(node).contains(Flags::NON_NEGATIVE) && !it.is_free()).then_some(twin.into())
}
