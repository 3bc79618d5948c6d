//! Prints attributes.

use std::fmt::{Display, from_fn};

use support::Arrange;

use super::joined;
use crate::{Attr, AttrValue, Attrs, Escaped, Module};

impl Module {
    /// Within `attributes #N = { ... }`, numbers follow an `=`.
    pub(crate) fn show_attrs(&self, attrs: &Attrs, in_group: bool) -> impl Display {
        let mut sorted: Vec<_> = attrs.as_slice().iter().collect();
        sorted.arrange_by_key(|attr| attr.printed_rank());
        joined(sorted.into_iter().map(move |attr| self.show_attr(attr, in_group)), " ")
    }

    pub(crate) fn show_attr(&self, attr: &Attr, in_group: bool) -> impl Display {
        let name = &*attr.name;
        from_fn(move |f| match &attr.value {
            AttrValue::Flag => f.write_str(name),
            AttrValue::Int(value) if in_group => write!(f, "{name}={value}"),
            AttrValue::Int(value) if name == "align" => write!(f, "align {value}"),
            AttrValue::Int(value) => write!(f, "{name}({value})"),
            AttrValue::Type(ty) => write!(f, "{name}({})", self.show_type(*ty)),
            AttrValue::Memory(effects) => write!(f, "{name}({effects})"),
            AttrValue::Captures(captures) => write!(f, "{name}({captures})"),
            AttrValue::FpClass(classes) => write!(f, "{name}({classes})"),
            AttrValue::Range(range) => write!(f, "{name}(i{} {}, {})", range.bits, range.lower, range.upper),
            AttrValue::Initializes(ranges) => {
                write!(f, "{name}({})", joined(ranges.iter().map(|(start, end)| format!("({start}, {end})")), ", "))
            }
            AttrValue::Pair(first, None) => write!(f, "{name}({first})"),
            AttrValue::Pair(first, Some(second)) => write!(f, "{name}({first},{second})"),
            AttrValue::AllocKind(kind) => {
                let words: Vec<_> = kind.iter_names().map(|(word, _)| word.to_ascii_lowercase()).collect();
                write!(f, "{name}(\"{}\")", words.join(","))
            }
            AttrValue::Synchronous => write!(f, "{name}(sync)"),
            // LLVM escapes only the value.
            AttrValue::String(value) if value.is_empty() => write!(f, "\"{name}\""),
            AttrValue::String(value) => write!(f, "\"{name}\"=\"{}\"", Escaped(value)),
        })
    }
}
