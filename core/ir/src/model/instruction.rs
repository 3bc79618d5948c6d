//! Instructions. Their fields are for reading: they change through the [`Module`], which keeps the lists of uses.

use std::ops::Index;

use cranelift_entity::packed_option::ReservedValue;
use support::Span;

use crate::names::keywords;
use crate::{
    Attachments, Attrs, BlockId, CallingConv, Flags, MdId, MdKind, Module, Op, Ordering, Predicate, RmwOp, SyncScope,
    TailKind, TypeId, ValueId, ValueKind,
};

/// How a load, store, fence or atomic instruction touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    /// In bytes. 0 for a fence.
    pub align: u64,
    /// `None` unless it is atomic.
    pub ordering: Option<Ordering>,
    pub failure_ordering: Option<Ordering>,
    pub scope: SyncScope,
    pub operation: Option<RmwOp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// A [`Type::Function`](crate::Type::Function).
    pub signature: TypeId,
    pub calling_conv: CallingConv,
    pub tail: Option<TailKind>,
    pub attrs: Attrs,
    pub result_attrs: Attrs,
    /// One for each argument, so this says how many there are.
    pub arg_attrs: Vec<Attrs>,
    /// The tag of each operand bundle, and how many operands it has.
    pub bundles: Vec<(Box<str>, usize)>,
}

/// What an instruction has besides operands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    #[default]
    None,
    Alloca {
        ty: TypeId,
        align: u64,
    },
    Access(Access),
    /// The source element type of a `getelementptr`.
    Source(TypeId),
    Predicate(Predicate),
    Call(Box<Call>),
    /// Of `extractvalue` and `insertvalue`.
    Indices(Vec<u32>),
    /// The lanes that a `shufflevector` picks. `None` is `poison`.
    Mask(Vec<Option<u32>>),
    LandingPad {
        cleanup: bool,
    },
}

/// What an instruction does, without a name, a place or metadata.
///
/// Operands are in the order of the text, but a call has its arguments, then those of its bundles, then its callee. An
/// `alloca` always has its count. A `switch` has its condition and then each case's value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Draft {
    pub op: Op,
    pub flags: Flags,
    pub ty: TypeId,
    pub operands: Vec<ValueId>,
    /// The successors of a terminator, or the block that each operand of a `phi` comes from.
    pub blocks: Vec<BlockId>,
    pub detail: Detail,
}

impl Draft {
    pub fn new(op: Op, ty: TypeId, operands: &[ValueId]) -> Draft {
        Draft { op, flags: Flags::empty(), ty, operands: operands.into(), blocks: Vec::new(), detail: Detail::None }
    }

    pub fn with(self, detail: Detail) -> Draft {
        Draft { detail, ..self }
    }

    pub fn flagged(self, flags: Flags) -> Draft {
        Draft { flags: self.flags | flags, ..self }
    }

    pub fn as_call(&self) -> Option<&Call> {
        if let Detail::Call(call) = &self.detail { Some(call) } else { None }
    }

    /// The arguments of a call. Empty for anything else.
    pub fn args(&self) -> &[ValueId] {
        &self.operands[..self.as_call().map_or(0, |call| call.arg_attrs.len())]
    }

    /// What a call calls.
    pub fn called(&self) -> Option<ValueId> {
        self.as_call().and(self.operands.last().copied())
    }

    /// The tag and the operands of each bundle of a call.
    pub fn bundles(&self) -> impl Iterator<Item = (&str, &[ValueId])> + Clone {
        let mut end = self.args().len();
        self.as_call().into_iter().flat_map(|call| &call.bundles).map(move |(tag, count)| {
            end += count;
            (&**tag, &self.operands[end - count..end])
        })
    }

    pub fn access(&self) -> Option<&Access> {
        if let Detail::Access(access) = &self.detail { Some(access) } else { None }
    }

