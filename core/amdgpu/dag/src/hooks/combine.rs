//! What the combiner asks about memory and about floating-point instructions.

use amdgpu::address_space::{FLAT, GLOBAL, LOCAL, PRIVATE, REGION};
use dag::combine::{floats, memory};
use ir_analysis::values::Denormals;

use crate::combine::floats as rules;
use crate::prelude::*;

impl memory::Hooks for Gcn {
    fn widest_merged_store(&self, space: u32) -> u64 {
        match space {
            GLOBAL | FLAT => 128,
            LOCAL | REGION => 64,
            PRIVATE => 8 * u64::from(self.st.max_private_element_size(false)),
            _ => u64::MAX,
        }
    }
}

impl floats::Hooks for Gcn {
    fn is_fma_fast(&self, d: &Dag, ty: Ty) -> bool {
        rules::is_fma_fast(d, ty)
    }

    fn has_mad(&self, d: &Dag, ty: Ty) -> bool {
        rules::has_mad(d, ty)
    }

    fn fuses_freely(&self, d: &Dag) -> bool {
        rules::fuses_freely(d)
    }

    fn takes_narrow_factors(&self, d: &Dag, op: Op, to: Ty, from: Ty) -> bool {
        let mixing = match (op, from.element()) {
            (Op::Fmad, Ty::F16) => Feature::MadMixInsts,
            (Op::Fma, Ty::F16) => Feature::FmaMixInsts,
            (Op::Fma, Ty::BF16) => Feature::FmaMixBf16Insts,
            _ => return false,
        };
        to.element() == Ty::F32 && self.st.has(mixing) && d.denormals(to) == Denormals::FLUSHED
    }

    fn estimates(&self, ty: Ty) -> Option<[Op; 2]> {
        (ty == Ty::F32).then_some([node::RCP, node::RSQ])
    }

    fn users_negate(&self, d: &Dag, node: Node) -> bool {
        crate::modifiers::all_users_take_them(d, node)
    }
}
