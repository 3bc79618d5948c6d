//! Rules for `truncate`. Most move it towards the operands, so that the work is done in the narrower type.

use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![fold, of_extension_in_place, unless_extended_again];

/// Those that are left to an `any_extend` of the truncation, if that is its one user.
const LATER: &[Rule] = rules![
    of_lane,
    of_select,
    of_left_shift,
    of_difference,
    of_build,
    of_cast_build,
    of_load,
    of_padded_part,
    of_cast_vector,
    simplify_by_bits,
    of_extended_part,
    of_arithmetic,
    of_sum_with_carry,
    of_saturating_difference,
];

fn parts<'d>(c: &Combiner<'d>, node: Node) -> (&'d Dag, At<'d>, Ty, Value) {
    (c.d, c.d.at(node), c.d.ty(node), c.d.arg(node, 0))
}

/// An operand may have become one that folds since the node was made.
fn fold(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    if d.is_undef(wide) {
        return Some(at.undef(ty));
    }
    let Some(source) =
        d.args(wide).first().copied().filter(|_| d.op(wide) == Op::Truncate || d.op(wide).extension().is_some())
    else {
        return at.fold_constants(Op::Truncate, ty, [wide]);
    };
    Some(match d.ty(source).bits() < ty.bits() {
        true => at.flagged(d.flags(wide) & Flags::NON_NEGATIVE).node(d.op(wide), ty, [source]),
        false => at.truncate(ty, source),
    })
}

/// truncate (sext_inreg x) => sext_inreg (truncate x)
fn of_extension_in_place(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [x, name] = d.as_op(wide, Op::SignExtendInreg).filter(|_| !c.has_legal_types() && d.has_one_use(wide))?;
    (d.named_type(name)?.bits() < ty.bits()).then(|| at.binary(Op::SignExtendInreg, at.truncate(ty, x), name))
}

fn unless_extended_again(c: &Combiner, node: Node) -> Option<Value> {
    match c.d.users(node)[..] {
        [user] if c.d.op(user) == Op::AnyExtend => None,
        _ => c.apply(LATER, node),
    }
}

/// truncate (srl v[i], 32) => (bitcast v)[2 * i + 1]
fn of_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    if d.stage() != Stage::LegalTypes || ty.is_vector() || ty == Ty::I1 || d.use_count(wide) != 1 {
        return None;
    }
    let (lane, skipped) = match d.as_op(wide, Op::Srl) {
        Some([lane]) if d.use_count(lane) == 1 => {
            (lane, d.probe(wide).shift_amount().filter(|it| it.is_multiple_of(ty.width()))?)
        }
        _ => (wide, 0),
    };
    let [vector, index] = d.as_op(lane, Op::ExtractVectorElt)?;
    let ratio = d.ty(lane).width() / ty.width();
    let (finer, place) =
        (ty.with_lanes(d.ty(vector).lane_count() * ratio), d.u64(index)? as u32 * ratio + skipped / ty.width());
    d.legal.is_legal(finer).then(|| at.lane(at.bitcast(finer, vector), place))
}

fn of_select(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [condition, yes, no] = d.as_op(wide, Op::Select).filter(|_| d.has_one_use(wide))?;
    let pays = !c.has_legal_operations()
        || d.legal.is_native(Op::Select, d.ty(wide)) && d.should_narrow(wide.node, d.ty(wide), ty);
    (pays && d.is_truncation_free(d.ty(wide), ty))
        .then(|| at.node(Op::Select, ty, [condition, d.at(wide).truncate(ty, yes), d.at(wide).truncate(ty, no)]))
}

fn of_left_shift(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [x, mut amount] = d.as_op(wide, Op::Shl).filter(|_| d.has_one_use(wide))?;
    let is_small = || d.ty(amount).scalar_bits() - d.known_bits(amount).zero.leading_ones() <= ty.scalar_bits().ilog2();
    if !c.allows(Op::Shl, ty) || !d.is_type_desirable(Op::Shl, ty) || !is_small() {
        return None;
    }
    let x = at.truncate(ty, x);
    if d.ty(amount) != d.shift_type(ty) {
        amount = at.resize(Extension::Zero, d.shift_type(ty), amount);
        c.revisit(amount);
    }
    Some(at.shl(x, amount))
}

/// A difference that saturates, or whose magnitude is taken.
fn of_difference(c: &Combiner, node: Node) -> Option<Value> {
    let (_, at, ty, wide) = parts(c, node);
    c.as_saturating_sub(at, ty, wide.node).or_else(|| c.as_distance(at, ty, wide.node))
}

fn of_build(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let is_allowed = !c.has_legal_operations() && c.allows_type(ty.element());
    (d.op(wide) == Op::BuildVector
        && is_allowed
        && d.has_one_use(wide)
        && d.is_truncation_free(d.ty(wide).element(), ty.element()))
    .then(|| at.build(ty, d.args(wide).into_iter().map(|lane| at.truncate(ty.element(), lane)).collect::<Values>()))
}

