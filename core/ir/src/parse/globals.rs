//! Parses what stands at the top level of a module: variables, aliases, function headers and module properties.

use super::body::Body;
use super::lexer::Token;
use super::{Parser, fail, numbered};
use crate::{
    Attachments, Attrs, DataLayout, Escaped, Function, Global, GlobalId, GlobalKind, Linkage, Name, Param, Type,
    TypeId, UnnamedAddr, ValueId, ValueKind, Variable, Visibility,
};
use support::{Arrange, Error, Result, Span};

/// What stands before the type of a global.
#[derive(Default)]
struct Prefix {
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: Option<Box<str>>,
}

impl Parser<'_> {
    pub(super) fn top_level_entity(&mut self) -> Result<()> {
        let (token, span) = (self.token, self.span);
        if let Token::MdNumber(_) = token {
            return self.node_definition();
        }
        self.advance();
        if matches!(token, Token::Local(_) | Token::Global(_) | Token::Comdat(_) | Token::MdName(_)) {
            self.expect(b'=')?;
        }
        match token {
            Token::Local(name) => self.type_definition(name.name(), span),
            Token::Global(name) => self.variable_or_alias(name.name(), span),
            Token::Comdat(name) => self.comdat_definition(name.name(), span),
            Token::MdName(name) => self.named_metadata(name, span),
            Token::Word("declare") => self.function(false),
            Token::Word("define") => self.function(true),
            Token::Word("attributes") => self.group_definition(),
            Token::Word("target" | "source_filename") => {
                let help = "the target and the source's name must stand before all else";
                Err(Error::input("expected top-level entity").with_help(help).at(span))
            }
            Token::Word("module") => {
                self.expect_word("asm")?;
                let line = self.string()?;
                self.module.inline_asm.push_str(&line);
                if !line.ends_with('\n') && !self.module.inline_asm.is_empty() {
                    self.module.inline_asm.push('\n');
                }
                Ok(())
            }
            Token::Word("uselistorder") => self.use_order(span),
            Token::Word("uselistorder_bb") => self.block_use_order(span),
            Token::Punct(b'^') => Err(Error::unsupported("module summaries").at(span)),
            _ => fail(span, "expected top-level entity"),
        }
    }

    /// Takes one of the lines that can only start a module.
    pub(super) fn target_property(&mut self) -> Result<bool> {
        if self.eat_word("source_filename") {
            self.expect(b'=')?;
            self.module.source_filename = Some(self.string()?.into());
            return Ok(true);
        }
        if !self.eat_word("target") {
            return Ok(false);
        }
        let Some(property) = self.eat_one_of(&["triple", "datalayout"]) else {
            return self.expected("'triple' or 'datalayout'");
        };
        self.expect(b'=')?;
        let text = self.string()?;
        if property == "triple" {
            self.module.triple = text.into();
        } else if self.module.dialect().is_none() {
            // llc puts its target's layout in place of this one before it looks at it.
            self.module.layout = DataLayout::parse(&text).unwrap_or_default();
        }
        Ok(true)
    }

    fn comdat_definition(&mut self, name: Name, span: Span) -> Result<()> {
        self.expect_word("comdat")?;
        let Some(kind) = self.eat_one_of(&["any", "exactmatch", "largest", "nodeduplicate", "samesize"]) else {
            return self.expected("a comdat's selection kind");
        };
        match self.module.comdats.insert(name.text().unwrap_or_default().into(), kind) {
            Some(_) => fail(span, format!("redefinition of comdat '${name}'")),
            None => Ok(()),
        }
    }

    fn prefix(&mut self) -> Prefix {
        Prefix {
            linkage: self.eat_keyword(Linkage::from_name),
            dso_local: self.eat_one_of(&["dso_local", "dso_preemptable"]) == Some("dso_local"),
            visibility: self.eat_keyword(Visibility::from_name).unwrap_or_default(),
            dll_storage: self.eat_one_of(&["dllimport", "dllexport"]).map(Box::from),
        }
    }

    /// Makes the value of a global, or takes over the one that earlier uses made. The caller adds the global itself.
    fn define_global(
        &mut self,
        name: Name,
        span: Span,
        space: u32,
        prefix: Prefix,
        value_type: TypeId,
    ) -> Result<Global> {
        let name = numbered(name, &mut self.next_global_number, span)?;
        let ty = self.module.ptr_type(space);
        let value = self.global_value(name.clone(), ty, span)?;
        let Some(first_use) = self.pending_globals[&name].undefined_at.take() else {
            return fail(span, format!("redefinition of global '@{name}'"));
        };
        let is_function = matches!(self.module.ty(value_type), Type::Function { .. });
        if self.module.value_type(value) != ty {
            let (used, defined) = (self.module.show_type(self.module.value_type(value)), self.module.show_type(ty));
            let message = format!("'@{name}' is used as '{used}' and then defined as '{defined}'");
            return fail(if is_function { first_use } else { span }, message);
        }
        let id = self.module.globals.next_key();
        self.module.values[value].kind = ValueKind::Global(id);
        // LLVM replaces a stand-in, which reverses the order of the uses so far.
        self.module.values[value].uses.reverse();
        self.module.global_order.push(id);
        match &name {
            Name::Number(number) => self.module.globals_by_number.insert(*number, id),
            _ => self.module.globals_by_name.insert(name.text().unwrap_or_default().into(), id),
        };
        let mut global = Global {
            address_space: space,
            linkage: prefix.linkage.unwrap_or_default(),
            visibility: prefix.visibility,
            dll_storage: prefix.dll_storage,
            span,
            ..Global::new(name, value, value_type, GlobalKind::Variable(Variable::default()))
        };
        if global.linkage.is_local() && global.visibility != Visibility::Default {
            return fail(span, "symbol with local linkage must have default visibility");
        }
        if global.linkage.is_local() && global.dll_storage.is_some() {
            return fail(span, "symbol with local linkage cannot have a DLL storage class");
        }
        global.dso_local = prefix.dso_local || global.is_implicitly_dso_local();
        Ok(global)
    }

    fn thread_local(&mut self) -> Result<Option<Box<str>>> {
        if !self.eat_word("thread_local") {
            return Ok(None);
        }
        if !self.eat(b'(') {
            return Ok(Some("thread_local".into()));
        }
        let Some(model) = self.eat_one_of(&["localdynamic", "initialexec", "localexec"]) else {
            return self.expected("localdynamic, initialexec or localexec");
        };
        self.expect(b')')?;
        Ok(Some(format!("thread_local({model})").into()))
    }

    fn variable_or_alias(&mut self, name: Name, span: Span) -> Result<()> {
        let prefix = self.prefix();
        let thread_local = self.thread_local()?;
        let unnamed_addr = self.eat_keyword(UnnamedAddr::from_name);

        let (kind, value_type, space);
        if let Some(keyword) = self.eat_one_of(&["alias", "ifunc"]) {
            value_type = self.ty()?;
            self.expect(b',')?;
            let target = self.aliasee()?;
            space = self.module.address_space(target).map_or_else(|| fail(span, "an alias needs a pointer"), Ok)?;
            kind = if keyword == "alias" {
                GlobalKind::Alias { aliasee: target }
            } else {
                GlobalKind::IFunc { resolver: target }
            };
        } else {
            space = self.address_space()?.unwrap_or(0);
            let externally_initialized = self.eat_word("externally_initialized");
            let Some(keyword) = self.eat_one_of(&["global", "constant"]) else {
                return self.expected("'global' or 'constant'");
            };
            value_type = self.member_type()?;
            let is_declaration = matches!(prefix.linkage, Some(Linkage::External | Linkage::ExternWeak));
            let initializer = if is_declaration { None } else { Some(self.constant(value_type)?) };
            let is_constant = keyword == "constant";
            kind = GlobalKind::Variable(Variable {
                initializer,
                is_constant,
                externally_initialized,
                attrs: Attrs::default(),
            });
        }

        let mut global =
            Global { kind, thread_local, unnamed_addr, ..self.define_global(name, span, space, prefix, value_type)? };
        while self.eat(b',') {
            if !self.global_property(&mut global)? && !self.attachment(&mut global.attachments)? {
                return self.expected("a property of a global");
            }
        }
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.attrs = self.attributes_and_groups(global.value)?;
        }
        let value = global.value;
        self.module.globals.push(global);
        self.module.record_uses(value);
        Ok(())
    }

    /// Takes one of the properties that follow a variable or a function's attributes.
    fn global_property(&mut self, global: &mut Global) -> Result<bool> {
        // In the order of printing.
        const OTHERS: &[&str] = &[
            "partition",
            "code_model",
            "no_sanitize_address",
            "no_sanitize_hwaddress",
            "sanitize_memtag",
            "sanitize_address_dyninit",
        ];
        if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|name| !name.is_empty());
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("comdat") {
            let mut name = global.name.clone();
            if self.eat(b'(') {
                let Token::Comdat(stated) = self.token else { return self.expected("a comdat") };
                name = stated.name();
                self.advance();
                self.expect(b')')?;
            }
            global.comdat = name.text().map(Box::from);
        } else {
            let property = match self.eat_one_of(OTHERS) {
                Some(name @ ("partition" | "code_model")) => format!("{name} \"{}\"", Escaped(&self.string()?)),
                Some(name) => name.to_owned(),
                None => return Ok(false),
            };
            let rank = |property: &str| OTHERS.iter().position(|name| property.starts_with(name));
            global.other_properties.retain(|other| rank(other) != rank(&property));
            global.other_properties.push(property.into());
            global.other_properties.arrange_by_key(|property| rank(property));
        }
        Ok(true)
    }

    fn function(&mut self, has_body: bool) -> Result<()> {
        let mut attachments = Attachments::default();
        while !has_body && self.attachment(&mut attachments)? {}
        let start = self.span;
        let prefix = self.prefix();
        match prefix.linkage.unwrap_or_default() {
            Linkage::External => {}
            Linkage::Appending | Linkage::Common => return fail(start, "invalid linkage for a function"),
            linkage if has_body == (linkage == Linkage::ExternWeak) => {
                return fail(
                    start,
                    format!("invalid linkage for function {}", if has_body { "definition" } else { "declaration" }),
                );
            }
            _ => {}
        }
        let (calling_conv, result_attrs) = (self.calling_conv()?, self.result_attributes()?);
        let (result_start, result) = (self.span, self.result_type()?);
        if matches!(self.module.ty(result), Type::Function { .. } | Type::Label | Type::Metadata) {
            return fail(result_start, "invalid function return type");
        }
        let mut function = Function { calling_conv, result_attrs, ..Function::new(result) };
        let (Token::Global(name), span) = (self.token, self.span) else { return self.expected("a function name") };
        self.advance();

        let id = self.module.globals.next_key();
        self.body = Some(Body::new(id));
        let param_names = self.parameters(id, &mut function)?;
        let unnamed_addr = self.eat_keyword(UnnamedAddr::from_name);
        let space = self.address_space()?.unwrap_or(0);
        let signature = self.signature_of(&function);
        let mut global = Global { unnamed_addr, ..self.define_global(name.name(), span, space, prefix, signature)? };
        function.attrs = self.attributes_and_groups(global.value)?;
        while self.global_property(&mut global)? {}
        function.gc = self.eat_word("gc").then(|| self.string()).transpose()?;
        function.prefix = self.constant_after("prefix")?;
        function.prologue = self.constant_after("prologue")?;
        function.personality = self.constant_after("personality")?;
        while has_body && self.attachment(&mut attachments)? {}
        function.intrinsic = self.module.intrinsic_named(global.name());
        let value = global.value;
        self.module.globals.push(Global { attachments, kind: GlobalKind::Function(function), ..global });
        self.module.record_uses(value);
        for (param, name, span) in param_names {
            self.define_local(name, param, span)?;
        }
        if has_body {
            self.function_body(id)?;
        }
        self.body = None;
        Ok(())
    }

    fn constant_after(&mut self, keyword: &str) -> Result<Option<ValueId>> {
        self.eat_word(keyword).then(|| self.typed_constant()).transpose()
    }

    fn signature_of(&mut self, function: &Function) -> TypeId {
        let params = function.params.iter().map(|param| param.ty).collect();
        self.module.intern_type(Type::Function { result: function.result_type, params, variadic: function.is_variadic })
    }

    /// Returns each with its name and place.
    fn parameters(&mut self, id: GlobalId, function: &mut Function) -> Result<Vec<(ValueId, Name, Span)>> {
        let mut names = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if function.is_variadic {
                return parser.expected("')'");
            }
            function.is_variadic = parser.eat_token(Token::Ellipsis);
            if !function.is_variadic {
                let (ty, attrs, span) = (parser.ty()?, parser.param_attributes()?, parser.span);
                let name = parser.eat_local_name();
                let kind = ValueKind::Argument { function: id, index: function.params.len() as u32 };
                let value = parser.module.add_value(ty, kind);
                function.params.push(Param { value, ty, attrs });
                names.push((value, name, span));
            }
            Ok(())
        })?;
        Ok(names)
    }
}
