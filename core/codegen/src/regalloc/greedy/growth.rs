//! Growing, outwards from the uses of a range, the region in which it could stay in one register.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use mir::{Block, Reg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::busy::BusySpans;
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
    /// The nodes of the placement at its top and bottom.
    ends: [u32; 2],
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

/// A border that the range touches.
struct Border {
    number: usize,
    num_blocks: usize,
    /// The places in [`Search::through`] of the blocks at it.
    through: SmallVec<[u32; 4]>,
}

/// The regions of one range, for one register after another.
pub struct Search<'a> {
    greedy: &'a Greedy<'a>,
    uses: &'a Uses,
    /// For `uses.blocks` and for `uses.through`.
    used: Vec<Site>,
    through: Vec<Site>,
    /// For each node of the placement.
    borders: Vec<Border>,
    placement: Placement,
    busy: BusySpans<'a>,
    /// All that the regions so far have depended on: the copies needed in any case, and the wishes of every block.
    tried: FxHashSet<(u64, Vec<u8>)>,
    /// For the register at hand: the places in `through` that have been looked at, and the nodes to go on from.
    reached: Vec<u32>,
    frontier: Vec<u32>,
}

impl<'a> Search<'a> {
    pub(super) fn new(greedy: &'a Greedy<'a>, uses: &'a Uses) -> Search<'a> {
        let (func, live, all) = (&*greedy.func, &greedy.live, &greedy.borders);
        let blocks = uses.blocks.iter().map(|used| used.block).chain(uses.through.iter().copied());
        let mut touched = FixedBitSet::with_capacity(all.count());
        touched.extend(blocks.flat_map(|block| all.around(func, block)));
        let mut places = vec![None; func.num_block_numbers()];
        for (&block, place) in uses.through.iter().zip(0..) {
            places[func[block].number() as usize] = Some(place);
        }
        let border = |number| {
            let blocks = all.blocks_at(number);
            let through = blocks.iter().filter_map(|&block| places[func[block].number() as usize]).collect();
            Border { number, num_blocks: blocks.len(), through }
        };
        let borders: Vec<Border> = touched.ones().map(border).collect();
        let site = |block: Block| Site {
            block,
            ends: all.around(func, block).map(|number| borders.partition_point(|it| it.number < number) as u32),
            frequency: greedy.frequencies.of(block),
            start: live.slots.start(block),
            end: live.slots.end(block),
            last_split: OnceCell::new(),
            opening: OnceCell::new(),
        };
        let nodes = borders.iter().map(|border| (border.number, border.through.len()));
        Search {
            greedy,
            uses,
            used: uses.blocks.iter().map(|used| site(used.block)).collect(),
            through: uses.through.iter().map(|&block| site(block)).collect(),
            placement: Placement::new(all, nodes, greedy.frequencies.of_entry()),
            borders,
            busy: BusySpans::new(greedy, uses),
            tried: FxHashSet::default(),
            reached: Vec::new(),
            frontier: Vec::new(),
        }
    }

    /// The cheapest region of any of `regs` that costs less than `limit`.
    pub fn best(&mut self, regs: &[Reg], mut limit: u64) -> Option<Region> {
        self.tried.clear();
        let mut best = None;
        for &phys in regs {
            if let Some(region) = self.region(phys, Some(limit)) {
                limit = region.cost;
                best = Some(region);
            }
        }
        best
    }

    /// The best region for `phys`, unless it is empty, costs `limit` or more, or repeats an earlier one.
    pub fn region(&mut self, phys: Reg, limit: Option<u64>) -> Option<Region> {
        let (wishes, mut cost) = self.wishes(phys, limit)?;
        self.placement.clear();
        for (site, &wishes) in self.used.iter().zip(&wishes) {
            self.placement.pull(site.ends, wishes, site.frequency);
        }
        self.placement.start(&mut self.frontier);
        self.frontier.first()?;
        let taken = self.taken(phys);
        let all_wishes = wishes.iter().copied().chain(taken.iter().map(|it| it.unwrap_or([Wish::Indifferent; 2])));
        if !self.tried.insert((cost, all_wishes.map(|[top, bottom]| (top as u8) << 4 | bottom as u8).collect())) {
            return None;
        }
        self.grow(phys, &taken)?;
        self.placement.in_register().next()?;
        let holds = |site: &Site, side: usize| self.placement.is_in_register(site.ends[side]);
        let mut charge = |site: &Site, copies| cost = cost.saturating_add(site.frequency.saturating_mul(copies));
        for ((used, site), wishes) in self.uses.blocks.iter().zip(&self.used).zip(wishes) {
            let is_denied = |side: usize| holds(site, side) != (wishes[side] == Wish::Register);
            charge(site, u64::from(used.is_live_in && is_denied(0)) + u64::from(used.is_live_out && is_denied(1)));
        }
        for &place in &self.reached {
            let site = &self.through[place as usize];
            match (holds(site, 0), holds(site, 1)) {
                (true, true) => charge(site, 2 * u64::from(taken[place as usize].is_some())),
                (above, below) => charge(site, u64::from(above || below)),
            }
        }
        if limit.is_some_and(|limit| cost >= limit) {
            return None;
        }
        let mut borders = FixedBitSet::with_capacity(self.greedy.borders.count());
        borders.extend(self.placement.in_register().map(|id| self.borders[id as usize].number));
        Some(Region { phys, borders, through: self.blocks_at(&self.reached), cost })
    }

    fn blocks_at(&self, places: &[u32]) -> Vec<Block> {
        places.iter().map(|&place| self.through[place as usize].block).collect()
    }

    /// What each block with uses wants at its two ends, and the frequency of the copies that it needs in any case, if
    /// that is below `limit`.
    fn wishes(&mut self, phys: Reg, limit: Option<u64>) -> Option<(Vec<[Wish; 2]>, u64)> {
        let (mut all, mut cost) = (Vec::with_capacity(self.used.len()), 0u64);
        for ((used, site), busy) in self.uses.blocks.iter().zip(&self.used).zip(self.busy.of(phys)) {
            let leaves_value =
                used.is_live_out && !used.last.inst().is_some_and(|inst| self.greedy.func[inst].is_implicit_def());
            let wish = |is_wanted| if is_wanted { Wish::Register } else { Wish::Indifferent };
            let (mut top, mut bottom) = (wish(used.is_live_in), wish(leaves_value));
            if let Some((from, to)) = busy {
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
        for unit in greedy.telling_units(phys) {
            cover(
                &mut greedy.ledger.matrix.tenancies_in(unit, first.start, last.end).iter().map(|it| (it.start, it.end)),
            );
            if let Some(fixed) = greedy.live.known_unit(unit) {
                cover(&mut fixed.segments[fixed.find(first.start)..].iter().map(|it| (it.start, it.end)));
            }
        }
        let calls = greedy.live.call_masks();
        let calls = &calls[calls.partition_point(|call| call.0 < first.start)..];
        cover(&mut calls.iter().filter(|call| call.1.clobbers(phys)).map(|call| (call.0, call.0.dead())));
        taken
    }

    /// Takes in the blocks at the borders that want a register, until there are no more.
    fn grow(&mut self, phys: Reg, taken: &[Taken]) -> Option<()> {
        let (mut is_reached, mut budget) = (vec![false; self.through.len()], GROWTH_BUDGET);
        self.reached.clear();
        loop {
            let known = self.reached.len();
            for border in self.frontier.iter().map(|&id| &self.borders[id as usize]) {
                budget = budget.checked_sub(border.num_blocks).filter(|&left| left > 0)?;
                for &place in &border.through {
                    if !std::mem::replace(&mut is_reached[place as usize], true) {
                        self.reached.push(place);
                    }
                }
            }
            let new = &self.reached[known..];
            if new.is_empty() {
                return Some(());
            } else if phys.is_some() {
                self.pass_through(known, taken)?;
            } else if !self.greedy.is_counter_of(self.uses, &self.blocks_at(new)) {
                for site in new.iter().map(|&place| &self.through[place as usize]) {
                    self.placement.pull(site.ends, [Wish::Memory; 2], site.frequency.saturating_mul(2));
                }
            }
            self.placement.settle(&mut self.frontier);
        }
    }

    /// Adds the pulls of the blocks that were reached from the `known`th on. Fails if one would need a copy above its prologue.
    fn pass_through(&mut self, known: usize, taken: &[Taken]) -> Option<()> {
        let Search { through, placement, .. } = self;
        let new = &self.reached[known..];
        // For the blocks where the register is taken, then for the others: where their batch starts, and its length.
        let mut batches = [(0, 0); 2];
        for (at, &place) in new.iter().enumerate() {
            let is_clear = taken[place as usize].is_none();
            if !is_clear && through[place as usize].opening(self.greedy).1 {
                return None;
            }
            let (start, len) = &mut batches[usize::from(is_clear)];
            *len += 1;
            if *len == BATCH {
                hand_over(placement, through, taken, &new[*start..=at], is_clear);
                batches[usize::from(is_clear)] = (at + 1, 0);
            }
        }
        for is_clear in [false, true] {
            if let (start, 1..) = batches[usize::from(is_clear)] {
                hand_over(placement, through, taken, &new[start..], is_clear);
            }
        }
        Some(())
    }
}

/// Adds the pulls of those of `places` where the register `is_clear`, or else of the others.
fn hand_over(placement: &mut Placement, sites: &[Site], taken: &[Taken], places: &[u32], is_clear: bool) {
    for &place in places {
        let site = &sites[place as usize];
        match taken[place as usize] {
            None if is_clear => placement.link(site.ends, site.frequency),
            Some(wishes) if !is_clear => placement.pull(site.ends, wishes, site.frequency),
            _ => {}
        }
    }
}
