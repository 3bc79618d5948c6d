//! Choosing which blocks share a tail, and which of them keeps it. Nothing here changes the function.

use std::cmp::Reverse;

use mir::{Block, Function, Inst, InstFlags, Sameness};

use super::{Candidate, code_upwards, is_code};
use crate::layout::folding::Folder;

/// The part of a candidate that it shares with others.
#[derive(Clone, Copy)]
pub struct Tail {
    pub candidate: usize,
    pub block: Block,
    pub first: Inst,
    /// Whether it is all of the block.
    is_whole: bool,
}

pub struct Merger {
    /// In instructions.
    pub length: usize,
    pub host: Tail,
    /// The tails that become jumps to the host's, the last candidate first.
    pub guests: Vec<Tail>,
}

/// Why a tail should be the one that stays, from the best reason to the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// The only guest falls into it.
    FallenInto,
    /// It falls into the successor.
    Falls,
    /// It is a block already.
    Ready,
    /// It falls into the successor, but is all of a block that no jump may enter.
    FallsBarred,
    /// It has to be split off, and this much work comes before it.
    AfterWork(u64),
}

impl Tail {
    fn new(func: &Function, candidate: usize, block: Block, first: Inst) -> Tail {
        let top = func.first_inst(block).filter(|_| func.first_non_debug(block) == Some(first));
        Tail { candidate, block, first: top.unwrap_or(first), is_whole: top.is_some() }
    }

    /// Whether others can jump to it as it is.
    pub fn is_ready(&self, func: &Function) -> bool {
        self.is_whole && self.block != func.entry() && !func[self.block].is_landing_pad
    }

    fn falls_into(&self, func: &Function, block: Option<Block>) -> bool {
        block.is_some() && func.next_block(self.block) == block
    }

    fn claim(&self, func: &Function, all: &[Tail], succ: Option<Block>) -> Claim {
        let cost = |inst: Inst| if func[inst].is_call() { 10 } else { 1 + u64::from(func[inst].may_load_or_store()) };
        match (self.is_ready(func), self.falls_into(func, succ)) {
            (true, _) if all.len() == 2 && all.iter().any(|it| it.falls_into(func, Some(self.block))) => {
                Claim::FallenInto
            }
            (false, true) if self.is_whole => Claim::FallsBarred,
            (_, true) => Claim::Falls,
            (true, false) => Claim::Ready,
            _ => Claim::AfterWork(func.insts_before(self.first).filter(|&inst| is_code(func, inst)).map(cost).sum()),
        }
    }
}

impl Merger {
    /// Each candidate is held against those before it. The one with the longest tail that pays wins, the last among
    /// equals, and takes along all with which it shares that much.
    pub fn best(folder: &Folder, alike: &[Candidate], succ: Option<Block>) -> Option<Merger> {
        let func = &*folder.func;
        let matches_of = |leader: usize| {
            let pairs = (0..leader).rev().filter_map(move |other| Pair::of(func, alike, [leader, other]));
            pairs.filter(|pair| pair.pays(folder, succ))
        };
        let best = (0..alike.len()).flat_map(matches_of).max_by_key(|pair| pair.length)?;
        let (length, leader) = (best.length, best.tails[0]);
        let followers = matches_of(leader.candidate).filter(|pair| pair.length == length).map(|pair| pair.tails[1]);
        let mut guests: Vec<Tail> = [leader].into_iter().chain(followers).collect();
        let host = (0..guests.len()).min_by_key(|&it| (guests[it].claim(func, &guests, succ), Reverse(it)))?;
        Some(Merger { length, host: guests.remove(host), guests })
    }
}

/// All that two blocks end with.
struct Pair {
    length: usize,
    tails: [Tail; 2],
}

impl Pair {
    fn of(func: &Function, alike: &[Candidate], which: [usize; 2]) -> Option<Pair> {
        let blocks = which.map(|candidate| alike[candidate].block);
        let can_share = |inst: Inst| !func[inst].is_inline_asm() && !func[inst].flags.contains(InstFlags::NO_MERGE);
        let upwards = code_upwards(func, blocks[0]).zip(code_upwards(func, blocks[1]));
        let equal =
            upwards.take_while(|&(a, b)| func.same_insts(a, b, Sameness::Operands) && can_share(a) && can_share(b));
        let ((a, b), length) = equal.zip(1..).last()?;
        Some(Pair { length, tails: [Tail::new(func, which[0], blocks[0], a), Tail::new(func, which[1], blocks[1], b)] })
    }

    /// Sharing usually costs a jump, and then pays from some length on.
    fn pays(&self, folder: &Folder, succ: Option<Block>) -> bool {
        let (func, [a, b]) = (&*folder.func, self.tails);
        let is_placed = folder.placed_loops.is_some();
        let last = |tail: Tail| &func[func.last_inst(tail.block).unwrap_or(tail.first)];
        // Once blocks are placed, one with several successors keeps a branch whatever is done.
        let jumps_count = succ.is_some() && (!is_placed || func[a.block].succs().len() == 1);
        let is_free_for = |host: Tail, guest: Tail| {
            let branches = func.insts(guest.block).rev().take_while(|&inst| func[inst].is_terminator());
            let jumps_anyway = jumps_count && host.falls_into(func, succ) && self.length > branches.count();
            jumps_anyway || (host.is_whole && guest.falls_into(func, Some(host.block)))
        };
        let never_ends = |tail: Tail| {
            func[tail.block].succs().is_empty() && !last(tail).is_return() && !last(tail).is_indirect_branch()
        };
        let is_in_line = |Tail { block, .. }: Tail| {
            (func[block].succs().is_empty() || func.can_fall_through(block))
                && func.prev_block(block).is_some_and(|prev| func.can_fall_through(prev))
        };
        let are_duplicates = a.is_whole && b.is_whole;
        let shares_jump =
            jumps_count && self.tails.iter().all(|&tail| !tail.falls_into(func, succ) && !last(tail).is_barrier());
        let is_cheap = func.optimizes_for_size() && (a.is_whole || b.is_whole);
        let least = if is_cheap { folder.least_tail.min(2) } else { folder.least_tail };
        self.length + usize::from(shares_jump) >= least
            || is_free_for(a, b)
            || is_free_for(b, a)
            || (are_duplicates && self.tails.into_iter().all(never_ends))
            || (are_duplicates && is_placed && !self.tails.into_iter().all(is_in_line))
    }
}
