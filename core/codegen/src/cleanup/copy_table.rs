//! The copies that a walk through a block has met, by the register units that they touch.

use mir::facts::RegMask;
use mir::{Facts, Function, Inst, Reg, RegUnit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Move {
    pub inst: Inst,
    pub to: Reg,
    pub from: Reg,
    /// How many calls the walk had passed when it met the copy.
    calls: usize,
}

#[derive(Default)]
struct Unit {
    /// The copy that writes this unit.
    writer: Option<Move>,
    /// Whether both sides of `writer` still hold the same value.
    holds: bool,
    /// The latest copy that reads this unit, and the destinations of all that do.
    reader: Option<Move>,
    copied_to: SmallVec<[Reg; 2]>,
    /// On the way up: the other instructions that read the copy's source.
    users: SmallVec<[Inst; 2]>,
}

pub struct CopyTable {
    facts: &'static Facts,
    units: FxHashMap<RegUnit, Unit>,
    calls: Vec<RegMask>,
}

impl CopyTable {
    pub fn new(func: &Function) -> CopyTable {
        CopyTable { facts: func.facts, units: FxHashMap::default(), calls: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.units.is_empty()
    }

    /// `inst` as a copy between two separate registers.
    pub(crate) fn as_move(&self, func: &Function, inst: Inst) -> Option<Move> {
        let (to, from) = (func[inst].op(0).reg(), func[inst].op(1).reg());
        let is_move = func[inst].is_copy() && to != from && !self.facts.overlap(to, from);
        is_move.then_some(Move { inst, to, from, calls: self.calls.len() })
    }

    pub fn add(&mut self, copy: Move) {
        for unit in self.facts.units(copy.to) {
            self.units.insert(unit, Unit { writer: Some(copy), holds: true, ..Unit::default() });
        }
        for unit in self.facts.units(copy.from) {
            let unit = self.units.entry(unit).or_default();
            if !unit.copied_to.contains(&copy.to) {
                unit.copied_to.push(copy.to);
            }
            unit.reader = Some(copy);
        }
    }

    pub(crate) fn pass_calls(&mut self, func: &Function, inst: Inst) {
        self.calls.extend(func.bundle_operands(inst).filter_map(|(_, operand)| operand.as_reg_mask()));
    }

    fn survives_calls(&self, copy: &Move) -> bool {
        !self.calls[copy.calls..].iter().any(|mask| mask.clobbers(copy.to) || mask.clobbers(copy.from))
    }

    pub fn writer(&self, unit: RegUnit) -> Option<Move> {
        self.units.get(&unit)?.writer
    }

    fn holding_writer(&self, reg: Reg) -> Option<Move> {
        self.units.get(&self.facts.units(reg).next()?).filter(|unit| unit.holds)?.writer
    }

    /// The copy that gave all of `reg` a value which its source still has.
    pub fn copy_into(&self, reg: Reg) -> Option<Move> {
        self.holding_writer(reg).filter(|copy| self.facts.is_sub_reg_or_same(copy.to, reg) && self.survives_calls(copy))
    }

    pub(crate) fn only_reader(&self, unit: RegUnit) -> Option<Move> {
        match self.units.get(&unit)?.copied_to[..] {
            [to] => self.holding_writer(to),
            _ => None,
        }
    }

    /// The only copy whose source is just `reg`, and the other readers of `reg` above it.
    pub(crate) fn copy_out_of(&self, reg: Reg) -> Option<(Move, &[Inst])> {
        let first = self.facts.units(reg).next()?;
        let copy = self.only_reader(first).filter(|copy| copy.from == reg && self.survives_calls(copy))?;
        Some((copy, &self.units.get(&first)?.users))
    }

    /// Notes that `user` reads `reg`, if that is the source of one copy.
    pub(crate) fn add_user(&mut self, reg: Reg, user: Inst) -> bool {
        let is_source = |&unit: &RegUnit| self.only_reader(unit).is_some_and(|copy| copy.from == reg);
        let first = self.facts.units(reg).next().filter(is_source);
        first.and_then(|unit| self.units.get_mut(&unit)).map(|unit| unit.users.push(user)).is_some()
    }

    /// Forgets both sides of each copy that touches `reg`.
    pub fn forget(&mut self, reg: Reg) {
        let facts = self.facts;
        let touched = facts.units(reg).filter_map(|unit| self.units.get(&unit));
        let copies: SmallVec<[Move; 4]> = touched.flat_map(|unit| [unit.writer, unit.reader]).flatten().collect();
        for unit in copies.iter().flat_map(|copy| facts.units(copy.to).chain(facts.units(copy.from))) {
            self.units.remove(&unit);
        }
    }

    pub fn overwrite(&mut self, reg: Reg) {
        self.facts.units(reg).for_each(|unit| self.overwrite_unit(unit));
    }

    pub(crate) fn overwrite_unit(&mut self, unit: RegUnit) {
        let Some(old) = self.units.remove(&unit) else { return };
        let facts = self.facts;
        for stale in old.copied_to.into_iter().chain(old.writer.map(|copy| copy.to)).flat_map(|reg| facts.units(reg)) {
            self.units.entry(stale).and_modify(|unit| unit.holds = false);
        }
        let Some(copy) = old.writer else { return };
        for source in facts.units(copy.from) {
            if let Some(unit) = self.units.get_mut(&source)
                && let Some(index) = unit.copied_to.iter().position(|&to| to == copy.to)
            {
                unit.copied_to.remove(index);
                if unit.copied_to.is_empty() && unit.writer.is_none() {
                    self.units.remove(&source);
                }
            }
        }
    }
}
