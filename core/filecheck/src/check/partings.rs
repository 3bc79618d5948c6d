//! Every place where checks and a text part. FileCheck gives up at the first; this finds the next check that holds, and
//! goes on from there.
//!
//! ```text
//! CHECK:      a        a
//! CHECK-NEXT: b        x      one parting: the check of b, and the lines x and y
//!                      y
//! CHECK-NEXT: c        c
//! ```

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::directives::{self, Directive, Kind, Step};
use super::source::Source;
use super::variables::Variables;
use super::{File, Options};
use crate::Span;
use crate::regex::Regex;

/// What a variable stands for when the check that defines it has failed.
const ANY_OPERAND: &str = "[^ ,]+";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parting {
    /// The patterns that do not hold here, as spans of the check file.
    pub checks: Vec<Span>,
    /// The lines that the input has in their place, counted from 1.
    pub lines: Range<u32>,
    /// Whether the checks speak of every line here. If not, `lines` may be of no interest to them.
    pub is_dense: bool,
}

/// Empty if the checks hold, or make no sense.
pub fn partings(options: &Options, checks: File<'_>, input: File<'_>) -> Vec<Parting> {
    let checks = Source::new(checks, options.strict_whitespace);
    let Ok((directives, mut variables)) = directives::parse(options, &checks) else { return Vec::new() };
    variables.undefined = Regex::parse(ANY_OPERAND, false).ok();
    let input = Source::new(input, options.strict_whitespace);
    let mut walk =
        Walk { checks: &checks, input: &input, implicit: &directives.implicit, variables, at: 0, found: Vec::new() };

    let mut steps = &directives.steps[..];
    while !steps.is_empty() {
        let rest = walk.at..input.text.len();
        let mut labels = steps.iter().enumerate().filter(|(_, step)| step.directive.kind == Kind::Label);
        let label = labels.find_map(|(index, step)| Some((index, walk.find(&step.directive, rest.clone())?)));
        let (count, end) = label.clone().map_or((steps.len(), rest.end), |(index, found)| (index, found.start));
        // What follows a missing label belongs to a function that the input lacks.
        let (block, later) = steps.split_at(count);
        let own = block.iter().position(|step| step.directive.kind == Kind::Label).unwrap_or(count);
        walk.follow(&block[..own], end);
        if own < count {
            walk.part(block[own..].iter().map(|step| &step.directive), 0..0);
        }
        let (Some((step, later)), Some((_, found))) = (later.split_first(), label) else { break };
        if own == count {
            walk.unordered(step, end);
            walk.exclude(step, found.start);
        }
        walk.at = found.end;
        walk.variables.absent.clear();
        if options.enable_var_scope {
            walk.variables.forget_locals();
        }
        steps = later;
    }
    walk.found
}

struct Walk<'a> {
    checks: &'a Source<'a>,
    input: &'a Source<'a>,
    implicit: &'a [Directive],
    variables: Variables,
    /// The end of the last match.
    at: usize,
    found: Vec<Parting>,
}

