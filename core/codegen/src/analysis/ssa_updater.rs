//! Restores SSA form for a value that has gained several definitions, by adding PHIs where they meet.

use mir::{Block, Function, Inst, OpRef, Opcode, Pos, Reg, VirtReg, build, op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub struct SsaUpdater {
    model: VirtReg,
    at_end: FxHashMap<Block, Reg>,
    /// The first value given, whose definition new instructions name as their origin.
    first: Reg,
    /// The PHIs that have been made.
    pub new_phis: Vec<Inst>,
}

impl SsaUpdater {
    /// New registers get the class, bank and type of `model`.
    pub fn new(func: &Function, model: Reg) -> SsaUpdater {
        let VirtReg { class, bank, ty, .. } = func[model];
        let blank = VirtReg { class, bank, ty, ..VirtReg::default() };
        SsaUpdater { model: blank, at_end: FxHashMap::default(), first: model, new_phis: Vec::new() }
    }

    /// Says that `reg` holds the value at the end of `block`.
    pub fn define(&mut self, block: Block, reg: Reg) {
        self.at_end.insert(block, reg);
    }

    /// The value at the end of `block`, if it has been given or worked out.
    pub fn known_at_end(&self, block: Block) -> Option<Reg> {
        self.at_end.get(&block).copied()
    }

    pub fn value_at_end(&mut self, func: &mut Function, block: Block) -> Reg {
        self.known_at_end(block).unwrap_or_else(|| Search::new(func, self, block).finish(func, self))
    }

    /// The value in `block` before any definition there.
    pub fn value_on_entry(&mut self, func: &mut Function, block: Block) -> Reg {
        if self.known_at_end(block).is_none() {
            return self.value_at_end(func, block);
        }
        let preds = func[block].preds().to_vec();
        if preds.is_empty() {
            return self.new_def(func, op::IMPLICIT_DEF, func.before_terminators(block)).1;
        }
        let inputs: Vec<(Block, Reg)> = preds.into_iter().map(|pred| (pred, self.value_at_end(func, pred))).collect();
        merged_already(func, block, &inputs).unwrap_or_else(|| {
            let (phi, reg) = self.new_def(func, op::PHI, func.start(block));
            self.fill(func, phi, &inputs);
            reg
        })
    }

    /// [`value_on_entry`](Self::value_on_entry), if that needs no new instruction and no search.
    pub fn known_on_entry(&self, func: &Function, block: Block) -> Option<Reg> {
        self.known_at_end(block)?;
        let inputs = func[block].preds().iter().map(|&pred| (pred, self.known_at_end(pred).unwrap_or_default()));
        merged_already(func, block, &inputs.collect::<Vec<_>>())
    }

    /// Makes a use read the value that reaches it.
    pub fn rewrite(&mut self, func: &mut Function, at: OpRef) {
        let block = func.block_of(at.inst);
        let mut value = match func[at.inst].op(at.index + 1).as_block().filter(|_| func[at.inst].is_phi()) {
            Some(source) => self.value_at_end(func, source),
            None => self.value_on_entry(func, block),
        };
        if self.model.class.is_some_and(|class| func.constrain(value, class).is_none()) {
            let (copy, reg) = self.new_def(func, op::COPY, func.after_phis(block));
            func.add_operand(copy, value);
            value = reg;
        }
        func.set_reg(at, value);
    }

    fn new_def(&self, func: &mut Function, opcode: Opcode, pos: Pos) -> (Inst, Reg) {
        let reg = func.add_virt_reg(self.model.clone());
        let new = func.def_of(self.first).into_iter().fold(build(opcode).def(reg), |new, def| new.because_of(def));
        (func.emit(pos, new), reg)
    }

    fn undefined_at_end(&mut self, func: &mut Function, block: Block) -> Reg {
        let (_, reg) = self.new_def(func, op::IMPLICIT_DEF, func.after_phis(block));
        self.define(block, reg);
        reg
    }

    fn fill(&mut self, func: &mut Function, phi: Inst, inputs: &[(Block, Reg)]) {
        for &(pred, value) in inputs {
            func.add_operand(phi, value);
            func.add_operand(phi, mir::Operand::Block(pred));
        }
        self.new_phis.push(phi);
    }
}

/// The register that all `inputs` are, or that a PHI of `block` makes of them.
fn merged_already(func: &Function, block: Block, inputs: &[(Block, Reg)]) -> Option<Reg> {
    let first = inputs.first()?.1;
    if first.is_some() && inputs.iter().all(|input| input.1 == first) {
        return Some(first);
    }
    let merges = |&phi: &Inst| func[phi].phi_inputs().all(|(_, value, pred)| inputs.contains(&(pred, value.reg())));
    func.phis(block).find(merges).map(|phi| func[phi].op(0).reg())
}

/// A block between the known definitions and the one asked about.
struct Site {
    block: Block,
    preds: SmallVec<[usize; 2]>,
    value: Option<Reg>,
    /// The site whose value reaches the end of this one: itself if it defines one or needs a PHI.
    source: Option<usize>,
    /// Its place in a post-order walk from the definitions, or 0 if none of them reaches it.
    rank: usize,
    dominator: Option<usize>,
}

struct Search {
    /// The block asked about is first. The last site is imaginary and dominates all definitions.
    sites: Vec<Site>,
    site_of: FxHashMap<Block, usize>,
    /// The sites whose value must be found, in post-order.
    open: Vec<usize>,
}

impl Search {
    fn new(func: &Function, updater: &SsaUpdater, block: Block) -> Search {
        let site = |block| Site { block, preds: SmallVec::new(), value: None, source: None, rank: 0, dominator: None };
        let (mut sites, mut site_of) = (vec![site(block)], FxHashMap::from_iter([(block, 0)]));
        let (mut pending, mut defining) = (vec![0], Vec::new());
        while let Some(at) = pending.pop() {
            for &pred in func[sites[at].block].preds() {
                let index = *site_of.entry(pred).or_insert_with(|| {
                    let (index, value) = (sites.len(), updater.known_at_end(pred));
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
            let succs = func[sites[at].block].succs().iter().filter_map(|succ| site_of.get(succ).copied());
            path.extend(succs.filter(|&succ| !std::mem::replace(&mut queued[succ], true)).map(|succ| (succ, false)));
        }
        sites.push(Site { rank, ..site(block) });
        Search { sites, site_of, open }
    }

    fn finish(mut self, func: &mut Function, updater: &mut SsaUpdater) -> Reg {
        if self.open.is_empty() {
            return updater.undefined_at_end(func, self.sites[0].block);
        }
        self.find_dominators(func, updater);
        self.place_phis();
        let mut empty_phis = FxHashMap::default();
        for at in self.open.clone() {
            if self.sites[at].source == Some(at) && !self.reuse_value(func, updater, at) {
                let (phi, reg) = updater.new_def(func, op::PHI, func.start(self.sites[at].block));
                self.settle(updater, at, reg);
                empty_phis.insert(at, phi);
            }
        }
        for &at in self.open.iter().rev() {
            updater.define(self.sites[at].block, self.value(at).unwrap_or_default());
            if let Some(&phi) = empty_phis.get(&at) {
                let input = |&pred: &usize| (self.sites[pred].block, self.value(pred).unwrap_or_default());
                updater.fill(func, phi, &self.sites[at].preds.iter().map(input).collect::<Vec<_>>());
            }
        }
        self.value(0).unwrap_or_default()
    }

    fn value(&self, at: usize) -> Option<Reg> {
        self.sites[self.sites[at].source?].value
    }

    fn settle(&mut self, updater: &mut SsaUpdater, at: usize, value: Reg) {
        self.sites[at].value = Some(value);
        updater.define(self.sites[at].block, value);
    }

    /// A predecessor that no definition reaches gets an undefined value.
    fn find_dominators(&mut self, func: &mut Function, updater: &mut SsaUpdater) {
        let top = self.sites.len() - 1;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &at in self.open.iter().rev() {
                let preds = self.sites[at].preds.clone();
                for &pred in &preds {
                    if self.sites[pred].rank == 0 {
                        let value = updater.undefined_at_end(func, self.sites[pred].block);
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

    /// Settles a site that would need a PHI with the one value of all its inputs, or with a PHI that is there.
    fn reuse_value(&mut self, func: &Function, updater: &mut SsaUpdater, at: usize) -> bool {
        let preds = &self.sites[at].preds;
        if let Some(&first) = preds.first()
            && let Some(value) = self.value(first)
            && preds.iter().all(|&pred| self.value(pred) == Some(value))
        {
            self.sites[at].source = self.sites[first].source;
            self.settle(updater, at, value);
        } else if let Some(web) = func.phis(self.sites[at].block).find_map(|phi| self.matching_phis(func, at, phi)) {
            web.into_iter().for_each(|(site, phi)| self.settle(updater, site, func[phi].op(0).reg()));
        }
        self.sites[at].value.is_some()
    }

    /// The existing PHIs, starting with `phi`, that together merge just what new ones would.
    fn matching_phis(&self, func: &Function, at: usize, phi: Inst) -> Option<Vec<(usize, Inst)>> {
        let (mut web, mut done) = (vec![(at, phi)], 0);
        while let Some(&(_, phi)) = web.get(done) {
            done += 1;
            for (_, input, pred) in func[phi].phi_inputs() {
                let source = self.sites[*self.site_of.get(&pred)?].source?;
                if let Some(value) = self.sites[source].value {
                    (value == input.reg()).then_some(())?;
                    continue;
                }
                let is_phi_there = |&def: &Inst| func[def].is_phi() && func.block_of(def) == self.sites[source].block;
                let inner = func.def_of(input.reg()).filter(is_phi_there)?;
                match web.iter().find(|entry| entry.0 == source) {
                    Some(entry) => (entry.1 == inner).then_some(())?,
                    None => web.push((source, inner)),
                }
            }
        }
        Some(web)
    }
}
