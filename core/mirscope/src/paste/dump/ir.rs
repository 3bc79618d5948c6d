//! The IR that a log holds: its last module, with each function in its last state.
//!
//! A function that is dumped alone numbers its metadata and attribute groups afresh, and does not list them. So its
//! header is taken from the module, and its body keeps only the references that can be matched.

use std::collections::{BTreeMap, BTreeSet};

use mir::Gather;
use regex_lite::Captures;

use super::log::{Dump, Log};
use super::pattern;
use crate::paste::Line;

/// A global's or value's name after its sigil.
pub(super) const NAME: &str = r#""[^"]*"|[-\w.$]+"#;
/// The metadata that memory operands take from the IR.
const ACCESS_METADATA: [&str; 5] = ["tbaa", "alias.scope", "noalias", "noalias.addrspace", "range"];
/// The sync scopes that have the same number in every module.
const FIXED_SCOPES: u32 = 2;

pub(super) struct Ir<'l> {
    module: Vec<&'l str>,
    /// Each function's lines from `define` to `}`: in the module, and in its last dump.
    in_module: BTreeMap<&'l str, Vec<&'l str>>,
    latest: BTreeMap<&'l str, Vec<&'l str>>,
}

impl<'l> Ir<'l> {
    pub fn of(log: &'l Log) -> Ir<'l> {
        let in_module = definitions(&log.module);
        let mut latest = in_module.clone();
        latest.extend(definitions(&log.rest));
        Ir { module: log.module.iter().map(|line| &*line.text).collect(), in_module, latest }
    }

    pub fn defines(&self, function: &str) -> bool {
        self.in_module.contains_key(function)
    }

    /// The calling convention, which a function's dump shows even where the log has no module.
    pub fn convention(&self, function: &str) -> Option<&'l str> {
        let start = self.latest.get(function)?[0].split('@').next()?;
        Some(start.split(' ').find(|word| word.starts_with("amdgpu_") || *word == "spir_kernel").unwrap_or(""))
    }

    /// The module without debug information, where only `functions` have bodies.
    pub fn text(&self, functions: &[&str]) -> Vec<String> {
        let attachments = pattern!(r",? !([a-zA-Z_][-\w.]*) (!\d+)");
        let debug_attachment = pattern!(r",? !dbg !\d+");
        let mut out = Vec::new();
        let mut lines = self.module.iter().copied();
        while let Some(line) = lines.next() {
            let Some(name) = defined_name(line) else {
                if !line.starts_with("!llvm.dbg.cu") && !line.contains(" = distinct !DI") && !line.contains(" = !DI") {
                    out.push(debug_attachment.replace_all(line, "").into_owned());
                } else if let Some((node, _)) = line.split_once(" = ").filter(|_| !line.starts_with("!llvm")) {
                    out.push(format!("{node} = !{{}}"));
                }
                continue;
            };
            lines.find(|&line| line == "}");
            if !functions.contains(&name) {
                let linkage = pattern!(r"^define( (private|internal|available_externally|linkonce|weak)(_odr)?\b)?");
                let header = attachments.replace_all(line.trim_end_matches(" {"), "");
                let header = pattern!(r" comdat(\([^)]*\))?").replace(&header, "");
                out.push(linkage.replace(&header, "declare").into_owned());
                continue;
            }
            out.push(debug_attachment.replace_all(line, "").into_owned());
            let body = self.latest.get(name).into_iter().flat_map(|lines| &lines[1..]);
            let nodes = self.metadata(name);
            let renumber = |found: &Captures| match nodes.get(&found[2]) {
                Some(node) if ACCESS_METADATA.contains(&&found[1]) => format!(", !{} {node}", &found[1]),
                _ => String::new(),
            };
            for line in body.filter(|line| !line.trim_start().starts_with("#dbg_")) {
                let line = attachments.replace_all(line, renumber);
                out.push(pattern!(r"\) #\d+($|,)").replace(&line, ")$1").into_owned());
            }
        }
        out
    }

