//! `memcpy`, `memmove` and `memset` of a known size, as plain loads and stores.

use mir::{FrameIndex, MemOperand};

use super::prelude::*;

const MOST_BYTES: u32 = 1 << 16;

/// The offset and the type of one access.
type Piece = (u32, Llt);

pub(super) fn lower(m: Site) -> Option<Done> {
    let ([to, from, size], opcode) = (m.regs(), m.opcode());
    let size = m.constant(size)?.limited(u32::MAX);
    if size > MOST_BYTES {
        return Some(Refused("more than 65536 bytes"));
    }
    if size == 0 {
        return Some(Replaced);
    }
    let written = m.mem(0)?;
    let read = if opcode == G_MEMSET { written } else { m.mem(1)? };
    let align = written.base_align.min(read.base_align);
    let is_volatile = if opcode == G_MEMCPY_INLINE { written.is_volatile() } else { read.is_volatile() };
    let object = m.source(to).filter(|def| def.opcode() == G_FRAME_INDEX).and_then(|def| def.operand(1).as_frame());
    let object = object.filter(|object| !object.is_fixed());
    let fixed_align = if object.is_some() { 1 } else { align };
    let is_fast = |ty: Llt| m.target.misaligned_speed(ty.bits(), written.address_space, fixed_align) > Some(0);
    // Where 8 bytes cannot be moved at once, llc goes straight to single bytes.
    let is_allowed =
        object.is_some() || align >= 8 || m.target.misaligned_speed(64, written.address_space, align).is_some();
    let pieces = plan(size, if is_allowed { 8 } else { 1 }, |ty| !is_volatile && opcode != G_MEMMOVE && is_fast(ty));
    if let Some(object) = object {
        align_further(m, object, m.natural_align(pieces[0].1), align);
    }
    let part = |mem: &MemOperand, (offset, ty): Piece| mem.slice(offset.into(), ty.size_in_bytes());
    let distance = |base: Reg, offset: u32| (offset != 0).then(|| m.int(m.ty(base).to_integer(), offset));
    let at = |base: Reg, distance: Option<Reg>| distance.map_or(base, |distance| m.offset(base, distance));
    let load = |piece: Piece, distance| m.load(G_LOAD, piece.1, at(from, distance), part(&read, piece));
    let store = |value: Reg, piece: Piece, distance| m.store(value, at(to, distance), part(&written, piece));
    m.verbatim(|| match opcode {
        G_MEMSET => {
            let widest = repeated(m, from, pieces[0].1);
            for &piece @ (offset, ty) in &pieces {
                let value = match ty {
                    _ if ty == m.ty(widest) => widest,
                    S32 => m.trunc(ty, widest),
                    _ => repeated(m, from, ty),
                };
                store(value, piece, distance(to, offset));
            }
        }
        G_MEMMOVE => {
            let values: Vec<Reg> = pieces.iter().map(|&piece| load(piece, distance(from, piece.0))).collect();
            values.into_iter().zip(&pieces).for_each(|(value, &piece)| store(value, piece, distance(to, piece.0)));
        }
        _ => {
            for &piece in &pieces {
                let distance = distance(from, piece.0);
                store(load(piece, distance), piece, distance);
            }
        }
    });
    Some(Replaced)
}

/// A fill may make the function realign its stack. A copy does not.
fn align_further(m: Site, object: FrameIndex, natural: u64, stated: u64) {
    let is_free = m.opcode() == G_MEMSET || m.read(|func| m.target.realigns_stack(func));
    m.edit(|b| {
        let wanted = if is_free { natural } else { natural.min(b.ir.layout().stack_align.unwrap_or(natural)) };
        if wanted > stated && wanted > b.frame[object].align {
            b.frame[object].align = wanted;
            b.frame.require_align(wanted);
        }
    });
}

fn plan(size: u32, mut bytes: u32, may_overlap: impl Fn(Llt) -> bool) -> Vec<Piece> {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < size {
        let (left, ty) = (size - offset, Llt::scalar(8 * bytes));
        if bytes <= left || (offset > 0 && bytes / 2 < left && may_overlap(ty)) {
            pieces.push((offset.min(size - bytes), ty));
            offset += bytes;
        } else {
            bytes /= 2;
        }
    }
    pieces
}

/// `byte` in every byte of `ty`.
fn repeated(m: Site, byte: Reg, ty: Llt) -> Reg {
    let ones = Int::new(ty.bits(), 0x0101_0101_0101_0101_i64);
    if let Some(byte) = m.constant(byte) {
        return m.wide_int(ty, &byte.trunc(8).zext(ty.bits()) * &ones);
    }
    let wide = m.resize(G_ZEXT, ty, byte);
    if ty.bits() > 8 { m.mul(wide, ones) } else { byte }
}
