//! Edges that are added to a graph for speed: they keep related instructions together, or apart.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use mir::ir::SyncScope;
use mir::table_order;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::graph::{Edge, Graph, NodeId, Reason, Side};
use super::groups::{self, Findings, Visit};
use super::pairs;
use crate::late::dual_issue;
use crate::prelude::*;
use amdgpu::inst::address::{Address, AddressRules};

pub const FUSE: Flag<bool> = Flag::switch("misched-fusion", true, "Keeps a condition beside its use.");
pub const CLUSTER: Flag<bool> = Flag::switch("misched-cluster", true, "Keeps neighbouring memory accesses together.");
pub const FAST_CLUSTERS: Flag<bool> =
    Flag::switch("force-fast-cluster", false, "Clusters only accesses that wait for the same instruction.");
pub const FAST_CLUSTERS_ABOVE: Flag<u32> = Flag::count(
    "fast-cluster-threshold",
    1000,
    "The accesses times the instructions of a region, in thousands, above which -force-fast-cluster holds.",
);

#[derive(Clone, Copy, PartialEq)]
pub enum Tuning {
    ClusterLoads,
    ClusterStores,
    /// What the program asks for with scheduling barriers.
    Requests,
    /// A condition is made just before its use, so that it can live in VCC.
    FuseConditions,
    PairForDualIssue,
    ClusterExports,
    /// Work is moved between a barrier and what it waits for.
    StretchBarriers,
}

pub const SIGNAL_LATENCY: Flag<u32> = Flag::count(
    "amdgpu-barrier-signal-wait-latency",
    16,
    "The cycles that the scheduler tries to put between a barrier's signal and its wait.",
);

impl Tuning {
    pub fn apply(self, func: &Function, graph: &mut Graph, visit: Visit, findings: &mut Findings) -> Result<()> {
        let is_on = |flag: Flag<bool>| func.options.get(flag);
        match self {
            Tuning::ClusterLoads if is_on(CLUSTER) => cluster_accesses(func, graph, true),
            Tuning::ClusterStores if is_on(CLUSTER) && func.st().should_cluster_stores() => {
                cluster_accesses(func, graph, false);
            }
            Tuning::Requests => groups::apply(func, graph, visit, findings)?,
            Tuning::FuseConditions if is_on(FUSE) => fuse_conditions(func, graph),
            Tuning::PairForDualIssue if is_on(dual_issue::DUAL_ISSUE) && dual_issue::is_available(&func.st()) => {
                pairs::fuse_all(func, graph);
            }
            Tuning::ClusterExports => cluster_exports(func, graph),
            Tuning::StretchBarriers => stretch_barriers(func, graph),
            _ => {}
        }
        Ok(())
    }
}

fn cluster_accesses(func: &Function, graph: &mut Graph, loads: bool) {
    let access = |node: NodeId| {
        let inst = graph.nodes[node].inst;
        let is_wanted = if loads { func[inst].may_load() } else { func[inst].may_store() };
        Some((node, is_wanted.then(|| func.address_of(inst))??))
    };
    let accesses: Vec<(NodeId, Address)> = graph.ids().filter_map(access).collect();
    // In a huge region, those that wait for the same node are taken to be independent of each other.
    let size = accesses.len() as u64 * graph.nodes.len() as u64 / 1000;
    let is_huge = func.options.get(FAST_CLUSTERS) || size > func.options.get(FAST_CLUSTERS_ABOVE).into();
    let mut groups: IndexMap<NodeId, Vec<_>, FxBuildHasher> = IndexMap::default();
    for access in accesses {
        let orders = |edge: &Edge| {
            let counts = loads || func[graph.nodes[edge.from].inst].may_store();
            is_huge && counts && !edge.carries_data() && edge.reason != Reason::Tuning
        };
        let awaited = graph.edges(access.0, Side::Top).find(orders).map_or(graph.exit(), |edge| edge.from);
        groups.entry(awaited).or_default().push(access);
    }
    let hashed = groups.into_iter().map(|(awaited, group)| (table_order::hash(awaited as u32), group));
    for mut group in table_order::arranged(hashed) {
        group.arrange_by_costly_key(|(_, address)| {
            let bases = address.bases.iter().map(|base| (base.as_frame(), base.as_reg().map(Reg::bits)));
            (bases.collect::<Vec<_>>(), address.offset)
        });
        chain_neighbours(func, graph, &group, loads, is_huge);
    }
}