    /// The module's number for each metadata node of `function`'s memory accesses, by its number in the dumps.
    /// An access is known by its text, so a node is left out if the accesses that look alike disagree.
    pub fn metadata(&self, function: &str) -> BTreeMap<&'l str, &'l str> {
        let attached = |lines: Option<&Vec<&'l str>>| {
            let mut found = Vec::new();
            for line in lines.into_iter().flatten().filter(|line| line.contains(", !")) {
                let mut parts = line.split(", !");
                let access = pattern!(r"[%#]\d+").replace_all(parts.next().unwrap_or_default(), "").into_owned();
                let nodes = parts.filter_map(|part| part.split_once(' ')).filter(|(kind, _)| *kind != "dbg");
                found.extend(nodes.map(|(kind, node)| ((access.clone(), kind), node)));
            }
            found
        };
        let mut earlier: BTreeMap<(String, &str), BTreeSet<&str>> = BTreeMap::new();
        for (access, node) in attached(self.in_module.get(function)) {
            earlier.entry(access).or_default().insert(node);
        }
        let mut candidates: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (access, node) in attached(self.latest.get(function)) {
            if let Some(alike) = earlier.get(&access) {
                candidates.entry(node).or_insert_with(|| alike.clone()).retain(|known| alike.contains(known));
            }
        }
        let certain = candidates.into_iter().filter(|(_, nodes)| nodes.len() == 1);
        certain.filter_map(|(node, nodes)| Some((node, *nodes.first()?))).gather()
    }

    /// The sync scope that each number in `dump`'s fences stands for, if they pair off with the fences of the IR.
    pub fn scopes(&self, dump: &Dump) -> Option<BTreeMap<u32, &'l str>> {
        let in_ir = self.latest.get(&*dump.function)?.iter().filter(|line| line.trim_start().starts_with("fence "));
        let names: Vec<&str> = in_ir.map(|line| scopes_in(line).next().unwrap_or("")).collect();
        let numbers: Vec<u32> = dump.code().filter_map(fence_scope).collect();
        let mut scopes = BTreeMap::new();
        let agree = names.len() == numbers.len()
            && numbers.iter().zip(names).all(|(&number, name)| *scopes.entry(number).or_insert(name) == name);
        agree.then_some(scopes)
    }
}

/// The scope's number in `ATOMIC_FENCE 5, 2`.
pub(super) fn fence_scope(line: &str) -> Option<u32> {
    let (_, rest) = line.strip_prefix("ATOMIC_FENCE ")?.split_once(", ")?;
    rest.split([',', ';']).next()?.parse().ok()
}

/// Whether the number means something only with its module.
pub(super) fn is_module_scope(number: u32) -> bool {
    number >= FIXED_SCOPES
}

/// The number that llc gives each scope when it reads `module`.
pub(super) fn scope_numbers(module: &[String]) -> BTreeMap<&str, u32> {
    let mut numbers: BTreeMap<_, _> = [("singlethread", 0), ("", 1)].into_iter().gather();
    for name in module.iter().flat_map(|line| scopes_in(line)) {
        let next = numbers.len() as u32;
        numbers.entry(name).or_insert(next);
    }
    numbers
}

fn scopes_in(line: &str) -> impl Iterator<Item = &str> {
    line.split("syncscope(\"").skip(1).filter_map(|rest| rest.split('"').next())
}

/// The function that a line of IR names first.
pub(super) fn function_name(line: &str) -> Option<&str> {
    Some(pattern!(&format!(r"@({NAME})\(")).captures(line)?.get(1)?.as_str().trim_matches('"'))
}

fn defined_name(line: &str) -> Option<&str> {
    if line.starts_with("define ") { function_name(line) } else { None }
}

/// The last whole definition of each function.
fn definitions<'l>(lines: &'l [Line]) -> BTreeMap<&'l str, Vec<&'l str>> {
    let mut found = BTreeMap::new();
    let mut open: Option<usize> = None;
    for (at, line) in lines.iter().enumerate() {
        if line.text.starts_with("define ") {
            open = Some(at);
        } else if line.text == "}"
            && let Some(first) = open.take()
            && let Some(name) = defined_name(&lines[first].text)
        {
            found.insert(name, lines[first..=at].iter().map(|line| &*line.text).collect());
        }
    }
    found
}
