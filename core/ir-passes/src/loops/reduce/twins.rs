//! Joining phis of a header that always have the same value.

use std::cmp::Reverse;

use ir_analysis::costs;
use ir_analysis::values::Scope;

use crate::evolution::Evolution;
use crate::prelude::*;
use crate::simplify::simplify;

/// Whether any phi was replaced. The widest of twins stays, and the others are cut from it.
pub(super) fn join(se: &mut Evolution, id: Loop, cx: &Context) -> bool {
    let header = se.header(id);
    let mut phis: Vec<ValueId> = se.ir.phis(header).collect();
    phis.arrange_by_key(|&phi| se.ir.int_bits(se.ir[phi].ty).map(Reverse));
    let narrowest = phis.last().and_then(|&phi| se.ir.int_bits(se.ir[phi].ty));
    let (mut first_with, mut unused) = (FxHashMap::default(), Vec::new());
    for mut phi in phis {
        let simpler = simplify(se.ir, Scope::new(cx).assuming().dominated(&se.shape.dominators), phi);
        let expr = (simpler.is_none() && se.covers_value(phi)).then(|| se.of(phi));
        let number = expr.and_then(|expr| se.as_int(expr).cloned()).map(|number| se.ir.scalar_int(number));
        if let Some(value) = simpler.or(number) {
            se.forget_value(phi);
            se.replace_uses(phi, value);
            unused.push(phi);
            continue;
        }
        let Some(expr) = expr else { continue };
        let Some(kept) = first_with.get_mut(&expr) else {
            first_with.insert(expr, phi);
            let is_free = |&bits: &u32| {
                !se.is_pointer(expr) && cx.hooks::<dyn costs::Hooks>().is_free_truncation(se[expr].bits, bits)
            };
            if let Some(bits) = narrowest.filter(is_free).filter(|_| se.loop_of(expr).is_some()) {
                first_with.insert(se.resize(expr, bits, false), phi);
            }
            continue;
        };
        if se.ir[*kept].ty == se.ir[phi].ty && !se.is_plain_counter(*kept, id) && se.is_plain_counter(phi, id) {
            std::mem::swap(kept, &mut phi);
        }
        unused.extend(join_increments(se, id, *kept, phi));
        let value = cut_for(se.ir, *kept, phi, se.ir.pos_after_phis(header));
        se.replace_uses(phi, value);
        cx.did(*kept, || "also serves for a phi that always has the same value");
        unused.push(phi);
    }
    let has_joined = !unused.is_empty();
    se.erase_dead(unused);
    has_joined
}

/// `wide` in the type of `narrow`.
fn cut_for(ir: &mut Module, wide: ValueId, narrow: ValueId, pos: Pos) -> ValueId {
    let (ty, mut builder) = (ir[narrow].ty, Builder::before(ir, narrow));
    builder.pos = pos;
    builder.named("lsr").trunc(wide, ty)
}

/// Gives the increment that is no longer used.
fn join_increments(se: &mut Evolution, id: Loop, kept: ValueId, gone: ValueId) -> Option<ValueId> {
    let latch = se.latch(id)?;
    let [kept, gone] =
        [kept, gone].map(|phi| se.ir[phi].incoming_from(latch).filter(|&next| se.ir.block_of(next).is_some()));
    let (kept, gone) = kept.zip(gone)?;
    let wide = se.of(kept);
    let narrow = se.resize(wide, se.type_bits(se.ir[gone].ty), false);
    if kept == gone || narrow != se.of(gone) || !stays_closed(se, kept, gone) {
        return None;
    }
    let shared =
        se.ir[kept].flags & se.ir[gone].flags & se.ir.possible_flags(se.ir[kept].op, se.ir[kept].ty) & Flags::NO_WRAP;
    let shared = if se.ir[kept].op.is_binary() && se.ir[gone].op.is_binary() { shared } else { Flags::empty() };
    hoist(se, kept, gone)?;
    se.ir.flags_mut(kept).insert(shared);
    let pos = if se.ir[kept].op == Op::Phi {
        se.ir.pos_after_phis(se.ir[kept].parent)
    } else {
        Pos::Before(se.ir.next(kept)?)
    };
    let value = cut_for(se.ir, kept, gone, pos);
    se.replace_uses(gone, value);
    Some(gone)
}

/// Whether `new` can stand for `old` without leaving a loop other than through a phi.
pub(super) fn stays_closed(se: &Evolution, new: ValueId, old: ValueId) -> bool {
    se.ir.block_of(new).and_then(|block| se.shape.loops.of(block)).is_none_or(|id| se.is_inside(old, id))
}

/// Moves an increment, with those that it builds on, before `place`. It keeps only the flags that can be proved there.
fn hoist(se: &mut Evolution, increment: ValueId, place: ValueId) -> Option<()> {
    let (mut late, mut value) = (Vec::new(), increment);
    while !se.value_dominates(value, place) {
        let (from, to) = (se.ir[value].parent, se.ir[place].parent);
        if se.ir[place].op == Op::Phi
            || !se.shape.dominators.dominates(to, from)
            || se.shape.loops.of(from) != se.shape.loops.of(to)
        {
            return None;
        }
        late.push(value);
        value = se.incremented(value, place, true).filter(|&earlier| se.ir.instruction(earlier).is_some())?;
    }
    for &inst in late.iter().rev() {
        se.ir.place(inst, Pos::Before(place));
    }
    for inst in late.into_iter().skip(1).rev().chain([increment]) {
        se.ir.flags_mut(inst).remove(Flags::POISONING);
        se.prove_flags(inst);
    }
    Some(())
}
