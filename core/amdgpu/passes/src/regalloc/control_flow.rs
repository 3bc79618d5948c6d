//! `si-lower-control-flow`: turns the pseudo instructions for divergent branches and loops into arithmetic on EXEC.
//!
//! ```text
//! %1 = SI_IF %0, %bb.2   =>   %1 = COPY $exec;  %2 = S_AND_B64 %1, %0;  $exec = S_MOV_B64_term %2
//!                             S_CBRANCH_EXECZ %bb.2
//! SI_END_CF %1           =>   $exec = S_OR_B64 $exec, %1
//! ```

use codegen::edges::split_after;
use codegen::liveness::{LIVE_INTERVALS, LIVE_VARIABLES, LiveVariables, Liveness, SLOT_INDEXES};
use indexmap::IndexSet;
use mir::ir::CallingConv;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::prelude::*;

const MERGE_ENDS: Flag<bool> =
    Flag::switch("amdgpu-remove-redundant-endcf", true, "Restores EXEC once where nested branches end together.");

pub static PASS: Pass = Pass {
    name: "si-lower-control-flow",
    title: "SI Lower control flow pseudo instructions",
    sentence: "Turns SI_IF, SI_ELSE, SI_LOOP and SI_END_CF into operations on the EXEC mask.",
    group: Group::RegAlloc,
    uses: &[&LIVE_INTERVALS],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &SLOT_INDEXES, &LIVE_INTERVALS]),
    flags: &[MERGE_ENDS.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    use op::*;
    let is_pseudo = |&inst: &Inst| {
        matches!(func[inst].opcode(), SI_IF | SI_ELSE | SI_IF_BREAK | SI_LOOP | SI_WATERFALL_LOOP | SI_END_CF)
    };
    let pseudos: Vec<Inst> = func.body().filter(is_pseudo).collect();
    if pseudos.is_empty() {
        return Ok(());
    }
    let kill_blocks = func.blocks().filter(|&block| kills_lanes(func, block)).collect();
    Liveness::with(cx, |liveness, _| {
        let (ends, saved_by_if, stale) = Default::default();
        let mut lowering = Lowering { wave: func.wave(), func, liveness, kill_blocks, ends, saved_by_if, stale };
        pseudos.into_iter().for_each(|inst| lowering.lower(inst));
        if lowering.func.options.level > 0 && lowering.func.options.get(MERGE_ENDS) {
            lowering.merge_ends();
        }
        if let Some(live) = &mut lowering.liveness.intervals {
            [reg::EXEC, reg::SCC].into_iter().for_each(|reg| live.forget_phys(lowering.func, reg));
            lowering.stale.iter().filter(|reg| reg.is_virt()).for_each(|&reg| _ = live.recompute(lowering.func, reg));
        }
    });
    Ok(())
}

fn kills_lanes(func: &Function, block: Block) -> bool {
    func.insts(block).any(|inst| match func[inst].opcode() {
        op::SI_KILL_I1_TERMINATOR | op::SI_KILL_F32_COND_IMM_TERMINATOR => true,
        op::SI_DEMOTE_I1 => func.info().convention == CallingConv::AMDGPU_PS,
        _ => false,
    })
}

struct Lowering<'a> {
    func: &'a mut Function,
    wave: &'static Wave,
    liveness: &'a mut Liveness,
    kill_blocks: FxHashSet<Block>,
    /// What each `SI_END_CF` has become.
    ends: IndexSet<Inst, FxBuildHasher>,
    /// The registers that hold all of EXEC as it was before an `SI_IF`.
    saved_by_if: FxHashSet<Reg>,
    /// The registers whose intervals must be computed again.
    stale: Vec<Reg>,
}

