//! Finds the orders that a schedule must keep, through registers and through memory, in one walk up a region.

use codegen::analysis::{Aliasing, identified_objects, may_alias};
use indexmap::IndexMap;
use mir::{MemBase, RegUnit};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::graph::{Graph, NodeId, Reason, Side};
use super::region::Region;
use crate::inst::latency::{latency, sched_class};
use crate::prelude::*;

/// With this many accesses remembered, the later half is put behind a barrier.
const MOST_ACCESSES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Parts of virtual registers are told apart.
    BeforeAllocation,
    AfterAllocation,
}

/// The graph of `region`. Flags that depend on the order are cleared: `undef` on results before allocation, `killed` after.
pub fn graph_of(func: &mut Function, region: Region, phase: Phase, aliasing: &Aliasing) -> Graph {
    let mut graph = Graph::new(func, region);
    let mut registers = Registers { func, phase, units: FxHashMap::default(), virts: FxHashMap::default() };
    let mut memory = Memory { func, aliasing, barrier: None, pools: Default::default(), trapping: Pool::default() };
    registers.add_exit(&mut graph, region);
    for node in graph.ids().rev() {
        registers.add(&mut graph, node);
        memory.add(&mut graph, node);
    }
    for node in &graph.nodes {
        for at in (0..func[node.inst].num_operands()).map(|index| node.inst.op(index)) {
            let operand = func[at];
            match phase {
                Phase::BeforeAllocation if operand.is_virt() && operand.is_def() => func.set_undef(at, false),
                Phase::AfterAllocation if operand.is_phys() && operand.is_use() => func.set_kill(at, false),
                _ => {}
            }
        }
    }
    graph
}

/// What the instructions further down do with a register unit. A reader with no operand is a need of later blocks.
#[derive(Default)]
struct UnitHistory {
    readers: Vec<(NodeId, Option<OpRef>)>,
    writers: Vec<(NodeId, OpRef)>,
}

#[derive(Default)]
struct VirtHistory {
    readers: Vec<(NodeId, OpRef, LaneMask)>,
    writers: Vec<(NodeId, LaneMask)>,
}

struct Registers<'f> {
    func: &'f Function,
    phase: Phase,
    units: FxHashMap<RegUnit, UnitHistory>,
    virts: FxHashMap<Reg, VirtHistory>,
}

