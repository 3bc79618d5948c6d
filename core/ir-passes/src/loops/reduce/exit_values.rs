//! A counter that only the code after the loop needs is computed there, from the number of rounds.

use ir_analysis::costs::Cost;

use super::twins::stays_closed;
use crate::evolution::expand::Expansions;
use crate::evolution::{Evolution, Expr};
use crate::prelude::*;

/// What a last value may cost, unless the loop then has nothing left to do.
const BUDGET: Cost = 4;

struct LastValue {
    at: Use,
    counter: ValueId,
    expr: Expr,
    is_costly: bool,
}

/// Whether any was replaced.
pub(super) fn compute(se: &mut Evolution, id: Loop, cx: &Context) -> bool {
    let [(exiting, exit)] = se.shape.loops.exit_edges(se.ir, id).collect::<Vec<_>>()[..] else { return false };
    if se.shape.loops.of(exiting) != Some(id) || !is_closed(se, id) {
        return false;
    }
    let (mut expansions, mut found) = (Expansions::closed(), Vec::new());
    let phis: Vec<ValueId> = se.ir.phis(exit).collect();
    for &user in &phis {
        let Some(index) = se.ir[user].blocks.iter().position(|&from| from == exiting) else { continue };
        let counter = se.ir[user].operands[index];
        if se.ir.is_used(user)
            && se.covers_value(user)
            && se.is_inside(counter, id)
            && only_counts(se, id, counter, user)
        {
            found.extend(last_value(se, &expansions, id, counter, exiting).map(|expr| {
                let is_costly = expansions.exceeds(se, cx, expr, (id, counter), BUDGET);
                LastValue { at: Use { user, index }, counter, expr, is_costly }
            }));
        }
    }
    let is_given = |phi: ValueId| {
        let value = se.ir[phi].incoming_from(exiting).and_then(|value| se.ir.instruction(value));
        found.iter().any(|last| last.at.user == phi)
            || value.is_none_or(|inst| !inst.operands.iter().any(|&it| se.is_inside(it, id)))
    };
    let has_effects = |&block: &BlockId| se.ir.insts(block).any(|inst| se.ir.has_side_effects(inst));
    let is_idle = se.preheader(id).is_some()
        && phis.iter().all(|&phi| is_given(phi))
        && !se.shape.loops[id].blocks.iter().any(has_effects);
    found.retain(|last| is_idle || !last.is_costly);
    let places: Vec<ValueId> = found
        .iter()
        .map(|last| se.ir.insts_from(last.counter).find(|&it| se.ir[it].op != Op::Phi).unwrap_or(last.counter))
        .collect();
    let mut unused = Vec::new();
    for (&LastValue { at, counter, expr, .. }, place) in found.iter().zip(places) {
        expansions.origin = Some(counter);
        let value = expansions.value_as(se, expr, se.ir[counter].ty, Pos::Before(place));
        cx.did(se.ir.end(exiting), || {
            format!("leaves a counter at {}, which is now computed outside the loop", se.show(expr))
        });
        se.ir.set_use(at, value);
        se.forget_value(at.user);
        unused.extend(Some(counter).filter(|&counter| se.ir.is_dead(counter)));
        if se.ir[at.user].blocks.len() == 1 && stays_closed(se, value, at.user) {
            se.replace_uses(at.user, value);
            se.ir.erase(at.user);
        }
    }
    se.erase_dead(unused);
    !found.is_empty()
}

/// Whether values leave the loop, and those within it, only through phis at the exits.
fn is_closed(se: &Evolution, id: Loop) -> bool {
    let (ir, shape) = (&*se.ir, &se.shape);
    shape.loops[id].blocks.iter().all(|&block| {
        let stays = |to| {
            shape.loops.of(block).is_none_or(|own| shape.loops.contains(own, to)) || !shape.dominators.is_reachable(to)
        };
        let values = ir.insts(block).filter(|&inst| *ir.ty(ir[inst].ty) != Type::Token);
        values.flat_map(|inst| ir.uses(inst)).filter_map(|at| ir.block_of_use(at)).all(stays)
    })
}

/// For a phi of the header that counts by a fixed step: its increment, if that is an integer operation.
pub(in crate::loops) fn counting(se: &mut Evolution, id: Loop, phi: ValueId) -> Option<Option<ValueId>> {
    se.ir.instruction(phi).filter(|data| data.op == Op::Phi && data.parent == se.header(id) && se.covers_value(phi))?;
    let expr = se.of(phi);
    se.as_affine(expr).filter(|line| line.id == id)?;
    let next = se.ir[phi].incoming_from(se.latch(id)?)?;
    Some(se.ir.instruction(next).filter(|data| data.op.is_binary()).map(|_| next))
}

/// Whether `value` is a counter or its increment, with no use but counting and phis.
fn only_counts(se: &mut Evolution, id: Loop, value: ValueId, exit_phi: ValueId) -> bool {
    let users: Vec<ValueId> = se.ir.users(value).collect();
    if se.ir[value].op == Op::Phi {
        return counting(se, id, value)
            .is_some_and(|next| users.iter().all(|&user| se.ir[user].op == Op::Phi || Some(user) == next));
    }
    let counters: Option<Vec<_>> =
        users.into_iter().filter(|&user| user != exit_phi).map(|user| counting(se, id, user)).collect();
    counters.is_some_and(|increments| increments.last() == Some(&Some(value)))
}

fn last_value(
    se: &mut Evolution,
    expansions: &Expansions,
    id: Loop,
    counter: ValueId,
    exiting: BlockId,
) -> Option<Expr> {
    let own = se.of(counter);
    let mut expr = se.seen_from(own, se.shape.loops[id].parent);
    let is_usable = |se: &mut Evolution, expr| se.is_invariant(expr, id) && expansions.is_safe(se, expr);
    if !is_usable(se, expr) {
        let repeats = se.repeats_before_exit(id, exiting).filter(|_| se.loop_of(own) == Some(id))?;
        expr = Some(se.after_rounds(own, repeats)).filter(|&expr| is_usable(se, expr))?;
    }
    // A counter that has to stay anyway is worth replacing only by what costs nothing.
    let (mut seen, mut pending) = (FxHashSet::from_iter([counter]), vec![counter]);
    while let Some(inst) = pending.pop().filter(|_| !se[expr].operands.is_empty()) {
        if se.ir.has_side_effects(inst) {
            return None;
        }
        pending.extend(se.ir.users(inst).filter(|&user| se.is_inside(user, id) && seen.insert(user)));
    }
    Some(expr)
}
