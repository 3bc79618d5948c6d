//! Runs both sides of a short branch, and chooses between their results with selects.
//!
//! ```text
//! bb.0: branch bb.1, bb.2
//! bb.1: %1 = ADD %0, 1                 =>   bb.0: %1 = ADD %0, 1
//! bb.2: %2 = PHI %0, bb.0, %1, bb.1               %2 = SELECT %1, %0
//! ```

mod fork;
mod traces;

use fork::{Choice, Fork};
use mir::facts::{SchedClass, SchedModel};
use mir::target::Exit;
use mir::{Block, Emitter, Flag, Function, Inst, OpRef, Pos, Reg, Sameness, op, ops};
use rustc_hash::FxHashSet;
use traces::Traces;

use crate::Pass;
use crate::analysis::{Dominators, Loops};

const SIZE_LIMIT: Flag<u32> =
    Flag::count("early-ifcvt-limit", 30, "The most instructions on one side of a branch that is converted.");
const STRESS: Flag<bool> =
    Flag::switch("stress-early-ifcvt", false, "Converts every branch that can be, whatever it costs.");

/// What this pass asks of the target.
pub trait Hooks {
    /// The cycles that a choice between two registers takes, if there is a select for them on this condition.
    fn select_cycles(&self, func: &Function, exit: &Exit, values: [Reg; 2]) -> Option<u32>;

    /// `result` is the first value if the branch would be taken, and else the second.
    fn emit_select(&self, out: &mut Emitter, exit: &Exit, result: Reg, values: [Reg; 2]);

    fn sched_model(&self, func: &Function) -> SchedModel;

    fn sched_class(&self, func: &Function, inst: Inst) -> SchedClass;

    /// The cycles from a write to a read, or to any read.
    fn delay(&self, func: &Function, write: OpRef, read: Option<OpRef>) -> u32;
}

