//! Does an operation in a wider type, and truncates its result.

use super::parts::{common_part, common_whole, gcd};
use super::prelude::*;

pub(super) fn apply(m: Site, index: usize, wide: Llt) -> Option<Done> {
    // How which operands are extended, and how the result gets back.
    let (extension, inputs, back): (Opcode, &[usize], Option<Opcode>) = match (m.opcode(), index) {
        (G_IMPLICIT_DEF | G_LOAD | G_SEXTLOAD | G_ZEXTLOAD | G_PTRTOINT | G_FPTOSI | G_FPTOUI, 0)
        | (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP, 0)
        | (G_LROUND | G_LLROUND | G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT, 0) => (G_ANYEXT, &[], Some(G_TRUNC)),
        (G_FREEZE | G_SHL | G_SEXT_INREG | G_SBFX | G_UBFX, 0) => (G_ANYEXT, &[1], Some(G_TRUNC)),
        (G_INSERT, 0) if !wide.is_vector() => (G_ANYEXT, &[1], Some(G_TRUNC)),
        (G_ABS | G_ASHR, 0) => (G_SEXT, &[1], Some(G_TRUNC)),
        (G_LSHR, 0) => (G_ZEXT, &[1], Some(G_TRUNC)),
        (G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR, _) => (G_ANYEXT, &[1, 2], Some(G_TRUNC)),
        (G_SDIV | G_SREM | G_SMIN | G_SMAX, _) => (G_SEXT, &[1, 2], Some(G_TRUNC)),
        (G_UDIV | G_UREM | G_UMIN | G_UMAX, _) => (G_ZEXT, &[1, 2], Some(G_TRUNC)),
        (G_SDIVREM, _) => (G_SEXT, &[2, 3], Some(G_TRUNC)),
        (G_UDIVREM, _) => (G_ZEXT, &[2, 3], Some(G_TRUNC)),
        (G_SELECT, 0) => (G_ANYEXT, &[2, 3], Some(G_TRUNC)),

        (G_STORE, 0) => (if m.bits(m.reg(0)) == 1 { G_ZEXT } else { G_ANYEXT }, &[0], None),
        (G_EXTRACT, 1) if m.ty(m.reg(1)).is_scalar() => (G_ANYEXT, &[1], None),
        (G_INTTOPTR | G_UITOFP, 1) => (G_ZEXT, &[1], None),
        (G_SITOFP, 1) => (G_SEXT, &[1], None),
        (G_SHL | G_LSHR | G_ASHR | G_PTRMASK, 1) | (G_EXTRACT_VECTOR_ELT, 2) => (G_ZEXT, &[2], None),
        (G_PTR_ADD | G_FLDEXP | G_STRICT_FLDEXP, 1) => (G_SEXT, &[2], None),
        (G_INSERT_VECTOR_ELT, 2) => (G_ZEXT, &[3], None),
        (G_SBFX | G_UBFX, 1) => (G_ZEXT, &[2, 3], None),
        (G_ICMP, 1) => (if m.predicate()?.starts_with('s') { G_SEXT } else { G_ZEXT }, &[2, 3], None),

        (G_FCMP, 1) => (G_FPEXT, &[2, 3], None),
        (G_FPTOSI | G_FPTOUI | G_IS_FPCLASS, 1) => (G_FPEXT, &[1], None),
        (G_SITOFP | G_UITOFP, 0) => (G_FPEXT, &[], Some(G_FPTRUNC)),
        (G_FFREXP, 0) => (G_FPEXT, &[2], Some(G_FPTRUNC)),
        (G_FNEG | G_FABS | G_FCANONICALIZE | G_FCEIL | G_FFLOOR | G_INTRINSIC_TRUNC | G_INTRINSIC_ROUNDEVEN, _)
        | (G_FSIN | G_FCOS | G_FLOG | G_FLOG10 | G_FEXP | G_FEXP10 | G_FPOWI | G_FLDEXP, 0) => {
            (G_FPEXT, &[1], Some(G_FPTRUNC))
        }
        (G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FREM | G_FPOW | G_FMINIMUM | G_FMAXIMUM, _)
        | (G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FMINIMUMNUM | G_FMAXIMUMNUM, _) => {
            (G_FPEXT, &[1, 2], Some(G_FPTRUNC))
        }
        (G_FMA, _) => (G_FPEXT, &[1, 2, 3], Some(G_FPTRUNC)),
        _ => return with_more_care(m, index, wide),
    };
    inputs.iter().for_each(|&input| m.cast_input(input, extension, wide));
    if let Some(back) = back {
        m.cast_result(0, back, wide);
    }
    if matches!(m.opcode(), G_SDIVREM | G_UDIVREM) {
        m.cast_result_here(1, G_TRUNC, wide);
    }
    Some(Changed)
}

