//! What the graph itself asks: names, types and divergence.

use amdgpu::address_space::{CONSTANT_32_BIT, FLAT, PRIVATE};
use amdgpu::prelude::FunctionRegs;
use amdgpu_facts::{is_always_uniform, is_source_of_divergence};
use dag::Divergence;

use crate::prelude::*;

impl dag::Target for Gcn {
    fn op_name(&self, op: Op) -> &'static str {
        node::name(op)
    }

    fn divergence(&self, d: &Dag, node: Node) -> Divergence {
        let (op, access) = (d.op(node), d.access(node));
        let is_source = match (op, d.intrinsic(node), access.map(|it| it.mem.address_space)) {
            (Op::EntryToken | Op::TokenFactor | node::SETCC, ..) => return Divergence::Never,
            (Op::Load, _, Some(CONSTANT_32_BIT)) => return Divergence::Never,
            (Op::IntrinsicVoid, ..) => false,
            (_, Some(intrinsic), _) if is_always_uniform(intrinsic) => return Divergence::Never,
            (_, Some(intrinsic), _) => is_source_of_divergence(intrinsic),
            (Op::Load, _, space) => matches!(space, Some(PRIVATE | FLAT)),
            (Op::CopyFromReg, ..) => d.reg(d.arg(node, 1)).is_some_and(|reg| holds_divergent_value(d, reg)),
            _ if op.is_atomic() => access.is_some_and(|it| it.mem.is_load() && it.mem.is_store()),
            (node::BUFFER_ATOMIC_COND_SUB_U32 | node::BUFFER_ATOMIC_CSUB, ..) => false,
            _ => {
                op == Op::CallseqEnd
                    || (node::BUFFER_ATOMIC_ADD..=node::BUFFER_ATOMIC_XOR).contains(&op)
                    || op == node::ATOMIC_CMP_SWAP
            }
        };
        if is_source { Divergence::Always } else { Divergence::AsOperands }
    }

    fn shift_type(&self, shifted: Ty) -> Ty {
        if shifted == Ty::I16 { Ty::I16 } else { Ty::I32 }
    }

    fn marks_pointer_sums(&self, pointer: Ty) -> bool {
        pointer == Ty::I64
    }
}

fn holds_divergent_value(d: &Dag, reg: mir::Reg) -> bool {
    d.carries_divergent_value(reg).unwrap_or_else(|| !d.func().is_sgpr(reg))
}
