//! Which node the combiner looks at next, and the deletion of those that have lost their uses.

use cranelift_entity::SecondaryMap;

use super::Combiner;
use crate::Event;
use crate::graph::NodeStack;
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unseen,
    Waiting,
    Done,
}

pub(super) struct Worklist {
    /// The last is next.
    waiting: Vec<Node>,
    states: SecondaryMap<Node, State>,
    /// Those that may have no use. They go before each visit, since rules count uses.
    suspects: NodeStack,
    /// Those that are being deleted, or have lost a user.
    bereft: NodeStack,
    mark: usize,
}

impl Worklist {
    pub(super) fn new(d: &Dag) -> Worklist {
        let waiting = d.nodes();
        let mut states = SecondaryMap::new();
        waiting.iter().for_each(|&node| states[node] = State::Waiting);
        let mut suspects = NodeStack::default();
        waiting.iter().filter(|&&node| d.use_count(node) == 0).for_each(|&node| suspects.push(node));
        Worklist { waiting, states, suspects, bereft: NodeStack::default(), mark: d.event_mark() }
    }

    /// A rule may make nodes and then not act.
    fn suspect_new_nodes(&mut self, d: &Dag) {
        if d.event_mark() == self.mark {
            return;
        }
        for event in d.events_since(&mut self.mark) {
            if let Event::Made(node) = event {
                self.suspects.push(node);
            }
        }
    }
}

impl Combiner<'_> {
    pub(super) fn next(&self) -> Option<Node> {
        self.worklist.borrow_mut().suspect_new_nodes(self.d);
        let next_suspect = || self.worklist.borrow_mut().suspects.pop();
        while let Some(node) = next_suspect() {
            self.delete_if_unused(node);
        }
        let list = &mut *self.worklist.borrow_mut();
        let node = std::iter::from_fn(|| list.waiting.pop()).find(|&node| !self.d.is_deleted(node))?;
        list.states[node] = State::Done;
        Some(node)
    }

    /// Has a node looked at next, unless it is waiting already.
    pub fn revisit(&self, node: impl Into<Node>) {
        let node = node.into();
        if self.d.op(node) == Op::Handlenode || self.d.is_deleted(node) {
            return;
        }
        let mut list = self.worklist.borrow_mut();
        list.suspect_new_nodes(self.d);
        list.suspects.push(node);
        if std::mem::replace(&mut list.states[node], State::Waiting) != State::Waiting {
            list.waiting.push(node);
        }
    }

    pub(super) fn visit_unless_done(&self, node: Node) {
        if self.worklist.borrow().states[node] != State::Done {
            self.revisit(node);
        }
    }

    pub fn revisit_users(&self, node: impl Into<Node>) {
        self.d.users(node).into_iter().for_each(|user| self.revisit(user));
    }

    pub fn revisit_with_users(&self, node: impl Into<Node>) {
        let node = node.into();
        self.revisit_users(node);
        self.revisit(node);
    }

    /// Deletes an unused node, and revisits the operands that may go with it.
    pub fn delete(&self, node: Node) {
        let d = self.d;
        if d.is_deleted(node) {
            return;
        }
        for arg in d.args(node).into_iter().filter(|&arg| d.use_count(arg) == 1 || d.result_count(arg) > 1) {
            self.revisit(arg);
        }
        d.delete(node);
    }

    /// If a node has no use, deletes it with all that only it needed, and revisits their other operands.
    pub fn delete_if_unused(&self, node: impl Into<Node>) -> bool {
        let (d, node) = (self.d, node.into());
        if d.use_count(node) > 0 {
            return false;
        }
        let mut pending = std::mem::take(&mut self.worklist.borrow_mut().bereft);
        pending.push(node);
        while let Some(node) = pending.pop() {
            if d.use_count(node) > 0 {
                self.revisit(node);
            } else if !d.is_deleted(node) {
                d.args(node).iter().for_each(|arg| pending.push(arg.node));
                d.delete(node);
            }
        }
        self.worklist.borrow_mut().bereft = pending;
        true
    }
}
