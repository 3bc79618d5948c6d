//! Replaces the condition of each divergent branch by an intrinsic that changes the execution mask, and restores the mask
//! where the lanes meet again. The control flow must be structured.
//!
//! ```text
//! br i1 %c, label %then, label %end          %r = call { i1, i64 } @llvm.amdgcn.if(i1 %c)
//!                                      =>    br i1 %r.0, label %then, label %end
//! end:                                       end: call void @llvm.amdgcn.end.cf(i64 %r.1)
//! ```

use amdgpu_facts::intrinsic as amdgcn;
use ir_passes::edit::dead::erase_dead_phi;
use ir_passes::edit::split::{Shape, split_edge, split_predecessors};
use ir_passes::flow::structurize::UNIFORM_MARK;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-annotate-control-flow",
    title: "SI annotate control flow",
    sentence: "Turns divergent branches into intrinsics that change the execution mask.",
    run: Run::Function(run),
    ..Pass::BASE
};

struct Annotator<'a> {
    ir: &'a mut Module,
    cx: &'a Context,
    shape: Shape,
    uniformity: Uniformity,
    mask_type: TypeId,
    /// For each open construct, the block where it ends and the lanes that wait there.
    open: Vec<(BlockId, ValueId)>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let (shape, uniformity) = (Shape::new(ir, function), Uniformity::new(ir, function, cx));
    let mut annotator = Annotator { ir, cx, shape, uniformity, mask_type: Gcn::of(cx).mask_type(), open: Vec::new() };
    // The walk reads each edge only when it comes to it, since blocks get split on the way.
    let entry = annotator.ir.entry(function);
    let (mut seen, mut path) = (FxHashSet::from_iter([entry]), vec![(entry, 0)]);
    annotator.visit(entry, &seen);
    while let Some((block, taken)) = path.pop() {
        let Some(&succ) = annotator.ir.succs(block).get(taken) else { continue };
        path.push((block, taken + 1));
        if seen.insert(succ) {
            annotator.visit(succ, &seen);
            path.push((succ, 0));
        }
    }
    match annotator.open.last() {
        Some(&(_, mask)) => Err(Error::fatal("failed to annotate CFG").at(ir[mask].span)),
        None => Ok(()),
    }
}

