//! What follows from a function's IR: its subtarget, limits and wanted inputs.

use mir::Frame;
use mir::ir::{self, CallingConv as Cc};

use super::attributes::{number_attr, pair_attr, parse_number, required_work_group_size, triple_attr};
use super::{Input, Inputs, Mode, Place, Spills};
use crate::address_space;
use crate::prelude::*;
use crate::subtarget::Bounds;

const STACK_ALIGN: u64 = 16;

pub const CODE_OBJECT_VERSION: mir::Flag<u32> =
    mir::Flag::count("amdhsa-code-object-version", 6, "The code object version, unless the module has a flag for it.");

pub fn code_object_version(ir: &ir::Module, options: &mir::Options) -> u32 {
    let stated = ir.module_flag_uint("amdhsa_code_object_version");
    stated.map_or(options.get(CODE_OBJECT_VERSION), |version| version as u32 / 100)
}

/// The bytes that the runtime adds after a kernel's own arguments.
pub fn implicit_arg_bytes(func: &Function, st: &Subtarget) -> u32 {
    implicit_arg_bytes_of(&func.ir, func.ir_function(), &func.options, st)
}

pub fn implicit_arg_bytes_of(ir: &ir::Module, function: &ir::Function, options: &mir::Options, st: &Subtarget) -> u32 {
    if function.has_attr("amdgpu-no-implicitarg-ptr") {
        0
    } else if st.is_mesa() && !function.calling_conv().is_shader() {
        16
    } else {
        let default = if code_object_version(ir, options) >= 5 { 256 } else { 56 };
        function.attr("amdgpu-implicitarg-num-bytes").and_then(parse_number).unwrap_or(default)
    }
}

pub fn set_up(func: &mut Function) -> Result<()> {
    let cpu = func.attr("target-cpu").unwrap_or(&func.options.cpu);
    let st = Subtarget::new(&func.ir.triple, cpu, func.attr("target-features").unwrap_or(&func.options.features))?;
    func.hw_mode = st.hw_mode();
    let stated_align = func.ir_function().attrs.int("alignstack");
    let can_realign = !func.has_attr("no-realign-stack");
    let must_realign = can_realign && (stated_align.is_some() || func.has_attr("stackrealign"));
    func.frame = Frame::new(stated_align.unwrap_or(STACK_ALIGN), can_realign, must_realign);
    func.frame.require_align(stated_align.unwrap_or(1));
    let info = describe(func, st)?;
    func.set_target_info(info);
    Ok(())
}

/// The fields that MIR text holds are given their values when it is read.
fn describe(func: &Function, st: Subtarget) -> Result<FunctionInfo> {
    let convention = func.ir_function().calling_conv();
    let requested_sizes = pair_attr(func.global(), "amdgpu-flat-work-group-size", None)?;
    let work_group_sizes = st.work_group_sizes(convention.is_graphics_stage(), requested_sizes);
    let lds = pair_attr(func.global(), "amdgpu-lds-size", Some(u32::MAX))?.map_or(0, |(least, _)| least);
    let waves_per_eu =
        st.waves_per_eu(pair_attr(func.global(), "amdgpu-waves-per-eu", Some(st.max_waves()))?, work_group_sizes, lds);
    let block = number_attr(func.global(), "amdgpu-dynamic-vgpr-block-size")?
        .filter(|size| matches!(size, 16 | 32))
        .unwrap_or(0);
    // llc refuses a bad value of these even where it has no use for them.
    triple_attr(func.global(), "amdgpu-max-num-workgroups")?;
    triple_attr(func.global(), "amdgpu-cluster-dims")?;
    number_attr(func.global(), "amdgpu-max-memory-cluster-dwords")?;
    number_attr(func.global(), "warn-stack-size")?;
    if convention.is_kernel() && !func.has_attr("amdgpu-no-implicitarg-ptr") {
        number_attr(func.global(), "amdgpu-implicitarg-num-bytes")?;
    }
    let vector_budget = st.vgpr_budget(waves_per_eu, number_attr(func.global(), "amdgpu-num-vgpr")?, block);
    let highest_vgpr = reg::VGPR0.offset(vector_budget.max(1) as i32 - 1);
    let ieee = !convention.is_shader();
    let has_lds_argument =
        func.ir_function().params.iter().any(|param| func.ir.address_space(param.value) == Some(address_space::LOCAL));
    Ok(FunctionInfo {
        st,
        convention,
        is_entry: false,
        is_whole_wave: false,
        has_init_whole_wave: false,
        returns_void: true,
        no_signed_zeros: false,
        is_memory_bound: false,
        needs_wave_limiter: false,
        mode: Mode { ieee, ..Mode::DEFAULT },
        is_mode_from_text: false,
        explicit_kernarg_size: 0,
        max_kernarg_align: 1,
        lds_size: 0,
        gds_size: 0,
        named_barriers: 0,
        dynamic_lds_align: 1,
        uses_dynamic_lds: has_lds_argument
            || func.ir.global_named(&format!("llvm.amdgcn.{}.dynlds", func.name)).is_some(),
        stack_argument_bytes: 0,
        inputs: inputs(func, &st, work_group_sizes),
        wave_dispatch_sgprs: 0,
        wave_dispatch_vgprs: 0,
        ps_input_addr: 0,
        ps_input_enable: 0,
        git_pointer_high: func.attr("amdgpu-git-ptr-high").and_then(parse_number).unwrap_or(u32::MAX),
        high_address_bits: 0,
        work_group_sizes,
        waves_per_eu,
        occupancy: 0,
        max_cluster_dwords: 0,
        dynamic_vgpr_block: block,
        requested_sgprs: number_attr(func.global(), "amdgpu-num-sgpr")?,
        requested_agprs: pair_attr(func.global(), "amdgpu-agpr-alloc", Some(u32::MAX))?,
        vector_budget,
        scratch_rsrc: reg::PRIVATE_RSRC_REG,
        frame_pointer: reg::FP_REG,
        stack_pointer: reg::SP_REG,
        long_branch_reg: Reg::NONE,
        vgpr_for_agpr_copy: if st.reaches_agprs_through_vgprs() { highest_vgpr } else { Reg::NONE },
        sgpr_for_exec_copy: Reg::NONE,
        has_non_spill_stack_objects: false,
        is_stack_realigned: false,
        dynamic_vgpr_scratch: 0,
        spills: Spills::default(),
        far_branches: Vec::new(),
    })
}

