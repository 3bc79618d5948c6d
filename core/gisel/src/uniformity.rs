//! Which registers of MIR in SSA form hold the same value in all lanes of a wave.

use mir::{Block, Function, Inst, Reg, op, table_order};
use rustc_hash::FxHashSet;
pub use support::graph::divergence::Nature;
use support::graph::divergence::{Divergence, Flow};
use support::graph::{Cycle, Cycles, Dominators};

pub trait Hooks {
    fn nature(&self, func: &Function, inst: Inst) -> Nature;

    /// Whether its bank or class holds one value for the whole wave, whatever is written to it.
    fn is_scalar(&self, func: &Function, reg: Reg) -> bool;
}

/// Registers that are made later count as uniform.
pub struct Uniformity {
    divergent: FxHashSet<Reg>,
    pub cycles: Cycles<Block>,
    left_apart: Vec<Cycle>,
}

/// A use of a value outside a cycle that lanes leave in different rounds, so that each must keep the value of its own.
#[derive(Clone, Copy)]
pub struct LateUse {
    pub reg: Reg,
    pub user: Inst,
    pub cycle: Cycle,
}

impl Uniformity {
    pub fn new(func: &Function, target: &dyn Hooks) -> Uniformity {
        let flow = Registers { func, target };
        let natures: Vec<(Inst, Nature)> = func.body().map(|inst| (inst, target.nature(func, inst))).collect();
        // llc starts from these in the order of a hash table, which decides the order of the late uses.
        let sources = natures.iter().filter(|(_, nature)| *nature == Nature::Divergent);
        let sources = sources.flat_map(|&(inst, _)| flow.exposed_results(inst));
        let sources = table_order::arranged(sources.map(|reg| (table_order::hash(reg.bits()), reg)));
        let users = sources.into_iter().flat_map(|reg| func.users(reg)).map(|user| (user, Nature::Divergent));
        let found = Divergence::new(func, &flow, natures.iter().copied().chain(users));
        let divergent = func.body().filter(|inst| found.items.contains(inst));
        let divergent = divergent.flat_map(|inst| flow.exposed_results(inst)).collect();
        Uniformity { divergent, cycles: found.cycles, left_apart: found.left_apart }
    }

    pub fn is_uniform(&self, reg: Reg) -> bool {
        !self.divergent.contains(&reg)
    }

    /// Debug values count. A phi just outside does not, if it can be reached past the definition.
    pub fn late_uses(&self, func: &Function) -> Vec<LateUse> {
        let mut found = Vec::new();
        if self.left_apart.is_empty() {
            return found;
        }
        let dominators = Dominators::new(func);
        for &cycle in &self.left_apart {
            let exits = self.cycles.exits(func, cycle);
            let precedes_exit = |block: &&Block| exits.iter().any(|&exit| dominators.dominates(**block, exit));
            let insts = self.cycles.blocks(cycle).iter().filter(precedes_exit).flat_map(|&block| func.insts(block));
            for reg in insts.flat_map(|inst| func[inst].defs()).filter(|def| def.is_virt()).map(|def| def.reg()) {
                let outside = func.all_users(reg).filter(|&user| !self.cycles.contains(cycle, func.block_of(user)));
                found.extend(outside.map(|user| LateUse { reg, user, cycle }));
            }
        }
        found
    }
}

struct Registers<'a> {
    func: &'a Function,
    target: &'a dyn Hooks,
}

impl Registers<'_> {
    fn results(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.func[inst].defs().filter(|def| def.is_virt()).map(|def| def.reg())
    }

    fn exposed_results(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.results(inst).filter(|&reg| !self.target.is_scalar(self.func, reg))
    }
}

impl Flow<Block> for Registers<'_> {
    type Item = Inst;

    fn items(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.func.insts(block)
    }

    fn home(&self, inst: Inst) -> Block {
        self.func.block_of(inst)
    }

    fn is_terminator(&self, inst: Inst) -> bool {
        self.func[inst].is_terminator()
    }

    fn users(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.results(inst).flat_map(|reg| self.func.users(reg))
    }

    fn exposed_users(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.exposed_results(inst).flat_map(|reg| self.func.users(reg))
    }

    /// For a generic phi, its own value and undefined ones do not count.
    fn choices(&self, block: Block) -> impl Iterator<Item = Inst> {
        let func = self.func;
        let is_undefined = |reg| {
            func.def_of(reg).is_some_and(|def| [op::G_IMPLICIT_DEF, op::IMPLICIT_DEF].contains(&func[def].opcode()))
        };
        func.phis(block).filter(move |&phi| {
            let counts =
                |&reg: &Reg| func[phi].opcode() == op::PHI || (reg != func[phi].op(0).reg() && !is_undefined(reg));
            let mut values = func[phi].phi_inputs().map(|(_, input, _)| input.reg()).filter(counts);
            values.next().is_some_and(|first| values.any(|other| other != first))
        })
    }
}
