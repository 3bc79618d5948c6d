//! The hazards of gfx10 and later that time does not resolve. Each needs a particular instruction in between.

use super::recognizer::regs;
use super::search::{Verdict, nearest, unshielded};
use crate::late::waits::counts::{Counter, Dependency, Wait, store_wait};
use crate::prelude::*;

pub struct Rule {
    pub text: &'static str,
    applies: fn(&Function) -> bool,
    /// The earlier instruction that this one is exposed to.
    pub cause: fn(&Function, Inst) -> Option<Inst>,
    pub separator: fn(&Function, Inst) -> NewInst,
}

/// In the order in which their separators are inserted.
static RULES: [Rule; 6] = [
    Rule {
        text: "a scalar instruction overwrites an SGPR that a vector memory instruction may not have read yet",
        applies: |func| func.st().has(Feature::VmemToScalarWriteHazard),
        cause: scalar_write_after_memory_read,
        separator: |func, _| Dependency::MEMORY_SOURCES.drain(&func.st()),
    },
    Rule {
        text: "a lane permutation is the first vector instruction after a compare that writes EXEC",
        applies: |func| func.st().has(Feature::VcmpxPermlaneHazard),
        cause: permutation_after_exec_compare,
        separator: harmless_move,
    },
    Rule {
        text: "the vector ALU overwrites an SGPR that a scalar load may not have read yet",
        applies: |func| func.st().has(Feature::SmemToVectorWriteHazard),
        cause: vector_write_after_scalar_load,
        separator: |_, _| build(op::S_MOV_B32).def(reg::SGPR_NULL).imm(0),
    },
    Rule {
        text: "the vector ALU overwrites EXEC, which another unit may not have read yet",
        applies: |func| func.st().has(Feature::VcmpxExecWarHazard),
        cause: exec_write_after_read,
        separator: |func, _| Dependency::SCALAR_RESULTS.drain(&func.st()),
    },
    Rule {
        text: "an LDS access and a vector memory access have a branch between them",
        applies: |func| {
            let has = |test: fn(&InstData) -> bool| func.body().any(|inst| test(&func[inst]));
            func.st().has(Feature::LdsBranchVmemWarHazard) && has(uses_lds) && has(InstData::is_vmem)
        },
        cause: other_memory_across_branch,
        separator: |_, _| store_wait(op::S_WAITCNT_VSCNT, 0),
    },
    Rule {
        text: "a WMMA multiplies the result of the one before it",
        applies: |_| true,
        cause: chained_wmma,
        separator: |_, _| build(op::V_NOP_e32),
    },
];

pub fn rules_for(func: &Function) -> Vec<&'static Rule> {
    RULES.iter().filter(|rule| (rule.applies)(func)).collect()
}

fn drains_memory_sources(data: &InstData) -> bool {
    data.is_valu()
        || (data.opcode() == op::S_WAITCNT && data.op(0).imm() == 0)
        || Dependency::MEMORY_SOURCES.is_drained_by(data)
}

fn scalar_write_after_memory_read(func: &Function, inst: Inst) -> Option<Inst> {
    let data = &func[inst];
    if !(data.is_salu() || data.is_smem()) || data.explicit_defs().is_empty() {
        return None;
    }
    let reads_result = |earlier: &InstData| regs(data.explicit_defs()).any(|reg| earlier.reads_reg(reg));
    unshielded(func, inst, &|_, it| (it.is_vmem() || it.is_ds()) && reads_result(it), &drains_memory_sources)
}

fn permutation_after_exec_compare(func: &Function, inst: Inst) -> Option<Inst> {
    use op::*;
    let (V_PERMLANE16_B32_e64
    | V_PERMLANEX16_B32_e64
    | V_PERMLANE64_B32
    | V_PERMLANE16_VAR_B32_e64
    | V_PERMLANEX16_VAR_B32_e64
    | V_PERMLANE16_SWAP_B32_e32
    | V_PERMLANE16_SWAP_B32_e64
    | V_PERMLANE32_SWAP_B32_e32
    | V_PERMLANE32_SWAP_B32_e64
    | V_PERMLANE_BCAST_B32_e64
    | V_PERMLANE_UP_B32_e64
    | V_PERMLANE_DOWN_B32_e64
    | V_PERMLANE_XOR_B32_e64
    | V_PERMLANE_IDX_GEN_B32_e64) = func[inst].opcode()
    else {
        return None;
    };
    let compares = |it: &InstData| it.is_vopc() || (it.is_compare() && (it.is_vop3() || it.is_sdwa()));
    let is_shield = |it: &InstData| it.is_valu() && !matches!(it.opcode(), V_NOP_e32 | V_NOP_e64 | V_NOP_sdwa);
    unshielded(func, inst, &|_, it| compares(it) && it.modifies_reg(reg::EXEC), &is_shield)
}

/// The hardware drops a `V_NOP`, so this moves the permutation's source onto itself.
fn harmless_move(func: &Function, inst: Inst) -> NewInst {
    let (source, new) = (func[inst].named(Name::Src0).unwrap_or(Operand::NONE), build(op::V_MOV_B32_e32));
    match source.is_undef() {
        true => new.dead_def(source.reg()).reg_with(source.reg(), RegFlags::UNDEF),
        false => new.def(source.reg()).killed(source.reg()),
    }
}

