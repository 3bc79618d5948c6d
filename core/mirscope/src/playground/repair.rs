//! Supplies what llc needs and has one sensible answer. Each repair is an edit of the text that llc reads.

use std::collections::BTreeSet;

use amdgpu::prelude::{Block, Function, GcnFunction, Reg, class, facts, reg};
use amdgpu::regs::highest_sgprs;
use api::Message;
use mir::{ErrorKind, Span};

use super::input::{Edit, Input};
use super::stage::{Interest, Stage};
use crate::shell;

/// One for each kind of repair, and a few more for passes that fail one function at a time.
const MAX_ROUNDS: usize = 12;
/// From this round on, a repair is made in every function and not only in the one that failed.
const EVERYWHERE_FROM: usize = 4;

/// The registers that `machineFunctionInfo` must name: the key, the placeholder that stands in until then, and the
/// calling convention's register.
const PLACEHOLDERS: [(&str, Reg, Reg); 3] = [
    ("stackPtrOffsetReg", reg::SP_REG, reg::SGPR32),
    ("frameOffsetReg", reg::FP_REG, reg::SGPR33),
    ("scratchRSrcReg", reg::PRIVATE_RSRC_REG, reg::SGPR0_SGPR1_SGPR2_SGPR3),
];

/// A value for a key of `machineFunctionInfo`.
struct Supply<'f> {
    key: &'static str,
    value: String,
    /// Text that shows the key to be unset, and what takes its place.
    unset: String,
    set: String,
    functions: Vec<&'f Function>,
}

/// Runs llc, and again after each repair for as long as there is one. Adds a note for each.
pub(super) fn run(input: Input, args: Vec<String>, interest: Interest, notes: &mut Vec<Message>) -> Stage {
    let mut stage = Stage::run(input, args, interest);
    for round in 0..MAX_ROUNDS {
        let everywhere = round >= EVERYWHERE_FROM;
        let supply = for_placeholder(&stage, everywhere).or_else(|| for_exec_copy(&stage, everywhere));
        let repair = supply
            .and_then(|supply| supply.apply(&stage))
            .or_else(|| add_live_ins(&stage))
            .or_else(|| drop_lifetime_markers(&stage))
            .or_else(|| drop_emergency_slot(&stage));
        let Some((input, note)) = repair else { break };
        let repaired = Stage::run(input, stage.args.clone(), interest);
        let blamed = |stage: &Stage| stage.failure.as_ref().and_then(|failure| failure.function.clone());
        // A live-in that does not mend its function was not what was missing.
        let was_guess = stage.failure.as_ref().is_some_and(|failure| failure.error.code == Some("missing-live-in"));
        if was_guess && !repaired.loaded && blamed(&repaired) == blamed(&stage) {
            break;
        }
        notes.push(note);
        stage = repaired;
    }
    stage
}

fn names(functions: &[&Function]) -> String {
    match functions {
        [first, second, _, ..] => format!("{}, {} and {} more", first.name, second.name, functions.len() - 2),
        _ => functions.iter().map(|func| func.name.as_str()).collect::<Vec<_>>().join(" and "),
    }
}

fn for_placeholder(stage: &Stage, everywhere: bool) -> Option<Supply<'_>> {
    let failure = stage.failure.as_ref()?;
    let is_coded = matches!(failure.error.code, Some("no-stack-pointer" | "no-scratch-rsrc"));
    let is_in_printer = stage.loaded && failure.pass.is_none() && failure.error.kind == ErrorKind::Input;
    let reports = failure.error.detail.as_deref().and_then(|detail| detail.split_once("*** Bad machine code"));
    let is_reported =
        |placeholder: Reg| reports.is_some_and(|reports| reports.1.contains(facts().reg_name(placeholder)));
    let functions = &stage.module.functions;
    let supply = |&(key, placeholder, register): &(&'static str, Reg, Reg)| {
        let [unset, value] = [placeholder, register].map(|reg| format!("${}", facts().reg_name(reg)));
        let is_blamed = is_coded && [key, &unset].iter().any(|name| failure.error.message.contains(name));
        let needs_it = |func: &&Function| {
            let info = func.info();
            let lacks_it = [info.stack_pointer, info.frame_pointer, info.scratch_rsrc].contains(&placeholder);
            let has_failed = everywhere || failure.function.as_ref() == Some(&func.name);
            func.is_mentioned(placeholder) || (is_blamed && has_failed && lacks_it)
        };
        let functions: Vec<_> = functions.iter().filter(needs_it).collect();
        (!functions.is_empty()).then(|| Supply { key, set: value.clone(), value, unset, functions })
    };
    PLACEHOLDERS.iter().filter(|entry| is_coded || is_in_printer || is_reported(entry.1)).find_map(supply)
}

