//! Addresses and accesses. An alignment of `None` is that of the type.

use super::{Builder, Operand};
use crate::{Access, Detail, Draft, Op, Ordering, RmwOp, SyncScope, TypeId, ValueId};

impl Builder<'_> {
    /// Of one element, or of `count`.
    pub fn alloca(&mut self, ty: TypeId, count: Option<ValueId>) -> ValueId {
        let count = count.unwrap_or_else(|| self.i32(1));
        let pointer = self.ir.ptr_type(self.ir.layout().alloca_address_space);
        self.force(
            Draft::new(Op::Alloca, pointer, &[count]).with(Detail::Alloca { ty, align: self.preferred_align(ty) }),
        )
    }

    pub fn gep(&mut self, source: TypeId, base: ValueId, indices: &[ValueId]) -> ValueId {
        let operands = [&[base], indices].concat();
        let ty = self.gep_type(&operands);
        self.make(Draft::new(Op::GetElementPtr, ty, &operands).with(Detail::Source(source)))
    }

    /// `base` plus so many bytes. A number has the pointer's index type.
    pub fn ptr_add(&mut self, base: ValueId, bytes: impl Operand) -> ValueId {
        let index_type = self.ir.index_type(self.ir.value_type(base));
        let bytes = bytes.of_type(self.ir, index_type);
        self.gep(TypeId::I8, base, &[bytes])
    }

    pub fn load(&mut self, ty: TypeId, address: ValueId, align: impl Into<Option<u64>>) -> ValueId {
        let align = align.into().unwrap_or(self.abi_align(ty));
        self.access(Op::Load, ty, &[address], Access { align, ..Access::default() })
    }

    pub fn store(&mut self, value: ValueId, address: ValueId, align: impl Into<Option<u64>>) -> ValueId {
        let align = align.into().unwrap_or(self.abi_align(self.value_type(value)));
        self.access(Op::Store, TypeId::VOID, &[value, address], Access { align, ..Access::default() })
    }

    /// `access` gives the alignment, the ordering and the scope.
    pub fn atomic_rmw(&mut self, operation: RmwOp, address: ValueId, value: ValueId, access: Access) -> ValueId {
        let access = Access { operation: Some(operation), failure_ordering: None, ..access };
        self.access(Op::AtomicRmw, self.value_type(value), &[address, value], access)
    }

    pub fn cmpxchg(&mut self, address: ValueId, expected: ValueId, new: ValueId, access: Access) -> ValueId {
        let ty = self.ir.struct_type(&[self.ir.value_type(new), TypeId::I1]);
        self.access(Op::CmpXchg, ty, &[address, expected, new], Access { operation: None, ..access })
    }

    pub fn fence(&mut self, ordering: Ordering, scope: SyncScope) -> ValueId {
        self.access(Op::Fence, TypeId::VOID, &[], Access { ordering: Some(ordering), scope, ..Access::default() })
    }

    fn access(&mut self, op: Op, ty: TypeId, operands: &[ValueId], access: Access) -> ValueId {
        self.force(Draft::new(op, ty, operands).with(Detail::Access(access)))
    }
}
