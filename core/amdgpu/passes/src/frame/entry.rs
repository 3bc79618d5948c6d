//! The prologue of a kernel or shader, which has no caller: it sets up the way to scratch memory from what the
//! hardware hands it.
//!
//! ```text
//! $sgpr0 = S_ADD_U32 $sgpr0, $sgpr7      ; the buffer's base, plus this wave's offset
//! $sgpr1 = S_ADDC_U32 $sgpr1, 0
//! ```

use amdgpu_facts::op::*;
use codegen::analysis::LiveUnits;
use codegen::frame::layout::round_up;
use mir::ir::CallingConv;
use mir::{MemBase, MemFlags, MemOperand, Symbol};

use super::shape::{has_live_objects, needs_stack_pointer, reserves_trap_scratch, scale};
use super::site::Site;
use crate::prelude::*;
use amdgpu::address_space;
use amdgpu::info::Input;
use amdgpu::inst::HwReg;
use amdgpu::regs::highest_sgprs;

/// Which micro-engine runs the wave. It is 0 on the graphics queue, where waves are not switched out.
const ENGINE_ID: HwReg = HwReg::HW_ID2.bits(8, 2);
/// Lets a faulting access be replayed together with the others of its group, which `S_WAIT_XCNT` relies on.
const REPLAY_MODE: HwReg = HwReg::MODE.bits(25, 1);
/// The bit of a buffer descriptor's last word that makes its stride 64 lanes and not 32.
const WIDE_STRIDE_BIT: i64 = 21;

fn receive(func: &mut Function, block: Block, reg: Reg) {
    func.add_function_live_in(reg);
    func[block].add_live_in(reg);
}

fn constant_load(bytes: u64) -> MemOperand {
    let flags = MemFlags::LOAD | MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
    MemOperand::new(flags, MemBase::Unknown, address_space::CONSTANT, bytes, 4)
}

/// The SGPR in which PAL passes the low half of its global table's address.
fn table_pointer(func: &Function) -> Reg {
    match func.info().convention {
        _ if !func.st().is_pal() => Reg::NONE,
        CallingConv::AMDGPU_HS | CallingConv::AMDGPU_GS if func.st().has_merged_shaders() => reg::SGPR8,
        _ => reg::SGPR0,
    }
}

/// The tuples of `class` within the function's budget and above the preloaded SGPRs.
fn above_inputs(func: &Function, class: RegClass) -> impl Iterator<Item = Reg> {
    let (info, width, table) = (func.info(), class.bits() / 32, table_pointer(func));
    let tuples = facts().class_regs(class).take((info.max_sgprs() / width) as usize);
    let tuples = tuples.skip(info.inputs.preloaded_sgprs().div_ceil(width) as usize);
    tuples.filter(move |&reg| func.is_allocatable(reg) && !facts().is_sub_reg_or_same(reg, table))
}

/// The scratch buffer's descriptor, if one is needed. It was reserved at the top of the file, and now moves down.
fn settle_descriptor(func: &mut Function) -> Option<Reg> {
    let old = func.info().scratch_rsrc.some().filter(|_| !func.st().has_flat_scratch())?;
    if !func.is_phys_used(old) && !has_live_objects(func) {
        return None;
    }
    // With the bug, a kernel takes the same number of SGPRs wherever they lie.
    if func.st().has(Feature::SgprInitBug) || old != highest_sgprs(func.info(), class::SGPR_128) {
        return Some(old);
    }
    let Some(new) = above_inputs(func, class::SGPR_128).find(|&reg| !func.is_phys_used(reg)) else { return Some(old) };
    func.replace_reg(old, new);
    func.info_mut().scratch_rsrc = new;
    func.reserve(new);
    Some(new)
}

