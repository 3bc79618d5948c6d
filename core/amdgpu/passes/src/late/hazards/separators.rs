//! The table of the hazards that time does not resolve. Each needs a particular instruction in between.

use amdgpu::inst::DepCounter::{SaSdst, VaSdst, VaVdst, VmVsrc};

use super::{direct_loads, export_priority, forwarding, hardware_regs, overwrites, wmma};
use crate::late::alu_waits::drain;
use crate::late::waits::counts::store_wait;
use crate::prelude::*;

pub struct Rule {
    applies: fn(&Function) -> bool,
    remedy: Remedy,
}

enum Remedy {
    /// One instruction goes in front.
    Separator {
        text: &'static str,
        /// The earlier instruction that this one is exposed to.
        cause: fn(&Function, Inst) -> Option<Inst>,
        separator: fn(&Function, Inst) -> NewInst,
    },
    /// Looks at an instruction, and edits the code as it must.
    Edit(fn(&mut Function, Inst)),
}

/// In the order in which their separators are inserted.
static RULES: [Rule; 17] = [
    Rule {
        applies: |func| func.st().has(Feature::VmemToScalarWriteHazard),
        remedy: Remedy::Separator {
            text: "a scalar instruction overwrites an SGPR that a vector memory instruction may not have read yet",
            cause: overwrites::scalar_write_after_memory_read,
            separator: |func, _| drain(&func.st(), &[VmVsrc]),
        },
    },
    Rule {
        applies: |func| func.st().has(Feature::VcmpxPermlaneHazard),
        remedy: Remedy::Separator {
            text: "a lane permutation is the first vector instruction after a compare that writes EXEC",
            cause: overwrites::permutation_after_exec_compare,
            separator: overwrites::harmless_move,
        },
    },
    Rule {
        applies: |func| func.st().has(Feature::SmemToVectorWriteHazard),
        remedy: Remedy::Separator {
            text: "the vector ALU overwrites an SGPR that a scalar load may not have read yet",
            cause: overwrites::vector_write_after_scalar_load,
            separator: |_, _| build(op::S_MOV_B32).def(reg::SGPR_NULL).imm(0),
        },
    },
    Rule {
        applies: |func| func.st().has(Feature::VcmpxExecWarHazard),
        remedy: Remedy::Separator {
            text: "the vector ALU overwrites EXEC, which another unit may not have read yet",
            cause: overwrites::exec_write_after_read,
            separator: |func, _| drain(&func.st(), &[SaSdst]),
        },
    },
    Rule {
        applies: |func| {
            let has = |test: fn(&InstData) -> bool| func.body().any(|inst| test(&func[inst]));
            func.st().has(Feature::LdsBranchVmemWarHazard) && has(overwrites::uses_lds) && has(InstData::is_vmem)
        },
        remedy: Remedy::Separator {
            text: "an LDS access and a vector memory access have a branch between them",
            cause: overwrites::other_memory_across_branch,
            separator: |_, _| store_wait(op::S_WAITCNT_VSCNT, 0),
        },
    },
    Rule { applies: |func| func.st().has_lds_direct(), remedy: Remedy::Edit(direct_loads::guard) },
    Rule {
        applies: |func| func.st().has_partial_forwarding_hazard(),
        remedy: Remedy::Separator {
            text: "it reads VGPRs that were written just before and just after a write of EXEC",
            cause: forwarding::results_around_exec_write,
            separator: |func, _| drain(&func.st(), &[VaVdst]),
        },
    },
    Rule {
        applies: |func| func.st().has(Feature::ValuTransUseHazard),
        remedy: Remedy::Separator {
            text: "the vector ALU reads the result of a recent transcendental",
            cause: forwarding::recent_transcendental,
            separator: |func, _| drain(&func.st(), &[VaVdst]),
        },
    },
    Rule {
        applies: |func| func.st().runs_vector_units_side_by_side(),
        remedy: Remedy::Separator {
            text: "it shares a register with a transcendental that would run beside it",
            cause: wmma::transcendental_beside,
            separator: |_, _| build(op::V_NOP_e32),
        },
    },
    Rule {
        applies: |_| true,
        remedy: Remedy::Separator {
            text: "a WMMA multiplies the result of the one before it",
            cause: wmma::chained,
            separator: |_, _| build(op::V_NOP_e32),
        },
    },
    Rule { applies: |func| func.st().runs_vector_units_side_by_side(), remedy: Remedy::Edit(wmma::fill_gap) },
    Rule { applies: |func| func.st().has_mask_write_hazard(), remedy: Remedy::Edit(forwarding::guard_mask_write) },
    Rule { applies: export_priority::applies, remedy: Remedy::Edit(export_priority::adjust) },
    Rule { applies: |func| func.st().has_hardware_reg_hazards(), remedy: Remedy::Edit(hardware_regs::settle_status) },
    Rule { applies: |func| func.st().has_barrier_arrival_bug(), remedy: Remedy::Edit(isolate_barrier_arrival) },
    Rule {
        applies: |func| func.st().has_hardware_reg_hazards(),
        remedy: Remedy::Separator {
            text: "the scratch base is read after a write of the SGPR that shares its number",
            cause: hardware_regs::write_over_scratch_base,
            separator: |func, _| drain(&func.st(), &[SaSdst, VaSdst]),
        },
    },
    Rule { applies: |func| func.st().has_hardware_reg_hazards(), remedy: Remedy::Edit(hardware_regs::pad_mode_write) },
];

pub fn rules_for(func: &Function) -> Vec<&'static Rule> {
    RULES.iter().filter(|rule| (rule.applies)(func)).collect()
}

impl Rule {
    pub fn apply(&self, func: &mut Function, inst: Inst) {
        match self.remedy {
            Remedy::Edit(edit) => edit(func, inst),
            Remedy::Separator { text, cause, separator } => {
                let Some(cause) = cause(func, inst) else { return };
                let new = func.emit_for(inst, separator(func, inst));
                func.did(&[new, cause, inst], || {
                    format!("Separates {} from {}: {text}.", func[inst].name(), func[cause].name())
                });
            }
        }
    }
}

fn isolate_barrier_arrival(func: &mut Function, inst: Inst) {
    if func[inst].opcode() != op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 {
        return;
    }
    for at in [func.before(inst), func.just_after(inst)] {
        let new = func.emit(at, drain(&func.st(), &[VmVsrc]).derived_from(inst));
        func.did(&[new, inst], || "This arrival at a barrier must not overlap other memory instructions.".into());
    }
}
