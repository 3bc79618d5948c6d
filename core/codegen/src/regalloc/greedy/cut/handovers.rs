//! Following the routes: the instructions that pass the value on, and the shares that lie between them.

use mir::{Block, Inst, InstFlags, LaneMask, NewInst, Pos, Reg, RegFlags, build, op};
use smallvec::SmallVec;

use super::routes::{Piece, Place, REST, Rest, Route};
use super::shares::{Share, Shares};
use super::{Birth, Cutter, Lanes};
use crate::liveness::{Slot, Value};
use crate::regalloc::covering_parts;

/// A [`Place`], found in the code as it now stands.
#[derive(Clone, Copy)]
pub struct Site {
    /// What passes is the value that the whole has here.
    pub probe: Slot,
    pub pos: Pos,
}

/// How a piece comes by a value.
enum Means {
    Repeat(Inst),
    /// No lane holds anything.
    Undefined,
    Copy,
    /// One copy for each part that covers some of these lanes, in a bundle.
    CopyParts(LaneMask, Vec<mir::SubReg>),
}

impl Cutter<'_, '_> {
    pub(super) fn follow(&mut self, routes: &[Route]) {
        let mut shares = Vec::with_capacity(2 * routes.len());
        for route in routes {
            let slots = &self.greedy.live.slots;
            let mut share = Share { start: slots.start(route.block), end: slots.end(route.block), piece: route.at_top };
            for (&(place, piece), border) in route.handovers.iter().zip(self.borders_of(route)) {
                let end = match place {
                    Place::Overlap { last_use } if !self.is_redefined_at(last_use) => last_use.max(border),
                    _ => border,
                };
                shares.push(Share { end, ..share });
                share = Share { start: end, piece, ..share };
            }
            shares.push(share);
        }
        self.shares = Shares::new(shares);
    }

    /// A tied operand has to be in the same piece as its result.
    fn is_redefined_at(&self, slot: Slot) -> bool {
        let mut defs = slot.inst().into_iter().flat_map(|inst| self.greedy.func[inst].defs());
        defs.any(|def| def.is_tied() && def.reg() == self.whole.reg)
    }

    /// Makes the handovers of a route, and returns where each takes effect. Their order decides how slots and values
    /// are numbered: llc works from the bottom up, unless the route touches neither end of the block.
    fn borders_of(&mut self, route: &Route) -> SmallVec<[Slot; 2]> {
        let (block, handovers) = (route.block, route.handovers.iter());
        if route.at_top == REST && route.handovers.last().is_some_and(|&(_, piece)| piece == REST) {
            return handovers.map(|&(place, piece)| self.hand_over(block, place, piece)).collect();
        }
        let mut borders = SmallVec::<[Slot; 2]>::new();
        for &(place, piece) in handovers.rev() {
            let place = match (place, borders.first()) {
                (Place::Before(slot), Some(&below)) => Place::Before(slot.min(below)),
                _ => place,
            };
            borders.insert(0, self.hand_over(block, place, piece));
        }
        borders
    }

    /// Returns the slot from which `piece` has the value.
    fn hand_over(&mut self, block: Block, place: Place, piece: Piece) -> Slot {
        let (func, slots) = (&*self.greedy.func, &self.greedy.live.slots);
        let early_return = match place {
            Place::After(slot) if piece == REST && self.can_return_before(slot) => Some(slot),
            _ => None,
        };
        let site = match place {
            Place::Edge(slot) => return slot,
            Place::After(slot) if early_return.is_some() => Site { probe: slot, ..self.site_at(slot.base()) },
            Place::After(slot) => self.site_at(slot.dead()),
            Place::Before(slot) => self.site_at(slot.base()),
            Place::Overlap { .. } => self.site_at(self.greedy.last_split_point(block)),
            Place::Top => Site {
                probe: slots.start(block),
                pos: func.skip_prologue_and_debug(func.start(block), self.regs[REST]),
            },
            Place::Bottom => {
                let probe = slots.end(block).prev_slot().min(self.greedy.last_split_point(block));
                Site { probe, pos: func.before_terminators(block) }
            }
        };
        let Some(value) = self.whole.value_at(site.probe) else {
            return match place {
                Place::Bottom => slots.end(block),
                _ if piece == REST => site.probe.next_slot(),
                _ => site.probe,
            };
        };
        if early_return.is_some() || matches!(place, Place::Overlap { .. }) {
            // Two pieces are live at once, which shares cannot express.
            self.leave_to_readers(REST, value);
        }
        let def = self.supply(piece, value, site);
        early_return.unwrap_or(def)
    }

