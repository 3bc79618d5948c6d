//! The target's own rules for the operations that it marks as custom.

mod illegal_results;
mod lanes;

use crate::prelude::*;

impl dag::lowering::Hooks for Gcn {
    fn lower(&self, d: &Dag, node: Node) -> Option<Value> {
        if d.types(node).into_iter().any(|ty| d.legal.type_action(ty) != TypeAction::Legal) {
            return illegal_results::lower(self, d, node);
        }
        match d.op(node) {
            Op::InsertVectorElt => lanes::insert(d, node),
            Op::ExtractVectorElt => Some(lanes::extract(d, node)),
            _ => Some(refuse(d, node)),
        }
    }
}

fn refuse(d: &Dag, node: Node) -> Value {
    let name = d.op(node).name().unwrap_or_else(|| node::name(d.op(node)));
    d.refuse(node, format!("lowering {}", d.intrinsic(node).map_or(name, |it| d.ir.intrinsic_name(it))))
}
