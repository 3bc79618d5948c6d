//! The order of effects. Chains that need no order among themselves wait in lists, until something must follow them all.

use std::cell::RefCell;

use super::Builder;
use crate::prelude::*;

pub(super) type Chains = RefCell<Vec<Value>>;

#[derive(Default)]
pub(super) struct Pending {
    pub loads: Chains,
    /// Copies to the registers that other blocks read.
    pub exports: Chains,
    /// Constrained operations on floats whose exceptions may be lost.
    pub relaxed_floats: Chains,
    pub strict_floats: Chains,
}

impl Pending {
    pub fn clear(&self) {
        for list in [&self.loads, &self.exports, &self.relaxed_floats, &self.strict_floats] {
            list.take();
        }
    }
}

impl Builder<'_> {
    /// Makes the root wait for a list, and empties that.
    pub(super) fn settle(&self, list: &Chains) -> Value {
        let (d, mut chains) = (self.d, list.take());
        if !chains.is_empty() {
            let follows_root = |&chain: &Value| d.args(chain).first() == Some(&d.root());
            if d.root() != Value::ENTRY && !chains.iter().any(follows_root) {
                chains.push(d.root());
            }
            d.set_root(self.at().join(chains));
        }
        d.root()
    }

    pub(super) fn chain_for_writing(&self) -> Value {
        self.settle(&self.pending.loads)
    }

    /// For what may have any effect.
    pub(super) fn chain(&self) -> Value {
        let Pending { loads, relaxed_floats, strict_floats, .. } = &self.pending;
        loads.borrow_mut().extend(relaxed_floats.take().into_iter().chain(strict_floats.take()));
        self.settle(loads)
    }

    pub(super) fn chain_for_leaving(&self) -> Value {
        self.pending.exports.borrow_mut().extend(self.pending.strict_floats.take());
        self.settle(&self.pending.exports)
    }

    /// Makes the chain of `node`, which is its last result, the root.
    pub(super) fn rooted(&self, node: Value) -> Value {
        self.d.set_root(node.result(self.d.result_count(node) - 1));
        node
    }
}
