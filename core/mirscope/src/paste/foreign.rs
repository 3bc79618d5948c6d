//! Recognises pastes that hold no MIR: LLVM IR, assembly and CI logs.

use api::{CheckFailure, Message, OutputLine, Range, make};

use super::Line;
use crate::shell;

#[derive(Debug)]
pub(crate) enum Foreign {
    Empty,
    Ir,
    Assembly,
    Log { failures: Vec<CheckFailure>, command: Option<String> },
    Unknown,
}

impl Foreign {
    /// What the paste is, and how to get MIR for `triple` and `cpu` from it.
    pub fn message(&self, triple: &str, cpu: &str) -> Message {
        let target = format!("{} {}", shell::flag("mtriple", triple), shell::flag("mcpu", cpu));
        let to_mir = format!("llc {target} -stop-after=finalize-isel -o - input.ll");
        match self {
            Foreign::Empty => Message::error("The input is empty.").with_help("Paste MIR, or pick an example."),
            Foreign::Ir => Message::error("This is LLVM IR, and mirscope starts from MIR.")
                .with_help("This command turns it into MIR:")
                .with_detail(to_mir),
            Foreign::Assembly => Message::error("This is assembly, and mirscope starts from MIR.")
                .with_help("This command prints MIR for the IR that it came from:")
                .with_detail(to_mir),
            Foreign::Log { failures, command } => {
                let what = match failures.len() {
                    0 => "no failed FileCheck directive".to_owned(),
                    1 => "a failed FileCheck directive".to_owned(),
                    count => format!("{count} failed FileCheck directives"),
                };
                let message = Message::error(format!("This is a CI log with {what}, and no MIR."));
                match command {
                    Some(command) => {
                        message.with_help("To run the test here, paste what this prints:").with_detail(command)
                    }
                    None => message.with_help("To run a MIR test here, paste its file."),
                }
            }
            Foreign::Unknown => Message::error("No MIR was found in the input.")
                .with_help("Paste a MIR file, a function's body, a few instructions, or a mail or dump that has them."),
        }
    }
}

pub(super) fn recognise(lines: &[Line]) -> Foreign {
    let any = |test: &dyn Fn(&str) -> bool| {
        lines.iter().any(|line| test(line.text.trim_start_matches(['>', '+', ' ', '\t'])))
    };
    let starts = |starts: &[&str]| any(&|text| starts.iter().any(|start| text.starts_with(start)));
    let is_ir_instruction = |text: &str| text.starts_with('%') && text.contains(" = ");
    let mnemonics = ["s_", "v_", "ds_", "global_", "buffer_", "flat_", "scratch_", "image_", ".amdgcn_", ".amdhsa_"];
    if lines.iter().all(Line::is_blank) {
        Foreign::Empty
    } else if starts(&["FAIL: ", "Exit Code: ", "Testing: ", "-- Testing: ", "# executed command", "Failed Tests"]) {
        Foreign::Log { failures: Vec::new(), command: None }
    } else if starts(&["define ", "declare ", "target triple", "; ModuleID"]) || any(&is_ir_instruction) {
        Foreign::Ir
    } else if starts(&mnemonics) {
        Foreign::Assembly
    } else {
        Foreign::Unknown
    }
}

/// One of FileCheck's `FILE:LINE:COL: KIND: MESSAGE` lines.
fn diagnostic<'a>(text: &'a str, kind: &str) -> Option<(&'a str, u32, &'a str)> {
    let (place, message) = text.split_once(kind)?;
    let mut parts = place.rsplitn(3, ':');
    parts.next()?.parse::<u32>().ok()?;
    let line = parts.next()?.parse().ok()?;
    Some((parts.next()?, line, message))
}

/// The paste as a log, if FileCheck reports a failure in it.
pub(super) fn failed_checks(lines: &[Line]) -> Option<Foreign> {
    let texts: Vec<&str> = lines.iter().map(|line| without_log_prefix(&line.text)).collect();
    let causes = ["string not found in input", "string found in input", "is not on the", "is on the same line"];
    let mut failures: Vec<CheckFailure> = Vec::new();
    let (mut last_llc, mut command) = (None, None);
    for (at, text) in texts.iter().enumerate() {
        let quoted = texts.get(at + 1).map_or("", |text| text.trim()).to_owned();
        if let Some(arguments) = llc_arguments(text) {
            last_llc = Some(arguments);
        } else if let Some((file, _, message)) = diagnostic(text, ": error: ")
            && causes.iter().any(|cause| message.contains(cause))
        {
            let line = lines.get(at + 1).unwrap_or(&lines[at]);
            let range = line.source.map(|source| Range::within_line(source.line, 1, line.text.chars().count() as u32));
            failures.push(make!(CheckFailure { message: message.to_owned(), check: quoted, range }));
            command = command.or_else(|| last_llc.as_deref().and_then(|arguments| to_mir_command(arguments, file)));
        } else if let Some((_, number, note)) = diagnostic(text, ": note: ")
            && let Some(failure) = failures.last_mut()
        {
            let line = Some(make!(OutputLine { number, text: quoted }));
            if note.starts_with("scanning from here") || note.starts_with("previous match ended") {
                failure.scanned_from = line;
            } else if note.starts_with("possible intended") || note.contains("match was here") || note == "found here" {
                failure.nearest = line;
            }
        }
    }
    (!failures.is_empty()).then_some(Foreign::Log { failures, command })
}

fn without_log_prefix(text: &str) -> &str {
    let text = text.trim_start_matches(['>', ' ']);
    text.strip_prefix("# |").unwrap_or(text)
}

/// The options of a logged llc command that choose the target.
fn llc_arguments(text: &str) -> Option<Vec<&str>> {
    let mut words = text.split_whitespace().take_while(|word| *word != "|");
    words.find(|word| *word == "llc" || word.ends_with("/llc"))?;
    let chooses = |word: &&str| {
        ["mtriple=", "mcpu=", "mattr=", "O"]
            .iter()
            .any(|name| word.starts_with('-') && word.trim_start_matches('-').starts_with(name))
    };
    Some(words.filter(chooses).collect())
}

fn to_mir_command(arguments: &[&str], file: &str) -> Option<String> {
    let file = file.trim();
    let file = file.rfind("llvm/test/").map_or(file, |at| &file[at..]);
    let arguments: Vec<_> = arguments.iter().map(|word| shell::quote(word)).collect();
    file.ends_with(".ll")
        .then(|| format!("llc {} -stop-after=finalize-isel -o - {}", arguments.join(" "), shell::path(file)))
}
