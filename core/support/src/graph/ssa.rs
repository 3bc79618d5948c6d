//! Finds the value that a variable with several definitions has at the end of a block, and adds phis where they meet.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Node;

/// Most searches meet no more blocks than this.
const FEW: usize = 14;

/// One variable of a function in SSA form. A phi is named by its value.
pub trait Variable {
    type Node: Node;
    type Value: Copy + Eq;

    /// In the order that the inputs of a new phi get.
    fn preds(&self, block: Self::Node) -> Vec<Self::Node>;

    fn succs(&self, block: Self::Node) -> &[Self::Node];

    fn known_at_end(&self, block: Self::Node) -> Option<Self::Value>;

    fn define(&mut self, block: Self::Node, value: Self::Value);

    /// A value for a block that no definition reaches.
    fn undefined(&mut self, block: Self::Node) -> Self::Value;

    /// Adds a phi that will get so many inputs.
    fn new_phi(&mut self, block: Self::Node, inputs: usize) -> Self::Value;

    fn fill(&mut self, phi: Self::Value, inputs: &[(Self::Node, Self::Value)]);

    fn phis(&self, block: Self::Node) -> Vec<Self::Value>;

    /// `None` unless `value` is a phi of `block`.
    fn phi_inputs(&self, value: Self::Value, block: Self::Node) -> Option<Vec<(Self::Node, Self::Value)>>;
}

pub fn value_at_end<V: Variable>(variable: &mut V, block: V::Node) -> V::Value {
    let found = variable.known_at_end(block).or_else(|| Search::new(variable, block).finish(variable));
    found.unwrap_or_else(|| undefined_at_end(variable, block))
}

fn undefined_at_end<V: Variable>(variable: &mut V, block: V::Node) -> V::Value {
    let value = variable.undefined(block);
    variable.define(block, value);
    value
}

/// A block between the known definitions and the one asked about.
struct Site<V: Variable> {
    block: V::Node,
    preds: SmallVec<[usize; 2]>,
    value: Option<V::Value>,
    /// The site whose value reaches the end of this one: itself if it defines one or needs a phi.
    source: Option<usize>,
    /// Its place in a post-order walk from the definitions, or 0 if none of them reaches it.
    rank: usize,
    dominator: Option<usize>,
}

struct Search<V: Variable> {
    /// The block asked about is first. The last site is imaginary and dominates all definitions.
    sites: Vec<Site<V>>,
    site_of: FxHashMap<V::Node, usize>,
    /// The sites whose value must be found, in post-order.
    open: Vec<usize>,
}

impl<V: Variable> Search<V> {
    fn new(variable: &V, block: V::Node) -> Self {
        let site =
            |block| Site::<V> { block, preds: SmallVec::new(), value: None, source: None, rank: 0, dominator: None };
        let (mut sites, mut site_of) =
            (Vec::with_capacity(FEW), FxHashMap::with_capacity_and_hasher(FEW, FxBuildHasher));
        sites.push(site(block));
        site_of.insert(block, 0);
        let (mut pending, mut defining) = (vec![0], Vec::new());
        while let Some(at) = pending.pop() {
            for pred in variable.preds(sites[at].block) {
                let index = *site_of.entry(pred).or_insert_with(|| {
                    let (index, value) = (sites.len(), variable.known_at_end(pred));
                    sites.push(Site { value, source: value.map(|_| index), ..site(pred) });
                    if value.is_some() { &mut defining } else { &mut pending }.push(index);
                    index
                });
                sites[at].preds.push(index);
            }
        }
        let (top, mut open, mut rank) = (sites.len(), Vec::new(), 1);
        let mut queued = vec![false; top];
        let mut path: Vec<(usize, bool)> = defining.iter().rev().map(|&at| (at, false)).collect();
        defining.iter().for_each(|&at| (sites[at].dominator, queued[at]) = (Some(top), true));
        while let Some((at, expanded)) = path.pop() {
            if expanded {
                (sites[at].rank, rank) = (rank, rank + 1);
                open.extend(sites[at].value.is_none().then_some(at));
                continue;
            }
            path.push((at, true));
            let succs = variable.succs(sites[at].block).iter().filter_map(|succ| site_of.get(succ).copied());
            path.extend(succs.filter(|&succ| !std::mem::replace(&mut queued[succ], true)).map(|succ| (succ, false)));
        }
        sites.push(Site { rank, ..site(block) });
        Search { sites, site_of, open }
    }

