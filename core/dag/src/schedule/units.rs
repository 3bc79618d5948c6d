//! The graph that is scheduled. A unit is a run of nodes that are glued together.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use mir::{DescFlags, Reg, RegClass};
use smallvec::{SmallVec, smallvec};

use crate::prelude::*;

/// The root's unit is 0.
pub(super) type Id = usize;

#[derive(Clone)]
pub(crate) enum Work {
    /// From first to last.
    Nodes(Vec<Node>),
    /// Puts a fixed register aside, in a new one of this class. The number pairs it with its `Restore`.
    Save(Reg, RegClass, usize),
    Restore(Reg, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Value,
    /// A value in a register that cannot be copied cheaply.
    Fixed(Reg),
    Chain,
    /// An order that the scheduler has imposed.
    Imposed,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub unit: Id,
    pub kind: Kind,
    pub latency: u32,
}

impl Edge {
    pub fn carries_value(&self) -> bool {
        matches!(self.kind, Kind::Value | Kind::Fixed(_))
    }
}

#[derive(Clone)]
pub(super) struct Unit {
    pub work: Work,
    pub operands: Vec<Edge>,
    pub users: Vec<Edge>,
    pub latency: u32,
    pub is_call: bool,
    /// Its value is copied to a register for a call.
    pub feeds_call: bool,
    /// A result that it leaves in a fixed register is used.
    pub has_fixed_result: bool,
    /// It makes the next value of a loop from the last, or reads such a last value.
    pub is_carried: bool,
    pub is_repeated: bool,
    /// The Sethi-Ullman number: how many registers its tree needs.
    pub need: u32,
    /// The users that are not placed yet.
    pub waits_for: usize,
    pub is_ready: bool,
    /// While it is in the queue: when it came.
    pub ticket: Option<u32>,
    pub placed_at: Option<u32>,
    depth: Cell<Option<u32>>,
}

impl Unit {
    pub fn new(work: Work, latency: u32) -> Unit {
        Unit {
            work,
            operands: Vec::new(),
            users: Vec::new(),
            latency,
            is_call: false,
            feeds_call: false,
            has_fixed_result: false,
            is_carried: false,
            is_repeated: false,
            need: 0,
            waits_for: 0,
            is_ready: false,
            ticket: None,
            placed_at: None,
            depth: Cell::new(None),
        }
    }

    pub fn nodes(&self) -> &[Node] {
        if let Work::Nodes(nodes) = &self.work { nodes } else { &[] }
    }

    /// The node that stands for the unit.
    pub fn last(&self) -> Option<Node> {
        self.nodes().last().copied()
    }

    pub fn inputs(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter(|edge| edge.carries_value()).map(|edge| edge.unit)
    }

    pub fn readers(&self) -> impl Iterator<Item = Id> {
        self.users.iter().filter(|edge| edge.carries_value()).map(|edge| edge.unit)
    }
}

pub(super) struct Units(Vec<Unit>);

impl Deref for Units {
    type Target = Vec<Unit>;

    fn deref(&self) -> &Vec<Unit> {
        &self.0
    }
}

impl DerefMut for Units {
    fn deref_mut(&mut self) -> &mut Vec<Unit> {
        &mut self.0
    }
}

impl Units {
    pub fn of(d: &Dag) -> Units {
        let (mut units, mut owners) = (Units(Vec::new()), SecondaryMap::<Node, Option<Id>>::new());
        let (mut pending, mut seen) = (vec![d.root().node], SecondaryMap::<Node, bool>::new());
        while let Some(node) = pending.pop() {
            pending.extend(d.args(node).iter().map(|it| it.node).filter(|&it| !std::mem::replace(&mut seen[it], true)));
            if !d.is_passive(node) && owners[node].is_none() {
                let unit = unit_around(d, node);
                unit.nodes().iter().for_each(|&member| owners[member] = Some(units.len()));
                units.push(unit);
            }
        }
        for id in 0..units.len() {
            for node in units[id].nodes().to_vec().into_iter().rev() {
                units.connect(d, id, node, &owners);
            }
        }
        (0..units.len()).for_each(|id| units.count_need(id));
        units
    }

    fn connect(&mut self, d: &Dag, id: Id, node: Node, owners: &SecondaryMap<Node, Option<Id>>) {
        let copy = d.as_copy_to(node);
        for arg in d.args(node) {
            let Some(unit) = owners[arg.node].filter(|&unit| unit != id) else { continue };
            let (kind, latency) = match copy {
                _ if d.ty(arg) == Ty::OTHER => (Kind::Chain, u32::from(d.op(arg) != Op::TokenFactor)),
                Some((reg, value)) if value == arg && stays_in(d, value, reg) => (Kind::Fixed(reg), self[unit].latency),
                _ => (Kind::Value, self[unit].latency),
            };
            self.link(id, Edge { unit, kind, latency });
        }
        if let Some(source) = copy.and_then(|(_, value)| owners[value.node]).filter(|_| self[id].is_call) {
            self[source].feeds_call = true;
        }
    }

    /// Makes `user` wait for the unit of `edge`.
    pub fn link(&mut self, user: Id, edge: Edge) {
        let is_same = |known: &Edge, unit: Id| known.unit == unit && known.kind == edge.kind;
        if let Some(known) = self[user].operands.iter_mut().find(|known| is_same(known, edge.unit)) {
            if known.latency < edge.latency {
                known.latency = edge.latency;
                self[edge.unit]
                    .users
                    .iter_mut()
                    .filter(|it| is_same(it, user))
                    .for_each(|it| it.latency = edge.latency);
            }
        } else {
            self[edge.unit].waits_for += usize::from(self[user].placed_at.is_none());
            self[user].operands.push(edge);
            self[edge.unit].users.push(Edge { unit: user, ..edge });
        }
        self.forget_depth(user);
    }

