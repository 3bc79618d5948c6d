//! Loads, stores, atomic operations, copies and fills, and allocas.

use dag::build::STACK_ALIGN;
use ir::RmwOp;
use ir_analysis::alias::{Location, Size, Tags};
use mir::{FrameIndex, MemBase, MemFlags, MemOperand, StackObject, align_at_offset};

use super::prelude::*;

#[rustfmt::skip]
fn update_opcode(operation: Option<RmwOp>) -> Opcode {
    use RmwOp::*;
    let Some(operation) = operation else { return G_ATOMIC_CMPXCHG_WITH_SUCCESS };
    match operation {
        Xchg => G_ATOMICRMW_XCHG, Add => G_ATOMICRMW_ADD, Sub => G_ATOMICRMW_SUB, And => G_ATOMICRMW_AND,
        Nand => G_ATOMICRMW_NAND, Or => G_ATOMICRMW_OR, Xor => G_ATOMICRMW_XOR, Max => G_ATOMICRMW_MAX,
        Min => G_ATOMICRMW_MIN, UMax => G_ATOMICRMW_UMAX, UMin => G_ATOMICRMW_UMIN, FAdd => G_ATOMICRMW_FADD,
        FSub => G_ATOMICRMW_FSUB, FMax => G_ATOMICRMW_FMAX, FMin => G_ATOMICRMW_FMIN, FMaximum => G_ATOMICRMW_FMAXIMUM,
        FMinimum => G_ATOMICRMW_FMINIMUM, UIncWrap => G_ATOMICRMW_UINC_WRAP, UDecWrap => G_ATOMICRMW_UDEC_WRAP,
        USubCond => G_ATOMICRMW_USUB_COND, USubSat => G_ATOMICRMW_USUB_SAT,
    }
}

