//! Replaces each assigned virtual register with its physical one, and records what is live into each block.
//!
//! ```text
//! %1:vgpr_32 = COPY %0.sub1    (%0 has $vgpr0_vgpr1, and %1 has $vgpr1)
//! USE %1                       =>  USE killed renamable $vgpr1
//! ```

use std::iter::successors;

use mir::{Error, Function, Inst, LaneMask, LiveIn, OpRef, Properties, Reg, RegFlags, RegSet, Result, SubReg, op};

use super::checker::{self, Unallocated};
use super::debug_vars::{DebugVariables, LIVE_DEBUG_VARIABLES};
use super::{Hooks, covering_parts};
use crate::liveness::{
    Assignment, LIVE_INTERVALS, LIVE_REG_MATRIX, LIVE_STACKS, LiveIntervals, MACHINE_LOOPS, RegMatrix, SLOT_INDEXES,
    VIRT_REG_MAP, tracks_lanes,
};
use crate::{Context, Group, Keeps, Pass};

const REWRITER: Pass = Pass {
    name: "virtregrewriter",
    new_name: "virt-reg-rewriter",
    title: "Virtual Register Rewriter",
    sentence: "Puts the chosen physical registers into the instructions, and drops the copies that now do nothing.",
    group: Group::RegAlloc,
    requires: &[&SLOT_INDEXES, &LIVE_INTERVALS, &LIVE_DEBUG_VARIABLES, &LIVE_STACKS, &VIRT_REG_MAP, &LIVE_REG_MATRIX],
    ..Pass::BASE
};

pub static VIRT_REG_REWRITER: Pass = Pass {
    sets: Properties::NO_VREGS,
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &LIVE_STACKS, &MACHINE_LOOPS]),
    run: |func, cx| {
        let assignment = rewrite(func, cx)?;
        cx.take::<DebugVariables>()?.put_back(func, cx.require()?, &assignment);
        if let Some(inst) = func.virt_regs().find_map(|reg| func.mentioners(reg).next()) {
            let error = Error::crash("a virtual register has not been given a physical one").on(inst);
            return Err(error.with_help("run an allocator first, as in -run-pass=greedy,virtregrewriter"));
        }
        func.clear_virt_regs();
        Ok(())
    },
    ..REWRITER
};

/// For a round that leaves registers to later ones.
pub static PARTIAL_REWRITER: Pass = Pass {
    new_name: "virt-reg-rewriter<no-clear-vregs>",
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &LIVE_DEBUG_VARIABLES, &LIVE_STACKS, &MACHINE_LOOPS]),
    run: |func, cx| rewrite(func, cx).map(drop),
    ..REWRITER
};

fn rewrite(func: &mut Function, cx: &mut Context) -> Result<Assignment> {
    let (live, assignment, matrix) = (cx.take()?, cx.take()?, cx.take()?);
    let mut rewriter = Rewriter { func, live, assignment, matrix, written: RegSet::new() };
    rewriter.run()?;
    cx.put(rewriter.live);
    if let Some(Unallocated(old)) = cx.take_if_present() {
        checker::check(&old, rewriter.func, cx.hooks::<dyn Hooks>()?)?;
    }
    Ok(rewriter.assignment)
}

struct Rewriter<'a> {
    func: &'a mut Function,
    live: LiveIntervals,
    assignment: Assignment,
    matrix: RegMatrix,
    /// The physical registers whose ranges are now out of date.
    written: RegSet,
}

/// Operands to add, so that an instruction says as much about a whole register as it did before.
#[derive(Default)]
struct Implied {
    kills: Vec<Reg>,
    dead_defs: Vec<Reg>,
    defs: Vec<Reg>,
}

