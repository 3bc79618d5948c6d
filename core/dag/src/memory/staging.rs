//! Unaligned accesses of types that no integer is as wide as. Integers carry the bytes to or from an aligned place on the stack.

use crate::prelude::*;
use crate::{Load, Store};

struct Staging<'d> {
    at: At<'d>,
    slot: Value,
    pointee: Pointee,
    /// The type in memory.
    whole: Ty,
    word: Ty,
}

/// The bytes that one word carries.
struct Piece {
    ty: Ty,
    offset: u64,
    is_last: bool,
}

impl<'d> Staging<'d> {
    fn new(at: At<'d>, whole: Ty) -> Staging<'d> {
        let (d, (_, word)) = (at.d, at.d.legal.registers(whole.as_one_int()));
        let align = d.preferred_align(whole).max(d.preferred_align(word));
        let (slot, pointee) = d.stack_slot(whole.store_size().max(word.store_size()), align);
        Staging { at, slot, pointee, whole, word }
    }

    fn describe(&self, offset: u64, ty: Ty) -> MemOperand {
        let d = self.at.d;
        d.describe(self.slot, self.pointee.plus(offset as i64), ty, d.natural_align(ty), MemFlags::empty())
    }

    /// `carry` gets each piece with its two addresses, the source first, and gives its store. The result waits for them all.
    fn copy(&self, mut addresses: [Value; 2], outside: Value, carry: impl Fn(Piece, [Value; 2]) -> Value) -> Value {
        let (at, step, size) = (self.at, self.word.store_size(), self.whole.store_size());
        // llc makes the constants first.
        [outside, self.slot].into_iter().for_each(|address| _ = at.int(at.d.ty(address), step));
        let mut stores = Vec::new();
        for offset in (0..size).step_by(step as usize) {
            if offset > 0 {
                addresses = addresses.map(|address| at.offset_within(address, step));
            }
            let ty = Ty::int(8 * step.min(size - offset) as u32);
            stores.push(carry(Piece { ty, offset, is_last: offset + step >= size }, addresses));
        }
        at.join(stores)
    }
}

impl Dag {
    pub(super) fn load_by_way_of_stack(&self, load: &Load) -> [Value; 2] {
        let at = self.at(load.node);
        let s = Staging::new(at, load.memory_ty);
        let filled = s.copy([load.address, s.slot], load.address, |Piece { ty, offset, .. }, [from, to]| {
            let mem = self.describe_part(&load.mem, from, offset, ty);
            let word = at.extending_load(Extension::Any, s.word, load.chain, from, ty, mem);
            at.truncating_store(word.result(1), word, to, ty, s.describe(offset, ty))
        });
        [at.extending_load(load.extension, self.ty(load.node), filled, s.slot, s.whole, s.describe(0, s.whole)), filled]
    }

    pub(super) fn store_by_way_of_stack(&self, store: &Store) -> Value {
        let at = self.at(store.node);
        let s = Staging::new(at, store.memory_ty);
        let filled = at.truncating_store(store.chain, store.value, s.slot, s.whole, s.describe(0, s.whole));
        s.copy([s.slot, store.address], store.address, |Piece { ty, offset, is_last }, [from, to]| {
            let word = at.extending_load(Extension::Any, s.word, filled, from, ty, s.describe(offset, ty));
            let describe = if is_last { Dag::describe_part } else { Dag::describe_bare_part };
            at.truncating_store(word.result(1), word, to, ty, describe(self, &store.mem, to, offset, ty))
        })
    }
}
