//! Takes the functions of a module through the machine passes, one after the other.

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use amdgpu_passes::late::call_masks;
use codegen::manager::{self, Outcome, Step};
use codegen::{Context, Pass, verifier};
use mir::{Function, Manager, Module, Options, ir};

use crate::command::Command;
use crate::compile::{Failure, Source};
use crate::dumps::{self, Dumps};
use crate::gate::{BISECT_LIMIT, Gate};
use crate::memory::{Memory, Visit};
use crate::{flags, parallel, pass_list};

/// A function as it was parsed, or after a step. Take its remarks with `func.remarks.take()`.
pub struct Event<'a> {
    pub func: &'a Function,
    /// `None` for the function as parsed.
    pub step: Option<(&'a Step, Outcome)>,
}

/// A way to the same result without running each pass on each function in turn.
#[derive(Clone, Default)]
pub enum Shortcut {
    #[default]
    None,
    /// Takes the functions that have not changed from earlier compilations. The number tells apart the observers whose
    /// notes differ.
    Memory(Memory, u64),
    /// Compiles functions that call nothing on this many threads. No observer sees their steps.
    Threads(usize),
}

/// Who follows the machine passes.
pub trait Observer {
    fn see(&mut self, _: Event) {}

    fn shortcut(&self) -> Shortcut {
        Shortcut::None
    }

    /// The MIR of the source, if it has that from a command with the same target and flags which ran no pass.
    fn module(&self) -> Option<Module> {
        None
    }

    /// Whether anything is to be printed.
    fn wants_output(&self) -> bool {
        true
    }

    /// What it has seen of a function that has taken all its steps, for a [`Memory`].
    fn notes(&mut self, _: &Function) -> Rc<dyn Any> {
        Rc::new(())
    }

    /// Gets those notes back in place of the steps. The function is still as it was parsed.
    fn recall(&mut self, _: &Function, _notes: &dyn Any) {}
}

impl Observer for () {}

/// The steps of a command.
pub(crate) struct Plan {
    steps: Vec<Step>,
    /// The new pass manager has others for an `optnone` function.
    optnone_steps: Option<Vec<Step>>,
}

/// A function after its steps, with what they printed. It has an IR of its own, in which all globals are as in the module's.
#[derive(Clone)]
pub(crate) struct Finished {
    pub func: Function,
    pub log: String,
}

/// One run of a plan over a module.
pub(crate) struct Run<'a, 'f> {
    pub command: &'a Command,
    pub source: Source<'a>,
    pub plan: Plan,
    pub gate: &'a mut Gate<'f>,
    pub new_context: &'a (dyn Fn() -> Context + Sync),
    /// Leaves in the context what selection would have left there for the callers of a function.
    pub note_selected: fn(&Function, &mut Context),
    pub observer: &'a mut dyn Observer,
}

impl Run<'_, '_> {
    pub fn over(self, module: &mut Module, cx: &mut Context, log: &mut String) -> Result<(), Failure> {
        let Run { command, source, plan, gate, new_context, note_selected, observer } = self;
        // The bisection numbers the runs of all functions.
        let is_worth_it = module.functions.len() > 1 && command.flags.given(BISECT_LIMIT).is_none();
        let (mut visit, mut ahead) = (None, Vec::new());
        match if is_worth_it { observer.shortcut() } else { Shortcut::None } {
            Shortcut::Memory(memory, salt) => visit = Visit::new(memory, salt, command, source, module),
            Shortcut::Threads(count) if cfg!(not(target_family = "wasm")) => {
                ahead = parallel::run(count, module, &plan, &command.flags, new_context);
            }
            _ => {}
        }

        let mut has_own_ir = vec![false; module.functions.len()];
        let result = module.functions.iter_mut().enumerate().try_for_each(|(at, func)| {
            let recalled = visit.as_mut().and_then(|visit| visit.recall(at, func, observer));
            if let Some(finished) = recalled.or_else(|| ahead.get_mut(at)?.take()) {
                has_own_ir[at] = true;
                *func = finished.func;
                log.push_str(&finished.log);
                note_selected(func, cx);
                plan.tell_callers(func, cx);
                return Ok(());
            }
            let (start, ir_before) = (log.len(), visit.is_some().then(|| IrState::in_ir(&module.ir, func.id)));
            plan.run(func, &mut module.ir, cx, gate, log, observer)?;
            if let (Some(visit), Some(ir_before)) = (&mut visit, ir_before) {
                let notes = observer.notes(func);
                visit.note(
                    at,
                    func,
                    &module.ir,
                    ir_before.allow_reuse(func, &module.ir).then(|| (log[start..].to_owned(), notes)),
                );
            }
            Ok(())
        });
        for (func, _) in module.functions.iter_mut().zip(has_own_ir).filter(|pair| !pair.1) {
            func.ir = Arc::clone(&module.ir);
        }
        if let Some(visit) = visit {
            visit.finish(module);
        }
        result
    }
}

