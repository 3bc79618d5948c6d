//! Making nodes. Asking for one that exists gives that one, unless it has glue.

use std::hash::{Hash, Hasher};

use super::{NodeData, Types, Use};
use crate::prelude::*;
use crate::{Divergence, Event, Loc};

/// All that tells two nodes apart.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    op: Op,
    types: Types,
    args: Values,
    data: DataKey,
}

struct DataKey(Data);

impl Access {
    /// Where the address points and how it is aligned are only knowledge, which equal accesses pool.
    fn identity(&self) -> impl Hash + Eq {
        (self.ty, self.extension, self.mem.address_space, self.mem.flags)
    }
}

impl PartialEq for DataKey {
    fn eq(&self, other: &DataKey) -> bool {
        match (&self.0, &other.0) {
            (Data::Access(a), Data::Access(b)) => a.identity() == b.identity(),
            (a, b) => a == b,
        }
    }
}

impl Eq for DataKey {}

impl Hash for DataKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Data::Int(number) => number.hash(state),
            Data::Float(number) => number.hash(state),
            Data::Reg(reg) => reg.hash(state),
            Data::Frame(index) => index.hash(state),
            Data::Symbol(symbol) => symbol.hash(state),
            // The operands tell most of the others apart.
            _ => {}
        }
    }
}

impl Key {
    fn new(op: Op, types: &[Ty], args: &[Value], data: &Data) -> Option<Key> {
        if types.last() == Some(&Ty::GLUE) || op == Op::Handlenode {
            return None;
        }
        let data = if matches!(data, Data::Mems(_)) { Data::None } else { data.clone() };
        Some(Key { op, types: types.into(), args: args.into(), data: DataKey(data) })
    }
}

impl Dag {
    /// The node with just these parts. Nothing is folded.
    pub(crate) fn intern(&self, op: Op, types: &[Ty], args: &[Value], data: Data, flags: Flags, loc: Loc) -> Node {
        let key = Key::new(op, types, args, &data);
        if let Some(node) = key.as_ref().and_then(|key| self.find(key)) {
            self.pool(node, &data, flags, loc);
            return node;
        }
        let node = self.allocate(op, types, args, data, loc);
        let is_divergent = self.works_out_divergent(node);
        let mut graph = self.graph.borrow_mut();
        graph.nodes[node].flags = flags;
        graph.nodes[node].is_divergent = is_divergent;
        graph.shared.extend(key.map(|key| (key, node)));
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
        self.find(&Key::new(op, types, args, data)?)
    }

    fn find(&self, key: &Key) -> Option<Node> {
        self.graph.borrow().shared.get(key).copied()
    }

    /// Makes `node` stand for a second request as well.
    fn pool(&self, node: Node, data: &Data, flags: Flags, loc: Loc) {
        if self.op(node).machine_opcode().is_some() {
            return self.merge_loc(node, loc);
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
        let nodes = &mut self.graph.borrow_mut().nodes;
        let user = nodes.push(NodeData {
            op,
            types: types.into(),
            args: args.into(),
            data,
            flags: Flags::empty(),
            loc,
            is_divergent: false,
            is_deleted: false,
            stays_apart: false,
            uses: Vec::new(),
            previous: None,
            next: None,
        });
        for (slot, arg) in args.iter().enumerate() {
            nodes[arg.node].uses.push(Use { user, slot });
        }
        user
    }

    fn key(&self, node: Node) -> Option<Key> {
        self.read(node, |it| if it.stays_apart { None } else { Key::new(it.op, &it.types, &it.args, &it.data) })
    }

    /// Takes a node out of the table before it changes. Says whether it was there.
    pub(super) fn unshare(&self, node: Node) -> bool {
        let key = self.key(node).filter(|key| self.find(key) == Some(node));
        key.is_some_and(|key| self.graph.borrow_mut().shared.remove(&key).is_some())
    }

    /// Puts a node in the table. Gives the equal node that is there instead, if there is one.
    pub(super) fn share(&self, node: Node) -> Option<Node> {
        let key = self.key(node)?;
        Some(*self.graph.borrow_mut().shared.entry(key).or_insert(node)).filter(|&found| found != node)
    }

    pub(super) fn works_out_divergent(&self, node: Node) -> bool {
        let spreads = |&arg: &Value| match self.ty(arg) {
            Ty::OTHER => false,
            Ty::GLUE if matches!(self.op(arg), Op::CopyToReg | Op::CopyFromReg) => false,
            _ => self.is_divergent(arg),
        };
        match self.target.divergence(self, node) {
            Divergence::Never => false,
            Divergence::Always => true,
            Divergence::AsOperands => self.args(node).iter().any(spreads),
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
