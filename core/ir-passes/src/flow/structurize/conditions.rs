//! Gives the branches of a chain their conditions, by carrying each decision forward through phis.

use ir::Metadata;

use super::Site;
use super::chain::Chain;
use super::survey::{Decisions, Survey};
use crate::edit::branches::as_not;
use crate::edit::ssa::common_value;
use crate::prelude::*;

pub(super) fn fill_in(site: &mut Site, survey: &Survey, chain: &Chain) {
    let (yes, no, none) = (site.ir.boolean(true), site.ir.boolean(false), Decisions::default());
    let mut phis = Vec::new();
    // A lane that has passed no decision skips the piece, or leaves the loop. Each round of a loop decides anew.
    for &branch in &chain.skips {
        let (block, entry) = (site.ir[branch].parent, site.ir[branch].blocks[0]);
        phis.extend(decide(site, branch, &survey.runs[&entry], block, no));
    }
    for &branch in &chain.repeats {
        let start = site.ir[branch].blocks[1];
        phis.extend(decide(site, branch, survey.leaves.get(&start).unwrap_or(&none), start, yes));
    }
    tidy(site.ir, phis);
}

/// Returns the new phis. The condition is `default` after `reset`, and before all decisions.
fn decide(site: &mut Site, branch: ValueId, decisions: &Decisions, reset: BlockId, default: ValueId) -> Vec<ValueId> {
    let Site { ir, dominators, .. } = site;
    let block = ir[branch].parent;
    if let Some(own) = decisions.get(&block) {
        ir.set_operand(branch, 0, own.value);
        if let Some([yes, no]) = own.weights {
            let parts = [Metadata::String("branch_weights".into()), Metadata::Value(yes), Metadata::Value(no)]
                .map(|part| ir.intern_md(part));
            let weights = ir.tuple_of(&parts);
            ir.set_attachment(branch, "prof", Some(weights));
        }
        return Vec::new();
    }
    let top = decisions.keys().fold(block, |top, &decider| dominators.common(top, decider).unwrap_or(top));
    let mut at_end = OrderedMap::from_iter([(reset, default), (top, default)]);
    at_end.extend(decisions.iter().map(|(&decider, condition)| (decider, condition.value)));

    let (mut needing, mut pending) = (FxHashSet::default(), vec![block]);
    while let Some(next) = pending.pop() {
        if needing.insert(next) {
            pending.extend(ir.preds(next).filter(|pred| !at_end.contains_key(pred)));
        }
    }
    let defining: Vec<BlockId> = at_end.keys().copied().collect();
    let mut on_entry = OrderedMap::default();
    for join in dominators.meeting_points(&**ir, &defining, |join| needing.contains(&join)) {
        on_entry.insert(join, Builder::new(ir, ir.pos_at_start(join)).phi(TypeId::I1, 0));
    }
    let undef = ir.undef(TypeId::I1);
    let leaving = |start: Option<BlockId>| {
        let mut upwards = std::iter::successors(start, |&above| dominators.parent(above));
        upwards.find_map(|above| at_end.get(&above).or(on_entry.get(&above))).copied().unwrap_or(undef)
    };
    for (&join, &phi) in &on_entry {
        ir.preds(join).collect::<Vec<_>>().into_iter().for_each(|pred| ir.add_incoming(phi, leaving(Some(pred)), pred));
    }
    ir.set_operand(branch, 0, on_entry.get(&block).copied().unwrap_or_else(|| leaving(dominators.parent(block))));
    on_entry.into_values().collect()
}

/// Drops the new phis that merge nothing, or the same as another.
fn tidy(ir: &mut Module, phis: Vec<ValueId>) {
    let mut kept = FxHashSet::default();
    let mut blocks = OrderedSet::default();
    for phi in phis {
        match common_value(ir, phi, None, true) {
            Some(value) => ir.replace(phi, value),
            None => {
                kept.insert(phi);
                blocks.insert(ir[phi].parent);
            }
        }
    }
    for block in blocks {
        let (new, old): (Vec<ValueId>, Vec<ValueId>) = ir.phis(block).partition(|phi| kept.contains(phi));
        for &model in new.iter().chain(&old) {
            for &phi in &new {
                if phi != model && !ir.is_erased(phi) && !ir.is_erased(model) && *ir[phi] == *ir[model] {
                    ir.replace(phi, model);
                }
            }
        }
    }
}

/// A comparison that only its negation uses is turned round instead.
pub(super) fn fold_negations(ir: &mut Module, survey: &Survey) {
    for condition in survey.runs.values().chain(survey.leaves.values()).flat_map(Decisions::values) {
        if let Some(comparison) =
            as_not(ir, condition.value).filter(|&it| ir.has_one_use(it) && ir.is_used(condition.value))
            && let Some(predicate) = ir.instruction(comparison).and_then(|inst| inst.predicate())
        {
            *ir.detail_mut(comparison) = Detail::Predicate(predicate.inverse());
            ir.replace(condition.value, comparison);
        }
    }
}
