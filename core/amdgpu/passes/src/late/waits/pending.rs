//! What is still in flight at one point of a function, and which registers it will touch.

use std::collections::hash_map::Entry;

use mir::RegUnit;
use rustc_hash::FxHashMap;

use super::counts::{Counter, Wait};
use crate::prelude::*;

bitflags::bitflags! {
    /// Kinds of operation. Those of one kind finish in order, but two kinds on one counter may overtake each other.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Work: u32 {
        const VECTOR_MEMORY = 1;
        const SAMPLE = 1 << 1;
        const BVH = 1 << 2;
        const INVALIDATE = 1 << 3;
        const STORE = 1 << 4;
        const SCRATCH_STORE = 1 << 5;
        const LDS = 1 << 6;
        const GDS = 1 << 7;
        const MESSAGE = 1 << 8;
        const BARRIER_SCC = 1 << 9;
        const SCALAR_MEMORY = 1 << 10;
        const EXPORT = 1 << 11;
        const GDS_SOURCES = 1 << 12;
        const POSITION_EXPORT = 1 << 13;
        const PARAMETER_EXPORT = 1 << 14;
        const DIRECT_LDS = 1 << 15;
        const PLAIN_RESULT = 1 << 16;
        const DOUBLE_RESULT = 1 << 17;
        const TRANS_RESULT = 1 << 18;
        const MATRIX_RESULT = 1 << 19;
        const LDS_SOURCES = 1 << 20;
        const FLAT_SOURCES = 1 << 21;
        const BUFFER_SOURCES = 1 << 22;
        const STORE_SOURCES = 1 << 23;
        const VECTOR_TRANSLATION = 1 << 24;
        const SCALAR_TRANSLATION = 1 << 25;
    }
}

impl Work {
    fn counter(self, st: &Subtarget) -> Counter {
        let is_split = st.has_extended_wait_counts();
        match self {
            // Older CPUs have no such instructions, and llc counts them where nothing waits.
            Work::INVALIDATE | Work::BARRIER_SCC if !is_split => Counter::MemorySource,
            Work::SAMPLE if is_split => Counter::Sample,
            Work::BVH if is_split => Counter::Bvh,
            Work::VECTOR_MEMORY | Work::SAMPLE | Work::BVH | Work::INVALIDATE => Counter::Load,
            Work::STORE | Work::SCRATCH_STORE => Counter::Store,
            Work::LDS | Work::GDS => Counter::Ds,
            Work::MESSAGE | Work::BARRIER_SCC | Work::SCALAR_MEMORY => Counter::of_scalar_loads(st),
            Work::PLAIN_RESULT | Work::DOUBLE_RESULT | Work::TRANS_RESULT | Work::MATRIX_RESULT => Counter::AluResult,
            Work::LDS_SOURCES | Work::FLAT_SOURCES | Work::BUFFER_SOURCES => Counter::MemorySource,
            Work::VECTOR_TRANSLATION | Work::SCALAR_TRANSLATION => Counter::Translation,
            _ => Counter::Export,
        }
    }
}

/// Something that an unfinished operation holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    Unit(RegUnit),
    Scc,
    /// All of LDS, as the target of a direct load.
    Lds,
    /// The part of LDS that this entry of [`Pending::lds_writers`] fills.
    LdsPart(u32),
    /// Stands for a flat access that counts as both vector memory and LDS.
    Flat,
    Gds,
}

/// An operation, with its place in its counter's sequence.
#[derive(Clone, Copy)]
struct Ticket {
    number: u32,
    inst: Inst,
}

/// One counter. Operations are numbered from 1, and those above `finished` may be in flight.
#[derive(Clone, Default)]
struct Queue {
    finished: u32,
    issued: u32,
    kinds: Work,
    newest: Option<Inst>,
    holders: FxHashMap<Held, Ticket>,
}

impl Queue {
    fn len(&self) -> u32 {
        self.issued - self.finished
    }

    fn holder(&self, held: Held) -> Option<Ticket> {
        self.holders.get(&held).copied().filter(|ticket| ticket.number > self.finished)
    }

    fn finish_all(&mut self) {
        self.finished = self.issued;
        self.holders.clear();
    }

    /// Lines both queues up at their newest ends, and keeps the newer holder of each thing.
    fn join(&mut self, other: &Queue) -> bool {
        let mut is_stricter = !self.kinds.contains(other.kinds);
        self.kinds |= other.kinds;
        let (finished, growth) = (self.finished, other.len().saturating_sub(self.len()));
        self.newest = if self.len() == 0 { other.newest } else { self.newest };
        self.issued += growth;
        self.holders.retain(|_, ticket| {
            ticket.number += growth;
            ticket.number - growth > finished
        });
        for (&held, theirs) in other.holders.iter().filter(|(_, ticket)| ticket.number > other.finished) {
            let ticket = Ticket { number: self.issued - (other.issued - theirs.number), ..*theirs };
            match self.holders.entry(held) {
                Entry::Occupied(mine) if mine.get().number >= ticket.number => continue,
                entry => entry.insert_entry(ticket),
            };
            is_stricter = true;
        }
        is_stricter
    }
}