    /// Of an access or an `alloca`.
    pub fn align(&self) -> Option<u64> {
        match self.detail {
            Detail::Alloca { align, .. } | Detail::Access(Access { align: align @ 1.., .. }) => Some(align),
            _ => None,
        }
    }

    pub fn ordering(&self) -> Option<Ordering> {
        self.access()?.ordering
    }

    pub fn is_atomic(&self) -> bool {
        self.ordering().is_some()
    }

    pub fn is_volatile(&self) -> bool {
        self.flags.contains(Flags::VOLATILE)
    }

    /// A load or store that is neither atomic nor volatile.
    pub fn is_simple(&self) -> bool {
        self.is_unordered() && !self.is_atomic()
    }

    /// A load or store that is not volatile, and that orders nothing.
    pub fn is_unordered(&self) -> bool {
        let orders = self.ordering().is_some_and(|ordering| ordering != Ordering::Unordered);
        matches!(self.op, Op::Load | Op::Store) && !self.is_volatile() && !orders
    }

    /// Which operand is the address of an access.
    pub fn address_index(&self) -> Option<usize> {
        match self.op {
            Op::Load | Op::CmpXchg | Op::AtomicRmw => Some(0),
            Op::Store => Some(1),
            _ => None,
        }
    }

    pub fn address(&self) -> Option<ValueId> {
        Some(self.operands[self.address_index()?])
    }

    pub fn predicate(&self) -> Option<Predicate> {
        if let Detail::Predicate(predicate) = self.detail { Some(predicate) } else { None }
    }

    /// What a `getelementptr` indexes into.
    pub fn source_type(&self) -> Option<TypeId> {
        if let Detail::Source(ty) = self.detail { Some(ty) } else { None }
    }

    pub fn allocated_type(&self) -> Option<TypeId> {
        if let Detail::Alloca { ty, .. } = self.detail { Some(ty) } else { None }
    }

    /// Empty but for `extractvalue` and `insertvalue`.
    pub fn indices(&self) -> &[u32] {
        if let Detail::Indices(indices) = &self.detail { indices } else { &[] }
    }

    /// Empty but for `shufflevector`.
    pub fn mask(&self) -> &[Option<u32>] {
        if let Detail::Mask(mask) = &self.detail { mask } else { &[] }
    }

    /// The condition of a `br` that has one, and where it goes if that is true and if it is false.
    pub fn as_fork(&self) -> Option<(ValueId, [BlockId; 2])> {
        match (self.op, &self.operands[..], &self.blocks[..]) {
            (Op::Br, &[condition], &[yes, no]) => Some((condition, [yes, no])),
            _ => None,
        }
    }

    /// Where a `br` without a condition goes.
    pub fn as_jump(&self) -> Option<BlockId> {
        if let (Op::Br, &[target]) = (self.op, &self.blocks[..]) { Some(target) } else { None }
    }

    /// Each value of a `phi` with its block. For a `switch`, the condition with the default, and then the cases.
    pub fn incoming(&self) -> impl DoubleEndedIterator<Item = (ValueId, BlockId)> + ExactSizeIterator + Clone {
        self.operands.iter().copied().zip(self.blocks.iter().copied())
    }

    /// The first value of a `phi` that comes from `block`.
    pub fn incoming_from(&self, block: BlockId) -> Option<ValueId> {
        self.incoming().find(|&(_, from)| from == block).map(|(value, _)| value)
    }
}

/// It dereferences to its [`Draft`].
#[derive(Clone, Debug)]
pub struct Instruction {
    pub(crate) draft: Draft,
    /// Meaningful while it [is placed](Self::is_placed).
    pub parent: BlockId,
    pub attachments: Attachments,
    /// The debug records that stand before it.
    pub records: Vec<DebugRecord>,
    /// The instruction that a pass made it from, or for.
    pub origin: Option<ValueId>,
    /// Where it stands in the input, or else where its origin does.
    pub span: Span,
    pub(crate) prev: Option<ValueId>,
    pub(crate) next: Option<ValueId>,
    /// Rises along the block.
    pub(crate) rank: u64,
    /// How many operands a `phi` has room for. LLVM moves them all when it needs more, which reorders their uses.
    pub(crate) room: usize,
    pub(crate) is_erased: bool,
}

