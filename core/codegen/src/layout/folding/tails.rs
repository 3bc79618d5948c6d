//! Makes blocks that end in the same instructions share one copy of them.

use mir::target::Exit;
use mir::{
    Arrange, Block, DebugLoc, Function, Inst, InstFlags, Operand, Probability, Reg, Sameness, Symbol, build, op,
};

use super::Folder;
use crate::analysis::{LiveRegs, add_computed_live_ins};
use crate::layout::{has_hidden_exit, reversed};

/// A block whose jump to the common successor has been taken off for the time being.
#[derive(Clone, Copy)]
struct Candidate {
    block: Block,
    hash: u32,
    loc: DebugLoc,
}

/// Blocks that all lead to `succ`, or that all lead nowhere.
struct Siblings {
    candidates: Vec<Candidate>,
    succ: Option<Block>,
    /// The block above `succ`, which needs no jump.
    above: Option<Block>,
}

/// The part of a candidate that it shares with others.
#[derive(Clone, Copy)]
struct Tail {
    candidate: usize,
    block: Block,
    first: Inst,
}

impl Tail {
    fn is_whole(&self, func: &Function) -> bool {
        func.first_inst(self.block) == Some(self.first)
    }
}

/// Candidates are tried in the order of this number, so it is computed just as llc does.
fn hash_of_end(func: &Function, block: Block) -> u32 {
    let Some(last) = func.last_non_debug(block) else { return 0 };
    func[last].indexed().fold(u32::from(func[last].opcode().0), |hash, (index, operand)| {
        let (kind, value) = match operand {
            Operand::Reg(it) => (0, it.reg.bits()),
            Operand::Imm(value) => (1, value as u32),
            Operand::TypedImm(_) => (2, 0),
            Operand::FloatImm(_) => (3, 0),
            Operand::Block(block) => (4, func[block].number()),
            Operand::Frame(slot) => (5, slot.0 as u32),
            Operand::Symbol(it) => match it.symbol {
                Symbol::ConstantPool(number) => (6, number),
                Symbol::TargetIndex(_) => (7, 0),
                Symbol::JumpTable(number) => (8, number),
                Symbol::External(_) => (9, it.offset as u32),
                Symbol::Global(_) => (10, it.offset as u32),
                Symbol::Label(_) => (15, 0),
                _ => (11, 0),
            },
            Operand::RegMask(_) => (12, 0),
            Operand::LiveOut(_) => (13, 0),
            Operand::Metadata(_) => (14, 0),
            Operand::Cfi(_) => (16, 0),
            Operand::Intrinsic(_) => (17, 0),
            Operand::Predicate(_) => (18, 0),
            Operand::ShuffleMask(_) => (19, 0),
            Operand::DebugInstRef { .. } => (20, 0),
            Operand::Lanes(_) => (21, 0),
        };
        hash.wrapping_add((value << 3 | kind) << (index & 31))
    })
}

fn is_code(func: &Function, inst: Inst) -> bool {
    !func[inst].is_debug() && func[inst].opcode() != op::CFI_INSTRUCTION
}

fn code_upwards(func: &Function, block: Block) -> impl Iterator<Item = Inst> {
    func.insts(block).rev().filter(|&inst| is_code(func, inst))
}

/// The length of what two blocks end with, and where it begins in each.
fn shared_tail(func: &Function, blocks: [Block; 2]) -> Option<(usize, [Inst; 2])> {
    let can_share = |inst: Inst| !func[inst].is_inline_asm() && !func[inst].flags.contains(InstFlags::NO_MERGE);
    let pairs = code_upwards(func, blocks[0]).zip(code_upwards(func, blocks[1]));
    let shared = pairs.take_while(|&(a, b)| func.same_insts(a, b, Sameness::Operands) && can_share(a) && can_share(b));
    let (index, firsts) = shared.enumerate().last()?;
    let with_leading_debug = |inst: Inst| {
        let block = func.block_of(inst);
        func.first_inst(block).filter(|_| func.first_non_debug(block) == Some(inst)).unwrap_or(inst)
    };
    Some((index + 1, <[Inst; 2]>::from(firsts).map(with_leading_debug)))
}

/// Puts back the jump that was taken off a candidate.
fn restore_jump(func: &mut Function, block: Block, succ: Block, old_loc: DebugLoc) {
    let loc = func.branch_loc(block).or(old_loc);
    let skips_jump =
        |exit: &Exit| exit.is_conditional() && exit.otherwise.is_none() && exit.taken == func.next_block(block);
    match func.analyze_exit(block).filter(skips_jump).and_then(|exit| reversed(func, &exit, Some(succ), None)) {
        Some(exit) => func.set_exit(block, &exit, loc),
        None => func.append_jump(block, succ, loc),
    }
}

