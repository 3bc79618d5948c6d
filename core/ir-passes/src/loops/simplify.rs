//! Gives each loop the form that the loop passes expect: one block before it, one way back, and exits of its own.
//!
//! ```text
//! a, b -> head                 a, b -> head.preheader -> head
//! c, d -> head          =>     c, d -> head.backedge -> head
//! head -> x;  a -> x           head -> x.loopexit -> x
//! ```

use crate::edit::branches::make_unreachable;
use crate::edit::split::{Shape, split_predecessors};
use crate::edit::ssa::common_value;
use crate::prelude::*;

/// A loop with this many ways back is not taken for two loops with one header.
const MAX_LATCHES_TO_NEST: usize = 8;

pub static PASS: Pass = Pass {
    name: "loop-simplify",
    title: "Canonicalize natural loops",
    sentence: "Gives each loop a preheader, one latch, and exits that only it reaches.",
    keeps: &[&super::closed::PASS],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut shape = Shape::inherited(ir, function, cx);
    for top in shape.loops.outermost().to_vec() {
        let (mut pending, mut listed) = (vec![top], 0);
        while let Some(&id) = pending.get(listed) {
            pending.extend(&shape.loops[id].children);
            listed += 1;
        }
        while let Some(id) = pending.pop() {
            let mut form = Form { ir, shape: &mut shape, id, cx };
            while let Some(outer) = form.bring_into_form() {
                pending.push(outer);
            }
            form.drop_needless_phis();
            super::shared_exit::join_tests(ir, &mut shape, id, cx);
        }
    }
    cx.keep(shape);
    Ok(())
}

struct Form<'a> {
    ir: &'a mut Module,
    shape: &'a mut Shape,
    id: Loop,
    cx: &'a Context,
}

