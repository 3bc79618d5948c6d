//! Slot indexes: a numbering of the instructions that stays valid while passes insert and erase them.
//!
//! A [`Slot`] points at a list entry, and the entry holds the number, so renumbering moves every slot at once. An erased
//! instruction leaves its entry behind. Entries come from a pool that is never freed, which lets a slot be a plain
//! `Copy` value that can be compared without the list at hand.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::fmt;

use cranelift_entity::SecondaryMap;
use mir::{Block, Function, Inst, Pos};

use super::LiveIntervals;
use crate::Context;

type Link = Cell<Option<&'static Entry>>;

struct Entry {
    number: Cell<u32>,
    /// See [`Slot::landmark`].
    landmark: Cell<u32>,
    block: Cell<Block>,
    inst: Cell<Option<Inst>>,
    prev: Link,
    next: Link,
}

thread_local! {
    static SPARE_ENTRIES: RefCell<Vec<&'static Entry>> = const { RefCell::new(Vec::new()) };
}

impl Entry {
    fn new(number: u32, block: Block, inst: Option<Inst>) -> &'static Entry {
        let entry = SPARE_ENTRIES.with_borrow_mut(|spare| {
            spare.pop().unwrap_or_else(|| {
                let (number, inst) = (Cell::default(), Cell::default());
                let blank = |_| Entry {
                    number: number.clone(),
                    landmark: number.clone(),
                    block: block.into(),
                    inst: inst.clone(),
                    prev: None.into(),
                    next: None.into(),
                };
                let batch: &'static [Entry] = Vec::leak((0..256).map(blank).collect());
                spare.extend(batch[1..].iter().rev());
                &batch[0]
            })
        });
        entry.number.set(number);
        entry.landmark.set(0);
        entry.block.set(block);
        entry.inst.set(inst);
        entry.prev.set(None);
        entry.next.set(None);
        entry
    }

    fn link_after(&'static self, prev: &'static Entry) {
        self.landmark.set(prev.landmark.get() + u32::from(prev.next.get().is_none()));
        self.prev.set(Some(prev));
        self.next.set(prev.next.replace(Some(self)));
        self.next.get().into_iter().for_each(|next| next.prev.set(Some(self)));
    }

    fn onwards(&'static self) -> impl Iterator<Item = &'static Entry> {
        std::iter::successors(Some(self), |entry| entry.next.get())
    }

    /// Spaces the entries out from this one on, until the old numbers are ahead again.
    fn renumber_onwards(&'static self) {
        let mut number = self.prev.get().map_or(0, |prev| prev.number.get());
        for (count, entry) in self.onwards().enumerate() {
            if count > 0 && entry.number.get() > number {
                break;
            }
            number += Slot::SPACING / 2;
            entry.number.set(number);
        }
    }

    fn slot(&'static self) -> Slot {
        Slot { entry: self, phase: Phase::Base }
    }
}

/// The four moments of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Before it; also the boundary between two blocks, where PHI values begin.
    Base,
    /// Where early-clobber results begin.
    Early,
    /// Where uses end and results begin.
    Reg,
    /// Where unread results end.
    Dead,
}

/// A point in the function. It is meaningful for as long as its [`SlotIndexes`] live.
#[derive(Clone, Copy)]
pub struct Slot {
    entry: &'static Entry,
    phase: Phase,
}

impl Slot {
    /// The distance between two instructions when they are first numbered.
    pub(crate) const SPACING: u32 = 16;

    #[inline]
    pub fn number(self) -> u32 {
        self.entry.number.get() | self.phase as u32
    }

    /// A coarse number that, unlike the real one, never changes, and so can be stored. A later slot's is never lower.
    #[inline]
    pub fn landmark(self) -> u32 {
        self.entry.landmark.get()
    }

    /// `None` at a block boundary, and where an instruction was.
    pub fn inst(self) -> Option<Inst> {
        self.entry.inst.get()
    }

    /// A boundary belongs to the block that it opens.
    pub fn block(self) -> Block {
        self.entry.block.get()
    }

    pub fn base(self) -> Slot {
        Slot { phase: Phase::Base, ..self }
    }

    pub fn early(self) -> Slot {
        Slot { phase: Phase::Early, ..self }
    }

    pub fn reg(self) -> Slot {
        Slot { phase: Phase::Reg, ..self }
    }

    pub fn dead(self) -> Slot {
        Slot { phase: Phase::Dead, ..self }
    }

    /// Where a result of this instruction begins.
    pub fn def(self, is_early_clobber: bool) -> Slot {
        if is_early_clobber { self.early() } else { self.reg() }
    }

    pub fn is_base(self) -> bool {
        self.phase == Phase::Base
    }

    pub fn is_early(self) -> bool {
        self.phase == Phase::Early
    }

    pub fn is_reg(self) -> bool {
        self.phase == Phase::Reg
    }

    pub fn is_dead(self) -> bool {
        self.phase == Phase::Dead
    }

