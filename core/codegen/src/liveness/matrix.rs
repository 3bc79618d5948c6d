//! Which virtual register occupies each register unit when, for finding interference.

use mir::{Arrange, Facts, Function, LaneMask, Reg, RegMask, RegUnit};
use smallvec::SmallVec;

use super::{Assignment, CopyPair, Interval, LiveIntervals, LiveRange, Slot};

/// A stretch in which a virtual register occupies a unit.
#[derive(Clone, Copy, Debug)]
pub struct Tenancy {
    pub start: Slot,
    pub end: Slot,
    pub reg: Reg,
}

/// What stands in the way of an assignment, from the easiest to clear away to the hardest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interference {
    Free,
    Virtual,
    /// An instruction names the physical register.
    Fixed,
    /// A call clobbers it.
    Call,
}

#[derive(Default)]
struct Row {
    tenancies: Vec<Tenancy>,
    version: u32,
}

#[derive(Default)]
pub struct RegMatrix {
    rows: Vec<Row>,
    /// For each unit, the place of its row plus one. Most units never get one.
    places: Vec<u16>,
    /// The calls that the register last asked about is live across.
    crossed: Option<(Reg, SmallVec<[RegMask; 2]>)>,
}

impl Interval {
    /// Each unit of `phys`, with the range that would occupy it.
    pub fn unit_ranges(&self, facts: &Facts, phys: Reg) -> impl Iterator<Item = (RegUnit, &LiveRange)> + use<'_> {
        facts.units_with_lanes(phys).filter_map(|(unit, lanes)| {
            Some((unit, if self.has_subs() { &self.subs_in(lanes).next()?.range } else { &self.main }))
        })
    }
}

impl RegMatrix {
    fn row(&self, unit: RegUnit) -> Option<&Row> {
        self.rows.get(usize::from(*self.places.get(unit.index())?).checked_sub(1)?)
    }

    fn row_mut(&mut self, unit: RegUnit) -> &mut Vec<Tenancy> {
        if self.row(unit).is_none() {
            self.places.resize(self.places.len().max(unit.index() + 1), 0);
            self.rows.push(Row::default());
            self.places[unit.index()] = self.rows.len() as u16;
        }
        let row = &mut self.rows[usize::from(self.places[unit.index()]) - 1];
        row.version += 1;
        &mut row.tenancies
    }

    /// In slot order.
    pub fn tenancies(&self, unit: RegUnit) -> &[Tenancy] {
        self.row(unit).map_or(&[], |row| &row.tenancies)
    }

    /// Changes whenever the unit's tenancies do.
    pub fn version(&self, unit: RegUnit) -> u32 {
        self.row(unit).map_or(0, |row| row.version)
    }

    /// Call after changing the interval of an unassigned register.
    pub fn intervals_changed(&mut self) {
        self.crossed = None;
    }

    pub fn assign(&mut self, func: &Function, assignment: &mut Assignment, interval: &Interval, phys: Reg) {
        let reg = interval.reg;
        assignment.set_phys(reg, phys);
        for (unit, range) in interval.unit_ranges(func.facts, phys) {
            let (Some(begin), Some(end)) = (range.begin(), range.end()) else { continue };
            let row = self.row_mut(unit);
            let (from, to) = (row.partition_point(|it| it.start < begin), row.partition_point(|it| it.start < end));
            row.splice(to..to, range.segments.iter().map(|it| Tenancy { start: it.start, end: it.end, reg }));
            if from < to {
                row[from..to + range.segments.len()].arrange_by_key(|tenancy| tenancy.start.number());
            }
        }
    }

    pub fn unassign(&mut self, func: &Function, assignment: &mut Assignment, reg: Reg) {
        for unit in func.facts.units(assignment.phys(reg).unwrap_or_default()) {
            self.row_mut(unit).retain(|tenancy| tenancy.reg != reg);
        }
        assignment.set_phys(reg, Reg::NONE);
    }

