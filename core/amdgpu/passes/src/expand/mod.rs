//! Replaces the pseudo instructions that allocation needed by real ones.
//!
//! ```text
//! $vgpr0 = COPY $sgpr0   =>   $vgpr0 = V_MOV_B32_e32 $sgpr0
//! SI_RETURN                   S_SETPC_B64_return undef $sgpr30_sgpr31
//! ```

pub mod copies;
mod through_vgpr;
pub mod wide_moves;

use amdgpu_facts::op::*;

use crate::prelude::*;
use amdgpu::regs::RETURN_ADDRESS;

/// The operands that `S_SET_GPR_IDX_ON` can index.
const INDEX_SOURCE: i64 = 1;
const INDEX_RESULT: i64 = 8;

pub static PASS: Pass = Pass {
    name: "postrapseudos",
    new_name: "post-ra-pseudos",
    title: "Post-RA pseudo instruction expansion pass",
    sentence: "Replaces copies and other pseudo instructions by real ones.",
    group: Group::Late,
    run: |func, _| {
        let pseudos: Vec<Inst> = func.body().filter(|&inst| func[inst].is_pseudo()).collect();
        pseudos.into_iter().try_for_each(|inst| expand(func, inst))
    },
    ..Pass::BASE
};

/// `$vgpr0 = COPY $vgpr1` gains `implicit $exec`.
pub static MARK_VECTOR_COPIES: Pass = Pass {
    name: "si-fix-vgpr-copies",
    title: "SI Fix VGPR copies",
    sentence: "Makes each copy to a vector register read EXEC, so that it is not moved across a change of lanes.",
    group: Group::RegAlloc,
    keeps: Keeps::All,
    run: |func, _| {
        let lacks_exec =
            |data: &InstData| data.is_copy() && !func.is_sgpr(data.op(0).reg()) && !data.reads_reg(reg::EXEC);
        for copy in func.body().filter(|&inst| lacks_exec(&func[inst])).collect::<Vec<_>>() {
            func.add_implicit_use(copy, reg::EXEC);
        }
        Ok(())
    },
    ..Pass::BASE
};

/// The real instruction that has the same operands.
fn real_twin(func: &Function, inst: Inst) -> Option<Opcode> {
    Some(match func[inst].opcode() {
        SI_SPILL_S32_TO_VGPR => V_WRITELANE_B32,
        SI_RESTORE_S32_FROM_VGPR => V_READLANE_B32,
        AV_MOV_B32_IMM_PSEUDO if func.is_agpr(func[inst].op(0).reg()) => V_ACCVGPR_WRITE_B32_e64,
        AV_MOV_B32_IMM_PSEUDO => V_MOV_B32_e32,
        ENTER_STRICT_WWM => func.wave().or_save_exec,
        EXIT_STRICT_WWM | EXIT_STRICT_WQM => func.wave().mov,
        S_MUL_U64_U32_PSEUDO | S_MUL_I64_I32_PSEUDO => S_MUL_U64,
        opcode => Wave::without_terminator(opcode)?,
    })
}

fn expand(func: &mut Function, inst: Inst) -> Result<()> {
    if let Some(real) = real_twin(func, inst) {
        func.set_opcode(inst, real);
        return Ok(());
    }
    let (opcode, wave, result) = (func[inst].opcode(), func.wave(), func[inst].op(0).reg());
    let out = &mut func.emitter(inst);
    match opcode {
        COPY => return lower_copy(out),
        SUBREG_TO_REG => return lower_widening(out),
        INSERT_SUBREG | EXTRACT_SUBREG => {
            return Err(Error::crash("this should be gone after two-address form").on(inst));
        }
        AV_MOV_B64_IMM_PSEUDO | V_MOV_B64_PSEUDO | S_MOV_B64_IMM_PSEUDO => wide_moves::expand(func, inst),
        V_MOV_B64_DPP_PSEUDO => _ = wide_moves::expand_dpp(func, inst),
        V_SET_INACTIVE_B32 => {
            out.put(V_CNDMASK_B32_e64, result, [3, 4, 1, 2, 5].map(|index| out.source(index)));
            func.erase(inst);
        }
        ENTER_STRICT_WQM => {
            out.put(wave.mov, result, ops![wave.exec]);
            out.put(wave.wqm, wave.exec, ops![wave.exec]);
            func.erase(inst);
        }
        SI_RETURN => {
            let jump = out.put_bare(S_SETPC_B64_return, [RETURN_ADDRESS.with(RegFlags::UNDEF)]);
            func.copy_implicit_operands(jump, inst);
            func.erase(inst);
        }
        S_GETPC_B64_pseudo => {
            func.set_opcode(inst, S_GETPC_B64);
            sign_extend_counter(&mut func.emitter_at(func.after(inst), inst), result);
        }
        SI_PC_ADD_REL_OFFSET => relative_address(out, result),
        SI_PC_ADD_REL_OFFSET64 => {
            let first = out.put(S_GETPC_B64, result, []);
            out.put(S_ADD_U64, result, ops![result, moved_by(out.source(1), 4)]);
            seal(out, first);
        }
        V_MAX_BF16_PSEUDO_e64 => widen_to_packed(func, inst),
        _ if out[inst].name().contains("_INDIRECT_REG_") => indexed_access(out, result),
        _ => {}
    }
    Ok(())
}

fn allocated(out: &Emitter, operand: Operand) -> Result<Reg> {
    let error = || Error::crash("this register has not been allocated yet").on(out.origin);
    operand.as_reg().filter(|reg| reg.is_phys()).ok_or_else(error)
}

