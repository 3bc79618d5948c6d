//! Whether a function lets a pointer to one of its own objects get to where memory can be reached through it.

use ir::{CaptureParts, Captures, Module, Op, TypeId, Use, ValueId};
use rustc_hash::FxHashSet;

use super::{Alias, objects};
use crate::{Effects, Reach, ValueDominance};

const PASSED_ON: Captures = Captures { other: CaptureParts::empty(), returned: CaptureParts::all() };

impl Alias<'_> {
    /// What of an object may have got out before `place`, or at it if `is_inclusive`. Returning it does not count.
    pub(super) fn escaped(&self, object: ValueId, place: Option<ValueId>, is_inclusive: bool) -> CaptureParts {
        let ir = self.ir;
        if !objects::is_local(ir, object) {
            return CaptureParts::PROVENANCE;
        }
        let (parts, first) = *self.escapes.borrow_mut().entry(object).or_insert_with(|| self.first_escape(object));
        let is_still_private = first.zip(place).is_some_and(|(first, place)| {
            if first == place {
                !is_inclusive && !ir.may_run_again(ir[place].parent)
            } else {
                !ir.may_lead_to(first, place, self.scope.dominators)
            }
        });
        if is_still_private { CaptureParts::empty() } else { parts }
    }

    fn first_escape(&self, object: ValueId) -> (CaptureParts, Option<ValueId>) {
        let ir = self.ir;
        let Some(leaks) = self.leaks(object, |user| ir[user].op != Op::Ret) else {
            return (CaptureParts::PROVENANCE, None);
        };
        let first = match self.scope.dominators {
            Some(dominators) if self.rules.dates_escapes => {
                leaks.iter().map(|&(user, _)| user).reduce(|a, b| dominators.common_inst(ir, a, b))
            }
            _ => None,
        };
        (leaks.iter().map(|&(_, parts)| parts).collect(), first)
    }

    /// Whether a local object may have got out in any way on some path to `place`.
    pub fn escapes_before(&self, object: ValueId, place: ValueId) -> bool {
        let (ir, dominators) = (self.ir, self.scope.dominators);
        let counts = |user: ValueId| {
            user != place
                && dominators.is_none_or(|tree| tree.is_reachable(ir[user].parent))
                && ir.may_lead_to(user, place, dominators)
        };
        self.leaks(object, counts).is_none_or(|leaks| !leaks.is_empty())
    }

    /// The instructions that let `object` out and that `count`. `None` if it has too many uses to tell.
    fn leaks(&self, object: ValueId, counts: impl Fn(ValueId) -> bool) -> Option<Vec<(ValueId, CaptureParts)>> {
        let (ir, mut leaks) = (self.ir, Vec::new());
        let (mut pending, mut seen, mut budget) = (vec![object], FxHashSet::default(), self.rules.max_uses);
        while let Some(pointer) = pending.pop() {
            budget = budget.checked_sub(ir.uses(pointer).len())?;
            for at in ir.uses(pointer).filter(|at| ir.block_of(at.user).is_some()) {
                let Captures { other, returned } = fate(ir, at);
                if !other.is_empty() && !counts(at.user) {
                    continue;
                }
                if other.has_provenance() {
                    leaks.push((at.user, other & CaptureParts::PROVENANCE));
                }
                if !other.contains(returned) && seen.insert(at.user) {
                    pending.push(at.user);
                }
            }
        }
        Some(leaks)
    }
}

/// What a use keeps of a pointer, and what it passes on in its result.
fn fate(ir: &Module, at: Use) -> Captures {
    let inst = &ir[at.user];
    let keeps = |other| Captures { other, returned: CaptureParts::empty() };
    match inst.op {
        _ if inst.address_index() == Some(at.index) && !inst.is_volatile() => Captures::NONE,
        Op::Store if at.index == 0 => keeps(stored_parts(ir, at.user)),
        Op::VaArg => Captures::NONE,
        Op::ICmp | Op::PtrToAddr => keeps(CaptureParts::ADDRESS),
        Op::GetElementPtr if ir.is_vector(inst.ty) => Captures::ALL,
        Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Phi | Op::Select => PASSED_ON,
        Op::Call | Op::Invoke if passes_first_argument(ir, at.user) => PASSED_ON,
        Op::Call | Op::Invoke if ir.is_volatile_call(at.user) => Captures::ALL,
        Op::Call | Op::Invoke if at.index == inst.operands.len() - 1 => Captures::NONE,
        Op::Call | Op::Invoke if inst.ty == TypeId::VOID && ir.call_effects(at.user).only_reads() => {
            keeps(allowed_to_callee(ir, at.user, at.index).other & CaptureParts::ADDRESS)
        }
        Op::Call | Op::Invoke => allowed_to_callee(ir, at.user, at.index),
        _ => Captures::ALL,
    }
}

/// What `!captures` lets a store keep.
fn stored_parts(ir: &Module, store: ValueId) -> CaptureParts {
    let Some(node) = ir.value_attachment(store, "captures") else { return CaptureParts::all() };
    let words = ir.md_operands(node).iter().filter_map(|&word| ir.md_string((word)?));
    words.filter_map(|word| CaptureParts::from_name(&word.to_uppercase())).collect()
}

fn allowed_to_callee(ir: &Module, call: ValueId, index: usize) -> Captures {
    let is_assumption = ir.intrinsic(call) == Some(ir::intrinsic::ASSUME);
    if is_assumption || ir.arg_has(call, index, "byval") {
        return Captures::NONE;
    }
    ir.arg_attrs(call, index).fold(Captures::ALL, |captures, attrs| captures & attrs.captures())
}

fn passes_first_argument(ir: &Module, call: ValueId) -> bool {
    ir.callee(call).is_some_and(|callee| ir[callee].is_intrinsic()) && ir.aliased_argument(call, true).is_some()
}

/// Whether a call can return more of an argument than it lets escape.
pub(super) fn may_return_argument(ir: &Module, call: ValueId) -> bool {
    let mut allowed = (0..ir[call].args().len()).map(|index| allowed_to_callee(ir, call, index));
    passes_first_argument(ir, call) || allowed.any(|it| !it.other.contains(it.returned))
}
