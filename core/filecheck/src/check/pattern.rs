//! The pattern of one directive: literal text, `{{regexes}}` and `[[variables]]`.

use std::borrow::Cow;
use std::ops::Range;

use super::numeric::{Block, Expression, Format};
use super::search::{Element, Search};
use super::variables::{Declarations, Variables, split_name};
use super::{Malformed, Options, offset_in};
use crate::regex::{Regex, escape};

const MAX_BACK_REFERENCE: u32 = 9;

enum Piece {
    Text(String),
    Regex(Regex),
    /// The same text as an earlier piece matched.
    Repeat(usize),
    String {
        name: String,
        at: usize,
    },
    Number {
        source: String,
        expression: Expression,
        format: Format,
    },
}

struct Capture {
    name: String,
    piece: usize,
    /// `None` for a string variable.
    format: Option<Format>,
    /// Its number among the parentheses of the one regex that FileCheck makes of a pattern.
    group: u32,
}

#[derive(Default)]
pub struct Pattern {
    pieces: Vec<Piece>,
    captures: Vec<Capture>,
    /// The pattern as one string, with which the nearest match is sought.
    pub likeness: String,
    /// Each piece that uses a variable of an earlier line, and where in `likeness` its value belongs.
    insertions: Vec<(usize, usize)>,
    groups: u32,
    line: Option<usize>,
    ignore_case: bool,
}

/// Ranges are those of the whole input.
pub struct Match {
    pub range: Range<usize>,
    /// Each variable that the pattern defines, from left to right.
    pub captured: Vec<(String, Range<usize>)>,
}

/// What is needed to read a pattern, besides its text.
pub struct Context<'a> {
    /// The text that the pattern is a slice of.
    pub whole: &'a str,
    pub options: &'a Options,
    pub declarations: &'a mut Declarations,
    pub line: Option<usize>,
}

impl Pattern {
    /// Matches the newline before an empty line.
    pub fn empty_line() -> Pattern {
        let pieces = Regex::parse("\n$", false).into_iter().map(Piece::Regex).collect();
        Pattern { pieces, likeness: "(\n$)".into(), ..Pattern::default() }
    }

    pub fn literal(text: &str, options: &Options) -> Pattern {
        let pieces = vec![Piece::Text(text.to_owned())];
        Pattern { pieces, likeness: text.to_owned(), ignore_case: options.ignore_case, ..Pattern::default() }
    }

    pub fn parse(text: &str, full_line: bool, context: &mut Context<'_>) -> Result<Pattern, Malformed> {
        let options = context.options;
        if !full_line && !text.contains("{{") && !text.contains("[[") {
            return Ok(Pattern::literal(text, options));
        }
        let mut pattern = Pattern { line: context.line, ignore_case: options.ignore_case, ..Pattern::default() };
        let whole = context.whole;
        if full_line {
            pattern.add_regex(whole, if options.strict_whitespace { "^" } else { "^ *" })?;
        }
        let last_bar = text.rfind('|');
        let mut rest = text;
        while !rest.is_empty() {
            rest = if let Some(inside) = rest.strip_prefix("{{") {
                let unclosed = || Malformed::at(whole, rest, "found start of regex string with no end '}}'");
                let (regex, after) = inside.split_once("}}").ok_or_else(unclosed)?;
                let is_grouped = last_bar.is_some_and(|bar| bar > offset_in(text, rest));
                pattern.grouped(is_grouped, |pattern| pattern.add_regex(whole, regex))?;
                after
            } else if let Some(inside) = rest.strip_prefix("[[").filter(|inside| !inside.starts_with('[')) {
                let (block, after) = split_block(whole, inside)?;
                pattern.add_block(block, context)?;
                after
            } else {
                let opens = |pair: &[u8]| pair == b"{{" || pair == b"[[";
                let (literal, after) =
                    rest.split_at(rest.as_bytes().windows(2).skip(1).position(opens).map_or(rest.len(), |at| at + 1));
                pattern.likeness.push_str(&escape(literal));
                pattern.pieces.push(Piece::Text(literal.to_owned()));
                after
            };
        }
        if full_line {
            pattern.add_regex(whole, if options.strict_whitespace { "$" } else { " *$" })?;
        }
        Ok(pattern)
    }

    fn grouped(
        &mut self,
        is_grouped: bool,
        add: impl FnOnce(&mut Pattern) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.groups += u32::from(is_grouped);
        self.likeness.extend(is_grouped.then_some('('));
        add(self)?;
        self.likeness.extend(is_grouped.then_some(')'));
        Ok(())
    }

    fn add_regex(&mut self, whole: &str, text: &str) -> Result<(), Malformed> {
        let regex = Regex::parse(text, self.ignore_case)
            .map_err(|why| Malformed::at(whole, text, format!("invalid regex: {why}")))?;
        self.groups += regex.groups;
        self.likeness.push_str(text);
        self.pieces.push(Piece::Regex(regex));
        Ok(())
    }

