//! Which mode each instruction and block needs: the demands of single instructions, spread to what feeds them.

use codegen::liveness::{LiveIntervals, LiveRange, Slot, SlotIndexes};
use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use mir::ir::CallingConv;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Modes;
use crate::prelude::*;

const DUAL_SOURCE_TARGETS: [i64; 2] = [21, 22];

#[derive(Clone, Copy, Default)]
pub(super) struct InstNeeds {
    pub own: Modes,
    pub forbidden: Modes,
    /// What some later instruction needs.
    pub later: Modes,
    /// What its readers asked of it, forbidden or not.
    pub asked: Modes,
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockNeeds {
    pub own: Modes,
    pub entering: Modes,
    pub later: Modes,
}

enum Changed {
    Inst(Inst),
    Block(Block),
}

#[derive(Default)]
pub(super) struct Needs {
    pub insts: SecondaryMap<Inst, InstNeeds>,
    pub blocks: IndexMap<Block, BlockNeeds, FxBuildHasher>,
    /// Every mode that occurs.
    pub used: Modes,
    pub mask_queries: Vec<Inst>,
    pub kills: Vec<Inst>,
    pub exec_inits: Vec<Inst>,
    /// The copies and `V_SET_INACTIVE`s that only mark a value as needing a mode.
    pub markers: Vec<Inst>,
    pending: Vec<Changed>,
}

impl Needs {
    pub fn new(func: &mut Function, live: &mut LiveIntervals) -> Needs {
        let mut needs = Needs::default();
        let is_pixel_shader = func.info().convention == CallingConv::AMDGPU_PS;
        let has_derivatives = is_pixel_shader && func.st().has(Feature::ExtendedImageInsts);
        let outputs_quads = func.has_attr("amdgpu-ps-wqm-outputs");
        for block in func.reverse_post_order() {
            needs.block(block);
            for inst in func.insts(block).to_vec() {
                needs.scan(func, live, inst, has_derivatives, outputs_quads);
            }
        }
        for opcode in [op::V_SET_INACTIVE_B32, op::SOFT_WQM]
            .into_iter()
            .filter(|_| needs.used.contains(Modes::QUADS))
            .collect::<Vec<_>>()
        {
            needs
                .markers
                .clone()
                .into_iter()
                .filter(|&it| func[it].opcode() == opcode)
                .for_each(|it| needs.ask(it, Modes::QUADS));
        }
        // With the exact mask alone, nothing will read the result.
        while let Some(changed) = needs.pending.pop().filter(|_| needs.used != Modes::EXACT) {
            match changed {
                Changed::Inst(inst) => needs.spread_from_inst(func, live, inst),
                Changed::Block(block) => needs.spread_from_block(func, block),
            }
        }
        needs
    }

    pub fn block(&mut self, block: Block) -> &mut BlockNeeds {
        self.blocks.entry(block).or_default()
    }

    fn scan(
        &mut self,
        func: &mut Function,
        live: &mut LiveIntervals,
        inst: Inst,
        has_derivatives: bool,
        outputs_quads: bool,
    ) {
        use op::*;
        let (data, block) = (&func[inst], func.block_of(inst));
        let is_dual_source = data.is_export() && DUAL_SOURCE_TARGETS.contains(&data.op(0).imm());
        let writes_output =
            || data.explicit_defs().iter().any(|it| it.is_phys() && func.class(it.reg()).has_vector_regs());
        let (mut own, mut of_inputs, mut is_exact) = (Modes::empty(), Modes::empty(), false);
        if matches!(data.opcode(), WQM | SOFT_WQM | STRICT_WWM | STRICT_WQM | V_SET_INACTIVE_B32) {
            self.markers.push(inst);
        }
        match data.opcode() {
            _ if data.family().contains(Family::WQM) => of_inputs.set(Modes::QUADS, has_derivatives),
            WQM => own = Modes::QUADS,
            SOFT_WQM => {}
            STRICT_WWM => of_inputs = Modes::STRICT_WAVE,
            STRICT_WQM => of_inputs = Modes::STRICT_QUADS,
            _ if is_dual_source => (of_inputs, is_exact) = (Modes::STRICT_QUADS, true),
            // Their M0 input is uniform, so the need does not spread to it.
            LDS_PARAM_LOAD | DS_PARAM_LOAD | LDS_DIRECT_LOAD | DS_DIRECT_LOAD => {
                self.insts[inst].own |= Modes::STRICT_QUADS;
                self.used |= Modes::STRICT_QUADS;
            }
            V_SET_INACTIVE_B32 => {
                self.insts[inst].forbidden = Modes::STRICT;
                if !leaves_inactive_lanes_undefined(data) {
                    self.ask_of_input(func, live, inst.op(4), Modes::STRICT_WAVE);
                }
            }
            _ if data.family().contains(Family::DISABLE_WQM) => is_exact = true,
            SI_PS_LIVE | SI_LIVE_MASK => self.mask_queries.push(inst),
            opcode if super::kills::is_kill(opcode) => self.kills.push(inst),
            SI_INIT_EXEC | SI_INIT_EXEC_FROM_INPUT | SI_INIT_WHOLE_WAVE => self.exec_inits.push(inst),
            _ => own.set(Modes::QUADS, outputs_quads && writes_output()),
        }
        self.used |= own | of_inputs;
        self.ask_of_inputs(func, live, inst, of_inputs);
        self.ask(inst, own);
        if is_exact {
            self.used |= Modes::EXACT;
            self.insts[inst].forbidden = Modes::QUADS | Modes::STRICT;
            self.need_in_block(block, Modes::EXACT);
        }
    }