impl Plan {
    pub fn new(command: &Command, options: &Options, passes: &[&'static Pass]) -> Plan {
        let verifies = options.get(flags::VERIFY) || options.manager == Manager::New && options.get(flags::VERIFY_EACH);
        let is_dumped = |side, pass: &Pass| dumps::is_wanted(&options.flags, side, pass);
        let plan = |passes: &[&'static Pass]| {
            let verifier = verifies.then_some(&verifier::PASS);
            let skipped = if verifies && command.passes.is_none() { unverified(passes) } else { 0..0 };
            let mut steps = manager::plan(&passes[..skipped.start], verifier, &is_dumped);
            steps.extend(manager::plan(&passes[skipped.clone()], None, &is_dumped));
            steps.extend(manager::plan(&passes[skipped.end..], verifier, &is_dumped));
            steps
        };
        let required: Vec<&Pass> = passes.iter().copied().filter(|pass| pass_list::runs_on_optnone(pass)).collect();
        Plan { steps: plan(passes), optnone_steps: (options.manager == Manager::New).then(|| plan(&required)) }
    }

    fn steps_of(&self, func: &Function) -> &[Step] {
        self.optnone_steps.as_ref().filter(|_| func.has_attr("optnone")).unwrap_or(&self.steps)
    }

    /// The function borrows `ir` for its steps. From its first change on it is the only holder, so nothing is copied.
    pub fn run(
        &self,
        func: &mut Function,
        ir: &mut Arc<ir::Module>,
        cx: &mut Context,
        gate: &mut Gate,
        log: &mut String,
        observer: &mut dyn Observer,
    ) -> Result<(), Failure> {
        std::mem::swap(&mut func.ir, ir);
        let mut watch = Watch { gate, dumps: Dumps::new(func), log, observer };
        let result = manager::run_steps(func, cx, self.steps_of(func), &mut watch);
        log.push_str(&func.take_warnings());
        std::mem::swap(&mut func.ir, ir);
        result.map_err(|it| Failure { error: it.error, pass: Some(it.pass), function: Some(func.name.clone()) })
    }

    /// Leaves in `cx` what the steps of a finished function would have left there.
    fn tell_callers(&self, func: &Function, cx: &mut Context) {
        if self.steps_of(func).iter().any(|step| std::ptr::eq(step.pass, &call_masks::COLLECT)) {
            call_masks::note_clobbers(func, cx);
        }
    }
}

/// What the machine passes of a function can change in the IR that others see. Types, constants and metadata show only
/// where they are used.
#[derive(PartialEq)]
pub(crate) struct IrState {
    globals: usize,
    code: u64,
}

impl IrState {
    pub fn in_ir(ir: &ir::Module, function: ir::GlobalId) -> IrState {
        IrState { globals: ir.globals().count(), code: crate::fingerprint(ir, function) }
    }

    /// Whether `func`, which has taken its steps since, would be the same at any other place in the order. Far branches
    /// are numbered through the module, and a schedule may learn from earlier functions. An entry function moves its inputs
    /// after selection, which is when a caller learns of them.
    pub fn allow_reuse(&self, func: &Function, ir: &ir::Module) -> bool {
        use amdgpu::prelude::GcnFunction;
        let is_called_entry =
            func.info().is_entry && ir.users(ir[func.id].value).any(|user| ir.callee(user) == Some(func.id));
        let needs_its_place =
            func.has_temporary_labels() || amdgpu_passes::schedule::learns_from_others(func) || is_called_entry;
        *self == IrState::in_ir(ir, func.id) && !needs_its_place
    }
}

/// The passes that no verifier follows. llc verifies the DAG's work only after `finalize-isel`, or where it stops.
fn unverified(passes: &[&Pass]) -> Range<usize> {
    let selects = |pass: &&Pass| {
        matches!(pass.name, "reset-machine-function" | "amdgpu-isel" | "si-fix-sgpr-copies" | "si-i1-copies")
    };
    let Some(start) = passes.iter().position(selects) else { return 0..0 };
    start..(start + passes[start..].iter().copied().take_while(selects).count()).min(passes.len() - 1)
}

/// Follows one function through its steps.
struct Watch<'a, 'f> {
    gate: &'a mut Gate<'f>,
    dumps: Dumps,
    log: &'a mut String,
    observer: &'a mut dyn Observer,
}

impl manager::Watcher for Watch<'_, '_> {
    fn allows(&mut self, pass: &Pass, func: &Function) -> bool {
        self.gate.allows(pass.name, &format!("function ({})", func.name), self.log)
    }

    fn after(&mut self, step: &Step, outcome: Outcome, func: &Function, cx: &Context) {
        self.log.push_str(&func.take_warnings());
        self.dumps.after(step, func, cx, self.log);
        self.observer.see(Event { func, step: Some((step, outcome)) });
    }
}
