//! A dense set of physical registers.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::Reg;

/// Iterates in order of register number. It grows as needed, and holds no virtual register.
#[derive(Clone, Debug, Default)]
pub struct RegSet(FixedBitSet);

impl RegSet {
    pub fn new() -> RegSet {
        RegSet::default()
    }

    pub fn contains(&self, reg: Reg) -> bool {
        !reg.is_virt() && self.0.contains(reg.index())
    }

    /// Returns whether `reg` was new.
    pub fn insert(&mut self, reg: Reg) -> bool {
        if reg.index() >= self.0.len() {
            self.0.grow((reg.index() + 1).next_multiple_of(4096));
        }
        !reg.is_virt() && !self.0.put(reg.index())
    }

    pub fn insert_numbers(&mut self, numbers: Range<usize>) {
        self.0.grow(numbers.end.next_multiple_of(4096));
        self.0.insert_range(numbers);
    }

    /// Returns whether `reg` was there.
    pub fn remove(&mut self, reg: Reg) -> bool {
        let present = self.contains(reg);
        if present {
            self.0.remove(reg.index());
        }
        present
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    pub fn len(&self) -> usize {
        self.0.count_ones(..)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Reg> {
        self.0.ones().map(|number| Reg::phys(number as u16))
    }

    pub fn union_with(&mut self, other: &RegSet) {
        self.0.union_with(&other.0);
    }

    pub fn intersect_with(&mut self, other: &RegSet) {
        self.0.intersect_with(&other.0);
    }
}

impl PartialEq for RegSet {
    fn eq(&self, other: &RegSet) -> bool {
        self.0.is_subset(&other.0) && other.0.is_subset(&self.0)
    }
}

impl Extend<Reg> for RegSet {
    fn extend<I: IntoIterator<Item = Reg>>(&mut self, regs: I) {
        for reg in regs {
            self.insert(reg);
        }
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        let mut set = RegSet::new();
        set.extend(regs);
        set
    }
}
