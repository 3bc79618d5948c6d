//! Whether two values always differ.

use ir::{Flags, Op, Predicate, ValueId};

use super::{Comparison, Query, Shapes};
use crate::fits;

impl Query<'_> {
    pub fn are_unequal(self, a: ValueId, b: ValueId) -> bool {
        let (ir, next) = (self.ir, self.deeper());
        if a == b || ir.value_type(a) != ir.value_type(b) || self.is_exhausted() {
            return false;
        }
        if let Some([x, y]) = self.through_injection(a, b) {
            return next.are_unequal(x, y);
        }
        let differ_in_a_bit = || {
            let known = self.bits(a);
            !known.is_unknown() && known.both(&self.bits(b)).has_conflict()
        };
        if next.are_unequal_phis(a, b)
            || [[a, b], [b, a]].into_iter().any(|pair| next.is_changed_from(pair))
            || (ir.is_int(ir.lane_type(a)) && differ_in_a_bit())
            || [[a, b], [b, a]].into_iter().any(|[x, y]| next.never_selects(x, y) || self.walks_away_from(x, y))
        {
            return true;
        }
        if let Some(it) = fits!(ir, [a, b], "ptrtoint(P), ptrtoint(Q)").filter(|it| ir.width(it['P']) == ir.width(a)) {
            return next.are_unequal(it['P'], it['Q']);
        }
        let goal = Comparison::new(Predicate::Ne, a, b);
        self.assumed_about(a).any(|(_, condition)| self.decided_by(condition, true, goal) == Some(true))
    }

    /// If one function that keeps different inputs apart makes both values, those inputs.
    fn through_injection(self, a: ValueId, b: ValueId) -> Option<[ValueId; 2]> {
        let ir = self.ir;
        let (first, second) = (ir.operation(a)?, ir.operation(b)?);
        let loses_nothing = (first.flags & second.flags).intersects(Flags::NO_WRAP | Flags::EXACT | Flags::DISJOINT);
        match (first.op, first.operands, second.operands) {
            _ if first.op != second.op => None,
            (Op::Or | Op::Mul | Op::Shl | Op::LShr | Op::AShr, ..) if !loses_nothing => None,
            (Op::Or | Op::Xor | Op::Add, &[p, q], &[r, s]) => [[p, r, q, s], [p, s, q, r], [q, r, p, s], [q, s, p, r]]
                .iter()
                .find(|it| it[0] == it[1])
                .map(|it| [it[2], it[3]]),
            (Op::Sub, &[p, q], &[r, s]) if p == r => Some([q, s]),
            (Op::Mul, &[_, factor], _) if ir.as_int(factor).is_none_or(|it| it.is_zero()) => None,
            (Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::AShr, &[p, q], &[r, s]) if q == s => Some([p, r]),
            (Op::SExt | Op::ZExt, &[p], &[q]) if ir.value_type(p) == ir.value_type(q) => Some([p, q]),
            (Op::Phi, ..) if ir[a].parent == ir[b].parent => {
                let (x, y) = (ir.recurrence(a)?, ir.recurrence(b)?);
                (self.through_injection(x.next, y.next)? == [a, b]).then_some([x.start, y.start])
            }
            _ => None,
        }
    }

    fn is_changed_from(self, pair: [ValueId; 2]) -> bool {
        let ir = self.ir;
        let scaled = fits!(ir, pair, "X, S=mul+nuw/mul+nsw/shl+nuw/shl+nsw(X, #C)").filter(|it| {
            let factor = it.int(ir, 'C');
            !factor.is_zero() && (ir.op(it['S']) == Some(Op::Shl) || !factor.is_one())
        });
        fits!(ir, pair, "X, addlike/xor[X, Y]").is_some_and(|it| self.is_non_zero(it['Y']))
            || scaled.is_some_and(|it| self.is_non_zero(it['X']))
    }

    /// Only one pair of incoming values may be more than two different constants.
    fn are_unequal_phis(self, a: ValueId, b: ValueId) -> bool {
        let ir = self.ir;
        if ir.op(a) != Some(Op::Phi) || ir.op(b) != Some(Op::Phi) || ir[a].parent != ir[b].parent {
            return false;
        }
        let pairs = ir[a].incoming().filter_map(|(x, from)| Some((x, ir[b].incoming_from(from)?, from)));
        let mut hard = pairs.filter(|&(x, y, _)| x == y || ir.splat_int(x).is_none() || ir.splat_int(y).is_none());
        hard.next()
            .is_none_or(|(x, y, from)| hard.all(|other| other.2 == from) && self.at_end_of(from).are_unequal(x, y))
    }

    fn never_selects(self, select: ValueId, other: ValueId) -> bool {
        let Some([condition, yes, no]) = self.ir.as_op(select, Op::Select) else { return false };
        let (if_yes, if_no) = match self.ir.as_op(other, Op::Select) {
            Some([same, yes, no]) if same == condition => (yes, no),
            _ => (other, other),
        };
        self.are_unequal(yes, if_yes) && self.are_unequal(no, if_no)
    }

    /// Whether `next` is a pointer that a loop steps ever further from `other`.
    fn walks_away_from(self, next: ValueId, other: ValueId) -> bool {
        let ir = self.ir;
        let Some([phi, _]) = ir.as_op(next, Op::GetElementPtr).filter(|_| ir.is_ptr(ir.value_type(next))) else {
            return false;
        };
        let start = match ir.as_op(phi, Op::Phi) {
            Some([start, stepped] | [stepped, start]) if stepped == next => start,
            _ => return false,
        };
        let [(base, first), (stepped, step), (other_base, offset)] =
            [start, next, other].map(|it| ir.without_offsets(it, true));
        let leaves = (step.is_positive() && first.sge(&offset)) || (step.is_negative() && first.sle(&offset));
        stepped == phi && base == other_base && leaves
    }
}
