//! Turns the blocks of a dump into a MIR body.
//!
//! ```text
//! S_NOP 0, debug-location !7; k.cl:1:2      =>  S_NOP 0
//! SI_CALL $sgpr4_sgpr5, @f, <regmask ...>   =>  SI_CALL $sgpr4_sgpr5, @f, csr_amdgpu
//! ```

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use mir::Gather;
use regex_lite::Captures;

use super::ir::{self, NAME};
use super::log::Dump;
use super::{operands, pattern};
use crate::paste::{Line, bare, shape};

/// What the body's references to the IR lead to.
pub(super) enum Ties<'l> {
    /// The log's IR as instruction selection saw it, with the module's number for each metadata node.
    Real(BTreeMap<&'l str, &'l str>),
    /// The log's IR in an earlier state, where values had other names.
    Stale,
    /// A function that is made up to fit.
    StandIn,
}

/// What a stand-in for the IR must define.
#[derive(Default)]
pub(super) struct Names {
    pub globals: BTreeSet<String>,
    pub callees: BTreeSet<String>,
    /// The globals that are addressed relative to the code, as private ones are.
    pub nearby: BTreeSet<String>,
    pub blocks: BTreeSet<String>,
    /// Pointers, with their address spaces.
    pub values: BTreeMap<String, String>,
}

/// What could not be carried over.
#[derive(Default)]
pub(super) struct Losses {
    pub debug_info: bool,
    pub call_masks: bool,
    pub sync_scopes: bool,
    /// The kinds of metadata.
    pub metadata: BTreeSet<String>,
}

pub(super) struct Body<'a> {
    pub lines: Vec<Line<'a>>,
    pub names: Names,
    pub losses: Losses,
}

struct Translator<'t> {
    ties: &'t Ties<'t>,
    /// The new number of each sync scope.
    scopes: &'t BTreeMap<u32, u32>,
    dead_slots: BTreeSet<&'t str>,
    masks: BTreeMap<String, Option<String>>,
    names: Names,
    losses: Losses,
}

pub(super) fn of<'a>(dump: &Dump<'a>, ties: &Ties, scopes: &BTreeMap<u32, u32>) -> Body<'a> {
    let dead_slots = dump.code().filter(|line| line.ends_with(" dead"));
    let dead_slots = dead_slots.filter_map(|line| line.strip_prefix("fi#")?.split(':').next()).gather();
    let (names, losses) = Default::default();
    let mut translator = Translator { ties, scopes, dead_slots, masks: BTreeMap::new(), names, losses };

    let mut lines: Vec<Line> = Vec::new();
    let code = dump.lines.iter().skip_while(|line| !shape::is_block_label(&line.text));
    let mut code = code.filter(|line| !line.text.starts_with(';') && !shape::is_fence(&line.text)).peekable();
    while let Some(line) = code.next() {
        let with = |text: String| Line { text: Cow::Owned(text), ..line.clone() };
        if shape::is_block_label(&line.text) {
            lines.push(with(translator.label(&line.text)));
            // Without a list, llc would infer one.
            if dump.last_line.is_some() && !code.peek().is_some_and(|next| next.text.starts_with("successors:")) {
                lines.push(Line::supplied("successors:"));
            }
        } else if line.text.starts_with("DBG_") {
            translator.losses.debug_info = true;
        } else {
            lines.push(with(translator.instruction(&line.text)));
        }
    }
    bare::indent_body(&mut lines);
    Body { lines, names: translator.names, losses: translator.losses }
}