/// `finalize-isel` chooses this register, and hand-written MIR often starts after that pass.
fn for_exec_copy(stage: &Stage, everywhere: bool) -> Option<Supply<'_>> {
    stage.failure.as_ref().filter(|failure| failure.error.code == Some("no-exec-copy"))?;
    let register = |func: &Function| {
        highest_sgprs(func.info(), if func.st().is_wave32() { class::SGPR_32 } else { class::SGPR_64 })
    };
    let (failed, later) = stage.module.functions[stage.failed_function()?..].split_first()?;
    let alike = later.iter().filter(|func| everywhere && func.info().sgpr_for_exec_copy.is_none());
    let functions = std::iter::once(failed).chain(alike.filter(|func| register(func) == register(failed))).collect();
    let (key, value) = ("sgprForEXECCopy", format!("${}", facts().reg_name(register(failed))));
    Some(Supply { key, unset: format!("{key}: ''"), set: format!("{key}: {value}"), value, functions })
}

impl Supply<'_> {
    fn apply(&self, stage: &Stage) -> Option<(Input, Message)> {
        let Supply { key, value, .. } = self;
        let text = &stage.input.text;
        let (mut edits, mut adds_lines) = (Vec::new(), false);
        for func in &self.functions {
            let document = document_around(text, func.span.start as usize);
            let at =
                |offset: usize, length: usize| Span::new(document.start + offset, document.start + offset + length);
            let own = &text[document.clone()];
            edits.extend(own.match_indices(&self.unset).map(|(offset, old)| (at(offset, old.len()), self.set.clone())));
            if !own.contains(&format!("{key}:")) {
                let (offset, lines) = new_key(own, &format!("{key}: '{value}'"))?;
                edits.push((at(offset, 0), lines));
                adds_lines = true;
            }
        }
        if edits.is_empty() {
            return None;
        }
        let mut input = stage.input.clone();
        input.edit(edits, if adds_lines { None } else { self.filter(stage.module.functions.len()) });
        let names = names(&self.functions);
        Some((input, Message::note(format!("Supplied {key}: '{value}' for {names}, without which llc fails."))))
    }

    /// A `sed` command that makes the same edits, if the functions' names are simple enough for one.
    fn filter(&self, total: usize) -> Option<String> {
        let replace = format!("s/{}/{}/g", self.unset.replace('$', "\\$").replace('\'', "."), self.set);
        if self.functions.len() == total {
            return Some(format!("sed {}", shell::quote(&replace)));
        }
        let is_simple = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let names: Vec<_> = self.functions.iter().map(|func| func.name.as_str()).collect();
        let script = format!("/^name: *({}) *$/,/^---/{replace}", names.join("|"));
        names.iter().all(is_simple).then(|| format!("sed -E {}", shell::quote(&script)))
    }
}

/// The YAML document that holds `offset`.
fn document_around(text: &str, offset: usize) -> std::ops::Range<usize> {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.rfind("\n---").map_or(0, |at| at + 1)..after.find("\n---").map_or(text.len(), |at| before.len() + at + 1)
}

/// Where in a document to add an entry of `machineFunctionInfo`, and the text that does.
fn new_key(document: &str, entry: &str) -> Option<(usize, String)> {
    const SECTION: &str = "\nmachineFunctionInfo:";
    let Some(section) = document.find(SECTION).map(|at| at + SECTION.len()) else {
        return Some((document.find("\nbody:")?, format!("{SECTION}\n  {entry}")));
    };
    let rest = &document[section..];
    if let Some(inside) = rest.trim_start().strip_prefix('{') {
        return Some((document.len() - inside.len(), format!(" {entry},")));
    }
    let first_key = rest.lines().skip(1).find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let indent = first_key.map(|line| line.len() - line.trim_start().len()).filter(|&indent| indent > 0).unwrap_or(2);
    Some((section + rest.find('\n')?, format!("\n{}{entry}", " ".repeat(indent))))
}

/// llc prints this slot by its number and reads it by its position, and the two differ once slots have been removed.
fn drop_emergency_slot(stage: &Stage) -> Option<(Input, Message)> {
    const KEY: &str = "  scavengeFI:";
    let text = &stage.input.text;
    let at = stage.failure.as_ref().filter(|_| !stage.loaded)?.error.span?.start as usize;
    text.get(..at)?.rsplit('\n').next().filter(|line| line.starts_with(KEY))?;
    let line_at =
        |start: usize| Span::new(start, text[start + 1..].find('\n').map_or(text.len(), |end| start + 1 + end));
    let edits = text.match_indices(&format!("\n{KEY}")).map(|(start, _)| (line_at(start), String::new())).collect();
    let mut input = stage.input.clone();
    input.edit(edits, Some(format!("sed '/^{KEY}/d'")));
    Some((input, Message::note("Left out scavengeFI, which llc prints after prologepilog and cannot read back.")))
}

