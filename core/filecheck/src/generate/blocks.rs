//! Decides under which prefix each function's output is checked, so that RUN lines with equal output share one block.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sites::{Site, check_prefix, is_separator};
use super::{assembly, mir};

pub struct Run {
    pub prefixes: Vec<String>,
    /// `None` if the line cannot be run.
    pub output: Option<String>,
}

impl Run {
    fn is_assembly(&self) -> bool {
        self.output.as_ref().is_some_and(|output| !output.starts_with("---"))
    }
}

/// What is checked of one function's output.
#[derive(Clone, PartialEq)]
pub struct Body {
    pub lines: Vec<String>,
    pub fixed_stack: Vec<String>,
}

pub struct Edits {
    pub removed: Vec<bool>,
    /// By the line that they go before.
    pub inserted: BTreeMap<usize, Vec<String>>,
}

pub struct Generator<'a> {
    runs: &'a [Run],
    /// Each run's functions.
    bodies: Vec<FxHashMap<&'a str, Body>>,
    prints_fixed_stack: bool,
    written: FxHashSet<&'a str>,
    pub notes: Vec<String>,
}

/// The check lines that a site has, by prefix.
type OldChecks<'a> = FxHashMap<&'a str, Vec<usize>>;

impl<'a> Generator<'a> {
    pub fn new(runs: &'a [Run], prints_fixed_stack: bool, notes: Vec<String>) -> Generator<'a> {
        let functions = |run: &'a Run| match &run.output {
            Some(output) if run.is_assembly() => assembly::functions(output).into_iter().collect(),
            Some(output) => mir::functions(output).into_iter().collect(),
            None => FxHashMap::default(),
        };
        Generator {
            runs,
            bodies: runs.iter().map(functions).collect(),
            prints_fixed_stack,
            written: FxHashSet::default(),
            notes,
        }
    }

    pub fn writes_assembly(&self) -> bool {
        self.runs.iter().any(Run::is_assembly)
    }

    fn users(&self, prefix: &str) -> impl Iterator<Item = usize> {
        (0..self.runs.len()).filter(move |&run| self.runs[run].prefixes.iter().any(|used| used == prefix))
    }

    pub fn is_left_alone(&self, prefix: &str) -> bool {
        self.users(prefix).any(|run| self.runs[run].output.is_none())
    }

    fn is_rewritten(&self, prefix: &str) -> bool {
        self.users(prefix).next().is_some() && !self.is_left_alone(prefix)
    }

