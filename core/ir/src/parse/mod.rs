//! The parser of IR text. Spans in its errors are relative to the text that it is given.

mod attr_arguments;
mod attrs;
mod body;
mod constants;
mod debug;
mod finish;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod types;
mod use_order;

use std::str::FromStr;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::body::Body;
use self::lexer::{Lexer, Token};
use super::{Attrs, BlockId, MdId, Module, Name, ValueId, unescape};
use support::{Arrange, Error, Result, Span, suggest};

const MAX_NESTING: u32 = 128;

/// The nodes under one function's `machineMetadataNodes`, by their numbers in the input.
#[derive(Clone, Debug, Default)]
pub struct MachineMetadata(FxHashMap<u32, MdId>);

impl Module {
    /// Parses a module, and brings it up to date as LLVM does on loading.
    pub fn parse(text: &str, dialect: Option<&'static dyn crate::Dialect>) -> Result<Module> {
        let mut module = Module::new(dialect);
        let mut parser = Parser::new(&mut module, text, Source::Module);
        while parser.target_property()? {}
        while parser.token != Token::End {
            parser.top_level_entity()?;
        }
        parser.finish_module()?;
        module.upgrade()?;
        module.renumber_all();
        Ok(module)
    }

    /// Parses all of `text` as a type and a constant: `i32 5`, `half 0xH3C00`, `ptr addrspace(1) undef`.
    pub fn parse_constant(&mut self, text: &str) -> Result<ValueId> {
        let mut parser = Parser::new(self, text, Source::Mir);
        let value = parser.typed_constant()?;
        parser.expect_token(Token::End, "the end of the constant")?;
        Ok(value)
    }

    /// Parses the entries of `machineMetadataNodes`. An error comes with the index of its entry.
    pub fn parse_machine_metadata(&mut self, entries: &[&str]) -> Result<MachineMetadata, (usize, Error)> {
        let mut parser = Parser::new(self, "", Source::MachineNodes);
        // For each undefined node, in the order of `pending_nodes`, the entry that first used it.
        let mut users = FxHashMap::default();
        for (index, entry) in entries.iter().enumerate() {
            let known = parser.pending_nodes.len();
            parser.lexer = Lexer::new(entry);
            parser.advance();
            parser.node_definition().map_err(|error| (index, error))?;
            users.extend(parser.pending_nodes.keys().skip(known).map(|&number| (number, index)));
        }
        if let Some((number, error)) = parser.undefined_node() {
            return Err((users.get(&number).copied().unwrap_or(0), error));
        }
        let canonical = parser.unique_nodes();
        Ok(MachineMetadata(
            parser.pending_nodes.iter().map(|(&number, node)| (number, canonical.of(node.id))).collect(),
        ))
    }

    /// Parses the node at the start of `text` (`!7`, `!DIExpression(...)`, `!DILocation(...)`), and returns it with the
    /// number of bytes that it took.
    pub fn parse_md(&mut self, text: &str, machine: &MachineMetadata) -> Result<(MdId, usize)> {
        let mut parser = Parser::new(self, text, Source::Mir);
        parser.machine_nodes = Some(machine);
        let node = parser.node()?;
        Ok((node, parser.previous_end as usize))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Module,
    /// A piece of MIR, which can refer only to what exists.
    Mir,
    MachineNodes,
}

/// Something that may be used before its definition.
#[derive(Clone, Copy)]
struct Forward<Id> {
    id: Id,
    /// The first use, until the definition is met.
    undefined_at: Option<Span>,
}

type Forwards<Key, Id> = IndexMap<Key, Forward<Id>, FxBuildHasher>;

fn first_undefined<Key, Id>(forwards: &Forwards<Key, Id>) -> Option<(&Key, Span)> {
    forwards.iter().find_map(|(key, forward)| Some((key, forward.undefined_at?)))
}

/// "use of undefined `what`", with the nearest of the names that are defined.
fn undefined<'n>(what: &str, sigil: char, name: &Name, defined: impl Iterator<Item = &'n Name>) -> Error {
    let name = format!("{sigil}{name}");
    let mut known: Vec<String> = defined.filter(|it| it.text().is_some()).map(|it| format!("{sigil}{it}")).collect();
    known.arrange_by(String::cmp);
    let mut error = suggest::unknown(what, &name, known.iter().map(String::as_str));
    error.message = format!("use of undefined {what} '{}'", suggest::clip(&name));
    error
}

