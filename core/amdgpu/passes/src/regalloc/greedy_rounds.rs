//! The greedy allocator's three rounds. Scalar registers go first, since their spills need vector registers.

use codegen::regalloc::greedy::{GREEDY_ALLOCATOR, Method, allocate};

use super::{in_sgpr_round, in_vgpr_round, in_wwm_round};
use crate::prelude::*;

pub static SGPRS: Pass = Pass {
    new_name: "greedy<sgpr>",
    sentence: "Chooses the scalar registers, and splits or spills the values that do not fit.",
    run: |func, cx| allocate(func, cx, Method::Greedy, in_sgpr_round),
    ..GREEDY_ALLOCATOR
};

pub static WWM_REGS: Pass = Pass {
    new_name: "greedy<wwm>",
    sentence: "Chooses the vector registers that are used with all lanes on.",
    run: |func, cx| allocate(func, cx, Method::Greedy, in_wwm_round),
    ..GREEDY_ALLOCATOR
};

pub static VGPRS: Pass = Pass {
    new_name: "greedy<vgpr>",
    sentence: "Chooses the remaining vector registers, and splits or spills the values that do not fit.",
    run: |func, cx| allocate(func, cx, Method::Greedy, in_vgpr_round),
    ..GREEDY_ALLOCATOR
};
