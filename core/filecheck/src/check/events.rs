//! Turns what happens to each directive into messages, failures and marks for the annotated input.

use std::ops::Range;

use super::directives::{Directive, Kind, implicit_flag};
use super::dump::{Mark, Meaning, dump};
use super::pattern::Match;
use super::search::nearest;
use super::source::{Severity, Source};
use super::variables::Variables;
use super::{DumpInput, Failure, File, Malformed, Options, Outcome};

pub struct Reporter<'a> {
    options: &'a Options,
    checks: &'a Source<'a>,
    pub input: &'a Source<'a>,
    outcome: Outcome,
    marks: Vec<Mark<'a>>,
}

impl<'a> Reporter<'a> {
    pub fn new(options: &'a Options, checks: &'a Source<'a>, input: &'a Source<'a>) -> Reporter<'a> {
        Reporter { options, checks, input, outcome: Outcome::default(), marks: Vec::new() }
    }

    pub fn failure_count(&self) -> usize {
        self.outcome.failures.len()
    }

    pub fn finish(mut self) -> Outcome {
        let failed = self.failure_count() > 0;
        self.outcome.status = u8::from(failed);
        if self.options.dump_input.unwrap_or_default() >= if failed { DumpInput::Fail } else { DumpInput::Always } {
            self.outcome.log.push_str(&dump(self.options, self.checks, self.input, &self.marks));
        }
        self.outcome
    }

    /// With a dump, what went well is shown there only.
    fn logs_remarks(&self) -> bool {
        self.options.dump_input == Some(DumpInput::Never)
    }

    fn about_check(&mut self, directive: &Directive, at: usize, severity: Severity, message: &str) {
        let text = match directive.implicit {
            Some(index) => {
                let flag = implicit_flag(&self.options.implicit_check_not[index]);
                Source::new(File { name: "command line", text: &flag }, true).message(at..at, severity, message)
            }
            None => self.checks.message(at..at, severity, message),
        };
        self.outcome.log.push_str(&text);
    }

    fn note(&mut self, range: Range<usize>, message: &str) {
        self.outcome.log.push_str(&self.input.message(range, Severity::Note, message));
    }

    fn mark(&mut self, directive: &'a Directive, meaning: Meaning, range: Range<usize>, note: Option<String>) {
        self.marks.push(Mark { directive, meaning, range, note });
    }

    fn fail(&mut self, directive: &Directive, failure: Failure) {
        let check = directive.implicit.is_none().then(|| self.checks.original_span(directive.range.clone()));
        self.outcome.failures.push(Failure { check, ..failure });
    }

    /// Marks the values of variables, and logs them too if `log`.
    fn details(&mut self, directive: &'a Directive, meaning: Meaning, details: Vec<(Range<usize>, String)>, log: bool) {
        for (range, note) in details {
            if log {
                self.note(range.clone(), &note);
            }
            self.mark(directive, meaning, range, Some(note));
        }
    }

    fn mark_match(
        &mut self,
        directive: &'a Directive,
        meaning: Meaning,
        found: &Match,
        variables: &Variables,
        log: bool,
    ) {
        self.mark(directive, meaning, found.range.clone(), None);
        let mut details = at_start(&found.range, directive.pattern.substitutions(variables));
        details.extend(found.captured.iter().map(|(name, range)| (range.clone(), format!("captured var \"{name}\""))));
        self.details(directive, meaning, details, log);
    }

    fn about_outcome(&mut self, directive: &'a Directive, is_error: bool, message: &str) {
        let severity = if is_error { Severity::Error } else { Severity::Remark };
        self.about_check(directive, directive.range.start, severity, message);
    }

    pub fn found(&mut self, directive: &'a Directive, found: &Match, round: u32, variables: &Variables) {
        let is_error = directive.kind == Kind::Not;
        if !is_error && self.options.verbosity < if directive.kind == Kind::End { 2 } else { 1 } {
            return;
        }
        let (message, log) = (headline(directive, "found", round), is_error || self.logs_remarks());
        if log {
            self.about_outcome(directive, is_error, &message);
            self.note(found.range.clone(), "found here");
        }
        self.mark_match(directive, if is_error { Meaning::Excluded } else { Meaning::Matched }, found, variables, log);
        if is_error {
            let (found, notes) =
                (Some(self.input.original_span(found.range.clone())), directive.pattern.substitutions(variables));
            self.fail(directive, Failure { message, found, notes, ..Failure::default() });
        }
    }

    /// A `-DAG` match that overlaps an earlier one.
    pub fn discarded(&mut self, directive: &'a Directive, found: &Match, variables: &Variables) {
        if self.options.verbosity >= 2 {
            self.mark_match(directive, Meaning::Discarded, found, variables, false);
        }
    }

    pub fn not_found(&mut self, directive: &'a Directive, region: Range<usize>, round: u32, variables: &Variables) {
        let is_error = directive.kind != Kind::Not;
        if !is_error && self.options.verbosity < 2 {
            return;
        }
        let (message, log) = (headline(directive, "not found", round), is_error || self.logs_remarks());
        if log {
            self.about_outcome(directive, is_error, &message);
            self.note(region.start..region.start, "scanning from here");
        }
        let meaning = if is_error { Meaning::Missing } else { Meaning::RightlyMissing };
        self.mark(directive, meaning, region.clone(), None);
        let notes = directive.pattern.substitutions(variables);
        self.details(directive, meaning, at_start(&region, notes.clone()), log);
        if is_error {
            self.fail_search(directive, region, message, notes);
        }
    }

    /// A pattern that cannot be looked for, such as one with an undefined variable.
    pub fn unusable(
        &mut self,
        directive: &'a Directive,
        region: Range<usize>,
        faults: Vec<Malformed>,
        variables: &Variables,
    ) {
        for fault in &faults {
            self.about_check(directive, fault.at.unwrap_or(directive.range.start), Severity::Error, &fault.message);
        }
        let messages: Vec<_> = faults.into_iter().map(|fault| fault.message).collect();
        let notes = directive.pattern.substitutions(variables);
        self.mark(directive, Meaning::Unusable, region.clone(), None);
        self.details(directive, Meaning::Unusable, at_start(&region, messages.clone()), false);
        self.details(directive, Meaning::Unusable, at_start(&region, notes.clone()), true);
        self.fail_search(directive, region, messages.join("; "), notes);
    }

    fn fail_search(&mut self, directive: &'a Directive, region: Range<usize>, message: String, notes: Vec<String>) {
        let input = self.input;
        let near = (directive.kind != Kind::Not)
            .then(|| nearest(&input.text.as_bytes()[region.clone()], directive.pattern.likeness.as_bytes()));
        let nearest = near.flatten().map(|offset| {
            let at = region.start + offset;
            self.note(at..at, "possible intended match here");
            self.mark(directive, Meaning::Nearest, at..at, None);
            input.original_span(at..input.line_end(at))
        });
        self.fail(
            directive,
            Failure { message, searched: Some(input.original_span(region)), nearest, notes, ..Failure::default() },
        );
    }

    /// A match that is `newlines` lines after the end of the previous one, and must not be.
    pub fn wrong_line(&mut self, directive: &'a Directive, previous_end: usize, found: Range<usize>, newlines: usize) {
        let fault = match (directive.kind, newlines) {
            (Kind::Same, _) => "is not on the same line as the previous match",
            (_, 0) => "is on the same line as previous match",
            _ => "is not on the line after the previous match",
        };
        let message = format!("{}: {fault}", directive.name.trim_end_matches("{LITERAL}"));
        self.about_check(directive, directive.range.start, Severity::Error, &message);
        self.note(found.start..found.start, "'next' match was here");
        self.note(previous_end..previous_end, "previous match ended here");
        if directive.kind != Kind::Same && newlines > 1 {
            let next_line = self.input.line_end(previous_end) + 1;
            self.note(next_line..next_line, "non-matching line after previous match is here");
        }
        if self.options.verbosity == 0 {
            self.mark(directive, Meaning::WrongLine, found.clone(), None);
        }
        for mark in self.marks.iter_mut().rev().take_while(|mark| std::ptr::eq(mark.directive, directive)) {
            mark.meaning = Meaning::WrongLine;
        }
        let (searched, found) = (self.input.original_span(previous_end..found.start), self.input.original_span(found));
        self.fail(directive, Failure { message, searched: Some(searched), found: Some(found), ..Failure::default() });
    }
}

fn at_start(range: &Range<usize>, notes: Vec<String>) -> Vec<(Range<usize>, String)> {
    notes.into_iter().map(|note| (range.start..range.start, note)).collect()
}

fn headline(directive: &Directive, result: &str, round: u32) -> String {
    let wanted = if directive.kind == Kind::Not { "excluded" } else { "expected" };
    let progress = if let Kind::Plain(count @ 2..) = directive.kind {
        format!(" ({round} out of {count})")
    } else {
        String::new()
    };
    format!("{}: {wanted} string {result} in input{progress}", directive.name)
}
