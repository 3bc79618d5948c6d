//! Operations that only move bits about.

use rustc_hash::FxHashMap;

use super::super::prelude::*;

/// Whether a bitcast is between vectors whose elements do not divide one another. llc then loses bits.
pub(super) fn lanes_straddle(m: Site) -> bool {
    let [to, from] = m.regs().map(|reg| m.ty(reg).lanes());
    !to.is_multiple_of(from) && !from.is_multiple_of(to)
}

pub(super) fn bitcast(m: Site) -> Option<()> {
    let [result, x] = m.regs();
    let pieces = match (m.ty(x), m.ty(result)) {
        (from, to) if from.is_vector() && to.is_vector() => {
            let part = from.with_lanes((from.lanes() / to.lanes()).max(1));
            let cast = to.with_lanes((to.lanes() / from.lanes()).max(1));
            m.split(part, x).into_iter().map(|piece| m.bitcast(cast, piece)).collect()
        }
        (vector, _) | (_, vector) if vector.is_vector() => m.split(vector.element(), x),
        _ => return None,
    };
    m.join(result, &pieces);
    Some(())
}

/// Merges the inputs in an integer of type `wide`, which is the result itself if that has this type.
pub fn shift_together(m: Site, wide: Llt) -> Reg {
    let (result, parts) = (m.reg(0), m.inputs());
    let mut all = m.zext(wide, parts[0]);
    for (place, &part) in parts.iter().enumerate().skip(1) {
        let field = m.zext(wide, part);
        let next = if place + 1 == parts.len() && wide == m.ty(result) { result } else { m.fresh(wide) };
        all = m.to(next).or(all, m.shl(field, place as u32 * m.bits(part)));
    }
    all
}

/// Writes the results of an unmerge from the integer `whole`.
pub fn shift_apart(m: Site, whole: Reg) {
    for (place, result) in (0_u32..).zip(m.results()) {
        m.trunc(result, if place == 0 { whole } else { m.lshr(whole, place * m.bits(result)) });
    }
}

pub(super) fn merge(m: Site) -> Option<()> {
    let ty = m.ty(m.reg(0));
    let all = shift_together(m, ty.to_integer());
    if !m.is_integral(ty) {
        return None;
    }
    if ty.is_pointer() {
        m.inttoptr(m.reg(0), all);
    }
    Some(())
}

pub(super) fn unmerge(m: Site) -> Option<()> {
    let (mut whole, ty) = (m.last_reg(), m.ty(m.last_reg()));
    if m.ty(m.reg(0)).is_pointer() || (ty.is_pointer() && !m.is_integral(ty)) {
        return None;
    }
    if ty.address_space.is_some() {
        whole = m.ptrtoint(ty.to_integer(), whole);
    }
    shift_apart(m, if ty.is_vector() { m.bitcast(ty.to_integer(), whole) } else { whole });
    Some(())
}

/// The elements of `vector` that `bits` bits at `offset` cover exactly.
fn lanes_covered(vector: Llt, offset: u32, bits: u32) -> Option<std::ops::Range<usize>> {
    let size = vector.element_bits;
    let fits = vector.is_vector() && offset.is_multiple_of(size) && bits.is_multiple_of(size);
    (fits && offset + bits <= vector.bits()).then(|| (offset / size) as usize..((offset + bits) / size) as usize)
}

/// Whether an extract would build its vector from elements of another size.
pub(super) fn mixes_elements(m: Site) -> bool {
    let (part, ty) = (m.ty(m.reg(0)), m.ty(m.reg(1)));
    let several = lanes_covered(ty, m.imm(2), part.bits()).is_some_and(|lanes| lanes.len() > 1);
    several && part.is_vector() && part.element_bits != ty.element_bits
}

pub(super) fn extract(m: Site) -> Option<()> {
    let ([result, mut whole], offset) = (m.regs(), m.imm(2));
    let (part, ty) = (m.ty(result), m.ty(whole));
    if let Some(lanes) = lanes_covered(ty, offset, part.bits()) {
        match &m.split(ty.element(), whole)[lanes] {
            [only] => m.copy(result, *only),
            several => m.join(result, several),
        };
        return Some(());
    }
    if !part.is_scalar() || !(ty.is_scalar() || part == ty.element()) {
        return None;
    }
    if ty.is_vector() {
        whole = m.bitcast(ty.to_integer(), whole);
    }
    m.trunc(result, if offset == 0 { whole } else { m.lshr(whole, offset) });
    Some(())
}

pub(super) fn insert(m: Site) -> Option<()> {
    let ([result, mut whole, mut value], offset) = (m.regs(), m.imm(3));
    let (ty, part) = (m.ty(whole), m.ty(value));
    if let Some(lanes) = lanes_covered(ty, offset, part.bits())
        && !part.is_pointer()
    {
        let mut elements = m.split(ty.element(), whole);
        let new = if lanes.len() > 1 { m.split(ty.element(), value) } else { vec![value] };
        elements.splice(lanes, new);
        m.join(result, &elements);
        return Some(());
    }
    if part.is_vector() || (ty.is_vector() && ty.element() != part) || !m.is_integral(ty) || !m.is_integral(part) {
        return None;
    }
    if !ty.is_scalar() {
        whole = m.reinterpret(ty.to_integer(), whole);
    }
    if part.is_pointer() {
        value = m.ptrtoint(part.to_integer(), value);
    }
    value = m.zext(ty.to_integer(), value);
    if offset != 0 {
        value = m.shl(value, offset);
    }
    m.reinterpret(result, m.or(m.and(whole, !Int::low_ones(ty.bits(), part.bits()).shl(offset)), value));
    Some(())
}

pub(super) fn shuffle(m: Site) -> Option<()> {
    let ([result, first, second], Operand::ShuffleMask(mask)) = (m.regs(), m.operand(3)) else { return None };
    let lanes = m.ty(first).lanes() as i32;
    let mut taken = FxHashMap::default();
    let take = |place: i32| {
        *taken.entry(place.max(-1)).or_insert_with(|| match place {
            ..0 => m.undef(m.ty(result).element()),
            _ if place < lanes => m.element(first, m.int(S32, place)),
            _ => m.element(second, m.int(S32, place - lanes)),
        })
    };
    let elements: Vec<Reg> = m.read(|func| func.shuffle_masks[mask as usize].clone()).into_iter().map(take).collect();
    m.to(result).op(G_BUILD_VECTOR, &elements);
    Some(())
}
