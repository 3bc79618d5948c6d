//! Changing operands, replacing values and deleting nodes.

use super::Use;
use crate::prelude::*;
use crate::{Event, Loc};

/// A use from outside the graph. It keeps its value alive, and follows it through replacements.
pub struct Held<'d> {
    dag: &'d Dag,
    node: Node,
}

impl Held<'_> {
    pub fn value(&self) -> Value {
        self.dag.arg(self.node, 0)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.dag.discard(self.node);
    }
}

impl Dag {
    pub fn hold(&self, value: Value) -> Held<'_> {
        Held { dag: self, node: self.allocate(Op::Handlenode, &[Ty::OTHER], &[value], Data::None, Loc::default()) }
    }

    pub(super) fn forget_use(&self, of: Node, at: Use) {
        self.write(of, |it| {
            if let Some(place) = it.uses.iter().rposition(|&known| known == at) {
                it.uses.remove(place);
            }
        });
    }

    fn set_arg(&self, at: Use, value: Value) {
        let old = self.write(at.user, |it| std::mem::replace(&mut it.args[at.slot], value));
        self.forget_use(old.node, at);
        self.write(value.node, |it| it.uses.push(at));
    }

    /// Gives a node other operands. If a node like that exists, nothing changes and the result is that one.
    pub fn with_args(&self, node: Node, args: &[Value]) -> Node {
        let old = self.args(node);
        if old[..] == *args {
            return node;
        }
        if let Some(twin) = self.twin(self.op(node), &self.types(node), args, &self.data(node)) {
            self.set_flags(twin, self.flags(twin) & self.flags(node));
            return twin;
        }
        let was_shared = self.unshare(node);
        for (slot, &arg) in args.iter().enumerate().filter(|&(slot, &arg)| old[slot] != arg) {
            self.set_arg(Use { user: node, slot }, arg);
        }
        self.update_divergence(node);
        if was_shared {
            self.share(node);
        }
        node
    }

    /// Like [`with_args`](Self::with_args), for one operand.
    pub fn with_arg(&self, node: Node, slot: usize, value: Value) -> Node {
        let mut args = self.args(node);
        args[slot] = value;
        self.with_args(node, &args)
    }

    /// Gives the uses of one result to another value. The old node stays.
    pub fn replace_value(&self, old: Value, new: Value) {
        if old != new {
            self.move_variables(old, new);
            self.redirect(old.node, &|value| (value == old).then_some(new));
        }
    }

    /// Gives the uses of each result to the value in its place.
    pub fn replace_results(&self, old: Node, new: &[Value]) {
        new.iter().enumerate().for_each(|(index, &new)| _ = self.move_variables(old.result(index), new));
        self.redirect(old, &|value| Some(new[value.index as usize]));
    }

    /// Gives the uses of each result to the same result of another node.
    pub fn replace_node(&self, old: Node, new: Node) {
        if old != new {
            if !self.variables.borrow().open_on(old).is_empty() {
                for value in self.results(old).into_iter().filter(|&value| !self.uses_of(value).is_empty()) {
                    self.move_variables(value, new.result(value.index as usize));
                }
            }
            self.redirect(old, &|value| Some(new.result(value.index as usize)));
        }
    }

    /// Uses that appear on the way stay as they are. Neighbouring uses by one user change together.
    fn redirect(&self, old: Node, replacement: &dyn Fn(Value) -> Option<Value>) {
        for group in self.uses(old).chunk_by(|a, b| a.user == b.user) {
            let user = group[0].user;
            if self.is_deleted(user) {
                continue;
            }
            let mut has_changed = false;
            for &at in group {
                let value = self.arg(user, at.slot);
                if value.node == old
                    && let Some(new) = replacement(value)
                {
                    if !std::mem::replace(&mut has_changed, true) {
                        self.unshare(user);
                    }
                    self.set_arg(at, new);
                    if self.is_divergent(new) != self.is_divergent(old) {
                        self.update_divergence(user);
                    }
                }
            }
            if has_changed {
                self.settle(user);
            }
        }
        if self.root().node == old
            && let Some(new) = replacement(self.root())
        {
            self.set_root(new);
        }
    }

    /// A node whose operands have changed may now be the same as another.
    fn settle(&self, node: Node) {
        let Some(twin) = self.share(node) else { return self.announce(Event::Changed(node)) };
        self.set_flags(twin, self.flags(twin) & self.flags(node));
        if self.access(twin).map(|it| it.mem.range) != self.access(node).map(|it| it.mem.range) {
            self.change_mem(twin, |mem| mem.range = None);
        }
        self.replace_node(node, twin);
        self.announce(Event::Deleted { node, twin: Some(twin) });
        self.discard(node);
    }

    fn discard(&self, node: Node) {
        for (slot, arg) in self.args(node).into_iter().enumerate() {
            self.forget_use(arg.node, Use { user: node, slot });
        }
        let mut graph = self.edit();
        graph.nodes[node].is_deleted = true;
        if graph.nodes[node].op != Op::Handlenode {
            graph.unlink(node);
        }
    }

    /// Deletes one node that has no uses. This is no event.
    pub fn delete(&self, node: Node) {
        if node != Node::ENTRY && !self.is_deleted(node) {
            self.unshare(node);
            self.discard(node);
        }
    }

    /// Deletes nodes that have no uses, and all that only they used.
    pub fn delete_trees(&self, mut dead: Vec<Node>) {
        if dead.is_empty() {
            return;
        }
        let _root = self.hold(self.root());
        while let Some(node) = dead.pop() {
            if node == Node::ENTRY || self.is_deleted(node) {
                continue;
            }
            self.announce(Event::Deleted { node, twin: None });
            self.unshare(node);
            for (slot, arg) in self.args(node).into_iter().enumerate() {
                self.forget_use(arg.node, Use { user: node, slot });
                if self.use_count(arg) == 0 {
                    dead.push(arg.node);
                }
            }
            let mut graph = self.edit();
            graph.nodes[node].is_deleted = true;
            graph.unlink(node);
        }
    }

    /// Deletes all that the root does not need.
    pub fn delete_unused(&self) {
        let _root = self.hold(self.root());
        self.delete_trees(self.nodes().into_iter().filter(|&node| self.use_count(node) == 0).collect());
    }
}
