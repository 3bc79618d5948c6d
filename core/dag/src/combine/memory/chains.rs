//! Frees loads and stores from waiting for accesses that cannot touch their bytes.

use rustc_hash::FxHashSet;

use crate::Store;
use crate::memory::Address;
use crate::prelude::*;

/// The most nodes that a search for aliases passes, and the most chains of a join that it opens.
const REACH: usize = 16;

/// The nearest nodes on `chain` that `node` must stay behind.
pub(super) fn obstacles(d: &Dag, node: Node, chain: Value) -> Vec<Value> {
    let is_simple_load = |node: Node| d.as_load(node).is_some_and(|load| load.mem.is_simple());
    let can_pass = |other: Node| match d.op(other) {
        Op::EntryToken | Op::CopyFromReg => true,
        Op::Load if is_simple_load(node) && is_simple_load(other) => true,
        Op::Load | Op::Store | Op::LifetimeStart | Op::LifetimeEnd => !d.may_alias(node, other),
        _ => false,
    };
    let mut found = Vec::new();
    let mut pending = vec![chain];
    let mut seen = FxHashSet::default();
    let mut passed = 0;
    while let Some(next) = pending.pop() {
        if !seen.insert(next.node) {
            continue;
        }
        if passed > REACH {
            return vec![chain];
        }
        if d.op(next) == Op::TokenFactor && d.arg_count(next) <= REACH {
            pending.extend(d.args(next).into_iter().rev());
        } else if can_pass(next.node) {
            pending.extend(d.args(next).first());
        } else {
            found.push(next);
            continue;
        }
        passed += 1;
    }
    found
}

fn earliest_chain(d: &Dag, node: Node, chain: Value) -> Value {
    if !d.optimises {
        return chain;
    }
    match obstacles(d, node, chain)[..] {
        [] => Value::ENTRY,
        [only] => only,
        ref several => d.at(node).join(several),
    }
}

/// Those that waited for the load still wait for its old chain.
pub(super) fn hoist_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, load) = (c.d, c.d.at(node), c.d.as_load(node)?);
    let chain = earliest_chain(d, node, load.chain);
    if chain == load.chain {
        return None;
    }
    let new = at.extending_load(load.extension, d.ty(node), chain, load.address, load.memory_ty, load.mem);
    Some(c.replace(node, [new, at.join([load.chain, new.result(1)])]))
}

fn movable_store(d: &Dag, node: Node) -> Option<(Store, Address)> {
    let store = d.as_store(node)?;
    let address = Address::of(d, store.address);
    (d.optimises && !d.is_undef(address.base)).then_some((store, address))
}

fn on_chain(d: &Dag, store: &Store, chain: Value) -> Value {
    d.at(store.node).truncating_store(chain, store.value, store.address, store.memory_ty, store.mem)
}

pub(super) fn hoist_store(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (store, _)) = (c.d, movable_store(c.d, node)?);
    let chain = earliest_chain(d, node, store.chain);
    if chain == store.chain {
        return None;
    }
    let both = d.at(node).join([store.chain, on_chain(d, &store, chain)]);
    c.revisit(both);
    Some(c.replace_quietly(node, [both]))
}

/// Stores in a row, to different bytes from one base, wait side by side for what the first waited for.
pub(super) fn untie_stores(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (last, address)) = (c.d, movable_store(c.d, node)?);
    let row = row_before(d, &last, &address);
    let first = *row.last()?;
    let mut stores: Vec<Value> = Vec::new();
    for store in row.iter().rev() {
        stores.push(d.with_arg(store.node, 0, earliest_chain(d, store.node, first.chain)).into());
    }
    stores.push(on_chain(d, &last, earliest_chain(d, node, first.chain)));
    if stores.iter().all(|&store| d.arg(store, 0) != first.chain) {
        stores.insert(0, first.chain);
    }
    let all = d.at(first.node).join(stores);
    c.replace(node, [all]);
    c.revisit(all);
    d.args(all).into_iter().for_each(|store| c.revisit(store));
    c.revisit(first.node);
    Some(node.into())
}

/// The stores that lead up to `last`, latest first. Each lies wholly below the next.
fn row_before(d: &Dag, last: &Store, address: &Address) -> Vec<Store> {
    let mut lowest = 0;
    let mut row: Vec<Store> = Vec::new();
    while let Some(store) = d.as_store(row.last().unwrap_or(last).chain)
        && d.use_count(store.node) == 1
        && store.mem.is_simple()
        && let Some(start) = address.distance_to(d, &Address::of(d, store.address))
        && start.saturating_add(store.memory_ty.store_size() as i64) <= lowest
    {
        lowest = start;
        row.push(store);
    }
    row
}

/// A store into a stack object is not needed if only the end of that object's life waits for it.
pub(super) fn drop_store_to_dying(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let [chain, object] = d.first_args(node);
    let bits = d.func().frame[d.frame_index(object)?].size.saturating_mul(8);
    let mut pending = vec![chain];
    while let Some(chain) = pending.pop() {
        match d.op(chain) {
            _ if !d.has_one_use(chain) => {}
            Op::TokenFactor => pending.extend(d.args(chain).into_iter().rev()),
            Op::LifetimeStart | Op::LifetimeEnd if !d.may_alias(chain.node, node) => pending.push(d.arg(chain, 0)),
            _ => {
                if let Some(store) = d.as_store(chain)
                    && store.mem.is_simple()
                    && Address::of(d, object).covers(
                        d,
                        bits,
                        &Address::of(d, store.address),
                        store.memory_ty.store_size() * 8,
                    )
                {
                    c.replace(chain, [store.chain]);
                    return Some(node.into());
                }
            }
        }
    }
    None
}