/// Leaves `pred` with at most a conditional branch away from `succ`.
fn take_off_jump(func: &mut Function, pred: Block, succ: Block) -> Option<Candidate> {
    let exit = func.analyze_exit(pred)?;
    let shorter = match exit.taken {
        _ if !exit.is_conditional() => exit.taken.map(|_| Exit::default()),
        Some(taken) if taken == succ => {
            let other = exit.otherwise.or(func.next_block(pred));
            Some(reversed(func, &exit, other, None)?).filter(|_| other.is_some())
        }
        _ => exit.otherwise.map(|_| Exit { otherwise: None, ..exit }),
    };
    let loc = func.branch_loc(pred);
    if let Some(exit) = shorter {
        func.set_exit(pred, &exit, loc);
    }
    Some(Candidate { block: pred, hash: hash_of_end(func, pred), loc })
}

impl Folder<'_> {
    pub(super) fn merge_tails(&mut self) -> bool {
        let most = self.func.options.get(super::MOST_CANDIDATES) as usize;
        let is_end = |&block: &Block| self.func[block].succs().is_empty() && !self.tried.contains(block);
        let ends: Vec<Block> = self.func.blocks().filter(is_end).take(most).collect();
        let candidate = |block| Candidate { block, hash: hash_of_end(self.func, block), loc: None };
        let mut ends = Siblings { candidates: ends.into_iter().map(candidate).collect(), succ: None, above: None };
        let mut changed = self.merge_siblings(&mut ends, most);
        let mut block = self.func.entry();
        while let Some(succ) = self.func.next_block(block) {
            let candidates = self.candidates_before(succ, most);
            let mut siblings = Siblings { candidates, succ: Some(succ), above: Some(block) };
            changed |= self.merge_siblings(&mut siblings, most);
            if let [last] = siblings.candidates[..]
                && Some(last.block) != self.func.prev_block(succ)
            {
                restore_jump(self.func, last.block, succ, last.loc);
            }
            block = succ;
        }
        changed
    }

    fn candidates_before(&mut self, succ: Block, most: usize) -> Vec<Candidate> {
        let loops = self.placed_loops.as_deref();
        let mut candidates: Vec<Candidate> = Vec::new();
        if self.func[succ].preds().len() < 2 || loops.is_some_and(|loops| loops.is_header(succ)) {
            return candidates;
        }
        for pred in self.func[succ].preds().to_vec() {
            if candidates.len() < most
                && pred != succ
                && !self.tried.contains(pred)
                && !has_hidden_exit(self.func, pred)
                && loops.is_none_or(|loops| loops.of(pred) == loops.of(succ))
                && candidates.iter().all(|other| other.block != pred)
            {
                candidates.extend(take_off_jump(self.func, pred, succ));
            }
        }
        candidates
    }

    /// Leaves at most one candidate, whose jump is still off.
    fn merge_siblings(&mut self, siblings: &mut Siblings, most: usize) -> bool {
        if siblings.candidates.len() == most {
            siblings.candidates.iter().for_each(|candidate| _ = self.tried.insert(candidate.block));
        }
        siblings.candidates.arrange_by_key(|candidate| (candidate.hash, self.func[candidate.block].number()));
        let mut changed = false;
        while let [_, .., last] = siblings.candidates[..] {
            let alike = siblings.candidates.partition_point(|candidate| candidate.hash != last.hash);
            let mut tails = self.longest_tails(siblings, alike);
            if tails.is_empty() {
                for candidate in siblings.candidates.drain(alike..).rev() {
                    if let Some(succ) = siblings.succ.filter(|_| Some(candidate.block) != siblings.above) {
                        restore_jump(self.func, candidate.block, succ, last.loc);
                    }
                }
                continue;
            }
            let kept = self.choose_kept(siblings, &tails).unwrap_or_else(|| self.split_off(siblings, &mut tails));
            self.pool_frequencies(&tails, tails[kept].block);
            let kept = tails.remove(kept).block;
            self.pool_instructions(&tails, kept);
            for tail in tails {
                self.replace_with_jump(tail, kept);
                siblings.candidates.remove(tail.candidate);
            }
            changed = true;
        }
        changed
    }

    /// Among the candidates from `alike` on, those that share the longest tail worth merging, last first.
    fn longest_tails(&self, siblings: &Siblings, alike: usize) -> Vec<Tail> {
        let (mut tails, mut longest) = (Vec::<Tail>::new(), 0);
        for (high, low) in
            (alike..siblings.candidates.len()).rev().flat_map(|high| (alike..high).rev().map(move |low| (high, low)))
        {
            let blocks = [high, low].map(|index| siblings.candidates[index].block);
            let Some((length, firsts)) = shared_tail(self.func, blocks) else { continue };
            let pair =
                [(high, 0), (low, 1)].map(|(candidate, it)| Tail { candidate, block: blocks[it], first: firsts[it] });
            if !self.is_worth_merging(siblings, pair, length) {
                continue;
            }
            if length > longest {
                (tails, longest) = (pair.to_vec(), length);
            } else if length == longest && tails[0].candidate == high {
                tails.push(pair[1]);
            }
        }
        tails
    }

    fn is_worth_merging(&self, siblings: &Siblings, tails: [Tail; 2], length: usize) -> bool {
        let (func, is_placed) = (&*self.func, self.placed_loops.is_some());
        let (blocks, whole) = (tails.map(|tail| tail.block), tails.map(|tail| tail.is_whole(func)));
        let ends = blocks.map(|block| &func[func.last_inst(block).unwrap_or(tails[0].first)]);
        let saves_jumps = !is_placed || func[blocks[0]].succs().len() == 1;
        let falling = blocks.iter().position(|&block| Some(block) == siblings.above);
        let branches = |block| func.insts(block).rev().take_while(|&inst| func[inst].is_terminator()).count();
        let never_ends =
            |it: usize| func[blocks[it]].succs().is_empty() && !ends[it].is_return() && !ends[it].is_indirect_branch();
        let is_fallen_through = |&block: &Block| {
            (func[block].succs().is_empty() || func.can_fall_through(block))
                && func.prev_block(block).is_some_and(|prev| func.can_fall_through(prev))
        };
        let needs_no_new_jump = falling.is_some_and(|it| saves_jumps && length > branches(blocks[1 - it]))
            || (0..2).any(|it| whole[it] && func.next_block(blocks[1 - it]) == Some(blocks[it]))
            || whole == [true; 2] && ((0..2).all(never_ends) || is_placed && !blocks.iter().all(is_fallen_through));
        let shares_jump =
            siblings.succ.is_some() && falling.is_none() && saves_jumps && !ends.iter().any(|end| end.is_barrier());
        let length = length + usize::from(shares_jump);
        needs_no_new_jump
            || length >= self.least_tail
            || length >= 2 && func.optimizes_for_size() && whole.contains(&true)
    }

    /// The tail that is a block of its own and can serve the others, unless the block above should be split for it.
    fn choose_kept(&self, siblings: &Siblings, tails: &[Tail]) -> Option<usize> {
        let func = &*self.func;
        let is_fallen_into = |it: usize| {
            func.next_block(tails[1 - it].block) == Some(tails[it].block)
                && tails[it].is_whole(func)
                && !func[tails[it].block].is_landing_pad
        };
        if let Some(it) = [1, 0].into_iter().find(|&it| tails.len() == 2 && is_fallen_into(it)) {
            return Some(it);
        }
        let is_barred =
            |tail: &Tail| tail.is_whole(func) && (tail.block == func.entry() || func[tail.block].is_landing_pad);
        match tails.iter().position(|tail| Some(tail.block) == siblings.above && !is_barred(tail)) {
            Some(above) => tails[above].is_whole(func).then_some(above),
            None => tails.iter().rposition(|tail| tail.is_whole(func) && !is_barred(tail)),
        }
    }

    /// Makes a block of one of the tails, and returns which.
    fn split_off(&mut self, siblings: &mut Siblings, tails: &mut [Tail]) -> usize {
        let func = &mut *self.func;
        let cost = |inst: Inst| if func[inst].is_call() { 10 } else { 1 + u64::from(func[inst].may_load_or_store()) };
        let head_cost =
            |&it: &usize| func.insts_before(tails[it].first).filter(|&inst| is_code(func, inst)).map(cost).sum::<u64>();
        let above = tails.iter().position(|tail| Some(tail.block) == siblings.above);
        let chosen = above.or_else(|| (0..tails.len()).rev().min_by_key(head_cost)).unwrap_or(0);
        let Tail { candidate, block: head, first } = tails[chosen];
        let named_after = siblings.succ.filter(|_| func[head].succs().len() == 1).unwrap_or(head);
        let block = func.new_block_after(head, func[named_after].ir_block);
        func.transfer_edges(head, block);
        func.add_edge(head, block);
        func.move_range(func.end(block), func.before(first), func.end(head));
        if let Some(loops) = &mut self.placed_loops
            && let Some(around) = loops.of(head)
        {
            loops.add_block(around, block);
        }
        self.frequencies.set(block, self.frequencies.of(head));
        if func.tracks_liveness() {
            add_computed_live_ins(func, block);
        }
        tails[chosen].block = block;
        siblings.candidates[candidate].block = block;
        siblings.above = above.map(|_| block).or(siblings.above);
        chosen
    }

    fn pool_frequencies(&mut self, tails: &[Tail], kept: Block) {
        let (func, frequencies) = (&mut *self.func, &mut *self.frequencies);
        let flow_to = |&succ: &Block| {
            tails.iter().map(|tail| frequencies.of_edge(func, tail.block, succ)).fold(0, u64::saturating_add)
        };
        let flows: Vec<u64> = func[kept].succs().iter().map(flow_to).collect();
        let total = flows.iter().copied().fold(0, u64::saturating_add);
        frequencies.set(kept, tails.iter().map(|tail| frequencies.of(tail.block)).fold(0, u64::saturating_add));
        if flows.len() > 1 && total > 0 {
            for (index, flow) in flows.into_iter().enumerate() {
                func[kept].set_probability(index, Probability::new(flow, total));
            }
        }
    }

    /// Makes what the instructions of `kept` claim true on every path that will run them.
    fn pool_instructions(&mut self, others: &[Tail], kept: Block) {
        let func = &mut *self.func;
        for other in others {
            let count = func.insts_from(other.first).filter(|&inst| is_code(func, inst)).count();
            let pairs: Vec<_> = code_upwards(func, kept).zip(code_upwards(func, other.block)).take(count).collect();
            for (inst, twin) in pairs {
                if func[inst].may_load_or_store() {
                    func[inst].mems = func.merged_mems(&[inst, twin]);
                }
                for index in 0..func[inst].num_operands() {
                    if func[inst].op(index).is_undef() && !func[twin].op(index).is_undef() {
                        func.set_undef(inst.op(index), false);
                    }
                }
                func[inst].loc = func.merge_locs(func[inst].loc, func[twin].loc);
                func.did(&[inst, twin], || "Shared between blocks that ended alike.".into());
            }
        }
        if !func.tracks_liveness() {
            return;
        }
        let mut needed = LiveRegs::new(func);
        needed.add_live_outs(func, kept);
        func.insts(kept).rev().for_each(|inst| needed.step_backward(func, inst));
        let is_part =
            |reg: Reg| func.facts.super_regs(reg).any(|whole| needed.contains(whole) && !func.is_reserved(whole));
        let wholes: Vec<Reg> = needed.iter().filter(|&reg| !is_part(reg)).collect();
        for pred in func[kept].preds().to_vec() {
            let live = LiveRegs::at_end(func, pred);
            define_missing(func, func.before_terminators(pred), &live, &wholes);
        }
        func[kept].live_ins.clear();
        needed.append_to_live_ins(func, kept);
    }

    fn replace_with_jump(&mut self, tail: Tail, kept: Block) {
        let func = &mut *self.func;
        if func.tracks_liveness() {
            let mut live = LiveRegs::at_end(func, tail.block);
            func.insts_from(tail.first).rev().for_each(|inst| live.step_backward(func, inst));
            let needed: Vec<Reg> = func[kept].live_ins.iter().map(|it| it.reg).collect();
            define_missing(func, func.before(tail.first), &live, &needed);
        }
        while let Some(&succ) = func[tail.block].succs().first() {
            func.remove_edge(tail.block, succ);
        }
        let loc = func[tail.first].loc;
        func.insts_from(tail.first).to_vec().into_iter().for_each(|inst| func.erase(inst));
        if func.next_block(tail.block) != Some(kept) {
            func.append_jump(tail.block, kept, loc);
        }
        func.add_edge(tail.block, kept);
    }
}

/// A use that has lost its `undef` needs a def on the paths that had none.
fn define_missing(func: &mut Function, pos: mir::Pos, live: &LiveRegs, needed: &[Reg]) {
    for &reg in needed {
        if live.is_available(func, reg) {
            func.emit(pos, build(op::IMPLICIT_DEF).def(reg));
        }
    }
}
