//! `si-wqm`: switches EXEC between the exact mask and the wider ones that some instructions need, and lowers the pseudo
//! instructions that read or change the set of live lanes.
//!
//! Derivatives need *whole quads*: all four lanes around any live pixel. Stores need the *exact* mask. A *strict* mode
//! turns on whole quads or the whole wave whatever the control flow is.
//!
//! ```text
//! %1 = IMAGE_SAMPLE %0, …    =>   %2 = COPY $exec;  $exec = S_WQM_B64 $exec;  (what computes %0)
//! BUFFER_STORE %1, …              $exec = S_AND_B64 $exec, %2;  %1 = IMAGE_SAMPLE %0, …;  BUFFER_STORE %1, …
//! ```

mod kills;
mod needs;
mod pseudos;
mod switches;

use codegen::liveness::{LIVE_INTERVALS, LiveIntervals, SLOT_INDEXES};
use needs::Needs;
use rustc_hash::FxHashMap;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-wqm",
    title: "SI Whole Quad Mode",
    sentence: "Turns helper lanes on for derivatives and whole-wave code and off for stores, and lowers kills.",
    group: Group::RegAlloc,
    clears: Properties::SSA,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS]),
    without_blocks: WithoutBlocks::Crashes,
    run,
    ..Pass::BASE
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Modes: u8 {
        const QUADS = 1;
        const STRICT_WAVE = 1 << 1;
        const STRICT_QUADS = 1 << 2;
        const EXACT = 1 << 3;
        const STRICT = Self::STRICT_WAVE.bits() | Self::STRICT_QUADS.bits();
        const ORDINARY = Self::QUADS.bits() | Self::EXACT.bits();
    }
}

struct Lowering<'a> {
    func: &'a mut Function,
    live: &'a mut LiveIntervals,
    wave: &'static Wave,
    needs: Needs,
    /// The lanes that are pixels and have not been killed: EXEC itself, if that never differs.
    live_mask: Reg,
    /// The mode after each instruction that switches.
    switches: FxHashMap<Inst, Modes>,
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let live = cx.require::<LiveIntervals>()?;
    let (needs, wave) = (Needs::new(func, live), func.wave());
    Lowering { func, live, wave, needs, live_mask: wave.exec, switches: FxHashMap::default() }.run()
}

impl Lowering<'_> {
    fn run(mut self) -> Result<()> {
        let (used, wave, entry) = (self.needs.used, self.wave, self.func.entry());
        let mut top = self.lower_exec_inits();
        let changes_mode = !(used - Modes::EXACT).is_empty();
        if !self.needs.kills.is_empty()
            || used.contains(Modes::QUADS)
            || (changes_mode && !self.needs.mask_queries.is_empty())
        {
            self.live_mask = self.func.new_reg(wave.bool_class);
            let copy = self.emit(top, build(op::COPY).def(self.live_mask).reg(wave.exec));
            self.func.did(&[copy], || "keeps the lanes that are live on entry".into());
            self.lower_mask_queries();
            top = self.func.after(copy);
        } else {
            self.lower_mask_queries();
        }
        self.lower_markers();
        if used == Modes::QUADS {
            let widen = self.emit(top, build(wave.wqm).def(wave.exec).reg(wave.exec));
            self.func.did(&[widen], || "nothing needs the exact mask, so the whole shader runs on whole quads".into());
        }
        if used == Modes::QUADS || !changes_mode {
            for kill in self.needs.kills.clone() {
                self.lower_kill(kill, changes_mode)?.into_iter().for_each(|last| self.end_block_at(last));
            }
        } else {
            self.needs.block(entry).entering |= used & Modes::QUADS;
            let blocks: Vec<Block> = self.needs.blocks.keys().copied().collect();
            let starts: Vec<Modes> = blocks.iter().map(|&block| self.add_switches(block)).collect();
            blocks.into_iter().zip(starts).try_for_each(|(block, mode)| self.lower_by_mode(block, mode))?;
        }
        if self.live_mask.is_virt() {
            self.live.recompute(self.func, self.live_mask);
        }
        self.live.forget_phys(self.func, reg::SCC);
        if !self.needs.kills.is_empty() || !self.needs.exec_inits.is_empty() {
            self.live.forget_phys(self.func, reg::EXEC);
        }
        Ok(())
    }

    fn emit(&mut self, at: impl Into<At>, new: NewInst) -> Inst {
        let inst = self.func.emit(at, new);
        self.live.slots.insert(self.func, inst);
        inst
    }

    /// Puts one instruction in the place and slot of another.
    fn replace(&mut self, old: Inst, new: NewInst) -> Inst {
        let inst = self.func.emit_for(old, new);
        self.live.slots.replace(old, inst);
        self.func.erase(old);
        inst
    }

    fn recompute(&mut self, reg: Reg) {
        if reg.is_virt() {
            self.live.recompute(self.func, reg);
        }
    }

    /// Lowers the instructions whose expansion depends on the mode that they run in.
    fn lower_by_mode(&mut self, block: Block, mut mode: Modes) -> Result<()> {
        let (mut block_ends, mut outer_mask) = (Vec::new(), None);
        for inst in self.func.insts(block).to_vec() {
            mode = self.switches.get(&inst).copied().unwrap_or(mode);
            match (self.func[inst].opcode(), outer_mask) {
                (opcode, _) if kills::is_kill(opcode) => {
                    block_ends.extend(self.lower_kill(inst, mode == Modes::QUADS)?)
                }
                (op::ENTER_STRICT_WWM, _) => outer_mask = Some(self.func[inst].op(0).reg()),
                (op::EXIT_STRICT_WWM, _) => outer_mask = None,
                (op::V_SET_INACTIVE_B32, Some(mask)) => {
                    let old = self.func[inst].op(5).reg();
                    self.func.constrain(mask, self.wave.mask_class);
                    self.func.set_reg(inst.op(5), mask);
                    old.is_virt().then(|| self.live.shrink(self.func, old));
                }
                _ => {}
            }
        }
        block_ends.into_iter().for_each(|last| self.end_block_at(last));
        Ok(())
    }
}