/// The SGPR that a vector instruction writes as `name`, or else implicitly.
fn scalar_result(func: &Function, data: &InstData, name: Name) -> Option<Reg> {
    let implicit = || data.implicit().iter().copied().find(|it| it.is_def() && func.is_sgpr(it.reg()));
    data.is_valu().then(|| data.named(name).or_else(implicit))?.map(Operand::reg)
}

fn vector_write_after_scalar_load(func: &Function, inst: Inst) -> Option<Inst> {
    let reads_lane = matches!(func[inst].opcode(), op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let result = scalar_result(func, &func[inst], if reads_lane { Name::Vdst } else { Name::Sdst })?;
    let is_shield = |data: &InstData| match data.opcode() {
        op::S_SETVSKIP | op::S_VERSION | op::S_WAITCNT_VSCNT | op::S_WAITCNT_VMCNT | op::S_WAITCNT_EXPCNT => false,
        op::S_WAITCNT_LGKMCNT => data.op(0).reg() == reg::SGPR_NULL && data.op(1).imm() == 0,
        op::S_WAITCNT => Wait::asked_by(data, &func.st())[Counter::Ds] == 0,
        _ => data.is_salu() && !data.is_sopp(),
    };
    unshielded(func, inst, &|_, it| it.is_smem() && it.reads_reg(result), &is_shield)
}

fn exec_write_after_read(func: &Function, inst: Inst) -> Option<Inst> {
    if !func[inst].is_valu() || !func[inst].modifies_reg(reg::EXEC) {
        return None;
    }
    let is_shield =
        |it: &InstData| scalar_result(func, it, Name::Sdst).is_some() || Dependency::SCALAR_RESULTS.is_drained_by(it);
    unshielded(func, inst, &|_, it| !it.is_valu() && it.reads_reg(reg::EXEC), &is_shield)
}

fn uses_lds(data: &InstData) -> bool {
    data.is_ds() || data.is_lds_dma()
}

fn other_memory_across_branch(func: &Function, inst: Inst) -> Option<Inst> {
    let side = |data: &InstData| (uses_lds(data) || data.is_vmem()).then(|| uses_lds(data));
    let own = side(&func[inst])?;
    let is_shield = |data: &InstData| {
        side(data).is_some()
            || (data.opcode() == op::S_WAITCNT_VSCNT && data.op(0).reg() == reg::SGPR_NULL && data.op(1).imm() == 0)
    };
    let other_before = |branch| unshielded(func, branch, &|_, it| side(it) == Some(!own), &is_shield);
    other_before(unshielded(func, inst, &|branch, it| it.is_branch() && other_before(branch).is_some(), &is_shield)?)
}

fn chained_wmma(func: &Function, inst: Inst) -> Option<Inst> {
    let (data, is_matrix) = (&func[inst], |data: &InstData| data.is_wmma() || data.is_swmmac());
    if !is_matrix(data) {
        return None;
    }
    // The third source of a sparse one is its index.
    let inputs =
        &[Name::Src0, Name::Src1, Name::Src2][..if data.is_swmmac() && func.st().is_gfx12_plus() { 3 } else { 2 }];
    let feeds =
        |it: &InstData| inputs.iter().any(|&name| facts().overlap(it.named_reg(Name::Vdst), data.named_reg(name)));
    unshielded(func, inst, &|_, it| is_matrix(it) && feeds(it), &InstData::is_valu)
}

/// A direct LDS load has fields that make it wait for earlier users of its result register.
pub fn guard_direct_load(func: &mut Function, inst: Inst) {
    const NO_WAIT: u32 = 15;
    let result = func[inst].named_reg(Name::Vdst);
    let touches = |data: &InstData| data.reads_reg(result) || data.modifies_reg(result);
    let is_memory = |data: &InstData| data.is_vmem() || data.is_ds();
    let mut has_met_trans = false;
    let user = nearest(func, inst, NO_WAIT, &mut |_, data| {
        has_met_trans |= data.is_valu() && data.is_trans();
        match data.is_valu() {
            true if touches(data) => Verdict::Cause,
            _ if is_memory(data) || data.is_export() => Verdict::Shield,
            is_vector => Verdict::Passes(is_vector.into()),
        }
    });
    // Transcendentals run beside other instructions, which makes the count meaningless.
    let count = if has_met_trans { 0 } else { user.map_or(NO_WAIT, |found| found.distance) };
    if let Some(at) = func.named(inst, Name::Waitvdst) {
        func.set_imm(at, count.into());
    }
    if let Some(user) = user {
        func.did(&[inst, user.cause], || {
            format!("Waits for {}, which uses the result's register.", func[user.cause].name())
        });
    }
    let is_shield = |it: &InstData| {
        drains_memory_sources(it) || it.is_export() || (it.is_lds_direct() && it.named_imm(Name::Waitvsrc) == 0)
    };
    if let Some(user) = unshielded(func, inst, &|_, it| is_memory(it) && touches(it), &is_shield)
        && let Some(at) = func.named(inst, Name::Waitvsrc)
    {
        func.set_imm(at, 0);
        func.did(&[inst, user], || format!("Waits until {} has read the result's register.", func[user].name()));
    }
}
