//! Finds a value that an instruction equals: a constant, or one that is there already. It makes no instruction.
//!
//! ```text
//! %a = add i32 %x, %y
//! %b = sub i32 %a, %y        =>        %x
//! ```
//!
//! Rules are tried in llc's order, since two may give different values for one instruction.

/// Returns the outcome of the first rule whose [shapes](ir_analysis::values::Pattern) fit one of the lists of values.
macro_rules! rules {
    ($self:ident, $ty:expr, $it:ident in $lists:expr; $($shapes:literal $(if $guard:expr)? => $outcome:expr,)+) => {
        for values in $lists {$(
            if let Some($it) = ir_analysis::fits!($self, values, $shapes) $(&& $guard)? {
                let (outcome, ty) = ($outcome, $ty);
                return Some($crate::simplify::Outcome::value(outcome, $self.ir, &$it, ty));
            }
        )+}
    };
}

/// Returns the value, if there is one.
macro_rules! attempt {
    ($found:expr) => {
        if let Some(found) = $found {
            return Some(found);
        }
    };
}

mod algebra;
mod arithmetic;
mod calls;
mod compare;
mod compare_floats;
mod compare_operations;
mod conditions;
pub mod constants;
mod floats;
mod logic;
mod members;
mod pointers;
mod select;
mod substitute;

use std::ops::{Deref, DerefMut};

use ir_analysis::values::{Bound, Comparison, Query, Scope, Shapes};

use crate::prelude::*;

/// How deep rules may ask about instructions that do not exist.
const FUEL: u32 = 3;

/// What an instruction equals. The scope's place is the instruction itself, unless it has one.
pub fn simplify(ir: &mut Module, scope: Scope<'_>, inst: ValueId) -> Option<ValueId> {
    let draft = ir[inst].draft();
    let found = Simplifier::new(ir, scope).of_instruction(inst, &draft)?;
    // Only unreachable code can define a value by itself.
    Some(if found == inst { ir.poison(draft.ty) } else { found })
}

/// What an instruction that is not yet made would equal.
pub(crate) fn simplify_draft(ir: &mut Module, scope: Scope<'_>, draft: &Draft) -> Option<ValueId> {
    Simplifier::new(ir, scope).of_draft(draft, None)
}

/// Whether `new` may take the place of `old`, which is known to compare equal. For pointers that is not always so.
pub(crate) fn can_stand_for(ir: &mut Module, new: ValueId, old: ValueId) -> bool {
    Simplifier::new(ir, Scope::default()).can_stand_for(new, old)
}

/// An [`ir::Folder`] that simplifies. [`constants::fold`] is one that only folds constants, with the data layout.
pub fn folder(ir: &mut Module, draft: &Draft) -> Option<ValueId> {
    match draft.op {
        Op::Load | Op::Call => None,
        // llc's builder does not tell the simplifier of `nuw`, `nsw` and `exact`.
        op if op.is_binary() => {
            simplify_draft(ir, Scope::default(), &Draft { flags: draft.flags & Flags::FAST, ..draft.clone() })
        }
        _ => simplify_draft(ir, Scope::default(), draft),
    }
}

/// Replaces `inst` with `value`, and then each user that this lets simplify. Those without side effects are erased.
/// Gives the users that did not simplify.
pub(crate) fn replace_and_simplify_users(
    ir: &mut Module,
    scope: Scope<'_>,
    inst: ValueId,
    value: ValueId,
) -> Vec<ValueId> {
    let mut unchanged = Vec::new();
    let mut pending = OrderedSet::from_iter([inst]);
    let mut next = 0;
    while let Some(&at) = pending.get_index(next) {
        next += 1;
        let Some(value) = (if at == inst { Some(value) } else { simplify(ir, scope, at) }) else {
            unchanged.push(at);
            continue;
        };
        pending.extend(ir.users(at));
        ir.replace_uses(at, value);
        if !ir[at].op.is_terminator() && !ir.has_side_effects(at) {
            ir.erase(at);
        }
    }
    unchanged
}

/// It dereferences to its module.
struct Simplifier<'a> {
    ir: &'a mut Module,
    scope: Scope<'a>,
    fuel: u32,
    /// Whether a rule may choose what an `undef` is. It may not where the same one is looked at twice.
    chooses_undef: bool,
}

impl Deref for Simplifier<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.ir
    }
}

impl DerefMut for Simplifier<'_> {
    fn deref_mut(&mut self) -> &mut Module {
        self.ir
    }
}

