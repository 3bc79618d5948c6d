//! Gives the words of a rule their meanings.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::text::{Parsed, Term, first_head, split_notes};
use super::{
    CommonWord, Expression, Instruction, Outcome, Pattern, Place, Rule, Selector, Shape, Test, TypeSet, Variable,
    Vocabulary, Word, types,
};
use crate::prelude::*;

const SELECTORS: [&str; 2] = ["dag", "gisel"];
const SIZED: &str = "sized";
const IGNORES_COPIES: &str = "through_copies";

pub(super) struct Compiler<'v, S: Selector> {
    vocabulary: &'v dyn Vocabulary<S>,
    tests: FxHashMap<String, Arc<Test<S>>>,
    heads: FxHashMap<String, Option<S::Head>>,
    /// Those of the present rule, and whether each is of a constant.
    names: Vec<(String, bool)>,
    /// How many operands its root names.
    root_operands: usize,
}

fn unknown(kind: &str, word: &str) -> String {
    format!("`{word}` is no {kind}")
}

fn number(word: &str) -> Option<i64> {
    word.strip_prefix("0x").map_or_else(|| word.parse().ok(), |hex| Some(u64::from_str_radix(hex, 16).ok()? as i64))
}

/// Each `:type` and `?test`, with whether it is a type.
fn notes(mut rest: &str) -> impl Iterator<Item = (bool, &str)> {
    std::iter::from_fn(move || {
        let (note, later) = split_notes(rest.get(1..)?);
        Some((std::mem::replace(&mut rest, later).starts_with(':'), note))
    })
}

impl<S: Selector> Test<S> {
    /// Whether it can be asked of any value. A selector's own word may count on the tests before it.
    fn is_plain(&self) -> bool {
        match self {
            Test::Word(_) => false,
            Test::Not(opposite) => opposite.is_plain(),
            Test::Or(first, second) => first.is_plain() && second.is_plain(),
            _ => true,
        }
    }
}

impl<'v, S: Selector> Compiler<'v, S> {
    pub fn new(vocabulary: &'v dyn Vocabulary<S>) -> Self {
        let (tests, heads, names) = Default::default();
        Compiler { vocabulary, tests, heads, names, root_operands: 0 }
    }

    /// `None` for a rule that is not for this selector.
    pub fn own_rule(&mut self, terms: &[Term]) -> Parsed<Option<Rule<S>>> {
        match terms.iter().find(|term| SELECTORS.contains(&&term.word[..])) {
            Some(only) if only.word != S::NAME => Ok(None),
            None if !S::KNOWS_ALL => Ok(self.rule(terms).ok()),
            _ => self.rule(terms).map(Some),
        }
    }

    /// What the text before a rule's arrow asks of the root's type, its access and the function. It takes no parsing, and
    /// the whole rule asks no less. `None` for a rule that is for the other selector.
    pub fn guard(&mut self, left_side: &str) -> Option<Pattern<S>> {
        let mut guard = Pattern { shape: Shape::Any, types: None, tests: Vec::new(), name: None };
        let mut tests = Vec::new();
        for (is_type, note) in notes(split_notes(first_head(left_side)).1) {
            if is_type {
                guard.types = TypeSet::parse(note);
            } else {
                tests.push(note);
            }
        }
        let mut depth = 0;
        for word in left_side.split_ascii_whitespace().skip(1) {
            let count = |mark: u8| word.bytes().filter(|&it| it == mark).count();
            depth += count(b'(');
            if depth == 0 && SELECTORS.contains(&word) && word != S::NAME {
                return None;
            }
            if depth == 0 && !Self::is_keyword(word) {
                tests.push(word);
            }
            depth = depth.saturating_sub(count(b')'));
        }
        guard.tests = tests.into_iter().filter_map(|text| self.test(text).ok()).filter(|it| it.is_plain()).collect();
        Some(guard)
    }

    fn is_keyword(word: &str) -> bool {
        ["if", SIZED, IGNORES_COPIES, S::NAME].contains(&word)
    }

