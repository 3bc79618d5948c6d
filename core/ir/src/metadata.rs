//! Metadata: nodes, attachments, named metadata and module flags.

use rustc_hash::FxHashMap;

use super::model::position_or_push;
use super::{DiNode, GlobalId, Location, MdId, Module, ValueId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    String(Box<str>),
    Value(ValueId),
    /// `!{...}`; `None` is `null`.
    Tuple(Box<[Option<MdId>]>),
    /// `!DIExpression(...)`.
    Expression(Box<[u64]>),
    /// `!DIArgList(...)`.
    ArgList(Box<[ValueId]>),
    /// `!DILocation(...)`.
    Location(Location),
    /// Any other specialised node.
    Debug(DiNode),
}

impl Metadata {
    /// Whether this is a node, as opposed to a string or values.
    pub fn is_node(&self) -> bool {
        !matches!(self, Metadata::String(_) | Metadata::Value(_) | Metadata::ArgList(_))
    }

    /// The metadata that this refers to, in the order that decides their numbers.
    pub(super) fn children(&self) -> Vec<MdId> {
        match self {
            Metadata::Tuple(operands) => operands.iter().flatten().copied().collect(),
            Metadata::Location(location) => std::iter::once(location.scope).chain(location.inlined_at).collect(),
            Metadata::Debug(node) => node.children(),
            _ => Vec::new(),
        }
    }

