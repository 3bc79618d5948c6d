//! A stack that holds each node once.

use cranelift_entity::EntitySet;

use super::Node;

#[derive(Default)]
pub(crate) struct NodeStack {
    order: Vec<Node>,
    members: EntitySet<Node>,
}

impl NodeStack {
    /// A node that is there already keeps its place.
    pub fn push(&mut self, node: Node) {
        if self.members.insert(node) {
            self.order.push(node);
        }
    }

    pub fn pop(&mut self) -> Option<Node> {
        self.order.pop().inspect(|&node| _ = self.members.remove(node))
    }
}