    fn ask(&mut self, inst: Inst, modes: Modes) {
        if modes.is_empty() {
            return;
        }
        let needs = &mut self.insts[inst];
        needs.asked |= modes;
        if grow(&mut needs.own, modes - needs.forbidden) {
            self.pending.push(Changed::Inst(inst));
        }
    }

    fn need_in_block(&mut self, block: Block, mode: Modes) {
        self.block(block).own |= mode;
        if grow(&mut self.block(block).entering, mode) {
            self.pending.push(Changed::Block(block));
        }
    }

    fn need_after(&mut self, inst: Inst, modes: Modes) {
        if grow(&mut self.insts[inst].later, modes) {
            self.pending.push(Changed::Inst(inst));
        }
    }

    fn ask_of_inputs(&mut self, func: &mut Function, live: &mut LiveIntervals, inst: Inst, modes: Modes) {
        for index in (0..func[inst].num_operands()).filter(|_| !modes.is_empty()) {
            self.ask_of_input(func, live, inst.op(index), modes);
        }
    }

    fn ask_of_input(&mut self, func: &mut Function, live: &mut LiveIntervals, at: OpRef, modes: Modes) {
        let (input, slot) = (func[at].part(), live.slot(func, at.inst));
        if !func[at].is_use() || matches!(input.reg, reg::EXEC | reg::EXEC_LO) {
            return;
        }
        let mut defs = Vec::new();
        if input.reg.is_virt() {
            live.interval(func, input.reg);
            reaching_defs(func, &live.slots, &live[input.reg], input, slot, &mut defs);
        }
        for unit in facts().units(input.reg) {
            live.unit(func, unit);
            live.known_unit(unit)
                .into_iter()
                .for_each(|range| reaching_defs(func, &live.slots, range, input, slot, &mut defs));
        }
        defs.into_iter().for_each(|def| self.ask(def, modes));
    }

    fn spread_from_inst(&mut self, func: &mut Function, live: &mut LiveIntervals, inst: Inst) {
        let (data, block, needs) = (&func[inst], func.block_of(inst), &mut self.insts[inst]);
        // Helper lanes must take the branches, and do the scratch stores, that lead to code which needs them.
        let steers = data.is_terminator() || (data.family().contains(Family::VM_CNT) && data.may_store());
        if steers && (needs.later - needs.forbidden).contains(Modes::QUADS) {
            needs.own = Modes::QUADS;
        }
        let InstNeeds { own, later, .. } = *needs;
        self.need_in_block(block, own & Modes::QUADS);
        if let Some(prev) = func.prev_any(inst).filter(|&prev| !func[prev].is_phi()) {
            self.need_after(prev, (own - Modes::STRICT) | later);
        }
        self.ask_of_inputs(func, live, inst, own);
        self.block(block).own |= own & Modes::STRICT;
    }

    fn spread_from_block(&mut self, func: &Function, block: Block) {
        let BlockNeeds { entering, later, .. } = *self.block(block);
        func.last_inst(block).into_iter().for_each(|last| self.need_after(last, later));
        for &pred in func[block].preds() {
            if grow(&mut self.block(pred).later, entering) {
                self.block(pred).entering |= entering;
                self.pending.push(Changed::Block(pred));
            }
        }
        for &succ in func[block].succs() {
            if grow(&mut self.block(succ).entering, later) {
                self.pending.push(Changed::Block(succ));
            }
        }
    }
}

/// Whether a `V_SET_INACTIVE_B32` is no more than a copy.
pub(super) fn leaves_inactive_lanes_undefined(data: &InstData) -> bool {
    data.op(4).is_undef() && data.op(3).imm() == 0
}

/// Adds `more` to `modes`, and returns whether that changed them.
fn grow(modes: &mut Modes, more: Modes) -> bool {
    let grows = !modes.contains(more);
    *modes |= more;
    grows
}

/// Adds to `defs` the instructions that write some lane of what `input` holds at `slot`.
fn reaching_defs(
    func: &Function,
    slots: &SlotIndexes,
    range: &LiveRange,
    input: RegPart,
    slot: Slot,
    defs: &mut Vec<Inst>,
) {
    let wanted = facts().lanes(input.sub) & func.lanes_of(input.reg);
    let mut pending = Vec::from_iter(range.query(slot).value_in.map(|value| (value, LaneMask::NONE)));
    let mut seen = FxHashSet::default();
    while let Some((value, found)) = pending.pop() {
        let Some(def) = range.def(value).filter(|_| seen.insert((value, found))) else { continue };
        let Some(inst) = def.inst().filter(|_| !def.is_base()) else {
            let arriving =
                func[def.block()].preds().iter().rev().filter_map(|&pred| range.value_before(slots.end(pred)));
            pending.extend(arriving.map(|value| (value, found)));
            continue;
        };
        let lanes = |def: Operand| if def.is_undef() { LaneMask::ALL } else { facts().lanes(def.sub()) };
        let written =
            func[inst].defs().filter(|def| def.reg() == input.reg).fold(LaneMask::NONE, |all, def| all | lanes(def));
        let written = if input.reg.is_phys() { LaneMask::ALL } else { written };
        defs.extend(written.overlaps(wanted).then_some(inst));
        if !(found | written).covers(wanted) {
            pending.extend(range.query(def).value_in.map(|value| (value, found | written)));
        }
    }
}