fn inputs(func: &Function, st: &Subtarget, work_group_sizes: Bounds) -> Inputs {
    let cc = func.ir_function().calling_conv();
    let mut inputs = Inputs::default();
    let buffer = Input::PrivateSegmentBuffer;
    if cc.is_chain() {
        inputs.set(buffer, Place::in_reg(reg::SGPR48_SGPR49_SGPR50_SGPR51));
    } else if !cc.is_entry() && !cc.is_shader_callable() {
        inputs.use_fixed_abi();
    } else if !cc.is_entry() && !st.has_flat_scratch() {
        inputs.set(buffer, Place::in_reg(reg::SGPR0_SGPR1_SGPR2_SGPR3));
    } else if matches!(cc, Cc::AMDGPU_HS | Cc::AMDGPU_GS)
        && st.has_merged_shaders()
        && !st.has_architected_flat_scratch()
    {
        inputs.set(Input::PrivateSegmentWaveByteOffset, Place::in_reg(reg::SGPR5));
    }

    let may_use = |what: &str| !func.has_attr(&format!("amdgpu-no-{what}"));
    let (is_kernel, is_compute) = (cc.is_kernel(), !cc.is_graphics());
    let has_runtime = st.is_hsa() || (st.is_mesa() && !cc.is_shader());
    let has_arguments = !func.ir_function().params.is_empty() || implicit_arg_bytes(func, st) != 0;
    let sets_up_scratch = cc.is_entry() && !st.has_architected_flat_scratch();
    let needs_flat_base = st.has_flat_scratch() || (has_runtime && is_compute && may_use("flat-scratch-init"));
    inputs.want(buffer, has_runtime && !st.has_flat_scratch());
    inputs.want(Input::ImplicitBufferPtr, st.is_mesa() && cc.is_shader());
    inputs.want(Input::KernargSegmentPtr, is_kernel && has_arguments);
    inputs.want(Input::DispatchPtr, is_compute && may_use("dispatch-ptr"));
    inputs.want(Input::QueuePtr, is_compute && may_use("queue-ptr"));
    inputs.want(Input::DispatchId, is_compute && may_use("dispatch-id"));
    inputs.want(Input::FlatScratchInit, sets_up_scratch && needs_flat_base && st.has(Feature::FlatAddressSpace));
    inputs.want(Input::PrivateSegmentWaveByteOffset, sets_up_scratch);
    inputs.want(Input::ImplicitArgPtr, !cc.is_entry() && !cc.is_chain() && may_use("implicitarg-ptr"));
    inputs.want(Input::LdsKernelId, is_compute && !is_kernel && may_use("lds-kernel-id"));

    let has_group_ids =
        is_compute || (matches!(cc, Cc::AMDGPU_CS | Cc::AMDGPU_GFX) && st.has(Feature::ArchitectedSgprs));
    let axes = [
        ("x", Input::WorkGroupIdX, Input::WorkItemIdX),
        ("y", Input::WorkGroupIdY, Input::WorkItemIdY),
        ("z", Input::WorkGroupIdZ, Input::WorkItemIdZ),
    ];
    for (dimension, (axis, group, item)) in axes.into_iter().enumerate() {
        let always = is_kernel && dimension == 0;
        let varies =
            dimension == 0 || required_work_group_size(&func.ir, func.id, dimension).unwrap_or(work_group_sizes.1) != 1;
        let group_used = may_use(&format!("workgroup-id-{axis}")) || may_use(&format!("cluster-id-{axis}"));
        inputs.want(group, always || (has_group_ids && group_used));
        inputs.want(item, always || (is_compute && varies && may_use(&format!("workitem-id-{axis}"))));
    }
    // The hardware can supply X, or X and Y, or all three.
    inputs.want(Input::WorkItemIdY, cc.is_entry() && inputs.wants(Input::WorkItemIdZ));
    inputs
}
