//! `si-optimize-exec-masking-pre-ra`: removes needless mask arithmetic while the registers are still virtual, and
//! whatever has no effect before the end of the program.
//!
//! ```text
//! %1 = V_CNDMASK_B32_e64 0, 0, 0, 1, %0
//! %2 = V_CMP_NE_U32_e64 %1, 1             =>   $vcc = S_ANDN2_B64 $exec, %0
//! $vcc = S_AND_B64 $exec, %2
//! ```

use codegen::analysis::InstDominance;
use std::collections::BTreeSet;

use codegen::liveness::{LIVE_INTERVALS, LiveIntervals, LiveRange, Slot};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-optimize-exec-masking-pre-ra",
    title: "SI optimize exec mask operations pre-RA",
    sentence: "Simplifies EXEC and VCC arithmetic, and erases what has no effect before S_ENDPGM.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let mut pass = Simplifier { wave: func.wave(), live: cx.require()?, func, stale: BTreeSet::new() };
    for block in pass.func.block_list() {
        pass.drop_else_mask(block);
        pass.fold_inverted_condition(block);
        if pass.func[block].succs().is_empty() {
            pass.trim_program_end(block);
        } else {
            pass.forward_exec_copy(block);
        }
    }
    let Simplifier { func, live, stale, .. } = pass;
    for reg in stale {
        live.remove(reg);
        live.forget_phys(func, reg);
        if reg.is_virt() && func.all_mentions(reg).next().is_some() {
            live.recompute(func, reg);
        }
    }
    Ok(())
}

struct Simplifier<'a> {
    func: &'a mut Function,
    live: &'a mut LiveIntervals,
    wave: &'static Wave,
    /// The registers whose ranges must be computed again at the end.
    stale: BTreeSet<Reg>,
}