pub fn prologue(func: &mut Function, block: Block) -> Result<()> {
    let (site, st) = (Site::at(func.start(block), None), func.st());
    let descriptor = settle_descriptor(func);
    let mut given_descriptor = Reg::NONE;
    if let Some(descriptor) = descriptor {
        func.block_list()
            .into_iter()
            .filter(|&other| other != block)
            .for_each(|other| func[other].add_live_in(descriptor));
        if st.is_hsa() || st.is_mesa() && !func.info().convention.is_shader() {
            given_descriptor = func.info().inputs.reg(Input::PrivateSegmentBuffer);
            if given_descriptor.is_some() {
                receive(func, block, given_descriptor);
            }
        }
    }

    let given_offset = func.info().inputs.reg(Input::PrivateSegmentWaveByteOffset);
    let mut wave_offset = given_offset;
    if let Some(descriptor) = descriptor.filter(|&descriptor| facts().is_sub_reg(descriptor, given_offset)) {
        let is_free = |&reg: &Reg| !func.is_phys_used(reg) && !facts().is_sub_reg(descriptor, reg);
        let free = above_inputs(func, class::SGPR_32).find(is_free);
        wave_offset =
            free.ok_or_else(|| Error::crash("no SGPR is free to hold the wave's scratch offset in the prologue"))?;
        site.put(func, COPY, wave_offset, ops![given_offset.killed()]);
    }

    set_pointers(func, site);

    let uses_flat_scratch =
        func.is_phys_used(reg::FLAT_SCR) || func.frame.has_calls || st.has_flat_scratch() && has_live_objects(func);
    let sets_flat_scratch = uses_flat_scratch && func.info().inputs.wants(Input::FlatScratchInit);
    if (sets_flat_scratch || descriptor.is_some()) && given_offset.is_some() && !st.has_architected_flat_scratch() {
        receive(func, block, given_offset);
    }
    if sets_flat_scratch {
        set_flat_scratch(func, site, wave_offset)?;
    }
    if let Some(descriptor) = descriptor {
        fill_descriptor(func, site, descriptor, given_descriptor);
        let [low, high] = [sub::sub0, sub::sub1].map(|index| descriptor.sub(index));
        site.add(func, build(S_ADD_U32).def(low).reg(low).reg(wave_offset).implicit_def(descriptor));
        site.add_ignoring_scc(func, build(S_ADDC_U32).def(high).reg(high).imm(0).implicit_def(descriptor));
    }
    if st.has(Feature::WaitXcnt) {
        site.add(func, build(S_SETREG_IMM32_B32).imm(1).imm(REPLAY_MODE.encode()));
    }
    Ok(())
}

fn set_pointers(func: &mut Function, site: Site) {
    let (frame_pointer, stack_pointer) = (func.info().frame_pointer, func.info().stack_pointer);
    let top = (func.frame.stack_size as u32).wrapping_mul(scale(func));
    if !reserves_trap_scratch(func) {
        if func.has_frame_pointer() {
            site.put(func, S_MOV_B32, frame_pointer, ops![0]);
        }
        if needs_stack_pointer(func) {
            site.put(func, S_MOV_B32, stack_pointer, ops![top]);
        }
        return;
    }
    // The hardware saves the first block of VGPRs. On a compute queue the frame starts above room for the others.
    let (st, block) = (func.st(), func.info().dynamic_vgpr_block);
    let others = st.addressable_vgprs(block).saturating_sub(st.vgpr_granule(block));
    let gap = round_up((others * 4).into(), func.frame.max_align) as u32;
    func.info_mut().dynamic_vgpr_scratch = gap;
    site.put(func, S_GETREG_B32, frame_pointer, ops![ENGINE_ID.encode()]);
    site.add(func, build(S_CMP_LG_U32).imm(0).reg(frame_pointer));
    site.put(func, S_CMOVK_I32, frame_pointer, ops![gap]);
    let raised = top.wrapping_add(gap);
    if needs_stack_pointer(func) && [top, raised].iter().any(|&value| func.st().is_inline_32(value.into())) {
        site.put(func, S_CSELECT_B32, stack_pointer, ops![raised, top]);
    } else if needs_stack_pointer(func) {
        site.put(func, S_MOV_B32, stack_pointer, ops![top]);
        site.put(func, S_CMOVK_I32, stack_pointer, ops![raised]);
    }
}

/// Puts the address of PAL's table in `pair`, and returns the offset of the scratch descriptor in it.
fn address_table(func: &mut Function, site: Site, pair: Reg) -> i64 {
    match func.info().git_pointer_high {
        u32::MAX => site.put(func, S_GETPC_B64_pseudo, pair, []),
        high => site.add(func, build(S_MOV_B32).def(pair.sub(sub::sub1)).imm(high.into()).implicit_def(pair)),
    };
    let low = table_pointer(func);
    receive(func, site.pos.block, low);
    site.put(func, S_MOV_B32, pair.sub(sub::sub0), ops![low]);
    let bytes = if func.info().convention == CallingConv::AMDGPU_CS { 16 } else { 0 };
    if func.st().scalar_offsets_count_bytes() { bytes } else { bytes / 4 }
}

