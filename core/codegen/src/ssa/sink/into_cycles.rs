//! On request, repeats instructions from before a cycle at their uses within it, to shorten their live ranges.

use mir::{Block, Function, Inst, MemBase, Reg};

use super::choose::is_steady_use;
use super::{CYCLE_LIMIT, Sinker, is_movable, pressure};
use crate::analysis::Cycle;

impl Sinker<'_> {
    /// Copies go first. If some preheader is then still short of registers, everything that can go does.
    pub(super) fn sink_into_cycles(&mut self) {
        let limit = self.func.options.get(CYCLE_LIMIT) as usize;
        let cycles: Vec<(Cycle, Block)> = self
            .cycles
            .outermost()
            .filter_map(|cycle| Some((cycle, self.cycles.preheader(self.func, cycle)?)))
            .collect();
        for only_copies in [true, false] {
            let mut is_short = false;
            for &(cycle, preheader) in &cycles {
                let candidates = self.func.insts(preheader).rev().filter(|&inst| self.can_enter(cycle, inst));
                for inst in candidates.take(if only_copies { limit } else { usize::MAX }).collect::<Vec<_>>() {
                    if (!only_copies || self.func[inst].is_copy()) && self.func[inst].defs().count() == 1 {
                        self.repeat_in(cycle, inst);
                    }
                }
                let peak = pressure::peak(self.func, preheader);
                is_short |= peak
                    .iter()
                    .enumerate()
                    .any(|(set, &used)| used >= self.hooks.pressure_limit(self.func, set).into());
            }
            if !is_short {
                break;
            }
        }
    }

    fn can_enter(&self, cycle: Cycle, inst: Inst) -> bool {
        let (func, data) = (&*self.func, &self.func[inst]);
        let is_invariant = data.operands().iter().all(|&operand| match operand.reg() {
            reg if reg.is_virt() => {
                operand.is_def() || func.def_of(reg).is_some_and(|def| !self.cycles.contains(cycle, func.block_of(def)))
            }
            reg if reg.is_none() => true,
            reg if operand.is_def() => {
                operand.is_dead() && self.cycles.entries(cycle).iter().all(|&entry| !func[entry].is_live_in(reg))
            }
            _ => is_steady_use(func, inst, operand),
        });
        let reads_table = data.mems.is_empty()
            || data.mems.iter().any(|mem| matches!(mem.base, MemBase::Got | MemBase::ConstantPool));
        !data.is_meta()
            && is_invariant
            && is_movable(func, inst, &mut true)
            && (!data.may_load() || reads_table)
            && data.op(0).is_def()
            && func.only_def(data.op(0).reg()).is_some()
    }

    fn repeat_in(&mut self, cycle: Cycle, inst: Inst) {
        let (result, func) = (self.func[inst].op(0).reg(), &mut *self.func);
        let can_serve = |func: &Function, user: Inst| {
            !func[user].is_phi() && !func[user].is_position() && !func.target.is_block_prologue(func, user, Reg::NONE)
        };
        let mut repeats: Vec<(Block, Reg)> = Vec::new();
        for user in func.all_users(result).filter(|&user| can_serve(func, user)).collect::<Vec<_>>() {
            let block = func.block_of(user);
            if !self.cycles.contains(cycle, block) {
                continue;
            }
            let reg = repeats.iter().find(|known| known.0 == block).map(|known| known.1).unwrap_or_else(|| {
                let (repeat, reg) = (
                    func.emit_duplicate(func.skip_prologue(func.start(block)), inst),
                    func.new_reg(func.class(result)),
                );
                func.substitute_in(repeat, result, reg);
                func[repeat].loc = None;
                func.did(&[repeat], || "repeated inside the cycle, so that its result need not live throughout".into());
                self.extended.extend(func[repeat].uses().map(|input| input.reg()));
                repeats.push((block, reg));
                reg
            });
            func.substitute_in(user, result, reg);
        }
        if func.is_dead_inst(inst, |_| false) {
            func.erase(inst);
        }
    }
}
