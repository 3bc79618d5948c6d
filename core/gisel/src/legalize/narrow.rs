//! Does an operation on a wide scalar in pieces of a narrower one.

use super::parts::common_part;
use super::prelude::*;
use super::{memory, shifts};

pub(super) fn apply(m: Site, index: usize, part: Llt) -> Option<Done> {
    match (m.opcode(), index) {
        (G_INTTOPTR, 1) => m.cast_input(1, G_TRUNC, part),
        (G_SHL | G_LSHR | G_ASHR | G_PTR_ADD | G_PTRMASK, 1) | (G_EXTRACT_VECTOR_ELT, 2) => {
            m.cast_input(2, G_TRUNC, part)
        }
        (G_INSERT_VECTOR_ELT, 2) => m.cast_input(3, G_TRUNC, part),
        (G_PTRTOINT | G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP | G_FPTOUI, 0) => {
            m.cast_result(0, G_ZEXT, part)
        }
        (G_FPTOSI, 0) => m.cast_result(0, G_SEXT, part),
        (G_FPEXT, 0) => m.cast_result(0, G_FPEXT, part),
        (G_FLDEXP | G_STRICT_FLDEXP, 1) => {
            let (power, bits) = (m.reg(2), m.bits(m.reg(2)));
            let [least, most] = [Int::min_signed(part.bits()), Int::max_signed(part.bits())].map(|it| it.sext(bits));
            m.set_reg(2, m.trunc(part, m.smin(m.smax(power, least), most)));
        }
        (G_SEXT_INREG, 0) if m.imm(2) < part.bits() => {
            m.cast_input(1, G_TRUNC, part);
            m.cast_result(0, G_SEXT, part);
        }
        (G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE, _) => return memory::narrow(m, part),
        (G_SHL | G_LSHR | G_ASHR, _) => return shifts::narrow(m, part),
        (G_ICMP, 1) => return compare(m, part),
        (G_CTLZ | G_CTLZ_ZERO_UNDEF | G_CTTZ | G_CTTZ_ZERO_UNDEF | G_CTPOP, _) => return count(m, part),
        (_, 0) => return in_pieces(m, part),
        _ => return None,
    }
    Some(Changed)
}

fn in_pieces(m: Site, part: Llt) -> Option<Done> {
    let (result, ty, opcode) = (m.reg(0), m.ty(m.reg(0)), m.opcode());
    let is_even = ty.bits().is_multiple_of(part.bits());
    let pairs = |first: usize| {
        let xs = m.split_unevenly(part, m.reg(first));
        xs.into_iter().zip(m.split_unevenly(part, m.reg(first + 1)))
    };
    let pieces: Vec<Reg> = match opcode {
        G_IMPLICIT_DEF if !is_even => {
            m.anyext(result, m.undef(part));
            return Some(Replaced);
        }
        G_IMPLICIT_DEF | G_FREEZE if ty.is_vector() => return Some(Refused("elements of over 1024 bits")),
        G_IMPLICIT_DEF => (0..ty.bits() / part.bits()).map(|_| m.undef(part)).collect(),
        G_CONSTANT => {
            let number = m.plain_int(result)?;
            let piece = |first: u32| {
                let bits = part.bits().min(ty.bits() - first);
                m.wide_int(Llt::scalar(bits), number.extract(first, bits))
            };
            (0..ty.bits()).step_by(part.bits() as usize).map(piece).collect()
        }
        G_SEXT | G_ZEXT | G_ANYEXT => {
            let unit = common_part(common_part(m.ty(m.reg(1)), part), ty);
            let units = m.split_unless_whole(unit, m.reg(1));
            m.join_with_excess(result, part, &m.regroup(&units, ty, part, opcode));
            return Some(Replaced);
        }
        G_FREEZE if is_even => m.split(part, m.reg(1)).into_iter().map(|x| m.op(opcode, &[x])).collect(),
        G_BSWAP | G_BITREVERSE if is_even => {
            m.split_anew(part, m.reg(1)).into_iter().rev().map(|x| m.op(opcode, &[x])).collect()
        }
        G_PHI if is_even => m.split_phi(|value| m.split_anew(part, value))?,
        G_AND | G_OR | G_XOR => pairs(1).map(|(x, y)| m.op(opcode, &[x, y])).collect(),
        G_SELECT if !m.ty(m.reg(1)).is_vector() => pairs(2).map(|(x, y)| m.select(m.reg(1), x, y)).collect(),
        G_ADD | G_SUB => carry_chain(m, pairs(1).collect()),
        G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE => carry_chain(m, pairs(2).collect()),
        G_MUL | G_UMULH if is_even => {
            let (xs, ys) = (m.split_anew(part, m.reg(1)), m.split_anew(part, m.reg(2)));
            let skipped = if opcode == G_UMULH { xs.len() } else { 0 };
            long_product(m, &xs, &ys, skipped + xs.len()).split_off(skipped)
        }
        G_SEXT_INREG if is_even => extend_sign(m, part),
        _ => return None,
    };
    m.join_unevenly(result, &pieces);
    Some(Replaced)
}