fn chain_neighbours(func: &Function, graph: &mut Graph, sorted: &[(NodeId, Address)], loads: bool, independent: bool) {
    // For each access that has joined a cluster: that cluster, and its length and bytes up to there.
    let mut joined: FxHashMap<NodeId, (u32, u32, u32)> = FxHashMap::default();
    for (index, (a, at_a)) in sorted.iter().enumerate() {
        let later = (index + 1..sorted.len()).map(|place| (place, sorted[place].0));
        let mut free = later.filter(|(_, b)| !joined.contains_key(b));
        let found = if independent { free.next().map(|(place, _)| place) } else { graph.first_unrelated(*a, free) };
        let Some((b, at_b)) = found.map(|place| &sorted[place]) else { continue };
        let so_far = joined.get(a).copied();
        let (length, bytes) = so_far.map_or((1, at_a.width), |(_, length, bytes)| (length, bytes));
        let (length, bytes) = (length + 1, bytes + at_b.width);
        let (first, second) = (*a.min(b), *a.max(b));
        if !func.should_cluster((graph.nodes[*a].inst, at_a), (graph.nodes[*b].inst, at_b), length, bytes)
            || !graph.try_connect(first, second, Reason::Cluster)
        {
            continue;
        }
        // Nothing that belongs to one of the two may come between them.
        let (model, partner, side) = if loads { (first, second, Side::Bottom) } else { (second, first, Side::Top) };
        let mut is_connected = FixedBitSet::with_capacity(graph.links.len());
        is_connected.extend(graph.edges(partner, side).map(|edge| edge.end(side)));
        let others = graph.edges(model, side).map(|edge| edge.end(side)).filter(|&other| !is_connected.put(other));
        for other in others.collect::<Vec<_>>() {
            let (from, to) = if loads { (partner, other) } else { (other, partner) };
            graph.try_connect(from, to, Reason::Tuning);
        }
        let cluster = so_far.map_or_else(|| graph.new_cluster(), |known| known.0);
        (graph.links[*a].cluster, graph.links[*b].cluster) = (Some(cluster), Some(cluster));
        joined.insert(*b, (cluster, length, bytes));
    }
}

pub(super) fn is_clustered(graph: &Graph, node: NodeId, toward: Side) -> bool {
    graph.edges(node, toward).any(|edge| edge.reason == Reason::Cluster)
}

fn is_true_dependence(edge: &Edge) -> bool {
    !matches!(edge.reason, Reason::Cluster | Reason::WriteAfterRead(_) | Reason::WriteAfterWrite(_))
}

/// Makes two nodes neighbours, if neither has one on that side.
pub(super) fn fuse(graph: &mut Graph, first: NodeId, second: NodeId) -> bool {
    if is_clustered(graph, first, Side::Bottom)
        || is_clustered(graph, second, Side::Top)
        || !graph.try_connect(first, second, Reason::Cluster)
    {
        return false;
    }
    let cluster = Some(graph.new_cluster());
    (graph.links[first].cluster, graph.links[second].cluster) = (cluster, cluster);
    graph.change_inputs(second, |_, edge| if edge.from == first { 0 } else { edge.latency });
    for edge in graph.outputs(first).into_iter().filter(is_true_dependence) {
        if edge.to != graph.exit() {
            graph.try_connect(second, edge.to, Reason::Tuning);
        }
    }
    for edge in graph.inputs(second).into_iter().filter(is_true_dependence) {
        graph.try_connect(edge.from, first, Reason::Tuning);
    }
    true
}

