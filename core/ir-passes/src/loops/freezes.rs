//! Freezes a counter's start and step before the loop instead of the counter in it, so that loop-reduce can see through it.
//!
//! ```text
//!       br label %loop                          %start.frozen = freeze i32 %start
//! loop: %i = phi i32 [ %start, … ], …   =>      br label %loop
//!       %f = freeze i32 %i                loop: %i = phi i32 [ %start.frozen, … ], …
//! ```

use ir_analysis::values::Scope;

use super::reduce::{counting, simple_latch};
use crate::evolution::Evolution;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "canon-freeze",
    title: "Canonicalize Freeze Instructions in Loops",
    sentence: "Moves the freezing of a loop's counter to its start and step.",
    optional: true,
    requires: &[&super::simplify::PASS],
    keeps: &[&super::simplify::PASS],
    run: Run::Loop(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, id: Loop, cx: &mut Context) -> Result<()> {
    let mut se = Evolution::new(ir, function, cx);
    let Some(preheader) = simple_latch(&se, id).and(se.preheader(id)) else { return se.hand_on(cx) };
    let (mut counters, mut freezes) = (Vec::new(), Vec::new());
    for phi in se.ir.phis(se.header(id)).collect::<Vec<_>>() {
        let Some(next) = counting(&mut se, id, phi).flatten() else { continue };
        let step = Use { user: next, index: usize::from(se.ir[next].operands[0] == phi) };
        let own: Vec<ValueId> =
            se.ir.users(phi).chain(se.ir.users(next)).filter(|&user| se.ir[user].op == Op::Freeze).collect();
        let is_plain = matches!(se.ir[next].op, Op::Add | Op::Sub | Op::Mul)
            && !se.is_inside(se.ir[next].operands[step.index], id);
        if is_plain && !own.is_empty() {
            counters.push([step, Use { user: phi, index: usize::from(se.ir[phi].operands[0] == next) }]);
            freezes.extend(own);
        }
    }
    for [step, start] in counters {
        if !is_well_defined(&se, step.user, step.user) {
            se.ir.flags_mut(step.user).remove(Flags::POISONING);
            se.forget_value(step.user);
        }
        for at in [step, start] {
            let value = se.ir[at.user].operands[at.index];
            if !is_well_defined(&se, value, at.user) {
                let (draft, name) = (
                    Draft::new(Op::Freeze, se.ir.value_type(value), &[value]),
                    format!("{}.frozen", se.ir.name(value)),
                );
                let frozen = se.ir.insert(se.ir.pos_before_end(preheader), draft, &name);
                se.ir.set_origin(frozen, at.user);
                se.ir.set_use(at, frozen);
                se.forget_value(at.user);
            }
        }
        cx.did(start.user, || "can no longer be poison, so it need not be frozen in the loop");
    }
    for freeze in freezes.into_iter().collect::<OrderedSet<_>>() {
        se.forget_value(freeze);
        se.replace_uses(freeze, se.ir[freeze].operands[0]);
        se.ir.erase(freeze);
    }
    se.hand_on(cx)
}

fn is_well_defined(se: &Evolution, value: ValueId, place: ValueId) -> bool {
    Scope::default().dominated(&se.shape.dominators).at(place).on(se.ir).is_well_defined(value)
}
