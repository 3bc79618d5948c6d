//! Loads, stores, atomic operations and allocas of unknown size.

use ir::{RmwOp, ValueId};
use ir_analysis::alias::Location;
use mir::{AliasInfo, MemBase};

use super::operands::member;
use super::{Builder, STACK_ALIGN};
use crate::prelude::*;

/// So many accesses to the members of an aggregate may be in any order. The next wait for them.
const MOST_PARALLEL: usize = 64;

#[rustfmt::skip]
fn update_op(operation: Option<RmwOp>) -> Op {
    use RmwOp::*;
    let Some(operation) = operation else { return Op::AtomicCmpSwapWithSuccess };
    match operation {
        Xchg => Op::AtomicSwap, Add => Op::AtomicLoadAdd, Sub => Op::AtomicLoadSub, And => Op::AtomicLoadAnd,
        Nand => Op::AtomicLoadNand, Or => Op::AtomicLoadOr, Xor => Op::AtomicLoadXor, Max => Op::AtomicLoadMax,
        Min => Op::AtomicLoadMin, UMax => Op::AtomicLoadUMax, UMin => Op::AtomicLoadUMin, FAdd => Op::AtomicLoadFAdd,
        FSub => Op::AtomicLoadFSub, FMax => Op::AtomicLoadFMax, FMin => Op::AtomicLoadFMin,
        FMaximum => Op::AtomicLoadFMaximum, FMinimum => Op::AtomicLoadFMinimum, UIncWrap => Op::AtomicLoadUIncWrap,
        UDecWrap => Op::AtomicLoadUDecWrap, USubCond => Op::AtomicLoadUSubCond, USubSat => Op::AtomicLoadUSubSat,
    }
}

impl Pointee {
    pub fn of_value(ir: &ir::Module, pointer: ValueId) -> Pointee {
        Pointee { base: MemBase::Value(pointer), offset: 0, address_space: ir.address_space(pointer).unwrap_or(0) }
    }
}

