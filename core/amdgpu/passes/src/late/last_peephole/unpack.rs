//! Packed 32-bit float arithmetic cannot issue while an MFMA runs, but its two halves can.

use crate::prelude::*;
use amdgpu::inst::latency::sched_class;
use amdgpu::inst::modifier;

const SOURCES: [(Name, Name); 3] =
    [(Name::Src0, Name::Src0Modifiers), (Name::Src1, Name::Src1Modifiers), (Name::Src2, Name::Src2Modifiers)];

/// One half of a packed instruction, with the modifier bits that apply to it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Half {
    result: SubReg,
    negates: i64,
    reads_high: i64,
}

const LOW: Half = Half { result: sub::sub0, negates: modifier::NEG, reads_high: modifier::OP_SEL_0 };
const HIGH: Half = Half { result: sub::sub1, negates: modifier::NEG_HI, reads_high: modifier::OP_SEL_1 };

impl Half {
    fn source(self, pair: Reg, modifiers: i64) -> Reg {
        pair.sub(if modifiers & self.reads_high != 0 { sub::sub1 } else { sub::sub0 })
    }
}

pub fn unpack_behind_mfmas(func: &mut Function, block: Block) {
    let mfmas = func.all_insts(block).filter(|&inst| func[inst].is_mfma());
    let chosen: Vec<(Inst, Inst)> =
        mfmas.flat_map(|mfma| in_shadow(func, mfma).into_iter().map(move |it| (mfma, it))).collect();
    for (mfma, inst) in chosen {
        let Some(opcode) = unpacked(func[inst].opcode()) else { continue };
        let halves = [LOW, HIGH].map(|half| func.emit_for(inst, half_of(&func[inst], opcode, half)));
        func.did(&[halves[0], halves[1], mfma], || {
            format!("Split {} in two, which can issue while {} runs.", func[inst].name(), func[mfma].name())
        });
        func.remove(inst);
    }
}

fn unpacked(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        op::V_PK_ADD_F32 => Some(op::V_ADD_F32_e64),
        op::V_PK_MUL_F32 => Some(op::V_MUL_F32_e64),
        op::V_PK_FMA_F32 => Some(op::V_FMA_F32_e64),
        _ => None,
    }
}

fn sources(data: &InstData) -> impl Iterator<Item = (Operand, i64)> {
    SOURCES.into_iter().filter_map(|(name, modifiers)| Some((data.named(name)?, data.named_imm(modifiers))))
}

/// The packed instructions whose halves would finish before `mfma` does.
fn in_shadow(func: &Function, mfma: Inst) -> Vec<Inst> {
    let busy = |inst| sched_class(func, inst).resources().next().map_or(0, |unit| unit.release_at);
    let (shadow, result) = (busy(mfma).saturating_sub(1), func[mfma].op(0).reg());
    let (mut elapsed, mut chosen) = (0, Vec::new());
    for inst in
        func.all_insts_between(func.just_after(mfma), func.end(func.block_of(mfma))).filter(|&it| !func[it].is_meta())
    {
        let (data, is_packed) = (&func[inst], unpacked(func[inst].opcode()).is_some());
        let uses_result = data.operands().iter().any(|it| it.reg().is_some() && facts().overlap(it.reg(), result));
        let is_stuck = if is_packed { !is_separable(data) } else { needs_matrix_unit_idle(data) };
        if data.is_terminator() || is_stuck || uses_result || elapsed + busy(inst) >= shadow {
            break;
        }
        elapsed += if is_packed { 2 } else { busy(inst) };
        chosen.extend((is_packed && elapsed < shadow).then_some(inst));
    }
    chosen
}

/// Whether the high half can do without the register that the low half overwrites.
fn is_separable(data: &InstData) -> bool {
    let written = data.op(0).reg().sub(sub::sub0);
    data.operands().iter().all(|it| !it.is_virt())
        && sources(data).all(|(source, modifiers)| !source.is_reg() || HIGH.source(source.reg(), modifiers) != written)
}

fn needs_matrix_unit_idle(data: &InstData) -> bool {
    use op::*;
    let is_listed = matches!(
        data.opcode(),
        V_CVT_PK_BF8_F32_e64
            | V_CVT_PK_FP8_F32_e64
            | V_MQSAD_PK_U16_U8_e64
            | V_MQSAD_U32_U8_e64
            | V_QSAD_PK_U16_U8_e64
            | V_PK_ADD_F16
            | V_PK_ADD_I16
            | V_PK_ADD_U16
            | V_PK_SUB_I16
            | V_PK_SUB_U16
            | V_PK_MUL_F16
            | V_PK_MUL_LO_U16
            | V_PK_FMA_F16
            | V_PK_FMAC_F16_e32
            | V_PK_FMAC_F16_e64
            | V_PK_MAD_I16
            | V_PK_MAD_U16
            | V_PK_ASHRREV_I16
            | V_PK_LSHLREV_B16
            | V_PK_LSHRREV_B16
            | V_PK_MOV_B32
            | V_PK_MAX_F16
            | V_PK_MAX_I16
            | V_PK_MAX_U16
            | V_PK_MIN_F16
            | V_PK_MIN_I16
            | V_PK_MIN_U16
    );
    data.is_valu() && (is_listed || data.is_trans() || data.is_dot() || data.is_mfma())
}

fn half_of(data: &InstData, opcode: Opcode, half: Half) -> NewInst {
    let mut new = build(opcode).def(data.op(0).reg().sub(half.result)).flags(data.flags);
    for (source, modifiers) in sources(data) {
        new = new.imm(if modifiers & half.negates != 0 { modifier::NEG } else { 0 });
        new = match source.as_reg() {
            Some(pair) => {
                let is_read_again = half == LOW && LOW.source(pair, modifiers) == HIGH.source(pair, modifiers);
                new.reg_with(half.source(pair, modifiers), RegFlags::KILL.when(source.is_kill() && !is_read_again))
            }
            None => new.op(source),
        };
    }
    new.imm(data.named_imm(Name::Clamp)).imm(0)
}
