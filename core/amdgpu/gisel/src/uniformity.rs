//! The instructions whose results differ between lanes by their nature, and those whose results never do.

use amdgpu::address_space::{FLAT, PRIVATE};
use amdgpu_facts::{is_always_uniform, is_source_of_divergence};
use gisel::uniformity::{Hooks, Nature};

use crate::prelude::*;

pub(crate) struct Lanes;

impl Hooks for Lanes {
    fn nature(&self, func: &Function, inst: Inst) -> Nature {
        let data = &func[inst];
        let is_divergent = match data.opcode() {
            _ if data.family().contains(Family::NEVER_UNIFORM) => true,
            op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 | op::SI_RESTORE_S32_FROM_VGPR => return Nature::Uniform,
            op::COPY | op::WWM_COPY if !data.op(1).is_phys() => false,
            op::COPY | op::WWM_COPY if func.is_sgpr(data.op(1).reg()) => return Nature::Uniform,
            op::COPY | op::WWM_COPY => true,
            op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD => may_read_private(data),
            op::G_ADDRSPACE_CAST => adds_lane_to_address(func, inst),
            _ if let Some(called) = func.intrinsic(inst) => match called {
                _ if is_always_uniform(called) => return Nature::Uniform,
                intrinsic::ADDRSPACECAST_NONNULL => adds_lane_to_address(func, inst),
                _ => is_source_of_divergence(called),
            },
            _ if data.is_generic() => is_generic_atomic(data),
            _ if data.family().intersects(Family::ATOMIC_RET | Family::ATOMIC_NO_RET) => true,
            _ if data.family().contains(Family::FLAT) && data.may_load() => may_read_private(data),
            _ => {
                let mut read = data.operands().iter().filter(|operand| operand.is_reg() && operand.reads());
                read.any(|operand| bank_of(func, operand.reg()).is_some_and(|bank| bank != SGPR))
            }
        };
        if is_divergent { Nature::Divergent } else { Nature::Inherited }
    }

    fn is_scalar(&self, func: &Function, reg: Reg) -> bool {
        bank_of(func, reg) == Some(SGPR)
    }
}

/// Each lane has private memory of its own at the same address.
fn may_read_private(data: &InstData) -> bool {
    data.mems.is_empty() || data.mems.iter().any(|mem| [PRIVATE, FLAT].contains(&mem.address_space))
}

fn adds_lane_to_address(func: &Function, cast: Inst) -> bool {
    let space = |reg: Option<&Reg>| func.type_of(*reg?)?.address_space;
    let spaces = [space(func.inputs(cast).first()), space(func.results(cast).first())];
    spaces == [Some(PRIVATE), Some(FLAT)] && func.st().has(Feature::GloballyAddressableScratch)
}

fn is_generic_atomic(data: &InstData) -> bool {
    const KINDS: [&str; 4] = ["G_ATOMICRMW_", "G_ATOMIC_CMPXCHG", "G_AMDGPU_BUFFER_ATOMIC_", "G_AMDGPU_ATOMIC_CMPXCHG"];
    KINDS.iter().any(|kind| data.name().starts_with(kind))
}
