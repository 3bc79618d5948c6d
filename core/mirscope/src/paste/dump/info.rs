//! The entries of `machineFunctionInfo` that instruction selection works out from the IR and the CPU.

use amdgpu::info::{Convention, Input, number_attr, pair_attr};
use amdgpu::prelude::{Function, GcnFunction, Reg, facts, reg};
use llc::{Command, Source, compile};

/// What a kernel is handed in SGPRs, in order: the key and the number of registers.
const KERNEL_INPUTS: [(Input, &str, u32); 10] = [
    (Input::PrivateSegmentBuffer, "privateSegmentBuffer", 4),
    (Input::DispatchPtr, "dispatchPtr", 2),
    (Input::QueuePtr, "queuePtr", 2),
    (Input::KernargSegmentPtr, "kernargSegmentPtr", 2),
    (Input::DispatchId, "dispatchID", 2),
    (Input::FlatScratchInit, "flatScratchInit", 2),
    (Input::WorkGroupIdX, "workGroupIDX", 1),
    (Input::WorkGroupIdY, "workGroupIDY", 1),
    (Input::WorkGroupIdZ, "workGroupIDZ", 1),
    (Input::PrivateSegmentWaveByteOffset, "privateSegmentWaveByteOffset", 1),
];

/// The functions of `text` after `pass`, if llc gets that far.
pub(super) fn after(pass: &str, text: &str) -> Option<Vec<Function>> {
    let mut command = Command::from_args(&["-mcpu=gfx942", &format!("-run-pass={pass}")]).ok()?;
    if !text.contains("target triple") {
        command.triple = Some("amdgcn-amd-amdhsa".to_owned());
    }
    let done = compile(&command, Source { text, name: "dump.mir", is_lenient: true }, false, &mut ());
    done.failure.is_none().then_some(done.module.functions)
}

/// What the calling convention and the attributes settle. Where a kernel's inputs lie depends on attributes that a
/// stand-in lacks, so it gets only the first: llc then fails where it needs another, and does not read a wrong one.
pub(super) fn from_ir(func: &Function, is_stand_in: bool) -> Vec<String> {
    let (convention, st) = (func.info().convention, func.st());
    let mut entries = Vec::new();
    if convention.is_entry() {
        entries.push("isEntryFunction: true".to_owned());
    } else {
        entries.push("stackPtrOffsetReg: '$sgpr32'".to_owned());
        if !convention.is_chain() {
            entries.push("frameOffsetReg: '$sgpr33'".to_owned());
        }
        if let Some(resource) = func.info().inputs.reg(Input::PrivateSegmentBuffer).some()
            && !st.has_flat_scratch()
        {
            entries.push(format!("scratchRSrcReg: '${}'", facts().reg_name(resource)));
        }
    }
    let switches = [
        ("memoryBound", "amdgpu-memory-bound"),
        ("waveLimiter", "amdgpu-wave-limiter"),
        ("noSignedZerosFPMath", "no-signed-zeros-fp-math"),
    ];
    entries.extend(switches.iter().filter(|it| func.attr(it.1) == Some("true")).map(|it| format!("{}: true", it.0)));
    if let Ok(Some((size, _))) = pair_attr(func.global(), "amdgpu-lds-size", Some(u32::MAX)) {
        entries.push(format!("ldsSize: {size}"));
    }
    if let Ok(Some(dwords)) = number_attr(func.global(), "amdgpu-max-memory-cluster-dwords") {
        entries.push(format!("maxMemoryClusterDWords: {dwords}"));
    }
    entries.push(mode(func));
    if convention.is_kernel() {
        let known = if is_stand_in { &KERNEL_INPUTS[..1] } else { &KERNEL_INPUTS };
        let mut places = Vec::new();
        let mut next = 0;
        for &(_, key, count) in known.iter().filter(|input| func.info().inputs.wants(input.0)) {
            let regs: Vec<String> = (next..next + count).map(|number| format!("sgpr{number}")).collect();
            places.push(format!("{key}: {{ reg: '${}' }}", regs.join("_")));
            next += count;
        }
        entries.extend(super::header::list("argumentInfo", places));
    }
    entries
}

fn mode(func: &Function) -> String {
    let switch = |name: &str, default: bool| func.attr(name).map_or(default, |value| value == "true");
    // The attribute is `output,input`, or one word for both.
    let denormals = |value: Option<&str>| {
        let value = value.unwrap_or("ieee");
        let (output, input) = value.split_once(',').unwrap_or((value, value));
        (output != "preserve-sign", input != "preserve-sign")
    };
    let general = func.attr("denormal-fp-math");
    let (single_output, single_input) = denormals(func.attr("denormal-fp-math-f32").or(general));
    let (other_output, other_input) = denormals(general);
    format!(
        "mode: {{ ieee: {}, dx10-clamp: {}, fp32-input-denormals: {single_input}, \
         fp32-output-denormals: {single_output}, fp64-fp16-input-denormals: {other_input}, \
         fp64-fp16-output-denormals: {other_output} }}",
        switch("amdgpu-ieee", !func.info().convention.is_shader()),
        switch("amdgpu-dx10-clamp", true),
    )
}

/// The registers that `finalize-isel` has set aside in `func`.
pub(super) fn reserved(func: &Function) -> Vec<String> {
    let info = func.info();
    let mut registers = vec![("sgprForEXECCopy", info.sgpr_for_exec_copy)];
    if info.is_entry {
        registers.extend([
            ("scratchRSrcReg", info.scratch_rsrc),
            ("stackPtrOffsetReg", info.stack_pointer),
            ("frameOffsetReg", info.frame_pointer),
        ]);
    }
    registers.retain(|(_, reg)| ![Reg::NONE, reg::PRIVATE_RSRC_REG, reg::SP_REG, reg::FP_REG].contains(reg));
    let mut entries: Vec<String> =
        registers.iter().map(|&(key, reg)| format!("{key}: '${}'", facts().reg_name(reg))).collect();
    entries.push(format!("occupancy: {}", info.occupancy));
    entries
}
