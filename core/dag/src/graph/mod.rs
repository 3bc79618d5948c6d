//! Nodes and values, and the tables that hold them.

mod edit;
mod morph;
mod order;
mod share;
mod stack;

use std::cell::RefMut;

use cranelift_entity::{PrimaryMap, entity_impl};
pub use edit::Held;
use mir::{Block, FrameIndex, Reg, RegMask, SymbolOperand};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use stack::NodeStack;

use crate::prelude::*;

/// A handle is never reused, and a deleted node can still be read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "t");

/// One result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    pub node: Node,
    pub index: u32,
}

pub type Values = SmallVec<[Value; 4]>;
pub type Types = SmallVec<[Ty; 2]>;

impl Node {
    pub const ENTRY: Node = Node(0);

    pub const fn result(self, index: usize) -> Value {
        Value { node: self, index: index as u32 }
    }
}

impl Value {
    /// The chain on which a block starts.
    pub const ENTRY: Value = Node::ENTRY.result(0);

    /// Another result of the same node.
    pub const fn result(self, index: usize) -> Value {
        self.node.result(index)
    }
}

impl From<Value> for Node {
    #[inline]
    fn from(value: Value) -> Node {
        value.node
    }
}

impl From<Node> for Value {
    #[inline]
    fn from(node: Node) -> Value {
        node.result(0)
    }
}

/// An operand of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Node,
    pub slot: usize,
}

/// Where in the IR a node comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loc {
    /// The scheduler keeps to this order where it can. It is 0 for a node that belongs to no instruction.
    pub order: u32,
    pub debug: Option<ir::MdId>,
    pub origin: Option<ir::ValueId>,
}

/// What a node does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub mem: MemOperand,
    /// The type in memory. A store truncates if its value has another.
    pub ty: Ty,
    /// For a load whose result is wider than `ty`.
    pub extension: Option<Extension>,
}

/// What a node holds besides its operands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Data {
    #[default]
    None,
    Int(Int),
    /// A constant that is not to be folded.
    OpaqueInt(Int),
    Float(Float),
    Type(Ty),
    Cond(Cond),
    Reg(Reg),
    RegMask(RegMask),
    Block(Block),
    Frame(FrameIndex),
    Symbol(SymbolOperand),
    Metadata(Option<ir::MdId>),
    /// For each lane of a shuffle, the lane of the two operands that it takes.
    Mask(Box<[Option<u32>]>),
    /// In bytes.
    Align(u64),
    Spaces {
        from: u32,
        to: u32,
    },
    Access(Box<Access>),
    /// Those of an instruction.
    Mems(Vec<MemOperand>),
}

/// A change to the graph. A phase [reads them](Dag::events_since) to keep its own lists in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Made(Node),
    /// A replacement has changed its operands.
    Changed(Node),
    /// If it had become the same as another node, that one has taken its uses.
    Deleted {
        node: Node,
        twin: Option<Node>,
    },
}

impl Event {
    pub fn made(self) -> Option<Node> {
        if let Event::Made(node) = self { Some(node) } else { None }
    }
}

struct NodeData {
    op: Op,
    types: Types,
    args: Values,
    data: Data,
    flags: Flags,
    loc: Loc,
    is_divergent: bool,
    is_deleted: bool,
    /// No equal node is merged with it: llc's instructions for memory intrinsics keep that part of their identity.
    stays_apart: bool,
    /// The newest is last.
    uses: SmallVec<[Use; 2]>,
    /// Its place in [`Graph::shared`], while it is there.
    digest: Option<u32>,
    previous: Option<Node>,
    next: Option<Node>,
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: PrimaryMap<Node, NodeData>,
    first: Option<Node>,
    last: Option<Node>,
    /// The nodes that a request for their like gives, by a hash of what tells nodes apart.
    shared: FxHashMap<u32, SmallVec<[Node; 4]>>,
    events: Vec<Event>,
    edition: u64,
}

impl Graph {
    /// The lists keep their memory for the next block. Clearing the table would cost as much as the largest block so far.
    fn clear(&mut self) {
        self.nodes.clear();
        self.events.clear();
        self.shared = FxHashMap::with_capacity_and_hasher(50, Default::default());
        self.first = None;
        self.last = None;
    }
}

impl Dag {
    #[inline]
    fn read<T>(&self, node: impl Into<Node>, read: impl FnOnce(&NodeData) -> T) -> T {
        read(&self.graph.borrow().nodes[node.into()])
    }

    #[inline]
    fn write<T>(&self, node: Node, write: impl FnOnce(&mut NodeData) -> T) -> T {
        write(&mut self.edit().nodes[node])
    }

