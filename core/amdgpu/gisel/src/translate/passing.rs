//! Arguments and results on their way through registers and the stack.

use amdgpu::calls::{Assignment, Location};
use amdgpu_dag::shared::part;
use dag::build::STACK_ALIGN;
use gisel::translate::extending_opcode;
use ir_analysis::legality::Scalar;
use ir_analysis::values::Shapes;
use mir::ir::{Attrs, Module};
use mir::{StackObject, align_at_offset};

use super::prelude::*;

/// A scalar or a vector that is passed.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub reg: Reg,
    pub ty: Ty,
    pub passing: Passing,
    /// The address space, if the argument as a whole is a pointer or a vector of them.
    pub space: Option<u32>,
    /// The argument of a call that it is part of.
    pub value: Option<ValueId>,
}

/// A member with a place for each of its parts.
pub(super) struct Placed {
    pub member: Member,
    part: Ty,
    pub assignments: Vec<Assignment>,
}

/// GlobalISel copies only what is `byval`. It takes the low half of a wide pointer for the address, once for each half.
pub(super) fn passing<'a>(ir: &Module, sets: impl IntoIterator<Item = &'a Attrs>) -> Passing {
    let sets: Vec<&Attrs> = sets.into_iter().collect();
    let all = Passing::of(ir, sets.iter().copied());
    if sets.iter().any(|it| it.has("byval")) { all } else { Passing { copied: None, ..all } }
}

pub(super) fn members(t: &Translator, ty: TypeId, regs: &[Reg], passing: Passing) -> Outcome<Vec<Member>> {
    let (ir, space) = (&t.b.ir, t.b.ir.type_address_space(t.b.ir.scalar_type(ty)));
    let member = |(&reg, (ty, _)): (&Reg, (TypeId, u64))| match Ty::of(ir, ty) {
        Ty { scalar: Scalar::WidePointer(_) | Scalar::Other, .. } => {
            Err(Error::unsupported("passing a value of a target type, or a wide buffer pointer").into())
        }
        ty => Ok(Member { reg, ty, passing, space, value: None }),
    };
    regs.iter().zip(t.source().members(ty)?).map(member).collect()
}

/// Whether a result does not need memory.
pub(super) fn fits_registers(t: &Translator, cc: CallingConv, ty: TypeId, passing: Passing) -> Outcome<bool> {
    if cc.is_entry() {
        return Ok(true);
    }
    let (source, scheme, mut assigner) = (t.source(), Scheme::of_results(cc)?, Assigner::default());
    let mut each =
        source.members(ty)?.into_iter().map(|it| source.hooks().passed_registers(cc, Ty::of(source.ir, it.0)));
    Ok(each.all(|(count, ty)| (0..count).all(|_| assigner.assign(scheme, part(ty, passing)).is_some())))
}

pub(super) fn place(
    t: &mut Translator,
    assigner: &mut Assigner,
    (cc, scheme): (CallingConv, Scheme),
    members: &[Member],
) -> Outcome<Vec<Placed>> {
    let hooks = t.source().hooks();
    let place = |&member: &Member| {
        let (count, ty) = hooks.passed_registers(cc, member.ty);
        let assignments =
            (0..count).map(|_| assigner.assign(scheme, part(ty, member.passing))).collect::<Option<_>>()?;
        Some(Placed { member, part: ty, assignments })
    };
    let placed = members.iter().map(place).collect::<Option<_>>();
    t.b.frame.require_align(assigner.stack_align);
    placed.ok_or(Stop::Untranslatable)
}

impl Placed {
    /// New registers of type `ty` for its parts, unless it travels as it is.
    fn new_parts(&self, t: &mut Translator, ty: Llt) -> Option<Vec<Reg>> {
        let is_whole = self.assignments.len() == 1 && ty == Llt::of(self.member.ty);
        (!is_whole).then(|| self.assignments.iter().map(|_| t.b.register(ty)).collect())
    }

    /// llc calls each half of a pointer a pointer too.
    fn stored_type(&self) -> Llt {
        Llt { address_space: self.member.space, ..Llt::of(self.part) }
    }

    fn stack_size(&self) -> u64 {
        self.member.passing.copied.map_or(self.stored_type().size_in_bytes(), |it| it.0)
    }

    fn widened(&self, t: &mut Translator, part: Reg, assignment: Assignment) -> Reg {
        match self.member.passing.extension {
            _ if !assignment.is_widened => part,
            Extension::Any => t.b.op(G_ANYEXT, S32, [part]),
            extension => {
                let wide = t.b.register(S32);
                t.b.op(extending_opcode(extension), wide, [part])
            }
        }
    }
}

/// A new stack object at an offset that the calling convention gives, and its address.
fn fixed_slot(t: &mut Translator, size: u64, offset: u64, is_immutable: bool) -> (FrameIndex, Reg) {
    let slot = t.b.frame.add_fixed(StackObject { size, offset: offset as i64, is_immutable, ..StackObject::default() });
    (slot, t.slot_address(slot))
}

