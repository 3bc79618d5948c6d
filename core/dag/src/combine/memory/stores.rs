//! Stores that are not needed, and conversions that a store can do or do without.

use crate::Store;
use crate::memory::Address;
use crate::prelude::*;

impl Combiner<'_> {
    /// Whether an access of type `from` had better be one of type `to`, where a bitcast lies between the two.
    pub(crate) fn gains_from_cast_access(&self, from: Ty, to: Ty, mem: &MemOperand) -> bool {
        let is_narrower = to.scalar_bits() <= from.scalar_bits() && to.scalar_bits() < 32;
        from.element() != Ty::I32 && !is_narrower && self.d.is_fast_as(to, mem)
    }
}

fn with_value(d: &Dag, store: &Store, value: Value) -> Value {
    d.at(store.node).store(store.chain, value, store.address, store.mem)
}

fn with_wide_value(d: &Dag, store: &Store, value: Value) -> Value {
    d.at(store.node).truncating_store(store.chain, value, store.address, store.memory_ty, store.mem)
}

/// store (bitcast x) => store x
pub(super) fn store_uncast(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    let [source] = d.as_op(store.value, Op::Bitcast)?;
    let is_allowed = !c.has_legal_operations() && store.mem.is_simple() || d.legal.is_native(Op::Store, d.ty(source));
    (!store.truncates && is_allowed && c.gains_from_cast_access(d.ty(store.value), d.ty(source), &store.mem))
        .then(|| with_value(d, &store, source))
}

pub(super) fn drop_undef(c: &Combiner, node: Node) -> Option<Value> {
    let store = c.d.as_store(node)?;
    (c.d.is_undef(store.value) && !store.mem.is_volatile()).then_some(store.chain)
}

/// A store that truncates needs only the low bits of its value.
pub(super) fn trim_truncated(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    let ty = d.ty(store.value);
    if !store.truncates || !ty.holds_ints() || d.is_opaque(store.value) {
        return None;
    }
    if d.op(store.value).extension().is_some()
        && d.ty(d.arg(store.value, 0)) == store.memory_ty
        && d.legal.is_native_or_custom(Op::Store, store.memory_ty)
    {
        return Some(with_value(d, &store, d.arg(store.value, 0)));
    }
    let needed = Int::low_ones(ty.scalar_bits(), store.memory_ty.scalar_bits());
    c.revisit(store.value);
    if c.demand_bits(store.value, &needed) {
        c.revisit(node);
        return Some(node.into());
    }
    let shorter = d.stand_in(store.value, &needed).or_else(|| {
        let number = d.int(store.value).filter(|number| !number.is_subset_of(&needed))?;
        Some(d.at(node).constant(ty, &(number & needed)))
    })?;
    Some(with_wide_value(d, &store, shorter))
}

pub(super) fn trim_atomic(c: &Combiner, node: Node) -> Option<Value> {
    let (value, stored) = (c.d.arg(node, 1), c.d.access(node)?.ty);
    let ty = c.d.ty(value);
    (stored.bits() < ty.bits() && c.demand_bits(value, &Int::low_ones(ty.scalar_bits(), stored.scalar_bits())))
        .then_some(node.into())
}

/// Whether `value` is what the store's bytes hold already.
fn is_in_place(d: &Dag, store: &Store, value: Value) -> bool {
    d.as_load(value).is_some_and(|load| {
        (load.address, load.memory_ty, load.mem.address_space)
            == (store.address, store.memory_ty, store.mem.address_space)
            && store.mem.is_simple()
            && d.is_quiet_since(store.chain, load.done())
    })
}

/// store (load p), p => nothing
pub(super) fn drop_write_back(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    is_in_place(d, &store, d.without(Op::Truncate, store.value)).then_some(store.chain)
}

/// store (insert (load p), x, i), p => store x, p + i
pub(super) fn store_changed_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, store) = (c.d, c.d.at(node), c.d.as_store(node)?);
    let [vector, lane, index] = d.as_op(store.value, Op::InsertVectorElt)?;
    let ty = d.ty(lane);
    let is_whole_lane = ty.is_whole_bytes() && ty == d.ty(vector).element() && !store.truncates;
    if !d.has_one_use(store.value) || !is_whole_lane || !is_in_place(d, &store, vector) || !d.is_fast_as(ty, &store.mem)
    {
        return None;
    }
    let (address, pointee) = match d.u64(index).map(|index| index.wrapping_mul(ty.store_size()) as u32) {
        Some(offset) => (at.offset(store.address, offset.into()), Pointee::of(&store.mem).plus(offset.into())),
        None => (
            d.lane_address(store.address, d.ty(vector), index, Flags::NO_UNSIGNED_WRAP | Flags::IN_BOUNDS),
            Pointee::somewhere_in(store.mem.address_space),
        ),
    };
    Some(at.store(store.chain, lane, address, d.describe(address, pointee, ty, store.mem.align(), store.mem.flags)))
}

/// Of two stores in a row, the second goes if it is the same, and the first if the second overwrites it.
pub(super) fn drop_repeated(c: &Combiner, node: Node) -> Option<Value> {
    let (d, second) = (c.d, c.d.as_store(node)?);
    let first = d.as_store(second.chain)?;
    let are_alike =
        first.mem.is_simple() && second.mem.is_simple() && first.mem.address_space == second.mem.address_space;
    if !d.optimises || !are_alike {
        return None;
    }
    if (first.address, first.value, first.memory_ty) == (second.address, second.value, second.memory_ty) {
        return Some(second.chain);
    }
    let is_overwritten = d.use_count(first.node) == 1
        && !d.is_undef(first.address)
        && Address::of(d, second.address).covers(
            d,
            second.memory_ty.bits(),
            &Address::of(d, first.address),
            first.memory_ty.bits(),
        );
    if !is_overwritten {
        return None;
    }
    c.replace(first.node, [first.chain]);
    Some(node.into())
}

/// store (truncate x) => a store that truncates x
pub(super) fn absorb_truncation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    let [wide] = d.as_op(store.value, Op::Truncate).or_else(|| d.as_op(store.value, Op::FpRound))?;
    let is_allowed = match d.legal.truncating_store(d.ty(wide), store.memory_ty) {
        Action::Legal => true,
        Action::Custom => !c.has_legal_operations(),
        _ => false,
    };
    (is_allowed && d.legal.is_legal(d.ty(wide)) && d.use_count(store.value) == 1)
        .then(|| with_wide_value(d, &store, wide))
}

/// store 1.0 => store 0x3f800000
pub(super) fn store_float_bits(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    if d.op(store.value) != Op::ConstantFP || !matches!(store.memory_ty, Ty::F32 | Ty::F64) || store.truncates {
        return None;
    }
    let (ty, bits) = (store.memory_ty.as_ints(), d.float(store.value)?.to_bits());
    (!c.has_legal_operations() && store.mem.is_simple() || d.legal.is_native_or_custom(Op::Store, ty))
        .then(|| with_value(d, &store, d.at(node).constant(ty, &bits)))
}