/// Optimised code has these until `stack-coloring`, which the `-O0` steps do not include.
fn drop_lifetime_markers(stage: &Stage) -> Option<(Input, Message)> {
    stage.failure.as_ref().filter(|failure| failure.error.code == Some("lifetime-marker"))?;
    let (mut edits, mut start) = (Vec::new(), 0);
    for line in stage.input.text.split_inclusive('\n') {
        if line.trim_start_matches(' ').starts_with("LIFETIME_") {
            edits.push((Span::new(start, start + line.len()), String::new()));
        }
        start += line.len();
    }
    edits.first()?;
    let mut input = stage.input.clone();
    input.edit(edits, Some("sed '/^ *LIFETIME_/d'".to_owned()));
    Some((input, Message::note("Left out LIFETIME_START and LIFETIME_END, on which llc crashes at -O0.")))
}

fn add_live_ins(stage: &Stage) -> Option<(Input, Message)> {
    let error = &stage.failure.as_ref()?.error;
    let func = &stage.module.functions[stage.failed_function()?];
    if stage.loaded || error.code != Some("missing-live-in") {
        return None;
    }
    let (mut edits, mut added): (Vec<Edit>, BTreeSet<Reg>) = Default::default();
    let list =
        |regs: &BTreeSet<Reg>| regs.iter().map(|&reg| func.show_reg(reg).to_string()).collect::<Vec<_>>().join(", ");
    for (block, regs) in missing_live_ins(func).into_iter().filter(|missing| !missing.1.is_empty()) {
        let label = func[block].span?.start as usize;
        let text = &stage.input.text;
        let indent = label - text.get(..label)?.rfind('\n')? - 1;
        let end = label + text[label..].find('\n')?;
        edits.push((Span::new(end, end), format!("\n{}  liveins: {}", " ".repeat(indent), list(&regs))));
        added.extend(regs);
    }
    let mut input = stage.input.clone();
    input.edit(edits, None);
    let note = format!("Added {} to the live-ins in {}, without which llc refuses the input.", list(&added), func.name);
    (!added.is_empty()).then(|| (input, Message::note(note)))
}

/// For each block, the physical registers that are read in it or beyond, and neither written before nor listed.
fn missing_live_ins(func: &Function) -> Vec<(Block, BTreeSet<Reg>)> {
    let mut missing: Vec<(Block, BTreeSet<Reg>)> = func.blocks().map(|block| (block, BTreeSet::new())).collect();
    let positions: std::collections::BTreeMap<Block, usize> = func.blocks().zip(0..).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for at in (0..missing.len()).rev() {
            let block = missing[at].0;
            let mut known: BTreeSet<_> =
                func[block].live_ins.iter().flat_map(|live| func.facts.units(live.reg)).collect();
            let mut needed = BTreeSet::new();
            let mut read = |reg: Reg, known: &BTreeSet<_>| {
                if !func.is_reserved(reg) && !func.facts.units(reg).any(|unit| known.contains(&unit)) {
                    needed.insert(reg);
                }
            };
            for data in func.all_insts(block).map(|inst| &func[inst]) {
                let uses = data.uses().filter(|used| used.is_phys() && used.reads() && !used.is_debug());
                uses.for_each(|used| read(used.reg(), &known));
                known.extend(data.defs().filter(|def| def.is_phys()).flat_map(|def| func.facts.units(def.reg())));
            }
            let beyond =
                func[block].succs().iter().filter_map(|next| positions.get(next)).flat_map(|&next| &missing[next].1);
            beyond.for_each(|&reg| read(reg, &known));
            changed |= needed != missing[at].1;
            missing[at].1 = needed;
        }
    }
    missing
}

/// Makes the functions' attributes agree with the CPU that the user picked, since they beat `-mcpu`.
pub(super) fn retarget(input: &mut Input, cpu: &str) -> Option<Message> {
    let (mut edits, mut old_cpu, mut offset) = (Vec::new(), None, 0);
    let wanted = format!("\"target-cpu\"=\"{cpu}\"");
    for line in input.text.split_inclusive('\n') {
        let attribute = |key: &str| {
            let start = line.find(key)?;
            Some(start..start + key.len() + line[start + key.len()..].find('"')? + 1)
        };
        if let Some(found) = attribute("\"target-cpu\"=\"").filter(|_| !line.contains(&wanted)) {
            let span = |within: std::ops::Range<usize>| Span::new(offset + within.start, offset + within.end);
            old_cpu = line[found.clone()].split('"').nth(3);
            edits.push((span(found), wanted.clone()));
            edits.extend(attribute(" \"target-features\"=\"").map(|features| (span(features), String::new())));
        }
        offset += line.len();
    }
    let features = if edits.iter().any(|edit| edit.1.is_empty()) { ", and dropped its target-features" } else { "" };
    let note = Message::note(format!("Changed the attribute target-cpu from {} to {cpu}{features}.", old_cpu?));
    let script =
        format!(r#"/"target-cpu"=/{{/{wanted}/!s/ "target-features"="[^"]*"//;s/"target-cpu"="[^"]*"/{wanted}/;}}"#);
    input.edit(edits, Some(format!("sed {}", shell::quote(&script))));
    Some(note.with_help("In llc, that attribute beats -mcpu."))
}
