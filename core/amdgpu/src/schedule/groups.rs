//! What a program asks of the scheduler with `SCHED_BARRIER`, `SCHED_GROUP_BARRIER` and `IGLP_OPT`.

use std::collections::BTreeMap;

use super::graph::{Graph, NodeId, Reason};
use crate::prelude::*;

bitflags::bitflags! {
    /// Kinds of instruction, as the barriers' masks name them.
    #[derive(Clone, Copy)]
    struct Kinds: u32 {
        const ALU = 1;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        const MATRIX = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const DS = 1 << 7;
        const DS_READ = 1 << 8;
        const DS_WRITE = 1 << 9;
        const TRANS = 1 << 10;
    }
}

impl Kinds {
    fn named_by(barrier: &InstData) -> Kinds {
        Kinds::from_bits_truncate(barrier.op(0).imm() as u32)
    }

    /// The kinds that share no instruction with these.
    fn others(self) -> Kinds {
        let families = [
            (Kinds::ALU, Kinds::VALU | Kinds::SALU | Kinds::MATRIX | Kinds::TRANS),
            (Kinds::VMEM, Kinds::VMEM_READ | Kinds::VMEM_WRITE),
            (Kinds::DS, Kinds::DS_READ | Kinds::DS_WRITE),
        ];
        families.into_iter().fold(!self, |others, (family, members)| match self.contains(family) {
            true => others - members,
            false if self.intersects(members) => others - family,
            false => others,
        })
    }

    fn include(self, func: &Function, inst: Inst) -> bool {
        let data = &func[inst];
        if data.is_bundle() {
            return func.bundle(inst).skip(1).all(|member| self.include(func, member));
        }
        let is_matrix = is_matrix(data);
        let arithmetic = [
            (Kinds::ALU, data.is_valu() || is_matrix || data.is_salu() || data.is_trans()),
            (Kinds::VALU, data.is_valu() && !is_matrix && !data.is_trans()),
            (Kinds::SALU, data.is_salu()),
        ];
        let rest = [
            (Kinds::MATRIX, is_matrix),
            (Kinds::VMEM, data.is_vmem()),
            (Kinds::VMEM_READ, data.is_vmem() && data.may_load()),
            (Kinds::VMEM_WRITE, data.is_vmem() && data.may_store()),
            (Kinds::DS, data.is_ds()),
            (Kinds::DS_READ, data.is_ds() && data.may_load()),
            (Kinds::DS_WRITE, data.is_ds() && data.may_store()),
            (Kinds::TRANS, data.is_trans()),
        ];
        let any = |kinds: &[(Kinds, bool)]| kinds.iter().any(|&(kind, holds)| holds && self.contains(kind));
        !data.is_meta() && if any(&arithmetic) { !data.may_load_or_store() } else { any(&rest) }
    }
}

/// Whether `data` asks for a pipeline of groups, which then replaces all other tuning.
pub fn asks_for_pipeline(data: &InstData) -> bool {
    matches!(data.opcode(), op::SCHED_GROUP_BARRIER | op::IGLP_OPT)
}

/// A step of a pipeline: up to `room` more instructions of some kinds, which are to come after those of earlier steps.
struct Step {
    kinds: Kinds,
    room: usize,
    /// The barrier that asks for it. Only what comes before that may join.
    barrier: Option<NodeId>,
    members: Vec<NodeId>,
}

impl Step {
    fn new(kinds: Kinds, room: usize, barrier: Option<NodeId>) -> Step {
        Step { kinds, room, barrier, members: Vec::new() }
    }

    fn accepts(&self, func: &Function, graph: &Graph, node: NodeId) -> bool {
        self.room > 0
            && self.barrier.is_none_or(|barrier| node < barrier)
            && self.kinds.include(func, graph.nodes[node].inst)
    }
}

