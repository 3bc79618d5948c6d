//! Makes blocks that end in the same instructions share one copy of them.
//!
//! ```text
//! bb.1: A; X; Y; S_BRANCH %bb.3    =>    bb.1: A; S_BRANCH %bb.4
//! bb.2: B; X; Y                          bb.2: B    bb.4: X; Y
//! ```
//!
//! Blocks are compared if they go on to the same place: one successor, or nowhere. Their jumps there would hide what
//! they have in common, so those are off while a block is a candidate. Among candidates whose last instructions look
//! alike, the best [`Merger`] is carried out until there is none.

mod merger;
mod sharing;

use mir::target::Exit;
use mir::{Arrange, Block, DebugLoc, Function, Inst, Operand, Symbol, op};

use self::merger::Merger;
use super::{Folder, MOST_CANDIDATES};
use crate::layout::{has_hidden_exit, reversed};

#[derive(Clone, Copy)]
struct Candidate {
    block: Block,
    hash: u32,
    /// That of the jump that is off.
    loc: DebugLoc,
}

impl Folder<'_> {
    pub(super) fn merge_tails(&mut self) -> bool {
        let mut changed = self.merge_towards(None);
        let mut block = self.func.entry();
        while let Some(next) = self.func.next_block(block) {
            changed |= self.merge_towards(Some(next));
            block = next;
        }
        changed
    }

    fn merge_towards(&mut self, succ: Option<Block>) -> bool {
        let mut candidates = self.candidates(succ);
        candidates.arrange_by_key(|candidate| (candidate.hash, self.func[candidate.block].number()));
        let mut changed = false;
        while let Some(&Candidate { hash, .. }) = candidates.last() {
            let mut alike = candidates.split_off(candidates.partition_point(|other| other.hash < hash));
            while let Some(merger) = Merger::best(self, &alike, succ) {
                let shared = self.share(&merger, succ);
                // The shared block stands for the host, and may yet share a shorter tail with others.
                alike[merger.host.candidate].block = shared;
                merger.guests.iter().for_each(|guest| _ = alike.remove(guest.candidate));
                changed = true;
            }
            // llc gives all these jumps the location of the last.
            if let Some((succ, last)) = succ.zip(alike.last()) {
                alike.iter().rev().for_each(|candidate| lead_to(self.func, candidate.block, succ, last.loc));
            }
        }
        changed
    }

    /// If there are too many, the first get one try and the others wait for the next round.
    fn candidates(&mut self, succ: Option<Block>) -> Vec<Candidate> {
        let (func, loops) = (&mut *self.func, self.placed_loops.as_deref());
        let blocks: Vec<Block> = match succ {
            None => func.blocks().filter(|&block| func[block].succs().is_empty()).collect(),
            Some(succ) if func[succ].preds().len() < 2 || loops.is_some_and(|it| it.is_header(succ)) => Vec::new(),
            Some(succ) => {
                let is_in_same_loop = |pred| loops.is_none_or(|loops| loops.of(pred) == loops.of(succ));
                let preds = func[succ].preds().iter().copied();
                preds.filter(|&pred| pred != succ && is_in_same_loop(pred) && !has_hidden_exit(func, pred)).collect()
            }
        };
        let (most, mut candidates) = (func.options.get(MOST_CANDIDATES) as usize, Vec::<Candidate>::new());
        for block in blocks {
            if candidates.len() == most || self.tried.contains(block) || candidates.iter().any(|it| it.block == block) {
                continue;
            }
            if let Some(loc) = succ.map_or(Some(None), |succ| take_off_jump(func, block, succ)) {
                candidates.push(Candidate { block, hash: hash_of_end(func, block), loc });
            }
        }
        if candidates.len() == most {
            candidates.iter().for_each(|candidate| _ = self.tried.insert(candidate.block));
        }
        candidates
    }
}

/// Leaves `pred` with at most a conditional branch away from `succ`, and returns the location that its branches had.
/// `None` if that cannot be done.
fn take_off_jump(func: &mut Function, pred: Block, succ: Block) -> Option<DebugLoc> {
    let (exit, loc) = (func.analyze_exit(pred)?, func.branch_loc(pred));
    let shorter = match exit.taken {
        _ if !exit.is_conditional() => exit.taken.map(|_| Exit::default()),
        Some(taken) if taken == succ => {
            let other = exit.otherwise.or(func.next_block(pred));
            let away = reversed(func, &exit, other, None)?;
            other.map(|_| away)
        }
        _ => exit.otherwise.map(|_| Exit { otherwise: None, ..exit }),
    };
    if let Some(exit) = shorter {
        func.set_exit(pred, &exit, loc);
    }
    Some(loc)
}

/// Makes the open end of `block` lead to `succ` again: by falling, by turning its branch round, or by a jump.
fn lead_to(func: &mut Function, block: Block, succ: Block, old_loc: DebugLoc) {
    let next = func.next_block(block);
    if next == Some(succ) {
        return;
    }
    let loc = func.branch_loc(block).or(old_loc);
    let skips_jump = |exit: &Exit| exit.is_conditional() && exit.otherwise.is_none() && exit.taken == next;
    match func.analyze_exit(block).filter(skips_jump).and_then(|exit| reversed(func, &exit, Some(succ), None)) {
        Some(exit) => func.set_exit(block, &exit, loc),
        None => func.append_jump(block, succ, loc),
    }
}

fn is_code(func: &Function, inst: Inst) -> bool {
    !func[inst].is_debug() && func[inst].opcode() != op::CFI_INSTRUCTION
}

fn code_upwards(func: &Function, block: Block) -> impl Iterator<Item = Inst> {
    func.insts(block).rev().filter(|&inst| is_code(func, inst))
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