impl Form<'_> {
    fn header(&self) -> BlockId {
        self.shape.loops[self.id].header
    }

    fn contains(&self, block: BlockId) -> bool {
        self.shape.loops.contains(self.id, block)
    }

    /// If the loop turns out to be two, this gives the new outer one, and the inner one needs another go.
    fn bring_into_form(&mut self) -> Option<Loop> {
        self.cut_side_entries();
        self.decide_undefined_exits();
        let preheader = self.shape.loops.preheader(self.ir, self.id).or_else(|| {
            let outside: Vec<BlockId> = self.ir.preds(self.header()).filter(|&pred| !self.contains(pred)).collect();
            self.split_header(&outside, ".preheader")
        });
        dedicate_exits(self.ir, self.shape, self.id);
        let latches: Vec<BlockId> = self.shape.loops.latches(self.ir, self.id).collect();
        if preheader.is_none() || latches.len() == 1 || has_indirect_branch(self.ir, &latches) {
            return None;
        }
        let outer = if latches.len() < MAX_LATCHES_TO_NEST { self.split_off_outer_loop() } else { None };
        if outer.is_none() {
            self.join_latches(&latches);
        }
        outer
    }

    /// Only a block that cannot run can lead into the middle of a loop.
    fn cut_side_entries(&mut self) {
        let inner = self.shape.loops[self.id].blocks[1..].iter().flat_map(|&block| self.ir.preds(block));
        for pred in inner.filter(|&pred| !self.contains(pred)).collect::<OrderedSet<_>>() {
            make_unreachable(self.ir, self.ir.end(pred), self.shape.is_closed);
        }
    }

    /// A branch on `undef` may as well leave.
    fn decide_undefined_exits(&mut self) {
        for block in self.shape.loops.exiting_blocks(self.ir, self.id).collect::<Vec<_>>() {
            let end = self.ir.end(block);
            if let Some((condition, [yes, _])) = self.ir[end].as_fork()
                && self.ir.is_undef(condition)
            {
                let leaves = self.ir.boolean(!self.shape.loops.contains(self.id, yes));
                self.ir.set_operand(end, 0, leaves);
            }
        }
    }

    /// The new block goes behind one of `preds`, and if it can be, just before a block of the loop.
    fn split_header(&mut self, preds: &[BlockId], suffix: &str) -> Option<BlockId> {
        let first = *preds.first().filter(|_| !has_indirect_branch(self.ir, preds))?;
        let new = split_predecessors(self.ir, self.shape.loops[self.id].header, preds, suffix, Some(self.shape));
        if !preds.iter().any(|&pred| self.ir.next_block(pred) == Some(new)) {
            let before_loop =
                preds.iter().find(|&&pred| self.ir.next_block(pred).is_some_and(|next| self.contains(next)));
            self.ir.move_block_after(new, before_loop.copied().unwrap_or(first));
        }
        self.cx.did(self.ir.end(new), || "gathers the ways into the loop");
        Some(new)
    }

    /// Ways back on which a phi keeps its value form an inner loop, in which that value is invariant.
    fn split_off_outer_loop(&mut self) -> Option<Loop> {
        let header = self.header();
        if self.shape.loops[self.id]
            .blocks
            .iter()
            .flat_map(|&block| self.ir.insts(block))
            .any(|inst| self.ir.is_convergent(inst))
        {
            return None;
        }
        let outer_ways = self.ir.phis(header).collect::<Vec<_>>().into_iter().find_map(|phi| {
            if let Some(value) = common_value(self.ir, phi, Some(&self.shape.dominators), true) {
                self.ir.replace(phi, value);
                return None;
            }
            let changing: Vec<BlockId> = self.ir[phi]
                .incoming()
                .filter(|&(value, from)| value != phi || !self.contains(from))
                .map(|(_, from)| from)
                .collect();
            (changing.len() < self.ir[phi].blocks.len()).then_some(changing)
        })?;
        self.split_header(&outer_ways, ".outer")?;
        let mut inner = FxHashSet::from_iter([header]);
        let mut pending: Vec<BlockId> =
            self.ir.preds(header).filter(|&pred| self.shape.dominators.dominates(header, pred)).collect();
        while let Some(block) = pending.pop() {
            if inner.insert(block) {
                pending.extend(self.ir.preds(block));
            }
        }
        let outer = self.shape.loops.wrap(self.id, header, |block| inner.contains(&block));
        dedicate_exits(self.ir, self.shape, self.id);
        if self.shape.is_closed {
            super::closed::close_loop(self.ir, self.shape, self.id);
        }
        Some(outer)
    }

    fn join_latches(&mut self, latches: &[BlockId]) {
        let (header, ir) = (self.header(), &mut *self.ir);
        let latch = ir.new_block_after(latches[latches.len() - 1], &format!("{}.backedge", ir.block_name(header)));
        let jump = ir.insert(Pos::End(latch), Draft::jump(header), "");
        ir.set_loc(jump, ir.first_non_phi(header).and_then(|first| ir[first].loc()));
        for phi in ir.phis(header).collect::<Vec<_>>() {
            let merged = ir.insert_phi(Pos::Before(jump), ir[phi].ty, latches.len(), &format!("{}.be", ir.name(phi)));
            ir.set_origin(merged, phi);
            for (value, from) in ir[phi].incoming().filter(|(_, from)| latches.contains(from)).collect::<Vec<_>>() {
                ir.add_incoming(merged, value, from);
            }
            ir.remove_incoming_if(phi, |from| latches.contains(&from));
            ir.add_incoming(phi, merged, latch);
            if let Some(value) = ir.sole_incoming(merged) {
                ir.replace(merged, value);
            }
        }
        let hints = latches.iter().find_map(|&old| ir.value_attachment(ir.end(old), "llvm.loop"));
        ir.set_attachment(jump, "llvm.loop", hints);
        for &old in latches {
            ir.set_attachment(ir.end(old), "llvm.loop", None);
            ir.replace_successor(ir.end(old), header, latch);
        }
        self.shape.loops.add_block(self.id, latch);
        self.shape.dominators.add_split(ir, latch);
        self.cx.did(jump, || format!("gathers the loop's {} ways back", latches.len()));
    }

    fn drop_needless_phis(&mut self) {
        for phi in self.ir.phis(self.header()).collect::<Vec<_>>() {
            let Some(value) = common_value(self.ir, phi, Some(&self.shape.dominators), true) else { continue };
            let home = self.ir.block_of(value).and_then(|block| self.shape.loops.of(block));
            if !self.shape.is_closed || home.is_none_or(|home| self.shape.loops.contains_loop(home, self.id)) {
                self.ir.replace(phi, value);
            }
        }
    }
}

/// Its targets are addresses, which cannot be led elsewhere.
fn has_indirect_branch(ir: &Module, blocks: &[BlockId]) -> bool {
    blocks.iter().any(|&block| ir[ir.end(block)].op == Op::IndirectBr)
}

/// Gives the loop a block of its own before each exit that can be reached from elsewhere too.
fn dedicate_exits(ir: &mut Module, shape: &mut Shape, id: Loop) {
    for exit in shape.loops.exits(ir, id).collect::<OrderedSet<_>>() {
        let (inside, outside): (Vec<BlockId>, Vec<BlockId>) =
            ir.preds(exit).partition(|&pred| shape.loops.contains(id, pred));
        if !outside.is_empty() && !has_indirect_branch(ir, &inside) {
            split_predecessors(ir, exit, &inside, ".loopexit", Some(shape));
        }
    }
}
