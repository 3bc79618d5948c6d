//! Marking out the pieces of a range, with a copy wherever its value passes from one piece to another.
//!
//! Piece 0 is whatever no other piece claims. [`pieces`](super::pieces) then makes the marks into intervals.

use mir::{Block, Inst, InstFlags, LaneMask, Pos, Reg, RegFlags, SubReg, build, op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Greedy;
use super::uses::UseBlock;
use crate::liveness::{Interval, Slot, Value};

/// What piece 0 is meant for.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// It will get a register, so it must not overlap the others.
    Partition,
    /// It will be spilled, with as few stores as possible.
    Size,
    /// It will be spilled, with stores that run as seldom as possible.
    Speed,
}

/// The piece at one end of a block, and the nearest point to that end at which its register is taken.
#[derive(Clone, Copy)]
pub struct Gateway {
    pub piece: usize,
    pub busy: Option<Slot>,
}

#[derive(Clone, Copy)]
pub struct Claim {
    pub start: Slot,
    pub end: Slot,
    pub piece: usize,
}

/// How a piece holds one value of the whole.
#[derive(Clone, Copy, PartialEq)]
pub enum Holding {
    /// As one value, which is live wherever the piece has a claim.
    Single(Value),
    /// As several, which are live there too.
    Several,
    /// Where it is live must be found from the uses.
    Recomputed,
}

pub struct Editor<'a, 'f> {
    pub(super) greedy: &'a mut Greedy<'f>,
    pub whole: Interval,
    pub mode: Mode,
    pub regs: Vec<Reg>,
    /// Sorted and disjoint.
    pub claims: Vec<Claim>,
    pub holdings: FxHashMap<(usize, Value), Holding>,
    /// The values of the whole that some piece computes again.
    pub repeated: FxHashSet<Value>,
}

impl<'a, 'f> Editor<'a, 'f> {
    pub(super) fn new(greedy: &'a mut Greedy<'f>, reg: Reg, mode: Mode) -> Self {
        let (whole, holdings, repeated) = (greedy.live[reg].clone(), FxHashMap::default(), FxHashSet::default());
        let mut editor = Editor { greedy, whole, mode, regs: Vec::new(), claims: Vec::new(), holdings, repeated };
        editor.add_piece();
        editor
    }

    pub(crate) fn add_piece(&mut self) -> usize {
        let reg = self.greedy.ledger.new_piece(self.greedy.func, self.whole.reg);
        let interval = &mut self.greedy.live[reg];
        interval.weight = if self.whole.is_spillable() { 0.0 } else { f32::INFINITY };
        self.whole.subs.iter().for_each(|sub| _ = interval.add_sub(sub.lanes, Default::default()));
        self.regs.push(reg);
        self.regs.len() - 1
    }

    /// A new piece from just before one instruction to just after another.
    pub(crate) fn isolate(&mut self, first: Slot, last: Slot) {
        let piece = self.add_piece();
        let (start, end) = (self.enter_before(piece, first), self.leave_after(last));
        self.claim(piece, start, end);
    }

    /// A new piece for the uses in one block.
    pub(crate) fn isolate_if_worthwhile(&mut self, used: &UseBlock) {
        if self.greedy.is_worth_isolating(self.whole.reg, used) {
            let piece = self.add_piece();
            let start = self.enter_before(piece, used.first.min(self.greedy.last_split_point(used.block)));
            let end = self.leave_after_uses(piece, used);
            self.claim(piece, start, end);
        }
    }

    /// For a block that the range lives through.
    pub(crate) fn route_through(&mut self, block: Block, above: Option<Gateway>, below: Option<Gateway>) {
        let (start, end) = (self.greedy.live.slots.start(block), self.greedy.live.slots.end(block));
        let (above, below) = match (above, below) {
            (None, None) => return,
            (Some(above), None) => return self.leave_at_top(above.piece, block),
            (None, Some(below)) => {
                self.enter_at_end(below.piece, block);
                return;
            }
            (Some(above), Some(below)) => (above, below),
        };
        match above.busy.zip(below.busy) {
            // Neither register is free in the middle.
            Some((from, to)) if above.piece == below.piece || from.base() <= to.dead() => {
                let entered = self.enter_after(below.piece, to);
                self.claim(below.piece, entered, end);
                let left = self.leave_before(from);
                self.claim(above.piece, start, left);
            }
            _ if above.piece == below.piece => self.claim(above.piece, start, end),
            _ => {
                let switch = match above.busy.filter(|&busy| busy < self.greedy.last_split_point(block)) {
                    Some(busy) => {
                        let switch = self.enter_before(below.piece, busy);
                        self.claim(below.piece, switch, end);
                        switch
                    }
                    None => self.enter_at_end(below.piece, block),
                };
                self.claim(above.piece, start, switch);
            }
        }
    }

