//! Chooses where the way to assembly begins.

use amdgpu::prelude::{Function, InstFlags, op};
use llc::pipeline::Pipeline;

use super::stage::Stage;

/// Passes that add their code again each time that they run.
const NOT_REPEATABLE: [&str; 6] = [
    "si-wqm",
    "si-lower-sgpr-spills",
    "prologepilog",
    "si-memory-legalizer",
    "si-mode-register",
    "amdgpu-preload-kern-arg-prolog",
];

/// Passes whose changes assembly can do without.
const DISPENSABLE: [&str; 2] = ["si-post-ra-bundler", "si-fix-vgpr-copies"];

/// The first pass that `func` still needs.
pub(super) fn of(func: &Function) -> &'static str {
    let code = || func.whole_body().map(|inst| &func[inst]);
    if func.virt_regs().any(|reg| func.is_mentioned(reg)) {
        // llc lowers control flow together with PHIs, and cannot start between the two.
        let unlowered = [op::PHI, op::SI_IF, op::SI_ELSE, op::SI_IF_BREAK, op::SI_LOOP, op::SI_END_CF];
        return match func.is_ssa() {
            true => "si-fix-sgpr-copies",
            false if code().any(|inst| unlowered.contains(&inst.opcode())) => "phi-node-elimination",
            false => "twoaddressinstruction",
        };
    }
    let has_prologue = || code().any(|inst| inst.flags.contains(InstFlags::FRAME_SETUP));
    // si-lower-sgpr-spills sets the first of these too.
    let is_marked = func.frame.callee_saves_valid && func.frame.max_call_frame_size.is_some();
    let is_laid_out = is_marked || func.frame.stack_size > 0 || has_prologue();
    let names_slots =
        || code().any(|inst| !inst.name().starts_with("DBG_") && inst.operands().iter().any(|it| it.is_frame()));
    if is_laid_out && !names_slots() { "postrapseudos" } else { "prologepilog" }
}

/// A ticked pass that `lowering` ran again, and that should not run twice.
pub(super) struct Repeat {
    pub pass: &'static str,
    /// An earlier step that did something, which keeps the start where it is.
    pub needed: Option<&'static str>,
}

pub(super) fn repeat(ticked: &[String], lowering: &Stage) -> Option<Repeat> {
    let is_repeat = |name: &str| NOT_REPEATABLE.contains(&name) && ticked.iter().any(|pass| pass == name);
    let at = lowering.steps.iter().rposition(|step| is_repeat(step.name))?;
    let mut earlier = lowering.steps[..at].iter().filter(|step| step.changed_any).map(|step| step.name);
    let needed = earlier.find(|name| !DISPENSABLE.contains(name) && !is_repeat(name));
    Some(Repeat { pass: lowering.steps[at].name, needed })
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
