//! Recognises pastes that hold nothing to compile: pieces and dumps of IR, bitcode, assembly and CI logs.

use api::{CheckFailure, Message, OutputLine, Range, make};

use super::{Line, ir, wrappers};

#[derive(Debug)]
pub(crate) enum Foreign {
    Empty,
    IrInstructions,
    /// A diff of IR that has no whole function.
    IrHunk,
    IrDumps,
    Bitcode,
    Assembly,
    Log {
        failures: Vec<CheckFailure>,
        test: Option<FailedTest>,
    },
    Unknown,
}

/// The first test that fails in a log.
#[derive(Debug)]
pub(crate) struct FailedTest {
    pub file: String,
    /// The options that choose the target in the llc command that failed.
    pub target: String,
}

impl Foreign {
    /// What the paste is, and what to paste in its place.
    pub fn message(&self) -> Message {
        let error = |text: &str, help: &str| Message::error(text).with_help(help);
        match self {
            Foreign::Empty => error("The input is empty.", "Paste LLVM IR or MIR, or pick an example."),
            Foreign::IrInstructions => error(
                "These are instructions of LLVM IR with no function around them.",
                "Paste the whole function, from `define` to `}`. Its arguments give the types, and a result that \
                 nothing stores or returns makes no code.",
            ),
            Foreign::IrHunk => error(
                "This diff shows no function of LLVM IR from `define` to `}`.",
                "Paste the file, or a diff with more context, such as that of `git diff -U9999`.",
            ),
            Foreign::IrDumps => error(
                "This is a log of IR dumps, with no machine code.",
                "Paste the IR that was compiled, a log that goes on past instruction selection, or one dump. With \
                 -print-module-scope a dump has the attributes and declarations that it needs.",
            ),
            Foreign::Bitcode => error(
                "This is LLVM bitcode, and mirscope reads IR as text.",
                "`llvm-dis input.bc -o -` prints that text, and so does clang with `-S -emit-llvm`.",
            ),
            Foreign::Assembly => error(
                "This is assembly, and mirscope starts from LLVM IR or MIR.",
                "Paste the IR that it came from, which clang prints with `-S -emit-llvm`.",
            ),
            Foreign::Log { failures, test } => {
                let what = match failures.len() {
                    0 => "no failed FileCheck directive".to_owned(),
                    1 => "a failed FileCheck directive".to_owned(),
                    count => format!("{count} failed FileCheck directives"),
                };
                let help = match test {
                    None => "To run a test here, paste its .ll or .mir file.".to_owned(),
                    Some(FailedTest { file, target }) if target.is_empty() => {
                        format!("To run the test here, paste {file}.")
                    }
                    Some(FailedTest { file, target }) => {
                        format!("To run the test here, paste {file}. The RUN line that failed has {target}.")
                    }
                };
                error(&format!("This is a CI log with {what}, and nothing to compile."), &help)
            }
            Foreign::Unknown => error(
                "No LLVM IR or MIR was found in the input.",
                "Paste a .ll or .mir file, a function, a few machine instructions, or a mail or dump that has them.",
            ),
        }
    }
}

/// Bitcode starts with `BC` and the bytes C0 DE, which become one of these as text.
pub(super) fn is_bitcode(input: &str) -> bool {
    ["BC\u{fffd}", "BC\u{c0}\u{de}"].iter().any(|magic| input.starts_with(magic))
}

pub(super) fn recognise(lines: &[Line]) -> Foreign {
    let any = |test: &dyn Fn(&str) -> bool| lines.iter().any(|line| test(wrappers::buried(&line.text)));
    let starts = |starts: &[&str]| any(&|text| starts.iter().any(|start| text.starts_with(start)));
    let is_ir_instruction = |text: &str| text.starts_with('%') && text.contains(" = ");
    let mnemonics = ["s_", "v_", "ds_", "global_", "buffer_", "flat_", "scratch_", "image_", ".amdgcn_", ".amdhsa_"];
    if lines.iter().all(Line::is_blank) {
        Foreign::Empty
    } else if starts(&["FAIL: ", "Exit Code: ", "Testing: ", "-- Testing: ", "# executed command", "Failed Tests"]) {
        Foreign::Log { failures: Vec::new(), test: None }
    } else if any(&ir::shape::is_banner) && starts(&["define "]) {
        // llc ends such a log with the dump of a machine function that has no blocks.
        Foreign::IrDumps
    } else if any(&is_ir_instruction) && !starts(&["define "]) {
        Foreign::IrInstructions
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
    let mut last_llc = Vec::new();
    let mut test = None;
    for (at, text) in texts.iter().enumerate() {
        let quoted = texts.get(at + 1).map_or("", |text| text.trim()).to_owned();
        if let Some(arguments) = llc_arguments(text) {
            last_llc = arguments;
        } else if let Some((file, _, message)) = diagnostic(text, ": error: ")
            && causes.iter().any(|cause| message.contains(cause))
        {
            let line = lines.get(at + 1).unwrap_or(&lines[at]);
            let range = line.source.map(|source| Range::within_line(source.line, 1, line.text.chars().count() as u32));
            failures.push(make!(CheckFailure { message: message.to_owned(), check: quoted, range }));
            test = test.or_else(|| failed_test(&last_llc, file));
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
    (!failures.is_empty()).then_some(Foreign::Log { failures, test })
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

fn failed_test(arguments: &[&str], file: &str) -> Option<FailedTest> {
    let file = file.trim();
    let file = file.rfind("llvm/test/").map_or(file, |at| &file[at..]);
    let is_input = file.ends_with(".ll") || file.ends_with(".mir");
    is_input.then(|| FailedTest { file: file.to_owned(), target: arguments.join(" ") })
}