struct Parser<'a> {
    module: &'a mut Module,
    source: Source,
    lexer: Lexer<'a>,
    token: Token<'a>,
    span: Span,
    previous_end: u32,
    depth: u32,
    /// The function whose body is being parsed.
    body: Option<Body>,
    undefined_types: IndexMap<Name, Span, FxBuildHasher>,
    pending_globals: Forwards<Name, ValueId>,
    next_global_number: u32,
    /// By function and name in the input, since a `blockaddress` can name a block of any function.
    pending_blocks: Forwards<(ValueId, Name), BlockId>,
    pending_nodes: Forwards<u32, MdId>,
    machine_nodes: Option<&'a MachineMetadata>,
    /// Nodes from this index on are not uniqued yet.
    first_new_node: usize,
    /// Whether debug information has come as records, or else as calls. One module cannot have both.
    has_debug_records: Option<bool>,
    groups: FxHashMap<u32, Attrs>,
    /// Each `#N`, with the global or call that it stands on.
    group_uses: Vec<(ValueId, u32)>,
}

impl<'a> Parser<'a> {
    fn new(module: &'a mut Module, text: &'a str, source: Source) -> Parser<'a> {
        let mut lexer = Lexer::new(text);
        let (token, span) = lexer.next();
        Parser {
            first_new_node: module.nodes.len(),
            module,
            source,
            lexer,
            token,
            span,
            previous_end: 0,
            depth: 0,
            body: None,
            undefined_types: IndexMap::default(),
            pending_globals: Forwards::default(),
            next_global_number: 0,
            pending_blocks: Forwards::default(),
            pending_nodes: Forwards::default(),
            machine_nodes: None,
            has_debug_records: None,
            groups: FxHashMap::default(),
            group_uses: Vec::new(),
        }
    }

    fn advance(&mut self) {
        self.previous_end = self.span.end;
        (self.token, self.span) = self.lexer.next();
    }

    fn peek_next(&self) -> Token<'a> {
        self.lexer.clone().next().0
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.previous_end.max(start.start) }
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        fail(self.span, format!("expected {what}"))
    }

    fn eat_token(&mut self, token: Token<'_>) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    fn expect_token(&mut self, token: Token<'_>, what: &str) -> Result<()> {
        if self.eat_token(token) { Ok(()) } else { self.expected(what) }
    }

    fn eat(&mut self, punct: u8) -> bool {
        self.eat_token(Token::Punct(punct))
    }

    fn expect(&mut self, punct: u8) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("'{}'", char::from(punct))) }
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(Token::Word(word))
    }

    fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("'{word}'")) }
    }

    /// Takes the next token if it is a word that `recognise` knows.
    fn eat_keyword<T>(&mut self, recognise: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let Token::Word(word) = self.token else { return None };
        recognise(word).inspect(|_| self.advance())
    }

    fn eat_one_of(&mut self, words: &[&'static str]) -> Option<&'static str> {
        self.eat_keyword(|word| words.iter().copied().find(|&known| known == word))
    }

    /// Takes `, word`.
    fn eat_comma_and(&mut self, word: &str) -> bool {
        self.token == Token::Punct(b',')
            && self.peek_next() == Token::Word(word)
            && self.eat(b',')
            && self.eat_word(word)
    }

    fn integer<T: FromStr>(&mut self) -> Result<T> {
        let Token::Number(text) = self.token else { return self.expected("an integer") };
        let value = text.parse().or_else(|_| self.expected("an integer in range"))?;
        self.advance();
        Ok(value)
    }

    fn string(&mut self) -> Result<Box<str>> {
        let Token::String(text) = self.token else { return self.expected("a string") };
        self.advance();
        Ok(unescape(text).into())
    }

    /// Items separated by commas, up to and including `close`.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected(&format!("',' or '{}'", char::from(close)));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn in_parens<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let result = inside(self)?;
        self.expect(b')')?;
        Ok(result)
    }

    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return too_deep(self.span);
        }
        self.depth += 1;
        let result = inside(self);
        self.depth -= 1;
        result
    }
}

fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::input(message).at(span))
}

fn too_deep<T>(span: Span) -> Result<T> {
    fail(span, format!("this is nested more than {MAX_NESTING} deep"))
}

/// Checks the number of an unnamed value, or picks the next one if it has no name at all.
fn numbered(name: Name, next: &mut u32, span: Span) -> Result<Name> {
    let number = match name {
        Name::Text(text) if !text.is_empty() => return Ok(Name::Text(text)),
        Name::Number(number) if number < *next => {
            return fail(span, format!("expected this to be numbered {next} or greater"));
        }
        Name::Number(number) => number,
        _ => *next,
    };
    *next = number.saturating_add(1);
    Ok(Name::Number(number))
}
