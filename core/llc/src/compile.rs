//! Carries out one llc command: parse, verify, run the passes, print.

use std::collections::BTreeSet;
use std::sync::Arc;

use amdgpu::prelude::GcnFunction;
use amdgpu::{Gcn, Subtarget};
use amdgpu_asm as asm;
use amdgpu_passes::ssa::select_nothing;
use codegen::{Context, Pass, verifier};
use mir::print::{Printed, print_module};
use mir::{Error, ErrorKind, Manager, Module, Options, Result, Span, ir, put};
use support::flags::Spec;

use crate::command::{Command, Language, PassList};
use crate::gate::{self, Gate};
use crate::machine::{Event, Observer, Plan, Run};
use crate::pipeline::Point;
use crate::{dumps, flags, pass_remarks, pipeline, triple};

/// What a command reads.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    /// The path, or `<stdin>`.
    pub name: &'a str,
    /// Accept what llc refuses although it is harmless: MIR under any name, no triple or a newer one, its own wave32
    /// `implicit $vcc_lo`, and a last `...` with no newline.
    pub is_lenient: bool,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub error: Error,
    /// The pass that failed; for a verifier report, the one after which it appeared.
    pub pass: Option<&'static Pass>,
    pub function: Option<String>,
}

#[derive(Default)]
pub struct Compiled {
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

pub fn compile(command: &Command, source: Source, remarks: bool, observer: &mut dyn Observer) -> Compiled {
    let mut done = Compiled::default();
    done.failure = done.run(command, source, remarks, observer).err();
    done
}

impl Compiled {
    fn run(
        &mut self,
        command: &Command,
        source: Source,
        remarks: bool,
        observer: &mut dyn Observer,
    ) -> Result<(), Failure> {
        let mut cx = amdgpu_passes::new_context();
        let options = command.options(source.is_lenient);
        source.check(command)?;
        dumps::check(&options)?;
        match observer.module() {
            Some(module) => self.module = module,
            None => self.load(command, &options, source, &mut cx)?,
        }
        let shared = Arc::new(options.clone());
        for func in &mut self.module.functions {
            func.options = Arc::clone(&shared);
            func.remarks.enabled = remarks;
            observer.see(Event { func, step: None });
        }
        let (passes, missing) = passes_of(command)?;
        pass_remarks::check(
            &options.flags,
            &|name| passes.iter().any(|pass| pass.name == name),
            !command.prints_mir(),
        )?;
        let (plan, gate) = (Plan::new(command, &options, &passes), &mut Gate::new(&options.flags));
        let run = Run {
            command,
            source,
            plan,
            gate,
            new_context: &amdgpu_passes::new_context,
            note_selected: |_, _| {},
            observer,
        };
        run.over(&mut self.module, &mut cx, &mut self.log)?;
        missing.map_or(Ok(()), Err)?;
        if observer.wants_output() {
            self.print(command, &options)?;
        }
        Ok(())
    }

    pub(crate) fn print(&mut self, command: &Command, options: &Options) -> Result<()> {
        self.output = match command.prints_mir() {
            true => print_module(&self.module, options.get(flags::SIMPLIFY)),
            false => self.assemble(options)?,
        };
        if options.get(flags::FILE_TYPE) == "null" && command.passes.is_none() {
            self.output = Printed::default();
        }
        Ok(())
    }

    fn load(&mut self, command: &Command, options: &Options, source: Source, cx: &mut Context) -> Result<(), Failure> {
        if let Some(triple) = command.triple.as_ref().filter(|_| !command.names_arch) {
            triple::check(triple, source.is_lenient)?;
        }
        let mut parsed = mir::parse::parse(source.text, source.name, &Gcn, options);
        if !command.names_arch && (parsed.error.is_none() || !parsed.module.functions.is_empty()) {
            triple::check(&parsed.module.ir.triple, source.is_lenient)?;
        }
        self.log.push_str(&parsed.module.ir.input_warnings());
        for func in &parsed.module.functions {
            if let Err(error) = verifier::verify(func, cx) {
                let failure = Failure { error: func.locate(error), pass: None, function: Some(func.name.clone()) };
                self.module = std::mem::take(&mut parsed.module);
                return Err(failure);
            }
        }
        self.module = parsed.finish()?;
        let ir = Arc::clone(&self.module.ir);
        let functions: Vec<_> = self.module.functions.iter().map(|func| ir.func(func.id)).collect();
        self.warn_of_features(options, functions, &ir.triple);
        Ok(())
    }

    /// llc reads the command's features twice at the start, and a function's when it first meets them.
    pub(crate) fn warn_of_features<'f>(
        &mut self,
        options: &Options,
        functions: impl IntoIterator<Item = &'f ir::Function>,
        triple: &str,
    ) {
        self.log.push_str(&Subtarget::unknown_features(&options.features).repeat(2));
        let mut met = BTreeSet::new();
        for func in functions {
            let features = func.attr("target-features").unwrap_or_default();
            if met.insert((func.attr("target-cpu"), features)) {
                self.log.push_str(&Subtarget::unknown_features(features));
                if let Ok(st) = Subtarget::new(triple, func.attr("target-cpu").unwrap_or(&options.cpu), features) {
                    self.log.push_str(&st.refused_settings(features));
                }
            }
        }
    }

