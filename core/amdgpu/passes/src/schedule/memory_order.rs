//! The orders that a schedule must keep between accesses to memory.

use codegen::analysis::{Aliasing, identified_objects, operands_may_alias};
use indexmap::{IndexMap, IndexSet};
use mir::MemBase;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::graph::{Graph, NodeId, Reason};
use crate::prelude::*;
use amdgpu::inst::address::{Bases, Footprint};

pub const USES_ALIASING: Flag<bool> =
    Flag::switch("enable-aa-sched-mi", true, "Asks the IR's alias analysis whether two accesses may be swapped.");
pub const MOST_ACCESSES: Flag<u32> = Flag::count(
    "dag-maps-huge-region",
    1000,
    "With this many accesses remembered, a scheduler puts the later half behind a barrier.",
);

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

pub struct Memory<'f> {
    func: &'f Function,
    aliasing: Option<&'f Aliasing>,
    most: usize,
    /// The nearest node further down that no access may pass.
    barrier: Option<NodeId>,
    /// For memory that IR values can reach, and for the rest.
    pools: [Accesses; 2],
    /// Instructions that may raise a floating-point exception.
    trapping: Pool,
    /// By node. Empty until the first access.
    footprints: Vec<Footprint<u32>>,
    bases: IndexSet<Bases, FxBuildHasher>,
    /// By node: the last one that was compared with it. An access is in the list of each of its objects.
    compared_with: Vec<Option<NodeId>>,
}

fn fence(func: &Function, graph: &mut Graph, from: NodeId, to: NodeId) {
    let feeds = func[graph.nodes[from].inst].may_store() && func[graph.nodes[to].inst].may_load();
    graph.connect(from, to, Reason::Barrier, feeds.into());
}

impl<'f> Memory<'f> {
    pub fn new(func: &'f Function, aliasing: &'f Aliasing) -> Memory<'f> {
        let (pools, trapping, footprints, bases, compared_with) = Default::default();
        let aliasing = func.options.get(USES_ALIASING).then_some(aliasing);
        let most = func.options.get(MOST_ACCESSES).max(2) as usize;
        Memory { func, aliasing, most, barrier: None, pools, trapping, footprints, bases, compared_with }
    }

    /// Takes in the node above those that it has seen.
    pub fn add(&mut self, graph: &mut Graph, node: NodeId) {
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
            shorten(func, graph, self.most, &mut self.barrier, &mut [&mut self.trapping]);
        }
        if is_access {
            self.add_access(graph, node);
            for Accesses { stores, loads } in &mut self.pools {
                shorten(func, graph, self.most, &mut self.barrier, &mut [stores, loads]);
            }
        }
    }

    fn add_access(&mut self, graph: &mut Graph, node: NodeId) {
        let (func, inst) = (self.func, graph.nodes[node].inst);
        let is_store = func[inst].may_store();
        self.footprints.resize_with(self.footprints.len().max(node + 1), Footprint::default);
        self.compared_with.resize(self.footprints.len(), None);
        self.footprints[node] = Footprint::of(func, inst, |bases| self.bases.insert_full(bases).0 as u32);
        let (footprints, own) = (&self.footprints[..], self.footprints[node].clone());
        let mut order_before = |accesses: &Accesses, object: Option<MemBase>| {
            for (pool, cycles) in [(&accesses.stores, 0), (&accesses.loads, 1)].into_iter().take(1 + is_store as usize)
            {
                let mut order = |nodes: &Vec<NodeId>| {
                    for &later in nodes {
                        if self.compared_with[later].replace(node) != Some(node)
                            && !own.is_apart_from(&footprints[later])
                            && operands_may_alias(func, inst, graph.nodes[later].inst, self.aliasing)
                        {
                            graph.connect_anew(node, later, Reason::Memory, cycles);
                        }
                    }
                };
                match object {
                    Some(object) => pool.by_object.get(&object).into_iter().for_each(&mut order),
                    None => pool.by_object.values().for_each(order),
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
fn shorten(func: &Function, graph: &mut Graph, most: usize, barrier: &mut Option<NodeId>, pools: &mut [&mut Pool]) {
    if pools.iter().map(|pool| pool.len).sum::<usize>() < most {
        return;
    }
    let mut nodes: Vec<NodeId> = pools.iter().flat_map(|pool| pool.all()).collect();
    nodes.arrange();
    let middle = nodes[nodes.len() - most / 2];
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
