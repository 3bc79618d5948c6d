//! Splitting blocks and edges. Each of these keeps a [`Shape`] up to date, if it is given one.

use support::graph::EdgeChange;

use crate::prelude::*;

/// A function's dominators and loops. Edits leave them in another order than computing them anew would, so a pass that keeps
/// them in llc hands them on.
pub struct Shape {
    pub dominators: Dominators,
    pub loops: Loops,
    /// Values leave a loop only through phis at its exits, and edits must keep that so.
    pub is_closed: bool,
}

impl Shape {
    pub fn new(ir: &Module, function: GlobalId) -> Shape {
        let dominators = Dominators::new(&ir.cfg(function));
        Shape { loops: Loops::new(&ir.cfg(function), &dominators), dominators, is_closed: false }
    }

    /// The one that the last pass has kept, or else a new one.
    pub fn inherited(ir: &Module, function: GlobalId, cx: &mut Context) -> Shape {
        cx.inherit().unwrap_or_else(|| Shape::new(ir, function))
    }

    /// Enters a block that has taken over `preds` of `old`.
    fn add_split(&mut self, ir: &Module, new: BlockId, old: BlockId, preds: &[BlockId]) {
        self.dominators.add_split(ir, new);
        let Some(home) = self.loops.of(old) else { return };
        let reached = || preds.iter().copied().filter(|&pred| self.dominators.is_reachable(pred));
        if reached().any(|pred| self.loops.contains(home, pred)) {
            let takes_entry = reached().any(|pred| !self.loops.contains(home, pred));
            self.loops.add_block(home, new);
            if takes_entry {
                self.loops.set_header(home, new);
            }
            return;
        }
        let shared = self.loops.enclosing(old).find(|&id| preds.iter().any(|&pred| self.loops.contains(id, pred)));
        if let Some(shared) = shared {
            self.loops.add_block(shared, new);
        }
    }

    /// Where the source has the start of a loop.
    fn start_loc(&self, ir: &Module, id: Loop) -> Option<MdId> {
        let hints = self.loops.latches(ir, id).next().and_then(|latch| ir.value_attachment(ir.end(latch), "llvm.loop"));
        let stated =
            hints.and_then(|hints| ir.md_operands(hints).iter().flatten().find(|&&md| ir.location(md).is_some()));
        let loc_of = |block| ir[ir.end(block)].loc();
        stated.copied().or(self.loops.preheader(ir, id).and_then(loc_of)).or(loc_of(self.loops[id].header))
    }
}

/// Moves `first`, or the first instruction after it that is no phi, and all that follows to a new block. Without a name, that
/// is named after the old one.
pub fn split_block(ir: &mut Module, first: ValueId, name: &str, shape: Option<&mut Shape>) -> BlockId {
    let old = ir[first].parent;
    let first = ir.insts_from(first).find(|&inst| !matches!(ir[inst].op, Op::Phi | Op::LandingPad)).unwrap_or(first);
    let name = if name.is_empty() { format!("{}.split", ir.block_name(old)) } else { name.to_owned() };
    let new = ir.split_block(first, &name);
    if let Some(shape) = shape {
        shape.dominators.add_tail(old, new);
        if let Some(home) = shape.loops.of(old) {
            shape.loops.add_block(home, new);
        }
    }
    new
}

