//! Values: constants, arguments and instructions, and the blocks that hold instructions.

use bitflags::bitflags;

use super::names::keywords;
use super::{
    Attachments, Attrs, BlockId, CallingConv, FloatKind, GlobalId, MdId, Module, Name, Param, Type, TypeId, ValueId,
};

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: TypeId,
    /// For arguments and instructions. A global's name is in its [`Global`](super::Global).
    pub name: Name,
    pub kind: ValueKind,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Global(GlobalId),
    Argument {
        function: GlobalId,
        index: u32,
    },
    Instruction(Box<Instruction>),
    Constant(Constant),
    InlineAsm(Box<InlineAsm>),
    /// Metadata passed to an intrinsic.
    Metadata(MdId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// Sign-extended from the type's width, so `i1 true` is -1.
    Int(i128),
    /// The bits of a half, bfloat, float or double.
    Float(u64),
    /// An integer that needs more than 128 bits or a float of more than 64, as LLVM prints it.
    Wide(Box<str>),
    Null,
    /// `none`, the empty token.
    None,
    Undef,
    Poison,
    /// `zeroinitializer` of an aggregate or vector.
    Zero,
    /// The members of a struct, array or vector.
    Aggregate(Box<[ValueId]>),
    /// A vector with this value in every lane.
    Splat(ValueId),
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// The address of a block. `function` is the function as a value.
    BlockAddress {
        function: ValueId,
        block: BlockId,
    },
    DsoLocalEquivalent(ValueId),
    NoCfi(ValueId),
    /// `source` is the source element type of a `getelementptr`.
    Expr {
        op: Op,
        flags: Flags,
        operands: Box<[ValueId]>,
        source: Option<TypeId>,
    },
}

#[derive(Clone, Debug)]
pub struct InlineAsm {
    pub text: Box<str>,
    pub constraints: Box<str>,
    /// Those of `sideeffect`, `alignstack`, `inteldialect` and `unwind` that it has.
    pub keywords: Vec<&'static str>,
}

keywords! {
    Op {
        Ret = "ret", Br = "br", Switch = "switch", IndirectBr = "indirectbr", Invoke = "invoke", CallBr = "callbr",
        Resume = "resume", Unreachable = "unreachable",
        FNeg = "fneg", Freeze = "freeze",
        Add = "add", FAdd = "fadd", Sub = "sub", FSub = "fsub", Mul = "mul", FMul = "fmul", UDiv = "udiv",
        SDiv = "sdiv", FDiv = "fdiv", URem = "urem", SRem = "srem", FRem = "frem", Shl = "shl", LShr = "lshr",
        AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp",
        SiToFp = "sitofp", FpTrunc = "fptrunc", FpExt = "fpext", PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr", BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
        Alloca = "alloca", Load = "load", Store = "store", GetElementPtr = "getelementptr", Fence = "fence",
        CmpXchg = "cmpxchg", AtomicRmw = "atomicrmw",
        ICmp = "icmp", FCmp = "fcmp", Phi = "phi", Call = "call", Select = "select", VaArg = "va_arg",
        ExtractElement = "extractelement", InsertElement = "insertelement", ShuffleVector = "shufflevector",
        ExtractValue = "extractvalue", InsertValue = "insertvalue", LandingPad = "landingpad",
    }
}

impl Op {
    fn is_between(self, first: Op, last: Op) -> bool {
        (first as u8..=last as u8).contains(&(self as u8))
    }

    pub fn is_terminator(self) -> bool {
        self.is_between(Op::Ret, Op::Unreachable)
    }

    pub fn is_binary(self) -> bool {
        self.is_between(Op::Add, Op::Xor)
    }

    pub fn is_cast(self) -> bool {
        self.is_between(Op::Trunc, Op::AddrSpaceCast)
    }
}

