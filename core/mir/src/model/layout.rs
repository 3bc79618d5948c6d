//! The order of instructions within a block: walking, positions, inserting, moving and erasing.
//!
//! Walks come in two kinds. The plain ones take a bundle as one instruction, its first. Those with `all` or `any` in
//! their name visit a bundle's members too.

use crate::{Block, DebugLoc, Function, Inst, InstData, Reg};

/// A place between instructions: before `inst`, or at the end of `block`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pos {
    pub block: Block,
    pub inst: Option<Inst>,
}

/// Where to insert: an instruction stands for the place before it.
#[derive(Clone, Copy, Debug)]
pub enum At {
    Before(Inst),
    Pos(Pos),
}

impl From<Inst> for At {
    fn from(inst: Inst) -> At {
        At::Before(inst)
    }
}

impl From<Pos> for At {
    fn from(pos: Pos) -> At {
        At::Pos(pos)
    }
}

/// A walk over a run of instructions, in either direction.
#[derive(Clone)]
pub struct Insts<'f> {
    func: &'f Function,
    /// The first and last that are still to come.
    ends: Option<(Inst, Inst)>,
    members: bool,
}

impl Insts<'_> {
    /// The instructions as they are now, for a loop that changes the function.
    pub fn to_vec(self) -> Vec<Inst> {
        self.collect()
    }

    /// Leaves out debug instructions and pseudo probes.
    pub fn without_debug(self) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        let func = self.func;
        self.filter(move |&inst| !func[inst].is_debug_or_probe())
    }
}

impl Iterator for Insts<'_> {
    type Item = Inst;
    fn next(&mut self) -> Option<Inst> {
        loop {
            let (first, last) = self.ends?;
            let data = &self.func[first];
            self.ends = data.next.filter(|_| first != last).map(|next| (next, last));
            if self.members || !data.joins_prev {
                return Some(first);
            }
        }
    }
}

impl DoubleEndedIterator for Insts<'_> {
    fn next_back(&mut self) -> Option<Inst> {
        loop {
            let (first, last) = self.ends?;
            let data = &self.func[last];
            self.ends = data.prev.filter(|_| first != last).map(|prev| (first, prev));
            if self.members || !data.joins_prev {
                return Some(last);
            }
        }
    }
}

impl Function {
    /// The block of an instruction. For one that is in none, the entry block.
    pub fn block_of(&self, inst: Inst) -> Block {
        self[inst].block.unwrap_or_else(|| self.entry())
    }

    pub fn position(&self, at: impl Into<At>) -> Pos {
        match at.into() {
            At::Before(inst) => self.before(inst),
            At::Pos(pos) => pos,
        }
    }

    pub fn before(&self, inst: Inst) -> Pos {
        Pos { block: self.block_of(inst), inst: Some(inst) }
    }

    /// The place after `inst` and the rest of its bundle.
    pub fn after(&self, inst: Inst) -> Pos {
        Pos { block: self.block_of(inst), inst: self.next(inst) }
    }

    /// The place straight after `inst`, which may be within its bundle.
    pub fn just_after(&self, inst: Inst) -> Pos {
        Pos { block: self.block_of(inst), inst: self[inst].next }
    }

    pub fn start(&self, block: Block) -> Pos {
        Pos { block, inst: self[block].first }
    }

    pub fn end(&self, block: Block) -> Pos {
        Pos { block, inst: None }
    }

