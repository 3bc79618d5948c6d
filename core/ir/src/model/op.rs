//! Opcodes, and the flags that modify them.

use bitflags::bitflags;

use crate::names::keywords;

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

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::ICmp | Op::FCmp)
    }

    /// A call, or one of the two terminators that call.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    /// An integer quotient or remainder.
    pub fn is_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    pub fn is_float_arithmetic(self) -> bool {
        matches!(self, Op::FNeg | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem)
    }

    pub fn is_commutative(self) -> bool {
        self.is_associative() || matches!(self, Op::FAdd | Op::FMul)
    }

    /// Whatever its flags.
    pub fn is_associative(self) -> bool {
        self.is_logic() || matches!(self, Op::Add | Op::Mul)
    }
}

bitflags! {
    /// The keywords that modify an instruction. Each is spelt as its name in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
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
    pub const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);
    /// What `inbounds` stands for.
    pub const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUSW);
    /// The promises whose breach makes the result poison.
    pub const POISONING: Flags = Flags::NO_WRAP
        .union(Flags::IN_BOUNDS)
        .union(Flags::NNAN)
        .union(Flags::NINF)
        .union(Flags::EXACT)
        .union(Flags::DISJOINT)
        .union(Flags::NNEG)
        .union(Flags::SAMESIGN);
    /// Those that can be dropped without changing what an instruction does.
    pub const OPTIONAL: Flags = Flags::POISONING.union(Flags::FAST);
}

keywords! {
    /// The operation of an `atomicrmw`.
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor", Max = "max",
        Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

impl RmwOp {
    pub fn is_float(self) -> bool {
        matches!(self, RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum)
    }
}

keywords! {
    TailKind {
        Tail = "tail", MustTail = "musttail", NoTail = "notail",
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

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}