impl Simplifier<'_> {
    fn slot(&self, inst: Inst) -> Slot {
        self.live.slot(self.func, inst).reg()
    }

    /// The one instruction that gives `part` the value that `user` reads.
    fn reaching_def(&mut self, part: RegPart, user: Inst) -> Option<Inst> {
        let (slot, func) = (self.slot(user).base(), &mut *self.func);
        let def_in = |range: &LiveRange| range.def(range.value_at(slot)?)?.inst();
        let defs: Vec<Inst> = match self.live.get(part.reg) {
            Some(interval) if interval.has_subs() => {
                let lanes = facts().lanes(part.sub) & func.lanes_of(part.reg);
                vec![def_in(interval.subs.iter().find(|sub| sub.lanes.covers(lanes))?)?]
            }
            Some(interval) => vec![def_in(interval)?],
            None => facts().units(part.reg).map(|unit| def_in(self.live.unit(func, unit))).collect::<Option<_>>()?,
        };
        let dominates = |a, b| self.live.dominators(func).inst_dominates(func, a, b);
        defs.into_iter().reduce(|a, b| if dominates(a, b) { b } else { a }).filter(|&def| dominates(def, user))
    }

    fn is_redefined_between(&mut self, reg: Reg, first: Inst, last: Inst) -> bool {
        let (first, last) = (self.slot(first), self.slot(last));
        let differs = |range: &LiveRange| {
            !range.query(last).is_kill && range.query(last).value_in != range.query(first).value_out()
        };
        if reg.is_virt() {
            return differs(self.live.interval(self.func, reg));
        }
        facts().units(reg).any(|unit| differs(self.live.unit(self.func, unit)))
    }

    /// A branch on a mask that was turned into 0 or 1 for each lane, and then compared with 1.
    fn fold_inverted_condition(&mut self, block: Block) -> Option<()> {
        let wave = self.wave;
        let branch = self
            .func
            .terminators(block)
            .find(|&it| matches!(self.func[it].opcode(), op::S_CBRANCH_VCCZ | op::S_CBRANCH_VCCNZ))?;
        let and = self.reaching_def(wave.vcc.into(), branch).filter(|&and| self.func[and].opcode() == wave.and)?;
        let tested = match [1, 2].map(|index| self.func[and].op(index)) {
            [exec, other] | [other, exec] if exec.reg() == wave.exec && other.is_reg() => other.part(),
            _ => return None,
        };
        let compare = self.reaching_def(tested, and).filter(|&it| self.func.block_of(it) == self.func.block_of(and))?;
        matches!(self.func[compare].opcode(), op::V_CMP_NE_U32_e32 | op::V_CMP_NE_U32_e64).then_some(())?;
        let flag = match [Name::Src0, Name::Src1].map(|name| self.func[compare].named(name).unwrap_or(Operand::NONE)) {
            [one, flag] | [flag, one] if one.as_imm() == Some(1) && flag.is_virt() => flag.part(),
            _ => return None,
        };
        let select = self.reaching_def(flag, compare).filter(|&it| self.func[it].opcode() == op::V_CNDMASK_B32_e64)?;
        let fixed = [Name::Src0Modifiers, Name::Src0, Name::Src1Modifiers, Name::Src1]
            .map(|name| self.func[select].named(name)?.as_imm());
        let mask =
            self.func[select].named(Name::Src2).filter(|mask| mask.is_reg() && fixed == [0, 0, 0, 1].map(Some))?;
        if self.is_redefined_between(mask.reg(), select, and)
            || self.live[flag.reg].values().any(|(_, def)| def.is_base())
        {
            return None;
        }

        let func = &mut *self.func;
        let new = build(wave.and_n2)
            .def(func[and].op(0).reg())
            .reg(wave.exec)
            .reg_with(mask.part(), mask.flags() & RegFlags::UNDEF);
        let inverted = func.emit_for(and, new.derived_from(and).because_of(compare).because_of(select));
        func.set_dead(inverted.op(3), func[and].op(3).is_dead());
        func.did(&[inverted], || "inverts the mask directly, without a value for each lane and a compare".into());
        self.live.slots.replace(and, inverted);
        func.erase(and);
        if self.live[mask.reg()].query(self.slot(select)).value_in.is_some() {
            self.live.recompute(self.func, mask.reg());
        }
        self.live.forget_phys(self.func, mask.reg());
        self.stale.extend([reg::EXEC, reg::VCC, reg::SCC]);
        let is_overwritten = tested.reg == wave.vcc
            && !self
                .func
                .all_insts_between(self.func.after(compare), inverted)
                .any(|inst| self.func[inst].reads_reg(wave.vcc));
        if is_overwritten || self.live[tested.reg].query(self.slot(inverted)).is_kill {
            self.erase_compare(compare, tested.reg, select, flag.reg);
        }
        Some(())
    }

    /// Erases the compare, and the select too if nothing else reads its result.
    fn erase_compare(&mut self, compare: Inst, tested: Reg, select: Inst, flag: Reg) {
        let (compare_slot, select_slot) = (self.slot(compare), self.slot(select));
        if tested.is_virt() {
            self.live[tested].remove_def_at(compare_slot);
        }
        self.live.erase(self.func, compare);
        let ended_there = self.live[flag].query(compare_slot).is_kill;
        self.live.shrink(self.func, flag);
        if !self.func.has_uses(flag) && (ended_there || self.live[flag].query(select_slot).is_dead_def()) {
            self.live[flag].remove_def_at(select_slot);
            self.live.erase(self.func, select);
            if self.func[select].op(0).reads() {
                self.live.shrink(self.func, flag);
            }
        }
    }

    /// An `else` masks the saved lanes with EXEC, in case that has changed since the top of the block.
    fn drop_else_mask(&mut self, block: Block) -> Option<()> {
        let (func, wave) = (&*self.func, self.wave);
        let save = func.first_inst(block).filter(|&first| func[first].opcode() == wave.or_save_exec)?;
        let flip = func
            .terminators(block)
            .find(|&it| func[it].opcode() == wave.xor_term)
            .filter(|&it| func[it].op(1).reg() == wave.exec)?;
        let (saved, masked) = (func[save].op(0).reg(), func[flip].op(2).reg());
        let masks =
            |data: &InstData| data.opcode() == wave.and && [data.op(0).reg(), data.op(1).reg()] == [masked, wave.exec];
        let and = func.insts_before(flip).rfind(|&inst| masks(&func[inst]))?;
        let (start, end) = (self.slot(save).base(), self.slot(and).base());
        let has_one_def = |range: &LiveRange| range.find(start) + 1 == range.find(end);
        facts().units(wave.exec).all(|unit| has_one_def(self.live.unit(self.func, unit))).then_some(())?;
        self.func.did(&[save, and], || "EXEC does not change in this block, so the saved lanes need no masking".into());
        self.func.set_reg(save.op(0), masked);
        self.live.erase(self.func, and);
        self.live.remove(saved);
        masked.is_virt().then(|| self.live.recompute(self.func, masked));
        self.stale.extend([reg::EXEC, reg::SCC]);
        Some(())
    }

    fn trim_program_end(&mut self, block: Block) {
        let func = &mut *self.func;
        let ends = func
            .last_inst(block)
            .is_some_and(|last| func[last].opcode() == op::S_ENDPGM && func[last].num_operands() == 1);
        let mut pending = Vec::from_iter(ends.then_some(block));
        'blocks: while let Some(block) = pending.pop() {
            let leaves = |&last: &Inst| func[last].is_unconditional_branch() || func[last].opcode() == op::S_ENDPGM;
            let end = Pos { block, inst: func.last_inst(block).filter(leaves) };
            for inst in func.insts_before(end).rev().filter(|&inst| !func[inst].is_debug()).collect::<Vec<_>>() {
                let data = &func[inst];
                let steers = data.is_barrier()
                    || data.is_call()
                    || (data.is_branch() && end.inst.is_none() && func.next(inst).is_none());
                if steers || data.may_store() || data.has_side_effects() || data.has_ordered_access() {
                    continue 'blocks;
                }
                self.stale.extend(data.operands().iter().filter_map(|operand| operand.reg().some()).chain([reg::EXEC]));
                func.removed(&[inst], || "erased: the program ends before anything could observe it".into());
                self.live.erase(func, inst);
            }
            pending.extend(func[block].preds().iter().filter(|&&pred| func[pred].succs().len() == 1));
        }
    }

    /// A copy of EXEC near the end of a block, with one use there, stands in the way of a later `S_AND_SAVEEXEC`.
    fn forward_exec_copy(&mut self, block: Block) -> Option<()> {
        let (func, exec) = (&mut *self.func, self.wave.exec);
        let copy =
            func.insts(block).rev().take(10).find(|&it| func[it].is_full_copy() && func[it].op(1).reg() == exec)?;
        let saved = Some(func[copy].op(0).reg()).filter(|reg| reg.is_virt())?;
        let at = func
            .only_use(saved)
            .filter(|at| func.block_of(at.inst) == block && at.index < func[at.inst].desc().num_operands())?;
        (!func[at].is_implicit() && func.is_legal_at(at, func[copy].op(1))).then_some(())?;
        func.did(&[at.inst, copy], || "reads EXEC itself, in place of a copy".into());
        self.live.erase(func, copy);
        func.replace_reg(saved, exec);
        self.live.remove(saved);
        self.stale.insert(reg::EXEC);
        Some(())
    }
}
