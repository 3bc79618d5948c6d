//! Turning `REG_SEQUENCE` and `INSERT_SUBREG` into copies to sub-registers.

use mir::{Inst, LaneMask, Reg, RegFlags, build, op};

use super::Rewriter;
use crate::liveness::tracks_lanes;

impl Rewriter<'_> {
    /// Returns the first instruction that stands in its place.
    pub(super) fn lower_reg_sequence(&mut self, inst: Inst) -> Inst {
        let func = &mut *self.func;
        let (result, count) = (func[inst].op(0).reg(), func[inst].num_operands());
        let named: Vec<Reg> = func[inst].operands().iter().filter_map(|operand| operand.as_reg()).collect();
        let (mut first, mut undefined) = (None, LaneMask::NONE);
        for index in (1..count).step_by(2) {
            let (input, sub) = (func[inst].op(index), func[inst].op(index + 1).imm_sub());
            if input.is_undef() {
                undefined |= func.facts.lanes(sub);
                continue;
            }
            let repeat = (index + 2..count).step_by(2).find(|&later| func[inst].op(later).reg() == input.reg());
            if let Some(later) = repeat.filter(|_| input.is_kill()) {
                func.set_kill(inst.op(index), false);
                func.set_kill(inst.op(later), true);
            }
            let (input, flags) = (func[inst].op(index), RegFlags::DEF | RegFlags::UNDEF.when(first.is_none()));
            let copy = func.emit_for(inst, build(op::COPY).reg_with(result.part(sub), flags).op(input));
            first.get_or_insert(copy);
            if let Some(variables) = self.liveness.variables.as_mut().filter(|_| input.is_kill() && input.is_virt()) {
                variables.replace_kill(input.reg(), inst, copy);
            }
        }
        let end = func.after(inst);
        if let Some(first) = first {
            func.did(&[first, inst], || "REG_SEQUENCE becomes one copy for each defined part".into());
            self.mark_undefined_reads(inst, undefined);
            self.liveness.erase(self.func, inst);
        } else {
            func.set_opcode(inst, op::IMPLICIT_DEF);
            func.truncate_operands(inst, 1);
        }
        let first = first.unwrap_or(inst);
        if let Some(live) = &mut self.liveness.intervals {
            live.repair(self.func, self.func.before(first), end, &named);
        }
        first
    }

    /// The `undefined` lanes of a sequence lose their definition, so with live intervals their readers must say so.
    fn mark_undefined_reads(&mut self, sequence: Inst, undefined: LaneMask) {
        let (reg, func) = (self.func[sequence].op(0).reg(), &mut *self.func);
        let Some(live) = self.liveness.intervals.as_mut().filter(|_| undefined.any() && tracks_lanes(func, reg)) else {
            return;
        };
        let Some(value) = live[reg].query(live.slot(func, sequence)).value_out() else { return };
        for at in func.all_uses(reg).collect::<Vec<_>>() {
            let sub = func[at].sub();
            if sub.is_some()
                && func.facts.lanes(sub).overlaps(undefined)
                && live[reg].value_at(live.slot(func, at.inst)) == Some(value)
            {
                func.set_undef(at, true);
            }
        }
        live.remove(reg);
    }

    /// By now the result and the tied input are one register.
    pub(super) fn lower_insert_subreg(&mut self, inst: Inst) {
        let func = &mut *self.func;
        let (reg, sub, is_undef) = (func[inst].op(0).reg(), func[inst].op(3).imm_sub(), func[inst].op(1).is_undef());
        func.remove_operand(inst.op(3));
        func.remove_operand(inst.op(1));
        func.set_sub(inst.op(0), sub);
        func.set_undef(inst.op(0), is_undef);
        func.set_opcode(inst, op::COPY);
        let Some(live) = self.liveness.intervals.as_mut().filter(|_| reg.is_virt()) else { return };
        if !live.interval(func, reg).has_subs() {
            live.recompute(func, reg);
            return;
        }
        let slot = live.slot(func, inst).reg();
        for kept in live[reg].subs.iter_mut().filter(|range| !range.lanes.overlaps(func.facts.lanes(sub))) {
            match (kept.value_at(slot), kept.value_before(slot).filter(|_| !is_undef)) {
                (Some(after), Some(before)) => _ = kept.merge_values(after, before),
                (Some(after), None) => kept.remove_value(after),
                (None, _) => {}
            }
        }
        live.shrink(func, reg);
    }
}
