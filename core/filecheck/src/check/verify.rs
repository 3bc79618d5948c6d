//! The order in which directives match: labels cut the input into blocks, and each block's steps run within it.

use std::ops::Range;

use super::Options;
use super::directives::{Directive, Directives, Kind, Step};
use super::events::Reporter;
use super::pattern::Match;
use super::variables::Variables;

/// A failure ends its block. A label that is not found ends everything.
pub fn verify<'a>(options: &Options, directives: &'a Directives, variables: Variables, reporter: &mut Reporter<'a>) {
    let input = reporter.input.text.as_bytes();
    let mut verifier = Verifier { options, input, implicit: &directives.implicit, variables, reporter };
    let mut start = 0;
    for (index, block) in directives.steps.split_inclusive(|step| step.directive.kind == Kind::Label).enumerate() {
        let mut end = input.len();
        if let Some(label) = block.last().map(|step| &step.directive).filter(|directive| directive.kind == Kind::Label)
        {
            let Some(found) = verifier.expect(label, start..end, 1) else { return };
            end = found.end;
        }
        if index > 0 && options.enable_var_scope {
            verifier.variables.forget_locals();
        }
        block.iter().try_fold(start, |from, step| verifier.step(step, from..end));
        start = end;
    }
}

struct Verifier<'a, 'r> {
    options: &'r Options,
    input: &'a [u8],
    implicit: &'a [Directive],
    variables: Variables,
    reporter: &'r mut Reporter<'a>,
}

/// Each method reports its failure, and then returns `None`.
impl<'a> Verifier<'a, '_> {
    fn find(&mut self, directive: &'a Directive, region: Range<usize>, round: u32) -> Option<Match> {
        if directive.kind == Kind::End {
            return Some(Match { range: region.end..region.end, captured: Vec::new() });
        }
        match directive.pattern.find(self.input, region.clone(), &mut self.variables) {
            Ok(Some(mut found)) => {
                found.range.start += usize::from(directive.kind == Kind::Empty);
                return Some(found);
            }
            Ok(None) => self.reporter.not_found(directive, region, round, &self.variables),
            Err(faults) => self.reporter.unusable(directive, region, faults, &self.variables),
        }
        None
    }

    fn expect(&mut self, directive: &'a Directive, region: Range<usize>, round: u32) -> Option<Range<usize>> {
        let found = self.find(directive, region, round)?;
        self.reporter.found(directive, &found, round, &self.variables);
        Some(found.range)
    }

    /// The end of the step's match.
    fn step(&mut self, step: &'a Step, region: Range<usize>) -> Option<usize> {
        let directive = &step.directive;
        let mut excluded: Vec<&Directive> = self.implicit.iter().collect();
        let mut from = region.start;
        for group in step.before.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                excluded.extend(group);
            } else {
                let covered = self.unordered(group, from..region.end)?;
                self.exclude(&std::mem::take(&mut excluded), from..covered.start)?;
                from = covered.end;
            }
        }

        let mut matched = self.expect(directive, from..region.end, 1)?;
        let rounds = if let Kind::Plain(count) = directive.kind { count } else { 1 };
        for round in 2..=rounds {
            let end = self.expect(directive, matched.end..region.end, round)?.end;
            // An empty match would be found again in every round that is left.
            if std::mem::replace(&mut matched.end, end) == end {
                break;
            }
        }
        let skipped = from..matched.start;
        let newlines = || line_breaks(&self.input[skipped.clone()]);
        let is_misplaced = match directive.kind {
            Kind::Next | Kind::Empty => newlines() != 1,
            Kind::Same => newlines() != 0,
            _ => false,
        };
        if is_misplaced {
            self.reporter.wrong_line(directive, from, matched, newlines());
            return None;
        }
        self.exclude(&excluded, skipped).map(|()| matched.end)
    }

    /// Matches a group of `-DAG` directives, no two on the same text, and returns the range that they cover.
    fn unordered(&mut self, group: &'a [Directive], region: Range<usize>) -> Option<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut from = region.start;
            let mut passed = 0;
            loop {
                let found = self.find(directive, from..region.end, 1)?;
                passed += taken[passed..].iter().take_while(|other| other.end <= found.range.start).count();
                match taken.get(passed).filter(|other| other.start < found.range.end) {
                    Some(other) if !self.options.allow_deprecated_dag_overlap => {
                        self.reporter.discarded(directive, &found, &self.variables);
                        (from, passed) = (other.end, passed + 1);
                    }
                    _ => {
                        self.reporter.found(directive, &found, 1, &self.variables);
                        taken.insert(passed, found.range);
                        break;
                    }
                }
            }
        }
        Some(taken.iter().map(|range| range.start).min()?..taken.iter().map(|range| range.end).max()?)
    }

    /// Reports every one of `directives` that matches within `region`.
    fn exclude(&mut self, directives: &[&'a Directive], region: Range<usize>) -> Option<()> {
        let failures = self.reporter.failure_count();
        for directive in directives {
            self.expect(directive, region.clone(), 1);
        }
        (self.reporter.failure_count() == failures).then_some(())
    }
}

/// A carriage return counts too, but not beside a newline.
fn line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = memchr::memchr2(b'\n', b'\r', text) {
        count += 1;
        text = &text[at + if matches!(text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]) { 2 } else { 1 }..];
    }
    count
}
