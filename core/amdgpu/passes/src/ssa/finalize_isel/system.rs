//! Pseudos for hardware registers, waits and status results.

use super::insert_loop;
use crate::prelude::*;
use amdgpu::inst::HwReg;
use amdgpu::regs::channels;

/// A bit of the trap status.
const MEMORY_VIOLATION: HwReg = HwReg::whole(3).bits(8, 1);
const ROUND_BITS: u32 = 0x0f;
const DENORMAL_BITS: u32 = 0xf0;

/// If the high half changes between its two reads, the low half has just wrapped, and 0 will do for it.
pub(super) fn read_cycle_counter(out: &mut Emitter) {
    let [before, low, after] = [HwReg::CYCLES_HIGH, HwReg::CYCLES_LOW, HwReg::CYCLES_HIGH]
        .map(|half| out.value(class::SReg_32, op::S_GETREG_B32, ops![half.encode()]));
    out.put_bare(op::S_CMP_EQ_U32, ops![before, after]);
    let low = out.value(class::SReg_32, op::S_CSELECT_B32, ops![low, 0]);
    out.put_bare(op::REG_SEQUENCE, ops![out.source(0), low, sub::sub0, after, sub::sub1]);
}

/// A write of only the floating-point mode has no other side effect, and a constant one may have its own instruction.
pub(super) fn specialize_mode_write(func: &mut Function, inst: Inst) {
    let field = HwReg::decode(func[inst].op(1).imm());
    let written = field.mask();
    if field.id != HwReg::MODE.id || written & !(ROUND_BITS | DENORMAL_BITS) != 0 {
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

/// Where the hardware does not repeat a global wave sync that was cut short, a loop does.
pub(super) fn retry_until_done(func: &mut Function, inst: Inst) {
    if let Some(data) = func.named(inst, Name::Data0) {
        func.set_kill(data, false);
    }
    let (body, _) = insert_loop(func, inst);
    let out = &mut func.emitter_at(func.end(body), inst);
    out.put_bare(op::S_SETREG_IMM32_B32, ops![0, MEMORY_VIOLATION.encode()]);
    let end = out.at;
    out.move_to(end, inst);
    wait_after(out, inst);
    let failed = out.value(class::SReg_32_XM0, op::S_GETREG_B32, ops![MEMORY_VIOLATION.encode()]);
    out.put_bare(op::S_CMP_LG_U32, ops![failed.killed(), 0]);
    out.put_bare(op::S_CBRANCH_SCC1, ops![body]);
    func.did(&[inst], || "put in a loop: this CPU does not repeat it after a memory violation".to_owned());
}

/// A load that also returns a status writes only part of its result when it fails, so the result starts as zeros.
pub(super) fn clear_status_result(func: &mut Function, inst: Inst) {
    let Some(result) = func.named(inst, Name::Vdata).filter(|_| !func[inst].may_store()) else { return };
    let Some(class) = func.class_at(result) else { return };
    let data = &func[inst];
    let dwords = if data.is_image() && data.named_imm(Name::Tfe) | data.named_imm(Name::Lwe) != 0 {
        let components =
            if data.family().contains(Family::GATHER4) { 4 } else { data.named_imm(Name::Dmask).count_ones() };
        let is_packed = data.named_imm(Name::D16) != 0 && !func.st().has(Feature::UnpackedD16Vmem);
        1 + if is_packed { components.div_ceil(2) } else { components }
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
