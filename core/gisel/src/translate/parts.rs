//! Cutting a value into the parts in which it is passed, and joining them again. No part is a vector of over two lanes.
//!
//! The value's shape is taken from its type with integers for pointers, which its register need not have.

use dag::prelude::Extension;

use super::prelude::*;

pub fn extending_opcode(extension: Extension) -> Opcode {
    match extension {
        Extension::Any => G_ANYEXT,
        Extension::Sign => G_SEXT,
        Extension::Zero => G_ZEXT,
    }
}

impl Translator<'_> {
    fn unmerge(&mut self, parts: &[Reg], whole: Reg) {
        let dests: Vec<Dest> = parts.iter().map(|&part| part.into()).collect();
        self.b.op_to_several(G_UNMERGE_VALUES, &dests, &ops![whole], InstFlags::empty());
    }

    /// Fills `parts`, which have another type than `ty`.
    pub fn cut(&mut self, whole: Reg, ty: Llt, parts: &[Reg], extension: Extension) {
        let (part, extend) = (self.b.ty(parts[0]), extending_opcode(extension));
        let room = part.bits() * parts.len() as u32;
        if !part.is_vector() && ty.element_bits < part.bits() {
            if !ty.is_vector() {
                self.b.op(extend, parts[0], [whole]);
                return;
            }
            // With two lanes of `bfloat` to a part, llc passes only the first half of them.
            for (&part, lane) in parts.iter().zip(self.b.split(ty.element(), whole)) {
                self.b.op(G_ANYEXT, part, [lane]);
            }
            return;
        }
        let filled = match (part.is_vector(), ty.is_vector()) {
            _ if room == ty.bits() => whole,
            (false, false) => self.b.op(extend, Llt::scalar(room), [whole]),
            (false, true) => self.b.op(G_ANYEXT, ty.with_bits(room / ty.lanes()), [whole]),
            (true, is_vector) => {
                let mut lanes = if is_vector { self.b.split(ty.element(), whole) } else { vec![whole] };
                lanes.push(self.b.op(G_IMPLICIT_DEF, ty.element(), []));
                if !is_vector {
                    self.b.join(parts[0], &lanes);
                    return;
                }
                self.b.join(ty.with_lanes(lanes.len() as u32), &lanes)
            }
        };
        self.unmerge(parts, filled);
    }

    /// Fills `whole` from `parts`, which have another type than `ty`.
    pub fn join(&mut self, whole: Reg, ty: Llt, parts: &[Reg], extension: Extension) {
        let part = self.b.ty(parts[0]);
        match (parts, part.is_vector(), ty.is_vector()) {
            (&[only], ..) if part.bits() == ty.bits() => _ = self.b.op(G_BITCAST, whole, [only]),
            (&[only], false, false) => {
                let known = match extension {
                    Extension::Any => only,
                    Extension::Sign => self.b.op_with(G_ASSERT_SEXT, part, &ops![only, ty.bits()], InstFlags::empty()),
                    Extension::Zero => self.b.op_with(G_ASSERT_ZEXT, part, &ops![only, ty.bits()], InstFlags::empty()),
                };
                self.b.op(G_TRUNC, whole, [known]);
            }
            (_, false, false) => _ = self.merge(whole.into(), ty, parts),
            (_, false, true) => self.join_lanes(whole, ty, parts),
            (&[only], true, false) => {
                let spare = self.b.register(ty);
                self.unmerge(&[whole, spare], only);
            }
            _ if part.lanes() * parts.len() as u32 == ty.lanes() => _ = self.b.join(whole, parts),
            _ => {
                let padded = self.b.join(ty.with_lanes(part.lanes() * parts.len() as u32), parts);
                let lanes = self.b.split(ty.element(), padded);
                self.b.join(whole, &lanes[..ty.lanes() as usize]);
            }
        }
    }

    /// A scalar from its parts, of which the last may not be full.
    fn merge(&mut self, dest: Dest, ty: Llt, parts: &[Reg]) -> Reg {
        let room = self.b.ty(parts[0]).bits() * parts.len() as u32;
        if room == ty.bits() {
            return self.b.join(dest, parts);
        }
        let wide = self.b.join(Llt::scalar(room), parts);
        self.b.op(G_TRUNC, dest, [wide])
    }

    fn join_lanes(&mut self, whole: Reg, ty: Llt, parts: &[Reg]) {
        let (part, lane) = (self.b.ty(parts[0]), self.b.ty(whole).element());
        let mut lanes = parts.to_vec();
        if lane.bits() > part.bits() {
            let groups = parts.chunks(lane.bits().div_ceil(part.bits()) as usize);
            lanes = groups.map(|group| self.merge(lane.into(), lane, group)).collect();
        } else if parts.len() < ty.lanes() as usize {
            lanes.clear();
            for &pair in parts {
                for half in self.b.split(lane, pair) {
                    lanes.push(self.b.op(G_ANYEXT, part, [half]));
                }
            }
            lanes.truncate(ty.lanes() as usize);
        }
        if lane.bits() < part.bits() {
            let wide = self.b.join(part.with_lanes(ty.lanes()), &lanes);
            self.b.op(G_TRUNC, whole, [wide]);
        } else {
            lanes.iter().for_each(|&reg| self.b[reg].ty = Some(lane));
            self.b.join(whole, &lanes);
        }
    }
}
