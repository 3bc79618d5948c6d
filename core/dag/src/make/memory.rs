//! Loads, stores, their addresses, and what is known of the memory behind them.

use ir_analysis::values::Query;
use mir::{AliasInfo, FrameIndex, MemBase};

use crate::prelude::*;

/// What an address points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointee {
    pub base: MemBase,
    pub offset: i64,
    pub address_space: u32,
}

impl Pointee {
    pub fn of(mem: &MemOperand) -> Pointee {
        Pointee { base: mem.base, offset: mem.offset, address_space: mem.address_space }
    }

    pub fn somewhere_in(address_space: u32) -> Pointee {
        Pointee { address_space, ..Pointee::default() }
    }

    pub fn plus(self, bytes: i64) -> Pointee {
        Pointee { offset: self.offset.wrapping_add(bytes), ..self }
    }

    /// Whether so many bytes from here are known to be there, where the IR makes the pointer.
    pub fn is_readable(self, ir: &ir::Module, bytes: u64) -> bool {
        let MemBase::Value(pointer) = self.base else { return false };
        Query::new(ir).at(pointer).is_readable(pointer, bytes.wrapping_add_signed(self.offset), 1)
    }
}

impl Dag {
    pub fn frame_pointee(&self, index: FrameIndex) -> Pointee {
        let base = MemBase::Frame(index);
        Pointee { base, offset: 0, address_space: self.func().target.address_space_of(base) }
    }

    /// Describes a plain access through `address`. If the pointee has no base, a stack object that the address shows is one.
    pub fn describe(&self, address: Value, pointee: Pointee, ty: Ty, base_align: u64, flags: MemFlags) -> MemOperand {
        let shown = if pointee.base == MemBase::Unknown { self.shown_pointee(address) } else { None };
        let Pointee { base, offset, address_space } = shown.unwrap_or(pointee);
        MemOperand { offset, ..MemOperand::new(flags, base, address_space, ty.store_size(), base_align) }
    }

    fn shown_pointee(&self, address: Value) -> Option<Pointee> {
        match self.as_op(address, Op::Add) {
            Some([base, offset]) => Some(self.frame_pointee(self.frame_index(base)?).plus(self.i64(offset)?)),
            None => Some(self.frame_pointee(self.frame_index(address)?)),
        }
    }

    /// Describes the part of an access that has type `ty` and lies `offset` bytes in, at `address`.
    pub fn describe_part(&self, whole: &MemOperand, address: Value, offset: u64, ty: Ty) -> MemOperand {
        let pointee = Pointee::of(whole).plus(offset as i64);
        MemOperand { alias: whole.alias, ..self.describe(address, pointee, ty, whole.base_align, whole.flags) }
    }

    /// Like [`describe_part`](Self::describe_part), for rules of llc's that lose what alias analysis knows.
    pub(crate) fn describe_bare_part(&self, whole: &MemOperand, address: Value, offset: u64, ty: Ty) -> MemOperand {
        MemOperand { alias: AliasInfo::default(), ..self.describe_part(whole, address, offset, ty) }
    }

    /// The alignment that the data layout gives a type.
    pub fn natural_align(&self, ty: Ty) -> u64 {
        self.source().aligns(ty).0
    }

    pub fn preferred_align(&self, ty: Ty) -> u64 {
        self.source().aligns(ty).1
    }
}

impl At<'_> {
    /// Its second result is a chain.
    pub fn load(self, ty: Ty, chain: Value, address: Value, mem: MemOperand) -> Value {
        self.extending_load(None, ty, chain, address, ty, mem)
    }

    pub fn extending_load(
        self,
        extension: impl Into<Option<Extension>>,
        ty: Ty,
        chain: Value,
        address: Value,
        memory_ty: Ty,
        mem: MemOperand,
    ) -> Value {
        let extension = if ty == memory_ty { None } else { extension.into() };
        let access = Access { mem: MemOperand { flags: mem.flags | MemFlags::LOAD, ..mem }, ty: memory_ty, extension };
        self.accessing(Op::Load, [ty, Ty::OTHER], [chain, address, self.undef(self.d.ty(address))], access)
    }

    pub fn store(self, chain: Value, value: Value, address: Value, mem: MemOperand) -> Value {
        self.truncating_store(chain, value, address, self.d.ty(value), mem)
    }

    pub fn truncating_store(self, chain: Value, value: Value, address: Value, memory_ty: Ty, mem: MemOperand) -> Value {
        let mem = MemOperand { flags: mem.flags | MemFlags::STORE, ..mem };
        let args = [chain, value, address, self.undef(self.d.ty(address))];
        self.accessing(Op::Store, [Ty::OTHER], args, Access { mem, ty: memory_ty, extension: None })
    }

    /// Any other node that touches memory: an atomic operation, an intrinsic, or one of the target's.
    pub fn accessing(self, op: Op, types: impl AsRef<[Ty]>, args: impl AsRef<[Value]>, access: Access) -> Value {
        self.unfolded(op, types.as_ref(), args.as_ref(), Data::Access(Box::new(access)))
    }

    /// The sum of an address and an offset. It has no default flags.
    pub fn pointer_sum(self, address: Value, offset: Value) -> Value {
        let flags = self.without_default_flags().flags();
        match self.d.target.marks_pointer_sums(self.d.ty(address)) {
            true => self.flagged(flags).binary(Op::Ptradd, address, offset),
            false => self.flagged(flags - Flags::IN_BOUNDS).add(address, offset),
        }
    }

    pub fn offset(self, address: Value, bytes: u64) -> Value {
        self.pointer_sum(address, self.int(self.d.ty(address), bytes))
    }

    /// An address further into the same object.
    pub fn offset_within(self, address: Value, bytes: u64) -> Value {
        self.flagged(Flags::NO_UNSIGNED_WRAP | Flags::IN_BOUNDS).offset(address, bytes)
    }
}