impl Builder<'_> {
    /// Describes all of what an instruction touches, as `ty`.
    fn memory_of(&self, inst: ValueId, ty: Ty, flags: MemFlags) -> MemOperand {
        let mut mem = self.d.source().memory_of(inst, ty.store_size(), flags);
        if mem.is_load() && mem.is_store() {
            mem.base_align = self.d.natural_align(ty);
        }
        if mem.is_atomic() {
            mem.alias = AliasInfo::default();
        }
        mem
    }

    /// Makes an access to each member, and gives the chains of the last batch.
    fn in_batches(
        &self,
        members: &[(Ty, u64)],
        (mut chain, address, whole): (Value, Value, MemOperand),
        mut access: impl FnMut(usize, Value, Value, MemOperand) -> Value,
    ) -> Vec<Value> {
        let mut chains = Vec::new();
        for (index, &(ty, offset)) in members.iter().enumerate() {
            if chains.len() == MOST_PARALLEL {
                chain = self.at().join(std::mem::take(&mut chains));
            }
            let address = self.at().offset_within(address, offset);
            let mem = MemOperand { range: whole.range, ..self.d.describe_part(&whole, address, offset, ty) };
            chains.push(access(index, chain, address, mem));
        }
        chains
    }

    pub(super) fn load(&self, inst: ValueId) -> Result<Option<Value>> {
        let (at, data) = (self.at(), &self.ir[inst]);
        if data.is_atomic() {
            return self.atomic_transfer(inst, Op::AtomicLoad).map(Some);
        }
        let (address, members) = (self.value(data.operands[0]), self.d.members(data.ty));
        let Some(&(first, _)) = members.first() else { return Ok(None) };
        let mut mem = self.memory_of(inst, first, MemFlags::LOAD);
        let is_constant = !data.is_volatile()
            && members.len() <= MOST_PARALLEL
            && Location::of(self.ir, inst).is_some_and(|location| self.d.source().is_constant_memory(location));
        let chain = match members.len() {
            _ if is_constant => Value::ENTRY,
            _ if data.is_volatile() => self.chain(),
            ..=MOST_PARALLEL => self.d.root(),
            _ => self.chain_for_writing(),
        };
        if is_constant {
            mem.flags |= MemFlags::INVARIANT;
        }
        let mut loads = Values::new();
        let chains = self.in_batches(&members, (chain, address, mem), |index, chain, address, mem| {
            loads.push(at.load(members[index].0, chain, address, mem));
            loads[index].result(1)
        });
        if data.is_volatile() {
            self.d.set_root(at.join(chains));
        } else if !is_constant {
            self.pending.loads.borrow_mut().push(at.join(chains));
        }
        Ok(Some(at.merge(loads)))
    }

    pub(super) fn store(&self, inst: ValueId) -> Result<()> {
        let (at, data) = (self.at(), &self.ir[inst]);
        if data.is_atomic() {
            return self.atomic_transfer(inst, Op::AtomicStore).map(drop);
        }
        let members = self.d.members(self.ir.value_type(data.operands[0]));
        let Some(&(first, _)) = members.first() else { return Ok(()) };
        let [value, address] = self.values_of(&data.operands);
        let chain = if data.is_volatile() { self.chain() } else { self.chain_for_writing() };
        let start = (chain, address, self.memory_of(inst, first, MemFlags::STORE));
        let store = |index, chain, address, mem| at.store(chain, member(value, index), address, mem);
        self.d.set_root(at.join(self.in_batches(&members, start, store)));
        Ok(())
    }

    fn atomic_transfer(&self, inst: ValueId, op: Op) -> Result<Value> {
        let (operands, loads) = (&self.ir[inst].operands, op == Op::AtomicLoad);
        let ty = self.type_of(if loads { inst } else { operands[0] });
        let mem = self.memory_of(inst, ty, if loads { MemFlags::LOAD } else { MemFlags::STORE });
        if mem.base_align < ty.bits() / 8 {
            return Err(Error::fatal(format!("Cannot generate unaligned atomic {}", self.ir[inst].op.name())));
        }
        let args: Values = [self.chain()].into_iter().chain(operands.iter().map(|&it| self.value(it))).collect();
        let types: &[Ty] = if loads { &[ty, Ty::OTHER] } else { &[Ty::OTHER] };
        Ok(self.rooted(self.at().accessing(op, types, args, Access { mem, ty, extension: None })))
    }

    pub(super) fn atomic_update(&self, inst: ValueId) -> Value {
        let (data, chain) = (&self.ir[inst], self.chain());
        let ty = self.d.ty(self.value(data.operands[1]));
        let access = Access { mem: self.memory_of(inst, ty, MemFlags::LOAD | MemFlags::STORE), ty, extension: None };
        let args: Values = [chain].into_iter().chain(data.operands.iter().map(|&it| self.value(it))).collect();
        let types = [self.member_types(data.ty), vec![Ty::OTHER]].concat();
        self.rooted(self.at().accessing(update_op(data.access().and_then(|it| it.operation)), types, args, access))
    }

    pub(super) fn fence(&self, inst: ValueId) -> Value {
        let (at, chain) = (self.at(), self.chain());
        let [ordering, scope] = self.d.source().fence_operands(inst);
        let args = [chain, at.target_int(Ty::I32, ordering), at.target_int(Ty::I32, scope)];
        self.rooted(at.node(Op::AtomicFence, Ty::OTHER, args))
    }

    pub(super) fn dynamic_alloca(&self, inst: ValueId) -> Option<Value> {
        let (ir, at, ty) = (self.ir, self.at(), self.type_of(inst));
        let element = ir[inst].allocated_type().filter(|_| !self.slots.borrow().contains_key(&inst))?;
        let count = at.resize(Extension::Zero, ty, self.value(ir[inst].operands[0]));
        let size = at.mul(count, at.resize(Extension::Zero, ty, at.int(Ty::I64, ir.alloc_size(element))));
        let size = at.flagged(Flags::NO_UNSIGNED_WRAP).add(size, at.int(ty, STACK_ALIGN - 1));
        let size = at.and(size, at.int(ty, -i128::from(STACK_ALIGN)));
        let align = ir.preferred_align(element).max(ir[inst].align().unwrap_or(1));
        let args = [self.chain(), size, at.int(ty, if align > STACK_ALIGN { align } else { 0 })];
        Some(self.rooted(at.multi(Op::DynamicStackalloc, [ty, Ty::OTHER], args)))
    }
}
