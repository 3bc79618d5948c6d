//! Rewrites of arithmetic that its unit lacks. Each writes the instruction's result, and the caller erases the instruction.

use crate::prelude::*;

/// `None` if llc has no rewrite for these types.
pub(super) type Lowering = fn(&mut Builder, Inst) -> Option<()>;

/// The two halves of a uniform pair, each in an SGPR of its own and extended as by `extension`.
fn unpack(b: &mut Builder, pair: Reg, extension: Opcode) -> [Reg; 2] {
    let both = b.op(op::G_BITCAST, SGPR_32, [pair]);
    let low = match extension {
        op::G_SEXT => b.extend_within(SGPR_32, both, 16),
        op::G_ZEXT => with_constant(b, op::G_AND, SGPR_32, both, 0xffff),
        _ => both,
    };
    [low, with_constant(b, if extension == op::G_SEXT { op::G_ASHR } else { op::G_LSHR }, SGPR_32, both, 16)]
}

pub(crate) fn with_constant(b: &mut Builder, opcode: Opcode, kind: (RegBank, Llt), value: Reg, number: i64) -> Reg {
    let constant = b.int(kind, number);
    b.op(opcode, kind, [value, constant])
}

pub(super) fn pair_to_integers(b: &mut Builder, inst: Inst) -> Option<()> {
    let opcode = b[inst].opcode();
    let extension = match opcode {
        op::G_ASHR | op::G_SMIN | op::G_SMAX => op::G_SEXT,
        op::G_LSHR | op::G_UMIN | op::G_UMAX => op::G_ZEXT,
        _ => op::G_ANYEXT,
    };
    let [result, left, right] = [0, 1, 2].map(|index| b.reg(inst, index));
    let [left, right] = [left, right].map(|pair| unpack(b, pair, extension));
    let halves = [0, 1].map(|half| b.op(opcode, SGPR_32, [left[half], right[half]]));
    b.op(op::G_BUILD_VECTOR_TRUNC, result, halves);
    Some(())
}

pub(super) fn pair_as_floats(b: &mut Builder, inst: Inst) -> Option<()> {
    let half = (SGPR, Llt::S16);
    let inputs = b.inputs(inst);
    let apart = |pair| unpack(b, pair, op::G_ANYEXT).map(|wide| b.op(op::G_TRUNC, half, [wide]));
    let inputs: Vec<[Reg; 2]> = inputs.into_iter().map(apart).collect();
    twice(b, inst, half, &inputs);
    Some(())
}

/// A choice's condition serves both halves.
pub(super) fn by_halves(b: &mut Builder, inst: Inst) -> Option<()> {
    let half = (VGPR, if b.ty(b.reg(inst, 0)) == Llt::V4S16 { Llt::V2S16 } else { Llt::S32 });
    let mut inputs = Vec::new();
    for input in b.inputs(inst) {
        inputs.push(if b.ty(input) == Llt::S1 { [input; 2] } else { b.split(half, input).try_into().ok()? });
    }
    twice(b, inst, half, &inputs);
    Some(())
}

/// Does the operation on the low and on the high halves of its inputs.
fn twice(b: &mut Builder, inst: Inst, half: (RegBank, Llt), inputs: &[[Reg; 2]]) {
    let (opcode, flags, result) = (b[inst].opcode(), b[inst].flags, b.reg(inst, 0));
    let operands = |side: usize| inputs.iter().map(|pair| pair[side].into()).collect::<Vec<Operand>>();
    let halves = [0, 1].map(|side| b.op_with(opcode, half, &operands(side), flags));
    b.join(result, &halves);
}

pub(super) fn widened_constant(b: &mut Builder, inst: Inst) -> Option<()> {
    let Operand::TypedImm(value) = b[inst].op(1) else { return None };
    let (result, number) = (b.reg(inst, 0), b.ir.as_int(value)?.to_u64()?);
    b.int(result, number);
    Some(())
}

/// A condition becomes a number by choosing between two constants.
pub(super) fn extension_as_choice(b: &mut Builder, inst: Inst) -> Option<()> {
    let (opcode, result, condition) = (b[inst].opcode(), b.reg(inst, 0), b.reg(inst, 1));
    let (bank, ty) = (if b.ty(condition) == Llt::S1 { VGPR } else { SGPR }, b.ty(result));
    let is_halved = bank == VGPR && ty == Llt::S64;
    let kind = if is_halved { VGPR_32 } else { (bank, ty) };
    let [yes, no] = [if opcode == op::G_SEXT { -1 } else { 1 }, 0].map(|number| b.int(kind, number));
    if !is_halved {
        b.op(op::G_SELECT, result, [condition, yes, no]);
        return Some(());
    }
    let low = b.op(op::G_SELECT, kind, [condition, yes, no]);
    let high = match opcode {
        op::G_SEXT => low,
        op::G_ZEXT => no,
        _ => b.op(op::G_IMPLICIT_DEF, kind, []),
    };
    b.join(result, &[low, high]);
    Some(())
}

pub(super) fn add_high_half(b: &mut Builder, inst: Inst) -> Option<()> {
    let (result, low) = (b.reg(inst, 0), b.reg(inst, 1));
    let kind = (b.own_bank(result)?, Llt::S32);
    let high = match b[inst].opcode() {
        op::G_SEXT => with_constant(b, op::G_ASHR, kind, low, 31),
        op::G_ZEXT => b.int(kind, 0),
        _ => b.op(op::G_IMPLICIT_DEF, kind, []),
    };
    b.join(result, &[low, high]);
    Some(())
}

