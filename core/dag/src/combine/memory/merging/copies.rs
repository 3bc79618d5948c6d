//! Merges stores of neighbouring loads into one load and one store.

use super::{Merger, Step};
use crate::prelude::*;
use crate::{Load, Store};

impl Merger<'_> {
    pub(super) fn merge_copies(&self, stores: &[Store]) -> Step {
        let (d, size) = (self.d, self.piece.store_size() as i64);
        let mut loads: Vec<Load> = stores.iter().map_while(|it| d.as_load(d.without_bitcasts(it.value))).collect();
        if loads.len() < 2 {
            return Step::skip(stores.len());
        }
        let is_swapped = loads.len() == 2
            && d.distance(loads[1].address, loads[0].address) == Some(size)
            && [Op::Rotl, Op::Rotr].into_iter().any(|op| self.c.has(op, self.integer_of(2)));
        if is_swapped {
            loads.swap(0, 1);
        }
        let (store, load) = (&stores[0], loads[0]);
        let follows = |&(place, next): &(i64, &Load)| {
            next.chain == load.chain && d.distance(load.address, next.address) == Some(size * place)
        };
        let in_a_row = (0..).zip(&loads).take_while(follows).count();
        let can_copy = |ty| self.can_store(ty, store) && d.is_fast_as(ty, &load.mem);
        let as_vector = self.most(in_a_row, |count| !is_swapped && can_copy(self.vector_of(count)));
        let as_integer = self.most(in_a_row, |count| {
            let (ty, wide) = (self.integer_of(count), d.next_type(self.integer_of(count)));
            let extends = |extension| d.legal.extending_load(extension, wide, ty) == Action::Legal;
            can_copy(ty)
                || self.can_store_from(wide, ty, store)
                    && [Extension::Any, Extension::Sign, Extension::Zero].into_iter().all(extends)
                    && d.is_fast_as(ty, &load.mem)
        });
        let count = as_vector.max(as_integer);
        if count < 2 {
            let is_better_aligned = |place: usize| {
                loads[place].mem.align() > load.mem.align() || stores[place].mem.align() > store.mem.align()
            };
            return Step::skip_until(loads.len(), is_better_aligned);
        }
        if !self.are_independent(&stores[..count]) {
            return Step::skip(count);
        }
        let ty =
            if as_vector > as_integer && self.allows_vectors { self.vector_of(count) } else { self.integer_of(count) };
        // llc judges this by the later loads of the whole row.
        let is_readable = loads[1..in_a_row].iter().all(|load| load.mem.is_dereferenceable());
        self.copy(&stores[..count], &loads[..count], ty, is_readable, is_swapped);
        Step { taken: count, has_merged: true }
    }

    fn copy(&self, stores: &[Store], loads: &[Load], ty: Ty, is_readable: bool, is_swapped: bool) {
        let (c, d, store, load) = (self.c, self.d, &stores[0], &loads[0]);
        let (at, chain) = (d.at(load.node), self.chain_for(stores));
        c.revisit(chain);
        let held = if d.legal.type_action(ty) == TypeAction::PromoteInteger { d.next_type(ty) } else { ty };
        let mut flags = load.mem.flags & MemFlags::NON_TEMPORAL;
        flags.set(MemFlags::DEREFERENCEABLE, is_readable);
        let mem = MemOperand { flags, ..d.describe_afresh(&load.mem, load.address, ty) };
        let loaded = at.extending_load(Extension::Any, held, load.chain, load.address, ty, mem);
        let value = if is_swapped && held == ty { at.shift_by(Op::Rotl, loaded, ty.width() / 2) } else { loaded };
        let flags = if held == ty { store.mem.flags & MemFlags::NON_TEMPORAL } else { store.mem.flags };
        let new = d.at(store.node).truncating_store(chain, value, store.address, ty, self.describe(stores, ty, flags));
        for load in loads {
            d.replace_value(load.done(), loaded.result(1));
        }
        for store in stores {
            let value = d.arg(store.node, 1);
            c.replace(store.node, [new]);
            c.delete_if_unused(value);
        }
    }
}