impl Annotator<'_> {
    fn visit(&mut self, block: BlockId, seen: &FxHashSet<BlockId>) {
        let branch = self.ir.end(block);
        let ends_construct = self.open.last().is_some_and(|&(end, _)| end == block);
        let is_divergent =
            self.uniformity.has_divergent_branch(block) && self.ir.value_attachment(branch, UNIFORM_MARK).is_none();
        let fork = self.ir[branch].as_fork();
        if let Some((condition, [_, skip])) = fork
            && ends_construct
            && !seen.contains(&skip)
            && self.picks_other_lanes(block, condition)
        {
            if let Some((_, waiting)) = self.open.pop_if(|_| is_divergent) {
                self.narrow(branch, amdgcn::ELSE, &[self.mask_type; 2], waiting);
                self.cx.did(branch, || "swaps the lanes that ran the first arm for those that skipped it");
            }
            erase_dead_phi(self.ir, condition);
            return;
        }
        if ends_construct {
            self.restore_mask(block);
        }
        let Some((condition, [_, second])) = self.ir[branch].as_fork() else { return };
        if !is_divergent {
            self.cx.declined(branch, || "stays a scalar branch, since all lanes take it the same way");
        } else if !seen.contains(&second) {
            self.narrow(branch, amdgcn::IF, &[self.mask_type], condition);
            self.cx.did(branch, || "turns off the lanes that do not take it");
        } else if let Some(id) = self.shape.loops.of(block).filter(|_| self.shape.dominators.dominates(second, block)) {
            self.repeat_until_all_left(branch, id);
            self.cx.did(branch, || "goes round until every lane has left");
        }
    }

    /// Whether `condition` is true just for the lanes that skipped the arm before `block`. A kill would bring lanes back.
    fn picks_other_lanes(&self, block: BlockId, condition: ValueId) -> bool {
        let ir = &*self.ir;
        let is_right = |(value, from)| {
            if Some(from) == self.shape.dominators.parent(block) { ir.is_one(value) } else { ir.is_zero(value) }
        };
        ir.phis(block).any(|phi| phi == condition)
            && ir[condition].incoming().all(is_right)
            && !ir.insts(block).any(|inst| ir.intrinsic(inst) == Some(amdgcn::KILL))
    }

    /// Opens an arm with `if` or `else`, which say whether any lane is left to run it and which lanes wait.
    fn narrow(&mut self, branch: ValueId, intrinsic: Intrinsic, overloads: &[TypeId], argument: ValueId) {
        let mut b = Builder::before(self.ir, branch);
        let call = b.call_intrinsic(intrinsic, overloads, &[argument]);
        let [has_lanes, waiting] = [0, 1].map(|member| b.extract_value(call, &[member]));
        self.ir.set_operand(branch, 0, has_lanes);
        self.open.push((self.ir[branch].blocks[1], waiting));
    }

    /// A phi gathers the lanes that have left, round by round.
    fn repeat_until_all_left(&mut self, branch: ValueId, id: Loop) {
        let (latch, condition) = (self.ir[branch].parent, self.ir[branch].operands[0]);
        let [after, start] = [0, 1].map(|index| self.ir[branch].blocks[index]);
        let gone = self.ir.insert_phi(self.ir.pos_at_start(start), self.mask_type, 0, "phi.broken");
        self.ir.set_origin(gone, branch);
        let place = self.place_to_gather(branch, id);
        let now_gone =
            Builder::before(self.ir, place).call_intrinsic(amdgcn::IF_BREAK, &[self.mask_type], &[condition, gone]);
        for pred in self.ir.preds(start).collect::<Vec<_>>() {
            let is_same_round = self.shape.loops.contains(id, pred) && self.shape.dominators.dominates(pred, latch);
            let value = match is_same_round {
                _ if pred == latch => now_gone,
                true => gone,
                false => self.ir.zero(self.mask_type),
            };
            self.ir.add_incoming(gone, value, pred);
        }
        let are_all_gone =
            Builder::before(self.ir, branch).call_intrinsic(amdgcn::LOOP, &[self.mask_type], &[now_gone]);
        self.ir.set_operand(branch, 0, are_all_gone);
        self.open.push((after, now_gone));
    }

    /// As near to the condition as the loop allows, so that the two can be folded.
    fn place_to_gather(&self, branch: ValueId, id: Loop) -> ValueId {
        let (ir, loops) = (&*self.ir, &self.shape.loops);
        let (condition, header) = (ir[branch].operands[0], loops[id].header);
        match ir.block_of(condition) {
            Some(home) if loops.of(home) == Some(id) => ir.end(home),
            Some(home) if loops.contains(id, home) => branch,
            _ if ir.is_one(condition) => branch,
            _ if ir.is_constant(condition) => ir.end(header),
            _ => {
                ir.insts(header).find(|&inst| ir[inst].op != Op::Phi && !ir.is_lifetime_marker(inst)).unwrap_or(branch)
            }
        }
    }

    fn restore_mask(&mut self, mut block: BlockId) {
        let Some((_, waiting)) = self.open.pop() else { return };
        // It must happen once, and not in each round of a loop that starts here.
        if let Some(id) = self.shape.loops.headed_by(block) {
            let outside: Vec<BlockId> =
                self.ir.preds(block).filter(|&pred| !self.shape.loops.contains(id, pred)).collect();
            block = split_predecessors(self.ir, block, &outside, "endcf.split", Some(&mut self.shape));
        }
        if self.ir.first_non_phi(block).is_some_and(|first| self.ir[first].op == Op::Unreachable) {
            return;
        }
        let source = self.ir[waiting].parent;
        if !self.shape.dominators.dominates(source, block) {
            self.shape.is_closed = true;
            block = split_edge(self.ir, source, block, "", Some(&mut self.shape)).unwrap_or(block);
            self.shape.is_closed = false;
        }
        let mut b = Builder::new(self.ir, self.ir.pos_after_phis(block));
        b.loc = None;
        b.call_intrinsic(amdgcn::END_CF, &[self.mask_type], &[waiting]);
    }
}