impl Translator<'_> {
    /// `bb.1.loop (align 16):` or `bb.2 (%ir-block.3):`
    fn label(&mut self, text: &str) -> String {
        let text = text.trim_end().trim_end_matches(':');
        let (title, attributes) = text.strip_suffix(')').and_then(|text| text.rsplit_once(" (")).unwrap_or((text, ""));
        let title = title.trim_start_matches("bb.");
        let (number, name) = title.split_once('.').unwrap_or((title, ""));
        let mut label = format!("bb.{number}");
        // MIR has no quotes for the name of a block.
        if pattern!(r"^[-\w.$]+$").is_match(name) && !matches!(self.ties, Ties::Stale) {
            label += &format!(".{name}");
            self.names.blocks.insert(name.to_owned());
        }
        let is_kept = |item: &&str| !item.is_empty() && (matches!(self.ties, Ties::Real(_)) || !item.contains("%ir"));
        let kept: Vec<&str> = attributes.split(", ").filter(is_kept).collect();
        if kept.is_empty() { format!("{label}:") } else { format!("{label} ({}):", kept.join(", ")) }
    }

    fn instruction(&mut self, line: &str) -> String {
        let opens_bundle = line.ends_with(" {");
        let line = without_comment(line.trim_end_matches(" {"));
        // The text of inline assembly can look like anything.
        let asm_text = if line.contains("INLINEASM") { pattern!(&format!("^.*?&({NAME})")).find(line) } else { None };
        let (head, rest) = line.split_at(asm_text.map_or(0, |found| found.end()));
        let (operands, memory) = rest.split_once(" :: ").unwrap_or((rest, ""));

        let mut operands = self.operands(operands);
        if asm_text.is_some() {
            operands = operands::inline_asm(&operands).unwrap_or(operands);
        }
        let memory = if memory.is_empty() { String::new() } else { format!(" :: {}", self.memory(memory)) };
        [head, &operands, &memory, if opens_bundle { " {" } else { "" }].concat()
    }

    fn operands(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        replace(&mut text, " debug-", pattern!(r",? debug-(location|instr-number) .*"), |_| {
            self.losses.debug_info = true;
            String::new()
        });
        replace(&mut text, " !", pattern!(r",? (mmra|pcsections|heap-alloc-marker) \S*[^\s,]"), |found| {
            self.losses.metadata.insert(found[1].to_owned());
            String::new()
        });
        replace(&mut text, "<regmask", pattern!(r"<regmask([^>]*)>"), |found| {
            let mask = self.masks.entry(found[1].to_owned()).or_insert_with(|| operands::register_mask(&found[1]));
            self.losses.call_masks |= mask.is_none();
            mask.clone().unwrap_or_else(|| "csr_amdgpu".to_owned())
        });
        replace(&mut text, "%stack.", pattern!(r"(%stack\.\d+)\.[^\s,]*"), |found| found[1].to_owned());
        replace(&mut text, "<unknown", pattern!(r"target-flags\(<unknown[^)]*\) "), |_| String::new());
        let is_call = text.contains("SI_CALL") || text.contains("SI_TCRETURN");
        replace(&mut text, "@", pattern!(&format!("@({NAME})")), |found| self.global(&found[1], is_call));
        if text.contains("amdgpu-rel") {
            let names = pattern!(&format!("@({NAME})")).captures_iter(&text);
            self.names.nearby.extend(names.map(|found| found[1].to_owned()));
        }
        if let Some(old) = ir::fence_scope(&text).filter(|&scope| ir::is_module_scope(scope)) {
            match (self.scopes.get(&old), text.rsplit_once(", ")) {
                (Some(new), Some((ordering, _))) => text = format!("{ordering}, {new}"),
                _ => self.losses.sync_scopes = true,
            }
        }
        text
    }

    fn global(&mut self, name: &str, is_callee: bool) -> String {
        let name = match (name.parse::<u32>(), self.ties) {
            // A stand-in could not give it its number, so it gets the name that assembly has for it.
            (Ok(number), Ties::StandIn) => format!("__unnamed_{}", u64::from(number) + 1),
            _ => name.to_owned(),
        };
        if is_callee {
            self.names.callees.insert(name.clone());
        }
        self.names.globals.insert(name.clone());
        format!("@{name}")
    }

    fn memory(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        replace(&mut text, ", !", pattern!(r", !([a-z.]+) (!\d+|<[^>]*>|!\{[^}]*\})"), |found| {
            if let Ties::Real(nodes) = self.ties
                && let Some(node) = nodes.get(&found[2])
            {
                return format!(", !{} {node}", &found[1]);
            }
            self.losses.metadata.insert(found[1].to_owned());
            String::new()
        });
        let base =
            pattern!(&format!(r" (from|into|on) (`[^`]*`|%ir\.<badref>|(?:%ir\.|%stack\.|@)(?:{NAME}))([^()]*)"));
        replace(&mut text, " ", base, |found| {
            let space = found[3].split_once("addrspace ").map_or("0", |(_, space)| space);
            let base = self.base(&found[2], space).unwrap_or_else(|| "unknown-address".to_owned());
            format!(" {} {base}{}", &found[1], &found[3])
        });
        text
    }

    /// What a memory operand points to, if MIR can name it.
    fn base(&mut self, base: &str, address_space: &str) -> Option<String> {
        if let Some(slot) = base.strip_prefix("%stack.") {
            let number = slot.split('.').next()?;
            return (!self.dead_slots.contains(number)).then(|| format!("%stack.{number}"));
        }
        let value = base.strip_prefix("%ir.");
        match (self.ties, value) {
            (_, Some("<badref>")) | (Ties::Stale, Some(_)) => None,
            (Ties::Real(_) | Ties::Stale, _) => Some(base.to_owned()),
            (Ties::StandIn, None) if base.starts_with('`') => (!base.contains(['@', '%'])).then(|| base.to_owned()),
            (Ties::StandIn, _) => {
                let name = value.unwrap_or(&base[1..]);
                let name = if name.parse::<u32>().is_ok() { format!("_{name}") } else { name.to_owned() };
                self.names.values.insert(name.clone(), address_space.to_owned());
                Some(format!("%ir.{name}"))
            }
        }
    }
}

/// Replaces each match of `regex`. Text without `needle` has none.
fn replace(text: &mut String, needle: &str, regex: &regex_lite::Regex, with: impl FnMut(&Captures) -> String) {
    if text.contains(needle)
        && let Cow::Owned(new) = regex.replace_all(text, with)
    {
        *text = new;
    }
}

fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let comment = line.find(|character| {
        is_quoted ^= character == '"';
        character == ';' && !is_quoted
    });
    &line[..comment.unwrap_or(line.len())]
}
