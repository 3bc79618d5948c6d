//! Puts the instructions of a selected graph in a row, from the last to the first, as near to the order of the IR as it can.
//!
//! A register that cannot be copied cheaply, such as a condition code, must not be overwritten between its writer and its
//! readers. Units that would do so wait. If only such are left, [`conflicts`] finds a way out.

mod clusters;
mod conflicts;
mod priority;
mod units;

use mir::{Reg, RegClass};
use support::flags::{Flag, Spec};
pub(crate) use units::Work;
use units::{Edge, Id, Kind, Units};

use crate::prelude::*;

const SCHEDULER: Flag<&str> = Flag::choice(
    "pre-RA-sched",
    &["default", "source", "list-burr", "list-hybrid", "list-ilp", "fast", "linearize"],
    "The scheduler that orders selected instructions.",
);
pub const FLAGS: &[Spec] = &[SCHEDULER.spec];

/// The queue is searched no further than this.
const MOST_CANDIDATES: usize = 1000;

pub trait Hooks {
    /// The offsets of two loads from one base.
    fn offsets_from_one_base(&self, d: &Dag, a: Node, b: Node) -> Option<[i64; 2]>;
    /// Whether a load so many bytes after the first of a cluster joins it, when so many others have.
    fn joins_cluster(&self, distance: i64, joined: usize) -> bool;
    /// Where a register that cannot be copied within its own class is put aside.
    fn spare_class(&self, reg: Reg) -> RegClass;
}

/// A unit in its final place.
pub(crate) struct Step {
    pub work: Work,
    /// It is computed more than once, so it may not write straight to the register that a user wants.
    pub is_repeated: bool,
}

/// A fixed register whose reader is placed and whose writer is not.
struct Live {
    reg: Reg,
    writer: Id,
    /// The reader that was placed first.
    reader: Id,
}

struct Scheduler<'d> {
    d: &'d Dag,
    units: Units,
    /// Units whose users are all placed, each with its [precedence](Self::precedence).
    queue: Vec<(u64, Id)>,
    tickets: u32,
    /// Units taken from the queue that wait for these registers.
    blocked: Vec<(Id, Vec<Reg>)>,
    live: Vec<Live>,
    cycle: u32,
    /// From the last instruction on.
    placed: Vec<Id>,
}

pub(crate) fn run(d: &Dag) -> Result<Vec<Step>> {
    if let Some(name) = d.cx.options.flags.given(SCHEDULER).filter(|&name| !["default", "source"].contains(&name)) {
        return Err(Error::unsupported(format_args!("-pre-RA-sched={name}")));
    }
    clusters::glue_neighbours(d);
    let mut units = Units::of(d);
    if d.func().has_edge(d.block(), d.block()) {
        units.mark_carried_values(d);
    }
    let (queue, blocked, live, placed) = Default::default();
    let mut scheduler = Scheduler { d, units, queue, tickets: 0, blocked, live, cycle: 0, placed };
    if !scheduler.units.is_empty() {
        scheduler.offer(0);
    }
    while !scheduler.queue.is_empty() || !scheduler.blocked.is_empty() {
        let unit = scheduler.pick();
        scheduler.place(unit);
    }
    let step = |&id: &Id| Step { work: scheduler.units[id].work.clone(), is_repeated: scheduler.units[id].is_repeated };
    Ok(scheduler.placed.iter().rev().map(step).collect())
}

impl Scheduler<'_> {
    fn offer(&mut self, id: Id) {
        self.tickets += 1;
        self.units[id].is_ready = true;
        self.units[id].ticket = Some(self.tickets);
        self.queue.push((self.precedence(id), id));
    }

    fn take(&mut self, place: usize) -> Id {
        let (_, id) = self.queue.swap_remove(place);
        self.units[id].ticket = None;
        id
    }

    fn withdraw(&mut self, id: Id) {
        if let Some(place) = self.queue.iter().position(|it| it.1 == id) {
            self.take(place);
        }
    }

    fn take_best(&mut self) -> Option<Id> {
        let candidates = &self.queue[..self.queue.len().min(MOST_CANDIDATES)];
        let highest = candidates.iter().map(|it| it.0).max()?;
        let tied = (0..candidates.len()).filter(|&place| candidates[place].0 == highest);
        let best =
            tied.reduce(|best, next| if self.yields(candidates[best].1, candidates[next].1) { next } else { best })?;
        Some(self.take(best))
    }

    fn pick(&mut self) -> Id {
        let best = self.take_best();
        self.first_free(best).or_else(|| self.back_out()).unwrap_or_else(|| self.shorten_live_range())
    }

    /// Goes on through the queue until a unit overwrites nothing that is live.
    fn first_free(&mut self, mut candidate: Option<Id>) -> Option<Id> {
        while let Some(id) = candidate {
            let regs = self.overwritten_by(id);
            if regs.is_empty() {
                break;
            }
            match self.blocked.iter_mut().find(|it| it.0 == id) {
                Some(known) => known.1 = regs,
                None => self.blocked.push((id, regs)),
            }
            candidate = self.take_best();
        }
        candidate
    }

    fn place(&mut self, id: Id) {
        let height = self.cycle.max(self.units.height(id));
        self.cycle = height + 1;
        self.placed.push(id);
        for Edge { unit: operand, kind, .. } in self.units[id].operands.clone() {
            self.units[operand].waits_for -= 1;
            if self.units[operand].waits_for == 0 {
                self.offer(operand);
            }
            if let Kind::Fixed(reg) = kind {
                match self.live.iter_mut().find(|it| it.reg == reg) {
                    Some(live) => live.writer = operand,
                    None => self.live.push(Live { reg, writer: operand, reader: id }),
                }
            }
        }
        self.free_where(|live| live.writer == id);
        self.units.finish_carried_value(id);
        self.units[id].placed_at = Some(height);
    }

    fn free_where(&mut self, ends: impl Fn(&Live) -> bool) {
        while let Some(place) = self.live.iter().position(&ends) {
            let reg = self.live.remove(place).reg;
            for place in (0..self.blocked.len()).rev() {
                if self.blocked[place].1.contains(&reg) {
                    let (id, _) = self.blocked.swap_remove(place);
                    if self.units[id].is_ready && self.units[id].ticket.is_none() {
                        self.offer(id);
                    }
                }
            }
        }
    }
}