    /// Lets the next piece define a variable.
    fn capture(&mut self, name: &str, format: Option<Format>) {
        self.captures.retain(|capture| capture.name != name);
        self.captures.push(Capture { name: name.to_owned(), piece: self.pieces.len(), format, group: self.groups + 1 });
    }

    /// What stands between `[[` and `]]`.
    fn add_block(&mut self, block: &str, context: &mut Context<'_>) -> Result<(), Malformed> {
        let whole = context.whole;
        if let Some(numeric) = block.strip_prefix('#') {
            return self.add_number(numeric, false, context);
        }
        let (head, regex) = block.split_once(':').map_or((block, None), |(head, regex)| (head, Some(regex)));
        if let Some(blank) = head.find([' ', '\t']) {
            return Err(Malformed::at(whole, &head[blank..], "unexpected whitespace"));
        }
        let (name, after_name) = split_name(whole, head)?;
        let refuse = |message: &str| Err(Malformed::at(whole, name, message));
        match regex {
            Some(_) if name.starts_with('@') || !after_name.is_empty() => {
                refuse("invalid name in string variable definition")
            }
            Some(_) if context.declarations.numbers.contains_key(name) => {
                refuse(&format!("numeric variable with name '{name}' already exists"))
            }
            Some(regex) => {
                context.declarations.strings.insert(name.to_owned());
                self.capture(name, None);
                self.grouped(true, |pattern| match regex {
                    "" => {
                        pattern.pieces.push(Piece::Text(String::new()));
                        Ok(())
                    }
                    _ => pattern.add_regex(whole, regex),
                })
            }
            None if name.starts_with('@') => self.add_number(block, true, context),
            None if !after_name.is_empty() => refuse("invalid name in string variable use"),
            None => {
                let piece = match self.captures.iter().find(|capture| capture.name == name && capture.format.is_none())
                {
                    Some(capture) if capture.group > MAX_BACK_REFERENCE => {
                        return refuse("Can't back-reference more than 9 variables");
                    }
                    Some(capture) => {
                        self.likeness.push_str(&format!("\\{}", capture.group));
                        Piece::Repeat(capture.piece)
                    }
                    None => {
                        self.insertions.push((self.pieces.len(), self.likeness.len()));
                        Piece::String { name: name.to_owned(), at: offset_in(whole, name) }
                    }
                };
                self.pieces.push(piece);
                Ok(())
            }
        }
    }

    fn add_number(&mut self, text: &str, is_old_form: bool, context: &mut Context<'_>) -> Result<(), Malformed> {
        let Block { format, defines, expression } =
            Block::parse(context.whole, text, is_old_form, context.line, context.declarations)?;
        if let Some(name) = &defines {
            self.capture(name, Some(format));
        }
        self.grouped(defines.is_some(), |pattern| match expression {
            Some(expression) => {
                pattern.insertions.push((pattern.pieces.len(), pattern.likeness.len()));
                pattern.pieces.push(Piece::Number { source: text.to_owned(), expression, format });
                Ok(())
            }
            None => pattern.add_regex(context.whole, &format.wildcard()),
        })
    }

    /// Whether it defines a string variable or uses any variable.
    pub fn has_variables(&self) -> bool {
        self.captures.iter().any(|capture| capture.format.is_none())
            || self.pieces.iter().any(|piece| matches!(piece, Piece::String { .. } | Piece::Number { .. }))
    }

    /// The variables that it defines.
    pub fn captured_names(&self) -> impl Iterator<Item = &String> {
        self.captures.iter().map(|capture| &capture.name)
    }

    /// Takes their values from the variables that it defines.
    pub fn forget_captures(&self, variables: &mut Variables) {
        for capture in &self.captures {
            variables.strings.remove(&capture.name);
            variables.numbers.remove(&capture.name);
        }
    }

    fn element<'a>(&self, piece: &'a Piece, variables: &'a Variables) -> Result<Element<'a>, Vec<Malformed>> {
        Ok(match piece {
            Piece::Text(text) => Element::Text(text.as_bytes().into()),
            Piece::Regex(regex) => Element::Regex(regex),
            Piece::Repeat(earlier) => Element::Repeat(*earlier),
            Piece::String { name, at } => match variables.strings.get(name) {
                Some(value) => Element::Text(value.into()),
                None => return Err(vec![Malformed { at: Some(*at), message: format!("undefined variable: {name}") }]),
            },
            Piece::Number { expression, format, .. } => {
                let value = expression.evaluate(variables, self.line.unwrap_or(0))?;
                Element::Text(Cow::Owned(format.show(value).ok_or_else(|| vec![expression.overflow()])?.into_bytes()))
            }
        })
    }

