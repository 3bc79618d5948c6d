//! What Mesa reads: the `.AMDGPU.config` section, which a triple without a system gets too, and a kernel's header.

use mir::ir::CallingConv;

use super::program::{PS_INPUT_ADDR, PS_INPUT_ENA, stage};
use super::{Hardware, Program, Setup};
use crate::expr::Expr;
use crate::section::Section;
use crate::text::{Text, emit};
use amdgpu::info::Convention;

const COMPUTE_SCRATCH_RING: u32 = 0xb860;
const GRAPHICS_SCRATCH_RING: u32 = 0x286e8;
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;

/// Pairs of a register's byte address and its value. A function that is only called has zeros.
pub fn print_config(text: &mut Text, setup: &Setup, program: &Program) {
    let ring_mask = (1 << Hardware::of(&setup.st).scratch_bits) - 1;
    let ring = (program.scratch_blocks.clone() & ring_mask) << 12;
    let rsrc1 = stage(setup.convention).1 * 4;
    let mut pairs = if setup.convention.is_compute() {
        vec![
            (rsrc1, program.rsrc1(setup, setup.convention)),
            (rsrc1 + 4, program.rsrc2(setup)),
            (COMPUTE_SCRATCH_RING, ring),
        ]
    } else {
        let blocks = ((program.vgpr_blocks.clone() & 63) << 0) | ((program.sgpr_blocks.clone() & 15) << 6);
        vec![(rsrc1, blocks), (GRAPHICS_SCRATCH_RING, ring)]
    };
    if setup.convention == CallingConv::AMDGPU_PS {
        pairs.push((rsrc1 + 4, ((program.pixel_lds_blocks(&setup.st) & 255) << 8).into()));
        pairs.extend([
            (PS_INPUT_ENA * 4, setup.ps_input_enable.into()),
            (PS_INPUT_ADDR * 4, setup.ps_input_addr.into()),
        ]);
    }
    pairs.extend([
        (SPILLED_SGPRS, setup.spills.num_spilled_sgprs.into()),
        (SPILLED_VGPRS, setup.spills.num_spilled_vgprs.into()),
    ]);
    text.switch_to(Section::plain(".AMDGPU.config", ""));
    for (register, value) in pairs {
        emit!(text, "\t.long\t{register}");
        emit!(text, "\t.long\t{}", value.value().map_or(value, Expr::Number));
    }
}

const RSRC1_FIELDS: [(&str, u32, u32); 11] = [
    ("granulated_workitem_vgpr_count", 0, 6),
    ("granulated_wavefront_sgpr_count", 6, 4),
    ("priority", 10, 2),
    ("float_mode", 12, 8),
    ("priv", 20, 1),
    ("enable_dx10_clamp", 21, 1),
    ("debug_mode", 22, 1),
    ("enable_ieee_mode", 23, 1),
    ("enable_wgp_mode", 29, 1),
    ("enable_mem_ordered", 30, 1),
    ("enable_fwd_progress", 31, 1),
];

const RSRC2_FIELDS: [(&str, u32, u32); 11] = [
    ("enable_sgpr_private_segment_wave_byte_offset", 0, 1),
    ("user_sgpr_count", 1, 5),
    ("enable_trap_handler", 6, 1),
    ("enable_sgpr_workgroup_id_x", 7, 1),
    ("enable_sgpr_workgroup_id_y", 8, 1),
    ("enable_sgpr_workgroup_id_z", 9, 1),
    ("enable_sgpr_workgroup_info", 10, 1),
    ("enable_vgpr_workitem_id", 11, 2),
    ("enable_exception_msb", 13, 2),
    ("granulated_lds_size", 15, 9),
    ("enable_exception", 24, 7),
];

const USER_SGPRS: [&str; 10] = [
    "private_segment_buffer",
    "dispatch_ptr",
    "queue_ptr",
    "kernarg_segment_ptr",
    "dispatch_id",
    "flat_scratch_init",
    "private_segment_size",
    "grid_workgroup_count_x",
    "grid_workgroup_count_y",
    "grid_workgroup_count_z",
];

/// The `.amd_kernel_code_t` block at the start of a kernel.
pub fn print_header(text: &mut Text, setup: &Setup, program: &Program) {
    let st = &setup.st;
    let (major, minor, stepping) = st.cpu().version();
    emit!(text, "\t.amd_kernel_code_t");
    let mut row = |name: &str, value: Expr| emit!(text, "\t\t{name} = {}", value.simplified());
    let opening = [
        ("amd_code_version_major", 1),
        ("amd_code_version_minor", 2),
        ("amd_machine_kind", 1),
        ("amd_machine_version_major", major),
        ("amd_machine_version_minor", minor),
        ("amd_machine_version_stepping", stepping),
        ("kernel_code_entry_byte_offset", 256),
        ("kernel_code_prefetch_byte_size", 0),
    ];
    opening.into_iter().for_each(|(name, value)| row(name, value.into()));
    for (register, fields) in
        [(program.rsrc1(setup, setup.convention), RSRC1_FIELDS), (program.rsrc2(setup), RSRC2_FIELDS)]
    {
        fields.into_iter().for_each(|(name, shift, width)| row(name, (register.clone() >> shift) & ((1 << width) - 1)));
    }
    for (bit, name) in USER_SGPRS.into_iter().enumerate() {
        row(&format!("enable_sgpr_{name}"), (setup.user_input_bits() >> bit & 1).into());
    }
    let closing: [(&str, Expr); 26] = [
        ("enable_wavefront_size32", st.is_wave32().into()),
        ("enable_ordered_append_gds", 0.into()),
        ("private_element_size", (st.max_private_element_size(true).ilog2() - 1).into()),
        ("is_ptr64", 1.into()),
        ("is_dynamic_callstack", program.has_dynamic_stack.clone()),
        ("is_debug_enabled", 0.into()),
        ("is_xnack_enabled", st.has_xnack().into()),
        ("workitem_private_segment_byte_size", program.scratch.clone()),
        ("workgroup_group_segment_byte_size", setup.lds_size.into()),
        ("gds_segment_byte_size", 0.into()),
        ("kernarg_segment_byte_size", setup.kernel_args.size.into()),
        ("workgroup_fbarrier_count", 0.into()),
        ("wavefront_sgpr_count", program.sgprs.clone()),
        ("workitem_vgpr_count", program.total_vgprs.clone()),
        ("reserved_vgpr_first", 0.into()),
        ("reserved_vgpr_count", 0.into()),
        ("reserved_sgpr_first", 0.into()),
        ("reserved_sgpr_count", 0.into()),
        ("debug_wavefront_private_segment_offset_sgpr", 0.into()),
        ("debug_private_segment_buffer_sgpr", 0.into()),
        ("kernarg_segment_alignment", setup.kernel_args.align.max(16).ilog2().into()),
        ("group_segment_alignment", 4.into()),
        ("private_segment_alignment", 4.into()),
        ("wavefront_size", st.wave_size_log2().into()),
        ("call_convention", (-1).into()),
        ("runtime_loader_kernel_symbol", 0.into()),
    ];
    closing.into_iter().for_each(|(name, value)| row(name, value));
    emit!(text, "\t.end_amd_kernel_code_t");
}