#[derive(Clone)]
pub struct Pending {
    st: Subtarget,
    queues: [Queue; Counter::COUNT],
    /// The kinds of vector load that have written each VGPR since it was last waited for.
    load_kinds: FxHashMap<RegUnit, Work>,
    /// Direct loads to LDS, one for each alias scope. A join keeps the list of the first path, as llc does.
    pub lds_writers: Vec<Inst>,
    /// The barrier instruction that will write SCC, if there is just one.
    pub scc_writer: Option<Inst>,
    /// The number of the last such instruction, finished or not.
    scc_number: u32,
}

impl Pending {
    pub fn new(st: Subtarget) -> Pending {
        Pending {
            st,
            queues: Default::default(),
            load_kinds: FxHashMap::default(),
            lds_writers: vec![],
            scc_writer: None,
            scc_number: 0,
        }
    }

    fn queue(&self, counter: Counter) -> &Queue {
        &self.queues[counter as usize]
    }

    /// How many operations may be in flight.
    pub fn count(&self, counter: Counter) -> u32 {
        self.queue(counter).len()
    }

    pub fn newest(&self, counter: Counter) -> Option<Inst> {
        self.queue(counter).newest.filter(|_| self.count(counter) > 0)
    }

    pub fn is_idle(&self, counter: Counter) -> bool {
        self.queue(counter).kinds.is_empty()
    }

    pub fn has_any(&self, work: Work) -> bool {
        self.queues.iter().any(|queue| queue.kinds.intersects(work))
    }

    /// Whether nothing but zero is a useful limit.
    pub fn is_unordered(&self, counter: Counter) -> bool {
        let kinds = self.queue(counter).kinds - Work::INVALIDATE;
        kinds.intersects(Work::SCALAR_MEMORY | Work::SCALAR_TRANSLATION) || kinds.bits().count_ones() > 1
    }

    /// The operation that holds `held`, and how many were issued after it.
    pub fn holder(&self, counter: Counter, held: Held) -> Option<(Inst, u32)> {
        let queue = self.queue(counter);
        queue.holder(held).map(|ticket| (ticket.inst, queue.issued - ticket.number))
    }

    /// The operation that holds `held`, and the limit that proves it finished.
    pub fn limit_for(&self, counter: Counter, held: Held) -> Option<(Inst, u32)> {
        let (inst, later) = self.holder(counter, held)?;
        let shared = [Counter::Load, Counter::Ds];
        let is_blurred = !self.st.flat_counts_in_order()
            && shared.contains(&counter)
            && shared.into_iter().any(|counter| self.holder(counter, Held::Flat).is_some());
        let limit = later.min(counter.most(&self.st).wrapping_sub(1));
        Some((inst, if is_blurred || self.is_unordered(counter) { 0 } else { limit }))
    }

    /// What a write of SCC waits for: llc takes the number of the barrier's write for that of a translation.
    pub fn translation_limit_for_scc(&self) -> Option<u32> {
        let queue = self.queue(Counter::Translation);
        let later = queue.issued.checked_sub(self.scc_number).filter(|&later| later < queue.len())?;
        Some(if self.is_unordered(Counter::Translation) { 0 } else { later })
    }

    /// Starts an operation, and returns its counter.
    pub fn issue(&mut self, work: Work, inst: Inst) -> Counter {
        let counter = work.counter(&self.st);
        let queue = &mut self.queues[counter as usize];
        // The hardware finishes the translations of one kind before it starts on the other.
        if counter == Counter::Translation && !work.contains(queue.kinds) {
            queue.finish_all();
            queue.kinds = Work::empty();
        }
        queue.issued += 1;
        queue.kinds |= work;
        queue.newest = Some(inst);
        if work == Work::BARRIER_SCC {
            self.scc_number = queue.issued;
        }
        // The hardware stalls an export while this counter is full.
        if counter == Counter::Export {
            queue.finished = queue.finished.max(queue.issued.saturating_sub(counter.most(&self.st)));
        }
        counter
    }

    /// Records that the newest operation on `counter`, which `inst` stands for, holds `held`.
    pub fn hold(&mut self, counter: Counter, held: Held, inst: Inst) {
        let queue = &mut self.queues[counter as usize];
        queue.holders.insert(held, Ticket { number: queue.issued, inst });
    }

    /// A caller or a callee may leave any number of stores in flight.
    pub fn assume_stores(&mut self) {
        let queue = &mut self.queues[Counter::Store as usize];
        queue.issued += Counter::Store.most(&self.st);
        (queue.kinds, queue.newest) = (Work::STORE | Work::SCRATCH_STORE, None);
    }

