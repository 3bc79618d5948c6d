//! Who uses a value. The lists have LLVM's order, the newest use first, because many passes decide by it.
//!
//! Numbers, `undef` and other constants without parts keep no list. Metadata is no user, but follows a replacement.

use crate::{GlobalKind, MdId, Metadata, Module, ValueId, ValueKind};

/// Operand `index` of `user`, which is an instruction, a constant, or a global that it initialises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: ValueId,
    pub index: usize,
}

impl Module {
    pub fn uses(&self, value: ValueId) -> impl DoubleEndedIterator<Item = Use> + ExactSizeIterator + Clone {
        self.values[value].uses.iter().rev().copied()
    }

    /// One for each use, so a user may come twice.
    pub fn users(&self, value: ValueId) -> impl DoubleEndedIterator<Item = ValueId> + ExactSizeIterator + Clone {
        self.uses(value).map(|at| at.user)
    }

    pub fn is_used(&self, value: ValueId) -> bool {
        !self.values[value].uses.is_empty()
    }

    pub fn has_one_use(&self, value: ValueId) -> bool {
        self.only_use(value).is_some()
    }

    pub fn only_use(&self, value: ValueId) -> Option<Use> {
        if let [only] = self.values[value].uses[..] { Some(only) } else { None }
    }

    /// The user that has all the uses.
    pub fn only_user(&self, value: ValueId) -> Option<ValueId> {
        let first = self.users(value).next()?;
        self.users(value).all(|user| user == first).then_some(first)
    }

    /// The operands of an instruction or constant, a variable's initializer, or what an alias stands for.
    pub fn operands(&self, user: ValueId) -> &[ValueId] {
        match &self.values[user].kind {
            ValueKind::Instruction(inst) => &inst.operands,
            ValueKind::Constant(constant) => constant.operands(),
            ValueKind::Global(global) => match &self.globals[*global].kind {
                GlobalKind::Variable(variable) => variable.initializer.as_slice(),
                GlobalKind::Alias { aliasee: one } | GlobalKind::IFunc { resolver: one } => std::slice::from_ref(one),
                GlobalKind::Function(function) => function.personality.as_slice(),
            },
            _ => &[],
        }
    }

    pub(crate) fn add_use(&mut self, value: ValueId, at: Use) {
        if self.as_constant(value).is_none_or(|constant| !constant.operands().is_empty()) {
            self.values[value].uses.push(at);
        }
    }

    pub(crate) fn remove_use(&mut self, value: ValueId, at: Use) {
        let uses = &mut self.values[value].uses;
        if let Some(position) = uses.iter().rposition(|&known| known == at) {
            uses.remove(position);
        }
    }

    /// Enters a new user in the lists of its operands.
    pub(crate) fn record_uses(&mut self, user: ValueId) {
        for index in 0..self.operands(user).len() {
            self.add_use(self.operands(user)[index], Use { user, index });
        }
    }

    pub(crate) fn forget_uses(&mut self, user: ValueId) {
        for index in 0..self.operands(user).len() {
            self.remove_use(self.operands(user)[index], Use { user, index });
        }
    }

    /// Changes an operand of an instruction or a global. The use becomes the newest of `new`, even if that is no change.
    pub fn set_operand(&mut self, user: ValueId, index: usize, new: ValueId) {
        let slot = match &mut self.values[user].kind {
            ValueKind::Instruction(inst) => inst.draft.operands.get_mut(index),
            ValueKind::Global(global) => match &mut self.globals[*global].kind {
                GlobalKind::Variable(variable) => variable.initializer.as_mut(),
                GlobalKind::Alias { aliasee: one } | GlobalKind::IFunc { resolver: one } => Some(one),
                GlobalKind::Function(function) => function.personality.as_mut(),
            },
            _ => None,
        };
        let old = std::mem::replace(slot.expect("the user has such an operand, and is no constant"), new);
        self.remove_use(old, Use { user, index });
        self.add_use(new, Use { user, index });
    }

    pub fn set_use(&mut self, at: Use, new: ValueId) {
        self.set_operand(at.user, at.index, new);
    }

    /// Changes each operand of `inst` that is `old`.
    pub fn replace_operand(&mut self, inst: ValueId, old: ValueId, new: ValueId) {
        for index in 0..self[inst].operands.len() {
            if old != new && self[inst].operands[index] == old {
                self.set_operand(inst, index, new);
            }
        }
    }

    /// Swaps the first two operands. Each value's use keeps its place in its list.
    pub fn swap_operands(&mut self, inst: ValueId) {
        let operands = &mut self.inst_mut(inst).draft.operands;
        operands.swap(0, 1);
        let [first, second] = [operands[0], operands[1]];
        for (value, index) in [(first, 0), (second, 1)].into_iter().filter(|_| first != second) {
            let old = Use { user: inst, index: 1 - index };
            if let Some(at) = self.values[value].uses.iter_mut().find(|at| **at == old) {
                at.index = index;
            }
        }
    }

