//! Removes what fitting one instruction at a time has left between neighbours: uniform values of one bit, and values that go
//! from VGPRs to SGPRs only to come back.

use crate::prelude::*;

pub(super) fn run(b: &mut Builder) -> Result<()> {
    for inst in b.body().collect::<Vec<_>>() {
        if b[inst].is_erased() {
            continue;
        }
        b.origin = Some(inst);
        let is_replaced = match b[inst].opcode() {
            op::COPY => skip_round_trip(b, inst).is_some() || copy_to_lane_mask(b, inst)?,
            op::G_ANYEXT => extend_truncated_bit(b, inst)?,
            _ => false,
        };
        if is_replaced {
            b.erase_with_inputs(inst);
        }
    }
    Ok(())
}

/// `vgpr = COPY (READANYLANE x)` is `x`, also piece by piece and through a `G_BITCAST`.
fn skip_round_trip(b: &mut Builder, copy: Inst) -> Option<()> {
    let (to, from) = (b.reg(copy, 0), b.reg(copy, 1));
    let goes_to_vgprs = if to.is_virt() { b.own_bank(to) == Some(VGPR) } else { b.is_vgpr(to) };
    if !goes_to_vgprs || b.own_bank(from).is_none() {
        return None;
    }
    let before_cast = b.argument_of(from, op::G_BITCAST);
    let scalar = before_cast.unwrap_or(from);
    b.go_to(copy);
    b.loc = b[copy].loc;
    let (ty, cast_ty) = (b.ty(scalar), b.ty(from));
    let mut vector = match vector_sources(b, scalar)?[..] {
        [whole] => whole,
        ref pieces => b.join((VGPR, ty), pieces),
    };
    if before_cast.is_some() {
        vector = b.op(op::G_BITCAST, (VGPR, cast_ty), [vector]);
    }
    if to.is_virt() {
        b.replace_reg(to, vector);
    } else {
        b.copy(to, vector);
    }
    Some(())
}

/// The VGPRs from which `scalar` was read: one, or its pieces.
fn vector_sources(func: &Function, scalar: Reg) -> Option<Vec<Reg>> {
    const READ: Opcode = op::G_AMDGPU_READANYLANE;
    const WAYS: [&[Opcode]; 3] = [&[READ], &[op::G_TRUNC, READ, op::G_ANYEXT], &[op::G_ANYEXT, op::G_TRUNC, READ]];
    let along = |way: &&[Opcode]| way.iter().try_fold(scalar, |reg, &opcode| func.argument_of(reg, opcode));
    if let Some(vector) = WAYS.iter().find_map(along) {
        return Some(vec![vector]);
    }
    let source = |reg, opcodes: &[Opcode]| func.source_of(reg).filter(|&def| opcodes.contains(&func[def].opcode()));
    let joining = |reg| source(reg, &[op::G_MERGE_VALUES, op::G_CONCAT_VECTORS, op::G_BUILD_VECTOR]);
    let splitting = |reg| source(reg, &[op::G_UNMERGE_VALUES]);

    if let Some(join) = joining(scalar) {
        let pieces: Vec<Reg> =
            func.inputs(join).into_iter().map(|it| func.argument_of(it, READ)).collect::<Option<_>>()?;
        let is_all =
            |&split: &Inst| func.results(split).len() == pieces.len() && func.results(split)[1..] == pieces[1..];
        return Some(splitting(pieces[0]).filter(is_all).map_or(pieces.clone(), |split| func.inputs(split)));
    }
    let split = splitting(scalar)?;
    let (results, pieces) = (func.results(split), func.inputs(joining(func.inputs(split)[0])?));
    let piece = *pieces.get(results.iter().position(|&result| result == scalar)?)?;
    if results.len() != pieces.len() || func.ty(piece) != func.ty(scalar) {
        return None;
    }
    Some(vec![func.argument_of(piece, READ)?])
}

/// A uniform condition that is copied to a lane mask goes there from the 32 bits that hold it.
fn copy_to_lane_mask(b: &mut Builder, copy: Inst) -> Result<bool> {
    let (to, from) = (b.reg(copy, 0), b.reg(copy, 1));
    if !to.is_virt() || bank_of(b, to) != Some(VCC) || b.own_bank(from) != Some(SGPR) {
        return Ok(false);
    }
    let dword = b.argument_of(from, op::G_TRUNC).ok_or_else(|| stray_bit(b, copy))?;
    b.go_to(copy);
    let one = b.int(SGPR_32, 1);
    let flag = b.op(op::G_AND, SGPR_32, [dword, one]);
    b.op(op::G_AMDGPU_COPY_VCC_SCC, to, [flag]);
    Ok(true)
}

/// `G_ANYEXT (s1 G_TRUNC x)` is `x` at the new width.
fn extend_truncated_bit(b: &mut Builder, extension: Inst) -> Result<bool> {
    let (result, bit) = (b.reg(extension, 0), b.reg(extension, 1));
    let Some(source) = b.argument_of(bit, op::G_TRUNC).filter(|_| b.ty(bit) == Llt::S1) else { return Ok(false) };
    b.go_to(extension);
    match (b.ty(source).bits(), b.ty(result).bits()) {
        (from, to) if from == to => b.replace_reg(result, source),
        (64, 32) => {
            let low = b.split(SGPR_32, source)[0];
            b.replace_reg(result, low);
        }
        (32, 64) => {
            let high = b.op(op::G_IMPLICIT_DEF, SGPR_32, []);
            b.join(result, &[source, high]);
        }
        (16, 32) => _ = b.op(op::G_ANYEXT, result, [source]),
        (32, 16) => _ = b.op(op::G_TRUNC, result, [source]),
        _ => return Err(stray_bit(b, extension)),
    }
    Ok(true)
}

fn stray_bit(func: &Function, user: Inst) -> Error {
    let bit = func.show_reg(func.reg(user, 1));
    Error::crash(format!("{bit} is a uniform s1 that is no truncation of an s32, which llc cannot get rid of")).on(user)
}
