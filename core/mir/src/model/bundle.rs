//! Bundles: runs of instructions that most passes see as one.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Function, Inst, InstFlags, OpRef, Operand, Pos, Reg, RegFlags, build, op};

/// What a bundle does to one physical register.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhysAccess {
    /// A register mask clobbers it.
    pub clobbered: bool,
    pub defined: bool,
    pub fully_defined: bool,
    pub read: bool,
    pub fully_read: bool,
    /// All of it is written or clobbered, and every def is dead.
    pub dead_def: bool,
    /// Part of it is written, and every def is dead.
    pub partial_dead_def: bool,
    pub killed: bool,
}

impl Function {
    pub fn bundle_first(&self, mut inst: Inst) -> Inst {
        while let Some(prev) = self[inst].prev.filter(|_| self[inst].joins_prev) {
            inst = prev;
        }
        inst
    }

    pub(crate) fn bundle_last(&self, inst: Inst) -> Inst {
        self.bundle(inst).last().unwrap_or(inst)
    }

    /// `inst` and the members of its bundle that follow it.
    pub fn bundle(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(Some(inst), |&member| self[member].next.filter(|_| self[member].joins_next))
    }

    /// Every operand of the bundle that `inst` is in.
    pub fn bundle_operands(&self, inst: Inst) -> impl Iterator<Item = (OpRef, Operand)> + Clone {
        let members = self.bundle(self.bundle_first(inst));
        members.flat_map(|member| self[member].indexed().map(move |(index, operand)| (member.op(index), operand)))
    }

    pub fn bundle_with_prev(&mut self, inst: Inst) {
        let Some(prev) = self[inst].prev else { return };
        (self[inst].joins_prev, self[prev].joins_next) = (true, true);
        self.refresh_bundle(inst);
    }

    /// [`bundle_with_prev`](Self::bundle_with_prev) in constant time, for the instruction that follows a bundle.
    pub(crate) fn extend_bundle(&mut self, first: Inst, inst: Inst) {
        let Some(prev) = self[inst].prev else { return };
        (self[inst].joins_prev, self[prev].joins_next) = (true, true);
        let added = self[inst].properties;
        self[first].properties |= added;
    }

    /// Makes the bundle that begins with `first` a run of single instructions.
    pub fn dissolve_bundle(&mut self, first: Inst) {
        let mut next = Some(first);
        while let Some(member) = next {
            let data = &mut self[member];
            next = data.next.filter(|_| data.joins_next);
            (data.joins_prev, data.joins_next) = (false, false);
            data.properties = data.desc.flags();
        }
    }

    /// Brings the properties of `inst` and of its bundle's first instruction up to date.
    pub(crate) fn refresh_bundle(&mut self, inst: Inst) {
        self[inst].properties = self[inst].desc.flags();
        let first = self.bundle_first(inst);
        self[first].properties = self.bundle(first).map(|member| self[member].desc.flags()).collect();
    }

    /// Bundles the instructions from `first` up to `end` under a new `BUNDLE` that sums up their registers and memory.
    pub fn make_bundle(&mut self, first: Inst, end: Pos) -> Inst {
        let members = self.all_insts_between(first, end).to_vec();
        let locs = members.iter().filter_map(|&member| self[member].loc);
        let loc = locs.clone().find(|&loc| self.loc_line(loc) != 0).or(locs.last());
        let summary = self.summarize(&members);
        let real: Vec<Inst> = members.iter().copied().filter(|&member| !self[member].is_debug()).collect();
        let accesses: Vec<Inst> = real.iter().copied().filter(|&member| self[member].may_load_or_store()).collect();
        let flags: InstFlags = real.iter().map(|&member| self[member].flags).collect();
        let operands = summary.defs.iter().chain(&summary.uses).map(|(&reg, &flags)| Operand::new_reg(reg, flags));
        let header = build(op::BUNDLE)
            .ops(operands)
            .flags(flags & (InstFlags::FRAME_SETUP | InstFlags::FRAME_DESTROY))
            .mems(&self.merged_mems(&accesses))
            .because_of(first)
            .loc(loc);
        let header = self.emit(first, header);
        for (def, used) in summary.ties {
            if let (Some(def), Some(used)) = (summary.defs.get_index_of(&def), summary.uses.get_index_of(&used)) {
                self.tie(header, def, summary.defs.len() + used);
            }
        }
        let mut prev = header;
        for member in members {
            (self[prev].joins_next, self[member].joins_prev) = (true, true);
            self[member].properties = self[member].desc.flags();
            prev = member;
        }
        self.refresh_bundle(header);
        header
    }

