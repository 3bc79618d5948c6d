//! Which of two ready units goes later in the block, and so is placed first.

use std::cmp::Ordering;

use super::Scheduler;
use super::units::Id;
use crate::prelude::*;

/// The rank of a unit that ends a tree of values, such as a store. It goes early, right after its operands.
const ENDS_TREE: u32 = 0xffff;

impl Scheduler<'_> {
    /// The greater is placed first. It follows from the unit's node alone.
    pub(super) fn precedence(&self, id: Id) -> u64 {
        u64::from(self.is(id, Op::TokenFactor)) << 32 | u64::from(self.place_in_ir(id))
    }

    /// Whether `a` is placed after `b`, which has the same precedence. In each comparison here, the greater is placed first.
    pub(super) fn yields(&self, a: Id, b: Id) -> bool {
        let (first, second) = (&self.units[a], &self.units[b]);
        let by_key = |key: &dyn Fn(Id) -> u32| key(a).cmp(&key(b));
        let order = first
            .has_fixed_result
            .cmp(&second.has_fixed_result)
            .then_with(|| self.rank(b, a).cmp(&self.rank(a, b)))
            .then_with(|| by_key(&|id| self.nearest_reader(id)))
            .then_with(|| by_key(&|id| self.units[id].inputs().count() as u32).reverse())
            .then_with(|| match (first.is_call, second.is_call) {
                (false, false) => self.by_latency(a, b),
                (true, _) if self.rank(b, a) > 0 => Ordering::Equal,
                (_, true) if self.rank(a, b) > 0 => Ordering::Equal,
                _ => by_key(&|id| self.units.height(id)).reverse().then_with(|| by_key(&|id| self.units.depth(id))),
            });
        order.then(second.ticket.cmp(&first.ticket)).is_lt()
    }

    fn is(&self, id: Id, op: Op) -> bool {
        self.units[id].last().is_some_and(|node| self.d.op(node) == op)
    }

    /// What belongs to no instruction, such as a constant, goes right before its first user.
    fn place_in_ir(&self, id: Id) -> u32 {
        self.units[id].last().map_or(0, |node| self.d.loc(node).order).wrapping_sub(1)
    }

    /// A lower rank goes nearer to its users.
    fn rank(&self, id: Id, rival: Id) -> u32 {
        let unit = &self.units[id];
        let rank = match (unit.inputs().next(), unit.readers().next()) {
            _ if self.is(id, Op::TokenFactor) || self.is(id, Op::CopyToReg) => 0,
            (Some(_), None) => ENDS_TREE,
            (None, Some(_)) => 0,
            _ => unit.need,
        };
        match unit.last() {
            Some(node) if unit.feeds_call && self.units[rival].is_call => {
                rank.saturating_sub(self.d.result_count(node) as u32)
            }
            _ => rank,
        }
    }

    /// The height of the reader that was placed last. A run of copies counts as one.
    fn nearest_reader(&self, id: Id) -> u32 {
        let height = |reader: Id| {
            if self.is(reader, Op::CopyToReg) { self.nearest_reader(reader) + 1 } else { self.units.height(reader) }
        };
        self.units[id].readers().map(height).max().unwrap_or(0)
    }

    fn by_latency(&self, a: Id, b: Id) -> Ordering {
        let key = |id: Id| {
            let unit = &self.units[id];
            // Reading a loop's last value after the next one is made costs a copy.
            let is_last_value = |input: Id| self.units[input].is_carried && self.is(input, Op::CopyFromReg);
            let penalty = i64::from(!unit.is_carried && unit.inputs().any(is_last_value));
            let height = i64::from(self.units.height(id)) + penalty;
            (-height, i64::from(self.units.depth(id)) - penalty, -i64::from(unit.latency))
        };
        key(a).cmp(&key(b))
    }
}
