//! Inserting the instructions that switch from one mode to another.

use super::{Lowering, Modes};
use crate::prelude::*;

/// The mode at one point of a block, with what it takes to leave it.
struct State {
    /// The exact mask or whole quads; within a strict mode, what that returns to.
    ordinary: Modes,
    /// The strict mode that is on, and the mask from before it.
    strict: Option<(Modes, Reg)>,
    /// The whole-quad mask, kept while the exact one is on.
    saved_quads: Option<Reg>,
    /// In the entry block EXEC is the live mask, so whole quads can be computed from it again.
    is_entry: bool,
}

impl State {
    fn mode(&self) -> Modes {
        self.strict.map_or(self.ordinary, |(mode, _)| mode)
    }
}

/// The modes that an instruction can run in, and those that are needed after it.
#[derive(Clone, Copy)]
struct Demand {
    allowed: Modes,
    later: Modes,
}

impl Lowering<'_> {
    /// Returns the mode in which the block starts.
    pub(super) fn add_switches(&mut self, block: Block) -> Modes {
        let (needs, is_entry) = (*self.needs.block(block), block == self.func.entry());
        if !is_entry && needs.own == Modes::QUADS && needs.later != Modes::EXACT {
            return Modes::QUADS;
        }
        let wants_quads = needs.entering.contains(Modes::QUADS);
        let start = if wants_quads && !is_entry { Modes::QUADS } else { Modes::EXACT };
        let mut state = State { ordinary: start, strict: None, saved_quads: None, is_entry };
        let mut insts = self.func.insts_from(self.func.after_phis(block)).to_vec();
        if is_entry
            && insts
                .first()
                .is_some_and(|&first| self.func[first].is_copy() && self.func[first].op(1).reg() == self.wave.exec)
        {
            insts.remove(0);
        }
        // The earliest places for the next switch between the ordinary modes, and for one to or from a strict mode.
        let (mut free_since, mut strict_free_since) = (None, None);
        for (count, inst) in insts.into_iter().map(Some).chain([None]).enumerate() {
            let pos = Pos { block, inst };
            let earliest = [*free_since.get_or_insert(pos), *strict_free_since.get_or_insert(pos)];
            let usual = if is_entry && count == 0 && wants_quads { Modes::QUADS } else { Modes::ORDINARY };
            let demand = self.demand_at(pos, usual, needs.later);
            if !demand.allowed.intersects(state.mode()) {
                let is_strict = (state.mode() | demand.allowed).intersects(Modes::STRICT);
                self.switch(&mut state, earliest[usize::from(is_strict)], pos, demand);
            }
            if demand.allowed != Modes::all() {
                (free_since, strict_free_since) = (free_since.filter(|_| demand.allowed == Modes::ORDINARY), None);
            }
        }
        start
    }

    fn demand_at(&self, pos: Pos, usual: Modes, after_block: Modes) -> Demand {
        let first_of = |modes: &[Modes], among: Modes| modes.iter().copied().find(|&mode| among.contains(mode));
        let Some(inst) = pos.inst else {
            let allowed = first_of(&[Modes::QUADS, Modes::EXACT], after_block).unwrap_or(Modes::ORDINARY);
            return Demand { allowed, later: Modes::empty() };
        };
        let (data, needs) = (&self.func[inst], self.needs.insts[inst]);
        if !data.is_terminator() && !self.func.may_read_exec(inst) {
            return Demand { allowed: Modes::all(), later: Modes::empty() };
        }
        let own = first_of(&[Modes::STRICT_WAVE, Modes::STRICT_QUADS, Modes::QUADS], needs.own);
        let allowed = if data.is_branch() && needs.later == Modes::EXACT {
            Modes::EXACT
        } else {
            own.unwrap_or(usual - needs.forbidden)
        };
        Demand { allowed, later: needs.later }
    }

    /// Meets `demand` with a switch somewhere from `first` to `last`.
    fn switch(&mut self, state: &mut State, first: Pos, last: Pos, Demand { allowed, later }: Demand) {
        let (wave, enters_strict) = (self.wave, allowed.intersects(Modes::STRICT));
        let to_exact = state.ordinary == Modes::QUADS && allowed == Modes::EXACT;
        let to_quads = state.ordinary == Modes::EXACT && allowed == Modes::QUADS;
        let returns_to_quads = later.contains(Modes::QUADS);
        let writes_scc =
            state.mode() == Modes::QUADS || enters_strict || (allowed.contains(Modes::QUADS) && state.is_entry);
        // The exact mask may be empty here, and some scalar instructions must not run with an empty mask.
        let is_touchy = || self.func.insts_between(first, last).any(|inst| self.func.acts_without_lanes(inst));
        let is_late = if ((to_exact && returns_to_quads) || to_quads) && is_touchy() {
            to_exact
        } else {
            allowed == Modes::QUADS
        };
        let pos = match (writes_scc, is_late) {
            (true, _) => self.place_around_scc(first, last, is_late),
            (false, true) => last,
            (false, false) => first,
        };
        if let Some((mode, saved)) = state.strict.take() {
            let opcode = if mode == Modes::STRICT_WAVE { op::EXIT_STRICT_WWM } else { op::EXIT_STRICT_WQM };
            self.emit_switch(pos, last, state.ordinary, build(opcode).def(wave.exec).reg(saved));
            self.recompute(saved);
        }
        if enters_strict {
            let opcode = if allowed == Modes::STRICT_WAVE { op::ENTER_STRICT_WWM } else { op::ENTER_STRICT_WQM };
            let saved = self.func.new_reg(wave.bool_class);
            state.strict = Some((allowed, saved));
            self.emit_switch(pos, last, allowed, build(opcode).def(saved).imm(-1));
        } else if to_exact {
            state.saved_quads = (!state.is_entry && returns_to_quads).then(|| self.func.new_reg(wave.bool_class));
            let is_terminator =
                pos.inst.is_none() || self.func.terminators(pos.block).skip(1).any(|inst| Some(inst) == pos.inst);
            let new = match state.saved_quads {
                Some(saved) => {
                    build(if is_terminator { wave.and_save_exec_term } else { wave.and_save_exec }).def(saved)
                }
                None => build(if is_terminator { wave.and_term } else { wave.and }).def(wave.exec).reg(wave.exec),
            };
            state.ordinary = Modes::EXACT;
            self.emit_switch(pos, last, Modes::EXACT, new.reg(self.live_mask));
        } else if to_quads {
            let saved = state.saved_quads.take();
            let new =
                build(if saved.is_some() { op::COPY } else { wave.wqm }).def(wave.exec).reg(saved.unwrap_or(wave.exec));
            state.ordinary = Modes::QUADS;
            self.emit_switch(pos, last, Modes::QUADS, new);
            self.recompute(saved.unwrap_or_default());
        }
    }

    fn emit_switch(&mut self, pos: Pos, cause: Pos, mode: Modes, new: NewInst) {
        let inst = self.emit(pos, cause.inst.into_iter().fold(new, NewInst::because_of));
        self.switches.insert(inst, mode);
        let name = match mode {
            Modes::EXACT => "the exact mask",
            Modes::QUADS => "whole quads",
            Modes::STRICT_QUADS => "strict whole quads",
            _ => "the whole wave",
        };
        let insts: Vec<Inst> = std::iter::once(inst).chain(cause.inst).collect();
        self.func.did(&insts, || {
            format!("switches to {name} for {}", cause.inst.map_or("the next block", |it| self.func[it].name()))
        });
    }

    /// The place nearest to one end at which SCC is dead. If there is none, SCC is saved around the place returned.
    fn place_around_scc(&mut self, first: Pos, last: Pos, is_late: bool) -> Pos {
        let func = &mut *self.func;
        let (lowest, highest) = (self.live.slots.at(func, first), self.live.slots.at(func, last));
        let Some(unit) = facts().units(reg::SCC).next() else { return last };
        let scc = self.live.unit(func, unit).clone();
        let mut slot = if is_late { highest } else { lowest };
        while let Some(segment) = scc.segment_at(slot) {
            let next = if is_late {
                Some(segment.start.base()).filter(|&start| lowest <= start && start < slot)
            } else {
                let after = segment.end.inst().filter(|_| !segment.end.is_base()).and_then(|inst| func.next(inst));
                after
                    .map(|inst| self.live.slots.at(func, func.before(inst)))
                    .filter(|&next| slot < next && next <= highest)
            };
            let Some(next) = next else { break };
            slot = next;
        }
        let found = if slot == highest { last } else { Pos { block: last.block, inst: slot.inst() } };
        // A write of EXEC stays above the switch.
        let writes_exec = |data: &InstData| data.defs().any(|def| matches!(def.reg(), reg::EXEC | reg::EXEC_LO));
        let pos = func.skip_while(found, |inst, data| Some(inst) != last.inst && writes_exec(data));
        if pos != found || !scc.is_live_at(slot) {
            return pos;
        }
        let saved = func.new_reg(class::SReg_32_XM0);
        let save = self.emit(pos, build(op::COPY).def(saved).reg(reg::SCC));
        let restore = self.emit(pos, build(op::COPY).def(reg::SCC).reg(saved));
        self.func.did(&[save, restore], || {
            "SCC is live wherever the switch of mode could go, so it is saved around it".into()
        });
        self.recompute(saved);
        self.func.before(restore)
    }
}
