//! Register banks, classes and tuples.

mod classes;
mod reserved;
mod wave;

pub use classes::{Bank, ClassKind, bank_of_class, channels, split_parts};
pub use reserved::reserved_regs;
pub use wave::Wave;

use crate::prelude::*;

/// Where a callable function finds its return address.
pub const RETURN_ADDRESS: Reg = reg::SGPR30_SGPR31;

#[easy_ext::ext(PhysReg)]
#[allow(clippy::wrong_self_convention, reason = "the trait is for one Copy type")]
pub impl Reg {
    /// The number of a physical register, or of a tuple's first, within its file.
    fn hw_index(self) -> u32 {
        u32::from(facts().encoding(self)) & 0x3ff
    }

    /// Whether this is the top half of a 32-bit register.
    fn is_hi16(self) -> bool {
        facts().encoding(self) & 1 << 12 != 0
    }

    /// A sub-register of a physical register: itself for no index, `$noreg` if it has no such part.
    fn sub(self, index: SubReg) -> Reg {
        if index.is_none() { self } else { facts().sub_reg(self, index).unwrap_or(Reg::NONE) }
    }

    /// The register of `class` that starts with this 32-bit one.
    fn tuple_in(self, class: RegClass) -> Option<Reg> {
        facts().matching_super_reg(self, sub::sub0, class)
    }

    /// The 32-bit register that this 16-bit one is half of.
    fn whole_dword(self) -> Reg {
        let as_low = [class::VGPR_32, class::SReg_32, class::AGPR_32].map(|class| (sub::lo16, class));
        let mut places = as_low.into_iter().chain([(sub::hi16, class::VGPR_32)]);
        places.find_map(|(half, class)| facts().matching_super_reg(self, half, class)).unwrap_or(Reg::NONE)
    }
}

/// These take virtual and physical registers alike. One with no class is in no bank.
#[easy_ext::ext(FunctionRegs)]
pub impl Function {
    fn is_sgpr(&self, reg: Reg) -> bool {
        self.class_of(reg).is_some_and(|class| class.is_sgpr())
    }

    fn is_vgpr(&self, reg: Reg) -> bool {
        self.class_of(reg).is_some_and(|class| class.is_vgpr())
    }

    fn is_agpr(&self, reg: Reg) -> bool {
        self.class_of(reg).is_some_and(|class| class.is_agpr())
    }

    /// A VGPR or an AGPR, and not a register that may still become either.
    fn is_vector(&self, reg: Reg) -> bool {
        self.is_vgpr(reg) || self.is_agpr(reg)
    }

    /// The size of a register, or of the part of it, in bits.
    fn bits_of(&self, part: impl Into<RegPart>) -> u32 {
        let RegPart { reg, sub } = part.into();
        let of_type = || self[reg].ty.map_or(0, |ty| ty.size_in_bits() as u32);
        if sub.is_some() {
            facts().sub_reg_bits(sub)
        } else {
            self.class_of(reg).map_or_else(of_type, |class| class.bits())
        }
    }

    /// The class of a register, or of the part of it.
    fn class_of_part(&self, part: RegPart) -> Option<RegClass> {
        self.class_of(part.reg)?.part(part.sub)
    }

    /// The class of `bank` whose registers have this many bits, aligned if the CPU needs that.
    fn class_for(&self, bank: Bank, bits: u32) -> Option<RegClass> {
        bank.class(bits, self.info().st.needs_aligned_vgprs())
    }

    /// The class of `bank` with registers of the size of those of `class`; `class` itself if there is none.
    fn equivalent_class(&self, bank: Bank, class: RegClass) -> RegClass {
        match (bank, class) {
            (Bank::Sgpr, _) if class.bits() == 32 => class::SGPR_32,
            (Bank::Vgpr, class::VS_32_Lo256) => class::VGPR_32_Lo256,
            (Bank::Vgpr, class::VS_64_Lo256) => class::VReg_64_Lo256_Align2,
            _ => self.class_for(bank, class.bits()).and_then(|it| facts().allocatable_class(it)).unwrap_or(class),
        }
    }

    /// `vreg_64`, aligned if the CPU needs that.
    fn vgpr_pair_class(&self) -> RegClass {
        if self.info().st.needs_aligned_vgprs() { class::VReg_64_Align2 } else { class::VReg_64 }
    }

    /// Whether all registers of `class` have the alignment that the CPU needs.
    fn is_aligned_class(&self, class: RegClass) -> bool {
        let aligned =
            class.bank().filter(|&bank| bank != Bank::Sgpr).and_then(|bank| self.class_for(bank, class.bits()));
        !self.info().st.needs_aligned_vgprs() || aligned.is_none_or(|aligned| class.is_within(aligned))
    }

    /// The first allocatable register of `class` that the function does not touch, or the last.
    fn unused_reg(&self, class: RegClass, from_top: bool) -> Option<Reg> {
        let is_unused = |&reg: &Reg| self.is_allocatable(reg) && !self.is_phys_used(reg);
        let mut regs = facts().class_regs(class);
        if from_top { regs.collect::<Vec<_>>().into_iter().rfind(is_unused) } else { regs.find(is_unused) }
    }
}

/// The highest aligned register of an SGPR class that the function may use.
pub fn highest_sgprs(info: &FunctionInfo, class: RegClass) -> Reg {
    let dwords = class.bits() / 32;
    let first = reg::SGPR0.offset(((info.max_sgprs() / dwords).saturating_sub(1) * dwords) as i32);
    first.tuple_in(class).unwrap_or(first)
}

/// How many registers of a pressure set the function can use at the lowest occupancy that its work groups allow.
pub fn pressure_limit(func: &Function, set: usize) -> u32 {
    let (info, waves) = (func.info(), func.info().occupancy_bounds().0);
    match facts().pressure_set_name(set) {
        "SReg_32" => info.st.max_sgprs_for_waves(waves, true).min(info.max_sgprs()),
        _ => vgpr_pressure_limit(func),
    }
}

pub fn vgpr_pressure_limit(func: &Function) -> u32 {
    let info = func.info();
    info.st.max_vgprs_for_waves(info.occupancy_bounds().0, info.dynamic_vgpr_block).min(info.vector_budget)
}