    pub fn same_inst(self, other: Slot) -> bool {
        std::ptr::eq(self.entry, other.entry)
    }

    /// Whether this slot belongs to an earlier instruction than `other`.
    pub fn precedes(self, other: Slot) -> bool {
        self.entry.number.get() < other.entry.number.get()
    }

    pub fn distance_to(self, other: Slot) -> i32 {
        other.number().wrapping_sub(self.number()) as i32
    }

    /// llc's estimate of the instructions in between: four for each, while the numbering is fresh.
    pub(crate) fn steps_to(self, other: Slot) -> i32 {
        (other.entry.number.get().wrapping_sub(self.entry.number.get()) / 4) as i32
    }

    /// The same moment of the next entry. The last entry has itself as next, and the first as previous.
    pub fn next_entry(self) -> Slot {
        Slot { entry: self.entry.next.get().unwrap_or(self.entry), ..self }
    }

    pub(crate) fn prev_entry(self) -> Slot {
        Slot { entry: self.entry.prev.get().unwrap_or(self.entry), ..self }
    }

    /// The same moment of the next instruction, in whichever block, or else the end of the function.
    pub fn next_inst(self) -> Slot {
        let mut slot = self.next_entry();
        while slot.inst().is_none() && slot.entry.next.get().is_some() {
            slot = slot.next_entry();
        }
        if slot.inst().is_some() { slot } else { slot.base() }
    }

    pub(crate) fn next_slot(self) -> Slot {
        match self.phase {
            Phase::Base => self.early(),
            Phase::Early => self.reg(),
            Phase::Reg => self.dead(),
            Phase::Dead => self.next_entry().base(),
        }
    }

    pub fn prev_slot(self) -> Slot {
        match self.phase {
            Phase::Base => self.entry.prev.get().map_or(self, |prev| prev.slot().dead()),
            Phase::Early => self.base(),
            Phase::Reg => self.early(),
            Phase::Dead => self.reg(),
        }
    }
}

impl PartialEq for Slot {
    #[inline]
    fn eq(&self, other: &Slot) -> bool {
        self.same_inst(*other) && self.phase == other.phase
    }
}

impl Eq for Slot {}

impl Ord for Slot {
    #[inline]
    fn cmp(&self, other: &Slot) -> Ordering {
        self.number().cmp(&other.number())
    }
}

impl PartialOrd for Slot {
    #[inline]
    fn partial_cmp(&self, other: &Slot) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl mir::print::Numbering for SlotIndexes {
    fn of_block(&self, block: Block) -> String {
        self.start(block).to_string()
    }

    fn of_inst(&self, inst: Inst) -> String {
        self.get(inst).map(|slot| slot.to_string()).unwrap_or_default()
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.entry.number.get(), ['B', 'e', 'r', 'd'][self.phase as usize])
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub struct SlotIndexes {
    first: Slot,
    last: Slot,
    of_inst: SecondaryMap<Inst, Option<&'static Entry>>,
    of_block: SecondaryMap<Block, (Slot, Slot)>,
}

impl Drop for SlotIndexes {
    fn drop(&mut self) {
        // The pool may be gone already when a thread ends.
        _ = SPARE_ENTRIES.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let from = spare.len();
            spare.extend(self.first.entry.onwards());
            spare[from..].reverse();
        });
    }
}

impl SlotIndexes {
    pub fn new(func: &Function) -> SlotIndexes {
        let first = Entry::new(0, func.entry(), None).slot();
        let (of_inst, of_block) =
            (SecondaryMap::with_capacity(func.inst_capacity()), SecondaryMap::with_default((first, first)));
        let mut slots = SlotIndexes { first, last: first, of_inst, of_block };
        for block in func.blocks() {
            let start = slots.last;
            start.entry.block.set(block);
            for inst in func.insts(block).without_debug().map(Some).chain([None]) {
                let entry = Entry::new(slots.last.number() + Slot::SPACING, block, inst);
                entry.link_after(slots.last.entry);
                slots.last = entry.slot();
                inst.into_iter().for_each(|inst| slots.of_inst[inst] = Some(entry));
            }
            slots.of_block[block] = (start, slots.last);
        }
        slots
    }

    /// The valid numbering, whether it stands alone or live intervals hold it.
    pub fn in_context(cx: &mut Context) -> Option<&mut SlotIndexes> {
        if cx.get::<SlotIndexes>().is_some() {
            return cx.get_mut();
        }
        cx.get_mut::<LiveIntervals>().map(|intervals| &mut intervals.slots)
    }

    pub fn first(&self) -> Slot {
        self.first
    }

    pub fn last(&self) -> Slot {
        self.last
    }

    pub fn start(&self, block: Block) -> Slot {
        self.of_block[block].0
    }

    /// This is also the start of the next block.
    pub fn end(&self, block: Block) -> Slot {
        self.of_block[block].1
    }

    /// The slot of exactly this instruction. Debug instructions and bundle members have none.
    pub fn get(&self, inst: Inst) -> Option<Slot> {
        self.of_inst[inst].map(Entry::slot)
    }

