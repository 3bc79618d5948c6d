//! Notes, before any edge changes, under which conditions each piece runs and each loop goes round.

use ir_analysis::costs::{CostKind, Costs};

use super::{Piece, Site};
use crate::edit::branches::inverted;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub value: ValueId,
    /// The weights of the branch that it comes from, for true and for false.
    pub weights: Option<[ValueId; 2]>,
}

/// The value of a condition at the end of each block that decides it.
pub(super) type Decisions = OrderedMap<BlockId, Condition>;

#[derive(Default)]
pub(super) struct Survey {
    /// Whether to run the piece with this entry.
    pub runs: OrderedMap<BlockId, Decisions>,
    /// Whether to leave the loop with this header.
    pub leaves: OrderedMap<BlockId, Decisions>,
    /// For a header, the last piece that leads back to it.
    pub last_latches: FxHashMap<BlockId, BlockId>,
    /// Instructions that were moved out of an `else`, with their new blocks.
    pub hoisted: FxHashMap<ValueId, BlockId>,
    seen: FxHashSet<BlockId>,
}

impl Survey {
    pub fn new(site: &mut Site, pieces_last_first: &[Piece], cx: &Context) -> Survey {
        let mut survey = Survey::default();
        for &piece in pieces_last_first.iter().rev() {
            survey.runs.entry(piece.entry).or_default();
            for pred in site.ir.preds(piece.entry).collect::<Vec<_>>() {
                if site.contains(pred) && site.ir[site.ir.end(pred)].op == Op::Br {
                    survey.note_edge(site, pred, piece, cx);
                }
            }
            survey.seen.insert(piece.entry);
            let targets = match piece.nested {
                Some(nested) => std::slice::from_ref(&site.regions[nested].exit),
                None if site.ir[site.ir.end(piece.entry)].op == Op::Br => site.ir.succs(piece.entry),
                None => &[],
            };
            let headers = targets.iter().filter(|target| survey.seen.contains(target));
            survey.last_latches.extend(headers.map(|&header| (header, piece.entry)));
        }
        survey
    }

    fn note_edge(&mut self, site: &mut Site, pred: BlockId, piece: Piece, cx: &Context) {
        let source = site.piece_at(pred);
        if source.nested.is_some() && source.nested == piece.nested {
            return;
        }
        let from = source.nested.map_or(pred, |nested| site.regions[nested].entry);
        let is_forward = self.seen.contains(&from);
        let mut constant = |value| Condition { value: site.ir.boolean(value), weights: None };
        let (yes, no) = (constant(true), constant(false));
        let fork = site.ir[site.ir.end(pred)].as_fork().filter(|_| source.nested.is_none());
        let condition = match fork {
            None => {
                if is_forward {
                    yes
                } else {
                    no
                }
            }
            Some((_, targets)) => {
                let is_true_way = targets[1] != piece.entry;
                let other = targets[usize::from(is_true_way)];
                if is_forward && self.can_be_else_of(piece.entry, pred, other) {
                    self.hoist_free_values(site, piece.entry, other, cx);
                    self.runs[&piece.entry].insert(other, no);
                    yes
                } else {
                    condition_of(site.ir, site.ir.end(pred), is_true_way != is_forward)
                }
            }
        };
        if is_forward { &mut self.runs } else { &mut self.leaves }
            .entry(piece.entry)
            .or_default()
            .insert(from, condition);
    }

    /// The second arm of a fork needs no condition: it runs for the lanes that did not come through the first.
    fn can_be_else_of(&self, entry: BlockId, fork: BlockId, first_arm: BlockId) -> bool {
        let is_undecided = |block| !self.runs[&entry].contains_key(&block);
        self.seen.contains(&first_arm)
            && !self.last_latches.contains_key(&first_arm)
            && is_undecided(first_arm)
            && is_undecided(fork)
    }

    /// What the second arm gives to a phi at no cost is computed before the fork, so that the two arms can share a register.
    fn hoist_free_values(&mut self, site: &mut Site, second_arm: BlockId, first_arm: BlockId, cx: &Context) {
        let (Some(join), Some(top)) = (site.ir.single_succ(second_arm), site.dominators.common(second_arm, first_arm))
        else {
            return;
        };
        for phi in site.ir.phis(join).collect::<Vec<_>>() {
            let ir = &mut *site.ir;
            let Some(value) = ir[phi].incoming_from(second_arm).filter(|&value| ir.block_of(value) == Some(second_arm))
            else {
                continue;
            };
            let is_ready =
                |&operand: &ValueId| ir.block_of(operand).is_none_or(|home| site.dominators.dominates(home, top));
            if ir[value].op != Op::Phi && ir[value].operands.iter().all(is_ready) && takes_no_time(ir, value, cx) {
                ir.place(value, ir.pos_before_end(top));
                self.hoisted.insert(value, top);
                cx.did(value, || "moved above the branch, since it costs nothing");
            }
        }
    }
}

fn takes_no_time(ir: &Module, value: ValueId, cx: &Context) -> bool {
    Costs::of(ir, value, cx, CostKind::Latency) == 0
}

fn condition_of(ir: &mut Module, branch: ValueId, is_turned: bool) -> Condition {
    let weight = |node: &Option<MdId>| ir.md_value((*node)?);
    let weights = ir.value_attachment(branch, "prof").and_then(|node| match ir.md_operands(node) {
        [_, .., yes, no] => Some([weight(yes)?, weight(no)?]),
        _ => None,
    });
    let value = ir[branch].operands[0];
    if !is_turned {
        return Condition { value, weights };
    }
    Condition { value: inverted(ir, value), weights: weights.map(|[yes, no]| [no, yes]) }
}
