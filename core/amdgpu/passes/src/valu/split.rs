//! Scalar operations that have no single vector counterpart, and become several instructions.
//!
//! Some become simpler scalar instructions, which then go on the worklist themselves.

use super::Worklist;
use super::legalize::{copy_to_class, legalize};
use super::rewrite::new_result;
use crate::prelude::*;

/// Emits the replacement of the origin, and returns whether it is one of these operations.
pub(super) fn rewrite(out: &mut Emitter, work: &mut Worklist) -> Result<bool> {
    use op::*;
    let (inst, mut made) = (out.origin, Vec::new());
    let result = match out[inst].opcode() {
        S_AND_B64 => by_halves(out, S_AND_B32, &mut made),
        S_OR_B64 => by_halves(out, S_OR_B32, &mut made),
        S_XOR_B64 => by_halves(out, S_XOR_B32, &mut made),
        S_NAND_B64 => by_halves(out, S_NAND_B32, &mut made),
        S_NOR_B64 => by_halves(out, S_NOR_B32, &mut made),
        S_ANDN2_B64 => by_halves(out, S_ANDN2_B32, &mut made),
        S_ORN2_B64 => by_halves(out, S_ORN2_B32, &mut made),
        S_XNOR_B64 if out.st().has(Feature::DlInsts) => by_halves(out, S_XNOR_B32, &mut made),
        S_XNOR_B64 => {
            xor_with_inverse(out, work);
            return Ok(true);
        }
        S_NOT_B64 => unary_by_halves(out, S_NOT_B32, &mut made),
        S_BREV_B64 => unary_by_halves(out, S_BREV_B32, &mut made),
        S_NAND_B32 => then_not(out, S_AND_B32, &mut made),
        S_NOR_B32 => then_not(out, S_OR_B32, &mut made),
        S_ANDN2_B32 => with_second_inverted(out, S_AND_B32, &mut made),
        S_ORN2_B32 => with_second_inverted(out, S_OR_B32, &mut made),
        S_XNOR_B32 => xnor(out, &mut made),
        S_MUL_U64 => multiply_64(out, &mut made),
        S_MUL_U64_U32_PSEUDO => multiply_widening(out, V_MUL_HI_U32_e64, &mut made),
        S_MUL_I64_I32_PSEUDO => multiply_widening(out, V_MUL_HI_I32_e64, &mut made),
        S_BCNT1_I32_B64 => count_ones(out),
        S_FLBIT_I32_B64 => count_zeros(out, V_FFBH_U32_e32),
        S_FF1_I32_B64 => count_zeros(out, V_FFBL_B32_e32),
        S_BFE_I64 => sign_extend(out),
        S_ABS_I32 => absolute(out, out.source(1).reg()),
        S_ABSDIFF_I32 => {
            let difference = subtract(out, ops![out.source(1).reg(), out.source(2).reg()]);
            absolute(out, difference)
        }
        S_PACK_LL_B32_B16 => pack(out, [sub::lo16, sub::lo16]),
        S_PACK_LH_B32_B16 => pack(out, [sub::lo16, sub::hi16]),
        S_PACK_HL_B32_B16 => pack(out, [sub::hi16, sub::lo16]),
        S_PACK_HH_B32_B16 => pack(out, [sub::hi16, sub::hi16]),
        _ => return Ok(false),
    };
    let old = out.source(0).reg();
    out.replace_reg(old, result);
    for new in made {
        if out[new].is_salu() { work.push(out, new) } else { legalize(out, new)? }
    }
    work.push_users(out, result);
    Ok(true)
}

fn by_halves(out: &mut Emitter, opcode: Opcode, made: &mut Vec<Inst>) -> Reg {
    let [low, high] = out.paired_halves([out.source(1), out.source(2)]).map(|inputs| {
        let half = out.new_reg(class::VGPR_32);
        made.push(out.put(opcode, half, inputs));
        half
    });
    let result = new_result(out);
    out.join(result, low, high);
    result
}

fn unary_by_halves(out: &mut Emitter, opcode: Opcode, made: &mut Vec<Inst>) -> Reg {
    let mut halves = [sub::sub0, sub::sub1].map(|index| {
        let (input, half) = (out.half(out.source(1), index, None), out.new_reg(class::VGPR_32));
        made.push(out.put(opcode, half, [input]));
        half
    });
    if opcode == op::S_BREV_B32 {
        halves.reverse();
    }
    let result = new_result(out);
    out.join(result, halves[0], halves[1]);
    result
}