/// truncate (bitcast (build a, b, c, d)) => build a, c
fn of_cast_build(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [build] = d.as_op(wide, Op::Bitcast).filter(|_| d.stage() == Stage::LegalVectors && ty.is_vector())?;
    if d.op(build) != Op::BuildVector
        || d.ty(build).element() != ty.element()
        || !d.has_one_use(wide)
        || !d.has_one_use(build)
    {
        return None;
    }
    Some(at.build(
        ty,
        d.args(build).into_iter().step_by(d.arg_count(build) / ty.lane_count() as usize).collect::<Values>(),
    ))
}

/// A load gives the narrower type at once.
fn of_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, _, ty, wide) = parts(c, node);
    if c.has_legal_types() && !d.is_type_desirable(d.op(wide), ty) {
        return None;
    }
    c.narrow_load(node).or_else(|| {
        let load = d
            .as_load(wide)
            .filter(|it| d.has_one_use(wide) && it.mem.is_simple() && it.memory_ty.bits() <= ty.bits())?;
        let new = d.at(wide).extending_load(load.extension, ty, load.chain, load.address, load.memory_ty, load.mem);
        d.replace_value(load.done(), new.result(1));
        Some(new)
    })
}

/// truncate (concat undef, x) => concat undef, (truncate x)
fn of_padded_part(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [head] = d.as_op(wide, Op::ConcatVectors).filter(|_| !c.has_legal_types())?;
    let part = d.ty(head).with_element(ty);
    let cut = |value: Value| {
        if d.is_undef(value) {
            return at.undef(part);
        }
        let new = d.at(value).truncate(part, value);
        c.revisit(new);
        new
    };
    match d.args(wide).iter().filter(|&&value| !d.is_undef(value)).count() {
        0 => Some(at.undef(ty)),
        1 => Some(at.concat(ty, d.args(wide).into_iter().map(cut).collect::<Values>())),
        _ => None,
    }
}

/// truncate (bitcast v) => v[0]
fn of_cast_vector(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [vector] = d.as_op(wide, Op::Bitcast).filter(|&[it]| d.ty(it).is_vector() && d.ty(it).element() == ty)?;
    c.allows(Op::ExtractVectorElt, d.ty(vector)).then(|| at.lane(vector, 0))
}

fn simplify_by_bits(c: &Combiner, node: Node) -> Option<Value> {
    c.demand_all_bits(node.into()).then_some(node.into())
}

/// truncate (ext v)[i..] => v[i..]
fn of_extended_part(c: &Combiner, node: Node) -> Option<Value> {
    let (d, _, ty, wide) = parts(c, node);
    let [whole, start] = d.as_op(wide, Op::ExtractSubvector).filter(|_| !c.has_legal_types())?;
    let source = d.op(whole).extension().map(|_| d.arg(whole, 0))?;
    (d.ty(source).element() == ty.element()).then(|| d.at(whole).node(Op::ExtractSubvector, ty, [source, start]))
}

/// truncate (op x, constant) => op (truncate x), constant
fn of_arithmetic(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let op = Some(d.op(wide)).filter(|&op| op.is_logic() || matches!(op, Op::Add | Op::Sub | Op::Mul))?;
    let [a, b] = d.first_args(wide);
    let is_constant = |value: Value| {
        let is_lane = |&lane: &Value| {
            d.is_undef(lane) || matches!(d.data(lane), Data::Int(_)) && d.ty(lane) == d.ty(value).element()
        };
        d.scalars(value).is_some_and(|lanes| lanes.iter().all(is_lane))
    };
    let is_allowed = !c.has_legal_operations() && (!ty.is_vector() || d.legal.is_native(op, ty));
    if !is_allowed || !d.has_one_use(wide) || !(a == b || is_constant(a) || is_constant(b)) {
        return None;
    }
    let cannot_borrow =
        op == Op::Sub && d.are_bits_zero(a, &!Int::low_ones(d.ty(wide).scalar_bits(), ty.scalar_bits()));
    let flags = if cannot_borrow { d.flags(wide) & Flags::NO_UNSIGNED_WRAP } else { Flags::empty() };
    Some(at.flagged(flags).binary(op, at.truncate(ty, a), at.truncate(ty, b)))
}

fn of_sum_with_carry(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [a, b, carry] = d.as_op(wide, Op::UaddoCarry).or_else(|| d.as_op(wide, Op::Adde))?;
    let is_allowed = d.op(wide) == Op::UaddoCarry && !c.has_legal_operations() || d.legal.is_native(d.op(wide), ty);
    (is_allowed && d.has_one_use(wide) && !d.is_used(wide.result(1)))
        .then(|| at.multi(d.op(wide), [ty, d.ty(wide.result(1))], [at.truncate(ty, a), at.truncate(ty, b), carry]))
}

fn of_saturating_difference(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, wide) = parts(c, node);
    let [a, b] = d
        .as_op(wide, Op::Usubsat)
        .filter(|_| !c.has_legal_operations() && d.has_one_use(wide) && c.has(Op::Usubsat, ty))?;
    d.as_op(a, Op::ZeroExtend).filter(|&[narrow]| d.ty(narrow).scalar_bits() <= ty.scalar_bits())?;
    c.narrow_saturating_difference(at, ty, a, b)
}