bitflags! {
    /// The keywords that modify an instruction. Each is spelt as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const ATOMIC = 1;
        const WEAK = 1 << 1;
        const VOLATILE = 1 << 2;
        const REASSOC = 1 << 3;
        const NNAN = 1 << 4;
        const NINF = 1 << 5;
        const NSZ = 1 << 6;
        const ARCP = 1 << 7;
        const CONTRACT = 1 << 8;
        const AFN = 1 << 9;
        /// Always comes with `NUSW`.
        const INBOUNDS = 1 << 10;
        const NUSW = 1 << 11;
        const NUW = 1 << 12;
        const NSW = 1 << 13;
        const EXACT = 1 << 14;
        const DISJOINT = 1 << 15;
        const NNEG = 1 << 16;
        const SAMESIGN = 1 << 17;
        const INALLOCA = 1 << 18;
        const SWIFTERROR = 1 << 19;
    }
}

impl Flags {
    /// What `fast` stands for: `REASSOC` to `AFN`.
    pub const FAST: Flags = Flags::from_bits_retain(0x7f << 3);
}

keywords! {
    /// The float predicates that are spelt like integer ones (`ugt`) share their variants.
    Predicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Sgt = "sgt", Sge = "sge", Slt = "slt",
        Sle = "sle", False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one",
        Ord = "ord", Uno = "uno", Ueq = "ueq", Une = "une", True = "true",
    }
}

keywords! {
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release", AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

/// The set of threads that an atomic operation synchronises with. [`Module::sync_scope_name`] names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SyncScope(pub u32);

impl SyncScope {
    pub const SINGLE_THREAD: SyncScope = SyncScope(0);
    /// The scope of an operation that names none.
    pub const SYSTEM: SyncScope = SyncScope(1);
}

impl Default for SyncScope {
    fn default() -> SyncScope {
        SyncScope::SYSTEM
    }
}

/// How a load, store, fence or atomic instruction touches memory.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// `None` stands for the alignment of the type.
    pub align: Option<u64>,
    pub ordering: Option<Ordering>,
    pub failure_ordering: Option<Ordering>,
    pub scope: SyncScope,
    /// The operation of an `atomicrmw`, such as `add`.
    pub operation: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: ValueId,
    /// A [`Type::Function`].
    pub signature: TypeId,
    pub calling_conv: CallingConv,
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<&'static str>,
    pub attrs: Attrs,
    pub result_attrs: Attrs,
    /// One for each argument.
    pub arg_attrs: Vec<Attrs>,
    /// Operand bundles: a tag and its values.
    pub bundles: Vec<(Box<str>, Vec<ValueId>)>,
}

/// What an instruction has besides operands.
#[derive(Clone, Debug, Default)]
pub enum Detail {
    #[default]
    None,
    Alloca {
        ty: TypeId,
        align: Option<u64>,
    },
    Access(Access),
    /// The source element type of a `getelementptr`.
    Source(TypeId),
    Predicate(Predicate),
    Call(Box<Call>),
    /// Of `extractvalue` and `insertvalue`.
    Indices(Vec<u32>),
    LandingPad {
        cleanup: bool,
    },
}

/// Operands are in the order of the text. Those of a call are its arguments; an `alloca` has its count if it states one.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub flags: Flags,
    pub operands: Vec<ValueId>,
    /// The successors of a terminator, or the block that each operand of a `phi` comes from.
    pub blocks: Vec<BlockId>,
    pub detail: Detail,
    pub parent: BlockId,
    pub attachments: Attachments,
    /// The debug records that stand before it.
    pub records: Vec<DebugRecord>,
}

impl Instruction {
    pub(super) fn new(op: Op, parent: BlockId) -> Instruction {
        Instruction {
            op,
            flags: Flags::empty(),
            operands: Vec::new(),
            blocks: Vec::new(),
            detail: Detail::None,
            parent,
            attachments: Attachments::default(),
            records: Vec::new(),
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        match &self.detail {
            Detail::Call(call) => Some(call),
            _ => None,
        }
    }
}

keywords! {
    RecordKind {
        Value = "value", Declare = "declare", DeclareValue = "declare_value", Assign = "assign", Label = "label",
    }
}

/// `#dbg_value(...)` and its kin. The last operand is the location.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    pub operands: Vec<MdId>,
}

#[derive(Clone, Debug)]
pub struct BasicBlock {
    pub name: Name,
    pub function: GlobalId,
    /// The last one is the terminator.
    pub instructions: Vec<ValueId>,
}

