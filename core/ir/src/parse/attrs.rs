//! Parses attributes, attribute groups and calling conventions.

use super::lexer::Token;
use super::{Parser, Source, fail};
use crate::{
    Argument, AttrValue, Attrs, CallingConv, Captures, Detail, GlobalKind, KEYWORDS, Keyword, MemoryEffects,
    MemoryKind, ModRef, Module, Places, ValueId, ValueKind,
};
use support::{Error, Result, suggest};

const MAX_ALIGN: u64 = 1 << 32;

impl Module {
    /// Reads attributes from a dialect's tables.
    pub(crate) fn parse_attrs(&mut self, text: &str, place: Places) -> Result<Attrs> {
        let mut parser = Parser::new(self, text, Source::Mir);
        let attrs = parser.attributes_at(place)?;
        parser.expect_token(Token::End, "an attribute")?;
        Ok(attrs)
    }
}

/// What a function's attribute from before `memory(...)` allows.
fn old_memory_attribute(word: &str) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::READ_WRITE);
    Some(match word {
        "readnone" => MemoryEffects::NONE,
        "readonly" => MemoryEffects::everywhere(ModRef::READ),
        "writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        "argmemonly" => only(MemoryKind::Argument),
        "inaccessiblememonly" => only(MemoryKind::Inaccessible),
        "inaccessiblemem_or_argmemonly" => only(MemoryKind::Argument) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}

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
    fn attribute(&mut self, attrs: &mut Attrs, place: Places, in_group: bool) -> Result<bool> {
        let span = self.span;
        if let Token::String(_) = self.token {
            let name = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { Box::default() };
            attrs.insert(&name, AttrValue::String(value));
        } else if place != Places::FUNCTION && self.eat_word("nocapture") {
            attrs.insert("captures", AttrValue::Captures(Captures::NONE));
        } else if let Some(keyword) = self.eat_keyword(Keyword::named) {
            attrs.insert(keyword.name, self.attribute_argument(keyword.argument, in_group)?);
            // A function's alignment is spelt like an attribute.
            if !keyword.places.intersects(place) && keyword.argument != Argument::Align {
                let owners = match place {
                    Places::FUNCTION => "functions",
                    Places::RESULT => "return values",
                    _ => "parameters",
                };
                return fail(span, format!("this attribute does not apply to {owners}"));
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn attributes_at(&mut self, place: Places) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        while self.attribute(&mut attrs, place, false)? {}
        Ok(attrs)
    }

    pub(super) fn param_attributes(&mut self) -> Result<Attrs> {
        self.attributes_at(Places::PARAM)
    }

    pub(super) fn result_attributes(&mut self) -> Result<Attrs> {
        self.attributes_at(Places::RESULT)
    }

    /// Attributes mixed with groups. The groups are added to `owner` at the end of the module.
    pub(super) fn attributes_and_groups(&mut self, owner: ValueId) -> Result<Attrs> {
        self.function_attributes(Some(owner))
    }

    /// Without an owner, this is the inside of a group.
    fn function_attributes(&mut self, owner: Option<ValueId>) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        let mut old_effects = MemoryEffects::ANY;
        loop {
            if let (Token::Group(number), Some(owner)) = (self.token, owner) {
                self.group_uses.push((owner, number));
                self.advance();
            } else if let Some(effects) = self.eat_keyword(old_memory_attribute) {
                old_effects = old_effects & effects;
            } else if !self.attribute(&mut attrs, Places::FUNCTION, owner.is_none())? {
                break;
            }
        }
        if old_effects != MemoryEffects::ANY {
            attrs.insert("memory", AttrValue::Memory(old_effects));
        }
        Ok(attrs)
    }

    /// `attributes #N = { ... }`, after the keyword.
    pub(super) fn group_definition(&mut self) -> Result<()> {
        let (Token::Group(number), span) = (self.token, self.span) else { return self.expected("an attribute group") };
        self.advance();
        self.expect(b'=')?;
        self.expect(b'{')?;
        let attrs = self.function_attributes(None)?;
        if let Token::Word(word) = self.token {
            return Err(suggest::unknown("attribute", word, KEYWORDS.iter().map(|keyword| keyword.name)).at(self.span));
        }
        self.expect_token(Token::Punct(b'}'), "an attribute or '}'")?;
        if attrs.is_empty() {
            return fail(span, "attribute group has no attributes");
        }
        self.groups.insert(number, attrs);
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
                    if let Detail::Call(call) = &mut inst.draft.detail {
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
        const OTHER_TARGETS: &[&str] = &[
            "aarch64_", "arm_", "avr_", "cfguard_", "cheriot_", "graalcc", "hhvm", "intel_", "m68k_", "msp430_",
            "riscv_", "win64cc", "x86_",
        ];
        let span = self.span;
        let numbered = |word: &str| word.strip_prefix("cc")?.parse().ok().map(CallingConv);
        let conv = match self.eat_word("cc") {
            true => CallingConv(self.integer()?),
            false => {
                self.eat_keyword(|word| CallingConv::from_name(word).or_else(|| numbered(word))).unwrap_or_default()
            }
        };
        let is_named_for_other =
            |word: &str| !matches!(word, "x86_fp80") && OTHER_TARGETS.iter().any(|it| word.starts_with(it));
        if conv.is_foreign() || matches!(self.token, Token::Word(word) if is_named_for_other(word)) {
            return Err(Error::unsupported("the calling conventions of other targets").at(span));
        }
        Ok(conv)
    }
}