    pub fn impose(&mut self, earlier: Id, later: Id) {
        self.link(later, Edge { unit: earlier, kind: Kind::Imposed, latency: 0 });
    }

    /// The users of `old` that are placed use `new` instead.
    pub fn hand_over(&mut self, old: Id, new: Id) {
        for edge in self[old].users.clone() {
            if edge.kind != Kind::Imposed && self[edge.unit].placed_at.is_some() {
                self.link(edge.unit, Edge { unit: new, ..edge });
                self[edge.unit].operands.retain(|it| it.unit != old || it.kind != edge.kind);
                self[old].users.retain(|it| it.unit != edge.unit || it.kind != edge.kind);
            }
        }
    }

    pub fn count_need(&mut self, id: Id) {
        let mut pending = vec![id];
        while let Some(&next) = pending.last() {
            let count = pending.len();
            pending.extend(self[next].inputs().filter(|&input| self[input].need == 0));
            if pending.len() == count {
                let most = self[next].inputs().map(|input| self[input].need).max().unwrap_or(0);
                let ties = self[next].inputs().filter(|&input| self[input].need == most).count().saturating_sub(1);
                self[next].need = (most + ties as u32).max(1);
                pending.pop();
            }
        }
    }

    /// The cycle from the end at which it is placed, or could be. Its users must be placed.
    pub fn height(&self, id: Id) -> u32 {
        let after = |edge: &Edge| self[edge.unit].placed_at.unwrap_or(0) + edge.latency;
        self[id].placed_at.unwrap_or_else(|| self[id].users.iter().map(after).max().unwrap_or(0))
    }

    /// The longest path to it from the start.
    pub fn depth(&self, id: Id) -> u32 {
        if let Some(known) = self[id].depth.get() {
            return known;
        }
        let mut pending = vec![id];
        while let Some(&next) = pending.last() {
            let (unit, count) = (&self[next], pending.len());
            if unit.depth.get().is_none() {
                pending.extend(unit.operands.iter().map(|it| it.unit).filter(|&it| self[it].depth.get().is_none()));
                if pending.len() > count {
                    continue;
                }
                let through = |edge: &Edge| self[edge.unit].depth.get().unwrap_or(0) + edge.latency;
                unit.depth.set(Some(unit.operands.iter().map(through).max().unwrap_or(0)));
            }
            pending.pop();
        }
        self[id].depth.get().unwrap_or(0)
    }

    fn forget_depth(&self, id: Id) {
        let mut pending: SmallVec<[Id; 4]> = smallvec![id];
        while let Some(id) = pending.pop() {
            if self[id].depth.take().is_some() {
                pending.extend(self[id].users.iter().map(|edge| edge.unit));
            }
        }
    }

    /// In a block that is a loop, other readers of a value had best come before the unit that makes the next one.
    pub fn mark_carried_values(&mut self, d: &Dag) {
        for id in 0..self.len() {
            let comes_in = |unit: Id| self[unit].last().and_then(|it| d.as_copy_from(it)).is_some_and(Reg::is_virt);
            let goes_out =
                |unit: Id| self[unit].last().and_then(|it| d.as_copy_to(it)).is_some_and(|it| it.0.is_virt());
            let (inputs, readers): (Vec<Id>, Vec<Id>) = (self[id].inputs().collect(), self[id].readers().collect());
            if !inputs.is_empty()
                && !readers.is_empty()
                && inputs.iter().copied().all(comes_in)
                && readers.into_iter().all(goes_out)
            {
                inputs.into_iter().chain([id]).for_each(|unit| self[unit].is_carried = true);
            }
        }
    }

    pub fn finish_carried_value(&mut self, id: Id) {
        if self[id].is_carried {
            self[id].inputs().collect::<Vec<_>>().into_iter().for_each(|input| self[input].is_carried = false);
        }
    }
}

fn unit_around(d: &Dag, node: Node) -> Unit {
    let mut nodes: Vec<Node> = std::iter::successors(Some(node), |&it| Some(d.glue_in(it)?.node)).collect();
    nodes.reverse();
    nodes.extend(std::iter::successors(d.glued_user(node), |&it| d.glued_user(it)));
    // llc overlooks a call that is the first of its unit to be found.
    let is_call = nodes.iter().any(|&it| it != node && d.desc(it).is_some_and(|desc| desc.has(DescFlags::CALL)));
    let has_fixed_result = nodes.iter().any(|&it| {
        d.desc(it).is_some_and(|desc| {
            desc.implicit_defs().len() > 0
                && (desc.num_defs()..d.value_count(it)).any(|index| d.is_used(it.result(index)))
        })
    });
    let latency = u32::from(d.op(node) != Op::TokenFactor);
    Unit { is_call, has_fixed_result, ..Unit::new(Work::Nodes(nodes), latency) }
}

/// Whether a value that is wanted in `reg` is there already, and cannot be copied cheaply.
fn stays_in(d: &Dag, value: Value, reg: Reg) -> bool {
    let facts = d.func().facts;
    let is_written =
        |desc: mir::Desc| value.index as usize >= desc.num_defs() && desc.implicit_defs().any(|it| it == reg);
    !reg.is_virt()
        && (d.as_copy_from(value) == Some(reg) || d.desc(value).is_some_and(is_written))
        && facts.minimal_class(reg).is_some_and(|class| facts.copy_cost(class).is_none())
}
