//! The one loop that runs passes on a function.

use std::panic::{AssertUnwindSafe, catch_unwind};

use mir::{Error, ErrorKind, Function, Operand, Properties, Result};

use super::{Context, Group, Pass, Run, Step, WithoutBlocks};

/// What became of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Ran,
    /// The function is `optnone`.
    SkippedOptNone,
    /// The command has turned the pass off.
    Disabled,
}

/// Why a run stopped. The function is left as the pass left it.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The pass that failed; for a verifier report, the one after which it appeared.
    pub pass: &'static Pass,
    pub error: Error,
}

/// What the driver has to say about each step, and learns of it.
pub trait Watcher {
    /// Asked once for each run of a pass that can be skipped.
    fn allows(&mut self, pass: &Pass, func: &Function) -> bool;

    fn after(&mut self, step: &Step, outcome: Outcome, func: &Function, cx: &Context);
}

pub fn run_steps(
    func: &mut Function,
    cx: &mut Context,
    steps: &[Step],
    watcher: &mut dyn Watcher,
) -> Result<(), Failure> {
    let (mut previous, mut num_erased) = (None, 0);
    for step in steps {
        let pass = step.pass;
        let can_be_skipped = pass.optional || pass.when_skipped.is_some();
        let outcome = if can_be_skipped && !watcher.allows(pass, func) {
            Outcome::Disabled
        } else if can_be_skipped && func.has_attr("optnone") {
            Outcome::SkippedOptNone
        } else {
            Outcome::Ran
        };
        if let Some(run) = if outcome == Outcome::Ran { Some(pass.run) } else { pass.when_skipped } {
            let known = std::mem::replace(&mut num_erased, func.block_capacity() - func.num_blocks());
            let ready = if num_erased == known { Ok(()) } else { check_targets(func, pass) };
            ready.and_then(|()| run_pass(func, cx, pass, run)).map_err(|error| Failure {
                pass: previous.filter(|_| error.kind == ErrorKind::Verifier).unwrap_or(pass),
                error: func.locate(error),
            })?;
        } else {
            func.properties -= pass.clears;
        }
        func.properties |= pass.sets;
        watcher.after(step, if pass.optional { outcome } else { Outcome::Ran }, func, cx);
        step.discards.iter().filter_map(|analysis| analysis.discard).for_each(|discard| discard(cx));
        previous = if step.is_listed { Some(pass) } else { previous };
    }
    Ok(())
}

fn run_pass(func: &mut Function, cx: &mut Context, pass: &'static Pass, run: Run) -> Result<()> {
    if pass.group == Group::Selection && !pass.ignores_failure && func.properties.contains(Properties::FAILED_ISEL) {
        func.properties -= pass.clears;
        return Ok(());
    }
    check_stage(func, pass)?;
    func.properties -= pass.clears;
    match pass.without_blocks {
        _ if func.num_blocks() > 0 => {}
        WithoutBlocks::Runs => {}
        WithoutBlocks::DoesNothing => return Ok(()),
        WithoutBlocks::Crashes => {
            let error = Error::crash(format!("{} cannot run on '{}': it has no blocks", pass.name, func.name));
            return Err(error.with_help("give the function a body in MIR, or only declare it in the IR"));
        }
    }
    func.remarks.pass = pass.name;
    // A bug of ours must not take the user's other results with it.
    catch_unwind(AssertUnwindSafe(|| run(func, cx))).unwrap_or_else(|panic| Err(Error::from_panic(pass.name, &*panic)))
}

/// The verifier misses some jumps to a block that is no successor. Once that block is erased, llc reads freed memory.
fn check_targets(func: &Function, pass: &Pass) -> Result<()> {
    let is_lost = |operand: &Operand| operand.as_block().is_some_and(|block| func[block].is_erased());
    let mut jumps = func.body().filter(|&inst| !func[inst].is_phi());
    let Some(jump) = jumps.find(|&jump| func[jump].explicit().iter().any(is_lost)) else { return Ok(()) };
    let error = Error::crash(format!("{} cannot run on '{}': this jumps to an erased block", pass.name, func.name));
    Err(error.on(jump).with_help("list the target under `successors:`, so that passes know that it is reached"))
}

/// Refuses a function that is not at the stage that the pass works on. The code decides, not the flags in its header.
fn check_stage(func: &Function, pass: &Pass) -> Result<()> {
    let missing = pass.needs - func.properties;
    let wrong = |what: &str, inst| {
        let error = Error::crash(format!("{} cannot run on '{}': {what}", pass.name, func.name));
        Err(error.on(inst))
    };
    if missing.contains(Properties::NO_VREGS)
        && let Some(at) = func.virt_regs().find_map(|reg| func.mentions(reg).next())
    {
        return wrong("it runs after register allocation, and this is a virtual register", at.inst);
    }
    if missing.contains(Properties::NO_PHIS)
        && let Some(phi) = func.blocks().find_map(|block| func.phis(block).next())
    {
        return wrong("it runs after phi-node-elimination, and this is a PHI", phi);
    }
    Ok(())
}
