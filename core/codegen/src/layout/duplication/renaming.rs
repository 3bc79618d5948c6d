//! Keeps SSA form while a block is copied: each copy gets its own registers, and PHIs join them again.

use mir::{Block, Function, Inst, OpRef, Operand, Reg, RegPart, build, op};
use rustc_hash::FxHashMap;

use super::{append_inst, is_unused, phi_input};
use crate::analysis::SsaUpdater;

/// What stands for each of the block's registers within one copy.
type Names = FxHashMap<Reg, RegPart>;

pub struct Renaming {
    block: Block,
    /// What the block's own PHIs read, which counts as a use outside it.
    phi_values: Vec<Reg>,
    /// Each register that is used outside the block, with its versions in the copies.
    versions: Vec<(Reg, Vec<(Block, Reg)>)>,
    /// The copies that stand for PHIs.
    moves: Vec<Inst>,
}

impl Renaming {
    pub fn new(func: &Function, block: Block) -> Renaming {
        let phi_values = func.phis(block).flat_map(|phi| func[phi].phi_inputs()).map(|input| input.1.reg()).collect();
        Renaming { block, phi_values, versions: Vec::new(), moves: Vec::new() }
    }

    fn new_version(&mut self, func: &mut Function, reg: Reg, pred: Block) -> Reg {
        let version = match func.class_of(reg) {
            Some(class) => func.new_reg(class),
            None => func.new_reg_like(reg),
        };
        if self.phi_values.contains(&reg) || func.users(reg).any(|user| func.block_of(user) != self.block) {
            match self.versions.iter_mut().find(|entry| entry.0 == reg) {
                Some(entry) => entry.1.push((pred, version)),
                None => self.versions.push((reg, vec![(pred, version)])),
            }
        }
        version
    }

    /// For each PHI: itself, a new version of its result, and the value that it takes from `pred`.
    fn phi_versions(&mut self, func: &mut Function, pred: Block) -> Vec<(Inst, Reg, RegPart)> {
        let phis = func.phis(self.block).to_vec();
        let version = |phi: Inst| {
            let (result, value) = (func[phi].op(0).reg(), phi_input(func, phi, pred)?.1.part());
            Some((phi, self.new_version(func, result, pred), value))
        };
        phis.into_iter().filter_map(version).collect()
    }

    fn emit_moves(&mut self, func: &mut Function, pred: Block, phis: &[(Inst, Reg, RegPart)]) {
        let pos = func.before_terminators(pred);
        for &(phi, version, value) in phis {
            self.moves.push(func.emit(pos, build(op::COPY).def(version).reg(value).because_of(phi)));
        }
    }

    /// Gives a predecessor that got no copy its own versions of the PHIs' results.
    pub(crate) fn pass_phi_values(&mut self, func: &mut Function, pred: Block) {
        let phis = self.phi_versions(func, pred);
        self.emit_moves(func, pred, &phis);
    }

    pub(crate) fn append_copy(&mut self, func: &mut Function, pred: Block) {
        let body = func.insts_from(func.after_phis(self.block)).to_vec();
        let phis = self.phi_versions(func, pred);
        let mut names: Names = phis.iter().map(|&(phi, _, value)| (func[phi].op(0).reg(), value)).collect();
        func.remove_phi_source(self.block, pred);
        for &(phi, ..) in &phis {
            match func[phi].num_operands() {
                1 if func[self.block].has_address_taken() => func.set_opcode(phi, op::IMPLICIT_DEF),
                1 => func.erase(phi),
                _ => {}
            }
        }
        for inst in body {
            let copy = append_inst(func, inst, pred);
            for at in (0..func[copy].num_operands()).map(|index| copy.op(index)) {
                let reg = func[at].reg();
                if reg.is_virt() && func[at].is_def() {
                    let version = self.new_version(func, reg, pred);
                    func.set_reg(at, version);
                    names.entry(reg).or_insert(version.into());
                } else if let Some(name) = names.get_mut(&reg) {
                    rename_use(func, at, name);
                }
            }
        }
        self.emit_moves(func, pred, &phis);
    }

    /// Gives the PHIs of the block's successors an input for each block that got a copy.
    pub(crate) fn extend_phis(&self, func: &mut Function, succs: &[Block], receivers: &[Block]) {
        let phis: Vec<Inst> = succs.iter().flat_map(|&succ| func.phis(succ)).collect();
        for phi in phis {
            let Some((index, value)) = phi_input(func, phi, self.block) else { continue };
            let mut inputs: Vec<(Block, Reg)> = match self.versions.iter().find(|entry| entry.0 == value.reg()) {
                Some((_, all)) => all.iter().copied().filter(|it| func.has_edge(it.0, func.block_of(phi))).collect(),
                None => receivers.iter().map(|&pred| (pred, value.reg())).collect(),
            };
            if is_unused(func, self.block) && !inputs.is_empty() {
                let (pred, version) = inputs.remove(0);
                func.set_reg(phi.op(index), version);
                func.set_operand(phi.op(index + 1), Operand::Block(pred));
            }
            for (pred, version) in inputs {
                func.add_operand(phi, version);
                func.add_operand(phi, Operand::Block(pred));
            }
        }
        if is_unused(func, self.block) {
            succs.iter().for_each(|&succ| func.remove_phi_source(succ, self.block));
        }
    }

    /// Points each use outside the block at the version that reaches it, and drops the copies that are not needed.
    pub fn finish(self, func: &mut Function) {
        for (reg, versions) in self.versions {
            let mut updater = SsaUpdater::new(func, reg);
            let home = func.def_of(reg).map(|def| func.block_of(def));
            for (block, version) in home.map(|home| (home, reg)).into_iter().chain(versions) {
                updater.define(block, version);
            }
            let (debug, uses): (Vec<OpRef>, Vec<OpRef>) =
                func.all_uses(reg).partition(|at| func[at.inst].is_debug_value());
            for at in uses {
                if func[at.inst].is_phi() || func[at.inst].parent() != home {
                    updater.rewrite(func, at);
                }
            }
            for at in debug {
                func.set_reg(at, updater.known_on_entry(func, func.block_of(at.inst)).unwrap_or_default());
            }
        }
        for copy in self.moves {
            let (to, from) = (func[copy].op(0).reg(), func[copy].op(1).reg());
            if func.has_one_use(from) && func.constrain(from, func.class(to)).is_some() {
                func.replace_reg(to, from);
                func.erase(copy);
            }
        }
    }
}

/// Makes a use read `name`, through a copy if no class suits both.
fn rename_use(func: &mut Function, at: OpRef, name: &mut RegPart) {
    let wanted = func.class(func[at].reg());
    let fits = if name.sub.is_some() {
        let class = func.facts.matching_super_class(func.class(name.reg), wanted, name.sub);
        class.map(|class| func.set_class(name.reg, class)).is_some()
    } else {
        func[at.inst].is_debug() || func.constrain(name.reg, wanted).is_some()
    };
    if !fits {
        let copy = func.new_reg(wanted);
        func.emit_for(at.inst, build(op::COPY).def(copy).reg(*name));
        *name = copy.into();
    }
    func.set_part(at, name.reg.part(func.facts.compose(name.sub, func[at].sub())));
    func.set_kill(at, false);
}
