//! A lane of a vector that an SGPR chooses at run time. The index goes in M0, or to the index mode.

use amdgpu_passes::ssa::finalize_isel::indexed_opcode;

use super::addresses::register_and_constant;
use super::prelude::*;
use super::shapes::piece;

/// Gives the registers their classes. Returns the index less any constant, and the lane that this constant names.
fn prepare(s: &mut Site, values: &[Reg], vector: Reg, lane_bits: u32, index: Reg) -> Option<(Reg, SubReg)> {
    need!(s.is_on(SGPR, index));
    values.iter().try_for_each(|&reg| s.narrow_to_bank(reg))?;
    s.narrow(index, class::SReg_32)?;
    let is_indexable =
        if s.is_on(SGPR, vector) { matches!(lane_bits, 32 | 64) } else { s.is_on(VGPR, vector) && lane_bits == 32 };
    need!(is_indexable);
    match register_and_constant(s, index, false) {
        (base, first) if first < s.bits(vector) / lane_bits => {
            Some((base.unwrap_or(index), piece(first as usize, lane_bits)?))
        }
        _ => Some((index, piece(0, lane_bits)?)),
    }
}

fn uses_index_mode(s: &Site, vector: Reg) -> bool {
    s.is_on(VGPR, vector) && s.st().uses_index_mode(&s.options)
}

pub(super) fn read_any_lane(s: &mut Site) -> Option<()> {
    let [result, vector, index] = s.regs();
    let (index, first) = prepare(s, &[vector, result], vector, s.bits(result), index)?;
    if uses_index_mode(s, vector) {
        let opcode = indexed_opcode("V", "READ_GPR_IDX", 32, s.bits(vector))?;
        s.put(opcode, result, ops![vector, index, first]);
        return Some(());
    }
    let opcode = match s.bits(result) {
        _ if s.is_on(VGPR, vector) => V_MOVRELS_B32_e32,
        64 => S_MOVRELS_B64,
        _ => S_MOVRELS_B32,
    };
    s.copy(reg::M0, index);
    s.add(build(opcode).def(result).reg(vector.part(first)).implicit_use(vector));
    Some(())
}

pub(super) fn write_any_lane(s: &mut Site) -> Option<()> {
    let [result, vector, lane, index] = s.regs();
    let (index, first) = prepare(s, &[vector, result, lane], vector, s.bits(lane), index)?;
    if uses_index_mode(s, vector) {
        let opcode = indexed_opcode("V", "WRITE_GPR_IDX", 32, s.bits(vector))?;
        s.put(opcode, result, ops![vector, lane, index, first]);
        return Some(());
    }
    let opcode =
        indexed_opcode(if s.is_on(SGPR, vector) { "S" } else { "V" }, "WRITE_MOVREL", s.bits(lane), s.bits(vector))?;
    s.copy(reg::M0, index);
    s.put(opcode, result, ops![vector, lane, first]);
    Some(())
}
