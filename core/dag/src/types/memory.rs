//! Loads and stores in two parts, and values that change their shape by way of the stack.

use super::Step;
use crate::prelude::*;
use crate::{Load, Store};

impl Step<'_> {
    /// Loads a part of what `load` does. It extends as `load` does.
    pub fn load_part(&self, load: &Load, ty: Ty, stored: Ty, address: Value, offset: u64) -> Value {
        let mem = self.d.describe_part(&load.mem, address, offset, stored);
        self.at.extending_load(load.extension, ty, load.chain, address, stored, mem)
    }

    pub fn store_part(&self, store: &Store, value: Value, stored: Ty, address: Value, offset: u64) -> Value {
        let mem = self.d.describe_part(&store.mem, address, offset, stored);
        self.at.truncating_store(store.chain, value, address, stored, mem)
    }

    /// The halves of the result, from neighbours in memory that have these types.
    pub fn load_halves(&self, load: &Load, [first, second]: [Ty; 2], step: impl Fn(u64) -> Value) -> [Value; 2] {
        let low = self.load_part(load, self.next, first, load.address, 0);
        let high = self.load_part(load, self.next, second, step(first.store_size()), first.store_size());
        self.replace(1, self.at.join([low.result(1), high.result(1)]));
        [low, high]
    }

    pub fn store_halves(&self, store: &Store, [first, second]: [Ty; 2]) -> Value {
        let [low, high] = self.halves(store.value);
        let low = self.store_part(store, low, first, store.address, 0);
        let address = self.at.offset_within(store.address, first.store_size());
        self.at.join([low, self.store_part(store, high, second, address, first.store_size())])
    }

    /// The same access with other results and operands.
    pub fn redo_access(&self, types: &[Ty], args: &[Value], change: impl FnOnce(&mut Access)) -> Option<Value> {
        let mut access = self.d.access(self.node)?;
        change(&mut access);
        Some(self.at.accessing(self.op, types, args, access))
    }

    /// The bits of a value in another type.
    pub fn through_stack(&self, value: Value, ty: Ty) -> Value {
        let align = self.d.slot_align(ty).max(self.d.slot_align(self.d.ty(value)));
        Slot::new(self.d.at(value), self.d.ty(value), align).holding(value, align).load(ty, align)
    }
}

/// A stack object of the legaliser's own.
pub(super) struct Slot<'d> {
    at: At<'d>,
    pub address: Value,
    pointee: Pointee,
    /// The last store to it.
    chain: Value,
}

impl<'d> Slot<'d> {
    pub fn new(at: At<'d>, ty: Ty, align: u64) -> Slot<'d> {
        let (address, pointee) = at.d.stack_slot(ty.store_size(), align);
        Slot { at, address, pointee, chain: Value::ENTRY }
    }

    fn describe(&self, ty: Ty, align: u64) -> MemOperand {
        self.at.d.describe(self.address, self.pointee, ty, align, MemFlags::empty())
    }

    pub fn holding(self, value: Value, align: u64) -> Slot<'d> {
        let ty = self.at.d.ty(value);
        self.holding_as(value, ty, align)
    }

    pub fn holding_as(self, value: Value, stored: Ty, align: u64) -> Slot<'d> {
        let chain = self.at.truncating_store(self.chain, value, self.address, stored, self.describe(stored, align));
        Slot { chain, ..self }
    }

    pub fn load(&self, ty: Ty, align: u64) -> Value {
        self.load_as(ty, ty, align)
    }

    pub fn load_as(&self, ty: Ty, stored: Ty, align: u64) -> Value {
        self.at.extending_load(Extension::Any, ty, self.chain, self.address, stored, self.describe(stored, align))
    }

    /// A place within it that is only known at run time.
    pub fn somewhere(&self, address: Value) -> Slot<'d> {
        Slot { address, pointee: Pointee::somewhere_in(self.pointee.address_space), ..*self }
    }

    pub fn further(&self, address: Value, bytes: u64) -> Slot<'d> {
        Slot { address, pointee: self.pointee.plus(bytes as i64), ..*self }
    }

    pub fn after(&self, other: &Slot) -> Slot<'d> {
        Slot { chain: other.chain, ..*self }
    }

    pub fn load_halves(&self, half: Ty, align: u64) -> [Value; 2] {
        let bytes = half.store_size();
        [self.load(half, align), self.further(self.at.offset_within(self.address, bytes), bytes).load(half, align)]
    }
}
