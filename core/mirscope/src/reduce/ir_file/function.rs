//! A function of IR as blocks of text, to be edited and written back.

use std::collections::BTreeSet;
use std::ops::Range;

use super::names::{self, POISON, Replacements, items, names};
use crate::ir_text::{assignment, code, extent, label, opens_function};
use crate::reduce::ir;
use crate::reduce::outline::{Line, Outline, Piece, edited, piece_of};

const TERMINATORS: [&str; 7] = ["br", "switch", "ret", "unreachable", "indirectbr", "callbr", "resume"];

/// An instruction, a debug record or a comment.
pub(super) struct Statement {
    /// Where it stood before any edit.
    pub piece: Piece,
    /// With its indentation and its newline.
    pub text: String,
}

impl Statement {
    pub fn result(&self) -> Option<&str> {
        Some(assignment(self.text.trim_start())?.0)
    }

    /// What follows the result.
    pub fn operation(&self) -> &str {
        let text = self.text.trim_start();
        assignment(text).map_or(text, |(_, operation)| operation)
    }

    pub fn opcode(&self) -> &str {
        self.operation().split_whitespace().next().unwrap_or_default()
    }

    pub fn is_idle(&self) -> bool {
        code(&self.text).is_empty()
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.opcode(), "br" | "switch")
    }

    /// A mistyped branch is one too.
    pub fn is_terminator(&self) -> bool {
        TERMINATORS.contains(&self.opcode()) || self.targets().next().is_some()
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> {
        names(self.operation()).map(|(_, name)| name).filter(|name| name.starts_with('%'))
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        names(&self.text).filter(|&(at, _)| self.text[..at].trim_end().ends_with(" label")).map(|(_, name)| name)
    }

    pub fn rewrite(&mut self, code: &str) {
        self.text = format!("  {code}\n");
    }
}

pub(super) struct Block {
    pub piece: Piece,
    /// With its `%`.
    pub name: String,
    /// Its line, which the entry need not have.
    pub label: Option<Statement>,
    pub statements: Vec<Statement>,
}

impl Block {
    /// Its last instruction, whatever that is.
    pub fn end(&self) -> Option<&Statement> {
        self.statements.iter().rfind(|statement| !statement.is_idle())
    }

    pub fn end_mut(&mut self) -> Option<&mut Statement> {
        self.statements.iter_mut().rfind(|statement| !statement.is_idle())
    }

    pub fn successors(&self) -> impl Iterator<Item = &str> {
        self.end().into_iter().flat_map(Statement::targets)
    }
}

pub(super) struct Function {
    pub piece: Piece,
    pub name: String,
    /// Up to the end of the line with the `{`.
    pub header: String,
    /// Where the list of parameters starts in `header`.
    pub parameters_start: usize,
    pub blocks: Vec<Block>,
    /// What the uses of values become when it is written back.
    pub replacements: Replacements,
    /// Every local name that it has had.
    taken: BTreeSet<String>,
}

impl Function {
    /// The functions whose braces have lines of their own.
    pub fn all(outline: &Outline) -> Vec<Function> {
        ir::entities(outline).into_iter().filter_map(|lines| Function::read(outline.text, lines)).collect()
    }

    fn read(text: &str, lines: &[Line]) -> Option<Function> {
        let (last, rest) = lines.split_last()?;
        if !opens_function(code(lines[0].text)) || code(last.text) != "}" {
            return None;
        }
        let (header, mut body) = rest.split_at(rest.iter().position(|line| code(line.text).ends_with('{'))? + 1);
        let header = text[piece_of(header)].to_owned();
        let (at, name) = names(&header).find(|(_, name)| name.starts_with('@'))?;
        let mut function = Function {
            piece: piece_of(lines),
            name: name.to_owned(),
            parameters_start: at + name.len() + header[at + name.len()..].find('(')? + 1,
            header,
            blocks: Vec::new(),
            replacements: Replacements::new(),
            taken: names(&text[piece_of(lines)]).map(|(_, name)| name.to_owned()).collect(),
        };
        let start = function.piece.start + function.header.len();
        let mut block = Block { piece: start..start, name: function.entry_name(), label: None, statements: Vec::new() };
        while let Some(first) = body.first() {
            let length = statement_length(body);
            let piece = piece_of(&body[..length]);
            let statement = Statement { text: text[piece.clone()].to_owned(), piece: piece.clone() };
            if let Some(name) = label(code(first.text)) {
                let is_entry = block.label.is_none() && block.end().is_none();
                let statements = if is_entry { std::mem::take(&mut block.statements) } else { Vec::new() };
                let next = Block { piece, name: format!("%{name}"), label: Some(statement), statements };
                function.taken.insert(next.name.clone());
                let finished = std::mem::replace(&mut block, next);
                function.blocks.extend((!is_entry).then_some(finished));
            } else {
                block.piece.end = piece.end;
                block.statements.push(statement);
            }
            body = &body[length..];
        }
        function.blocks.push(block);
        Some(function)
    }