impl Translator<'_> {
    /// An access through a pointer of the IR.
    pub fn memory_at(&self, pointer: ValueId, flags: MemFlags, bytes: u64, align: u64) -> MemOperand {
        MemOperand::new(flags, MemBase::Value(pointer), self.b.ir.address_space(pointer).unwrap_or(0), bytes, align)
    }

    /// Loads or stores, as `mem` says.
    pub fn transfer(&mut self, value: Reg, address: Reg, mem: MemOperand) {
        let start = if mem.is_load() { build(G_LOAD).def(value) } else { build(G_STORE).reg(value) };
        self.b.add(start.reg(address).mem(mem));
    }

    /// Loads or stores each member of a `ty`. llc leaves the offsets out of the memory operands for a function's result.
    pub fn transfer_members(
        &mut self,
        (ty, regs): (TypeId, &[Reg]),
        base: Reg,
        whole: MemOperand,
        notes_offsets: bool,
    ) -> Outcome {
        for (&reg, (_, offset)) in regs.iter().zip(self.source().members(ty)?) {
            let address = if offset == 0 { base } else { self.address_within(base, offset) };
            let mem = MemOperand {
                ty: Some(self.b.ty(reg)),
                offset: if notes_offsets { offset as i64 } else { 0 },
                base_align: align_at_offset(whole.base_align, offset as i64),
                range: if regs.len() == 1 { whole.range } else { None },
                ..whole
            };
            self.transfer(reg, address, mem);
        }
        Ok(())
    }

    fn address_within(&mut self, base: Reg, offset: u64) -> Reg {
        let ty = self.b.ty(base);
        let offset_type = Llt::scalar(self.b.ir.layout().index_bits(ty.address_space.unwrap_or(0)));
        let (address, distance) = (self.b.register(ty), self.b.int(offset_type, offset));
        self.b.op_with(G_PTR_ADD, address, &ops![base, distance], InstFlags::NO_UNSIGNED_WRAP | InstFlags::IN_BOUNDS)
    }

    pub(super) fn load(&mut self, inst: ValueId) -> Outcome {
        if !self.has_size(inst) {
            return Ok(());
        }
        let [pointer] = self.operands(inst);
        let (regs, base, source) = (self.regs(inst)?, self.reg(pointer)?, self.source());
        let mut mem = source.memory_of(inst, 0, MemFlags::LOAD);
        if Location::of(source.ir, inst).is_some_and(|location| source.is_constant_memory(location)) {
            mem.flags |= MemFlags::INVARIANT;
        }
        self.transfer_members((source.ir[inst].ty, &regs), base, mem, true)
    }

    pub(super) fn store(&mut self, inst: ValueId) -> Outcome {
        let [value, pointer] = self.operands(inst);
        if !self.has_size(value) {
            return Ok(());
        }
        let (regs, base, source) = (self.regs(value)?, self.reg(pointer)?, self.source());
        self.transfer_members(
            (source.ir.value_type(value), &regs),
            base,
            source.memory_of(inst, 0, MemFlags::STORE),
            true,
        )
    }

    pub(super) fn atomic_update(&mut self, inst: ValueId) -> Outcome {
        self.refuse_bfloats(inst)?;
        let data = self.b.ir[inst].draft();
        let (results, inputs) = (self.regs(inst)?, self.each_reg(&data.operands)?);
        let mem = self.source().memory_of(inst, 0, MemFlags::LOAD | MemFlags::STORE);
        let mem = MemOperand { ty: Some(self.b.ty(results[0])), ..mem };
        let start = build(update_opcode(data.access().and_then(|it| it.operation)));
        self.b.add(results.into_iter().fold(start, mir::NewInst::def).ops(inputs).mem(mem));
        Ok(())
    }

    pub(super) fn fence(&mut self, inst: ValueId) -> Outcome {
        let operands = self.source().fence_operands(inst).map(Operand::from);
        self.b.add(build(G_FENCE).ops(operands));
        Ok(())
    }

    pub(super) fn next_argument(&mut self, inst: ValueId) -> Outcome {
        let ([list], align) = (self.operands(inst), self.b.ir.abi_align(self.b.ir[inst].ty));
        let (result, list) = (self.reg(inst)?, self.reg(list)?);
        self.b.add(build(G_VAARG).def(result).reg(list).imm(align as i64));
        Ok(())
    }

    /// `memcpy` and its kin. Their memory operands say one byte, whatever the size.
    pub(super) fn bulk_operation(&mut self, call: ValueId, opcode: Opcode) -> Outcome {
        let [to, from, size, is_volatile] = self.operands(call);
        if self.b.ir.is_undef(from) {
            return Ok(());
        }
        let (ends, count) = ([self.reg(to)?, self.reg(from)?], self.reg(size)?);
        let pointers = ends.into_iter().map(|it| self.b.ty(it)).filter(|ty| ty.is_pointer());
        let count = self.fit(pointers.map(|ty| ty.bits()).min().unwrap_or(0), count);

        let (source, ir) = (self.source(), &self.b.ir);
        let describe = |number: usize, pointer: ValueId, mut flags: MemFlags| {
            flags.set(MemFlags::VOLATILE, !ir.is_zero(is_volatile));
            let align = ir.arg_attrs(call, number).next().and_then(|it| it.int("align")).unwrap_or(1);
            MemOperand { alias: source.alias_info(call), ..self.memory_at(pointer, flags, 1, align) }
        };
        let mut new = build(opcode).ops(ops![ends[0], ends[1], count]).mem(describe(0, to, MemFlags::STORE));
        if opcode != G_MEMCPY_INLINE {
            new = new.imm(source.is_marked_tail(call).into());
        }
        if opcode != G_MEMSET {
            let location = |bytes| Location { pointer: from, size: Size::Exactly(bytes), tags: Tags::of(ir, call) };
            let mut flags = MemFlags::LOAD;
            if ir.as_uint(size).is_some_and(|bytes| source.is_constant_memory(location(bytes))) {
                flags |= MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
            }
            new = new.mem(describe(1, from, flags));
        }
        self.b.add(new);
        Ok(())
    }

    /// `None` unless the value is an alloca with a fixed place in the frame.
    pub(super) fn slot(&mut self, alloca: ValueId) -> Option<FrameIndex> {
        if !ir_analysis::Effects::is_static_alloca(&*self.b.ir, alloca) {
            return None;
        }
        let object = self.source().stack_object(alloca);
        Some(*self.slots.entry(alloca).or_insert_with(|| self.b.frame.add(object)))
    }

    pub fn stack_pointer_type(&self) -> Llt {
        let layout = self.b.ir.layout();
        Llt::pointer(layout.alloca_address_space, layout.pointer_bits(layout.alloca_address_space))
    }

    pub fn slot_address(&mut self, slot: FrameIndex) -> Reg {
        let ty = self.stack_pointer_type();
        self.b.op_with(G_FRAME_INDEX, ty, &ops![slot], InstFlags::empty())
    }

    pub(super) fn alloca(&mut self, inst: ValueId) -> Outcome {
        if self.b.ir[inst].flags.contains(ir::Flags::SWIFTERROR) {
            return Ok(());
        }
        let Some(slot) = self.slot(inst) else { return self.dynamic_alloca(inst) };
        let result = self.reg(inst)?;
        self.b.add(build(G_FRAME_INDEX).def(result).frame(slot));
        Ok(())
    }

    fn dynamic_alloca(&mut self, inst: ValueId) -> Outcome {
        let (ir, [count], ty) = (&self.b.ir, self.operands(inst), self.llt_of(inst)?.to_integer());
        let element = ir[inst].allocated_type().unwrap_or(TypeId::I8);
        let (each, align) = (ir.alloc_size(element), ir.preferred_align(element).max(ir[inst].align().unwrap_or(1)));
        let align = if align <= STACK_ALIGN { 1 } else { align };
        let mut count = self.reg(count)?;
        if self.b.ty(count) != ty {
            let (opcode, fitted) =
                (if self.b.ty(count).bits() < ty.bits() { G_ZEXT } else { G_TRUNC }, self.b.register(ty));
            count = self.b.op(opcode, fitted, [count]);
        }
        let (size, each) = (self.b.register(ty), self.shared_int(&Int::new(ty.bits(), each))?);
        self.b.op(G_MUL, size, [count, each]);
        let slack = self.b.int(ty, STACK_ALIGN - 1);
        let padded = self.b.op_with(G_ADD, ty, &ops![size, slack], InstFlags::NO_UNSIGNED_WRAP);
        let mask = self.b.int(ty, -i128::from(STACK_ALIGN));
        let (rounded, result) = (self.b.op(G_AND, ty, [padded, mask]), self.reg(inst)?);
        self.b.add(build(G_DYN_STACKALLOC).def(result).reg(rounded).imm(align as i64));
        self.b.frame.has_variable_sized_objects = true;
        self.b.frame.add(StackObject { align, alloca: Some(inst), ..StackObject::default() });
        Ok(())
    }
}