fn lower_copy(out: &mut Emitter) -> Result<()> {
    let (copy, result, source) = (out.origin, out.source(0), out.source(1));
    let extras = out[copy].operands().get(2..).unwrap_or(&[]).to_vec();
    let is_idle = result.reg() == source.reg();
    // What it says about liveness must stay, even if it moves nothing.
    if out[copy].all_defs_dead() || source.is_undef() || is_idle && !extras.is_empty() {
        out.set_opcode(copy, KILL);
        return Ok(());
    }
    if !is_idle {
        copies::copy(out, allocated(out, result)?, allocated(out, source)?, source.is_kill())?;
        for (last, extra) in out.prev(copy).into_iter().flat_map(|last| extras.iter().map(move |&extra| (last, extra)))
        {
            let is_rewritten = extra.is_kill() && facts().overlap(result.reg(), extra.reg());
            out.add_operand(last, extra.without(RegFlags::KILL.when(is_rewritten)));
        }
    }
    out.erase(copy);
    Ok(())
}

fn lower_widening(out: &mut Emitter) -> Result<()> {
    let (inst, whole, source) = (out.origin, allocated(out, out.source(0))?, allocated(out, out.source(2))?);
    let part = whole.sub(out.source(3).imm_sub());
    if out[inst].all_defs_dead() || part == source && whole != source {
        out.set_opcode(inst, KILL);
        [3, 1].into_iter().for_each(|index| out.remove_operand(inst.op(index)));
        return Ok(());
    }
    if part != source {
        copies::copy(out, part, source, out.source(2).is_kill())?;
        if let Some(last) = out.prev(inst) {
            out.mark_defined(last, whole);
        }
    }
    out.erase(inst);
    Ok(())
}

/// Some CPUs fill the top of the 48-bit program counter with zeros. Returns the size of the code that mends that.
fn sign_extend_counter(out: &mut Emitter, pair: Reg) -> i64 {
    if !out.st().has_getpc_zero_extension() {
        return 0;
    }
    out.put(S_SEXT_I32_I16, pair.sub(sub::sub1), ops![pair.sub(sub::sub1)]);
    4
}

/// Bundles what has been written since `first`, in the place of the origin.
fn seal(out: &mut Emitter, first: Inst) {
    let (end, origin) = (out.at, out.origin);
    out.make_bundle(first, end);
    out.erase(origin);
}

/// There is only the packed maximum, which takes the high halves from the high halves.
fn widen_to_packed(func: &mut Function, inst: Inst) {
    func.set_opcode(inst, V_PK_MAX_NUM_BF16);
    for _ in [Name::OpSelHi, Name::NegLo, Name::NegHi] {
        func.add_operand(inst, Operand::Imm(0));
    }
    for name in [Name::Src0Modifiers, Name::Src1Modifiers] {
        if let Some(at) = func.named(inst, name) {
            func.set_imm(at, func[at].imm() | copies::LOW_HALF);
        }
    }
}

/// Adds to the offset of a global.
fn moved_by(mut operand: Operand, distance: i64) -> Operand {
    if let (true, Operand::Symbol(symbol)) = (operand.is_global(), &mut operand) {
        symbol.offset = symbol.offset.wrapping_add(distance);
    }
    operand
}

/// A relocation counts from its own literal, and the program counter that is read is that of the second instruction.
fn relative_address(out: &mut Emitter, pair: Reg) {
    let first = out.put(S_GETPC_B64, pair, []);
    let gap = sign_extend_counter(out, pair);
    for (opcode, index, operand, distance) in [(S_ADD_U32, sub::sub0, 1, 4), (S_ADDC_U32, sub::sub1, 2, 12)] {
        let addend = moved_by(out.source(operand), gap + distance);
        out.put(opcode, pair.sub(index), ops![pair.sub(index), addend]);
    }
    seal(out, first);
}

/// A read or write of the element of a tuple that M0, or an SGPR in index mode, selects.
fn indexed_access(out: &mut Emitter, result: Reg) {
    let (inst, name, tuple) = (out.origin, out[out.origin].name(), out.source(1));
    let (is_read, uses_mode) = (name.contains("_READ_"), name.contains("_GPR_IDX_"));
    let last = out[inst].num_explicit().saturating_sub(1);
    let first = tuple.reg().sub(out.source(last).imm_sub()).with(RegFlags::UNDEF);
    let whole = tuple.reg().with(RegFlags::IMPLICIT | tuple.flags() & RegFlags::UNDEF);
    let mode_on = uses_mode.then(|| {
        let index = out.source(last.saturating_sub(1));
        let mode = if is_read { ops![index.reg(), INDEX_SOURCE] } else { ops![index, INDEX_RESULT] };
        let on = out.put_bare(S_SET_GPR_IDX_ON, mode);
        out.set_undef(on.op(3), true);
        on
    });
    if is_read {
        out.put(V_MOV_B32_indirect_read, result, [first, whole]);
    } else {
        let opcode = match name.starts_with('V') {
            true if uses_mode => V_MOV_B32_indirect_write,
            true => V_MOVRELD_B32_e32,
            false if name.contains("_B64_") => S_MOVRELD_B64,
            false => S_MOVRELD_B32,
        };
        let write = out.put_bare(opcode, [first, out.source(2), result.with(RegFlags::IMPLICIT_DEF), whole]);
        let count = out[write].num_operands();
        out.tie(write, count - 2, count - 1);
    }
    match mode_on {
        Some(on) => {
            out.put_bare(S_SET_GPR_IDX_OFF, []);
            seal(out, on);
        }
        None => out.erase(inst),
    }
}
