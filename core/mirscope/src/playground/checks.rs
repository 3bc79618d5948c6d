//! The input as a lit test: verdicts for its RUN lines, and fresh checks.

use api::{
    CheckFailure, Mark, Message, Notation, OutputLine, Pane, PartedCheck, Parting, Range, Remark, RemarkKind, Report,
    Request, RunLine, Severity, UpdatedTest, Verdict, make,
};
use llc::{Language, Progress, Shortcut};
use mir::{Arrange, Span};

use super::choice::Hints;
use super::experiment::{Depth, Experiment, Job};
use super::search::run_lines;
use crate::lines::LineIndex;
use crate::lit::{self, LineReport, UpdateError, Updated};
use crate::paste::Paste;

/// Family numbers from here on join failed checks to the output. Instructions never get so far.
const FIRST_CHECK_FAMILY: u32 = 1 << 30;
/// Beside plain checks, more further lines than this are code that the test does not look at.
const MAX_UNCHECKED: usize = 4;
const MAX_QUOTE: usize = 400;

/// The text that lit would be given: the input as it stands, or the file that a mail or a diff holds.
struct Test<'a> {
    text: &'a str,
    /// `None` if the file's name is unknown.
    name: Option<&'a str>,
    /// What it is called if so.
    stand_in: &'static str,
    index: LineIndex,
    /// `None` if `text` is the input.
    extracted_by: Option<&'a Paste>,
}

impl<'a> Test<'a> {
    fn new(request: &'a Request, paste: &'a Paste) -> Test<'a> {
        let input = request.input.as_str();
        // The controls count RUN lines in the extracted text.
        let is_itself =
            input == paste.text || (is_test_file(input) && run_lines(input).len() == run_lines(&paste.text).len());
        let stand_in = if paste.language == Language::Ir { Notation::Ir } else { Notation::Mir }.file_name();
        if is_itself {
            let name = request.file_name.as_deref().filter(|name| name.ends_with(suffix(stand_in)));
            Test { text: input, name, stand_in, index: LineIndex::new(input), extracted_by: None }
        } else {
            let (text, index) = (&paste.text, LineIndex::new(&paste.text));
            Test { text, name: None, stand_in, index, extracted_by: Some(paste) }
        }
    }

    fn name(&self) -> &str {
        self.name.unwrap_or(self.stand_in)
    }

    /// Where `span` stands in the input.
    fn range(&self, span: Span) -> Option<Range> {
        if let Some(paste) = self.extracted_by {
            return paste.range(span);
        }
        let (line, column) = self.index.position(self.text, span.start);
        let (end_line, end_column) = self.index.position(self.text, span.end);
        Some(make!(Range { line, column, end_line, end_column }))
    }

    /// The same for a whole line, without the space around it.
    fn line_range(&self, line: u32) -> Option<Range> {
        let span = self.index.line_span(self.text, line)?;
        let text = self.text[span.range()].trim_end();
        let end = span.start + text.len() as u32;
        self.range(Span { start: end - text.trim_start().len() as u32, end })
    }

    /// Whether a check that fails may ask for the name of the file, which a paste does not have.
    fn wants_name(&self, outcome: &LineReport) -> bool {
        let mut checks = outcome.failures.iter().filter_map(|failure| failure.check);
        self.name.is_none() && checks.any(|check| self.text[check.range()].contains(suffix(self.stand_in)))
    }
}

fn suffix(name: &str) -> &str {
    &name[name.rfind('.').unwrap_or(0)..]
}

/// Whether the input opens as a test does, and has nothing of Markdown or of a diff in it.
fn is_test_file(input: &str) -> bool {
    let mut lines = input.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let opens_test = |line: &str| ["#", ";", "---", "...", "name:"].iter().any(|opening| line.starts_with(opening));
    let is_wrapper = |line: &str| ["```", "~~~", "@@ ", "> ", "+"].iter().any(|opening| line.starts_with(opening));
    lines.next().is_some_and(opens_test) && !lines.any(is_wrapper)
}

