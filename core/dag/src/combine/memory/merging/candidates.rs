//! Finds the stores that might merge with one.

use super::{REACH, Source};
use crate::memory::Address;
use crate::prelude::*;
use crate::{Load, Store};

/// The load that a store copies, if nothing else needs its value.
pub(super) fn copied_load(d: &Dag, store: &Store) -> Option<Load> {
    d.as_load(d.without_bitcasts(store.value)).filter(|load| d.has_one_use(load.value()) && load.mem.is_simple())
}

fn agree_on_caching(a: &MemOperand, b: &MemOperand) -> bool {
    !(a.flags ^ b.flags).contains(MemFlags::NON_TEMPORAL)
}

fn stores_the_same_kind(d: &Dag, store: &Store, other: &Store, source: Source) -> bool {
    let piece = store.memory_ty;
    let has_same_type =
        if piece.holds_ints() { piece.bits() == other.memory_ty.bits() } else { piece == other.memory_ty };
    match source {
        _ if Source::of(d, other) != Some(source) => false,
        Source::Constant => has_same_type,
        Source::Lanes => !other.truncates && piece.bits() == d.ty(other.value).bits(),
        Source::Load => copied_load(d, store).zip(copied_load(d, other)).is_some_and(|(a, b)| {
            has_same_type
                && a.memory_ty == piece
                && b.memory_ty == piece
                && agree_on_caching(&a.mem, &b.mem)
                && d.distance(a.address, b.address).is_some()
        }),
    }
}

/// The node that all wait for, perhaps through a load, and each store with its distance from `store`.
pub(super) fn find(d: &Dag, store: &Store, source: Source) -> Option<(Node, Vec<(i64, Node)>)> {
    let address = Address::of(d, store.address);
    if d.is_undef(address.base) {
        return None;
    }
    let waiting =
        |node: Node, most: usize| d.uses(node).into_iter().take(most).filter(|at| at.slot == 0).map(|at| at.user);
    let through = d.as_load(store.chain);
    let root = through.map_or(store.chain, |load| load.chain).node;
    let mut others = Vec::new();
    for user in waiting(root, REACH) {
        if through.is_some() && d.op(user) == Op::Load {
            others.extend(waiting(user, usize::MAX));
        } else {
            others.push(user);
        }
    }
    let stores = others.into_iter().filter_map(|other| d.as_store(other)).filter(|other| {
        other.mem.is_simple()
            && agree_on_caching(&store.mem, &other.mem)
            && stores_the_same_kind(d, store, other, source)
    });
    Some((
        root,
        stores.filter_map(|it| Some((address.distance_to(d, &Address::of(d, it.address))?, it.node))).collect(),
    ))
}
