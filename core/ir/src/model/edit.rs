//! Creating, placing, moving and erasing instructions.

use cranelift_entity::packed_option::ReservedValue;

use super::Local;
use crate::{BlockId, Draft, Instruction, Module, Op, ValueId, ValueKind};

/// A place for an instruction. The first two differ only where debug records stand before the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pos {
    /// Between an instruction and its debug records.
    Before(ValueId),
    /// Before an instruction and its debug records.
    Ahead(ValueId),
    End(BlockId),
}

impl Pos {
    /// The instruction that will follow.
    pub fn inst(self) -> Option<ValueId> {
        match self {
            Pos::Before(inst) | Pos::Ahead(inst) => Some(inst),
            Pos::End(_) => None,
        }
    }
}

/// The distance between the ranks of neighbours, when a block is ranked anew.
const RANK_GAP: u64 = 1 << 32;
/// An insertion takes no more of a gap than this, so that a long run of them fits.
const RANK_STEP: u64 = 1 << 16;

/// Walking a block.
impl Module {
    /// The instructions of a block, in order.
    pub fn insts(&self, block: BlockId) -> impl Iterator<Item = ValueId> + Clone {
        std::iter::successors(self[block].first, |&inst| self.next(inst))
    }

    pub fn insts_backwards(&self, block: BlockId) -> impl Iterator<Item = ValueId> + Clone {
        std::iter::successors(self[block].last, |&inst| self.prev(inst))
    }

    /// `inst` and the rest of its block.
    pub fn insts_from(&self, inst: ValueId) -> impl Iterator<Item = ValueId> + Clone {
        std::iter::successors(Some(inst), |&inst| self.next(inst))
    }

    #[inline]
    pub fn next(&self, inst: ValueId) -> Option<ValueId> {
        self[inst].next
    }

    pub fn prev(&self, inst: ValueId) -> Option<ValueId> {
        self[inst].prev
    }

    /// For two instructions of one block, in constant time.
    pub fn comes_before(&self, a: ValueId, b: ValueId) -> bool {
        self[a].rank < self[b].rank
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = ValueId> + Clone {
        self.insts(block).take_while(|&inst| self[inst].op == Op::Phi)
    }

    pub fn first_non_phi(&self, block: BlockId) -> Option<ValueId> {
        self.insts(block).find(|&inst| self[inst].op != Op::Phi)
    }

    pub fn pos_after(&self, inst: ValueId) -> Pos {
        self.next(inst).map_or(Pos::End(self[inst].parent), Pos::Ahead)
    }

    pub fn pos_at_start(&self, block: BlockId) -> Pos {
        self[block].first.map_or(Pos::End(block), Pos::Ahead)
    }

    /// The first place for an ordinary instruction: after the phis and a landing pad.
    pub fn pos_after_phis(&self, block: BlockId) -> Pos {
        let first = self.insts(block).find(|&inst| !matches!(self[inst].op, Op::Phi | Op::LandingPad));
        first.map_or(Pos::End(block), Pos::Ahead)
    }

    /// The last place for one: before the terminator, if there is one yet.
    pub fn pos_before_end(&self, block: BlockId) -> Pos {
        self.terminator_of(block).map_or(Pos::End(block), Pos::Before)
    }

    pub fn block_at(&self, pos: Pos) -> BlockId {
        match pos {
            Pos::Before(inst) | Pos::Ahead(inst) => self[inst].parent,
            Pos::End(block) => block,
        }
    }
}

impl Module {
    /// Makes an instruction that stands nowhere yet. It already counts as a user of its operands.
    pub fn create(&mut self, draft: Draft) -> ValueId {
        let inst = self.add_value(draft.ty, ValueKind::Instruction(Box::new(Instruction::new(draft))));
        self.record_uses(inst);
        if self[inst].op.is_terminator() {
            for index in 0..self[inst].blocks.len() {
                let target = self[inst].blocks[index];
                self.blocks[target].edges.push(crate::Use { user: inst, index });
            }
        }
        inst
    }

    /// Makes an instruction at `pos` as it is: nothing is folded, and it gets no debug location.
    pub fn insert(&mut self, pos: Pos, draft: Draft, name: &str) -> ValueId {
        let inst = self.create(draft);
        self.place(inst, pos);
        self.set_name(inst, name);
        inst
    }

