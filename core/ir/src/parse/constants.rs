//! Parses values and constants, and folds constants as LLVM does when it makes them.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Forward, Parser, Source, fail};
use crate::{
    Constant, Detail, Draft, Float, FloatKind, GlobalId, Int, Name, Op, Type, TypeId, ValueId, ValueKind,
    unescape_bytes,
};
use support::{Error, Result, Span};

impl Parser<'_> {
    pub(super) fn typed_value(&mut self) -> Result<ValueId> {
        let ty = self.ty()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: TypeId) -> Result<ValueId> {
        let (Token::Local(name), span) = (self.token, self.span) else { return self.constant(ty) };
        self.advance();
        let value = self.local_value(name.name(), ty, span)?;
        self.with_type(value, ty, span)
    }

    pub(super) fn typed_constant(&mut self) -> Result<ValueId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// What an alias stands for. An expression comes without its type.
    pub(super) fn aliasee(&mut self) -> Result<ValueId> {
        let start = self.span;
        match self.eat_keyword(Op::from_name) {
            Some(op) => self.constant_expression(op, start),
            None => self.typed_constant(),
        }
    }

    pub(super) fn with_type(&self, value: ValueId, ty: TypeId, span: Span) -> Result<ValueId> {
        let actual = self.module.value_type(value);
        if actual == ty {
            return Ok(value);
        }
        let (actual, ty) = (self.module.show_type(actual), self.module.show_type(ty));
        fail(span, format!("this has type '{actual}' but '{ty}' is expected"))
    }

    /// The value of `@name`, which is taken to have type `ty` if it is not defined yet.
    pub(super) fn global_value(&mut self, name: Name, ty: TypeId, span: Span) -> Result<ValueId> {
        let module = &mut *self.module;
        if self.source != Source::Module {
            let global = match &name {
                Name::Number(number) => module.global_numbered(*number),
                _ => module.global_named(name.text().unwrap_or_default()),
            };
            return global.map_or_else(
                || fail(span, format!("use of undefined value '@{name}'")),
                |id| Ok(module.global(id).value),
            );
        }
        let forward = self.pending_globals.entry(name).or_insert_with(|| {
            let kind = ValueKind::Global(GlobalId::reserved_value());
            Forward { id: module.add_value(ty, kind), undefined_at: Some(span) }
        });
        Ok(forward.id)
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Result<ValueId> {
        let start = self.span;
        let value = self.nested(|parser| parser.unchecked_constant(ty))?;
        self.with_type(value, ty, self.since(start))
    }

    fn unchecked_constant(&mut self, ty: TypeId) -> Result<ValueId> {
        let (token, span) = (self.token, self.span);
        if let Some(op) = self.eat_keyword(Op::from_name) {
            return self.constant_expression(op, span);
        }
        self.advance();
        let constant = match (token, self.module.ty(ty)) {
            (_, Type::Label | Type::Metadata | Type::Function { .. }) => None,
            (Token::Global(name), Type::Ptr(_)) => return self.global_value(name.name(), ty, span),
            (Token::Number(text), &Type::Int(bits)) => integer(text, bits).map(Constant::Int),
            (Token::Number(text), &Type::Float(kind)) => {
                float(text, kind).map(|bits| Constant::Float(Float { kind, bits }))
            }
            (Token::Word("true"), Type::Int(1)) => Some(Constant::Int(Int::one(1))),
            (Token::Word("false"), Type::Int(1)) => Some(Constant::Int(Int::zero(1))),
            (Token::Word("null"), Type::Ptr(_)) => Some(Constant::Null),
            (Token::Word("none"), Type::Token) => Some(Constant::None),
            (Token::Word("undef"), _) => Some(Constant::Undef),
            (Token::Word("poison"), _) => Some(Constant::Poison),
            (Token::Word("zeroinitializer"), _) => return Ok(self.module.zero(ty)),
            (Token::Word("c"), Type::Array { element: TypeId::I8, .. }) => {
                let Token::String(text) = self.token else { return self.expected("a string") };
                self.advance();
                return Ok(self.module.byte_array(&unescape_bytes(text)));
            }
            (Token::Word("splat"), &Type::Vector { element, .. }) => {
                let lane = self.in_parens(Self::typed_constant)?;
                self.with_type(lane, element, self.since(span))?;
                return Ok(self.module.splat(ty, lane));
            }
            (Token::Punct(open @ (b'[' | b'{' | b'<')), _) => match self.members(open, ty)? {
                Some(members) if members.is_empty() && open == b'[' => Some(Constant::Poison),
                Some(members) => return Ok(self.module.aggregate(ty, &members)),
                None => None,
            },
            (Token::Word("blockaddress"), Type::Ptr(_)) => Some(self.in_parens(|parser| parser.block_address(ty))?),
            (Token::Word("dso_local_equivalent"), Type::Ptr(_)) => {
                Some(Constant::DsoLocalEquivalent(self.constant(ty)?))
            }
            (Token::Word("no_cfi"), Type::Ptr(_)) => Some(Constant::NoCfi(self.constant(ty)?)),
            (Token::Word("ptrauth"), _) => return Err(Error::unsupported("ptrauth constants").at(span)),
            _ => None,
        };
        match constant {
            Some(constant) => Ok(self.module.constant(ty, constant)),
            None => fail(self.since(span), format!("expected a constant of type '{}'", self.module.show_type(ty))),
        }
    }

    /// The members of an aggregate, after its opening bracket. `None` if they do not suit `ty`.
    fn members(&mut self, open: u8, ty: TypeId) -> Result<Option<Vec<ValueId>>> {
        let packed = open == b'<' && self.eat(b'{');
        // Each closing bracket stands two places after its partner in ASCII.
        let members = self.list(if packed { b'}' } else { open + 2 }, Self::typed_constant)?;
        if packed {
            self.expect(b'>')?;
        }
        let module = &*self.module;
        let len = match (open, module.ty(ty)) {
            (b'[', Type::Array { len, .. }) => *len,
            (b'<', Type::Vector { len, .. }) if !packed => u64::from(*len),
            (b'{' | b'<', Type::Struct { fields, packed: wanted }) if packed == *wanted => fields.len() as u64,
            _ => return Ok(None),
        };
        let suits = (0..)
            .zip(&members)
            .all(|(index, &member)| module.member_type(ty, index) == Some(module.value_type(member)));
        Ok((suits && members.len() as u64 == len).then_some(members))
    }

    pub(super) fn block_address(&mut self, ty: TypeId) -> Result<Constant> {
        let (Token::Global(name), span) = (self.token, self.span) else { return self.expected("a function") };
        let function = self.global_value(name.name(), ty, span)?;
        self.advance();
        self.expect(b',')?;
        let (Token::Local(name), span) = (self.token, self.span) else { return self.expected("a block") };
        self.advance();
        if self.source == Source::Module {
            return Ok(Constant::BlockAddress { function, block: self.block_of(function, name.name(), span) });
        }
        let owner = self.module.as_global(function).and_then(|global| self.module.function(global));
        match owner.and_then(|owner| owner.block(&name.name())) {
            Some(block) => Ok(Constant::BlockAddress { function, block }),
            None => fail(span, "the function has no such block"),
        }
    }

    fn bounds(&mut self) -> Result<(i32, i32)> {
        let (span, start) = (self.span, self.integer()?);
        self.expect(b',')?;
        let end = self.integer()?;
        if start < end { Ok((start, end)) } else { fail(self.since(span), "expected end to be larger than start") }
    }

    fn constant_expression(&mut self, op: Op, start: Span) -> Result<ValueId> {
        if !op.can_be_expression() && op != Op::ShuffleVector {
            return fail(start, format!("{} constant expressions are no longer supported", op.name()));
        }
        let flags = self.flags();
        let has_bounds = op == Op::GetElementPtr && self.eat_word("inrange");
        let bounds = if has_bounds { Some(self.in_parens(Self::bounds)?) } else { None };
        self.expect(b'(')?;
        if op.is_cast() {
            let operand = self.typed_constant()?;
            self.expect_word("to")?;
            let ty = self.ty()?;
            self.expect(b')')?;
            self.finish_draft(&mut Draft::new(op, ty, &[operand]), start)?;
            return Ok(self.module.constant_cast(op, operand, ty));
        }
        let mut source = None;
        if op == Op::GetElementPtr {
            source = Some(self.ty()?);
            self.expect(b',')?;
        }
        let operands = self.list(b')', Self::typed_constant)?;
        let ty = self.result_of(op, &operands);
        let mut draft = Draft::new(op, ty, &operands).flagged(flags).with(source.map_or(Detail::None, Detail::Source));
        self.finish_draft(&mut draft, start)?;
        if bounds.is_some() && !self.module.is_undef(operands[0]) {
            return Ok(self
                .module
                .constant(ty, Constant::Expr { op, flags, operands: operands.into(), source, bounds }));
        }
        match self.module.fold(&draft) {
            Some(constant) => Ok(constant),
            None => Err(Error::unsupported("a shufflevector of this many lanes in a constant").at(start)),
        }
    }
}