pub(super) fn add_run_lines(report: &mut Report, request: &Request, job: Job) {
    let test = Test::new(request, job.paste);
    let lines = run_lines(test.text);
    let judged = (request.extras.verdicts && !lines.is_empty()).then(|| {
        let shortcut = job.memory.map_or(Shortcut::None, |memory| Shortcut::Memory(memory.clone(), 0));
        let progress = Progress { tell: job.progress, shortcut };
        filecheck::lit::run_test(test.text, test.name(), &mut |call| lit::llc_with_progress(call, progress.clone()))
    });
    let passes_tell_apart = lines.len() == 1 || lines.iter().any(|line| line.passes() != lines[0].passes());
    for (at, line) in lines.iter().enumerate() {
        let wishes = job.hints.run_lines.get(at).and_then(|(_, wishes)| wishes.as_ref());
        let mut entry = make!(RunLine {
            range: test.line_range(line.line),
            command: line.text.clone(),
            summary: wishes.map_or_else(
                || line.text.split(' ').next().unwrap_or_default().to_owned(),
                |wishes| wishes.summary(passes_tell_apart)
            ),
            applicable: wishes.is_some_and(|wishes| wishes.is_for_known_cpu()),
        });
        if let Some(judged) = &judged
            && let Some(outcome) = judged.lines.get(at)
        {
            let (verdict, reason) = match (outcome.verdict, judged.verdict) {
                (lit::Verdict::Fail, _) if test.wants_name(outcome) => {
                    (Verdict::Unsupported, Some("a check needs the name of the file".to_owned()))
                }
                (lit::Verdict::Fail, lit::Verdict::ExpectedFail) => {
                    entry.inverted = true;
                    (
                        Verdict::Pass,
                        outcome.reason.as_ref().map(|reason| format!("it fails, as XFAIL expects: {reason}")),
                    )
                }
                (_, lit::Verdict::UnexpectedPass) => {
                    entry.inverted = true;
                    (Verdict::Fail, Some("the test passes, but its XFAIL line expects it to fail".to_owned()))
                }
                (lit::Verdict::Pass, _) => (Verdict::Pass, None),
                (lit::Verdict::Fail, _) => (Verdict::Fail, outcome.reason.clone()),
                _ => (Verdict::Unsupported, outcome.reason.clone()),
            };
            entry.verdict = Some(verdict);
            entry.reason = reason;
            if verdict == Verdict::Fail {
                let is_shown = report.setup.run_line == Some(at as u32);
                entry.failures = failures(outcome, &test, report, is_shown);
                entry.partings = partings(outcome, &test, report, is_shown);
            }
        }
        report.run_lines.push(entry);
    }
    report.source.arrange_by_key(|mark| mark.line);
}

fn failures(outcome: &LineReport, test: &Test, report: &mut Report, is_shown: bool) -> Vec<CheckFailure> {
    let index = LineIndex::new(&outcome.output);
    let mut failures = Vec::new();
    for (failure, family) in outcome.failures.iter().zip(FIRST_CHECK_FAMILY..) {
        let check = failure.check.map(|span| Span { start: span.start, end: span.end });
        let range = check.and_then(|span| test.range(span));
        let which = range.map_or("a check".to_owned(), |range| format!("the check on line {}", range.line));
        let mut place = |span: Option<lit::Span>, kind, text: String| {
            let number = index.line(span?.start);
            let mut line = make!(OutputLine { number, text: line_text(&index, &outcome.output, number) });
            for (pane, found) in
                [(&mut report.after, &mut line.after_line), (&mut report.assembly, &mut line.assembly_line)]
            {
                if let Some(pane) = pane.as_mut().filter(|pane| is_shown && holds_line(pane, &outcome.output, number)) {
                    let mark = mark_at(&mut pane.marks, number);
                    mark.remarks.push(make!(Remark { pass: "FileCheck".to_owned(), text: text.clone(), kind }));
                    mark.family.push(family);
                    *found = Some(number);
                }
            }
            Some(line)
        };
        let scanned_from = place(failure.searched, RemarkKind::Error, format!("{which} finds no match from here on"));
        let nearest = place(failure.found, RemarkKind::Error, format!("{which} matches here, where it must not"))
            .or_else(|| place(failure.nearest, RemarkKind::Warning, format!("nearest match for {which}")));
        report
            .source
            .extend(range.filter(|_| is_shown).map(|range| make!(Mark { line: range.line, family: vec![family] })));
        let check = check.map(|span| line_text(&test.index, test.text, test.index.line(span.start)));
        failures.push(make!(CheckFailure {
            message: failure.message.clone(),
            check: check.unwrap_or_default(),
            range,
            scanned_from,
            nearest
        }));
    }
    failures
}

fn line_text(index: &LineIndex, text: &str, line: u32) -> String {
    let line = index.line_span(text, line).map_or("", |span| text[span.range()].trim());
    line[..line.floor_char_boundary(MAX_QUOTE)].to_owned()
}

