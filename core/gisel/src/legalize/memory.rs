//! Loads and stores whose size, type or alignment the target lacks.

use mir::{AliasInfo, MemOperand};

use super::prelude::*;

struct Access {
    value: Reg,
    ty: Llt,
    address: Reg,
    mem: MemOperand,
    /// The type in memory.
    stored: Llt,
}

impl Access {
    fn of(m: Site) -> Option<Access> {
        let ([value, address], mem) = (m.regs(), m.mem(0)?);
        Some(Access { value, ty: m.ty(value), address, mem, stored: mem.ty? })
    }

    fn rounded_bits(&self) -> u32 {
        self.stored.bits().next_multiple_of(8)
    }

    fn part(&self, offset: u32, ty: Llt) -> MemOperand {
        MemOperand { ty: Some(ty), ..self.mem.slice((offset / 8).into(), 0) }
    }

    /// llc drops what it knew of aliases here.
    fn retyped(&self, ty: Llt) -> MemOperand {
        MemOperand { ty: Some(ty), alias: AliasInfo::default(), range: None, ..self.mem }
    }

    fn distance(&self, m: Site, offset: u32) -> Reg {
        m.int(m.ty(self.address).to_integer(), offset / 8)
    }

    /// The sizes of two accesses that make this one, unless the target allows it as it is.
    fn two_sizes(&self, m: Site) -> Option<[u32; 2]> {
        let (bits, align) = (self.stored.bits(), self.mem.align());
        if !bits.is_power_of_two() {
            return Some([1 << bits.ilog2(), bits - (1 << bits.ilog2())]);
        }
        let is_allowed = align >= m.natural_align(self.stored)
            || m.target.misaligned_speed(bits, self.mem.address_space, align).is_some();
        (!is_allowed).then_some([bits / 2; 2])
    }
}

impl Site<'_, '_> {
    /// That of the IR's type of this shape.
    pub fn natural_align(self, ty: Llt) -> u64 {
        self.read(|func| match ty.is_vector() {
            true => func.ir.layout().vector_aligns(ty.size_in_bits()).0,
            false => func.ir.layout().int_aligns(ty.size_in_bits()).0,
        })
    }
}

pub(super) fn bitcast(m: Site, other: Llt) -> Option<Done> {
    if Access::of(m)?.stored.bits() != other.bits() {
        return None;
    }
    let is_load = m.opcode() == G_LOAD;
    if is_load {
        m.cast_result(0, G_BITCAST, other)
    } else {
        m.cast_input(0, G_BITCAST, other)
    }
    m.edit(|b| {
        let mem = &mut b[m.inst].mems[0];
        mem.ty = Some(other);
        if is_load {
            mem.range = None;
        }
    });
    Some(Changed)
}

/// An access that extends or truncates does only part of that itself.
pub(super) fn narrow(m: Site, part: Llt) -> Option<Done> {
    let access @ Access { value, address, mem, .. } = Access::of(m)?;
    let bits = access.stored.bits();
    match m.opcode() {
        G_LOAD | G_STORE if access.rounded_bits() == access.ty.bits() => return in_pieces(m, part),
        G_LOAD => _ = m.anyext(value, m.load(G_LOAD, part, address, mem)),
        G_STORE => m.store(m.trunc(m.fresh(part), value), address, mem),
        opcode => {
            let low = m.fresh(part);
            if bits > part.bits() {
                return None;
            }
            m.load(if bits == part.bits() { G_LOAD } else { opcode }, low, address, mem);
            m.cast(if opcode == G_ZEXTLOAD { G_ZEXT } else { G_SEXT }, value, low);
        }
    }
    Some(Replaced)
}

pub(super) fn in_pieces(m: Site, part: Llt) -> Option<Done> {
    let access @ Access { value, ty, .. } = Access::of(m)?;
    let is_whole = ty.bits() == access.rounded_bits() && matches!(m.opcode(), G_LOAD | G_STORE);
    if part.bits() == 0 || !part.bits().is_multiple_of(8) || access.mem.is_atomic() || !is_whole {
        return None;
    }
    let address = |offset: u32| match offset {
        0 => access.address,
        _ => m.to(m.fresh(m.ty(access.address))).offset(access.address, access.distance(m, offset)),
    };
    let offsets = (0..ty.bits()).step_by(part.bits() as usize);
    if m.opcode() == G_STORE {
        for (piece, offset) in m.split_unevenly(part, value).into_iter().zip(offsets) {
            m.store(piece, address(offset), access.part(offset, m.ty(piece)));
        }
        return Some(Replaced);
    }
    let load = |offset: u32| {
        let left = ty.bits() - offset;
        let ty = if left < part.bits() { part.resized(left) } else { part };
        m.load(G_LOAD, ty, address(offset), access.part(offset, ty))
    };
    m.join_unevenly(value, &offsets.map(load).collect::<Vec<_>>());
    Some(Replaced)
}

