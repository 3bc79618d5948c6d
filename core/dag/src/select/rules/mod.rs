//! Selection rules as data, for the DAG and for GlobalISel. `docs/selection-rules.md` describes their language.
//!
//! ```text
//! shift_and_add: (~add:i32?divergent (shl?lone a b) c) if gfx9+ => (V_LSHL_ADD_U32_e64 a b c)
//! ```

mod compile;
mod index;
mod parts;
mod text;
mod types;

use std::hash::Hash;
use std::sync::Arc;

pub use index::{Candidate, Rules};
use mir::{Function, Opcode, Reg};
pub use parts::{Naming, Parts, Slot};
pub use types::TypeSet;

use crate::prelude::*;

/// One who matches rules, with the kinds of code that its words stand for.
pub trait Selector: Sized + 'static {
    /// The condition that keeps a rule to this selector.
    const NAME: &str;
    /// Otherwise it passes over a rule for both selectors that has an operation or a word which it does not know.
    const KNOWS_ALL: bool;
    type Head: Copy + Eq + Hash;
    type Test: Copy + Send + Sync;
    type Relation: Copy + Send + Sync;
    type Form: Copy + Send + Sync;
    type Maker: Copy + Send + Sync;
    type Procedure: Copy + Send + Sync;
}

/// What a word means in a rule.
pub enum Word<S: Selector> {
    Test(S::Test),
    /// A test of several named values.
    Relation(S::Relation),
    /// Reads an operand of the root as parts, or declines. Forms run last, since they make instructions.
    Form(S::Form),
    /// Computes an operand of a result.
    Maker(S::Maker),
    /// Selects the root and says so, or leaves it to later rules.
    Procedure(S::Procedure),
    Common(CommonWord),
}

/// A word that needs no selector.
#[derive(Clone, Copy)]
pub enum CommonWord {
    OfFunction(fn(&Function) -> bool),
    OfAccess(fn(&MemOperand) -> bool),
    /// An immediate from others.
    Arithmetic(Arithmetic),
}

pub type Arithmetic = fn(&Function, &[i64]) -> i64;
pub type FunctionTest = Box<dyn Fn(&Function) -> bool + Send + Sync>;

impl<S: Selector> Clone for Word<S> {
    fn clone(&self) -> Word<S> {
        *self
    }
}

impl<S: Selector> Copy for Word<S> {}

pub trait Vocabulary<S: Selector>: Send + Sync {
    fn facts(&self) -> &'static mir::Facts;
    fn naming(&self) -> Naming;
    fn head(&self, name: &str) -> Option<S::Head>;
    fn word(&self, name: &str) -> Option<Word<S>>;
    /// A test that is spelt by a scheme, such as one for each feature.
    fn test(&self, text: &str) -> Option<FunctionTest>;
}

pub enum Test<S: Selector> {
    Word(S::Test),
    Function(FunctionTest),
    Access(fn(&MemOperand) -> bool),
    /// The type in memory.
    Memory(TypeSet),
    /// A constant from the first number to the second.
    Range(i64, i64),
    /// An operand that names a type.
    Names(TypeSet),
    Condition(Vec<Cond>),
    Not(Arc<Test<S>>),
    Or(Arc<Test<S>>, Arc<Test<S>>),
}

/// The number of a name within its rule.
pub type Variable = usize;

pub struct Pattern<S: Selector> {
    pub shape: Shape<S>,
    pub types: Option<TypeSet>,
    pub tests: Vec<Arc<Test<S>>>,
    pub name: Option<Variable>,
}

pub enum Shape<S: Selector> {
    Any,
    /// Any constant. Its name stands for it as an immediate.
    Constant,
    Int(i64),
    /// The constant of an `and` or an `or`. The DAG may have cleared bits that make no difference.
    Mask(i64),
    Float(f64),
    Node {
        heads: Vec<S::Head>,
        swaps: &'static [bool],
        operands: Vec<Pattern<S>>,
    },
    Form(S::Form),
    Either(Vec<Pattern<S>>),
}

pub enum Expression<S: Selector> {
    Variable(Variable),
    Field(Variable, String),
    Immediate(Variable),
    Number(Ty, i64),
    Register(Ty, Reg),
    Made(S::Maker, Vec<Expression<S>>),
    Computed(Arithmetic, Vec<Expression<S>>),
    Instruction(Instruction<S>),
}

pub struct Instruction<S: Selector> {
    pub opcode: Opcode,
    pub ty: Option<Ty>,
    pub operands: Vec<(Place, Expression<S>)>,
    /// The root's operands from this one on follow.
    pub rest: Option<usize>,
}

pub enum Place {
    Next,
    Named(String),
    /// It is copied there just before.
    Register(Reg),
}

pub enum Outcome<S: Selector> {
    Value(Expression<S>),
    Procedure(S::Procedure),
    Refusal(String),
}

pub struct Rule<S: Selector> {
    pub name: String,
    pub pattern: Pattern<S>,
    pub relations: Vec<(S::Relation, Vec<Variable>)>,
    /// Patterns that the root must fit as well.
    pub forms: Vec<Pattern<S>>,
    /// The values must be as wide as the registers of the instruction.
    pub is_sized: bool,
    /// Copies between the instructions of generic MIR do not keep it from fitting.
    pub ignores_copies: bool,
    pub variables: usize,
    pub outcome: Outcome<S>,
}
