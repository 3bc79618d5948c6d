//! Proving comparisons, from the expressions alone or from the branches that lead to a place.

use ir_analysis::values::Range;

use super::{Evolution, Expr, Kind, Wrap};
use crate::prelude::Predicate::*;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub test: Predicate,
    pub left: Expr,
    pub right: Expr,
    /// It holds with or without a sign.
    pub is_same_sign: bool,
}

impl Claim {
    pub fn new(test: Predicate, left: Expr, right: Expr) -> Claim {
        Claim { test, left, right, is_same_sign: false }
    }

    pub(super) fn swapped(self) -> Claim {
        Claim { test: self.test.swapped(), left: self.right, right: self.left, ..self }
    }

    /// Another test of the same two.
    pub(super) fn testing(self, test: Predicate) -> Claim {
        Claim::new(test, self.left, self.right)
    }

    /// The same test of another two.
    pub(super) fn about(self, left: Expr, right: Expr) -> Claim {
        Claim { left, right, ..self }
    }

    pub(super) fn sides(self) -> [Expr; 2] {
        [self.left, self.right]
    }

    /// With the lesser on the left.
    pub(super) fn rising(self) -> Claim {
        if self.test.is_greater() { self.swapped() } else { self }
    }
}

/// `<` with or without a sign.
pub(super) fn less(is_signed: bool) -> Predicate {
    if is_signed { Slt } else { Ult }
}

