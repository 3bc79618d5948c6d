//! The basic allocator's three rounds, which only a flag brings into the pipeline.

use codegen::regalloc::greedy::{BASIC_ALLOCATOR, Method, allocate};

use super::{in_sgpr_round, in_vgpr_round, in_wwm_round};
use crate::prelude::*;

pub static SGPRS: Pass = Pass {
    new_name: "regallocbasic<sgpr>",
    sentence: "Chooses the scalar registers, and spills the values that do not fit, whole.",
    run: |func, cx| allocate(func, cx, Method::Basic, in_sgpr_round),
    ..BASIC_ALLOCATOR
};

pub static WWM_REGS: Pass = Pass {
    new_name: "regallocbasic<wwm>",
    sentence: "Chooses the vector registers that are used with all lanes on, and never splits a range.",
    run: |func, cx| allocate(func, cx, Method::Basic, in_wwm_round),
    ..BASIC_ALLOCATOR
};

pub static VGPRS: Pass = Pass {
    new_name: "regallocbasic<vgpr>",
    sentence: "Chooses the remaining vector registers, and spills the values that do not fit, whole.",
    run: |func, cx| allocate(func, cx, Method::Basic, in_vgpr_round),
    ..BASIC_ALLOCATOR
};
