//! Rewrites branches whose targets lie beyond the reach of their 16-bit offsets.
//!
//! ```text
//! S_CBRANCH_SCC1 %bb.9    =>    S_CBRANCH_SCC0 %bb.1
//!                               $sgpr0_sgpr1 = S_GETPC_B64; S_ADD_U32 ...; S_ADDC_U32 ...
//!                               S_SETPC_B64 $sgpr0_sgpr1
//! ```

use codegen::analysis::{LiveUnits, add_computed_live_ins};
use cranelift_entity::SecondaryMap;
use mir::Symbol;
use mir::target::Exit;

use super::alu_waits::drain;
use crate::frame::park_in_lanes;
use crate::prelude::*;
use amdgpu::info::{DistancePart, FarBranch};
use amdgpu::inst::DepCounter;

pub const OFFSET_BITS: Flag<u32> =
    Flag::count("amdgpu-s-branch-bits", 16, "The width of a branch's offset, to make far branches easy to test.");

/// The width of a branch's signed offset, which counts dwords from the next instruction.
pub fn offset_bits(func: &Function) -> u32 {
    func.options.get(OFFSET_BITS).clamp(1, 32)
}

pub static PASS: Pass = Pass {
    name: "branch-relaxation",
    title: "Branch relaxation pass",
    sentence: "Turns a branch whose target is too far away into a jump through the program counter.",
    group: Group::Late,
    flags: &[OFFSET_BITS.spec],
    run,
    ..Pass::BASE
};

/// The target flag of a symbol that stands for a distance, or half of one. MIR has no name for it.
const FAR_BRANCH_OFFSET: u16 = 8;

const BORROWED_PAIR: Reg = reg::SGPR0_SGPR1;

/// How many far branches of each kind the module has so far, which numbers their labels.
#[derive(Default)]
struct Labels {
    through_sgprs: u32,
    direct: u32,
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    func.renumber_blocks();
    let bits = offset_bits(func);
    let rewrites_left = 16 * func.num_blocks();
    let mut layout = Layout {
        func,
        bits,
        rewrites_left,
        starts: SecondaryMap::new(),
        sizes: SecondaryMap::new(),
        labels: cx.get_or_default(),
    };
    layout.func.block_list().into_iter().for_each(|block| layout.measure(block));
    loop {
        layout.place(layout.func.entry(), None);
        let (mut next, mut changed) = (Some(layout.func.entry()), false);
        while let Some(block) = next {
            changed |= layout.relax(block)?;
            next = layout.func.next_block(block);
        }
        if !changed {
            return Ok(());
        }
    }
}

/// Within a round only the blocks next to a change are placed anew. llc does the same, so this decides what is relaxed.
struct Layout<'a> {
    func: &'a mut Function,
    bits: u32,
    rewrites_left: usize,
    starts: SecondaryMap<Block, u64>,
    sizes: SecondaryMap<Block, u64>,
    labels: &'a mut Labels,
}

