//! Keeps the values that phis took along the old edges, and brings them there along the new ones.

use super::Site;
use crate::edit::ssa::{SsaUpdater, common_value};
use crate::prelude::*;

type Inputs = OrderedMap<BlockId, ValueId>;

#[derive(Default)]
pub(super) struct MovedInputs {
    /// For each block that has lost an edge, what its phis lost.
    lost: FxHashMap<BlockId, OrderedMap<ValueId, Inputs>>,
    /// For each block that has gained edges, their sources.
    gained: OrderedMap<BlockId, Vec<BlockId>>,
    /// Phis that may have become needless. One can come twice.
    touched: Vec<ValueId>,
}

impl MovedInputs {
    pub fn remove_edge(&mut self, ir: &mut Module, from: BlockId, to: BlockId) {
        let lost = self.lost.entry(to).or_default();
        for phi in ir.phis(to).filter(|&phi| ir[phi].blocks.contains(&from)).collect::<Vec<_>>() {
            while let Some(value) = ir.remove_incoming_from(phi, from) {
                lost.entry(phi).or_default().insert(from, value);
            }
            self.touched.push(phi);
        }
    }

    pub fn add_edge(&mut self, ir: &mut Module, from: BlockId, to: BlockId) {
        for phi in ir.phis(to).collect::<Vec<_>>() {
            let open = ir.poison(ir[phi].ty);
            ir.add_incoming(phi, open, from);
        }
        self.gained.entry(to).or_default().push(from);
    }

    /// Gives each new edge the value that the lanes on it brought along their old one.
    pub fn reconnect(&mut self, site: &mut Site, flows: &[BlockId]) {
        let flows: FxHashSet<BlockId> = flows.iter().copied().collect();
        let variables = self.variables(site.ir);
        let mut made = Vec::new();
        for (&block, sources) in &self.gained {
            let Some(phis) = self.lost.get(&block) else { continue };
            let strangers = phis.values().next().map_or(Vec::new(), |inputs| strangers(site, block, inputs, &flows));
            for &phi in phis.keys() {
                let (inputs, poison) = (variables.inputs_of(phi), site.ir.poison(site.ir[phi].ty));
                let mut updater = SsaUpdater::new(site.ir[phi].ty, "");
                updater.define(site.function_entry(), poison);
                updater.define(block, poison);
                inputs.iter().for_each(|(&from, &value)| updater.define(from, value));
                // A constant costs no register on its way, so it may pass through a stranger.
                let has_constant = |stranger| {
                    inputs
                        .iter()
                        .any(|(&from, &value)| site.ir.is_constant(value) && site.dominators.dominates(from, stranger))
                };
                for &stranger in &strangers {
                    if updater.known_at_end(stranger).is_none() && !has_constant(stranger) {
                        updater.define(stranger, poison);
                    }
                }
                for &source in sources {
                    let value = updater.value_at_end(site.ir, source);
                    site.ir.set_incoming_from(phi, source, value);
                }
                self.touched.push(phi);
                updater.new_phis.iter().for_each(|&new| site.ir.set_origin(new, phi));
                made.extend(updater.new_phis);
            }
        }
        self.touched.extend(made);
    }

    /// A phi and one that feeds it are carried as one variable, unless some block gives them different values.
    fn variables(&self, ir: &Module) -> Variables {
        let mut variables = Variables::default();
        let changed = || self.gained.keys().filter_map(|block| self.lost.get(block)).flatten();
        for (&phi, _) in changed() {
            variables.add(phi, &self.lost[&ir[phi].parent]);
            let inputs = if variables.leaders[&phi] == phi {
                &variables.inputs[&phi]
            } else {
                &self.lost[&ir[phi].parent][&phi]
            };
            for feeder in inputs.values().copied().filter(|&value| ir.op(value) == Some(Op::Phi)).collect::<Vec<_>>() {
                if let Some(lost) = self.lost.get(&ir[feeder].parent) {
                    variables.add(feeder, lost);
                    variables.join(phi, feeder);
                }
            }
        }
        variables
    }

    /// A hoisted value can take the place of the `poison` that the lanes which skip the first arm carry.
    pub fn use_hoisted(&self, site: &mut Site, hoisted: &FxHashMap<ValueId, BlockId>) {
        let Site { ir, dominators, .. } = site;
        for (&phi, side) in self.touched.iter().flat_map(|phi| [(phi, 0), (phi, 1)]) {
            let &[first, second] = &ir[phi].operands[..] else { continue };
            let (value, carrier) = if side == 0 { (first, second) } else { (second, first) };
            let (Some(&home), Some(Op::Phi)) = (hoisted.get(&value), ir.op(carrier)) else { continue };
            let Some(gap) = ir[carrier].operands.iter().position(|&input| ir.is_poison(input)) else { continue };
            if dominators.dominates(home, ir[carrier].blocks[gap]) {
                ir.set_operand(carrier, gap, value);
                if dominators.value_dominates(ir, carrier, phi) {
                    ir.set_operand(phi, side, carrier);
                }
            }
        }
    }

    pub fn drop_needless(&self, site: &mut Site) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &phi in &self.touched {
                if !site.ir.is_erased(phi)
                    && let Some(value) = common_value(site.ir, phi, Some(site.dominators), false)
                {
                    site.ir.replace(phi, value);
                    has_changed = true;
                }
            }
        }
    }
}

/// The old blocks that now reach `block` through flow blocks alone, but did not lead to it. No lane comes from them.
fn strangers(site: &Site, block: BlockId, inputs: &Inputs, flows: &FxHashSet<BlockId>) -> Vec<BlockId> {
    let mut pending: Vec<BlockId> =
        site.ir.preds(block).filter(|&pred| block != site.exit() || site.contains(pred)).collect();
    let mut met = OrderedSet::default();
    while let Some(pred) = pending.pop() {
        if met.insert(pred) && flows.contains(&pred) {
            pending.extend(site.ir.preds(pred));
        }
    }
    met.into_iter().filter(|pred| !flows.contains(pred) && !inputs.contains_key(pred)).collect()
}

/// Sets of phis. The leader of each has the inputs of all.
#[derive(Default)]
struct Variables {
    leaders: FxHashMap<ValueId, ValueId>,
    inputs: FxHashMap<ValueId, Inputs>,
}

impl Variables {
    fn add(&mut self, phi: ValueId, lost: &OrderedMap<ValueId, Inputs>) {
        self.leaders.entry(phi).or_insert(phi);
        self.inputs.entry(phi).or_insert_with(|| lost.get(&phi).cloned().unwrap_or_default());
    }

    fn leader(&self, mut phi: ValueId) -> ValueId {
        while self.leaders[&phi] != phi {
            phi = self.leaders[&phi];
        }
        phi
    }

    fn inputs_of(&self, phi: ValueId) -> &Inputs {
        &self.inputs[&self.leader(phi)]
    }

    fn join(&mut self, a: ValueId, b: ValueId) {
        let (leader, added) = (self.leader(a), self.inputs_of(b).clone());
        if added.iter().all(|(from, value)| self.inputs[&leader].get(from).is_none_or(|known| known == value)) {
            self.leaders.insert(self.leader(b), leader);
            self.inputs.entry(leader).or_default().extend(added);
        }
    }
}
