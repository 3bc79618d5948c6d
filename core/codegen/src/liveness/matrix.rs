//! Which virtual register occupies each register unit when, for finding interference.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use mir::{Arrange, Facts, Function, LaneMask, Reg, RegMask, RegSet, RegUnit};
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
    /// The landmark of each one's end. Searching these touches a small part of the memory that the slots would.
    ends: Vec<u32>,
}

impl Row {
    /// The place of the first tenancy from `from` on that ends after `slot`.
    #[inline]
    fn find(&self, from: usize, slot: Slot) -> usize {
        const NEARBY: usize = 3;
        let (landmark, mut at) = (slot.landmark(), from);
        let is_before = |end: &u32| *end < landmark;
        if self.ends.get(at + NEARBY).is_some_and(is_before) {
            at += self.ends[at..].partition_point(is_before);
        }
        while self.ends.get(at).is_some_and(is_before) {
            at += 1;
        }
        if self.ends.get(at) != Some(&landmark) {
            return at;
        }
        let ties = self.ends[at..].iter().take_while(|&&end| end == landmark).count();
        at + self.tenancies[at..at + ties].partition_point(|tenancy| tenancy.end <= slot)
    }

    fn add(&mut self, reg: Reg, range: &LiveRange) {
        let (Some(begin), Some(end)) = (range.begin(), range.end()) else { return };
        let row = &mut self.tenancies;
        let (from, to) = (row.partition_point(|it| it.start < begin), row.partition_point(|it| it.start < end));
        row.splice(to..to, range.segments.iter().map(|it| Tenancy { start: it.start, end: it.end, reg }));
        let changed = &mut row[from..to + range.segments.len()];
        if from < to {
            changed.arrange_by_number(|tenancy| tenancy.start.number());
        }
        self.ends.splice(from..to, changed.iter().map(|tenancy| tenancy.end.landmark()));
    }

    fn remove(&mut self, reg: Reg) {
        let mut tenants = self.tenancies.iter();
        self.ends.retain(|_| tenants.next().is_some_and(|tenancy| tenancy.reg != reg));
        self.tenancies.retain(|tenancy| tenancy.reg != reg);
    }
}

#[derive(Default)]
pub struct RegMatrix {
    rows: Vec<Row>,
    /// For each unit, the place of its row plus one. Most units never get one.
    places: Vec<u16>,
    /// The units that have ever been given other tenancies than the unit before them. The two halves of a register seldom have.
    distinct: FixedBitSet,
    /// The registers whose units have been seen to have successive numbers.
    unbroken: RegSet,
    /// The calls that the register last asked about is live across.
    crossed: Option<(Reg, SmallVec<[RegMask; 2]>)>,
}

impl Interval {
    /// Each unit of `phys`, with the range that would occupy it.
    pub fn unit_ranges(&self, facts: &Facts, phys: Reg) -> impl Iterator<Item = (RegUnit, &LiveRange)> + use<'_> {
        facts.units_with_lanes(phys).filter_map(|(unit, lanes)| Some((unit, self.range_in(lanes)?)))
    }

    fn range_in(&self, lanes: LaneMask) -> Option<&LiveRange> {
        Some(if self.has_subs() { &self.subs_in(lanes).next()?.range } else { &self.main })
    }
}

impl RegMatrix {
    #[inline]
    fn row(&self, unit: RegUnit) -> Option<&Row> {
        self.rows.get(usize::from(*self.places.get(usize::from(unit.0))?).checked_sub(1)?)
    }

    fn row_mut(&mut self, unit: RegUnit) -> &mut Row {
        if self.row(unit).is_none() {
            self.places.resize(self.places.len().max(unit.index() + 1), 0);
            self.rows.push(Row::default());
            self.places[unit.index()] = self.rows.len() as u16;
        }
        &mut self.rows[usize::from(self.places[unit.index()]) - 1]
    }

    /// In slot order.
    pub fn tenancies(&self, unit: RegUnit) -> &[Tenancy] {
        self.row(unit).map_or(&[], |row| &row.tenancies)
    }

    /// The numbers of the units of `phys` if they are successive, as those of a tuple are, and otherwise none.
    #[inline]
    pub fn unit_numbers(&mut self, func: &Function, phys: Reg) -> Range<usize> {
        let units = func.facts.units(phys);
        let first = units.clone().next().map_or(0, RegUnit::index);
        let numbers = first..first + units.len();
        let is_unbroken =
            self.unbroken.contains(phys) || units.map(RegUnit::index).eq(numbers.clone()) && self.unbroken.insert(phys);
        if is_unbroken { numbers } else { 0..0 }
    }

    /// Whether `unit` is sure to have the tenancies of the unit numbered before it.
    pub fn repeats_previous(&self, unit: RegUnit) -> bool {
        !self.distinct.contains(unit.index())
    }

    /// Call after changing the interval of an unassigned register.
    pub fn intervals_changed(&mut self) {
        self.crossed = None;
    }

    pub fn assign(&mut self, func: &Function, assignment: &mut Assignment, interval: &Interval, phys: Reg) {
        let reg = interval.reg;
        assignment.set_phys(reg, phys);
        self.distinct.grow(func.facts.num_units() + 1);
        let mut last: Option<(usize, &LiveRange)> = None;
        for (unit, range) in interval.unit_ranges(func.facts, phys) {
            if !last.is_some_and(|(next, same)| next == unit.index() && std::ptr::eq(same, range)) {
                self.distinct.extend(last.map(|it| it.0).into_iter().chain([unit.index()]));
            }
            last = Some((unit.index() + 1, range));
            self.row_mut(unit).add(reg, range);
        }
        self.distinct.extend(last.map(|it| it.0));
    }