fn set_flat_scratch(func: &mut Function, site: Site, wave_offset: Reg) -> Result<()> {
    let base = if func.st().is_pal() {
        let live = LiveUnits::at_start(func, site.pos.block);
        let free = above_inputs(func, class::SGPR_64).find(|&pair| live.is_available(pair));
        let pair = free.ok_or_else(|| Error::crash("no pair of SGPRs is free to set up flat scratch"))?;
        let (entry, high) = (address_table(func, site, pair), pair.sub(sub::sub1));
        site.add(func, build(S_LOAD_DWORDX2_IMM).def(pair).ops(ops![pair, entry, 0]).mem(constant_load(8)));
        site.add_ignoring_scc(func, build(S_AND_B32).def(high).reg(high).imm(0xffff));
        pair
    } else {
        let given = func.info().inputs.reg(Input::FlatScratchInit);
        receive(func, site.pos.block, given);
        given
    };
    let halves = [sub::sub0, sub::sub1].map(|index| base.sub(index));
    if !func.st().flat_scratch_is_address() {
        // The size for each lane, and the wave's offset in units of 256 bytes.
        site.put(func, COPY, reg::FLAT_SCR_LO, ops![halves[1].killed()]);
        site.put(func, S_ADD_I32, halves[0], ops![halves[0], wave_offset]);
        site.add_ignoring_scc(func, build(S_LSHR_B32).def(reg::FLAT_SCR_HI).killed(halves[0]).imm(8));
        return Ok(());
    }
    let is_hardware_reg = func.st().flat_scratch_is_hardware_reg();
    let sums = if is_hardware_reg { halves } else { [reg::FLAT_SCR_LO, reg::FLAT_SCR_HI] };
    site.put(func, S_ADD_U32, sums[0], ops![halves[0], wave_offset]);
    site.add_ignoring_scc(func, build(S_ADDC_U32).def(sums[1]).reg(halves[1]).imm(0));
    if is_hardware_reg {
        for (sum, field) in sums.into_iter().zip([HwReg::FLAT_SCRATCH_LOW, HwReg::FLAT_SCRATCH_HIGH]) {
            site.add(func, build(S_SETREG_B32).reg(sum).imm((field.encode() as i16).into()));
        }
    }
    Ok(())
}

fn fill_descriptor(func: &mut Function, site: Site, descriptor: Reg, given: Reg) {
    let (st, address) = (func.st(), descriptor.sub(sub::sub0_sub1));
    let words = [sub::sub0, sub::sub1, sub::sub2, sub::sub3].map(|index| descriptor.sub(index));
    let fill = |func: &mut Function, new: NewInst| site.add(func, new.implicit_def(descriptor));
    if st.is_pal() {
        let entry = address_table(func, site, address);
        fill(func, build(S_LOAD_DWORDX4_IMM).def(descriptor).ops(ops![address, entry, 0]).mem(constant_load(16)));
        // The driver's descriptor is always for 64 lanes.
        if st.is_wave32() {
            site.put(func, S_BITSET0_B32, words[3], ops![WIDE_STRIDE_BIT, words[3]]);
        }
        return;
    }
    if given.is_some() {
        if given != descriptor {
            site.put(func, COPY, descriptor, ops![given.killed()]);
        }
        return;
    }
    let pointer = func.info().inputs.reg(Input::ImplicitBufferPtr);
    if !func.info().inputs.wants(Input::ImplicitBufferPtr) {
        for (word, name) in words.into_iter().zip(["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"]) {
            let symbol = Operand::new_symbol(Symbol::External(func.intern(name)), 0, 0);
            fill(func, build(S_MOV_B32).def(word).op(symbol));
        }
    } else if func.info().convention.is_compute() {
        fill(func, build(S_MOV_B64).def(address).reg(pointer));
    } else {
        fill(func, build(S_LOAD_DWORDX2_IMM).def(address).ops(ops![pointer, 0, 0]).mem(constant_load(8)));
        receive(func, site.pos.block, pointer);
    }
    fill(func, build(S_MOV_B32).def(words[2]).op(u32::MAX));
    fill(func, build(S_MOV_B32).def(words[3]).op(st.scratch_buffer_format()));
}