impl Registers<'_> {
    fn add_exit(&mut self, graph: &mut Graph, region: Region) {
        let (func, exit) = (self.func, graph.exit());
        if let Some(wall) = region.below {
            for (index, operand) in func[wall].indexed().filter(|(_, operand)| operand.is_use()) {
                let at = wall.op(index);
                if operand.is_phys() {
                    let reader = (exit, is_declared(func, at).then_some(at));
                    func.facts.units(operand.reg()).for_each(|unit| self.unit(unit).readers.push(reader));
                } else if operand.is_virt() && operand.reads() {
                    self.read_virt(graph, exit, at);
                }
            }
            if func[wall].is_call() || func[wall].is_barrier() {
                return;
            }
        }
        for live in func[region.block].succs().iter().flat_map(|&next| &func[next].live_ins) {
            for (unit, _) in func.facts.units_with_lanes(live.reg).filter(|(_, lanes)| lanes.overlaps(live.lanes)) {
                let readers = &mut self.unit(unit).readers;
                if readers.is_empty() {
                    readers.push((exit, None));
                }
            }
        }
    }

    fn unit(&mut self, unit: RegUnit) -> &mut UnitHistory {
        self.units.entry(unit).or_default()
    }

    fn add(&mut self, graph: &mut Graph, node: NodeId) {
        let inst = graph.nodes[node].inst;
        let data = &self.func[inst];
        let results = data.indexed().filter(|(_, operand)| operand.is_def());
        for (index, operand) in results.chain(data.indexed().filter(|(_, operand)| operand.is_use())) {
            match operand.is_virt() {
                true if operand.is_def() => self.write_virt(graph, node, inst.op(index)),
                true if operand.reads() => self.read_virt(graph, node, inst.op(index)),
                false if operand.is_phys() => self.touch_phys(graph, node, inst.op(index)),
                _ => {}
            }
        }
        // A slow result that is read only after the region still counts toward the longest path.
        let cycles = graph.nodes[node].latency;
        let is_read = graph.edges(node, Side::Bottom).any(|edge| edge.carries_data());
        if !is_read && cycles > 1 && (data.may_load() || data.defs().any(|result| result.is_virt())) {
            graph.connect(node, graph.exit(), Reason::Tuning, cycles - 1);
        }
    }

    fn touch_phys(&mut self, graph: &mut Graph, node: NodeId, at: OpRef) {
        let (func, operand) = (self.func, self.func[at]);
        if func.is_constant_phys(operand.reg()) {
            return;
        }
        let units = func.facts.units(operand.reg());
        for unit in units.clone() {
            for &(later, write) in self.unit(unit).writers.iter().filter(|writer| writer.0 != node) {
                if operand.is_use() {
                    graph.connect(node, later, Reason::WriteAfterRead(func[write].reg()), 0);
                } else if !(operand.is_dead() && func[write].is_dead()) {
                    graph.connect(node, later, Reason::WriteAfterWrite(func[write].reg()), 1);
                }
            }
        }
        for unit in units {
            let history = self.unit(unit);
            if operand.is_use() {
                history.readers.push((node, Some(at)));
                continue;
            }
            for (later, read) in history.readers.drain(..).filter(|reader| reader.0 != node) {
                match read {
                    Some(read) => {
                        graph.connect(node, later, Reason::ReadAfterWrite(func[read].reg()), wait(func, at, read));
                    }
                    None if is_declared(func, at) => graph.connect(node, later, Reason::Tuning, delay(func, at, None)),
                    None => graph.connect(node, later, Reason::Tuning, 0),
                }
            }
            if !operand.is_dead() {
                history.writers.clear();
            }
            history.writers.push((node, at));
        }
    }

    fn lanes(&self, operand: Operand) -> LaneMask {
        let func = self.func;
        let has_parts = func.class_of(operand.reg()).is_some_and(|class| func.facts.has_disjoint_sub_regs(class));
        if self.phase == Phase::BeforeAllocation && has_parts { lanes_named(func, operand) } else { LaneMask::ALL }
    }

    fn write_virt(&mut self, graph: &mut Graph, node: NodeId, at: OpRef) {
        let (func, operand) = (self.func, self.func[at]);
        let (reg, written) = (operand.reg(), self.lanes(operand));
        let mut ended = if operand.reads() { written } else { LaneMask::ALL };
        if self.phase == Phase::BeforeAllocation && operand.sub().is_some() && operand.is_undef() {
            let others = func[at.inst].operands()[at.index + 1..].iter();
            others.filter(|other| other.is_def() && other.reg() == reg).for_each(|&other| ended &= !self.lanes(other));
        }
        let history = self.virts.entry(reg).or_default();
        if !operand.is_dead() {
            history.readers.retain_mut(|(later, read, lanes)| {
                if lanes.overlaps(ended) && lanes.overlaps(written) {
                    graph.connect(node, *later, Reason::ReadAfterWrite(reg), wait(func, at, *read));
                }
                *lanes &= !ended;
                lanes.any()
            });
        }
        if func.only_def(reg).is_some() {
            return;
        }
        for index in 0..history.writers.len() {
            let (later, lanes) = history.writers[index];
            if later != node && lanes.overlaps(written) {
                graph.connect(node, later, Reason::WriteAfterWrite(reg), 1);
                history.writers[index] = (node, lanes & written);
                history.writers.extend(Some((later, lanes & !written)).filter(|rest| rest.1.any()));
            }
        }
        if !history.writers.contains(&(node, written)) {
            history.writers.push((node, written));
        }
    }

    fn read_virt(&mut self, graph: &mut Graph, node: NodeId, at: OpRef) {
        let (reg, read) = (self.func[at].reg(), self.lanes(self.func[at]));
        let history = self.virts.entry(reg).or_default();
        history.readers.push((node, at, read));
        for &(later, _) in history.writers.iter().filter(|(later, lanes)| *later != node && lanes.overlaps(read)) {
            graph.connect(node, later, Reason::WriteAfterRead(reg), 0);
        }
    }
}

/// The lanes of a virtual register that an operand names.
pub fn lanes_named(func: &Function, operand: Operand) -> LaneMask {
    if operand.sub().is_some() { func.facts.lanes(operand.sub()) } else { func.lanes_of(operand.reg()) }
}

