//! Finds a register that holds some bits of a value, by following the artifacts that made the value.

use super::super::prelude::*;
use super::Combiner;

const MOST_DEPTH: u32 = 256;

#[derive(Clone, Copy)]
struct Sought {
    first: u32,
    bits: u32,
    /// The type for a new undefined value.
    ty: Llt,
    depth: u32,
}

impl Combiner<'_, '_> {
    /// An earlier register with the same value and type.
    pub(super) fn other_holder(&mut self, reg: Reg) -> Option<Reg> {
        self.best = None;
        self.holder(reg).filter(|&found| found != reg && self.m.ty(found) == self.m.ty(reg))
    }

    pub(super) fn holder(&mut self, reg: Reg) -> Option<Reg> {
        let ty = self.m.ty(reg);
        self.search(reg, Sought { first: 0, bits: ty.bits(), ty, depth: 0 })
    }

    fn search(&mut self, reg: Reg, sought: Sought) -> Option<Reg> {
        let (m, Sought { first, bits, .. }) = (self.m, sought);
        let (reg, def) = self.origin(reg)?;
        if sought.depth > MOST_DEPTH {
            return None;
        }
        let sought = Sought { depth: sought.depth + 1, ..sought };
        let within = |part: Reg, first: u32| Sought { first, ty: m.ty(part), ..sought };
        let mut enter = |part: Reg, first: u32| {
            if first == 0 && m.bits(part) == bits {
                self.best = Some(part);
            }
            self.search(part, within(part, first))
        };
        match def.opcode() {
            G_CONCAT_VECTORS => match m.bits(def.reg(1)) {
                size if first % size + bits <= size => enter(def.reg(1 + (first / size) as usize), first % size),
                _ => self.best,
            },
            G_SEXT | G_ZEXT | G_ANYEXT if m.ty(def.reg(1)).is_scalar() && first + bits <= m.bits(def.reg(1)) => {
                enter(def.reg(1), first)
            }
            G_INSERT => {
                let (start, end) = (def.imm(3), def.imm(3) + m.bits(def.reg(2)));
                if first + bits <= start || end <= first {
                    self.search(def.reg(1), within(def.reg(1), first))
                } else if start <= first && first + bits <= end {
                    enter(def.reg(2), first - start)
                } else {
                    None
                }
            }
            G_TRUNC if m.ty(def.reg(1)).is_scalar() => self.search(def.reg(1), within(def.reg(1), first)),
            G_UNMERGE_VALUES => {
                let start = def.results().iter().position(|&result| result == reg)? as u32 * m.bits(reg);
                let found = self.search(def.last_reg(), Sought { first: start + first, ..sought });
                found.or(if first == 0 && bits == m.bits(reg) { Some(reg) } else { self.best })
            }
            G_BUILD_VECTOR => self.among_elements(def, first, bits).or(self.best),
            G_IMPLICIT_DEF if m.ty(reg) == sought.ty => Some(reg),
            G_IMPLICIT_DEF => {
                m.go_to(def.inst);
                Some(m.undef(sought.ty))
            }
            _ => self.best,
        }
    }

    /// Several elements are made a vector of their own, if that is legal.
    fn among_elements(&self, vector: Site, first: u32, bits: u32) -> Option<Reg> {
        let (m, all) = (self.m, vector.inputs());
        let element = m.ty(all[0]);
        if !first.is_multiple_of(element.bits()) || !bits.is_multiple_of(element.bits()) {
            return None;
        }
        let ty = element.with_lanes(bits / element.bits());
        match all.get((first / element.bits()) as usize..)?.get(..ty.lanes() as usize)? {
            [only] => Some(*only),
            some if some.len() == all.len() => Some(vector.reg(0)),
            some if self.is_legal(G_BUILD_VECTOR, &[ty, element]) => {
                m.go_to(vector.inst);
                Some(m.join(ty, some))
            }
            _ => None,
        }
    }
}
