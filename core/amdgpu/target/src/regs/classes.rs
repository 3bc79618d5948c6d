//! Register classes by bank and size, and sub-register indices by position.

use std::sync::OnceLock;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Sgpr,
    Vgpr,
    Agpr,
    /// VGPRs and AGPRs.
    Vector,
}

/// The classes of tuples of one size: SGPR, then VGPR, AGPR and both, each unaligned and aligned.
struct Tuples(u32, RegClass, [[RegClass; 2]; 3]);

#[rustfmt::skip]
const TUPLES: [Tuples; 13] = {
    use class::*;
    [
        Tuples(64, SReg_64, [[VReg_64, VReg_64_Align2], [AReg_64, AReg_64_Align2], [AV_64, AV_64_Align2]]),
        Tuples(96, SGPR_96, [[VReg_96, VReg_96_Align2], [AReg_96, AReg_96_Align2], [AV_96, AV_96_Align2]]),
        Tuples(128, SGPR_128, [[VReg_128, VReg_128_Align2], [AReg_128, AReg_128_Align2], [AV_128, AV_128_Align2]]),
        Tuples(160, SGPR_160, [[VReg_160, VReg_160_Align2], [AReg_160, AReg_160_Align2], [AV_160, AV_160_Align2]]),
        Tuples(192, SGPR_192, [[VReg_192, VReg_192_Align2], [AReg_192, AReg_192_Align2], [AV_192, AV_192_Align2]]),
        Tuples(224, SGPR_224, [[VReg_224, VReg_224_Align2], [AReg_224, AReg_224_Align2], [AV_224, AV_224_Align2]]),
        Tuples(256, SGPR_256, [[VReg_256, VReg_256_Align2], [AReg_256, AReg_256_Align2], [AV_256, AV_256_Align2]]),
        Tuples(288, SGPR_288, [[VReg_288, VReg_288_Align2], [AReg_288, AReg_288_Align2], [AV_288, AV_288_Align2]]),
        Tuples(320, SGPR_320, [[VReg_320, VReg_320_Align2], [AReg_320, AReg_320_Align2], [AV_320, AV_320_Align2]]),
        Tuples(352, SGPR_352, [[VReg_352, VReg_352_Align2], [AReg_352, AReg_352_Align2], [AV_352, AV_352_Align2]]),
        Tuples(384, SGPR_384, [[VReg_384, VReg_384_Align2], [AReg_384, AReg_384_Align2], [AV_384, AV_384_Align2]]),
        Tuples(512, SGPR_512, [[VReg_512, VReg_512_Align2], [AReg_512, AReg_512_Align2], [AV_512, AV_512_Align2]]),
        Tuples(1024, SGPR_1024, [[VReg_1024, VReg_1024_Align2], [AReg_1024, AReg_1024_Align2], [AV_1024, AV_1024_Align2]]),
    ]
};

impl Bank {
    /// The general class of this bank and size. Alignment matters only for vector tuples.
    pub fn class(self, bits: u32, aligned: bool) -> Option<RegClass> {
        Some(match (self, bits) {
            (Bank::Sgpr, 16 | 32) => class::SReg_32,
            (Bank::Vgpr, 1) => class::VReg_1,
            (Bank::Vgpr, 16) => class::VGPR_16,
            (Bank::Vgpr, 32) => class::VGPR_32,
            (Bank::Agpr, 16) => class::AGPR_LO16,
            (Bank::Agpr, 32) => class::AGPR_32,
            (Bank::Vector, 32) => class::AV_32,
            _ => {
                let Tuples(_, scalar, vector) = TUPLES.iter().find(|row| row.0 == bits)?;
                if self == Bank::Sgpr { *scalar } else { vector[self as usize - 1][usize::from(aligned)] }
            }
        })
    }
}

#[easy_ext::ext(ClassKind)]
#[allow(clippy::wrong_self_convention, reason = "the trait is for one Copy type")]
pub impl RegClass {
    fn bits(self) -> u32 {
        facts().class_bits(self)
    }

    fn contains(self, reg: Reg) -> bool {
        reg.is_phys() && facts().class_contains(self, reg)
    }

    /// Whether this is `outer` or one of its subclasses.
    fn is_within(self, outer: RegClass) -> bool {
        facts().has_sub_class_or_same(outer, self)
    }

