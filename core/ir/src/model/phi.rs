//! Changing the incoming values of phis.

use crate::{BlockId, Draft, Module, Op, Pos, TypeId, Use, ValueId};

impl Module {
    /// Makes an empty phi with room for `room` values. Going past that reorders the uses of those that it has.
    pub fn insert_phi(&mut self, pos: Pos, ty: TypeId, room: usize, name: &str) -> ValueId {
        let phi = self.insert(pos, Draft::new(Op::Phi, ty, &[]), name);
        self.inst_mut(phi).room = room;
        phi
    }

    pub fn add_incoming(&mut self, phi: ValueId, value: ValueId, from: BlockId) {
        let index = self[phi].operands.len();
        if index >= self[phi].room {
            self.inst_mut(phi).room = (index + index / 2).max(2);
            self.forget_uses(phi);
            self.record_uses(phi);
        }
        let draft = &mut self.inst_mut(phi).draft;
        draft.operands.push(value);
        draft.blocks.push(from);
        self.add_use(value, Use { user: phi, index });
    }

    pub fn set_incoming_block(&mut self, phi: ValueId, index: usize, from: BlockId) {
        self.inst_mut(phi).draft.blocks[index] = from;
    }

    /// Changes each value that comes from `from`.
    pub fn set_incoming_from(&mut self, phi: ValueId, from: BlockId, value: ValueId) {
        for index in 0..self[phi].blocks.len() {
            if self[phi].blocks[index] == from {
                self.set_operand(phi, index, value);
            }
        }
    }

    /// Removes and returns value `index`. The last one takes its place, and a phi that is left empty stays.
    pub fn remove_incoming(&mut self, phi: ValueId, index: usize) -> ValueId {
        let (removed, last) = (self[phi].operands[index], self[phi].operands.len() - 1);
        let moved = self[phi].operands[last];
        if index != last {
            self.set_operand(phi, index, moved);
        }
        self.remove_use(moved, Use { user: phi, index: last });
        let draft = &mut self.inst_mut(phi).draft;
        draft.operands.pop();
        draft.blocks.swap_remove(index);
        removed
    }

    /// Removes the first value that comes from `from`.
    pub fn remove_incoming_from(&mut self, phi: ValueId, from: BlockId) -> Option<ValueId> {
        let index = self[phi].blocks.iter().position(|&block| block == from)?;
        Some(self.remove_incoming(phi, index))
    }

    /// Removes the values whose blocks are `chosen`, from the last to the first.
    pub fn remove_incoming_if(&mut self, phi: ValueId, mut chosen: impl FnMut(BlockId) -> bool) {
        for index in (0..self[phi].blocks.len()).rev() {
            if chosen(self[phi].blocks[index]) {
                self.remove_incoming(phi, index);
            }
        }
    }

    /// Makes the phis of `block` name `new` where they named `old`.
    pub fn replace_incoming_block(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            self.inst_mut(phi).draft.blocks.iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
        }
    }

    /// The one value that a phi has besides itself, or `poison` if it has none.
    pub fn sole_incoming(&mut self, phi: ValueId) -> Option<ValueId> {
        let mut others = self[phi].operands.iter().copied().filter(|&value| value != phi);
        match others.next() {
            Some(first) => others.all(|other| other == first).then_some(first),
            None => Some(self.poison(self[phi].ty)),
        }
    }

    /// Tells the phis of `block` that one edge from `pred` is going. Those left with one value go too, unless `keeps_phis`.
    pub fn remove_predecessor(&mut self, block: BlockId, pred: BlockId, keeps_phis: bool) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            self.remove_incoming_from(phi, pred);
            if !keeps_phis && let Some(value) = self.sole_incoming(phi) {
                self.replace(phi, value);
            }
        }
    }
}
