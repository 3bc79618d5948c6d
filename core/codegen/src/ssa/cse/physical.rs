//! Whether the physical registers that an instruction reads and writes keep their values from an earlier one to it.

use mir::{Function, Inst, Operand, Pos, Reg};
use smallvec::SmallVec;

/// How many instructions a search looks at.
const REACH: usize = 500;

#[derive(Default)]
pub(super) struct Footprint {
    reads: SmallVec<[Reg; 2]>,
    /// The defs that something may read, with their operand indices.
    pub live_defs: SmallVec<[(usize, Reg); 2]>,
    rewrites_input: bool,
}

impl Footprint {
    pub fn of(func: &Function, inst: Inst) -> Footprint {
        let varies = |used: &Operand| {
            used.is_phys() && !func.target.is_ignorable_use(func, inst, *used) && !func.is_constant_phys(used.reg())
        };
        let mut footprint =
            Footprint { reads: func[inst].uses().filter(varies).map(Operand::reg).collect(), ..Footprint::default() };
        for (index, def) in func[inst].indexed().filter(|(_, it)| it.is_def() && it.is_phys()) {
            footprint.rewrites_input |= footprint.reads.iter().any(|&read| func.facts.overlap(read, def.reg()));
            if !def.is_dead() && !is_overwritten_unread(func, def.reg(), func.after(inst)) {
                footprint.live_defs.push((index, def.reg()));
            }
        }
        footprint
    }

    pub fn survives(&self, func: &Function, earlier: Inst, inst: Inst) -> Result<(), &'static str> {
        let written = || self.live_defs.iter().map(|&(_, reg)| reg);
        if self.reads.is_empty() && self.live_defs.is_empty() {
            return Ok(());
        } else if self.rewrites_input {
            return Err("it overwrites a physical register that it reads");
        } else if func.block_of(earlier) != func.block_of(inst)
            && written().any(|reg| func.is_allocatable(reg) || func.is_reserved(reg))
        {
            return Err("its physical result would have to live across blocks");
        }
        let is_watched = |reg: Reg| self.reads.iter().copied().chain(written()).any(|own| func.facts.overlap(own, reg));
        undisturbed(func, func.after(earlier), inst, is_watched)
    }
}

fn is_overwritten_unread(func: &Function, reg: Reg, from: Pos) -> bool {
    let mut below = func.insts_from(from).without_debug().take(REACH).map(|inst| &func[inst]);
    below.find(|data| data.reads_reg(reg) || data.modifies_reg(reg)).is_some_and(|data| !data.reads_reg(reg))
}

/// Whether nothing from `from` to `inst` writes a watched register. They must be in one block, or in a block and its
/// only predecessor.
pub(super) fn undisturbed(
    func: &Function,
    from: Pos,
    inst: Inst,
    is_watched: impl Fn(Reg) -> bool,
) -> Result<(), &'static str> {
    let block = func.block_of(inst);
    let crosses = from.block != block;
    if crosses && func[block].preds() != [from.block] {
        return Err("it depends on a physical register, and the other is not in this block or its only predecessor");
    }
    let above = crosses.then(|| func.insts_from(from)).into_iter().flatten();
    let between = above.chain(func.insts_between(if crosses { func.start(block) } else { from }, inst));
    for (distance, other) in (1..).zip(between.filter(|&other| !func[other].is_debug())) {
        let disturbs =
            |it: &Operand| it.as_reg_mask().is_some() || (it.is_def() && it.is_phys() && is_watched(it.reg()));
        if func[other].operands().iter().any(disturbs) {
            return Err("a physical register that it reads or writes is changed in between");
        } else if distance == REACH {
            return Err("it depends on a physical register, and the other is 500 or more instructions away");
        }
    }
    Ok(())
}
