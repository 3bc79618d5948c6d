//! `si-lower-control-flow`: turns the pseudo instructions for divergent branches and loops into arithmetic on EXEC.
//!
//! ```text
//! %1 = SI_IF %0, %bb.2   =>   %1 = COPY $exec;  %2 = S_AND_B64 %1, %0;  $exec = S_MOV_B64_term %2
//!                             S_CBRANCH_EXECZ %bb.2
//! SI_END_CF %1           =>   $exec = S_OR_B64 $exec, %1
//! ```
//!
//! Each pseudo has a [`Recipe`], which one routine follows. Two kinds of waste are then removed: a mask that is applied
//! twice, and a restore of EXEC that the next one makes needless.

mod recipes;
mod repeats;
mod restores;

use codegen::edges::split_after;
use codegen::liveness::{LIVE_INTERVALS, LIVE_VARIABLES, LiveVariables, Liveness, SLOT_INDEXES};

use self::recipes::{Kills, Place, Recipe, Slotting};
use self::restores::Restores;
use crate::prelude::*;

const MERGE_ENDS: Flag<bool> =
    Flag::switch("amdgpu-remove-redundant-endcf", true, "Restores EXEC once where nested branches end together.");

pub static PASS: Pass = Pass {
    name: "si-lower-control-flow",
    title: "SI Lower control flow pseudo instructions",
    sentence: "Turns SI_IF, SI_ELSE, SI_LOOP and SI_END_CF into operations on the EXEC mask.",
    group: Group::RegAlloc,
    uses: &[&LIVE_INTERVALS],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &SLOT_INDEXES, &LIVE_INTERVALS]),
    flags: &[MERGE_ENDS.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    use op::*;
    let is_pseudo = |&inst: &Inst| {
        matches!(func[inst].opcode(), SI_IF | SI_ELSE | SI_IF_BREAK | SI_LOOP | SI_WATERFALL_LOOP | SI_END_CF)
    };
    let pseudos: Vec<Inst> = func.body().filter(is_pseudo).collect();
    if pseudos.is_empty() {
        return Ok(());
    }
    let kills = Kills::new(func);
    Liveness::with(cx, |liveness, _| {
        let (mut restores, mut stale) = (Restores::default(), Vec::new());
        for pseudo in pseudos {
            let (block, prev) = (func.block_of(pseudo), func.prev(pseudo));
            if func[pseudo].opcode() == SI_WATERFALL_LOOP {
                func.set_opcode(pseudo, S_CBRANCH_EXECNZ);
            } else {
                let mut recipe = Recipe::of(func, pseudo, &kills);
                stale.append(&mut recipe.stale);
                restores.whole_masks.extend(recipe.whole_mask);
                restores.insts.extend(follow(func, liveness, pseudo, recipe));
            }
            repeats::drop_from(func, liveness, prev.map_or(func.start(block), |prev| func.before(prev)));
        }
        if func.options.level > 0 && func.options.get(MERGE_ENDS) {
            restores.merge(func, liveness);
        }
        if let Some(live) = &mut liveness.intervals {
            [reg::EXEC, reg::SCC].into_iter().for_each(|reg| live.forget_phys(func, reg));
            stale.into_iter().filter(|reg| reg.is_virt()).for_each(|reg| _ = live.recompute(func, reg));
        }
    });
    Ok(())
}

/// Replaces `pseudo` by the steps of its recipe. Returns the step that restores EXEC, if there is one.
fn follow(func: &mut Function, liveness: &mut Liveness, pseudo: Inst, recipe: Recipe) -> Option<Inst> {
    let (block, mut made) = (func.block_of(pseudo), Vec::new());
    for step in recipe.steps {
        let pos = match step.place {
            Place::Top => func.start(block),
            Place::Here => func.before(pseudo),
            Place::BeforeJump => func.skip_while(func.before(pseudo), |_, data| !data.is_unconditional_branch()),
            Place::NewEnd => {
                let tail = split_after(func, pseudo, liveness.intervals.as_mut());
                if let Some(variables) = liveness.variables.as_mut().filter(|_| tail != block) {
                    share_variables(func, variables, block, tail);
                }
                func.before(pseudo)
            }
        };
        let inst = func.emit(pos, step.new.derived_from(pseudo));
        if step.is_scc_dead {
            func.set_dead(inst.op(3), true);
        }
        liveness.move_kills(func[inst].explicit_inputs(), pseudo, inst);
        if let Some((variables, reg)) = liveness.variables.as_mut().zip(step.uses_up) {
            variables[reg].kills.push(inst);
        }
        if step.slotting != Slotting::New {
            liveness.replace(pseudo, inst);
        }
        if let Some(remark) = step.remark {
            func.did(&[inst, pseudo], || remark.into());
        }
        made.push((inst, step.slotting));
    }
    let is_restore = func[pseudo].opcode() == op::SI_END_CF;
    liveness.erase(func, pseudo);
    for &(inst, slotting) in &made {
        match (slotting, &mut liveness.intervals) {
            (Slotting::New, _) => _ = liveness.index(func, inst),
            (Slotting::Moved, Some(live)) => live.moved(func, inst, false),
            _ => {}
        }
    }
    is_restore.then(|| made[0].0)
}

/// Tells live variables that `tail` has been cut off `head`.
fn share_variables(func: &Function, variables: &mut LiveVariables, head: Block, tail: Block) {
    for reg in func.virt_regs() {
        if variables[reg].through.contains(head) {
            variables[reg].through.insert(tail);
        } else if variables[reg].kill_in(func, tail).is_some()
            && !func.definers(reg).any(|def| [head, tail].contains(&func.block_of(def)))
        {
            variables[reg].through.insert(head);
        }
    }
}