    /// FileCheck refuses a prefix that has no check, so these need one that matches anything.
    pub fn unused_assembly_prefixes(&self) -> impl Iterator<Item = &'a str> {
        let prefixes =
            self.runs.iter().filter(|run| run.is_assembly()).flat_map(|run| &run.prefixes).map(String::as_str);
        let unused = prefixes.filter(|prefix| self.is_rewritten(prefix) && !self.written.contains(prefix));
        unused.collect::<std::collections::BTreeSet<_>>().into_iter()
    }

    pub fn edits(&mut self, lines: &[&str], sites: &[Site<'_>]) -> Edits {
        let mut edits = Edits { removed: vec![false; lines.len()], inserted: BTreeMap::new() };
        let in_ir: FxHashSet<&str> = sites.iter().filter(|site| site.is_ir).map(|site| site.name).collect();
        for site in sites {
            let mut old = OldChecks::default();
            for index in site.lines.clone() {
                match check_prefix(lines[index]) {
                    Some(prefix) => {
                        edits.removed[index] = self.is_rewritten(prefix);
                        old.entry(prefix).or_default().push(index);
                    }
                    None => edits.removed[index] = is_separator(lines[index]),
                }
            }
            // Assembly is checked in the IR function if there is one.
            let belongs_here = |run: &Run| site.is_ir == (in_ir.contains(site.name) && run.is_assembly());
            let mut blocks: Vec<(&str, Vec<String>)> = Vec::new();
            for (index, run) in
                self.runs.iter().enumerate().filter(|(_, run)| run.output.is_none() || belongs_here(run))
            {
                let Some(prefix) = self.prefix_for(index, site.name, &old) else { continue };
                if blocks.iter().any(|(done, _)| *done == prefix) {
                    continue;
                }
                let block = if self.is_left_alone(prefix) {
                    take_generated(lines, &old[prefix], &mut edits.removed)
                } else {
                    self.block(index, prefix, site, lines, &old)
                };
                if run.output.is_some() && !block.is_empty() {
                    self.written.insert(prefix);
                }
                blocks.push((prefix, block));
            }
            let mut joined: Vec<String> = Vec::new();
            for (_, block) in blocks.into_iter().filter(|(_, block)| !block.is_empty()) {
                joined.extend(joined.last().map(|last| format!("{};", indentation(last))));
                joined.extend(block);
            }
            edits.inserted.insert(site.insert_at, joined);
        }
        edits
    }

    /// Hand-written checks often stand above their function, where they would clash with the new ones.
    pub fn remove_checks_between_functions(&mut self, lines: &[&str], edits: &mut Edits) {
        let mut count = 0;
        for (line, removed) in lines.iter().zip(&mut edits.removed) {
            if check_prefix(line).is_some_and(|prefix| self.is_rewritten(prefix)) && !std::mem::replace(removed, true) {
                count += 1;
            }
        }
        if count > 0 {
            self.notes.push(format!("replaced {count} check lines that stood outside the functions"));
        }
    }

    /// The first of a run's prefixes under which all its users print the same. A prefix that is left alone counts if it
    /// has checks here and the run has none of its own.
    fn prefix_for(&mut self, index: usize, function: &str, old: &OldChecks<'_>) -> Option<&'a str> {
        let run = &self.runs[index];
        let mut prefixes: Vec<&'a str> = run.prefixes.iter().map(String::as_str).collect();
        if !run.is_assembly() {
            prefixes.sort_by_key(|prefix| std::cmp::Reverse(self.users(prefix).count()));
        }
        let has_own = prefixes.iter().any(|prefix| self.is_rewritten(prefix) && old.contains_key(prefix));
        let body = self.bodies[index].get(function);
        let found = prefixes.into_iter().find(|prefix| match self.is_left_alone(prefix) {
            true => old.contains_key(prefix) && !has_own,
            false => body.is_some() && self.users(prefix).all(|other| self.bodies[other].get(function) == body),
        });
        if found.is_none() && body.is_some() {
            let prefixes = run.prefixes.join(", ");
            self.notes.push(format!(
                "no checks for {function} under {prefixes}: the RUN lines that share these do not all print the same"
            ));
        }
        found
    }

    fn block(&self, run: usize, prefix: &str, site: &Site<'_>, lines: &[&str], old: &OldChecks<'_>) -> Vec<String> {
        let body = &self.bodies[run][site.name];
        // A comment that is indented less than its block of YAML would end the block.
        let next = lines[site.insert_at..site.lines.end].iter().find(|line| !line.trim().is_empty());
        let here = next.map_or("    ", |line| indentation(line));
        let mut block = if self.runs[run].is_assembly() {
            let define = lines[site.lines.start.saturating_sub(1)];
            assembly::checks(if site.is_ir { indentation(define) } else { here }, prefix, site.name, body)
        } else {
            let least = lines[site.lines.clone()].iter().skip_while(|line| !super::sites::starts_body(line)).skip(1);
            let least = least
                .filter(|line| !line.trim().is_empty() && check_prefix(line).is_none())
                .map(|line| indentation(line).len())
                .next();
            mir::checks(least.unwrap_or(0), prefix, site, body, self.prints_fixed_stack)
        };
        let has_label = |other: &String| {
            self.is_left_alone(other)
                && old
                    .get(other.as_str())
                    .is_some_and(|checks| checks.iter().any(|&index| lines[index].contains("-LABEL:")))
        };
        if !block.is_empty() && self.runs[run].prefixes.iter().any(has_label) {
            block.remove(0);
        }
        block
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// Checks that look generated (a label, and more without a gap) move with the new blocks, so that their order stays.
fn take_generated(lines: &[&str], checks: &[usize], removed: &mut [bool]) -> Vec<String> {
    if checks.len() < 2 || !lines[checks[0]].contains("-LABEL:") || checks.windows(2).any(|pair| pair[1] != pair[0] + 1)
    {
        return Vec::new();
    }
    checks.iter().for_each(|&index| removed[index] = true);
    checks.iter().map(|&index| lines[index].trim_end_matches(['\r', '\n']).to_owned()).collect()
}