pub static PASS: Pass = Pass {
    name: "early-ifcvt",
    title: "Early If-Conversion",
    sentence: "Replaces a short uniform branch by both of its sides and selects.",
    optional: true,
    flags: &[SIZE_LIMIT.spec, STRESS.spec],
    run: |func, cx| {
        let hooks = cx.hooks::<dyn Hooks>()?;
        let dominators = Dominators::new(func);
        let mut traces = Traces::new(hooks, Loops::new(func, &dominators));
        // Inner branches go first, so that a nest can go as a whole.
        for head in dominators.post_order() {
            while let Some(fork) = Fork::at(func, head) {
                match judge(func, hooks, &mut traces, &fork) {
                    Ok(place) => convert(func, hooks, &mut traces, &fork, place),
                    Err(reason) => {
                        func.declined(&[fork.branch], || format!("is not replaced by selects: {reason}"));
                        break;
                    }
                }
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

/// Where in the head the sides' code goes, or why the branch stays.
fn judge(func: &Function, hooks: &dyn Hooks, traces: &mut Traces, fork: &Fork) -> Result<Pos, &'static str> {
    let cycles = fork.choices.iter().map(|choice| hooks.select_cycles(func, &fork.exit, choice.values));
    let cycles: Vec<u32> = cycles.collect::<Option<_>>().ok_or("a value has no select on this condition")?;
    if func.options.get(STRESS) {
        return fork.place_for_sides(func, usize::MAX);
    }
    let place = fork.place_for_sides(func, func.options.get(SIZE_LIMIT) as usize)?;

    // Half of what a wrong guess of the branch would cost may be spent on avoiding it.
    let allowance = hooks.sched_model(func).mispredict_penalty() / 2;
    let arrivals = fork.arrivals();
    let [taken, other] = arrivals.map(|block| traces.critical_path(func, block));
    if traces.issue_cycles(func, arrivals[1], fork.sides[0]) > taken.min(other) + allowance {
        return Err("both sides together take too long to issue");
    }
    traces.measure(func, fork.head);
    let longest = traces.critical_path(func, fork.tail);
    for (choice, cycles) in fork.choices.iter().zip(cycles) {
        let inputs = arrivals.map(|from| traces.arrival(func, choice.phi, from));
        let ready = traces.depth(fork.branch).max(inputs[0]).max(inputs[1]) + cycles;
        if ready > longest.saturating_sub(traces.height(choice.phi)) + allowance {
            return Err("a select would lengthen the critical path too much");
        }
    }
    Ok(place)
}

fn convert(func: &mut Function, hooks: &dyn Hooks, traces: &mut Traces, fork: &Fork, place: Pos) {
    let (head, tail, loc) = (fork.head, fork.tail, func[fork.branch].loc);
    for block in [head, tail].into_iter().chain(fork.side_blocks()) {
        traces.forget(func, block);
    }
    func.did(&[fork.branch], || "replaced by selects: both sides now always run".into());
    if let [Some(first), Some(second)] = fork.sides {
        keep_alive_for(func, first, second);
    }
    for side in fork.side_blocks() {
        func.move_range(place, func.start(side), func.before_terminators(side));
    }
    let is_shared = func[tail].preds().len() != 2;
    for choice in &fork.choices {
        select(func, hooks, fork, choice, is_shared);
    }

    func.set_exit(head, &Exit::default(), loc);
    for succ in func[head].succs().to_vec() {
        func.remove_edge(head, succ);
    }
    for side in fork.side_blocks() {
        func.remove_edge(side, tail);
        func.erase_block(side);
        traces.loops.remove_block(side);
    }
    if !is_shared && func.next_block(head) == Some(tail) {
        func.move_range(func.end(head), func.start(tail), func.end(tail));
        func.transfer_edges_and_phis(tail, head);
        func.erase_block(tail);
        traces.loops.remove_block(tail);
    } else {
        func.append_jump(head, tail, loc);
        func.add_edge(head, tail);
    }
}

/// `second` is to run after `first`, so what both kill lives on through the first.
fn keep_alive_for(func: &mut Function, first: Block, second: Block) {
    let inputs = func.all_insts(second).flat_map(|inst| func[inst].uses());
    let killed: FxHashSet<Reg> = inputs.filter(|it| it.is_kill() && it.is_virt()).map(|it| it.reg()).collect();
    for inst in func.all_insts(first).to_vec() {
        func.set_flag_where(inst, mir::RegFlags::KILL, false, |it| it.is_use() && killed.contains(&it.reg()));
    }
}

/// The PHI goes, unless the tail `is_shared` with other blocks. Then it takes the select's result from the head.
fn select(func: &mut Function, hooks: &dyn Hooks, fork: &Fork, choice: &Choice, is_shared: bool) {
    let (phi, [taken, _]) = (choice.phi, choice.values);
    let (old, is_idle) = (func[phi].op(0).reg(), are_equal(func, choice.values));
    let out = &mut func.emitter(fork.branch);
    if !is_shared {
        if is_idle {
            out.put(op::COPY, old, ops![taken]);
        } else {
            hooks.emit_select(out, &fork.exit, old, choice.values);
        }
        return func.erase(phi);
    }
    let mut result = taken;
    if !is_idle {
        let class = out.class(old);
        result = out.new_reg(class);
        hooks.emit_select(out, &fork.exit, result, choice.values);
    }
    let [first, second] = fork.arrivals();
    for (index, _, from) in func[phi].phi_inputs().rev().collect::<Vec<_>>() {
        if from == first {
            func.set_operand(phi.op(index + 1), fork.head);
            func.set_reg(phi.op(index), result);
        } else if from == second {
            func.remove_operand(phi.op(index + 1));
            func.remove_operand(phi.op(index));
        }
    }
}

/// Whether two registers are one, or are computed alike from the same virtual registers.
fn are_equal(func: &Function, [a, b]: [Reg; 2]) -> bool {
    let def = |reg: Reg| func.only_def(reg);
    let (Some(x), Some(y)) = (def(a), def(b)) else { return a == b };
    let data = &func[x.inst];
    let may_vary = data.has_side_effects()
        || data.may_load_or_store() && !func.is_invariant_load(x.inst)
        || data.after_defs().iter().any(|input| input.is_phys());
    a == b || !may_vary && x.index == y.index && func.same_insts(x.inst, y.inst, Sameness::IgnoringVirtualDefs)
}
