//! The register banks. Generated from LLVM (see NOTICE); do not edit.

use mir::RegBank;

pub const AGPR: RegBank = RegBank(0);
pub const SGPR: RegBank = RegBank(1);
pub const VCC: RegBank = RegBank(2);
pub const VGPR: RegBank = RegBank(3);