    /// For a block with uses that the value enters in a register, and leaves in piece 0 if at all.
    pub(crate) fn route_in(&mut self, used: &UseBlock, Gateway { piece, busy }: Gateway) {
        let end = if !used.is_live_out && busy.is_none_or(|busy| busy >= used.last) {
            used.last
        } else if let Some(busy) = busy.filter(|&busy| busy <= used.last.dead()) {
            let local = self.add_piece();
            let left = self.leave_after_uses(local, used);
            let switch = self.enter_before(local, if self.is_used_late(used) { busy.min(left) } else { busy });
            self.claim(local, switch, left);
            switch
        } else {
            self.leave_after_uses(piece, used)
        };
        self.claim(piece, self.greedy.live.slots.start(used.block), end);
    }

    /// For a block with uses that the value leaves in a register, and enters in piece 0 if at all.
    pub(crate) fn route_out(&mut self, used: &UseBlock, Gateway { piece, busy }: Gateway) {
        let start = if !used.is_live_in && busy.is_none_or(|busy| busy <= used.first) {
            used.first
        } else if let Some(busy) = busy.filter(|&busy| busy >= used.first.base()) {
            let (switch, local) = (self.enter_after(piece, busy), self.add_piece());
            let entered = self.enter_before(local, switch.min(used.first));
            self.claim(local, entered, switch);
            switch
        } else {
            self.enter_before(piece, used.first.min(self.greedy.last_split_point(used.block)))
        };
        self.claim(piece, start, self.greedy.live.slots.end(used.block));
    }

    /// Whether the value outlives the block although a terminator uses it.
    fn is_used_late(&self, used: &UseBlock) -> bool {
        used.is_live_out && used.last >= self.greedy.last_split_point(used.block)
    }

    /// Leaves `piece` after the last use, or else before the terminators, with both pieces live from there to the use.
    fn leave_after_uses(&mut self, piece: usize, used: &UseBlock) -> Slot {
        if !self.is_used_late(used) {
            return self.leave_after(used.last);
        }
        let left = self.leave_before(self.greedy.last_split_point(used.block));
        self.whole.value_at(left).into_iter().for_each(|value| self.recompute(0, value));
        let is_tied =
            |inst: Inst| self.greedy.func[inst].defs().any(|def| def.is_tied() && def.reg() == self.whole.reg);
        if !used.last.inst().is_some_and(is_tied) {
            self.claim(piece, left, used.last);
        }
        left
    }

    fn claim(&mut self, piece: usize, mut start: Slot, mut end: Slot) {
        if start >= end {
            return;
        }
        let mut at = self.claims.partition_point(|claim| claim.end <= start);
        if self.claims.get(at).is_some_and(|next| next.piece == piece && next.start == end) {
            end = self.claims.remove(at).end;
        }
        if self.claims[..at].last().is_some_and(|before| before.piece == piece && before.end == start) {
            at -= 1;
            start = self.claims.remove(at).start;
        }
        self.claims.insert(at, Claim { start, end, piece });
    }

    pub fn piece_at(&self, slot: Slot) -> usize {
        let claim = self.claims.get(self.claims.partition_point(|claim| claim.end <= slot));
        claim.filter(|claim| claim.start <= slot).map_or(0, |claim| claim.piece)
    }

