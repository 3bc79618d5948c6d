//! Gathers the dumps of each function, and finds how far the log takes it.

use std::collections::BTreeMap;

use super::ir::{self, Ir};
use super::log::{Dump, Log};
use super::progress::{self, Progress};
use super::stand_in::{self, Role};
use crate::paste::{Line, shape};

/// One function of the log.
pub(super) struct History<'l, 'a> {
    pub first: &'l Dump<'a>,
    pub last: &'l Dump<'a>,
    pub progress: Progress,
    /// Its signature, if a `declare` line above the log gives one.
    pub declared: Option<&'l str>,
    /// The globals of a `declare private` line above the log.
    pub private: Option<Vec<&'l str>>,
}

/// In the order in which the log leaves them.
pub(super) fn histories<'l, 'a>(log: &'l Log<'a>, paste: &'l [Line]) -> Vec<History<'l, 'a>> {
    let mut by_function: BTreeMap<&str, Vec<&Dump>> = BTreeMap::new();
    // Before instruction selection a function has no blocks.
    for dump in log.dumps.iter().filter(|dump| dump.code().any(shape::is_block_label)) {
        let dumps = by_function.entry(&dump.function).or_default();
        let is_selected = dump.banner.as_ref().is_some_and(|banner| banner.pass == progress::SELECTION);
        if dump.last_line.is_none() && !dumps.is_empty() {
            continue;
        }
        if is_selected {
            dumps.clear();
        }
        dumps.push(dump);
    }
    let mut histories: Vec<History> = by_function.values().filter_map(|dumps| History::of(dumps, log, paste)).collect();
    mir::Arrange::arrange_by_key(&mut histories[..], |history| history.last.first_line);

    // llc takes one function through all passes before it begins the next.
    for history in histories.iter_mut().rev().skip(1).filter(|history| history.shows_every_change()) {
        history.progress.finish();
    }
    // A function that is cut off in its first dump is of less use than those before it.
    if histories.len() > 1 {
        histories.pop_if(|history| history.last.last_line.is_none());
    }
    histories
}

impl<'l, 'a> History<'l, 'a> {
    /// `dumps` are those of one function, in order.
    pub fn of(dumps: &[&'l Dump<'a>], log: &'l Log<'a>, paste: &'l [Line]) -> Option<History<'l, 'a>> {
        let last = *dumps.last()?;
        let declarations = paste.iter().map_while(|line| line.text.strip_prefix("declare "));
        let private = declarations.clone().find_map(|line| line.strip_prefix("private"));
        let private = private.map(|list| list.split(" @").skip(1).map(str::trim).collect());
        let declared = declarations.filter(|line| ir::function_name(line) == Some(&*last.function)).last();
        Some(History { first: dumps[0], last, progress: Progress::of(dumps, log), declared, private })
    }

    pub fn shows_every_change(&self) -> bool {
        let is_unfiltered = self.progress.next > Some(0) && self.last.has("NoVRegs");
        is_unfiltered && self.last.last_line.is_some() && self.last.banner.as_ref().is_some_and(|it| it.tracks_changes)
    }

    /// By the user's word, else by the IR, else by the code.
    pub fn role(&self, ir: &Ir) -> Role {
        let declared = self.declared.map(|signature| signature.split(' ').next().unwrap_or_default());
        declared.or_else(|| ir.convention(&self.last.function)).map_or_else(|| Role::of(self.last), Role::of_convention)
    }

    pub fn signature(&self, ir: &Ir) -> String {
        let convention = ir.convention(&self.last.function).unwrap_or_else(|| Role::of(self.last).convention());
        self.declared.map_or_else(|| stand_in::signature(self.last, convention), str::to_owned)
    }
}
