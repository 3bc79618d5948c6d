//! An extension of a load becomes a load that extends. Other users take its truncation, or compare in the wider type.

use Extension::{Any, Sign, Zero};

use super::Extend;
use crate::Load;
use crate::prelude::*;

/// A load that is to give a wider type.
struct Widening<'c> {
    c: &'c Combiner<'c>,
    load: Load,
    kind: Extension,
    ty: Ty,
    /// Those of the load with a constant.
    comparisons: Vec<Node>,
}

impl<'c> Widening<'c> {
    /// `None` if a user besides `main` would pay for it.
    fn plan(c: &'c Combiner<'c>, load: Load, kind: Extension, ty: Ty, main: Node) -> Option<Widening<'c>> {
        let d = c.d;
        let mut comparisons = Vec::new();
        let mut leaves_block = false;
        for user in d.uses_of(load.value()).into_iter().map(|at| at.user).filter(|&user| user != main) {
            match d.as_setcc(user).filter(|_| kind != Any) {
                Some((_, _, cond)) if kind == Zero && cond.is_signed() => return None,
                Some((a, b, _)) if a == b => {}
                Some((a, b, _)) => comparisons.push(d.int(if a == load.value() { b } else { a }).and(Some(user))?),
                None if d.is_truncation_free(ty, d.ty(load.node)) => leaves_block |= d.op(user) == Op::CopyToReg,
                None => return None,
            }
        }
        let both_leave = leaves_block && d.uses_of(main.into()).iter().any(|at| d.op(at.user) == Op::CopyToReg);
        (!both_leave || !comparisons.is_empty()).then_some(Widening { c, load, kind, ty, comparisons })
    }

    fn make(&self, at: At) -> Value {
        let Load { chain, address, memory_ty, mem, .. } = self.load;
        at.extending_load(self.kind, self.ty, chain, address, memory_ty, mem)
    }

    fn widen_comparisons(&self, new: Value) {
        let (d, at) = (self.c.d, self.c.d.at(new));
        for &comparison in &self.comparisons {
            let [a, b, cond] = d.first_args(comparison);
            let [a, b] = [a, b].map(|it| if it == self.load.value() { new } else { at.extend(self.kind, self.ty, it) });
            self.c.replace(comparison, [at.node(Op::Setcc, d.ty(comparison), [a, b, cond])]);
        }
    }

    /// Hands the old load's chain to the new one, and its value too if it `is_shared`.
    fn retire(&self, new: Value, is_shared: bool) {
        let (d, old) = (self.c.d, self.load.node);
        if is_shared {
            self.c.replace(old, [d.at(old).truncate(d.ty(old), new), new.result(1)]);
        } else {
            d.replace_value(self.load.done(), new.result(1));
        }
    }

    /// The extension `node` is the new load.
    fn carry_out(&self, node: Node, at: At) -> Value {
        let new = self.make(at);
        self.widen_comparisons(new);
        let is_shared = !self.c.d.has_one_use(self.load.value());
        self.c.replace(node, [new]);
        self.retire(new, is_shared);
        self.c.delete_if_unused(self.load.node);
        node.into()
    }
}

/// Until operations are legal, a simple load of a scalar may extend in any way.
fn may_extend(c: &Combiner, load: &Load, kind: Extension, ty: Ty) -> bool {
    !c.has_legal_operations() && !ty.is_vector() && load.mem.is_simple()
        || c.d.loads_natively(Some(kind), ty, load.memory_ty)
}

pub(super) fn of_plain_load(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, mut kind, ty, narrow } = Extend::of(c, node)?;
    let load = d.as_plain_load(narrow).filter(|_| !ty.is_vector())?;
    let compares_signed = |user: Node| d.as_setcc(user).is_some_and(|(_, _, cond)| cond.is_signed());
    if d.flags(node).contains(Flags::NON_NEGATIVE) && d.users(narrow).into_iter().any(compares_signed) {
        kind = Sign;
    }
    let is_allowed = match kind {
        Any => matches!(d.legal.extending_load(Any, ty, load.memory_ty), Action::Legal | Action::Custom),
        _ => may_extend(c, &load, kind, ty),
    };
    let plan = Widening::plan(c, load, kind, ty, node).filter(|_| is_allowed)?;
    Some(plan.carry_out(node, if kind == Any { at } else { d.at(narrow) }))
}

pub(super) fn of_extending_load(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let load = d.as_load(narrow).filter(|_| d.has_one_use(narrow))?;
    let (kind, at) = match (kind, load.extension?) {
        (Any, own) if !c.has_legal_operations() || d.loads_natively(Some(own), ty, load.memory_ty) => (own, at),
        (Sign | Zero, own) if (own == kind || own == Any) && may_extend(c, &load, kind, ty) => (kind, d.at(narrow)),
        _ => return None,
    };
    Some(Widening { c, load, kind, ty, comparisons: Vec::new() }.carry_out(node, at))
}