/// A number in VGPRs becomes a lane mask by a comparison.
pub(super) fn lowest_bit(b: &mut Builder, inst: Inst) -> Option<()> {
    let (result, number) = (b.reg(inst, 0), b.reg(inst, 1));
    let kind = (VGPR, b.ty(number));
    let bit = b.register(kind);
    if kind.1 == Llt::S64 {
        let halves = b.split(VGPR_32, number);
        let masked =
            [(halves[0], 1), (halves[1], 0)].map(|(half, mask)| with_constant(b, op::G_AND, VGPR_32, half, mask));
        b.join(bit, &masked);
    } else {
        let one = b.int(kind, 1);
        b.op(op::G_AND, bit, [number, one]);
    }
    let zero = b.int(kind, 0);
    b.compare(result, "ne", bit, zero);
    Some(())
}

/// `G_SEXT_INREG` of 64 bits in VGPRs.
pub(super) fn wide_sign(b: &mut Builder, inst: Inst) -> Option<()> {
    let (result, source, bits) = (b.reg(inst, 0), b.reg(inst, 1), b[inst].op(2).as_imm()?);
    let [mut low, mut high] = b.split(VGPR_32, source).try_into().ok()?;
    if bits > 32 {
        high = b.extend_within(VGPR_32, high, bits - 32);
    } else {
        // Both halves must see the same value, even if it is undefined.
        low = b.op(op::G_FREEZE, VGPR_32, [low]);
        if bits < 32 {
            low = b.extend_within(VGPR_32, low, bits);
        }
        let last_bit = b.int(SGPR_32, 31);
        high = b.op(op::G_ASHR, VGPR_32, [low, last_bit]);
    }
    b.join(result, &[low, high]);
    Some(())
}

/// `S_BFE` takes a field's place and width in one operand, so it is selected here.
pub(super) fn scalar_field(b: &mut Builder, inst: Inst) -> Option<()> {
    let [result, source, first, width] = [0, 1, 2, 3].map(|index| b.reg(inst, index));
    let ty = b.ty(result);
    let (field, opcode) = (packed_field(b, first, width), scalar_extraction(b[inst].opcode() == op::G_SBFX, ty));
    let inputs = [b.copy(ty, source), b.copy(Llt::S32, field)];
    let extracted = b.op(opcode, (SGPR, ty), inputs);
    let whole = if ty == Llt::S32 { class::SReg_32 } else { class::SReg_64 };
    for (reg, class) in [(extracted, whole), (inputs[0], whole), (inputs[1], class::SReg_32)] {
        b[reg].bank = None;
        b.set_class(reg, class);
    }
    b.copy(result, extracted);
    Some(())
}

/// The vector unit extracts fields only from 32 bits.
pub(super) fn wide_vector_field(b: &mut Builder, inst: Inst) -> Option<()> {
    let [result, source, first, width] = [0, 1, 2, 3].map(|index| b.reg(inst, index));
    let (extract, wide) = (b[inst].opcode(), (VGPR, Llt::S64));
    let shift = if extract == op::G_SBFX { op::G_ASHR } else { op::G_LSHR };
    let shifted = b.op(shift, wide, [source, first]);
    let Some(bits) = b.constant(width).and_then(|bits| bits.to_u64()) else {
        let all = b.int(SGPR_32, 64);
        let spare = b.op(op::G_SUB, VGPR_32, [all, width]);
        let at_top = b.op(op::G_SHL, wide, [shifted, spare]);
        b.op(shift, result, [at_top, spare]);
        return Some(());
    };
    let halves = b.split(VGPR_32, shifted).try_into().ok()?;
    field_of_known_width(b, result, halves, (width, bits), extract == op::G_SBFX);
    Some(())
}

/// The field starts at the lowest bit of `halves`. Its width is given as a register and as the number in that.
pub(crate) fn field_of_known_width(b: &mut Builder, result: Reg, halves: [Reg; 2], width: (Reg, u64), is_signed: bool) {
    let ([mut low, mut high], (width, bits)) = (halves, width);
    let (extract, zero) = (if is_signed { op::G_SBFX } else { op::G_UBFX }, b.int(VGPR_32, 0));
    if bits <= 32 {
        low = b.op(extract, VGPR_32, [low, zero, width]);
        high = if is_signed { with_constant(b, op::G_ASHR, VGPR_32, low, 31) } else { zero };
    } else {
        let rest = b.int(VGPR_32, bits - 32);
        high = b.op(extract, VGPR_32, [high, zero, rest]);
    }
    b.join(result, &[low, high]);
}

/// A field's place and width, as `S_BFE` takes them.
pub(crate) fn packed_field(b: &mut Builder, first: Reg, width: Reg) -> Reg {
    let first = with_constant(b, op::G_AND, SGPR_32, first, 63);
    let width = with_constant(b, op::G_SHL, SGPR_32, width, 16);
    b.op(op::G_OR, SGPR_32, [first, width])
}

pub(crate) fn scalar_extraction(is_signed: bool, ty: Llt) -> Opcode {
    match (is_signed, ty == Llt::S32) {
        (true, true) => op::S_BFE_I32,
        (false, true) => op::S_BFE_U32,
        (true, false) => op::S_BFE_I64,
        (false, false) => op::S_BFE_U64,
    }
}