/// What an instruction and a constant expression have in common.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub op: Op,
    pub flags: Flags,
    pub operands: &'a [ValueId],
    /// The source element type of a `getelementptr`.
    pub source: Option<TypeId>,
}

/// The low `bits` bits of `value`, sign-extended.
pub fn sign_extend(value: i128, bits: u32) -> i128 {
    let unused = 128u32.saturating_sub(bits.max(1));
    (value << unused) >> unused
}

impl Module {
    pub fn value(&self, value: ValueId) -> &Value {
        &self.values[value]
    }

    pub fn value_type(&self, value: ValueId) -> TypeId {
        self.values[value].ty
    }

    /// The name of an argument, instruction or global, if it is not just numbered.
    pub fn value_name(&self, value: ValueId) -> Option<&str> {
        match self.as_global(value) {
            Some(global) => self.global(global).name.text(),
            None => self.values[value].name.text(),
        }
    }

    /// The address space that a value points into; `None` if it is no pointer.
    pub fn address_space(&self, value: ValueId) -> Option<u32> {
        self.type_address_space(self.value_type(value))
    }

    pub fn as_global(&self, value: ValueId) -> Option<GlobalId> {
        match self.values[value].kind {
            ValueKind::Global(global) => Some(global),
            _ => None,
        }
    }

