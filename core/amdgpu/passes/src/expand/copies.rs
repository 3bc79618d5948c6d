//! The instructions that copy one physical register to another.
//!
//! ```text
//! $vgpr0_vgpr1 = COPY $sgpr2_sgpr3   =>   $vgpr0 = V_MOV_B32_e32 $sgpr2
//!                                         $vgpr1 = V_MOV_B32_e32 $sgpr3
//! ```

use amdgpu_facts::op::*;

use super::through_vgpr::{self, Dword};
use crate::prelude::*;
use amdgpu::regs::channels;

/// Source modifiers of a packed move: which half of a source goes to the low half of the result, and which to the high.
pub const LOW_HALF: i64 = 8;
pub const HIGH_HALF: i64 = 12;

/// SDWA's names for the 16-bit halves, and for keeping the rest of the result.
const SDWA_HALVES: [i64; 2] = [4, 5];
const SDWA_PRESERVE: i64 = 2;

pub fn packed_move(to: Reg, from: Operand, second_half: i64) -> NewInst {
    build(V_PK_MOV_B32).def(to).ops(ops![LOW_HALF, from, second_half, from, 0, 0, 0, 0, 0])
}

fn illegal(out: &Emitter, message: &str) -> Error {
    Error::input(message).on(out.origin)
}

fn to_scalar(out: &Emitter) -> Error {
    illegal(out, "illegal VGPR to SGPR copy")
        .with_help("an SGPR holds one value for all lanes; V_READFIRSTLANE_B32 takes that of the first")
}

fn without_class(out: &Emitter, reg: Reg) -> Error {
    match facts().class_contains(class::SGPR_HI16, reg) {
        true => illegal(out, "the high half of an SGPR cannot be copied, and llc 22 crashes on it")
            .with_help("only VGPRs have halves of their own; -mattr=-real-true16 makes no such copy"),
        false => illegal(out, "this register cannot be copied"),
    }
}

/// Copies `from` to `to`.
pub fn copy(out: &mut Emitter, mut to: Reg, mut from: Reg, is_kill: bool) -> Result<()> {
    let class_of = |reg: Reg| facts().base_class(reg).ok_or_else(|| without_class(out, reg));
    let (mut class, mut source_class) = (class_of(to)?, class_of(from)?);
    if (class.bits() == 16) != (source_class.bits() == 16) {
        let wide = if class.bits() == 32 { &mut to } else { &mut from };
        *wide = wide.sub(sub::lo16);
        (class, source_class) = (class_of(to)?, class_of(from)?);
        if to == from {
            out.put_bare(BUNDLE, []);
            return Ok(());
        }
    }
    let source = from.with(RegFlags::KILL.when(is_kill));
    match class {
        class::SReg_32 | class::SReg_32_XM0 | class::SReg_64 => {
            let (wave, sources) = match class {
                class::SReg_64 => (&Wave::OF_64, class::SReg_64_Encodable),
                _ => (&Wave::OF_32, class::SReg_32),
            };
            match from {
                reg::SCC => out.put(wave.cselect, to, ops![1, 0]),
                _ if sources.contains(from) => out.put(wave.mov, to, [source]),
                _ if to == wave.vcc => out.put_bare(V_CMP_NE_U32_e32, ops![0, source]),
                _ => return Err(to_scalar(out)),
            };
        }
        _ if to == reg::SCC => {
            out.put_bare(if class::SReg_64.contains(from) { S_CMP_LG_U64 } else { S_CMP_LG_U32 }, ops![source, 0]);
        }
        class::AGPR_32 if needs_helper(out, class, source_class) => {
            let overlaps = facts().overlap(to, from);
            through_vgpr::copy(out, Dword { to, from, is_kill, overlaps, whole_result: None, whole_source: None });
        }
        class::VGPR_32 | class::AGPR_32 => _ = out.put(dword_move(out, class, source_class)?, to, [source]),
        _ if class.bits() == 16 => copy_half(out, to, from, is_kill)?,
        _ if class.is_sgpr() && !source_class.is_sgpr() => return Err(to_scalar(out)),
        _ if source_class.bits() < class.bits() => return Err(illegal(out, "the source of this copy is too narrow")),
        _ => copy_tuple(out, to, from, is_kill, [class, source_class])?,
    }
    Ok(())
}

fn needs_helper(out: &Emitter, to: RegClass, from: RegClass) -> bool {
    to.is_agpr() && !from.has_vgprs() && out.st().reaches_agprs_through_vgprs()
}

fn dword_move(out: &Emitter, to: RegClass, from: RegClass) -> Result<Opcode> {
    Ok(match (to.is_agpr(), from.is_agpr()) {
        (true, _) if !out.st().has_agprs() => return Err(illegal(out, "this CPU has no AGPRs")),
        (true, true) => V_ACCVGPR_MOV_B32,
        (true, false) => V_ACCVGPR_WRITE_B32_e64,
        (false, true) => V_ACCVGPR_READ_B32_e64,
        (false, false) => V_MOV_B32_e32,
    })
}

