//! Supplies what llc needs and has one sensible answer. Each repair is a rewrite of the text that llc reads.

use std::collections::BTreeSet;

use amdgpu::Fault;
use amdgpu::prelude::{Block, Function, GcnFunction, Reg, class, facts, reg};
use amdgpu::regs::highest_sgprs;
use api::Message;
use codegen::verifier::{self, Reports};
use llc::Command;
use mir::{ErrorKind, Gather, parse};

use super::input::Input;
use super::newer;
use super::rewrite::{Piece, Rewrite, Rule};
use super::search::lines_with;
use super::stage::{Interest, Stage};

/// One for each kind of repair, and a few more for passes that fail one function at a time.
const MAX_ROUNDS: usize = 16;
/// From this round on, a repair is made in every function and not only in the one that failed.
const EVERYWHERE_FROM: usize = 4;
/// A function that lacks live-ins in more blocks is left to its error.
const MAX_MENDED_BLOCKS: usize = 500;

/// The registers that `machineFunctionInfo` must name: the key, the placeholder that stands in until then, and the
/// calling convention's register.
const PLACEHOLDERS: [(&str, Reg, Reg); 3] = [
    ("stackPtrOffsetReg", reg::SP_REG, reg::SGPR32),
    ("frameOffsetReg", reg::FP_REG, reg::SGPR33),
    ("scratchRSrcReg", reg::PRIVATE_RSRC_REG, reg::SGPR0_SGPR1_SGPR2_SGPR3),
];

struct Repair {
    rewrite: Rewrite,
    note: String,
}

/// Runs llc, and again after each repair for as long as there is one. Adds a note for each.
pub(super) fn run(input: Input, command: Command, interest: Interest, notes: &mut Vec<Message>) -> Stage {
    let mut stage = Stage::run(input, command, interest);
    for round in 0..MAX_ROUNDS {
        let Some(Repair { rewrite, note }) = for_failure(&stage, round >= EVERYWHERE_FROM) else { break };
        let Some(input) = stage.input.rewritten(rewrite) else { break };
        let repaired = Stage::run(input, stage.command.clone(), interest);
        // A live-in that does not mend its function was not what was missing.
        if lacks_live_in(&stage) && !repaired.loaded && repaired.failed_function() == stage.failed_function() {
            break;
        }
        notes.push(Message::note(note));
        stage = repaired;
    }
    stage
}

fn for_failure(stage: &Stage, everywhere: bool) -> Option<Repair> {
    let error = &stage.failure.as_ref()?.error;
    let repair = |rewrite, note: &str| Some(Repair { rewrite, note: note.to_owned() });
    match (error.cause::<Fault>(), error.cause::<parse::Fault>()) {
        (_, Some(parse::Fault::StandInForImplicit)) => {
            repair(for_wave32(), "llc cannot read its own `implicit $vcc_lo`, so the command rewrites it.")
        }
        (_, Some(parse::Fault::ForeignInfoKey)) => {
            let (rewrite, note) = newer::without_info_key(&stage.input.text, error.span?)?;
            Some(Repair { rewrite, note })
        }
        (_, Some(parse::Fault::ForeignImmediate)) => {
            let (rewrite, note) = newer::with_numbered_waits(&stage.input.text, stage.command.cpu.as_deref())?;
            Some(Repair { rewrite, note })
        }
        (Some(Fault::NoExecCopy), _) => supply_exec_copy(stage, everywhere),
        // llc prints this slot by its number and reads it by its position, which differ once slots have been removed.
        (Some(Fault::EmergencySlot), _) => repair(
            Rewrite::everywhere([Rule::delete("scavengeFI:")]),
            "Left out scavengeFI, which llc prints after prologepilog and cannot read back.",
        ),
        // Optimised code has these until `stack-coloring`, which the `-O0` steps do not include.
        (Some(Fault::LifetimeMarker), _) => repair(
            Rewrite::everywhere([Rule::delete("LIFETIME_")]),
            "Left out LIFETIME_START and LIFETIME_END, on which llc crashes at -O0.",
        ),
        _ => supply_stack_register(stage).or_else(|| add_live_ins(stage)),
    }
}

/// Makes llc's wave32 output readable to llc.
pub(super) fn for_wave32() -> Rewrite {
    let rule = Rule::substitute(
        "$vcc_lo",
        r"(implicit(-def)? ([a-z]+ )*\$vcc)_lo([^_]|$)",
        vec![Piece::Group(1), Piece::Group(4)],
    );
    Rewrite::everywhere([rule.unless("INLINEASM")])
}

