//! The `.amdhsa_kernel` block, from which the assembler makes an HSA kernel's descriptor.

use mir::ir::CallingConv;

use super::{Hardware, Program, Setup};
use crate::expr::Expr;
use crate::section::Section;
use crate::text::{Symbol, Text, emit};
use amdgpu::subtarget::{Feature, Setting};

const EXCEPTIONS: [&str; 7] = [
    "fp_ieee_invalid_op",
    "fp_denorm_src",
    "fp_ieee_div_zero",
    "fp_ieee_overflow",
    "fp_ieee_underflow",
    "fp_ieee_inexact",
    "int_div_zero",
];

/// `version` is the code object version, and `xnack` the module's setting.
pub fn print(text: &mut Text, name: &Symbol, setup: &Setup, program: &Program, version: u32, xnack: Setting) {
    let st = &setup.st;
    let (rsrc1, rsrc2, rsrc3) = (program.rsrc1(setup, CallingConv::AMDGPU_CS), program.rsrc2(setup), &program.rsrc3);
    let properties = Expr::from(setup.user_input_bits() | u32::from(st.is_wave32()) << 10)
        | (program.has_dynamic_stack.clone() << 11);
    let own_scratch = !st.has_architected_flat_scratch();
    let (preloads, unified) = (st.has(Feature::KernargPreload), st.has_unified_vgprs());
    let (major, is_gfx1250) = (st.cpu().version().0, st.has(Feature::Gfx1250Insts));
    // The descriptor's layout goes by the first number of the instruction set's version.
    let within = |versions: std::ops::Range<u32>| versions.contains(&major);
    let since = |version: u32| major >= version;
    let prefetch_bits = Hardware::of(st).prefetch_bits;
    let preloaded = Expr::from(setup.inputs.preloaded_kernarg_sgprs);
    let rows: &[(bool, &str, Expr)] = &[
        (true, "group_segment_fixed_size", program.setting(setup.lds_size).into()),
        (true, "private_segment_fixed_size", program.scratch.clone()),
        (true, "kernarg_size", setup.kernel_args.size.into()),
        (true, "user_sgpr_count", rsrc2.field(1, if is_gfx1250 { 6 } else { 5 })),
        (own_scratch, "user_sgpr_private_segment_buffer", properties.field(0, 1)),
        (true, "user_sgpr_dispatch_ptr", properties.field(1, 1)),
        (true, "user_sgpr_queue_ptr", properties.field(2, 1)),
        (true, "user_sgpr_kernarg_segment_ptr", properties.field(3, 1)),
        (true, "user_sgpr_dispatch_id", properties.field(4, 1)),
        (own_scratch, "user_sgpr_flat_scratch_init", properties.field(5, 1)),
        (preloads, "user_sgpr_kernarg_preload_length", preloaded.field(0, 7)),
        (preloads, "user_sgpr_kernarg_preload_offset", preloaded.field(7, 9)),
        (true, "user_sgpr_private_segment_size", properties.field(6, 1)),
        (since(10), "wavefront_size32", properties.field(10, 1)),
        (version >= 5, "uses_dynamic_stack", properties.field(11, 1)),
        (own_scratch, "system_sgpr_private_segment_wavefront_offset", rsrc2.field(0, 1)),
        (!own_scratch, "enable_private_segment", rsrc2.field(0, 1)),
        (true, "system_sgpr_workgroup_id_x", rsrc2.field(7, 1)),
        (true, "system_sgpr_workgroup_id_y", rsrc2.field(8, 1)),
        (true, "system_sgpr_workgroup_id_z", rsrc2.field(9, 1)),
        (true, "system_sgpr_workgroup_info", rsrc2.field(10, 1)),
        (true, "system_vgpr_workitem_id", rsrc2.field(11, 2)),
        (true, "next_free_vgpr", program.allocated_vgprs.clone()),
        (true, "next_free_sgpr", program.allocated_sgprs.clone() - program.extra_sgprs.clone()),
        (unified, "accum_offset", (rsrc3.field(0, 6) + 1) * 4),
        (is_gfx1250, "named_barrier_count", rsrc3.field(14, 3)),
        (true, "reserve_vcc", program.uses_vcc.clone()),
        (own_scratch && since(7), "reserve_flat_scratch", program.uses_flat_scratch.clone()),
        (version < 6 && xnack != Setting::Unsupported, "reserve_xnack_mask", xnack.may_be_on().into()),
        (true, "float_round_mode_32", rsrc1.field(12, 2)),
        (true, "float_round_mode_16_64", rsrc1.field(14, 2)),
        (true, "float_denorm_mode_32", rsrc1.field(16, 2)),
        (true, "float_denorm_mode_16_64", rsrc1.field(18, 2)),
        (within(0..12), "dx10_clamp", rsrc1.field(21, 1)),
        (within(0..12), "ieee_mode", rsrc1.field(23, 1)),
        (since(9), "fp16_overflow", rsrc1.field(26, 1)),
        (unified, "tg_split", rsrc3.field(16, 1)),
        (st.supports_wgp(), "workgroup_processor_mode", rsrc1.field(29, 1)),
        (since(10), "memory_ordered", rsrc1.field(30, 1)),
        (since(10), "forward_progress", rsrc1.field(31, 1)),
        (within(10..12), "shared_vgpr_count", rsrc3.field(0, 4)),
        (prefetch_bits.is_some(), "inst_pref_size", rsrc3.field(4, prefetch_bits.unwrap_or(0))),
        (since(12), "round_robin_scheduling", rsrc1.field(21, 1)),
    ];
    let code = text.switch_to(Section::plain(".rodata", "a"));
    text.align(64);
    emit!(text, "\t.amdhsa_kernel {}", name.0);
    for (_, field, value) in rows.iter().filter(|row| row.0) {
        emit!(text, "\t\t.amdhsa_{field} {}", value.simplified());
    }
    for (bit, exception) in (24..).zip(EXCEPTIONS) {
        emit!(text, "\t\t.amdhsa_exception_{exception} {}", rsrc2.field(bit, 1).simplified());
    }
    emit!(text, "\t.end_amdhsa_kernel");
    text.switch_to(code);
}