fn with_more_care(m: Site, index: usize, wide: Llt) -> Option<Done> {
    match (m.opcode(), index) {
        (G_CONSTANT, _) => {
            let number = m.plain_int(m.reg(0))?;
            let number = if number.bits() % 8 == 0 { number.sext(wide.bits()) } else { number.zext(wide.bits()) };
            m.edit(|b| {
                let operand = b.int_operand(number);
                b.set_operand(m.inst.op(1), operand);
            });
            m.cast_result(0, G_TRUNC, wide);
        }
        (G_PHI, _) => {
            m.for_incoming(|input| m.cast_input(input, G_ANYEXT, wide));
            m.cast_result_here(0, G_TRUNC, wide);
        }
        (G_FFREXP, _) => m.cast_result(1, G_TRUNC, wide),
        (G_BUILD_VECTOR, 0) => {
            (1..m.num_operands()).for_each(|input| m.cast_input(input, G_ANYEXT, wide.element()));
            m.cast_result(0, G_TRUNC, wide);
        }
        (G_EXTRACT_VECTOR_ELT, 0) => {
            m.cast_input(1, G_ANYEXT, m.ty(m.reg(1)).with_bits(wide.bits()));
            m.cast_result(0, G_TRUNC, wide);
        }
        (G_INSERT_VECTOR_ELT, 1) => {
            let vector = m.ty(m.reg(1)).with_bits(wide.bits());
            m.cast_input(1, G_ANYEXT, vector);
            m.cast_input(2, G_ANYEXT, wide);
            m.cast_result(0, G_TRUNC, vector);
        }
        (G_BSWAP | G_BITREVERSE, _) => reversal(m, wide),
        (G_EXTRACT, 0) => return extract(m, wide),
        (G_MERGE_VALUES, 1) => return merge(m, wide),
        (G_UNMERGE_VALUES, 0) => return unmerge(m, wide),
        (G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE, 0) => return carrying(m, wide),
        (G_UMULO | G_SMULO, 0) => return checked_product(m, wide),
        (G_UADDSAT | G_USUBSAT | G_SADDSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT, _) => return saturating(m, wide),
        (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP, _) => return count(m, wide),
        (G_FCONSTANT, _) => return Some(Refused("a float of less than 16 bits")),
        _ => return None,
    }
    Some(Changed)
}

impl Site<'_, '_> {
    pub(super) fn predicate(self) -> Option<&'static str> {
        if let Operand::Predicate(predicate) = self.operand(1) { Some(predicate.name()) } else { None }
    }
}

/// The bits end up at the top, and are shifted down.
fn reversal(m: Site, wide: Llt) {
    let result = m.reg(0);
    let is_swap = m.opcode() == G_BSWAP;
    let named = |is_named: bool| if is_named { m.fresh(wide).into() } else { Dest::from(wide) };
    let (shifted, reversed, amount) = (named(is_swap), m.fresh(wide), named(is_swap));
    m.cast_input(1, G_ANYEXT, wide);
    m.set_reg(0, reversed);
    m.step();
    let amount = m.int(amount, wide.element_bits - m.ty(result).element_bits);
    m.trunc(result, m.to(shifted).lshr(reversed, amount));
}

fn extract(m: Site, wide: Llt) -> Option<Done> {
    let ([result, mut whole], offset) = (m.regs(), m.imm(2));
    let ty = m.ty(whole);
    if ty.is_vector() || m.ty(result).is_vector() || !m.is_integral(ty) {
        return None;
    }
    if ty.is_pointer() {
        whole = m.ptrtoint(ty.to_integer(), whole);
    }
    if m.ty(result).is_pointer() {
        return None;
    }
    let low = match offset {
        0 => m.resize(G_ANYEXT, wide, whole),
        _ if wide.bits() > ty.bits() => m.lshr(m.anyext(wide, whole), offset),
        _ => m.lshr(whole, offset),
    };
    m.trunc(result, low);
    Some(Replaced)
}

fn merge(m: Site, wide: Llt) -> Option<Done> {
    let (result, ty, parts) = (m.reg(0), m.ty(m.reg(0)), m.inputs());
    if wide.bits() >= ty.bits() {
        let all = super::lower::shift_together(m, wide);
        if wide.bits() > ty.bits() {
            m.trunc(result, all);
        } else if ty.is_pointer() {
            m.inttoptr(result, all);
        }
        return Some(Replaced);
    }
    let unit = Llt::scalar(gcd(m.bits(parts[0]), wide.bits()));
    let cut = |&part: &Reg| if m.bits(part) == unit.bits() { vec![part] } else { m.split(unit, part) };
    let mut units: Vec<Reg> = parts.iter().flat_map(cut).collect();
    let bits = ty.bits().next_multiple_of(wide.bits());
    // llc makes the filling even where none is needed, unless the units are single bits.
    if units.len() != bits as usize {
        units.resize((bits / unit.bits()) as usize, m.undef(unit));
    }
    let groups = units.chunks((wide.bits() / unit.bits()) as usize);
    let pieces: Vec<Reg> = groups.map(|group| m.join(wide, group)).collect();
    if bits == ty.bits() {
        m.join(result, &pieces);
    } else {
        m.trunc(result, m.join(Llt::scalar(bits), &pieces));
    }
    Some(Replaced)
}

