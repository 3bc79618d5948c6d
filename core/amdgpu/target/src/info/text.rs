//! `machineFunctionInfo` in MIR text.

use mir::yaml::{Fields, Node, Writer};

use super::inputs::{INPUTS, InputRow};
use super::{Input, Mode, Place};
use crate::prelude::*;

pub(super) const DEFAULT_CLUSTER_DWORDS: u32 = 8;

impl Mode {
    pub const DEFAULT: Mode = Mode {
        ieee: true,
        dx10_clamp: true,
        fp32_input_denormals: true,
        fp32_output_denormals: true,
        fp64_fp16_input_denormals: true,
        fp64_fp16_output_denormals: true,
    };

    fn fields(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("ieee", &mut self.ieee),
            ("dx10-clamp", &mut self.dx10_clamp),
            ("fp32-input-denormals", &mut self.fp32_input_denormals),
            ("fp32-output-denormals", &mut self.fp32_output_denormals),
            ("fp64-fp16-input-denormals", &mut self.fp64_fp16_input_denormals),
            ("fp64-fp16-output-denormals", &mut self.fp64_fp16_output_denormals),
        ]
    }
}

pub fn read_info(func: &mut Function, fields: &mut Fields) -> Result<()> {
    let mut info = func.info().clone();
    read_numbers(&mut info, fields)?;
    read_registers(func, &mut info, fields)?;
    read_inputs(func, &mut info, fields)?;
    let (mut mode_fields, mut mode) = (fields.map("mode")?, Mode::DEFAULT);
    for (key, value) in mode.fields() {
        *value = mode_fields.flag(key, true)?;
    }
    if !info.st.has_ieee_mode() {
        (mode.ieee, mode.dx10_clamp) = (info.mode.ieee, info.mode.dx10_clamp);
    }
    info.mode = mode;
    info.is_mode_from_text = true;
    *func.info_mut() = info;
    mode_fields.finish()
}

fn read_numbers(info: &mut FunctionInfo, fields: &mut Fields) -> Result<()> {
    info.explicit_kernarg_size = fields.number("explicitKernArgSize", 0)?;
    info.max_kernarg_align = fields.alignment("maxKernArgAlign")?.unwrap_or(1);
    info.lds_size = fields.number("ldsSize", 0)?;
    info.gds_size = fields.number("gdsSize", 0)?;
    info.dynamic_lds_align = fields.alignment("dynLDSAlign")?.unwrap_or(1);
    info.is_entry = fields.flag("isEntryFunction", false)?;
    info.no_signed_zeros = fields.flag("noSignedZerosFPMath", false)?;
    info.is_memory_bound = fields.flag("memoryBound", false)?;
    info.needs_wave_limiter = fields.flag("waveLimiter", false)?;
    info.spills.has_sgpr_spills = fields.flag("hasSpilledSGPRs", false)?;
    info.spills.has_vgpr_spills = fields.flag("hasSpilledVGPRs", false)?;
    info.wave_dispatch_sgprs = fields.number("numWaveDispatchSGPRs", 0)?;
    info.wave_dispatch_vgprs = fields.number("numWaveDispatchVGPRs", 0)?;
    info.stack_argument_bytes = fields.number("bytesInStackArgArea", 0)?;
    info.returns_void = fields.flag("returnsVoid", true)?;
    info.ps_input_addr = fields.number("psInputAddr", 0)?;
    info.ps_input_enable = fields.number("psInputEnable", 0)?;
    info.max_cluster_dwords = fields.number("maxMemoryClusterDWords", DEFAULT_CLUSTER_DWORDS)?;
    info.high_address_bits = fields.number("highBitsOf32BitAddress", 0)?;
    info.occupancy =
        Some(fields.number("occupancy", 0)?).filter(|&waves| waves != 0).unwrap_or(info.occupancy_bounds().1);
    info.has_init_whole_wave = fields.flag("hasInitWholeWave", false)?;
    info.inputs.preloaded_kernarg_sgprs = fields.number::<u16>("numKernargPreloadSGPRs", 0)?.into();
    info.is_whole_wave = fields.flag("isWholeWaveFunction", false)?;
    // llc accepts these and then goes by the IR.
    fields.flag("isChainFunction", false)?;
    fields.number("dynamicVGPRBlockSize", 0_u32)?;
    fields.number("scratchReservedForDynamicVGPRs", 0_u32)?;
    Ok(())
}

fn reg_in_class(func: &Function, node: &Node, class: RegClass, placeholder: Option<Reg>) -> Result<Reg> {
    let reg = func.read_phys_reg(node)?;
    if Some(reg) == placeholder || class.contains(reg) {
        return Ok(reg);
    }
    Err(node.error(format!("this field needs a register of the class {}", facts().class_name(class))))
}

fn read_registers(func: &Function, info: &mut FunctionInfo, fields: &mut Fields) -> Result<()> {
    info.spills.emergency_slot = fields
        .get("scavengeFI")
        .map(|node| func.read_frame_index(node))
        .transpose()
        .map_err(|error| error.because(Fault::EmergencySlot))?;
    let optional = [
        ("vgprForAGPRCopy", &mut info.vgpr_for_agpr_copy),
        ("sgprForEXECCopy", &mut info.sgpr_for_exec_copy),
        ("longBranchReservedReg", &mut info.long_branch_reg),
    ];
    for (key, reg) in optional {
        *reg = fields.filled(key).map_or(Ok(*reg), |node| func.read_phys_reg(node))?;
    }
    let special = [
        ("scratchRSrcReg", &mut info.scratch_rsrc, class::SGPR_128),
        ("frameOffsetReg", &mut info.frame_pointer, class::SGPR_32),
        ("stackPtrOffsetReg", &mut info.stack_pointer, class::SGPR_32),
    ];
    for (key, reg, class) in special {
        *reg = fields.get(key).map_or(Ok(*reg), |node| reg_in_class(func, node, class, Some(*reg)))?;
    }
    for node in fields.list("wwmReservedRegs")? {
        info.reserve_wwm_reg(func.read_phys_reg(node)?);
    }
    for node in fields.list("spillPhysVGPRs")? {
        info.spills.physical_lanes.vgprs.push(func.read_phys_reg(node)?);
    }
    Ok(())
}