    /// The slot of an instruction or of its bundle. One that has neither gets that of the instruction before.
    #[inline]
    pub fn of(&self, func: &Function, inst: Inst) -> Slot {
        self.get(inst).unwrap_or_else(|| self.before(func, inst))
    }

    /// The nearest slot before `inst`: an instruction's, or the start of the block.
    pub fn before(&self, func: &Function, inst: Inst) -> Slot {
        let mut earlier = std::iter::successors(func.prev_any(inst), |&inst| func.prev_any(inst));
        earlier.find_map(|inst| self.get(inst)).unwrap_or_else(|| self.start(func.block_of(inst)))
    }

    /// The nearest slot after `inst`: an instruction's, or the end of the block.
    pub fn after(&self, func: &Function, inst: Inst) -> Slot {
        self.at(func, func.after(inst))
    }

    /// The first slot from `pos` on.
    pub fn at(&self, func: &Function, pos: Pos) -> Slot {
        func.insts_from(pos).find_map(|inst| self.get(inst)).unwrap_or_else(|| self.end(pos.block))
    }

    /// Numbers a new instruction, ahead of any entries that erased instructions have left there.
    pub fn insert(&mut self, func: &Function, inst: Inst) -> Slot {
        self.insert_after(self.before(func, inst), func.block_of(inst), inst)
    }

    /// Numbers a new instruction, behind any entries that erased instructions have left there.
    pub(crate) fn insert_late(&mut self, func: &Function, inst: Inst) -> Slot {
        self.insert_after(self.after(func, inst).prev_entry(), func.block_of(inst), inst)
    }

    fn insert_after(&mut self, prev: Slot, block: Block, inst: Inst) -> Slot {
        self.remove(inst);
        let gap = ((prev.next_entry().number() - prev.number()) / 2) & !3;
        let entry = Entry::new(prev.number() + gap, block, Some(inst));
        entry.link_after(prev.entry);
        if gap == 0 {
            entry.renumber_onwards();
        }
        self.of_inst[inst] = Some(entry);
        entry.slot()
    }

    pub fn remove(&mut self, inst: Inst) {
        self.of_inst[inst].take().into_iter().for_each(|entry| entry.inst.set(None));
    }

    /// Call before `inst` alone leaves its bundle: if it is the first, the next member inherits the slot.
    pub(crate) fn remove_from_bundle(&mut self, func: &Function, inst: Inst) {
        match func.bundle(inst).nth(1) {
            Some(next) => _ = self.replace(inst, next),
            None => self.remove(inst),
        }
    }

    /// Gives the slot of `old` to `new`.
    pub fn replace(&mut self, old: Inst, new: Inst) -> Option<Slot> {
        let entry = self.of_inst[old].take()?;
        entry.inst.set(Some(new));
        self.of_inst[new] = Some(entry);
        Some(entry.slot())
    }

    /// Adds a block that is empty, or that holds the tail of the block before it.
    pub fn add_block(&mut self, func: &Function, block: Block) {
        let Some(prev) = func.prev_block(block) else { return };
        let end = self.end(prev);
        let next = func.insts(block).find_map(|inst| self.get(inst)).unwrap_or(end);
        let start = Entry::new(0, block, None);
        start.link_after(next.prev_entry().entry);
        start.renumber_onwards();
        start.onwards().take_while(|entry| entry.slot() < end).for_each(|entry| entry.block.set(block));
        if end == self.last {
            end.entry.block.set(block);
        }
        self.of_block[prev].1 = start.slot();
        self.of_block[block] = (start.slot(), end);
    }

    /// Frees the slots of erased instructions between two places in a block, and numbers the new ones.
    pub fn repair(&mut self, func: &Function, from: Pos, to: Pos) {
        let start = func.any_inst_before(from).map_or(self.start(from.block), |inst| self.of(func, inst));
        let end = self.at(func, to);
        for entry in start.entry.onwards().take_while(|entry| entry.slot() < end) {
            entry.inst.get().filter(|&inst| func[inst].is_erased()).into_iter().for_each(|inst| self.remove(inst));
        }
        let insts = func.insts_between(from, to).without_debug().rev();
        let new: Vec<Inst> = insts.clone().filter(|&inst| self.get(inst).is_none()).collect();
        let has_vacancy = start.entry.onwards().nth(1).is_some_and(|entry| entry.slot() < end);
        for &inst in &new {
            self.insert(func, inst);
        }
        // Where new instructions fill a stretch that has vacant entries, llc numbers them a second time.
        if has_vacancy && new.len() == insts.count() {
            for &inst in &new {
                self.remove(inst);
                self.insert(func, inst);
            }
        }
    }

    /// Spaces all entries evenly again.
    pub fn pack(&mut self) {
        self.first.entry.onwards().zip(0..).for_each(|(entry, count)| entry.number.set(count * Slot::SPACING));
    }
}