    /// Finds what the members write and what they read from outside, and marks their reads from inside.
    fn summarize(&mut self, members: &[Inst]) -> Summary {
        let mut summary = Summary::default();
        let mut written_units = FxHashSet::default();
        let mut unread = FxHashSet::default();
        for &member in members {
            if self[member].is_debug() {
                continue;
            }
            for index in 0..self[member].num_operands() {
                let operand = self[member].op(index);
                let reg = operand.reg();
                if operand.is_def() || reg.is_none() {
                    continue;
                }
                let is_written = |unit| written_units.contains(&unit);
                if if reg.is_phys() { self.facts.units(reg).all(is_written) } else { summary.defs.contains_key(&reg) } {
                    self.set_flag(member.op(index), RegFlags::INTERNAL, true);
                    unread.extend(operand.is_kill().then_some(reg));
                    continue;
                }
                let first_read = RegFlags::IMPLICIT | (operand.flags() & RegFlags::UNDEF);
                *summary.uses.entry(reg).or_insert(first_read) |= operand.flags() & RegFlags::KILL;
                summary
                    .ties
                    .extend(operand.tied_to().filter(|_| reg.is_virt()).map(|def| (self[member].op(def).reg(), reg)));
            }
            for def in self[member].defs().filter(|def| def.reg().is_some()) {
                let is_new = summary.defs.insert(def.reg(), RegFlags::IMPLICIT_DEF).is_none();
                if def.is_dead() {
                    unread.insert(def.reg());
                } else if !is_new {
                    unread.remove(&def.reg());
                } else if def.is_phys() {
                    written_units.extend(self.facts.units(def.reg()));
                }
            }
        }
        summary.defs.iter_mut().for_each(|(reg, flags)| flags.set(RegFlags::DEAD, unread.contains(reg)));
        summary
    }

    /// What the bundle of `inst` does to the physical register `reg`.
    pub(crate) fn phys_access(&self, inst: Inst, reg: Reg) -> PhysAccess {
        let (mut access, mut all_dead) = (PhysAccess::default(), true);
        for (_, operand) in self.bundle_operands(inst) {
            access.clobbered |= operand.clobbers(reg);
            if !operand.is_phys() || !self.facts.overlap(operand.reg(), reg) {
                continue;
            }
            let covers = self.facts.is_sub_reg_or_same(operand.reg(), reg);
            if operand.reads() {
                access.read = true;
                access.fully_read |= covers;
                access.killed |= covers && operand.is_kill();
            } else if operand.is_def() {
                access.defined = true;
                access.fully_defined |= covers;
                all_dead &= operand.is_dead();
            }
        }
        access.dead_def = all_dead && (access.fully_defined || access.clobbered);
        access.partial_dead_def = all_dead && access.defined && !access.dead_def;
        access
    }

    /// Whether `reg` is live at `pos`, if the `reach` instructions on either side tell.
    pub fn nearby_liveness(&self, reg: Reg, pos: Pos, reach: usize) -> Option<bool> {
        let is_live_in = |block| self.blocks[block].live_ins.iter().any(|live| self.facts.overlap(live.reg, reg));
        let mut below = self.insts_from(pos).without_debug();
        let mut last_seen = None;
        for inst in below.by_ref().take(reach) {
            let access = self.phys_access(inst, reg);
            if access.read || access.fully_defined || access.clobbered {
                return Some(access.read);
            }
            last_seen = Some(inst);
        }
        let stopped_short = self.insts_from(pos).without_debug().take(reach).count() == reach
            && last_seen.map_or(pos.inst, |inst| self.next(inst)).is_some();
        if !stopped_short {
            return Some(self[pos.block].succs.iter().any(|&succ| is_live_in(succ)));
        }
        let mut above = self.insts_before(pos).without_debug().rev();
        for inst in above.by_ref().take(reach) {
            let access = self.phys_access(inst, reg);
            if access.partial_dead_def {
                break;
            } else if access.dead_def || access.defined {
                return Some(!access.dead_def);
            } else if access.killed || access.clobbered || access.read {
                return Some(!access.killed && !access.clobbered);
            }
        }
        above.next().is_none().then(|| is_live_in(pos.block))
    }
}

#[derive(Default)]
struct Summary {
    defs: IndexMap<Reg, RegFlags, FxBuildHasher>,
    uses: IndexMap<Reg, RegFlags, FxBuildHasher>,
    ties: Vec<(Reg, Reg)>,
}
