//! Moves each instruction down to the block that dominates all its uses, so that other paths do not pay for it.
//!
//! ```text
//! a: %v = add i32 %x, 1             a: br i1 %c, label %b, label %end
//!    br i1 %c, label %b, …      =>  b: %v = add i32 %x, 1
//! b: store i32 %v, ptr %p              store i32 %v, ptr %p
//! ```

use ir_analysis::alias::{Location, Rules};

use crate::edit::split::Shape;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "sink",
    title: "Code sinking",
    sentence: "Moves instructions down to the blocks that need them.",
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let shape = Shape { is_closed: false, ..Shape::inherited(ir, function, cx) };
    let rules = Rules::new(function, cx);
    let blocks: Vec<BlockId> =
        ir.blocks(function).iter().copied().filter(|&it| shape.dominators.is_reachable(it)).collect();
    let mut has_moved = true;
    while std::mem::take(&mut has_moved) {
        for &block in &blocks {
            let mut later_writes = Vec::new();
            for inst in ir.insts_backwards(block).collect::<Vec<_>>() {
                if ir.may_write(inst) {
                    later_writes.push(inst);
                    continue;
                }
                let Some(target) = destination(ir, &shape, inst) else { continue };
                let alias = rules.on(ir, &shape.dominators);
                let changes_it = |&write: &ValueId| match Location::of(ir, inst) {
                    Some(location) => alias.mod_ref(write, location).writes(),
                    // llc lets no call pass a fence, even one that touches no memory.
                    None => ir[write].op == Op::Fence || alias.mod_ref_to(write, inst).writes(),
                };
                if matches!(ir[inst].op, Op::Load | Op::Call) && later_writes.iter().any(changes_it) {
                    cx.declined(inst, || "stays, since the rest of its block may write what it reads");
                    continue;
                }
                ir.place(inst, ir.pos_after_phis(target));
                cx.did(inst, || "moved down towards its uses");
                has_moved = true;
            }
        }
    }
    cx.keep(shape);
    Ok(())
}

/// The lowest other block where `inst` could stand, if nothing in its own block is in the way.
fn destination(ir: &Module, Shape { dominators, loops, .. }: &Shape, inst: ValueId) -> Option<BlockId> {
    let (op, home) = (ir[inst].op, ir[inst].parent);
    let is_pinned = op.is_terminator() || matches!(op, Op::Phi | Op::LandingPad) || ir.is_static_alloca(inst);
    if is_pinned || !ir.always_goes_on(inst) || ir.is_convergent(inst) {
        return None;
    }
    let users = ir.uses(inst).filter_map(|at| ir.block_of_use(at)).filter(|&block| dominators.is_reachable(block));
    let lowest = users.reduce(|a, b| dominators.common(a, b).unwrap_or(home))?;
    // Only what stands in its own block is known not to write.
    let can_go_far = !ir.may_read(inst) || ir.value_attachment(inst, "invariant.load").is_some();
    let takes_it = |&block: &BlockId| {
        let runs_no_more_often = loops.of(block).is_none_or(|id| Some(id) == loops.of(home));
        ir.first_non_phi(block).is_some_and(|first| ir[first].op != Op::LandingPad)
            && (ir.unique_pred(block) == Some(home) || (can_go_far && runs_no_more_often))
    };
    std::iter::successors(Some(lowest), |&block| dominators.parent(block))
        .take_while(|&block| block != home)
        .find(takes_it)
}
