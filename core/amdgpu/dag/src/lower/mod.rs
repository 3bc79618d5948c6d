//! The target's own rules for the operations that it marks as custom.

use crate::prelude::*;

impl dag::lowering::Hooks for Gcn {
    fn lower(&self, d: &Dag, node: Node) -> Option<Value> {
        Some(d.refuse(node, format!("lowering {}", d.op(node).name().unwrap_or_else(|| node::name(d.op(node))))))
    }
}
