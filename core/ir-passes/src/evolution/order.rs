//! The one order of the operands of a sum, product or extremum. It decides the order of the instructions made from them.

use std::cmp::Ordering;

use super::{Evolution, Expr, Kind, Terms};
use crate::prelude::{Constant, Int, Module, Op, ValueId};

/// Deeper than this, two expressions have no order.
const MAX_DEPTH: u32 = 32;
/// Deeper than this, two values count as alike.
const MAX_VALUE_DEPTH: u32 = 2;

fn kind_rank(kind: Kind) -> u8 {
    match kind {
        Kind::Constant(_) => 0,
        Kind::Trunc => 1,
        Kind::ZExt => 2,
        Kind::SExt => 3,
        Kind::Sum => 4,
        Kind::Product => 5,
        Kind::Quotient => 6,
        Kind::Recurrence(_) => 7,
        Kind::UMax => 8,
        Kind::SMax => 9,
        Kind::UMin => 10,
        Kind::SMin => 11,
        Kind::LazyUMin => 12,
        Kind::PtrToInt => 13,
        Kind::Opaque(_) => 14,
    }
}

/// The order in which LLVM numbers the classes of values.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Undef,
    Poison,
    Zero,
    Int,
    Float,
    Null,
    Aggregate,
    Function,
    Alias,
    Variable,
    Expression,
    Argument,
    Other,
    Terminator(u8),
    Arithmetic(u8),
    Access(u8),
    Cast(u8),
    Rest(u8),
    Freeze,
}

fn class(ir: &Module, value: ValueId) -> Class {
    if let Some(global) = ir.as_global(value) {
        return match (ir.function(global), ir[global].as_variable()) {
            (Some(_), _) => Class::Function,
            (_, Some(_)) => Class::Variable,
            _ => Class::Alias,
        };
    }
    match (ir.as_constant(value), ir.instruction(value).map(|inst| inst.op)) {
        (Some(Constant::Undef), _) => Class::Undef,
        (Some(Constant::Poison), _) => Class::Poison,
        (Some(Constant::Zero), _) => Class::Zero,
        (Some(Constant::Int(_)), _) => Class::Int,
        (Some(Constant::Float(_)), _) => Class::Float,
        (Some(Constant::Null), _) => Class::Null,
        (Some(Constant::Expr { .. }), _) => Class::Expression,
        (Some(_), _) => Class::Aggregate,
        (_, Some(Op::Freeze)) => Class::Freeze,
        (_, Some(op)) if op.is_terminator() => Class::Terminator(op as u8),
        (_, Some(op)) if op.is_binary() || op == Op::FNeg => Class::Arithmetic(op as u8),
        (_, Some(op)) if op.is_cast() => Class::Cast(op as u8),
        (_, Some(op)) if (op as u8) < Op::ICmp as u8 => Class::Access(op as u8),
        (_, Some(op)) => Class::Rest(op as u8),
        _ if ir.is_argument(value) => Class::Argument,
        _ => Class::Other,
    }
}

/// How a commutative operation treats numbers.
pub(super) struct Algebra {
    pub combine: fn(&Int, &Int) -> Int,
    pub neutral: Int,
    pub absorbing: Option<Int>,
}

impl Evolution<'_> {
    /// The operands in order, with all numbers made one. That stands first, unless it changes nothing.
    pub(super) fn arranged(&mut self, operands: &[Expr], algebra: Algebra) -> Terms {
        // With one number in front at most, as is usual, there is nothing to work out.
        if let [first, others @ ..] = operands
            && !others.is_empty()
            && !others.iter().any(|&other| self.is_constant(other))
        {
            let (mut terms, number) = (Terms::from_slice(operands), self.as_int(*first));
            if number.is_none_or(|number| *number != algebra.neutral && Some(number) != algebra.absorbing.as_ref()) {
                self.sort(&mut terms[usize::from(number.is_some())..]);
                return terms;
            }
        }
        let (mut number, mut rest) = (algebra.neutral.clone(), Terms::new());
        for &operand in operands {
            match self.as_int(operand) {
                Some(own) => number = (algebra.combine)(&number, own),
                None => rest.push(operand),
            }
        }
        if algebra.absorbing.as_ref() == Some(&number) {
            rest.clear();
        }
        self.sort(&mut rest);
        if rest.is_empty() || number != algebra.neutral {
            rest.insert(0, self.constant(number));
        }
        rest
    }

    /// By insertion, since the order is not total. Then equal operands are brought together.
    fn sort(&self, operands: &mut [Expr]) {
        for next in 1..operands.len() {
            let is_greater = |&other: &Expr| self.compare(operands[next], other, 0) == Some(Ordering::Less);
            let passed = operands[..next].iter().rev().take_while(|other| is_greater(other)).count();
            if passed > 0 {
                operands[next - passed..=next].rotate_right(1);
            }
        }
        for index in 1..operands.len() {
            if let Some(offset) = operands[index..].iter().position(|&other| other == operands[index - 1]) {
                operands.swap(index, index + offset);
            }
        }
    }

    fn compare(&self, a: Expr, b: Expr, depth: u32) -> Option<Ordering> {
        let (left, right) = (&self[a], &self[b]);
        let by_kind = kind_rank(left.kind).cmp(&kind_rank(right.kind));
        match (left.kind, right.kind) {
            _ if a == b || by_kind.is_ne() => Some(by_kind),
            _ if depth > MAX_DEPTH => None,
            (Kind::Opaque(a), Kind::Opaque(b)) => Some(self.compare_values(a, b, depth + 1)),
            (Kind::Constant(_), _) if left.bits != right.bits => Some(left.bits.cmp(&right.bits)),
            (Kind::Constant(_), _) => Some(self.as_int(a)?.ucmp(self.as_int(b)?)),
            // The inner or later loop comes first.
            (Kind::Recurrence(a), Kind::Recurrence(b)) if a != b => {
                Some(if self.precedes(a, b) { Ordering::Greater } else { Ordering::Less })
            }
            _ if left.operands.len() != right.operands.len() => Some(left.operands.len().cmp(&right.operands.len())),
            _ => (left.operands.iter().zip(&right.operands))
                .map(|(&a, &b)| self.compare(a, b, depth + 1))
                .find(|&order| order != Some(Ordering::Equal))
                .unwrap_or(Some(Ordering::Equal)),
        }
    }

    fn compare_values(&self, a: ValueId, b: ValueId, depth: u32) -> Ordering {
        let ir = &*self.ir;
        if depth > MAX_VALUE_DEPTH {
            return Ordering::Equal;
        }
        let key = |value| {
            let position = match ir.value(value).kind {
                ir::ValueKind::Argument { index, .. } => index,
                _ => ir.block_of(value).map_or(0, |block| self.shape.loops.depth(block)),
            };
            let global = ir.as_global(value).map(|id| &ir[id]);
            let global = global.map(|it| (it.linkage as u8, if it.linkage.is_local() { "" } else { it.name() }));
            let count = ir.instruction(value).map(|inst| inst.operands.len());
            (ir.is_ptr(ir.value_type(value)), class(ir, value), position, global, count)
        };
        key(a).cmp(&key(b)).then_with(|| match (ir.instruction(a), ir.instruction(b)) {
            (Some(a), Some(b)) => (a.operands.iter().zip(&b.operands))
                .map(|(&a, &b)| self.compare_values(a, b, depth + 1))
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal),
            _ => Ordering::Equal,
        })
    }
}