    fn assemble(&mut self, options: &Options) -> Result<Printed> {
        flags::refuse_exceptions(&options.flags, "assembly")?;
        if let Some(func) = self.module.functions.first() {
            self.log.push_str(&func.st().refused_settings(&options.features));
        }
        let mut assembly = asm::Assembly::default();
        let reports_usage = pass_remarks::wants_resource_usage(&options.flags)?;
        let result = asm::print(&self.module, options, reports_usage, &mut assembly);
        self.log.push_str(&assembly.warnings);
        result?;
        assembly.notes.iter().for_each(|note| put!(self.log, "note: {note}\n"));
        self.counts = assembly.counts;
        Ok(assembly.printed)
    }
}

/// The passes up to the first that does not exist here, and the error for that one.
fn passes_of(command: &Command) -> Result<(Vec<&'static Pass>, Option<Error>)> {
    if command.flags.get(flags::NEW_MANAGER) && command.passes.as_ref().is_none_or(|list| list.manager != Manager::New)
    {
        return Err(Error::unsupported("-enable-new-pm without -passes"));
    }
    match (&command.passes, &command.start) {
        (Some(PassList { manager, names }), _) => {
            let passes: Vec<&Pass> = names.iter().map_while(|name| pipeline::find(*manager, name)).collect();
            match names.get(passes.len()).and_then(|name| pipeline::lookup(*manager, name).err()) {
                Some(error) if error.kind == ErrorKind::Usage => Err(error),
                missing => Ok((passes, missing)),
            }
        }
        (None, _) if command.flags.given(flags::ALLOCATOR).is_some() => {
            let words = "-regalloc not supported with amdgcn. Use -sgpr-regalloc, -wwm-regalloc, and -vgpr-regalloc";
            Err(Error::input(words).in_llc_words(format!("LLVM ERROR: {words}")))
        }
        (None, Some(start)) => Ok((pipeline_from(command, start)?, None)),
        (None, None) if command.flags.get(flags::GLOBAL_ISEL) => {
            let help = "give -run-pass, or say where the MIR stands, as in -start-before=legalizer";
            Err(Error::unsupported("-global-isel on MIR with no start").with_help(help))
        }
        (None, None) => {
            // The dumps and the count of passes would lack the IR passes.
            let counts_passes = |spec: Spec| dumps::FLAGS.contains(&spec) || spec == gate::BISECT_LIMIT.spec;
            if command.flags.iter().any(|setting| counts_passes(setting.spec)) {
                return Err(select_nothing::refusal());
            }
            let mut passes = pipeline_from(command, &Point::after(select_nothing::PASS.name))?;
            passes.insert(0, &select_nothing::PASS);
            Ok((passes, None))
        }
    }
}

/// The passes of the command's pipeline, from `start` to its stop.
pub(crate) fn pipeline_from(command: &Command, start: &Point) -> Result<Vec<&'static Pass>> {
    let pipeline = command.pipeline();
    let rows = &pipeline.rows[pipeline.between(start, command.stop.as_ref())?];
    Ok(rows.iter().map(|row| row.pass).collect())
}

impl Source<'_> {
    /// Whether llc reads it as LLVM IR. Under a name that says neither, only text with the keys of MIR is taken for MIR.
    pub fn is_ir(&self, command: &Command) -> bool {
        match command.language {
            Some(language) => language == Language::Ir,
            None if self.name.ends_with(".mir") => false,
            None => !self.is_lenient || self.name.ends_with(".ll") || !self.looks_like_mir(),
        }
    }

    pub(crate) fn looks_like_mir(&self) -> bool {
        // In IR, `body:` and `name:` are labels, which only a comment follows.
        let has_value = |rest: &str| rest.trim_start().starts_with(|first| first != ';');
        let is_key = |line: &str| ["body:", "name:"].iter().filter_map(|key| line.strip_prefix(key)).any(has_value);
        self.text.lines().any(|line| line.starts_with("---") || is_key(line))
    }

    /// Refuses what llc would not read as MIR.
    fn check(&self, command: &Command) -> Result<()> {
        let is_named_ir = !self.is_lenient || self.name.ends_with(".ll") || command.language.is_some();
        if is_named_ir && self.is_ir(command) {
            if !self.looks_like_mir() {
                return Err(Error::unsupported("-run-pass and -passes on LLVM IR"));
            }
            let error = Error::input("llc reads this MIR as LLVM IR").at(Span::default());
            return Err(error.with_help("add -x mir, or give the file a name that ends in .mir"));
        }
        if !self.is_lenient && self.text.ends_with("\n...") {
            let end = self.text.len();
            return Err(Error::input("llc needs a newline after the last `...`").at(Span::new(end - 3, end)));
        }
        Ok(())
    }
}
