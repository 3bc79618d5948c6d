//! A stack that holds each node once.

use cranelift_entity::SecondaryMap;

use super::Node;

#[derive(Default)]
pub(crate) struct NodeStack {
    order: Vec<Node>,
    members: SecondaryMap<Node, bool>,
}

impl NodeStack {
    /// A node that is there already keeps its place.
    pub fn push(&mut self, node: Node) {
        if !std::mem::replace(&mut self.members[node], true) {
            self.order.push(node);
        }
    }

    pub fn pop(&mut self) -> Option<Node> {
        self.order.pop().inspect(|&node| self.members[node] = false)
    }
}
