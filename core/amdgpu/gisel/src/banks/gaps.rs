//! What is said of an instruction that has no [plan](super::plans). llc's words depend on how near it has come to having one.

use amdgpu_facts::op::*;

use super::plans::usual_bits;
use crate::prelude::*;

pub(super) fn no_rule(func: &Function, inst: Inst, uniformity: &Uniformity) -> Error {
    let name = func.intrinsic(inst).map_or(func[inst].name(), |called| func.ir.intrinsic_name(called));
    let regs = func.results(inst).into_iter().chain(func.inputs(inst)).filter(|reg| reg.is_virt());
    let describe =
        |reg| format!("{} {}", if uniformity.is_uniform(reg) { "uniform" } else { "divergent" }, func.ty(reg));
    let types: Vec<String> = regs.map(describe).collect();
    let error = Error::input(format!("amdgpu-regbanklegalize has no rule for {name} on {}", types.join(", ")));
    error.on(inst).with_help("in llc 22 this way to register banks knows only some operations")
}

pub(super) fn complaint(func: &Function, inst: Inst) -> &'static str {
    use intrinsic::*;
    let ty = func[inst].explicit().first().and_then(|first| func.type_of(first.as_reg()?));
    let is_number = matches!(ty, Some(Llt::S16 | Llt::S32 | Llt::S64 | Llt::V2S16));
    // Some operations have a table with a place for each common type, which may be empty.
    #[rustfmt::skip]
    let has_place = match (func[inst].opcode(), func.intrinsic(inst)) {
        (G_PHI, _) if ty == Some(Llt::S1) => return "AMDGPU RegBankLegalize: Can't lower divergent S1 G_PHI",
        (G_PHI, _) => return "AMDGPU RegBankLegalize: type not supported for G_PHI",
        (G_ADD | G_SUB | G_MUL | G_UMULH | G_SMULH | G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SHL | G_LSHR | G_ASHR
        | G_FSHR | G_UBFX | G_SBFX | G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS | G_BITREVERSE | G_ASSERT_ZEXT
        | G_ASSERT_SEXT | G_READCYCLECOUNTER | G_READSTEADYCOUNTER | G_FADD | G_FSUB | G_FMUL | G_STRICT_FADD
        | G_STRICT_FSUB | G_STRICT_FMUL | G_FMAD | G_FMA | G_FLDEXP | G_FNEG | G_FABS | G_FCANONICALIZE | G_AMDGPU_FMED3, _)
        | (_, Some(IF_BREAK | MBCNT_LO | MBCNT_HI | MUL_U24 | MUL_I24 | MULHI_U24 | MULHI_I24 | FMUL_LEGACY)) => is_number,
        (G_AND | G_OR | G_XOR | G_SELECT | G_AMDGPU_BUFFER_LOAD | G_AMDGPU_BUFFER_LOAD_FORMAT | G_AMDGPU_TBUFFER_LOAD_FORMAT
        | G_AMDGPU_BUFFER_LOAD_UBYTE | G_AMDGPU_BUFFER_LOAD_SBYTE | G_AMDGPU_BUFFER_LOAD_USHORT
        | G_AMDGPU_BUFFER_LOAD_SSHORT, _) => ty.and_then(usual_bits).is_some(),
        (G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE | G_AMDGPU_BUFFER_STORE | G_IMPLICIT_DEF | G_CONSTANT | G_FREEZE | G_ICMP
        | G_FCMP | G_IS_FPCLASS | G_BRCOND | G_ANYEXT | G_ZEXT | G_SEXT | G_SEXT_INREG | G_TRUNC | G_FPTOUI | G_UITOFP
        | G_FPEXT | G_FPTRUNC | G_PTR_ADD | G_PTRMASK | G_INTTOPTR | G_PTRTOINT | G_FRAME_INDEX | G_BLOCK_ADDR
        | G_GLOBAL_VALUE | G_AMDGPU_WAVE_ADDRESS, _)
        | (_, Some(S_GETPC | END_CF | READFIRSTLANE)) => false,
        _ => return "No AMDGPU RegBankLegalize rules defined for opcode",
    };
    match has_place {
        true => "AMDGPU RegBankLegalize: missing fast rule ('Div' or 'Uni') for",
        false => "AMDGPU RegBankLegalize: none of the rules defined with 'Any' for MI's opcode matched MI",
    }
}