    pub fn as_constant(&self, value: ValueId) -> Option<&Constant> {
        match &self.values[value].kind {
            ValueKind::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// Whether the value is a constant in LLVM's sense, which takes in globals.
    pub fn is_constant(&self, value: ValueId) -> bool {
        matches!(self.values[value].kind, ValueKind::Constant(_) | ValueKind::Global(_))
    }

    /// Whether the value is `undef` or `poison`.
    pub fn is_undef(&self, value: ValueId) -> bool {
        matches!(self.as_constant(value), Some(Constant::Undef | Constant::Poison))
    }

    /// Whether the value is a constant with no bit set.
    pub fn is_zero(&self, value: ValueId) -> bool {
        use Constant::{Float, Int, Null, Zero};
        matches!(self.as_constant(value), Some(Int(0) | Float(0) | Null | Zero | Constant::None))
    }

    /// An integer constant, sign-extended.
    pub fn as_int(&self, value: ValueId) -> Option<i128> {
        match self.as_constant(value)? {
            Constant::Int(int) => Some(*int),
            _ => None,
        }
    }

    /// An integer constant, zero-extended, if that fits.
    pub fn as_uint(&self, value: ValueId) -> Option<u64> {
        let unused = 128u32.saturating_sub(self.int_bits(self.value_type(value))?);
        u64::try_from(((self.as_int(value)? as u128) << unused) >> unused).ok()
    }

    /// The kind and bits of a float constant of at most 64 bits.
    pub fn as_float(&self, value: ValueId) -> Option<(FloatKind, u64)> {
        match (self.ty(self.value_type(value)), self.as_constant(value)?) {
            (Type::Float(kind), Constant::Float(bits)) => Some((*kind, *bits)),
            _ => None,
        }
    }

    /// The parameter that an argument is.
    pub fn as_param(&self, value: ValueId) -> Option<&Param> {
        match self.values[value].kind {
            ValueKind::Argument { function, index } => self.function(function)?.params.get(index as usize),
            _ => None,
        }
    }

    pub fn instruction(&self, value: ValueId) -> Option<&Instruction> {
        match &self.values[value].kind {
            ValueKind::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    /// An instruction or a constant expression.
    pub fn operation(&self, value: ValueId) -> Option<Operation<'_>> {
        match &self.values[value].kind {
            ValueKind::Instruction(inst) => {
                let source = if let Detail::Source(ty) = inst.detail { Some(ty) } else { None };
                Some(Operation { op: inst.op, flags: inst.flags, operands: &inst.operands, source })
            }
            ValueKind::Constant(Constant::Expr { op, flags, operands, source }) => {
                Some(Operation { op: *op, flags: *flags, operands, source: *source })
            }
            _ => None,
        }
    }

    /// The function that an argument or instruction belongs to.
    pub fn owner(&self, value: ValueId) -> Option<GlobalId> {
        match &self.values[value].kind {
            ValueKind::Argument { function, .. } => Some(*function),
            ValueKind::Instruction(instruction) => Some(self.block(instruction.parent).function),
            _ => None,
        }
    }

    /// The function that a direct call calls.
    pub fn callee(&self, call: ValueId) -> Option<GlobalId> {
        self.as_global(self.instruction(call)?.as_call()?.callee).filter(|&global| self.function(global).is_some())
    }

    pub fn block(&self, block: BlockId) -> &BasicBlock {
        &self.blocks[block]
    }

    /// Whether a `blockaddress` constant names the block.
    pub fn is_address_taken(&self, block: BlockId) -> bool {
        self.constants
            .keys()
            .any(|(_, constant)| matches!(constant, Constant::BlockAddress { block: named, .. } if *named == block))
    }

    pub fn terminator(&self, block: BlockId) -> Option<&Instruction> {
        self.instruction(*self.block(block).instructions.last()?)
    }

    /// The instructions of a function, in order.
    pub fn instructions(&self, function: GlobalId) -> impl Iterator<Item = (ValueId, &Instruction)> {
        let blocks = self.function(function).into_iter().flat_map(|function| &function.blocks);
        blocks.flat_map(|&block| &self.block(block).instructions).filter_map(|&id| Some((id, self.instruction(id)?)))
    }

    /// The blocks that a `blockaddress` names.
    pub fn address_taken_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.values.values().filter_map(|value| match value.kind {
            ValueKind::Constant(Constant::BlockAddress { block, .. }) => Some(block),
            _ => None,
        })
    }

    /// The globals that an instruction, a constant or another global names. One may come many times.
    pub fn referenced_globals(&self) -> impl Iterator<Item = GlobalId> {
        let of_values = self.values.values().flat_map(|value| {
            let (many, one): (&[ValueId], _) = match &value.kind {
                ValueKind::Instruction(it) => (&it.operands, it.as_call().map(|call| call.callee)),
                ValueKind::Constant(Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. }) => {
                    (parts, None)
                }
                _ => (&[], None),
            };
            many.iter().copied().chain(one)
        });
        let of_globals = self.globals().filter_map(|(_, global)| match &global.kind {
            super::GlobalKind::Variable(variable) => variable.initializer,
            super::GlobalKind::Alias { aliasee } => Some(*aliasee),
            _ => None,
        });
        of_values.chain(of_globals).filter_map(|value| self.as_global(value))
    }

    /// The one value that is this constant of this type.
    pub fn constant(&mut self, ty: TypeId, constant: Constant) -> ValueId {
        *self.constants.entry((ty, constant)).or_insert_with_key(|(_, constant)| {
            self.values.push(Value { ty, name: Name::None, kind: ValueKind::Constant(constant.clone()) })
        })
    }

    pub fn const_int(&mut self, bits: u32, value: i128) -> ValueId {
        let ty = self.int_type(bits);
        self.constant(ty, Constant::Int(sign_extend(value, bits)))
    }

    /// The sync scope of this name, which is added if it is new.
    pub fn sync_scope(&mut self, name: &str) -> SyncScope {
        match name {
            "singlethread" => SyncScope::SINGLE_THREAD,
            "" => SyncScope::SYSTEM,
            _ => SyncScope(2 + position_or_push(&mut self.sync_scopes, name)),
        }
    }

    /// Empty for [`SyncScope::SYSTEM`].
    pub fn sync_scope_name(&self, scope: SyncScope) -> &str {
        match scope {
            SyncScope::SINGLE_THREAD => "singlethread",
            SyncScope::SYSTEM => "",
            SyncScope(number) => &self.sync_scopes[number as usize - 2],
        }
    }

    /// The names of the scopes from number 2 on.
    pub fn named_sync_scopes(&self) -> impl Iterator<Item = &str> + Clone {
        self.sync_scopes.iter().map(|name| &**name)
    }
}

pub(super) fn position_or_push(names: &mut Vec<Box<str>>, name: &str) -> u32 {
    let position = names.iter().position(|known| &**known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    });
    position as u32
}