impl Layout<'_> {
    fn bytes(&self, insts: impl Iterator<Item = Inst>) -> u64 {
        insts.map(|inst| u64::from(self.func.code_size(inst))).sum()
    }

    fn measure(&mut self, block: Block) {
        self.sizes[block] = self.bytes(self.func.insts(block));
    }

    /// Places the blocks after `block`, up to and with `last`.
    fn place(&mut self, mut block: Block, last: Option<Block>) {
        while let Some(next) = self.func.next_block(block).filter(|_| Some(block) != last) {
            let align = 1u64 << self.func[next].log_align.min(32);
            // The function's own address may be aligned less well, which can take more padding.
            self.starts[next] = (self.starts[block] + self.sizes[block]).next_multiple_of(align)
                + align.saturating_sub(self.func.align);
            block = next;
        }
    }

    fn reaches(&self, branch: Inst, target: Block) -> bool {
        let block = self.func.block_of(branch);
        let address = self.starts[block] + self.sizes[block].saturating_sub(self.bytes(self.func.insts_from(branch)));
        let words = (self.starts[target] as i64 - address as i64) / 4 - 1;
        (-1 << (self.bits - 1)..1 << (self.bits - 1)).contains(&words)
    }

    fn distant_target(&self, branch: Inst) -> Option<Block> {
        self.func[branch].op(0).as_block().filter(|&target| !self.reaches(branch, target))
    }

    fn relax(&mut self, block: Block) -> Result<bool> {
        let mut changed = false;
        if let Some(jump) = self.func.last_non_debug(block).filter(|&last| self.func[last].is_unconditional_branch())
            && let Some(target) = self.distant_target(jump)
        {
            self.jump_far(jump, target)?;
            changed = true;
        }
        let distant = |layout: &Self| {
            let mut conditional =
                layout.func.terminators(block).filter(|&inst| layout.func[inst].is_conditional_branch());
            conditional.find_map(|branch| Some((branch, layout.distant_target(branch)?)))
        };
        while let Some((branch, target)) = distant(self) {
            // With too few bits a branch cannot even skip a jump, and rewriting would never end.
            self.rewrites_left = self.rewrites_left.checked_sub(1).ok_or_else(|| stuck(branch))?;
            match self.func.next(branch).filter(|&next| self.func[next].is_conditional_branch()) {
                Some(second) => self.split_before(second, target),
                None => self.invert(branch)?,
            }
            changed = true;
        }
        Ok(changed)
    }

    fn settle_new_block(&mut self, before: Block, new: Block) {
        self.measure(before);
        self.measure(new);
        self.place(before, Some(new));
        add_computed_live_ins(self.func, new);
    }

    fn split_before(&mut self, second: Inst, target: Block) {
        let block = self.func.block_of(second);
        let rest = self.func.split_block(self.func.before(second));
        self.func.append_jump(block, rest, None);
        if !self.func.has_edge(block, rest) {
            self.func.add_edge(block, rest);
        }
        self.func.add_edge(block, target);
        self.func.update_branches(block, Some(rest));
        self.settle_new_block(block, rest);
    }

    /// Makes the distant target that of an unconditional branch, which the next round deals with.
    fn invert(&mut self, branch: Inst) -> Result<()> {
        let (block, loc) = (self.func.block_of(branch), self.func[branch].loc);
        let stuck = || stuck(branch);
        let mut exit = self.func.analyze_exit(block).ok_or_else(stuck)?;
        let far = exit.taken.ok_or_else(stuck)?;
        if !self.func.target.reverse_condition(&mut exit) {
            return Err(stuck());
        }
        let near = match exit.otherwise {
            Some(other) if self.reaches(branch, other) => Some(other),
            Some(other) if other == far => None,
            Some(other) => {
                let stop = self.func.new_block_after(block, self.func[block].ir_block);
                self.func.append_jump(stop, other, loc);
                self.func.replace_edge(block, other, stop);
                self.func.add_edge(stop, other);
                self.settle_new_block(block, stop);
                Some(stop)
            }
            None => Some(self.func.next_block(block).ok_or_else(stuck)?),
        };
        let exit = if near.is_some() { Exit { taken: near, otherwise: Some(far), ..exit } } else { Exit::jump(far) };
        self.func.set_exit(block, &exit, loc);
        self.measure(block);
        Ok(())
    }

    fn jump_far(&mut self, jump: Inst, target: Block) -> Result<()> {
        let func = &mut *self.func;
        let block = func.block_of(jump);
        let launcher = func.new_block_after(block, func[block].ir_block);
        func[launcher].live_ins =
            func[block].succs().iter().flat_map(|&succ| func[succ].live_ins.iter().copied()).collect();
        func[launcher].sort_live_ins();
        func.add_edge(launcher, target);
        func.replace_edge(block, target, launcher);
        func.erase(jump);
        // llc makes a block for restoring a spilled register whether or not it needs one, which uses up a number.
        let landing = func.new_block_before(None, func[target].ir_block);
        let mut borrows_pair = false;
        if func.st().has_add_pc() {
            func.erase_block(landing);
            emit_add_pc(func, launcher, jump, self.labels.direct, target);
            self.labels.direct += 1;
        } else {
            let number = self.labels.through_sgprs;
            self.labels.through_sgprs += 1;
            if let Some(counter) = free_pair(func, launcher) {
                func.erase_block(landing);
                emit_far_jump(func, launcher, jump, counter, number, target);
            } else {
                borrows_pair = true;
                let first = emit_far_jump(func, launcher, jump, BORROWED_PAIR, number, landing);
                park_in_lanes(func, BORROWED_PAIR, first, landing)?;
                func.did(&[first], || "No pair of SGPRs is free for this jump, so two wait in lanes of a VGPR.".into());
            }
        }
        self.measure(block);
        self.measure(launcher);
        self.place(block, Some(launcher));
        if borrows_pair {
            self.land_before(target, launcher, landing).ok_or_else(|| stuck(jump))?;
        }
        Ok(())
    }

    /// Puts `landing` on the way from `launcher` to `target`, and on no other.
    fn land_before(&mut self, target: Block, launcher: Block, landing: Block) -> Option<()> {
        let func = &mut *self.func;
        let above = func.prev_block(target)?;
        if func.fall_through(above, false).is_some() {
            func.append_jump(above, target, None);
        }
        func.move_block_before(landing, Some(target));
        func.add_edge(landing, target);
        func.replace_edge(launcher, target, landing);
        self.settle_new_block(above, landing);
        Some(())
    }
}

