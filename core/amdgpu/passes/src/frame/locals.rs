//! Lays out the local objects early, so that accesses beyond an instruction's offset range can share a base register.
//!
//! ```text
//! SCRATCH_LOAD_DWORD_SADDR %stack.1, 0        %9 = S_MOV_B32 %stack.1
//! SCRATCH_LOAD_DWORD_SADDR %stack.2, 0   =>   SCRATCH_LOAD_DWORD_SADDR %9, 0 … SCRATCH_LOAD_DWORD_SADDR %9, 4
//! ```

use amdgpu_facts::op::*;
use codegen::frame::layout::{Extent, guard_first};

use super::access::fits_offset;
use super::site::Site;
use crate::prelude::*;
use crate::valu::legalize::legalize;
use amdgpu::inst::constants::is_inline_int;

pub static PASS: Pass = Pass {
    name: "localstackalloc",
    title: "Local Stack Slot Allocation",
    sentence: "Lays out local objects early, so that far accesses to the stack can share a base register.",
    group: Group::Frame,
    run: |func, _| run(func),
    ..Pass::BASE
};

/// A frame index that would gain from a base register.
#[derive(Clone, Copy)]
struct Reference {
    at: OpRef,
    slot: FrameIndex,
    /// The object's offset among the locals.
    local: i64,
    /// The constant that the instruction adds to it.
    added: i64,
}

fn run(func: &mut Function) -> Result<()> {
    if func.frame.num_local() == 0 {
        return Ok(());
    }
    let (frame, mut extent) = (&mut func.frame, Extent::EMPTY);
    for slot in guard_first(frame) {
        if !frame[slot].is_dead {
            frame[slot].local_offset = Some(extent.append(frame[slot].size, frame[slot].align));
        }
    }
    (frame.local_size, frame.local_max_align) = (extent.end, extent.align);

    let mut references: Vec<Reference> = func.body().filter_map(|inst| reference(func, inst)).collect();
    references.arrange_by_key(|reference| (reference.local.wrapping_add(reference.added), reference.slot));
    let mut base: Option<(Reg, i64)> = None;
    for (index, &here) in references.iter().enumerate() {
        if Some(here.slot) == func.frame.stack_protector {
            continue;
        }
        let reaches = |from: i64, to: &Reference| can_add(func, to.at.inst, to.local.wrapping_sub(from));
        let (reg, from) = match base.filter(|base| reaches(base.1, &here)) {
            Some(base) => base,
            None => {
                // A base register that only one instruction would use is not worth having.
                let from = here.local.wrapping_add(here.added);
                if !references.get(index + 1).is_some_and(|next| reaches(from, next)) {
                    continue;
                }
                *base.insert((new_base(func, here), from))
            }
        };
        rebase(func, here.at, reg, here.local.wrapping_sub(from))?;
        func.did(&[here.at.inst], || "reaches its stack object from a base register that it shares".into());
    }
    func.frame.uses_local_block = base.is_some();
    Ok(())
}

fn is_add(opcode: Opcode) -> bool {
    matches!(opcode, V_ADD_U32_e32 | V_ADD_U32_e64 | V_ADD_CO_U32_e32 | V_ADD_CO_U32_e64)
}

/// The addend that is not the frame index at `at`.
pub(super) fn other_addend(func: &Function, at: OpRef) -> OpRef {
    let first = func[at.inst].num_explicit_defs();
    at.inst.op(if at.index == first { first + 1 } else { first })
}

fn reference(func: &Function, inst: Inst) -> Option<Reference> {
    let (data, st) = (&func[inst], func.st());
    let at = inst.op(data.find(Operand::is_frame)?);
    let slot = func[at].as_frame()?;
    let local = func.frame[slot].local_offset?;
    if !is_add(data.opcode()) {
        let is_far = (data.is_mubuf() || data.is_flat_scratch()) && !can_add(func, inst, local);
        return is_far.then(|| Reference { at, slot, local, added: data.named_imm(Name::Offset) });
    }
    let other = func[other_addend(func, at)];
    let bus_allows =
        st.constant_bus_limit(data.opcode()) > 1 || other.is_imm() || other.is_reg() && func.is_vgpr(other.reg());
    let gains = match data.opcode() {
        V_ADD_U32_e32 => bus_allows && !st.has_flat_scratch(),
        V_ADD_U32_e64 => !st.has_flat_scratch(),
        V_ADD_CO_U32_e32 => bus_allows && data.op(3).is_dead(),
        _ => data.op(1).is_dead(),
    };
    gains.then(|| Reference { at, slot, local, added: other.as_imm().unwrap_or(0) })
}

/// Whether `inst` can take `offset` on top of its own.
fn can_add(func: &Function, inst: Inst, offset: i64) -> bool {
    let data = &func[inst];
    match is_add(data.opcode()) {
        true => !data.is_vop3() || func.st().has(Feature::Vop3Literal) || is_inline_int(offset),
        false => fits_offset(&func.st(), !data.is_mubuf(), offset.wrapping_add(data.named_imm(Name::Offset))),
    }
}

/// Computes the address that `reference` uses at the top of the function.
fn new_base(func: &mut Function, reference: Reference) -> Reg {
    let top = func.start(func.entry());
    let site = Site { pos: top, loc: top.inst.and_then(|first| func[first].loc), origin: Some(reference.at.inst) };
    let is_scalar = func.st().has_flat_scratch();
    let mov = if is_scalar { S_MOV_B32 } else { V_MOV_B32_e32 };
    let base = func.new_reg(if is_scalar { class::SReg_32_XEXEC_HI } else { class::VGPR_32 });
    if reference.added == 0 {
        site.put(func, mov, base, ops![reference.slot]);
        return base;
    }
    let offset = func.new_reg(class::SReg_32_XM0);
    let object = func.new_reg(if is_scalar { class::SReg_32_XM0 } else { class::VGPR_32 });
    site.put(func, S_MOV_B32, offset, ops![reference.added]);
    site.put(func, mov, object, ops![reference.slot]);
    let add = match is_scalar {
        true => build(S_ADD_I32).def(base).killed(offset).reg(object),
        false => amdgpu::inst::vector_add(func, base, offset.killed(), object.into()),
    };
    site.add_ignoring_scc(func, add);
    base
}

/// Replaces the frame index at `at` by `base` plus `offset`.
fn rebase(func: &mut Function, at: OpRef, mut base: Reg, offset: i64) -> Result<()> {
    let inst = at.inst;
    let is_sum = is_add(func[inst].opcode());
    let constant = if is_sum { Some(other_addend(func, at)) } else { func.named(inst, Name::Offset) };
    let Some((constant, old)) = constant.and_then(|at| Some((at, func[at].as_imm()?))) else {
        func.set_operand(at, base);
        return legalize(func, inst);
    };
    let total = old.wrapping_add(offset);
    if is_sum && total == 0 {
        func.set_opcode(inst, COPY);
        func.truncate_operands(inst, 1);
        func.add_operand(inst, base);
        return Ok(());
    }
    func.set_imm(constant, total);
    let is_short_sum = is_sum && !func[inst].is_vop3();
    if is_short_sum && func.is_sgpr(base) {
        base = func.emitter(inst).value(class::VGPR_32, COPY, ops![base]);
    }
    func.set_operand(if is_short_sum { inst.op(2) } else { at }, base);
    Ok(())
}