fn then_not(out: &mut Emitter, opcode: Opcode, made: &mut Vec<Inst>) -> Reg {
    let [result, plain] = out.new_regs(class::SReg_32);
    made.push(out.put(opcode, plain, [out.source(1), out.source(2)]));
    made.push(out.put(op::S_NOT_B32, result, ops![plain]));
    result
}

fn with_second_inverted(out: &mut Emitter, opcode: Opcode, made: &mut Vec<Inst>) -> Reg {
    let [result, inverted] = out.new_regs(class::SReg_32_XM0);
    made.push(out.put(op::S_NOT_B32, inverted, [out.source(2)]));
    made.push(out.put(opcode, result, ops![out.source(1), inverted]));
    result
}

fn xnor(out: &mut Emitter, made: &mut Vec<Inst>) -> Reg {
    let inst = out.origin;
    if out.st().has(Feature::DlInsts) {
        let result = out.new_reg(class::VGPR_32);
        let at = out.at;
        for index in [1, 2] {
            copy_to_class(out, inst.op(index), class::VGPR_32, at);
        }
        out.put(op::V_XNOR_B32_e64, result, [out.source(1), out.source(2)]);
        return result;
    }
    // Inverting a scalar input keeps that step on the scalar unit.
    let ([first, result], mut inputs) = (out.new_regs(class::SReg_32), [out.source(1), out.source(2)]);
    if let Some(scalar) = inputs.iter_mut().find(|input| out.is_sgpr(input.reg())) {
        out.put(op::S_NOT_B32, first, [std::mem::replace(scalar, first.into())]);
        made.push(out.put(op::S_XOR_B32, result, inputs));
    } else {
        let xor = out.put(op::S_XOR_B32, first, inputs);
        made.extend([out.put(op::S_NOT_B32, result, ops![first]), xor]);
    }
    result
}

/// A 64-bit XNOR. Its readers are queued when the XOR moves in its turn.
fn xor_with_inverse(out: &mut Emitter, work: &mut Worklist) {
    let (old, a, b) = (out.source(0).reg(), out.source(1), out.source(2));
    let (inverted, other) = if out.is_sgpr(a.reg()) { (a, b) } else { (b, a) };
    let inverse = out.value(class::SReg_64, op::S_NOT_B64, [inverted]);
    let result = out.new_reg_like(old);
    let xor = out.put(op::S_XOR_B64, result, ops![inverse, other]);
    out.replace_reg(old, result);
    work.push(out, xor);
}

/// The result and its halves, then the halves of both factors at `indices`, all in VGPRs.
fn product_operands<const N: usize>(out: &mut Emitter, indices: [SubReg; N]) -> (Reg, [Reg; 2], [[Operand; 2]; N]) {
    let (result, halves) = (out.new_reg(class::VReg_64), out.new_regs(class::VGPR_32));
    let factors = [out.source(1), out.source(2)];
    (result, halves, indices.map(|index| factors.map(|factor| out.half(factor, index, Some(class::VGPR_32)))))
}

fn multiply_64(out: &mut Emitter, made: &mut Vec<Inst>) -> Reg {
    let (result, [low, high], [[a_low, b_low], [a_high, b_high]]) = product_operands(out, [sub::sub0, sub::sub1]);
    let [cross_a, cross_b, carry, crosses] = out.new_regs(class::VGPR_32);
    made.extend([
        out.put(op::V_MUL_LO_U32_e64, cross_a, [b_low, a_high]),
        out.put(op::V_MUL_LO_U32_e64, cross_b, [b_high, a_low]),
        out.put(op::V_MUL_HI_U32_e64, carry, [b_low, a_low]),
        out.put(op::V_MUL_LO_U32_e64, low, [b_low, a_low]),
        out.put(op::V_ADD_U32_e32, crosses, ops![cross_a, cross_b]),
        out.put(op::V_ADD_U32_e32, high, ops![crosses, carry]),
    ]);
    out.join(result, low, high);
    result
}

fn multiply_widening(out: &mut Emitter, high_opcode: Opcode, made: &mut Vec<Inst>) -> Reg {
    let (result, [low, high], [[a, b]]) = product_operands(out, [sub::sub0]);
    made.extend([out.put(high_opcode, high, [b, a]), out.put(op::V_MUL_LO_U32_e64, low, [b, a])]);
    out.join(result, low, high);
    result
}