fn fuse_conditions(func: &Function, graph: &mut Graph) {
    for node in graph.ids() {
        let data = &func[graph.nodes[node].inst];
        if matches!(
            data.opcode(),
            op::V_ADDC_U32_e64 | op::V_SUBB_U32_e64 | op::V_SUBBREV_U32_e64 | op::V_CNDMASK_B32_e64
        ) {
            let condition = data.named_reg(Name::Src2);
            graph.inputs(node).into_iter().filter(is_true_dependence).any(|Edge { from, .. }| {
                let makes_it = func[graph.nodes[from].inst].defines_reg(condition);
                makes_it && !is_clustered(graph, from, Side::Top) && fuse(graph, from, node)
            });
        }
    }
}

/// Puts all exports in one run, those of positions first.
fn cluster_exports(func: &Function, graph: &mut Graph) {
    const POSITIONS: std::ops::RangeInclusive<i64> = 12..=16;
    let mut exports: Vec<NodeId> = graph.ids().filter(|&node| func[graph.nodes[node].inst].is_export()).collect();
    let in_order = exports.clone();
    let is_export = |node: NodeId| in_order.binary_search(&node).is_ok();
    let barriers = |graph: &Graph, node, of_exports| -> Vec<NodeId> {
        let edges = graph.edges(node, Side::Top).filter(|edge| edge.reason == Reason::Barrier);
        edges.map(|edge| edge.from).filter(|&from| is_export(from) == of_exports).collect()
    };
    // Nothing needs to wait for an export, only for the barriers before it.
    let untie = |graph: &mut Graph, node| {
        for export in barriers(graph, node, true) {
            graph.disconnect(export, node, Reason::Barrier);
            for earlier in barriers(graph, export, false).into_iter().filter(|_| !is_export(node)) {
                graph.try_connect(earlier, node, Reason::Barrier);
            }
        }
    };
    for &export in &exports {
        untie(graph, export);
        graph.outputs(export).into_iter().for_each(|edge| untie(graph, edge.to));
    }
    exports.arrange_by_key(|&node| !POSITIONS.contains(&func[graph.nodes[node].inst].named_imm(Name::Tgt)));
    for pair in exports.windows(2) {
        for edge in graph.inputs(pair[1]).iter().filter(|edge| !is_export(edge.from) && edge.reason != Reason::Cluster)
        {
            graph.try_connect(edge.from, exports[0], Reason::Tuning);
        }
        graph.try_connect(pair[0], pair[1], Reason::Barrier);
        graph.try_connect(pair[0], pair[1], Reason::Cluster);
    }
}

fn stretch_barriers(func: &Function, graph: &mut Graph) {
    const FENCE_LATENCY: u32 = 2000;
    for node in graph.ids() {
        let data = &func[graph.nodes[node].inst];
        if data.opcode() == op::ATOMIC_FENCE && !stays_in_wave(func, data.op(1).imm()) {
            graph.change_inputs(node, |nodes, edge| {
                let earlier = &func[nodes[edge.from].inst];
                let is_awaited = edge.reason == Reason::Barrier && earlier.may_load() && !earlier.may_store();
                edge.latency + if is_awaited { FENCE_LATENCY } else { 0 }
            });
        } else if data.opcode() == op::S_BARRIER_WAIT {
            let extra = func.options.get(SIGNAL_LATENCY).min(1 << 16);
            graph.change_inputs(node, |nodes, edge| {
                edge.latency + if func[nodes[edge.from].inst].is_barrier_start() { extra } else { 0 }
            });
        }
    }
}

/// Whether the scope with this number is no wider than a wave. Scopes that the module does not name are numbered after its own.
fn stays_in_wave(func: &Function, scope: i64) -> bool {
    const NARROW: [&str; 3] = ["wavefront", "wavefront-one-as", "singlethread-one-as"];
    let named = func.ir.named_sync_scopes();
    let mut names = named.clone().chain(NARROW.into_iter().filter(|name| !named.clone().any(|it| it == *name)));
    let name = usize::try_from(scope.wrapping_sub(2)).ok().and_then(|index| names.nth(index));
    scope == i64::from(SyncScope::SINGLE_THREAD.0) || name.is_some_and(|name| NARROW.contains(&name))
}
