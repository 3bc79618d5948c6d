//! Gives each loop one exit block, which sends each way out on to the block that it was meant for.
//!
//! ```text
//! head -> x                 head, body -> loop.exit.guard
//! body -> y          =>     loop.exit.guard -> x, y
//! ```

use crate::edit::hub::Hub;
use crate::edit::split::Shape;
use crate::prelude::*;

const MAX_FLAGS: Flag<u32> = Flag::count(
    "max-booleans-in-control-flow-hub",
    32,
    "A loop with more exits than this notes which one was taken in a number, not in a flag for each.",
);

pub static PASS: Pass = Pass {
    name: "unify-loop-exits",
    title: "Fixup each natural loop to have a single exit block",
    sentence: "Leads all ways out of a loop through one block.",
    flags: &[MAX_FLAGS.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut shape = Shape::inherited(ir, function, cx);
    for id in shape.loops.pre_order() {
        let mut hub = Hub::default();
        for block in shape.loops.exiting_blocks(ir, id).collect::<Vec<_>>() {
            hub.add(ir, block, |target| !shape.loops.contains(id, target))?;
        }
        let guards = hub.build(ir, "loop.exit", cx.get(MAX_FLAGS) as usize, &mut shape.dominators);
        if guards.is_empty() && hub.landings.is_empty() {
            continue;
        }
        let targets = hub.targets();
        cx.did(ir.end(shape.loops[id].header), || {
            format!("led this loop's ways to {} blocks through one exit", targets.len())
        });
        pass_values_through(ir, &shape, id, &hub, guards.first().copied().unwrap_or(targets[0]));
        if let Some(parent) = shape.loops[id].parent {
            guards.iter().chain(&hub.landings).for_each(|&block| shape.loops.add_block(parent, block));
        }
    }
    cx.keep(shape);
    Ok(())
}

/// A value of the loop need not dominate the shared exit, so its users outside get it from a phi there.
fn pass_values_through(ir: &mut Module, shape: &Shape, id: Loop, hub: &Hub, exit: BlockId) {
    for value in shape.loops[id].blocks.iter().flat_map(|&block| ir.insts(block)).collect::<Vec<_>>() {
        let is_beyond = |&user: &ValueId| ir[user].parent != exit && !shape.loops.holds_value(ir, id, user);
        let users: Vec<ValueId> = ir.users(value).filter(is_beyond).collect();
        if users.is_empty() {
            continue;
        }
        let (ty, name) = (ir[value].ty, format!("{}.moved", ir.name(value)));
        let (phi, poison) = (ir.insert_phi(ir.pos_at_start(exit), ty, hub.sources().count(), &name), ir.poison(ty));
        ir.set_origin(phi, value);
        for source in hub.sources() {
            ir.add_incoming(
                phi,
                if shape.dominators.dominates(ir[value].parent, source) { value } else { poison },
                source,
            );
        }
        users.into_iter().for_each(|user| ir.replace_operand(user, value, phi));
    }
}