    /// If the instruction at `slot` only reads the value, a copy before it keeps the piece shorter than one after it.
    fn can_return_before(&self, slot: Slot) -> bool {
        self.rest != Rest::Assigned
            && slot.inst().is_some_and(|inst| self.greedy.func[inst].reads_virt(self.whole.reg))
            && self
                .whole
                .value_at(slot.dead())
                .is_some_and(|it| !self.whole.def(it).is_some_and(|at| at.same_inst(slot)))
    }

    /// Before an instruction for its first slot and after it for its last. For one that is gone, where it was.
    fn site_at(&self, probe: Slot) -> Site {
        let func = &*self.greedy.func;
        let pos = match (probe.inst(), probe.block()) {
            (Some(inst), _) if probe.is_base() => func.before(inst),
            (Some(inst), _) => func.after(inst),
            (None, block) => Pos { block, inst: probe.next_inst().inst().filter(|&it| func.block_of(it) == block) },
        };
        Site { probe, pos }
    }

    /// Defines `piece` at `site` as `value`, and returns the slot of that definition.
    pub(super) fn supply(&mut self, piece: Piece, value: Value, site: Site) -> Slot {
        let reg = self.regs[piece];
        let means = self.means(reg, site.probe);
        let inst = self.emit(&means, reg, value, site.pos);
        let (func, slots) = (&*self.greedy.func, &mut self.greedy.live.slots);
        // Interference may end at an erased instruction, so the rest starts before such a place and the others after
        // it.
        let slot = if piece == REST { slots.insert(func, inst) } else { slots.insert_late(func, inst) };
        let def = slot.def(func[inst].op(0).is_early_clobber());
        let lanes = match means {
            Means::CopyParts(lanes, _) => Lanes::Exactly(lanes),
            _ => {
                let results = func[inst].explicit_defs().iter().filter(|result| result.reg() == reg);
                Lanes::Touching(results.fold(LaneMask::NONE, |all, result| all | func.facts.lanes(result.sub())))
            }
        };
        self.record(Birth { piece, value, def }, lanes);
        def
    }

    fn means(&mut self, reg: Reg, probe: Slot) -> Means {
        if let Some(origin) =
            self.greedy.repeatable_def(reg, probe, |greedy, inst| greedy.func[inst].is_cheap_as_move())
            && !self.would_narrow(origin, probe)
        {
            return Means::Repeat(origin);
        }
        let (func, original) = (&*self.greedy.func, &self.greedy.live[self.greedy.ledger.assignment.original(reg)]);
        let lanes = if original.has_subs() { original.lanes_at(probe) } else { LaneMask::ALL };
        if !lanes.any() {
            return Means::Undefined;
        } else if lanes.is_all() || lanes == func.lanes_of(self.whole.reg) {
            return Means::Copy;
        }
        let parts = covering_parts(func, func.class(self.whole.reg), lanes);
        if parts.is_empty() { Means::Copy } else { Means::CopyParts(lanes, parts) }
    }

    /// Whether repeating `origin` would tie the piece to a smaller class than its user needs.
    fn would_narrow(&self, origin: Inst, slot: Slot) -> bool {
        let func = &*self.greedy.func;
        let (Some(user), Some(needed)) = (slot.inst(), func.required_class(origin.op(0))) else { return false };
        let widest = func.target.largest_legal_super_class(func, func.class(self.whole.reg));
        let allowed = self.greedy.class_allowed_by(user, func[origin].op(0).reg(), widest);
        allowed.is_some_and(|allowed| func.facts.has_sub_class(allowed, needed))
    }

    /// Returns the instruction, or the first of its bundle.
    fn emit(&mut self, means: &Means, to: Reg, value: Value, pos: Pos) -> Inst {
        let (func, from) = (&mut *self.greedy.func, self.whole.reg);
        let cause = self.whole.def(value).and_then(Slot::inst).or_else(|| func.mentioners(from).next());
        let explained = |new: NewInst| match cause {
            Some(cause) => new.because_of(cause),
            None => new,
        };
        let copy = explained(build(self.greedy.hooks.split_copy(func, from))).flags(InstFlags::RANGE_SPLIT);
        match means {
            &Means::Repeat(origin) => {
                self.repeated.insert(value);
                self.greedy.repeat(origin, pos, to)
            }
            Means::Undefined => func.emit(pos, explained(build(op::IMPLICIT_DEF)).def(to)),
            Means::Copy => func.emit(pos, copy.def(to).reg(from)),
            Means::CopyParts(_, parts) => {
                let part = |sub, flag| copy.clone().reg_with(to.part(sub), RegFlags::DEF | flag).reg(from.part(sub));
                let head = func.emit(pos, part(parts[0], RegFlags::UNDEF));
                for &sub in &parts[1..] {
                    let member = func.emit(pos, part(sub, RegFlags::INTERNAL));
                    func.bundle_with_prev(member);
                }
                head
            }
        }
    }
}