    pub(super) fn map_children(&mut self, map: impl Fn(MdId) -> MdId) {
        let apply = |child: &mut MdId| *child = map(*child);
        match self {
            Metadata::Tuple(operands) => operands.iter_mut().flatten().for_each(apply),
            Metadata::Location(at) => std::iter::once(&mut at.scope).chain(&mut at.inlined_at).for_each(apply),
            Metadata::Debug(node) => node.children_mut().for_each(apply),
            _ => {}
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub content: Metadata,
    pub distinct: bool,
}

/// The kind of an attachment, such as `!dbg`. Attachments are kept in the order of their kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MdKind(u32);

impl MdKind {
    pub(crate) const DBG: MdKind = MdKind(0);
}

#[rustfmt::skip]
const PREDEFINED_KINDS: &[&str] = &[
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias", "nontemporal",
    "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null", "make.implicit",
    "unpredictable", "invariant.group", "align", "llvm.loop", "type", "section_prefix", "absolute_symbol",
    "associated", "callees", "irr_loop", "llvm.access.group", "callback", "llvm.preserve.access.index",
    "vcall_visibility", "noundef", "annotation", "nosanitize", "func_sanitize", "exclude", "memprof", "callsite",
    "kcfi_type", "pcsections", "DIAssignID", "coro.outside.frame", "mmra", "noalias.addrspace", "callee_type",
    "nofree", "captures", "alloc_token", "implicit.ref",
];

/// The metadata attached to an instruction or a global.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachments(pub(super) Vec<(MdKind, MdId)>);

impl Attachments {
    pub fn get(&self, kind: MdKind) -> Option<MdId> {
        self.0.iter().find(|(known, _)| *known == kind).map(|&(_, node)| node)
    }

    pub fn iter(&self) -> impl Iterator<Item = (MdKind, MdId)> {
        self.0.iter().copied()
    }

    /// Replaces those of this kind, or drops them for `None`.
    pub fn set(&mut self, kind: MdKind, node: Option<MdId>) {
        self.0.retain(|(known, _)| *known != kind);
        if let Some(node) = node {
            self.add(kind, node);
        }
    }

    pub fn add(&mut self, kind: MdKind, node: MdId) {
        self.0.insert(self.0.partition_point(|(known, _)| *known <= kind), (kind, node));
    }
}

impl Module {
    pub fn md(&self, md: MdId) -> &Metadata {
        &self.nodes[md].content
    }

    pub fn is_distinct(&self, md: MdId) -> bool {
        self.nodes[md].distinct
    }

    /// `!N`, as the input numbers it.
    pub(crate) fn md_numbered(&self, number: u32) -> Option<MdId> {
        self.nodes_by_number.get(&number).copied()
    }

    /// The one handle of this metadata.
    pub fn intern_md(&mut self, content: Metadata) -> MdId {
        if let Some(&known) = self.uniqued_nodes.get(&content) {
            return known;
        }
        let md = self.nodes.push(Node { content: content.clone(), distinct: false });
        let named = match &content {
            Metadata::Value(value) => std::slice::from_ref(value),
            Metadata::ArgList(values) => values,
            _ => &[],
        };
        for &value in named {
            self.metadata_users.entry(value).or_default().push(md);
        }
        self.uniqued_nodes.insert(content, md);
        md
    }

    /// `!{...}`.
    pub fn tuple_of(&mut self, operands: &[MdId]) -> MdId {
        self.intern_md(Metadata::Tuple(operands.iter().copied().map(Some).collect()))
    }

    /// A tuple of constants, such as a `!range`.
    pub fn tuple_of_values(&mut self, values: &[ValueId]) -> MdId {
        let operands: Vec<MdId> = values.iter().map(|&value| self.intern_md(Metadata::Value(value))).collect();
        self.tuple_of(&operands)
    }

    /// A distinct tuple whose first operand is itself, as loops and alias scopes have.
    pub fn self_naming_tuple(&mut self, rest: &[MdId]) -> MdId {
        let operands = [self.nodes.next_key()].into_iter().chain(rest.iter().copied());
        self.add_distinct_md(Metadata::Tuple(operands.map(Some).collect()))
    }

    /// Puts `null` in each tuple that holds `md`.
    pub(crate) fn drop_from_nodes(&mut self, md: MdId) {
        for node in self.nodes.values_mut() {
            if let Metadata::Tuple(operands) = &node.content
                && operands.contains(&Some(md))
            {
                let cleared = operands.iter().map(|&operand| operand.filter(|&it| it != md)).collect();
                let old = std::mem::replace(&mut node.content, Metadata::Tuple(cleared));
                if !std::mem::replace(&mut node.distinct, true) {
                    self.uniqued_nodes.remove(&old);
                }
            }
        }
    }

    /// A new node that equals no other.
    pub fn add_distinct_md(&mut self, content: Metadata) -> MdId {
        self.nodes.push(Node { content, distinct: true })
    }

    /// Copies each distinct node that `root` reaches, and each node that leads to one. `copies` has what became of the
    /// nodes that earlier calls have met.
    pub fn copy_distinct_md(&mut self, root: MdId, copies: &mut FxHashMap<MdId, MdId>) -> MdId {
        let (mut pending, mut changing) = (vec![root], Vec::new());
        let mut parents: FxHashMap<MdId, Vec<MdId>> = FxHashMap::default();
        while let Some(md) = pending.pop() {
            let known = copies.get(&md).copied();
            if known.map_or(self.is_distinct(md), |copy| copy != md) {
                changing.push(md);
            }
            if known.is_none() {
                copies.insert(md, md);
                for child in self.md(md).children() {
                    parents.entry(child).or_default().push(md);
                    pending.push(child);
                }
            }
        }
        let mut made = Vec::new();
        while let Some(md) = changing.pop() {
            changing.extend(parents.remove(&md).unwrap_or_default());
            if copies[&md] == md {
                let copy = self.nodes.push(self.nodes[md].clone());
                copies.insert(md, copy);
                made.push(copy);
            }
        }
        for copy in made {
            let node = &mut self.nodes[copy];
            node.content.map_children(|child| copies.get(&child).copied().unwrap_or(child));
            if !node.distinct {
                self.uniqued_nodes.insert(node.content.clone(), copy);
            }
        }
        copies[&root]
    }

    /// The operands of a tuple. Empty for anything else.
    pub fn md_operands(&self, md: MdId) -> &[Option<MdId>] {
        match self.md(md) {
            Metadata::Tuple(operands) => operands,
            _ => &[],
        }
    }

    pub fn md_operand(&self, md: MdId, index: usize) -> Option<MdId> {
        *self.md_operands(md).get(index)?
    }

    pub fn md_string(&self, md: MdId) -> Option<&str> {
        match self.md(md) {
            Metadata::String(string) => Some(string),
            _ => None,
        }
    }

    pub fn md_value(&self, md: MdId) -> Option<ValueId> {
        match self.md(md) {
            Metadata::Value(value) => Some(*value),
            _ => None,
        }
    }

    /// A wrapped integer constant, zero-extended.
    pub fn md_uint(&self, md: MdId) -> Option<u64> {
        self.as_uint(self.md_value(md)?)
    }

    /// The operands of `!name`. Empty if the module has none.
    pub fn named_metadata(&self, name: &str) -> &[MdId] {
        self.named_metadata.get(name).map_or(&[], Vec::as_slice)
    }

    /// The same list, which is added if it is new.
    pub fn named_metadata_mut(&mut self, name: &str) -> &mut Vec<MdId> {
        self.named_metadata.entry(name.into()).or_default()
    }

    pub fn has_named_metadata(&self, name: &str) -> bool {
        self.named_metadata.contains_key(name)
    }

    pub fn module_flag(&self, name: &str) -> Option<MdId> {
        let is_wanted = |&&flag: &&MdId| self.md_operand(flag, 1).and_then(|key| self.md_string(key)) == Some(name);
        self.md_operand(*self.named_metadata("llvm.module.flags").iter().find(is_wanted)?, 2)
    }

    pub fn module_flag_uint(&self, name: &str) -> Option<u64> {
        self.md_uint(self.module_flag(name)?)
    }

    /// The half-open intervals of a `!range`, `!absolute_symbol` or `!noalias.addrspace` node, sign-extended.
    pub fn md_ranges(&self, md: MdId) -> impl Iterator<Item = (i128, i128)> {
        let bound = |operand: Option<MdId>| self.as_signed(self.md_value(operand?)?);
        self.md_operands(md).chunks_exact(2).filter_map(move |pair| Some((bound(pair[0])?, bound(pair[1])?)))
    }

    /// The kind of this name. Kinds that LLVM does not predefine sort in the order in which they are first asked for.
    pub fn intern_kind(&mut self, name: &str) -> MdKind {
        match PREDEFINED_KINDS.iter().position(|&known| known == name) {
            Some(position) => MdKind(position as u32),
            None => MdKind(PREDEFINED_KINDS.len() as u32 + position_or_push(&mut self.custom_kinds, name)),
        }
    }

    pub fn kind_name(&self, kind: MdKind) -> &str {
        let index = kind.0 as usize;
        PREDEFINED_KINDS.get(index).copied().unwrap_or_else(|| &self.custom_kinds[index - PREDEFINED_KINDS.len()])
    }

    /// The node of this kind, named without its `!`, among `attachments`.
    pub(crate) fn attachment(&self, attachments: &Attachments, kind: &str) -> Option<MdId> {
        attachments.0.iter().find(|(known, _)| self.kind_name(*known) == kind).map(|&(_, node)| node)
    }

    /// An attachment of a function or variable, such as `reqd_work_group_size`.
    pub fn global_attachment(&self, global: GlobalId, kind: &str) -> Option<MdId> {
        self.attachment(&self.global(global).attachments, kind)
    }

    /// An attachment of an instruction, such as `amdgpu.noclobber`.
    pub fn value_attachment(&self, value: ValueId, kind: &str) -> Option<MdId> {
        self.attachment(&self.instruction(value)?.attachments, kind)
    }
}