    fn walk(&self, from: Pos, to: Pos, members: bool) -> Insts<'_> {
        let ends = from.inst.zip(self.any_inst_before(to)).filter(|_| from.inst != to.inst);
        Insts { func: self, ends, members }
    }

    pub fn insts(&self, block: Block) -> Insts<'_> {
        self.walk(self.start(block), self.end(block), false)
    }

    pub fn all_insts(&self, block: Block) -> Insts<'_> {
        self.walk(self.start(block), self.end(block), true)
    }

    /// The instructions from `from` up to, and without, `to`, which must not lie before it.
    pub fn insts_between(&self, from: impl Into<At>, to: impl Into<At>) -> Insts<'_> {
        self.walk(self.position(from), self.position(to), false)
    }

    pub fn all_insts_between(&self, from: impl Into<At>, to: impl Into<At>) -> Insts<'_> {
        self.walk(self.position(from), self.position(to), true)
    }

    /// The instructions from `at` to the end of its block.
    pub fn insts_from(&self, at: impl Into<At>) -> Insts<'_> {
        let at = self.position(at);
        self.walk(at, self.end(at.block), false)
    }

    /// The instructions from the start of the block up to `at`. Reverse it to walk upwards.
    pub fn insts_before(&self, at: impl Into<At>) -> Insts<'_> {
        let at = self.position(at);
        self.walk(self.start(at.block), at, false)
    }

    /// The instructions of every block, in layout order.
    pub fn body(&self) -> impl Iterator<Item = Inst> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    pub fn whole_body(&self) -> impl Iterator<Item = Inst> + Clone {
        self.blocks().flat_map(|block| self.all_insts(block))
    }

    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self[block].first
    }

    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.inst_before(self.end(block))
    }

    pub fn first_non_debug(&self, block: Block) -> Option<Inst> {
        self.insts(block).without_debug().next()
    }

    pub fn last_non_debug(&self, block: Block) -> Option<Inst> {
        self.insts(block).without_debug().next_back()
    }

    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self[self.bundle_last(inst)].next
    }

    pub fn prev(&self, inst: Inst) -> Option<Inst> {
        self[inst].prev.map(|prev| self.bundle_first(prev))
    }

    pub fn next_any(&self, inst: Inst) -> Option<Inst> {
        self[inst].next
    }

    pub fn prev_any(&self, inst: Inst) -> Option<Inst> {
        self[inst].prev
    }

    pub fn inst_before(&self, pos: Pos) -> Option<Inst> {
        self.any_inst_before(pos).map(|inst| self.bundle_first(inst))
    }

    pub fn any_inst_before(&self, pos: Pos) -> Option<Inst> {
        pos.inst.map_or(self[pos.block].last, |inst| self[inst].prev)
    }

    /// The first place from `from` on whose instruction fails `skip`.
    pub fn skip_while(&self, from: Pos, skip: impl Fn(Inst, &InstData) -> bool) -> Pos {
        Pos { block: from.block, inst: self.insts_from(from).find(|&inst| !skip(inst, &self[inst])) }
    }

    pub fn phis(&self, block: Block) -> Insts<'_> {
        self.insts_before(self.after_phis(block))
    }

    pub fn after_phis(&self, block: Block) -> Pos {
        self.skip_while(self.start(block), |_, data| data.is_phi())
    }

    /// Skips PHIs, labels and the instructions that the target wants at the top of a block.
    pub fn skip_prologue(&self, from: Pos) -> Pos {
        self.skip_while(from, |inst, data| {
            data.is_phi() || data.is_position() || self.target.is_block_prologue(self, inst, Reg::NONE)
        })
    }

    /// The same, and debug instructions too, to find the place for an instruction that defines `reg`.
    pub fn skip_prologue_and_debug(&self, from: Pos, reg: Reg) -> Pos {
        self.skip_while(from, |inst, data| {
            data.is_phi()
                || data.is_position()
                || data.is_debug_or_probe()
                || self.target.is_block_prologue(self, inst, reg)
        })
    }

    /// The place before the block's terminators: its end if it has none.
    pub fn before_terminators(&self, block: Block) -> Pos {
        let tail = self.insts(block).rev().take_while(|&inst| self[inst].is_terminator() || self[inst].is_debug());
        Pos { block, inst: tail.filter(|&inst| self[inst].is_terminator()).last() }
    }

    pub fn terminators(&self, block: Block) -> Insts<'_> {
        self.insts_from(self.before_terminators(block))
    }

    pub fn is_return_block(&self, block: Block) -> bool {
        self.last_inst(block).is_some_and(|last| self[last].is_return())
    }

    /// The debug location of the first instruction from `pos` on that is no debug instruction.
    pub fn loc_at(&self, pos: Pos) -> DebugLoc {
        self.all_insts_between(pos, self.end(pos.block)).without_debug().next().and_then(|inst| self[inst].loc)
    }

    /// Inserts an instruction that is in no block. Between two members of a bundle it becomes a member.
    pub fn insert(&mut self, at: impl Into<At>, inst: Inst) {
        let pos = self.position(at);
        self.attach(pos, inst, inst);
        let data = &mut self.insts[inst];
        for (index, operand) in data.operands.iter_mut().enumerate() {
            self.use_lists.link(inst.op(index), operand);
        }
        if pos.inst.is_some_and(|next| self[next].joins_prev) {
            (self[inst].joins_prev, self[inst].joins_next) = (true, true);
            self.refresh_bundle(inst);
        }
    }

    /// Takes one instruction out of its block and bundle. Its data stays readable, and it can be inserted again.
    pub fn remove(&mut self, inst: Inst) {
        let InstData { block: Some(_), prev, next, joins_prev, joins_next, .. } = self[inst] else { return };
        self.detach(inst, inst);
        let data = &mut self.insts[inst];
        (data.block, data.joins_prev, data.joins_next, data.properties) = (None, false, false, data.desc.flags());
        for operand in &mut data.operands {
            self.use_lists.unlink(operand);
        }
        if let Some(prev) = prev.filter(|_| joins_prev) {
            self[prev].joins_next = joins_next;
            self.refresh_bundle(prev);
        } else if let Some(next) = next.filter(|_| joins_next) {
            self[next].joins_prev = false;
            self.refresh_bundle(next);
        }
    }

    /// Removes an instruction, and if it is the first of a bundle the whole bundle.
    pub fn erase(&mut self, inst: Inst) {
        if !self[inst].joins_prev {
            while let Some(member) = self[inst].next.filter(|_| self[inst].joins_next) {
                self.remove(member);
            }
        }
        self.remove(inst);
    }

    /// Moves an instruction with the rest of its bundle. The use lists keep their order, which
    /// [`remove`](Self::remove) and [`insert`](Self::insert) would change.
    pub fn move_to(&mut self, at: impl Into<At>, inst: Inst) {
        self.move_range(at, self.before(inst), self.after(inst));
    }

    /// Moves the instructions from `from` up to `to`. The use lists keep their order.
    pub fn move_range(&mut self, at: impl Into<At>, from: Pos, to: Pos) {
        let at = self.position(at);
        if let Some((first, last)) = self.walk(from, to, true).ends.filter(|_| at != from && at != to) {
            self.detach(first, last);
            self.attach(at, first, last);
        }
    }

    /// Links the chain from `first` to `last` in at `pos`.
    fn attach(&mut self, pos: Pos, first: Inst, last: Inst) {
        let prev = self.any_inst_before(pos);
        (self[first].prev, self[last].next) = (prev, pos.inst);
        match prev {
            Some(prev) => self[prev].next = Some(first),
            None => self[pos.block].first = Some(first),
        }
        match pos.inst {
            Some(next) => self[next].prev = Some(last),
            None => self[pos.block].last = Some(last),
        }
        let mut current = Some(first);
        while let Some(inst) = current {
            self[inst].block = Some(pos.block);
            current = self[inst].next.filter(|_| inst != last);
        }
    }

    fn detach(&mut self, first: Inst, last: Inst) {
        let (block, prev, next) = (self.block_of(first), self[first].prev.take(), self[last].next.take());
        match prev {
            Some(prev) => self[prev].next = next,
            None => self[block].first = next,
        }
        match next {
            Some(next) => self[next].prev = prev,
            None => self[block].last = prev,
        }
    }
}
