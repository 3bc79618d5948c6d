//! The target's constraints for registers in inline assembly: `s`, `v`, `a`, `VA`, and names in braces.

use amdgpu::prelude::{Bank, ClassKind, PhysReg, class, facts};
use dag::build::Choice;
use mir::{Reg, RegClass};

use super::source::Reader;
use crate::prelude::*;

impl Reader {
    pub(super) fn choose_registers(&self, code: &str, ty: Ty) -> Option<Choice> {
        let (first, class) = match code.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            // llc finds such a name among all registers, and does not look at the type.
            Some(name) if name.contains(char::is_uppercase) => {
                let (reg, _) = self.named_register(&name.to_ascii_lowercase(), Ty::OTHER)?;
                (Some(reg), facts().base_class(reg)?)
            }
            Some(name) => self.named_register(name, ty).map(|(reg, class)| (Some(reg), class))?,
            None if self.legal.is_legal(ty) || [Ty::I16, Ty::F16, Ty::int(128)].contains(&ty) => {
                (None, self.class_for(code, ty.width())?)
            }
            None => return None,
        };
        Some(Choice { class, first, ty: plain_type(class), holds_operand: holds(class, ty) })
    }

    fn class_for(&self, code: &str, bits: u32) -> Option<RegClass> {
        let in_bank = |bank: Bank| bank.class(bits.max(32), self.st.needs_aligned_vgprs());
        match (code, bits) {
            (_, ..16) => None,
            ("s" | "r", 64) => Some(class::SGPR_64),
            ("s" | "r", _) => in_bank(Bank::Sgpr),
            ("v", 16) if self.st.uses_real_true16() => Some(class::VGPR_16),
            ("v", 16) => Some(class::VGPR_32_Lo256),
            // Text can name only the first 256.
            ("v", 32) if self.st.addressable_arch_vgprs() > 256 => Some(class::VGPR_32_Lo256),
            ("v", _) if self.st.addressable_arch_vgprs() > 256 => {
                facts().class_named(&format!("vreg_{bits}_lo256_align2"))
            }
            ("v", _) => in_bank(Bank::Vgpr),
            ("a", _) if self.st.has_agprs() => in_bank(Bank::Agpr),
            ("VA", _) if self.st.has_unified_vgprs() => in_bank(Bank::Vector),
            _ => None,
        }
    }

    fn named_register(&self, name: &str, ty: Ty) -> Option<(Reg, RegClass)> {
        let (prefix, numbers) = name.split_at(name.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(name.len()));
        let (bank, singles) = match (prefix, number_range(numbers)) {
            ("v", Some(_)) => (Bank::Vgpr, class::VGPR_32_Lo256),
            ("s", Some(_)) => (Bank::Sgpr, class::SGPR_32),
            ("a", Some(_)) => (Bank::Agpr, class::AGPR_32),
            (_, range) => {
                let found = match range.filter(|_| prefix == "ttmp") {
                    Some((first, last)) if last < 16 => facts()
                        .reg_named(&(first..=last).map(|it| format!("ttmp{it}")).collect::<Vec<_>>().join("_"))?,
                    _ => (1..facts().num_regs())
                        .map(|it| Reg::phys(it as u16))
                        .find(|&it| amdgpu_facts::assembly::special_reg_name(it) == Some(name))?,
                };
                return Some((found, facts().base_class(found)?));
            }
        };
        let (first, last) = number_range(numbers)?;
        let start = facts().class_regs(singles).nth(last.into()).and(facts().class_regs(singles).nth(first.into()))?;
        let bits = 32 * u32::from(last - first + 1);
        if ty != Ty::OTHER && ty.width() != bits && (ty.is_vector() || bits > 32) {
            return None;
        }
        match bank.class(bits, self.st.needs_aligned_vgprs()) {
            _ if bits == 32 => Some((start, singles)),
            class => Some((start.tuple_in(class?)?, class?)),
        }
    }
}

/// `4` or `[4:7]`.
fn number_range(text: &str) -> Option<(u16, u16)> {
    let Some((first, last)) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.split_once(':')) else {
        return text.parse().ok().map(|only| (only, only));
    };
    Some((first.parse().ok()?, last.parse().ok()?)).filter(|(first, last)| first < last)
}

/// The type that llc lists first for a class.
fn plain_type(class: RegClass) -> Ty {
    match class.bits() {
        _ if class == class::SReg_64 => Ty::I32.with_lanes(2),
        bits @ ..=64 => Ty::int(bits),
        bits => Ty::I32.with_lanes(bits / 32),
    }
}

fn holds(class: RegClass, ty: Ty) -> bool {
    let bits = class.bits();
    match (ty.scalar_bits(), ty.lane_count()) {
        _ if ty == Ty::I1 => matches!(class, class::SReg_32 | class::SReg_64) || bits == 1,
        (16, _) if !ty.is_vector() => bits <= 32,
        _ if ty == Ty::OTHER || ty.width() != bits => false,
        (32 | 64, _) if !ty.is_vector() => true,
        (32 | 64, 2..) => true,
        (16, 4) if class.is_agpr() => ty.element() != Ty::BF16,
        (16, 2 | 4 | 8) => true,
        (16, 16 | 32) => !class.is_agpr(),
        _ => false,
    }
}
