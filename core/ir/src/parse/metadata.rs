//! Parses metadata, and merges equal nodes once all that they refer to is known.

use cranelift_entity::EntityRef;

use super::lexer::Token;
use super::{Forward, Parser, Source, fail};
use crate::expression::dwarf_code;
use crate::metadata::Node;
use crate::{Attachments, DiKind, MdId, Metadata, ValueKind, unescape};
use support::{Arrange, Error, Result, Span, suggest};

/// For each node from `first` on, the node that stands for it.
pub(super) struct Canonical {
    first: usize,
    nodes: Vec<MdId>,
}

impl Canonical {
    pub fn of(&self, md: MdId) -> MdId {
        md.index().checked_sub(self.first).map_or(md, |index| self.nodes[index])
    }
}

impl Parser<'_> {
    /// `!N = ...`.
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let (Token::MdNumber(number), span) = (self.token, self.span) else { return self.expected("a metadata id") };
        self.advance();
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        if self.source == Source::MachineNodes && self.token != Token::Punct(b'!') {
            return self.expected("a metadata node");
        }
        let content = self.node_content(distinct)?;
        let forward = self.forward_node(number, span);
        let (id, first_use) = (forward.id, forward.undefined_at.take());
        if first_use.is_none() {
            // llc notices only at what follows.
            let place = if self.source == Source::Module { self.span } else { span };
            return fail(place, format!("Metadata id is already used: !{number} is defined twice"));
        }
        self.module.nodes[id] = Node { content, distinct };
        Ok(())
    }

    /// `!name = !{...}`, after the `=`.
    pub(super) fn named_metadata(&mut self, name: &str, span: Span) -> Result<()> {
        self.expect(b'!')?;
        self.expect(b'{')?;
        let nodes = self.list(b'}', Self::node)?;
        self.module.input.named_metadata.insert(unescape(name).into(), span);
        self.module.named_metadata.entry(unescape(name).into()).or_default().extend(nodes);
        Ok(())
    }

    /// Takes `!kind !node` if it is there.
    pub(super) fn attachment(&mut self, attachments: &mut Attachments) -> Result<bool> {
        let Token::MdName(name) = self.token else { return Ok(false) };
        self.advance();
        let kind = self.module.intern_kind(&unescape(name));
        attachments.add(kind, self.node()?);
        Ok(true)
    }

    fn forward_node(&mut self, number: u32, span: Span) -> &mut Forward<MdId> {
        self.pending_nodes.entry(number).or_insert_with(|| Forward {
            id: self.module.nodes.push(Node { content: Metadata::Tuple(Box::default()), distinct: false }),
            undefined_at: Some(span),
        })
    }

    pub(super) fn undefined_node(&self) -> Option<(u32, Error)> {
        let missing = self.pending_nodes.iter().filter_map(|(&number, node)| Some((number, node.undefined_at?)));
        missing.min().map(|(number, span)| (number, undefined(number, span)))
    }

    /// `!N`, or a node written in place.
    pub(super) fn node(&mut self) -> Result<MdId> {
        let span = self.span;
        let Token::MdNumber(number) = self.token else {
            let content = self.node_content(false)?;
            return Ok(match self.source {
                Source::Mir => self.module.intern_md(content),
                _ => self.module.nodes.push(Node { content, distinct: false }),
            });
        };
        self.advance();
        match self.module.md_numbered(number).or_else(|| self.machine_nodes?.0.get(&number).copied()) {
            Some(known) => Ok(known),
            None if self.source == Source::Mir => Err(undefined(number, span)),
            None => Ok(self.forward_node(number, span).id),
        }
    }

    /// A node, a string or a value.
    pub(super) fn metadata(&mut self) -> Result<MdId> {
        let content = match self.token {
            Token::Punct(b'!') if matches!(self.peek_next(), Token::String(_)) => {
                self.advance();
                Metadata::String(self.string()?)
            }
            Token::MdNumber(_) => return self.node(),
            _ if self.source == Source::MachineNodes => return self.expected("a metadata id or a string"),
            Token::MdName("DIArgList") => {
                self.advance();
                self.expect(b'(')?;
                Metadata::ArgList(self.list(b')', Self::typed_value)?.into())
            }
            Token::Punct(b'!') | Token::MdName(_) => return self.node(),
            _ => Metadata::Value(self.typed_value()?),
        };
        Ok(self.module.intern_md(content))
    }

    /// Metadata within a node, which knows no function's values.
    pub(super) fn node_operand(&mut self) -> Result<MdId> {
        if self.token == Token::MdName("DIArgList") {
            return fail(self.span, "!DIArgList can only be the operand of a debug record");
        }
        let body = self.body.take();
        let operand = self.metadata();
        self.body = body;
        operand
    }

    pub(super) fn tuple(&mut self) -> Result<Box<[Option<MdId>]>> {
        self.expect(b'{')?;
        let operand = |parser: &mut Self| {
            if parser.eat_word("null") { Ok(None) } else { parser.node_operand().map(Some) }
        };
        Ok(self.list(b'}', operand)?.into())
    }

    fn node_content(&mut self, is_distinct: bool) -> Result<Metadata> {
        self.nested(|parser| {
            if parser.eat(b'!') {
                return parser.tuple().map(Metadata::Tuple);
            }
            let (Token::MdName(name), start) = (parser.token, parser.span) else {
                return parser.expected("a metadata node");
            };
            if !matches!(name, "DIExpression" | "DILocation") && DiKind::from_name(name).is_none() {
                return Err(suggest::unknown("kind of metadata", name, DiKind::NAMES.iter().copied())
                    .with_suggestions(Vec::new())
                    .at(start));
            }
            parser.advance();
            parser.expect(b'(')?;
            match (name, DiKind::from_name(name)) {
                ("DIExpression", _) => Ok(Metadata::Expression(parser.list(b')', Self::expression_element)?.into())),
                (_, Some(kind)) => parser.debug_node(kind, is_distinct, start).map(Metadata::Debug),
                _ => parser.location(start).map(Metadata::Location),
            }
        })
    }

    fn expression_element(&mut self) -> Result<u64> {
        match self.token {
            Token::Word(word) => {
                self.eat_keyword(dwarf_code).map_or_else(|| fail(self.span, format!("invalid DWARF op '{word}'")), Ok)
            }
            _ => self.integer(),
        }
    }

    /// Merges each new node that is not distinct with its equal, children first.
    pub(super) fn unique_nodes(&mut self) -> Canonical {
        let (module, first) = (&mut *self.module, self.first_new_node);
        let mut canonical = Canonical { first, nodes: (first..module.nodes.len()).map(MdId::new).collect() };
        let mut seen = vec![false; canonical.nodes.len()];
        let mut stack: Vec<(MdId, bool)> = canonical.nodes.iter().rev().map(|&md| (md, false)).collect();
        while let Some((md, children_done)) = stack.pop() {
            let Some(index) = md.index().checked_sub(first) else { continue };
            let node = &mut module.nodes[md];
            if children_done {
                node.content.map_children(|child| canonical.of(child));
                canonical.nodes[index] = *module.uniqued_nodes.entry(node.content.clone()).or_insert(md);
            } else if !std::mem::replace(&mut seen[index], true) && node.content.is_node() {
                let children = node.content.children();
                node.distinct |= children.contains(&md);
                if !node.distinct {
                    stack.push((md, true));
                    stack.extend(children.into_iter().map(|child| (child, false)));
                }
            }
        }
        for node in module.nodes.values_mut().skip(first) {
            node.content.map_children(|child| canonical.of(child));
        }
        canonical
    }

    pub(super) fn unique_module_nodes(&mut self) {
        let canonical = self.unique_nodes();
        let update = |md: &mut MdId| *md = canonical.of(*md);
        let update_all = |attachments: &mut Attachments| attachments.0.iter_mut().for_each(|(_, md)| update(md));
        let module = &mut *self.module;
        module.nodes_by_number =
            self.pending_nodes.iter().map(|(&number, node)| (number, canonical.of(node.id))).collect();
        module.named_metadata.values_mut().flatten().for_each(update);
        module.globals.values_mut().for_each(|global| update_all(&mut global.attachments));
        for value in module.values.values_mut() {
            match &mut value.kind {
                ValueKind::Metadata(md) => update(md),
                ValueKind::Instruction(inst) => {
                    update_all(&mut inst.attachments);
                    inst.records.iter_mut().flat_map(|record| &mut record.operands).for_each(update);
                }
                _ => {}
            }
        }
        // Values that stand for nodes that have been merged are merged too.
        let mut wrappers: Vec<_> = std::mem::take(&mut module.metadata_values).into_values().collect();
        wrappers.arrange_by_key(|&value| value);
        for value in wrappers {
            let Some(md) = module.as_metadata(value) else { continue };
            // As an argument, a tuple of one constant is that constant, and one of `null` is empty.
            let md = match *module.md_operands(md) {
                [None] => module.tuple_of(&[]),
                [Some(only)] if module.md_value(only).is_some() => only,
                _ => md,
            };
            module.values[value].kind = ValueKind::Metadata(md);
            let first = *module.metadata_values.entry(md).or_insert(value);
            module.replace_uses(value, first);
        }
    }
}

fn undefined(number: u32, span: Span) -> Error {
    Error::input(format!("use of undefined metadata '!{number}'")).at(span)
}
