//! `twoaddressinstruction`: gives a tied use the register of its result, with a copy unless a rewrite avoids one. It
//! also turns `REG_SEQUENCE` and `INSERT_SUBREG` into copies to sub-registers.
//!
//! ```text
//! %3 = V_FMAC_F32_e32 %0, %1, %2(tied)   =>   %3 = COPY %2
//!                                             %3 = V_FMAC_F32_e32 %0, %1, %3(tied)
//! ```

mod avoid;
mod reorder;
mod sub_regs;
mod trails;

use mir::{Block, Function, Inst, LaneMask, OpRef, Operand, Properties, Reg, Result, SubReg, build, op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::trails::Trails;
use super::Hooks;
use crate::liveness::{
    LIVE_INTERVALS, LIVE_VARIABLES, LiveRange, Liveness, MACHINE_LOOPS, SLOT_INDEXES, Segment, Slot,
};
use crate::{Context, Group, Keeps, Pass, WithoutBlocks};

pub static TWO_ADDRESS: Pass = Pass {
    name: "twoaddressinstruction",
    new_name: "two-address-instruction",
    title: "Two-Address instruction pass",
    sentence: "Gives tied operands one register, and turns REG_SEQUENCE and INSERT_SUBREG into copies.",
    group: Group::RegAlloc,
    sets: Properties::TIES_REWRITTEN,
    uses: &[&LIVE_VARIABLES],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &SLOT_INDEXES, &LIVE_INTERVALS, &MACHINE_LOOPS]),
    flags: &[reorder::ENABLED.spec, avoid::CHAIN_LIMIT.spec],
    without_blocks: WithoutBlocks::Runs,
    run: |func, cx| run(func, cx, func.options.level > 0),
    when_skipped: Some(|func, cx| run(func, cx, false)),
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context, optimizes: bool) -> Result<()> {
    let hooks = cx.hooks::<dyn Hooks>()?;
    func.properties -= Properties::SSA;
    let mut table_size = 4;
    Liveness::with(cx, |liveness, _| {
        for block in func.block_list() {
            let (places, comes_from, goes_to, followed, on_long_chain) = Default::default();
            let rewriter = Rewriter {
                func,
                hooks,
                liveness,
                optimizes,
                block,
                place: 0,
                places,
                comes_from,
                goes_to,
                followed,
                on_long_chain,
                next: None,
            };
            rewriter.run(&mut table_size);
        }
    });
    Ok(())
}

/// The indices of a tied use and its result.
#[derive(Clone, Copy)]
struct Tie {
    used: usize,
    def: usize,
}

type Ties = SmallVec<[Tie; 2]>;

/// Works through one block.
struct Rewriter<'a> {
    func: &'a mut Function,
    hooks: &'static dyn Hooks,
    liveness: &'a mut Liveness,
    optimizes: bool,
    block: Block,
    /// The instructions so far are counted from 1, and `place` is the current one's.
    place: u32,
    places: FxHashMap<Inst, u32>,
    /// Where copies and ties say that a register's value comes from and goes to, in order to guess its allocation.
    comes_from: Trails,
    goes_to: Trails,
    /// The copies that those two maps account for.
    followed: FxHashSet<Inst>,
    /// The registers of the last long chain, for as long as following it again would leave the maps as they are.
    on_long_chain: FxHashSet<Reg>,
    next: Option<Inst>,
}

