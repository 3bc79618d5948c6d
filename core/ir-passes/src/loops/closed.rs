//! Makes each value that is used outside its loop leave it through a phi at the exit. Lanes that leave a loop in different
//! rounds need that phi to hold what each had.
//!
//! ```text
//! loop: %i = …                 loop: %i = …
//! exit: ret i32 %i      =>     exit: %i.lcssa = phi i32 [ %i, %loop ]
//!                                    ret i32 %i.lcssa
//! ```

use crate::edit::split::Shape;
use crate::edit::ssa::SsaUpdater;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "lcssa",
    title: "Loop-Closed SSA Form Pass",
    sentence: "Passes each value that leaves a loop through a phi at its exit.",
    requires: &[&crate::idle::CHECK_CLOSED_LOOPS],
    keeps_all: true,
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut shape = Shape::inherited(ir, function, cx);
    for id in inner_first(&shape.loops, shape.loops.outermost()) {
        for phi in close_loop(ir, &shape, id) {
            cx.did(phi, || "holds a value of the loop for its users outside");
        }
    }
    shape.is_closed = true;
    cx.keep(shape);
    Ok(())
}

/// These loops and those within them, each before the loop that holds it. Passes on loops visit them in this order.
pub(crate) fn inner_first(loops: &Loops, outer: &[Loop]) -> Vec<Loop> {
    let (mut order, mut pending) = (Vec::new(), outer.to_vec());
    while let Some(id) = pending.pop() {
        order.push(id);
        pending.extend(&loops[id].children);
    }
    order.reverse();
    order
}

/// Closes the values of a loop but for those of the loops within it. Returns the new phis.
pub(crate) fn close_loop(ir: &mut Module, shape: &Shape, id: Loop) -> Vec<ValueId> {
    // Only a block that dominates an exit can have users outside.
    let mut blocks = OrderedSet::default();
    for exit in shape.loops.exits(ir, id).collect::<Vec<_>>().into_iter().rev() {
        let upwards = std::iter::successors(shape.dominators.parent(exit), |&block| shape.dominators.parent(block));
        blocks.extend(upwards.take_while(|&block| shape.loops.contains(id, block)));
    }
    let own = blocks.into_iter().filter(|&block| shape.loops.of(block) == Some(id));
    let values =
        own.flat_map(|block| ir.insts(block)).filter(|&value| ir.is_used(value) && *ir.ty(ir[value].ty) != Type::Token);
    close_values(ir, shape, values.collect())
}

/// Closes these instructions, from the last to the first. Returns the new phis that are used.
pub fn close_values(ir: &mut Module, shape: &Shape, mut pending: Vec<ValueId>) -> Vec<ValueId> {
    let mut made = Vec::new();
    while let Some(value) = pending.pop() {
        let Some(id) = shape.loops.of(ir[value].parent) else { continue };
        let phis = close_value(ir, shape, id, value);
        // A phi in another loop is a value of that loop.
        let is_in_other =
            |phi: ValueId| shape.loops.of(ir[phi].parent).is_some_and(|other| !shape.loops.contains_loop(id, other));
        pending.extend(phis.iter().filter(|&&phi| ir.is_used(phi) && is_in_other(phi)));
        made.extend(phis);
    }
    made.retain(|&phi| {
        if !ir.is_used(phi) {
            ir.erase(phi);
        }
        ir.is_used(phi)
    });
    made
}

fn close_value(ir: &mut Module, shape: &Shape, id: Loop, value: ValueId) -> Vec<ValueId> {
    let (ty, is_outside) = (ir[value].ty, |block: BlockId| !shape.loops.contains(id, block));
    if ir.users(value).any(|user| !shape.dominators.is_reachable(ir[user].parent)) {
        let poison = ir.poison(ty);
        ir.replace_uses_if(value, poison, |ir, at| !shape.dominators.is_reachable(ir[at.user].parent));
    }
    let mut outside: Vec<Use> = ir.uses(value).filter(|&at| ir.block_of_use(at).is_some_and(is_outside)).collect();
    if outside.is_empty() {
        return Vec::new();
    }
    let exits: OrderedSet<BlockId> = shape.loops.exits(ir, id).collect();
    let (mut updater, mut phis) = (SsaUpdater::new(ty, ir.name(value)), Vec::new());
    for &exit in &exits {
        if !shape.dominators.value_dominates_block(ir, value, exit) {
            continue;
        }
        let preds: Vec<BlockId> = ir.preds(exit).collect();
        let phi = ir.insert_phi(ir.pos_at_start(exit), ty, preds.len(), &format!("{}.lcssa", ir.name(value)));
        ir.set_loc(phi, ir[value].loc());
        ir.set_origin(phi, value);
        for (index, pred) in preds.into_iter().enumerate() {
            ir.add_incoming(phi, value, pred);
            outside.extend(is_outside(pred).then_some(Use { user: phi, index }));
        }
        updater.define(exit, phi);
        phis.push(phi);
    }
    let only = if let [only] = phis[..] { Some(only) } else { None };
    for at in outside {
        let at_exit = ir.block_of_use(at).filter(|block| exits.contains(block)).and_then(|exit| ir.phis(exit).next());
        match at_exit.or(only) {
            Some(phi) => ir.set_use(at, phi),
            None => updater.rewrite(ir, at),
        }
    }
    if !ir.metadata_users(value).is_empty() {
        for block in ir.blocks(ir[ir[value].parent].function).to_vec().into_iter().filter(|&block| is_outside(block)) {
            if let Some(phi) = only.or(updater.known_at_end(block)) {
                ir.insts(block)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|inst| ir.replace_in_records(inst, value, phi));
            }
        }
    }
    phis.extend(updater.new_phis);
    phis
}