    /// Finds the first match within `region` of `input`, and sets the variables that it defines.
    pub fn find(
        &self,
        input: &[u8],
        region: Range<usize>,
        variables: &mut Variables,
    ) -> Result<Option<Match>, Vec<Malformed>> {
        let (mut elements, mut faults) = (Vec::with_capacity(self.pieces.len()), Vec::new());
        for piece in &self.pieces {
            let is_absent = matches!(piece, Piece::String { name, .. } if variables.absent.contains(name));
            match (self.element(piece, variables), &variables.undefined) {
                (Ok(element), _) => elements.push(element),
                (Err(_), Some(anything)) if !is_absent => elements.push(Element::Regex(anything)),
                (Err(more), _) => faults.extend(more),
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        let found = self.locate(&elements, &input[region.clone()]).map_err(|why| vec![Malformed::unplaced(why)])?;
        let Some(ranges) = found else { return Ok(None) };
        drop(elements);
        let in_input = |range: &Range<usize>| region.start + range.start..region.start + range.end;
        let mut captured = Vec::new();
        for (Capture { name, format, .. }, range) in self.captures.iter().zip(ranges[1..].iter().map(in_input)) {
            let text = &input[range.clone()];
            match format.map(|format| format.read(text)) {
                None => _ = variables.strings.insert(name.clone(), text.to_vec()),
                Some(Some(value)) => _ = variables.numbers.insert(name.clone(), value),
                Some(None) => {
                    return Err(vec![Malformed::unplaced(format!("the value of {name} needs more than 128 bits"))]);
                }
            }
            captured.push((name.clone(), range));
        }
        Ok(Some(Match { range: in_input(&ranges[0]), captured }))
    }

    /// The first match in `text`, followed by each capture.
    fn locate(&self, elements: &[Element<'_>], text: &[u8]) -> Result<Option<Vec<Range<usize>>>, &'static str> {
        if !self.pieces.iter().any(|piece| matches!(piece, Piece::Regex(regex) if regex.has_back_reference)) {
            let Some(bounds) = Search::new(elements, text, self.ignore_case).run()? else { return Ok(None) };
            let captures = self.captures.iter().map(|capture| bounds[capture.piece]..bounds[capture.piece + 1]);
            return Ok(Some(std::iter::once(bounds[0]..bounds[elements.len()]).chain(captures).collect()));
        }
        // `\1` counts the parentheses of the whole pattern, with those that FileCheck adds.
        let mut whole = self.likeness.clone();
        for &(piece, at) in self.insertions.iter().rev() {
            if let Element::Text(value) = &elements[piece] {
                whole.insert_str(at, &escape(&String::from_utf8_lossy(value)));
            }
        }
        // So it can name a group that is still open, and then nothing matches.
        let Ok(regex) = Regex::parse(&whole, self.ignore_case) else { return Ok(None) };
        let Some(groups) = regex.find_groups(text)? else { return Ok(None) };
        let numbers = std::iter::once(0).chain(self.captures.iter().map(|capture| capture.group as usize));
        Ok(numbers.map(|number| groups.get(number).cloned()).collect())
    }

    /// A note for each variable or expression that the pattern uses and that has a value.
    pub fn substitutions(&self, variables: &Variables) -> Vec<String> {
        let note = |piece: &Piece| {
            let (Piece::String { name: source, .. } | Piece::Number { source, .. }) = piece else { return None };
            let Ok(Element::Text(value)) = self.element(piece, variables) else { return None };
            let is_plain = value.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"');
            let value = if is_plain {
                format!("\"{}\"", String::from_utf8_lossy(&value))
            } else {
                format!("\"{}\" (escaped value)", escaped(&value))
            };
            Some(format!("with \"{}\" equal to {value}", escaped(source.as_bytes())))
        };
        self.pieces.iter().filter_map(note).collect()
    }
}

fn escaped(text: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\\' | b'"' | b'\t' | b'\n' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.iter().map(escape).collect()
}

/// Splits what follows `[[` at its `]]`, which is not that of a regex's brackets.
fn split_block<'a>(whole: &str, text: &'a str) -> Result<(&'a str, &'a str), Malformed> {
    let (mut open, mut characters) = (0u32, text.char_indices());
    while let Some((at, c)) = characters.next() {
        match c {
            '\\' => _ = characters.next(),
            '[' => open += 1,
            ']' if open > 0 => open -= 1,
            ']' if text[at..].starts_with("]]") => return Ok((&text[..at], &text[at + 2..])),
            ']' => return Err(Malformed::at(whole, &text[at..], "missing closing \"]\" for regex variable")),
            _ => {}
        }
    }
    Err(Malformed {
        at: Some(offset_in(whole, text).saturating_sub(2)),
        message: "Invalid substitution block, no ]] found".into(),
    })
}
