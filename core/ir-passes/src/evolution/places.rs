//! Where an expression has a value, where that changes, and where it cannot be poison.

use ir_analysis::values::{Poison, Query, Taint};
use smallvec::SmallVec;

use super::{Evolution, Expr, Kind, Terms};
use crate::prelude::*;

/// How many instructions are searched for one that may not go on.
const MAX_SCAN: usize = 32;
/// How many parts are searched for the place where an expression comes to be.
const MAX_PARTS: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variance {
    Fixed,
    /// It changes only by recurrences of the loop.
    Regular,
    Irregular,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    Absent,
    /// From some instruction of the block on.
    Within,
    Before,
}

#[derive(Clone, Copy)]
pub(super) struct Conduct {
    /// It is left only by its exits.
    pub is_orderly: bool,
    /// If it ran for ever, the behaviour would be undefined.
    pub must_end: bool,
}

impl Evolution<'_> {
    pub fn header(&self, id: Loop) -> BlockId {
        self.shape.loops[id].header
    }

    pub(super) fn loop_start(&self, id: Loop) -> ValueId {
        self.ir.insts(self.header(id)).next().unwrap_or_else(|| self.ir.end(self.header(id)))
    }

    pub fn latch(&self, id: Loop) -> Option<BlockId> {
        self.shape.loops.latch(self.ir, id)
    }

    pub fn preheader(&self, id: Loop) -> Option<BlockId> {
        self.shape.loops.preheader(self.ir, id)
    }

    /// Whether `value` is an instruction in the loop.
    pub fn is_inside(&self, value: ValueId, id: Loop) -> bool {
        self.shape.loops.holds_value(self.ir, id, value)
    }

    /// Whether the value is there just before the instruction `place`.
    pub fn value_dominates(&self, value: ValueId, place: ValueId) -> bool {
        value != place && self.shape.dominators.value_dominates(self.ir, value, place)
    }

    /// Whether `b` is `a`, lies in it, or comes only after it.
    pub(super) fn precedes(&self, a: Loop, b: Loop) -> bool {
        self.shape.dominators.dominates(self.header(a), self.header(b))
    }

    pub(super) fn assumptions(&self) -> Vec<ValueId> {
        self.memory.assumptions.iter().copied().filter(|&call| !self.ir.is_erased(call)).collect()
    }

    /// `None` is the function as a whole, in which every instruction counts as changing.
    pub(super) fn variance(&mut self, expr: Expr, within: Option<Loop>) -> Variance {
        if let Some(&(_, known)) = self[expr].memo.variance.iter().find(|entry| entry.0 == within) {
            return known;
        }
        let of_operands = |se: &mut Self| {
            se.operands(expr).into_iter().map(|operand| se.variance(operand, within)).max().unwrap_or(Variance::Fixed)
        };
        let is_fixed = |is_fixed| if is_fixed { Variance::Fixed } else { Variance::Irregular };
        let variance = match (self[expr].kind, within) {
            (Kind::Recurrence(own), Some(id)) if own == id => Variance::Regular,
            (Kind::Recurrence(own), Some(id)) if !self.precedes(id, own) => {
                is_fixed(self.shape.loops.contains_loop(own, id) || of_operands(self) == Variance::Fixed)
            }
            (Kind::Recurrence(_), _) => Variance::Irregular,
            (Kind::Opaque(value), Some(id)) => is_fixed(!self.is_inside(value, id)),
            (Kind::Opaque(value), None) => is_fixed(self.ir.instruction(value).is_none()),
            _ => of_operands(self),
        };
        self.memo(expr).variance.push((within, variance));
        variance
    }

    pub fn is_invariant(&mut self, expr: Expr, id: Loop) -> bool {
        self.variance(expr, Some(id)) == Variance::Fixed
    }

    /// Whether it changes in the loop, and only by recurrences of that.
    pub(crate) fn evolves(&mut self, expr: Expr, id: Loop) -> bool {
        self.variance(expr, Some(id)) == Variance::Regular
    }

    pub(super) fn presence(&mut self, expr: Expr, block: BlockId) -> Presence {
        if let Some(&(_, known)) = self[expr].memo.presence.iter().find(|entry| entry.0 == block) {
            return known;
        }
        let presence = match self[expr].kind {
            Kind::Recurrence(id) if !self.shape.dominators.dominates(self.header(id), block) => Presence::Absent,
            Kind::Opaque(value) => match self.ir.block_of(value) {
                Some(home) if home == block => Presence::Within,
                Some(home) if !self.shape.dominators.dominates(home, block) => Presence::Absent,
                _ => Presence::Before,
            },
            _ => {
                self.operands(expr).into_iter().map(|part| self.presence(part, block)).min().unwrap_or(Presence::Before)
            }
        };
        self.memo(expr).presence.push((block, presence));
        presence
    }

    pub(crate) fn is_there_before(&mut self, expr: Expr, block: BlockId) -> bool {
        self.presence(expr, block) == Presence::Before
    }

    pub(super) fn is_there_on_entry(&mut self, expr: Expr, id: Loop) -> bool {
        self.is_invariant(expr, id) && self.is_there_before(expr, self.header(id))
    }

    /// The first instruction at which all of these have values, and whether every part was looked at.
    pub(crate) fn birthplace(&self, exprs: &[Expr]) -> (ValueId, bool) {
        let (mut seen, mut pending, mut latest) = (SmallVec::<[Expr; MAX_PARTS + 1]>::new(), Terms::new(), None);
        let mut found = exprs;
        loop {
            for &expr in found {
                if seen.len() <= MAX_PARTS && !seen.contains(&expr) {
                    seen.push(expr);
                    if seen.len() <= MAX_PARTS {
                        pending.push(expr);
                    }
                }
            }
            let Some(expr) = pending.pop() else { break };
            let own = match self[expr].kind {
                Kind::Recurrence(id) => Some(self.loop_start(id)),
                Kind::Opaque(value) => Some(value).filter(|&value| self.ir.block_of(value).is_some()),
                _ => None,
            };
            found = if own.is_some() { &[] } else { &self[expr].operands };
            if own.is_some_and(|own| latest.is_none_or(|latest| self.value_dominates(latest, own))) {
                latest = own;
            }
        }
        let entry = self.ir.entry(self.function);
        (latest.or(self.ir.insts(entry).next()).unwrap_or_else(|| self.ir.end(entry)), seen.len() <= MAX_PARTS)
    }

    /// Whether `place` is sure to run whenever these come to have values.
    pub(super) fn always_follows(&self, exprs: &[Expr], place: ValueId) -> bool {
        let (ir, (birth, _)) = (&*self.ir, self.birthplace(exprs));
        let runs_through = |first| {
            let mut between = ir.insts_from(first).take_while(|&inst| inst != place).enumerate();
            between.all(|(count, inst)| count + 1 < MAX_SCAN && ir.always_goes_on(inst))
        };
        if ir[birth].parent == ir[place].parent {
            return runs_through(birth);
        }
        self.shape.loops.headed_by(ir[place].parent).is_some_and(|id| {
            self.preheader(id) == Some(ir[birth].parent) && runs_through(birth) && runs_through(self.loop_start(id))
        })
    }

    /// Whether the flags of an instruction hold for its expression, wherever that stands.
    pub(super) fn flags_hold(&mut self, inst: ValueId) -> bool {
        if self.ir.instruction(inst).is_none() || !self.ir.is_undefined_if_poison(inst) {
            return false;
        }
        let mut operands = self.ir[inst].operands.clone();
        operands.retain(|&operand| self.covers_value(operand));
        let exprs: Vec<Expr> = operands.into_iter().map(|operand| self.of(operand)).collect();
        self.always_follows(&exprs, inst)
    }

    /// The same for a counter's increment, whose poison need only strike before the loop's one exit.
    pub(super) fn flags_hold_in(&mut self, increment: ValueId, id: Loop) -> bool {
        if self.flags_hold(increment) {
            return true;
        }
        let [exiting] = self.shape.loops.exiting_blocks(self.ir, id).collect::<Vec<_>>()[..] else { return false };
        if !self.conduct(id).is_orderly {
            return false;
        }
        let (mut poisoned, mut pending) = (FxHashSet::from_iter([increment]), vec![increment]);
        while let Some(value) = pending.pop() {
            for Use { user, index } in self.ir.uses(value) {
                if self.ir.cannot_stand(user, Taint::POISON, |operand| poisoned.contains(&operand))
                    && self.shape.dominators.dominates(self.ir[user].parent, exiting)
                {
                    return true;
                }
                if self.ir.passes_poison(user, index) && self.is_inside(user, id) && poisoned.insert(user) {
                    pending.push(user);
                }
            }
        }
        false
    }

    pub(super) fn conduct(&mut self, id: Loop) -> Conduct {
        let (ir, shape, function) = (&*self.ir, &self.shape, self.ir.func(self.function));
        *self.memory.conduct.entry(id).or_insert_with(|| {
            let body = || shape.loops[id].blocks.iter().flat_map(|&block| ir.insts(block));
            let is_visible = |inst: ValueId| match ir.intrinsic(inst) {
                Some(intrinsic::MEMCPY | intrinsic::MEMMOVE | intrinsic::MEMSET) => ir.is_volatile_call(inst),
                _ if ir[inst].op == Op::Store => !ir[inst].is_simple(),
                _ => ir.may_throw(inst) || ir.may_write(inst),
            };
            let says_progress = |latch: BlockId| {
                let hints =
                    ir.value_attachment(ir.end(latch), "llvm.loop").map_or(&[][..], |node| ir.md_operands(node));
                let mut names = hints.iter().filter_map(|&hint| ir.md_string(ir.md_operand(hint?, 0)?));
                names.any(|name| name == "llvm.loop.mustprogress")
            };
            let must_progress = function.has_attr("mustprogress") || shape.loops.latches(ir, id).all(says_progress);
            Conduct {
                is_orderly: body().all(|inst| ir.always_goes_on(inst)),
                must_end: function.has_attr("willreturn") || must_progress && !body().any(is_visible),
            }
        })
    }

    /// The values whose poison may reach the expression. If `is_sure`, only those whose poison must.
    pub(super) fn poison_sources(&self, expr: Expr, is_sure: bool) -> Vec<ValueId> {
        let parts = self.walk(expr, |part| !is_sure || self[part].kind != Kind::LazyUMin);
        let values = parts.into_iter().filter_map(|part| self.as_opaque(part));
        values.filter(|&value| !Query::new(self.ir).is_never_poison(value)).collect()
    }

    /// Whether `then` is poison whenever `given` is.
    pub(super) fn spreads_poison(&self, given: Expr, then: Expr) -> bool {
        let sure = self.poison_sources(then, true);
        self.poison_sources(given, false).iter().all(|source| sure.contains(source))
    }

    /// Whether it may divide by zero or by poison.
    pub(super) fn may_trap(&mut self, expr: Expr) -> bool {
        self.all_parts(expr).into_iter().any(|part| {
            (self.parts(part, Kind::Quotient)).is_some_and(|[_, divisor]| {
                !self.is_non_zero(divisor) || !self.poison_sources(divisor, false).is_empty()
            })
        })
    }

    /// The instructions that must lose their flags for `inst` to be poison no more often than `expr`, if that is enough.
    pub(crate) fn cost_of_reuse(&self, expr: Expr, inst: ValueId) -> Option<Vec<ValueId>> {
        const MAX_VALUES: usize = 16;
        let ir = &*self.ir;
        if ir.is_undefined_if_poison(inst) {
            return Some(Vec::new());
        }
        let shared = self.poison_sources(expr, true);
        let (mut seen, mut pending, mut flagged) = (FxHashSet::default(), vec![inst], Vec::new());
        while let Some(value) = pending.pop() {
            let is_new = seen.insert(value);
            if seen.len() > MAX_VALUES {
                return None;
            }
            if !is_new || shared.contains(&value) || Query::new(ir).is_never_poison(value) {
                continue;
            }
            // Without its flag, an `or` is no longer the sum that it was read as.
            if ir.instruction(value)?.flags.contains(Flags::DISJOINT) || ir.can_create(value, Taint::POISON, false) {
                return None;
            }
            flagged.extend(Some(value).filter(|&value| ir.has_poisoning_promises(value)));
            pending.extend(&ir[value].operands);
        }
        Some(flagged)
    }
}