impl Walk<'_> {
    /// Takes the steps between two labels, through the input up to `end`.
    fn follow(&mut self, mut steps: &[Step], end: usize) {
        while let Some(first) = steps.first() {
            self.unordered(first, end);
            let mut next = self.next_that_holds(steps, end);
            if let Some((missed @ 1.., found)) = &next
                && self.line_of(found.start) <= self.line_after(self.at)
            {
                // No line stands in the place of these checks, so what they define does not exist.
                let defined = steps[..*missed].iter().flat_map(|step| step.directive.pattern.captured_names());
                self.variables.absent.extend(defined.cloned());
                next = self.next_that_holds(steps, end);
            }
            let Some((missed, found)) = next else {
                let checks = steps.iter().map(|step| &step.directive);
                return self.part(checks, self.line_after(self.at)..self.line_of(end));
            };
            let step = &steps[missed];
            let between = self.line_after(self.at)..self.line_of(found.start);
            let is_misplaced = match step.directive.kind {
                Kind::Next | Kind::Empty => between.start != between.end,
                Kind::Same => between.start != between.end + 1,
                _ => false,
            };
            if between.is_empty() && missed == 0 && is_misplaced {
                self.part([&step.directive].into_iter(), between.end..between.end + 1);
            } else if missed > 0 || is_misplaced {
                self.part(steps[..missed].iter().map(|step| &step.directive), between);
            }
            self.exclude(step, found.start);
            self.at = found.end;
            steps = &steps[missed + 1..];
        }
    }

    /// How many steps to give up, and the match of the one after them. A check that is tied to its line may be looking at
    /// a later copy of that line, so the fewest checks and lines in all are passed over.
    fn next_that_holds(&mut self, steps: &[Step], end: usize) -> Option<(usize, Range<usize>)> {
        // The cost, and the steps that are given up.
        let mut best: Option<(usize, usize)> = None;
        for (missed, step) in steps.iter().enumerate() {
            if best.is_some_and(|(cost, _)| cost <= missed) {
                break;
            }
            let directive = &step.directive;
            if let Some(found) = self.find_all_rounds(directive, end) {
                let is_tied = matches!(directive.kind, Kind::Next | Kind::Empty | Kind::Same);
                let passed = self.line_of(found.start).saturating_sub(self.line_after(self.at));
                let cost = missed + if is_tied { passed as usize } else { 0 };
                if cost == 0 {
                    return Some((0, found));
                }
                if best.is_none_or(|(least, _)| cost < least) {
                    best = Some((cost, missed));
                }
            }
            directive.pattern.forget_captures(&mut self.variables);
        }
        let (_, missed) = best?;
        Some((missed, self.find_all_rounds(&steps[missed].directive, end)?))
    }

    fn find_all_rounds(&mut self, directive: &Directive, end: usize) -> Option<Range<usize>> {
        let mut found = self.find(directive, self.at..end)?;
        let rounds = if let Kind::Plain(count) = directive.kind { count } else { 1 };
        for _ in 1..rounds {
            let next = self.find(directive, found.end..end)?.end;
            if std::mem::replace(&mut found.end, next) == next {
                break;
            }
        }
        Some(found)
    }

    fn find(&mut self, directive: &Directive, region: Range<usize>) -> Option<Range<usize>> {
        if directive.kind == Kind::End {
            return Some(region.end..region.end);
        }
        let mut found = directive.pattern.find(self.input.text.as_bytes(), region, &mut self.variables).ok()??.range;
        found.start += usize::from(directive.kind == Kind::Empty);
        Some(found)
    }

    /// Matches the `-DAG` directives before `step`, no two on the same text, and moves past them.
    fn unordered(&mut self, step: &Step, end: usize) {
        let groups = step.before.chunk_by(|a, b| a.kind == b.kind).filter(|group| group[0].kind == Kind::Dag);
        for group in groups {
            let mut taken: Vec<Range<usize>> = Vec::new();
            for directive in group {
                let mut found = self.find(directive, self.at..end);
                while let Some(range) = &found
                    && let Some(other) = taken.iter().find(|other| other.start < range.end && range.start < other.end)
                {
                    found = self.find(directive, other.end..end);
                }
                if found.is_none() {
                    directive.pattern.forget_captures(&mut self.variables);
                    self.part([directive].into_iter(), 0..0);
                }
                taken.extend(found);
            }
            self.at = taken.iter().map(|range| range.end).max().unwrap_or(self.at);
        }
    }

    /// Notes each match, up to `end`, of the `-NOT` directives right before `step`.
    fn exclude(&mut self, step: &Step, end: usize) {
        let own = step.before.iter().rev().take_while(|directive| directive.kind == Kind::Not);
        for directive in self.implicit.iter().chain(own) {
            let mut from = self.at;
            while from < end
                && let Some(found) = self.find(directive, from..end)
            {
                let line = self.line_of(found.start);
                self.part([directive].into_iter(), line..line + 1);
                from = self.input.line_end(found.start) + 1;
            }
        }
    }

    fn part<'d>(&mut self, checks: impl Iterator<Item = &'d Directive>, lines: Range<u32>) {
        let written: Vec<&Directive> = checks.filter(|it| it.implicit.is_none() && it.kind != Kind::End).collect();
        let is_dense = written.is_empty() || written.iter().any(|it| !matches!(it.kind, Kind::Plain(_)));
        let checks = written.iter().map(|directive| self.checks.original_span(directive.range.clone())).collect();
        self.found.push(Parting { checks, lines, is_dense });
    }

    fn line_of(&self, at: usize) -> u32 {
        self.input.line_and_column(at).0 as u32
    }

    /// The first line that no match up to `at` has touched.
    fn line_after(&self, at: usize) -> u32 {
        if at == 0 { 1 } else { self.line_of(at) + 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each parting as `patterns / lines`.
    fn parted(checks: &str, input: &str) -> Vec<String> {
        let found = partings(&Options::default(), File { name: "", text: checks }, File { name: "", text: input });
        let show = |parting: &Parting| {
            let patterns: Vec<&str> = parting.checks.iter().map(|span| &checks[span.range()]).collect();
            let lines: Vec<&str> = parting.lines.clone().filter_map(|at| input.lines().nth(at as usize - 1)).collect();
            format!("{} / {}", patterns.join("|"), lines.join("|"))
        };
        found.iter().map(show).collect()
    }

    #[test]
    fn goes_on_after_a_changed_a_missing_and_an_extra_line() {
        let checks = "CHECK: a\nCHECK-NEXT: b\nCHECK-NEXT: c\nCHECK-NEXT: d\nCHECK-NEXT: e\nCHECK-NEXT: f\n";
        assert_eq!(parted(checks, "a\nx\nc\ne\ny\nf\n"), ["b / x", "d / ", " / y"]);
        assert_eq!(parted(checks, "a\nb\nc\nd\ne\nf\n"), [""; 0]);
    }

    #[test]
    fn a_later_copy_of_a_line_does_not_swallow_those_before_it() {
        let checks = "CHECK: a\nCHECK-NEXT: w\nCHECK-NEXT: b\nCHECK-NEXT: c\nCHECK-NEXT: w\n";
        assert_eq!(parted(checks, "a\nb\nc\nw\n"), ["w / "]);
    }

    #[test]
    fn the_variable_of_a_failed_check_stands_for_any_operand() {
        let checks =
            "CHECK: a\nCHECK-NEXT: [[X:%[0-9]+]] = OLD\nCHECK-NEXT: USE [[X]].sub0, 1\nCHECK-NEXT: END [[X]]\n";
        assert_eq!(parted(checks, "a\n%4 = NEW\nUSE %4.sub0, 1\nSTOP %4\n").len(), 2);
    }

    #[test]
    fn a_use_of_what_only_the_checks_define_parts_too() {
        let checks = "CHECK: a\nCHECK-NEXT: [[X:%[0-9]+]] = NEW\nCHECK-NEXT: b\nCHECK-NEXT: USE [[X]]\nCHECK-NEXT: c\n";
        assert_eq!(parted(checks, "a\nb\nUSE %0\nc\n"), ["[[X:%[0-9]+]] = NEW / ", "USE [[X]] / USE %0"]);
    }

    #[test]
    fn a_missing_label_takes_only_its_own_checks() {
        let checks = "CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:\nCHECK: b\nCHECK-LABEL: h:\nCHECK-NOT: n\nCHECK-DAG: d\n\
                      CHECK-NOT: m\nCHECK: c\n";
        assert_eq!(parted(checks, "f:\na\nh:\nm 1\nm 2\nc\n"), ["g:|b / ", "d / ", "m / m 1", "m / m 2"]);
    }
}
