//! Rules that shifts share, and those for rotates and funnel shifts.

use super::common::*;

pub(super) fn trivial_shift(c: &Combiner, node: Node) -> Option<Value> {
    let [x, amount] = c.d.first_args(node);
    c.d.at(node).simplify_shift(x, amount)
}

/// x op trunc(y & k) => x op (trunc y & trunc k)
pub(super) fn narrow_masked_amount(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    take!(d, node, (() x {amount [Truncate [And y (Plain k)]]}));
    let (at, narrow) = (d.at(amount), d.ty(amount));
    need!(d.is_type_desirable(Op::And, narrow));
    let [y, k] = [y, k].map(|it| at.truncate(narrow, it));
    Some(d.at(node).binary(d.op(node), x, at.and(c.queued(y), c.queued(k))))
}

/// (x << j) << k => x << (j + k), or 0, and the same for `srl`
pub(super) fn repeated_shift(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node));
    take!(d, node, (() (({op}) x j) k));
    if d.all_like_amounts(j, k, |j, k| j + k >= ty.scalar_bits()) {
        return Some(at.zero(ty));
    }
    d.all_like_amounts(j, k, |j, k| j + k < ty.scalar_bits()).then(|| at.binary(op, x, at.add(k, j)))
}

/// Whether both amounts are in range, and the first is no greater in any lane.
pub(super) fn is_at_most(d: &Dag, ty: Ty, less: Value, more: Value) -> bool {
    d.all_amounts(less, more, |less, more| less <= more && more < ty.scalar_bits())
}

/// A shift one way and then the other => one shift and a mask
pub(super) fn there_and_back(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, back, ty) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node));
    let there = if back == Op::Shl { Op::Srl } else { Op::Shl };
    take!(d, node, (() {inner (({there}) x j)} k));
    need!(j == k || d.has_one_use(inner));
    let stays_there = is_at_most(d, ty, k, j);
    need!(stays_there || is_at_most(d, ty, j, k));
    let j = at.resize(Extension::Zero, d.ty(k), j);
    let (op, net) = if stays_there { (there, at.sub(j, k)) } else { (back, at.sub(k, j)) };
    let ones = at.all_ones(ty);
    let mask = if stays_there { at.binary(there, at.binary(back, ones, j), net) } else { at.binary(back, ones, k) };
    Some(at.and(at.binary(op, x, net), mask))
}

pub(super) fn should_distribute(d: &Dag, shift: Node) -> bool {
    let shifted = d.arg(shift, 0);
    let is_shared = |value| d.use_count(value) != 1;
    !is_shared(shifted)
        && !d.as_op(shifted, Op::SignExtend).is_some_and(|[narrow]| is_shared(narrow))
        && d.hooks::<dyn Hooks>().should_distribute_shift(d, shift)
}

/// (x op y) << k => (x << k) op (y << k), where that saves a shift or exposes a constant
pub(super) fn shift_operands(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, shift, ty) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node));
    take!(d, node, (() {inner [(And Or Xor Add) x y]} {amount (Amount k)}));
    let op = d.op(inner);
    need!(!d.has_opaque_lane(amount) && !fits!(d, inner, (Not _)) && should_distribute(d, node));
    let joined = |(shifted, other)| {
        take!(d, shifted, [({shift}) source {first (Amount j)}]);
        need!(op.is_logic() && bits_of(d, first) == bits_of(d, amount) && j + k < ty.scalar_bits());
        let further = at.binary(shift, source, at.int(d.ty(amount), j + k));
        Some(at.like(inner).binary(op, further, at.binary(shift, other, amount)))
    };
    [(x, y), (y, x)].into_iter().find_map(joined).or_else(|| {
        let is_shared_input = matches!(d.op(x), Op::CopyFromReg | Op::Select) && d.use_count(node) != 1;
        need!((op.is_logic() || shift == Op::Shl) && (is_shared_input || fits!(d, x, ((Shl Srl Sra) _ (Int j)))));
        let constant = at.fold_constants(shift, ty, [y, amount])?;
        Some(at.binary(op, at.binary(shift, x, amount), constant))
    })
}

/// Whether the amount is a multiple of a width that is a power of two.
fn is_whole_turns(d: &Dag, ty: Ty, amount: Value) -> bool {
    ty.scalar_bits().is_power_of_two() && d.are_bits_zero(amount, &Int::new(bits_of(d, amount), ty.scalar_bits() - 1))
}

