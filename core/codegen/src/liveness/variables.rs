//! Live variables: for each virtual register in SSA form, the blocks that it lives through and where it ends.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Arrange, Block, Error, Function, Inst, Operand, Reg, RegFlags, Result};
use smallvec::SmallVec;

use super::phys_flags::PhysFlags;

#[derive(Clone, Default)]
pub struct VarInfo {
    /// The blocks that it is live into and out of, and not defined in.
    pub through: EntitySet<Block>,
    /// The last use in each block where it ends, or its definition if nothing reads it.
    pub kills: SmallVec<[Inst; 2]>,
}

impl VarInfo {
    pub fn kill_in(&self, func: &Function, block: Block) -> Option<Inst> {
        self.kills.iter().copied().find(|&kill| func[kill].parent() == Some(block))
    }

    /// Returns whether `inst` was listed. Its flags stay.
    pub(crate) fn remove_kill(&mut self, inst: Inst) -> bool {
        self.kills.iter().position(|&kill| kill == inst).map(|at| self.kills.remove(at)).is_some()
    }

    /// Makes the register live out of each of `blocks`, and all the way there from `home`, where it is defined.
    pub fn keep_alive(&mut self, func: &Function, home: Option<Block>, blocks: &[Block]) {
        let mut pending: SmallVec<[Block; 16]> = blocks.into();
        while let Some(block) = pending.pop() {
            self.kill_in(func, block).map(|kill| self.remove_kill(kill));
            if Some(block) != home && self.through.insert(block) {
                pending.extend_from_slice(func[block].preds());
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct LiveVariables(SecondaryMap<Reg, VarInfo>);

impl Index<Reg> for LiveVariables {
    type Output = VarInfo;
    fn index(&self, reg: Reg) -> &VarInfo {
        &self.0[reg]
    }
}

impl IndexMut<Reg> for LiveVariables {
    fn index_mut(&mut self, reg: Reg) -> &mut VarInfo {
        &mut self.0[reg]
    }
}

fn home_of(func: &Function, reg: Reg) -> Option<Block> {
    func.def_of(reg).map(|def| func.block_of(def))
}

impl LiveVariables {
    /// Also sets the kill and dead flags anew, those of unreserved physical registers too.
    pub fn new(func: &mut Function) -> Result<LiveVariables> {
        if !func.is_ssa() {
            let error = Error::crash(format!("livevars cannot run on '{}': it is not in SSA form", func.name));
            return Err(error);
        }
        let mut phi_sources = SecondaryMap::<Block, Vec<Reg>>::new();
        for (_, input, source) in
            func.blocks().flat_map(|block| func.phis(block)).flat_map(|phi| func[phi].phi_inputs())
        {
            phi_sources[source].extend((input.is_virt() && input.reads()).then_some(input.reg()));
        }
        let mut variables = LiveVariables(SecondaryMap::with_capacity(func.num_virt_regs()));
        for block in func.pre_order() {
            let mut phys = PhysFlags::default();
            for inst in func.insts(block).without_debug().collect::<Vec<_>>() {
                variables.visit(func, inst, &mut phys);
            }
            phi_sources[block].iter().for_each(|&reg| variables[reg].keep_alive(func, home_of(func, reg), &[block]));
            phys.leave_block(func, block);
        }
        for reg in func.virt_regs() {
            for &kill in &variables[reg].kills {
                _ = if Some(kill) == func.def_of(reg) {
                    func.mark_dead(kill, reg, false)
                } else {
                    func.mark_killed(kill, reg, false)
                };
            }
        }
        Ok(variables)
    }

    fn visit(&mut self, func: &mut Function, inst: Inst, phys: &mut PhysFlags) {
        let count = if func[inst].is_phi() { 1 } else { func[inst].num_operands() };
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for at in (0..count).map(|index| inst.op(index)) {
            let operand = func[at];
            if operand.as_reg_mask().is_some() || (operand.reg().is_some() && !func.is_reserved(operand.reg())) {
                func.set_flag(at, RegFlags::KILL | RegFlags::DEAD.when(operand.is_phys()), false);
                operands.push(operand);
            }
        }
        for operand in operands.iter().filter(|operand| operand.is_virt() && operand.is_use() && operand.reads()) {
            self.add_use(func, operand.reg(), inst);
        }
        for def in operands.iter().filter(|operand| operand.is_virt() && operand.is_def()) {
            if self[def.reg()].through.is_empty() {
                self[def.reg()].kills.push(inst);
            }
        }
        phys.visit(func, inst, &operands);
    }

    /// Records a use that comes after all those recorded in its block.
    pub fn add_use(&mut self, func: &Function, reg: Reg, inst: Inst) {
        let (info, block, home) = (&mut self.0[reg], func.block_of(inst), home_of(func, reg));
        if let Some(last) = info.kills.last_mut().filter(|last| func[**last].parent() == Some(block)) {
            *last = inst;
        } else if home != Some(block) {
            info.kills.extend((!info.through.contains(block)).then_some(inst));
            info.keep_alive(func, home, func[block].preds());
        }
    }

    /// Works out anew, flags included, a register that has one definition.
    pub fn recompute(&mut self, func: &mut Function, reg: Reg) {
        let Some(def) = func.def_of(reg) else { return };
        let (home, mut info) = (func.block_of(def), VarInfo::default());
        func.clear_kills(reg);
        let (mut use_blocks, mut pending) = (Vec::new(), Vec::new());
        for at in func.uses(reg).filter(|&at| func[at].reads()) {
            let block = func.block_of(at.inst);
            use_blocks.push(block);
            if func[at.inst].is_phi() {
                pending.extend(func[at.inst].op(at.index + 1).as_block());
            } else if block != home {
                pending.extend(func[block].preds());
            }
        }
        func.set_flag_where(def, RegFlags::DEAD, use_blocks.is_empty(), |operand| {
            operand.is_def() && operand.reg() == reg
        });
        info.kills.extend(use_blocks.is_empty().then_some(def));
        let mut leaves_home = false;
        while let Some(block) = pending.pop() {
            leaves_home |= block == home;
            if block != home && info.through.insert(block) {
                pending.extend(func[block].preds());
            }
        }
        use_blocks.arrange_by_key(|&block| func[block].number());
        use_blocks.dedup();
        use_blocks.retain(|&block| !(info.through.contains(block) || (block == home && leaves_home)));
        for block in use_blocks {
            let last =
                func.insts_from(func.after_phis(block)).without_debug().rfind(|&inst| func[inst].reads_virt(reg));
            if let Some(last) = last {
                func.mark_killed(last, reg, false);
                info.kills.push(last);
            }
        }
        self[reg] = info;
    }

    pub fn is_live_in(&self, func: &Function, reg: Reg, block: Block) -> bool {
        self[reg].through.contains(block)
            || (self[reg].kill_in(func, block).is_some() && home_of(func, reg) != Some(block))
    }

    /// Uses by the successors' PHIs do not count.
    pub fn is_live_out(&self, func: &Function, reg: Reg, block: Block) -> bool {
        func[block]
            .succs()
            .iter()
            .any(|&succ| self[reg].through.contains(succ) || self[reg].kill_in(func, succ).is_some())
    }

    /// Flags and records `inst` as the last use of `reg`.
    pub fn add_kill(&mut self, func: &mut Function, reg: Reg, inst: Inst) {
        if func.mark_killed(inst, reg, false) {
            self[reg].kills.push(inst);
        }
    }

    /// Flags and records the definition of `reg` by `inst` as unread.
    pub(crate) fn add_dead(&mut self, func: &mut Function, reg: Reg, inst: Inst) {
        if func.mark_dead(inst, reg, false) {
            self[reg].kills.push(inst);
        }
    }

    /// Undoes [`add_kill`](Self::add_kill). Returns whether `inst` was recorded.
    pub(crate) fn remove_kill(&mut self, func: &mut Function, reg: Reg, inst: Inst) -> bool {
        let was_recorded = self[reg].remove_kill(inst);
        if let Some(index) =
            func[inst].find(|operand| operand.is_kill() && operand.reg() == reg).filter(|_| was_recorded)
        {
            func.set_kill(inst.op(index), false);
        }
        was_recorded
    }

    /// Records `new` in place of `old`. The flags stay.
    pub(crate) fn replace_kill(&mut self, reg: Reg, old: Inst, new: Inst) {
        if reg.is_virt() {
            self[reg].kills.iter_mut().filter(|kill| **kill == old).for_each(|kill| *kill = new);
        }
    }

    /// Adds a block that was put on an edge into `succ`, whose PHIs name it already.
    pub fn add_block_on_edge(&mut self, func: &Function, block: Block, succ: Block) {
        for reg in func.virt_regs() {
            if self.is_live_in(func, reg, succ) {
                self[reg].through.insert(block);
            }
        }
        for (_, input, _) in func.phis(succ).flat_map(|phi| func[phi].phi_inputs()).filter(|input| input.2 == block) {
            if input.is_virt() && input.reads() {
                self[input.reg()].through.insert(block);
            }
        }
    }
}
