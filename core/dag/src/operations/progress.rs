//! Which nodes have had their turn.
//!
//! llc knows such a node by its address, and does not forget one that the legaliser itself deletes. The node that next gets
//! that address is passed over, and stays illegal until the combiner comes to it. That shows in the order of the nodes.

use cranelift_entity::SecondaryMap;

use crate::Event;
use crate::prelude::*;

pub(super) struct Progress<'d> {
    d: &'d Dag,
    is_done: SecondaryMap<Node, bool>,
    /// What each deleted node hands down. The next new node takes the last.
    heirlooms: Vec<bool>,
    mark: usize,
}

impl<'d> Progress<'d> {
    pub(super) fn new(d: &'d Dag) -> Progress<'d> {
        Progress { d, is_done: SecondaryMap::new(), heirlooms: Vec::new(), mark: d.event_mark() }
    }

    /// Says whether this is the node's first turn.
    pub(super) fn start(&mut self, node: Node) -> bool {
        !std::mem::replace(&mut self.is_done[node], true)
    }

    /// A node that has been replaced gets another turn if it is used again.
    pub(super) fn finish(&mut self, replaced: &[Node]) {
        for event in self.d.events_since(&mut self.mark) {
            match event {
                Event::Made(node) => self.is_done[node] = self.heirlooms.pop().unwrap_or(false),
                Event::Deleted { .. } => self.heirlooms.push(false),
                Event::Changed(_) => {}
            }
        }
        replaced.iter().for_each(|&node| self.is_done[node] = false);
    }

    pub(super) fn delete(&mut self, node: Node) {
        if !self.d.is_deleted(node) {
            self.heirlooms.push(self.is_done[node]);
            self.d.delete(node);
        }
    }
}
