//! Reductions over the active lanes of a wave.

use super::{arithmetic, insert_loop, no_expansion};
use crate::prelude::*;

const QUIET_NAN: i64 = 0x7fc0_0000;

/// The instruction that combines two values, or for 64-bit extremes compares them, and the value that changes nothing.
fn step_and_identity(pseudo: Opcode) -> Option<(Opcode, i64)> {
    use op::*;
    Some(match pseudo {
        WAVE_REDUCE_UMIN_PSEUDO_U32 => (S_MIN_U32, 0xffff_ffff),
        WAVE_REDUCE_MIN_PSEUDO_I32 => (S_MIN_I32, 0x7fff_ffff),
        WAVE_REDUCE_UMAX_PSEUDO_U32 => (S_MAX_U32, 0),
        WAVE_REDUCE_MAX_PSEUDO_I32 => (S_MAX_I32, 0x8000_0000),
        WAVE_REDUCE_ADD_PSEUDO_I32 => (S_ADD_I32, 0),
        WAVE_REDUCE_SUB_PSEUDO_I32 => (S_SUB_I32, 0),
        WAVE_REDUCE_AND_PSEUDO_B32 => (S_AND_B32, 0xffff_ffff),
        WAVE_REDUCE_OR_PSEUDO_B32 => (S_OR_B32, 0),
        WAVE_REDUCE_XOR_PSEUDO_B32 => (S_XOR_B32, 0),
        WAVE_REDUCE_FMIN_PSEUDO_F32 => (V_MIN_F32_e64, QUIET_NAN),
        WAVE_REDUCE_FMAX_PSEUDO_F32 => (V_MAX_F32_e64, QUIET_NAN),
        WAVE_REDUCE_FADD_PSEUDO_F32 => (V_ADD_F32_e64, 0x8000_0000),
        WAVE_REDUCE_FSUB_PSEUDO_F32 => (V_SUB_F32_e64, 0),
        WAVE_REDUCE_UMIN_PSEUDO_U64 => (V_CMP_LT_U64_e64, -1),
        WAVE_REDUCE_MIN_PSEUDO_I64 => (V_CMP_LT_I64_e64, i64::MAX),
        WAVE_REDUCE_UMAX_PSEUDO_U64 => (V_CMP_GT_U64_e64, 0),
        WAVE_REDUCE_MAX_PSEUDO_I64 => (V_CMP_GT_I64_e64, i64::MIN),
        WAVE_REDUCE_ADD_PSEUDO_U64 => (S_ADD_U64_PSEUDO, 0),
        WAVE_REDUCE_SUB_PSEUDO_U64 => (S_SUB_U64_PSEUDO, 0),
        WAVE_REDUCE_AND_PSEUDO_B64 => (S_AND_B64, -1),
        WAVE_REDUCE_OR_PSEUDO_B64 => (S_OR_B64, 0),
        WAVE_REDUCE_XOR_PSEUDO_B64 => (S_XOR_B64, 0),
        _ => return None,
    })
}

pub(super) fn expand(out: &mut Emitter) -> Result<()> {
    let data = &out[out.origin];
    let (step, identity) = step_and_identity(data.opcode()).ok_or_else(|| no_expansion(out, out.origin))?;
    let is_wide = data.name().ends_with("64");
    if out.is_sgpr(out.source(1).reg()) {
        of_uniform_value(out, step, is_wide)
    } else {
        lane_by_lane(out, step, identity, is_wide)
    }
    Ok(())
}

/// When all lanes hold the same value, only their number matters, if that.
fn of_uniform_value(out: &mut Emitter, step: Opcode, is_wide: bool) {
    use op::*;
    let (wave, result, value) = (out.wave(), out.source(0).reg(), out.source(1).reg());
    if !matches!(
        step,
        S_XOR_B32
            | S_XOR_B64
            | S_ADD_I32
            | S_SUB_I32
            | S_ADD_U64_PSEUDO
            | S_SUB_U64_PSEUDO
            | V_ADD_F32_e64
            | V_SUB_F32_e64
    ) {
        out.put(if is_wide { S_MOV_B64 } else { S_MOV_B32 }, result, ops![value]);
        return;
    }
    let active = out.value(wave.mask_class, wave.mov, ops![wave.exec]);
    let mut count =
        out.value(class::SReg_32, if wave.size == 32 { S_BCNT1_I32_B32 } else { S_BCNT1_I32_B64 }, ops![active]);
    if matches!(step, S_XOR_B32 | S_XOR_B64) {
        let parity = out.new_reg(class::SReg_32);
        out.put_ignoring_scc(S_AND_B32, parity, ops![std::mem::replace(&mut count, parity), 1]);
    }
    match step {
        S_XOR_B32 | S_ADD_I32 => _ = out.put(S_MUL_I32, result, ops![value, count]),
        S_SUB_I32 => {
            let negated = out.value(out.class(result), S_SUB_I32, ops![0, value]);
            out.put(S_MUL_I32, result, ops![negated, count]);
        }
        S_XOR_B64 => {
            let (products, halves) = (out.new_regs::<2>(class::SReg_32), out.halves(out.source(1)));
            products
                .into_iter()
                .zip(halves)
                .for_each(|(product, half)| _ = out.put(S_MUL_I32, product, ops![half, count]));
            out.join(result, products[0], products[1]);
        }
        V_ADD_F32_e64 | V_SUB_F32_e64 => {
            let factor = out.value(class::VGPR_32, V_CVT_F32_I32_e64, ops![count, 0, 0]);
            let product = out.value(
                class::VGPR_32,
                V_MUL_F32_e64,
                ops![i64::from(step == V_SUB_F32_e64), value, 0, factor, 0, 0],
            );
            out.put(V_READFIRSTLANE_B32, result, ops![product]);
        }
        _ => multiply_wide(out, count, step == S_SUB_U64_PSEUDO),
    }
}