    /// The first virtual register that has been given any part of `phys`.
    pub fn any_tenant(&self, func: &Function, phys: Reg) -> Option<Reg> {
        func.facts.units(phys).find_map(|unit| self.tenancies(unit).first()).map(|tenancy| tenancy.reg)
    }

    pub fn is_used(&self, func: &Function, phys: Reg) -> bool {
        self.any_tenant(func, phys).is_some()
    }

    /// The tenancies of `unit` that overlap `range`, in slot order. One may come twice.
    pub fn conflicts(&self, range: &LiveRange, unit: RegUnit) -> impl Iterator<Item = Tenancy> {
        let mut rest = self.tenancies(unit);
        let segments = if rest.is_empty() { &[][..] } else { &range.segments };
        segments.iter().flat_map(move |segment| {
            rest = &rest[rest.partition_point(|tenancy| tenancy.end <= segment.start)..];
            rest.iter().copied().take_while(|tenancy| tenancy.start < segment.end)
        })
    }

    /// The first `limit` different registers among [`conflicts`](Self::conflicts).
    pub fn interferers(&self, range: &LiveRange, unit: RegUnit, limit: usize) -> SmallVec<[Reg; 4]> {
        let (mut found, mut conflicts) = (SmallVec::new(), self.conflicts(range, unit));
        while found.len() < limit
            && let Some(tenancy) = conflicts.find(|tenancy| !found.contains(&tenancy.reg))
        {
            found.push(tenancy.reg);
        }
        found
    }

    /// The lanes of `phys` that are occupied at some time from `start` up to `end`.
    pub fn busy_lanes(&self, func: &Function, phys: Reg, start: Slot, end: Slot) -> LaneMask {
        let is_busy = |&(unit, _): &(RegUnit, LaneMask)| {
            let row = self.tenancies(unit);
            row.get(row.partition_point(|tenancy| tenancy.end <= start)).is_some_and(|tenancy| tenancy.start < end)
        };
        func.facts.units_with_lanes(phys).filter(is_busy).fold(LaneMask::NONE, |all, (_, lanes)| all | lanes)
    }

    /// The different masks of the calls that `reg` is live across.
    pub fn masks_crossed(&mut self, live: &LiveIntervals, reg: Reg) -> &[RegMask] {
        self.crossed.take_if(|(cached, _)| *cached != reg);
        &self.crossed.get_or_insert_with(|| (reg, live.masks_crossed(&live[reg]))).1
    }

    /// Whether instructions use `phys` while `reg` is live, other than to copy between the two.
    pub fn meets_fixed(func: &mut Function, live: &mut LiveIntervals, reg: Reg, phys: Reg) -> bool {
        let (interval, pair) = (live.take(func, reg), CopyPair::with_phys(reg, phys));
        let meets = !interval.is_empty()
            && interval.unit_ranges(func.facts, phys).any(|(unit, range)| {
                let fixed = live.unit(func, unit);
                range.overlaps_unless(fixed, |def| {
                    !def.is_base() && def.inst().is_some_and(|inst| pair.absorbs(func, inst))
                })
            });
        live.put(interval);
        meets
    }

    /// The hardest kind of interference that giving `phys` to `reg` would meet.
    pub fn check(&mut self, func: &mut Function, live: &mut LiveIntervals, reg: Reg, phys: Reg) -> Interference {
        live.interval(func, reg);
        if self.masks_crossed(live, reg).iter().any(|mask| mask.clobbers(phys)) {
            Interference::Call
        } else if !func.facts.units(phys).all(|unit| live.known_unit(unit).is_some_and(LiveRange::is_empty))
            && RegMatrix::meets_fixed(func, live, reg, phys)
        {
            Interference::Fixed
        } else if live[reg]
            .unit_ranges(func.facts, phys)
            .any(|(unit, range)| self.conflicts(range, unit).next().is_some())
        {
            Interference::Virtual
        } else {
            Interference::Free
        }
    }
}
