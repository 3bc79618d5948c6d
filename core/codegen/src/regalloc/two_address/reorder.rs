//! Making a tied use the last use of its register, by swapping the order of the two instructions.

use mir::{Flag, Function, Inst, InstData, Pos, Reg};
use smallvec::SmallVec;

use super::Rewriter;
use super::avoid::tied_result;

pub(super) const ENABLED: Flag<bool> =
    Flag::switch("twoaddr-reschedule", true, "Moves an instruction to save the copy for its tied operand.");

/// The most instructions that one may be moved across.
const REACH: usize = 11;

/// The registers of the instruction that is to move.
#[derive(Default)]
struct Touched {
    uses: SmallVec<[Reg; 4]>,
    /// The registers other than the tied one whose last use this is.
    kills: SmallVec<[Reg; 4]>,
    defs: SmallVec<[Reg; 4]>,
}

fn overlaps_any(func: &Function, regs: &[Reg], reg: Reg) -> bool {
    regs.iter().any(|&other| func.facts.overlap(other, reg))
}

fn is_fence(data: &InstData) -> bool {
    data.has_side_effects() || data.is_call() || data.is_branch() || data.is_terminator()
}

/// The place before `inst` and the debug instructions that lead up to it.
fn before_with_debug(func: &Function, inst: Inst) -> Pos {
    func.before(func.insts_before(inst).rev().take_while(|&prev| func[prev].is_debug()).last().unwrap_or(inst))
}

