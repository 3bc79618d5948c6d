//! Loads that are not needed, and what an address tells of alignment.

use super::chains;
use crate::prelude::*;
use crate::{Load, Store};

pub(super) fn drop_unused(c: &Combiner, node: Node) -> Option<Value> {
    let (d, load) = (c.d, c.d.as_load(node)?);
    if !load.mem.is_simple() || d.is_used(load.value()) {
        return None;
    }
    d.replace_value(load.done(), load.chain);
    c.revisit_users(load.chain);
    if d.use_count(node) == 0 {
        c.delete(node);
    }
    Some(node.into())
}

/// For a load or a store. This changes only what is known, so it never counts as acting.
pub(super) fn infer_alignment(c: &Combiner, node: Node) -> Option<Value> {
    let (d, access) = (c.d, c.d.access(node)?);
    if !d.optimises || access.mem.is_atomic() {
        return None;
    }
    let address = d.arg(node, if d.op(node) == Op::Store { 2 } else { 1 });
    let align = d.pointer_align(address)?;
    if align > access.mem.align() && (access.mem.offset as u64).is_multiple_of(align) {
        let MemOperand { base, offset, .. } =
            d.describe(address, Pointee::of(&access.mem), access.ty, align, access.mem.flags);
        d.change_mem(node, |mem| {
            mem.range = None;
            if align >= mem.base_align {
                *mem = MemOperand { base, offset, base_align: align, ..*mem };
            }
        });
    }
    None
}

/// A load from where a store has just written gives the stored value.
pub(super) fn forward_stored(c: &Combiner, node: Node) -> Option<Value> {
    let (d, load) = (c.d, c.d.as_load(node)?);
    if !d.optimises || !load.mem.is_simple() {
        return None;
    }
    let store = last_store(d, &load)?;
    let is_covered = load.memory_ty.bits() <= store.memory_ty.bits();
    if !store.mem.is_simple() || store.mem.address_space != load.mem.address_space || !is_covered {
        return None;
    }
    let ty = d.ty(node);
    let mut value = store.value;
    if ty == d.ty(value) && store.memory_ty == load.memory_ty {
        if load.extension.is_none() {
            return Some(c.replace(node, [value, load.chain]));
        }
        if ty.is_scalar_int() && load.extension != Some(Extension::Sign) {
            return Some(c.replace(node, [d.at(node).zero_extend_in_place(value, load.memory_ty), load.chain]));
        }
    }
    if d.is_undef(load.address) {
        return None;
    }
    if convert(c, &store, &load, &mut value) {
        return Some(c.replace(node, [value, load.chain]));
    }
    if d.use_count(value) == 0 {
        c.delete(value.node);
    }
    None
}

/// The store to the load's very address that nothing can have overwritten.
fn last_store(d: &Dag, load: &Load) -> Option<Store> {
    let chain = d.as_op(load.chain, Op::CallseqStart).map_or(load.chain, |[before]| before);
    let at_distance = |chain: Value| d.as_store(chain).and_then(|it| Some((it, d.distance(it.address, load.address)?)));
    let (store, distance) = if d.op(chain) == Op::TokenFactor {
        let (store, distance) = d.args(chain).into_iter().find_map(at_distance)?;
        match chains::obstacles(d, store.node, chain)[..] {
            [] => (store, distance),
            [only] if only.node == store.node => (store, distance),
            _ => return None,
        }
    } else {
        at_distance(chain)?
    };
    (distance == 0).then_some(store)
}

/// Takes `value` through the store's truncation and the load's extension, as far as that can be done.
fn convert(c: &Combiner, store: &Store, load: &Load, value: &mut Value) -> bool {
    let (d, at) = (c.d, c.d.at(load.node));
    let (given, stored, loaded, wanted) = (d.ty(*value), store.memory_ty, load.memory_ty, d.ty(load.node));
    if given != stored {
        if c.allows_type(stored) || !given.holds_ints() || !stored.holds_ints() {
            return false;
        }
        *value = d.at(store.node).truncate(stored, *value);
    }
    if !c.allows_type(loaded) || stored != loaded && !(stored.is_scalar_int() && loaded.is_scalar_int()) {
        return false;
    }
    if stored != loaded {
        *value = at.truncate(loaded, *value);
    }
    match load.extension {
        Some(_) if !wanted.holds_ints() => return false,
        Some(extension) => *value = at.extend(extension, wanted, *value),
        None => {}
    }
    true
}