impl Lowering<'_> {
    fn lower(&mut self, inst: Inst) {
        let (block, prev) = (self.func.block_of(inst), self.func.prev(inst));
        match self.func[inst].opcode() {
            op::SI_IF => self.lower_if(inst),
            op::SI_ELSE => self.lower_else(inst),
            op::SI_IF_BREAK => self.lower_break(inst),
            op::SI_LOOP => self.lower_loop(inst),
            op::SI_END_CF => self.lower_end(inst),
            _ => self.func.set_opcode(inst, op::S_CBRANCH_EXECNZ),
        }
        let from = prev.map_or(self.func.start(block), |prev| self.func.before(prev));
        let is_mask_op =
            |&it: &Inst| matches!(self.func[it].opcode(), op::S_AND_B32 | op::S_AND_B64 | op::S_OR_B32 | op::S_OR_B64);
        for mask_op in self.func.insts_from(from).filter(is_mask_op).collect::<Vec<_>>() {
            self.drop_repeated_mask(mask_op);
        }
    }

    fn new_mask(&mut self) -> Reg {
        let reg = self.func.new_reg(self.wave.bool_class);
        self.stale.push(reg);
        reg
    }

    /// Emits part of what `pseudo` becomes, which takes over the last uses that it names.
    fn emit(&mut self, pseudo: Inst, at: impl Into<At>, new: NewInst) -> Inst {
        let inst = self.func.emit(at, new.derived_from(pseudo));
        self.liveness.move_kills(self.func[inst].explicit_inputs(), pseudo, inst);
        inst
    }

    /// Other terminators may stand between the pseudo and the block's final branch.
    fn emit_branch(&mut self, pseudo: Inst, opcode: Opcode, target: Operand) -> Inst {
        let pos = self.func.skip_while(self.func.before(pseudo), |_, data| !data.is_unconditional_branch());
        self.emit(pseudo, pos, build(opcode).op(target))
    }

    /// Erases `pseudo` and numbers the `new` instructions, of which `heir` takes its slot.
    fn finish(&mut self, pseudo: Inst, heir: Option<Inst>, new: impl IntoIterator<Item = Inst>) {
        self.stale.extend(self.func[pseudo].explicit().iter().map(|operand| operand.reg()));
        heir.into_iter().for_each(|heir| self.liveness.replace(pseudo, heir));
        self.liveness.erase(self.func, pseudo);
        new.into_iter().for_each(|inst| _ = self.liveness.index(self.func, inst));
    }

    fn lower_if(&mut self, inst: Inst) {
        let (wave, data) = (self.wave, &self.func[inst]);
        let (result, condition, target, is_scc_dead) = (data.op(0).reg(), data.op(1), data.op(2), data.op(4).is_dead());
        // With no `else`, restoring all of the old mask does as well as restoring the skipped lanes, unless some die.
        let end = self.func.only_user(result).filter(|&user| self.func[user].opcode() == op::SI_END_CF);
        let is_simple = end.is_some_and(|end| !self.may_kill_between(inst, end));
        let saved = if is_simple { result } else { self.new_mask() };
        let active = self.new_mask();
        self.saved_by_if.insert(saved);
        // The implicit def keeps vector code from being scheduled between the copy and the write of EXEC.
        let copy = self.emit(inst, inst, build(op::COPY).def(saved).reg(wave.exec).implicit_def(wave.exec));
        let and = self.emit(inst, inst, build(wave.and).def(active).reg(saved).op(condition));
        self.func.set_dead(and.op(3), true);
        let xor = (!is_simple).then(|| self.emit(inst, inst, build(wave.xor).def(result).reg(active).reg(saved)));
        xor.into_iter().for_each(|xor| self.func.set_dead(xor.op(3), is_scc_dead));
        let set = self.emit(inst, inst, build(wave.mov_term).def(wave.exec).killed(active));
        self.liveness.variables.iter_mut().for_each(|variables| variables[active].kills.push(set));
        let branch = self.emit_branch(inst, op::S_CBRANCH_EXECZ, target);
        let kept = if is_simple { "the whole old mask" } else { "the lanes that skip it" };
        self.func.did(&[set, inst], || format!("enters the branch with the lanes of its condition, and keeps {kept}"));
        self.finish(inst, Some(and), [Some(copy), xor, Some(set), Some(branch)].into_iter().flatten());
    }

    fn may_kill_between(&self, start: Inst, end: Inst) -> bool {
        let mut seen = FxHashSet::from_iter([self.func.block_of(end)]);
        let mut pending = self.func[self.func.block_of(start)].succs().to_vec();
        while let Some(block) = pending.pop().filter(|_| !self.kill_blocks.is_empty()) {
            if !seen.insert(block) {
                continue;
            } else if self.kill_blocks.contains(&block) {
                return true;
            }
            pending.extend(self.func[block].succs());
        }
        false
    }

    fn lower_else(&mut self, inst: Inst) {
        let (wave, data) = (self.wave, &self.func[inst]);
        let (result, skipped, target) = (data.op(0).reg(), data.op(1), data.op(2));
        let (saved, top) = (self.new_mask(), self.func.start(self.func.block_of(inst)));
        let restore = self.emit(inst, top, build(wave.or_save_exec).def(saved).op(skipped));
        let and = self.emit(inst, inst, build(wave.and).def(result).reg(wave.exec).reg(saved));
        let flip = self.emit(inst, inst, build(wave.xor_term).def(wave.exec).reg(wave.exec).reg(result));
        let branch = self.emit_branch(inst, op::S_CBRANCH_EXECZ, target);
        self.func.did(&[flip, inst], || "switches to the lanes that skipped the first branch".into());
        self.finish(inst, None, [restore, and, flip, branch]);
    }

    fn lower_break(&mut self, inst: Inst) {
        let (wave, func) = (self.wave, &*self.func);
        let (result, mut leaving, left) = (func[inst].op(0).reg(), func[inst].op(1), func[inst].op(2));
        // A vector compare in this block has written zeros for the inactive lanes already.
        let def = func.only_definer(leaving.reg());
        let and =
            (!def.is_some_and(|def| func.block_of(def) == func.block_of(inst) && func[def].is_valu())).then(|| {
                let masked = self.new_mask();
                self.emit(
                    inst,
                    inst,
                    build(wave.and).def(masked).reg(wave.exec).op(std::mem::replace(&mut leaving, masked.into())),
                )
            });
        let or = self.emit(inst, inst, build(wave.or).def(result).op(leaving).op(left));
        self.func.did(&[or, inst], || "adds the lanes that leave the loop to those that have left".into());
        let known = self.stale.len();
        self.finish(inst, Some(or), and);
        self.stale.truncate(known);
        self.stale.extend(and.map(|and| self.func[and].op(2).reg()));
    }

    fn lower_loop(&mut self, inst: Inst) {
        let (wave, left, target) = (self.wave, self.func[inst].op(0), self.func[inst].op(1));
        let mask = self.emit(inst, inst, build(wave.and_n2_term).def(wave.exec).reg(wave.exec).op(left));
        let branch = self.emit_branch(inst, op::S_CBRANCH_EXECNZ, target);
        self.func.did(&[mask, inst], || "turns off the lanes that have left, and repeats while any remain".into());
        self.finish(inst, Some(mask), [branch]);
    }

    /// The mask is restored at the top of the block. If it is defined in the block, the block ends there instead, so
    /// that spill code cannot get above the restore.
    fn lower_end(&mut self, inst: Inst) {
        let (wave, block, mask) = (self.wave, self.func.block_of(inst), self.func[inst].op(0));
        let (mut opcode, mut pos) = (wave.or, self.func.start(block));
        if self.func.insts_before(inst).any(|earlier| self.func[earlier].modifies_reg(mask.reg())) {
            let tail = split_after(self.func, inst, self.liveness.intervals.as_mut());
            if let Some(variables) = self.liveness.variables.as_mut().filter(|_| tail != block) {
                share_variables(self.func, variables, block, tail);
            }
            (opcode, pos) = (wave.or_term, self.func.before(inst));
        }
        let restore = self.emit(inst, pos, build(opcode).def(wave.exec).reg(wave.exec).op(mask));
        self.func.did(&[restore, inst], || "turns the waiting lanes on again".into());
        self.ends.insert(restore);
        self.liveness.replace(inst, restore);
        self.func.erase(inst);
        self.liveness.intervals.iter_mut().for_each(|live| live.moved(self.func, restore, false));
    }

    /// The masks that an input of `inst` stands for: the inputs of a copy or the same operation nearby, or else itself.
    fn inputs_behind(&self, inst: Inst, index: usize) -> SmallVec<[Operand; 2]> {
        let (func, input) = (&*self.func, self.func[inst].op(index));
        if !input.is_virt() {
            return smallvec::smallvec![input];
        }
        let is_transparent = |&def: &Inst| func[def].is_full_copy() || func[def].opcode() == func[inst].opcode();
        let def = func
            .only_definer(input.reg())
            .filter(|&def| func.block_of(def) == func.block_of(inst))
            .filter(is_transparent);
        let changes_exec =
            |data: &InstData| data.modifies_reg(reg::EXEC) && (!data.is_copy() || data.op(0).reg() == self.wave.exec);
        let def =
            def.filter(|&def| func.insts_from(def).find(|&it| it == inst || changes_exec(&func[it])) == Some(inst));
        let inputs = def.into_iter().flat_map(|def| func[def].explicit()).copied();
        inputs.filter(|it| it.is_use() && (it.is_virt() || it.reg() == self.wave.exec)).collect()
    }

    /// Turns `a & (a & b)` into `a & b`, and likewise for `|`.
    fn drop_repeated_mask(&mut self, inst: Inst) {
        let (first, second) = (self.inputs_behind(inst, 1), self.inputs_behind(inst, 2));
        let (nested, [a, b, c]) = match (&first[..], &second[..]) {
            (&[a], &[b, c]) => (inst.op(2), [a, b, c]),
            (&[a, b], &[c]) => (inst.op(1), [a, b, c]),
            _ => return,
        };
        if self.func[inst].is_erased() || (a != b && a != c && b != c) {
            return;
        }
        if nested == inst.op(1) && a.part() != c.part() {
            self.func.miscompiled(inst, 203180);
        }
        let inner = self.func[nested].reg();
        self.func.remove_operand(nested);
        self.func.add_operand(inst, if a == b { c } else { b });
        self.func.did(&[inst], || "one mask was applied twice, so the inner operation is bypassed".into());
        if let Some(def) = self.func.def_of(inner).filter(|_| self.func.all_uses(inner).next().is_none()) {
            self.liveness.erase(self.func, def);
        }
    }

    /// Erases each restore that is followed by that of an enclosing `if` before anything depends on EXEC.
    fn merge_ends(&mut self) {
        for end in self.ends.iter().rev().copied().collect::<Vec<_>>() {
            let Some(outer) = self.next_exec_reader(end).filter(|next| self.ends.contains(next)) else { continue };
            let (saved, mask) = (self.func[outer].op(2).reg(), self.func[end].op(2).reg());
            if self.saved_by_if.contains(&saved) && self.func.only_definer(saved).is_some() {
                let block = self.func.block_of(end);
                self.func.did(&[outer, end], || {
                    "also restores the lanes of the inner branch, whose own restore is erased".into()
                });
                self.liveness.erase(self.func, end);
                self.liveness
                    .variables
                    .iter_mut()
                    .filter(|_| mask.is_virt())
                    .for_each(|it| it.recompute(self.func, mask));
                self.bypass_if_empty(block);
            }
        }
    }

    fn next_exec_reader(&self, inst: Inst) -> Option<Inst> {
        let (func, mut pos) = (&*self.func, self.func.after(inst));
        let mut seen = FxHashSet::default();
        while !func[inst].is_erased() && seen.insert(pos.block) {
            match (func.insts_from(pos).find(|&next| func.may_read_exec(next)), func[pos.block].succs()) {
                (None, &[succ]) => pos = func.start(succ),
                (found, _) => return found,
            }
        }
        None
    }

    fn bypass_if_empty(&mut self, block: Block) {
        let func = &mut *self.func;
        let is_empty = func.all_insts(block).all(|inst| func[inst].is_debug() || func[inst].is_unconditional_branch());
        let Some(&succ) = func[block].succs().first().filter(|&&succ| is_empty && succ != block) else { return };
        let falls_in = func.prev_block(block).filter(|&prev| func.fall_through(prev, false).is_some());
        while let Some(&pred) = func[block].preds().first() {
            func.retarget(pred, block, succ);
        }
        func.remove_edge(block, succ);
        func.insts(block).to_vec().into_iter().for_each(|inst| self.liveness.erase(func, inst));
        func.erase_block(block);
        self.liveness.intervals.iter_mut().for_each(|live| live.graph_changed());
        if let Some(pred) = falls_in.filter(|&pred| func.next_block(pred) != Some(succ)) {
            let loc = func.branch_loc(pred);
            let branch = func.emit(func.end(pred), build(op::S_BRANCH).block(succ).loc(loc));
            self.liveness.index(func, branch);
        }
    }
}

/// Tells live variables that `tail` has been cut off `head`.
fn share_variables(func: &Function, variables: &mut LiveVariables, head: Block, tail: Block) {
    for reg in func.virt_regs() {
        if variables[reg].through.contains(head) {
            variables[reg].through.insert(tail);
        } else if variables[reg].kill_in(func, tail).is_some()
            && !func.definers(reg).any(|def| [head, tail].contains(&func.block_of(def)))
        {
            variables[reg].through.insert(head);
        }
    }
}
