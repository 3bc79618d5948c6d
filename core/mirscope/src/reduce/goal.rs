//! What a reduction keeps, and when two errors are the same.

use std::sync::LazyLock;

use api::{Message, Severity};
use codegen::verifier::Reports;
use mir::{Error, ErrorKind, Inst, Opcode, Span};
use regex_lite::{Regex, RegexBuilder};

use super::pattern;
use crate::playground::experiment::Experiment;
use crate::playground::snapshot::Snapshot;
use crate::playground::stage::Stage;

/// The numbers of registers, blocks, stack objects, metadata and lines.
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(%[a-z.-]*|bb\.|[sva]gpr|ttmp|!|line )\d+"));

/// An error, apart from its position and its numbers.
#[derive(Clone, PartialEq)]
pub(super) struct Symptom {
    kind: ErrorKind,
    words: String,
    pass: Option<&'static str>,
    /// A rule that another instruction comes to break is another error.
    opcode: Option<Opcode>,
}

impl Symptom {
    pub fn of_error(error: &Error) -> Symptom {
        Symptom { kind: error.kind, words: without_numbers(&error.message), pass: None, opcode: None }
    }

    /// The failure of `stage`, and after it the verifier's further reports.
    pub fn all_of(stage: &Stage) -> Vec<Symptom> {
        let Some(failure) = &stage.failure else { return Vec::new() };
        let func = stage.failed_function().map(|at| &stage.module.functions[at]);
        let symptom = |message: &str, inst: Option<Inst>| Symptom {
            kind: failure.error.kind,
            words: without_numbers(message),
            pass: failure.pass.map(|pass| pass.name),
            opcode: func.zip(inst).map(|(func, inst)| func[inst].opcode()),
        };
        match failure.error.cause::<Reports>() {
            Some(reports) => reports.0.iter().map(|report| symptom(&report.message, report.inst)).collect(),
            None => vec![symptom(&failure.error.message, failure.error.inst())],
        }
    }
}

fn without_numbers(message: &str) -> String {
    NUMBERS.replace_all(message, "$1").into_owned()
}

enum Sign {
    Error {
        symptom: Symptom,
        message: String,
    },
    Warning {
        pass: &'static str,
        words: String,
        message: String,
    },
    Output(Regex),
    /// In Pipeline mode, After is the MIR at the end of the way to assembly, unless a RUN line on IR stops earlier.
    LastMir(Regex),
}

pub(super) struct Goal {
    sign: Sign,
    /// Whether it shows on the way to assembly, and not in the ticked passes.
    pub is_late: bool,
}

/// A goal has been met.
pub(super) struct Sighting {
    /// Where, in the text that the stage read.
    pub span: Option<Span>,
}

pub(super) fn read_pattern(keep: &str) -> Result<Regex, Box<Message>> {
    let refusal = |error| Message::new(Severity::Usage, format!("The text to keep is no regular expression: {error}."));
    RegexBuilder::new(keep).multi_line(true).build().map_err(refusal).map_err(Box::new)
}

impl Goal {
    pub fn error_of(experiment: &Experiment) -> Option<Goal> {
        let stage = experiment.failed()?;
        let message = stage.failure.as_ref()?.error.message.clone();
        let symptom = Symptom::all_of(stage).into_iter().next()?;
        Some(Goal { sign: Sign::Error { symptom, message }, is_late: experiment.passes.succeeded() })
    }

    /// The first known miscompile, or else the first other warning of a pass.
    pub fn warning_of(experiment: &Experiment) -> Option<Goal> {
        let early = experiment.passes.remarks.iter().map(|noted| (noted, false));
        let late = experiment.lowering.iter().flat_map(|stage| &stage.remarks).map(|noted| (noted, true));
        let warnings = early.chain(late).filter(|(noted, _)| noted.remark.kind == mir::RemarkKind::Warning);
        let (noted, is_late) = warnings.min_by_key(|(noted, _)| noted.bug.is_none())?;
        let message = noted.remark.text.clone();
        Some(Goal {
            sign: Sign::Warning { pass: noted.remark.pass, words: without_numbers(&message), message },
            is_late,
        })
    }

    /// The goal of matching in one pane, so that the match cannot wander to the other. The cheaper pane comes first.
    pub fn match_of(experiment: &Experiment, regex: &Regex) -> Option<Goal> {
        let assembly = Goal { sign: Sign::Output(regex.clone()), is_late: true };
        let goals = match experiment.choice.pipeline && experiment.choice.stop().is_none() {
            true => [assembly, Goal { sign: Sign::LastMir(regex.clone()), is_late: true }],
            false => [Goal { sign: Sign::Output(regex.clone()), is_late: false }, assembly],
        };
        goals.into_iter().find(|goal| goal.stage(experiment).and_then(|stage| goal.find(stage)).is_some())
    }

    pub fn describe(&self) -> (api::Goal, String) {
        match &self.sign {
            Sign::Error { message, .. } => (api::Goal::Error, message.clone()),
            Sign::Warning { message, .. } => (api::Goal::Warning, message.clone()),
            Sign::Output(regex) if self.is_late => (api::Goal::Assembly, regex.to_string()),
            Sign::Output(regex) | Sign::LastMir(regex) => (api::Goal::After, regex.to_string()),
        }
    }

    pub fn needs_remarks(&self) -> bool {
        matches!(self.sign, Sign::Warning { .. })
    }

    pub fn needs_pipeline_mode(&self) -> bool {
        matches!(self.sign, Sign::LastMir(_))
    }

    pub fn stage<'e>(&self, experiment: &'e Experiment) -> Option<&'e Stage> {
        if self.is_late { experiment.lowering.as_ref() } else { Some(&experiment.passes) }
    }

    pub fn find(&self, stage: &Stage) -> Option<Sighting> {
        match &self.sign {
            Sign::Error { symptom, .. } => {
                let span = stage.failure.as_ref()?.error.span;
                (Symptom::all_of(stage).first() == Some(symptom)).then_some(Sighting { span })
            }
            Sign::Warning { pass, words, .. } => {
                let mut warnings = stage.remarks.iter().filter(|noted| noted.remark.kind == mir::RemarkKind::Warning);
                let noted = warnings
                    .find(|noted| noted.remark.pass == *pass && without_numbers(&noted.remark.text) == *words)?;
                let func = &stage.module.functions[noted.function];
                Some(Sighting { span: func[noted.subject()].span.or(Some(func.span)) })
            }
            _ if !stage.succeeded() => None,
            Sign::Output(regex) => find_text(regex, &stage.output, stage),
            Sign::LastMir(regex) => find_text(regex, &stage.last_mir()?, stage),
        }
    }
}

/// A match is placed at the name of the function in whose output it starts.
fn find_text(regex: &Regex, pane: &Snapshot, stage: &Stage) -> Option<Sighting> {
    let offset = regex.find(&pane.printed.text)?.start();
    let printed = pane.printed.functions.iter().find(|spans| spans.whole.range().contains(&offset));
    let func = printed.and_then(|spans| stage.module.functions.iter().find(|func| func.name == spans.name));
    Some(Sighting { span: func.map(|func| func.span) })
}
