//! Moves of 64 bits that the hardware may have to do in halves.
//!
//! ```text
//! $sgpr0_sgpr1 = S_MOV_B64_IMM_PSEUDO 4294967297   =>   $sgpr0 = S_MOV_B32 1
//!                                                       $sgpr1 = S_MOV_B32 1
//! ```

use amdgpu_facts::op::*;

use super::copies::{HIGH_HALF, LOW_HALF, packed_move};
use crate::prelude::*;
use amdgpu::inst::dpp::double_unit_takes;

const HALVES: [SubReg; 2] = [sub::sub0, sub::sub1];

fn in_halves(out: &mut Emitter, opcode: Opcode) {
    let result = out.source(0).reg();
    for index in HALVES {
        let half = out.half(out.source(1), index, None);
        out.add(build(opcode).def(result.sub(index)).op(half).implicit_def(result));
    }
}

pub fn expand(func: &mut Function, inst: Inst) {
    let (st, result, source) = (func.st(), func[inst].op(0).reg(), func[inst].op(1));
    let is_short = |value: i64| u32::try_from(value).is_ok() || st.is_inline_64(value);
    let fits = st.has(Feature::Has64BitLiterals) || source.as_imm().is_none_or(is_short);
    let out = &mut func.emitter(inst);
    match out[inst].opcode() {
        S_MOV_B64_IMM_PSEUDO if fits => return out.set_opcode(inst, S_MOV_B64),
        S_MOV_B64_IMM_PSEUDO => in_halves(out, S_MOV_B32),
        AV_MOV_B64_IMM_PSEUDO if out.is_agpr(result) => in_halves(out, V_ACCVGPR_WRITE_B32_e64),
        _ if st.has_mov_b64() && fits => return out.set_opcode(inst, V_MOV_B64_e32),
        _ => match source.as_imm().map(|value| [value as i32, (value >> 32) as i32]) {
            Some([low, high]) if st.has_pk_mov_b32() && low == high && st.is_inline_32(low.into()) => {
                out.add(packed_move(result, low.into(), LOW_HALF));
            }
            None if st.has_pk_mov_b32() && !out.is_agpr(source.reg()) => {
                out.add(packed_move(result, source.reg().into(), HIGH_HALF));
            }
            _ => in_halves(out, V_MOV_B32_e32),
        },
    }
    func.erase(inst);
}

/// Expands a `V_MOV_B64_DPP_PSEUDO`, before or after allocation. Returns the one or two moves.
pub fn expand_dpp(func: &mut Function, inst: Inst) -> Vec<Inst> {
    let st = func.st();
    if st.has_mov_b64() && st.has(Feature::Dpp64bit) && double_unit_takes(&st, func[inst].named_imm(Name::DppCtrl)) {
        func.set_opcode(inst, V_MOV_B64_dpp);
        return vec![inst];
    }
    let (result, controls) = (func[inst].op(0).reg(), func[inst].explicit().get(3..).unwrap_or(&[]).to_vec());
    let out = &mut func.emitter(inst);
    let moves = HALVES.map(|index| {
        let half = if result.is_virt() { out.new_reg(class::VGPR_32) } else { result.sub(index) };
        let sources = [out.source(1), out.source(2)].map(|source| match source.as_imm() {
            Some(value) => Operand::from((value >> facts().sub_reg_offset(index)) as u32),
            None if source.is_virt() => source.reg().with(source.flags() & RegFlags::UNDEF).with_sub(index),
            None => source.reg().sub(index).into(),
        });
        out.put(V_MOV_B32_dpp, half, sources.into_iter().chain(controls.iter().copied()))
    });
    if result.is_virt() {
        let [low, high] = moves.map(|half| out[half].op(0).reg());
        out.join(result, low, high);
    }
    func.erase(inst);
    moves.to_vec()
}
