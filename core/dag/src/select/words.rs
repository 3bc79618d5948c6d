//! The DAG's side of the rule language: its operations, and the tests that know no target.

use super::rules::{self, Parts, Selector, Test};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Op(Op),
    Intrinsic(Intrinsic),
}

pub type Word = rules::Word<Dag>;
/// Takes apart a value below a root, if it has the form.
pub(super) type Form = fn(&Dag, Node, Value) -> Option<Parts>;
pub(super) type Relation = fn(&Dag, &[Value]) -> bool;

impl Selector for Dag {
    const NAME: &str = "dag";
    const KNOWS_ALL: bool = true;
    type Head = Head;
    type Test = fn(&Dag, Value) -> bool;
    type Relation = Relation;
    type Form = Form;
    type Maker = fn(At, &[Value]) -> Value;
    type Procedure = fn(&Dag, Node) -> bool;
}

pub const WORDS: &[(&str, Word)] = &[
    ("divergent", Word::Test(|d, value| d.is_divergent(value))),
    ("uniform", Word::Test(|d, value| !d.is_divergent(value))),
    ("lone", Word::Test(|d, value| d.use_count(value) == 1)),
    ("unused", Word::Test(|d, value| !d.is_used(value))),
    ("undef", Word::Test(|d, value| d.is_undef(value))),
    ("anyext", Word::Test(|d, value| extension(d, value) == Some(Extension::Any))),
    ("sext", Word::Test(|d, value| extension(d, value) == Some(Extension::Sign))),
    ("zext", Word::Test(|d, value| extension(d, value) == Some(Extension::Zero))),
    ("whole", Word::Test(|d, value| extension(d, value).is_none() && d.as_store(value).is_none_or(|it| !it.truncates))),
];

fn extension(d: &Dag, value: Value) -> Option<Extension> {
    d.access(value)?.extension
}

pub(super) fn holds(d: &Dag, test: &Test<Dag>, value: Value) -> bool {
    match test {
        Test::Word(test) => test(d, value),
        Test::Function(test) => test(&d.func()),
        Test::Access(test) => d.access(value).is_some_and(|access| test(&access.mem)),
        Test::Memory(types) => d.access(value).is_some_and(|access| types.contains(access.ty)),
        Test::Range(low, high) => d.i64(value).is_some_and(|it| (low..=high).contains(&&it)),
        Test::Names(types) => d.named_type(value).is_some_and(|ty| types.contains(ty)),
        Test::Condition(conds) => d.cond(value).is_some_and(|cond| conds.contains(&cond)),
        Test::Not(opposite) => !holds(d, opposite, value),
        Test::Or(first, second) => holds(d, first, value) || holds(d, second, value),
    }
}