fn unmerge(m: Site, wide: Llt) -> Option<Done> {
    let (mut results, mut whole) = (m.results(), m.last_reg());
    let (ty, part) = (m.ty(whole), m.ty(results[0]));
    if ty.is_vector() || !part.is_scalar() {
        return None;
    }
    if wide.bits() >= ty.bits() {
        if !m.is_integral(ty) {
            return None;
        }
        if ty.is_pointer() {
            whole = m.ptrtoint(ty.to_integer(), whole);
        }
        super::lower::shift_apart(m, if wide.bits() > ty.bits() { m.anyext(wide, whole) } else { whole });
        return Some(Replaced);
    }
    let padded = common_whole(ty, wide);
    if padded.bits() != ty.bits() {
        if ty.is_pointer() {
            return None;
        }
        whole = m.anyext(padded, whole);
    }
    let (pieces, unit) = (m.split(wide, whole), common_part(wide, part));
    if unit.bits() == part.bits() {
        results.resize_with((padded.bits() / part.bits()) as usize, || m.fresh(part));
        for (group, piece) in results.chunks((wide.bits() / part.bits()) as usize).zip(pieces) {
            m.split_openly(group, piece);
        }
    } else {
        let units: Vec<Reg> = pieces.into_iter().flat_map(|piece| m.split_unless_whole(unit, piece)).collect();
        for (result, group) in results.into_iter().zip(units.chunks((part.bits() / unit.bits()) as usize)) {
            m.join(result, group);
        }
    }
    Some(Replaced)
}

/// It has overflowed if the wide result does not survive truncation.
fn carrying(m: Site, wide: Llt) -> Option<Done> {
    let [result, overflow, x, y] = m.regs();
    let extension = if matches!(m.opcode(), G_SADDE | G_SSUBE) { G_SEXT } else { G_ZEXT };
    let (x, y) = (m.cast(extension, wide, x), m.cast(extension, wide, y));
    let with_carry =
        |opcode| m.several(opcode, &[wide.into(), m.ty(overflow).into()], &[x.into(), y.into(), m.reg(4).into()])[0];
    let exact = match m.opcode() {
        G_UADDO => m.add(x, y),
        G_USUBO => m.sub(x, y),
        G_UADDE | G_SADDE => with_carry(G_UADDE),
        _ => with_carry(G_USUBE),
    };
    m.to(overflow).icmp("ne", exact, m.cast(extension, wide, m.trunc(m.ty(result), exact)));
    m.trunc(result, exact);
    Some(Replaced)
}

fn checked_product(m: Site, wide: Llt) -> Option<Done> {
    let [result, overflow, x, y] = m.regs();
    let (bits, is_signed) = (m.ty(x).element_bits, m.opcode() == G_SMULO);
    let [x, y] = [x, y].map(|factor| m.cast(if is_signed { G_SEXT } else { G_ZEXT }, wide, factor));
    let made = match wide.element_bits < 2 * bits {
        true => m.several(m.opcode(), &[wide.into(), m.ty(overflow).into()], &[x.into(), y.into()]),
        false => vec![m.mul(x, y)],
    };
    m.trunc(result, made[0]);
    let kept = if is_signed { m.op_imm(G_SEXT_INREG, made[0], bits) } else { m.low_bits(made[0], bits) };
    match made.get(1) {
        Some(&even_wide) => m.to(overflow).or(even_wide, m.to(m.ty(overflow)).icmp("ne", made[0], kept)),
        None => m.to(overflow).icmp("ne", made[0], kept),
    };
    Some(Replaced)
}

/// At the top of the wide type, the value saturates at the same point.
fn saturating(m: Site, wide: Llt) -> Option<Done> {
    let [result, x, y] = m.regs();
    let is_shift = matches!(m.opcode(), G_USHLSAT | G_SSHLSAT);
    let (x, y) = (m.anyext(wide, x), if is_shift { m.zext(wide, y) } else { m.anyext(wide, y) });
    let gap = m.int(wide, wide.element_bits - m.ty(result).element_bits);
    let high = m.flagged().op(m.opcode(), &[m.shl(x, gap), if is_shift { y } else { m.shl(y, gap) }]);
    let is_signed = matches!(m.opcode(), G_SADDSAT | G_SSUBSAT | G_SSHLSAT);
    m.trunc(result, if is_signed { m.ashr(high, gap) } else { m.lshr(high, gap) });
    Some(Replaced)
}

fn count(m: Site, wide: Llt) -> Option<Done> {
    let [result, x] = m.regs();
    let (opcode, bits) = (m.opcode(), m.bits(x));
    let added = wide.bits() - bits;
    let count = match opcode {
        G_CTTZ => m.op(G_CTTZ_ZERO_UNDEF, &[m.or(m.anyext(wide, x), Int::one_bit(wide.bits(), bits))]),
        G_CTTZ_ZERO_UNDEF => m.op(opcode, &[m.anyext(wide, x)]),
        G_CTLZ => m.sub(m.op(opcode, &[m.zext(wide, x)]), added),
        G_CTLZ_ZERO_UNDEF => m.op(opcode, &[m.shl(m.zext(wide, x), added)]),
        _ => m.op(opcode, &[m.zext(wide, x)]),
    };
    m.resize(G_ZEXT, result, count);
    Some(Replaced)
}
