//! MIR does not say where llc stopped, but many passes leave something that no earlier pass would.

use amdgpu::prelude::{Function, FunctionRegs, GcnFunction, InstData, Reg, op};
use llc::pipeline::Pipeline;
use mir::Properties;

/// A run of a pass that a function has been through.
#[derive(Clone, Copy)]
enum Trace {
    First(&'static str),
    Last(&'static str),
}

pub(crate) struct Traces(Vec<Trace>);

impl Traces {
    pub fn of(func: &Function) -> Traces {
        let code: Vec<&InstData> = func.whole_body().map(|inst| &func[inst]).filter(|inst| !inst.is_debug()).collect();
        let mut found = Vec::new();
        if super::start::has_frame(func) {
            found.push(Trace::First("prologepilog"));
            if !code.iter().any(|inst| super::start::awaits_expansion(inst)) {
                after_frame(func, &code, &mut found);
            }
        } else {
            before_frame(func, &code, &mut found);
        }
        Traces(found)
    }

    /// The last row of `pipeline` that has left a trace.
    pub fn last_row(&self, pipeline: &Pipeline) -> Option<usize> {
        let row = |trace: &Trace| match *trace {
            Trace::First(name) => pipeline.rows.iter().position(|row| row.pass.name == name),
            Trace::Last(name) => pipeline.rows.iter().rposition(|row| row.pass.name == name),
        };
        self.0.iter().filter_map(row).max()
    }
}

fn before_frame(func: &Function, code: &[&InstData], found: &mut Vec<Trace>) {
    let mut add = |holds: bool, trace: Trace| found.extend(holds.then_some(trace));
    let has = |test: &dyn Fn(&InstData) -> bool| code.iter().any(|inst| test(inst));
    let virtuals: Vec<Reg> = func.virt_regs().filter(|&reg| func.is_mentioned(reg)).collect();
    let is_allocating = has(&|inst| (0..inst.num_operands()).any(|at| inst.op(at).is_phys() && inst.is_renamable(at)));
    let has_lowered_spills = func.frame.callee_saves_valid;

    if !is_allocating && !has_lowered_spills && func.is_ssa() {
        add(!virtuals.is_empty() && func.info().sgpr_for_exec_copy.is_some(), Trace::First("finalize-isel"));
        add(virtuals.iter().any(|&reg| func[reg].simple_hint().is_phys()), Trace::First("si-shrink-instructions"));
        // Selection does not mark the last use of an argument.
        let kills_argument = |inst: &InstData| {
            inst.is_copy() && inst.op(1).is_phys() && inst.op(1).is_kill() && func.is_function_live_in(inst.op(1).reg())
        };
        add(has(&kills_argument), Trace::First("livevars"));
        return;
    }
    if !virtuals.is_empty() && !code.iter().any(|inst| super::start::awaits_two_addresses(inst)) {
        // Live intervals take the place of kill flags.
        add(!has(&|inst| inst.uses().any(|used| used.is_virt() && used.is_kill())), Trace::First("register-coalescer"));
        let ends_clause = |inst: &InstData| inst.opcode() == op::KILL && inst.defs().next().is_none();
        add(has(&ends_clause), Trace::First("si-form-memory-clauses"));
        add(has(&|inst| inst.name().starts_with("ENTER_STRICT_") || is_exec_wqm(inst)), Trace::First("si-wqm"));
        let tracks_debug_values = func.properties.contains(Properties::TRACKS_DEBUG_VALUES);
        add(tracks_debug_values, Trace::First("amdgpu-pre-ra-long-branch-reg"));
    }
    let has_sgprs = is_allocating && !virtuals.iter().any(|&reg| func.is_sgpr(reg));
    let has_whole_wave_regs = has_lowered_spills
        && !func.info().spills.wwm_regs.is_empty()
        && virtuals.iter().all(|&reg| func[reg].flags == 0);
    add(has_lowered_spills, Trace::First("si-lower-sgpr-spills"));
    add(has_whole_wave_regs, Trace::First("amdgpu-reserve-wwm-regs"));
    for pass in ["virtregrewriter", "regallocfast"] {
        add(has_sgprs, Trace::First(pass));
        add(has_lowered_spills && virtuals.is_empty(), Trace::Last(pass));
    }
}

fn is_exec_wqm(inst: &InstData) -> bool {
    inst.name().starts_with("S_WQM_") && inst.op(0).is_phys() && inst.op(0).reg() == inst.op(1).reg()
}

fn after_frame(func: &Function, code: &[&InstData], found: &mut Vec<Trace>) {
    let mut add = |holds: bool, pass: &'static str| found.extend(holds.then_some(Trace::First(pass)));
    let has = |test: &dyn Fn(&InstData) -> bool| code.iter().any(|inst| test(inst));
    let named = |start: &str| has(&|inst| inst.name().starts_with(start));

    // The allocator's registers are renamable, and those of an expanded copy are not.
    let was_copy = |inst: &InstData| inst.opcode() == op::V_MOV_B32_e32 && inst.op(1).is_reg() && !inst.is_renamable(0);
    add(named("S_SETPC_B64_return") || has(&was_copy), "postrapseudos");
    add(has(&|inst| inst.is_inside_bundle() && inst.may_load_or_store()), "si-post-ra-bundler");
    add(func.blocks().any(|block| func[block].log_align > 0), "block-placement");
    add(named("V_DUAL_"), "gcn-create-vopd");
    if named("ATOMIC_FENCE") {
        return;
    }
    let has_soft_wait = has(&|inst| inst.name().ends_with("_soft") || inst.name() == "S_WAITCNT_lds_direct");
    let controls_cache =
        ["BUFFER_WBL2", "BUFFER_INV", "BUFFER_GL0_INV", "GLOBAL_INV", "GLOBAL_WB"].into_iter().any(named);
    add(has_soft_wait || controls_cache, "si-memory-legalizer");
    if has_soft_wait || !has(&is_wait) || !has_waits(func) {
        return;
    }
    add(true, "si-insert-waitcnts");
    add(named("S_CLAUSE"), "si-insert-hard-clauses");
    if !named("SI_EARLY_TERMINATE") {
        add(named("S_DELAY_ALU"), "amdgpu-insert-delay-alu");
    }
}

pub(super) fn is_wait(inst: &InstData) -> bool {
    inst.name().starts_with("S_WAIT") && !matches!(inst.opcode(), op::S_WAITCNT_DEPCTR | op::S_WAIT_EVENT)
}

/// Whether, within each block, some wait stands between every load and the first use of its result.
fn has_waits(func: &Function) -> bool {
    func.blocks().all(|block| {
        let mut loaded = std::collections::BTreeSet::new();
        func.all_insts(block).map(|inst| &func[inst]).filter(|inst| !inst.is_meta() && !inst.is_bundle()).all(|inst| {
            let units = |operand: mir::Operand| func.facts.units(operand.reg());
            if is_wait(inst) {
                loaded.clear();
            }
            let reads = inst.explicit_inputs().iter().filter(|used| used.is_phys() && used.reads() && !used.is_tied());
            let is_early = reads.flat_map(|&used| units(used)).any(|unit| loaded.contains(&unit));
            if inst.may_load() && !inst.is_inline_asm() && !inst.is_call() {
                loaded.extend(inst.explicit_defs().iter().filter(|def| def.is_phys()).flat_map(|&def| units(def)));
            }
            !is_early
        })
    })
}
