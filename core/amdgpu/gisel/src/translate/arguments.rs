//! The function's own arguments, and its return.

use amdgpu::address_space::{CONSTANT, PRIVATE};
use amdgpu::calls::USER_INPUTS;
use amdgpu::info::Input;
use amdgpu_dag::shared::{PIXEL_INPUTS, add_interpolation_mode, ask_for_pixel_input};
use gisel::translate::extending_opcode;
use mir::align_at_offset;

use super::passing::{Member, Stack, fits_registers, members, passing, place, send_out, take_in};
use super::prelude::*;

const UNCHANGING: MemFlags = MemFlags::LOAD.union(MemFlags::DEREFERENCEABLE).union(MemFlags::INVARIANT);

/// A kernel's arguments. None is taken from registers, even if the hardware has put it there.
pub(super) fn load_from_segment(t: &mut Translator, arguments: &[(usize, Vec<Reg>)]) -> Outcome {
    let (mut assigner, mut segment) = (Assigner::default(), Reg::NONE);
    for (input, class) in USER_INPUTS {
        if let Some(virt) = assigner.place_user_input(&mut t.b, input, class)
            && input == Input::KernargSegmentPtr
        {
            let (phys, entry) = (t.b.info().inputs.reg(input), t.b.entry());
            t.b[virt].class = None;
            t.b[entry].add_live_in(phys);
            segment = t.b.copy(virt, phys);
        }
    }
    let (start, mut size) = (u64::from(t.b.st().explicit_kernel_arg_offset()), 0u64);
    // As in llc, an empty `byref` argument puts this out of step.
    let mut registers = arguments.iter().map(|it| &it.1[..]);
    for param in t.b.ir_function().params.clone() {
        if param.attrs.has("amdgpu-hidden-argument") {
            return Err(Stop::Untranslatable);
        }
        let (ir, by_reference) = (&t.b.ir, param.attrs.ty("byref"));
        let held = by_reference.unwrap_or(param.ty);
        let own_size = ir.alloc_size(held) & u64::from(u32::MAX);
        let Some(regs) = (if own_size > 0 { registers.next() } else { None }) else { continue };
        size = size.next_multiple_of(by_reference.and(param.attrs.int("align")).unwrap_or_else(|| ir.abi_align(held)));
        let offset = start + size;
        size += own_size;
        match by_reference {
            _ if !ir.is_used(param.value) => {}
            None => load_members(t, (param.ty, regs), segment, offset)?,
            Some(_) if ir.type_address_space(param.ty) == Some(CONSTANT) => {
                _ = field(t, Some(regs[0]), segment, offset)
            }
            Some(_) => {
                let address = field(t, None, segment, offset);
                t.b.op(G_ADDRSPACE_CAST, regs[0], [address]);
            }
        }
    }
    assigner.place_work_item_ids(&mut t.b);
    assigner.place_system_inputs(&mut t.b);
    Ok(())
}

fn field(t: &mut Translator, result: Option<Reg>, segment: Reg, offset: u64) -> Reg {
    let (result, distance) = (result.unwrap_or_else(|| t.b.register(CONSTANT_POINTER)), t.b.int(Llt::S64, offset));
    t.b.op(G_PTR_ADD, result, [segment, distance])
}

fn load_members(t: &mut Translator, (ty, regs): (TypeId, &[Reg]), segment: Reg, start: u64) -> Outcome {
    for (member, (_, offset)) in members(t, ty, regs, Passing::PLAIN)?.into_iter().zip(t.source().members(ty)?) {
        let address = field(t, None, segment, start + offset);
        let align = align_at_offset(align_at_offset(16, start as i64), offset as i64);
        let mem = MemOperand::new(UNCHANGING, MemBase::ConstantPool, CONSTANT, 0, align);
        let ty = Llt { address_space: member.space, ..Llt::of(member.ty) };
        t.transfer(member.reg, address, MemOperand { ty: Some(ty), ..mem });
    }
    Ok(())
}

fn result_passing(func: &Function) -> Passing {
    passing(&func.ir, [&func.ir_function().result_attrs])
}