fn stuck(branch: Inst) -> Error {
    Error::crash("this branch cannot reach its target, and cannot be rewritten").on(branch)
}

fn free_pair(func: &Function, launcher: Block) -> Option<Reg> {
    let live = LiveUnits::at_end(func, launcher);
    let mut free =
        facts().class_regs(class::SReg_64).filter(|&pair| !func.is_reserved(pair) && live.is_available(pair));
    func.info().long_branch_reg.some().or_else(|| free.next())
}

fn distance_operand(symbol: mir::Str) -> Operand {
    Operand::new_symbol(Symbol::Label(symbol), 0, FAR_BRANCH_OFFSET)
}

fn emit_add_pc(func: &mut Function, block: Block, origin: Inst, number: u32, target: Block) {
    let [base, symbol] = ["post_addpc", "offset"].map(|name| func.temporary_label(format!(".L{name}{number}")));
    let add = func.emit(func.end(block), build(op::S_ADD_PC_I64).op(distance_operand(symbol)).derived_from(origin));
    func[add].extras_mut().label_after = Some(base);
    func.info_mut().far_branches.push(FarBranch { symbol, part: DistancePart::Whole, base, target });
}

/// Returns the first instruction.
fn emit_far_jump(func: &mut Function, block: Block, origin: Inst, counter: Reg, number: u32, target: Block) -> Inst {
    let [base, low, high] =
        ["post_getpc", "offset_lo", "offset_hi"].map(|name| func.temporary_label(format!(".L{name}{number}")));
    let waits = func.st().has_valu_read_sgpr_hazard() || func.st().has_mask_write_hazard();
    let scalar_writes = drain(&func.st(), &[DepCounter::SaSdst]);
    let mut emit = |new: NewInst| func.emit(func.end(block), new.derived_from(origin));
    let wait = || waits.then(|| scalar_writes.clone());
    let get = emit(build(op::S_GETPC_B64).def(counter));
    wait().map(&mut emit);
    for (opcode, half, distance) in [(op::S_ADD_U32, sub::sub0, low), (op::S_ADDC_U32, sub::sub1, high)] {
        let half = facts().sub_reg(counter, half).unwrap_or_default();
        emit(build(opcode).def(half).reg(half).op(distance_operand(distance)));
    }
    wait().map(&mut emit);
    emit(build(op::S_SETPC_B64).reg(counter));
    func[get].extras_mut().label_after = Some(base);
    for (symbol, part) in [(low, DistancePart::Low), (high, DistancePart::High)] {
        func.info_mut().far_branches.push(FarBranch { symbol, part, base, target });
    }
    get
}
