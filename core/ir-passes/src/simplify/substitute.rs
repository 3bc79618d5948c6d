//! What a value comes to where a condition has found two others equal.

use ir_analysis::values::{Poison, Shapes};

use super::{Simplifier, constants};
use crate::prelude::*;

/// Each first value equals the second.
pub(super) type Equalities<'a> = &'a [(ValueId, ValueId)];

/// Whether the answer may be more defined than the value: a number in place of poison, say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fidelity {
    Exact,
    Refined,
}

impl Simplifier<'_> {
    /// Whether `general` is `special` anyway when the equalities hold.
    pub(super) fn agree_given(&mut self, equalities: Equalities<'_>, special: ValueId, general: ValueId) -> bool {
        let general = self.keeping_undef().substituted(general, equalities, Fidelity::Exact).unwrap_or(general);
        general == self.substituted(special, equalities, Fidelity::Refined).unwrap_or(special)
    }

    /// An `and` or `or` of a test for equality and of a condition that this equality settles.
    pub(super) fn given_equality(&mut self, op: Op, test: ValueId, other: ValueId) -> Option<ValueId> {
        let equality = self.int_comparison(test).filter(|it| it.predicate.is_equality())?;
        let pairs = [(equality.left, equality.right), (equality.right, equality.left)];
        let outcome =
            pairs.into_iter().find_map(|pair| self.keeping_undef().substituted(other, &[pair], Fidelity::Refined))?;
        let is_decisive = self.splat_int(outcome)?.is_zero() == (op == Op::And);
        match ((equality.predicate == Predicate::Eq) == (op == Op::And), is_decisive) {
            (true, true) => Some(outcome),
            (true, false) => Some(test),
            (false, true) => Some(other),
            (false, false) => None,
        }
    }

    fn substituted(&mut self, value: ValueId, equalities: Equalities<'_>, fidelity: Fidelity) -> Option<ValueId> {
        if let Some(&(old, new)) = equalities.iter().find(|&&(old, _)| old == value || self.is_constant(old)) {
            return (!self.is_constant(old)).then_some(new);
        }
        let op = self.instruction(value)?.op;
        let is_opaque = matches!(op, Op::Phi | Op::Freeze) || self.intrinsic(value) == Some(intrinsic::IS_CONSTANT);
        if is_opaque || (self.is_vector(self.value_type(equalities[0].0)) && !self.works_by_lane(value)) {
            return None;
        }
        let mut next = self.nested()?;
        let mut draft = next[value].draft();
        let mut has_changed = false;
        for operand in &mut draft.operands {
            if let Some(new) = next.substituted(*operand, equalities, fidelity) {
                has_changed = new != *operand;
                *operand = new;
            }
            if !next.chooses_undef && next.is_undef(*operand) {
                return None;
            }
        }
        match fidelity {
            _ if !has_changed => None,
            Fidelity::Refined => next.of_instruction(value, &draft).filter(|&found| found != value),
            Fidelity::Exact => next.exactly(value, &draft, equalities),
        }
    }

    fn works_by_lane(&self, inst: ValueId) -> bool {
        match self[inst].op {
            Op::Call => self.intrinsic(inst).is_some_and(|id| {
                use intrinsic::*;
                let others =
                    [FABS, COPYSIGN, FMA, FMULADD, MINNUM, MAXNUM, MINIMUM, MAXIMUM, MINIMUMNUM, MAXIMUMNUM, LDEXP];
                self.intrinsic_passes_poison(id) || others.contains(&id)
            }),
            Op::ShuffleVector => self.is_blend(inst),
            op => !matches!(op, Op::BitCast | Op::ExtractElement | Op::Invoke),
        }
    }

    /// A shuffle that takes from both operands and leaves each lane in its place.
    pub(super) fn is_blend(&self, value: ValueId) -> bool {
        let Some([source, _]) = self.as_op(value, Op::ShuffleVector) else { return false };
        let (mask, count) = (self[value].mask(), self[value].mask().len() as u32);
        self.value_type(source) == self[value].ty
            && mask.iter().zip(0..).all(|(lane, index)| lane.is_none_or(|lane| lane % count == index))
            && [true, false].iter().all(|&is_first| mask.iter().flatten().any(|&lane| (lane < count) == is_first))
    }

    /// The few rules that keep even poison as it is.
    fn exactly(&mut self, inst: ValueId, draft: &Draft, equalities: Equalities<'_>) -> Option<ValueId> {
        use Op::*;
        let (op, ty) = (draft.op, draft.ty);
        if let (&[a, b], true) = (&draft.operands[..], op.is_binary() && !op.is_float_arithmetic()) {
            let is_neutral = |it| match op {
                And => self.is_all_ones(it),
                Mul | UDiv | SDiv => self.is_one(it),
                _ => !op.is_division() && self.is_zero(it),
            };
            let absorbs = |&it: &ValueId| {
                if op == Or { self.is_all_ones(it) } else { matches!(op, And | Mul) && self.is_zero(it) }
            };
            match op {
                _ if op.is_commutative() && is_neutral(a) => return Some(b),
                _ if is_neutral(b) => return Some(a),
                And | Or if a == b => return draft.flags.is_empty().then_some(a),
                Sub | Xor if a == b && equalities.iter().any(|it| it.1 == a) => return Some(self.zero(ty)),
                _ => attempt!(
                    [a, b]
                        .into_iter()
                        .find(absorbs)
                        .filter(|_| equalities.iter().any(|it| self.implies_poison(inst, it.0)))
                ),
            }
        }
        let id = self.intrinsic(inst);
        if matches!(id, Some(intrinsic::SCMP | intrinsic::UCMP)) && draft.operands[0] == draft.operands[1] {
            return (!self.has_poisoning_promises(inst)).then(|| self.zero(ty));
        }
        if let (GetElementPtr, &[base, index]) = (op, &draft.operands[..])
            && self.is_zero(index)
        {
            return Some(base);
        }
        let is_safe_abs = id == Some(intrinsic::ABS) && self.all_ints(draft.operands[0], |it| !it.is_min_signed());
        let may_vary =
            draft.flags.intersects(Flags::NSZ | Flags::REASSOC | Flags::CONTRACT | Flags::ARCP) && op.is_binary();
        if (self.can_create_poison(inst) && !is_safe_abs)
            || may_vary
            || (op == Call && self.is_float(self.scalar_type(ty)))
        {
            return None;
        }
        constants::fold_in(self.ir, self.scope.at(inst), draft)
            .filter(|&it| !op.is_binary() || !self.all_floats(it, Float::is_nan))
    }
}
