//! Rules for liveness as the flags tell it: nothing is read before it is defined or after it is killed, on any path.

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Arrange, Block, Function, Inst, OpRef, Operand, Reg, RegFlags, RegMask, RegSet};
use rustc_hash::FxHashSet;

use super::{Reports, Verifier};

/// What a walk through each block finds out.
pub struct Flow {
    /// Saved for the caller without being touched, so live everywhere.
    pristine: RegSet,
    /// The live physical registers, each with all its parts.
    phys: RegSet,
    /// The virtual registers that this block has defined and that are live, by the block that it was.
    virt: SecondaryMap<Reg, Option<Block>>,
    defined_here: Vec<Reg>,
    /// What the current instruction or bundle does, which takes effect after it.
    killed: Vec<Reg>,
    dead: Vec<Reg>,
    defined: Vec<Reg>,
    masks: Vec<RegMask>,
    /// Virtual registers with a kill flag in a block.
    killed_in: FxHashSet<(Block, Reg)>,
    /// Virtual registers that a block defines and leaves live, and those live physical ones that a successor asks for.
    leaves: FxHashSet<(Block, Reg)>,
    /// Reads of a virtual register that must come from outside their block.
    exposed: Vec<(Reg, Inst)>,
}

impl Flow {
    pub fn new(func: &Function) -> Flow {
        Flow {
            pristine: func.pristine_regs().iter().flat_map(|reg| func.facts.sub_regs_and_self(reg)).collect(),
            phys: RegSet::new(),
            virt: SecondaryMap::new(),
            defined_here: Vec::new(),
            killed: Vec::new(),
            dead: Vec::new(),
            defined: Vec::new(),
            masks: Vec::new(),
            killed_in: FxHashSet::default(),
            leaves: FxHashSet::default(),
            exposed: Vec::new(),
        }
    }

    pub fn enter(&mut self, func: &Function, block: Block) {
        self.phys.clear();
        self.phys.union_with(&self.pristine);
        if func.tracks_liveness() {
            let live_ins = func[block].live_ins.iter().filter(|live_in| live_in.reg.is_phys());
            self.phys.extend(live_ins.flat_map(|live_in| func.facts.sub_regs_and_self(live_in.reg)));
        }
    }

    pub fn clobber(&mut self, mask: RegMask) {
        self.masks.push(mask);
    }

    /// Moves past an instruction or bundle.
    pub fn step(&mut self, block: Block) {
        self.killed_in.extend(self.killed.iter().filter(|reg| reg.is_virt()).map(|&reg| (block, reg)));
        for mask in self.masks.drain(..) {
            self.dead.extend(self.phys.iter().filter(|&reg| mask.clobbers(reg)));
        }
        for reg in self.killed.drain(..).chain(self.dead.drain(..)) {
            if reg.is_virt() { self.virt[reg] = None } else { _ = self.phys.remove(reg) }
        }
        for reg in self.defined.drain(..) {
            if reg.is_virt() {
                self.virt[reg] = Some(block);
                self.defined_here.push(reg);
            } else {
                self.phys.insert(reg);
            }
        }
    }

    pub fn leave(&mut self, func: &Function, block: Block) {
        self.leaves
            .extend(self.defined_here.drain(..).filter(|&reg| self.virt[reg] == Some(block)).map(|reg| (block, reg)));
        for &succ in func[block].succs() {
            let live_ins = func[succ].live_ins.iter().map(|live_in| live_in.reg).filter(|&reg| stands_alone(func, reg));
            let phi_inputs =
                func.phis(succ).flat_map(|phi| func[phi].uses()).filter(|input| input.is_phys()).map(Operand::reg);
            self.leaves
                .extend(live_ins.chain(phi_inputs).filter(|&reg| self.phys.contains(reg)).map(|reg| (block, reg)));
        }
    }
}

/// A register such as a condition code, whose liveness across blocks can be checked by its name alone.
fn stands_alone(func: &Function, reg: Reg) -> bool {
    reg.is_phys() && !func.is_allocatable(reg) && !func.is_reserved(reg) && func.facts.aliases(reg).next().is_none()
}

fn add_with_parts(list: &mut Vec<Reg>, func: &Function, reg: Reg) {
    if reg.is_virt() { list.push(reg) } else { list.extend(func.facts.sub_regs_and_self(reg)) }
}

