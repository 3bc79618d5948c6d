//! Chains of registers through which one value passes, each of which may end in a physical register.

use mir::Reg;
use rustc_hash::FxHashMap;

/// A walk of this many steps is remembered, since each instruction on it would make the rest of it again.
const LONG_WALK: usize = 32;

#[derive(Default)]
pub(super) struct Trails {
    next: FxHashMap<Reg, Reg>,
    /// A virtual register further along. Changing a step that one of these spans drops them all.
    shortcuts: FxHashMap<Reg, Reg>,
}

impl Trails {
    pub fn is_empty(&self) -> bool {
        self.next.is_empty()
    }

    /// Returns whether `from` led elsewhere before.
    pub fn set(&mut self, from: Reg, to: Reg) -> bool {
        let has_changed = self.next.insert(from, to).is_some_and(|old| old != to);
        if has_changed {
            self.drop_shortcuts_over(from);
        }
        has_changed
    }

    pub(crate) fn set_if_new(&mut self, from: Reg, to: Reg) {
        self.next.entry(from).or_insert(to);
    }

    pub fn cut(&mut self, from: Reg) {
        self.next.remove(&from);
        self.drop_shortcuts_over(from);
    }

    /// Cuts each step to a physical register that passes `test`.
    pub(crate) fn cut_ends(&mut self, test: impl Fn(Reg) -> bool) {
        self.next.retain(|_, to| to.is_virt() || !test(*to));
    }

    fn drop_shortcuts_over(&mut self, reg: Reg) {
        if self.shortcuts.contains_key(&reg) {
            self.shortcuts = FxHashMap::default();
        }
    }

    /// The physical register at the end of the chain from `reg`.
    pub fn end(&mut self, mut reg: Reg) -> Option<Reg> {
        let mut walk = Vec::new();
        while reg.is_virt() && walk.len() <= self.next.len() {
            walk.push(reg);
            reg = self.shortcuts.get(&reg).or(self.next.get(&reg)).copied().unwrap_or_default();
        }
        if reg.is_virt() {
            return None;
        }
        if let [passed @ .., last] = &walk[..]
            && passed.len() >= LONG_WALK
        {
            self.shortcuts.extend(passed.iter().map(|&reg| (reg, *last)));
        }
        reg.some()
    }
}