impl Evolution<'_> {
    /// Whether it holds everywhere.
    pub fn holds(&mut self, claim: Claim) -> bool {
        let claim = self.normal_form(claim);
        self.holds_by_induction(claim) || self.holds_with_signs(claim) || self.is_plain(claim)
    }

    /// A number or what is fixed stands on the right, and the test is strict. A claim that is decided has equal sides.
    pub(super) fn normal_form(&mut self, mut claim: Claim) -> Claim {
        const MAX_ROUNDS: usize = 3;
        for _ in 0..MAX_ROUNDS {
            match self.normalise(claim) {
                Ok(new) if new == claim => break,
                Ok(new) => claim = new,
                Err(holds) => {
                    let zero = self.constant(Int::zero(1));
                    return Claim::new(if holds { Eq } else { Ne }, zero, zero);
                }
            }
        }
        claim
    }

    /// One round. `Err` has the outcome of a claim that is decided.
    fn normalise(&mut self, mut claim: Claim) -> Result<Claim, bool> {
        match (self.as_int(claim.left), self.as_int(claim.right)) {
            (Some(left), Some(right)) => return Err(claim.test.holds_for_ints(left, right)),
            (Some(_), None) => claim = claim.swapped(),
            _ => {}
        }
        if self.loop_of(claim.right).is_some_and(|id| self.is_there_on_entry(claim.left, id)) {
            claim = claim.swapped();
        }
        if let Some(number) = self.as_int(claim.right).cloned() {
            let allowed = Range::compared(claim.test, &number);
            claim = match (allowed.single(), allowed.inverse().single()) {
                _ if claim.test.is_equality() => match self.as_difference(claim.left) {
                    Some([left, right]) if number.is_zero() => claim.about(left, right),
                    _ => claim,
                },
                _ if allowed.is_full() || allowed.is_empty() => return Err(allowed.is_full()),
                (Some(only), _) => Claim::new(Eq, claim.left, self.constant(only.clone())),
                (_, Some(barred)) => Claim::new(Ne, claim.left, self.constant(barred.clone())),
                _ if claim.test.is_strict() => claim,
                _ => Claim::new(
                    claim.test.strict(),
                    claim.left,
                    self.constant(number + if claim.test.is_less() { 1 } else { -1 }),
                ),
            };
        }
        if self.are_same(claim.left, claim.right) {
            return Err(claim.test.is_true_when_equal());
        }
        Ok(if claim.test.is_equality() || claim.test.is_strict() { claim } else { self.made_strict(claim) })
    }

    /// Moves one side away from the other by 1, if it has room.
    fn made_strict(&mut self, claim: Claim) -> Claim {
        let (is_signed, right) = (claim.test.is_signed(), claim.right);
        let leads_with_number =
            matches!(self[right].kind, Kind::Sum | Kind::Recurrence(_)) && self.is_constant(self[right].operands[0]);
        for is_right in if claim.test != Uge || leads_with_number { [true, false] } else { [false, true] } {
            let (side, is_up) = (if is_right { right } else { claim.left }, is_right == claim.test.is_less());
            let (least, greatest) = ir_analysis::values::limits(self[side].bits, is_signed);
            let range = self.range(side, is_signed);
            if if is_up { range.max(is_signed) != greatest } else { range.min(is_signed) != least } {
                let step = self.number_like(side, if is_up { 1 } else { -1 });
                let moved =
                    self.sum_as(&[step, side], if is_up || is_signed { Wrap::sign(is_signed) } else { Wrap::ANY }, 0);
                let (left, right) = if is_right { (claim.left, moved) } else { (moved, right) };
                return Claim::new(claim.test.strict(), left, right);
            }
        }
        claim
    }

    /// Opaque values count too, if they are computed in the same way.
    pub(super) fn are_same(&self, a: Expr, b: Expr) -> bool {
        let inst = |expr| {
            self.ir.instruction(self.as_opaque(expr)?).filter(|it| it.op.is_binary() || it.op == Op::GetElementPtr)
        };
        a == b || inst(a).zip(inst(b)).is_some_and(|(a, b)| **a == **b)
    }

    /// It holds as the innermost of its loops is entered, and whenever that goes round.
    fn holds_by_induction(&mut self, claim: Claim) -> bool {
        let parts = claim.sides().into_iter().flat_map(|side| self.all_parts(side));
        let loops = parts.filter_map(|part| self.loop_of(part));
        let Some(id) = loops.reduce(|a, b| if self.precedes(a, b) { b } else { a }) else { return false };
        let ends = claim.sides().map(|side| {
            let is_own = |se: &Evolution, part| se.loop_of(part) == Some(id);
            let first = self.with_recurrences(side, id, &|se, part| {
                Some(if is_own(se, part) { se[part].operands[0] } else { part })
            })?;
            let next =
                self.with_recurrences(side, id, &|se, part| Some(if is_own(se, part) { se.next(part) } else { part }))?;
            Some([first, next])
        });
        let [Some(left), Some(right)] = ends else { return false };
        self.is_there_on_entry(left[0], id)
            && self.is_there_on_entry(right[0], id)
            && self.holds_on_repeat(id, claim.about(left[1], right[1]))
            && self.holds_on_entry(id, claim.about(left[0], right[0]))
    }

    /// `0 <= a < b` with a sign gives `a < b` without.
    fn holds_with_signs(&mut self, claim: Claim) -> bool {
        if claim.test != Ult || std::mem::replace(&mut self.pending.is_splitting, true) {
            return false;
        }
        let zero = self.number_like(claim.left, 0);
        let holds = self.is_non_negative(claim.right)
            && self.holds(Claim::new(Sge, claim.left, zero))
            && self.holds(claim.testing(Slt));
        self.pending.is_splitting = false;
        holds
    }

    /// Whether it follows from the ranges or the shapes of the two sides, without a look at any branch.
    pub(super) fn is_plain(&mut self, claim: Claim) -> bool {
        let Claim { test, left, right, .. } = claim.rising();
        let (is_signed, wrap) = (test.is_signed(), Wrap::sign(test.is_signed()));
        let is_loose = matches!(test, Sle | Ule);
        let [low, high] = if is_signed { [Kind::SExt, Kind::ZExt] } else { [Kind::ZExt, Kind::SExt] };
        if is_loose && self.parts::<1>(left, low).is_some_and(|source| self.parts(right, high) == Some(source)) {
            return true;
        }
        if self.holds_by_ranges(claim) {
            return true;
        }
        if test.is_equality() {
            return false;
        }
        let has =
            |whole: Expr, test, part| self[whole].kind == Kind::picking(test) && self[whole].operands.contains(&part);
        if is_loose && (has(left, test, right) || has(right, test.swapped(), left)) {
            return true;
        }
        if let (Some(a), Some(b)) = (self.as_affine(claim.left), self.as_affine(claim.right))
            && (a.step, a.id) == (b.step, b.id)
            && (self[left].wrap & self[right].wrap).contains(wrap)
        {
            return self.holds(claim.about(a.start, b.start));
        }
        // `x + 1 < x + 2`, unless that wraps.
        let split = |side: Expr, must_not_wrap: bool| match self.parts::<2>(side, Kind::Sum) {
            Some(_) if must_not_wrap && !self[side].wrap.contains(wrap) => None,
            Some(_) => self.with_number(side, Kind::Sum),
            None => Some((Int::zero(self[side].bits), side)),
        };
        (split(left, is_signed).zip(split(right, true)))
            .is_some_and(|((a, x), (b, y))| x == y && test.holds_for_ints(&a, &b))
    }

    fn holds_by_ranges(&mut self, claim: Claim) -> bool {
        let always = |se: &mut Self, is_signed| {
            se.range(claim.left, is_signed).always(claim.test, &se.range(claim.right, is_signed))
        };
        match claim.test {
            test if self.are_same(claim.left, claim.right) => test.is_true_when_equal(),
            Eq => false,
            Ne => {
                always(self, true)
                    || always(self, false)
                    || self.difference(claim.left, claim.right).is_some_and(|gap| self.is_non_zero(gap))
            }
            test => always(self, test.is_signed()),
        }
    }

    /// The condition of the branch from `from` to `to`, and the outcome that it has then.
    pub(super) fn edge_condition(&self, from: BlockId, to: BlockId) -> Option<(ValueId, bool)> {
        self.ir[self.ir.end(from)].as_fork().map(|(condition, [yes, _])| (condition, yes == to))
    }

    /// The edges that lead to `block` as far back as there is no other way, past whole loops too.
    pub(super) fn way_back(&self, from: Option<BlockId>, block: BlockId) -> Vec<(BlockId, BlockId)> {
        let earlier = |&(block, _): &(BlockId, BlockId)| match self.ir.single_pred(block) {
            Some(pred) => Some((pred, block)),
            None => self.shape.loops.of(block).and_then(|id| Some((self.entering(id)?, self.header(id)))),
        };
        std::iter::successors(from.map(|from| (from, block)), earlier).collect()
    }

    pub(super) fn entering(&self, id: Loop) -> Option<BlockId> {
        self.shape.loops.predecessor(self.ir, id)
    }

    pub(super) fn assumed_before(&self, block: BlockId) -> Vec<(ValueId, bool)> {
        let calls = self.assumptions().into_iter();
        let calls = calls.filter(|&call| self.shape.dominators.value_dominates_block(self.ir, call, block));
        calls.map(|call| (self.ir[call].operands[0], true)).collect()
    }

    pub(super) fn holds_on_entry(&mut self, id: Loop, claim: Claim) -> bool {
        self.is_plain(claim) || self.holds_in(self.header(id), claim)
    }

    /// Whether it holds when the block is entered; a loop's header, from outside.
    pub(super) fn holds_in(&mut self, block: BlockId, claim: Claim) -> bool {
        if !self.shape.dominators.is_reachable(block) {
            return true;
        }
        // The two halves of a strict claim may follow from different things.
        let mut halves =
            claim.test.is_strict().then(|| vec![Claim { test: claim.test.non_strict(), ..claim }, claim.testing(Ne)]);
        let mut completes = |se: &mut Self, proves: &dyn Fn(&mut Self, Claim) -> bool| {
            halves.as_mut().is_some_and(|halves| {
                halves.retain(|&half| !proves(se, half));
                halves.is_empty()
            })
        };
        if completes(self, &|se, half| se.is_plain(half)) {
            return true;
        }
        let from = self.shape.loops.headed_by(block).map_or(self.ir.single_pred(block), |id| self.entering(id));
        let branches = self.way_back(from, block).into_iter().filter_map(|(from, to)| self.edge_condition(from, to));
        let known: Vec<(ValueId, bool)> = branches.chain(self.assumed_before(block)).collect();
        known.into_iter().any(|condition| {
            self.follows(claim, condition, Some(block))
                || completes(self, &|se, half| se.follows(half, condition, Some(block)))
        })
    }

    /// Whether it holds whenever the loop goes round again.
    pub(super) fn holds_on_repeat(&mut self, id: Loop, claim: Claim) -> bool {
        if self.is_plain(claim) {
            return true;
        }
        let Some(latch) = self.latch(id) else { return false };
        if self.edge_condition(latch, self.header(id)).is_some_and(|condition| self.follows(claim, condition, None)) {
            return true;
        }
        if std::mem::replace(&mut self.pending.is_walking_loop, true) {
            return false;
        }
        let holds = self.holds_on_way_round(id, latch, claim);
        self.pending.is_walking_loop = false;
        holds
    }

    fn holds_on_way_round(&mut self, id: Loop, latch: BlockId, claim: Claim) -> bool {
        if let Some(count) = self.repeats_before_exit(id, latch) {
            let parts = [0, 1].map(|number| self.number_like(count, number));
            let round = self.recurrence(&parts, id, Wrap::NUW | Wrap::NW);
            if self.is_implied(claim, Claim::new(Ult, round, count), None) {
                return true;
            }
        }
        let assumed = self.assumptions().into_iter().filter(|&call| self.value_dominates(call, self.ir.end(latch)));
        let upwards = std::iter::successors(Some(latch), |&block| self.shape.dominators.parent(block));
        let branches = upwards.take_while(|&block| block != self.header(id));
        let branches = branches.filter_map(|block| self.edge_condition(self.ir.single_pred(block)?, block));
        let known: Vec<_> = assumed.map(|call| (self.ir[call].operands[0], true)).chain(branches).collect();
        known.into_iter().any(|condition| self.follows(claim, condition, None))
    }
}
