//! Growing, outwards from the uses of a range, the region in which it could stay in one register.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use mir::{Block, Reg};
use rustc_hash::FxHashSet;

use super::placement::{Placement, Wish};
use super::{Greedy, Uses};
use crate::liveness::Slot;

/// How many blocks one region may look at while it grows.
const GROWTH_BUDGET: usize = 10_000;
/// llc hands blocks over in batches, which decides the order in which the borders settle.
const BATCH: usize = 8;

/// Where a piece of the range could stay in one register.
pub struct Region {
    /// `$noreg` for the region that merely hugs the uses.
    pub phys: Reg,
    pub borders: FixedBitSet,
    /// The blocks without uses that have been looked at.
    pub through: Vec<Block>,
    /// The frequency of the copies that it needs.
    pub cost: u64,
}

/// What is true of a block whichever register is tried.
struct Site {
    block: Block,
    borders: [usize; 2],
    frequency: u64,
    start: Slot,
    end: Slot,
    /// The first place for a copy, and whether that is below a prologue. Few blocks are asked.
    opening: OnceCell<(Slot, bool)>,
    last_split: OnceCell<Slot>,
}

impl Site {
    /// Whether no copy can go between `slot` and the end of the block.
    fn is_closed_by(&self, greedy: &Greedy, slot: Slot) -> bool {
        slot >= self.end || slot >= *self.last_split.get_or_init(|| greedy.last_split_point(self.block))
    }

    fn opening(&self, greedy: &Greedy) -> (Slot, bool) {
        *self.opening.get_or_init(|| {
            let first_split = greedy.first_split_point(self.block);
            let first = greedy.func.first_non_debug(self.block);
            (first_split, first.is_some_and(|inst| greedy.live.slot(greedy.func, inst).precedes(first_split)))
        })
    }
}

/// How a register that is taken somewhere in a block without uses pulls at the block's two ends.
type Taken = Option<[Wish; 2]>;

/// The regions of one range, for one register after another.
pub struct Search<'a> {
    greedy: &'a Greedy<'a>,
    uses: &'a Uses,
    /// For `uses.blocks` and for `uses.through`.
    used: Vec<Site>,
    through: Vec<Site>,
    /// By block number, the place in `through`.
    places: Vec<Option<u32>>,
    placement: Placement<'a>,
    /// All that the regions so far have depended on: the copies needed in any case, and the wishes of every block.
    tried: FxHashSet<(u64, Vec<u8>)>,
}

