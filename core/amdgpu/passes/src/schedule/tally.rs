//! The live lanes of every virtual register at a place that moves through a block, one instruction at a time.

use codegen::liveness::{LiveIntervals, Slot};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dependences::lanes_named;
use super::effect::changes_from_top;
use super::usage::Usage;
use crate::demand::{LiveSet, lanes_in};
use crate::prelude::*;

pub fn live_at(func: &Function, live: &LiveIntervals, slot: Slot) -> LiveSet {
    let intervals = func.virt_regs().filter_map(|reg| live.get(reg));
    let lanes = intervals.map(|interval| (interval.reg, interval.lanes_at(slot) & func.lanes_of(interval.reg)));
    lanes.filter(|(_, lanes)| lanes.any()).collect()
}

pub fn live_after(func: &Function, live: &LiveIntervals, inst: Inst) -> LiveSet {
    live_at(func, live, live.slot(func, inst).dead())
}

pub struct Tally<'s> {
    at_start: &'s LiveSet,
    changed: FxHashMap<Reg, LaneMask>,
    pub now: Usage,
}

/// The lanes of one register that an instruction writes and reads.
struct Touch {
    reg: Reg,
    written: LaneMask,
    read: LaneMask,
}

fn results(func: &Function, inst: Inst) -> impl Iterator<Item = Operand> {
    func[inst].defs().filter(|result| result.is_virt())
}

fn touches(func: &Function, live: &LiveIntervals, inst: Inst) -> SmallVec<[Touch; 4]> {
    let before = live.slot(func, inst).base();
    let mut touches = SmallVec::<[Touch; 4]>::new();
    for &operand in func[inst].operands().iter().filter(|operand| operand.is_virt()) {
        let (reg, lanes) = (operand.reg(), lanes_named(func, operand));
        let index = touches.iter().position(|touch| touch.reg == reg).unwrap_or(touches.len());
        if index == touches.len() {
            touches.push(Touch { reg, written: LaneMask::NONE, read: LaneMask::NONE });
        }
        if operand.is_def() {
            touches[index].written |= lanes;
        } else if operand.reads() {
            touches[index].read |= if live[reg].has_subs() { lanes & live[reg].lanes_at(before) } else { lanes };
        }
    }
    touches
}

impl<'s> Tally<'s> {
    pub fn new(func: &Function, at_start: &'s LiveSet) -> Tally<'s> {
        Tally { at_start, changed: FxHashMap::default(), now: Usage::of_set(func, at_start) }
    }

    fn lanes(&self, reg: Reg) -> LaneMask {
        self.changed.get(&reg).copied().or_else(|| lanes_in(self.at_start, reg)).unwrap_or(LaneMask::NONE)
    }

    fn update(&mut self, func: &Function, reg: Reg, new: impl Fn(LaneMask) -> LaneMask) {
        let lanes = self.changed.entry(reg).or_insert_with(|| lanes_in(self.at_start, reg).unwrap_or(LaneMask::NONE));
        self.now.change(func, reg, *lanes, new(*lanes));
        *lanes = new(*lanes);
    }

    pub fn live_set(&self, func: &Function) -> LiveSet {
        func.virt_regs().map(|reg| (reg, self.lanes(reg))).filter(|(_, lanes)| lanes.any()).collect()
    }

    /// Returns the usage at `inst`, with both its inputs and its results.
    pub fn step_down(&mut self, func: &Function, live: &LiveIntervals, inst: Inst) -> Usage {
        for result in results(func, inst) {
            self.update(func, result.reg(), |lanes| lanes | lanes_named(func, result));
        }
        let (peak, after) = (self.now, live.slot(func, inst).dead());
        for operand in func[inst].operands().iter().filter(|it| it.is_virt() && (it.is_def() || it.reads())) {
            let interval = &live[operand.reg()];
            let over = match interval.has_subs() {
                true => {
                    let ended = interval.subs.iter().filter(|sub| !sub.is_live_at(after));
                    ended.fold(LaneMask::NONE, |all, sub| all | sub.lanes)
                }
                false => !interval.lanes_at(after),
            };
            self.update(func, operand.reg(), |lanes| lanes & !over);
        }
        peak
    }

    /// Returns the usage at `inst`, where only an early-clobber result cannot take the place of an input.
    pub fn step_up(&mut self, func: &Function, live: &LiveIntervals, inst: Inst) -> Usage {
        let with = |mut usage: Usage, result: Operand| {
            usage.change(func, result.reg(), LaneMask::NONE, lanes_named(func, result));
            usage
        };
        let touches = touches(func, live, inst);
        for touch in &touches {
            self.update(func, touch.reg, |lanes| lanes & !touch.written);
        }
        let writing = results(func, inst).fold(self.now, with);
        for touch in &touches {
            self.update(func, touch.reg, |lanes| lanes | touch.read);
        }
        writing.max(results(func, inst).filter(|result| result.is_early_clobber()).fold(self.now, with))
    }

    /// The usage that stepping up over `inst` would leave.
    pub fn above(&self, func: &Function, live: &LiveIntervals, inst: Inst) -> Usage {
        let mut usage = self.now;
        for Touch { reg, written, read } in touches(func, live, inst) {
            usage.change(func, reg, self.lanes(reg), self.lanes(reg) & !written | read);
        }
        usage
    }

    /// llc's forecast of the usage after `inst`. To it, no read is a last one if the block has an earlier read, even
    /// one that has been passed.
    pub fn below(&self, func: &Function, live: &LiveIntervals, inst: Inst) -> Usage {
        let first = func.insts(func.block_of(inst)).without_debug().next().unwrap_or(inst);
        let mut usage = self.now;
        changes_from_top(func, live, inst, first, |reg, ended, written| {
            usage.change(func, reg, self.lanes(reg), self.lanes(reg) & !ended | written);
        });
        usage
    }
}