fn names(functions: &[&Function]) -> String {
    match functions {
        [first, second, _, ..] => format!("{}, {} and {} more", first.name, second.name, functions.len() - 2),
        _ => functions.iter().map(|func| func.name.as_str()).collect::<Vec<_>>().join(" and "),
    }
}

/// The line of `text` that holds `offset`.
fn line_at(text: &str, offset: u32) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(offset as usize));
    &text[before.rfind('\n').map_or(0, |at| at + 1)..before.len() + after.find('\n').unwrap_or(after.len())]
}

fn supply_stack_register(stage: &Stage) -> Option<Repair> {
    let failure = stage.failure.as_ref()?;
    let functions = &stage.module.functions;
    let is_reported = |placeholder: Reg| {
        let (Some(reports), Some(at)) = (failure.error.cause::<Reports>(), stage.failed_function()) else {
            return false;
        };
        let mut operands =
            reports.0.iter().filter_map(|report| report.inst).flat_map(|inst| functions[at][inst].operands());
        operands.any(|operand| operand.as_reg() == Some(placeholder))
    };
    let is_in_printer =
        stage.loaded && failure.pass.is_none() && matches!(failure.error.kind, ErrorKind::Input | ErrorKind::Crash);
    PLACEHOLDERS.iter().filter(|entry| is_in_printer || is_reported(entry.1)).find_map(
        |&(key, placeholder, register)| {
            let [unset, value] = [placeholder, register].map(|reg| format!("${}", facts().reg_name(reg)));
            let users: Vec<_> = functions.iter().filter(|func| func.is_mentioned(placeholder)).collect();
            supply(stage, &users, key, &value, Rule::replace(&unset, &value))
        },
    )
}

/// `finalize-isel` chooses this register, and hand-written MIR often starts after that pass.
fn supply_exec_copy(stage: &Stage, everywhere: bool) -> Option<Repair> {
    const KEY: &str = "sgprForEXECCopy";
    let register = |func: &Function| {
        highest_sgprs(func.info(), if func.st().is_wave32() { class::SGPR_32 } else { class::SGPR_64 })
    };
    let (failed, later) = stage.module.functions[stage.failed_function()?..].split_first()?;
    let alike = later.iter().filter(|func| everywhere && func.info().sgpr_for_exec_copy.is_none());
    let functions: Vec<_> =
        [failed].into_iter().chain(alike.filter(|func| register(func) == register(failed))).collect();
    let value = format!("${}", facts().reg_name(register(failed)));
    supply(stage, &functions, KEY, &value, Rule::replace(&format!("{KEY}: ''"), &format!("{KEY}: {value}")))
}

/// Gives `key` of `machineFunctionInfo` a value: by `update`, and by a new line where the key is missing.
fn supply(stage: &Stage, functions: &[&Function], key: &str, value: &str, update: Rule) -> Option<Repair> {
    functions.first()?;
    let text = &stage.input.text;
    let document = |func: &Function| {
        let rest = &text[text.floor_char_boundary(func.span.start as usize)..];
        rest.split("\n---").next().unwrap_or(rest)
    };
    let has_key = |func: &Function| document(func).contains(&format!("{key}:"));
    let mut rewrite = Rewrite::default();
    if functions.len() == stage.module.functions.len() && functions.iter().all(|func| has_key(func)) {
        rewrite = Rewrite::everywhere([update]);
    } else {
        for func in functions {
            let name_line = line_at(text, func.span.start);
            if has_key(func) || document(func).contains(update.needle()) {
                rewrite.add(update.clone(), name_line);
            }
            if !has_key(func) {
                rewrite.add(new_key(document(func), &format!("{key}: {value}")), name_line);
            }
        }
    }
    Some(Repair {
        rewrite,
        note: format!("Supplied {key}: '{value}' for {}, without which llc fails.", names(functions)),
    })
}

/// The rule that adds an entry to a document's `machineFunctionInfo`.
fn new_key(document: &str, entry: &str) -> Rule {
    const SECTION: &str = "machineFunctionInfo:";
    let Some((_, rest)) = document.split_once(&format!("\n{SECTION}")) else {
        return Rule::add_above("body:", &format!("{SECTION}\n  {entry}"));
    };
    if rest.trim_start().starts_with('{') {
        let pattern = format!(r"^({SECTION})? *\{{");
        return Rule::substitute("{", &pattern, vec![Piece::Group(0), Piece::Text(format!(" {entry},"))]);
    }
    let first_key = rest.lines().skip(1).find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let indent = first_key.map(|line| line.len() - line.trim_start().len()).filter(|&indent| indent > 0).unwrap_or(2);
    Rule::add_below(SECTION, &format!("{}{entry}", " ".repeat(indent)))
}

