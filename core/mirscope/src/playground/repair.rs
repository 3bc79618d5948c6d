//! Supplies what llc needs and has one sensible answer. Each repair is an edit of the text that llc reads.

use std::collections::BTreeSet;

use amdgpu::prelude::{Block, Function, GcnFunction, Reg, reg};
use api::Message;
use mir::Span;

use super::input::{Edit, Input};
use super::stage::{Interest, Stage};
use crate::shell;

/// One for each kind of repair, and a few more for passes that fail one function at a time.
const MAX_ROUNDS: usize = 8;
/// From this round on, a repair is made in every function and not only in the one that failed.
const EVERYWHERE_FROM: usize = 4;

/// A register that `machineFunctionInfo` must name, and the placeholder that stands for it until then.
struct Placeholder {
    key: &'static str,
    reg: Reg,
    name: &'static str,
    /// The calling convention's register.
    value: &'static str,
}

const PLACEHOLDERS: [Placeholder; 3] = [
    Placeholder { key: "stackPtrOffsetReg", reg: reg::SP_REG, name: "$sp_reg", value: "$sgpr32" },
    Placeholder { key: "frameOffsetReg", reg: reg::FP_REG, name: "$fp_reg", value: "$sgpr33" },
    Placeholder {
        key: "scratchRSrcReg",
        reg: reg::PRIVATE_RSRC_REG,
        name: "$private_rsrc_reg",
        value: "$sgpr0_sgpr1_sgpr2_sgpr3",
    },
];

/// Runs llc, and again after each repair for as long as there is one. Adds a note for each.
pub(super) fn run(input: Input, args: Vec<String>, interest: Interest, notes: &mut Vec<Message>) -> Stage {
    let mut stage = Stage::run(input, args, interest);
    for round in 0..MAX_ROUNDS {
        let repair = supply_register(&stage, round >= EVERYWHERE_FROM).or_else(|| add_live_ins(&stage));
        let Some((input, note)) = repair else { break };
        let repaired = Stage::run(input, stage.args.clone(), interest);
        if !repaired.loaded
            && repaired.failure.as_ref().map(|it| &it.function) == stage.failure.as_ref().map(|it| &it.function)
        {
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

fn supply_register(stage: &Stage, everywhere: bool) -> Option<(Input, Message)> {
    let failure = stage.failure.as_ref()?;
    let named = PLACEHOLDERS
        .iter()
        .find(|it| failure.error.message.contains(it.name) || failure.error.message.contains(it.key));
    let placeholder = match failure.error.code? {
        "no-stack-pointer" => named.unwrap_or(&PLACEHOLDERS[0]),
        "no-scratch-rsrc" => &PLACEHOLDERS[2],
        _ => return None,
    };
    let lacks = |func: &Function| {
        let info = func.info();
        [info.stack_pointer, info.frame_pointer, info.scratch_rsrc].contains(&placeholder.reg)
    };
    let is_mentioned = |func: &Function| func.all_mentions(placeholder.reg).next().is_some();
    let has_failed = |func: &Function| everywhere || failure.function.as_ref() == Some(&func.name);
    let needy = stage.module.functions.iter().filter(|func| is_mentioned(func) || (has_failed(func) && lacks(func)));
    let needy: Vec<&Function> = needy.collect();

    let text = &stage.input.text;
    let (mut edits, mut adds_lines) = (Vec::new(), false);
    for func in &needy {
        let document = document_around(text, func.span.start as usize);
        let at = |offset: usize, length: usize| Span::new(document.start + offset, document.start + offset + length);
        let own = &text[document.clone()];
        edits.extend(
            own.match_indices(placeholder.name)
                .map(|(offset, old)| (at(offset, old.len()), placeholder.value.to_owned())),
        );
        if !own.contains(&format!("{}:", placeholder.key)) {
            let (offset, lines) = new_key(own, placeholder)?;
            edits.push((at(offset, 0), lines));
            adds_lines = true;
        }
    }
    if edits.is_empty() {
        return None;
    }
    let mut input = stage.input.clone();
    input.edit(edits, if adds_lines { None } else { substitution(&needy, stage.module.functions.len(), placeholder) });
    let Placeholder { key, value, .. } = placeholder;
    Some((input, Message::note(format!("Supplied {key}: '{value}' for {}, without which llc fails.", names(&needy)))))
}

/// The YAML document that holds `offset`.
fn document_around(text: &str, offset: usize) -> std::ops::Range<usize> {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.rfind("\n---").map_or(0, |at| at + 1)..after.find("\n---").map_or(text.len(), |at| before.len() + at + 1)
}

/// Where in a document to add the placeholder's key, and the text that does.
fn new_key(document: &str, placeholder: &Placeholder) -> Option<(usize, String)> {
    const SECTION: &str = "\nmachineFunctionInfo:";
    let entry = format!("{}: '{}'", placeholder.key, placeholder.value);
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

/// A `sed` command that replaces the placeholder in these functions, if their names are simple enough for one.
fn substitution(functions: &[&Function], total: usize, placeholder: &Placeholder) -> Option<String> {
    let replace = format!("s/\\{}/{}/g", placeholder.name, placeholder.value);
    if functions.len() == total {
        return Some(format!("sed {}", shell::quote(&replace)));
    }
    let is_simple = |func: &&Function| func.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let names: Vec<_> = functions.iter().map(|func| func.name.as_str()).collect();
    let script = format!("/^name: *({}) *$/,/^---/{replace}", names.join("|"));
    functions.iter().all(is_simple).then(|| format!("sed -E {}", shell::quote(&script)))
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