    /// A copy with the attachments of `inst` and without its name, which stands nowhere yet.
    pub fn duplicate(&mut self, inst: ValueId) -> ValueId {
        let copy = self.create(self[inst].draft());
        *self.attachments_mut(copy) = self[inst].attachments.clone();
        self.set_origin(copy, inst);
        copy
    }

    /// Puts an instruction at `pos`. One that stands elsewhere moves, and leaves its debug records behind.
    pub fn place(&mut self, inst: ValueId, pos: Pos) {
        if pos.inst() == Some(inst) {
            return;
        }
        let (old_function, block) = (self.owner(inst), self.block_at(pos));
        if old_function.is_some() {
            self.leave_records(inst);
            self.unlink(inst);
        }
        self.link(inst, block, pos.inst());
        self.move_name(Local::Value(inst), old_function, Some(self[block].function));
        let passed = match pos {
            Pos::Before(next) if self[inst].op != Op::Phi => std::mem::take(self.records_mut(next)),
            Pos::End(_) => std::mem::take(&mut self.blocks[block].trailing_records),
            _ => Vec::new(),
        };
        self.records_mut(inst).splice(0..0, passed);
        if self[inst].span == support::Span::default()
            && let Some(neighbour) = self.next(inst).or(self.prev(inst))
        {
            self.inst_mut(inst).span = self[neighbour].span;
        }
    }

    pub fn place_after(&mut self, inst: ValueId, earlier: ValueId) {
        self.place(inst, self.pos_after(earlier));
    }

    /// Moves a run of instructions to `pos`, each with its debug records.
    pub fn splice(&mut self, insts: &[ValueId], pos: Pos) {
        for &inst in insts {
            let records = std::mem::take(self.records_mut(inst));
            self.place(inst, pos);
            self.records_mut(inst).extend(records);
        }
    }

    /// Takes an instruction out of its block, to be placed again.
    pub fn detach(&mut self, inst: ValueId) {
        let Some(function) = self.owner(inst) else { return };
        self.leave_records(inst);
        self.unlink(inst);
        self.move_name(Local::Value(inst), Some(function), None);
    }

    /// Erases an instruction. Its users must be gone before the pass ends, and debug records lose the value.
    pub fn erase(&mut self, inst: ValueId) {
        if self[inst].is_erased {
            return;
        }
        self.detach(inst);
        self.forget_uses(inst);
        if self[inst].op.is_terminator() {
            for target in self[inst].blocks.clone() {
                self.blocks[target].edges.retain(|edge| edge.user != inst);
            }
        }
        if !self.metadata_users(inst).is_empty() {
            let poison = self.poison(self.value_type(inst));
            self.replace_in_metadata(inst, poison);
        }
        self.inst_mut(inst).is_erased = true;
    }

    fn leave_records(&mut self, inst: ValueId) {
        let (records, block) = (std::mem::take(self.records_mut(inst)), self[inst].parent);
        let heir = match self.next(inst) {
            Some(next) => self.records_mut(next),
            None => &mut self.blocks[block].trailing_records,
        };
        heir.splice(0..0, records);
    }

    fn unlink(&mut self, inst: ValueId) {
        let data = self.inst_mut(inst);
        let block = std::mem::replace(&mut data.parent, BlockId::reserved_value());
        let (prev, next) = (data.prev.take(), data.next.take());
        self.join(block, prev, next);
    }

    fn link(&mut self, inst: ValueId, block: BlockId, next: Option<ValueId>) {
        let prev = next.map_or(self[block].last, |next| self.prev(next));
        self.inst_mut(inst).parent = block;
        self.join(block, prev, Some(inst));
        self.join(block, Some(inst), next);
        let low = prev.map_or(0, |prev| self[prev].rank);
        let step = next.map_or(RANK_GAP, |next| ((self[next].rank - low) / 2).min(RANK_STEP));
        self.inst_mut(inst).rank = low + step;
        if step == 0 {
            for (place, inst) in (1..).zip(self.insts(block).collect::<Vec<_>>()) {
                self.inst_mut(inst).rank = place * RANK_GAP;
            }
        }
    }

    /// Makes two instructions neighbours. `None` stands for the block's edge.
    fn join(&mut self, block: BlockId, prev: Option<ValueId>, next: Option<ValueId>) {
        match prev {
            Some(prev) => self.inst_mut(prev).next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.inst_mut(next).prev = prev,
            None => self.blocks[block].last = prev,
        }
    }
}
