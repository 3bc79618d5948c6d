//! Giving a register of its own to each group of values that never meets the others.

use mir::{Function, Reg};

use super::{Interval, LiveIntervals, LiveRange, Segment, SlotIndexes, Value};

/// Disjoint sets of the numbers below a count.
pub struct Partition(Vec<usize>);

impl Partition {
    pub fn new(count: usize) -> Partition {
        Partition((0..count).collect())
    }

    fn least(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.least(a), self.least(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Numbers the sets in the order of their least members.
    pub fn finish(mut self) -> Components {
        let mut count = 0;
        for member in 0..self.0.len() {
            let is_least = self.0[member] == member;
            self.0[member] = if is_least { count } else { self.0[self.0[member]] };
            count += usize::from(is_least);
        }
        Components { numbers: self.0, count }
    }
}

pub struct Components {
    /// The component of each member.
    pub numbers: Vec<usize>,
    pub count: usize,
}

impl Components {
    /// Groups the values of `range`. Two are connected when one flows into the other, or is redefined as it.
    pub fn of_range(func: &Function, slots: &SlotIndexes, range: &LiveRange) -> Components {
        let mut partition = Partition::new(range.defs.len());
        for (value, def) in range.values() {
            let merged = func[def.block()].preds().iter().filter(|_| def.is_base()).map(|&pred| slots.end(pred));
            for source in merged.chain((!def.is_base()).then_some(def)).filter_map(|end| range.value_before(end)) {
                partition.join(value.index(), source.index().min(range.defs.len() - 1));
            }
        }
        let last_used = range.defs.iter().rposition(Option::is_some).unwrap_or(0);
        (0..range.defs.len())
            .filter(|&at| range.defs[at].is_none())
            .for_each(|unused| partition.join(last_used, unused));
        partition.finish()
    }

    pub fn of(&self, value: Value) -> usize {
        self.numbers.get(value.index()).copied().unwrap_or(0)
    }

    /// One range for each component, given the component of each value of `range`.
    pub fn divide(&self, range: &LiveRange) -> Vec<LiveRange> {
        let mut pieces = vec![LiveRange::default(); self.count.max(1)];
        let mut renamed = Vec::with_capacity(range.defs.len());
        for (&def, number) in range.defs.iter().zip(0..) {
            let defs = &mut pieces[self.of(Value(number))].defs;
            renamed.push(Value(defs.len() as u32));
            defs.push(def);
        }
        for &segment in &range.segments {
            let value = renamed.get(segment.value.index()).copied().unwrap_or(Value::MISSING);
            pieces[self.of(segment.value)].segments.push(Segment { value, ..segment });
        }
        pieces
    }
}

impl LiveIntervals {
    /// Moves all but the first component of an interval to new registers, and returns those.
    pub(crate) fn split_components(&mut self, func: &mut Function, reg: Reg) -> Vec<Reg> {
        self.interval(func, reg);
        let components = Components::of_range(func, &self.slots, &self[reg]);
        if components.count <= 1 {
            return Vec::new();
        }
        let whole = self.take(func, reg);
        let regs: Vec<Reg> =
            std::iter::once(reg).chain((1..components.count).map(|_| func.new_reg_like(reg))).collect();
        for at in func.all_mentions(reg).collect::<Vec<_>>() {
            let query = whole.query(self.slot(func, at.inst));
            let value = match func[at] {
                _ if func[at.inst].is_debug_value() => query.value_out(),
                operand if operand.reads() => query.value_in,
                _ => query.value_defined(),
            };
            func.set_reg(at, regs[value.map_or(0, |value| components.of(value))]);
        }
        let mains = components.divide(&whole).into_iter().zip(&regs);
        let mut pieces: Vec<Interval> = mains.map(|(main, &reg)| Interval { main, ..Interval::new(reg) }).collect();
        pieces[0].weight = whole.weight;
        for sub in &whole.subs {
            let number =
                |def: &Option<_>| def.and_then(|def| whole.value_at(def)).map_or(0, |value| components.of(value));
            let of_sub = Components { numbers: sub.defs.iter().map(number).collect(), count: components.count };
            for (piece, range) in pieces.iter_mut().zip(of_sub.divide(sub)).filter(|(_, range)| !range.is_empty()) {
                piece.add_sub(sub.lanes, range);
            }
        }
        pieces[0].subs.reverse();
        pieces.into_iter().for_each(|piece| self.put(piece));
        regs[1..].to_vec()
    }
}