fn read_inputs(func: &Function, info: &mut FunctionInfo, fields: &mut Fields) -> Result<()> {
    let mut fields = fields.map("argumentInfo")?;
    for InputRow(input, key, class, user, system) in INPUTS {
        let Some(node) = fields.get(key) else { continue };
        let mut entry = node.fields()?;
        let is_preload = input == Input::FirstPreloadedKernarg;
        let mut place = match entry.get("reg") {
            Some(reg) => Place::in_reg(reg_in_class(func, reg, class, None)?),
            None if is_preload => return Err(node.error("preloaded arguments must be in a register")),
            None => Place { stack_offset: entry.required("offset")?.number()?, ..Place::in_reg(Reg::NONE) },
        };
        place.mask = entry.number("mask", u32::MAX)?;
        entry.finish()?;
        info.inputs.set(input, place);
        info.inputs.user_sgprs += if is_preload { info.inputs.preloaded_kernarg_sgprs } else { user };
        info.inputs.system_sgprs += system;
    }
    fields.finish()
}

pub fn write_info(func: &Function, out: &mut Writer) {
    let info = func.info();
    let name = |reg| func.reg_in_yaml(reg);
    let names = |regs: &[Reg]| regs.iter().map(|&reg| name(reg)).collect::<Vec<_>>();
    out.value("explicitKernArgSize", info.explicit_kernarg_size, 0);
    out.always("maxKernArgAlign", info.max_kernarg_align);
    out.value("ldsSize", info.lds_size, 0);
    out.value("gdsSize", info.gds_size, 0);
    out.value("dynLDSAlign", info.dynamic_lds_align, 1);
    out.flag("isEntryFunction", info.is_entry);
    // llc prints false even for a chain function.
    out.flag("isChainFunction", false);
    out.flag("noSignedZerosFPMath", info.no_signed_zeros);
    out.flag("memoryBound", info.is_memory_bound);
    out.flag("waveLimiter", info.needs_wave_limiter);
    out.flag("hasSpilledSGPRs", info.spills.has_sgpr_spills);
    out.flag("hasSpilledVGPRs", info.spills.has_vgpr_spills);
    out.value("numWaveDispatchSGPRs", info.wave_dispatch_sgprs, 0);
    out.value("numWaveDispatchVGPRs", info.wave_dispatch_vgprs, 0);
    out.text("scratchRSrcReg", &func.show_reg(info.scratch_rsrc).to_string(), "$private_rsrc_reg");
    out.text("frameOffsetReg", &func.show_reg(info.frame_pointer).to_string(), "$fp_reg");
    out.text("stackPtrOffsetReg", &func.show_reg(info.stack_pointer).to_string(), "$sp_reg");
    out.value("bytesInStackArgArea", info.stack_argument_bytes, 0);
    out.value("returnsVoid", info.returns_void, true);
    out.map("argumentInfo", false, |out| write_inputs(func, out));
    out.value("psInputAddr", info.ps_input_addr, 0);
    out.value("psInputEnable", info.ps_input_enable, 0);
    out.value("maxMemoryClusterDWords", info.max_cluster_dwords, DEFAULT_CLUSTER_DWORDS);
    out.map("mode", false, |out| {
        { info.mode }.fields().into_iter().for_each(|(key, value)| out.value(key, *value, true))
    });
    out.value("highBitsOf32BitAddress", info.high_address_bits, 0);
    out.value("occupancy", info.occupancy, 0);
    out.text_list("spillPhysVGPRs", &names(&info.spills.physical_lanes.vgprs));
    out.text_list("wwmReservedRegs", &names(&info.spills.wwm_regs));
    if let Some(slot) = info.spills.emergency_slot {
        out.text(
            "scavengeFI",
            &format!("%{}stack.{}", if slot.is_fixed() { "fixed-" } else { "" }, func.frame.printed_number(slot)),
            "",
        );
    }
    out.text("vgprForAGPRCopy", &name(info.vgpr_for_agpr_copy), "");
    out.text("sgprForEXECCopy", &name(info.sgpr_for_exec_copy), "");
    out.text("longBranchReservedReg", &name(info.long_branch_reg), "");
    out.flag("hasInitWholeWave", info.has_init_whole_wave);
    out.value("dynamicVGPRBlockSize", info.dynamic_vgpr_block, 0);
    out.value("scratchReservedForDynamicVGPRs", info.dynamic_vgpr_scratch, 0);
    out.value("numKernargPreloadSGPRs", info.inputs.preloaded_kernarg_sgprs, 0);
    out.flag("isWholeWaveFunction", info.is_whole_wave);
}

fn write_inputs(func: &Function, out: &mut Writer) {
    for InputRow(input, key, ..) in INPUTS {
        let Some(place) = func.info().inputs.place(input) else { continue };
        out.key(key);
        out.braces(|out| {
            match place.reg.some() {
                Some(reg) => out.text("reg", &func.reg_in_yaml(reg), ""),
                None => out.always("offset", place.stack_offset),
            }
            if place.mask != u32::MAX {
                out.always("mask", place.mask);
            }
        });
    }
}
