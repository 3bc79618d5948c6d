//! The intrinsics that the selector does not take as they are.

use amdgpu::info::Input;
use amdgpu::inst::dpp::double_unit_takes;
use amdgpu::subtarget::Generation;
use mir::Intrinsic;

use super::prelude::*;
use super::{Cpu, buffers, control, floats, images, inputs, memory, pointers, quotients, rays};

/// How many results it has, and how many of its inputs [`lower`] reads.
fn shape(called: Intrinsic) -> Option<(usize, usize)> {
    use intrinsic::*;
    Some(match called {
        IF | ELSE => (2, 1),
        S_BUFFER_PREFETCH_DATA => (0, 1),
        WORKITEM_ID_X | WORKITEM_ID_Y | WORKITEM_ID_Z | WAVE_ID | WAVEFRONTSIZE | LDS_KERNEL_ID | DISPATCH_PTR
        | DISPATCH_ID | QUEUE_PTR | IMPLICIT_BUFFER_PTR | KERNARG_SEGMENT_PTR | IMPLICITARG_PTR | S_BUFFER_LOAD
        | FMED3 => (1, 0),
        LOOP
        | ADDRSPACECAST_NONNULL
        | IS_SHARED
        | IS_PRIVATE
        | RSQ_CLAMP
        | READFIRSTLANE
        | READLANE
        | PERMLANE64
        | MOV_DPP8 => (1, 1),
        FDIV_FAST | PERMLANE16 | PERMLANEX16 | SET_INACTIVE | SET_INACTIVE_CHAIN_ARG | UPDATE_DPP => (1, 2),
        WRITELANE => (1, 3),
        MAKE_BUFFER_RSRC => (1, 4),
        _ => return None,
    })
}

pub(super) fn lower(cpu: &Cpu, m: Site, called: Intrinsic) -> Option<Done> {
    if shape(called).is_some_and(|(results, inputs)| !m.has_shape(results, inputs)) {
        return Some(Malformed);
    }
    let read = |input: Input| inputs::read(m, m.reg(0), input);
    let (is_kernel, is_entry) = m.read(|func| (func.info().convention.is_kernel(), func.info().is_entry));
    match called {
        intrinsic::IF | intrinsic::ELSE | intrinsic::LOOP => return control::branch(m, called),
        intrinsic::ADDRSPACECAST_NONNULL => return pointers::cast(m, m.reg(2), true),
        intrinsic::S_BUFFER_LOAD => return Some(memory::scalar_buffer_load(cpu, m)),
        intrinsic::IS_SHARED => pointers::is_in_segment(m, LOCAL)?,
        intrinsic::IS_PRIVATE => pointers::is_in_segment(m, PRIVATE)?,
        intrinsic::MAKE_BUFFER_RSRC if m.bits(m.reg(2)) != 64 => return Some(Malformed),
        intrinsic::MAKE_BUFFER_RSRC => buffers::make_resource(m),
        intrinsic::FDIV_FAST => quotients::divide_fast(m),
        intrinsic::RSQ_CLAMP if cpu.st.generation() >= Generation::Gfx8 => floats::clamped_inverse_root(m)?,
        intrinsic::FMED3 => {
            m.set_opcode(G_AMDGPU_FMED3);
            m.edit(|b| b.remove_operand(m.inst.op(1)));
            return Some(Changed);
        }
        intrinsic::S_BUFFER_PREFETCH_DATA => {
            m.set_opcode(G_AMDGPU_S_BUFFER_PREFETCH);
            m.edit(|b| b.remove_operand(m.inst.op(0)));
            m.set_reg(0, memory::resources_as_dwords(m, m.reg(0)));
            return Some(Changed);
        }
        intrinsic::WAVE_ID if !cpu.st.has(Feature::ArchitectedSgprs) => return None,
        intrinsic::WAVE_ID => m.to(m.reg(0)).op(G_UBFX, &[m.copy(S32, reg::TTMP8), m.int(S32, 25), m.int(S32, 5)]),
        intrinsic::DEAD => m.results().into_iter().map(|result| m.undef(result)).reduce(|_, last| last)?,

        intrinsic::WAVEFRONTSIZE => m.int(m.reg(0), cpu.st.wave_size()),
        intrinsic::WORKITEM_ID_X | intrinsic::WORKITEM_ID_Y | intrinsic::WORKITEM_ID_Z => {
            inputs::work_item_id(m, inputs::work_item_dimension(called)?)?
        }
        intrinsic::LDS_KERNEL_ID => read(Input::LdsKernelId)?,
        intrinsic::DISPATCH_PTR => read(Input::DispatchPtr)?,
        intrinsic::DISPATCH_ID => read(Input::DispatchId)?,
        intrinsic::QUEUE_PTR => read(Input::QueuePtr)?,
        intrinsic::IMPLICIT_BUFFER_PTR => read(Input::ImplicitBufferPtr)?,
        intrinsic::KERNARG_SEGMENT_PTR if is_kernel => read(Input::KernargSegmentPtr)?,
        intrinsic::KERNARG_SEGMENT_PTR => m.int(m.reg(0), 0),
        intrinsic::IMPLICITARG_PTR if is_entry => {
            let arguments = inputs::read(m, m.fresh(m.ty(m.reg(0))), Input::KernargSegmentPtr)?;
            m.to(m.reg(0)).offset(arguments, m.int(S64, inputs::implicit_args_offset(m)))
        }
        intrinsic::IMPLICITARG_PTR => read(Input::ImplicitArgPtr)?,

        intrinsic::READFIRSTLANE | intrinsic::READLANE | intrinsic::PERMLANE64 | intrinsic::MOV_DPP8 => {
            return by_dwords(m, &[2]);
        }
        intrinsic::WRITELANE => return by_dwords(m, &[2, 4]),
        intrinsic::PERMLANE16
        | intrinsic::PERMLANEX16
        | intrinsic::SET_INACTIVE
        | intrinsic::SET_INACTIVE_CHAIN_ARG
        | intrinsic::UPDATE_DPP => return by_dwords(m, &[2, 3]),
        _ => return by_name(cpu, m, m.read(|func| func.ir.intrinsic_name(called))),
    };
    Some(Replaced)
}

