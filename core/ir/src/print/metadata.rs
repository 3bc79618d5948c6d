//! Prints metadata.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{Printer, joined, optional};
use crate::{Attachments, DiField, Escaped, Expression, MdId, MdSlots, Metadata, Module, string_bytes};

/// A location without a number is written in place. Its chain of inlined calls is cut off here.
const MAX_INLINE_DEPTH: u32 = 128;

/// The name of named metadata or of a kind of attachment.
pub(super) fn identifier(name: &str) -> impl Display {
    from_fn(move |f| {
        string_bytes(name).enumerate().try_for_each(|(index, byte)| {
            if byte.is_ascii_alphabetic() || b"-$._".contains(&byte) || (index > 0 && byte.is_ascii_digit()) {
                char::from(byte).fmt(f)
            } else {
                write!(f, "\\{byte:02X}")
            }
        })
    })
}

impl Module {
    /// A reference to metadata: `!7`, or the thing itself if it has no number.
    pub fn show_md(&self, md: MdId, slots: &MdSlots) -> impl Display {
        from_fn(move |f| self.write_reference(f, md, slots, 0))
    }

    /// `!7 = distinct !{!7, !"name"}`.
    pub fn show_md_definition(&self, md: MdId, slots: &MdSlots) -> impl Display {
        from_fn(move |f| {
            write!(f, "{} = {}", self.show_md(md, slots), if self.is_distinct(md) { "distinct " } else { "" })?;
            self.write_content(f, md, slots, 0)
        })
    }

    fn write_reference(&self, f: &mut Formatter<'_>, md: MdId, slots: &MdSlots, depth: u32) -> fmt::Result {
        match (slots.get(md), self.md(md)) {
            (Some(slot), _) => write!(f, "!{slot}"),
            (None, content)
                if depth == MAX_INLINE_DEPTH || matches!(content, Metadata::Tuple(_) | Metadata::Debug(_)) =>
            {
                f.write_str(crate::NODE_ADDRESS)
            }
            _ => self.write_content(f, md, slots, depth + 1),
        }
    }

    fn write_content(&self, f: &mut Formatter<'_>, md: MdId, slots: &MdSlots, depth: u32) -> fmt::Result {
        let reference = |md: MdId| from_fn(move |f| self.write_reference(f, md, slots, depth));
        let operand = |md: &Option<MdId>| {
            let md = *md;
            from_fn(move |f| match md {
                Some(md) => reference(md).fmt(f),
                None => f.write_str("null"),
            })
        };
        match self.md(md) {
            Metadata::String(text) => write!(f, "!\"{}\"", Escaped(text)),
            Metadata::Value(value) => self.show_typed(*value).fmt(f),
            Metadata::Tuple(operands) => write!(f, "!{{{}}}", joined(operands.iter().map(operand), ", ")),
            Metadata::Expression(elements) => Expression(elements).fmt(f),
            Metadata::ArgList(values) => {
                write!(f, "!DIArgList({})", joined(values.iter().map(|&value| self.show_typed(value)), ", "))
            }
            Metadata::Location(at) => write!(
                f,
                "!DILocation(line: {}{}, scope: {}{}{}{}{})",
                at.line,
                optional(", column: ", (at.column != 0).then_some(at.column), ""),
                reference(at.scope),
                optional(", inlinedAt: ", at.inlined_at.map(reference), ""),
                if at.is_implicit_code { ", isImplicitCode: true" } else { "" },
                optional(", atomGroup: ", (at.atom_group != 0).then_some(at.atom_group), ""),
                optional(", atomRank: ", (at.atom_rank != 0).then_some(at.atom_rank), ""),
            ),
            Metadata::Debug(node) => {
                let fields = node.fields.iter().map(|(name, field)| {
                    from_fn(move |f| match field {
                        DiField::Null => write!(f, "{name}: null"),
                        DiField::Int(value) => write!(f, "{name}: {value}"),
                        DiField::String(text) => write!(f, "{name}: \"{}\"", Escaped(text)),
                        DiField::Words(words) => write!(f, "{name}: {words}"),
                        DiField::Node(node) => write!(f, "{name}: {}", reference(*node)),
                        DiField::List(nodes) => write!(f, "{name}: {{{}}}", joined(nodes.iter().map(operand), ", ")),
                    })
                });
                write!(f, "!{}({})", node.kind.name(), joined(fields, ", "))
            }
        }
    }
}

impl Printer<'_> {
    pub(super) fn attachments(&self, f: &mut Formatter<'_>, attachments: &Attachments, separator: &str) -> fmt::Result {
        attachments.0.iter().try_for_each(|&(kind, node)| {
            write!(
                f,
                "{separator}!{} {}",
                identifier(self.module.kind_name(kind)),
                self.module.show_md(node, &self.slots)
            )
        })
    }
}
