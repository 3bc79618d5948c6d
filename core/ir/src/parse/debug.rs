//! Parses specialised debug nodes into the one form in which LLVM prints them.

use support::{Result, Span, suggest};

use super::lexer::{Ident, Token};
use super::{Parser, Source, fail};
use crate::debug::schema::{Field, Form, LOCATION, Referent, Shown};
use crate::debug::words::{FlagWords, SUBPROGRAM_FLAGS, Words};
use crate::{DiField, DiKind, DiNode, Location};

impl Parser<'_> {
    /// The fields of a node, after its parenthesis. `start` is where its kind is named.
    pub(super) fn debug_node(&mut self, kind: DiKind, is_distinct: bool, start: Span) -> Result<DiNode> {
        let mut node = self.given_fields(kind, kind.fields())?;
        let span = self.since(start);
        let has = |name| node.field(name).is_some();
        let problem = match kind {
            DiKind::File if has("checksumkind") != has("checksum") => {
                "'checksumkind' and 'checksum' must be provided together"
            }
            DiKind::CompileUnit if has("language") == has("sourceLanguageName") => {
                "a !DICompileUnit needs either 'language' or 'sourceLanguageName'"
            }
            DiKind::CompileUnit if has("sourceLanguageVersion") && has("language") => {
                "'sourceLanguageVersion' requires an associated 'sourceLanguageName'"
            }
            DiKind::Enumerator
                if node.text("isUnsigned") == "true" && matches!(node.field("value"), Some(DiField::Int(..0))) =>
            {
                "unsigned enumerator with negative value"
            }
            DiKind::GlobalVariable if has("name") && node.text("name").is_empty() => "'name' cannot be empty",
            _ => "",
        };
        if !problem.is_empty() {
            return fail(span, problem);
        }
        if kind == DiKind::Subprogram {
            upgrade_subprogram(&mut node);
        }
        if !is_distinct && (node.is_definition() || matches!(kind, DiKind::CompileUnit | DiKind::AssignId)) {
            return fail(span, format!("missing 'distinct', required for this !{}", kind.name()));
        }
        let shown = kind.fields().iter().filter_map(|field| {
            let value = match (field.shown, node.field(field.name)) {
                (Shown::Always, None) => field.default(),
                (Shown::Never, _) | (_, None) => return None,
                (Shown::UnlessDefault, Some(value)) if [field.default(), DiField::Null].contains(value) => return None,
                (_, Some(value)) => value.clone(),
            };
            Some((field.name, value))
        });
        Ok(DiNode { kind, fields: shown.collect() })
    }

    pub(super) fn location(&mut self, start: Span) -> Result<Location> {
        let node = self.given_fields(DiKind::Generic, LOCATION)?;
        let span = self.since(start);
        let Some(scope) = node.node("scope") else { return fail(span, "DILocation requires a scope") };
        let inlined_at = node.node("inlinedAt");
        if self.source == Source::Mir {
            if node.field("line").is_none() {
                return fail(span, "DILocation requires line number");
            }
            if self.module.di(scope).is_none() || inlined_at.is_some_and(|call| self.module.location(call).is_none()) {
                return fail(span, "expected a scope, and a location for 'inlinedAt'");
            }
        }
        Ok(Location {
            is_implicit_code: node.text("isImplicitCode") == "true",
            atom_group: node.uint("atomGroup"),
            atom_rank: node.uint("atomRank") as u8,
            ..Location::new(node.uint("line") as u32, node.uint("column").try_into().unwrap_or(0), scope, inlined_at)
        })
    }

    fn given_fields(&mut self, kind: DiKind, known: &[Field]) -> Result<DiNode> {
        let mut node = DiNode { kind, fields: Vec::new() };
        self.list(b')', |parser| {
            let (Token::Label(Ident::Bare(name)), span) = (parser.token, parser.span) else {
                return parser.expected("a field's name");
            };
            let Some(field) = known.iter().find(|field| field.name == name) else {
                return Err(suggest::unknown("field", name, known.iter().map(|field| field.name)).at(span));
            };
            if node.field(name).is_some() {
                return fail(span, format!("field '{name}' cannot be specified more than once"));
            }
            parser.advance();
            node.fields.push((field.name, parser.field_value(field)?));
            Ok(())
        })?;
        match known.iter().find(|field| field.is_required && node.field(field.name).is_none()) {
            Some(missing) => {
                let closing = Span { start: self.previous_end - 1, end: self.previous_end };
                fail(closing, format!("missing required field '{}'", missing.name))
            }
            None => Ok(node),
        }
    }

    fn field_value(&mut self, field: &Field) -> Result<DiField> {
        let span = self.span;
        let is_number = matches!(self.token, Token::Number(_));
        let number = match field.form {
            Form::Text => return self.string().map(DiField::String),
            Form::List => return self.tuple().map(DiField::List),
            Form::Signed => return self.integer().map(DiField::Int),
            Form::SignedOrNode if is_number => return Ok(DiField::Int(self.integer::<i64>()?.into())),
            Form::UnsignedOrNode if is_number => self.integer()?,
            Form::Bool => match self.eat_one_of(&["false", "true"]) {
                Some(word) => u64::from(word == "true"),
                None => return self.expected("'true' or 'false'"),
            },
            Form::Unsigned(limit) => match self.integer()? {
                // MIR's own parser of locations has no limits.
                value if value <= limit || self.source == Source::Mir => value,
                _ => return fail(span, format!("value for '{}' too large, limit is {limit}", field.name)),
            },
            Form::Named(words) => self.named_number(field.name, *words)?,
            Form::Flags(flags) => self.debug_flags(*flags)?,
            Form::Node(Referent::LocalScope) if self.token == Token::Word("null") => {
                return fail(span, format!("'{}' cannot be null", field.name));
            }
            _ if self.eat_word("null") => return Ok(DiField::Null),
            _ => return self.node_operand().map(DiField::Node),
        };
        Ok(field.with_number(number))
    }

    fn named_number(&mut self, field: &str, words: Words) -> Result<u64> {
        let Token::Word(word) = self.token else { return self.integer::<u16>().map(u64::from) };
        self.eat_keyword(|word| words.number(word)).ok_or_else(|| {
            let known: Vec<_> = words.entries().map(|(_, name)| format!("{}{name}", words.prefix)).collect();
            suggest::unknown(field, word, known.iter().map(String::as_str)).at(self.span)
        })
    }

    fn debug_flags(&mut self, flags: FlagWords) -> Result<u64> {
        let mut bits = 0;
        loop {
            bits |= match self.token {
                Token::Word(word) => match self.eat_keyword(|word| flags.number(word)) {
                    Some(bit) => bit,
                    None => return fail(self.span, format!("invalid debug info flag '{}'", suggest::clip(word))),
                },
                _ => self.integer::<u32>()?.into(),
            };
            if !self.eat(b'|') {
                return Ok(bits);
            }
        }
    }
}

/// Before `spFlags`, each of its bits was a field.
fn upgrade_subprogram(node: &mut DiNode) {
    if node.field("spFlags").is_none() {
        let old = [
            ("DISPFlagVirtual", node.text("virtuality") == "DW_VIRTUALITY_virtual"),
            ("DISPFlagPureVirtual", node.text("virtuality") == "DW_VIRTUALITY_pure_virtual"),
            ("DISPFlagLocalToUnit", node.text("isLocal") == "true"),
            ("DISPFlagDefinition", node.text("isDefinition") != "false"),
            ("DISPFlagOptimized", node.text("isOptimized") == "true"),
        ];
        let bits = old.iter().filter(|(_, is_set)| *is_set).filter_map(|(word, _)| SUBPROGRAM_FLAGS.number(word)).sum();
        node.fields.push(("spFlags", DiField::Words(SUBPROGRAM_FLAGS.words(bits).into())));
    }
    let index = node.uint("virtualIndex");
    node.fields.retain(|field| field.0 != "virtualIndex");
    if index != 0 || node.has_flag("spFlags", "DISPFlagVirtual") || node.has_flag("spFlags", "DISPFlagPureVirtual") {
        node.fields.push(("virtualIndex", DiField::Int(index.into())));
    }
}
