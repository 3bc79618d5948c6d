//! The instructions that use a loop's counters for something other than computing further counters.

use crate::loops::assumed::only_assumed;

use crate::edit::hoist::can_run_anywhere;
use crate::evolution::{Evolution, Expr, Kind};
use crate::prelude::*;

#[derive(Clone)]
pub(super) struct CounterUse {
    pub user: ValueId,
    pub operand: ValueId,
    /// The loops whose counters it sees after their increments.
    pub late: Vec<Loop>,
}

pub(super) struct Users {
    id: Loop,
    pub uses: Vec<CounterUse>,
    /// The counters, what is computed from them, and their users.
    pub seen: FxHashSet<ValueId>,
    only_assumed: FxHashSet<ValueId>,
}

impl CounterUse {
    /// In terms of the counters at the top of the round.
    pub fn expr(&self, se: &mut Evolution) -> Option<Expr> {
        let expr = se.of(self.operand);
        se.one_earlier(expr, &self.late)
    }
}

impl Users {
    pub fn of(se: &mut Evolution, id: Loop) -> Users {
        let only_assumed = only_assumed(se.ir, &se.shape.loops[id].blocks);
        let mut users = Users { id, uses: Vec::new(), seen: FxHashSet::default(), only_assumed };
        for phi in se.ir.phis(se.header(id)).collect::<Vec<_>>() {
            if users.seen.insert(phi) {
                users.follow(se, phi, 0);
            }
        }
        users
    }

    /// Whether `inst` is a counter that can be rebuilt. If so, its users are collected.
    fn follow(&mut self, se: &mut Evolution, inst: ValueId, depth: usize) -> bool {
        /// A chain so long has too many uses, or is no address.
        const MAX_DEPTH: usize = 1000;
        let is_movable = se.ir[inst].op == Op::Phi || can_run_anywhere(se.ir, inst);
        let is_native = se.covers_value(inst) && se.ir.layout().native_widths().contains(&se.type_bits(se.ir[inst].ty));
        if !is_movable || !is_native || self.only_assumed.contains(&inst) || depth > MAX_DEPTH {
            return false;
        }
        let mut expr = se.of(inst);
        if !self.counts(se, expr, inst) {
            return false;
        }
        for user in se.ir.users(inst).collect::<OrderedSet<_>>() {
            let (is_phi, is_seen) = (se.ir[user].op == Op::Phi, self.seen.contains(&user));
            if is_phi && is_seen {
                continue;
            }
            let is_elsewhere = se.shape.loops.of(se.ir[user].parent) != Some(self.id);
            if !(is_phi && is_elsewhere) && self.seen.insert(user) && self.follow(se, user, depth + 1) {
                continue;
            }
            let loops = se.all_parts(expr).into_iter().filter_map(|part| se.loop_of(part)).collect::<OrderedSet<_>>();
            let late: Vec<Loop> = loops.into_iter().filter(|&id| comes_after(se, user, inst, id)).collect();
            // llc goes on from the shifted expression for the next user.
            let Some(earlier) = se.one_earlier(expr, &late) else { return false };
            expr = earlier;
            self.uses.push(CounterUse { user, operand: inst, late });
        }
        true
    }

    /// Whether one recurrence of the loop stands in it, and is only added to.
    fn counts(&self, se: &mut Evolution, expr: Expr, inst: ValueId) -> bool {
        match se[expr].kind {
            Kind::Recurrence(id) if id == self.id => {
                let home = se.shape.loops.of(se.ir[inst].parent);
                se.as_affine(expr).is_some() || !se.is_inside(inst, id) && se.seen_from(expr, home) != expr
            }
            Kind::Recurrence(_) => {
                self.counts(se, se[expr].operands[0], inst) && {
                    let step = se.step(expr);
                    !self.counts(se, step, inst)
                }
            }
            Kind::Sum => se.operands(expr).into_iter().filter(|&term| self.counts(se, term, inst)).count() == 1,
            _ => false,
        }
    }
}

/// Whether a use outside a loop is reached only through its latch.
fn comes_after(se: &Evolution, user: ValueId, operand: ValueId, id: Loop) -> bool {
    let Some(latch) = se.latch(id).filter(|_| !se.is_inside(user, id)) else { return false };
    let (data, follows) = (&se.ir[user], |block| se.shape.dominators.dominates(latch, block));
    follows(data.parent) || data.op == Op::Phi && data.incoming().all(|(value, from)| value != operand || follows(from))
}
