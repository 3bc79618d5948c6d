//! Avoiding the copy for a tied operand by commuting, reordering or changing to an untied opcode.

use mir::{DebugSubstitution, DescFlags, Flag, Inst, InstData, Operand, Reg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::trails::Trails;
use super::{Rewriter, Tie};

pub(super) const CHAIN_LIMIT: Flag<u32> =
    Flag::count("dataflow-edge-limit", 3, "The longest chain of copies that is followed to decide on commuting.");
/// A chain of this many ties is remembered, since each of its instructions would follow the rest of it again.
const LONG_CHAIN: usize = 32;

/// The result and the source of anything that acts as a copy.
fn copied_regs(data: &InstData) -> Option<(Reg, Reg)> {
    let source = if data.is_copy() { 1 } else { (data.is_insert_subreg() || data.is_subreg_to_reg()).then_some(2)? };
    Some((data.op(0).reg(), data.op(source).reg()))
}

/// The result that a use of `reg` is tied to.
pub(super) fn tied_result(data: &InstData, reg: Reg) -> Option<Reg> {
    data.uses().filter(|operand| operand.reg() == reg).find_map(Operand::tied_to).map(|def| data.op(def).reg())
}

impl Rewriter<'_> {
    /// Returns the instruction that now stands for `inst` if the tie is gone, or will be met again further down.
    pub(super) fn avoid_copy(&mut self, inst: Inst, tie: Tie) -> Option<Inst> {
        if !self.optimizes {
            return None;
        }
        let (result, source) = (self.func[inst].op(tie.def).reg(), self.func[inst].op(tie.used).reg());
        let mut source_ends = self.chain_ends_at(inst, source, true);
        if result.is_virt() {
            self.follow_uses(result);
        }
        let commuted = self.commute(inst, tie, source_ends);
        let has_untied_form =
            self.func.bundle(inst).any(|it| self.func[it].desc().has(DescFlags::CONVERTIBLE_TO_3_ADDR));
        if !commuted && self.sink_below_last_use(inst, source) {
            self.on_long_chain.clear();
            return Some(inst);
        }
        let source = self.func[inst].op(tie.used).reg();
        if commuted && has_untied_form {
            source_ends = self.chain_ends_at(inst, source, true);
        }
        let mut ends = || Some((self.goes_to.end(result)?, self.comes_from.end(source)?));
        if has_untied_form
            && (!source_ends || ends().is_some_and(|(to, from)| !self.func.facts.overlap(from, to)))
            && let Some(untied) = self.untie(inst)
        {
            self.comes_from.cut(result);
            self.goes_to.cut(source);
            return Some(untied);
        }
        (!commuted && self.hoist_last_use(inst, source)).then_some(inst).inspect(|_| self.on_long_chain.clear())
    }

    fn untie(&mut self, inst: Inst) -> Option<Inst> {
        let untied = self.hooks.untied_form(self.func, inst, self.liveness)?;
        self.func.reshaped(&[untied, inst], || "changed to a form with an untied result, which saves a copy".into());
        self.places.entry(untied).or_insert(self.place);
        self.place += 1;
        if untied != inst {
            if let number @ 1.. = self.func[inst].debug_number() {
                self.func.last_debug_number += 1;
                let new = self.func.last_debug_number;
                self.func[untied].extras_mut().debug_number = new;
                self.func.debug_substitutions.push(DebugSubstitution { from: (number, 0), to: (new, 0), sub: 0 });
            }
            self.func.erase(inst);
        }
        self.next = self.func.next(untied);
        Some(untied)
    }

    /// Whether `reg` ends at `inst`, and each register that it was copied from ended at that copy.
    fn chain_ends_at(&mut self, mut inst: Inst, mut reg: Reg, trusts_phys: bool) -> bool {
        for _ in 0..=self.func.num_virt_regs() {
            if reg.is_phys() {
                return trusts_phys || self.func.all_uses(reg).count() == 1 || self.ends_at(inst, reg);
            } else if !self.ends_at(inst, reg) {
                return false;
            }
            let copy = self.func.only_def(reg).and_then(|def| Some((def.inst, copied_regs(&self.func[def.inst])?.1)));
            let Some(copy) = copy else { break };
            (inst, reg) = copy;
        }
        true
    }

    pub(super) fn note_copy(&mut self, inst: Inst) {
        let Some((result, source)) = copied_regs(&self.func[inst]).filter(|_| self.optimizes) else { return };
        if self.followed.contains(&inst) {
            return;
        } else if result.is_phys() && !source.is_phys() {
            self.goes_to.set_if_new(source, result);
        } else if source.is_phys() && !result.is_phys() {
            self.comes_from.set_if_new(result, source);
            self.follow_uses(result);
        }
        self.followed.insert(inst);
    }

    /// Records where the value of `reg` goes through the copies and ties further down.
    fn follow_uses(&mut self, mut reg: Reg) {
        if self.on_long_chain.contains(&reg) {
            return;
        }
        let (mut chain, mut has_met_copy, mut has_single_defs) = (FxHashSet::default(), false, true);
        while let Some((inst, result)) = self.passing_use(reg).filter(|_| !chain.contains(&reg)) {
            has_met_copy |= copied_regs(&self.func[inst]).is_some();
            if (has_met_copy && !self.followed.insert(inst)) || self.places.contains_key(&inst) {
                break;
            }
            chain.insert(reg);
            has_single_defs &= self.func.only_def(reg).is_some();
            self.goes_to.set_if_new(reg, result);
            if result.is_phys() {
                break;
            }
            if self.comes_from.set(result, reg) {
                self.on_long_chain.clear();
            }
            reg = result;
        }
        if chain.len() >= LONG_CHAIN && has_single_defs {
            self.on_long_chain = chain;
        }
    }

    /// The last use of a register that stays in this block, if it passes the value on to a result, and that result.
    fn passing_use(&mut self, reg: Reg) -> Option<(Inst, Reg)> {
        let mut last = None;
        for at in self.func.uses(reg).filter(|&at| !self.func[at].is_undef()).collect::<SmallVec<[_; 8]>>() {
            if self.func.block_of(at.inst) != self.block {
                return None;
            }
            last = self.ends_at(at.inst, reg).then_some(at).or(last);
        }
        let (at, func) = (last?, &*self.func);
        let data = &func[at.inst];
        let result = copied_regs(data).map(|(result, _)| result).or_else(|| tied_result(data, reg)).or_else(|| {
            let [other, _] =
                func.target.commutable_pair(func, at.inst, [None, Some(at.index)]).filter(|_| data.is_commutable())?;
            tied_result(data, data.op(other).as_reg()?)
        });
        Some((at.inst, result?))
    }

    /// A value no longer comes from a physical register once that has been given another.
    pub(super) fn forget_overwritten(&mut self, inst: Inst) {
        let (data, facts) = (&self.func[inst], self.func.facts);
        let result = data.op(0).reg();
        let is_round_trip =
            |trails: &mut Trails| trails.end(data.op(1).reg()).is_some_and(|from| facts.overlap(from, result));
        if self.comes_from.is_empty() || (data.is_copy() && (!result.is_phys() || is_round_trip(&mut self.comes_from)))
        {
            return;
        }
        if data.operands().iter().any(|it| (it.is_def() && it.is_phys()) || it.as_reg_mask().is_some()) {
            self.comes_from.cut_ends(|from| data.modifies_reg(from));
        }
    }

    /// Swaps the tied input with each other one that is the better to overwrite.
    fn commute(&mut self, inst: Inst, tie: Tie, mut source_ends: bool) -> bool {
        let (target, result) = (self.func.target, self.func[inst].op(tie.def).reg());
        let (mut commuted, mut source) = (false, self.func[inst].op(tie.used).reg());
        let first = if self.func[inst].is_commutable() { self.func[inst].desc().num_defs() } else { return false };
        for index in first..self.func[inst].num_operands() {
            let Some(other) = self.func[inst].op(index).as_reg() else { continue };
            if index == tie.used
                || index >= self.func[inst].desc().num_operands()
                || target.commutable_pair(self.func, inst, [Some(tie.used), Some(index)]).is_none()
            {
                continue;
            }
            let other_ends = self.chain_ends_at(inst, other, false);
            if ((other_ends && !source_ends) || self.prefers(inst, result, source, other))
                && target.commute(self.func, inst, [tie.used, index])
            {
                self.func.did(&[inst], || "commuted, to overwrite an input that is not needed afterwards".into());
                if let Some(from) = self.comes_from.end(other) {
                    self.comes_from.set(self.func[inst].op(tie.def).reg(), from);
                }
                (commuted, source, source_ends) = (true, other, other_ends);
            }
        }
        commuted
    }

    /// Whether `result` is likelier to share a register with `other` than with `source`.
    fn prefers(&mut self, inst: Inst, result: Reg, source: Reg, other: Reg) -> bool {
        if !self.ends_at(inst, other) {
            return false;
        }
        if let Some(wanted) = self.goes_to.end(result) {
            let mut fit = |reg| {
                self.comes_from.end(reg).map_or(0, |from| if self.func.facts.overlap(from, wanted) { 1 } else { -1 })
            };
            if fit(other) != fit(source) {
                return fit(other) > fit(source);
            }
        }
        let Some(other_def) = self.unread_def_place(other) else { return false };
        let Some(source_def) = self.unread_def_place(source) else { return true };
        self.is_copied_from(other, result)
            || (!self.is_copied_from(source, result) && source_def != 0 && other_def > source_def)
    }

    /// The place of the last definition of `reg` so far in the block, or 0; `None` if its first use comes after that.
    fn unread_def_place(&self, reg: Reg) -> Option<u32> {
        let place = |at: mir::OpRef| self.places.get(&at.inst).copied();
        let last_def = self.func.defs(reg).filter_map(place).max().unwrap_or(0);
        let first_use = self.func.uses(reg).filter_map(place).min();
        first_use.is_none_or(|used| used <= last_def || used >= self.place).then_some(last_def)
    }

    /// Whether a short chain of copies in this block leads from `origin` to `reg`.
    fn is_copied_from(&self, reg: Reg, origin: Reg) -> bool {
        let func = &*self.func;
        let source = |&reg: &Reg| {
            let mut defs = func.definers(reg).filter(|&def| func.block_of(def) == self.block);
            let def = defs.next().filter(|&def| func[def].is_copy() && defs.all(|other| other == def))?;
            Some(func[def].op(1).reg())
        };
        let limit = func.options.get(CHAIN_LIMIT).min(func.num_virt_regs() as u32);
        std::iter::successors(source(&reg), source).take(limit as usize).any(|reg| reg == origin)
    }
}