fn copy_half(out: &mut Emitter, to: Reg, from: Reg, is_kill: bool) -> Result<()> {
    let (whole_to, whole_from, st) = (to.whole_dword(), from.whole_dword(), out.st());
    let (is_scalar, uses_high) = (class::SReg_LO16.contains(from), to.is_hi16() || from.is_hi16());
    if class::SReg_LO16.contains(to) {
        return if is_scalar { copy(out, whole_to, whole_from, is_kill) } else { Err(to_scalar(out)) };
    }
    if [to, from].iter().any(|&reg| class::AGPR_LO16.contains(reg)) {
        return if uses_high {
            Err(illegal(out, "Cannot use hi16 subreg with an AGPR!"))
        } else {
            copy(out, whole_to, whole_from, is_kill)
        };
    }
    if st.uses_real_true16() {
        let (source, short) = (if is_scalar { whole_from } else { from }, class::VGPR_16_Lo128);
        match short.contains(to) && (is_scalar || short.contains(from)) {
            true => out.put(V_MOV_B16_t16_e32, to, ops![source]),
            false => out.put(V_MOV_B16_t16_e64, to, ops![0, source, 0]),
        };
    } else if is_scalar && !st.has(Feature::SdwaScalar) {
        if uses_high {
            return Err(illegal(out, "Cannot use hi16 subreg on VI!"));
        }
        copy(out, whole_to, whole_from, is_kill)?;
    } else {
        let [result_half, source_half] = [to, from].map(|reg| SDWA_HALVES[usize::from(reg.is_hi16())]);
        let inst = out.put(V_MOV_B32_sdwa, whole_to, ops![0, whole_from, 0, result_half, SDWA_PRESERVE, source_half]);
        let rest = out.add_operand(inst, whole_to.with(RegFlags::IMPLICIT | RegFlags::UNDEF));
        out.tie(inst, 0, rest.index);
    }
    Ok(())
}

fn copy_tuple(
    out: &mut Emitter,
    to: Reg,
    from: Reg,
    is_kill: bool,
    [class, source_class]: [RegClass; 2],
) -> Result<()> {
    let (st, dwords) = (out.st(), class.bits() / 32);
    let is_pairable = dwords % 2 == 0 && class.has_vgprs() && (source_class == class || source_class.is_sgpr());
    let pair_move = match is_pairable && out.is_aligned_class(class) {
        true if st.has_mov_b64() => Some(V_MOV_B64_e32),
        true if st.has_pk_mov_b32() => Some(V_PK_MOV_B32),
        _ => None,
    };
    if dwords == 2 && pair_move == Some(V_MOV_B64_e32) {
        out.put(V_MOV_B64_e32, to, [from.with(RegFlags::KILL.when(is_kill))]);
        return Ok(());
    }
    if dwords == 2 && pair_move == Some(V_PK_MOV_B32) {
        let whole_source = from.with(RegFlags::IMPLICIT | RegFlags::KILL.when(is_kill));
        out.add(packed_move(to, from.into(), HIGH_HALF).op(whole_source));
        return Ok(());
    }

    let mut steps = Vec::new();
    let mut next = 0;
    while next < dwords {
        let is_even = |tuple: Reg| (tuple.hw_index() + next).is_multiple_of(2);
        let (opcode, width) = match pair_move {
            _ if class.is_sgpr() && is_even(to) && is_even(from) && next + 1 < dwords => (S_MOV_B64, 2),
            _ if class.is_sgpr() => (S_MOV_B32, 1),
            Some(opcode) => (opcode, 2),
            None => (dword_move(out, class, source_class)?, 1),
        };
        steps.push((opcode, channels(next, width)));
        next += width;
    }
    // Where the two overlap, each part must be read before it is overwritten.
    if to.hw_index() > from.hw_index() {
        steps.reverse();
    }
    let ends_life = is_kill && !facts().overlap(to, from);
    for (position, &(opcode, part)) in steps.iter().enumerate() {
        let (is_last, source) = (position + 1 == steps.len(), Operand::from(from.sub(part)));
        let whole_source = from.with(RegFlags::IMPLICIT | RegFlags::KILL.when(ends_life && is_last));
        let whole_result = (position == 0).then(|| to.with(RegFlags::IMPLICIT_DEF));
        if needs_helper(out, class, source_class) {
            let (overlaps, whole_source) = (facts().overlap(to, from), Some(whole_source));
            let (to, from, is_kill) = (to.sub(part), from.sub(part), ends_life && is_last);
            through_vgpr::copy(out, Dword { to, from, is_kill, overlaps, whole_result, whole_source });
            continue;
        }
        let plain = build(opcode).def(to.sub(part)).op(source);
        out.add(match opcode {
            V_PK_MOV_B32 => packed_move(to.sub(part), source, HIGH_HALF).op(whole_source).ops(whole_result),
            S_MOV_B32 | S_MOV_B64 => plain.op(whole_source).ops(whole_result),
            _ => plain.ops(whole_result).op(whole_source),
        });
    }
    Ok(())
}