/// Whether the opcode has this operand, which was then not just added to keep liveness right.
fn is_declared(func: &Function, at: OpRef) -> bool {
    let (desc, reg) = (func[at.inst].desc(), func[at].reg());
    at.index < desc.num_operands()
        || match func[at].is_def() {
            true => desc.implicit_defs().any(|declared| declared == reg),
            false => desc.implicit_uses().any(|declared| declared == reg),
        }
}

/// The cycles from the issue of a write to that of a read of the same register.
fn wait(func: &Function, write: OpRef, read: OpRef) -> u32 {
    let reg = func[read].reg();
    if func[write.inst].is_bundle() {
        let members = func.bundle(write.inst).skip(1);
        members.fold(0, |left, member| match func[member].modifies_reg(reg) {
            true => latency(func, member),
            false => left.saturating_sub(1),
        })
    } else if func[read.inst].is_bundle() {
        let earlier = func.bundle(read.inst).skip(1).take_while(|&member| !func[member].reads_reg(reg));
        latency(func, write.inst).saturating_sub(earlier.count() as u32)
    } else if reg.is_virt() || reg == reg::VCC_LO || (is_declared(func, write) && is_declared(func, read)) {
        delay(func, write, Some(read))
    } else {
        0
    }
}

/// What the CPU's model says of that.
fn delay(func: &Function, write: OpRef, read: Option<OpRef>) -> u32 {
    let ordinal =
        |at: OpRef, test: fn(&&Operand) -> bool| func[at.inst].operands()[..at.index].iter().filter(test).count();
    let data = &func[write.inst];
    let Some(result) = sched_class(func, write.inst).writes().nth(ordinal(write, |operand| operand.is_def())) else {
        return match data.may_load() {
            _ if data.is_transient() => 0,
            true => func.st().sched_model().load_latency(),
            false => 1,
        };
    };
    let advance = read.and_then(|read| {
        let input = || ordinal(read, |operand| operand.is_use() && operand.reads());
        let mut advances = sched_class(func, read.inst).read_advances();
        advances.find(|advance| advance.use_index == input() && [0, result.write_id].contains(&advance.write_id))
    });
    let cycles = u32::try_from(result.cycles).unwrap_or(1000);
    cycles.saturating_add_signed(-advance.map_or(0, |advance| advance.cycles))
}

/// Accesses further down, by the object that they touch.
#[derive(Default)]
struct Pool {
    by_object: IndexMap<MemBase, Vec<NodeId>, FxBuildHasher>,
    len: usize,
}

impl Pool {
    fn add(&mut self, object: MemBase, node: NodeId) {
        self.by_object.entry(object).or_default().push(node);
        self.len += 1;
    }

    fn all(&self) -> impl Iterator<Item = NodeId> {
        self.by_object.values().flatten().copied()
    }

    /// Orders all nodes after `barrier` behind it, and forgets them.
    fn put_behind(&mut self, func: &Function, graph: &mut Graph, barrier: NodeId) {
        self.all().filter(|&node| node > barrier).for_each(|node| fence(func, graph, barrier, node));
        self.by_object.retain(|_, nodes| {
            nodes.retain(|&node| node < barrier);
            !nodes.is_empty()
        });
        self.len = self.all().count();
    }
}

#[derive(Default)]
struct Accesses {
    stores: Pool,
    loads: Pool,
}

struct Memory<'f> {
    func: &'f Function,
    aliasing: &'f Aliasing,
    /// The nearest node further down that no access may pass.
    barrier: Option<NodeId>,
    /// For memory that IR values can reach, and for the rest.
    pools: [Accesses; 2],
    /// Instructions that may raise a floating-point exception.
    trapping: Pool,
}

fn fence(func: &Function, graph: &mut Graph, from: NodeId, to: NodeId) {
    let feeds = func[graph.nodes[from].inst].may_store() && func[graph.nodes[to].inst].may_load();
    graph.connect(from, to, Reason::Barrier, feeds.into());
}

