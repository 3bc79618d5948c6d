//! Rules for comparisons, and for the selects and branches that take them.

mod branches;
mod comparing;
mod lanewise;
mod operands;
mod selects;

use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Select => selects::RULES,
        Op::SelectCc => {
            rules![selects::simplify_own_comparison, operands::root_of_negative, operands::of_loads, selects::as_choice]
        }
        Op::Vselect => lanewise::RULES,
        Op::Setcc => rules![branches::simplify_comparison],
        Op::Setcccarry => rules![branches::compare_without_carry],
        Op::Brcond => rules![branches::thaw_condition, branches::thaw_comparison, branches::branch_on_comparison],
        _ => &[],
    }
}

/// `a cond b ? yes : no`, however it is written.
#[derive(Clone, Copy)]
pub struct Choice {
    pub a: Value,
    pub b: Value,
    pub cond: Cond,
    pub yes: Value,
    pub no: Value,
}

impl Choice {
    pub fn of(d: &Dag, node: Node) -> Option<Choice> {
        if let Some([a, b, yes, no, cond]) = d.as_op(node, Op::SelectCc) {
            return Some(Choice { a, b, cond: d.cond(cond)?, yes, no });
        }
        let [condition, yes, no] = d.as_op(node, Op::Select).or_else(|| d.as_op(node, Op::Vselect))?;
        let (a, b, cond) = d.as_setcc(condition)?;
        Some(Choice { a, b, cond, yes, no })
    }

    /// The same choice on integers, by the opposite test.
    fn inverted(self) -> Choice {
        Choice { cond: self.cond.inverse(true), yes: self.no, no: self.yes, ..self }
    }
}