impl std::ops::Deref for Instruction {
    type Target = Draft;
    #[inline]
    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl Instruction {
    pub(crate) fn new(draft: Draft) -> Instruction {
        Instruction {
            room: draft.operands.len(),
            draft,
            parent: BlockId::reserved_value(),
            attachments: Attachments::default(),
            records: Vec::new(),
            origin: None,
            span: Span::default(),
            prev: None,
            next: None,
            rank: 0,
            is_erased: false,
        }
    }

    /// A copy to change and [create](Module::create) anew.
    pub fn draft(&self) -> Draft {
        self.draft.clone()
    }

    /// Whether it stands in a block.
    #[inline]
    pub fn is_placed(&self) -> bool {
        !self.parent.is_reserved_value()
    }

    /// Its `!dbg`.
    pub fn loc(&self) -> Option<MdId> {
        self.attachments.get(MdKind::DBG)
    }
}

/// For a value that is known to be an instruction. [`Module::instruction`] asks.
impl Index<ValueId> for Module {
    type Output = Instruction;
    #[inline]
    #[track_caller]
    fn index(&self, value: ValueId) -> &Instruction {
        self.instruction(value).expect("the value is an instruction")
    }
}

/// Changes that touch no operand.
impl Module {
    #[track_caller]
    pub(crate) fn inst_mut(&mut self, inst: ValueId) -> &mut Instruction {
        self.edits += 1;
        match &mut self.values[inst].kind {
            ValueKind::Instruction(inst) => inst,
            _ => panic!("the value is no instruction"),
        }
    }

    pub fn flags_mut(&mut self, inst: ValueId) -> &mut Flags {
        &mut self.inst_mut(inst).draft.flags
    }

    pub fn detail_mut(&mut self, inst: ValueId) -> &mut Detail {
        &mut self.inst_mut(inst).draft.detail
    }

    pub fn call_mut(&mut self, inst: ValueId) -> Option<&mut Call> {
        if let Detail::Call(call) = self.detail_mut(inst) { Some(call) } else { None }
    }

    pub fn records_mut(&mut self, inst: ValueId) -> &mut Vec<DebugRecord> {
        if let Some(index) = &mut self.record_index {
            index.touched.push(inst);
        }
        &mut self.inst_mut(inst).records
    }

    pub fn attachments_mut(&mut self, inst: ValueId) -> &mut Attachments {
        &mut self.inst_mut(inst).attachments
    }

    /// Of an access or an `alloca`.
    pub fn set_align(&mut self, inst: ValueId, new: u64) {
        if let Detail::Alloca { align, .. } | Detail::Access(Access { align, .. }) = self.detail_mut(inst) {
            *align = new;
        }
    }

    /// Changes the type of an instruction or argument in place. Its users must be made to fit.
    pub fn set_type(&mut self, value: ValueId, ty: TypeId) {
        self.edits += 1;
        self.values[value].ty = ty;
        if let ValueKind::Instruction(inst) = &mut self.values[value].kind {
            inst.draft.ty = ty;
        }
    }

    pub fn set_loc(&mut self, inst: ValueId, loc: Option<MdId>) {
        self.attachments_mut(inst).set(MdKind::DBG, loc);
    }

    /// Sets the attachment of this kind, named without its `!`, or drops it for `None`.
    pub fn set_attachment(&mut self, inst: ValueId, kind: &str, node: Option<MdId>) {
        if node.is_some() || self.value_attachment(inst, kind).is_some() {
            let kind = self.intern_kind(kind);
            self.attachments_mut(inst).set(kind, node);
        }
    }