impl Rewriter<'_> {
    fn run(&mut self) -> Result<()> {
        self.assignment.add_kill_flags(self.func, &mut self.live);
        self.add_live_ins();
        for inst in self.func.whole_body().collect::<Vec<_>>() {
            let mut implied = Implied::default();
            (0..self.func[inst].num_operands()).for_each(|index| self.rewrite_operand(inst.op(index), &mut implied));
            implied.kills.iter().rev().for_each(|&reg| _ = self.func.mark_killed(inst, reg, true));
            implied.dead_defs.iter().rev().for_each(|&reg| _ = self.func.mark_dead(inst, reg, true));
            implied.defs.iter().rev().for_each(|&reg| self.func.mark_defined(inst, reg));
            self.unbundle_copies(inst)?;
            self.drop_if_idle(inst);
        }
        self.written.iter().for_each(|reg| self.live.forget_phys(self.func, reg));
        Ok(())
    }

    fn add_live_ins(&mut self) {
        let (func, live) = (&mut *self.func, &self.live);
        for reg in func.virt_regs() {
            let Some(phys) = self.assignment.phys(reg).filter(|_| func.is_mentioned(reg)) else { continue };
            for segment in &live[reg].segments {
                let onward = successors(Some(segment.start.block()), |&block| func.next_block(block));
                let starts = onward.map(|block| live.slots.start(block)).take_while(|&start| start < segment.end);
                for start in starts.filter(|&start| start >= segment.start).collect::<Vec<_>>() {
                    let lanes = live[reg].lanes_at(start);
                    func[start.block()].live_ins.extend(lanes.any().then_some(LiveIn { reg: phys, lanes }));
                }
            }
        }
        func.block_list().into_iter().for_each(|block| func[block].sort_live_ins());
    }

    fn rewrite_operand(&mut self, at: OpRef, implied: &mut Implied) {
        let operand = self.func[at];
        if let Some(mask) = operand.as_reg_mask().filter(|mask| !self.func.call_masks.contains(mask)) {
            self.func.call_masks.push(mask);
        }
        let Some(phys) = operand.is_virt().then(|| self.assignment.phys(operand.reg())).flatten() else { return };
        self.written.insert(phys);
        if operand.sub().is_some() {
            self.describe_whole(at, phys, implied);
            if operand.is_def() {
                self.func.set_flag(at, RegFlags::UNDEF | RegFlags::INTERNAL, false);
            }
            self.func.set_sub(at, SubReg::NONE);
        }
        self.func.set_reg(at, self.func.phys_part(phys, operand.sub()));
        self.func.set_flag(at, RegFlags::RENAMABLE, true);
    }

    /// Keeps what an operand that names a part of `phys` implies about the other parts.
    fn describe_whole(&mut self, at: OpRef, phys: Reg, implied: &mut Implied) {
        let (func, live) = (&mut *self.func, &mut self.live);
        let (operand, slot) = (func[at], live.slot(func, at.inst));
        let (reg, lanes) = (operand.reg(), func.facts.lanes(operand.sub()));
        if !tracks_lanes(func, reg) {
            let mut units = func.facts.units(phys);
            let mut lives_through =
                || units.any(|unit| [slot, slot.dead()].iter().all(|&it| live.unit(func, unit).is_live_at(it)));
            if if operand.is_def() { operand.reads() || lives_through() } else { operand.reads() && operand.is_kill() }
            {
                implied.kills.push(phys);
            }
            let list = if operand.is_dead() { &mut implied.dead_defs } else { &mut implied.defs };
            list.extend(operand.is_def().then_some(phys));
        } else if operand.is_use() {
            if !live[reg].subs_in(lanes).any(|sub| sub.is_live_at(slot)) {
                func.set_undef(at, true);
            }
        } else if operand.is_undef() && !operand.is_dead() {
            // Lanes that a successor counts as live must seem to be defined on this path too.
            let block = slot.block();
            let expected = live[reg].subs.iter().filter(|sub| {
                !live.is_live_out(sub, block) && func[block].succs().iter().any(|&succ| live.is_live_in(sub, succ))
            });
            let missing = expected.fold(LaneMask::NONE, |all, sub| all | sub.lanes) & !lanes;
            let missing = missing & !self.matrix.busy_lanes(func, phys, slot, slot.reg());
            implied.defs.extend(
                covering_parts(func, func.class(reg), missing).into_iter().map(|sub| func.phys_part(phys, sub)),
            );
        }
    }

    /// At the end of a bundle of copies, which act at once: orders them so that none overwrites another's source.
    fn unbundle_copies(&mut self, last: Inst) -> Result<()> {
        let func = &mut *self.func;
        if !func[last].is_inside_bundle() || func[last].is_bundled_with_next() {
            return Ok(());
        }
        let head = func.bundle_first(last);
        let mut copies: Vec<Inst> = func.bundle(head).collect();
        if !copies.iter().all(|&inst| func[inst].is_copy() || func[inst].is_kill()) {
            return Ok(());
        }
        copies.reverse();
        // Those that can go first gather at the end.
        let mut unsorted = copies.len();
        while unsorted > 1 {
            let before = unsorted;
            for index in (0..before).rev() {
                let (copy, to) = (copies[index], func[copies[index]].op(0).reg());
                if !copies[..unsorted]
                    .iter()
                    .any(|&other| other != copy && func.facts.overlap(to, func[other].op(1).reg()))
                {
                    unsorted -= 1;
                    copies.swap(index, unsorted);
                }
            }
            if unsorted == before {
                return Err(Error::crash("register rewriting failed: cycle in copy bundle").on(head));
            }
        }
        let end = func.after(head);
        copies.iter().filter(|&&copy| copy != head).for_each(|&copy| func.remove(copy));
        let mut pos = func.before(head);
        for &copy in copies.iter().rev() {
            if copy == head {
                pos = end;
            } else {
                func.insert(pos, copy);
                self.live.slots.insert(func, copy);
            }
        }
        Ok(())
    }

    fn drop_if_idle(&mut self, inst: Inst) {
        let func = &mut *self.func;
        if !func[inst].is_identity_copy() || func[inst].op(0).is_virt() {
            return;
        }
        self.written.insert(func[inst].op(0).reg());
        func.did(&[inst], || "both sides of the copy got the same register".into());
        // Such a copy still tells where a register's value begins or ends.
        if func[inst].op(1).is_undef() || func[inst].num_operands() > 2 {
            func.set_opcode(inst, op::KILL);
        } else {
            self.live.slots.remove_from_bundle(func, inst);
            func.remove(inst);
        }
    }
}