impl Memory<'_> {
    fn add(&mut self, graph: &mut Graph, node: NodeId) {
        let (func, inst) = (self.func, graph.nodes[node].inst);
        let data = &func[inst];
        let is_hint = matches!(data.opcode(), op::SCHED_BARRIER | op::SCHED_GROUP_BARRIER | op::IGLP_OPT);
        let is_barrier =
            !is_hint && (data.has_side_effects() || (data.has_ordered_access() && !func.is_invariant_load(inst)));
        let is_access = data.may_store() || (data.may_load() && !func.is_invariant_load(inst));
        if let Some(barrier) = self.barrier.filter(|_| is_barrier || is_access || data.may_raise_fp_exception()) {
            fence(func, graph, node, barrier);
        }
        if is_barrier {
            self.barrier = Some(node);
            let pools = self.pools.iter_mut().flat_map(|pools| [&mut pools.stores, &mut pools.loads]);
            pools.chain([&mut self.trapping]).for_each(|pool| pool.put_behind(func, graph, node));
            return;
        }
        if data.may_raise_fp_exception() {
            self.trapping.add(MemBase::Unknown, node);
            shorten(func, graph, &mut self.barrier, &mut [&mut self.trapping]);
        }
        if is_access {
            self.add_access(graph, node);
            for Accesses { stores, loads } in &mut self.pools {
                shorten(func, graph, &mut self.barrier, &mut [stores, loads]);
            }
        }
    }

    fn add_access(&mut self, graph: &mut Graph, node: NodeId) {
        let (func, inst) = (self.func, graph.nodes[node].inst);
        let is_store = func[inst].may_store();
        let mut order_before = |accesses: &Accesses, object: Option<MemBase>| {
            for (pool, cycles) in [(&accesses.stores, 0), (&accesses.loads, 1)].into_iter().take(1 + is_store as usize)
            {
                let mut order = |later: NodeId| {
                    if may_alias(func, inst, graph.nodes[later].inst, Some(self.aliasing)) {
                        graph.connect(node, later, Reason::Memory, cycles);
                    }
                };
                match object {
                    Some(object) => pool.by_object.get(&object).into_iter().flatten().for_each(|&later| order(later)),
                    None => pool.all().for_each(order),
                }
            }
        };
        let pool_of = |object: MemBase| usize::from(object.is_pseudo() && !object.may_alias_values(&func.frame));
        let objects = objects_of(func, inst);
        match &objects {
            Some(objects) => {
                for &object in objects.iter().chain([&MemBase::Unknown]) {
                    order_before(&self.pools[pool_of(object)], Some(object));
                }
            }
            None => self.pools.iter().for_each(|accesses| order_before(accesses, None)),
        }
        for &object in objects.as_deref().unwrap_or(&[MemBase::Unknown]) {
            let accesses = &mut self.pools[pool_of(object)];
            if is_store { &mut accesses.stores } else { &mut accesses.loads }.add(object, node);
        }
    }
}

/// Keeps the work in a huge region linear, at the price of some freedom.
fn shorten(func: &Function, graph: &mut Graph, barrier: &mut Option<NodeId>, pools: &mut [&mut Pool]) {
    if pools.iter().map(|pool| pool.len).sum::<usize>() < MOST_ACCESSES {
        return;
    }
    let mut nodes: Vec<NodeId> = pools.iter().flat_map(|pool| pool.all()).collect();
    nodes.sort_unstable();
    let middle = nodes[nodes.len() - MOST_ACCESSES / 2];
    if let Some(old) = barrier.filter(|&old| middle < old) {
        fence(func, graph, middle, old);
    }
    let new = *barrier.insert(barrier.map_or(middle, |old| old.min(middle)));
    pools.iter_mut().for_each(|pool| pool.put_behind(func, graph, new));
}

/// The objects that `inst` may touch, if each is known to be apart from all others.
fn objects_of(func: &Function, inst: Inst) -> Option<SmallVec<[MemBase; 2]>> {
    let mut objects = SmallVec::new();
    for access in &func[inst].mems {
        match access.base {
            _ if access.is_volatile() || access.is_atomic() => return None,
            MemBase::Value(pointer) => {
                objects.extend(identified_objects(&func.ir, pointer)?.into_iter().map(MemBase::Value))
            }
            base if !base.is_pseudo() || func.frame.has_tail_call || base.is_aliased(&func.frame) => return None,
            base => objects.push(base),
        }
    }
    Some(objects)
}
