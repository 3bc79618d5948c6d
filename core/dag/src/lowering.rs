//! How the legalisers hand a node to the target.

use crate::prelude::*;

pub trait Hooks {
    /// The target's rule for an operation whose action is [`Action::Custom`]. Several results come merged, or as the results
    /// of one node. The node itself means that it is fine as it is, and `None` leaves it to the general rules.
    fn lower(&self, d: &Dag, node: Node) -> Option<Value>;
}

impl Dag {
    pub fn lower(&self, node: Node) -> Option<Value> {
        self.hooks::<dyn Hooks>().lower(self, node)
    }
}