/// Only the top piece knows of signs.
fn carry_chain(m: Site, pairs: Vec<(Reg, Reg)>) -> Vec<Reg> {
    let opcode = m.opcode();
    let [first, later] = match opcode {
        G_ADD | G_UADDO | G_UADDE | G_SADDE => [G_UADDO, G_UADDE],
        _ => [G_USUBO, G_USUBE],
    };
    let (mut carry, last_carry) = (m.inputs().get(2).copied(), m.results().get(1).copied());
    let mut sums = Vec::new();
    for (place, &(x, y)) in pairs.iter().enumerate() {
        let is_top = place + 1 == pairs.len();
        let sum = m.fresh(m.ty(x));
        let carry_out = last_carry.filter(|_| is_top).unwrap_or_else(|| m.fresh(S1));
        let step = match carry {
            None => first,
            Some(_) if is_top && matches!(opcode, G_SADDE | G_SSUBE) => opcode,
            Some(_) => later,
        };
        m.emit(build(step).def(sum).def(carry_out).reg(x).reg(y).ops(carry.map(Operand::from)));
        sums.push(sum);
        carry = Some(carry_out);
    }
    sums
}

/// The first `count` digits of a product. Each sums the low halves of its column, the high halves of the column before, and
/// the carries of that one.
fn long_product(m: Site, xs: &[Reg], ys: &[Reg], count: usize) -> Vec<Reg> {
    let ty = m.ty(xs[0]);
    let column = |opcode: Opcode, place: usize| {
        let rows = (place + 1).saturating_sub(xs.len())..=place.min(xs.len() - 1);
        rows.map(move |row| m.op(opcode, &[xs[place - row], ys[row]]))
    };
    let mut digits = vec![m.mul(xs[0], ys[0])];
    let mut carries = None;
    for place in 1..count {
        let terms: Vec<Reg> = column(G_MUL, place).chain(column(G_UMULH, place - 1)).chain(carries.take()).collect();
        let mut sum = terms[0];
        for &term in &terms[1..] {
            if place + 1 == count {
                sum = m.add(sum, term);
                continue;
            }
            let [next, carry] = m.carrying(G_UADDO, &[sum, term]);
            let carry = m.zext(ty, carry);
            carries = Some(carries.map_or(carry, |earlier| m.add(earlier, carry)));
            sum = next;
        }
        digits.push(sum);
    }
    digits
}

fn extend_sign(m: Site, part: Llt) -> Vec<Reg> {
    let (bits, mut pieces) = (m.imm(2), m.split_anew(part, m.reg(1)));
    let (count, top) = (pieces.len(), ((bits - 1) / part.bits()) as usize);
    let to_sign = m.int(part, part.bits() - 1);
    if !bits.is_multiple_of(part.bits()) {
        pieces[top] = m.op_imm(G_SEXT_INREG, pieces[top], bits % part.bits());
    }
    if top + 1 < count {
        let sign = m.ashr(pieces[top], to_sign);
        pieces[top + 1..].fill(sign);
    }
    pieces
}

fn compare(m: Site, part: Llt) -> Option<Done> {
    let (result, predicate) = (m.reg(0), m.predicate()?);
    let (xs, ys) = (m.split_unevenly(part, m.reg(2)), m.split_unevenly(part, m.reg(3)));
    // The rules have made the size a power of two, so the pieces are alike.
    if matches!(predicate, "eq" | "ne") {
        let zero = m.int(part, 0);
        let differences: Vec<Reg> = xs.iter().zip(ys).map(|(&x, y)| m.xor(x, y)).collect();
        m.to(result).icmp(predicate, differences.into_iter().reduce(|x, y| m.or(x, y))?, zero);
        return Some(Replaced);
    }
    let (ty, unsigned) = (m.ty(result), format!("u{}", &predicate[1..]));
    let mut below = None;
    for (place, (&x, y)) in xs.iter().zip(ys).enumerate() {
        let (dest, predicate) = if place + 1 == xs.len() { (result, predicate) } else { (m.fresh(ty), &*unsigned) };
        below = Some(match below {
            None => m.to(dest).icmp(predicate, x, y),
            Some(below) => {
                let here = m.to(ty).icmp(predicate, x, y);
                m.to(dest).select(m.to(ty).icmp("eq", x, y), below, here)
            }
        });
    }
    Some(Replaced)
}

/// Zeros are counted on into the far half only if the near one has nothing else.
fn count(m: Site, part: Llt) -> Option<Done> {
    let ([result, x], opcode) = (m.regs(), m.opcode());
    if m.bits(x) != 2 * part.bits() {
        return None;
    }
    let ([low, high], ty) = (m.halves(x), m.ty(result));
    let (near, far, of_non_zero) = match opcode {
        G_CTLZ | G_CTLZ_ZERO_UNDEF => (high, low, G_CTLZ_ZERO_UNDEF),
        G_CTTZ | G_CTTZ_ZERO_UNDEF => (low, high, G_CTTZ_ZERO_UNDEF),
        _ => {
            let [low, high] = [low, high].map(|half| m.cast(opcode, ty, half));
            m.to(result).add(high, low);
            return Some(Replaced);
        }
    };
    let is_empty = m.icmp("eq", near, 0);
    m.to(result).select(is_empty, m.add(m.cast(opcode, ty, far), part.bits()), m.cast(of_non_zero, ty, near));
    Some(Replaced)
}
