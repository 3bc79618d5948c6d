//! Two registers that a copy connects, and how they would line up if they became one.

use mir::{Function, Inst, Reg, RegClass, RegPart, SubReg};

/// The destination and the source of a `COPY` or `SUBREG_TO_REG`.
pub(crate) fn copied_parts(func: &Function, inst: Inst) -> Option<(RegPart, RegPart)> {
    let data = &func[inst];
    let dst = data.op(0).part();
    if data.is_subreg_to_reg() {
        return Some((dst.reg.part(func.facts.compose(dst.sub, data.op(3).imm_sub())), data.op(2).part()));
    }
    data.is_copy().then(|| (dst, data.op(1).part()))
}

/// `gone` is to be replaced by `kept`. Each one's index is the part of the joined register that it becomes.
#[derive(Clone, Copy, Debug)]
pub struct CopyPair {
    /// Always virtual.
    pub gone: RegPart,
    /// If physical, neither has an index.
    pub kept: RegPart,
    /// The class of the joined register, unless it is physical.
    pub class: Option<RegClass>,
    /// Whether `gone` is the copy's destination.
    pub is_flipped: bool,
    /// Whether the copy reads or writes a sub-register.
    pub is_partial: bool,
}

impl CopyPair {
    pub(crate) fn with_phys(virt: Reg, phys: Reg) -> CopyPair {
        CopyPair { gone: virt.into(), kept: phys.into(), class: None, is_flipped: false, is_partial: false }
    }

    /// `None` if `inst` is no copy, or no register could stand for both sides.
    pub(crate) fn of_copy(func: &Function, inst: Inst) -> Option<CopyPair> {
        let facts = func.facts;
        let (dst, src) = copied_parts(func, inst)?;
        let (is_partial, is_flipped) = (dst.sub.is_some() || src.sub.is_some(), src.reg.is_phys());
        let (dst, src) = if is_flipped { (src, dst) } else { (dst, src) };
        let src_class = func[src.reg].class?;
        if dst.reg.is_phys() {
            let part = facts.sub_reg(dst.reg, dst.sub)?;
            let whole = match src.sub {
                SubReg::NONE => Some(part).filter(|&reg| facts.class_contains(src_class, reg)),
                sub => facts.matching_super_reg(part, sub, src_class),
            };
            return Some(CopyPair { is_flipped, is_partial, ..CopyPair::with_phys(src.reg, whole?) });
        }
        let dst_class = func[dst.reg].class?;
        let (class, src_at, dst_at) = match (src.sub, dst.sub) {
            (SubReg::NONE, SubReg::NONE) => (facts.common_sub_class(dst_class, src_class)?, src.sub, dst.sub),
            (SubReg::NONE, sub) => (facts.matching_super_class(dst_class, src_class, sub)?, sub, SubReg::NONE),
            (sub, SubReg::NONE) => (facts.matching_super_class(src_class, dst_class, sub)?, SubReg::NONE, sub),
            (from, to) if src.reg == dst.reg && from != to => return None,
            (from, to) => facts.common_super_class(src_class, from, dst_class, to)?,
        };
        let (gone, kept) = (src.reg.part(src_at), dst.reg.part(dst_at));
        let pair = CopyPair { gone, kept, class: Some(class), is_flipped, is_partial };
        Some(if dst_at.is_some() && src_at.is_none() { pair.flipped() } else { pair })
    }

    pub fn flipped(self) -> CopyPair {
        CopyPair { gone: self.kept, kept: self.gone, is_flipped: !self.is_flipped, ..self }
    }

    /// The side that the copy reads.
    pub fn source(&self) -> RegPart {
        if self.is_flipped { self.kept } else { self.gone }
    }

    /// The side that the copy writes.
    pub fn destination(&self) -> RegPart {
        if self.is_flipped { self.gone } else { self.kept }
    }

    /// Whether `inst` is a copy that would do nothing once the two are one.
    pub fn absorbs(&self, func: &Function, inst: Inst) -> bool {
        let Some((dst, src)) = copied_parts(func, inst) else { return false };
        let (gone, kept) = if dst.reg == self.gone.reg { (dst, src) } else { (src, dst) };
        if gone.reg != self.gone.reg {
            false
        } else if self.kept.reg.is_phys() {
            kept.reg.is_phys() && func.phys_part(kept.reg, kept.sub) == func.phys_part(self.kept.reg, gone.sub)
        } else {
            kept.reg == self.kept.reg
                && func.facts.compose(self.gone.sub, gone.sub) == func.facts.compose(self.kept.sub, kept.sub)
        }
    }
}
