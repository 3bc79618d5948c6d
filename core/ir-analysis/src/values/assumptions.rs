//! The calls of `llvm.assume` that hold at a place.

use ir::{Op, ValueId};
use rustc_hash::FxHashSet;

use super::{Query, Shapes};
use crate::{Effects, ValueDominance};

/// How many instructions may lie between a place and a later assumption.
const MAX_DISTANCE: usize = 14;
/// How deep in an assumed condition a value is found.
const MAX_NESTING: u32 = 3;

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
        conditions.filter(move |&(call, it)| self.mentions(it, value, MAX_NESTING) && self.is_sure_to_run(call, false))
    }

    /// The further operands of each bundle such as `"align"(value, 16)` that holds here.
    pub fn assumed_bundles(self, value: ValueId, tag: &str) -> Vec<Vec<ValueId>> {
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

    fn mentions(self, condition: ValueId, value: ValueId, nesting: u32) -> bool {
        let ir = self.ir;
        let Some(inst) = ir.instruction(condition).filter(|_| condition != value) else { return condition == value };
        let is_junction = ir.as_both(condition).or(ir.as_either(condition)).is_some();
        let is_transparent = nesting > 0 && !is_junction && inst.op != Op::Phi;
        !ir.is_constant(value)
            && is_transparent
            && inst.operands.iter().any(|&it| self.mentions(it, value, nesting - 1))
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
