//! `si-opt-vgpr-liverange`: ends a VGPR's life early where only the scalar view of control flow keeps it alive.
//!
//! The wave runs both sides of a divergent `if`, but each lane takes one. So a value that only the `else` side reads is
//! dead in the `then` side, and a value that a waterfall loop reads is dead on its back edge. A PHI says so.
//!
//! ```text
//! flow:                           =>   flow:  %1 = PHI %0, %if, undef %2, %then
//! else:  S_NOP 0, implicit %0          else:  S_NOP 0, implicit %1
//! ```

use codegen::analysis::{Dominators, Loops};
use codegen::liveness::{LIVE_VARIABLES, LiveVariables, MACHINE_LOOPS};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-opt-vgpr-liverange",
    title: "SI Optimize VGPR LiveRange",
    sentence: "Adds PHIs that free a VGPR on the side of a divergent branch that does not read it.",
    group: Group::RegAlloc,
    optional: true,
    needs: Properties::SSA,
    clears: Properties::NO_PHIS,
    requires: &[&LIVE_VARIABLES, &MACHINE_LOOPS],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &MACHINE_LOOPS]),
    without_blocks: WithoutBlocks::Crashes,
    run,
    ..Pass::BASE
};

type Ordered<T> = IndexSet<T, FxBuildHasher>;

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (loops, mut dominators) = (cx.take::<Loops>()?, None);
    let variables = cx.require::<LiveVariables>()?;
    for branch in func.blocks().flat_map(|block| func.terminators(block)).collect::<Vec<_>>() {
        if func[branch].opcode() == op::SI_WATERFALL_LOOP {
            shorten_in_waterfall(func, variables, branch);
        } else if let Some(diamond) = Diamond::of(func, branch, &mut dominators) {
            for reg in diamond.candidates(func, variables, &loops) {
                diamond.shorten(func, variables, reg);
            }
        }
    }
    cx.put(loops);
    Ok(())
}

fn reads_vector(func: &Function, operand: Operand) -> bool {
    operand.is_use() && operand.is_virt() && operand.reads() && func.is_vector(operand.reg())
}

/// Gives the uses of `reg` that pass `moves` a new register, defined in `block` by a PHI that has the value of `reg`
/// only from the predecessors that `carry` it.
fn reroute(
    func: &mut Function,
    reg: Reg,
    block: Block,
    carry: impl Fn(Block) -> bool,
    moves: impl Fn(&Function, Inst) -> bool,
) -> Reg {
    let (new, undefined) = (func.new_reg(func.class(reg)), func.new_reg(func.class(reg)));
    let moved: Vec<OpRef> = func.all_uses(reg).filter(|at| moves(func, at.inst)).collect();
    moved.iter().for_each(|&at| func.set_reg(at, new));
    let phi = func[block].preds().iter().fold(build(op::PHI).def(new), |phi, &pred| {
        if carry(pred) { phi.reg(reg) } else { phi.reg_with(undefined, RegFlags::UNDEF) }.block(pred)
    });
    let phi = func.emit(func.after_phis(block), func.def_of(reg).into_iter().fold(phi, NewInst::because_of));
    func.did(&[phi], || {
        "no lane that comes along the other edge reads this value, so its register is free there".into()
    });
    new
}

/// A divergent `if` with an `else`.
struct Diamond {
    head: Block,
    /// Where the wave turns from the `then` side to the `else` side.
    flow: Block,
    end: Block,
    then_side: Ordered<Block>,
    else_side: Ordered<Block>,
}

impl Diamond {
    fn of(func: &Function, branch: Inst, dominators: &mut Option<Dominators>) -> Option<Diamond> {
        let target = |inst: Inst, opcode| func[inst].op(2).as_block().filter(|_| func[inst].opcode() == opcode);
        let (head, flow) = (func.block_of(branch), target(branch, op::SI_IF)?);
        let end = func.terminators(flow).find_map(|inst| target(inst, op::SI_ELSE))?;
        let dominators = dominators.get_or_insert_with(|| Dominators::new(func));
        (dominators.dominates(head, flow) && dominators.dominates(flow, end)).then_some(())?;
        let (mut then_side, mut pending) = (Ordered::default(), vec![head]);
        while let Some(block) = pending.pop() {
            pending.extend(func[block].succs().iter().filter(|&&succ| succ != flow && then_side.insert(succ)));
        }
        let (mut else_side, mut next, mut done) = (Ordered::default(), Some(end), 0);
        while let Some(block) = next {
            else_side.extend(func[block].preds().iter().filter(|&&pred| pred != flow));
            (next, done) = (else_side.get_index(done).copied(), done + 1);
        }
        Some(Diamond { head, flow, end, then_side, else_side })
    }