    /// The places of the parameters in `header`.
    pub fn parameters(&self) -> Vec<Range<usize>> {
        let start = self.parameters_start;
        items(&self.header[start..]).into_iter().map(|item| start + item.start..start + item.end).collect()
    }

    pub fn parameter_name(&self, place: Range<usize>) -> Option<&str> {
        let text = &self.header[place];
        let (at, name) = names(text).last()?;
        (at > 0 && at + name.len() == text.len()).then_some(name)
    }

    /// Where each parameter with no name ends, with its number; and the number that comes next.
    fn implied_numbers(&self) -> (Vec<(usize, u64)>, u64) {
        let mut implied = Vec::new();
        let mut next = 0;
        for place in self.parameters().into_iter().filter(|place| &self.header[place.clone()] != "...") {
            match self.parameter_name(place.clone()).map(|name| name[1..].parse::<u32>()) {
                Some(Ok(number)) => next = u64::from(number) + 1,
                Some(Err(_)) => {}
                None => {
                    implied.push((place.end, next));
                    next += 1;
                }
            }
        }
        (implied, next)
    }

    /// An entry with no label has the number after those of the parameters.
    pub fn entry_name(&self) -> String {
        format!("%{}", self.implied_numbers().1)
    }

    /// Writes out the numbers of the parameters, so that they keep them when others go.
    pub fn name_parameters(&mut self) {
        let edits = self.implied_numbers().0.into_iter().map(|(end, number)| (end..end, format!(" %{number}")));
        self.header = edited(&self.header, edits.collect());
    }

    pub fn statements(&self) -> impl DoubleEndedIterator<Item = &Statement> {
        self.blocks.iter().flat_map(|block| &block.statements)
    }

    /// Drops each statement for which `fate` says what its uses become.
    pub fn drop_statements(&mut self, mut fate: impl FnMut(&Statement) -> Option<String>) {
        for block in &mut self.blocks {
            block.statements.retain(|statement| {
                let Some(value) = fate(statement) else { return true };
                self.replacements.extend(statement.result().map(|name| (name.to_owned(), value)));
                false
            });
        }
    }

    /// A name for `name` that can stand anywhere: numbers have to rise through the function.
    pub fn movable_name(&mut self, name: &str) -> String {
        if !name[1..].starts_with(|c: char| c.is_ascii_digit()) {
            return name.to_owned();
        }
        let mut fresh = format!("%v{}", &name[1..]);
        while !self.taken.insert(fresh.clone()) {
            fresh.push('_');
        }
        self.replacements.insert(name.to_owned(), fresh.clone());
        fresh
    }

    /// The end of the chain of replacements from `value`. A value that only leads back to itself is none.
    fn resolved<'s>(&'s self, mut value: &'s str, known: &'s Replacements) -> &'s str {
        for _ in 0..=self.replacements.len() {
            if let Some(end) = known.get(value) {
                return end;
            }
            match self.replacements.get(value) {
                Some(next) => value = next,
                None => return value,
            }
        }
        POISON
    }

    fn print(&self) -> String {
        let mut replacements = Replacements::new();
        for name in self.replacements.keys() {
            let end = self.resolved(name, &replacements).to_owned();
            replacements.insert(name.clone(), end);
        }
        let mut body = String::new();
        for statement in self.blocks.iter().flat_map(|block| block.label.iter().chain(&block.statements)) {
            body += &names::replace(&statement.text, &replacements);
        }
        // With other parameters, an entry with no label has another number.
        if let Some(entry) = self.blocks.first().filter(|entry| entry.label.is_none())
            && entry.name != self.entry_name()
            && names(&body).any(|(_, name)| name == entry.name)
        {
            body.insert_str(0, &format!("{}:\n", &entry.name[1..]));
        }
        format!("{}{body}}}\n", self.header)
    }
}

/// A line whose bracket is never closed is a slip, and stands alone.
fn statement_length(lines: &[Line]) -> usize {
    let starts_another = |line: &Line| assignment(code(line.text)).is_some() || label(code(line.text)).is_some();
    let rest = lines[1..].iter().take_while(|line| !starts_another(line));
    let extent = extent(lines[..1].iter().chain(rest).map(|line| line.text));
    if extent.is_closed { extent.lines } else { 1 }
}

/// The pieces that a candidate drops, by their starts.
pub(super) struct Chosen(BTreeSet<usize>);

impl Chosen {
    pub fn of(pieces: &[Piece]) -> Chosen {
        Chosen(pieces.iter().map(|piece| piece.start).collect())
    }

    pub fn has(&self, piece: &Piece) -> bool {
        self.0.contains(&piece.start)
    }
}

/// The text after `edit` of each function that holds one of `pieces`.
pub(super) fn edit(outline: &Outline, pieces: &[Piece], mut edit: impl FnMut(&mut Function, &Chosen)) -> String {
    let chosen = Chosen::of(pieces);
    let mut edits = Vec::new();
    for mut function in Function::all(outline) {
        if chosen.0.range(function.piece.clone()).next().is_some() {
            edit(&mut function, &chosen);
            edits.push((function.piece.clone(), function.print()));
        }
    }
    edited(outline.text, edits)
}
