//! The ways to read an instruction as a base, a constant index and a stride, and the work that each takes.

use ir_analysis::values::Query;

use crate::addresses::{operands_of, subscripts};
use crate::evolution::{Evolution, Expr};
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    /// `base + index * stride`
    Sum,
    /// `(base + index) * stride`
    Product,
    /// Like a sum, but the base is a pointer and the index is the size of an element.
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Base,
    Stride,
    Index,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Part::Base => "base",
            Part::Stride => "stride",
            Part::Index => "index",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Form {
    pub inst: ValueId,
    pub family: Family,
    pub base: Expr,
    /// A number.
    pub index: ValueId,
    pub stride: ValueId,
    pub stride_expr: Expr,
    pub link: Option<Link>,
}

/// How a form follows from an earlier one.
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// The number of the earlier form.
    pub basis: usize,
    /// Where the two differ, and by how much.
    pub part: Part,
    pub change: ValueId,
}

/// How many instructions a computation takes, and how many variables they read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Work {
    Nothing,
    OneOnOne,
    OneOnTwo,
    TwoOnOne,
    TwoOnTwo,
}

impl Form {
    pub fn work(&self, se: &Evolution) -> Work {
        work(se.ir, self.family, se.as_int(self.base), se.ir.as_int(self.index), self.stride)
    }

    /// The work that is left when the basis is given.
    pub fn work_by(&self, ir: &Module, link: Link) -> Work {
        match link.part {
            Part::Base => work(ir, self.family, None, Some(&Int::one(2)), link.change),
            Part::Stride => work(ir, self.family, None, ir.as_int(self.index), link.change),
            Part::Index => work(ir, self.family, None, ir.as_int(link.change), self.stride),
        }
    }
}

fn work(ir: &Module, family: Family, base: Option<&Int>, index: Option<&Int>, stride: ValueId) -> Work {
    let stride = ir.as_int(stride);
    let is_zero = |number: Option<&Int>| number.is_some_and(Int::is_zero);
    let is_unit = |number: Option<&Int>| number.is_some_and(|number| number.is_one() || number.is_all_ones());
    if is_zero(stride) || is_zero(base) && is_unit(index) {
        return Work::Nothing;
    }
    match (family, base, stride) {
        (_, Some(_), Some(_)) => Work::Nothing,
        (Family::Product, Some(_), None) => Work::OneOnOne,
        (Family::Product, None, Some(_)) if is_zero(index) || is_unit(stride) => Work::OneOnOne,
        (Family::Product, None, Some(_)) => Work::TwoOnOne,
        (Family::Product, None, None) if is_zero(index) => Work::OneOnTwo,
        (Family::Product, None, None) => Work::TwoOnTwo,
        _ if is_zero(index) => Work::Nothing,
        (_, Some(_), None) if is_zero(base) || is_unit(index) => Work::OneOnOne,
        (_, Some(_), None) => Work::TwoOnOne,
        (_, None, Some(_)) => Work::OneOnOne,
        (_, None, None) if is_unit(index) => Work::OneOnTwo,
        (_, None, None) => Work::TwoOnTwo,
    }
}

/// Hands over each form of `inst` before it reads the next, since the order of questions to `se` matters.
pub(super) fn read(se: &mut Evolution, inst: ValueId, take: &mut dyn FnMut(&mut Evolution, Form)) {
    let mut offer = |se: &mut Evolution, family, base, index, stride| {
        let (index, stride_expr) = (se.ir.scalar_int(index), se.of(stride));
        take(se, Form { inst, family, base, index, stride, stride_expr, link: None });
    };
    let (op, ty) = (se.ir[inst].op, se.ir[inst].ty);
    if matches!(op, Op::Add | Op::Mul) && se.ir.is_int(ty) {
        let (a, b) = (se.ir[inst].operands[0], se.ir[inst].operands[1]);
        for (left, right) in [(a, b), (b, a)].into_iter().take(if a == b { 1 } else { 2 }) {
            let (family, base, index, stride) = if op == Op::Add {
                let (stride, index) = as_multiple(se.ir, right);
                (Family::Sum, left, index, stride)
            } else {
                let (base, index) = as_offset(se.ir, left);
                (Family::Product, base, index, right)
            };
            let base = se.of(base);
            offer(se, family, base, index, stride);
        }
    } else if op == Op::GetElementPtr && se.ir.is_ptr(ty) {
        let (operands, bits) = (se.ir[inst].operands.to_vec(), se.type_bits(ty));
        let indices: Vec<Expr> = operands[1..].iter().map(|&index| se.of(index)).collect();
        for subscript in subscripts(se.ir, inst) {
            let (mut others, count) = (indices.clone(), operands[subscript.position]);
            others[subscript.position - 1] = se.number_like(indices[subscript.position - 1], 0);
            let base = se.address_with(inst, &others);
            let unextended = operands_of(se.ir, count, Op::SExt).map(|[narrow]| narrow);
            for stride in std::iter::once(count).chain(unextended) {
                if se.type_bits(se.ir.value_type(stride)) <= bits {
                    offer(se, Family::Address, base, Int::new(bits, subscript.stride), stride);
                }
            }
        }
    }
}

/// `value` as another times a number.
fn as_multiple(ir: &Module, value: ValueId) -> (ValueId, Int) {
    let bits = ir.scalar_bits(ir.value_type(value));
    let with_number = |op| operands_of(ir, value, op).and_then(|[other, number]| Some((other, ir.as_int(number)?)));
    match (with_number(Op::Mul), with_number(Op::Shl)) {
        (Some((other, factor)), _) => (other, factor.clone()),
        (_, Some((other, shift))) => (other, Int::one(bits).shl(shift.limited(bits))),
        _ => (value, Int::one(bits)),
    }
}

/// `value` as another plus a number.
fn as_offset(ir: &Module, value: ValueId) -> (ValueId, Int) {
    if let Some([a, b]) = operands_of(ir, value, Op::Add).or(operands_of(ir, value, Op::Or)) {
        let (other, number) = if ir.as_int(b).is_some() { (a, b) } else { (b, a) };
        if let Some(offset) = ir.as_int(number)
            && (ir[value].op == Op::Add || Query::new(ir).have_no_common_bits(other, number))
        {
            return (other, offset.clone());
        }
    }
    (value, Int::zero(ir.scalar_bits(ir.value_type(value))))
}
