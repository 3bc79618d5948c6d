//! Settles the target, the mode and the passes: from the controls, else from a RUN line, else from the module.

use amdgpu::families::FEATURED;
use amdgpu::subtarget::{Cpu, Os};
use api::{Fix, Message, Notation, Options, Selector, Setup, Severity, make};
use codegen::Group;
use llc::pipeline::{Point, SELECTION};
use llc::{Command, IrRow, Language, flags, triple};
use mir::flags::Value;
use mir::{Error, suggest};

use super::generic;
use super::search::run_lines;
use super::tuning::Tuning;
use super::wishes::{Wishes, pass_list, passes_of};
use crate::paste::Paste;

const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
/// For a paste with no RUN line.
const DEFAULT_CPU: Cpu = FEATURED[0];
const PIPELINE_LEVEL: u8 = 2;

/// What the text of a paste says about how to run it.
#[derive(Default)]
pub(crate) struct Hints {
    /// For each RUN line: the line where it stands, and its wishes if it runs llc.
    pub run_lines: Vec<(u32, Option<Wishes>)>,
    triple: Option<String>,
    cpu: Option<String>,
    is_compilers_output: bool,
    is_ir: bool,
    /// The level of the compilation, if the paste is its log.
    level: Option<u8>,
}

impl Hints {
    pub fn of(paste: &Paste) -> Hints {
        let mut hints = Hints::read(&paste.text);
        hints.is_compilers_output = paste.is_compilers_output;
        hints.is_ir = paste.language == Language::Ir;
        if let Some(origin) = &paste.origin {
            hints.cpu = hints.cpu.or_else(|| origin.cpu.clone());
            hints.level = Some(origin.level);
        }
        hints
    }

    pub fn read(text: &str) -> Hints {
        Hints {
            run_lines: run_lines(text).iter().map(|line| (line.line, Wishes::of(line))).collect(),
            triple: quoted_after(text, "target triple = \"").map(str::to_owned),
            cpu: quoted_after(text, "\"target-cpu\"=\"").map(str::to_owned),
            ..Hints::default()
        }
    }

    /// The RUN line that supplies the defaults, with its place among them and its line.
    fn best(&self, options: &Options) -> Option<((u32, u32), &Wishes)> {
        let lines = self.run_lines.iter().zip(0..);
        let candidates = lines.filter_map(|((line, wishes), at)| Some(((at, *line), wishes.as_ref()?)));
        candidates.min_by_key(|((at, _), wishes)| {
            let has_picked_cpu = options.cpu.as_deref() == Some(wishes.cpu.as_deref().unwrap_or_default());
            let is_featured = wishes.cpu.as_ref().is_none_or(|name| FEATURED.iter().any(|cpu| cpu.name() == name));
            let is_preferred = is_featured || !options.first_defaults;
            let merits = [
                options.run_line == Some(*at),
                has_picked_cpu && wishes.can_run(),
                is_preferred && wishes.can_run() && (wishes.cpu.is_some() || !options.first_defaults),
                is_preferred && wishes.can_run(),
                is_preferred && wishes.is_for_known_cpu(),
            ];
            merits.map(|has_it| !has_it)
        })
    }
}

pub(crate) struct Choice<'a> {
    pub triple: String,
    /// The CPU of functions that name none.
    pub cpu: String,
    /// Whether the commands have `-mcpu`. If not, `cpu` is llc's default.
    pub has_mcpu: bool,
    /// Whether something names the CPU, which is otherwise a default.
    pub is_cpu_known: bool,
    pub mattr: String,
    pub passes: Vec<String>,
    /// Whether the pipeline runs in place of `passes`.
    pub pipeline: bool,
    /// The RUN line that supplied the defaults: its place among them, and its line.
    pub run_line: Option<(u32, u32)>,
    pub wishes: Option<&'a Wishes>,
    wished_passes: Vec<String>,
    is_ir: bool,
    options: &'a Options,
    tuning: Tuning,
    /// The level of the compilation, if the paste is its log.
    level: Option<u8>,
    pub notes: Vec<Message>,
}