    pub fn load_kinds(&self, unit: RegUnit) -> Work {
        self.load_kinds.get(&unit).copied().unwrap_or_default()
    }

    pub fn add_load_kinds(&mut self, unit: RegUnit, kinds: Work) {
        *self.load_kinds.entry(unit).or_default() |= kinds;
    }

    pub fn forget_load_kinds(&mut self, unit: RegUnit) {
        self.load_kinds.remove(&unit);
    }

    /// Waiting at a barrier also waits for the SCC that signalling it writes.
    pub fn finish_barrier_scc(&mut self) {
        let queue = &mut self.queues[Counter::Scalar as usize];
        if queue.kinds == Work::BARRIER_SCC {
            queue.finish_all();
        }
        queue.kinds -= Work::BARRIER_SCC;
        self.scc_writer = None;
    }

    /// Takes account of a wait.
    pub fn retire(&mut self, counter: Counter, limit: u32) {
        if limit >= self.queue(counter).issued || (limit > 0 && self.is_unordered(counter)) {
            return;
        }
        let queue = &mut self.queues[counter as usize];
        queue.finished = queue.finished.max(queue.issued - limit);
        if limit == 0 {
            queue.finish_all();
            queue.kinds = Work::empty();
        }
        if let Some(implied) = self.translations_implied(counter, limit) {
            let translations = &mut self.queues[Counter::Translation as usize];
            if translations.kinds == implied {
                self.retire(Counter::Translation, limit);
            } else if limit == 0 {
                translations.kinds -= implied;
            }
        }
    }

    /// An access that has finished has been translated. This gives the kind of translation that a wait covers too.
    fn translations_implied(&self, counter: Counter, limit: u32) -> Option<Work> {
        let kind = match counter {
            Counter::Scalar if limit == 0 => Work::SCALAR_TRANSLATION,
            Counter::Load if limit != Wait::ANY && self.is_idle(Counter::Store) => Work::VECTOR_TRANSLATION,
            _ => return None,
        };
        self.queue(Counter::Translation).kinds.contains(kind).then_some(kind)
    }

    pub fn retire_all(&mut self, wait: Wait) {
        Counter::ALL.into_iter().for_each(|counter| self.retire(counter, wait[counter]));
    }

    /// `wait` without the limits that are met already.
    pub fn relaxed(&self, wait: Wait) -> Wait {
        let wait = self.without_met(wait);
        self.without_implied(wait, wait)
    }

    /// An operation that has finished has its address and its sources, so `whole` may make parts of `wait` needless.
    pub fn without_implied(&self, mut wait: Wait, whole: Wait) -> Wait {
        use Counter::*;
        let covers = |counter| {
            whole[counter] <= whole[Translation] && self.translations_implied(counter, whole[counter]).is_some()
        };
        if covers(Scalar) || covers(Load) {
            wait[Translation] = Wait::ANY;
        }
        if [Load, Store, Sample, Bvh, Ds].into_iter().any(|counter| whole[counter] <= whole[MemorySource]) {
            wait[MemorySource] = Wait::ANY;
        }
        wait
    }

    pub fn without_met(&self, mut wait: Wait) -> Wait {
        for counter in Counter::ALL {
            if wait[counter] >= self.count(counter) {
                wait[counter] = Wait::ANY;
            }
        }
        wait
    }

    /// Adds what may be in flight on another path, and says whether that could call for more waits.
    pub fn join(&mut self, other: &Pending) -> bool {
        if other.has_any(Work::BARRIER_SCC) {
            let is_sole = !self.has_any(Work::BARRIER_SCC) || self.scc_writer == other.scc_writer;
            self.scc_writer = other.scc_writer.filter(|_| is_sole);
        }
        let mut is_stricter = false;
        for (mine, theirs) in self.queues.iter_mut().zip(&other.queues) {
            is_stricter |= mine.join(theirs);
        }
        self.scc_number = self.queue(Counter::Scalar).holder(Held::Scc).map_or(0, |ticket| ticket.number);
        #[expect(clippy::iter_over_hash_type, reason = "each unit is joined by itself")]
        for (&unit, &kinds) in &other.load_kinds {
            is_stricter |= !self.load_kinds(unit).contains(kinds);
            self.add_load_kinds(unit, kinds);
        }
        is_stricter
    }
}

/// The units by which a register is tracked. Some CPUs rewrite both halves of a VGPR to load one.
pub fn tracked_units(reg: Reg, st: &Subtarget) -> impl Iterator<Item = RegUnit> + Clone + use<> {
    let is_tracked = reg.is_phys() && facts().in_allocatable_class(reg);
    let is_half = || facts().base_class(reg).is_some_and(|class| class.bits() == 16);
    let whole = if is_tracked && st.has(Feature::D16WriteVgpr32) && is_half() { reg.whole_dword() } else { reg };
    whole.some().filter(|_| is_tracked).into_iter().flat_map(|reg| facts().units(reg))
}