/// The load in `value`, if it can extend as asked in place of how it does.
fn load_that_can(d: &Dag, value: Value, kind: Extension, ty: Ty) -> Option<Load> {
    let load = d.as_load(value)?;
    let agrees = load.extension.is_none_or(|own| own == Any || own == kind);
    (agrees && d.loads_natively(Some(kind), ty, load.memory_ty)).then_some(load)
}

/// ext (and (load p), mask) => and (extending load p), mask; so for `or` and `xor`
pub(super) fn of_masked_load(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let op =
        Some(d.op(narrow)).filter(|&op| op.is_logic() && !c.has_legal_operations() && d.legal.is_native(op, ty))?;
    let (load, mask) = (load_that_can(d, d.arg(narrow, 0), kind, ty)?, d.int(d.arg(narrow, 1))?);
    let is_logic_shared = !d.has_one_use(narrow);
    let becomes_a_load = kind == Zero && is_logic_shared && op == Op::And && mask_is_a_load(c, &load, &mask);
    let plan = Widening::plan(c, load, kind, ty, narrow.node).filter(|_| !it.is_free() && !becomes_a_load)?;
    let new = plan.make(d.at(load.node));
    let logic =
        at.binary(op, new, at.constant(ty, &if kind == Sign { mask.sext(ty.width()) } else { mask.zext(ty.width()) }));
    plan.widen_comparisons(new);
    let is_shared = !d.has_one_use(load.value());
    c.replace(node, [logic]);
    if is_logic_shared {
        c.replace(narrow, [at.truncate(d.ty(narrow), logic)]);
    }
    plan.retire(new, is_shared);
    Some(node.into())
}

/// Whether masking a load so is itself a load that extends with zeros.
fn mask_is_a_load(c: &Combiner, load: &Load, mask: &Int) -> bool {
    let kept = Ty::int(mask.count_ones());
    let is_narrower = kept.bits() < load.memory_ty.bits() && kept.width() >= 8 && kept.width().is_power_of_two();
    mask.is_mask()
        && (kept == load.memory_ty || is_narrower && load.mem.is_simple() && c.gains_from_narrower_load(load, kept))
}

/// zext (and (shift (load p), n), mask) => and (shift (zextload p), n), mask
pub(super) fn of_masked_shifted_load(c: &Combiner, node: Node) -> Option<Value> {
    let it @ Extend { d, ty, narrow, .. } = Extend::of(c, node)?;
    let op = Some(d.op(narrow)).filter(|&op| op.is_logic() && !it.is_free() && c.allows(op, ty))?;
    let (shift, mask) = (d.arg(narrow, 0), d.int(d.arg(narrow, 1))?);
    // Bits that a shift to the left brings into the wider type must be masked off again.
    let [value, amount] = d.as_op(shift, Op::Srl).or_else(|| d.as_op(shift, Op::Shl).filter(|_| op == Op::And))?;
    if d.int(amount).is_none() || !c.allows(d.op(shift), ty) || !d.has_one_use(narrow) || !d.has_one_use(shift) {
        return None;
    }
    let plan = Widening::plan(c, load_that_can(d, value, Zero, ty)?, Zero, ty, shift.node)?;
    let (new, at) = (plan.make(d.at(value)), d.at(narrow));
    let logic = at.binary(op, d.at(shift).binary(d.op(shift), new, amount), at.constant(ty, &mask.zext(ty.width())));
    plan.widen_comparisons(new);
    c.replace(node, [logic]);
    plan.retire(new, !d.has_one_use(value));
    c.delete_if_unused(narrow);
    Some(node.into())
}

/// ext (select c, (load p), (load q)) => select c, (ext (load p)), (ext (load q))
pub(super) fn of_selected_loads(c: &Combiner, node: Node) -> Option<Value> {
    let Extend { d, at, kind, ty, narrow } = Extend::of(c, node)?;
    let by_lanes = || {
        d.as_op(narrow, Op::Vselect)
            .filter(|_| !c.has_legal_types() || d.legal.action(Op::Vselect, ty) == Action::Legal)
    };
    let [condition, yes, no] = d.as_op(narrow, Op::Select).or_else(by_lanes).filter(|_| d.has_one_use(narrow))?;
    [yes, no]
        .iter()
        .all(|&value| d.has_one_use(value) && load_that_can(d, value, kind, ty).is_some())
        .then(|| at.select(condition, at.extend(kind, ty, yes), at.extend(kind, ty, no)))
}
