//! Register banks by uniformity, as with `-new-reg-bank-select`.
//!
//! [`assign`] gives each value the bank that suits it. [`fit`] then mends each instruction that cannot work on those banks.

pub mod assign;
mod clean_up;
pub mod fit;
mod gaps;
pub(crate) mod lanes;
pub(crate) mod loads;
pub(crate) mod lower;
mod plans;

use crate::prelude::*;

pub(crate) const SGPR_32: (RegBank, Llt) = (SGPR, Llt::scalar(32));
pub(crate) const VGPR_32: (RegBank, Llt) = (VGPR, Llt::scalar(32));

/// Its own, or that of its class.
pub(crate) fn bank_of(func: &Function, reg: Reg) -> Option<RegBank> {
    let class = match reg {
        _ if reg.is_phys() => facts().minimal_class(reg),
        _ if reg.is_virt() => func[reg].class,
        _ => None,
    };
    let Some(class) = class else { return func.own_bank(reg) };
    Some(amdgpu::regs::bank_of_class(class, func.type_of(reg)))
}
