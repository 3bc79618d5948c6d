//! Turns the text of a regex into its program.

use super::{Boundary, ByteSet, Regex, Step};
use crate::MAX_NESTING;

const MAX_REPEAT: usize = 255;
const MAX_STEPS: usize = 1 << 17;

const EMPTY: &str = "empty (sub)expression";
const PARENTHESES: &str = "parentheses not balanced";
const BRACKETS: &str = "brackets ([ ]) not balanced";
const REPETITION: &str = "repetition-operator operand invalid";
const COUNT: &str = "invalid repetition count(s)";
const TOO_LARGE: &str = "too large or too deeply nested";

type Program = Vec<Step>;
type Result<T> = std::result::Result<T, &'static str>;

impl Regex {
    pub fn parse(text: &str, ignore_case: bool) -> Result<Regex> {
        let plain = Regex::compile(text, ignore_case, false)?;
        if plain.has_back_reference { Regex::compile(text, ignore_case, true) } else { Ok(plain) }
    }

    fn compile(text: &str, ignore_case: bool, marks_groups: bool) -> Result<Regex> {
        let rest = text.as_bytes();
        let mut parser =
            Parser { rest, ignore_case, marks_groups, groups: 0, open_groups: Vec::new(), has_back_reference: false };
        let program = parser.alternatives(0)?;
        if !parser.rest.is_empty() {
            return Err(PARENTHESES);
        }
        Ok(Regex { program, groups: parser.groups, has_back_reference: parser.has_back_reference })
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    ignore_case: bool,
    marks_groups: bool,
    groups: u32,
    open_groups: Vec<u32>,
    has_back_reference: bool,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).inspect(|rest| self.rest = rest).is_some()
    }

    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn at_repetition(&self) -> bool {
        matches!(self.rest, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn alternatives(&mut self, depth: u32) -> Result<Program> {
        let (mut program, mut exits) = (Program::new(), Vec::new());
        loop {
            let start = program.len();
            if matches!(self.rest, [] | [b'|' | b')', ..]) {
                return Err(if depth == 0 && self.rest.starts_with(b")") { PARENTHESES } else { EMPTY });
            }
            while !matches!(self.rest, [] | [b'|' | b')', ..]) {
                program.extend(self.repeated_atom(depth)?);
                if program.len() > MAX_STEPS {
                    return Err(TOO_LARGE);
                }
            }
            if !self.eat("|") {
                break;
            }
            program.insert(start, Step::Fork((program.len() - start + 2) as i32));
            exits.push(program.len());
            program.push(Step::Jump(0));
        }
        for exit in exits {
            program[exit] = Step::Jump((program.len() - exit) as i32);
        }
        Ok(program)
    }

    fn repeated_atom(&mut self, depth: u32) -> Result<Program> {
        if self.at_repetition() || (self.rest.starts_with(b"^*")) {
            return Err(REPETITION);
        }
        let atom = self.atom(depth)?;
        if !self.at_repetition() {
            return Ok(atom);
        }
        let (least, most) = match self.next() {
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            _ => self.bounds()?,
        };
        if self.at_repetition() {
            return Err(REPETITION);
        }
        if atom.len() * most.unwrap_or(least) > MAX_STEPS {
            return Err(TOO_LARGE);
        }
        let len = atom.len() as i32;
        let mut program = atom.repeat(least);
        match most {
            None if least > 0 => program.push(Step::Fork(-len)),
            None => program = [&[Step::Fork(len + 2)], &atom[..], &[Step::Jump(-len - 1)]].concat(),
            Some(most) => {
                for left in (1..=most - least).rev() {
                    program.push(Step::Fork(left as i32 * (len + 1)));
                    program.extend(&atom);
                }
            }
        }
        Ok(program)
    }

    fn count(&mut self) -> Result<Option<usize>> {
        let mut count = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            count = Some(
                Some(count.unwrap_or(0) * 10 + usize::from(digit - b'0')).filter(|&n| n <= MAX_REPEAT).ok_or(COUNT)?,
            );
            self.rest = rest;
        }
        Ok(count)
    }

    fn bounds(&mut self) -> Result<(usize, Option<usize>)> {
        let least = self.count()?.ok_or(COUNT)?;
        let most = if self.eat(",") { self.count()? } else { Some(least) };
        if self.eat("}") && most.is_none_or(|most| least <= most) { Ok((least, most)) } else { Err(COUNT) }
    }

    fn atom(&mut self, depth: u32) -> Result<Program> {
        let step = match self.next().ok_or(EMPTY)? {
            b'(' if depth == MAX_NESTING => return Err(TOO_LARGE),
            b'(' if self.rest.is_empty() => return Err(PARENTHESES),
            b'(' => return self.group(depth),
            b'^' => Step::Assert(Boundary::LineStart),
            b'$' => Step::Assert(Boundary::LineEnd),
            b'.' => Step::Byte(inverse(ByteSet::default())),
            b'[' if self.eat("[:<:]]") => Step::Assert(Boundary::WordStart),
            b'[' if self.eat("[:>:]]") => Step::Assert(Boundary::WordEnd),
            b'[' => Step::Byte(self.bracket()?),
            b'\\' => match self.next().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.back_reference(u32::from(digit - b'0'))?,
                byte => self.literal(byte),
            },
            byte => self.literal(byte),
        };
        Ok(vec![step])
    }

    fn group(&mut self, depth: u32) -> Result<Program> {
        self.groups += 1;
        let number = self.groups;
        self.open_groups.push(number);
        let mut program = if self.rest.starts_with(b")") { Program::new() } else { self.alternatives(depth + 1)? };
        self.open_groups.pop();
        if self.marks_groups {
            program.insert(0, Step::Mark(2 * number));
            program.push(Step::Mark(2 * number + 1));
        }
        if self.eat(")") { Ok(program) } else { Err(PARENTHESES) }
    }

    fn back_reference(&mut self, group: u32) -> Result<Step> {
        if group > self.groups || self.open_groups.contains(&group) {
            return Err("invalid backreference number");
        }
        self.has_back_reference = true;
        Ok(Step::Repeat(group))
    }

    fn literal(&self, byte: u8) -> Step {
        let mut set = ByteSet::default();
        self.add(&mut set, byte);
        Step::Byte(set)
    }

    fn add(&self, set: &mut ByteSet, byte: u8) {
        set.insert(byte);
        if self.ignore_case {
            set.insert(byte.to_ascii_lowercase());
            set.insert(byte.to_ascii_uppercase());
        }
    }

    fn bracket(&mut self) -> Result<ByteSet> {
        let (negated, mut set) = (self.eat("^"), ByteSet::default());
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.eat("]") {
            if self.eat("[:") {
                let class = self.class()?;
                (0..=u8::MAX).filter(|&byte| class.contains(byte)).for_each(|byte| self.add(&mut set, byte));
                continue;
            }
            let low = self.bracket_member()?;
            let is_range = !self.rest.starts_with(b"-]") && self.eat("-");
            let high = if is_range { self.bracket_member()? } else { low };
            if high < low || (is_range && self.rest.starts_with(b"-") && !self.rest.starts_with(b"-]")) {
                return Err("invalid character range");
            }
            (low..=high).for_each(|byte| self.add(&mut set, byte));
        }
        Ok(if negated { inverse(set) } else { set })
    }

    fn bracket_member(&mut self) -> Result<u8> {
        if let [b'[', b'.', byte, b'.', b']', rest @ ..] | [b'[', b'=', byte, b'=', b']', rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(*byte);
        }
        self.next().ok_or(BRACKETS)
    }

    fn class(&mut self) -> Result<ByteSet> {
        type Accepts = fn(&u8) -> bool;
        const CLASSES: [(&str, Accepts); 12] = [
            ("alnum:]", u8::is_ascii_alphanumeric),
            ("alpha:]", u8::is_ascii_alphabetic),
            ("blank:]", |byte| matches!(byte, b' ' | b'\t')),
            ("cntrl:]", u8::is_ascii_control),
            ("digit:]", u8::is_ascii_digit),
            ("graph:]", u8::is_ascii_graphic),
            ("lower:]", u8::is_ascii_lowercase),
            ("print:]", |byte| matches!(byte, b' '..=b'~')),
            ("punct:]", u8::is_ascii_punctuation),
            ("space:]", |byte| matches!(byte, b'\t'..=b'\r' | b' ')),
            ("upper:]", u8::is_ascii_uppercase),
            ("xdigit:]", u8::is_ascii_hexdigit),
        ];
        let (_, accepts) = CLASSES.iter().find(|(name, _)| self.eat(name)).ok_or("invalid character class")?;
        Ok(ByteSet::of(|byte| accepts(&byte)))
    }
}

/// Every other byte but the newline.
fn inverse(mut set: ByteSet) -> ByteSet {
    set.insert(b'\n');
    ByteSet(set.0.map(|word| !word))
}
