//! Which critical edges are split so that an instruction can sink onto them in the next round.

use mir::{Block, Inst, Probability, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choose::Destination;
use super::{SPLIT_EDGES, SPLIT_THRESHOLD, Sinker};

#[derive(Default)]
pub struct Wishes {
    asked: FxHashSet<(Block, Block)>,
    /// For a value and a block, the first predecessor that had a cheap copy of it to sink.
    first_source: FxHashMap<(Reg, Block), Block>,
    pub granted: Vec<(Block, Block)>,
}

impl Sinker<'_> {
    pub(super) fn ask_for_split(&mut self, inst: Inst, from: Block, to: Destination) {
        let Some(partner) = self.is_worth_splitting(inst, from, to.block) else { return };
        let is_granted = |from: Block| self.wishes.granted.contains(&(from, to.block));
        if partner.is_some_and(|other| !is_granted(other) && !self.can_split(other, to)) || !self.can_split(from, to) {
            return;
        }
        for edge in std::iter::once(from).chain(partner).map(|from| (from, to.block)) {
            if !self.wishes.granted.contains(&edge) {
                self.wishes.granted.push(edge);
            }
        }
    }

    /// If so, also another predecessor whose edge should be split along with this one.
    fn is_worth_splitting(&mut self, inst: Inst, from: Block, to: Block) -> Option<Option<Block>> {
        let (func, data) = (&*self.func, &self.func[inst]);
        if !self.wishes.asked.insert((from, to)) || !data.is_copy() && !data.is_cheap_as_move() {
            return Some(None);
        }
        for def in data.defs().filter(|def| def.reg().is_some()) {
            let key = (func.copied_value(def.reg()), to);
            if let Some(&other) = self.wishes.first_source.get(&key) {
                return Some(Some(other));
            }
            self.wishes.first_source.insert(key, from);
        }
        let percent = func.options.get(SPLIT_THRESHOLD).min(100) as u64;
        let is_rare = func.has_edge(from, to) && func[from].probability_of(to) <= Probability::new(percent, 100);
        // Its input could follow it.
        let frees_input = data.uses().any(|input| {
            input.is_virt()
                && func.has_one_use(input.reg())
                && func.def_of(input.reg()).is_some_and(|def| func.block_of(def) == from)
        });
        (is_rare || frees_input).then_some(None)
    }

    fn can_split(&self, from: Block, to: Destination) -> bool {
        let func = &*self.func;
        let is_back_edge = self.cycles.of(from) == self.cycles.of(to.block) && self.starts_cycle(to.block);
        // The new block must come before every use, so the other ways into the block must all be loops.
        let reaches_uses =
            func[to.block].preds().iter().all(|&pred| pred == from || self.dominators.dominates(to.block, pred));
        func.options.get(SPLIT_EDGES)
            && from != to.block
            && func.has_edge(from, to.block)
            && !is_back_edge
            && (to.is_on_edge || reaches_uses)
    }

    /// Whether `block` heads its cycle, or is in one with several entries.
    pub(super) fn starts_cycle(&self, block: Block) -> bool {
        self.cycles.of(block).is_some_and(|cycle| self.cycles.sole_entry(cycle).is_none_or(|header| header == block))
    }
}
