//! Restores SSA form for a value that has gained several definitions, by adding PHIs where they meet.

use mir::graph::ssa;
use mir::{Block, Function, Inst, OpRef, Opcode, Pos, Reg, VirtReg, build, op};
use rustc_hash::FxHashMap;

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
        ssa::value_at_end(&mut Work { func, updater: self }, block)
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
    pub(crate) fn known_on_entry(&self, func: &Function, block: Block) -> Option<Reg> {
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

/// The updater at work in its function.
struct Work<'a> {
    func: &'a mut Function,
    updater: &'a mut SsaUpdater,
}

impl ssa::Variable for Work<'_> {
    type Node = Block;
    type Value = Reg;

    fn preds(&self, block: Block) -> Vec<Block> {
        self.func[block].preds().to_vec()
    }

    fn succs(&self, block: Block) -> &[Block] {
        self.func[block].succs()
    }

    fn known_at_end(&self, block: Block) -> Option<Reg> {
        self.updater.known_at_end(block)
    }

    fn define(&mut self, block: Block, reg: Reg) {
        self.updater.define(block, reg);
    }

    fn undefined(&mut self, block: Block) -> Reg {
        self.updater.new_def(self.func, op::IMPLICIT_DEF, self.func.after_phis(block)).1
    }

    fn new_phi(&mut self, block: Block, _: usize) -> Reg {
        self.updater.new_def(self.func, op::PHI, self.func.start(block)).1
    }

    fn fill(&mut self, phi: Reg, inputs: &[(Block, Reg)]) {
        if let Some(phi) = self.func.def_of(phi) {
            self.updater.fill(self.func, phi, inputs);
        }
    }

    fn phis(&self, block: Block) -> Vec<Reg> {
        self.func.phis(block).map(|phi| self.func[phi].op(0).reg()).collect()
    }

    fn phi_inputs(&self, reg: Reg, block: Block) -> Option<Vec<(Block, Reg)>> {
        let phi = self.func.def_of(reg).filter(|&def| self.func[def].is_phi() && self.func.block_of(def) == block)?;
        Some(self.func[phi].phi_inputs().map(|(_, input, pred)| (pred, input.reg())).collect())
    }
}