    fn rule(&mut self, terms: &[Term]) -> Parsed<Rule<S>> {
        self.names.clear();
        let arrow = terms.iter().position(|term| term.word == "=>").ok_or("`=>` is missing")?;
        let [name, root, conditions @ ..] = &terms[..arrow] else {
            return Err("a name or a pattern is missing".into());
        };
        let (mut pattern, mut relations, mut forms) = (self.pattern(root)?, Vec::new(), Vec::new());
        self.root_operands = root.terms.as_ref().map_or(0, Vec::len);
        for condition in conditions.iter().filter(|term| !Self::is_keyword(&term.word)) {
            match (&condition.terms, self.vocabulary.word(&condition.word)) {
                (None, _) => pattern.tests.insert(0, self.test(&format!("{}{}", condition.prefix, condition.word))?),
                (Some(names), Some(Word::Relation(relation))) => {
                    relations.push((relation, names.iter().map(|it| self.variable(&it.word)).collect::<Parsed<_>>()?));
                }
                _ => forms.push(self.pattern(condition)?),
            }
        }
        let outcome = match &terms[arrow + 1..] {
            [keyword, name] if keyword.word == "do" => match self.vocabulary.word(&name.word) {
                Some(Word::Procedure(procedure)) => Outcome::Procedure(procedure),
                _ => return Err(unknown("procedure", &name.word)),
            },
            [keyword, words @ ..] if keyword.word == "refuse" => {
                Outcome::Refusal(words.iter().map(|it| &it.word[..]).collect::<Vec<_>>().join(" "))
            }
            [result] => Outcome::Value(self.expression(result)?),
            _ => return Err("there must be one result".into()),
        };
        let name = name.word.strip_suffix(':').ok_or("a name must end in `:`")?.to_owned();
        let [is_sized, ignores_copies] =
            [SIZED, IGNORES_COPIES].map(|word| conditions.iter().any(|it| it.word == word));
        Ok(Rule { name, pattern, relations, forms, is_sized, ignores_copies, variables: self.names.len(), outcome })
    }