    /// The only way to change the graph.
    fn edit(&self) -> RefMut<'_, Graph> {
        let mut graph = self.graph.borrow_mut();
        graph.edition += 1;
        graph
    }

    /// It stays the same only while nothing in the graph changes.
    pub(crate) fn edition(&self) -> u64 {
        self.graph.borrow().edition
    }

    /// Leaves nothing but the entry. Handles of earlier nodes mean nothing from here on.
    pub fn clear(&self) {
        self.edit().clear();
        self.relaxations.take();
        self.variables.take();
        let entry = self.allocate(Op::EntryToken, &[Ty::OTHER, Ty::GLUE], &[], Data::None, Loc::default());
        self.edit().link(entry, None);
        self.set_root(Value::ENTRY);
    }

    pub fn op(&self, node: impl Into<Node>) -> Op {
        self.read(node, |it| it.op)
    }

    pub fn ty(&self, value: impl Into<Value>) -> Ty {
        let value = value.into();
        self.read(value, |it| it.types[value.index as usize])
    }

    pub fn types(&self, node: impl Into<Node>) -> Types {
        self.read(node, |it| Types::from_slice(&it.types))
    }

    pub fn result_count(&self, node: impl Into<Node>) -> usize {
        self.read(node, |it| it.types.len())
    }

    pub fn results(&self, node: impl Into<Node>) -> Values {
        let node = node.into();
        (0..self.read(node, |it| it.types.len())).map(|index| node.result(index)).collect()
    }

    pub fn args(&self, node: impl Into<Node>) -> Values {
        self.read(node, |it| Values::from_slice(&it.args))
    }

    pub fn arg(&self, node: impl Into<Node>, slot: usize) -> Value {
        self.read(node, |it| it.args[slot])
    }

    /// An operand, with its operation and its type.
    pub(crate) fn described_arg(&self, node: Node, slot: usize) -> (Value, Op, Ty) {
        let nodes = &self.graph.borrow().nodes;
        let arg = nodes[node].args[slot];
        let source = &nodes[arg.node];
        (arg, source.op, source.types[arg.index as usize])
    }

    /// The first so many operands, if it is such an operation: `if let Some([a, b]) = d.as_op(value, Op::Add)`.
    pub fn as_op<const N: usize>(&self, node: impl Into<Node>, op: Op) -> Option<[Value; N]> {
        self.read(node, |it| if it.op == op { it.args.first_chunk().copied() } else { None })
    }

    /// The first so many operands: `let [a, b] = d.first_args(node)`.
    pub fn first_args<const N: usize>(&self, node: impl Into<Node>) -> [Value; N] {
        self.read(node, |it| std::array::from_fn(|slot| it.args[slot]))
    }

    pub fn arg_count(&self, node: impl Into<Node>) -> usize {
        self.read(node, |it| it.args.len())
    }

    pub fn data(&self, node: impl Into<Node>) -> Data {
        self.read(node, |it| it.data.clone())
    }

    /// Looks at its data without a copy. `look` may not change the graph.
    pub(crate) fn with_data<T>(&self, node: impl Into<Node>, look: impl FnOnce(&Data) -> T) -> T {
        self.read(node, |it| look(&it.data))
    }

    /// The same for its operation and operands.
    pub(crate) fn with_operation<T>(&self, node: impl Into<Node>, look: impl FnOnce(Op, &[Value]) -> T) -> T {
        self.read(node, |it| look(it.op, &it.args))
    }

    pub fn flags(&self, node: impl Into<Node>) -> Flags {
        self.read(node, |it| it.flags)
    }

    pub fn set_flags(&self, node: impl Into<Node>, flags: Flags) {
        self.write(node.into(), |it| it.flags = flags);
    }

    pub fn loc(&self, node: impl Into<Node>) -> Loc {
        self.read(node, |it| it.loc)
    }

    pub fn access(&self, node: impl Into<Node>) -> Option<Access> {
        self.read(node, |it| if let Data::Access(access) = &it.data { Some(**access) } else { None })
    }

    /// Changes what is known of a node's memory.
    pub fn change_mem(&self, node: Node, change: impl FnOnce(&mut MemOperand)) {
        let was_shared = self.unshare(node);
        self.write(node, |it| {
            if let Data::Access(access) = &mut it.data {
                change(&mut access.mem);
            }
        });
        if was_shared {
            self.share(node);
        }
    }

    pub fn is_divergent(&self, node: impl Into<Node>) -> bool {
        self.read(node, |it| it.is_divergent)
    }

    pub fn is_deleted(&self, node: impl Into<Node>) -> bool {
        self.read(node, |it| it.is_deleted)
    }

    /// The uses of all its results, newest first.
    pub fn uses(&self, node: impl Into<Node>) -> Vec<Use> {
        self.read(node, |it| it.uses.iter().rev().copied().collect())
    }

    /// The uses of this result alone, newest first.
    pub fn uses_of(&self, value: Value) -> Vec<Use> {
        let mut uses = self.uses(value);
        uses.retain(|at| self.arg(at.user, at.slot) == value);
        uses
    }

    /// A user for each use of any result, newest first.
    pub fn users(&self, node: impl Into<Node>) -> Vec<Node> {
        self.read(node, |it| it.uses.iter().rev().map(|at| at.user).collect())
    }

    /// The number of uses of all its results.
    pub fn use_count(&self, node: impl Into<Node>) -> usize {
        self.read(node, |it| it.uses.len())
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.count_uses(value, 1) == 1
    }

    /// Whether this result has one use. The node's other results do not count.
    pub fn has_one_use(&self, value: Value) -> bool {
        self.count_uses(value, 2) == 1
    }

    fn count_uses(&self, value: Value, most: usize) -> usize {
        let nodes = &self.graph.borrow().nodes;
        nodes[value.node].uses.iter().filter(|at| nodes[at.user].args[at.slot] == value).take(most).count()
    }

    /// All handles so far are below this number.
    pub fn node_capacity(&self) -> usize {
        self.graph.borrow().nodes.len()
    }

    /// A place in the log of events, from which to read later.
    pub fn event_mark(&self) -> usize {
        self.graph.borrow().events.len()
    }

    /// The events after `mark`, which moves to their end.
    pub fn events_since(&self, mark: &mut usize) -> Vec<Event> {
        let events = &self.graph.borrow().events;
        events[std::mem::replace(mark, events.len())..].to_vec()
    }

    fn announce(&self, event: Event) {
        self.edit().events.push(event);
        self.trace_event(event);
    }
}
