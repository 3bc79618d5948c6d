//! All dumps of a log, each of which can be read, compared and turned into MIR.

use super::file::File;
use super::gaps::{self, Knowledge};
use super::history::History;
use super::ir::Ir;
use super::log::{Dump, Log, is_plain};
use super::progress::{Progress, SELECTION};
use super::{Origin, comparable, named_cpu};
use crate::paste::{Line, Paste, clean_characters, expand_tabs, shape, wrappers};

/// Dumps are known by their place in the log, from 0.
pub(crate) struct Dumps<'a> {
    log: Log<'a>,
    /// The `declare` lines above the log.
    declarations: Vec<Line<'a>>,
}

/// When a dump was made.
pub(crate) struct Moment<'d> {
    pub function: &'d str,
    /// `None` if it has no banner.
    pub pass: Option<&'d str>,
    pub is_before: bool,
    /// Whether the log shows every change up to it.
    pub tracks_changes: bool,
    /// The passes that the log says ran next and changed nothing.
    pub unchanged_by: &'d [String],
    pub line: u32,
}

impl<'a> Dumps<'a> {
    pub fn read(input: &'a str) -> Dumps<'a> {
        let notes = &mut Vec::new();
        let mut lines = clean_characters(input, notes);
        let declarations = lines.iter().take_while(|line| line.text.starts_with("declare ")).cloned().collect();
        if !is_plain(&lines) {
            lines = wrappers::remove(lines, llc::Language::Mir, notes);
            expand_tabs(&mut lines, notes);
        }
        let mut log = Log::read(lines);
        // Before instruction selection a function has no blocks.
        log.dumps.retain(|dump| dump.code().any(shape::is_block_label));
        Dumps { log, declarations }
    }

    pub fn len(&self) -> usize {
        self.log.dumps.len()
    }

    pub fn moment(&self, at: usize) -> Moment<'_> {
        let dump = &self.log.dumps[at];
        let banner = dump.banner.as_ref();
        Moment {
            function: &dump.function,
            pass: banner.map(|banner| banner.pass.as_str()),
            is_before: banner.is_some_and(|banner| banner.is_before),
            tracks_changes: banner.is_some_and(|banner| banner.tracks_changes),
            unchanged_by: &dump.unchanged_by,
            line: dump.first_line,
        }
    }

    /// The dumps of each function. A second compilation of one counts as another function.
    pub fn by_function(&self) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for (at, dump) in self.log.dumps.iter().enumerate() {
            let is_selected = dump.banner.as_ref().is_some_and(|banner| banner.pass == SELECTION);
            match groups.iter_mut().rfind(|group| self.log.dumps[group[0]].function == dump.function) {
                Some(group) if !is_selected => group.push(at),
                _ => groups.push(vec![at]),
            }
        }
        groups
    }

    /// Whether the log goes on to the dump's last line.
    pub fn is_whole(&self, at: usize) -> bool {
        self.log.dumps[at].last_line.is_some()
    }

    /// Whether it has a register that `finalize-isel` has yet to choose.
    pub fn has_placeholder(&self, at: usize) -> bool {
        ["$sp_reg", "$fp_reg", "$private_rsrc_reg"].iter().any(|name| self.log.dumps[at].mentions(name))
    }

    pub fn are_equal(&self, one: usize, other: usize) -> bool {
        self.log.dumps[one].code().eq(self.log.dumps[other].code())
    }

    /// The dump as it stands, without slot indexes.
    pub fn text(&self, at: usize) -> String {
        let mut text = String::new();
        let mut indent = "";
        for line in self.log.dumps[at].code() {
            if shape::is_block_label(line) {
                indent = "  ";
            } else if !line.is_empty() {
                text += indent;
            }
            text.extend([line, "\n"]);
        }
        text
    }

    /// Equal for dumps that have the same code.
    pub fn comparable(&self, at: usize) -> String {
        comparable::text(&self.log.dumps[at])
    }

    /// The MIR of the last of `places`, which are a function's dumps up to there. `all` are all of its dumps.
    pub fn to_paste(&self, places: &[usize], all: &[usize]) -> Option<Paste> {
        let pick = |places: &[usize]| places.iter().map(|&at| &self.log.dumps[at]).collect::<Vec<&Dump>>();
        let level = Progress::of(&pick(all), &self.log).level;
        let dumps = pick(places);
        let mut history = History::of(&dumps, &self.log, &self.declarations)?;
        history.progress = Progress::at_last_banner(&dumps, level, history.progress.is_dense);
        let ir = Ir::of(&self.log);
        let file = File::of(&[&history], &ir);
        let document = &file.documents[0];
        let mut gaps = gaps::of(history.last, &document.body, &history.progress, document.known, false);
        let calls_own_module = document.body.names.callees.iter().any(|name| ir.defines(name.trim_matches('"')));
        let more =
            [(document.known == Knowledge::Declared, "the IR"), (calls_own_module, "what llc knew of the callees")];
        for (_, what) in more.into_iter().filter(|(is_lacking, _)| *is_lacking) {
            gaps.push(gaps::Gap { what: what.to_owned(), remedy: gaps::Remedy::None });
        }
        let origin =
            Origin { level, resume: history.progress.resume(), cpu: named_cpu(&self.log), gaps, ..Origin::default() };
        let notes = vec![file.note(&self.log, &history)];
        Some(Paste::new(file.text(false), &file.lines(false), notes, Some(origin)))
    }
}
