//! What a program asks of the scheduler with `SCHED_BARRIER`.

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
        let is_matrix = data.is_mfma() || data.is_wmma() || data.is_swmmac();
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

pub fn apply(func: &Function, graph: &mut Graph) -> Result<()> {
    for node in graph.ids().rev() {
        let data = &func[graph.nodes[node].inst];
        if data.opcode() == op::SCHED_BARRIER {
            hold_back(func, graph, node, Kinds::named_by(data).others());
        } else if asks_for_pipeline(data) {
            return Err(Error::unsupported(format!("scheduling with {}", data.name())));
        }
    }
    Ok(())
}

/// Keeps all instructions of some kinds on their side of `barrier`.
fn hold_back(func: &Function, graph: &mut Graph, barrier: NodeId, kinds: Kinds) {
    for node in graph.ids() {
        if kinds.include(func, graph.nodes[node].inst) {
            graph.try_connect(node.min(barrier), node.max(barrier), Reason::Tuning);
        }
    }
}