fn partings(outcome: &LineReport, test: &Test, report: &Report, is_shown: bool) -> Vec<Parting> {
    if outcome.failures.is_empty() {
        return Vec::new();
    }
    let index = LineIndex::new(&outcome.output);
    let is_output = |pane: &Option<Pane>| {
        let words = |text| str::split_whitespace(text).skip_while(|&word| word != "body:" && word != "%bb.0:");
        is_shown
            && pane.as_ref().is_some_and(|pane| {
                pane.text.lines().count() == outcome.output.lines().count()
                    && words(&pane.text).eq(words(&outcome.output))
            })
    };
    let (is_after, is_assembly) = (is_output(&report.after), is_output(&report.assembly));
    let line = |number| {
        let text = line_text(&index, &outcome.output, number);
        make!(OutputLine {
            number,
            text,
            after_line: is_after.then_some(number),
            assembly_line: is_assembly.then_some(number)
        })
    };
    let check = |span: &lit::Span| {
        let text = line_text(&test.index, test.text, test.index.line(span.start));
        make!(PartedCheck { text, range: test.range(Span { start: span.start, end: span.end }) })
    };
    let parting = |parting: &filecheck::check::Parting| {
        let mut lines: Vec<OutputLine> = parting.lines.clone().map(line).collect();
        // A function's last checks have nothing after them but the next label, which is far below its code.
        let is_end = |line: &OutputLine| {
            line.text == "..." || line.text.starts_with(".Lfunc_end") || line.text.starts_with(".section")
        };
        if parting.lines.start > 1
            && let Some(end) = lines.iter().position(is_end)
        {
            lines.truncate(end);
            lines.pop_if(|line| line.text.is_empty());
        }
        if !parting.is_dense && lines.len() > parting.checks.len() + MAX_UNCHECKED {
            lines.clear();
        }
        make!(Parting { checks: parting.checks.iter().map(check).collect(), lines })
    };
    outcome.partings.iter().map(parting).collect()
}

/// Whether the pane shows `output`, as far as line `number` goes.
fn holds_line(pane: &Pane, output: &str, number: u32) -> bool {
    let words =
        |text: &str| text.lines().nth(number as usize - 1).map(|line| line.split_whitespace().collect::<String>());
    pane.text.lines().count() == output.lines().count() && words(&pane.text) == words(output)
}

fn mark_at(marks: &mut Vec<Mark>, line: u32) -> &mut Mark {
    let at = marks.binary_search_by_key(&line, |mark| mark.line).unwrap_or_else(|at| {
        marks.insert(at, make!(Mark { line }));
        at
    });
    &mut marks[at]
}

/// The request's test with its check lines written anew, as LLVM's scripts would.
pub fn update_checks(request: &Request) -> UpdatedTest {
    rewrite(request, |job| {
        let test = Test::new(request, job.paste);
        filecheck::generate::update_checks(test.text, test.name(), &mut lit::llc)
    })
}

/// The request's experiment as a test, with one RUN line and its checks.
pub fn export_test(request: &Request) -> UpdatedTest {
    rewrite(request, |job| {
        let experiment = Experiment::run(job, Depth::Outcome);
        let goes_to_assembly = experiment.choice.pipeline && experiment.choice.stop().is_none();
        let stage = experiment.lowering.as_ref().filter(|_| goes_to_assembly).unwrap_or(&experiment.passes);
        if let Some(failure) = &stage.failure {
            let is_unsupported = failure.error.kind == mir::ErrorKind::Unsupported;
            return Err(UpdateError { message: failure.error.message.clone(), is_unsupported });
        }
        filecheck::generate::export_test(&stage.input.text, &stage.command.to_args(), &mut lit::llc)
    })
}

fn rewrite(request: &Request, write: impl FnOnce(Job) -> Result<Updated, UpdateError>) -> UpdatedTest {
    let paste = match super::read(request) {
        Ok(paste) => paste,
        Err(refusal) => return make!(UpdatedTest { messages: refusal.messages }),
    };
    let hints = Hints::of(&paste);
    match write(Job::new(request, &paste, &hints, &|_| {})) {
        Ok(Updated { text, notes }) => {
            let outcome = if text == request.input {
                "The checks are up to date."
            } else {
                "Wrote the checks. Undo takes that back."
            };
            let messages = std::iter::once(outcome.to_owned()).chain(notes).map(Message::note).collect();
            make!(UpdatedTest { text: Some(text), messages })
        }
        Err(UpdateError { message, is_unsupported }) => {
            let severity = if is_unsupported { Severity::Unsupported } else { Severity::Error };
            make!(UpdatedTest { messages: vec![Message::new(severity, format!("No checks were written: {message}"))] })
        }
    }
}
