//! Copy propagation within each block: upwards into the instruction that makes a value, then downwards into its readers.
//!
//! ```text
//! $vgpr1 = COPY $vgpr0
//! $vgpr2 = V_NOT_B32_e32 $vgpr1    =>    $vgpr2 = V_NOT_B32_e32 $vgpr0
//! ```

use std::collections::BTreeMap;

use mir::facts::RegMask;
use mir::{Block, Function, Inst, OpRef, Operand, Properties, Reg, RegFlags};
use rustc_hash::FxHashMap;

use super::copy_table::{CopyTable, Move};
use crate::{Group, Pass};

pub static PASS: Pass = Pass {
    name: "machine-cp",
    title: "Machine Copy Propagation Pass",
    sentence: "Reads values from where they were copied from, and removes the copies that are then not needed.",
    group: Group::Late,
    optional: true,
    needs: Properties::NO_VREGS,
    run: |func, _| {
        for block in func.block_list() {
            if func.insts(block).any(|inst| func[inst].is_copy()) {
                Walk::new(func).upwards(block);
                Walk::new(func).downwards(block);
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

struct Walk<'a> {
    func: &'a mut Function,
    table: CopyTable,
    /// The copies that go, unless something turns out to read them.
    unread: BTreeMap<Inst, Move>,
    /// The debug instructions that name what a copy brings.
    watchers: FxHashMap<Inst, Vec<Inst>>,
}

/// Whether an implicit use of `inst`, other than the operand `own`, overlaps `reg`.
fn is_also_implicit(func: &Function, inst: Inst, reg: Reg, own: Option<usize>) -> bool {
    let mut others = func[inst].indexed().filter(|&(index, _)| Some(index) != own);
    others.any(|(_, other)| other.is_use() && other.is_implicit() && func.facts.overlap(other.reg(), reg))
}

fn is_free_to_rename(func: &Function, at: OpRef) -> bool {
    let operand = func[at];
    operand.is_phys()
        && !(operand.is_tied() || operand.is_undef() || operand.is_implicit())
        && func[at.inst].is_renamable(at.index)
}

fn operands(func: &Function, inst: Inst) -> impl Iterator<Item = OpRef> + use<> {
    (0..func[inst].num_operands()).map(move |index| inst.op(index))
}

impl Walk<'_> {
    fn new(func: &mut Function) -> Walk<'_> {
        Walk { table: CopyTable::new(func), func, unread: BTreeMap::new(), watchers: FxHashMap::default() }
    }

    /// Erases a copy, and points the debug instructions that named `lost` at `kept`.
    fn drop_copy(&mut self, copy: Inst, lost: Reg, kept: Reg) {
        for watcher in self.watchers.remove(&copy).unwrap_or_default() {
            for at in operands(self.func, watcher) {
                if self.func[at].is_phys() && self.func.facts.overlap(self.func[at].reg(), lost) {
                    self.func.set_reg(at, kept);
                }
            }
        }
        self.func.erase(copy);
    }

    fn upwards(mut self, block: Block) {
        for inst in self.func.insts(block).to_vec().into_iter().rev() {
            if let Some(copy) = self.table.as_move(self.func, inst).filter(|copy| self.ends_its_source(copy)) {
                self.table.forget(copy.from);
                self.table.forget(copy.to);
                self.table.add(copy);
            } else if !self.table.is_empty() {
                self.step_up(inst);
            }
        }
        for copy in std::mem::take(&mut self.unread).into_values() {
            self.drop_copy(copy.inst, copy.from, copy.to);
        }
    }

    fn ends_its_source(&self, copy: &Move) -> bool {
        let data = &self.func[copy.inst];
        data.implicit().is_empty()
            && [copy.to, copy.from].iter().all(|&reg| reg.is_some() && !self.func.is_reserved(reg))
            && data.is_renamable(1)
            && data.op(1).is_kill()
    }

    fn step_up(&mut self, inst: Inst) {
        for early in self.func[inst].defs().filter(|def| def.is_early_clobber()) {
            self.table.forget(early.reg());
        }
        for at in operands(self.func, inst) {
            if self.func[at].is_def() && is_free_to_rename(self.func, at) {
                self.write_destination(at);
            }
        }
        for &operand in self.func[inst].operands().iter().filter(|operand| operand.is_phys()) {
            let reg = operand.reg();
            if operand.is_def() {
                self.table.forget(reg);
            } else if operand.reads() && operand.is_debug() {
                for copy in self.func.facts.units(reg).filter_map(|unit| self.table.only_reader(unit)) {
                    self.watchers.entry(copy.inst).or_default().push(inst);
                }
            } else if operand.reads() && !self.table.add_user(reg, inst) {
                self.table.forget(reg);
            }
        }
        self.table.pass_calls(self.func, inst);
    }

    /// Makes a def write straight to where a later copy takes its value.
    fn write_destination(&mut self, def: OpRef) {
        let func = &mut *self.func;
        let Some((copy, users)) = self.table.copy_out_of(func[def].reg()) else { return };
        let reads = |&user: &Inst| operands(func, user).filter(|&at| func[at].is_use() && func[at].reg() == copy.from);
        let renamed: Vec<OpRef> = users.iter().flat_map(reads).chain([def]).collect();
        let can_rename = |&at: &OpRef| {
            !func[at].is_tied()
                && func[at.inst].is_renamable(at.index)
                && func.required_class(at).is_some_and(|class| func.facts.class_contains(class, copy.to))
                && !is_also_implicit(func, at.inst, copy.from, None)
        };
        let clashes = |at: OpRef| at != def && func[at].is_def() && func.facts.overlap(func[at].reg(), copy.to);
        if !renamed.iter().all(can_rename) || operands(func, def.inst).any(clashes) {
            return;
        }
        let is_renamable = func[copy.inst].is_renamable(0);
        for at in renamed {
            func.set_reg(at, copy.to);
            func.set_flag(at, RegFlags::RENAMABLE, is_renamable);
        }
        func.did(&[def.inst, copy.inst], || "Writes the copy's destination itself.".into());
        self.unread.insert(copy.inst, copy);
    }

    fn downwards(mut self, block: Block) {
        for inst in self.func.insts(block).to_vec() {
            let is_known = |walk: &mut Self, copy: Move| {
                walk.drop_if_known(copy, copy.to, copy.from) || walk.drop_if_known(copy, copy.from, copy.to)
            };
            if !self.table.as_move(self.func, inst).is_some_and(|copy| is_known(&mut self, copy)) {
                self.step_down(inst);
            }
        }
        let func = &*self.func;
        if !func.tracks_liveness() && !func[block].succs().is_empty() {
            return;
        }
        for live in func[block].succs().iter().flat_map(|&succ| &func[succ].live_ins) {
            let units = func.facts.units_with_lanes(live.reg).filter(|(_, lanes)| lanes.overlaps(live.lanes));
            for copy in units.filter_map(|(unit, _)| self.table.writer(unit)) {
                self.unread.remove(&copy.inst);
            }
        }
        for copy in std::mem::take(&mut self.unread).into_values() {
            self.func.removed(&[copy.inst], || "Removed: nothing reads this copy.".into());
            self.drop_copy(copy.inst, copy.to, copy.from);
        }
    }

    /// Erases `copy` if an earlier one has already copied `from` to `to`.
    fn drop_if_known(&mut self, copy: Move, from: Reg, to: Reg) -> bool {
        let (func, known) = (&mut *self.func, self.table.copy_into(to));
        let Some(earlier) = known.filter(|earlier| !func[earlier.inst].op(0).is_dead()) else { return false };
        let is_same = (earlier.from, earlier.to) == (from, to)
            || func.facts.is_sub_reg(earlier.from, from)
                && func.facts.sub_reg_index(earlier.from, from) == func.facts.sub_reg_index(earlier.to, to);
        if !is_same || func.is_reserved(from) || func.is_reserved(to) {
            return false;
        }
        for between in func.all_insts_between(earlier.inst, copy.inst).to_vec() {
            func.clear_kills_of(between, copy.to);
        }
        if !func[copy.inst].op(1).is_undef() {
            func.set_undef(earlier.inst.op(1), false);
        }
        func.removed(&[copy.inst, earlier.inst], || "Removed: both registers already hold this value.".into());
        func.erase(copy.inst);
        true
    }

    fn note_read(&mut self, inst: Inst, operand: Operand) {
        for copy in self.func.facts.units(operand.reg()).filter_map(|unit| self.table.writer(unit)) {
            if operand.is_debug() {
                self.watchers.entry(copy.inst).or_default().push(inst);
            } else {
                self.unread.remove(&copy.inst);
            }
        }
    }

    fn step_down(&mut self, inst: Inst) {
        if self.table.is_empty() && !self.func[inst].is_copy() {
            return;
        }
        for at in operands(self.func, inst) {
            let operand = self.func[at];
            if operand.is_early_clobber() {
                if operand.is_tied() {
                    self.note_read(inst, operand);
                }
                self.table.overwrite(operand.reg());
            }
        }
        for at in operands(self.func, inst) {
            if self.func[at].is_use() && is_free_to_rename(self.func, at) {
                self.read_source(at);
            }
        }
        let copy = self.table.as_move(self.func, inst);
        self.unread.extend(copy.filter(|copy| !self.func.is_reserved(copy.to)).map(|copy| (inst, copy)));
        for at in operands(self.func, inst) {
            if self.func[at].is_phys() && self.func[at].reads() {
                self.note_read(inst, self.func[at]);
            }
        }
        if let Some(mask) = self.func[inst].operands().iter().rev().find_map(|operand| operand.as_reg_mask()) {
            self.drop_clobbered(mask);
        }
        for def in self.func[inst].defs().filter(|def| def.is_phys() && !def.is_early_clobber()) {
            if !self.func.is_constant_phys(def.reg()) {
                self.table.overwrite(def.reg());
            }
        }
        self.table.pass_calls(self.func, inst);
        copy.into_iter().for_each(|copy| self.table.add(copy));
    }

    /// Erases the unread copies whose whole result a call destroys.
    fn drop_clobbered(&mut self, mask: RegMask) {
        let facts = self.func.facts;
        let hit: Vec<Move> = self.unread.values().copied().filter(|copy| mask.clobbers(copy.to)).collect();
        for copy in hit {
            let mut is_partly_kept = false;
            for unit in facts.units(copy.to) {
                if facts.unit_roots(unit).all(|root| mask.clobbers(root)) {
                    self.table.overwrite_unit(unit);
                } else {
                    is_partly_kept |= self.table.writer(unit).is_some_and(|writer| writer.inst == copy.inst);
                }
            }
            self.unread.remove(&copy.inst);
            if !is_partly_kept {
                self.func.erase(copy.inst);
            }
        }
    }

    /// Makes a use read the source of the copy that brought its value.
    fn read_source(&mut self, at: OpRef) -> Option<()> {
        let (facts, func) = (self.func.facts, &mut *self.func);
        let (reg, data) = (func[at].reg(), &func[at.inst]);
        let copy = self.table.copy_into(reg)?;
        let source =
            if reg == copy.to { copy.from } else { facts.sub_reg(copy.from, facts.sub_reg_index(copy.to, reg))? };
        let fits = match (func.required_class(at), data.op(0).reg()) {
            (Some(class), _) => facts.class_contains(class, copy.from),
            (None, result) => data.is_copy() && facts.classes_of(copy.from).any(|it| facts.class_contains(it, result)),
        };
        let may_change = func.is_reserved(copy.from) && !func.is_constant_phys(copy.from);
        let would_overlap = data.is_copy() && data.modifies_reg(copy.from) && data.find_exact_def(copy.from).is_none();
        if !fits || may_change || would_overlap || is_also_implicit(func, at.inst, reg, Some(at.index)) {
            return None;
        }
        func.set_reg(at, source);
        func.set_undef(at, func[copy.inst].op(1).is_undef());
        for between in func.all_insts_between(copy.inst, func.just_after(at.inst)).to_vec() {
            func.clear_kills_of(between, copy.from);
        }
        func.did(&[at.inst, copy.inst], || "Reads the copy's source.".into());
        Some(())
    }
}