/// Makes `preds` reach `block` through a new block, whose name is that of `block` with `suffix`.
pub fn split_predecessors(
    ir: &mut Module,
    block: BlockId,
    preds: &[BlockId],
    suffix: &str,
    mut shape: Option<&mut Shape>,
) -> BlockId {
    let new = ir.new_block(ir[block].function, &format!("{}{suffix}", ir.block_name(block)), Some(block));
    let headed = shape.as_deref().and_then(|shape| Some((shape, shape.loops.headed_by(block)?)));
    let old_latch = headed.and_then(|(shape, id)| Some((id, shape.loops.latch(ir, id)?)));
    let jump = ir.insert(Pos::End(new), Draft::jump(block), "");
    let first = ir.first_non_phi(block).unwrap_or(jump);
    ir.set_origin(jump, first);
    ir.set_loc(jump, headed.map_or(ir[first].loc(), |(shape, id)| shape.start_loc(ir, id)));
    preds.iter().for_each(|&pred| ir.replace_successor(ir.end(pred), block, new));
    let mut needs_phis = false;
    if let Some(shape) = &mut shape {
        let leaves_loop = |&pred: &BlockId| shape.loops.of(pred).is_some_and(|id| !shape.loops.contains(id, block));
        needs_phis = shape.is_closed && preds.iter().any(leaves_loop);
        shape.add_split(ir, new, block, preds);
    }
    for phi in ir.phis(block).collect::<Vec<_>>() {
        let value = take_incoming(ir, phi, preds, jump, needs_phis);
        ir.add_incoming(phi, value, new);
    }
    if let (Some(shape), Some((id, old_latch))) = (shape, old_latch)
        && let Some(latch) = shape.loops.latch(ir, id).filter(|&latch| latch != old_latch)
    {
        ir.set_attachment(ir.end(latch), "llvm.loop", ir.value_attachment(ir.end(old_latch), "llvm.loop"));
        if shape.loops.of(old_latch).is_some_and(|inner| shape.loops.latch(ir, inner) != Some(old_latch)) {
            ir.set_attachment(ir.end(old_latch), "llvm.loop", None);
        }
    }
    new
}

/// Takes the values from `preds` out of `phi`, and gives one that stands for them before `jump`.
fn take_incoming(ir: &mut Module, phi: ValueId, preds: &[BlockId], jump: ValueId, needs_phi: bool) -> ValueId {
    let taken: Vec<_> = ir[phi].incoming().enumerate().filter(|(_, (_, from))| preds.contains(from)).collect();
    let Some(&(_, (first, _))) = taken.first() else { return ir.poison(ir[phi].ty) };
    if !needs_phi && taken.iter().all(|&(_, (value, _))| value == first) {
        ir.remove_incoming_if(phi, |from| preds.contains(&from));
        return first;
    }
    let merged = ir.insert_phi(Pos::Before(jump), ir[phi].ty, preds.len(), &format!("{}.ph", ir.name(phi)));
    ir.set_origin(merged, phi);
    for (index, (value, from)) in taken.into_iter().rev() {
        ir.remove_incoming(phi, index);
        ir.add_incoming(merged, value, from);
    }
    merged
}

/// An edge from a block with several successors to one with several predecessors.
pub(crate) fn is_critical(ir: &Module, from: BlockId, to: BlockId) -> bool {
    ir.succs(from).len() > 1 && ir.single_pred(to).is_none()
}

/// Puts a block on the edge that is successor `index` of `end`. If it `takes_twins`, later edges to the same block pass
/// through it too. Without a name, it is named after the two ends.
pub(crate) fn split_critical_edge(
    ir: &mut Module,
    end: ValueId,
    index: usize,
    name: &str,
    takes_twins: bool,
    shape: Option<&mut Shape>,
) -> Option<BlockId> {
    let (from, to) = (ir[end].parent, ir[end].blocks[index]);
    if ir[end].op == Op::IndirectBr || ir.first_non_phi(to).is_some_and(|first| ir[first].op == Op::LandingPad) {
        return None;
    }
    let others: Vec<BlockId> = ir.preds(to).filter(|&pred| pred != from).collect();
    let own_name = format!("{}.{}_crit_edge", ir.block_name(from), ir.block_name(to));
    let new = ir.new_block_after(from, if name.is_empty() { &own_name } else { name });
    let jump = ir.insert(Pos::End(new), Draft::jump(to), "");
    ir.set_origin(jump, end);
    ir.copy_attachments(end, jump, |kind| matches!(kind, "dbg" | "llvm.loop"));
    ir.set_successor(end, index, new);
    for phi in ir.phis(to).collect::<Vec<_>>() {
        if let Some(place) = ir[phi].blocks.iter().position(|&block| block == from) {
            ir.set_incoming_block(phi, place, new);
        }
    }
    for twin in index + 1..ir[end].blocks.len() {
        if takes_twins && ir[end].blocks[twin] == to {
            ir.remove_predecessor(to, from, true);
            ir.set_successor(end, twin, new);
        }
    }
    let Some(shape) = shape else { return Some(new) };
    let mut changes = vec![EdgeChange::Added(from, new), EdgeChange::Added(new, to)];
    changes.extend((!ir.succs(from).contains(&to)).then_some(EdgeChange::Removed(from, to)));
    shape.dominators.apply(&ir.cfg(ir[from].function), &changes);
    shape.loops.add_block_on_edge(from, to, new);
    if let Some(left) = shape.loops.of(from).filter(|&id| !shape.loops.contains(id, to)) {
        close_exit(ir, new, to, shape.is_closed);
        // An exit that belonged to the loop alone must not get a predecessor from outside it.
        if !others.is_empty() && others.iter().all(|&pred| shape.loops.of(pred) == Some(left)) {
            let exit = split_predecessors(ir, to, &others, "split", Some(shape));
            close_exit(ir, exit, to, shape.is_closed);
        }
    }
    Some(new)
}