    /// Gives `piece` the value that is live at `slot`, before or after that instruction as `slot` is its first or last.
    fn hand_over(&mut self, piece: usize, slot: Slot) -> Option<Slot> {
        let (value, func) = (self.whole.value_at(slot)?, &*self.greedy.func);
        let pos = match slot.inst() {
            Some(inst) if slot.is_base() => func.before(inst),
            Some(inst) => func.after(inst),
            None => slot
                .next_inst()
                .inst()
                .filter(|&it| func.block_of(it) == slot.block())
                .map_or(func.end(slot.block()), |it| func.before(it)),
        };
        Some(self.supply(piece, value, slot, pos))
    }

    fn enter_before(&mut self, piece: usize, slot: Slot) -> Slot {
        self.hand_over(piece, slot.base()).unwrap_or(slot.base())
    }

    fn enter_after(&mut self, piece: usize, slot: Slot) -> Slot {
        self.hand_over(piece, slot.dead()).unwrap_or(slot.dead())
    }

    fn enter_at_end(&mut self, piece: usize, block: Block) -> Slot {
        let end = self.greedy.live.slots.end(block);
        let last = end.prev_slot().min(self.greedy.last_split_point(block));
        let Some(value) = self.whole.value_before(end).and(self.whole.value_at(last)) else { return end };
        let entered = self.supply(piece, value, last, self.greedy.func.before_terminators(block));
        self.claim(piece, entered, end);
        entered
    }

    fn leave_before(&mut self, slot: Slot) -> Slot {
        self.hand_over(0, slot.base()).unwrap_or(slot.base().next_slot())
    }

    fn leave_after(&mut self, slot: Slot) -> Slot {
        // If the instruction only reads the value, an earlier copy keeps the piece shorter.
        if self.mode != Mode::Partition
            && let Some(value) = self.whole.value_at(slot.dead())
            && !self.whole.def(value).is_some_and(|def| def.same_inst(slot))
            && let Some(inst) = slot.inst().filter(|&inst| self.greedy.func[inst].reads_virt(self.whole.reg))
        {
            self.recompute(0, value);
            self.supply(0, value, slot, self.greedy.func.before(inst));
            return slot;
        }
        self.hand_over(0, slot.dead()).unwrap_or(slot.dead().next_slot())
    }

    fn leave_at_top(&mut self, piece: usize, block: Block) {
        let (start, func) = (self.greedy.live.slots.start(block), &*self.greedy.func);
        if let Some(value) = self.whole.value_at(start) {
            let left = self.supply(0, value, start, func.skip_prologue_and_debug(func.start(block), self.regs[0]));
            self.claim(piece, start, left);
        }
    }

    /// Defines `piece` at `pos` as the `value` that the whole has at `slot`, by a copy or by computing it again.
    pub fn supply(&mut self, piece: usize, value: Value, slot: Slot, pos: Pos) -> Slot {
        let (reg, whole) = (self.regs[piece], self.whole.reg);
        let repeatable = self.greedy.repeatable_def(reg, slot, |greedy, inst| greedy.func[inst].is_cheap_as_move());
        let original = &self.greedy.live[self.greedy.ledger.assignment.original(reg)];
        let lanes = if original.has_subs() { original.lanes_at(slot) } else { LaneMask::ALL };
        let (inst, copied_lanes) = match repeatable.filter(|&origin| !self.would_narrow(origin, slot)) {
            Some(origin) => {
                self.repeated.insert(value);
                (self.greedy.repeat(origin, pos, reg), None)
            }
            None => self.copy(reg, value, lanes, pos),
        };
        let (func, live) = (&*self.greedy.func, &mut self.greedy.live);
        // Interference may end at an erased instruction, so piece 0 starts before such a place and the others after it.
        let at = if piece == 0 { live.slots.insert(func, inst) } else { live.slots.insert_late(func, inst) };
        let def = at.def(func[inst].op(0).is_early_clobber());
        if let Some(lanes) = copied_lanes.filter(|&lanes| lanes != func.lanes_of(whole)) {
            live[reg].refine(func, lanes, SubReg::NONE, |sub| _ = sub.add_dead_def(def));
        }
        self.define(piece, value, def, false);
        def
    }