pub fn apply(func: &Function, graph: &mut Graph) -> Result<()> {
    // By their number, each with its last step first.
    let mut pipelines: BTreeMap<u32, Vec<Step>> = BTreeMap::new();
    let mut is_first_request = true;
    for node in graph.ids().rev() {
        let data = &func[graph.nodes[node].inst];
        match data.opcode() {
            op::SCHED_BARRIER => hold_back(func, graph, node, Kinds::named_by(data).others()),
            op::SCHED_GROUP_BARRIER => {
                let step = Step::new(Kinds::named_by(data), data.op(1).imm() as u32 as usize, Some(node));
                pipelines.entry(data.op(2).imm() as u32).or_default().push(step);
            }
            op::IGLP_OPT if is_first_request => {
                pipelines.insert(0, preset(func, graph, data.op(0).imm())?);
            }
            _ => continue,
        }
        is_first_request = false;
    }
    let mut pipelines: Vec<(u32, Vec<Step>)> = pipelines.into_iter().collect();
    // Pipelines compete for instructions, in the order of llc's hash table.
    pipelines.arrange_by_key(|(number, _)| std::cmp::Reverse(number.wrapping_mul(37) % 64));
    for (_, steps) in &mut pipelines {
        steps.reverse();
        graph.ids().for_each(|node| assign(func, graph, steps, node));
    }
    for step in pipelines.iter().flat_map(|(_, steps)| steps) {
        connect_all(graph, &step.members, step.barrier.as_slice());
    }
    for (_, steps) in pipelines.iter() {
        for (index, step) in steps.iter().enumerate() {
            for later in &steps[index + 1..] {
                connect_all(graph, &step.members, later.barrier.as_slice());
                connect_all(graph, &step.members, &later.members);
            }
        }
    }
    Ok(())
}

/// The pipeline that `IGLP_OPT` names: matrix instructions take turns with others.
fn preset(func: &Function, graph: &Graph, number: i64) -> Result<Vec<Step>> {
    let (between, count) = match number {
        0 => (Kinds::DS, 2),
        3 => (Kinds::TRANS, 1),
        _ => return Err(Error::unsupported(format!("scheduling with IGLP_OPT {number}"))),
    };
    let turns = 3 * graph.nodes.iter().filter(|node| is_matrix(&func[node.inst])).count();
    Ok((0..turns).flat_map(|_| [Step::new(between, count, None), Step::new(Kinds::MATRIX, 1, None)]).collect())
}

fn connect_all(graph: &mut Graph, earlier: &[NodeId], later: &[NodeId]) {
    for &to in later {
        for &from in earlier {
            graph.try_connect(from, to, Reason::Tuning);
        }
    }
}

/// Puts `node` into the first of the steps where it is out of order with the fewest members of the others.
fn assign(func: &Function, graph: &mut Graph, steps: &mut [Step], node: NodeId) {
    let mut best: Option<(usize, usize)> = None;
    for index in 0..steps.len() {
        if steps[index].accepts(func, graph, node) && best.is_none_or(|(misses, _)| misses > 0) {
            let (misses, added) = join(graph, steps, index, node);
            added.into_iter().rev().for_each(|(from, to)| graph.disconnect(from, to, Reason::Tuning));
            best = best.into_iter().chain([(misses, index)]).min();
        }
    }
    if let Some((_, index)) = best {
        join(graph, steps, index, node);
        steps[index].members.push(node);
        steps[index].room -= 1;
    }
}

/// Orders `node` as a member of step `own`. Returns how many orders were impossible, and the new edges.
fn join(graph: &mut Graph, steps: &[Step], own: usize, node: NodeId) -> (usize, Vec<(NodeId, NodeId)>) {
    let (mut misses, mut added) = (0, Vec::new());
    for (index, step) in steps.iter().enumerate().filter(|(index, _)| *index != own) {
        for &member in &step.members {
            let (from, to) = if index < own { (member, node) } else { (node, member) };
            if !graph.reaches(from, to) {
                match graph.try_connect(from, to, Reason::Tuning) {
                    true => added.push((from, to)),
                    false => misses += 1,
                }
            }
        }
    }
    (misses, added)
}

fn is_matrix(data: &InstData) -> bool {
    data.is_mfma() || data.is_wmma() || data.is_swmmac()
}

/// Keeps all instructions of some kinds on their side of `barrier`.
fn hold_back(func: &Function, graph: &mut Graph, barrier: NodeId, kinds: Kinds) {
    for node in graph.ids() {
        if kinds.include(func, graph.nodes[node].inst) {
            graph.try_connect(node.min(barrier), node.max(barrier), Reason::Tuning);
        }
    }
}
