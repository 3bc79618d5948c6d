//! Parses what follows the keyword of an attribute.

use support::{Error, Result};

use super::lexer::{Ident, Token};
use super::{Parser, fail};
use crate::{
    AllocKind, Argument, AttrValue, CaptureParts, Captures, FpClass, IntRange, MemoryEffects, MemoryKind, ModRef,
    sign_extend,
};

impl Parser<'_> {
    pub(super) fn attribute_argument(&mut self, argument: Argument, in_group: bool) -> Result<AttrValue> {
        let inside: fn(&mut Self) -> Result<AttrValue> = match argument {
            Argument::None => return Ok(AttrValue::Flag),
            Argument::UnwindTable if self.token != Token::Punct(b'(') => return Ok(AttrValue::Flag),
            Argument::Align | Argument::StackAlign if in_group => {
                self.expect(b'=')?;
                return self.alignment().map(AttrValue::Int);
            }
            Argument::Align => return self.alignment().map(AttrValue::Int),
            Argument::StackAlign => |parser| parser.alignment().map(AttrValue::Int),
            Argument::Type => |parser| parser.ty().map(AttrValue::Type),
            Argument::Bytes => Self::dereferenceable_bytes,
            Argument::AllocKind => Self::alloc_kind,
            Argument::AllocSize => Self::alloc_size,
            Argument::Captures => Self::captures,
            Argument::Memory => Self::memory_effects,
            Argument::FpClass => Self::fp_classes,
            Argument::UnwindTable => Self::unwind_table,
            Argument::ScaleRange => Self::scale_range,
            Argument::Range => Self::int_range,
            Argument::Initializes => Self::initialized_ranges,
        };
        self.in_parens(inside)
    }

    fn dereferenceable_bytes(&mut self) -> Result<AttrValue> {
        let span = self.span;
        match self.integer()? {
            0 => fail(span, "dereferenceable bytes must be non-zero"),
            bytes => Ok(AttrValue::Int(bytes)),
        }
    }

    fn alloc_kind(&mut self) -> Result<AttrValue> {
        let span = self.span;
        let mut kind = AllocKind::empty();
        for word in self.string()?.split(',') {
            match AllocKind::all().iter_names().find(|(name, _)| name.to_ascii_lowercase() == word) {
                Some((_, part)) => kind |= part,
                None => return fail(span, format!("unknown allockind {word}")),
            }
        }
        Ok(AttrValue::AllocKind(kind))
    }

    fn alloc_size(&mut self) -> Result<AttrValue> {
        let size = self.integer()?;
        let count = if self.eat(b',') { Some(self.integer()?) } else { None };
        if count == Some(size) {
            return fail(self.span, "'allocsize' indices can't refer to the same parameter");
        }
        Ok(AttrValue::Pair(size, count))
    }

    fn scale_range(&mut self) -> Result<AttrValue> {
        let least = self.integer()?;
        Ok(AttrValue::Pair(least, Some(if self.eat(b',') { self.integer()? } else { least })))
    }

    fn unwind_table(&mut self) -> Result<AttrValue> {
        match self.eat_one_of(&["sync", "async"]) {
            Some("sync") => Ok(AttrValue::Synchronous),
            Some(_) => Ok(AttrValue::Flag),
            None => self.expected("'sync' or 'async'"),
        }
    }

    /// Takes `word:`, with or without a space before the colon.
    fn eat_word_and_colon(&mut self, word: &str) -> bool {
        self.eat_token(Token::Label(Ident::Bare(word)))
            || (self.token == Token::Word(word) && self.peek_next() == Token::Punct(b':') && {
                self.advance();
                self.eat(b':')
            })
    }

    fn memory_effects(&mut self) -> Result<AttrValue> {
        let mut effects = MemoryEffects::NONE;
        let mut has_named_kind = false;
        loop {
            let kind = MemoryKind::ALL.into_iter().find(|kind| self.eat_word_and_colon(kind.word()));
            let Some(bits) = self.eat_keyword(|word| ModRef::WORDS.iter().position(|&known| known == word)) else {
                return self.expected(match kind {
                    Some(_) => "none, read, write or readwrite",
                    None => "a location (argmem, inaccessiblemem, errnomem) or none, read, write or readwrite",
                });
            };
            let access = ModRef::from_bits_retain(bits as u8);
            effects = match kind {
                Some(kind) => effects.with(kind, access),
                None if has_named_kind => return fail(self.span, "default access kind must be specified first"),
                None => MemoryEffects::everywhere(access),
            };
            has_named_kind |= kind.is_some();
            if !self.eat(b',') {
                return Ok(AttrValue::Memory(effects));
            }
        }
    }

    fn captures(&mut self) -> Result<AttrValue> {
        let starts_with_result = self.eat_word_and_colon("ret");
        let (other, has_result) =
            if starts_with_result { (CaptureParts::empty(), true) } else { self.capture_parts()? };
        if !has_result {
            return Ok(AttrValue::Captures(Captures { other, returned: other }));
        }
        match self.capture_parts()? {
            (returned, false) => Ok(AttrValue::Captures(Captures { other, returned })),
            (_, true) => fail(self.span, "duplicate 'ret' location"),
        }
    }

    /// Also takes a `, ret:` after them, and tells whether it did.
    fn capture_parts(&mut self) -> Result<(CaptureParts, bool)> {
        let is_none = self.eat_word("none");
        let mut parts = CaptureParts::empty();
        loop {
            if !is_none {
                match self.eat_keyword(|word| CaptureParts::WORDS.into_iter().find(|known| known.0 == word)) {
                    Some((_, part)) => parts |= part,
                    None => {
                        return self.expected("address, address_is_null, provenance or read_provenance, or only none");
                    }
                }
            }
            if !self.eat(b',') {
                return Ok((parts, false));
            }
            if self.eat_word_and_colon("ret") {
                return Ok((parts, true));
            }
            if is_none {
                return fail(self.span, "cannot use 'none' with other component");
            }
        }
    }

    fn fp_classes(&mut self) -> Result<AttrValue> {
        let span = self.span;
        let mut classes = FpClass::empty();
        if let Token::Number(_) = self.token {
            classes = FpClass::from_bits(self.integer()?).unwrap_or_default();
        } else {
            while let Some((_, more)) =
                self.eat_keyword(|word| FpClass::WORDS.into_iter().find(|known| known.0 == word))
            {
                classes |= more;
            }
        }
        if classes.is_empty() {
            return fail(span, "expected classes such as 'nan inf', or a mask from 1 to 1023");
        }
        Ok(AttrValue::FpClass(classes))
    }

    fn int_range(&mut self) -> Result<AttrValue> {
        let span = self.span;
        let ty = self.ty()?;
        let Some(bits) = self.module.int_bits(ty) else { return fail(span, "the range must have integer type") };
        let lower = self.range_bound(bits)?;
        self.expect(b',')?;
        let upper = self.range_bound(bits)?;
        if lower == upper && lower != 0 {
            return fail(self.span, "the bounds of an empty range must be 0");
        }
        Ok(AttrValue::Range(Box::new(IntRange { bits, lower, upper })))
    }

    fn range_bound(&mut self, bits: u32) -> Result<i128> {
        let span = self.span;
        let value = match self.token {
            Token::Number(text) if bits > 128 && text.parse::<i128>().is_err() => {
                return Err(Error::unsupported("a range attribute with bounds beyond 128 bits").at(span));
            }
            Token::Number(text) if bits == 128 && !text.starts_with('-') => self.integer::<u128>()?.cast_signed(),
            _ => self.integer::<i128>()?,
        };
        let needed = if value < 0 { 129 - value.leading_ones() } else { 128 - value.leading_zeros() };
        if needed > bits {
            return fail(span, format!("this integer is too large for i{bits}"));
        }
        Ok(sign_extend(value, bits))
    }

    fn initialized_ranges(&mut self) -> Result<AttrValue> {
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        loop {
            let span = self.span;
            let (start, end) = self.in_parens(|parser| {
                let start = parser.integer()?;
                parser.expect(b',')?;
                Ok((start, parser.integer()?))
            })?;
            if start >= end || ranges.last().is_some_and(|last| last.1 >= start) {
                return fail(self.since(span), "the ranges of 'initializes' must rise, with gaps between them");
            }
            ranges.push((start, end));
            if !self.eat(b',') {
                return Ok(AttrValue::Initializes(ranges.into()));
            }
        }
    }
}
