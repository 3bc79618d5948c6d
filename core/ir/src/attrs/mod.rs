//! Attributes of functions, parameters, results and calls.

mod captures;
mod fp_class;
mod keywords;
mod memory;

use std::sync::Arc;

pub use self::captures::{CaptureParts, Captures};
pub use self::fp_class::FpClass;
pub(crate) use self::keywords::{Argument, KEYWORDS, Keyword, Places};
pub use self::memory::{MemoryEffects, MemoryKind, ModRef};
use crate::TypeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrValue {
    /// `nounwind`.
    Flag,
    /// `align 4`, `dereferenceable(16)`.
    Int(u64),
    /// `byref(i32)`.
    Type(TypeId),
    Memory(MemoryEffects),
    Captures(Captures),
    /// The classes that `nofpclass` rules out.
    FpClass(FpClass),
    Range(Box<IntRange>),
    /// The byte ranges of `initializes`, in order and with gaps between them.
    Initializes(Box<[(i64, i64)]>),
    /// `allocsize(0)`, `allocsize(0,1)`, `vscale_range(1,4)`.
    Pair(u32, Option<u32>),
    AllocKind(AllocKind),
    /// `uwtable(sync)`. The asynchronous kind is a plain flag.
    Synchronous,
    /// `"key"="value"`, or `"key"` with an empty value.
    String(Box<str>),
}

/// The integers from `lower` up to but not including `upper`, wrapping round. The bounds are sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    pub bits: u32,
    pub lower: i128,
    pub upper: i128,
}

bitflags::bitflags! {
    /// Each is spelt as its name in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct AllocKind: u8 {
        const ALLOC = 1;
        const REALLOC = 1 << 1;
        const FREE = 1 << 2;
        const UNINITIALIZED = 1 << 3;
        const ZEROED = 1 << 4;
        const ALIGNED = 1 << 5;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attr {
    pub name: Box<str>,
    pub value: AttrValue,
}

impl Attr {
    /// Its place among the attributes of a set. Strings come last.
    pub(super) fn printed_rank(&self) -> usize {
        let position = KEYWORDS.iter().position(|keyword| !self.is_string() && keyword.name == &*self.name);
        position.unwrap_or(KEYWORDS.len())
    }

    pub fn is_string(&self) -> bool {
        matches!(self.value, AttrValue::String(_))
    }
}

/// A set of attributes: keywords first, then strings, each sorted by name. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(Option<Arc<Vec<Attr>>>);

impl Attrs {
    pub fn as_slice(&self) -> &[Attr] {
        self.0.as_ref().map_or(&[], |attrs| attrs)
    }

    pub fn is_empty(&self) -> bool {
        self.as_slice().is_empty()
    }

    fn position(&self, is_string: bool, name: &str) -> Result<usize, usize> {
        self.as_slice().binary_search_by(|attr| (attr.is_string(), &*attr.name).cmp(&(is_string, name)))
    }

    /// Sets are small, and the length of a name rules out most of them, so this beats a binary search.
    fn find(&self, is_string: bool, name: &str) -> Option<&AttrValue> {
        self.as_slice().iter().find(|attr| &*attr.name == name && attr.is_string() == is_string).map(|attr| &attr.value)
    }

    /// The value of the keyword attribute `name`.
    pub fn keyword(&self, name: &str) -> Option<&AttrValue> {
        self.find(false, name)
    }

    /// Whether there is a keyword or a string attribute of this name.
    pub fn has(&self, name: &str) -> bool {
        self.as_slice().iter().any(|attr| &*attr.name == name)
    }

    /// The value of the string attribute `name`.
    pub fn string(&self, name: &str) -> Option<&str> {
        match self.find(true, name)? {
            AttrValue::String(value) => Some(value),
            _ => None,
        }
    }

    /// The number of `align`, `alignstack`, `dereferenceable` or `dereferenceable_or_null`.
    pub fn int(&self, name: &str) -> Option<u64> {
        match self.keyword(name)? {
            AttrValue::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// The type of `byref`, `byval`, `sret`, `elementtype` and the like.
    pub fn ty(&self, name: &str) -> Option<TypeId> {
        match self.keyword(name)? {
            AttrValue::Type(ty) => Some(*ty),
            _ => None,
        }
    }

    /// What `memory` allows, or anything if it is absent.
    pub fn memory(&self) -> MemoryEffects {
        match self.keyword("memory") {
            Some(AttrValue::Memory(effects)) => *effects,
            _ => MemoryEffects::ANY,
        }
    }

    /// What `captures` allows, or anything if it is absent.
    pub fn captures(&self) -> Captures {
        match self.keyword("captures") {
            Some(AttrValue::Captures(captures)) => *captures,
            _ => Captures::ALL,
        }
    }

    /// The classes that `nofpclass` rules out.
    pub fn no_fp_class(&self) -> FpClass {
        match self.keyword("nofpclass") {
            Some(AttrValue::FpClass(classes)) => *classes,
            _ => FpClass::empty(),
        }
    }

    pub fn range(&self) -> Option<IntRange> {
        match self.keyword("range")? {
            AttrValue::Range(range) => Some(**range),
            _ => None,
        }
    }

    /// The parameters that hold the size of an element and their number.
    pub fn alloc_size(&self) -> Option<(u32, Option<u32>)> {
        match self.keyword("allocsize")? {
            AttrValue::Pair(size, count) => Some((*size, *count)),
            _ => None,
        }
    }

    /// The type of the memory through which a parameter is passed, if it is.
    pub fn in_memory_type(&self) -> Option<TypeId> {
        ["byval", "byref", "preallocated", "inalloca", "sret"].iter().find_map(|name| self.ty(name))
    }

    /// Adds a keyword that has no argument.
    pub fn add(&mut self, name: &str) {
        self.insert(name, AttrValue::Flag);
    }

    pub fn set_range(&mut self, range: IntRange) {
        self.insert("range", AttrValue::Range(Box::new(range)));
    }

    pub fn insert(&mut self, name: &str, value: AttrValue) {
        let attr = Attr { name: name.into(), value };
        let position = self.position(attr.is_string(), name);
        let attrs = Arc::make_mut(self.0.get_or_insert_default());
        match position {
            Ok(at) => attrs[at] = attr,
            Err(at) => attrs.insert(at, attr),
        }
    }

    /// Adds all of `other`, whose values win.
    pub fn merge(&mut self, other: &Attrs) {
        if self.is_empty() {
            *self = other.clone();
            return;
        }
        for attr in other.as_slice() {
            self.insert(&attr.name, attr.value.clone());
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.retain(|attr| &*attr.name != name);
    }

    pub fn retain(&mut self, keep: impl Fn(&Attr) -> bool) {
        if !self.as_slice().iter().all(&keep) {
            let kept: Vec<_> = self.as_slice().iter().filter(|attr| keep(attr)).cloned().collect();
            // An empty set has one form, so that sets compare by their members.
            self.0 = (!kept.is_empty()).then(|| Arc::new(kept));
        }
    }
}