impl<'a> Choice<'a> {
    pub fn new(hints: &'a Hints, options: &'a Options) -> Choice<'a> {
        let (run_line, wishes) = hints.best(options).unzip();
        let wished = wishes.map(|wishes| &wishes.command);
        let mut notes = Vec::new();

        let written = options.triple.as_ref().or(wished.and_then(|it| it.triple.as_ref())).or(hints.triple.as_ref());
        let names_arch = wished.is_some_and(|command| command.names_arch);
        let written = written.map_or(if names_arch { "" } else { DEFAULT_TRIPLE }, String::as_str);
        let triple = triple::without_cpu(written);
        if triple != written {
            let cpu = triple::cpu_of(written).map(|cpu| format!(" and {cpu}")).unwrap_or_default();
            notes.push(Message::note(format!("llc 22 lacks the newer triple {written}. It stands for {triple}{cpu}.")));
        }
        let cpu = options.cpu.clone().or_else(|| wishes?.cpu.clone()).or_else(|| triple::cpu_of(written));
        let cpu = match cpu {
            None if wishes.is_some() && !options.first_defaults => Some(String::new()),
            cpu => cpu.or_else(|| hints.cpu.clone()),
        };
        let is_cpu_known = cpu.is_some();
        if !is_cpu_known && wishes.is_some() {
            notes.push(old_default_note(options));
        }
        let has_mcpu = cpu.as_deref() != Some("");
        let cpu = match cpu {
            Some(name) if has_mcpu => name,
            Some(_) => Os::of_triple(&triple).default_cpu().name().to_owned(),
            None => DEFAULT_CPU.name().to_owned(),
        };
        for (arg, error) in wishes.iter().flat_map(|wishes| &wishes.refused) {
            let mut warning = Message::new(Severity::Warning, format!("Left out {arg} of the RUN line: {error}."));
            warning.help.clone_from(&error.help);
            notes.push(warning);
        }

