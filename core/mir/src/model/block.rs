//! A basic block's data: its attributes, neighbours and live-in registers.

use smallvec::SmallVec;

use crate::{Arrange, Block, Inst, LaneMask, Probability, Reg, Span, ir};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveIn {
    pub reg: Reg,
    pub lanes: LaneMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Numbered(u32),
    Exception,
    Cold,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The `N` of `bb.N`, while the block is in the function.
    pub(crate) number: Option<u32>,
    pub(crate) prev: Option<Block>,
    pub(crate) next: Option<Block>,
    pub(crate) first: Option<Inst>,
    pub(crate) last: Option<Inst>,
    pub(crate) preds: SmallVec<[Block; 4]>,
    pub(crate) succs: SmallVec<[Block; 4]>,
    /// One for each successor, or none at all.
    pub(crate) probabilities: SmallVec<[Probability; 4]>,
    pub live_ins: Vec<LiveIn>,
    pub ir_block: Option<ir::BlockId>,
    pub log_align: u8,
    pub machine_address_taken: bool,
    pub ir_address_taken: Option<ir::BlockId>,
    pub is_landing_pad: bool,
    pub is_asm_branch_target: bool,
    pub is_funclet_entry: bool,
    pub is_eh_scope_entry: bool,
    /// Whether the assembly needs a label here even if nothing branches to it.
    pub needs_label: bool,
    pub section: Option<Section>,
    pub unique_id: Option<(u32, u32)>,
    pub call_frame_size: u32,
    /// Where its label stands in the input.
    pub span: Option<Span>,
}

impl BlockData {
    /// The `N` of `bb.N`; `u32::MAX` once the block has been erased.
    pub fn number(&self) -> u32 {
        self.number.unwrap_or(u32::MAX)
    }

    pub fn is_erased(&self) -> bool {
        self.number.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    /// In the order in which the edges were added, which llc's results depend on.
    pub fn preds(&self) -> &[Block] {
        &self.preds
    }

    pub fn succs(&self) -> &[Block] {
        &self.succs
    }

    pub fn has_address_taken(&self) -> bool {
        self.machine_address_taken || self.ir_address_taken.is_some() || self.is_asm_branch_target
    }

    pub fn has_probabilities(&self) -> bool {
        !self.probabilities.is_empty()
    }

    /// The probability of the edge to successor number `index`.
    pub fn probability(&self, index: usize) -> Probability {
        match self.probabilities.get(index) {
            None => Probability::new(1, self.succs.len() as u64),
            Some(stored) if !stored.is_unknown() => *stored,
            Some(_) => {
                let known = self.probabilities.iter().filter(|it| !it.is_unknown());
                let unknown = self.probabilities.len() - known.clone().count();
                known.fold(Probability::ZERO, |sum, &it| sum + it).complement() / unknown as u32
            }
        }
    }

    /// The probability of the first edge to `succ`; zero if there is none.
    pub fn probability_of(&self, succ: Block) -> Probability {
        self.succs.iter().position(|&it| it == succ).map_or(Probability::ZERO, |index| self.probability(index))
    }

    /// Does nothing in a block that has no probabilities.
    pub fn set_probability(&mut self, index: usize, probability: Probability) {
        if let Some(stored) = self.probabilities.get_mut(index) {
            *stored = probability;
        }
    }

    pub fn normalize_probabilities(&mut self) {
        Probability::normalize(&mut self.probabilities);
    }

    /// Whether all successors are equally likely, as a reader assumes when the text gives no figures.
    pub(crate) fn has_even_probabilities(&self) -> bool {
        let (mut actual, mut even) = (self.probabilities.clone(), self.probabilities.clone());
        even.fill(Probability::UNKNOWN);
        Probability::normalize(&mut actual);
        Probability::normalize(&mut even);
        self.succs.len() <= 1 || actual == even
    }

    /// Whether `reg` itself is listed. Registers that overlap it do not count.
    pub fn is_live_in(&self, reg: Reg) -> bool {
        self.live_ins.iter().find(|live| live.reg == reg).is_some_and(|live| live.lanes.any())
    }

    /// Appends `reg`, even if it is listed already.
    pub fn add_live_in(&mut self, reg: Reg) {
        self.live_ins.push(LiveIn { reg, lanes: LaneMask::ALL });
    }

    /// Removes the first entry for `reg`.
    pub fn remove_live_in(&mut self, reg: Reg) {
        self.remove_live_lanes(reg, LaneMask::ALL);
    }

    pub fn remove_live_lanes(&mut self, reg: Reg, lanes: LaneMask) {
        if let Some(at) = self.live_ins.iter().position(|live| live.reg == reg) {
            self.live_ins[at].lanes &= !lanes;
            if self.live_ins[at].lanes.is_none() {
                self.live_ins.remove(at);
            }
        }
    }

    /// Sorts the live-ins by register number and merges repeats.
    pub fn sort_live_ins(&mut self) {
        self.live_ins.arrange_by_key(|live| live.reg);
        self.live_ins.dedup_by(|repeat, kept| {
            if repeat.reg == kept.reg {
                kept.lanes |= repeat.lanes;
            }
            repeat.reg == kept.reg
        });
    }
}
