//! Bundles runs of like memory instructions, so that the scheduler after allocation keeps them together.
//!
//! ```text
//! $vgpr0 = GLOBAL_LOAD_DWORD ...    =>    BUNDLE { $vgpr0 = GLOBAL_LOAD_DWORD ...
//! $vgpr1 = GLOBAL_LOAD_DWORD ...                   $vgpr1 = GLOBAL_LOAD_DWORD ... }
//! ```

use codegen::analysis::LiveUnits;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-post-ra-bundler",
    title: "SI post-RA bundler",
    sentence: "Bundles neighbouring memory instructions of one kind, so that scheduling keeps the clause.",
    group: Group::Late,
    optional: true,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let mut uncovered = Vec::new();
    for block in func.block_list() {
        // The user is arranging this block by hand.
        if func.all_insts(block).any(|inst| matches!(func[inst].opcode(), op::SCHED_GROUP_BARRIER | op::IGLP_OPT)) {
            continue;
        }
        let mut next = func.first_inst(block);
        while let Some(first) = next {
            let last = end_of_clause(func, first);
            if last != first {
                drop_kills_after(func, first, last, &mut uncovered);
                let header = func.make_bundle(first, func.just_after(last));
                func.did(&[header], || "Keeps these accesses together as one clause.".into());
            }
            next = func.next_any(last);
        }
    }
    Ok(())
}

/// What the members of a clause have in common.
fn kind(data: &InstData) -> Option<(Family, bool, bool)> {
    let images = Family::MIMG | Family::VIMAGE | Family::VSAMPLE;
    let family = data.family() & (Family::MUBUF | Family::MTBUF | Family::SMRD | Family::DS | Family::FLAT | images);
    (!family.is_empty() && data.may_load_or_store() && !data.is_bundled())
        .then(|| (family, data.may_load(), data.may_store()))
}

fn end_of_clause(func: &Function, first: Inst) -> Inst {
    let Some(common) = kind(&func[first]) else { return first };
    let (mut last, mut results) = (first, Vec::new());
    for inst in func.all_insts_between(first, func.end(func.block_of(first))) {
        let data = &func[inst];
        let touches = |result: Reg| data.explicit().iter().any(|it| it.is_reg() && facts().overlap(it.reg(), result));
        if kind(data) != Some(common) {
            if !data.is_meta() || data.opcode() == op::SCHED_BARRIER {
                break;
            }
        } else if let Some(&(_, load)) = results.iter().find(|&&(result, _)| data.may_load() && touches(result)) {
            func.declined(&[inst, load], || {
                "Ends the clause: this load uses a register that an earlier one fills.".into()
            });
            break;
        } else {
            results.extend(data.explicit_defs().first().map(|result| (result.reg(), inst)));
            last = inst;
        }
    }
    last
}

/// Removes the `KILL`s that only kept the clause's inputs from being reused within it. As in llc, the units that made
/// one stay count against the first `KILL` of the next clause too.
fn drop_kills_after(func: &mut Function, first: Inst, last: Inst, uncovered: &mut Vec<mir::RegUnit>) {
    fn reads(data: &InstData) -> impl Iterator<Item = Reg> {
        data.operands().iter().filter(|it| !data.is_debug() && it.is_phys() && it.reads()).map(|it| it.reg())
    }
    let following_kill = |func: &Function| func.next_any(last).filter(|&inst| func[inst].is_kill());
    if following_kill(func).is_none() {
        return;
    }
    let mut inputs = LiveUnits::new(func);
    func.all_insts_between(first, func.just_after(last))
        .flat_map(|it| reads(&func[it]))
        .for_each(|reg| inputs.add(reg));
    while let Some(kill) = following_kill(func) {
        uncovered.extend(reads(&func[kill]).flat_map(|reg| facts().units(reg)));
        uncovered.retain(|&unit| !inputs.contains(unit));
        if !uncovered.is_empty() {
            break;
        }
        func.erase(kill);
    }
}
