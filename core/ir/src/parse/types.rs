//! Parses types and their definitions.

use super::lexer::Token;
use super::{MAX_NESTING, Parser, Source, fail, too_deep};
use crate::{FloatKind, Module, Name, Type, TypeId};
use support::{Error, Result, Span};

const MAX_INT_BITS: u32 = 1 << 23;
const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

impl Module {
    /// Looks no further than a limit. A longer cycle only leaves its types without a size.
    fn holds_itself(&self, named: TypeId) -> bool {
        let (mut pending, mut steps) = (vec![named], 0);
        while let Some(ty) = pending.pop() {
            if ty == named && steps > 0 {
                return true;
            }
            steps += 1;
            match self.ty(ty) {
                _ if steps > MAX_NESTING => return false,
                Type::Array { element, .. } => pending.push(*element),
                Type::Struct { fields, .. } => pending.extend(fields.iter().take(MAX_NESTING as usize)),
                _ => {}
            }
        }
        false
    }
}

impl Parser<'_> {
    /// `%name = type ...`, after the `=`.
    pub(super) fn type_definition(&mut self, name: Name, span: Span) -> Result<()> {
        self.expect_word("type")?;
        if self.module.types.by_name.contains_key(&name) && !self.undefined_types.contains_key(&name) {
            return fail(span, format!("redefinition of type '%{name}'"));
        }
        let is_packed = self.token == Token::Punct(b'<') && self.peek_next() == Token::Punct(b'{');
        if !is_packed && !matches!(self.token, Token::Punct(b'{') | Token::Word("opaque")) {
            let ty = self.ty()?;
            // A chain of aliases would nest types without limit.
            if self.type_depth(ty) > MAX_NESTING / 2 {
                return too_deep(span);
            }
            return match self.module.types.by_name.insert(name, ty) {
                Some(_) => fail(span, "only a struct type can be used before its definition"),
                None => Ok(()),
            };
        }
        let id = self.named_type(name.clone(), span)?;
        self.undefined_types.swap_remove(&name);
        if !self.eat_word("opaque") {
            self.eat(b'<');
            self.module.types.table[id] = self.struct_body(is_packed)?;
        }
        if self.module.holds_itself(id) { fail(span, format!("the struct '%{name}' contains itself")) } else { Ok(()) }
    }

    /// How deep the printed form of a type nests, or more than the limit if it is too large to print.
    fn type_depth(&self, ty: TypeId) -> u32 {
        let (mut deepest, mut budget, mut stack) = (0, 10_000, vec![(ty, 0)]);
        while let Some((ty, depth)) = stack.pop() {
            budget -= 1;
            if budget == 0 {
                return u32::MAX;
            }
            deepest = deepest.max(depth);
            let (one, many) = match self.module.ty(ty) {
                _ if self.module.types.names[ty] != Name::None => (None, &[][..]),
                Type::Array { element, .. } | Type::Vector { element, .. } => (Some(element), &[][..]),
                Type::Struct { fields: types, .. } | Type::Target { types, .. } => (None, &types[..]),
                Type::Function { result, params, .. } => (Some(result), &params[..]),
                _ => (None, &[][..]),
            };
            stack.extend(one.into_iter().chain(many).map(|&member| (member, depth + 1)));
        }
        deepest
    }

    fn named_type(&mut self, name: Name, span: Span) -> Result<TypeId> {
        let types = &mut self.module.types;
        if let Some(&known) = types.by_name.get(&name) {
            return Ok(known);
        }
        if self.source != Source::Module {
            return fail(span, format!("use of undefined type '%{name}'"));
        }
        let id = types.table.push(Type::Opaque);
        types.names[id] = name.clone();
        types.by_name.insert(name.clone(), id);
        self.undefined_types.insert(name, span);
        Ok(id)
    }

    fn struct_body(&mut self, packed: bool) -> Result<Type> {
        self.expect(b'{')?;
        let fields = self.list(b'}', Self::member_type)?.into();
        if packed {
            self.expect(b'>')?;
        }
        Ok(Type::Struct { fields, packed })
    }

    /// A type that can be in memory.
    pub(super) fn member_type(&mut self) -> Result<TypeId> {
        let start = self.span;
        let ty = self.ty()?;
        match self.module.ty(ty) {
            Type::Label | Type::Metadata | Type::Token | Type::Function { .. } => {
                fail(start, "this type cannot be held in memory")
            }
            _ => Ok(ty),
        }
    }

    /// Any type but `void`.
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let start = self.span;
        let ty = self.result_type()?;
        if *self.module.ty(ty) == Type::Void {
            fail(start, "void type only allowed for function results")
        } else {
            Ok(ty)
        }
    }

    pub(super) fn result_type(&mut self) -> Result<TypeId> {
        self.nested(|parser| {
            let mut ty = parser.base_type()?;
            loop {
                let is_function = matches!(parser.module.ty(ty), Type::Function { .. });
                let derived = match parser.token {
                    Token::Punct(b'(') if !is_function => parser.signature(ty)?,
                    // The old spelling of a pointer: `i8 addrspace(1)*`.
                    Token::Punct(b'*') | Token::Word("addrspace") => {
                        let space = parser.address_space()?.unwrap_or(0);
                        parser.expect(b'*')?;
                        Type::Ptr(space)
                    }
                    _ => return Ok(ty),
                };
                ty = parser.module.intern_type(derived);
            }
        })
    }

    fn signature(&mut self, result: TypeId) -> Result<Type> {
        self.expect(b'(')?;
        let mut variadic = false;
        let params = self.list(b')', |parser| {
            if variadic {
                return parser.expected("')'");
            }
            variadic = parser.eat_token(Token::Ellipsis);
            if variadic { Ok(None) } else { parser.ty().map(Some) }
        })?;
        Ok(Type::Function { result, params: params.into_iter().flatten().collect(), variadic })
    }

    fn base_type(&mut self) -> Result<TypeId> {
        let (token, span) = (self.token, self.span);
        if token == Token::Punct(b'{') {
            let ty = self.struct_body(false)?;
            return Ok(self.module.intern_type(ty));
        }
        self.advance();
        let ty = match token {
            Token::Local(name) => return self.named_type(name.name(), span),
            Token::Word("void") => Type::Void,
            Token::Word("label") => Type::Label,
            Token::Word("metadata") => Type::Metadata,
            Token::Word("token") => Type::Token,
            Token::Word("ptr") => Type::Ptr(self.address_space()?.unwrap_or(0)),
            Token::Word("target") => self.in_parens(Self::target_type)?,
            Token::Word(word) => match word.strip_prefix('i').map(str::parse) {
                Some(Ok(bits @ 1..=MAX_INT_BITS)) => Type::Int(bits),
                _ => match FloatKind::ALL.into_iter().find(|kind| kind.name() == word) {
                    Some(kind) => Type::Float(kind),
                    None => return fail(span, "expected a type"),
                },
            },
            Token::Punct(b'<') if self.token == Token::Punct(b'{') => self.struct_body(true)?,
            Token::Punct(b'<') => self.vector_type(span)?,
            Token::Punct(b'[') => {
                let len = self.integer()?;
                self.expect_word("x")?;
                let element = self.member_type()?;
                self.expect(b']')?;
                Type::Array { len, element }
            }
            _ => return fail(span, "expected a type"),
        };
        Ok(self.module.intern_type(ty))
    }

    fn vector_type(&mut self, start: Span) -> Result<Type> {
        if self.token == Token::Word("vscale") {
            return Err(Error::unsupported("scalable vectors").at(start));
        }
        let len = self.integer()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(b'>')?;
        if len == 0 || !matches!(self.module.ty(element), Type::Int(_) | Type::Float(_) | Type::Ptr(_)) {
            return fail(self.since(start), "a vector holds one or more integers, floats or pointers");
        }
        Ok(Type::Vector { len, element, scalable: false })
    }

    fn target_type(&mut self) -> Result<Type> {
        let (name, mut types, mut ints) = (self.string()?, Vec::new(), Vec::new());
        while self.eat(b',') {
            if ints.is_empty() && !matches!(self.token, Token::Number(_)) {
                types.push(self.result_type()?);
            } else {
                ints.push(self.integer()?);
            }
        }
        Ok(Type::Target { name, types: types.into(), ints: ints.into() })
    }

    /// `addrspace(N)`, if it is there.
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if self.eat_word("addrspace") { self.address_space_number().map(Some) } else { Ok(None) }
    }

    pub(super) fn address_space_number(&mut self) -> Result<u32> {
        self.in_parens(|parser| {
            let layout = &parser.module.layout;
            let space = match parser.token {
                Token::String("A") => Some(layout.alloca_address_space),
                Token::String("G") => Some(layout.globals_address_space),
                Token::String("P") => Some(layout.program_address_space),
                Token::Number(text) => text.parse().ok().filter(|&space| space <= MAX_ADDRESS_SPACE),
                _ => None,
            };
            space.inspect(|_| parser.advance()).map_or_else(|| parser.expected("an address space of 24 bits"), Ok)
        })
    }
}
