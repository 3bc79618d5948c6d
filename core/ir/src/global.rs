//! Functions, variables and aliases.

use std::fmt;

use super::names::keywords;
use super::{Attachments, AttrValue, Attrs, BlockId, GlobalId, Intrinsic, Locals, Module, Name, TypeId, ValueId};

keywords! {
    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Appending = "appending",
        Internal = "internal",
        Private = "private",
        ExternWeak = "extern_weak",
        Common = "common",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Whether the linker may pick a definition with another meaning.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::Weak | Linkage::LinkOnce | Linkage::Common | Linkage::ExternWeak)
    }
}

keywords! {
    #[derive(Default)]
    Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    UnnamedAddr {
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallingConv(pub u16);

macro_rules! calling_conventions {
    ($($constant:ident = $number:literal $text:literal,)*) => {
        impl CallingConv {
            $(pub const $constant: CallingConv = CallingConv($number);)*
            const NAMES: &[(CallingConv, &str)] = &[$((CallingConv::$constant, $text),)*];
        }
    };
}

calling_conventions! {
    C = 0 "ccc",
    FAST = 8 "fastcc",
    COLD = 9 "coldcc",
    GHC = 10 "ghccc",
    ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc",
    PRESERVE_ALL = 15 "preserve_allcc",
    SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc",
    TAIL = 18 "tailcc",
    SWIFT_TAIL = 20 "swifttailcc",
    PRESERVE_NONE = 21 "preserve_nonecc",
    PTX_KERNEL = 71 "ptx_kernel",
    PTX_DEVICE = 72 "ptx_device",
    SPIR_FUNC = 75 "spir_func",
    SPIR_KERNEL = 76 "spir_kernel",
    AMDGPU_VS = 87 "amdgpu_vs",
    AMDGPU_GS = 88 "amdgpu_gs",
    AMDGPU_PS = 89 "amdgpu_ps",
    AMDGPU_CS = 90 "amdgpu_cs",
    AMDGPU_KERNEL = 91 "amdgpu_kernel",
    AMDGPU_HS = 93 "amdgpu_hs",
    AMDGPU_LS = 95 "amdgpu_ls",
    AMDGPU_ES = 96 "amdgpu_es",
    AMDGPU_GFX = 100 "amdgpu_gfx",
    AMDGPU_CS_CHAIN = 104 "amdgpu_cs_chain",
    AMDGPU_CS_CHAIN_PRESERVE = 105 "amdgpu_cs_chain_preserve",
    AMDGPU_GFX_WHOLE_WAVE = 124 "amdgpu_gfx_whole_wave",
}

impl CallingConv {
    /// Whether this is the number of a convention that LLVM names and that is for another target.
    pub(crate) fn is_foreign(self) -> bool {
        matches!(self.0, 19 | 64..=127) && Self::NAMES.iter().all(|&(conv, _)| conv != self)
    }

    pub fn from_name(name: &str) -> Option<CallingConv> {
        Self::NAMES.iter().find(|(_, text)| *text == name).map(|&(conv, _)| conv)
    }
}

impl fmt::Display for CallingConv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMES.iter().find(|(conv, _)| conv == self) {
            Some((_, text)) => f.write_str(text),
            None => write!(f, "cc{}", self.0),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Name,
    /// This global as a value: its address.
    pub value: ValueId,
    /// The type of what is at that address. For a function, a [`Type::Function`].
    pub value_type: TypeId,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Stated, or implied by the linkage or visibility.
    pub dso_local: bool,
    pub unnamed_addr: Option<UnnamedAddr>,
    /// `dllimport` or `dllexport`.
    pub dll_storage: Option<Box<str>>,
    /// `thread_local`, with its model if it has one.
    pub thread_local: Option<Box<str>>,
    pub align: Option<u64>,
    pub section: Option<Box<str>>,
    pub comdat: Option<Box<str>>,
    /// Properties that code generation for a GPU ignores, such as `partition "p"`, as they are printed.
    pub other_properties: Vec<Box<str>>,
    pub attachments: Attachments,
    pub kind: GlobalKind,
    /// Where its name stands in the input.
    pub span: support::Span,
    pub is_erased: bool,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(Function),
    Variable(Variable),
    Alias { aliasee: ValueId },
    IFunc { resolver: ValueId },
}

impl GlobalKind {
    pub(super) fn print_order(&self) -> u8 {
        match self {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias { .. } => 1,
            GlobalKind::IFunc { .. } => 2,
            GlobalKind::Function(_) => 3,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub initializer: Option<ValueId>,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub attrs: Attrs,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub value: ValueId,
    pub ty: TypeId,
    pub attrs: Attrs,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub calling_conv: CallingConv,
    pub result_type: TypeId,
    pub result_attrs: Attrs,
    pub params: Vec<Param>,
    pub is_variadic: bool,
    pub attrs: Attrs,
    pub gc: Option<Box<str>>,
    pub prefix: Option<ValueId>,
    pub prologue: Option<ValueId>,
    pub personality: Option<ValueId>,
    /// In order, the entry first. Empty for a declaration.
    pub blocks: Vec<BlockId>,
    /// Follows from the name.
    pub intrinsic: Option<Intrinsic>,
    pub(crate) locals: Locals,
}

impl Global {
    pub(super) fn new(name: Name, value: ValueId, value_type: TypeId, kind: GlobalKind) -> Global {
        Global {
            name,
            value,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: None,
            dll_storage: None,
            thread_local: None,
            align: None,
            section: None,
            comdat: None,
            other_properties: Vec::new(),
            attachments: Attachments::default(),
            kind,
            span: support::Span::default(),
            is_erased: false,
        }
    }

    /// The name without `@` or quotes. Empty for a numbered global.
    pub fn name(&self) -> &str {
        self.name.text().unwrap_or_default()
    }

    pub fn as_function(&self) -> Option<&Function> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => function.is_declaration(),
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => false,
        }
    }

    pub fn is_intrinsic(&self) -> bool {
        self.as_function().is_some() && self.name().starts_with("llvm.")
    }

    pub(super) fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }
}

impl Function {
    pub(super) fn new(result_type: TypeId) -> Function {
        Function {
            calling_conv: CallingConv::C,
            result_type,
            result_attrs: Attrs::default(),
            params: Vec::new(),
            is_variadic: false,
            attrs: Attrs::default(),
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
            blocks: Vec::new(),
            intrinsic: None,
            locals: Locals::default(),
        }
    }

    pub fn calling_conv(&self) -> CallingConv {
        self.calling_conv
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The value of a string attribute; empty if it is there without one.
    pub fn attr(&self, name: &str) -> Option<&str> {
        self.attrs.string(name)
    }

    /// Whether the function has this keyword (`nounwind`) or string attribute.
    pub fn has_attr(&self, name: &str) -> bool {
        self.attrs.has(name)
    }

    /// Sets a string attribute.
    pub fn set_attr(&mut self, name: &str, value: &str) {
        self.attrs.insert(name, AttrValue::String(value.into()));
    }
}

impl Module {
    pub fn global(&self, global: GlobalId) -> &Global {
        &self.globals[global]
    }

    /// All globals, in order.
    pub fn globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.global_order.iter().map(|&id| (id, &self.globals[id]))
    }

    /// `@name`.
    pub fn global_named(&self, name: &str) -> Option<GlobalId> {
        self.globals_by_name.get(name).copied()
    }

    /// `@N`, as the input numbers it.
    pub fn global_numbered(&self, number: u32) -> Option<GlobalId> {
        self.globals_by_number.get(&number).copied()
    }

    pub fn function(&self, global: GlobalId) -> Option<&Function> {
        self.global(global).as_function()
    }

    pub fn function_mut(&mut self, global: GlobalId) -> Option<&mut Function> {
        match &mut self.global_mut(global).kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// All functions in order, declarations included.
    pub fn functions(&self) -> impl Iterator<Item = (GlobalId, &Function)> {
        self.globals().filter_map(|(id, global)| Some((id, global.as_function()?)))
    }

    /// All variables in order.
    pub fn variables(&self) -> impl Iterator<Item = (GlobalId, &Variable)> {
        self.globals().filter_map(|(id, global)| Some((id, global.as_variable()?)))
    }

    /// The selection kind of a comdat, such as `any`.
    pub fn comdat_kind(&self, name: &str) -> Option<&str> {
        self.comdats.get(name).copied()
    }

    /// Applies `-mcpu` and `-mattr` to a function as llc does: its own CPU wins, and the features are appended to its own.
    pub fn apply_target_flags(&mut self, function: GlobalId, options: &support::Options) {
        let Some(function) = self.function_mut(function) else { return };
        let (cpu, features) = (&*options.cpu, &*options.features);
        for (key, value) in &options.attributes {
            if function.attr(key).is_none() {
                function.set_attr(key, value);
            }
        }
        if !cpu.is_empty() && function.attr("target-cpu").is_none() {
            function.set_attr("target-cpu", cpu);
        }
        if !features.is_empty() {
            let joined = match function.attr("target-features") {
                None | Some("") => features.to_owned(),
                Some(own) => format!("{own},{features}"),
            };
            function.set_attr("target-features", &joined);
        }
    }
}
