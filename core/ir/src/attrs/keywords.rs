//! The keyword attributes: where each may stand, and what follows it.

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Places: u8 {
        const FUNCTION = 1;
        const PARAM = 1 << 1;
        const RESULT = 1 << 2;
        const VALUE = Self::PARAM.bits() | Self::RESULT.bits();
        const FUNCTION_OR_PARAM = Self::FUNCTION.bits() | Self::PARAM.bits();
        const ANYWHERE = Self::FUNCTION.bits() | Self::VALUE.bits();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Argument {
    None,
    Type,
    Align,
    StackAlign,
    Bytes,
    AllocKind,
    AllocSize,
    Captures,
    Memory,
    FpClass,
    UnwindTable,
    ScaleRange,
    Range,
    Initializes,
}

pub(crate) struct Keyword {
    pub name: &'static str,
    pub places: Places,
    pub argument: Argument,
}

impl Keyword {
    pub(crate) fn named(name: &str) -> Option<&'static Keyword> {
        KEYWORDS.iter().find(|keyword| keyword.name == name)
    }
}

const fn flag(name: &'static str, places: Places) -> Keyword {
    with(name, places, Argument::None)
}

const fn with(name: &'static str, places: Places, argument: Argument) -> Keyword {
    Keyword { name, places, argument }
}

/// In the order in which LLVM prints them.
pub(crate) static KEYWORDS: &[Keyword] = &[
    flag("allocalign", Places::PARAM),
    flag("allocptr", Places::PARAM),
    flag("alwaysinline", Places::FUNCTION),
    flag("builtin", Places::FUNCTION),
    flag("cold", Places::FUNCTION),
    flag("convergent", Places::FUNCTION),
    flag("coro_only_destroy_when_complete", Places::FUNCTION),
    flag("coro_elide_safe", Places::FUNCTION),
    flag("dead_on_return", Places::PARAM),
    flag("dead_on_unwind", Places::PARAM),
    flag("disable_sanitizer_instrumentation", Places::FUNCTION),
    flag("fn_ret_thunk_extern", Places::FUNCTION),
    flag("hot", Places::FUNCTION),
    flag("hybrid_patchable", Places::FUNCTION),
    flag("immarg", Places::PARAM),
    flag("inreg", Places::VALUE),
    flag("inlinehint", Places::FUNCTION),
    flag("jumptable", Places::FUNCTION),
    flag("minsize", Places::FUNCTION),
    flag("mustprogress", Places::FUNCTION),
    flag("naked", Places::FUNCTION),
    flag("nest", Places::PARAM),
    flag("noalias", Places::VALUE),
    flag("nobuiltin", Places::FUNCTION),
    flag("nocallback", Places::FUNCTION),
    flag("nocf_check", Places::FUNCTION),
    flag("nocreateundeforpoison", Places::FUNCTION),
    flag("nodivergencesource", Places::FUNCTION),
    flag("noduplicate", Places::FUNCTION),
    flag("noext", Places::VALUE),
    flag("nofree", Places::FUNCTION_OR_PARAM),
    flag("noimplicitfloat", Places::FUNCTION),
    flag("noinline", Places::FUNCTION),
    flag("nomerge", Places::FUNCTION),
    flag("noprofile", Places::FUNCTION),
    flag("norecurse", Places::FUNCTION),
    flag("noredzone", Places::FUNCTION),
    flag("noreturn", Places::FUNCTION),
    flag("nosanitize_bounds", Places::FUNCTION),
    flag("nosanitize_coverage", Places::FUNCTION),
    flag("nosync", Places::FUNCTION),
    flag("noundef", Places::VALUE),
    flag("nounwind", Places::FUNCTION),
    flag("nonlazybind", Places::FUNCTION),
    flag("nonnull", Places::VALUE),
    flag("null_pointer_is_valid", Places::FUNCTION),
    flag("optforfuzzing", Places::FUNCTION),
    flag("optdebug", Places::FUNCTION),
    flag("optsize", Places::FUNCTION),
    flag("optnone", Places::FUNCTION),
    flag("presplitcoroutine", Places::FUNCTION),
    flag("readnone", Places::PARAM),
    flag("readonly", Places::PARAM),
    flag("returned", Places::PARAM),
    flag("returns_twice", Places::FUNCTION),
    flag("signext", Places::VALUE),
    flag("safestack", Places::FUNCTION),
    flag("sanitize_address", Places::FUNCTION),
    flag("sanitize_alloc_token", Places::FUNCTION),
    flag("sanitize_hwaddress", Places::FUNCTION),
    flag("sanitize_memtag", Places::FUNCTION),
    flag("sanitize_memory", Places::FUNCTION),
    flag("sanitize_numerical_stability", Places::FUNCTION),
    flag("sanitize_realtime", Places::FUNCTION),
    flag("sanitize_realtime_blocking", Places::FUNCTION),
    flag("sanitize_thread", Places::FUNCTION),
    flag("sanitize_type", Places::FUNCTION),
    flag("shadowcallstack", Places::FUNCTION),
    flag("skipprofile", Places::FUNCTION),
    flag("speculatable", Places::FUNCTION),
    flag("speculative_load_hardening", Places::FUNCTION),
    flag("ssp", Places::FUNCTION),
    flag("sspreq", Places::FUNCTION),
    flag("sspstrong", Places::FUNCTION),
    flag("strictfp", Places::FUNCTION),
    flag("swiftasync", Places::PARAM),
    flag("swifterror", Places::PARAM),
    flag("swiftself", Places::PARAM),
    flag("willreturn", Places::FUNCTION),
    flag("writable", Places::PARAM),
    flag("writeonly", Places::PARAM),
    flag("zeroext", Places::VALUE),
    with("byref", Places::PARAM, Argument::Type),
    with("byval", Places::PARAM, Argument::Type),
    with("elementtype", Places::PARAM, Argument::Type),
    with("inalloca", Places::PARAM, Argument::Type),
    with("preallocated", Places::FUNCTION_OR_PARAM, Argument::Type),
    with("sret", Places::PARAM, Argument::Type),
    with("align", Places::VALUE, Argument::Align),
    with("allockind", Places::FUNCTION, Argument::AllocKind),
    with("allocsize", Places::FUNCTION, Argument::AllocSize),
    with("captures", Places::PARAM, Argument::Captures),
    with("dereferenceable", Places::VALUE, Argument::Bytes),
    with("dereferenceable_or_null", Places::VALUE, Argument::Bytes),
    with("memory", Places::FUNCTION, Argument::Memory),
    with("nofpclass", Places::VALUE, Argument::FpClass),
    with("alignstack", Places::ANYWHERE, Argument::StackAlign),
    with("uwtable", Places::FUNCTION, Argument::UnwindTable),
    with("vscale_range", Places::FUNCTION, Argument::ScaleRange),
    with("range", Places::VALUE, Argument::Range),
    with("initializes", Places::PARAM, Argument::Initializes),
];
