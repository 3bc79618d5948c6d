//! Decides under which prefix each function's output is checked, so that RUN lines with equal output share one block.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use support::Arrange;

use super::output::Body;
use super::runs::{Run, Test};
use super::sites::{Site, check_prefix, is_ir_file, is_separator, sites};
use super::{UpdateError, assembly, mir};

pub struct Edits {
    pub removed: Vec<bool>,
    /// By the line that they go before.
    pub inserted: BTreeMap<usize, Vec<String>>,
    pub notes: Vec<String>,
}

/// The check lines that a site has, by prefix.
type OldChecks<'a> = FxHashMap<&'a str, Vec<usize>>;

struct Generator<'a> {
    lines: &'a [&'a str],
    runs: &'a [Run],
    checks_fixed_stack: bool,
    /// For a file of IR, how far checks of MIR are indented. The two scripts differ in this.
    mir_indent_in_ir: Option<usize>,
    /// The functions that the IR module defines over several lines.
    in_ir: FxHashSet<&'a str>,
    /// The prefixes of the removed checks that stood in no function's MIR, and may be about any.
    removed_elsewhere: FxHashSet<&'a str>,
    written: FxHashSet<&'a str>,
    edits: Edits,
}

/// The edits that put new checks in place of old ones. It is an error if some would go with nothing in their place.
pub fn edits(test: &Test<'_>, lines: &[&str], runs: &[Run], is_of_mir_script: bool) -> Result<Edits, UpdateError> {
    let sites = sites(lines);
    let notes = runs.iter().filter_map(Run::note).collect();
    let mut generator = Generator {
        lines,
        runs,
        checks_fixed_stack: test.checks_fixed_stack,
        mir_indent_in_ir: is_ir_file(lines).then_some(if is_of_mir_script { 2 } else { 0 }),
        in_ir: sites.iter().filter(|site| site.is_ir).map(|site| &*site.name).collect(),
        removed_elsewhere: FxHashSet::default(),
        written: FxHashSet::default(),
        edits: Edits { removed: vec![false; lines.len()], inserted: BTreeMap::new(), notes },
    };
    if !test.is_generated {
        generator.remove_checks_between_functions(&sites);
    }
    for site in &sites {
        generator.rewrite(site)?;
    }
    generator.finish()
}

