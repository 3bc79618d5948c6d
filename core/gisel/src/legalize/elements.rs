//! Reading and writing one element of a vector: in a vector of other elements, in a piece of it, or through the stack.

use mir::{MemBase, MemFlags, MemOperand, align_at_offset};

use super::memory;
use super::parts::common_part;
use super::prelude::*;

/// The element that the instruction writes, if it writes one.
fn inserted(m: Site) -> Option<Reg> {
    (m.opcode() == G_INSERT_VECTOR_ELT).then(|| m.reg(2))
}

pub(super) fn bitcast(m: Site, other: Llt) -> Option<Done> {
    if matches!(m.opcode(), G_LOAD | G_STORE) {
        return memory::bitcast(m, other);
    }
    let (result, ty, index) = (m.reg(0), m.ty(m.reg(1)), m.last_reg());
    let vector = m.bitcast(other, m.reg(1));
    if other.lanes() < ty.lanes() {
        return within_wider(m, vector, ty.element_bits);
    }
    let count = other.lanes() / ty.lanes();
    if inserted(m).is_some() || count == 1 || !other.lanes().is_multiple_of(ty.lanes()) {
        return None;
    }
    let first = m.mul(index, count);
    let pieces: Vec<Reg> = (0..count).map(|place| m.element(vector, m.add(first, place))).collect();
    m.bitcast(result, m.join(other.with_lanes(count), &pieces));
    Some(Replaced)
}

/// The element, of `bits` bits, is a field of one of the elements of `vector`.
fn within_wider(m: Site, vector: Reg, bits: u32) -> Option<Done> {
    let (result, ty, index) = (m.reg(0), m.ty(vector), m.last_reg());
    let count = ty.element_bits / bits;
    if !ty.element_bits.is_multiple_of(bits) || !count.is_power_of_two() {
        return None;
    }
    let outer = m.lshr(index, count.ilog2());
    let word = if ty.is_vector() { m.element(vector, outer) } else { vector };
    let offset = m.shl(m.and(index, count - 1), bits.ilog2());
    let Some(value) = inserted(m) else {
        m.trunc(result, m.lshr(word, offset));
        return Some(Replaced);
    };
    let field = m.shl(m.zext(ty.element(), value), offset);
    let mask = m.shl(m.wide_int(ty.element(), Int::low_ones(ty.element_bits, bits)), offset);
    let word = m.or(m.and(word, m.not(mask)), field);
    m.bitcast(result, if ty.is_vector() { m.op(G_INSERT_VECTOR_ELT, &[vector, word, outer]) } else { word });
    Some(Replaced)
}

/// A known index picks one piece of type `part`.
pub(super) fn in_piece(m: Site, part: Llt) -> Option<Done> {
    let ([result, vector], index) = (m.regs(), m.last_reg());
    let ty = m.ty(vector);
    let Some(place) = m.constant(index).map(|place| place.limited(ty.lanes())) else { return lower(m) };
    if place == ty.lanes() {
        m.undef(result);
        return Some(Replaced);
    }
    let units = m.split_unless_whole(common_part(ty, part), vector);
    let mut pieces = m.regroup(&units, ty, part, G_ANYEXT);
    let (chosen, inner) = ((place / part.lanes()) as usize, m.int(m.ty(index), place % part.lanes()));
    match inserted(m) {
        Some(value) => {
            pieces[chosen] = m.op(G_INSERT_VECTOR_ELT, &[pieces[chosen], value, inner]);
            m.join_with_excess(result, part, &pieces);
        }
        None => _ = m.to(result).op(G_EXTRACT_VECTOR_ELT, &[pieces[chosen], inner]),
    }
    Some(Replaced)
}

pub(super) fn lower(m: Site) -> Option<Done> {
    let ([result, vector], index) = (m.regs(), m.last_reg());
    let ty = m.ty(vector);
    let known = m.plain_int(index).and_then(|place| place.to_i64());
    match known {
        Some(place) if (0..ty.lanes().into()).contains(&place) => {
            let mut elements = m.split_anew(ty.element(), vector);
            match inserted(m) {
                Some(value) => {
                    elements[place as usize] = value;
                    m.join(result, &elements)
                }
                None => m.copy(result, elements[place as usize]),
            };
            Some(Replaced)
        }
        Some(place) if place <= ty.lanes().into() => Some(Refused("an index for which llc reads outside the vector")),
        _ if ty.element_bits.is_multiple_of(8) => through_stack(m, known),
        _ => None,
    }
}

fn through_stack(m: Site, known: Option<i64>) -> Option<Done> {
    let ([result, vector], index) = (m.regs(), m.last_reg());
    let (ty, element) = (m.ty(vector), m.ty(vector).element());
    let align = ty.size_in_bytes().next_power_of_two();
    let (object, space, bits) = m.edit(|b| {
        let object = b.frame.add_object(ty.size_in_bytes(), align);
        let space = b.target.address_space_of(MemBase::Frame(object));
        (object, space, b.ir.layout().pointer_bits(space))
    });
    let start = m.fresh(Llt::pointer(space, bits));
    m.emit(build(G_FRAME_INDEX).def(start).frame(object));
    let access = |flags, base, offset, ty, align| MemOperand {
        ty: Some(ty),
        offset,
        ..MemOperand::new(flags, base, space, 0, align)
    };
    m.store(vector, start, access(MemFlags::STORE, MemBase::Frame(object), 0, ty, align));

    let last = ty.lanes() - 1;
    let mut place = if ty.lanes().is_power_of_two() { m.and(index, last) } else { m.umin(index, last) };
    if m.bits(place) != bits {
        place = m.resize(G_SEXT, Llt::scalar(bits), place);
    }
    let address = m.op(G_PTR_ADD, &[start, m.mul(place, element.bits() / 8)]);
    let (base, offset, element_align) = match known.map(|place| place.wrapping_mul(element.size_in_bytes() as i64)) {
        Some(offset) => (MemBase::Frame(object), offset, align_at_offset(align, offset)),
        None => (MemBase::Unknown, 0, element.size_in_bytes().next_power_of_two()),
    };
    match inserted(m) {
        Some(value) => {
            m.store(value, address, access(MemFlags::STORE, base, offset, element, element_align));
            m.load(G_LOAD, result, start, access(MemFlags::LOAD, base, offset, ty, align))
        }
        None => m.load(G_LOAD, result, address, access(MemFlags::LOAD, base, offset, element, element_align)),
    };
    Some(Replaced)
}
