//! Making nodes. Asking for one that exists gives that one, unless it has glue.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::{Graph, NodeData, Types, Use};
use crate::prelude::*;
use crate::{Divergence, Event, Loc};

/// All that tells two nodes apart.
#[derive(Clone, Copy)]
struct Key<'k> {
    op: Op,
    types: &'k [Ty],
    args: &'k [Value],
    data: &'k Data,
}

impl Access {
    /// Where the address points and how it is aligned are only knowledge, which equal accesses pool.
    fn identity(&self) -> impl Eq {
        (self.ty, self.extension, self.mem.address_space, self.mem.flags)
    }
}

impl NodeData {
    fn key(&self) -> Key<'_> {
        Key { op: self.op, types: &self.types, args: &self.args, data: &self.data }
    }
}

impl Key<'_> {
    /// `None` for a node that is never shared.
    fn digest(self) -> Option<u32> {
        if self.types.last() == Some(&Ty::GLUE) || self.op == Op::Handlenode {
            return None;
        }
        let mut state = FxHasher::default();
        (self.op, self.types.first()).hash(&mut state);
        for arg in self.args {
            arg.hash(&mut state);
        }
        match self.data {
            Data::Int(number) | Data::OpaqueInt(number) => number.hash(&mut state),
            Data::Float(number) => number.hash(&mut state),
            Data::Type(ty) => ty.hash(&mut state),
            Data::Reg(reg) => reg.hash(&mut state),
            Data::Block(block) => block.hash(&mut state),
            Data::Frame(index) => index.hash(&mut state),
            Data::Symbol(symbol) => symbol.hash(&mut state),
            // The operands tell most of the others apart.
            _ => {}
        }
        Some(state.finish() as u32)
    }

    fn is_like(self, other: Key) -> bool {
        (self.op, self.args, self.types) == (other.op, other.args, other.types)
            && match (self.data, other.data) {
                (Data::Access(a), Data::Access(b)) => a.identity() == b.identity(),
                (Data::None | Data::Mems(_), Data::None | Data::Mems(_)) => true,
                (a, b) => a == b,
            }
    }
}

impl Graph {
    fn find(&self, key: Key, digest: u32) -> Option<Node> {
        self.shared.get(&digest)?.iter().copied().find(|&node| self.nodes[node].key().is_like(key))
    }

    fn file(&mut self, node: Node, digest: u32) {
        self.nodes[node].digest = Some(digest);
        self.shared.entry(digest).or_default().push(node);
    }
}

impl Dag {
    /// The node with just these parts. Nothing is folded.
    pub(crate) fn intern(&self, op: Op, types: &[Ty], args: &[Value], data: Data, flags: Flags, loc: Loc) -> Node {
        let key = Key { op, types, args, data: &data };
        let digest = key.digest();
        if let Some(node) = digest.and_then(|digest| self.graph.borrow().find(key, digest)) {
            self.pool(node, &data, flags, loc);
            return node;
        }
        let node = self.allocate(op, types, args, data, loc);
        let is_divergent = self.works_out_divergent(node);
        let mut graph = self.edit();
        graph.nodes[node].flags = flags;
        graph.nodes[node].is_divergent = is_divergent;
        if let Some(digest) = digest {
            graph.file(node, digest);
        }
        graph.link(node, None);
        drop(graph);
        self.announce(Event::Made(node));
        node
    }

    /// The node with these parts and no data, if there is one.
    pub fn existing(&self, op: Op, types: &[Ty], args: &[Value]) -> Option<Node> {
        self.twin(op, types, args, &Data::None)
    }

    pub(super) fn twin(&self, op: Op, types: &[Ty], args: &[Value], data: &Data) -> Option<Node> {
        let key = Key { op, types, args, data };
        self.graph.borrow().find(key, key.digest()?)
    }

    /// Makes `node` stand for a second request as well.
    fn pool(&self, node: Node, data: &Data, flags: Flags, loc: Loc) {
        if self.op(node).machine_opcode().is_some() {
            return self.merge_loc(node, loc);
        }
        if loc.order == 0 && !matches!(data, Data::Access(_)) && self.flags(node).is_empty() {
            return;
        }
        self.write(node, |it| {
            it.flags &= flags;
            if loc.order != 0 && loc.order < it.loc.order {
                it.loc.debug = loc.debug;
            }
            if let (Data::Access(old), Data::Access(new)) = (&mut it.data, data) {
                let (old, new) = (&mut old.mem, &new.mem);
                if new.base_align >= old.base_align {
                    *old = MemOperand { base_align: new.base_align, base: new.base, offset: new.offset, ..*old };
                }
                if old.range != new.range {
                    old.range = None;
                }
            }
        });
    }

    pub(super) fn merge_loc(&self, node: Node, other: Loc) {
        self.write(node, |it| {
            if other.order != 0 && other.order < it.loc.order {
                it.loc = other;
            }
            if !self.optimises && it.loc.debug != other.debug {
                it.loc.debug = None;
            }
            it.loc.order = it.loc.order.min(other.order);
        });
    }

    /// A node that is in no list and no table yet.
    pub(super) fn allocate(&self, op: Op, types: &[Ty], args: &[Value], data: Data, loc: Loc) -> Node {
        let nodes = &mut self.edit().nodes;
        let user = nodes.push(NodeData {
            op,
            types: Types::from_slice(types),
            args: Values::from_slice(args),
            data,
            flags: Flags::empty(),
            loc,
            is_divergent: false,
            is_deleted: false,
            stays_apart: false,
            uses: SmallVec::new(),
            digest: None,
            previous: None,
            next: None,
        });
        for (slot, arg) in args.iter().enumerate() {
            nodes[arg.node].uses.push(Use { user, slot });
        }
        user
    }

    /// Takes a node out of the table before it changes. Says whether it was there.
    pub(super) fn unshare(&self, node: Node) -> bool {
        let graph = &mut *self.edit();
        let Some(digest) = graph.nodes[node].digest.take() else { return false };
        if let Some(alike) = graph.shared.remove(&digest).filter(|alike| alike.len() > 1) {
            graph.shared.insert(digest, alike.into_iter().filter(|&other| other != node).collect());
        }
        true
    }

    /// Puts a node in the table. Gives the equal node that is there instead, if there is one.
    pub(super) fn share(&self, node: Node) -> Option<Node> {
        let graph = &mut *self.edit();
        let key = graph.nodes[node].key();
        let digest = key.digest().filter(|_| !graph.nodes[node].stays_apart)?;
        let found = graph.find(key, digest);
        if found.is_none() {
            graph.file(node, digest);
        }
        found.filter(|&found| found != node)
    }

    pub(super) fn works_out_divergent(&self, node: Node) -> bool {
        let spreads = |arg: &Value, source: &NodeData| {
            source.is_divergent
                && match source.types[arg.index as usize] {
                    Ty::OTHER => false,
                    Ty::GLUE => !matches!(source.op, Op::CopyToReg | Op::CopyFromReg),
                    _ => true,
                }
        };
        match self.target.divergence(self, node) {
            Divergence::Never => false,
            Divergence::Always => true,
            Divergence::AsOperands => {
                let nodes = &self.graph.borrow().nodes;
                nodes[node].args.iter().any(|arg| spreads(arg, &nodes[arg.node]))
            }
        }
    }

    /// Works out again whether a node is divergent, and so for all that follow from it.
    pub fn update_divergence(&self, node: Node) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let is_divergent = self.works_out_divergent(node);
            if self.write(node, |it| std::mem::replace(&mut it.is_divergent, is_divergent)) != is_divergent {
                pending.extend(self.users(node));
            }
        }
    }
}