impl<'a> Search<'a> {
    pub(super) fn new(greedy: &'a Greedy<'a>, uses: &'a Uses) -> Search<'a> {
        let (func, live) = (&*greedy.func, &greedy.live);
        let site = |block: Block| Site {
            block,
            borders: greedy.borders.around(func, block),
            frequency: greedy.frequencies.of(block),
            start: live.slots.start(block),
            end: live.slots.end(block),
            last_split: OnceCell::new(),
            opening: OnceCell::new(),
        };
        let mut places = vec![None; func.num_block_numbers()];
        for (&block, place) in uses.through.iter().zip(0..) {
            places[func[block].number() as usize] = Some(place);
        }
        Search {
            greedy,
            uses,
            used: uses.blocks.iter().map(|used| site(used.block)).collect(),
            through: uses.through.iter().map(|&block| site(block)).collect(),
            places,
            placement: Placement::new(&greedy.borders, greedy.frequencies.of_entry()),
            tried: FxHashSet::default(),
        }
    }

    /// The cheapest region of any of `regs` that costs less than `limit`.
    pub fn best(&mut self, regs: &[Reg], mut limit: u64) -> Option<Region> {
        self.tried.clear();
        let mut best = None;
        for &phys in regs {
            if let Some(region) = self.region(phys, Some(limit)).filter(|region| region.cost < limit) {
                limit = region.cost;
                best = Some(region);
            }
        }
        best
    }

    /// The best region for `phys`, unless it is empty, plainly costs `limit` or more, or repeats an earlier one.
    pub fn region(&mut self, phys: Reg, limit: Option<u64>) -> Option<Region> {
        let (wishes, mut cost) = self.wishes(phys, limit)?;
        self.placement.clear();
        for (site, &wishes) in self.used.iter().zip(&wishes) {
            self.placement.pull(site.borders, wishes, site.frequency);
        }
        let frontier = Some(self.placement.start()).filter(|borders| !borders.is_empty())?;
        let taken = self.taken(phys);
        let all_wishes = wishes.iter().copied().chain(taken.iter().map(|it| it.unwrap_or([Wish::Indifferent; 2])));
        if !self.tried.insert((cost, all_wishes.map(|[top, bottom]| (top as u8) << 4 | bottom as u8).collect())) {
            return None;
        }
        let reached = self.grow(phys, frontier, &taken)?;
        let borders = Some(self.placement.in_register()).filter(|borders| !borders.is_clear())?;
        let mut charge = |site: &Site, copies| cost = cost.saturating_add(site.frequency.saturating_mul(copies));
        for ((used, site), wishes) in self.uses.blocks.iter().zip(&self.used).zip(wishes) {
            let is_denied = |side: usize| borders.contains(site.borders[side]) != (wishes[side] == Wish::Register);
            charge(site, u64::from(used.is_live_in && is_denied(0)) + u64::from(used.is_live_out && is_denied(1)));
        }
        for &place in &reached {
            let site = &self.through[place];
            match (borders.contains(site.borders[0]), borders.contains(site.borders[1])) {
                (true, true) => charge(site, 2 * u64::from(taken[place].is_some())),
                (above, below) => charge(site, u64::from(above || below)),
            }
        }
        Some(Region { phys, borders, through: self.blocks_at(&reached), cost })
    }

    fn blocks_at(&self, places: &[usize]) -> Vec<Block> {
        places.iter().map(|&place| self.through[place].block).collect()
    }

    /// What each block with uses wants at its two ends, and the frequency of the copies that it needs in any case, if
    /// that is below `limit`.
    fn wishes(&self, phys: Reg, limit: Option<u64>) -> Option<(Vec<[Wish; 2]>, u64)> {
        let (mut all, mut cost) = (Vec::with_capacity(self.used.len()), 0u64);
        for (used, site) in self.uses.blocks.iter().zip(&self.used) {
            let leaves_value =
                used.is_live_out && !used.last.inst().is_some_and(|inst| self.greedy.func[inst].is_implicit_def());
            let wish = |is_wanted| if is_wanted { Wish::Register } else { Wish::Indifferent };
            let (mut top, mut bottom) = (wish(used.is_live_in), wish(leaves_value));
            if let Some((from, to)) = self.greedy.busy_span(phys, used.block) {
                let (is_taken_above, is_taken_below) = (from <= site.start, site.is_closed_by(self.greedy, to));
                if used.is_live_in && (is_taken_above || from < used.first) {
                    top = if is_taken_above { Wish::OnlyMemory } else { Wish::Memory };
                    if used.first.precedes(site.opening(self.greedy).0) {
                        return None;
                    }
                }
                if used.is_live_out && (is_taken_below || to > used.last) {
                    bottom = if is_taken_below { Wish::OnlyMemory } else { Wish::Memory };
                }
                let copies = u64::from(used.is_live_in && from < used.last)
                    + u64::from(used.is_live_out && (is_taken_below || to > used.first));
                cost = cost.saturating_add(site.frequency.saturating_mul(copies));
            }
            if limit.is_some_and(|limit| cost >= limit) {
                return None;
            }
            all.push([top, bottom]);
        }
        Some((all, cost))
    }

    /// For each block without uses. This is [`Greedy::busy_span`] for all of them, in one walk.
    fn taken(&self, phys: Reg) -> Vec<Taken> {
        let (greedy, mut taken) = (self.greedy, vec![None; self.through.len()]);
        let (Some(first), Some(last), Some(phys)) = (self.through.first(), self.through.last(), phys.some()) else {
            return taken;
        };
        let mut cover = |stretches: &mut dyn Iterator<Item = (Slot, Slot)>| {
            let mut passed = 0;
            for (from, to) in stretches.take_while(|&(from, _)| from < last.end) {
                passed += self.through[passed..].iter().take_while(|site| site.end <= from).count();
                let touched = self.through[passed..].iter().take_while(|site| site.start < to);
                for (site, taken) in touched.zip(&mut taken[passed..]) {
                    let [top, bottom] = taken.get_or_insert([Wish::Memory; 2]);
                    if from <= site.start {
                        *top = Wish::OnlyMemory;
                    }
                    if site.is_closed_by(greedy, to) {
                        *bottom = Wish::OnlyMemory;
                    }
                }
            }
        };
        for unit in greedy.ledger.matrix.distinct_units(greedy.func, phys) {
            cover(
                &mut greedy.ledger.matrix.tenancies_in(unit, first.start, last.end).iter().map(|it| (it.start, it.end)),
            );
        }
        for unit in greedy.func.facts.units(phys) {
            if let Some(fixed) = greedy.live.known_unit(unit) {
                cover(&mut fixed.segments[fixed.find(first.start)..].iter().map(|it| (it.start, it.end)));
            }
        }
        let calls = greedy.live.call_masks();
        let calls = &calls[calls.partition_point(|call| call.0 < first.start)..];
        cover(&mut calls.iter().filter(|call| call.1.clobbers(phys)).map(|call| (call.0, call.0.dead())));
        taken
    }

    /// Takes in the blocks at the borders that want a register, until there are no more. Returns their places.
    fn grow(&mut self, phys: Reg, mut frontier: Vec<usize>, taken: &[Taken]) -> Option<Vec<usize>> {
        let greedy = self.greedy;
        let (mut reached, mut is_reached) = (Vec::new(), vec![false; self.through.len()]);
        let mut budget = GROWTH_BUDGET;
        loop {
            let known = reached.len();
            for blocks in frontier.iter().map(|&border| greedy.borders.blocks_at(border)) {
                budget = budget.checked_sub(blocks.len()).filter(|&left| left > 0)?;
                for &block in blocks {
                    if let Some(place) = self.places[greedy.func[block].number() as usize]
                        && !std::mem::replace(&mut is_reached[place as usize], true)
                    {
                        reached.push(place as usize);
                    }
                }
            }
            let new = &reached[known..];
            if new.is_empty() {
                return Some(reached);
            } else if phys.is_some() {
                self.pass_through(new, taken)?;
            } else if !greedy.is_counter_of(self.uses, &self.blocks_at(new)) {
                for site in new.iter().map(|&place| &self.through[place]) {
                    self.placement.pull(site.borders, [Wish::Memory; 2], site.frequency.saturating_mul(2));
                }
            }
            self.placement.settle(&mut frontier);
        }
    }

    /// Adds the pulls of blocks without uses. Fails if one would need a copy above its prologue.
    fn pass_through(&mut self, places: &[usize], taken: &[Taken]) -> Option<()> {
        let mut flush = |batch: &[usize]| {
            for &place in batch {
                let site = &self.through[place];
                match taken[place] {
                    Some(wishes) => self.placement.pull(site.borders, wishes, site.frequency),
                    None => self.placement.link(site.borders, site.frequency),
                }
            }
        };
        let mut batches = [([0; BATCH], 0); 2];
        for &place in places {
            if taken[place].is_some() && self.through[place].opening(self.greedy).1 {
                return None;
            }
            let (batch, len) = &mut batches[usize::from(taken[place].is_none())];
            batch[*len] = place;
            *len = (*len + 1) % BATCH;
            if *len == 0 {
                flush(batch);
            }
        }
        batches.iter().for_each(|(batch, len)| flush(&batch[..*len]));
        Some(())
    }
}
