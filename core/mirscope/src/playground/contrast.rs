//! A result beside others: on other CPUs, under other settings, or from another compiler.

use api::{
    Against, Contrast, CpuResult, LLVM_VERSION, Message, Notation, Options, Pane, Report, Request, Selector, Severity,
    make,
};

use super::difference::Sameness;
use super::experiment::{Depth, Experiment, Job};
use super::{explain, panes, text_diff};

pub(super) fn on_cpu(job: Job, cpu: &str, current: &Report) -> CpuResult {
    if current.setup.cpu == cpu {
        return column(current, cpu, current.failure().cloned());
    }
    let mut options: Options = job.options.clone();
    options.cpu = Some(cpu.to_owned());
    options.step = None;
    let experiment = Experiment::run(Job { options: &options, ..job }, Depth::Full);
    let mut failure = explain::failure(&experiment);
    if let Some(failure) = &mut failure
        && failure.severity == Severity::Error
        && !experiment.passes.loaded
        && !experiment.choice.is_ir()
    {
        let reason = format!(
            "This MIR fits {} and not {cpu}. Instructions and register classes are selected for one CPU, so make it \
             again from the IR with -mcpu={cpu}.",
            current.setup.cpu
        );
        failure.help = Some(failure.help.take().map_or(reason.clone(), |help| format!("{help}. {reason}")));
    }
    let failure = failure.or_else(|| experiment.notes.iter().find(|note| note.severity.is_failure()).cloned());
    column(&panes::report(&experiment), cpu, failure)
}

pub(super) fn by_selector(job: Job, selector: Selector, current: &Report) -> CpuResult {
    let cpu = &current.setup.cpu;
    let mut result = if current.setup.selector == Some(selector) {
        column(current, cpu, current.failure().cloned())
    } else if current.setup.notation == Notation::Ir {
        let mut options: Options = job.options.clone();
        options.selector = Some(selector);
        options.step = None;
        let experiment = Experiment::run(Job { options: &options, ..job }, Depth::Full);
        column(&panes::report(&experiment), cpu, explain::failure(&experiment))
    } else {
        let failure =
            Message::new(Severity::Usage, format!("{} starts from LLVM IR, and this is MIR.", selector.title()));
        column(&Report::default(), cpu, Some(failure))
    };
    result.selector = Some(selector);
    result
}

fn column(report: &Report, cpu: &str, failure: Option<Message>) -> CpuResult {
    make!(CpuResult { cpu: cpu.to_owned(), assembly: report.assembly.clone(), counts: report.counts, failure })
}

/// `current` is the report for `request`.
pub(super) fn of(request: &Request, against: &Against, current: &Report, job: Job) -> Contrast {
    let sameness = if against.ignores_registers { Sameness::ButForRegisters } else { Sameness::Words };
    let name = describe(current, &request.options);
    if let Some(output) = &against.output {
        let mut contrast = of_output(output, current, sameness);
        contrast.old_name = format!("LLVM {LLVM_VERSION}, {name}");
        return contrast;
    }

    let input = against.input.as_ref().unwrap_or(&request.input);
    let mut wish = make!(Request { input: input.clone(), options: against.options.clone() });
    wish.file_name.clone_from(&request.file_name);
    wish.llc_program.clone_from(&request.llc_program);
    wish.options.function.clone_from(&request.options.function);
    let is_same_text = *input == request.input;
    let computed;
    let base = if is_same_text && wish.options == request.options {
        current
    } else {
        computed = super::answer(&wish, job.progress, job.memory);
        &computed
    };

    let diff = |old: &Option<Pane>, new: &Option<Pane>| Some(text_diff::of(old.as_ref()?, new.as_ref()?, sameness));
    let mut failure = base.failure().cloned();
    if !is_same_text && let Some(failure) = &mut failure {
        failure.range = None;
    }
    make!(Contrast {
        old_name: describe(base, &wish.options) + if is_same_text { "" } else { ", the input as pinned" },
        new_name: name,
        after: diff(&base.after, &current.after),
        assembly: diff(&base.assembly, &current.assembly),
        counts: base.counts,
        occupancy: base.occupancy.clone(),
        command: base.command().cloned(),
        failure,
    })
}

fn of_output(output: &str, current: &Report, sameness: Sameness) -> Contrast {
    let output = output.trim_start_matches('\u{feff}');
    let is_mir = output.lines().map(str::trim_start).any(is_line_of_mir);
    let mut contrast = make!(Contrast { new_name: if is_mir { "MIR" } else { "assembly" }.to_owned() });
    let (ours, place) =
        if is_mir { (&current.after, &mut contrast.after) } else { (&current.assembly, &mut contrast.assembly) };
    match ours {
        _ if output.trim().is_empty() => {
            contrast.failure = Some(Message::new(Severity::Usage, "The other compiler's output is empty."));
        }
        Some(ours) => *place = Some(text_diff::with_foreign(ours, output, is_mir, sameness)),
        None => contrast.failure = current.failure().cloned(),
    }
    contrast
}

/// Assembly has upper case and `$` only in comments, symbols and inline assembly.
fn is_line_of_mir(line: &str) -> bool {
    let opcode = line.split_once(" = ").map_or(line, |(_, rest)| rest);
    let is_instruction = line.starts_with(['%', '$']) || opcode.starts_with("S_") || opcode.starts_with("V_");
    line.starts_with("body:") || line.starts_with("bb.") || is_instruction
}

/// The settings that made `report`, in a few words.
fn describe(report: &Report, options: &Options) -> String {
    let setup = &report.setup;
    let level = setup.level.map(|level| format!("-O{level}"));
    let mut parts = vec![if setup.is_llcs_default { "no -mcpu".to_owned() } else { setup.cpu.clone() }];
    parts.extend(options.triple.clone());
    parts.push(setup.mattr.clone());
    parts.extend(setup.selector.filter(|&it| it == Selector::GlobalIsel).map(|it| it.title().to_owned()));
    if setup.pipeline {
        parts.push(level.map_or("pipeline".to_owned(), |level| level + " pipeline"));
        parts.extend(options.disable.iter().map(|pass| format!("no {pass}")));
    } else {
        parts.push(if setup.passes.is_empty() { "no passes".to_owned() } else { setup.passes.join(" + ") });
        parts.extend(level);
    }
    parts.extend(options.flags.clone());
    parts.extend(options.start.iter().map(|pass| format!("from {pass}")));
    let step = setup.step.and_then(|step| report.timeline.get(step as usize));
    parts.extend(step.map(|step| format!("After at {}", step.pass)));
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}
