//! Carries out one llc command: parse, verify, run the passes, print.

use amdgpu::prelude::GcnFunction;
use amdgpu::{Gcn, asm, pipeline};
use codegen::manager::{self, Outcome, Step};
use codegen::{Context, Pass, verifier};
use mir::print::{Printed, dump_function, print_module};
use mir::{Error, Function, Module, Result, put};

use super::command::{Command, PrintChanged};
use super::triple;

/// A function as it was parsed, or after a step. Take its remarks with `func.remarks.take()`.
pub(crate) struct Event<'a> {
    pub func: &'a Function,
    /// `None` for the function as parsed.
    pub step: Option<(&'a Step, Outcome)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub error: Error,
    /// The pass that failed; for a verifier report, the one after which it appeared.
    pub pass: Option<&'static Pass>,
    pub function: Option<String>,
}

#[derive(Default)]
pub(crate) struct Compiled {
    /// As far as it got. Erased instructions stay readable.
    pub module: Module,
    /// MIR or assembly. Empty after a failure.
    pub output: Printed,
    /// For assembly, what each function of `output` needs.
    pub counts: Vec<asm::Counts>,
    /// Warnings and dumps, for standard error.
    pub log: String,
    pub failure: Option<Failure>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { error, pass: None, function: None }
    }
}

pub(crate) fn compile(
    command: &Command,
    input: &str,
    name: &str,
    remarks: bool,
    observe: &mut dyn FnMut(Event),
) -> Compiled {
    let mut done = Compiled::default();
    done.failure = done.run(command, input, name, remarks, observe).err();
    done
}

impl Compiled {
    fn run(
        &mut self,
        command: &Command,
        input: &str,
        name: &str,
        remarks: bool,
        observe: &mut dyn FnMut(Event),
    ) -> Result<(), Failure> {
        let mut cx = amdgpu::new_context();
        self.load(command, input, name, &mut cx)?;
        for func in &mut self.module.functions {
            func.remarks.enabled = remarks;
            observe(Event { func, step: None });
        }
        let (passes, missing) = passes_of(command)?;
        let steps = manager::plan(&passes, command.verify.then_some(&verifier::PASS));
        self.module.change_each(|func| {
            let mut changes = ChangeLog::new(command.print_changed, func);
            let result = manager::run_steps(func, &mut cx, &steps, &command.disabled, &mut |step, outcome, func, _| {
                self.log.push_str(&func.take_warnings());
                changes.record(&mut self.log, step.pass, func);
                observe(Event { func, step: Some((step, outcome)) });
            });
            self.log.push_str(&func.take_warnings());
            result.map_err(|it| Failure { error: it.error, pass: Some(it.pass), function: Some(func.name.clone()) })
        })?;
        missing.map_or(Ok(()), Err)?;
        let prints_mir = command.passes.is_some() || command.stop.is_some();
        self.output = if prints_mir { print_module(&self.module, command.simplify) } else { self.assemble(command)? };
        if command.discard_output && !prints_mir {
            self.output = Printed::default();
        }
        Ok(())
    }

    fn load(&mut self, command: &Command, input: &str, name: &str, cx: &mut Context) -> Result<(), Failure> {
        let mut parsed = mir::parse::parse(input, name, &Gcn, &command.options);
        for func in &parsed.module.functions {
            if let Err(error) = verifier::verify(func, cx) {
                let failure = Failure { error: func.locate(error), pass: None, function: Some(func.name.clone()) };
                self.module = std::mem::take(&mut parsed.module);
                return Err(failure);
            }
        }
        triple::normalize(Some(parsed.module.ir.triple.as_str()).filter(|it| !it.is_empty()).unwrap_or("amdgcn"))?;
        self.module = parsed.finish()?;
        if let Some(func) = self.module.functions.first() {
            func.st().warnings(&command.options.features).iter().for_each(|warning| put!(self.log, "{warning}\n"));
        }
        Ok(())
    }

    fn assemble(&mut self, command: &Command) -> Result<Printed> {
        let mut assembly = asm::Assembly::default();
        let result = asm::print(&self.module, &command.options, &mut assembly);
        self.log.push_str(&assembly.warnings);
        result?;
        assembly.notes.iter().for_each(|note| put!(self.log, "note: {note}\n"));
        self.counts = assembly.counts;
        Ok(assembly.printed)
    }
}

/// The passes up to the first that does not exist here, and the error for that one.
fn passes_of(command: &Command) -> Result<(Vec<&'static Pass>, Option<Error>)> {
    let names: Vec<&str> = match (&command.passes, &command.start) {
        (Some(names), _) => names.iter().map(String::as_str).collect(),
        (None, Some(start)) => {
            pipeline::between(command.options.level, start, command.stop.as_ref())?.iter().map(|row| row.key).collect()
        }
        (None, None) => {
            let help = "give -run-pass, or say where the MIR stands, as in -start-before=si-fix-sgpr-copies";
            return Err(Error::unsupported("instruction selection").with_help(help));
        }
    };
    let passes: Vec<&Pass> = names.iter().map_while(|name| pipeline::find(name)).collect();
    let missing = names.get(passes.len()).and_then(|name| pipeline::lookup(name).err());
    Ok((passes, missing))
}

/// `-print-changed`.
struct ChangeLog {
    mode: PrintChanged,
    last: String,
}

impl ChangeLog {
    fn new(mode: PrintChanged, func: &Function) -> ChangeLog {
        ChangeLog { mode, last: if mode == PrintChanged::No { String::new() } else { dump_function(func, None) } }
    }

    fn record(&mut self, log: &mut String, pass: &Pass, func: &Function) {
        if self.mode == PrintChanged::No {
            return;
        }
        let (dump, heading) =
            (dump_function(func, None), format!("*** IR Dump After {} ({}) on {}", pass.title, pass.name, func.name));
        if dump != self.last {
            put!(log, "{heading} ***\n{dump}");
        } else if self.mode == PrintChanged::Verbose {
            put!(log, "{heading} omitted because no change ***\n");
        }
        self.last = dump;
    }
}
