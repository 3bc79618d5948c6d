//! Finds the orders that a schedule must keep, in one walk up a region. Those through memory are in `memory_order`.

use codegen::analysis::Aliasing;
use mir::RegUnit;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, NodeId, Reason, Side};
use super::memory_order::Memory;
use super::region::Region;
use crate::prelude::*;
use amdgpu::inst::latency::{latency, sched_class};

/// The room that the table of units starts with, in a long region.
const USUAL_UNITS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Parts of virtual registers are told apart.
    BeforeAllocation,
    /// No flags are cleared.
    WholeRegisters,
    AfterAllocation,
}

/// The graph of `region`. Flags that depend on the order are cleared: `undef` on results before allocation, `killed` after.
pub fn graph_of(func: &mut Function, region: Region, phase: Phase, aliasing: &Aliasing) -> Graph {
    let mut graph = Graph::new(func, region);
    let mut registers = Registers { func, phase, units: FxHashMap::default(), virts: FxHashMap::default() };
    if phase == Phase::AfterAllocation {
        registers.units.reserve((2 * graph.nodes.len()).min(USUAL_UNITS));
    } else {
        registers.virts.reserve(graph.nodes.len());
    }
    let mut memory = Memory::new(func, aliasing);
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
    readers: SmallVec<[(NodeId, Option<OpRef>); 2]>,
    writers: SmallVec<[(NodeId, OpRef); 1]>,
}

#[derive(Default)]
struct VirtHistory {
    readers: SmallVec<[(NodeId, OpRef, LaneMask); 2]>,
    writers: SmallVec<[(NodeId, LaneMask); 1]>,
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
        // The units of one register mostly have one history, which gives the same edges again.
        let (mut last_write, mut last_read) = (None, None);
        for unit in units.clone() {
            // Only the first writer can be one that is not dead, and two dead ones need no order.
            let writers =
                self.unit(unit).writers.iter().take(if operand.is_def() && operand.is_dead() { 1 } else { usize::MAX });
            for &(later, write) in writers.filter(|writer| writer.0 != node) {
                if last_write.replace(write) == Some(write) {
                    continue;
                } else if operand.is_use() {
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
                    _ if last_read.replace((later, read)) == Some((later, read)) => {}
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
pub(crate) fn delay(func: &Function, write: OpRef, read: Option<OpRef>) -> u32 {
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
