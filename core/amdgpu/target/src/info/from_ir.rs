//! The state of a function that has no code yet. MIR text states all of this instead.

use mir::ir::{self, CallingConv as Cc, TypeId};

use super::attributes::{number_attr, pair_attr, parse_number};
use super::text::DEFAULT_CLUSTER_DWORDS;
use super::{Mode, set_up};
use crate::prelude::*;

/// The type and alignment of what a parameter puts among a kernel's explicit arguments, if it is one of them.
pub fn kernel_arg(module: &ir::Module, param: &ir::Param) -> Option<(TypeId, u64)> {
    let by_reference = param.attrs.ty("byref");
    let ty = by_reference.unwrap_or(param.ty);
    let align = by_reference.and(param.attrs.int("align")).unwrap_or_else(|| module.abi_align(ty));
    (!param.attrs.has("amdgpu-hidden-argument")).then_some((ty, align.max(1)))
}

/// The size and alignment of them all. llc counts in 32 bits.
pub fn explicit_kernel_args(module: &ir::Module, function: ir::GlobalId) -> (u64, u64) {
    let (mut size, mut align) = (0u64, 1);
    for (ty, own_align) in module.func(function).params.iter().filter_map(|param| kernel_arg(module, param)) {
        size = (size.next_multiple_of(own_align) as u32).wrapping_add(module.alloc_size(ty) as u32).into();
        align = align.max(own_align);
    }
    (size, align)
}

impl Mode {
    /// What the convention and the attributes of a function ask for.
    pub fn of_function(function: &ir::Function, st: &Subtarget) -> Mode {
        let stated = |name| function.attr(name).filter(|text| !text.is_empty());
        let switch = |name, default| stated(name).filter(|_| st.has_ieee_mode()).map_or(default, |text| text == "true");
        // The attribute gives the mode of results, and then that of inputs if it differs.
        let keeps_denormals = |text: Option<&str>| {
            let text = text.unwrap_or_default();
            let (output, input) = text.split_once(',').unwrap_or((text, text));
            [input, output].map(|mode| mode != "preserve-sign")
        };
        let general = stated("denormal-fp-math");
        let [fp32_input_denormals, fp32_output_denormals] = keeps_denormals(stated("denormal-fp-math-f32").or(general));
        let [fp64_fp16_input_denormals, fp64_fp16_output_denormals] = keeps_denormals(general);
        Mode {
            ieee: switch("amdgpu-ieee", !function.calling_conv.is_shader()),
            dx10_clamp: switch("amdgpu-dx10-clamp", true),
            fp32_input_denormals,
            fp32_output_denormals,
            fp64_fp16_input_denormals,
            fp64_fp16_output_denormals,
        }
    }
}

pub fn start_from_ir(func: &mut Function) -> Result<()> {
    set_up(func)?;
    let mut info = func.info().clone();
    let (cc, st, global) = (info.convention, info.st, func.global());
    let number = |name| func.attr(name).and_then(parse_number).unwrap_or(0);
    info.is_entry = cc.is_entry();
    info.is_whole_wave = cc == Cc::AMDGPU_GFX_WHOLE_WAVE;
    info.is_memory_bound = func.attr("amdgpu-memory-bound") == Some("true");
    info.needs_wave_limiter = func.attr("amdgpu-wave-limiter") == Some("true");
    info.no_signed_zeros = func.attr("no-signed-zeros-fp-math") == Some("true");
    info.mode = Mode::of_function(func.ir_function(), &st);
    info.gds_size = number("amdgpu-gds-size");
    info.lds_size = pair_attr(global, "amdgpu-lds-size", Some(u32::MAX))?.map_or(0, |(least, _)| least);
    info.high_address_bits = number("amdgpu-32bit-address-high-bits");
    info.max_cluster_dwords =
        number_attr(global, "amdgpu-max-memory-cluster-dwords")?.unwrap_or(DEFAULT_CLUSTER_DWORDS);
    info.occupancy = info.occupancy_bounds().1;
    if cc == Cc::AMDGPU_PS {
        info.ps_input_addr = number("InitialPSInputAddr");
    }
    if cc.is_kernel() {
        (info.explicit_kernarg_size, info.max_kernarg_align) = explicit_kernel_args(&func.ir, func.id);
    }
    if cc.is_entry() {
        info.max_kernarg_align = info.max_kernarg_align.max(st.implicit_arg_align().into());
    } else if cc.is_chain() {
        info.stack_pointer = reg::SGPR32;
        info.scratch_rsrc = reg::SGPR48_SGPR49_SGPR50_SGPR51;
    } else {
        info.stack_pointer = reg::SGPR32;
        info.frame_pointer = reg::SGPR33;
        if !st.has_flat_scratch() {
            info.scratch_rsrc = reg::SGPR0_SGPR1_SGPR2_SGPR3;
        }
    }
    *func.info_mut() = info;
    Ok(())
}
