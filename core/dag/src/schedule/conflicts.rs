//! Ways out when every ready unit would overwrite a fixed register that is live.

use mir::Reg;
use mir::inline_asm::Kind as Operand;
use rustc_hash::FxHashSet;

use super::units::{Edge, Id, Kind, Unit, Work};
use super::{Hooks, Live, Scheduler};
use crate::prelude::*;

impl Scheduler<'_> {
    /// The live registers that placing this unit would spoil.
    pub(super) fn overwritten_by(&self, id: Id) -> Vec<Reg> {
        self.live.iter().filter(|live| live.writer != id && self.spoils(id, live)).map(|live| live.reg).collect()
    }

    fn spoils(&self, id: Id, live: &Live) -> bool {
        let (d, unit, facts) = (self.d, &self.units[id], self.d.func().facts);
        let hits = |reg: Reg| !reg.is_virt() && facts.overlap(reg, live.reg);
        let wants_another =
            |edge: &Edge| matches!(edge.kind, Kind::Fixed(reg) if hits(reg)) && edge.unit != live.writer;
        let writes = |&node: &Node| {
            if let Some((reg, value)) = d.as_copy_to(node) {
                return hits(reg) && self.units[live.writer].last() != Some(value.node);
            }
            if matches!(d.op(node), Op::Inlineasm | Op::InlineasmBr) {
                return d.asm_groups(node).iter().any(|(group, members)| {
                    matches!(group.kind(), Operand::Def | Operand::EarlyClobberDef | Operand::Clobber)
                        && members.iter().filter_map(|&it| d.reg(it)).any(hits)
                });
            }
            let is_clobbering = |&arg: &Value| matches!(d.data(arg), Data::RegMask(mask) if mask.clobbers(live.reg));
            d.desc(node).is_some_and(|desc| desc.implicit_defs().any(hits) || d.args(node).iter().any(is_clobbering))
        };
        unit.operands.iter().any(wants_another) || unit.nodes().iter().any(writes)
    }

    /// Takes back all since the first reader in a blocked unit's way, and puts that unit after the reader.
    pub(super) fn back_out(&mut self) -> Option<Id> {
        let (id, reader) = self.blocked.iter().find_map(|(id, regs)| {
            let readers = self.live.iter().filter(|live| regs.contains(&live.reg)).map(|live| live.reader);
            let reader = readers.min_by_key(|&reader| self.units.height(reader))?;
            (!self.must_precede(*id, reader)).then_some((*id, reader))
        })?;
        while let Some(last) = self.placed.pop() {
            self.take_back(last);
            if last == reader {
                break;
            }
        }
        self.hold_back(reader);
        self.units.impose(reader, id);
        let next = if self.units[id].is_ready && self.units[id].ticket.is_some() {
            self.withdraw(id);
            Some(id)
        } else {
            self.take_best()
        };
        self.first_free(next)
    }

    /// Whether a unit that is placed needs `id`, or what gives `id` a fixed register.
    fn must_precede(&self, id: Id, placed: Id) -> bool {
        let writers = self.units[id].operands.iter().filter(|edge| matches!(edge.kind, Kind::Fixed(_)));
        let mut pending: Vec<Id> = writers.map(|edge| edge.unit).chain([id]).collect();
        let (mut seen, floor) = (FxHashSet::default(), self.units.height(placed));
        while let Some(next) = pending.pop() {
            let users = self.units[next].users.iter().map(|edge| edge.unit);
            pending
                .extend(users.filter(|&it| self.units[it].placed_at.is_none_or(|at| at >= floor) && seen.insert(it)));
        }
        seen.contains(&placed)
    }

    fn hold_back(&mut self, id: Id) {
        self.units[id].is_ready = false;
        self.withdraw(id);
    }

    fn take_back(&mut self, id: Id) {
        self.cycle = self.units.height(id);
        for edge in self.units[id].operands.clone() {
            self.hold_back(edge.unit);
            self.units[edge.unit].waits_for += 1;
            self.free_where(|live| live.reader == id && edge.kind == Kind::Fixed(live.reg));
        }
        for edge in self.units[id].users.clone() {
            let Kind::Fixed(reg) = edge.kind else { continue };
            if let Some(live) = self.live.iter_mut().find(|live| live.reg == reg) {
                live.writer = id;
            } else {
                let readers = self.units[id].users.iter().filter(|it| it.kind == edge.kind).map(|it| it.unit);
                let reader = readers.min_by_key(|&it| self.units.height(it)).unwrap_or(edge.unit);
                self.live.push(Live { reg, writer: id, reader });
            }
        }
        self.units[id].placed_at = None;
        self.offer(id);
    }

    /// Gives the readers that are placed a writer of their own, after the first blocked unit.
    pub(super) fn shorten_live_range(&mut self) -> Id {
        let (id, reg) = (self.blocked[0].0, self.blocked[0].1[0]);
        let place = self.live.iter().position(|live| live.reg == reg).unwrap_or(0);
        let writer = self.live[place].writer;
        let new = if self.can_repeat(writer) { self.repeat(writer) } else { self.save_around(writer, reg, id) };
        self.live[place].writer = new;
        self.units.impose(id, new);
        self.units[id].is_ready = false;
        new
    }

    fn can_repeat(&self, id: Id) -> bool {
        matches!(*self.units[id].nodes(), [node] if self.d.value_count(node) == self.d.result_count(node))
    }

    fn add(&mut self, unit: Unit) -> Id {
        self.units.push(unit);
        self.units.len() - 1
    }

    fn repeat(&mut self, id: Id) -> Id {
        self.units[id].is_repeated = true;
        let old = self.units[id].clone();
        let mut unit = Unit::new(old.work, old.latency);
        unit.is_repeated = true;
        unit.is_carried = old.is_carried;
        unit.feeds_call = old.feeds_call;
        unit.has_fixed_result = old.has_fixed_result;
        let new = self.add(unit);
        for edge in old.operands.into_iter().filter(|edge| edge.kind != Kind::Imposed) {
            self.units.link(new, edge);
        }
        self.units.impose(id, new);
        self.units.hand_over(id, new);
        self.units.count_need(new);
        new
    }

    /// Gives the unit that restores the register.
    fn save_around(&mut self, writer: Id, reg: Reg, spoiler: Id) -> Id {
        let (class, pair) = (self.d.hooks::<dyn Hooks>().spare_class(reg), self.units.len());
        let save = self.add(Unit::new(Work::Save(reg, class, pair), 0));
        let restore = self.add(Unit::new(Work::Restore(reg, pair), 0));
        for edge in self.units[writer].users.clone() {
            if edge.kind != Kind::Imposed && self.units[edge.unit].placed_at.is_none() {
                self.units.impose(save, edge.unit);
            }
        }
        self.units.hand_over(writer, restore);
        let latency = self.units[writer].latency;
        self.units.link(save, Edge { unit: writer, kind: Kind::Fixed(reg), latency });
        self.units.link(restore, Edge { unit: save, kind: Kind::Value, latency: 0 });
        self.units.count_need(save);
        self.units.count_need(restore);
        self.units.impose(save, spoiler);
        restore
    }
}
