//! What the graph itself asks: names, types and divergence.

use dag::Divergence;

use crate::prelude::*;

impl dag::Target for Gcn {
    fn op_name(&self, op: Op) -> &'static str {
        node::name(op)
    }

    fn divergence(&self, _: &Dag, _: Node) -> Divergence {
        Divergence::AsOperands
    }

    fn shift_type(&self, shifted: Ty) -> Ty {
        if shifted == Ty::I16 { Ty::I16 } else { Ty::I32 }
    }

    fn marks_pointer_sums(&self, pointer: Ty) -> bool {
        pointer == Ty::I64
    }
}