        let tuning = Tuning::of(options);
        notes.extend(tuning.notes());
        // The level and the flags decide which passes lie between a start and a stop.
        let mut tuned = wished.cloned().unwrap_or_default();
        tuning.apply(&mut tuned);
        let wished_passes = if hints.is_ir { Vec::new() } else { passes_of(&tuned) };
        let mut passes = options.passes.clone().unwrap_or_else(|| wished_passes.clone());
        if hints.is_ir && (tuned.passes.is_some() || (!passes.is_empty() && !options.pipeline)) {
            let warning = Message::new(Severity::Warning, "Single passes run only on MIR, so the whole pipeline ran.");
            let mut warning = warning.with_help("Pick a step of the timeline to see one pass, or use Continue as MIR.");
            if !passes.is_empty() {
                let mut unticked = options.clone();
                unticked.passes = None;
                warning.fixes.push(Fix::options("Untick the passes", unticked));
            }
            notes.push(warning);
        }
        if hints.is_ir {
            passes.clear();
        }
        let mattr = options.mattr.clone().or_else(|| Some(wished?.features.join(","))).unwrap_or_default();
        let has_no_wish = hints.run_lines.is_empty() && options.passes.is_none();
        let pipeline =
            hints.is_ir || options.pipeline || (options.auto_mode && hints.is_compilers_output && has_no_wish);
        Choice {
            triple,
            cpu,
            has_mcpu,
            is_cpu_known,
            mattr,
            passes,
            pipeline,
            run_line,
            wishes,
            wished_passes,
            is_ir: hints.is_ir,
            options,
            tuning,
            level: hints.level,
            notes,
        }
    }

    pub fn setup(&self) -> Setup {
        make!(Setup {
            notation: if self.is_ir { Notation::Ir } else { Notation::Mir },
            cpu: self.cpu.clone(),
            is_llcs_default: !self.has_mcpu,
            triple: if self.triple.is_empty() { "amdgcn".to_owned() } else { self.triple.clone() },
            mattr: self.mattr.clone(),
            passes: self.passes.clone(),
            pipeline: self.pipeline,
            selector: self.is_ir.then(|| selector_of(&self.for_ir_input())),
            run_line: self.run_line.map(|line| line.0),
        })
    }

    /// It is never so in a build that lacks the selector, which lets the linker drop all that depends on this.
    pub fn is_ir(&self) -> bool {
        cfg!(feature = "ir") && self.is_ir
    }

    /// Where the RUN line of a test on IR stops, and so what After shows.
    pub fn stop(&self) -> Option<Point> {
        let wished = &self.wishes.filter(|_| self.is_ir())?.command;
        let stop = wished.stop.clone()?;
        let selector = self.for_ir_input().selector();
        let is_in_selector = [SELECTION, "si-fix-sgpr-copies", "si-i1-copies"].contains(&&*stop.name)
            || generic::is_global_pass(&stop.name);
        if selector == wished.selector() || !is_in_selector {
            return Some(stop);
        }
        // The other selector has no such pass, but it too begins and ends.
        Some(if stop == Point::before(wished.selector()) {
            Point::before(selector)
        } else {
            Point::before("finalize-isel")
        })
    }

    /// The passes of the RUN line.
    pub fn wished_passes(&self) -> &[String] {
        &self.wished_passes
    }

    /// The RUN line's command, for the chosen target.
    fn base(&self) -> Command {
        let mut command = self.wishes.map(|wishes| wishes.command.clone()).unwrap_or_default();
        // `-march` leaves the module its own triple, or none.
        if !command.names_arch || command.triple.is_some() || self.options.triple.is_some() {
            command.triple = Some(self.triple.clone());
        }
        command.cpu = self.has_mcpu.then(|| self.cpu.clone());
        command.features.clear();
        command.add_features(&self.mattr);
        command.language = Some(if self.is_ir { Language::Ir } else { Language::Mir });
        command
    }

    /// The command that runs the ticked passes. In Pipeline mode it runs none, but IR goes as far as [`stop`](Self::stop).
    pub fn ticked(&self) -> Command {
        if self.is_ir() {
            let mut command = self.for_ir();
            let selection = Point::before(command.selector());
            let first = || llc::ir_rows(&command).into_iter().next().map_or(selection, |row| row.before);
            command.stop = Some(self.stop().unwrap_or_else(first));
            return command;
        }
        let mut command = self.base();
        let passes = if self.pipeline { &[] } else { &self.passes[..] };
        if !command.prints_mir() || passes != self.wished_passes() || command.passes.is_none() && passes.is_empty() {
            command.passes = Some(pass_list(passes));
            command.start = None;
            command.stop = None;
        }
        self.tuning.apply(&mut command);
        command
    }

    /// The command that goes on to assembly. It has a start only if the user or the RUN line chose one.
    pub fn lowering(&self) -> Command {
        if self.is_ir() {
            return self.for_ir();
        }
        let mut command = self.base();
        let follows_run_line = !self.pipeline && self.passes.is_empty() && self.wishes.is_some_and(Wishes::lowers);
        let wished_start = command.start.take().filter(|_| follows_run_line);
        command.start = self.options.start.as_deref().map(Point::before).or(wished_start);
        command.level = Some(match self.level {
            Some(logged) => logged,
            None if self.pipeline => PIPELINE_LEVEL,
            None if follows_run_line => command.optimisation(),
            None => 0,
        });
        command.passes = None;
        command.stop = None;
        command.flags.remove(&[flags::VERIFY.spec, flags::SIMPLIFY.spec]);
        // Without it the pipeline suits the code of both selectors.
        if !follows_run_line {
            command.flags.remove(&[flags::GLOBAL_ISEL.spec]);
        }
        self.tuning.apply(&mut command);
        command.flags.remove(&[flags::VERIFY_EACH.spec]);
        // Only in Pipeline mode does this command make After.
        if !self.pipeline {
            command.flags.remove(&[flags::SIMPLIFY.spec]);
        }
        if self.pipeline && !self.options.disable.is_empty() {
            command.flags.set(flags::SKIPPED.spec, Value::Text(self.options.disable.join(",")));
        }
        command
    }

    /// The RUN line's command with the chosen level, flags and selector.
    fn for_ir_input(&self) -> Command {
        let mut command = self.base();
        command.level = Some(command.optimisation());
        self.tuning.apply(&mut command);
        match self.options.selector {
            Some(Selector::GlobalIsel) => command.flags.turn_on(flags::GLOBAL_ISEL),
            Some(_) if selector_of(&command) == Selector::GlobalIsel => command.flags.remove(flags::SELECTOR),
            _ => {}
        }
        command
    }

    /// That command from IR to assembly.
    fn for_ir(&self) -> Command {
        let mut command = self.for_ir_input();
        command.start = self.options.start.as_deref().map(Point::before).or(command.start.take());
        command.passes = None;
        command.stop = None;
        // The start stays before selection when the selector changes.
        let selector = command.selector();
        if let Some(start) = command.start.as_mut().filter(|it| it.name == SELECTION || it.name == "irtranslator") {
            start.name = selector.to_owned();
        }
        if !self.options.disable.is_empty() {
            let rows = llc::ir_rows(&command);
            let word = |name: &'a String| {
                rows.iter().find(|row| row.pass.name == name).and_then(IrRow::name_to_skip).unwrap_or(name)
            };
            let words: Vec<&str> = self.options.disable.iter().map(word).collect();
            command.flags.set(flags::SKIPPED.spec, Value::Text(words.join(",")));
        }
        command
    }

    /// Refuses bad flags, and to leave out a pass that llc would run all the same.
    pub fn check(&self) -> mir::Result<()> {
        if let Some(error) = &self.tuning.error {
            return Err(error.clone());
        }
        let mut command = self.base();
        command.level = Some(PIPELINE_LEVEL);
        self.tuning.apply(&mut command);
        // A pass of one selector stays unticked while the other is on show.
        let of_selectors = llc::pipeline::passes().filter(|pass| pass.group == Group::Selection);
        let pipeline = command.pipeline();
        let mut passes: Vec<(&str, bool)> =
            pipeline.passes().chain(of_selectors).map(|pass| (pass.name, pass.optional)).collect();
        if self.is_ir() {
            command.start = None;
            for level in PIPELINE_LEVEL..=3 {
                command.level = Some(level);
                passes.extend(llc::ir_rows(&command).iter().map(|row| (row.pass.name, row.pass.optional)));
            }
            passes.push((SELECTION, false));
        }
        let optional = || passes.iter().filter(|pass| pass.1).map(|pass| pass.0);
        let mut disabled = self.options.disable.iter();
        let Some(name) = disabled.find(|&name| self.pipeline && optional().all(|known| known != name)) else {
            return Ok(());
        };
        if passes.iter().any(|pass| pass.0 == name) {
            return Err(Error::usage(format!("{name} cannot be turned off: llc always runs it")));
        }
        let error = Error::usage(format!("the pipeline has no pass named {}", suggest::clip(name)));
        Err(match suggest::nearest(name, optional()).first() {
            Some(close) => error.with_help(format!("did you mean {close}?")),
            None => error,
        })
    }
}

fn selector_of(command: &Command) -> Selector {
    if command.flags.get(flags::GLOBAL_ISEL) { Selector::GlobalIsel } else { Selector::Dag }
}

fn old_default_note(options: &Options) -> Message {
    let text = format!("The RUN line has no -mcpu. In this link or embed, that stands for {}.", DEFAULT_CPU.name());
    let mut options = options.clone();
    options.cpu = Some(String::new());
    Message::note(text).with_fix(Fix::options("Run it with no -mcpu, as llc does", options))
}

/// The text from `opening` to the next quote, outside comments.
fn quoted_after<'t>(text: &'t str, opening: &str) -> Option<&'t str> {
    let code = text.lines().take_while(|line| !(line.starts_with("body:") && line.trim_end().ends_with('|')));
    let mut code = code.filter(|line| !line.trim_start().starts_with(['#', ';']));
    code.find_map(|line| line.split_once(opening)?.1.split('"').next()).filter(|value| !value.is_empty())
}