impl<'a> Simplifier<'a> {
    fn new(ir: &'a mut Module, scope: Scope<'a>) -> Simplifier<'a> {
        Simplifier { ir, scope, fuel: FUEL, chooses_undef: true }
    }

    fn again(&mut self) -> Simplifier<'_> {
        Simplifier { ir: self.ir, scope: self.scope, fuel: self.fuel, chooses_undef: self.chooses_undef }
    }

    fn nested(&mut self) -> Option<Simplifier<'_>> {
        Some(Simplifier { fuel: self.fuel.checked_sub(1)?, ..self.again() })
    }

    fn keeping_undef(&mut self) -> Simplifier<'_> {
        Simplifier { chooses_undef: false, ..self.again() }
    }

    fn ask(&self) -> Query<'_> {
        self.scope.on(self.ir)
    }

    /// Whether it is an `undef` for which a rule may choose any value.
    fn is_free(&self, value: ValueId) -> bool {
        self.chooses_undef && self.is_undef_throughout(value)
    }

    fn is_bool(&self, value: ValueId) -> bool {
        self.lane_type(value) == TypeId::I1
    }

    fn of_instruction(&mut self, inst: ValueId, draft: &Draft) -> Option<ValueId> {
        let scope = self.scope.at(self.scope.place.unwrap_or(inst));
        Simplifier { scope, ..self.again() }.of_draft(draft, Some(inst))
    }

    fn of_draft(&mut self, draft: &Draft, inst: Option<ValueId>) -> Option<ValueId> {
        let (op, ty, flags) = (draft.op, draft.ty, draft.flags);
        match (op, &draft.operands[..]) {
            (_, &[a, b]) if op.is_binary() => self.flagged_binary(op, a, b, flags),
            (_, &[a, b]) if op.is_comparison() => {
                let test = Comparison::new(draft.predicate()?, a, b);
                self.flagged_compare(Comparison { is_same_sign: flags.contains(Flags::SAMESIGN), ..test }, flags)
            }
            (_, &[source]) if op.is_cast() => self.cast(op, source, ty),
            (Op::FNeg, &[source]) => self.ir.fold(draft).or(self.fneg_of(source)),
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (Op::GetElementPtr, _) => self.address(draft),
            (Op::Load, &[address]) if !draft.is_volatile() => constants::load_from(self.ir, address, ty),
            (Op::Call, _) => self.call(draft),
            (Op::Phi, values) => self.phi(inst?, values),
            (Op::Freeze, &[source]) => self.ask().is_well_defined(source).then_some(source),
            _ => self.of_members(draft),
        }
    }

    fn binary(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        self.flagged_binary(op, a, b, Flags::empty())
    }

    fn flagged_binary(&mut self, op: Op, a: ValueId, b: ValueId, flags: Flags) -> Option<ValueId> {
        let ty = self.value_type(a);
        if self.is_constant(a) && self.is_constant(b) {
            attempt!(constants::fold_in(self.ir, self.scope, &Draft::new(op, ty, &[a, b])));
        }
        if self.is_poison(a) || self.is_poison(b) {
            return Some(self.poison(ty));
        }
        let (a, b) = if op.is_commutative() && self.is_constant(a) && !self.is_constant(b) { (b, a) } else { (a, b) };
        match op {
            Op::Add => self.add(a, b, flags),
            Op::Sub => self.sub(a, b, flags),
            Op::Mul => self.mul(a, b, flags),
            Op::And => self.and(a, b),
            Op::Or => self.or(a, b),
            Op::Xor => self.xor(a, b),
            _ if op.is_division() => self.division(op, a, b, flags),
            _ if op.is_shift() => self.shift(op, a, b, flags),
            _ => self.float_binary(op, a, b, flags, floats::Environment::DEFAULT),
        }
    }

    fn phi(&mut self, phi: ValueId, values: &[ValueId]) -> Option<ValueId> {
        let ty = self[phi].ty;
        let is_open = |value: ValueId| self.is_poison(value) || self.is_free(value);
        let has_undef = values.iter().any(|&value| is_open(value) && !self.is_poison(value));
        let mut fixed = values.iter().copied().filter(|&value| value != phi && !is_open(value));
        let Some(only) = fixed.next() else { return Some(if has_undef { self.undef(ty) } else { self.poison(ty) }) };
        let holds = fixed.all(|value| value == only)
            && (!values.iter().any(|&value| is_open(value)) || self.is_there_before(only, phi))
            && (!has_undef || self.ask().is_never_poison(only));
        holds.then_some(only)
    }

    fn is_there_before(&self, value: ValueId, phi: ValueId) -> bool {
        match self.scope.dominators {
            Some(tree) => tree.value_dominates(self, value, phi),
            None => self.block_of(value).is_none_or(|block| self.is_entry(block) && !self[value].op.is_terminator()),
        }
    }
}

/// What a rule gives: the value of a letter, a constant of the result's type, or any value.
trait Outcome {
    fn value(self, ir: &mut Module, bound: &Bound, ty: TypeId) -> ValueId;
}

struct Poisoned;
struct Undefined;

macro_rules! outcomes {
    ($($type:ty => |$this:pat_param, $ir:pat_param, $bound:pat_param, $ty:pat_param| $body:expr,)*) => {$(
        impl Outcome for $type {
            fn value(self, $ir: &mut Module, $bound: &Bound, $ty: TypeId) -> ValueId {
                let $this = self;
                $body
            }
        }
    )*};
}

outcomes! {
    char => |letter, _, bound, _| bound[letter],
    ValueId => |value, _, _, _| value,
    i32 => |number, ir, _, ty| if number == 0 { ir.zero(ty) } else { ir.int(ty, number) },
    bool => |truth, ir, _, ty| ir.int(ty, truth),
    f64 => |number, ir, _, ty| ir.float(ty, number),
    Poisoned => |_, ir, _, ty| ir.poison(ty),
    Undefined => |_, ir, _, ty| ir.undef(ty),
}
