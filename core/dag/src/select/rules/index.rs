//! Finds the rules for an operation. There are thousands and a function needs a few dozen, so each is compiled only when a
//! root first passes its guard.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::compile::Compiler;
use super::text::{Book, Line, Parsed};
use super::{Naming, Pattern, Rule, Selector, Shape, Vocabulary};
use crate::prelude::*;

pub struct Rules<S: Selector = Dag> {
    book: Book,
    vocabulary: Box<dyn Vocabulary<S>>,
    by_head: FxHashMap<S::Head, Group<S>>,
    pub naming: Naming,
}

struct Group<S: Selector> {
    lines: Vec<Line>,
    candidates: OnceLock<Vec<Candidate<S>>>,
}

pub struct Candidate<S: Selector> {
    /// The rule cannot fit a root that lacks these types or fails these tests.
    pub guard: Pattern<S>,
    line: Line,
    rule: OnceLock<Option<Box<Rule<S>>>>,
}

impl<S: Selector> Rules<S> {
    /// `files` are names and texts. Of the rules that fit, the first in this order acts.
    pub fn read(files: &[(&'static str, &'static str)], vocabulary: Box<dyn Vocabulary<S>>) -> Result<Rules<S>> {
        let mut book = Book::default();
        for &(file, text) in files {
            book.add_file(file, text).map_err(|fault| Error::bug(format!("{file}: {fault}")))?;
        }
        let mut by_head = FxHashMap::<S::Head, Group<S>>::default();
        let mut known = FxHashMap::<String, Vec<S::Head>>::default();
        let mut lookup = |names: &str, heads: &mut Vec<S::Head>| match known.get(names) {
            Some(found) => heads.extend(found),
            None => {
                let found: Vec<S::Head> = names.split('|').filter_map(|name| vocabulary.head(name)).collect();
                heads.extend(&found);
                known.insert(names.to_owned(), found);
            }
        };
        book.for_each_root(&mut lookup, &mut |line, heads| {
            for &head in heads {
                let empty = || Group { lines: Vec::new(), candidates: OnceLock::new() };
                by_head.entry(head).or_insert_with(empty).lines.push(line);
            }
        });
        Ok(Rules { book, naming: vocabulary.naming(), vocabulary, by_head })
    }

    pub fn for_head(&self, head: S::Head) -> &[Candidate<S>] {
        let Some(group) = self.by_head.get(&head) else { return &[] };
        group.candidates.get_or_init(|| {
            let (mut compiler, mut text) = (Compiler::new(&*self.vocabulary), String::new());
            let candidate = |&line: &Line| {
                text.clear();
                self.book.left_side(line, &mut text);
                Some(Candidate { guard: compiler.guard(&text)?, line, rule: OnceLock::new() })
            };
            group.lines.iter().filter_map(candidate).collect()
        })
    }

    /// `None` if it has a word that only the other selector knows.
    pub fn rule<'r>(&self, candidate: &'r Candidate<S>) -> Option<&'r Rule<S>> {
        let compile = || self.compile(candidate.line, &mut Compiler::new(&*self.vocabulary));
        candidate.rule.get_or_init(|| compile().expect("a test compiles all the rules").map(Box::new)).as_deref()
    }

    fn compile(&self, line: Line, compiler: &mut Compiler<S>) -> Parsed<Option<Rule<S>>> {
        let rule = self.book.terms(line).and_then(|terms| compiler.own_rule(&terms));
        rule.map_err(|fault| self.located(line, &fault))
    }

    fn located(&self, line: Line, fault: &str) -> String {
        format!("{}: {fault}, in `{}`", self.book.file(line), self.book.text(line))
    }

    /// For tests: compiles every rule, makes sure that it is found under each of its heads, and counts them.
    pub fn check_all(&self) -> Result<usize, String> {
        let (mut compiler, mut count) = (Compiler::new(&*self.vocabulary), 0);
        for line in self.book.lines() {
            let Some(rule) = self.compile(line, &mut compiler)? else { continue };
            let is_listed = |head| self.for_head(head).iter().any(|candidate| candidate.line == line);
            if !rule.pattern.heads().into_iter().all(is_listed) {
                return Err(self.located(line, "the root's operation must be plain to see"));
            }
            count += 1;
        }
        Ok(count)
    }
}

impl<S: Selector> Pattern<S> {
    fn heads(&self) -> Vec<S::Head> {
        match &self.shape {
            Shape::Node { heads, .. } => heads.clone(),
            Shape::Either(choices) => choices.iter().flat_map(Pattern::heads).collect(),
            _ => Vec::new(),
        }
    }
}