impl Verifier<'_> {
    pub(super) fn liveness(&mut self, at: OpRef) {
        let (func, operand) = (self.func, self.func[at]);
        let reg = operand.reg();
        self.has_interval(at);
        if operand.reads() {
            if operand.is_kill() {
                add_with_parts(&mut self.flow.killed, func, reg);
                let is_unknown = |variables: &crate::liveness::LiveVariables| !variables[reg].kills.contains(&at.inst);
                if reg.is_virt() && !func[at.inst].is_inside_bundle() && self.variables.is_some_and(is_unknown) {
                    self.at_operand(at, "Kill missing from LiveVariables");
                }
            }
            self.read_in_intervals(at);
            if reg.is_virt() { self.virtual_read(at) } else { self.physical_read(at) }
        }
        if operand.is_def() {
            add_with_parts(if operand.is_dead() { &mut self.flow.dead } else { &mut self.flow.defined }, func, reg);
            if func.is_ssa() && reg.is_virt() && func.defs(reg).nth(1).is_some() {
                self.at_operand(at, "Multiple virtual register defs in SSA form");
            }
            self.def_in_intervals(at);
        }
    }

    /// One live part is enough. So is an implicit operand that covers the register, which is then checked in its place.
    fn physical_read(&mut self, at: OpRef) {
        let (func, facts, reg) = (self.func, self.func.facts, self.func[at].reg());
        let covers = |other: &Operand| {
            other.is_implicit()
                && other.is_phys()
                && other.reg() != reg
                && facts.units(reg).all(|unit| facts.units(other.reg()).any(|theirs| theirs == unit))
        };
        if !func.is_reserved(reg)
            && !facts.sub_regs_and_self(reg).any(|part| self.flow.phys.contains(part))
            && !func[at.inst].after_defs().iter().any(covers)
        {
            let name = func.show_reg(reg);
            self.at_operand(at, Reports::UNDEFINED_PHYSICAL).explanation =
                Some(format!("{name} is neither in the block's liveins nor defined before this"));
        }
    }

    fn virtual_read(&mut self, at: OpRef) {
        let (func, reg, block) = (self.func, self.func[at].reg(), self.func.block_of(at.inst));
        if self.flow.virt[reg] == Some(block) {
            return;
        }
        let is_possible = self.first_at(
            at,
            [
                (!func.has_defs(reg), "Reading virtual register without a def"),
                (self.flow.killed_in.contains(&(block, reg)), "Using a killed virtual register"),
            ],
        );
        if is_possible && !func[at.inst].is_phi() {
            self.flow.exposed.push((reg, at.inst));
        }
    }

    pub(super) fn phis(&mut self) {
        let func = self.func;
        if func.blocks().all(|block| func.phis(block).next().is_none()) {
            return;
        }
        // 0 for a block that cannot be reached.
        let mut order = SecondaryMap::<Block, usize>::new();
        func.reverse_post_order().into_iter().zip(1..).for_each(|(block, place)| order[block] = place);
        for phi in func.blocks().flat_map(|block| func.phis(block)) {
            self.phi(phi, &order);
        }
    }

    fn phi(&mut self, phi: Inst, order: &SecondaryMap<Block, usize>) {
        let (func, data, block) = (self.func, &self.func[phi], self.func.block_of(phi));
        let odd_flags = RegFlags::IMPLICIT | RegFlags::INTERNAL | RegFlags::EARLY_CLOBBER | RegFlags::DEBUG;
        let has_odd_flag = |index: usize| {
            (data.op(index).is_tied() || data.op(index).flags().intersects(odd_flags), "Unexpected flag on PHI operand")
        };
        if !self.first_at(phi.op(0), [(!data.op(0).is_def(), "Expected first PHI operand to be a register def")]) {
            return;
        }
        self.first_at(phi.op(0), [has_odd_flag(0)]);
        self.first_at(phi.op(0), [(!data.op(0).is_virt(), "Expected first PHI operand to be a virtual register")]);
        let mut sources = FxHashSet::default();
        for index in (1..data.num_operands()).step_by(2) {
            let (input, source) = (data.op(index), data.op(index + 1).as_block());
            if !self.first_at(phi.op(index), [(!input.is_reg(), "Expected PHI operand to be a register")]) {
                continue;
            }
            self.first_at(phi.op(index), [has_odd_flag(index)]);
            let Some(source) = source.filter(|&source| func.has_edge(source, block)) else {
                let message = if source.is_none() {
                    "Expected PHI operand to be a basic block"
                } else {
                    "PHI input is not a predecessor block"
                };
                self.at_operand(phi.op(index + 1), message);
                continue;
            };
            sources.insert(source);
            if order[source] != 0 && !input.is_undef() && !self.reaches_end(input.reg(), source, order) {
                self.at_operand(phi.op(index), "PHI operand is not live-out from predecessor");
            }
        }
        for &pred in func[block].preds().iter().filter(|pred| order[block] != 0 && !sources.contains(pred)) {
            self.at_inst(phi, "Missing PHI operand")
                .explain(format_args!("{} is a predecessor according to the CFG.", func.show_block(pred)));
        }
    }

    /// Whether some path brings `reg` to the end of `block`. As in llc, a path may take a back edge only as its first.
    fn reaches_end(&self, reg: Reg, block: Block, order: &SecondaryMap<Block, usize>) -> bool {
        let Flow { leaves, killed_in, .. } = &self.flow;
        let is_left = leaves.contains(&(block, reg));
        if is_left || !reg.is_virt() {
            return is_left;
        }
        let (mut pending, mut seen) = (vec![block], EntitySet::new());
        while let Some(block) = pending.pop() {
            for &pred in
                self.func[block].preds().iter().filter(|&&pred| order[pred] != 0 && !killed_in.contains(&(block, reg)))
            {
                if leaves.contains(&(pred, reg)) {
                    return true;
                }
                if order[pred] < order[block] && seen.insert(pred) {
                    pending.push(pred);
                }
            }
        }
        false
    }

    /// Follows each read backwards to its definitions. No block on the way may kill it, and none may be the entry.
    pub(super) fn virtual_flow(&mut self) {
        let func = self.func;
        // Each need of a register at the end of a block, with the instruction that has it.
        let mut needs: Vec<(Reg, Block, Inst)> = Vec::new();
        let mut exposed = std::mem::take(&mut self.flow.exposed);
        exposed.arrange_by_key(|&(reg, _)| reg);
        exposed.dedup_by_key(|&mut (reg, inst)| (reg, func.block_of(inst)));
        for (reg, inst) in exposed {
            needs.extend(func[func.block_of(inst)].preds().iter().map(|&pred| (reg, pred, inst)));
        }
        for phi in func.blocks().flat_map(|block| func.phis(block)) {
            let inputs = func[phi].phi_inputs().filter(|(_, input, _)| input.is_virt() && input.reads());
            needs.extend(inputs.map(|(_, input, source)| (input.reg(), source, phi)));
        }
        needs.arrange_by_key(|&(reg, ..)| reg);

        let (mut killed, mut undefined, mut passes) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut last_needed = SecondaryMap::<Block, Reg>::new();
        needs.reverse();
        while let Some((reg, block, inst)) = needs.pop() {
            if std::mem::replace(&mut last_needed[block], reg) == reg || self.flow.leaves.contains(&(block, reg)) {
                continue;
            }
            killed.extend(self.flow.killed_in.contains(&(block, reg)).then_some((block, reg, inst)));
            undefined.extend((block == func.entry()).then_some((reg, inst)));
            passes.extend(self.variables.map(|_| (block, reg)));
            needs.extend(func[block].preds().iter().map(|&pred| (reg, pred, inst)));
        }
        killed.arrange_by_key(|&(block, ..)| func[block].number());
        for (block, reg, inst) in killed {
            self.in_block(block, "Virtual register killed in block, but needed live out.")
                .explain(format_args!("Virtual register {} is used after the block.", func.show_reg(reg)))
                .shown_by(Some(inst));
        }
        for (reg, inst) in undefined {
            self.in_function("Virtual register defs don't dominate all uses.")
                .field("v. register", func.show_reg(reg))
                .shown_by(Some(inst));
        }
        self.live_variables(passes);
    }

    /// `passes` holds each register with each block that it must be live through.
    fn live_variables(&mut self, mut passes: FxHashSet<(Block, Reg)>) {
        let (func, Some(variables)) = (self.func, self.variables) else { return };
        let recorded = func.virt_regs().flat_map(|reg| variables[reg].through.iter().map(move |block| (block, reg)));
        let mut faults: Vec<_> = recorded
            .filter(|pair| !func[pair.0].is_erased() && !passes.remove(pair))
            .map(|pair| (pair, false))
            .collect();
        faults.extend(passes.into_iter().map(|pair| (pair, true)));
        faults.arrange_by_key(|&((block, reg), _)| (reg, func[block].number()));
        for ((block, reg), is_missing) in faults {
            let (message, need) = match is_missing {
                true => ("LiveVariables: Block missing from AliveBlocks", "must be"),
                false => ("LiveVariables: Block should not be in AliveBlocks", "is not needed"),
            };
            self.in_block(block, message)
                .explain(format_args!("Virtual register {} {need} live through the block.", func.show_reg(reg)));
        }
    }

    pub(super) fn unaliased_live_ins(&mut self) {
        let func = self.func;
        for block in func.blocks().filter(|_| func.tracks_liveness()) {
            for reg in func[block].live_ins.iter().map(|live_in| live_in.reg).filter(|&reg| stands_alone(func, reg)) {
                for &pred in func[block].preds() {
                    if !self.flow.leaves.contains(&(pred, reg)) {
                        let name = func.facts.reg_name(reg).to_ascii_uppercase();
                        self.in_block(block, "Live in register not found to be live out from predecessor.")
                            .explain(format_args!("{name} not found to be live out from {}", func.show_block(pred)));
                    }
                }
            }
        }
    }
}