fn multiply_wide(out: &mut Emitter, count: Reg, negates: bool) {
    let [low, high, cross_high, cross_low, carry, partial, negated, sign] = out.new_regs(class::SReg_32);
    let [value_low, value_high] = out.halves(out.source(1));
    if negates {
        out.put_ignoring_scc(op::S_SUB_I32, negated, ops![0, count]);
        out.put_ignoring_scc(op::S_ASHR_I32, sign, ops![negated, 31]);
        out.put(op::S_MUL_I32, cross_low, ops![value_low, sign]);
    }
    let factor = if negates { negated } else { count };
    out.put(op::S_MUL_I32, low, ops![value_low, factor]);
    out.put(op::S_MUL_HI_U32, carry, ops![value_low, factor]);
    out.put(op::S_MUL_I32, cross_high, ops![value_high, factor]);
    out.put_ignoring_scc(op::S_ADD_U32, if negates { partial } else { high }, ops![carry, cross_high]);
    if negates {
        out.put_ignoring_scc(op::S_ADD_U32, high, ops![partial, cross_low]);
    }
    out.join(out.source(0).reg(), low, high);
}

/// The registers of the loop that takes one active lane at a time.
struct Turn {
    result: Reg,
    so_far: Reg,
    lanes_left: Reg,
    lane: Reg,
}

fn lane_by_lane(out: &mut Emitter, step: Opcode, identity: i64, is_wide: bool) {
    let (wave, inst, block, result) = (out.wave(), out.origin, out.at.block, out.source(0).reg());
    let (body, _) = insert_loop(out, inst);
    let (class, mask) = (out.class(result), wave.mask_class);
    let [active, initial, so_far, lanes_left, lanes_after, lane, value] =
        [mask, class, class, mask, mask, class::SReg_32, class].map(|class| out.new_reg(class));
    out.at = out.end(block);
    out.put(wave.mov, active, ops![wave.exec]);
    out.put(if is_wide { op::S_MOV_B64_IMM_PSEUDO } else { op::S_MOV_B32 }, initial, ops![identity]);
    out.put_bare(op::S_BRANCH, ops![body]);

    let [find, clear, test] = match wave.size {
        32 => [op::S_FF1_I32_B32, op::S_BITSET0_B32, op::S_CMP_LG_U32],
        _ => [op::S_FF1_I32_B64, op::S_BITSET0_B64, op::S_CMP_LG_U64],
    };
    out.at = out.end(body);
    out.put(op::PHI, so_far, ops![initial, block, result, body]);
    out.put(op::PHI, lanes_left, ops![active, block, lanes_after, body]);
    let search = out.put(find, lane, ops![lanes_left]);
    let turn = Turn { result, so_far, lanes_left, lane };
    if is_wide {
        turn.combine_wide(out, step, search)
    } else {
        turn.combine(out, step, value)
    }
    out.put(clear, lanes_after, ops![lane, lanes_left]);
    out.put_bare(test, ops![lanes_after, 0]);
    out.put_bare(op::S_CBRANCH_SCC1, ops![body]);
}

impl Turn {
    fn combine(&self, out: &mut Emitter, step: Opcode, value: Reg) {
        let source = out.source(1).reg();
        out.put(op::V_READLANE_B32, value, ops![source, self.lane]);
        if step.is_salu() {
            out.put(step, self.result, ops![self.so_far, value]);
            return;
        }
        let in_vgpr = out.value(out.class(source), op::V_MOV_B32_e32, ops![value]);
        let combined = out.value(out.class(source), step, ops![0, self.so_far, 0, in_vgpr, 0, 0]);
        out.put(op::V_READFIRSTLANE_B32, self.result, ops![combined]);
    }

    /// The copies that take values apart go before `search`.
    fn combine_wide(&self, out: &mut Emitter, step: Opcode, search: Inst) {
        let (wave, origin) = (out.wave(), out.origin);
        let (dwords, value, source) =
            (out.new_regs::<2>(class::SReg_32_XM0), out.new_reg(class::SReg_64), out.source(1));
        let halves = out.emitter_at(search, origin).halves(source);
        dwords
            .into_iter()
            .zip(halves)
            .for_each(|(dword, half)| _ = out.put(op::V_READLANE_B32, dword, ops![half, self.lane]));
        out.join(value, dwords[0], dwords[1]);
        match step {
            op::S_ADD_U64_PSEUDO | op::S_SUB_U64_PSEUDO => {
                arithmetic::scalar_64(out, step == op::S_ADD_U64_PSEUDO, self.result, ops![self.so_far, value]);
            }
            _ if step.is_salu() => _ = out.put_ignoring_scc(step, self.result, ops![self.so_far, value]),
            _ => {
                let ([is_better, counts], [best]) =
                    (out.new_regs(wave.mask_class), out.new_regs(out.vgpr_pair_class()));
                let mut above = out.emitter_at(search, origin);
                let [low, high] =
                    [sub::sub0, sub::sub1].map(|index| above.half(self.so_far.into(), index, Some(class::VGPR_32)));
                out.join(best, low, high);
                out.put(step, is_better, ops![value, best]);
                out.put(wave.and, counts, ops![is_better, self.lanes_left]);
                out.put(op::S_CSELECT_B64, self.result, ops![value, self.so_far]);
            }
        }
    }
}
