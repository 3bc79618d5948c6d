//! Extensions, truncations and extracts of other artifacts and of constants.

use super::super::prelude::*;
use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn extension(&mut self) -> Option<Done> {
        let m = self.m;
        m.go_to(m.inst);
        let (result, ty, opcode) = (m.reg(0), m.ty(m.reg(0)), m.opcode());
        let (input, def) = self.origin(m.reg(1))?;
        match (opcode, def.opcode()) {
            (G_ANYEXT, G_TRUNC) => {
                if m.ty(def.reg(1)) == ty {
                    self.forward(result, def.reg(1));
                } else {
                    m.resize(G_ANYEXT, result, def.reg(1));
                }
                self.rewritten(result)
            }
            (G_ZEXT, G_TRUNC | G_SEXT) | (G_SEXT, G_TRUNC) => self.extend_in_place(def, m.ty(input).element_bits),
            (G_ZEXT, G_ZEXT) => {
                m.set_reg(1, def.reg(1));
                m.edit(|b| b.changed(m.inst));
                self.updated.push(result);
                Some(Changed)
            }
            (G_ANYEXT, inner @ G_ANYEXT) | (_, inner @ (G_SEXT | G_ZEXT)) => {
                self.rewritten(m.cast(inner, result, def.reg(1)))
            }
            (_, G_CONSTANT) if self.is_legal(G_CONSTANT, &[ty]) => {
                let number = m.plain_int(input)?;
                let number = if opcode == G_ZEXT { number.zext(ty.bits()) } else { number.sext(ty.bits()) };
                self.rewritten(m.wide_int(result, number))
            }
            (G_ANYEXT, G_IMPLICIT_DEF) if self.is_legal(G_IMPLICIT_DEF, &[ty]) => {
                self.forward(result, m.undef(ty));
                self.rewritten(result)
            }
            (G_ZEXT | G_SEXT, G_IMPLICIT_DEF) if self.has_constants(ty) => {
                self.forward(result, m.int(ty, 0));
                self.rewritten(result)
            }
            _ => None,
        }
    }

    fn has_constants(&self, ty: Llt) -> bool {
        self.is_possible(G_CONSTANT, &[ty.element()])
            && (!ty.is_vector() || self.is_possible(G_BUILD_VECTOR, &[ty, ty.element()]))
    }

    /// Extends from the low `bits` of what `cast` reads, unless those above are known to be right.
    fn extend_in_place(&mut self, cast: Site, bits: u32) -> Option<Done> {
        let m = self.m;
        let (result, ty, is_signed) = (m.reg(0), m.ty(m.reg(0)), m.opcode() == G_SEXT);
        let is_possible = match is_signed {
            true => self.is_possible(G_SEXT_INREG, &[ty]),
            false => self.is_possible(G_AND, &[ty]) && self.has_constants(ty),
        };
        if !is_possible {
            return None;
        }
        let mut value = cast.reg(1);
        if m.ty(value) != ty {
            value = m.resize(if cast.opcode() == G_SEXT { G_SEXT } else { G_ANYEXT }, ty, value);
        }
        let added = ty.element_bits - bits;
        let is_extended = m.known(|known| match is_signed {
            true => known.sign_bits(value) > added,
            false => known.bits(value).leading_zeros() >= added,
        });
        match is_extended {
            true => self.forward(result, value),
            false if is_signed => _ = m.to(result).op_imm(G_SEXT_INREG, value, bits),
            false => _ = m.to(result).low_bits(value, bits),
        }
        Some(Replaced)
    }

    pub(super) fn truncation(&mut self) -> Option<Done> {
        let m = self.m;
        m.move_to(m.inst);
        let (result, ty) = (m.reg(0), m.ty(m.reg(0)));
        let (input, def) = self.origin(m.reg(1))?;
        match def.opcode() {
            G_CONSTANT if self.is_legal(G_CONSTANT, &[ty]) => {
                self.rewritten(m.wide_int(result, m.plain_int(input)?.trunc(ty.bits())))
            }
            G_MERGE_VALUES => self.truncate_merge(&def.inputs()),
            G_TRUNC => self.rewritten(m.trunc(result, def.reg(1))),
            _ => {
                let found = self.other_holder(result)?;
                self.forward(result, found);
                self.rewritten(result)
            }
        }
    }

    fn truncate_merge(&mut self, parts: &[Reg]) -> Option<Done> {
        let m = self.m;
        let (result, ty, part) = (m.reg(0), m.ty(m.reg(0)), m.ty(parts[0]));
        if !ty.is_scalar() || !part.is_scalar() {
            None
        } else if ty == part {
            self.forward(result, parts[0]);
            Some(Replaced)
        } else if ty.bits() < part.bits() {
            self.rewritten(m.trunc(result, parts[0]))
        } else if ty.bits().is_multiple_of(part.bits()) && self.is_possible(G_MERGE_VALUES, &[ty, part]) {
            self.rewritten(m.join(result, &parts[..(ty.bits() / part.bits()) as usize]))
        } else {
            None
        }
    }

    pub(super) fn extract(&mut self) -> Option<Done> {
        let m = self.m;
        let (result, offset) = (m.reg(0), m.imm(2));
        let (_, def) = self.origin(m.reg(1))?;
        match def.opcode() {
            G_IMPLICIT_DEF => {
                m.go_to(m.inst);
                self.rewritten(m.undef(result))
            }
            G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
                let size = m.bits(def.reg(1));
                if offset % size + m.bits(result) > size {
                    return None;
                }
                m.move_to(m.inst);
                self.rewritten(m.extract(result, *def.inputs().get((offset / size) as usize)?, offset % size))
            }
            _ => None,
        }
    }
}
