//! After allocation: of the stores that put the same value in the same slot, keeps a cheapest set that covers them all.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::successors;

use indexmap::IndexMap;
use mir::{Block, FrameIndex, Function, Inst, Probability, Reg, Result, op};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Greedy;
use crate::liveness::{Assignment, DeadDefWatcher, Interval, LiveIntervals, Slot, Value};

#[derive(Default)]
pub struct EqualSpills {
    /// The original register of each slot, as it was at its first spill.
    originals: FxHashMap<FrameIndex, Interval>,
    stores: IndexMap<(FrameIndex, Option<Value>), Vec<Inst>, FxBuildHasher>,
}

#[derive(Clone, Copy)]
enum Store {
    Old(Inst),
    New(Block, Reg),
}

/// The parts of an interval that comes apart stay where it was.
struct KeepPlaces<'a>(&'a mut Assignment);

impl DeadDefWatcher for KeepPlaces<'_> {
    fn did_split(&mut self, _: &mut Function, _: &mut LiveIntervals, old: Reg, new: &[Reg]) {
        for &reg in new {
            self.0.set_split_from(reg, self.0.split_from(old).unwrap_or_default());
            self.0.set_phys(reg, self.0.phys(old).unwrap_or_default());
        }
    }
}

impl Greedy<'_> {
    fn equals_of(&mut self, store: Inst, slot: FrameIndex) -> Option<&mut Vec<Inst>> {
        let value = self.equal_spills.originals.get(&slot)?.value_at(self.live.slot(self.func, store).reg());
        Some(self.equal_spills.stores.entry((slot, value)).or_default())
    }

    pub(super) fn note_spill(&mut self, store: Inst, slot: FrameIndex, original: Reg) {
        self.equal_spills.originals.entry(slot).or_insert_with(|| self.live[original].clone());
        self.equals_of(store, slot).into_iter().for_each(|stores| stores.push(store));
    }

    pub(super) fn forget_spill(&mut self, store: Inst, slot: FrameIndex) {
        self.equals_of(store, slot).into_iter().for_each(|stores| stores.retain(|&other| other != store));
    }

    pub(super) fn merge_spills(&mut self) -> Result<()> {
        let EqualSpills { originals, stores } = std::mem::take(&mut self.equal_spills);
        let mut pieces: FxHashMap<Reg, Vec<Reg>> = FxHashMap::default();
        for reg in self.func.virt_regs().filter(|&reg| self.func.has_defs(reg)) {
            self.ledger
                .assignment
                .split_from(reg)
                .into_iter()
                .for_each(|original| pieces.entry(original).or_default().push(reg));
        }
        for ((slot, value), mut stores) in stores {
            let original = &originals[&slot];
            stores.retain(|&store| !self.func[store].is_erased());
            let (Some(def), Some(&cause)) = (value.and_then(|value| original.def(value)), stores.first()) else {
                continue;
            };
            let chosen = self.cheapest_cover(&stores, def, pieces.get(&original.reg).map_or(&[], |regs| regs));
            stores.retain(|&store| !chosen.iter().any(|it| matches!(*it, Store::Old(kept) if kept == store)));
            if stores.is_empty() {
                continue;
            }
            self.stacks.occupy(slot, original, value);
            for store in chosen {
                if let Store::New(block, reg) = store {
                    let new = self.store(self.func.before_terminators(block), reg, slot, false, cause)?;
                    self.func
                        .did(&[new], || "stored here, which runs less often than the stores that it replaces".into());
                }
            }
            stores.iter().for_each(|&store| self.func.set_opcode(store, op::KILL));
            self.live.erase_dead_defs(self.func, stores, &mut KeepPlaces(&mut self.ledger.assignment));
        }
        Ok(())
    }

    /// Works up the dominator tree to the block of `def`, replacing the stores below a block where one there is cheaper.
    fn cheapest_cover(&self, stores: &[Inst], def: Slot, pieces: &[Reg]) -> Vec<Store> {
        let (func, dominators) = (&*self.func, self.live.dominators(self.func));
        let mut firsts: BTreeMap<Block, Inst> = BTreeMap::new();
        for &store in stores {
            let first = firsts.entry(func.block_of(store)).or_insert(store);
            *first = std::cmp::min_by_key(*first, store, |&inst| self.live.slot(func, inst));
        }
        let parent = |block: Block| dominators.parent(block).filter(|_| block != def.block());
        let key = |block: Block| (Reverse(dominators.depth(block)), block);
        let mut pending: BTreeMap<_, (Vec<Store>, u64)> = BTreeMap::new();
        for (&block, &store) in &firsts {
            if !successors(parent(block), |&above| parent(above)).any(|above| firsts.contains_key(&above)) {
                pending.insert(key(block), (vec![Store::Old(store)], self.frequencies.of(block)));
            }
        }
        let mut chosen = Vec::new();
        while let Some(((_, block), (mut below, mut cost))) = pending.pop_first() {
            // Fewer stores are worth a little frequency.
            let price = Probability::new(if below.len() > 1 { 9 } else { 10 }, 10).scale(self.frequencies.of(block));
            let last = self.last_split_point(block);
            let holds_all = |reg: &&Reg| {
                self.live[**reg].is_live_at(last) && self.live[**reg].subs.iter().all(|sub| sub.is_live_at(last))
            };
            if !firsts.contains_key(&block)
                && cost > price
                && last >= def
                && let Some(&reg) = pieces.iter().find(holds_all)
            {
                (below, cost) = (vec![Store::New(block, reg)], self.frequencies.of(block));
            }
            match parent(block).map(|above| pending.entry(key(above)).or_default()) {
                Some((all, sum)) => {
                    all.extend(below);
                    *sum = sum.saturating_add(cost);
                }
                None => chosen.extend(below),
            }
        }
        chosen
    }
}