/// An integer that is too large for its type loses its high bits.
fn integer(text: &str, bits: u32) -> Option<Int> {
    if let Some(digits) = text.strip_prefix("s0x") {
        // Its highest set bit is its sign.
        let whole = Int::parse(4 * digits.len() as u32, digits, 16)?;
        return Some(whole.trunc(whole.active_bits().max(1)).sext(bits));
    }
    match (text.strip_prefix("u0x"), text.strip_prefix('-')) {
        (Some(digits), _) => Int::parse(bits, digits, 16),
        (_, Some(digits)) => Some(-Int::parse(bits, digits, 10)?),
        _ => Int::parse(bits, text, 10),
    }
}

fn float(text: &str, kind: FloatKind) -> Option<u128> {
    let Some(hex) = text.strip_prefix("0x") else {
        let double = text.parse::<f64>().ok().filter(|_| text.contains('.'))?;
        return kind.narrow_exactly(double.to_bits()).map(u128::from);
    };
    match (hex.split_at_checked(1)?, kind) {
        (("H", digits), FloatKind::Half) | (("R", digits), FloatKind::BFloat) => {
            u16::from_str_radix(digits, 16).ok().map(u128::from)
        }
        (("K", digits), FloatKind::X86Fp80) => u128::from_str_radix(digits, 16).ok().filter(|bits| bits >> 80 == 0),
        // The low half is written first.
        (("L", digits), FloatKind::Fp128) | (("M", digits), FloatKind::PpcFp128) => {
            Some(u128::from_str_radix(digits, 16).ok()?.rotate_left(64))
        }
        _ => kind.narrow_exactly(u64::from_str_radix(hex, 16).ok()?).map(u128::from),
    }
}
