//! The calls of `llvm.assume` that hold at a place.

use ir::{Flags, Module, Op, Predicate, ValueId, intrinsic};
use rustc_hash::FxHashSet;

use super::{Query, Shapes};
use crate::{Effects, ValueDominance};

/// How many instructions may lie between a place and a later assumption.
const MAX_DISTANCE: usize = 14;

/// Whether llc files an assumption of `condition` under `value`.
fn mentions(ir: &Module, condition: ValueId, value: ValueId) -> bool {
    let mut subjects = vec![condition];
    subjects
        .extend(ir.not_of(condition).or(ir.as_intrinsic(condition, intrinsic::IS_FPCLASS).map(|[tested, _]| tested)));
    if let Some(test) = ir.comparison(condition) {
        subjects.extend([test.left, test.right]);
        if test.predicate.is_float() {
            let negated = ir.fneg_of(test.left);
            subjects.extend(negated);
            subjects.extend(ir.as_intrinsic(negated.unwrap_or(test.left), intrinsic::FABS).map(|[source]| source));
        } else if ir.as_int(test.right).is_some() {
            subjects.extend(bounded_parts(ir, test.left, test.predicate));
        }
        subjects.extend(ir.recast_lanes_of(test.left));
    }
    let is_cut_from_it = |subject| {
        matches!(ir.op(subject), Some(Op::PtrToInt | Op::PtrToAddr | Op::Trunc)) && ir.operands(subject) == [value]
    };
    ir.as_constant(value).is_none() && subjects.into_iter().any(|subject| subject == value || is_cut_from_it(subject))
}

/// The operands of `value` of which its comparison with a constant tells something.
fn bounded_parts(ir: &Module, value: ValueId, predicate: Predicate) -> &[ValueId] {
    let Some(inst) = ir.instruction(value) else { return &[] };
    let has_constant = || ir.as_int(inst.operands[1]).is_some();
    let is_monotonic = predicate.is_unsigned() && inst.flags.contains(Flags::NUW);
    let count = match inst.op {
        Op::And | Op::Or if !predicate.is_signed() => 2,
        Op::Sub if predicate.is_equality() => 2,
        Op::Add if is_monotonic => 2,
        Op::Sub if is_monotonic => 1,
        op if predicate.is_equality() && op.is_shift() && has_constant() => 1,
        _ if !predicate.is_equality() && ir.as_sum(value).is_some() && has_constant() => 1,
        _ => usize::from(ir.intrinsic(value) == Some(intrinsic::CTPOP)),
    };
    &inst.operands[..count]
}

impl Query<'_> {
    fn assumptions(self) -> impl Iterator<Item = ValueId> {
        let ir = self.ir;
        let function = if self.scope.uses_assumptions { self.scope.place.and_then(|it| ir.owner(it)) } else { None };
        let declaration = function.and_then(|_| ir.global_named("llvm.assume"));
        let calls = declaration.into_iter().flat_map(move |it| ir.users(ir[it].value).rev());
        calls.filter(move |&call| ir.owner(call) == function)
    }

    /// The calls whose conditions speak of `value` and hold here, each with its condition.
    pub fn assumed_about(self, value: ValueId) -> impl Iterator<Item = (ValueId, ValueId)> {
        let conditions = self.assumptions().map(move |call| (call, self.ir[call].operands[0]));
        conditions.filter(move |&(call, it)| mentions(self.ir, it, value) && self.is_sure_to_run(call, false))
    }

    /// The further operands of each bundle such as `"align"(value, 16)` that holds here.
    pub(crate) fn assumed_bundles(self, value: ValueId, tag: &str) -> Vec<Vec<ValueId>> {
        let mut found = Vec::new();
        for call in self.assumptions() {
            for (own, operands) in self.ir[call].bundles() {
                if own == tag && operands.first() == Some(&value) && self.is_sure_to_run(call, tag == "align") {
                    found.push(operands[1..].to_vec());
                }
            }
        }
        found
    }

    /// Whether `inst` runs whenever the place does. Unless it `may_serve_itself`, an assumption says nothing at the
    /// instructions that compute its condition, which would else fold away.
    pub fn is_sure_to_run(self, inst: ValueId, may_serve_itself: bool) -> bool {
        let (ir, Some(place)) = (self.ir, self.scope.place) else { return false };
        let (home, block) = (ir[inst].parent, ir[place].parent);
        if home != block {
            return match self.scope.dominators {
                Some(dominators) => dominators.value_dominates(ir, inst, place),
                None => ir.is_entry(home) || ir.single_pred(block) == Some(home),
            };
        }
        if inst == place {
            return may_serve_itself;
        }
        if ir.comes_before(inst, place) {
            return true;
        }
        let mut between = ir.insts_from(place).take_while(|&it| it != inst).enumerate();
        between.all(|(count, it)| count < MAX_DISTANCE && ir.always_goes_on(it))
            && (may_serve_itself || !self.only_serves(place, inst))
    }

    fn only_serves(self, value: ValueId, assumption: ValueId) -> bool {
        let ir = self.ir;
        let (mut pending, mut seen, mut serving) = (vec![assumption], FxHashSet::default(), FxHashSet::default());
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) || !ir.users(inst).all(|user| serving.contains(&user)) {
                continue;
            }
            if inst == value {
                return true;
            }
            if inst == assumption || !ir.has_side_effects(inst) {
                serving.insert(inst);
                pending.extend(ir[inst].operands.iter().filter(|&&operand| ir.instruction(operand).is_some()));
            }
        }
        ir[assumption].operands.contains(&value)
    }
}
