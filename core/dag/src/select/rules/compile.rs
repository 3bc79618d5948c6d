//! Gives the words of a rule their meanings.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::text::{Parsed, Term};
use super::{
    Expression, Head, Instruction, Outcome, Pattern, Place, Rule, Shape, Test, TypeSet, Variable, Vocabulary, Word,
    types,
};
use crate::prelude::*;

pub(super) struct Compiler<'v> {
    vocabulary: &'v dyn Vocabulary,
    tests: FxHashMap<String, Test>,
    heads: FxHashMap<String, Head>,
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

impl<'v> Compiler<'v> {
    pub fn new(vocabulary: &'v dyn Vocabulary) -> Compiler<'v> {
        let (tests, heads, names) = Default::default();
        Compiler { vocabulary, tests, heads, names, root_operands: 0 }
    }

    pub fn rule(&mut self, terms: &[Term]) -> Parsed<Rule> {
        self.names.clear();
        let arrow = terms.iter().position(|term| term.word == "=>").ok_or("`=>` is missing")?;
        let [name, root, conditions @ ..] = &terms[..arrow] else {
            return Err("a name or a pattern is missing".into());
        };
        let (mut pattern, mut relations, mut forms) = (self.pattern(root)?, Vec::new(), Vec::new());
        self.root_operands = root.terms.as_ref().map_or(0, Vec::len);
        for condition in conditions.iter().filter(|term| !["if", "sized"].contains(&&term.word[..])) {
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
        let is_sized = conditions.iter().any(|term| term.word == "sized");
        Ok(Rule { name, pattern, relations, forms, is_sized, variables: self.names.len(), outcome })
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

    fn pattern(&mut self, term: &Term) -> Parsed<Pattern> {
        let (core, notes) = term.word.split_at(term.word.find([':', '?']).unwrap_or(term.word.len()));
        let mut pattern = Pattern { shape: Shape::Any, types: None, tests: Vec::new(), name: None };
        let mut rest = notes;
        while let Some(note) = rest.get(1..) {
            let (note, later) = note.split_at(note.find([':', '?']).unwrap_or(note.len()));
            match rest.starts_with(':') {
                true => pattern.types = Some(TypeSet::parse(note).ok_or_else(|| unknown("type", note))?),
                false => pattern.tests.push(self.test(note)?),
            }
            rest = later;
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

    fn leaf(&mut self, word: &str, pattern: &mut Pattern) -> Parsed<()> {
        if let Some(name) = word.strip_prefix('#') {
            pattern.shape = Shape::Constant;
            pattern.name = self.declare(name, true)?;
        } else if let Some(number) = number(word) {
            pattern.shape = Shape::Int(number);
        } else if let Some(number) = word.parse().ok().filter(|_| word.contains('.')) {
            pattern.shape = Shape::Float(number);
        } else if let Some(named) = TypeSet::parse(word).filter(|_| !word.starts_with('b') || word.starts_with("bf")) {
            pattern.tests.push(Arc::new(move |d, value| d.named_type(value).is_some_and(|ty| named.contains(ty))));
        } else if word.starts_with("set") {
            let conds = word.split('|').map(|name| Cond::named(name).ok_or_else(|| unknown("condition", name)));
            let conds = conds.collect::<Parsed<Vec<_>>>()?;
            pattern.tests.push(Arc::new(move |d, value| d.cond(value).is_some_and(|cond| conds.contains(&cond))));
        } else {
            pattern.name = self.declare(word, false)?;
        }
        Ok(())
    }

    fn list(&mut self, head: &str, terms: &[Term], pattern: &mut Pattern) -> Parsed<()> {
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
        let heads =
            head.trim_start_matches(['~', '<']).split('|').map(|name| self.head(name)).collect::<Parsed<Vec<_>>>()?;
        if let ([Head::Op(Op::And | Op::Or)], [_, mask], []) = (&heads[..], &mut operands[..], &pattern.tests[..])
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

    fn head(&mut self, name: &str) -> Parsed<Head> {
        if let Some(&head) = self.heads.get(name) {
            return Ok(head);
        }
        let head = match Op::named(name).or_else(|| self.vocabulary.operation(name)) {
            Some(op) => Some(Head::Op(op)),
            None => self.vocabulary.facts().intrinsic_named(&format!("llvm.{name}")).map(Head::Intrinsic),
        };
        let head = head.ok_or_else(|| unknown("operation, intrinsic or form", name))?;
        self.heads.insert(name.to_owned(), head);
        Ok(head)
    }

    fn test(&mut self, text: &str) -> Parsed<Test> {
        if let Some(test) = self.tests.get(text) {
            return Ok(test.clone());
        }
        let test: Test = if let Some(types) = text.strip_prefix("mem=").and_then(TypeSet::parse) {
            Arc::new(move |d, value| d.access(value).is_some_and(|access| types.contains(access.ty)))
        } else if let Some((first, others)) = text.split_once('|') {
            let (first, others) = (self.test(first)?, self.test(others)?);
            Arc::new(move |d, value| first(d, value) || others(d, value))
        } else if let Some(opposite) = text.strip_prefix('!') {
            let opposite = self.test(opposite)?;
            Arc::new(move |d, value| !opposite(d, value))
        } else if let Some((Some(low), Some(high))) =
            text.split_once("..").map(|(low, high)| (number(low), number(high)))
        {
            Arc::new(move |d, value| d.i64(value).is_some_and(|it| (low..=high).contains(&it)))
        } else if let Some(Word::Test(test)) = common_test(text).or_else(|| self.vocabulary.word(text)) {
            Arc::new(test)
        } else {
            self.vocabulary.test(text).ok_or_else(|| unknown("test", text))?
        };
        self.tests.insert(text.to_owned(), test.clone());
        Ok(test)
    }

    fn expression(&self, term: &Term) -> Parsed<Expression> {
        let facts = self.vocabulary.facts();
        let (word, ty) = match term.word.split_once(':') {
            Some((word, ty)) => (word, Some(types::parse(ty).ok_or_else(|| unknown("type", ty))?)),
            None => (&term.word[..], None),
        };
        if let Some(terms) = &term.terms {
            return match self.vocabulary.word(word) {
                Some(Word::Maker(maker)) => {
                    Ok(Expression::Made(maker, terms.iter().map(|it| self.expression(it)).collect::<Parsed<_>>()?))
                }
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

    fn instruction(&self, name: &str, ty: Option<Ty>, terms: &[Term]) -> Parsed<Instruction> {
        let facts = self.vocabulary.facts();
        let opcode = facts.opcode_named(name).ok_or_else(|| unknown("opcode or maker", name))?;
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
                    None if self.vocabulary.has_operand(opcode, name) => Place::Named(name.to_owned()),
                    None => return Err(unknown("operand of that instruction", name)),
                },
            };
            instruction.operands.push((place, self.expression(term)?));
        }
        Ok(instruction)
    }
}

fn common_test(name: &str) -> Option<Word> {
    fn extension(d: &Dag, value: Value) -> Option<Extension> {
        d.access(value)?.extension
    }
    Some(Word::Test(match name {
        "divergent" => |d, value| d.is_divergent(value),
        "uniform" => |d, value| !d.is_divergent(value),
        "lone" => |d, value| d.use_count(value) == 1,
        "unused" => |d, value| !d.is_used(value),
        "undef" => |d, value| d.is_undef(value),
        "anyext" => |d, value| extension(d, value) == Some(Extension::Any),
        "sext" => |d, value| extension(d, value) == Some(Extension::Sign),
        "zext" => |d, value| extension(d, value) == Some(Extension::Zero),
        "whole" => |d, value| extension(d, value).is_none() && d.as_store(value).is_none_or(|it| !it.truncates),
        _ => return None,
    }))
}
