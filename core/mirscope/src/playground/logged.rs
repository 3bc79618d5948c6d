//! Decides whether a pasted log says enough for assembly, and says what it lacks if not.

use amdgpu::Fault;
use amdgpu::families::FEATURED;
use api::{Fix, Message, Options, Range, Severity, make};
use llc::flags;
use mir::flags::Value;
use mir::{Error, ErrorKind};

use super::experiment::Experiment;
use super::input::Input;
use super::repair;
use super::rewrite::{Rewrite, Rule};
use super::stage::{Interest, Stage};
use crate::paste::{Doubt, Origin, Remedy, Resume};

/// Runs `command` on the MIR of a log. llc verifies what it reads and not what it dumps, and by the end of the
/// pipeline, or with a call mask that was cut short, the marks of liveness may not hold.
pub(super) fn run(input: Input, command: llc::Command, interest: Interest, notes: &mut Vec<Message>) -> Stage {
    let mut own_notes = Vec::new();
    let stage = repair::run(input.clone(), command.clone(), interest, &mut own_notes);
    let is_refused = !stage.loaded && stage.failure.as_ref().is_some_and(|it| it.error.kind == ErrorKind::Verifier);
    if is_refused && let Some(input) = input.rewritten(Rewrite::everywhere([Rule::delete("tracksRegLiveness:")])) {
        let mut other_notes = vec![Message::note("Turned off liveness tracking, with which llc refuses the dump.")];
        let untracked = repair::run(input, command, interest, &mut other_notes);
        if untracked.loaded {
            notes.extend(other_notes);
            return untracked;
        }
    }
    notes.extend(own_notes);
    stage
}

/// Makes `command` go on where the log ends.
pub(super) fn resume(command: &mut llc::Command, resume: &Resume) {
    command.start = Some(resume.start.clone());
    if let Some(pass) = resume.skipped {
        let skipped: Vec<&str> = command.flags.words(flags::SKIPPED).chain([pass]).collect();
        command.flags.set(flags::SKIPPED.spec, Value::Text(skipped.join(",")));
    }
}

/// A log without IR names no CPU, and the same MIR is other assembly on each.
pub(super) fn missing_cpu(experiment: &Experiment) -> Option<Message> {
    if experiment.job.paste.origin.is_none() || experiment.choice.is_cpu_known {
        return None;
    }
    let mut message = Message::new(Severity::Unsupported, "Assembly needs the CPU, and the log does not name it.");
    for cpu in FEATURED.map(|cpu| cpu.name()) {
        let mut options: Options = experiment.job.options.clone();
        options.cpu = Some(cpu.to_owned());
        message.fixes.push(Fix::options(format!("This is {cpu} code"), options));
    }
    Some(message.with_help("Pick the CPU that was given to llc."))
}

/// Why the assembly would be a guess.
pub(super) fn objection(experiment: &Experiment, origin: &Origin, interest: Interest) -> Option<Message> {
    let doubt = origin.doubt.as_ref().filter(|doubt| is_cut_short(experiment, doubt, interest));
    let gaps: Vec<_> = origin.gaps.iter().chain(doubt.map(|doubt| &doubt.gap)).collect();
    if gaps.is_empty() {
        return unsure_linkage(&origin.unsure_globals);
    }
    let list: Vec<&str> = gaps.iter().map(|gap| gap.what.as_str()).collect();
    let text = format!("Assembly depends on what this dump lacks: {}.", list.join("; "));
    let mut message = Message::new(Severity::Unsupported, text);
    let mut help = "Paste the log to its end, or the MIR of `llc -stop-after=PASS`.".to_owned();

    if gaps.iter().all(|gap| gap.remedy == Remedy::Declare) {
        let top = make!(Range { line: 1, column: 1, end_line: 1, end_column: 1 });
        for (label, signatures) in &origin.declarations {
            let line = |signature| format!("declare {signature} \"target-cpu\"=\"{}\"\n", experiment.choice.cpu);
            message.fixes.push(Fix::replace(*label, top, signatures.iter().map(line).collect::<String>()));
        }
        help += " Or say what the function is, in a `declare` line above the log, to which you can add attributes. The \
                 passes then go on without alias analysis or register hints, so they may order and allocate otherwise.";
    } else if gaps.iter().all(|gap| gap.remedy != Remedy::None) {
        message.fixes.extend(origin.rewind.clone());
    }
    message.fixes.extend(origin.keep_finished.clone());
    Some(message.with_help(help))
}

fn unsure_linkage(globals: &[String]) -> Option<Message> {
    if globals.is_empty() {
        return None;
    }
    let text = format!("Assembly depends on what this dump lacks: the linkage of {}.", globals.join(", "));
    let top = make!(Range { line: 1, column: 1, end_line: 1, end_column: 1 });
    let message = Message::new(Severity::Unsupported, text)
        .with_help("A private global's symbol begins with `.L`. List those in a `declare private` line above the log.")
        .with_fix(Fix::replace("None is private", top, "declare private\n".to_owned()));
    Some(message.with_fix(Fix::replace("All are private", top, format!("declare private {}\n", globals.join(" ")))))
}

/// An instruction that llc compiled is no fault of the input: its function had a CPU of its own, or this is the wrong one.
pub(super) fn excuse(error: &mut Error) {
    if matches!(error.cause(), Some(Fault::OpcodeNotOnCpu(_))) {
        error.kind = ErrorKind::Unsupported;
        error.message += ", and the log does not name this function's CPU";
    }
}

fn is_cut_short(experiment: &Experiment, doubt: &Doubt, interest: Interest) -> bool {
    let mut command = experiment.choice.lowering();
    command.flags.remove(&[flags::SKIPPED.spec]);
    resume(&mut command, &doubt.resume);
    let interest = Interest::in_outcome(interest.progress);
    let rest = run(Input::new(&doubt.text, "", false), command, interest, &mut Vec::new());
    !rest.succeeded() || rest.steps.iter().any(|step| step.changed_any)
}
