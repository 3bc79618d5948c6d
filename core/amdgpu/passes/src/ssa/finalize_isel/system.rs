//! Pseudos for hardware registers, traps and waits.

use crate::prelude::*;
use amdgpu::regs::channels;

const MODE_REGISTER: i64 = 1;
/// `S_GETREG_B32` operands for all 32 bits of the two halves of the cycle counter.
const CYCLES_LOW: i64 = 31 << 11 | 29;
const CYCLES_HIGH: i64 = 31 << 11 | 30;
const ROUND_BITS: u32 = 0x0f;
const DENORMAL_BITS: u32 = 0xf0;

/// If the high half changes between its two reads, the low half has just wrapped, and 0 will do for it.
pub(super) fn read_cycle_counter(out: &mut Emitter) {
    let [before, low, after] =
        [CYCLES_HIGH, CYCLES_LOW, CYCLES_HIGH].map(|half| out.value(class::SReg_32, op::S_GETREG_B32, ops![half]));
    out.put_bare(op::S_CMP_EQ_U32, ops![before, after]);
    let low = out.value(class::SReg_32, op::S_CSELECT_B32, ops![low, 0]);
    out.put_bare(op::REG_SEQUENCE, ops![out.source(0), low, sub::sub0, after, sub::sub1]);
}

/// A write of only the floating-point mode has no other side effect, and a constant one may have its own instruction.
pub(super) fn specialize_mode_write(func: &mut Function, inst: Inst) {
    let field = func[inst].op(1).imm();
    let written = (u32::MAX >> (31 - (field >> 11 & 31))) << (field >> 6 & 31);
    if field & 63 != MODE_REGISTER || written & !(ROUND_BITS | DENORMAL_BITS) != 0 {
        return;
    }
    let opcodes: &[Opcode] = match written {
        ROUND_BITS => &[op::S_ROUND_MODE],
        DENORMAL_BITS => &[op::S_DENORM_MODE],
        0xff => &[op::S_ROUND_MODE, op::S_DENORM_MODE],
        _ => &[],
    };
    let constant = func
        .def_of(func[inst].op(0).reg())
        .filter(|&def| func[def].is_move_imm())
        .and_then(|def| func[def].op(1).as_imm());
    let Some(constant) = constant.filter(|_| !opcodes.is_empty() && func.st().has_denorm_mode_inst()) else {
        return func.set_opcode(inst, op::S_SETREG_B32_mode);
    };
    for (position, &opcode) in opcodes.iter().enumerate() {
        func.emit_for(inst, build(opcode).imm(constant >> (4 * position) & 0xf));
    }
    func.erase(inst);
}

/// `S_ENDPGM` is a terminator, so in the middle of a block it gets one of its own, for any active lane to go to.
pub(super) fn end_program(func: &mut Function, inst: Inst) {
    let block = func.block_of(inst);
    if func[block].succs().is_empty() && func.next(inst).is_none() {
        func.set_opcode(inst, op::S_ENDPGM);
        func.add_operand(inst, 0);
        return;
    }
    if func.next(inst).is_some() {
        func.split_block(func.after(inst));
    }
    let end = func.new_block_before(None, None);
    func.emit(func.end(end), build(op::S_ENDPGM).imm(0).derived_from(inst));
    func.emit_for(inst, build(op::S_CBRANCH_EXECNZ).block(end));
    func.add_edge(block, end);
    func.erase(inst);
}

pub(super) fn pass_original_exec(func: &mut Function, exit: Inst) -> Result<()> {
    let original = func[crate::frame::whole_wave_setup(func).map_err(|error| error.on(exit))?].op(0).reg();
    func.clear_kills(original);
    func.set_reg(exit.op(0), original);
    Ok(())
}

/// A global wave sync must be followed at once by a full wait, so the two become a bundle.
pub(super) fn wait_after(func: &mut Function, inst: Inst) {
    let after = func.after(inst);
    func.emit(after, build(op::S_WAITCNT).imm(0).derived_from(inst));
    func.make_bundle(inst, after);
}

/// A load that also returns a status writes only part of its result when it fails, so the result starts as zeros.
pub(super) fn clear_status_result(func: &mut Function, inst: Inst) {
    let Some(result) = func.named(inst, Name::Vdata).filter(|_| !func[inst].may_store()) else { return };
    let Some(class) = func.class_at(result) else { return };
    let data = &func[inst];
    let dwords = if data.is_image() && data.named_imm(Name::Tfe) | data.named_imm(Name::Lwe) != 0 {
        let components =
            if data.family().contains(Family::GATHER4) { 4 } else { data.named_imm(Name::Dmask).count_ones() };
        1 + if data.named_imm(Name::D16) != 0 { components.div_ceil(2) } else { components }
    } else if data.is_mubuf() && data.traits().contains(OpTraits::BUFFER_TFE) {
        class.bits() / 32
    } else {
        return;
    };
    if dwords > class.bits() / 32 {
        return;
    }
    let first = if func.st().has(Feature::EnablePrtStrictNull) { 0 } else { dwords - 1 };
    let mut initial = func.new_reg_like(func[result].reg());
    let out = &mut func.emitter(inst);
    out.put(op::IMPLICIT_DEF, initial, []);
    for dword in first..dwords {
        let (next, zero) = (out.new_reg(class), out.value(class::VGPR_32, op::V_MOV_B32_e32, ops![0]));
        out.put(op::INSERT_SUBREG, next, ops![std::mem::replace(&mut initial, next), zero, channels(dword, 1)]);
    }
    let tied = func.add_implicit_use(inst, initial);
    func.tie(inst, result.index, tied.index);
}