fn count_ones(out: &mut Emitter) -> Reg {
    let ([of_low, result], [low, high]) = (out.new_regs(class::VGPR_32), out.halves(out.source(1)));
    out.put(op::V_BCNT_U32_B32_e64, of_low, ops![low, 0]);
    out.put(op::V_BCNT_U32_B32_e64, result, ops![high, of_low]);
    result
}

/// Each half gives all ones if it has no bit set, so the far half's count is added to with saturation.
fn count_zeros(out: &mut Emitter, opcode: Opcode) -> Reg {
    let [low, high] = out.halves(out.source(1)).map(|half| out.value(class::VGPR_32, opcode, [half]));
    let (near, far) = if opcode == op::V_FFBH_U32_e32 { (high, low) } else { (low, high) };
    // llc gives the add with a carry the clamp too, though that has no such operand.
    let add = if out.st().has(Feature::AddNoCarryInsts) { op::V_ADD_U32_e64 } else { op::V_ADD_CO_U32_e32 };
    let beyond = out.value(class::VGPR_32, add, ops![far, 32, 1]);
    out.value(class::VGPR_32, op::V_MIN_U32_e64, ops![beyond, near])
}

/// The only use of `S_BFE_I64` is to extend the sign of the lowest 32 bits or fewer.
fn sign_extend(out: &mut Emitter) -> Reg {
    let (source, width) = (out.source(1).reg().part(sub::sub0), out.source(2).imm() >> 16 & 0x7f);
    let low =
        if width < 32 { out.value(class::VGPR_32, op::V_BFE_I32_e64, ops![source, 0, width]).into() } else { source };
    let high = out.value(
        class::VGPR_32,
        if width < 32 { op::V_ASHRREV_I32_e32 } else { op::V_ASHRREV_I32_e64 },
        ops![31, low],
    );
    let result = out.new_reg(class::VReg_64);
    out.join(result, low, high);
    result
}

fn subtract(out: &mut Emitter, inputs: [Operand; 2]) -> Reg {
    let opcode = if out.st().has(Feature::AddNoCarryInsts) { op::V_SUB_U32_e32 } else { op::V_SUB_CO_U32_e32 };
    out.value(class::VGPR_32, opcode, inputs)
}

fn absolute(out: &mut Emitter, value: Reg) -> Reg {
    let negated = subtract(out, ops![0, value]);
    out.value(class::VGPR_32, op::V_MAX_I32_e64, ops![value, negated])
}

/// Takes half `picks[0]` of the first source as the low half, and `picks[1]` of the second as the high half.
fn pack(out: &mut Emitter, picks: [SubReg; 2]) -> Reg {
    let (result, a, b) = (out.new_reg(class::VGPR_32), out.source(1), out.source(2));
    if out.st().uses_real_true16() {
        let in_vgpr = |source: Operand| {
            if out.is_vgpr(source.reg()) {
                source.reg()
            } else {
                out.value(class::VGPR_32, op::V_MOV_B32_e32, [source])
            }
        };
        let sources = [a, b].map(in_vgpr);
        let is_half = sources.map(|source| out.constrain(source, class::VGPR_16).is_some());
        let picked =
            |at: usize| sources[at].part(if is_half[at] && picks[at] == sub::lo16 { SubReg::NONE } else { picks[at] });
        out.sequence(result, [(picked(0), sub::lo16), (picked(1), sub::hi16)]);
        return result;
    }
    let first = out.new_reg(class::VGPR_32);
    match picks {
        [sub::lo16, sub::lo16] => {
            out.put(op::V_MOV_B32_e32, first, ops![0xffff]);
            let low = out.value(class::VGPR_32, op::V_AND_B32_e64, [first.killed(), a]);
            out.put(op::V_LSHL_OR_B32_e64, result, ops![b, 16, low.killed()])
        }
        [sub::lo16, _] => {
            out.put(op::V_MOV_B32_e32, first, ops![0xffff]);
            out.put(op::V_BFI_B32_e64, result, [first.killed(), a, b])
        }
        [_, sub::lo16] => {
            out.put(op::V_LSHRREV_B32_e64, first, ops![16, a]);
            out.put(op::V_LSHL_OR_B32_e64, result, ops![b, 16, first.killed()])
        }
        _ => {
            let low = out.value(class::VGPR_32, op::V_LSHRREV_B32_e64, ops![16, a]);
            out.put(op::V_MOV_B32_e32, first, ops![0xffff_0000_u32]);
            out.put(op::V_AND_OR_B32_e64, result, [b, first.killed(), low.killed()])
        }
    };
    result
}