fn by_name(cpu: &Cpu, m: Site, name: &str) -> Option<Done> {
    if inputs::is_group_number(name) {
        return if m.has_shape(1, 0) { inputs::group_number(m, name).and(Some(Replaced)) } else { Some(Malformed) };
    }
    if let Some(kind) = name.strip_prefix("llvm.amdgcn.image.bvh") {
        return rays::lower(cpu, m, kind);
    }
    if let Some(operation) = name.strip_prefix("llvm.amdgcn.image.") {
        return images::lower(m, operation);
    }
    if name.starts_with("llvm.amdgcn.cooperative.atomic.") {
        match m.mem(0) {
            Some(mem) if m.has_shape(1, 1) => _ = m.load(G_LOAD, m.reg(0), m.reg(2), mem),
            Some(mem) if m.has_shape(0, 2) => m.store(m.reg(2), m.reg(1), mem),
            _ => return Some(Malformed),
        }
        return Some(Replaced);
    }
    if let Some(shape) = name.strip_prefix("llvm.amdgcn.swmmac.") {
        return Some(widen_sparse_index(m, shape));
    }
    buffers::lower(cpu, m, name).unwrap_or(Some(Kept))
}

/// The index follows the matrices. The longest rows need two dwords for it.
fn widen_sparse_index(m: Site, shape: &str) -> Done {
    let Some(place) = (0..m.num_operands()).rfind(|&place| m.operand(place).is_reg()) else { return Kept };
    let ty = if shape.contains("x128.") { S64 } else { S32 };
    match m.read(|func| func.type_of(func.reg(m.inst, place))) {
        None => return Malformed,
        Some(own) if own != ty => m.cast_input(place, G_ANYEXT, ty),
        Some(_) => {}
    }
    Kept
}

/// The bits that one instruction moves across lanes.
fn lane_unit(m: Site) -> u32 {
    let is_dpp = m.read(|func| func.intrinsic(m.inst)) == Some(intrinsic::UPDATE_DPP);
    let is_double = is_dpp && m.bits(m.reg(0)).is_multiple_of(64) && st(m).has(Feature::Dpp64bit);
    if is_double && m.operand(4).as_imm().is_some_and(|control| double_unit_takes(&st(m), control)) { 64 } else { 32 }
}

/// `values` are the operands that have the result's type.
fn by_dwords(m: Site, values: &[usize]) -> Option<Done> {
    let (result, ty) = (m.reg(0), m.ty(m.reg(0)));
    if values.iter().any(|&value| m.bits(m.reg(value)) != ty.bits()) {
        return Some(Malformed);
    }
    let again = |part: Llt, inputs: Vec<Reg>| {
        let made = m.fresh(part);
        let operand = |index: usize| match values.iter().position(|&value| value == index) {
            Some(place) => inputs[place].into(),
            None => m.operand(index),
        };
        m.emit(build(m.opcode()).def(made).ops((1..m.num_operands()).map(operand)));
        made
    };
    let unit = lane_unit(m);
    match ty.bits() {
        bits if bits == unit => return Some(Kept),
        ..32 => m.trunc(result, again(S32, values.iter().map(|&value| m.anyext(S32, m.reg(value))).collect())),
        bits if bits.is_multiple_of(unit) => {
            let keeps_elements = ty.is_vector() && [16, 32, unit].contains(&ty.element_bits);
            let part = if keeps_elements { ty.resized(unit) } else { Llt::scalar(unit) };
            let inputs: Vec<Vec<Reg>> = values.iter().map(|&value| m.split(part, m.reg(value))).collect();
            let dword = |place: usize| again(part, inputs.iter().map(|input| input[place]).collect());
            let dwords: Vec<Reg> = (0..inputs[0].len()).map(dword).collect();
            match ty.is_vector() && !keeps_elements {
                true => m.bitcast(result, m.join(ty.to_integer(), &dwords)),
                false => m.join(result, &dwords),
            }
        }
        _ => return None,
    };
    Some(Replaced)
}