/// The arguments of a shader or of a callable function.
pub(super) fn receive(t: &mut Translator, arguments: &[(usize, Vec<Reg>)]) -> Outcome {
    let (cc, mut assigner, mut passed) = (t.b.info().convention, Assigner::default(), Vec::new());
    let takes_address = !fits_registers(t, cc, t.b.ir_function().result_type, result_passing(&t.b))?;
    assigner.place_user_input(&mut t.b, Input::ImplicitBufferPtr, class::SGPR_64);
    if !t.b.st().is_pal() {
        assigner.place_user_input(&mut t.b, Input::FlatScratchInit, class::SGPR_64);
    }
    if takes_address {
        let ty = t.stack_pointer_type();
        let reg = t.b.register(ty);
        t.result_address = Some(reg);
        passed.push(Member { reg, ty: Ty::I32, passing: result_passing(&t.b), space: None, value: None });
    }
    passed.extend(arriving(t, arguments)?);
    if cc == CallingConv::AMDGPU_PS {
        add_interpolation_mode(t.b.info_mut(), &mut assigner);
    }

    let (scheme, entry) = (Scheme::of_arguments(cc)?, t.b.entry());
    let start = t.b.start(entry);
    t.b.go_to(start);
    if !cc.is_entry() && !cc.is_graphics() {
        assigner.place_passed_inputs(&mut t.b);
    }
    let placed = place(t, &mut assigner, (cc, scheme), &passed)?;
    for phys in take_in(t, &placed) {
        t.b[entry].add_live_in(phys);
    }
    if cc.is_entry() {
        let [sgprs, vgprs] = assigner.first_free();
        t.b.info_mut().wave_dispatch_sgprs = sgprs as u16;
        t.b.info_mut().wave_dispatch_vgprs = vgprs as u16;
        assigner.place_system_inputs(&mut t.b);
    }
    t.b.info_mut().stack_argument_bytes = assigner.stack_size as u32;
    Ok(())
}

/// Gives the members that a caller or the hardware passes, and defines the others.
fn arriving(t: &mut Translator, arguments: &[(usize, Vec<Reg>)]) -> Outcome<Vec<Member>> {
    let (params, mut pixel_inputs, mut passed) = (t.b.ir_function().params.clone(), PIXEL_INPUTS, Vec::new());
    for (place, (number, regs)) in arguments.iter().enumerate() {
        let (param, is_used) = (&params[*number], t.b.ir.is_used(params[*number].value));
        if place == 0 && t.b.info().is_whole_wave {
            t.b.op(G_AMDGPU_WHOLE_WAVE_FUNC_SETUP, regs[0], []);
        } else if ["swiftself", "swifterror", "nest"].iter().any(|it| param.attrs.has(it)) {
            return Err(Stop::Untranslatable);
        } else if t.b.info().convention == CallingConv::AMDGPU_PS
            && !param.attrs.has("inreg")
            && pixel_inputs.next().is_some_and(|input| !ask_for_pixel_input(t.b.info_mut(), input, is_used))
        {
            regs.iter().for_each(|&reg| _ = t.b.op(G_IMPLICIT_DEF, reg, []));
        } else {
            // After an argument without a size, llc reads the attributes of the wrong one.
            passed.extend(members(t, param.ty, regs, passing(&t.b.ir, [&params[place].attrs]))?);
        }
    }
    Ok(passed)
}

pub(super) fn leave(t: &mut Translator, result: &[Reg]) -> Outcome {
    let (cc, ty) = (t.b.info().convention, t.b.ir_function().result_type);
    t.b.info_mut().returns_void = result.is_empty();
    if cc.is_kernel() || cc.is_shader() && result.is_empty() {
        t.b.add(build(S_ENDPGM).imm(0));
        return Ok(());
    }
    let mut written = Vec::new();
    if let Some(address) = t.result_address {
        let mem = MemOperand::new(MemFlags::STORE, MemBase::Unknown, PRIVATE, 0, t.b.ir.preferred_align(ty));
        t.transfer_members((ty, result), address, mem, false)?;
    } else if !result.is_empty() {
        let all: Vec<Member> =
            members(t, ty, result, result_passing(&t.b))?.into_iter().map(|it| in_dwords(t, it)).collect();
        let placed = place(t, &mut Assigner::default(), (cc, Scheme::of_results(cc)?), &all)?;
        written = send_out(t, &placed, Stack::Above(None));
    }
    let start = match entry_lanes(&t.b) {
        Some(lanes) => build(G_AMDGPU_WHOLE_WAVE_FUNC_RETURN).reg(lanes),
        None => build(if cc.is_shader() { SI_RETURN_TO_EPILOG } else { SI_RETURN }),
    };
    t.b.add(written.into_iter().fold(start, NewInst::implicit_use));
    Ok(())
}

/// A function extends an integer that it returns to whole dwords.
fn in_dwords(t: &mut Translator, member: Member) -> Member {
    let ty = Ty::int(member.ty.scalar_bits().next_multiple_of(32));
    if !member.ty.holds_ints() || member.ty.is_vector() || member.ty == ty {
        return member;
    }
    Member { reg: t.b.op(extending_opcode(member.passing.extension), Llt::of(ty), [member.reg]), ty, ..member }
}

/// The lanes that were on when a whole-wave function was entered.
pub(super) fn entry_lanes(func: &Function) -> Option<Reg> {
    if !func.info().is_whole_wave {
        return None;
    }
    let setup = func.insts(func.entry()).find(|&inst| func[inst].opcode() == G_AMDGPU_WHOLE_WAVE_FUNC_SETUP)?;
    Some(func.reg(setup, 0))
}
