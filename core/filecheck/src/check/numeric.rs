//! Numeric blocks, `[[#FORMAT,NAME:EXPRESSION]]`. Values have 128 bits.

use super::variables::{Declarations, Variables, split_name};
use super::{Malformed, offset_in};
use crate::MAX_NESTING;

const BLANKS: [char; 2] = [' ', '\t'];
/// The most that a regex can count.
const MAX_PRECISION: usize = 255;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    /// `u`, `d`, `x` or `X`.
    letter: char,
    precision: usize,
    /// With `0x` in front.
    prefixed: bool,
}

impl Format {
    const UNSIGNED: Format = Format { letter: 'u', precision: 0, prefixed: false };

    fn is_hex(self) -> bool {
        matches!(self.letter, 'x' | 'X')
    }

    /// The regex for any number in this format.
    pub fn wildcard(self) -> String {
        let letters = match self.letter {
            'x' => "a-f",
            'X' => "A-F",
            _ => "",
        };
        let start = if self.prefixed {
            "0x"
        } else if self.letter == 'd' {
            "-?"
        } else {
            ""
        };
        match self.precision {
            0 => format!("{start}[0-9{letters}]+"),
            digits => format!("{start}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    /// `None` if the format cannot show the value.
    pub fn show(self, value: i128) -> Option<String> {
        let (magnitude, width, prefix) = (value.unsigned_abs(), self.precision, if self.prefixed { "0x" } else { "" });
        Some(match self.letter {
            'd' if value < 0 => format!("-{magnitude:0width$}"),
            _ if value < 0 => return None,
            'x' => format!("{prefix}{magnitude:0width$x}"),
            'X' => format!("{prefix}{magnitude:0width$X}"),
            _ => format!("{magnitude:0width$}"),
        })
    }

    pub fn read(self, text: &[u8]) -> Option<i128> {
        let digits = str::from_utf8(text.get(if self.prefixed { 2 } else { 0 }..)?).ok()?;
        i128::from_str_radix(digits, if self.is_hex() { 16 } else { 10 }).ok()
    }
}

type Operator = fn(i128, i128) -> Option<i128>;

#[derive(Debug)]
enum Term {
    Literal(i128),
    Line,
    Variable { name: String, at: usize },
    Apply(Operator),
}

/// In postfix order.
#[derive(Debug)]
pub struct Expression {
    terms: Vec<Term>,
    at: usize,
}

impl Expression {
    /// The value, or else one fault or more.
    pub fn evaluate(&self, variables: &Variables, line: usize) -> Result<i128, Vec<Malformed>> {
        let (mut stack, mut undefined) = (Vec::new(), Vec::new());
        for term in &self.terms {
            let value = match term {
                Term::Literal(value) => Some(*value),
                Term::Line => Some(line as i128),
                Term::Variable { name, at } => variables.numbers.get(name).copied().or_else(|| {
                    undefined.push(Malformed { at: Some(*at), message: format!("undefined variable: {name}") });
                    None
                }),
                Term::Apply(operator) => {
                    let (right, left) = (stack.pop().flatten(), stack.pop().flatten());
                    left.zip(right).and_then(|(left, right)| operator(left, right))
                }
            };
            stack.push(value);
        }
        stack.pop().flatten().ok_or_else(|| if undefined.is_empty() { vec![self.overflow()] } else { undefined })
    }

    pub fn overflow(&self) -> Malformed {
        Malformed {
            at: Some(self.at),
            message: "unable to substitute variable or numeric expression: overflow error".into(),
        }
    }
}

#[derive(Debug)]
pub struct Block {
    pub format: Format,
    pub defines: Option<String>,
    pub expression: Option<Expression>,
}

impl Block {
    /// Parses what follows `[[#`, or the old form `@LINE+N`. `text` is a slice of `whole`.
    pub fn parse(
        whole: &str,
        text: &str,
        is_old_form: bool,
        line: Option<usize>,
        declarations: &mut Declarations,
    ) -> Result<Block, Malformed> {
        let mut parser = Parser { whole, rest: text, line, declarations, terms: Vec::new(), formats: Vec::new() };
        let (mut stated, mut precision) = (None, 0);
        if let Some((specification, rest)) = text.split_once(',').filter(|(before, _)| !before.contains('(')) {
            parser.rest = specification.trim_matches(BLANKS);
            (stated, precision) = parser.format()?;
            parser.rest = rest;
        }
        let defined = parser.rest.split_once(':').map(|(name, rest)| {
            parser.rest = rest;
            name.trim_matches(BLANKS)
        });
        let has_constraint = parser.eat("==");
        parser.rest = parser.rest.trim_matches(BLANKS);
        if !parser.rest.is_empty() {
            if is_old_form { parser.line_offset()? } else { parser.sum(0, "")? }
        } else if has_constraint {
            return Err(parser.fault("empty numeric expression should not have a constraint"));
        }

        let format = match (stated, parser.formats.first()) {
            (Some(stated), _) => stated,
            (None, None) => Format { precision, ..Format::UNSIGNED },
            (None, Some(&(first, format))) => match parser.formats.iter().find(|(_, other)| *other != format) {
                None => format,
                Some((second, other)) => {
                    let (a, b) = (format.letter, other.letter);
                    let message = format!(
                        "implicit format conflict between '{first}' (%{a}) and '{second}' (%{b}), need an explicit format specifier"
                    );
                    return Err(Malformed::at(whole, text, message));
                }
            },
        };
        let defines = defined.map(|name| parser.declare(name, format)).transpose()?;
        let expression =
            (!parser.terms.is_empty()).then(|| Expression { terms: parser.terms, at: offset_in(whole, text) });
        Ok(Block { format, defines, expression })
    }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    line: Option<usize>,
    declarations: &'a mut Declarations,
    terms: Vec<Term>,
    /// The variables met so far.
    formats: Vec<(&'a str, Format)>,
}

impl Parser<'_> {
    fn fault(&self, message: impl Into<String>) -> Malformed {
        Malformed::at(self.whole, self.rest, message)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start_matches(BLANKS);
        self.rest.strip_prefix(text).inspect(|rest| self.rest = rest).is_some()
    }

    fn digits(&mut self, radix: u32) -> Option<i128> {
        let (digits, rest) =
            self.rest.split_at(self.rest.find(|c: char| !c.is_digit(radix)).unwrap_or(self.rest.len()));
        i128::from_str_radix(digits, radix).ok().inspect(|_| self.rest = rest)
    }

    /// The format, if it has a letter, and the precision.
    fn format(&mut self) -> Result<(Option<Format>, usize), Malformed> {
        const INVALID: &str = "invalid matching format specification in expression";
        if !self.eat("%") {
            return Err(self.fault(INVALID));
        }
        let prefixed = self.eat("#");
        let precision = if self.eat(".") { self.digits(10) } else { Some(0) };
        let Some(precision) = precision.filter(|&digits| digits <= MAX_PRECISION as i128).map(|digits| digits as usize)
        else {
            return Err(self.fault("invalid precision in format specifier"));
        };
        let format = self.rest.chars().next().map(|letter| Format { letter, precision, prefixed });
        match format {
            Some(format) if !"udxX".contains(format.letter) => {
                Err(self.fault("invalid format specifier in expression"))
            }
            _ if prefixed && !format.is_some_and(Format::is_hex) => {
                Err(self.fault("alternate form only supported for hex values"))
            }
            _ if self.rest.len() > 1 => Err(self.fault(INVALID)),
            _ => Ok((format, precision)),
        }
    }

    fn declare(&mut self, text: &str, format: Format) -> Result<String, Malformed> {
        let (name, rest) = split_name(self.whole, text)?;
        let message = if name.starts_with('@') {
            "definition of pseudo numeric variable unsupported".to_owned()
        } else if self.declarations.strings.contains(name) {
            format!("string variable with name '{name}' already exists")
        } else if !rest.is_empty() {
            "unexpected characters after numeric variable name".to_owned()
        } else if self.declarations.numbers.entry(name.to_owned()).or_insert((format, self.line)).0 != format {
            "format different from previous variable definition".to_owned()
        } else {
            return Ok(name.to_owned());
        };
        Err(Malformed::at(self.whole, name, message))
    }

    fn sign(&mut self) -> Result<Operator, Malformed> {
        if self.eat("+") {
            Ok(i128::checked_add)
        } else if self.eat("-") {
            Ok(i128::checked_sub)
        } else {
            Err(self.fault(format!("unsupported operation '{}'", self.rest.chars().next().unwrap_or(' '))))
        }
    }

    fn line_offset(&mut self) -> Result<(), Malformed> {
        self.variable()?;
        if !self.rest.is_empty() {
            let operator = self.sign()?;
            let offset = self.digits(10).ok_or_else(|| self.fault("invalid operand format"))?;
            self.terms.extend([Term::Literal(offset), Term::Apply(operator)]);
        }
        match self.rest {
            "" => Ok(()),
            rest => Err(self.fault(format!("unexpected characters at end of expression '{rest}'"))),
        }
    }

    /// Operands joined by `+` and `-`, up to the end or one of `stops`.
    fn sum(&mut self, depth: u32, stops: &str) -> Result<(), Malformed> {
        if depth == MAX_NESTING {
            return Err(self.fault(format!("this expression is nested more than {MAX_NESTING} deep")));
        }
        self.operand(depth)?;
        while self.rest.trim_start_matches(BLANKS).starts_with(|c| !stops.contains(c)) {
            let operator = self.sign()?;
            self.operand(depth)?;
            self.terms.push(Term::Apply(operator));
        }
        Ok(())
    }

    fn operand(&mut self, depth: u32) -> Result<(), Malformed> {
        if self.eat("(") {
            self.sum(depth + 1, ")")?;
            return if self.eat(")") { Ok(()) } else { Err(self.fault("missing ')' at end of nested expression")) };
        }
        match split_name(self.whole, self.rest) {
            Ok((name, rest)) if rest.trim_start_matches(BLANKS).starts_with('(') => self.call(name, depth),
            Ok(_) => self.variable(),
            Err(_) if self.rest.is_empty() => Err(self.fault("missing operand in expression")),
            Err(_) => {
                let invalid = self.fault("invalid operand format");
                let sign = if self.eat("-") { -1 } else { 1 };
                let is_octal = matches!(self.rest.as_bytes(), [b'0', b'0'..=b'9', ..]);
                let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8)];
                let radix = prefixes
                    .iter()
                    .find(|(prefix, _)| self.eat(prefix))
                    .map_or(if is_octal { 8 } else { 10 }, |found| found.1);
                let magnitude = self.digits(radix).ok_or(invalid)?;
                self.terms.push(Term::Literal(sign * magnitude));
                Ok(())
            }
        }
    }

    fn variable(&mut self) -> Result<(), Malformed> {
        let (name, rest) = split_name(self.whole, self.rest)?;
        if name == "@LINE" {
            self.terms.push(Term::Line);
            self.formats.push((name, Format::UNSIGNED));
        } else if name.starts_with('@') {
            return Err(self.fault(format!("invalid pseudo numeric variable '{name}'")));
        } else {
            let (format, line) = *self.declarations.numbers.entry(name.to_owned()).or_insert((Format::UNSIGNED, None));
            if line.is_some() && line == self.line {
                return Err(
                    self.fault(format!("numeric variable '{name}' defined earlier in the same CHECK directive"))
                );
            }
            self.terms.push(Term::Variable { name: name.to_owned(), at: offset_in(self.whole, name) });
            self.formats.push((name, format));
        }
        self.rest = rest;
        Ok(())
    }

    fn call(&mut self, name: &str, depth: u32) -> Result<(), Malformed> {
        let operator: Operator = match name {
            "add" => i128::checked_add,
            "sub" => i128::checked_sub,
            "mul" => i128::checked_mul,
            "div" => i128::checked_div,
            "max" => |a, b| Some(a.max(b)),
            "min" => |a, b| Some(a.min(b)),
            _ => return Err(self.fault(format!("call to undefined function '{name}'"))),
        };
        self.rest = &self.rest[name.len()..];
        for before in ["(", ","] {
            if !self.eat(before) {
                return Err(self.fault(format!("function '{name}' takes 2 arguments")));
            }
            self.sum(depth + 1, ",)")?;
        }
        self.terms.push(Term::Apply(operator));
        if self.eat(")") { Ok(()) } else { Err(self.fault("missing ')' at end of call expression")) }
    }
}