impl<'a> Generator<'a> {
    fn users(&self, prefix: &str) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().filter(move |run| run.uses(prefix))
    }

    fn is_left_alone(&self, prefix: &str) -> bool {
        self.users(prefix).any(|run| run.output.is_err())
    }

    fn is_rewritten(&self, prefix: &str) -> bool {
        self.users(prefix).next().is_some() && !self.is_left_alone(prefix)
    }

    /// Hand-written checks often stand above their function, where they would clash with the new ones.
    fn remove_checks_between_functions(&mut self, sites: &[Site<'_>]) {
        let mut is_in_code = vec![false; self.lines.len()];
        sites.iter().for_each(|site| is_in_code[site.body..site.lines.end].fill(true));
        let mut count = 0;
        for (index, line) in self.lines.iter().enumerate() {
            let Some(prefix) = check_prefix(line) else { continue };
            if self.is_rewritten(prefix) && (!is_in_code[index] || line.starts_with('#')) {
                self.edits.removed[index] = true;
                self.removed_elsewhere.insert(prefix);
                count += 1;
            }
        }
        if count > 0 {
            self.edits.notes.push(format!("replaced {count} check lines that stood outside the functions"));
        }
    }

    fn rewrite(&mut self, site: &Site<'_>) -> Result<(), UpdateError> {
        let mut old = OldChecks::default();
        for index in site.lines.clone() {
            match check_prefix(self.lines[index]) {
                Some(prefix) => {
                    self.edits.removed[index] = self.is_rewritten(prefix);
                    old.entry(prefix).or_default().push(index);
                }
                None => self.edits.removed[index] = is_separator(self.lines[index]),
            }
        }
        if self.mir_indent_in_ir == Some(0) {
            (site.body..site.insert_at)
                .for_each(|index| self.edits.removed[index] |= self.lines[index].trim().is_empty());
        }
        let mut blocks: Vec<(&str, Vec<String>)> = Vec::new();
        let (assembly, others): (Vec<&Run>, Vec<&Run>) =
            self.runs.iter().partition(|run| self.mir_indent_in_ir.is_none() || run.is_assembly());
        for run in assembly.into_iter().chain(others) {
            // Assembly is checked in the IR function if there is one.
            let belongs_here = self.mir_indent_in_ir.is_some()
                || site.is_ir == (self.in_ir.contains(&*site.name) && run.is_assembly());
            if run.output.is_ok() && !belongs_here {
                continue;
            }
            let Some(prefix) = self.prefix_for(run, &site.name, &old) else {
                self.report_unchecked(run, site, &old)?;
                continue;
            };
            if blocks.iter().any(|(done, _)| *done == prefix) {
                continue;
            }
            let block = match body(run, &site.name) {
                Some(body) if !self.is_left_alone(prefix) => self.block(run, prefix, site, body, &old),
                _ => self.take_generated(site, &old[prefix]),
            };
            if !block.is_empty() {
                self.written.insert(prefix);
            }
            blocks.push((prefix, block));
        }
        let mut joined: Vec<String> = Vec::new();
        for (_, block) in blocks.into_iter().filter(|(_, block)| !block.is_empty()) {
            joined.extend(joined.last().map(|last| format!("{};", indentation(last))));
            joined.extend(block);
        }
        self.edits.inserted.insert(site.insert_at, joined);
        Ok(())
    }

    /// The first of a run's prefixes under which all its users print the same. A prefix that is left alone counts if it
    /// has checks here and the run has none of its own.
    fn prefix_for(&self, run: &'a Run, function: &str, old: &OldChecks<'_>) -> Option<&'a str> {
        let mut prefixes: Vec<&'a str> = run.prefixes.iter().map(String::as_str).collect();
        if !run.is_assembly() {
            prefixes.arrange_by_key(|prefix| std::cmp::Reverse(self.users(prefix).count()));
        }
        let has_own = self.loses_checks(run, old);
        let own = body(run, function);
        prefixes.into_iter().find(|prefix| {
            if self.is_left_alone(prefix) {
                old.contains_key(prefix) && !has_own
            } else {
                own.is_some() && self.users(prefix).all(|other| body(other, function) == own)
            }
        })
    }

    /// Whether checks that the run reads, and that may be about this site, are removed.
    fn loses_checks(&self, run: &Run, old: &OldChecks<'_>) -> bool {
        let had_checks = |prefix: &str| old.contains_key(prefix) || self.removed_elsewhere.contains(prefix);
        run.prefixes.iter().any(|prefix| self.is_rewritten(prefix) && had_checks(prefix))
    }

    /// A function that no prefix of `run` can check gets a note, or is an error if it may have had checks.
    fn report_unchecked(&mut self, run: &Run, site: &Site<'_>, old: &OldChecks<'_>) -> Result<(), UpdateError> {
        if body(run, &site.name).is_none() {
            return Ok(());
        }
        let conflict =
            format!("the RUN lines that share {} do not all print the same for {}", run.prefixes.join(", "), site.name);
        if self.loses_checks(run, old) {
            return Err(UpdateError::fault(format!(
                "{conflict}; give the one on line {} a prefix of its own, with --check-prefixes",
                run.line
            )));
        }
        let note = format!("no new checks: {conflict}");
        if run.prefixes.iter().any(|prefix| self.is_rewritten(prefix)) && !self.edits.notes.contains(&note) {
            self.edits.notes.push(note);
        }
        Ok(())
    }

    fn block(&self, run: &Run, prefix: &str, site: &Site<'_>, body: &Body, old: &OldChecks<'_>) -> Vec<String> {
        let lines = self.lines;
        let is_code = |line: &&&str| !line.trim().is_empty() && line.starts_with(' ') && check_prefix(line).is_none();
        // A comment that is indented less than its block of YAML would end the block.
        let least = lines[site.body..site.lines.end].iter().filter(is_code).map(|line| indentation(line)).min();
        let least = least.unwrap_or("  ");
        let mut block = if !run.is_assembly() {
            mir::checks(self.mir_indent_in_ir.unwrap_or(least.len()), prefix, site, body, self.checks_fixed_stack)
        } else if site.is_ir {
            assembly::checks(indentation(lines[site.body - 1]), prefix, body)
        } else if site.insert_at == site.body {
            assembly::checks(least, prefix, body)
        } else {
            let next = lines[site.insert_at..site.lines.end].iter().find(is_code);
            assembly::checks(next.map_or(least, |line| indentation(line)), prefix, body)
        };
        let has_label = |other: &String| {
            self.is_left_alone(other)
                && old
                    .get(other.as_str())
                    .is_some_and(|checks| checks.iter().any(|&index| lines[index].contains("-LABEL:")))
        };
        if !block.is_empty() && run.prefixes.iter().any(has_label) {
            block.remove(0);
        }
        block
    }

    /// Checks that look generated (a label in the function's code, and more without a gap) move with the new blocks,
    /// so that their order stays.
    fn take_generated(&mut self, site: &Site<'_>, checks: &[usize]) -> Vec<String> {
        let lines = self.lines;
        let is_in_code = |&index: &usize| index >= site.body && lines[index].trim_start().starts_with(';');
        let looks_generated = checks.len() > 1
            && lines[checks[0]].contains("-LABEL:")
            && checks.iter().all(is_in_code)
            && checks.windows(2).all(|pair| pair[1] == pair[0] + 1);
        if !looks_generated {
            return Vec::new();
        }
        checks.iter().for_each(|&index| self.edits.removed[index] = true);
        checks.iter().map(|&index| lines[index].trim_end_matches(['\r', '\n']).to_owned()).collect()
    }

    fn finish(self) -> Result<Edits, UpdateError> {
        let removed = self.lines.iter().zip(&self.edits.removed).filter(|(_, removed)| **removed);
        let removed: FxHashSet<&str> = removed.filter_map(|(line, _)| check_prefix(line)).collect();
        for run in self.runs {
            let any_in = |set: &FxHashSet<&str>| run.prefixes.iter().any(|prefix| set.contains(prefix.as_str()));
            if !any_in(&self.written) && (any_in(&removed) || (self.written.is_empty() && run.output.is_ok())) {
                let why = self.edits.notes.last().map_or(String::new(), |note| format!("; {note}"));
                return Err(UpdateError::fault(format!("the RUN line on line {} would get no checks{why}", run.line)));
            }
        }
        Ok(self.edits)
    }
}

fn body<'a>(run: &'a Run, function: &str) -> Option<&'a Body> {
    run.output.as_ref().ok()?.functions.get(function)
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(' ').len()]
}
