//! Parses values and constants, and folds constants as LLVM does when it makes them.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Forward, Parser, Source, fail};
use crate::{
    Constant, Flags, FloatKind, GlobalId, Name, Op, Type, TypeId, Value, ValueId, ValueKind, sign_extend,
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
            Forward { id: module.values.push(Value { ty, name: Name::None, kind }), undefined_at: Some(span) }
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
            (Token::Number(text), &Type::Int(bits)) => integer(text, bits),
            (Token::Number(text), &Type::Float(kind)) => float(text, kind),
            (Token::Word("true"), Type::Int(1)) => Some(Constant::Int(-1)),
            (Token::Word("false"), Type::Int(1)) => Some(Constant::Int(0)),
            (Token::Word("null"), Type::Ptr(_)) => Some(Constant::Null),
            (Token::Word("none"), Type::Token) => Some(Constant::None),
            (Token::Word("undef"), _) => Some(Constant::Undef),
            (Token::Word("poison"), _) => Some(Constant::Poison),
            (Token::Word("zeroinitializer"), _) => return Ok(self.zero(ty)),
            (Token::Word("c"), &Type::Array { len, element }) if self.module.int_bits(element) == Some(8) => {
                let Token::String(text) = self.token else { return self.expected("a string") };
                self.advance();
                Some(unescape_bytes(text)).filter(|bytes| bytes.len() as u64 == len).map(byte_array)
            }
            (Token::Word("splat"), &Type::Vector { element, .. }) => {
                let lane = self.in_parens(Self::typed_constant)?;
                self.with_type(lane, element, self.since(span))?;
                Some(self.aggregate(ty, vec![lane]))
            }
            (Token::Punct(open @ (b'[' | b'{' | b'<')), _) => self.members(open, ty)?,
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

    fn zero(&mut self, ty: TypeId) -> ValueId {
        let zero = match self.module.ty(ty) {
            Type::Int(_) => Constant::Int(0),
            Type::Float(kind) if kind.bits() <= 64 => Constant::Float(0),
            Type::Ptr(_) => Constant::Null,
            Type::Token => Constant::None,
            _ => Constant::Zero,
        };
        self.module.constant(ty, zero)
    }

    /// The members of an aggregate, after its opening bracket. `None` if they do not suit `ty`.
    fn members(&mut self, open: u8, ty: TypeId) -> Result<Option<Constant>> {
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
        Ok((suits && members.len() as u64 == len).then(|| self.aggregate(ty, members)))
    }

    /// The one form that LLVM gives to an aggregate with these members.
    fn aggregate(&self, ty: TypeId, members: Vec<ValueId>) -> Constant {
        let module = &*self.module;
        let all_are = |constant: Constant| members.iter().all(|&member| module.as_constant(member) == Some(&constant));
        let bytes =
            || members.iter().map(|&member| module.as_uint(member).map(|byte| byte as u8)).collect::<Option<_>>();
        match module.ty(ty) {
            _ if members.iter().all(|&member| module.is_zero(member)) => Constant::Zero,
            _ if all_are(Constant::Poison) => Constant::Poison,
            _ if all_are(Constant::Undef) => Constant::Undef,
            Type::Vector { .. } if members.iter().all(|&member| member == members[0]) => Constant::Splat(members[0]),
            Type::Array { element, .. } if module.int_bits(*element) == Some(8) => {
                bytes().map_or_else(|| Constant::Aggregate(members[..].into()), byte_array)
            }
            _ => Constant::Aggregate(members.into()),
        }
    }

    fn block_address(&mut self, ty: TypeId) -> Result<Constant> {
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

    fn constant_expression(&mut self, op: Op, start: Span) -> Result<ValueId> {
        use Op::*;
        let is_cast = matches!(op, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast);
        if !is_cast && !matches!(op, Add | Sub | Xor | GetElementPtr | ExtractElement | InsertElement | ShuffleVector) {
            return fail(start, format!("{} constant expressions are no longer supported", op.name()));
        }
        let flags = self.flags();
        if self.eat_word("inrange") {
            self.raw_in_parens()?;
        }
        self.expect(b'(')?;
        if is_cast {
            let operand = self.typed_constant()?;
            self.expect_word("to")?;
            let ty = self.ty()?;
            self.expect(b')')?;
            self.check_cast(op, operand, ty, start)?;
            return Ok(self.fold(op, flags, vec![operand], None, ty));
        }
        let mut source = None;
        if op == GetElementPtr {
            source = Some(self.ty()?);
            self.expect(b',')?;
        }
        let operands = self.list(b')', Self::typed_constant)?;
        let ty = self.result_of(op, &operands, source, start)?;
        Ok(self.fold(op, flags, operands, source, ty))
    }

    fn fold(&mut self, op: Op, flags: Flags, operands: Vec<ValueId>, source: Option<TypeId>, ty: TypeId) -> ValueId {
        let module = &*self.module;
        let (first, rest) = (operands[0], &operands[1..]);
        let keeps_type = module.value_type(first) == ty;
        let int = |int: i128| Constant::Int(sign_extend(int, module.int_bits(ty).unwrap_or(128)));
        let folded = match (op, module.as_constant(first), rest.first().and_then(|&second| module.as_int(second))) {
            (Op::BitCast, ..) if keeps_type => return first,
            (Op::GetElementPtr, ..)
                if keeps_type && rest.iter().all(|&at| module.is_zero(at) || module.is_undef(at)) =>
            {
                return first;
            }
            (_, Some(unknown @ (Constant::Undef | Constant::Poison)), _) if op.is_cast() || op == Op::GetElementPtr => {
                unknown.clone()
            }
            _ if op.is_cast() && op != Op::AddrSpaceCast && module.is_zero(first) => return self.zero(ty),
            (Op::Trunc, Some(Constant::Int(a)), _) => int(*a),
            (Op::Add, Some(Constant::Int(a)), Some(b)) => int(a.wrapping_add(b)),
            (Op::Sub, Some(Constant::Int(a)), Some(b)) => int(a.wrapping_sub(b)),
            (Op::Xor, Some(Constant::Int(a)), Some(b)) => int(a ^ b),
            (Op::Add | Op::Sub | Op::Xor, _, Some(0)) => return first,
            (Op::BitCast, Some(Constant::Float(bits)), _) if module.int_bits(ty).is_some() => int((*bits).into()),
            _ => match (op, module.ty(ty), module.as_uint(first)) {
                (Op::BitCast, Type::Float(kind), Some(bits)) if kind.bits() <= 64 => Constant::Float(bits),
                _ => Constant::Expr { op, flags, operands: operands.into(), source },
            },
        };
        self.module.constant(ty, folded)
    }
}

fn byte_array(bytes: Vec<u8>) -> Constant {
    if bytes.iter().all(|&byte| byte == 0) { Constant::Zero } else { Constant::Bytes(bytes.into()) }
}

/// An integer that is too large for its type loses its high bits.
fn integer(text: &str, bits: u32) -> Option<Constant> {
    let (digits, radix) = match text.get(..3) {
        Some("u0x" | "s0x") => (&text[3..], 16),
        _ => (text.strip_prefix('-').unwrap_or(text), 10),
    };
    let (mut value, mut fits) = (0i128, true);
    for digit in digits.chars() {
        let digit = i128::from(digit.to_digit(radix)?);
        fits &= value.checked_mul(radix.into()).and_then(|value| value.checked_add(digit)).is_some();
        value = value.wrapping_mul(radix.into()).wrapping_add(digit);
    }
    match text.as_bytes().first() {
        _ if digits.is_empty() => return None,
        _ if bits > 128 && !fits => return Some(Constant::Wide(text.into())),
        Some(b'-') => value = value.wrapping_neg(),
        Some(b's') if value != 0 => value = sign_extend(value, 128 - value.leading_zeros()),
        _ => {}
    }
    Some(Constant::Int(sign_extend(value, bits)))
}

fn float(text: &str, kind: FloatKind) -> Option<Constant> {
    let Some(hex) = text.strip_prefix("0x") else {
        let double = text.parse::<f64>().ok().filter(|_| text.contains('.'))?;
        return kind.narrow_exactly(double.to_bits()).map(Constant::Float);
    };
    match (hex.split_at_checked(1)?, kind) {
        (("H", digits), FloatKind::Half) | (("R", digits), FloatKind::BFloat) => {
            u16::from_str_radix(digits, 16).ok().map(|bits| Constant::Float(bits.into()))
        }
        (("K", digits), FloatKind::X86Fp80)
        | (("L", digits), FloatKind::Fp128)
        | (("M", digits), FloatKind::PpcFp128) => u128::from_str_radix(digits, 16)
            .ok()
            .map(|_| Constant::Wide(format!("0x{}", hex.to_ascii_uppercase()).into())),
        _ => kind.narrow_exactly(u64::from_str_radix(hex, 16).ok()?).map(Constant::Float),
    }
}