    /// Copies the attachments of `from` whose kinds, such as `dbg` or `tbaa`, are `wanted`.
    pub fn copy_attachments(&mut self, from: ValueId, to: ValueId, wanted: impl Fn(&str) -> bool) {
        for (kind, node) in self[from].attachments.iter().collect::<Vec<_>>() {
            if wanted(self.kind_name(kind)) {
                self.attachments_mut(to).set(kind, Some(node));
            }
        }
    }

    /// Drops the attachments whose kinds are not `kept`.
    pub fn retain_attachments(&mut self, inst: ValueId, kept: impl Fn(&str) -> bool) {
        let mut attachments = std::mem::take(self.attachments_mut(inst));
        attachments.0.retain(|&(kind, _)| kept(self.kind_name(kind)));
        *self.attachments_mut(inst) = attachments;
    }

    /// Says that `inst` was made from `origin`.
    pub fn set_origin(&mut self, inst: ValueId, origin: ValueId) {
        let span = self[origin].span;
        let inst = self.inst_mut(inst);
        inst.origin = Some(origin);
        inst.span = span;
    }

    /// The type that a load, store or atomic instruction moves.
    pub fn accessed_type(&self, inst: ValueId) -> Option<TypeId> {
        let inst = self.instruction(inst)?;
        match inst.op {
            Op::Load | Op::AtomicRmw => Some(inst.ty),
            Op::Store => Some(self.value_type(inst.operands[0])),
            Op::CmpXchg => Some(self.value_type(inst.operands[1])),
            _ => None,
        }
    }

    /// The optional flags that an operation of this kind and type can carry.
    pub fn possible_flags(&self, op: Op, ty: TypeId) -> Flags {
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NO_WRAP,
            Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
            Op::Or => Flags::DISJOINT,
            Op::ZExt | Op::UiToFp => Flags::NNEG,
            Op::ICmp => Flags::SAMESIGN,
            Op::GetElementPtr => Flags::IN_BOUNDS | Flags::NUW,
            Op::FCmp | Op::FpTrunc | Op::FpExt => Flags::FAST,
            Op::Phi | Op::Select | Op::Call if self.holds_only_floats(ty) => Flags::FAST,
            _ if op.is_float_arithmetic() => Flags::FAST,
            _ => Flags::empty(),
        }
    }

    /// The optional flags that both of two values can carry.
    fn shared_flag_kinds(&self, a: ValueId, b: ValueId) -> Flags {
        let possible =
            |value| self.op(value).map_or(Flags::empty(), |op| self.possible_flags(op, self.value_type(value)));
        let is_address = |value| self.op(value) == Some(Op::GetElementPtr);
        if is_address(a) == is_address(b) { possible(a) & possible(b) } else { Flags::empty() }
    }

    /// Gives `to`, if it is an instruction, the optional flags of `from`, of the kinds that both can carry.
    pub fn copy_flags(&mut self, from: ValueId, to: ValueId) {
        if self.instruction(to).is_some() {
            let (kinds, given) = (self.shared_flag_kinds(from, to), self.flags(from));
            *self.flags_mut(to) = (self[to].flags - kinds) | (given & kinds);
        }
    }

    /// Drops from `inst` the optional flags that `other` could carry and does not.
    pub fn intersect_flags(&mut self, inst: ValueId, other: ValueId) {
        let lacked = self.shared_flag_kinds(inst, other) - self.flags(other);
        self.flags_mut(inst).remove(lacked);
    }
}

keywords! {
    RecordKind {
        Value = "value", Declare = "declare", DeclareValue = "declare_value", Assign = "assign", Label = "label",
    }
}

impl RecordKind {
    pub(crate) fn operand_count(self) -> usize {
        match self {
            RecordKind::Label => 2,
            RecordKind::Assign => 7,
            _ => 4,
        }
    }
}

/// `#dbg_value(...)` and its kin. The last operand is the location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    pub kind: RecordKind,
    pub operands: Vec<MdId>,
}