pub(super) fn lower_load(m: Site) -> Option<Done> {
    let access @ Access { value, ty, address, stored, .. } = Access::of(m)?;
    if stored.bits() != access.rounded_bits() {
        return load_whole_bytes(m, &access);
    }
    let [first, second] = access.two_sizes(m)?;
    if stored.is_vector() {
        if stored != ty {
            return None;
        }
        if access.mem.align() * 8 <= stored.size_in_bits() || !ty.element_bits.is_power_of_two() {
            return in_pieces(m, ty.element());
        }
        let long = ty.with_lanes((ty.lanes() + 1).next_power_of_two());
        m.shorten(value, m.load(G_LOAD, long, address, access.part(0, long)));
        return Some(Replaced);
    }
    if ty.is_vector() {
        return Some(Refused("a vector that is a scalar in memory"));
    }
    let wide = Llt::scalar(ty.bits().next_power_of_two());
    let low = m.load(G_ZEXTLOAD, wide, address, access.part(0, Llt::scalar(first)));
    let distance = access.distance(m, first);
    let rest = m.to(m.fresh(m.ty(address))).offset(address, distance);
    let high = m.shl(m.load(m.opcode(), wide, rest, access.part(first, Llt::scalar(second))), first);
    match ty {
        _ if ty == wide => m.to(value).or(high, low),
        _ if ty.bits() == wide.bits() => m.inttoptr(value, m.or(high, low)),
        _ => m.trunc(value, m.or(high, low)),
    };
    Some(Replaced)
}

/// The bits that fill the last byte were stored as zeros.
fn load_whole_bytes(m: Site, access: &Access) -> Option<Done> {
    if access.stored.is_vector() {
        return None;
    }
    let (bytes, bits) = (Llt::scalar(access.rounded_bits()), access.stored.bits());
    let wide = if bytes.bits() > access.ty.bits() { m.fresh(bytes) } else { access.value };
    let load = |dest: Dest| m.load(G_LOAD, dest, access.address, access.retyped(bytes));
    match m.opcode() {
        G_SEXTLOAD => m.to(wide).op_imm(G_SEXT_INREG, load(m.ty(wide).into()), bits),
        G_LOAD if m.ty(wide) != bytes => load(wide.into()),
        _ => m.to(wide).op_imm(G_ASSERT_ZEXT, load(m.ty(wide).into()), bits),
    };
    if wide != access.value {
        m.trunc(access.value, wide);
    }
    Some(Replaced)
}

pub(super) fn lower_store(m: Site) -> Option<Done> {
    let access @ Access { mut value, ty, address, stored, .. } = Access::of(m)?;
    let bytes = Llt::scalar(access.rounded_bits());
    if stored.bits() != bytes.bits() && !ty.is_vector() {
        if bytes.bits() > ty.bits() {
            value = m.anyext(bytes, value);
        }
        m.store(m.low_bits(value, stored.bits()), address, access.retyped(bytes));
        return Some(Replaced);
    }
    if stored.is_vector() {
        return if stored == ty { in_pieces(m, ty.element()) } else { store_packed(m, &access) };
    }
    let [first, second] = access.two_sizes(m)?;
    if ty.is_pointer() {
        value = m.ptrtoint(ty.to_integer(), value);
    }
    let low = m.resize(G_ANYEXT, Llt::scalar(stored.bits().next_power_of_two()), value);
    let high = m.lshr(low, first);
    let rest = m.offset(address, access.distance(m, first));
    m.store(low, address, access.part(0, Llt::scalar(first)));
    m.store(high, rest, access.part(first, Llt::scalar(second)));
    Some(Replaced)
}

/// Elements that are not whole bytes are stored as one integer.
fn store_packed(m: Site, access: &Access) -> Option<Done> {
    let (element, all) = (access.stored.element(), Llt::scalar(access.stored.bits()));
    if element.bits().is_multiple_of(8) {
        return None;
    }
    let add = |packed: Reg, place: u32| {
        let field = m.zext(all, m.trunc(element, m.element(access.value, m.int(S32, place))));
        m.or(packed, m.shl(field, place * element.bits()))
    };
    m.store((0..access.stored.lanes()).fold(m.int(all, 0), add), access.address, access.retyped(all));
    Some(Replaced)
}
