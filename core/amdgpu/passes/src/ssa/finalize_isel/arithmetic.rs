//! Arithmetic with carries, and on 64 bits.

use crate::prelude::*;
use crate::valu::legalize::legalize;

/// The carry comes and goes as a lane mask, and passes through SCC in between.
pub(super) fn scalar_with_carry(out: &mut Emitter) {
    let (wave, mut inputs) = (out.wave(), [out.source(2), out.source(3)]);
    let opcode = match out[out.origin].opcode() {
        op::S_UADDO_PSEUDO => op::S_ADD_U32,
        op::S_USUBO_PSEUDO => op::S_SUB_U32,
        op::S_ADD_CO_PSEUDO => op::S_ADDC_U32,
        _ => op::S_SUBB_U32,
    };
    if matches!(opcode, op::S_ADDC_U32 | op::S_SUBB_U32) {
        inputs = inputs
            .map(|input| if out.is_vector(input.reg()) { input.with_reg(out.first_lane(input.reg())) } else { input });
        let (lane, mut carry) = (out.new_reg(class::SReg_32_XM0), out.source(4).reg());
        if out.is_vector(carry) {
            out.put(op::V_READFIRSTLANE_B32, lane, ops![std::mem::replace(&mut carry, lane)]);
        }
        test_mask(out, carry);
    }
    out.put(opcode, out.source(0).reg(), inputs);
    out.put(wave.cselect, out.source(1).reg(), ops![-1, 0]);
}

/// Sets SCC if any bit of a lane mask is set.
fn test_mask(out: &mut Emitter, mask: Reg) {
    if out.st().is_wave32() {
        out.put_bare(op::S_CMP_LG_U32, ops![mask, 0]);
    } else if out.st().has_scalar_compare_64() {
        out.put_bare(op::S_CMP_LG_U64, ops![mask, 0]);
    } else {
        let halves = out.halves(mask.into());
        let either = out.value(class::SReg_32, op::S_OR_B32, halves);
        out.put_bare(op::S_CMP_LG_U32, ops![either.killed(), 0]);
    }
}

pub(super) fn scalar_64(out: &mut Emitter, adds: bool, result: Reg, inputs: [Operand; 2]) {
    if out.st().has_scalar_add_sub_64() {
        out.put(if adds { op::S_ADD_U64 } else { op::S_SUB_U64 }, result, inputs);
        return;
    }
    let [low, high] = out.new_regs(class::SReg_32);
    let [a, b] = inputs.map(|input| [sub::sub0, sub::sub1].map(|index| out.half(input, index, Some(class::SReg_32))));
    out.put(if adds { op::S_ADD_U32 } else { op::S_SUB_U32 }, low, [a[0], b[0]]);
    out.put(if adds { op::S_ADDC_U32 } else { op::S_SUBB_U32 }, high, [a[1], b[1]]);
    out.join(result, low, high);
}

pub(super) fn vector_64(out: &mut Emitter, adds: bool) -> Result<()> {
    let (result, a, b) = (out.source(0).reg(), out.source(1), out.source(2));
    if out.st().has(Feature::AddSubU64Insts) {
        let whole = out.put(if adds { op::V_ADD_U64_e64 } else { op::V_SUB_U64_e64 }, result, ops![a, b, 0]);
        return legalize(out, whole);
    }
    if adds && out.st().has(Feature::LshlAddU64Inst) {
        let sum = out.put(op::V_LSHL_ADD_U64_e64, result, ops![a, 0, b]);
        return legalize(out, sum);
    }
    let ([low, high], [carry, carry_out]) = (out.new_regs(class::VGPR_32), out.new_regs(out.wave().mask_class));
    // llc gives both halves of the second operand the class of its high half.
    let second_class = out.class_of(b.reg()).and_then(|class| class.part(sub::sub1));
    let [lows, highs] =
        [sub::sub0, sub::sub1].map(|index| [out.half(a, index, None), out.half(b, index, second_class)]);
    let (first, second) =
        if adds { (op::V_ADD_CO_U32_e64, op::V_ADDC_U32_e64) } else { (op::V_SUB_CO_U32_e64, op::V_SUBB_U32_e64) };
    let first = out.add(build(first).def(low).def(carry).ops(lows).imm(0));
    let second = out.add(build(second).def(high).dead_def(carry_out).ops(highs).killed(carry).imm(0));
    out.join(result, low, high);
    legalize(out, first)?;
    legalize(out, second)
}

/// From gfx10 on, an add with a carry out has only the long encoding.
pub(super) fn vector_with_carry(out: &mut Emitter) -> Result<()> {
    let short = out[out.origin].opcode();
    let long = if out.st().has_encoding(short) { None } else { forms::e64(short) };
    let new = build(long.unwrap_or(short)).def(out.source(0).reg()).when(long.is_some(), |new| new.def(out.wave().vcc));
    let new = out.add(new.op(out.source(1)).op(out.source(2)).when(long.is_some(), |new| new.imm(0)));
    legalize(out, new)
}

pub(super) fn select_64(out: &mut Emitter) {
    let (results, [mask]) = (out.new_regs::<2>(class::VGPR_32), out.new_regs(out.wave().mask_class));
    let halves = out.paired_halves([out.source(1), out.source(2)]);
    out.put(op::COPY, mask, ops![out.source(3).reg()]);
    for (result, [if_clear, if_set]) in results.into_iter().zip(halves) {
        out.put(op::V_CNDMASK_B32_e64, result, ops![0, if_clear, 0, if_set, mask]);
    }
    out.join(out.source(0).reg(), results[0], results[1]);
}