    fn declare(&mut self, name: &str, is_constant: bool) -> Parsed<Option<Variable>> {
        if name == "_" {
            return Ok(None);
        }
        if !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            return Err(unknown("name", name));
        }
        if self.variable(name).is_err() {
            self.names.push((name.to_owned(), is_constant));
        }
        self.variable(name).map(Some)
    }

    fn variable(&self, name: &str) -> Parsed<Variable> {
        self.names.iter().position(|known| known.0 == name).ok_or_else(|| unknown("name of the pattern", name))
    }

    fn pattern(&mut self, term: &Term) -> Parsed<Pattern<S>> {
        let (core, rest) = split_notes(&term.word);
        let mut pattern = Pattern { shape: Shape::Any, types: None, tests: Vec::new(), name: None };
        for (is_type, note) in notes(rest) {
            match is_type {
                true => pattern.types = Some(TypeSet::parse(note).ok_or_else(|| unknown("type", note))?),
                false => pattern.tests.push(self.test(note)?),
            }
        }
        match &term.terms {
            Some(terms) => self.list(core, terms, &mut pattern)?,
            None => self.leaf(core, &mut pattern)?,
        }
        if let Some(name) = term.prefix.strip_suffix('@') {
            pattern.name = self.declare(name, false)?;
        }
        Ok(pattern)
    }

    fn leaf(&mut self, word: &str, pattern: &mut Pattern<S>) -> Parsed<()> {
        if let Some(name) = word.strip_prefix('#') {
            pattern.shape = Shape::Constant;
            pattern.name = self.declare(name, true)?;
        } else if let Some(number) = number(word) {
            pattern.shape = Shape::Int(number);
        } else if let Some(number) = word.parse().ok().filter(|_| word.contains('.')) {
            pattern.shape = Shape::Float(number);
        } else if let Some(named) = TypeSet::parse(word).filter(|_| !word.starts_with('b') || word.starts_with("bf")) {
            pattern.tests.push(Arc::new(Test::Names(named)));
        } else if word.starts_with("set") {
            let conds = word.split('|').map(|name| Cond::named(name).ok_or_else(|| unknown("condition", name)));
            pattern.tests.push(Arc::new(Test::Condition(conds.collect::<Parsed<_>>()?)));
        } else {
            pattern.name = self.declare(word, false)?;
        }
        Ok(())
    }

    fn list(&mut self, head: &str, terms: &[Term], pattern: &mut Pattern<S>) -> Parsed<()> {
        if let (Some(Word::Form(form)), [name]) = (self.vocabulary.word(head), terms) {
            let inner = self.pattern(name)?;
            pattern.tests.extend(inner.tests);
            pattern.types = inner.types.or(pattern.types.take());
            pattern.name = inner.name;
            pattern.shape = Shape::Form(form);
            return Ok(());
        }
        let mut operands = terms.iter().map(|term| self.pattern(term)).collect::<Parsed<Vec<_>>>()?;
        if head == "either" {
            pattern.shape = Shape::Either(operands);
            return Ok(());
        }
        let names = head.trim_start_matches(['~', '<']);
        let heads = self.heads(names)?;
        if let ("and" | "or", [_, mask], []) = (names, &mut operands[..], &pattern.tests[..])
            && let Shape::Int(bits) = mask.shape
            && !(bits as u32).is_power_of_two()
        {
            mask.shape = Shape::Mask(bits);
        }
        let swaps: &[bool] = match head.chars().next() {
            Some('~') => &[false, true],
            Some('<') => &[true],
            _ => &[false],
        };
        pattern.shape = Shape::Node { heads, swaps, operands };
        Ok(())
    }

    /// A name that only the other selector knows gives none.
    fn heads(&mut self, names: &str) -> Parsed<Vec<S::Head>> {
        let mut heads = Vec::new();
        for name in names.split('|') {
            if !self.heads.contains_key(name) {
                self.heads.insert(name.to_owned(), self.vocabulary.head(name));
            }
            match self.heads[name] {
                Some(head) => heads.push(head),
                None if !S::KNOWS_ALL || name.starts_with("G_") => {}
                None => return Err(unknown("operation, intrinsic or form", name)),
            }
        }
        if heads.is_empty() { Err(unknown("operation, intrinsic or form", names)) } else { Ok(heads) }
    }

    fn test(&mut self, text: &str) -> Parsed<Arc<Test<S>>> {
        if let Some(test) = self.tests.get(text) {
            return Ok(test.clone());
        }
        let bounds = text.split_once("..").and_then(|(low, high)| number(low).zip(number(high)));
        let test = Arc::new(if let Some(types) = text.strip_prefix("mem=").and_then(TypeSet::parse) {
            Test::Memory(types)
        } else if let Some((first, others)) = text.split_once('|') {
            Test::Or(self.test(first)?, self.test(others)?)
        } else if let Some(opposite) = text.strip_prefix('!') {
            Test::Not(self.test(opposite)?)
        } else if let Some((low, high)) = bounds {
            Test::Range(low, high)
        } else {
            match self.vocabulary.word(text) {
                Some(Word::Test(test)) => Test::Word(test),
                Some(Word::Common(CommonWord::OfFunction(test))) => Test::Function(Box::new(test)),
                Some(Word::Common(CommonWord::OfAccess(test))) => Test::Access(test),
                _ => Test::Function(self.vocabulary.test(text).ok_or_else(|| unknown("test", text))?),
            }
        });
        self.tests.insert(text.to_owned(), test.clone());
        Ok(test)
    }

    fn expression(&self, term: &Term) -> Parsed<Expression<S>> {
        let facts = self.vocabulary.facts();
        let (word, ty) = match term.word.split_once(':') {
            Some((word, ty)) => (word, Some(types::parse(ty).ok_or_else(|| unknown("type", ty))?)),
            None => (&term.word[..], None),
        };
        if let Some(terms) = &term.terms {
            let inputs = || terms.iter().map(|it| self.expression(it)).collect::<Parsed<_>>();
            return match self.vocabulary.word(word) {
                Some(Word::Maker(maker)) => Ok(Expression::Made(maker, inputs()?)),
                Some(Word::Common(CommonWord::Arithmetic(compute))) => Ok(Expression::Computed(compute, inputs()?)),
                _ => self.instruction(word, ty, terms).map(Expression::Instruction),
            };
        }
        let numbered = || facts.sub_reg_named(word).map(|it| it.0).or(facts.class_named(word).map(|it| it.0));
        Ok(if let Ok(variable) = self.variable(word) {
            if self.names[variable].1 { Expression::Immediate(variable) } else { Expression::Variable(variable) }
        } else if let Some(name) = word.strip_prefix('#') {
            Expression::Immediate(self.variable(name)?)
        } else if let Some((name, field)) = word.split_once('.') {
            Expression::Field(self.variable(name)?, field.to_owned())
        } else if let Some(name) = word.strip_prefix('$') {
            Expression::Register(ty.unwrap_or(Ty::I32), facts.reg_named(name).ok_or_else(|| unknown("register", name))?)
        } else {
            let number = number(word).or_else(|| numbered().map(i64::from)).ok_or_else(|| unknown("operand", word))?;
            Expression::Number(ty.unwrap_or(Ty::I32), number)
        })
    }

    fn instruction(&self, name: &str, ty: Option<Ty>, terms: &[Term]) -> Parsed<Instruction<S>> {
        let facts = self.vocabulary.facts();
        let opcode = facts.opcode_named(name).ok_or_else(|| unknown("opcode or maker", name))?;
        let name_of = self.vocabulary.naming().name;
        let has_operand =
            |name| (0..facts.desc(opcode).num_operands()).any(|index| name_of(opcode, index) == Some(name));
        let mut instruction = Instruction { opcode, ty, operands: Vec::new(), rest: None };
        for term in terms {
            let place = match term.prefix.strip_suffix('=') {
                None if term.word == "..." => {
                    instruction.rest = Some(self.root_operands);
                    continue;
                }
                None => Place::Next,
                Some(name) => match name.strip_prefix('$') {
                    Some(name) => Place::Register(facts.reg_named(name).ok_or_else(|| unknown("register", name))?),
                    None if has_operand(name) => Place::Named(name.to_owned()),
                    None => return Err(unknown("operand of that instruction", name)),
                },
            };
            instruction.operands.push((place, self.expression(term)?));
        }
        Ok(instruction)
    }
}
