//! Which registers of MIR in SSA form hold the same value in all lanes of a wave.

use mir::{Block, Function, Inst, Reg, op};
use rustc_hash::FxHashSet;
pub use support::graph::divergence::Nature;
use support::graph::divergence::{Divergence, Flow};

pub trait Hooks {
    fn nature(&self, func: &Function, inst: Inst) -> Nature;

    /// Whether its bank or class holds one value for the whole wave, whatever is written to it.
    fn is_scalar(&self, func: &Function, reg: Reg) -> bool;
}

/// Registers that are made later count as uniform.
pub struct Uniformity(FxHashSet<Reg>);

impl Uniformity {
    pub fn new(func: &Function, target: &dyn Hooks) -> Uniformity {
        let flow = Registers { func, target };
        let found = Divergence::new(func, &flow, func.body().map(|inst| (inst, target.nature(func, inst))));
        let divergent = func.body().filter(|inst| found.items.contains(inst));
        Uniformity(divergent.flat_map(|inst| flow.exposed_results(inst)).collect())
    }

    pub fn is_uniform(&self, reg: Reg) -> bool {
        !self.0.contains(&reg)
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