    pub fn unassign(&mut self, func: &Function, assignment: &mut Assignment, reg: Reg) {
        for unit in func.facts.units(assignment.phys(reg).unwrap_or_default()) {
            self.row_mut(unit).remove(reg);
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

    /// The tenancies of `unit` that overlap the stretch from `start` up to `end`.
    pub fn tenancies_in(&self, unit: RegUnit, start: Slot, end: Slot) -> &[Tenancy] {
        let Some(row) = self.row(unit) else { return &[] };
        let first = row.find(0, start);
        let beyond = row.find(first, end);
        &row.tenancies[first..beyond + usize::from(row.tenancies.get(beyond).is_some_and(|it| it.start < end))]
    }

    /// The first tenancy of `unit` that overlaps `range`.
    fn conflict(&self, range: &LiveRange, unit: RegUnit) -> Option<&Tenancy> {
        let (row, mut at) = (self.row(unit)?, 0);
        for segment in &range.segments {
            at = row.find(at, segment.start);
            let next = row.tenancies.get(at)?;
            if next.start < segment.end {
                return Some(next);
            }
        }
        None
    }

    pub fn has_conflict(&self, range: &LiveRange, unit: RegUnit) -> bool {
        self.conflict(range, unit).is_some()
    }

    /// Whether `test` passes the register of each tenancy of `unit` that overlaps `range`, in slot order.
    pub fn all_interferers(&self, range: &LiveRange, unit: RegUnit, mut test: impl FnMut(Reg) -> bool) -> bool {
        let (Some(row), mut at) = (self.row(unit), 0) else { return true };
        for segment in &range.segments {
            at = row.find(at, segment.start);
            for tenancy in row.tenancies[at..].iter().take_while(|tenancy| tenancy.start < segment.end) {
                if !test(tenancy.reg) {
                    return false;
                }
            }
        }
        true
    }

    /// The different registers whose tenancies of `unit` overlap `range`, in slot order.
    pub fn interferers(&self, range: &LiveRange, unit: RegUnit) -> SmallVec<[Reg; 4]> {
        let mut found = SmallVec::new();
        self.all_interferers(range, unit, |reg| {
            if !found.contains(&reg) {
                found.push(reg);
            }
            true
        });
        found
    }

    /// The lanes of `phys` that are occupied at some time from `start` up to `end`.
    pub fn busy_lanes(&self, func: &Function, phys: Reg, start: Slot, end: Slot) -> LaneMask {
        let is_busy = |&(unit, _): &(RegUnit, LaneMask)| !self.tenancies_in(unit, start, end).is_empty();
        func.facts.units_with_lanes(phys).filter(is_busy).fold(LaneMask::NONE, |all, (_, lanes)| all | lanes)
    }

    /// The different masks of the calls that `reg` is live across.
    #[inline]
    pub fn masks_crossed(&mut self, live: &LiveIntervals, reg: Reg) -> &[RegMask] {
        if self.crossed.as_ref().is_some_and(|(cached, _)| *cached != reg) {
            self.crossed = None;
        }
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

    /// The interference that no eviction can clear away, if giving `phys` to `reg` would meet any. `reg` must have
    /// its interval.
    #[inline]
    pub fn obstacle(
        &mut self,
        func: &mut Function,
        live: &mut LiveIntervals,
        reg: Reg,
        phys: Reg,
    ) -> Option<Interference> {
        if self.masks_crossed(live, reg).iter().any(|mask| mask.clobbers(phys)) {
            return Some(Interference::Call);
        }
        (!live.is_unnamed(func, phys) && RegMatrix::meets_fixed(func, live, reg, phys)).then_some(Interference::Fixed)
    }

    /// The place in `regs` of the first that `reg` could be given.
    pub fn first_free(
        &mut self,
        func: &mut Function,
        live: &mut LiveIntervals,
        reg: Reg,
        regs: &[Reg],
    ) -> Option<usize> {
        live.interval(func, reg);
        // Tuples overlap, so what keeps `reg` out of the last unit of one mostly keeps it out of the next few too.
        let mut blocker: Option<(RegUnit, Tenancy)> = None;
        regs.iter().position(|&phys| {
            if self.obstacle(func, live, reg, phys).is_some() {
                return false;
            }
            if let Some((blocked, tenancy)) = blocker
                && let units = self.unit_numbers(func, phys)
                && units.contains(&blocked.index())
                && let Some(range) = live[reg].range_in(func.facts.lanes_of_unit(phys, blocked.index() - units.start))
                && range.overlaps_span(tenancy.start, tenancy.end)
            {
                return false;
            }
            let (interval, units) = (&live[reg], func.facts.units_with_lanes(phys));
            let conflict = |(unit, lanes)| Some((unit, *self.conflict(interval.range_in(lanes)?, unit)?));
            blocker = units.clone().last().into_iter().chain(units).find_map(conflict);
            blocker.is_none()
        })
    }

    /// The hardest kind of interference that giving `phys` to `reg` would meet.
    pub fn check(&mut self, func: &mut Function, live: &mut LiveIntervals, reg: Reg, phys: Reg) -> Interference {
        live.interval(func, reg);
        if let Some(obstacle) = self.obstacle(func, live, reg, phys) {
            obstacle
        } else if live[reg].unit_ranges(func.facts, phys).any(|(unit, range)| self.has_conflict(range, unit)) {
            Interference::Virtual
        } else {
            Interference::Free
        }
    }
}
