//! Parses attributes, attribute groups and calling conventions.

use super::lexer::Token;
use super::{Parser, fail};
use crate::{AttrValue, Attrs, CallingConv, Detail, GlobalKind, ValueId, ValueKind};
use support::Result;

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "allocalign", "allocptr", "alwaysinline", "argmemonly", "builtin", "cold", "convergent", "coro_elide_safe",
    "coro_only_destroy_when_complete", "dead_on_return", "dead_on_unwind", "disable_sanitizer_instrumentation",
    "fn_ret_thunk_extern", "hot", "hybrid_patchable", "immarg", "inaccessiblemem_or_argmemonly", "inaccessiblememonly",
    "inlinehint", "inreg", "jumptable", "minsize", "mustprogress", "naked", "nest", "noalias", "nobuiltin",
    "nocallback", "nocf_check", "nocreateundeforpoison", "nodivergencesource", "noduplicate", "noext", "nofree",
    "noimplicitfloat", "noinline", "nomerge", "nonlazybind", "nonnull", "noprofile", "norecurse", "noredzone",
    "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync", "noundef", "nounwind", "null_pointer_is_valid",
    "optdebug", "optforfuzzing", "optnone", "optsize", "presplitcoroutine", "readnone", "readonly", "returned",
    "returns_twice", "safestack", "sanitize_address", "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory",
    "sanitize_memtag", "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking",
    "sanitize_thread", "sanitize_type", "shadowcallstack", "signext", "skipprofile", "speculatable",
    "speculative_load_hardening", "ssp", "sspreq", "sspstrong", "strictfp", "swiftasync", "swifterror", "swiftself",
    "uwtable", "willreturn", "writable", "writeonly", "zeroext",
];
const WITH_INT: &[&str] = &["alignstack", "dereferenceable", "dereferenceable_or_null"];
const WITH_TYPE: &[&str] = &["byref", "byval", "elementtype", "inalloca", "preallocated", "sret"];
const WITH_ARGUMENTS: &[&str] =
    &["allockind", "allocsize", "captures", "initializes", "memory", "nofpclass", "range", "vscale_range"];

const MAX_ALIGN: u64 = 1 << 32;

impl Parser<'_> {
    /// The number after `align`.
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let span = self.span;
        let align: u64 =
            if self.token == Token::Punct(b'(') { self.in_parens(Self::integer)? } else { self.integer()? };
        if !align.is_power_of_two() || align > MAX_ALIGN {
            return fail(span, "an alignment is a power of two, up to 4294967296");
        }
        Ok(align)
    }

    /// Takes one attribute if there is one.
    fn attribute(&mut self, attrs: &mut Attrs) -> Result<bool> {
        if let Token::String(_) = self.token {
            let name = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { Box::default() };
            attrs.insert(&name, AttrValue::String(value));
        } else if self.eat_word("align") {
            self.eat(b'=');
            attrs.insert("align", AttrValue::Int(self.alignment()?));
        } else if let Some(name) = self.eat_one_of(WITH_INT) {
            let value = if self.eat(b'=') { self.integer()? } else { self.in_parens(Self::integer)? };
            attrs.insert(name, AttrValue::Int(value));
        } else if let Some(name) = self.eat_one_of(WITH_TYPE) {
            attrs.insert(name, AttrValue::Type(self.in_parens(Self::ty)?));
        } else if let Some(name) = self.eat_one_of(WITH_ARGUMENTS) {
            attrs.insert(name, AttrValue::Arguments(self.raw_in_parens()?.into()));
        } else if self.eat_word("nocapture") {
            attrs.insert("captures", AttrValue::Arguments("none".into()));
        } else if let Some(name) = self.eat_keyword(|word| FLAGS.binary_search(&word).ok().map(|_| word)) {
            let has_kind = name == "uwtable" && self.token == Token::Punct(b'(');
            attrs.insert(
                name,
                if has_kind { AttrValue::Arguments(self.raw_in_parens()?.into()) } else { AttrValue::Flag },
            );
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn attributes(&mut self) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        while self.attribute(&mut attrs)? {}
        Ok(attrs)
    }

    /// Attributes mixed with groups. The groups are added to `owner` at the end of the module.
    pub(super) fn attributes_and_groups(&mut self, owner: ValueId) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        loop {
            if let Token::Group(number) = self.token {
                self.group_uses.push((owner, number));
                self.advance();
            } else if !self.attribute(&mut attrs)? {
                return Ok(attrs);
            }
        }
    }

    /// `attributes #N = { ... }`, after the keyword.
    pub(super) fn group_definition(&mut self) -> Result<()> {
        let (Token::Group(number), span) = (self.token, self.span) else { return self.expected("an attribute group") };
        self.advance();
        self.expect(b'=')?;
        self.expect(b'{')?;
        let attrs = self.attributes()?;
        self.expect_token(Token::Punct(b'}'), "an attribute or '}'")?;
        if attrs.is_empty() {
            return fail(span, "attribute group has no attributes");
        }
        self.groups.entry(number).or_default().merge(&attrs);
        Ok(())
    }

    /// Like LLVM, this takes a group that is never defined to be empty.
    pub(super) fn apply_groups(&mut self) {
        let module = &mut *self.module;
        for (owner, number) in &self.group_uses {
            let Some(group) = self.groups.get(number) else { continue };
            match &mut module.values[*owner].kind {
                ValueKind::Global(global) => match &mut module.globals[*global].kind {
                    GlobalKind::Function(function) => function.attrs.merge(group),
                    GlobalKind::Variable(variable) => variable.attrs.merge(group),
                    _ => {}
                },
                ValueKind::Instruction(inst) => {
                    if let Detail::Call(call) = &mut inst.detail {
                        call.attrs.merge(group);
                    }
                }
                _ => {}
            }
        }
        // A function's alignment is spelt like an attribute, but is none.
        for global in module.globals.values_mut() {
            if let GlobalKind::Function(function) = &mut global.kind {
                global.align = function.attrs.int("align").or(global.align);
                function.attrs.remove("align");
            }
        }
    }

    pub(super) fn calling_conv(&mut self) -> Result<CallingConv> {
        if self.eat_word("cc") {
            return self.integer().map(CallingConv);
        }
        let numbered = |word: &str| word.strip_prefix("cc")?.parse().ok().map(CallingConv);
        Ok(self.eat_keyword(|word| CallingConv::from_name(word).or_else(|| numbered(word))).unwrap_or_default())
    }
}
