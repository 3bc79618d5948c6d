//! Finds a register for a moment, after allocation, while walking a block from its end.

use mir::{Block, Function, Inst, InstFlags, Pos, Reg, RegClass};

use crate::analysis::LiveUnits;

/// How far above the place of need the search for the least used register goes.
const LOOK_BACK: usize = 25;

pub enum Candidate {
    Free(Reg),
    /// It holds a value, which must be saved ahead of the instruction and reloaded at the cursor.
    Occupied(Reg, Inst),
}

pub struct Scavenger {
    /// What is live at the cursor.
    pub live: LiveUnits,
    pub cursor: Pos,
}

impl Scavenger {
    pub fn at_end(func: &Function, block: Block) -> Scavenger {
        Scavenger { live: LiveUnits::at_end(func, block), cursor: func.end(block) }
    }

    /// Moves the cursor up by one instruction, and returns that.
    pub fn step_back(&mut self, func: &Function) -> Option<Inst> {
        let inst = func.inst_before(self.cursor)?;
        self.live.step_backward(func, inst);
        self.cursor = func.before(inst);
        Some(inst)
    }

    pub fn is_used(&self, func: &Function, reg: Reg) -> bool {
        func.is_reserved(reg) || !self.live.is_available(reg)
    }

    /// A register of `class` that can be had from `first` down to the cursor.
    pub fn search(&self, func: &Function, class: RegClass, first: Inst) -> Option<Candidate> {
        let mut touched = LiveUnits::new(func);
        func.insts_between(first, self.cursor).for_each(|inst| touched.accumulate(func, inst));
        let usable = func.facts.class_regs(class).filter(|&reg| !func.is_reserved(reg));
        if let Some(free) = usable.clone().find(|&reg| touched.is_available(reg) && self.live.is_available(reg)) {
            return Some(Candidate::Free(free));
        }
        // The victim is the register that has gone untouched for longest. Its save may not move into the prologue.
        let sets_up = |inst: Inst| func[inst].flags.contains(InstFlags::FRAME_SETUP);
        let in_prologue = func.inst_before(self.cursor).is_some_and(sets_up);
        let above = std::iter::once(first).chain(func.insts_before(first).rev());
        let mut victim = None;
        for inst in above.take(LOOK_BACK).take_while(|&inst| in_prologue || !sets_up(inst)) {
            touched.accumulate(func, inst);
            match victim.into_iter().chain(usable.clone()).find(|&reg| touched.is_available(reg)) {
                Some(reg) => victim = Some(reg),
                None => break,
            }
        }
        victim.map(|reg| Candidate::Occupied(reg, first))
    }
}
