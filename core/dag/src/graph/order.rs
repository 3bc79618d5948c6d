//! The list of nodes, and what leads to what.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::Graph;
use crate::prelude::*;

impl Graph {
    /// Puts a node before another, or at the end.
    pub(super) fn link(&mut self, node: Node, next: Option<Node>) {
        let previous = next.map_or(self.last, |next| self.nodes[next].previous);
        self.nodes[node].previous = previous;
        self.nodes[node].next = next;
        self.join(previous, Some(node));
        self.join(Some(node), next);
    }

    pub(super) fn unlink(&mut self, node: Node) {
        self.join(self.nodes[node].previous, self.nodes[node].next);
    }

    fn join(&mut self, earlier: Option<Node>, later: Option<Node>) {
        match earlier {
            Some(earlier) => self.nodes[earlier].next = later,
            None => self.first = later,
        }
        match later {
            Some(later) => self.nodes[later].previous = earlier,
            None => self.last = earlier,
        }
    }
}

impl Dag {
    /// In the order of the list: that in which they were made, until they are sorted.
    pub fn nodes(&self) -> Vec<Node> {
        let graph = self.graph.borrow();
        std::iter::successors(graph.first, |&node| graph.nodes[node].next).collect()
    }

    pub fn last_node(&self) -> Node {
        self.graph.borrow().last.unwrap_or(Node::ENTRY)
    }

    /// For a deleted node, this is the neighbour that it had last.
    pub fn node_before(&self, node: Node) -> Option<Node> {
        self.read(node, |it| it.previous)
    }

    /// The nodes with each after its operands: first those with none, then each as its last operand is reached.
    pub fn topological_order(&self) -> Vec<Node> {
        let mut waiting = SecondaryMap::<Node, usize>::new();
        let mut order = self.nodes();
        order.retain(|&node| {
            waiting[node] = self.arg_count(node);
            waiting[node] == 0
        });
        let (nodes, mut next) = (&self.graph.borrow().nodes, 0);
        while let Some(&node) = order.get(next) {
            next += 1;
            for user in nodes[node].uses.iter().rev().map(|at| at.user).filter(|&it| nodes[it].op != Op::Handlenode) {
                waiting[user] -= 1;
                if waiting[user] == 0 {
                    order.push(user);
                }
            }
        }
        order
    }

    /// Puts the list in [that order](Self::topological_order), and gives it.
    pub fn sort(&self) -> Vec<Node> {
        let order = self.topological_order();
        let mut graph = self.edit();
        for &node in &order {
            graph.unlink(node);
            graph.link(node, None);
        }
        order
    }

    /// Whether `node` needs `earlier`, through any number of operands.
    pub fn depends_on(&self, node: impl Into<Node>, earlier: impl Into<Node>) -> bool {
        let earlier = earlier.into();
        let mut seen = FxHashSet::default();
        let mut pending = vec![node.into()];
        while let Some(node) = pending.pop() {
            pending.extend(self.args(node).iter().map(|arg| arg.node).filter(|&arg| seen.insert(arg)));
            if seen.contains(&earlier) {
                return true;
            }
        }
        false
    }
}
