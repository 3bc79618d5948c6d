//! Folds a clamp to [0, 1], or a scaling by 2, 4 or a half, into the instruction that makes the value.
//!
//! ```text
//! %1 = V_ADD_F32_e64 0, %a, 0, %b, 0, 0
//! %2 = V_MAX_F32_e64 0, %1, 0, %1, 1, 0   =>   %1 = V_ADD_F32_e64 0, %a, 0, %b, 1, 0
//! ```

use amdgpu_facts::op::*;
use codegen::liveness::Liveness;

use crate::prelude::*;
use crate::regalloc::three_address;
use amdgpu::inst::modifier::OP_SEL_1;

const DOUBLING: i64 = 1;
/// The bits of 2, 4 and 0.5, which are the values 1, 2 and 3 of `omod`.
const FACTORS_16: [u64; 3] = [0x4000, 0x4400, 0x3800];
const FACTORS_32: [u64; 3] = [2f32.to_bits() as u64, 4f32.to_bits() as u64, 0.5f32.to_bits() as u64];
const FACTORS_64: [u64; 3] = [2f64.to_bits(), 4f64.to_bits(), 0.5f64.to_bits()];

pub fn fold(func: &mut Function, inst: Inst) {
    let outcome = match (scaling(func, inst), clamped(func, inst)) {
        (Some((value, omod)), _) => fold_scaling(func, inst, value, omod),
        (None, Some(value)) => fold_clamp(func, inst, value),
        (None, None) => return,
    };
    match outcome {
        Ok(def) => {
            func.did(&[def, inst], || {
                "an output modifier now does the work of the instruction that used its result".into()
            });
            if func[inst].named_imm(Name::Src0Modifiers) != func[inst].named_imm(Name::Src1Modifiers) {
                func.miscompiled(def, 224517);
            }
            func.erase(inst);
            // Only the long encoding has the modifier, and that need not be tied.
            if three_address::convert(func, def, &mut Liveness::default()).is_some() {
                func.erase(def);
            }
        }
        Err(reason) => func.declined(&[inst], || format!("is not folded into an output modifier: {reason}")),
    }
}

fn whole_register(operand: Operand) -> Option<Reg> {
    (operand.is_virt() && operand.sub().is_none()).then(|| operand.reg())
}

/// The register that `inst` only multiplies by a power of two, and the `omod` for that.
fn scaling(func: &Function, inst: Inst) -> Option<(Reg, i64)> {
    let data = &func[inst];
    let (factors, mask) = match data.opcode() {
        V_MUL_F32_e64 | V_ADD_F32_e64 => (FACTORS_32, u64::from(u32::MAX)),
        V_MUL_F64_e64 | V_MUL_F64_pseudo_e64 | V_ADD_F64_e64 | V_ADD_F64_pseudo_e64 => (FACTORS_64, u64::MAX),
        V_MUL_F16_e64 | V_MUL_F16_t16_e64 | V_MUL_F16_fake16_e64 => (FACTORS_16, 0xffff),
        V_ADD_F16_e64 | V_ADD_F16_t16_e64 | V_ADD_F16_fake16_e64 => (FACTORS_16, 0xffff),
        _ => return None,
    };
    let (a, b) = (data.named(Name::Src0)?, data.named(Name::Src1)?);
    if [Name::Src0Modifiers, Name::Src1Modifiers, Name::Clamp, Name::Omod].iter().any(|&name| data.named_imm(name) != 0)
    {
        return None;
    }
    if data.name().starts_with("V_ADD") {
        return if a == b { Some((whole_register(a)?, DOUBLING)) } else { None };
    } else if data.may_raise_fp_exception() {
        return None;
    }
    let (factor, value) = if a.is_imm() { (a.imm(), b) } else { (b.as_imm()?, a) };
    let omod = factors.iter().position(|&bits| bits == factor as u64 & mask)?;
    Some((whole_register(value)?, omod as i64 + 1))
}

fn fold_scaling(func: &mut Function, inst: Inst, value: Reg, omod: i64) -> Result<Inst, &'static str> {
    let (info, is_single) = (func.info(), func[inst].name().contains("_F32"));
    if info.mode.ieee {
        return Err("the hardware ignores omod in IEEE mode");
    } else if !info.no_signed_zeros && !func[inst].flags.contains(InstFlags::NO_SIGNED_ZEROS) {
        return Err("omod loses the sign of zero, and the instruction is not marked nsz");
    } else if if is_single { info.mode.fp32_output_denormals } else { info.mode.fp64_fp16_output_denormals } {
        return Err("the hardware ignores omod while denormal results are on");
    }
    let def = producer(func, value, value)?;
    let at = func.named(def, Name::Omod).ok_or("the instruction that makes the value has no omod")?;
    if func[at].imm() != 0 || func[def].named_imm(Name::Clamp) != 0 {
        return Err("the instruction that makes the value has an output modifier already");
    }
    func.set_imm(at, omod);
    let result = func[def].op(0).reg();
    func.replace_reg(func[inst].op(0).reg(), result);
    func.clear_kills(result);
    Ok(def)
}

/// The instruction that defines `origin`, if it may be changed for the sake of the one user of `value`.
fn producer(func: &Function, value: Reg, origin: Reg) -> Result<Inst, &'static str> {
    func.only_user(value).ok_or("the value has other users")?;
    let def = func.def_of(origin).ok_or("the value has no definition")?;
    if func[def].may_raise_fp_exception() {
        Err("the instruction that makes the value may raise an exception")
    } else {
        Ok(def)
    }
}

/// The register that `inst` only clamps.
fn clamped(func: &Function, inst: Inst) -> Option<Reg> {
    let data = &func[inst];
    let plain = match data.opcode() {
        V_MAX_F32_e64
        | V_MAX_F64_e64
        | V_MAX_NUM_F64_e64
        | V_MAX_F16_e64
        | V_MAX_F16_t16_e64
        | V_MAX_F16_fake16_e64
        | V_MAX_BF16_PSEUDO_e64 => 0,
        V_PK_MAX_F16 | V_PK_MAX_NUM_BF16 => OP_SEL_1,
        _ => return None,
    };
    let only_clamps = data.named_imm(Name::Clamp) != 0
        && data.named_imm(Name::Omod) == 0
        && data.named(Name::Src0) == data.named(Name::Src1)
        && [Name::Src0Modifiers, Name::Src1Modifiers].iter().any(|&name| data.named_imm(name) == plain);
    if !only_clamps || data.may_raise_fp_exception() {
        return None;
    }
    whole_register(data.named(Name::Src0)?)
}

fn fold_clamp(func: &mut Function, inst: Inst, value: Reg) -> Result<Inst, &'static str> {
    let origin = Some(func.copied_value(value)).filter(|reg| reg.is_virt());
    let def = producer(func, value, origin.unwrap_or(value))?;
    let kind =
        |inst: Inst| func[inst].family() & (Family::FP_CLAMP | Family::INT_CLAMP | Family::CLAMP_LO | Family::CLAMP_HI);
    match func.named(def, Name::Clamp) {
        Some(at) if kind(def) == kind(inst) => func.set_imm(at, 1),
        _ => return Err("the instruction that makes the value has no clamp of this kind"),
    }
    let (made, wanted) = (func[def].op(0).reg(), func[inst].op(0).reg());
    if func.is_sgpr(made) {
        func.emitter(inst).put(COPY, wanted, ops![made]);
    } else {
        func.replace_reg(wanted, made);
    }
    Ok(def)
}
