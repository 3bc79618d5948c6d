//! Separates instructions that the hardware would run wrongly if they came too close together.
//!
//! ```text
//! $sgpr0 = V_READFIRSTLANE_B32 $vgpr0           $sgpr0 = V_READFIRSTLANE_B32 $vgpr0
//!                                         =>    S_NOP 4
//! $vgpr1 = BUFFER_LOAD_DWORD ..., $sgpr0        $vgpr1 = BUFFER_LOAD_DWORD ..., $sgpr0
//! ```

mod distances;
mod matrix;
mod recognizer;
mod search;
mod separators;

pub use self::recognizer::{Hazards, Stall};
pub use self::search::wait_states;
use self::separators::Rule;
use super::waits::counts::Dependency;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "post-RA-hazard-rec",
    title: "Post RA hazard recognizer",
    sentence: "Inserts S_NOP and other separators between instructions that the hardware cannot run close together.",
    group: Group::Late,
    flags: &[PADDING.spec, matrix::PADDING_RATIO.spec],
    run,
    ..Pass::BASE
};

const PADDING: Flag<u32> =
    Flag::count("amdgpu-snop-padding", 0, "Puts this many wait states before every instruction.");
const MOST_PADDING: u32 = 1024;
const LONGEST_NOP_IN_BUNDLE: u32 = 8;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let padding = padding(func)?;
    let (mut hazards, rules) = (Hazards::new(func), separators::rules_for(func));
    let longest_nop = 1 << func.st().nop_bits();
    for inst in func.body().collect::<Vec<_>>() {
        let stall = hazards.stall_in_place(func, inst);
        let states = stall.map_or(0, |stall| stall.missing).max(padding);
        separate(func, inst, &rules);
        insert_nops(func, inst, states, longest_nop, stall);
        (0..states).for_each(|_| hazards.idle());
        if !func[inst].is_bundle() {
            hazards.issue(func, inst);
            continue;
        }
        for member in func.bundle(inst).skip(1).collect::<Vec<_>>() {
            let stall = hazards.stall_in_place(func, member);
            let states = stall.map_or(0, |stall| stall.missing);
            separate(func, member, &rules);
            insert_nops(func, member, states, LONGEST_NOP_IN_BUNDLE, stall);
            hazards.issue_member(member, states);
        }
    }
    Ok(())
}

/// The wait states asked for before every instruction. Also refuses the hazards of other CPUs.
fn padding(func: &Function) -> Result<u32> {
    let foreign = [Feature::ValuTransUseHazard, Feature::RequiredExportPriority];
    if let Some(feature) = foreign.into_iter().find(|&feature| func.st().has(feature)) {
        return Err(Error::unsupported(format_args!("the feature {}", feature.name())));
    }
    match func.options.get(PADDING) {
        states @ 0..=MOST_PADDING => Ok(states),
        _ => Err(Error::unsupported(format_args!("-{} above {MOST_PADDING}", PADDING.name()))),
    }
}

fn separate(func: &mut Function, inst: Inst, rules: &[&Rule]) {
    for rule in rules {
        if let Some(cause) = (rule.cause)(func, inst) {
            let new = func.emit_for(inst, (rule.separator)(func, inst));
            func.did(&[new, cause, inst], || {
                format!("Separates {} from {}: {}.", func[inst].name(), func[cause].name(), rule.text)
            });
        }
    }
    if func[inst].opcode() == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 && func.st().is_gfx12_plus() {
        for at in [func.before(inst), func.just_after(inst)] {
            let new = func.emit(at, Dependency::MEMORY_SOURCES.drain(&func.st()).derived_from(inst));
            func.did(&[new, inst], || "This arrival at a barrier must not overlap other memory instructions.".into());
        }
    }
    if func[inst].is_lds_direct() && func.st().has_lds_direct() {
        separators::guard_direct_load(func, inst);
    }
}

fn insert_nops(func: &mut Function, inst: Inst, mut states: u32, longest: u32, stall: Option<Stall>) {
    while states > 0 {
        let (length, loc) = (states.min(longest), func.loc_at(func.before(inst)));
        let nop = func.emit(inst, build(op::S_NOP).imm(i64::from(length) - 1).because_of(inst).loc(loc));
        states -= length;
        let Some(Stall { missing, required, cause, rule }) = stall else { continue };
        func.did(&[nop, cause, inst], || {
            let (first, second, unit) =
                (func[cause].name(), func[inst].name(), if required == 1 { "state" } else { "states" });
            format!("{second} needs {required} wait {unit} after {first} and had {}: {rule}.", required - missing)
        });
    }
}