rewrites! { pub(super) ROTATE(c, d, node, at, ty):
    by_nothing(x, amount) if d.is_zero_or_splat(amount) || ty.scalar_bits() > 1 && is_whole_turns(d, ty, amount) => x;
    by_too_much(x, (Const k)) if d.wide_lanes(k)?.iter().any(|it| it.limited(ty.scalar_bits()) == ty.scalar_bits())
        => at.binary(d.op(node), x, at.fold_constants(Op::Urem, d.ty(k), [k, at.int(d.ty(k), ty.scalar_bits())])?);
    swaps_bytes(x, (Amount k)) if k == 8 && ty.scalar_bits() == 16 && c.has(Op::Bswap, ty) => at.unary(Op::Bswap, x);
    demanded_bits;
    narrow_masked_amount;
    twice({inner ((Rotl Rotr) x j)}, k) if d.is_int_constant(j) && d.is_int_constant(k) && d.ty(j) == d.ty(k) => {
        let (fold, width) = (|op, a, b| at.fold_constants(op, d.ty(k), [a, b]), at.int(d.ty(k), ty.scalar_bits()));
        let join = if d.op(inner) == d.op(node) { Op::Add } else { Op::Sub };
        let net = fold(join, fold(Op::Urem, k, width)?, fold(Op::Urem, j, width)?)?;
        at.binary(d.op(node), x, fold(Op::Urem, fold(Op::Add, net, width)?, width)?)
    };
}

rewrites! { pub(super) FUNNEL(c, d, node, at, ty):
    fold_constants;
    by_nothing(high, low, amount) if is_whole_turns(d, ty, amount) || d.splat_amount(amount) == Some(0)
        => if d.op(node) == Op::Fshl { high } else { low };
    by_too_much(high, low, {amount (Splat k)}) if k.limited(ty.scalar_bits()) == ty.scalar_bits() => {
        let rest = k.urem(&Int::new(k.bits(), ty.scalar_bits()));
        at.node(d.op(node), ty, [high, low, at.constant(d.ty(amount), &rest)])
    };
    only_low(high, low, amount) if is_blank(d, high) => at.srl(low, at.int(d.ty(amount), dropped_bits(d, node)?));
    only_high(high, low, amount) if is_blank(d, low)
        => at.shl(high, at.int(d.ty(amount), ty.scalar_bits() - dropped_bits(d, node)?));
    load_in_between;
    plain_right(high, low, amount) if d.op(node) == Op::Fshr && is_blank(d, high) && is_in_range(d, ty, amount)
        => at.srl(low, amount);
    plain_left(high, low, amount) if d.op(node) == Op::Fshl && is_blank(d, low) && is_in_range(d, ty, amount)
        => at.shl(high, amount);
    rotates(x, x, amount) => {
        let op = if d.op(node) == Op::Fshl { Op::Rotl } else { Op::Rotr };
        need!(c.has(op, ty));
        at.binary(op, x, amount)
    };
    demanded_bits;
}

fn is_blank(d: &Dag, value: Value) -> bool {
    d.is_undef(value) || d.is_zero_or_splat_with(value, Allow::Undefs)
}

fn is_in_range(d: &Dag, ty: Ty, amount: Value) -> bool {
    ty.scalar_bits().is_power_of_two() && d.are_bits_zero(amount, &!Int::new(bits_of(d, amount), ty.scalar_bits() - 1))
}

/// How many bits of its low operand a funnel shift by a constant leaves out.
fn dropped_bits(d: &Dag, funnel: Node) -> Option<u32> {
    let amount = d.splat_amount(d.arg(funnel, 2))?;
    Some(if d.op(funnel) == Op::Fshl { d.ty(funnel).scalar_bits() - amount } else { amount })
}

/// Whole bytes from two neighbouring loads => one load from between them
fn load_in_between(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, [a, b]) = (c.d, c.d.ty(node), c.d.first_args(node));
    let (high, low, dropped) = (d.as_load(a)?, d.as_load(b)?, dropped_bits(d, node)?);
    need!(
        !ty.is_vector() && ty.is_whole_bytes() && dropped.is_multiple_of(8) && (d.has_one_use(a) || d.has_one_use(b))
    );
    need!([high, low].iter().all(|load| load.mem.is_simple() && load.extension.is_none()));
    need!(high.mem.address_space == low.mem.address_space && d.load_follows(&high, &low, ty.store_size(), 1));
    let (at, offset) = (d.at(b), u64::from(dropped / 8));
    let align = mir::align_at_offset(low.mem.align(), offset as i64);
    need!(d.is_fast_access(ty, low.mem.address_space, align));
    let address = c.queued(at.offset(low.address, offset));
    let mem = d.describe(address, Pointee::of(&low.mem).plus(offset as i64), ty, align, low.mem.flags);
    let load = at.load(ty, low.chain, address, MemOperand { alias: low.mem.alias, ..mem });
    for old in [high, low] {
        d.order_like(&old, load);
    }
    Some(load)
}
