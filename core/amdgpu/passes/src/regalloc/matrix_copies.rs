//! After allocation: makes a matrix instruction work in AGPRs where its value is only copied to or from one, and uses
//! the VGPRs that this frees to undo spills.
//!
//! ```text
//! %0:vreg_128 = V_MFMA_vgprcd ...;  %1:areg_128 = COPY %0   =>   %0:areg_128 = V_MFMA ...;  %1 = COPY %0
//! ```

use std::cmp::Reverse;

use codegen::liveness::{AllocationOrders, LIVE_INTERVALS, LIVE_REG_MATRIX, LIVE_STACKS, LiveStacks, VIRT_REG_MAP};

use super::image_addresses::Allocation;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-rewrite-agpr-copy-mfma",
    title: "AMDGPU Rewrite AGPR-Copy-MFMA",
    sentence: "Makes a matrix instruction accumulate in AGPRs where that saves copying its value to or from them.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&LIVE_INTERVALS, &VIRT_REG_MAP, &LIVE_REG_MATRIX, &LIVE_STACKS],
    keeps: Keeps::All,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !func.st().has(Feature::Gfx90aInsts) {
        return Ok(());
    }
    let (stacks, orders) = (cx.take::<LiveStacks>()?, AllocationOrders::new(func));
    Allocation::with(func, cx, |allocation| {
        if allocation.matrix.is_used(allocation.func, reg::AGPR0) && allocation.move_chains(&orders) {
            allocation.undo_spills(&stacks, &orders);
        }
    })?;
    cx.put(stacks);
    Ok(())
}

fn agpr_form(inst: &InstData) -> Option<Opcode> {
    forms::mfma_agpr(inst.opcode()).filter(|_| inst.is_mai())
}

impl Allocation<'_> {
    /// Returns whether anything has moved.
    fn move_chains(&mut self, orders: &AllocationOrders) -> bool {
        let mut has_changed = false;
        for reg in self.func.virt_regs() {
            let func = &*self.func;
            let Some(agpr) = self.assignment.phys(reg).filter(|&phys| func.is_agpr(phys)) else { continue };
            let copied =
                |inst: Inst, side| Some(func[inst].op(side).reg()).filter(|it| func[inst].is_copy() && it.is_virt());
            let producers =
                func.definers(reg).filter_map(|copy| copied(copy, 1)).flat_map(|source| func.definers(source));
            let mut starts: Vec<_> = producers.map(|inst| (inst, func[inst].op(0).reg(), Some(agpr))).collect();
            for target in func.users(reg).filter_map(|copy| copied(copy, 0)) {
                starts.extend(func.mentions(target).filter(|&at| func[at].reads()).map(|at| (at.inst, target, None)));
            }
            for (inst, start, hint) in starts {
                let hint = hint.or(self.assignment.phys(start));
                has_changed |= agpr_form(&self.func[inst]).is_some() && self.move_chain(start, hint, orders);
            }
        }
        has_changed
    }

    fn move_chain(&mut self, start: Reg, hint: Option<Reg>, orders: &AllocationOrders) -> bool {
        let Some((regs, insts)) = chain(self.func, start) else { return false };
        let class_of = |func: &Function, reg| func.equivalent_class(Bank::Agpr, func.class(reg));
        let has_room = self.try_moving(&regs, |this| {
            regs.iter().all(|&reg| {
                let class = class_of(this.func, reg);
                let hint = hint.filter(|&hint| facts().class_contains(class, hint));
                let free =
                    hint.iter().chain(orders.regs(this.func, class)).copied().find(|&phys| this.is_free(reg, phys));
                this.place(reg, free);
                free.is_some()
            })
        });
        if has_room {
            regs.iter().for_each(|&reg| self.func.set_class(reg, class_of(self.func, reg)));
            self.func.did(&insts, || "now accumulates in AGPRs, which saves copying the value".into());
            for inst in insts {
                agpr_form(&self.func[inst]).into_iter().for_each(|opcode| self.func.set_opcode(inst, opcode));
            }
        }
        has_room
    }

    /// Keeps a spilled value in a register if one is now free for as long as its slot is in use, the longest first.
    fn undo_spills(&mut self, stacks: &LiveStacks, orders: &AllocationOrders) {
        let mut slots: Vec<_> =
            stacks.slots().filter_map(|slot| Some((slot, stacks.range(slot)?, stacks.class(slot)?))).collect();
        slots.retain(|&(slot, _, class)| class.has_vgprs() && !self.func.frame[slot].is_dead);
        slots.arrange_by_key(|(_, range, _)| Reverse(range.size()));
        for (slot, range, class) in slots {
            let (func, live) = (&mut *self.func, &mut self.live);
            let names_slot =
                |&inst: &Inst| func[inst].operands().iter().any(|operand| operand.as_frame() == Some(slot));
            let accesses: Vec<Inst> = func.body().filter(names_slot).collect();
            if accesses.is_empty() || !accesses.iter().all(|&inst| func[inst].is_vgpr_spill()) {
                continue;
            }
            let masks = live.masks_crossed(range);
            let free = orders.regs(func, class).iter().copied().find(|&phys| {
                let is_taken = |unit| live.unit(func, unit).overlaps(range) || self.matrix.has_conflict(range, unit);
                !masks.iter().any(|mask| mask.clobbers(phys)) && !facts().units(phys).any(is_taken)
            });
            if free.is_none() {
                continue;
            }
            let reg = func.new_reg(class);
            for access in accesses {
                let (value, copy) = (func[access].op(0), build(op::COPY));
                let copy = func
                    .emit_for(access, if value.is_def() { copy.op(value).reg(reg) } else { copy.def(reg).op(value) });
                func.did(&[copy], || "the value need not be spilled after all".into());
                live.slots.replace(access, copy);
                func.erase(access);
            }
            live.recompute(func, reg);
            func.frame.remove(slot);
            self.place(reg, free);
        }
    }
}

/// The registers and matrix instructions that would have to change along with `start`, if they all can.
fn chain(func: &Function, start: Reg) -> Option<(Vec<Reg>, Vec<Inst>)> {
    let (mut regs, mut insts, mut pending) = (vec![start], Vec::new(), vec![start]);
    while let Some(reg) = pending.pop() {
        let own = func.class(reg);
        let mut allowed = Some(func.target.largest_legal_super_class(func, own)).filter(|&class| class != own)?;
        for at in func.mentions(reg) {
            let Some(opcode) = agpr_form(&func[at.inst]) else {
                allowed = func.class_allowed_at(at, allowed).filter(|&class| class != own)?;
                continue;
            };
            facts().desc(opcode).operand(at.index)?.class(func.hw_mode).filter(|class| class.has_agprs())?;
            for other in [Name::Vdst, Name::Src2].into_iter().filter_map(|name| func[at.inst].named(name)?.as_reg()) {
                if !other.is_virt() {
                    return None;
                } else if !regs.contains(&other) {
                    regs.push(other);
                    pending.push(other);
                }
            }
            insts.extend((!insts.contains(&at.inst)).then_some(at.inst));
        }
    }
    Some((regs, insts))
}
