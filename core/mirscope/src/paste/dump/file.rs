//! Puts functions of a log into one MIR file, under the log's IR or a stand-in for it.

use std::collections::{BTreeMap, BTreeSet};

use api::Message;
use mir::Gather;

use super::body::{self, Body, Ties};
use super::gaps::Knowledge;
use super::history::History;
use super::ir::{self, Ir};
use super::log::Log;
use super::{header, info, stand_in};
use crate::paste::Line;

/// Functions on their way into one MIR file.
pub(super) struct File<'a> {
    module: Vec<String>,
    pub documents: Vec<Document<'a>>,
}

pub(super) struct Document<'a> {
    keys: Vec<String>,
    info: Vec<String>,
    pub body: Body<'a>,
    pub known: Knowledge,
}

impl<'a> File<'a> {
    pub fn of(functions: &[&History<'_, 'a>], ir: &Ir) -> File<'a> {
        let names: Vec<&str> = functions.iter().map(|history| &*history.last.function).collect();
        let mut with_ir = None;
        if names.iter().all(|name| ir.defines(name)) {
            with_ir = File::around(functions, ir, Some(ir.text(&names)));
        }
        with_ir.or_else(|| File::around(functions, ir, None)).expect("a stand-in is never refused")
    }

    /// `None` if llc cannot read `module`.
    fn around(functions: &[&History<'_, 'a>], ir: &Ir, module: Option<Vec<String>>) -> Option<File<'a>> {
        let scope_numbers = module.as_deref().map(ir::scope_numbers);
        let documents: Vec<Document> =
            functions.iter().map(|it| Document::of(it, ir, scope_numbers.as_ref())).collect();
        let is_stand_in = module.is_none();
        let module = module.unwrap_or_else(|| {
            let signatures: Vec<String> = functions.iter().map(|history| history.signature(ir)).collect();
            let names = documents.iter().map(|document| &document.body.names);
            stand_in::module(
                &signatures.iter().map(String::as_str).zip(names).collect::<Vec<_>>(),
                functions[0].private.as_deref().unwrap_or_default(),
            )
        });
        let mut file = File { module, documents };
        if file.documents.iter().all(|document| document.known == Knowledge::Nothing) {
            return Some(file);
        }
        let Some(parsed) = info::after("none", &file.text(true)) else {
            return is_stand_in.then_some(file);
        };
        let progress = &functions[0].progress;
        if progress.awaits("prologepilog") {
            file.add_info(functions, &parsed, |info, func| {
                info.retain(|entry| entry.starts_with("returnsVoid"));
                info.extend(info::from_ir(func, is_stand_in));
            });
            if progress.has_run("finalize-isel")
                && let Some(finalized) = info::after("finalize-isel", &file.text(true))
            {
                file.add_info(functions, &finalized, |info, func| info.extend(info::reserved(func)));
            }
        }
        Some(file)
    }

    /// llc lists the functions in the order of the call graph, so they are found by name.
    fn add_info(
        &mut self,
        functions: &[&History],
        parsed: &[mir::Function],
        add: impl Fn(&mut Vec<String>, &mir::Function),
    ) {
        let parsed: BTreeMap<&str, &mir::Function> = parsed.iter().map(|func| (&*func.name, func)).gather();
        for (history, document) in functions.iter().zip(&mut self.documents) {
            if let Some(func) = parsed.get(&*history.last.function) {
                add(&mut document.info, func);
            }
        }
    }

    /// If `is_hollow`, each function has an empty block in place of its code.
    pub fn lines(&self, is_hollow: bool) -> Vec<Line<'a>> {
        let mut lines = vec![Line::supplied("--- |")];
        lines.extend(self.module.iter().map(|line| Line::supplied(format!("  {line}"))));
        lines.push(Line::supplied("..."));
        for document in &self.documents {
            lines.push(Line::supplied("---"));
            let info = header::list("machineFunctionInfo", document.info.clone());
            lines.extend(document.keys.iter().cloned().chain(info).map(Line::supplied));
            lines.push(Line::supplied("body: |"));
            match is_hollow {
                true => lines.push(Line::supplied("  bb.0:")),
                false => lines.extend(document.body.lines.iter().cloned()),
            }
            lines.push(Line::supplied("..."));
        }
        lines
    }

    /// The variables whose symbols may or may not begin with `.L`.
    pub fn unsure_globals(&self, log: &Log) -> Vec<String> {
        let is_function = |name: &String| {
            self.documents.iter().any(|it| it.body.names.callees.contains(name))
                || log.dumps.iter().any(|dump| dump.function == name.trim_matches('"'))
        };
        let stand_ins = self.documents.iter().filter(|it| matches!(it.known, Knowledge::Nothing | Knowledge::Declared));
        let names: BTreeSet<&String> = stand_ins.flat_map(|it| &it.body.names.nearby).gather();
        names
            .into_iter()
            .filter(|name| !stand_in::has_private_name(name) && !is_function(name))
            .map(|name| format!("@{name}"))
            .collect()
    }

    pub fn text(&self, is_hollow: bool) -> String {
        self.lines(is_hollow).iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    pub fn note(&self, log: &Log, last: &History) -> Message {
        let which =
            if log.dumps.len() > self.documents.len() { "the last dump of each function" } else { "llc's dump" };
        let banner = last.last.banner.as_ref();
        let banner = banner.map(|it| format!(" ({} {})", if it.is_before { "before" } else { "after" }, it.pass));
        let has = |test: fn(&Document) -> bool| self.documents.iter().any(test);
        let caveats = [
            (has(|it| matches!(it.known, Knowledge::Nothing | Knowledge::Declared)), "The IR above it is a stand-in."),
            (has(|it| it.body.losses.debug_info), "Debug instructions and locations are left out."),
            (has(|it| it.body.losses.call_masks), "csr_amdgpu stands for each call mask that the dump cuts short."),
            (true, "`llc -stop-after=PASS` prints MIR that lacks nothing."),
        ];
        let help: Vec<&str> = caveats.iter().filter(|caveat| caveat.0).map(|caveat| caveat.1).collect();
        Message::note(format!("Turned {which}{} into MIR.", banner.unwrap_or_default())).with_help(help.join(" "))
    }
}

impl<'a> Document<'a> {
    /// `scope_numbers` are those of the log's module, if that is used.
    fn of(history: &History<'_, 'a>, ir: &Ir, scope_numbers: Option<&BTreeMap<&str, u32>>) -> Document<'a> {
        let History { first, last, progress, declared, .. } = history;
        let (known, ties) = match scope_numbers {
            Some(_) if progress.is_dense => (Knowledge::Log, Ties::Real(ir.metadata(&last.function))),
            Some(_) => (Knowledge::Attributes, Ties::Stale),
            None if declared.is_some() => (Knowledge::Declared, Ties::StandIn),
            None => (Knowledge::Nothing, Ties::StandIn),
        };
        let scopes = ir.scopes(first).unwrap_or_default().into_iter();
        let scopes = scopes.filter_map(|(old, name)| Some((old, *scope_numbers?.get(name)?))).gather();
        Document {
            keys: header::keys(last, first, progress),
            info: header::evident_info(last, history.role(ir)),
            body: body::of(last, &ties, &scopes),
            known,
        }
    }
}