impl Rewriter<'_> {
    /// The plain instruction after `inst` at which `reg` ends, if the analyses know of one.
    fn later_last_use(&mut self, inst: Inst, reg: Reg) -> Option<Inst> {
        let func = &mut *self.func;
        if !func.options.get(ENABLED) || !reg.is_virt() || !self.places.contains_key(&inst) {
            return None;
        }
        let last = if let Some(live) = &mut self.liveness.intervals {
            let end = live.slots.end(self.block).prev_slot();
            let interval = live.interval(func, reg);
            let at = interval.find(end);
            interval.segments.get(at).is_none_or(|segment| segment.start >= end).then_some(())?;
            interval.segments[..at].last()?.end.inst()?
        } else {
            self.liveness.variables.as_ref()?[reg].kill_in(func, self.block)?
        };
        let is_near = func
            .insts_from(func.after(inst))
            .without_debug()
            .filter(|&it| !func[it].is_copy())
            .take(REACH)
            .any(|it| it == last);
        (is_near && !func[last].is_copy_like() && tied_result(&func[last], reg).is_none()).then_some(last)
    }

    fn touched_by(&mut self, inst: Inst, tied: Reg) -> Touched {
        let mut touched = Touched::default();
        for at in (0..self.func[inst].num_operands()).map(|index| inst.op(index)) {
            let Some(reg) = self.func[at].reg().some() else { continue };
            if self.func[at].is_def() {
                touched.defs.push(reg);
                continue;
            }
            touched.uses.push(reg);
            if reg != tied && self.is_last_use(at) {
                touched.kills.push(reg);
            }
        }
        touched
    }

    /// The instructions from `from` up to `to`, if they are few and anything may move across them.
    fn crossed(&self, from: Pos, to: Pos) -> Option<SmallVec<[Inst; REACH + 1]>> {
        let crossed: SmallVec<_> = self.func.insts_between(from, to).without_debug().take(REACH + 1).collect();
        (crossed.len() <= REACH && !crossed.iter().any(|&inst| is_fence(&self.func[inst]))).then_some(crossed)
    }

    /// Moves `inst`, with the copies of its result that follow it, below the last use of its tied input `reg`.
    pub(super) fn sink_below_last_use(&mut self, inst: Inst, reg: Reg) -> bool {
        let Some(last) = self.later_last_use(inst, reg) else { return false };
        if !self.func.is_safe_to_move(inst, &mut true) || self.hooks.latency(self.func, inst) > 1 {
            return false;
        }
        let mut touched = self.touched_by(inst, reg);
        let mut end = self.func.after(inst);
        for next in self.func.insts_from(end).without_debug() {
            end = self.func.before(next);
            if !self.func[next].is_copy() || !overlaps_any(self.func, &touched.defs, self.func[next].op(1).reg()) {
                break;
            }
            touched.defs.push(self.func[next].op(0).reg());
        }
        let target = self.func.after(last);
        if !self
            .crossed(end, target)
            .is_some_and(|all| all.into_iter().all(|other| self.may_sink_across(other, &touched, reg)))
        {
            return false;
        }
        let (start, mut target) = (before_with_debug(self.func, inst), target);
        self.next = end.inst;
        if let Some(live) = &mut self.liveness.intervals {
            for copy in self.func.insts_between(self.func.after(inst), end).to_vec() {
                self.func.move_to(target, copy);
                if !self.func[copy].is_debug_or_probe() {
                    live.moved(self.func, copy, false);
                }
                target = self.func.before(copy);
            }
        }
        self.func.move_range(target, start, end);
        self.func.did(&[inst, last], || "moved below the last use of its tied input, which saves a copy".into());
        self.after_swap(inst, last, inst, reg);
        true
    }

    fn may_sink_across(&mut self, other: Inst, touched: &Touched, tied: Reg) -> bool {
        (0..self.func[other].num_operands()).all(|index| {
            let operand = self.func[other].op(index);
            let Some(reg) = operand.reg().some() else { return true };
            let [is_read, is_written, is_killed] =
                [&touched.uses, &touched.defs, &touched.kills].map(|regs| overlaps_any(self.func, regs, reg));
            if operand.is_def() {
                return !is_read && (operand.is_dead() || !is_written);
            }
            !is_written && {
                let is_last = self.is_last_use(other.op(index));
                if reg == tied { is_last } else { !((is_last && is_read) || is_killed) }
            }
        })
    }

    /// Moves the last use of the tied input `reg` above `inst`.
    pub(super) fn hoist_last_use(&mut self, inst: Inst, reg: Reg) -> bool {
        let Some(last) = self.later_last_use(inst, reg).filter(|&last| self.func.is_safe_to_move(last, &mut true))
        else {
            return false;
        };
        let mut touched = self.touched_by(last, reg);
        touched.defs.retain(|def| def.is_phys());
        let live_defs = self.func[last].defs().filter(|def| def.is_phys() && !def.is_dead());
        let live_defs: SmallVec<[Reg; 4]> = live_defs.map(|def| def.reg()).collect();
        if touched.uses.iter().any(|&input| self.is_too_fresh(input, inst)) || !self.always_last_use(last, reg) {
            return false;
        }
        let Some(crossed) = self.crossed(self.func.before(inst), self.func.before(last)) else { return false };
        for other in crossed {
            let (func, data) = (&*self.func, &self.func[other]);
            if data.uses().any(|it| {
                it.reg().is_some()
                    && (overlaps_any(func, &touched.defs, it.reg()) || overlaps_any(func, &touched.kills, it.reg()))
            }) || data
                .defs()
                .any(|it| overlaps_any(func, &touched.uses, it.reg()) || overlaps_any(func, &live_defs, it.reg()))
            {
                return false;
            }
            touched.defs.retain(|def| data.find_exact_def(*def).is_none());
            if other != inst && !self.always_last_use(other, reg) {
                return false;
            }
        }
        self.func.move_range(
            before_with_debug(self.func, inst),
            before_with_debug(self.func, last),
            self.func.after(last),
        );
        self.func
            .did(&[last, inst], || "moved above an instruction that overwrites its input, which saves a copy".into());
        self.next = Some(last);
        self.after_swap(inst, last, last, reg);
        true
    }

    fn always_last_use(&mut self, inst: Inst, reg: Reg) -> bool {
        (0..self.func[inst].num_operands()).all(|index| {
            let operand = self.func[inst].op(index);
            !operand.is_use() || operand.reg() != reg || self.is_last_use(inst.op(index))
        })
    }

    /// Whether `reg` would not be ready just before `inst`.
    fn is_too_fresh(&self, reg: Reg, inst: Inst) -> bool {
        let func = &*self.func;
        let mut defs = func.definers(reg).filter(|&def| func.block_of(def) == self.block && !func[def].is_copy_like());
        let now = self.places.get(&inst).copied().unwrap_or(self.place);
        defs.any(|def| {
            def == inst
                || self.places.get(&def).is_none_or(|&then| self.hooks.latency(func, def) > now.wrapping_sub(then))
        })
    }

    fn after_swap(&mut self, inst: Inst, was_last: Inst, moved: Inst, reg: Reg) {
        self.places.remove(&inst);
        if let Some(live) = &mut self.liveness.intervals {
            live.moved(self.func, moved, false);
        } else if let Some(variables) = &mut self.liveness.variables {
            variables.remove_kill(self.func, reg, was_last);
            variables.add_kill(self.func, reg, inst);
        }
    }
}