/// Fills the registers of the members. Gives the physical registers that were read.
pub(super) fn take_in(t: &mut Translator, all: &[Placed]) -> Vec<Reg> {
    let mut read = Vec::new();
    for placed @ Placed { member, assignments, .. } in all {
        let ty = if assignments[0].is_widened { S32 } else { Llt::of(placed.part) };
        let parts = placed.new_parts(t, ty);
        let regs = parts.clone().unwrap_or(vec![member.reg]);
        for (&part, assignment) in regs.iter().zip(assignments) {
            match assignment.location {
                Location::Reg(phys) if ty.bits() < 32 => {
                    let dword = t.b.copy(S32, phys);
                    t.b.op(G_TRUNC, part, [dword]);
                    read.push(phys);
                }
                Location::Reg(phys) => {
                    t.b.copy(part, phys);
                    read.push(phys);
                }
                Location::Stack(offset) if member.passing.copied.is_some() => {
                    let (_, address) = fixed_slot(t, placed.stack_size(), offset, false);
                    t.b.copy(regs[0], address);
                }
                Location::Stack(offset) => {
                    let (slot, address) = fixed_slot(t, placed.stack_size(), offset, true);
                    let mem = t.b.frame_access(MemFlags::LOAD | MemFlags::INVARIANT, slot, 0);
                    t.transfer(part, address, MemOperand { ty: Some(placed.stored_type()), ..mem });
                }
            }
        }
        if let Some(parts) = parts {
            t.join(member.reg, Llt::of(member.ty), &parts, member.passing.extension);
        }
    }
    read
}

/// Where arguments go that have no register.
pub(super) enum Stack {
    /// Above the stack pointer, which this holds once it has been read.
    Above(Option<Reg>),
    /// A tail call puts them where the caller's own were.
    Own,
}

impl Stack {
    fn address(&mut self, t: &mut Translator, size: u64, offset: u64) -> (Reg, MemOperand) {
        let Stack::Above(pointer) = self else {
            let (slot, address) = fixed_slot(t, size, offset, true);
            return (address, t.b.frame_access(MemFlags::STORE, slot, size));
        };
        let (ty, own) = (t.stack_pointer_type(), t.b.info().stack_pointer);
        let opcode = if t.b.st().has_flat_scratch() { COPY } else { G_AMDGPU_WAVE_ADDRESS };
        let (base, distance) = (*pointer.get_or_insert_with(|| t.b.op(opcode, ty, [own])), t.b.int(S32, offset));
        let mem = MemOperand::new(MemFlags::STORE, MemBase::Stack, amdgpu::address_space::PRIVATE, size, 1);
        (t.b.op(G_PTR_ADD, ty, [base, distance]), MemOperand { offset: offset as i64, ..mem })
    }
}

/// Fills the stack, and then the physical registers, which it gives.
pub(super) fn send_out(t: &mut Translator, all: &[Placed], mut stack: Stack) -> Vec<Reg> {
    let mut waiting = Vec::new();
    for placed @ Placed { member, assignments, .. } in all {
        let parts = placed.new_parts(t, Llt::of(placed.part));
        if let Some(parts) = &parts {
            t.cut(member.reg, Llt::of(member.ty), parts, member.passing.extension);
        }
        let regs = parts.unwrap_or(vec![member.reg]);
        for (&part, &assignment) in regs.iter().zip(assignments) {
            match assignment.location {
                Location::Reg(phys) => waiting.push((phys, placed, part, assignment)),
                Location::Stack(offset) => {
                    let (address, mem) = stack.address(t, placed.stack_size(), offset);
                    if let Some((copied, value)) = member.passing.copied.zip(member.value) {
                        copy_memory(t, (address, mem), (regs[0], value), copied);
                    } else {
                        let (value, base_align) =
                            (placed.widened(t, part, assignment), align_at_offset(STACK_ALIGN, offset as i64));
                        t.transfer(value, address, MemOperand { ty: Some(placed.stored_type()), base_align, ..mem });
                    }
                }
            }
        }
    }
    let write = |(phys, placed, part, assignment): (Reg, &Placed, Reg, Assignment)| {
        let mut value = placed.widened(t, part, assignment);
        if t.b.ty(value).bits() < 32 {
            value = t.b.op(G_ANYEXT, S32, [value]);
        }
        if t.b.is_sgpr(phys) {
            value = first_lane(&mut t.b, value);
        }
        t.b.copy(phys, value)
    };
    waiting.into_iter().map(write).collect()
}

fn copy_memory(
    t: &mut Translator,
    (to, mem): (Reg, MemOperand),
    (from, value): (Reg, ValueId),
    (size, align): (u64, u64),
) {
    let write =
        MemOperand { flags: mem.flags | MemFlags::DEREFERENCEABLE, base_align: mem.base_align.max(align), ..mem };
    let read =
        t.memory_at(value, MemFlags::LOAD | MemFlags::DEREFERENCEABLE, size, t.b.ir.promised_align(value).max(align));
    let count = t.b.int(S32, size);
    t.b.add(build(G_MEMCPY).ops(ops![to, from, count, 0]).mem(write).mem(read));
}

fn first_lane(b: &mut Builder, value: Reg) -> Reg {
    let dword = match b.ty(value) {
        S32 => value,
        ty => b.op(if ty.is_pointer() { G_PTRTOINT } else { G_BITCAST }, S32, [value]),
    };
    let inputs = ops![Operand::Intrinsic(intrinsic::READFIRSTLANE), dword];
    b.op_with(G_INTRINSIC_CONVERGENT, S32, &inputs, InstFlags::empty())
}