    /// Whether repeating `origin` would tie the piece to a smaller class than its user needs.
    fn would_narrow(&self, origin: Inst, slot: Slot) -> bool {
        let func = &*self.greedy.func;
        let (Some(user), Some(needed)) = (slot.inst(), func.required_class(origin.op(0))) else { return false };
        let widest = func.target.largest_legal_super_class(func, func.class(self.whole.reg));
        let allowed = self.greedy.class_allowed_by(user, func[origin].op(0).reg(), widest);
        allowed.is_some_and(|allowed| func.facts.has_sub_class(allowed, needed))
    }

    /// Copies `lanes` of the whole to `to`, as a bundle if it takes several parts. Also returns the lanes, if only some.
    fn copy(&mut self, to: Reg, value: Value, lanes: LaneMask, pos: Pos) -> (Inst, Option<LaneMask>) {
        let (func, from) = (&mut *self.greedy.func, self.whole.reg);
        let cause = self.whole.def(value).and_then(Slot::inst).or(func.mentioners(from).next());
        let start =
            |opcode| cause.into_iter().fold(build(opcode), |new, cause| new.because_of(cause).loc(Default::default()));
        if !lanes.any() {
            return (func.emit(pos, start(op::IMPLICIT_DEF).def(to)), None);
        }
        let copy = || start(self.greedy.hooks.split_copy(func, from)).flags(InstFlags::RANGE_SPLIT);
        let is_partial = !lanes.is_all() && lanes != func.lanes_of(from);
        let parts =
            if is_partial { crate::regalloc::covering_parts(func, func.class(from), lanes) } else { Vec::new() };
        let Some((&first, rest)) = parts.split_first() else {
            let new = copy().def(to).reg(from);
            return (func.emit(pos, new), None);
        };
        let part = |sub, flag| copy().reg_with(to.part(sub), RegFlags::DEF | flag).reg(from.part(sub));
        let (first, rest): (_, Vec<_>) =
            (part(first, RegFlags::UNDEF), rest.iter().map(|&sub| part(sub, RegFlags::INTERNAL)).collect());
        let head = func.emit(pos, first);
        for new in rest {
            let member = func.emit(pos, new);
            func.bundle_with_prev(member);
        }
        (head, Some(lanes))
    }

    /// Records that `piece` gets `value` of the whole at `def`, by the original instruction or by a new one.
    pub fn define(&mut self, piece: usize, value: Value, def: Slot, is_original: bool) {
        let interval = &mut self.greedy.live[self.regs[piece]];
        let (new, has_subs) = (interval.new_value(def), interval.has_subs());
        let several = if has_subs { Holding::Recomputed } else { Holding::Several };
        let holding = match self.holdings.get(&(piece, value)).copied() {
            None if !has_subs => {
                self.holdings.insert((piece, value), Holding::Single(new));
                return;
            }
            None => several,
            Some(Holding::Single(old)) => {
                self.seed(piece, old, is_original);
                several
            }
            Some(holding) => holding,
        };
        self.holdings.insert((piece, value), holding);
        self.seed(piece, new, is_original);
    }

    /// Has the liveness of `value` in `piece` found from its uses.
    pub fn recompute(&mut self, piece: usize, value: Value) {
        if let Some(Holding::Single(own)) = self.holdings.insert((piece, value), Holding::Recomputed) {
            self.seed(piece, own, false);
        }
    }

    /// Gives one of a piece's own values the shortest segment, to be extended later.
    fn seed(&mut self, piece: usize, own: Value, is_original: bool) {
        let (func, reg) = (&*self.greedy.func, self.regs[piece]);
        let interval = &mut self.greedy.live[reg];
        let Some(def) = interval.def(own) else { return };
        if !interval.has_subs() {
            interval.add_dead_def_of(own);
        }
        let defs = def.inst().into_iter().flat_map(|inst| func[inst].explicit_defs()).filter(|it| it.reg() == reg);
        let written = defs.fold(LaneMask::NONE, |all, operand| all | func.facts.lanes(operand.sub()));
        for sub in &mut interval.subs {
            let source = self.whole.subs.iter().find(|source| source.lanes.covers(sub.lanes));
            let was_defined =
                || source.is_some_and(|it| it.value_at(def).is_some_and(|value| it.def(value) == Some(def)));
            if if is_original { was_defined() } else { sub.lanes.overlaps(written) } {
                sub.add_dead_def(def);
            }
        }
    }
}
