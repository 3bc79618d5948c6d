//! Selection rules as data. `docs/selection-rules.md` describes their language.
//!
//! ```text
//! shift_and_add: (~add:i32?divergent (shl?lone a b) c) if gfx9+ => (V_LSHL_ADD_U32_e64 a b c)
//! ```

mod compile;
mod text;
mod types;

use std::sync::Arc;

use mir::{Opcode, Reg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(super) use types::TypeSet;

use crate::prelude::*;

/// Where among an instruction's operands a value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// In the place where the rule puts it.
    Main,
    /// In the operand whose name is that of the main one with this ending.
    Beside(&'static str),
    Named(&'static str),
}

/// The operands that one name of a rule stands for, such as all those of an address.
#[derive(Clone, Debug, Default)]
pub struct Parts(pub SmallVec<[(Slot, Value); 4]>);

impl From<Value> for Parts {
    fn from(value: Value) -> Parts {
        Parts::default().with(Slot::Main, value)
    }
}

impl Parts {
    pub fn with(mut self, slot: Slot, value: Value) -> Parts {
        self.0.push((slot, value));
        self
    }

    pub fn named(self, name: &'static str, value: Value) -> Parts {
        self.with(Slot::Named(name), value)
    }

    pub fn get(&self, slot: Slot) -> Option<Value> {
        self.0.iter().find(|part| part.0 == slot).map(|part| part.1)
    }
}

pub type Test = Arc<dyn Fn(&Dag, Value) -> bool + Send + Sync>;

/// What a word of the target's means in a rule.
#[derive(Clone, Copy)]
pub enum Word {
    Test(fn(&Dag, Value) -> bool),
    /// A test of several named values.
    Relation(Relation),
    /// Reads an operand of the root as parts, or declines. Forms run last, since they make nodes.
    Form(Form),
    /// Computes an operand of a result.
    Maker(fn(At, &[Value]) -> Value),
    /// Selects a node and says so, or leaves it to later rules.
    Procedure(fn(&Dag, Node) -> bool),
}

pub trait Vocabulary {
    fn facts(&self) -> &'static mir::Facts;
    fn operation(&self, name: &str) -> Option<Op>;
    fn has_operand(&self, opcode: Opcode, name: &str) -> bool;
    fn word(&self, name: &str) -> Option<Word>;
    /// A test that is spelt by a scheme, such as one for each feature.
    fn test(&self, text: &str) -> Option<Test>;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Op(Op),
    Intrinsic(Intrinsic),
}

/// The number of a name within its rule.
pub(super) type Variable = usize;

pub(super) struct Pattern {
    pub shape: Shape,
    pub types: Option<TypeSet>,
    pub tests: Vec<Test>,
    pub name: Option<Variable>,
}

pub(super) enum Shape {
    Any,
    /// Any constant. Its name stands for it as an immediate.
    Constant,
    Int(i64),
    /// The constant of an `and` or an `or`, less any bits that are known to make no difference.
    Mask(i64),
    Float(f64),
    Node {
        heads: Vec<Head>,
        swaps: &'static [bool],
        operands: Vec<Pattern>,
    },
    Form(Form),
    Either(Vec<Pattern>),
}

pub(super) enum Expression {
    Variable(Variable),
    Field(Variable, String),
    Immediate(Variable),
    Number(Ty, i64),
    Register(Ty, Reg),
    Made(fn(At, &[Value]) -> Value, Vec<Expression>),
    Instruction(Instruction),
}

pub(super) struct Instruction {
    pub opcode: Opcode,
    pub ty: Option<Ty>,
    pub operands: Vec<(Place, Expression)>,
    /// The root's operands from this one on follow.
    pub rest: Option<usize>,
}

pub(super) enum Place {
    Next,
    Named(String),
    /// It is copied there just before.
    Register(Reg),
}

/// Whether values belong together.
pub type Relation = fn(&Dag, &[Value]) -> bool;
/// Takes apart a value below a root, if it has the form.
pub type Form = fn(&Dag, Node, Value) -> Option<Parts>;

pub(super) enum Outcome {
    Value(Expression),
    Procedure(fn(&Dag, Node) -> bool),
    Refusal(String),
}

pub(super) struct Rule {
    pub name: String,
    pub pattern: Pattern,
    pub relations: Vec<(Relation, Vec<Variable>)>,
    /// Patterns that the root must fit as well.
    pub forms: Vec<Pattern>,
    /// The values must be as wide as the registers of the instruction.
    pub is_sized: bool,
    pub variables: usize,
    pub outcome: Outcome,
}

#[derive(Default)]
pub struct Rules {
    all: Vec<Rule>,
    by_head: FxHashMap<Head, Vec<u32>>,
}

impl Rules {
    /// `files` are names and texts. Of the rules that fit a node, the first in this order acts.
    pub fn compile(files: &[(&str, &str)], vocabulary: &dyn Vocabulary) -> Result<Rules> {
        let (mut rules, mut reader) = (Rules::default(), text::Reader::default());
        let mut compiler = compile::Compiler::new(vocabulary);
        for &(file, text) in files {
            let located = |fault: String| Error::bug(format!("{file}: {fault}"));
            for line in reader.lines(text).map_err(located)? {
                let in_line = |fault: String| located(format!("{fault}, in `{line}`"));
                let Some(terms) = reader.parse(&line).map_err(in_line)? else { continue };
                let rule = compiler.rule(&terms).map_err(in_line)?;
                for head in rule.pattern.heads() {
                    rules.by_head.entry(head).or_default().push(rules.all.len() as u32);
                }
                rules.all.push(rule);
            }
        }
        Ok(rules)
    }

    pub(super) fn for_head(&self, head: Head) -> impl Iterator<Item = &Rule> {
        self.by_head.get(&head).into_iter().flatten().map(|&index| &self.all[index as usize])
    }
}

impl Pattern {
    fn heads(&self) -> Vec<Head> {
        match &self.shape {
            Shape::Node { heads, .. } => heads.clone(),
            Shape::Either(choices) => choices.iter().flat_map(Pattern::heads).collect(),
            _ => Vec::new(),
        }
    }
}
