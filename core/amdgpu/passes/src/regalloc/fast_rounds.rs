//! The fast allocator's three rounds. Scalar registers go first, since their spills need vector registers.

use codegen::regalloc::fast::{FAST_ALLOCATOR, allocate};

use super::stack_slots::SPILL_SGPR_TO_VGPR;
use super::{in_sgpr_round, in_vgpr_round, in_wwm_round};
use crate::prelude::*;

pub static SGPRS: Pass = Pass {
    new_name: "regallocfast<filter=sgpr;no-clear-vregs>",
    sentence: "Assigns the scalar registers block by block, and spills what lives across blocks.",
    sets: Properties::empty(),
    flags: &[SPILL_SGPR_TO_VGPR.spec],
    run: |func, cx| allocate(func, cx, in_sgpr_round),
    ..FAST_ALLOCATOR
};

pub static WWM_REGS: Pass = Pass {
    new_name: "regallocfast<filter=wwm;no-clear-vregs>",
    sentence: "Assigns the vector registers that are used with all lanes on.",
    sets: Properties::empty(),
    run: |func, cx| allocate(func, cx, in_wwm_round),
    ..FAST_ALLOCATOR
};

pub static VGPRS: Pass = Pass {
    new_name: "regallocfast<filter=vgpr>",
    sentence: "Assigns the remaining vector registers block by block, and spills what lives across blocks.",
    run: |func, cx| allocate(func, cx, in_vgpr_round).map(|()| func.clear_virt_regs()),
    ..FAST_ALLOCATOR
};
