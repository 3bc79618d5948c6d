//! Merges stores to neighbouring bytes, if all store constants, all store lanes of vectors, or all copy neighbouring loads.
//!
//! ```text
//! store 1, p; store 2, p + 4   =>   store 0x200000001, p
//! ```

mod candidates;
mod copies;
mod values;

use rustc_hash::FxHashSet;
use support::{Arrange, Flag};

use super::Hooks;
use crate::Store;
use crate::prelude::*;

pub(super) const ENABLED: Flag<bool> = Flag::switch("combiner-store-merging", true, "Merges neighbouring stores.");

/// The most nodes that one search looks at.
const REACH: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Constant,
    Lanes,
    Load,
}

impl Source {
    fn of(d: &Dag, store: &Store) -> Option<Source> {
        let value = d.without_bitcasts(store.value);
        match d.op(value) {
            Op::Constant | Op::ConstantFP => Some(Source::Constant),
            Op::BuildVector if d.is_constant_vector(value) => Some(Source::Constant),
            Op::ExtractVectorElt | Op::ExtractSubvector => Some(Source::Lanes),
            Op::Load => Some(Source::Load),
            _ => None,
        }
    }
}

/// One attempt, on the stores that wait for `root`.
struct Merger<'c> {
    c: &'c Combiner<'c>,
    d: &'c Dag,
    /// What each store writes.
    piece: Ty,
    root: Node,
    allows_vectors: bool,
}

pub(super) fn merge_neighbours(c: &Combiner, node: Node) -> Option<Value> {
    if c.has_legal_types() || !c.d.optimises || !c.d.get(ENABLED) {
        return None;
    }
    while merge_around(c, node)? {
        if c.d.is_deleted(node) {
            return Some(node.into());
        }
    }
    None
}

fn merge_around(c: &Combiner, node: Node) -> Option<bool> {
    let (d, store) = (c.d, c.d.as_store(node)?);
    let (piece, source) = (store.memory_ty, Source::of(d, &store)?);
    if !d.legal.is_listed(piece) || !piece.is_whole_bytes() {
        return None;
    }
    let (root, mut stores) = candidates::find(d, &store, source)?;
    let is_barren = |chain: Node| c.barren_chains.borrow().contains(&chain);
    if stores.len() < 2 || is_barren(store.chain.node) || is_barren(root) {
        return None;
    }
    stores.arrange_by_key(|&(offset, _)| offset);
    let merger = Merger { c, d, piece, root, allows_vectors: !d.func().has_attr("noimplicitfloat") };
    let (mut has_merged, mut left_over) = (false, 0);
    for run in stores.chunk_by(|a, b| a.0.wrapping_add(piece.store_size() as i64) == b.0) {
        let mut rest: &[(i64, Node)] = run;
        if rest.len() > 1 {
            left_over = 0;
        }
        while rest.len() > 1 {
            // Each merge gives the stores that follow another chain.
            let stores: Vec<Store> = rest.iter().filter_map(|&(_, node)| d.as_store(node)).collect();
            let step = match source {
                Source::Constant => merger.merge_constants(&stores),
                Source::Lanes => merger.merge_lanes(&stores),
                Source::Load => merger.merge_copies(&stores),
            };
            has_merged |= step.has_merged;
            rest = &rest[step.taken..];
        }
        left_over += rest.len();
    }
    // With several stores after the last run, llc leaves before it takes note.
    if !has_merged && left_over < 2 {
        c.barren_chains.borrow_mut().insert(root);
    }
    Some(has_merged)
}

/// What has become of the first stores of a run.
struct Step {
    taken: usize,
    has_merged: bool,
}

impl Step {
    fn skip(taken: usize) -> Step {
        Step { taken, has_merged: false }
    }

    /// A later start is worth a try only where `is_promising` sees something new, such as more alignment.
    fn skip_until(count: usize, is_promising: impl Fn(usize) -> bool) -> Step {
        Step::skip((1..count).find(|&place| is_promising(place)).unwrap_or(count))
    }
}

impl Merger<'_> {
    fn vector_of(&self, count: usize) -> Ty {
        self.piece.with_lanes(self.piece.lane_count() * count as u32)
    }

    fn integer_of(&self, count: usize) -> Ty {
        Ty::int(self.piece.width() * count as u32)
    }

    /// The largest count from 2 on that `works`, or else 1.
    fn most(&self, count: usize, works: impl Fn(usize) -> bool) -> usize {
        let fitting = (REACH / self.piece.width() as usize).min(count);
        (2..=fitting).rev().find(|&count| works(count)).unwrap_or(1)
    }

    fn is_narrow_enough(&self, ty: Ty, first: &Store) -> bool {
        ty.bits() <= self.d.hooks::<dyn Hooks>().widest_merged_store(first.mem.address_space)
    }

    fn can_store(&self, ty: Ty, first: &Store) -> bool {
        self.d.legal.is_legal(ty) && self.is_narrow_enough(ty, first) && self.d.is_fast_as(ty, &first.mem)
    }

    /// Whether an integer that no register holds can be stored from one of type `wide`.
    fn can_store_from(&self, wide: Ty, ty: Ty, first: &Store) -> bool {
        self.d.legal.type_action(ty) == TypeAction::PromoteInteger
            && self.d.truncates_natively(wide, ty)
            && self.is_narrow_enough(wide, first)
            && self.d.is_fast_as(ty, &first.mem)
    }

    /// Whether none of the stores needs another. A search that grows too long counts as a no.
    fn are_independent(&self, stores: &[Store]) -> bool {
        let d = self.d;
        let mut seen = FxHashSet::default();
        let mut pending = vec![self.root];
        while let Some(node) = pending.pop() {
            if seen.insert(node) && d.op(node) == Op::TokenFactor {
                pending.extend(d.args(node).iter().map(|chain| chain.node));
            }
        }
        let limit = seen.len() + REACH;
        pending.extend(stores.iter().flat_map(|store| d.args(store.node)).map(|arg| arg.node));
        while let Some(node) = pending.pop().filter(|_| seen.len() < limit) {
            pending.extend(d.args(node).iter().map(|arg| arg.node).filter(|&arg| seen.insert(arg)));
        }
        seen.len() < limit && !stores.iter().any(|store| seen.contains(&store.node))
    }

    /// What the stores wait for, besides each other.
    fn chain_for(&self, stores: &[Store]) -> Value {
        let mut seen: FxHashSet<Node> = stores.iter().map(|store| store.node).collect();
        let chains: Vec<Value> =
            stores.iter().map(|store| store.chain).filter(|chain| seen.insert(chain.node)).collect();
        self.d.at(stores[0].node).join(chains)
    }

    /// The first store's pointer names the merged bytes only if all lie in its object.
    fn describe(&self, stores: &[Store], ty: Ty, flags: MemFlags) -> MemOperand {
        let (d, first) = (self.d, &stores[0]);
        let object = |store: &Store| Some(d.ir.underlying_object(store.mem.value()?));
        let is_one_object = object(first).is_some() && stores.iter().all(|store| object(store) == object(first));
        let pointee =
            if is_one_object { Pointee::of(&first.mem) } else { Pointee::somewhere_in(first.mem.address_space) };
        d.describe(first.address, pointee, ty, first.mem.align(), flags)
    }
}
