//! Attributes of functions, parameters, results and calls.

use std::sync::Arc;

use super::TypeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrValue {
    /// `nounwind`.
    Flag,
    /// `align 4`, `dereferenceable(16)`.
    Int(u64),
    /// `byref(i32)`.
    Type(TypeId),
    /// What stands between the parentheses of any other keyword, as in `memory(argmem: read)`.
    Arguments(Box<str>),
    /// `"key"="value"`, or `"key"` with an empty value.
    String(Box<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attr {
    pub name: Box<str>,
    pub value: AttrValue,
}

/// The keywords, in the order in which LLVM prints them.
#[rustfmt::skip]
const PRINTED_ORDER: &[&str] = &[
    "allocalign", "allocptr", "alwaysinline", "builtin", "cold", "convergent", "coro_only_destroy_when_complete",
    "coro_elide_safe", "dead_on_return", "dead_on_unwind", "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern", "hot", "hybrid_patchable", "immarg", "inreg", "inlinehint", "jumptable", "minsize",
    "mustprogress", "naked", "nest", "noalias", "nobuiltin", "nocallback", "nocf_check", "nocreateundeforpoison",
    "nodivergencesource", "noduplicate", "noext", "nofree", "noimplicitfloat", "noinline", "nomerge", "noprofile",
    "norecurse", "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync", "noundef",
    "nounwind", "nonlazybind", "nonnull", "null_pointer_is_valid", "optforfuzzing", "optdebug", "optsize",
    "optnone", "presplitcoroutine", "readnone", "readonly", "returned", "returns_twice", "signext", "safestack",
    "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memtag", "sanitize_memory",
    "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking", "sanitize_thread",
    "sanitize_type", "shadowcallstack", "skipprofile", "speculatable", "speculative_load_hardening", "ssp",
    "sspreq", "sspstrong", "strictfp", "swiftasync", "swifterror", "swiftself", "willreturn", "writable",
    "writeonly", "zeroext", "byref", "byval", "elementtype", "inalloca", "preallocated", "sret", "align",
    "allockind", "allocsize", "captures", "dereferenceable", "dereferenceable_or_null", "memory", "nofpclass",
    "alignstack", "uwtable", "vscale_range", "range", "initializes",
];

impl Attr {
    /// Its place among the attributes of a set. Strings come last.
    pub(super) fn printed_rank(&self) -> usize {
        let position = PRINTED_ORDER.iter().position(|&name| !self.is_string() && name == &*self.name);
        position.unwrap_or(PRINTED_ORDER.len())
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

    /// The value of the keyword attribute `name`.
    pub fn keyword(&self, name: &str) -> Option<&AttrValue> {
        self.position(false, name).ok().map(|at| &self.as_slice()[at].value)
    }

    /// Whether there is a keyword or a string attribute of this name.
    pub fn has(&self, name: &str) -> bool {
        self.position(false, name).is_ok() || self.position(true, name).is_ok()
    }

    /// The value of the string attribute `name`.
    pub fn string(&self, name: &str) -> Option<&str> {
        match &self.as_slice()[self.position(true, name).ok()?].value {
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
        if self.has(name)
            && let Some(attrs) = &mut self.0
        {
            Arc::make_mut(attrs).retain(|attr| &*attr.name != name);
        }
    }
}
