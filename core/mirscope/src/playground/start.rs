//! Chooses where the way to assembly begins.

use amdgpu::prelude::{Function, FunctionRegs, GcnFunction, InstData, InstFlags, op};
use codegen::Pass;
use llc::pipeline::Pipeline;

use super::traces::Traces;

/// Passes that add their code again each time that they run.
const NOT_REPEATABLE: [&str; 7] = [
    "si-wqm",
    "si-lower-sgpr-spills",
    "prologepilog",
    "si-memory-legalizer",
    "si-mode-register",
    "amdgpu-lower-vgpr-encoding",
    "amdgpu-preload-kern-arg-prolog",
];

/// What `postrapseudos` replaces, by a part of its name.
const EXPANDED: [&str; 8] =
    ["_PSEUDO", "_pseudo", "_term", "_STRICT_W", "_INDIRECT_REG_", "SI_PC_ADD_REL", "_S32_TO_VGPR", "_S32_FROM_VGPR"];

/// The first row of `pipeline` that `func` cannot do without.
pub(super) fn needed(func: &Function, pipeline: &Pipeline) -> usize {
    let row = |name: &str| pipeline.rows.iter().position(|row| row.pass.name == name).unwrap_or(0);
    if has_frame(func) {
        row("prologepilog") + 1
    } else if !has_virtual_regs(func) {
        row("prologepilog")
    } else if func.is_ssa() {
        let follows_selection = |pass: &Pass| matches!(pass.name, "si-fix-sgpr-copies" | "finalize-isel");
        pipeline.passes().position(follows_selection).unwrap_or(0)
    } else if code(func).any(awaits_phi_elimination) {
        row("phi-node-elimination")
    } else {
        row("twoaddressinstruction")
    }
}

/// The row after the last that has left a trace in a compiler's output. `func` is what the ticked passes made of it.
pub(super) fn after_traces(traces: &Traces, func: &Function, pipeline: &Pipeline) -> usize {
    let needed = needed(func, pipeline);
    let Some(last) = traces.last_row(pipeline) else { return needed };
    let next = past(last, pipeline);
    // Allocated code can do without the passes up to the frame, but the compilation would have run them.
    let is_allocated = !has_virtual_regs(func) && !has_frame(func);
    let has_met_allocator = pipeline.rows[..next].iter().any(|row| matches!(row.pass.name, "greedy" | "regallocfast"));
    if is_allocated && has_met_allocator { next } else { next.max(needed) }
}

/// The first row after `row` at which llc can start.
fn past(row: usize, pipeline: &Pipeline) -> usize {
    row + 1 + pipeline.rows[row + 1..].iter().take_while(|next| next.is_rider).count()
}

/// A ticked pass that lies ahead, and that should not run twice.
pub(super) enum Repeat {
    /// The way to assembly can start at this row, beyond it.
    Avoided(usize),
    Forced {
        pass: &'static str,
        needed: &'static str,
    },
}

pub(super) fn repeat(ticked: &[String], functions: &[Function], pipeline: &Pipeline, first: usize) -> Option<Repeat> {
    let is_ticked = |name: &str| ticked.iter().any(|pass| pass == name);
    let name = |row: usize| pipeline.rows[row].pass.name;
    let is_repeat = |row: usize| NOT_REPEATABLE.contains(&name(row)) && is_ticked(name(row));
    let at = (first..pipeline.rows.len()).rfind(|&row| is_repeat(row))?;
    let mut earlier = (first..at).filter(|&row| !is_repeat(row)).map(name);
    Some(match earlier.find(|&pass| functions.iter().any(|func| has_work(pass, is_ticked(pass), func))) {
        Some(needed) => Repeat::Forced { pass: name(at), needed },
        None => Repeat::Avoided(past(at, pipeline).min(pipeline.rows.len() - 1)),
    })
}

/// Whether right assembly depends on a run of `pass`.
fn has_work(pass: &str, is_ticked: bool, func: &Function) -> bool {
    match pass {
        "si-fix-sgpr-copies" | "finalize-isel" => !is_ticked && func.is_ssa() && has_virtual_regs(func),
        "phi-node-elimination" => code(func).any(awaits_phi_elimination),
        "twoaddressinstruction" => code(func).any(awaits_two_addresses),
        "regallocfast" | "greedy" => func.virt_regs().any(|reg| func.is_mentioned(reg) && func.is_sgpr(reg)),
        "si-lower-sgpr-spills" => code(func).any(|inst| inst.name().starts_with("SI_SPILL_S") && names_slot(inst)),
        "si-fix-vgpr-copies" => has_virtual_regs(func),
        "prologepilog" => {
            let must_save = || !func.modified_callee_saved_regs().is_empty();
            func.frame.has_objects() || code(func).any(InstData::is_call) || !func.info().is_entry && must_save()
        }
        "postrapseudos" => code(func).any(awaits_expansion),
        "si-memory-legalizer" => code(func).any(|inst| inst.opcode() == op::ATOMIC_FENCE),
        "si-insert-waitcnts" => !is_ticked && (!func.info().is_entry || code(func).any(InstData::may_load_or_store)),
        "si-late-branch-lowering" => code(func).any(|inst| inst.name().starts_with("SI_EARLY_TERMINATE")),
        "post-RA-hazard-rec" => !is_ticked,
        _ => false,
    }
}

fn code(func: &Function) -> impl Iterator<Item = &InstData> {
    func.whole_body().map(|inst| &func[inst])
}

fn has_virtual_regs(func: &Function) -> bool {
    func.virt_regs().any(|reg| func.is_mentioned(reg))
}

fn names_slot(inst: &InstData) -> bool {
    !inst.is_debug() && inst.operands().iter().any(|operand| operand.is_frame())
}

/// Whether `prologepilog` has run.
pub(super) fn has_frame(func: &Function) -> bool {
    let has_prologue = || code(func).any(|inst| inst.flags.contains(InstFlags::FRAME_SETUP));
    // si-lower-sgpr-spills sets the first of these too.
    let is_marked = func.frame.callee_saves_valid && func.frame.max_call_frame_size.is_some();
    (is_marked || func.frame.stack_size > 0 || has_prologue()) && !has_virtual_regs(func) && !code(func).any(names_slot)
}

/// llc lowers control flow together with PHIs, and cannot start between the two.
fn awaits_phi_elimination(inst: &InstData) -> bool {
    [op::PHI, op::SI_IF, op::SI_ELSE, op::SI_IF_BREAK, op::SI_LOOP, op::SI_END_CF].contains(&inst.opcode())
}

pub(super) fn awaits_two_addresses(inst: &InstData) -> bool {
    let is_untied = |at: usize| inst.tied_def(at).is_some_and(|def| inst.op(def).reg() != inst.op(at).reg());
    [op::REG_SEQUENCE, op::INSERT_SUBREG].contains(&inst.opcode())
        || awaits_phi_elimination(inst)
        || (0..inst.num_operands()).any(is_untied)
}

pub(super) fn awaits_expansion(inst: &InstData) -> bool {
    [op::COPY, op::SUBREG_TO_REG, op::SI_RETURN, op::V_SET_INACTIVE_B32].contains(&inst.opcode())
        || inst.is_pseudo() && EXPANDED.iter().any(|part| inst.name().contains(part))
}

/// The rows at which llc can start, one for each name.
pub(super) fn choices(level: u8) -> Vec<&'static str> {
    let mut names: Vec<&str> = Vec::new();
    for name in Pipeline::of_level(level).rows.iter().filter(|row| !row.is_rider).map(|row| row.pass.name) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
