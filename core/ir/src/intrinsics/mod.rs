//! Intrinsics by number: their names, signatures and attributes, which come from the module's [`Dialect`].

#[rustfmt::skip]
#[path = "ids.rs"]
pub mod intrinsic;
mod mangling;
mod signature;

use std::fmt;

use rustc_hash::FxHashMap;
use support::Result;

use crate::{Attrs, DataLayout, IntRange, Module, Places, Type, TypeId, Upgrade, ValueId, sign_extend};

/// An intrinsic. Only the target-independent ones and the target's own are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Intrinsic(pub u16);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct IntrinsicFlags: u8 {
        /// Its full name goes on with type suffixes.
        const OVERLOADED = 1;
        const CONVERGENT = 1 << 1;
        const ACCESSES_MEMORY = 1 << 2;
        const NO_CALLBACK = 1 << 3;
    }
}

/// What a dialect's table says of one intrinsic.
#[derive(Clone, Copy)]
pub struct IntrinsicRow {
    /// Without type suffixes.
    pub name: &'static str,
    pub flags: IntrinsicFlags,
    /// The result and then the parameters, in the code that `signature.rs` describes.
    pub signature: &'static [u8],
    /// As IR text.
    pub function_attrs: &'static str,
    /// Those of the result and of each parameter, with `;` between them. A `range` takes the width of its value.
    pub value_attrs: &'static str,
}

/// A target's part of the IR.
pub trait Dialect: Sync {
    fn data_layout(&self) -> &'static str;

    /// Takes the name with `llvm.` and, for an overloaded intrinsic, with or without type suffixes.
    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic>;

    /// `None` past the last one. The first are those of [`intrinsic`].
    fn intrinsic(&self, intrinsic: Intrinsic) -> Option<IntrinsicRow>;

    /// What becomes of a function with this name and so many parameters, if it is one of the target's old intrinsics.
    fn upgrade_of(&self, name: &str, params: usize) -> Option<Upgrade>;

    /// The target's own rules for an instruction that has passed all others.
    fn verify_instruction(&self, ir: &Module, inst: ValueId) -> Result<()>;
}

impl fmt::Debug for dyn Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Dialect")
    }
}

/// The attributes of a function, of its result and of each parameter.
pub type IntrinsicAttrs = (Attrs, Attrs, Vec<Attrs>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Intrinsics {
    dialect: Option<&'static dyn Dialect>,
    attrs: FxHashMap<(Intrinsic, TypeId), IntrinsicAttrs>,
}

impl Module {
    /// An empty module with the dialect's layout. Without a dialect, no function is an intrinsic.
    pub fn new(dialect: Option<&'static dyn Dialect>) -> Module {
        let mut module = Module::default();
        module.intrinsics.dialect = dialect;
        if let Some(dialect) = dialect {
            module.layout = DataLayout::parse(dialect.data_layout()).expect("a dialect's layout is well formed");
        }
        module
    }

    pub fn dialect(&self) -> Option<&'static dyn Dialect> {
        self.intrinsics.dialect
    }

    /// Takes the name with `llvm.` and, for an overloaded intrinsic, with or without type suffixes.
    pub fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        if name.starts_with("llvm.") { self.dialect()?.intrinsic_named(name) } else { None }
    }

    fn intrinsic_row(&self, intrinsic: Intrinsic) -> IntrinsicRow {
        self.dialect()
            .and_then(|dialect| dialect.intrinsic(intrinsic))
            .expect("the module's dialect has this intrinsic")
    }

    /// Without type suffixes.
    pub fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        self.intrinsic_row(intrinsic).name
    }

    /// The attributes that a declaration with this function type has.
    pub fn intrinsic_attrs(&mut self, intrinsic: Intrinsic, signature: TypeId) -> IntrinsicAttrs {
        if let Some(known) = self.intrinsics.attrs.get(&(intrinsic, signature)) {
            return known.clone();
        }
        let Type::Function { result, params, .. } = self.ty(signature).clone() else { return Default::default() };
        let row = self.intrinsic_row(intrinsic);
        let function = self.table_attrs(row.function_attrs, Places::FUNCTION);
        let mut texts = row.value_attrs.split(';');
        let mut next = |ty| self.value_attrs(texts.next().unwrap_or(""), ty);
        let attrs = (function, next(result), params.iter().map(|&ty| next(ty)).collect());
        self.intrinsics.attrs.entry((intrinsic, signature)).or_insert(attrs).clone()
    }

    fn table_attrs(&mut self, text: &str, place: Places) -> Attrs {
        self.parse_attrs(text, place).expect("a dialect's attributes are well formed")
    }

    fn value_attrs(&mut self, text: &str, ty: TypeId) -> Attrs {
        let mut attrs = self.table_attrs(text, Places::VALUE);
        if let (Some(range), Some(bits)) = (attrs.range(), self.int_bits(self.scalar_type(ty))) {
            let (lower, upper) = (sign_extend(range.lower, bits), sign_extend(range.upper, bits));
            attrs.set_range(IntRange { bits, lower, upper });
        }
        attrs
    }
}