fn lacks_live_in(stage: &Stage) -> bool {
    let reports = stage.failure.as_ref().and_then(|failure| failure.error.cause::<Reports>());
    !stage.loaded && reports.is_some_and(Reports::lacks_live_in)
}

/// Mends the function that the verifier refused, and the later ones that it would refuse for the same cause.
fn add_live_ins(stage: &Stage) -> Option<Repair> {
    if !lacks_live_in(stage) {
        return None;
    }
    let mut cx = amdgpu_passes::new_context();
    let is_refused = |func: &&Function| {
        verifier::verify(func, &mut cx).is_err_and(|error| error.cause::<Reports>().is_some_and(Reports::lacks_live_in))
    };
    let functions: Vec<&Function> =
        stage.module.functions[stage.failed_function()?..].iter().filter(is_refused).collect();
    let list = |regs: &BTreeSet<Reg>| {
        regs.iter().map(|&reg| format!("${}", facts().reg_name(reg))).collect::<Vec<_>>().join(", ")
    };

    let text = &stage.input.text;
    let mut rewrite = Rewrite::default();
    let mut added = BTreeSet::new();
    for func in &functions {
        let blocks = missing_live_ins(func).into_iter().filter(|missing| !missing.1.is_empty());
        for (block, regs) in blocks.take(MAX_MENDED_BLOCKS) {
            let label = line_at(text, func[block].span?.start);
            let indent = &label[..label.len() - label.trim_start().len()];
            let rule = Rule::add_below(label, &format!("{indent}  liveins: {}", list(&regs)));
            rewrite.add(rule, line_at(text, func.span.start));
            added.extend(regs);
        }
    }
    let note = format!(
        "Added {} to the live-ins in {}, without which llc refuses the input.",
        list(&added),
        names(&functions)
    );
    Some(Repair { rewrite, note })
}

/// For each block, the physical registers that are read in it or beyond, and neither written before nor listed.
fn missing_live_ins(func: &Function) -> Vec<(Block, BTreeSet<Reg>)> {
    let mut missing: Vec<(Block, BTreeSet<Reg>)> = func.blocks().map(|block| (block, BTreeSet::new())).collect();
    let positions: std::collections::BTreeMap<Block, usize> = func.blocks().zip(0..).gather();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for at in (0..missing.len()).rev() {
            let block = missing[at].0;
            let mut known: BTreeSet<_> =
                func[block].live_ins.iter().flat_map(|live| func.facts.units(live.reg)).gather();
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
pub(super) fn retarget(input: &Input, cpu: &str) -> Option<(Input, Message)> {
    const KEY: &str = "\"target-cpu\"=\"";
    const FEATURES: &str = " \"target-features\"=\"";
    let wanted = format!("{KEY}{cpu}\"");
    let mut others = lines_with(&input.text, KEY).map(|(_, line)| line).filter(|line| !line.contains(&wanted));
    let old_cpu = others.clone().next()?.split_once(KEY)?.1.split('"').next()?;
    let has_features = others.any(|line| line.contains(FEATURES));

    // Only a line with both attributes loses its features. They may stand in either order.
    let kept = || vec![Piece::Group(1), Piece::Group(2)];
    let drop_features = [format!("({KEY}.*){FEATURES}[^\"]*\"(.*)"), format!("(.*){FEATURES}[^\"]*\"(.*{KEY})")];
    let drop_features = drop_features.iter().map(|pattern| Rule::substitute(FEATURES, pattern, kept()).unless(&wanted));
    let set_cpu = Rule::substitute(KEY, &format!("{KEY}[^\"]*\""), vec![Piece::Text(wanted.clone())]);
    let rewrite = Rewrite::everywhere(drop_features.filter(|_| has_features).chain([set_cpu]));

    let features = if has_features { ", and dropped its target-features" } else { "" };
    let note = Message::note(format!("Changed the attribute target-cpu from {old_cpu} to {cpu}{features}."));
    Some((input.rewritten(rewrite)?, note.with_help("In llc, that attribute beats -mcpu.")))
}