impl Rewriter<'_> {
    fn run(mut self, table_size: &mut usize) {
        self.next = self.func.first_inst(self.block);
        while let Some(mut inst) = self.next {
            self.next = self.func.next(inst);
            if self.func[inst].is_debug() {
                continue;
            } else if self.func[inst].is_reg_sequence() {
                inst = self.lower_reg_sequence(inst);
            }
            self.place += 1;
            self.places.entry(inst).or_insert(self.place);
            self.note_copy(inst);
            let is_tied = self.func[inst].uses().any(Operand::is_tied);
            let groups = self.open_ties(inst);
            if let [(_, ties)] = &groups[..]
                && let [tie] = ties[..]
                && let Some(rewritten) = self.avoid_copy(inst, tie)
            {
                inst = rewritten;
            } else if is_tied {
                in_table_order(&groups, table_size).into_iter().for_each(|ties| self.copy_for(inst, ties));
                if self.func[inst].is_insert_subreg() {
                    self.lower_insert_subreg(inst);
                }
            }
            self.forget_overwritten(inst);
        }
    }

    /// The ties that name two registers, by the one that is read. An undefined use simply takes the result's.
    fn open_ties(&mut self, inst: Inst) -> SmallVec<[(Reg, Ties); 1]> {
        let mut groups = SmallVec::<[(Reg, Ties); 1]>::new();
        for used in 0..self.func[inst].num_operands() {
            let Some(def) = self.func[inst].tied_def(used) else { continue };
            let (source, result) = (self.func[inst].op(used), self.func[inst].op(def));
            if source.reg() == result.reg() {
                continue;
            } else if source.is_undef() && result.sub().is_none() {
                self.func[source.reg()].class.map(|class| self.func.constrain(result.reg(), class));
                self.func.set_part(inst.op(used), result.reg().into());
            } else if let Some((_, ties)) = groups.iter_mut().find(|group| group.0 == source.reg()) {
                ties.push(Tie { used, def });
            } else {
                groups.push((source.reg(), smallvec::smallvec![Tie { used, def }]));
            }
        }
        groups
    }

    /// Whether the value of `reg` ends at `inst`.
    fn ends_at(&mut self, inst: Inst, reg: Reg) -> bool {
        let func = &mut *self.func;
        let Some((slot, live)) = self.liveness.intervals.as_mut().and_then(|live| Some((live.slots.get(inst)?, live)))
        else {
            return func[inst].uses().any(|operand| operand.is_kill() && operand.reg() == reg);
        };
        let ends = |range: &LiveRange| {
            range.segments.get(range.find(slot)).is_some_and(|it| !it.end.is_base() && it.end.same_inst(slot))
        };
        if reg.is_virt() {
            return ends(live.interval(func, reg));
        }
        !func.is_reserved(reg) && func.facts.units(reg).all(|unit| ends(live.unit(func, unit)))
    }

    fn is_last_use(&mut self, at: OpRef) -> bool {
        self.func[at].is_kill() || self.ends_at(at.inst, self.func[at].reg())
    }

    /// Makes a use read the whole of `reg`. Returns whether it was the last use of the register that it named.
    fn redirect(&mut self, at: OpRef, reg: Reg) -> bool {
        let was_last = self.is_last_use(at);
        self.func.set_kill(at, false);
        self.func.set_part(at, reg.into());
        was_last
    }

    /// Copies one register to each result that it is tied to.
    fn copy_for(&mut self, inst: Inst, ties: &Ties) {
        let is_early = ties.iter().any(|tie| self.func[inst].op(tie.def).is_early_clobber());
        let (mut was_last, mut all_copied, mut last_copy) = (false, true, None);
        for tie in ties {
            let (source, result) = (self.func[inst].op(tie.used).part(), self.func[inst].op(tie.def).reg());
            if source.reg == result {
                all_copied = false;
                continue;
            }
            let copy = self.func.emit_for(inst, build(op::COPY).def(result).reg(source));
            self.func.did(&[copy, inst], || "the next instruction overwrites its tied input, so it gets a copy".into());
            self.places.insert(copy, self.place);
            self.place += 1;
            self.places.insert(inst, self.place);
            self.add_copied_value(copy, inst, is_early);
            was_last |= self.redirect(inst.op(tie.used), result);
            if let Some(class) = self.func[source.reg].class.filter(|_| source.sub.is_none()) {
                self.func.constrain(result, class);
            }
            if self.func[inst].is_bundle() {
                let inner = self.func.bundle_operands(inst).filter(|(_, operand)| operand.reg() == source.reg);
                inner.map(|(at, _)| at).collect::<Vec<_>>().into_iter().for_each(|at| self.func.set_reg(at, result));
            }
            last_copy = Some(copy);
        }
        let Some(copy) = last_copy else { return };
        if all_copied {
            self.hand_over(inst, copy, is_early, was_last);
        } else if let Some(index) = self.func[inst].find_exact_use(self.func[copy].op(1).reg()).filter(|_| was_last) {
            self.func.set_kill(inst.op(index), true);
        }
    }

    fn add_copied_value(&mut self, copy: Inst, inst: Inst, is_early: bool) {
        let Some(live) = &mut self.liveness.intervals else { return };
        let (reg, func) = (self.func[copy].op(0).reg(), &mut *self.func);
        let (start, end) = (live.slots.insert(func, copy).reg(), live.slot(func, inst).def(is_early));
        let add = |range: &mut LiveRange| {
            let value = range.new_value(start);
            range.add(Segment::new(start, end, value));
        };
        if reg.is_virt() {
            live.interval(func, reg).ranges_mut().for_each(add);
        }
        func.facts.units(reg).for_each(|unit| live.known_unit_mut(unit).into_iter().for_each(add));
    }

    /// Lets the untied uses in `inst` read the copy too, so that the source's life can end at the copy.
    fn hand_over(&mut self, inst: Inst, copy: Inst, is_early: bool, mut was_last: bool) {
        let (result, source) = (self.func[copy].op(0).reg(), self.func[copy].op(1).part());
        let mut still_read = LaneMask::NONE;
        for at in (0..self.func[inst].num_operands()).map(|index| inst.op(index)) {
            match self.func[at] {
                operand if !operand.is_use() || operand.reg() != source.reg => {}
                operand if operand.sub() == source.sub && !is_early => was_last |= self.redirect(at, result),
                operand => still_read |= self.func.facts.lanes(operand.sub()),
            }
        }
        if !source.reg.is_virt() {
            return;
        }
        if was_last && still_read.is_none() {
            if let Some(variables) = &mut self.liveness.variables
                && variables[source.reg].remove_kill(inst)
            {
                variables.add_kill(self.func, source.reg, copy);
            }
            self.comes_from.set(result, source.reg);
        }
        if let Some(live) = &mut self.liveness.intervals {
            let (new_end, old_end) = (live.slot(self.func, copy).reg(), live.slot(self.func, inst));
            let interval = live.interval(self.func, source.reg);
            let shorten =
                |range: &mut LiveRange, lanes: LaneMask| shorten(range, new_end, old_end, lanes.overlaps(still_read));
            if interval.subs.iter_mut().fold(true, |all, sub| all & shorten(&mut sub.range, sub.lanes)) {
                shorten(interval, self.func.facts.lanes(SubReg::NONE));
            }
        }
    }
}

