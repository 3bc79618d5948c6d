//! The target's part of LLVM IR.

mod upgrade;
mod verify;

use mir::ir::{Dialect, IntrinsicRow, Module, Upgrade, ValueId};
use mir::{Intrinsic, Result};

use crate::prelude::facts;
use crate::target::Gcn;

impl Dialect for Gcn {
    fn data_layout(&self) -> &'static str {
        "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
         p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-\
         n32:64-S32-A5-G1-ni:7:8:9"
    }

    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        facts().intrinsic_named(name)
    }

    fn intrinsic(&self, intrinsic: Intrinsic) -> Option<IntrinsicRow> {
        amdgpu_facts::describe_intrinsic(intrinsic)
    }

    fn upgrade_of(&self, name: &str, params: usize) -> Option<Upgrade> {
        upgrade::upgrade_of(name, params)
    }

    fn verify_instruction(&self, ir: &Module, inst: ValueId) -> Result<()> {
        verify::instruction(ir, inst)
    }
}