    /// Makes every user, and all metadata, use `new`. This reverses the order of the uses.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        if old == new {
            return;
        }
        self.replace_in_metadata(old, new);
        while let Some(&at) = self.values[old].uses.last() {
            self.redirect(at, old, new);
        }
    }

    /// Changes the uses that are `chosen`, and no metadata. A constant changes in all of its operands or in none.
    pub fn replace_uses_if(&mut self, old: ValueId, new: ValueId, mut chosen: impl FnMut(&Module, Use) -> bool) {
        for at in self.uses(old).collect::<Vec<_>>() {
            if !self.is_erased(at.user) && chosen(self, at) {
                self.redirect(at, old, new);
            }
        }
    }

    fn redirect(&mut self, at: Use, old: ValueId, new: ValueId) {
        let Some(constant) = self.as_constant(at.user) else { return self.set_use(at, new) };
        let operands: Vec<_> = constant.operands().iter().map(|&part| if part == old { new } else { part }).collect();
        let rebuilt = self.constant_with(at.user, &operands);
        self.replace_uses(at.user, rebuilt);
        self.drop_constant(at.user);
    }

    /// Replaces the uses of `inst`, and erases it.
    pub fn replace(&mut self, inst: ValueId, new: ValueId) {
        self.replace_uses(inst, new);
        self.erase(inst);
    }

    fn drop_constant(&mut self, value: ValueId) {
        self.forget_uses(value);
        if let Some(constant) = self.as_constant(value).cloned() {
            self.constants.remove(&(self.value_type(value), constant));
        }
    }

    /// Whether an instruction, constant or global is gone. Its handle stays readable.
    pub fn is_erased(&self, value: ValueId) -> bool {
        match &self.values[value].kind {
            ValueKind::Instruction(inst) => inst.is_erased,
            ValueKind::Global(global) => self.globals[*global].is_erased,
            ValueKind::Constant(constant) => {
                self.constants.get(&(self.value_type(value), constant.clone())) != Some(&value)
            }
            _ => false,
        }
    }

    /// Drops the constants made from `value` that no instruction or global uses, so that its list holds real uses only.
    pub fn remove_dead_constant_users(&mut self, value: ValueId) {
        for user in self.users(value).collect::<Vec<_>>() {
            if self.as_constant(user).is_some() && !self.is_erased(user) {
                self.remove_dead_constant_users(user);
                if !self.is_used(user) && self.metadata_users(user).is_empty() {
                    self.drop_constant(user);
                }
            }
        }
    }

    /// Puts the uses of `value` in this order, the newest first.
    pub(crate) fn reorder_uses(&mut self, value: ValueId, mut uses: Vec<Use>) {
        debug_assert_eq!(uses.len(), self.values[value].uses.len());
        uses.reverse();
        self.values[value].uses = uses;
    }

    /// The [`Metadata::Value`] and [`Metadata::ArgList`] nodes that name `value`.
    pub fn metadata_users(&self, value: ValueId) -> &[MdId] {
        self.metadata_users.get(&value).map_or(&[], Vec::as_slice)
    }

    /// Makes the debug records before `inst`, and no others, name `new` in place of `old`.
    pub fn replace_in_records(&mut self, inst: ValueId, old: ValueId, new: ValueId) {
        let swapped = |&value: &ValueId| if value == old { new } else { value };
        for index in 0..self[inst].records.len() {
            let content = match self.md(self[inst].records[index].operands[0]) {
                Metadata::Value(value) => Metadata::Value(swapped(value)),
                Metadata::ArgList(values) => Metadata::ArgList(values.iter().map(swapped).collect()),
                _ => continue,
            };
            self.records_mut(inst)[index].operands[0] = self.intern_md(content);
        }
    }

    /// Makes metadata, and so debug records, name `new` in place of `old`.
    pub fn replace_in_metadata(&mut self, old: ValueId, new: ValueId) {
        for md in self.metadata_users.remove(&old).unwrap_or_default() {
            let content = &mut self.nodes[md].content;
            if self.uniqued_nodes.get(content) == Some(&md) {
                self.uniqued_nodes.remove(content);
            }
            let named = match content {
                Metadata::Value(value) => std::slice::from_mut(value),
                Metadata::ArgList(values) => values,
                _ => &mut [],
            };
            named.iter_mut().filter(|value| **value == old).for_each(|value| *value = new);
            self.uniqued_nodes.entry(content.clone()).or_insert(md);
            self.metadata_users.entry(new).or_default().push(md);
        }
    }
}