    /// The vector registers from above the `if`, and from its own loop, whose lives end in the `else` side.
    fn candidates(&self, func: &Function, variables: &LiveVariables, loops: &Loops) -> Ordered<Reg> {
        let inside = self
            .else_side
            .iter()
            .flat_map(|&block| func.all_insts(block).without_debug())
            .flat_map(|inst| func[inst].uses());
        let merged = func.phis(self.end).flat_map(|phi| func[phi].phi_inputs()).filter(|input| input.2 != self.flow);
        let read = inside.chain(merged.map(|input| input.1)).filter(|&operand| reads_vector(func, operand));
        let ends_inside = |&reg: &Reg| {
            let home = func.def_of(reg).map(|def| func.block_of(def));
            home.is_some_and(|home| {
                (home == self.head || variables[reg].through.contains(self.head))
                    && loops.of(home) == loops.of(self.head)
            }) && !variables.is_live_in(func, reg, self.end)
        };
        let mut regs: Ordered<Reg> = read.map(|operand| operand.reg()).filter(ends_inside).collect();
        // llc's set keeps the order of insertion only while it is small.
        if regs.len() > 8 {
            regs.sort_unstable();
        }
        regs.retain(|&reg| !func.uses(reg).any(|at| func[at].reads() && self.is_reached_through_then(func, at)));
        regs
    }

    fn is_reached_through_then(&self, func: &Function, at: OpRef) -> bool {
        let source = func[at.inst].op(at.index + 1).as_block().filter(|_| func[at.inst].is_phi());
        match func.block_of(at.inst) {
            block if block == self.flow => source != Some(self.head),
            block => block == self.end && source.is_none_or(|source| source == self.flow),
        }
    }

    fn shorten(&self, func: &mut Function, variables: &mut LiveVariables, reg: Reg) {
        let moves = |func: &Function, inst: Inst| match func.block_of(inst) {
            block if block == self.end => func[inst].is_phi(),
            block => self.else_side.contains(&block),
        };
        let new = reroute(func, reg, self.flow, |pred| pred == self.head, moves);
        variables[reg].through.remove(self.flow);
        for &block in &self.else_side {
            if variables[reg].through.remove(block) {
                variables[new].through.insert(block);
            }
        }
        let is_inside = |&kill: &Inst| self.else_side.contains(&func.block_of(kill));
        (variables[new].kills, variables[reg].kills) =
            std::mem::take(&mut variables[reg].kills).into_iter().partition(is_inside);
        self.recompute_then_side(func, variables, reg);
    }

    fn recompute_then_side(&self, func: &mut Function, variables: &mut LiveVariables, reg: Reg) {
        self.then_side.iter().for_each(|&block| _ = variables[reg].through.remove(block));
        let uses: Vec<OpRef> = func.uses(reg).filter(|at| self.then_side.contains(&func.block_of(at.inst))).collect();
        let (merged, plain): (Vec<OpRef>, Vec<OpRef>) = uses.into_iter().partition(|at| func[at.inst].is_phi());
        for &block in &self.then_side {
            if plain.iter().any(|at| func.block_of(at.inst) == block) {
                let last = func.insts(block).rfind(|&inst| plain.iter().any(|at| at.inst == inst));
                last.into_iter().for_each(|last| variables.add_use(func, reg, last));
            }
            if merged.iter().any(|&at| func[at].reads() && func[at.inst].op(at.index + 1).as_block() == Some(block)) {
                variables[reg].keep_alive(func, func.def_of(reg).map(|def| func.block_of(def)), &[block]);
            }
        }
        for &kill in &variables[reg].kills {
            if self.then_side.contains(&func.block_of(kill)) {
                func.mark_killed(kill, reg, false);
            }
        }
    }
}

fn shorten_in_waterfall(func: &mut Function, variables: &mut LiveVariables, branch: Inst) -> Option<()> {
    let (header, latch) = (func[branch].op(0).as_block()?, func.block_of(branch));
    let (mut blocks, mut block) = (Ordered::default(), header);
    while blocks.insert(block) && block != latch {
        let &[next] = func[block].succs() else { return None };
        (func[block].preds().len() == 1 + usize::from(block == header)).then_some(())?;
        block = next;
    }
    let insts: Vec<Inst> = blocks.iter().flat_map(|&block| func.insts(block).without_debug()).collect();
    let ends_inside = |&reg: &Reg| {
        func.def_of(reg).is_some_and(|def| !blocks.contains(&func.block_of(def)))
            && func[latch].succs().iter().all(|succ| blocks.contains(succ) || !variables.is_live_in(func, reg, *succ))
    };
    let read = insts.iter().flat_map(|&inst| func[inst].uses()).filter(|&operand| reads_vector(func, operand));
    for reg in read.map(|operand| operand.reg()).filter(ends_inside).collect::<Ordered<Reg>>() {
        let new = reroute(
            func,
            reg,
            header,
            |pred| !blocks.contains(&pred),
            |func, inst| blocks.contains(&func.block_of(inst)),
        );
        let last = insts.iter().copied().rfind(|&inst| func[inst].reads_reg(new))?;
        func.mark_killed(last, new, false);
        variables[new].kills.push(last);
        blocks.iter().for_each(|&block| _ = variables[reg].through.remove(block));
        variables[new].through.extend(blocks.iter().copied().take_while(|&block| block != func.block_of(last)).skip(1));
    }
    Some(())
}