/// Moves a segment's end from `old_end` up to `new_end`. Returns whether nothing is live after `new_end`.
fn shorten(range: &mut LiveRange, new_end: Slot, old_end: Slot, is_still_read: bool) -> bool {
    let Some(at) = range.position_at(new_end) else { return true };
    let can = !is_still_read && range.segments[at].end.same_inst(old_end);
    if can {
        range.segments[at].end = new_end;
    }
    can
}

/// The copies come in the order of llc's hash table of source registers, which keeps its `size` for the whole function.
fn in_table_order<'a>(groups: &'a [(Reg, Ties)], size: &mut usize) -> SmallVec<[&'a Ties; 2]> {
    if groups.len() < 2 {
        return groups.iter().map(|group| &group.1).collect();
    }
    let insert = |table: &mut Vec<Option<&'a (Reg, Ties)>>, group: &'a (Reg, Ties)| {
        let (mut at, mut step) = (group.0.bits().wrapping_mul(37) as usize % table.len(), 0);
        while table[at].is_some() {
            step += 1;
            at = (at + step) % table.len();
        }
        table[at] = Some(group);
    };
    let mut table = vec![None; *size];
    for (count, group) in groups.iter().enumerate() {
        if (count + 1) * 4 >= *size * 3 {
            *size = (*size * 2).max(64);
            std::mem::replace(&mut table, vec![None; *size])
                .into_iter()
                .flatten()
                .for_each(|old| insert(&mut table, old));
        }
        insert(&mut table, group);
    }
    table.into_iter().flatten().map(|group| &group.1).collect()
}