    /// `None` if no definition reaches the block.
    fn finish(mut self, variable: &mut V) -> Option<V::Value> {
        self.find_dominators(variable);
        self.place_phis();
        let mut is_new = vec![false; self.sites.len()];
        for at in self.open.clone() {
            if self.sites[at].source == Some(at) && !self.reuse_value(variable, at) {
                let phi = variable.new_phi(self.sites[at].block, self.sites[at].preds.len());
                self.settle(variable, at, phi);
                is_new[at] = true;
            }
        }
        for &at in self.open.iter().rev() {
            let value = self.value(at)?;
            variable.define(self.sites[at].block, value);
            if is_new[at] {
                let input = |&pred: &usize| Some((self.sites[pred].block, self.value(pred)?));
                variable.fill(value, &self.sites[at].preds.iter().map(input).collect::<Option<Vec<_>>>()?);
            }
        }
        self.value(0)
    }

    fn value(&self, at: usize) -> Option<V::Value> {
        self.sites[self.sites[at].source?].value
    }

    fn settle(&mut self, variable: &mut V, at: usize, value: V::Value) {
        self.sites[at].value = Some(value);
        variable.define(self.sites[at].block, value);
    }

    /// A predecessor that no definition reaches gets an undefined value.
    fn find_dominators(&mut self, variable: &mut V) {
        let top = self.sites.len() - 1;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &at in self.open.iter().rev() {
                let preds = self.sites[at].preds.clone();
                for &pred in &preds {
                    if self.sites[pred].rank == 0 {
                        let value = undefined_at_end(variable, self.sites[pred].block);
                        (self.sites[pred].value, self.sites[pred].source) = (Some(value), Some(pred));
                        self.sites[pred].rank = self.sites[top].rank;
                        self.sites[top].rank += 1;
                    }
                }
                let dominator = preds.into_iter().reduce(|a, b| self.meet(a, b));
                changed |= std::mem::replace(&mut self.sites[at].dominator, dominator) != dominator;
            }
        }
    }

    /// A site whose dominator is not known yet gives way to the other.
    fn meet(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if self.sites[a].rank > self.sites[b].rank {
                std::mem::swap(&mut a, &mut b);
            }
            let Some(above) = self.sites[a].dominator else { return b };
            a = above;
        }
        a
    }

    fn place_phis(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &at in self.open.iter().rev() {
                let Site { ref preds, source, dominator: Some(dominator), .. } = self.sites[at] else { continue };
                let defines_on_the_way = |&pred: &usize| {
                    let upwards = std::iter::successors(Some(pred), |&site| self.sites[site].dominator);
                    upwards.take_while(|&site| site != dominator).any(|site| self.sites[site].source == Some(site))
                };
                let merges = source == Some(at) || preds.iter().any(defines_on_the_way);
                self.sites[at].source = if merges { Some(at) } else { self.sites[dominator].source };
                changed |= self.sites[at].source != source;
            }
        }
    }

    /// Settles a site that would need a phi with the one value of all its inputs, or with a phi that is there.
    fn reuse_value(&mut self, variable: &mut V, at: usize) -> bool {
        let preds = &self.sites[at].preds;
        if let Some(&first) = preds.first()
            && let Some(value) = self.value(first)
            && preds.iter().all(|&pred| self.value(pred) == Some(value))
        {
            self.sites[at].source = self.sites[first].source;
            self.settle(variable, at, value);
        } else if let Some(web) =
            variable.phis(self.sites[at].block).into_iter().find_map(|phi| self.matching_phis(variable, at, phi))
        {
            web.into_iter().for_each(|(site, phi)| self.settle(variable, site, phi));
        }
        self.sites[at].value.is_some()
    }

    /// The existing phis, starting with `phi`, that together merge just what new ones would.
    fn matching_phis(&self, variable: &V, at: usize, phi: V::Value) -> Option<Vec<(usize, V::Value)>> {
        let (mut web, mut done) = (vec![(at, phi)], 0);
        while let Some(&(site, phi)) = web.get(done) {
            done += 1;
            for (pred, input) in variable.phi_inputs(phi, self.sites[site].block)? {
                let source = self.sites[*self.site_of.get(&pred)?].source?;
                match self.sites[source].value.or_else(|| Some(web.iter().find(|entry| entry.0 == source)?.1)) {
                    Some(expected) if expected != input => return None,
                    Some(_) => {}
                    None => web.push((source, input)),
                }
            }
        }
        Some(web)
    }
}