    /// The class of the part `index` of this class's registers.
    fn part(self, index: SubReg) -> Option<RegClass> {
        if index.is_none() { Some(self) } else { facts().sub_reg_class(self, index) }
    }

    fn has_sgprs(self) -> bool {
        ClassFlags::of(self).contains(ClassFlags::SGPR)
    }

    fn has_vgprs(self) -> bool {
        ClassFlags::of(self).contains(ClassFlags::VGPR)
    }

    fn has_agprs(self) -> bool {
        ClassFlags::of(self).contains(ClassFlags::AGPR)
    }

    fn has_vector_regs(self) -> bool {
        self.has_vgprs() || self.has_agprs()
    }

    /// `None` for a class that mixes scalar and vector registers, or has neither.
    fn bank(self) -> Option<Bank> {
        match (self.has_sgprs(), self.has_vgprs(), self.has_agprs()) {
            (true, false, false) => Some(Bank::Sgpr),
            (false, true, false) => Some(Bank::Vgpr),
            (false, false, true) => Some(Bank::Agpr),
            (false, true, true) => Some(Bank::Vector),
            _ => None,
        }
    }

    fn is_sgpr(self) -> bool {
        self.bank() == Some(Bank::Sgpr)
    }

    fn is_vgpr(self) -> bool {
        self.bank() == Some(Bank::Vgpr)
    }

    fn is_agpr(self) -> bool {
        self.bank() == Some(Bank::Agpr)
    }

    /// Whether it has both VGPRs and AGPRs.
    fn is_av(self) -> bool {
        self.bank() == Some(Bank::Vector)
    }

    /// Whether it has both VGPRs and SGPRs, as the classes of sources do.
    fn is_vs(self) -> bool {
        self.has_sgprs() && self.has_vgprs() && !self.has_agprs()
    }

    /// For a general VGPR or AGPR class: the class with both, in which the allocator may move it between them.
    fn with_both_banks(self) -> Option<RegClass> {
        let is_general =
            |aligned| [Bank::Vgpr, Bank::Agpr].iter().any(|bank| bank.class(self.bits(), aligned) == Some(self));
        let aligned = [false, true].into_iter().find(|&aligned| is_general(aligned))?;
        Bank::Vector.class(self.bits(), aligned).filter(|_| !(288..=384).contains(&self.bits()))
    }
}

/// The index that covers `dwords` dwords from dword `first` on, or [`SubReg::NONE`] if there is none.
pub fn channels(first: u32, dwords: u32) -> SubReg {
    static TABLE: OnceLock<[[SubReg; 32]; 33]> = OnceLock::new();
    let table = TABLE.get_or_init(|| {
        let mut table = [[SubReg::NONE; 32]; 33];
        for index in (1..facts().num_sub_regs()).map(|number| SubReg(number as u16)) {
            let (offset, bits) = (facts().sub_reg_offset(index) as usize, facts().sub_reg_bits(index) as usize);
            if let Some(entry) = table.get_mut(bits / 32).and_then(|row| row.get_mut(offset / 32))
                && (offset | bits).is_multiple_of(32)
            {
                *entry = index;
            }
        }
        table
    });
    table.get(dwords as usize).and_then(|row| row.get(first as usize)).copied().unwrap_or(SubReg::NONE)
}

/// The indices that cut a register of `bits` bits into pieces of `dwords` dwords, lowest first.
pub fn split_parts(bits: u32, dwords: u32) -> impl DoubleEndedIterator<Item = SubReg> + ExactSizeIterator + Clone {
    (0..bits / 32 / dwords.max(1)).map(move |piece| channels(piece * dwords, dwords))
}

/// The bank that GlobalISel takes a register of this class and type to be in.
pub fn bank_of_class(class: RegClass, ty: Option<mir::Llt>) -> mir::RegBank {
    use amdgpu_facts::bank;
    match class.bank() {
        Some(Bank::Sgpr) if ty == Some(mir::Llt::scalar(1)) => bank::VCC,
        Some(Bank::Sgpr) => bank::SGPR,
        Some(Bank::Agpr) => bank::AGPR,
        _ => bank::VGPR,
    }
}