/// Makes the values that pass through the new `exit` of a loop to the phis of `to` pass through phis there.
fn close_exit(ir: &mut Module, exit: BlockId, to: BlockId, is_closed: bool) {
    let preds: Vec<BlockId> = ir.preds(exit).collect();
    for phi in ir.phis(to).filter(|_| is_closed).collect::<Vec<_>>() {
        let Some(value) = ir[phi].incoming_from(exit).filter(|&value| ir.block_of(value) != Some(exit)) else {
            continue;
        };
        let closing = ir.insert_phi(ir.pos_before_end(exit), ir[phi].ty, preds.len(), "split");
        preds.iter().rev().for_each(|&pred| ir.add_incoming(closing, value, pred));
        ir.set_incoming_from(phi, exit, closing);
    }
}

/// Gives a block that runs just when the edge from `from` to `to` is taken.
pub fn split_edge(
    ir: &mut Module,
    from: BlockId,
    to: BlockId,
    name: &str,
    shape: Option<&mut Shape>,
) -> Option<BlockId> {
    let index = ir.succs(from).iter().position(|&succ| succ == to)?;
    if is_critical(ir, from, to) {
        return split_critical_edge(ir, ir.end(from), index, name, false, shape);
    }
    if ir.single_pred(to).is_none() {
        return Some(split_block(ir, ir.end(from), name, shape));
    }
    let own_name = format!("{}.split", ir.block_name(to));
    let new = ir.split_block_before(ir.pos_after_phis(to).inst()?, if name.is_empty() { &own_name } else { name });
    if let Some(shape) = shape {
        shape.add_split(ir, new, to, &[from]);
    }
    Some(new)
}

/// Splits the block before `first`, and makes a new block for each of the two ways of `condition` that is `wanted`. Gives
/// where each way starts, and then the block where they meet. All are unnamed.
pub fn insert_if(ir: &mut Module, condition: ValueId, first: ValueId, wanted: [bool; 2]) -> ([BlockId; 2], BlockId) {
    let head = ir[first].parent;
    let tail = ir.split_block(first, "");
    let mut b = Builder::before(ir, first);
    let arms = wanted.map(|is_wanted| {
        if !is_wanted {
            return tail;
        }
        let arm = b.ir.new_block(b.ir[head].function, "", Some(tail));
        b.go_to_end(arm);
        b.jump(tail);
        arm
    });
    let old = b.end(head);
    b.pos = Pos::Before(old);
    b.fork(condition, arms[0], arms[1]);
    ir.erase(old);
    (arms, tail)
}

/// Moves `first` and what follows it to a new block. Gives a builder at the end of the old one, which is left without a
/// terminator, and the new block.
pub fn split_open<'m>(ir: &'m mut Module, first: ValueId, name: &str) -> (Builder<'m>, BlockId) {
    let mut b = Builder::before(ir, first);
    let tail = reopen_at(&mut b, first, name);
    (b, tail)
}

/// The same with a builder that exists.
pub(crate) fn reopen_at(b: &mut Builder, first: ValueId, name: &str) -> BlockId {
    let head = b.ir[first].parent;
    let tail = b.split_block(first, name);
    b.ir.erase(b.ir.end(head));
    b.go_to_end(head);
    tail
}
