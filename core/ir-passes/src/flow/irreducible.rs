//! Gives a cycle with several entries one header, which sends each way in on to the block that it was meant for.
//!
//! ```text
//! entry -> a, b             entry -> irr.guard -> a, b
//! a <-> b            =>     a -> irr.guard;  b -> a
//! ```

use crate::edit::hub::Hub;
use crate::edit::split::Shape;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "fix-irreducible",
    title: "Convert irreducible control-flow into natural loops",
    sentence: "Turns a cycle with several entries into a loop with one header.",
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let (cycles, mut dominators) = (Cycles::new(&ir.cfg(function)), Dominators::new(&ir.cfg(function)));
    for cycle in cycles.pre_order().into_iter().filter(|&cycle| cycles.sole_entry(cycle).is_none()) {
        let (entries, is_inside) = (cycles.entries(cycle), |block| cycles.contains(cycle, block));
        let header = entries[0];
        let latches: OrderedSet<BlockId> = ir.preds(header).filter(|&pred| is_inside(pred)).collect();
        let outside: OrderedSet<BlockId> =
            entries.iter().flat_map(|&entry| ir.preds(entry)).filter(|&pred| !is_inside(pred)).collect();
        cx.did(ir.end(header), || {
            format!("gave one header to the cycle through %{}, which had {} entries", ir[header].name, entries.len())
        });
        let mut hub = Hub::default();
        latches.into_iter().try_for_each(|latch| hub.add_edge(ir, latch, header))?;
        outside.into_iter().try_for_each(|pred| hub.add(ir, pred, is_inside))?;
        hub.build(ir, "irr", usize::MAX, &mut dominators);
    }
    cx.keep(Shape { loops: Loops::new(&ir.cfg(function), &dominators), dominators, is_closed: false });
    Ok(())
}
