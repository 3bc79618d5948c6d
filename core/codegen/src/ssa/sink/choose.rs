//! Finds the block that an instruction could sink to, and judges whether that pays.

use mir::{Arrange, Block, Function, Inst, Operand, Reg};

use super::{Sinker, pressure};

/// How many further steps down are tried to justify a first.
const LOOK_AHEAD: usize = 128;

#[derive(Clone, Copy)]
pub struct Destination {
    pub block: Block,
    /// Whether only PHIs of the block read the result, so that it belongs on the edge.
    pub is_on_edge: bool,
}

#[derive(PartialEq, Eq)]
enum Uses {
    Below,
    OnEdge,
    InOwnBlock,
    Elsewhere,
}

pub(crate) fn is_steady_use(func: &Function, inst: Inst, operand: Operand) -> bool {
    func.is_constant_phys(operand.reg()) || func.target.is_ignorable_use(func, inst, operand)
}

impl Sinker<'_> {
    /// Where the uses of `reg`, defined in `from`, lie relative to `to`.
    fn uses(&self, reg: Reg, from: Block, to: Block) -> Uses {
        let func = &*self.func;
        let incoming = |at: mir::OpRef| func[at.inst].op(at.index + 1).as_block().filter(|_| func[at.inst].is_phi());
        if func.has_uses(reg) && func.uses(reg).all(|at| func.block_of(at.inst) == to && incoming(at) == Some(from)) {
            return Uses::OnEdge;
        }
        let outlier = func.uses(reg).find_map(|at| match incoming(at) {
            None if func.block_of(at.inst) == from => Some(Uses::InOwnBlock),
            pred => (!self.dominators.dominates(to, pred.unwrap_or(func.block_of(at.inst)))).then_some(Uses::Elsewhere),
        });
        outlier.unwrap_or(Uses::Below)
    }

    /// The successors of `from`, and for the instruction's own block the others that it dominates, coldest first.
    fn options(&self, inst: Inst, from: Block) -> Vec<Block> {
        let (func, succs) = (&*self.func, self.func[from].succs());
        let dominated =
            self.dominators.children(from).iter().filter(|child| func.block_of(inst) == from && !succs.contains(child));
        let mut options: Vec<Block> = succs.iter().chain(dominated).copied().collect();
        let frequencies = self.frequencies.as_ref().filter(|_| options.len() > 1 && !func.optimizes_for_size());
        options.arrange_by_key(|&block| match frequencies {
            Some(frequencies) => frequencies.of(block),
            None => self.cycles.depth(block) as u64,
        });
        options
    }

    pub(super) fn destination(&mut self, inst: Inst, from: Block, depth: usize) -> Option<Destination> {
        let mut chosen: Option<Destination> = None;
        for index in 0..self.func[inst].num_operands() {
            let operand = self.func[inst].op(index);
            if operand.is_phys()
                && !(if operand.is_def() { operand.is_dead() } else { is_steady_use(self.func, inst, operand) })
            {
                return None;
            }
            if !operand.is_virt() || !operand.is_def() {
                continue;
            }
            let options = chosen.map_or_else(|| self.options(inst, from), |chosen| vec![chosen.block]);
            let mut verdicts = options.into_iter().map(|to| (to, self.uses(operand.reg(), from, to)));
            let (block, uses) = verdicts
                .find(|verdict| verdict.1 != Uses::Elsewhere)
                .filter(|verdict| verdict.1 != Uses::InOwnBlock)?;
            if chosen.is_none() && !self.pays(operand.reg(), inst, from, block, depth) {
                return None;
            }
            chosen = Some(Destination {
                block,
                is_on_edge: uses == Uses::OnEdge || chosen.is_some_and(|first| first.is_on_edge),
            });
        }
        let to = chosen.filter(|to| {
            to.block != from && !self.func[to.block].is_landing_pad && !self.func[to.block].is_asm_branch_target
        })?;
        let objection = self.hooks.objection(self.func, inst, to.block, &self.cycles);
        objection
            .inspect(|reason| self.func.declined(&[inst], || format!("is not sunk: {reason}")))
            .is_none()
            .then_some(to)
    }

    fn pays(&mut self, reg: Reg, inst: Inst, from: Block, to: Block, depth: usize) -> bool {
        let func = &*self.func;
        if from == to || depth > LOOK_AHEAD {
            return false;
        }
        let runs_less = !self.post_dominators.dominates(to, from) || self.cycles.depth(from) > self.cycles.depth(to);
        if runs_less || func.users(reg).all(|user| func.block_of(user) != to || func[user].is_phi()) {
            return true;
        }
        if let Some(further) = self.destination(inst, to, depth + 1) {
            return self.pays(reg, inst, to, further.block, depth + 1);
        }
        // Within a cycle a shorter live range is worth having, unless the inputs that now live longer are too many.
        let Some(cycle) = self.cycles.of(from) else { return false };
        self.func[inst].operands().to_vec().into_iter().all(|operand| match operand.reg() {
            reg if reg.is_phys() => operand.is_def() || is_steady_use(self.func, inst, operand),
            reg if reg.is_none() => true,
            reg if operand.is_def() => matches!(self.uses(reg, from, to), Uses::Below | Uses::OnEdge),
            reg => {
                let lives_throughout = self.func.def_of(reg).is_none_or(|def| {
                    let home = self.func.block_of(def);
                    self.cycles.of(home) != Some(cycle)
                        || self.func[def].is_phi() && self.cycles.sole_entry(cycle) == Some(home)
                });
                lives_throughout || self.has_room(reg, to)
            }
        })
    }

    fn has_room(&mut self, reg: Reg, block: Block) -> bool {
        let (func, class) = (&*self.func, self.func.class(reg));
        let peak = self.pressures.entry(block).or_insert_with(|| pressure::peak(func, block));
        func.facts.class_pressure_sets(class).all(|set| {
            let limit = self.orders.pressure_limit(func, set, self.hooks.pressure_limit(func, set));
            peak[set] + i64::from(func.facts.class_weight(class)) < i64::from(limit)
        })
    }
}
