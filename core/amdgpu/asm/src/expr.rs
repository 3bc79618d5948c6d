//! Expressions for the assembler. What a function needs depends on its callees, which may come later in the file, so
//! such numbers are printed as formulas over symbols wherever they are not yet known.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::text::Symbol;
use amdgpu::Subtarget;

#[derive(Clone)]
pub(super) enum Expr {
    Number(i64),
    Variable(Rc<Variable>),
    /// The complement of a mask, which llc does not work out.
    Not(i64),
    Binary(Operator, Rc<(Expr, Expr)>),
    Call(Builtin, Rc<[Expr]>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Shl,
    Shr,
    Greater,
    Either,
}

/// The functions that the assembler knows. Some depend on the CPU.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Max,
    Or,
    AlignTo,
    /// Of whether VCC, flat scratch and XNACK are used.
    ExtraSgprs(Subtarget),
    /// Of AGPRs and VGPRs.
    TotalVgprs(Subtarget),
    /// Of four numbers that describe the CPU, an upper bound, SGPRs and VGPRs. Holds the dynamic VGPR block size.
    Occupancy(Subtarget, u32),
}

/// A symbol that `.set` gives a value. Definitions never form a cycle.
pub(super) struct Variable {
    pub name: Symbol,
    definition: RefCell<Option<Expr>>,
    value: Cell<Option<i64>>,
    /// The variables whose definitions name this one while it has no value.
    waiting: RefCell<Vec<Rc<Variable>>>,
}

impl Variable {
    pub fn new(name: String) -> Rc<Variable> {
        Rc::new(Variable {
            name: Symbol(name),
            definition: None.into(),
            value: None.into(),
            waiting: RefCell::default(),
        })
    }

    pub fn definition(&self) -> Expr {
        self.definition.borrow().clone().unwrap_or(Expr::Number(0))
    }

    pub fn define(self: &Rc<Self>, definition: Expr) {
        definition.for_each_leaf(&mut |leaf| match leaf {
            Expr::Variable(other) if other.value.get().is_none() => other.waiting.borrow_mut().push(self.clone()),
            _ => {}
        });
        self.definition.replace(Some(definition));
        let mut to_settle = vec![self.clone()];
        while let Some(variable) = to_settle.pop() {
            variable.value.set(variable.definition().value());
            if variable.value.get().is_some() {
                to_settle.append(&mut variable.waiting.borrow_mut());
            }
        }
    }

    /// Breaks its links to other variables, so that dropping a long chain of callers neither recurses nor leaks.
    pub fn forget(&self) {
        self.definition.take();
        self.waiting.take();
    }

    /// Shows `visit` the leaves of this definition and of those that it names, but not behind variables with a value.
    pub fn explore(&self, mut visit: impl FnMut(&Expr)) {
        let mut seen = FxHashSet::default();
        let mut to_visit: Vec<Expr> = self.definition.borrow().iter().cloned().collect();
        while let Some(definition) = to_visit.pop() {
            definition.for_each_leaf(&mut |leaf| {
                visit(leaf);
                if let Expr::Variable(other) = leaf
                    && other.value.get().is_none()
                    && seen.insert(Rc::as_ptr(other))
                {
                    to_visit.extend(other.definition.borrow().clone());
                }
            });
        }
    }
}

impl Default for Expr {
    fn default() -> Expr {
        Expr::Number(0)
    }
}

impl<T: Into<i64>> From<T> for Expr {
    fn from(number: T) -> Expr {
        Expr::Number(number.into())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident,)*) => {$(
        impl<T: Into<Expr>> std::ops::$trait<T> for Expr {
            type Output = Expr;
            fn $method(self, other: T) -> Expr {
                self.with(operators!(@$trait), other)
            }
        }
    )*};
    (@BitAnd) => { Operator::And };
    (@BitOr) => { Operator::Or };
    (@$same:ident) => { Operator::$same };
}
operators!(Add add, Sub sub, Mul mul, Div div, BitAnd bitand, BitOr bitor, Shl shl, Shr shr,);

impl Operator {
    fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Operator::Add => a.wrapping_add(b),
            Operator::Sub => a.wrapping_sub(b),
            Operator::Mul => a.wrapping_mul(b),
            Operator::Div => a.checked_div(b).unwrap_or(0),
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Shl => a << b,
            Operator::Shr => (a as u64 >> b) as i64,
            // A comparison gives all ones.
            Operator::Greater => -i64::from(a > b),
            Operator::Either => i64::from(a != 0 || b != 0),
        }
    }

    fn sign(self) -> &'static str {
        ["+", "-", "*", "/", "&", "|", "<<", ">>", ">", "||"][self as usize]
    }
}

impl Builtin {
    pub fn of(self, args: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::Call(self, args.into_iter().collect())
    }

    fn apply(self, args: &[i64]) -> Option<i64> {
        match (self, args) {
            (Builtin::Max, _) => args.iter().copied().max(),
            (Builtin::Or, _) => args.iter().copied().reduce(|a, b| a | b),
            (Builtin::AlignTo, &[value, to]) => {
                (value as u64).checked_next_multiple_of(to as u64).map(|value| value as i64)
            }
            (Builtin::ExtraSgprs(st), &[vcc, flat, xnack]) => {
                Some(st.extra_sgprs(vcc != 0, flat != 0, xnack != 0).into())
            }
            (Builtin::TotalVgprs(st), &[agprs, vgprs]) => Some(st.combined_vgprs(vgprs as u32, agprs as u32).into()),
            (Builtin::Occupancy(st, block), &[.., most, sgprs, vgprs]) => Some(
                most.min(st.occupancy_for_sgprs(sgprs as u32).min(st.occupancy_for_vgprs(vgprs as u32, block)).into()),
            ),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Builtin::Max => "max",
            Builtin::Or => "or",
            Builtin::AlignTo => "alignto",
            Builtin::ExtraSgprs(_) => "extrasgprs",
            Builtin::TotalVgprs(_) => "totalnumvgprs",
            Builtin::Occupancy(..) => "occupancy",
        }
    }
}

/// The bits that are surely 0 and those that are surely 1.
#[derive(Clone, Copy, Default)]
struct Known {
    zeros: u64,
    ones: u64,
}

impl Known {
    fn exactly(value: i64) -> Known {
        Known { zeros: !value as u64, ones: value as u64 }
    }

    fn value(self) -> Option<i64> {
        (self.zeros == !self.ones).then_some(self.ones as i64)
    }
}

impl Expr {
    pub fn with(self, operator: Operator, other: impl Into<Expr>) -> Expr {
        Expr::Binary(operator, Rc::new((self, other.into())))
    }

    pub fn div_ceil(self, divisor: u32) -> Expr {
        Builtin::AlignTo.of([self, divisor.into()]) / divisor
    }

    /// A field of a register, as the kernel descriptor reads it.
    pub fn field(&self, shift: u32, width: u32) -> Expr {
        (self.clone() & (((1i64 << width) - 1) << shift)) >> shift
    }

    pub fn with_field(self, shift: u32, width: u32, value: impl Into<Expr>) -> Expr {
        (self & Expr::Not(((1i64 << width) - 1) << shift)) | (value.into() << shift)
    }

    fn for_each_leaf(&self, visit: &mut impl FnMut(&Expr)) {
        match self {
            Expr::Binary(_, pair) => [&pair.0, &pair.1].into_iter().for_each(|side| side.for_each_leaf(visit)),
            Expr::Call(_, args) => args.iter().for_each(|arg| arg.for_each_leaf(visit)),
            _ => visit(self),
        }
    }

    /// Its value, if all that it depends on has been printed.
    pub fn value(&self) -> Option<i64> {
        match self {
            Expr::Number(value) => Some(*value),
            Expr::Not(mask) => Some(!mask),
            Expr::Variable(variable) => variable.value.get(),
            Expr::Binary(operator, pair) => Some(operator.apply(pair.0.value()?, pair.1.value()?)),
            Expr::Call(builtin, args) => builtin.apply(&args.iter().map(Expr::value).collect::<Option<Vec<_>>>()?),
        }
    }

    fn known(&self) -> Known {
        if let Some(value) = self.value() {
            return Known::exactly(value);
        }
        match self {
            Expr::Variable(variable) if matches!(variable.definition(), Expr::Call(Builtin::Or, _)) => {
                let mut ones = 0;
                variable.explore(|leaf| ones |= leaf.value().unwrap_or(0) as u64);
                Known { zeros: 0, ones }
            }
            Expr::Call(Builtin::Or, args) => {
                Known { zeros: 0, ones: args.iter().fold(0, |ones, arg| ones | arg.known().ones) }
            }
            Expr::Binary(operator, pair) => {
                let (a, b) = (pair.0.known(), pair.1.known());
                match (operator, a.value(), b.value()) {
                    (Operator::And, ..) => Known { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
                    (Operator::Or, ..) => Known { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
                    (Operator::Shl, _, Some(by)) => Known { zeros: !(!a.zeros << by), ones: a.ones << by },
                    (Operator::Shr, _, Some(by)) => Known { zeros: !(!a.zeros >> by), ones: a.ones >> by },
                    (Operator::Either, ..) if a.ones | b.ones != 0 => Known::exactly(1),
                    (Operator::Either | Operator::Greater, ..) => Known { zeros: !1, ones: 0 },
                    (_, Some(a), Some(b)) => Known::exactly(operator.apply(a, b)),
                    _ => Known::default(),
                }
            }
            _ => Known::default(),
        }
    }

    /// What llc prints for it. llc leaves the insides of divisions, comparisons and most builtins as they are.
    pub fn simplified(&self) -> Expr {
        use Operator::*;
        match (self, self.known().value()) {
            (Expr::Not(_), _) => self.clone(),
            (_, Some(value)) => Expr::Number(value),
            (Expr::Binary(operator, pair), _) => match (operator, pair.0.known().value(), pair.1.known().value()) {
                (Div | Greater | Either, ..) => self.clone(),
                (Add | Or, Some(0), _) | (Mul, Some(1), _) => pair.1.simplified(),
                (Add | Or | Sub | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) => pair.0.simplified(),
                _ => pair.0.simplified().with(*operator, pair.1.simplified()),
            },
            (Expr::Call(builtin @ (Builtin::Max | Builtin::Or), args), _) => {
                builtin.of(args.iter().map(Expr::simplified))
            }
            _ => self.clone(),
        }
    }

    /// Only a sum or difference at the left of another goes without parentheses.
    fn show(&self, f: &mut fmt::Formatter<'_>, enclosed: bool) -> fmt::Result {
        let is_sum = |expr: &Expr| matches!(expr, Expr::Binary(Operator::Add | Operator::Sub, _));
        match self {
            Expr::Number(value) => value.fmt(f),
            Expr::Not(mask) => write!(f, "~{mask}"),
            Expr::Variable(variable) => variable.name.fmt(f),
            Expr::Binary(..) if enclosed => write!(f, "({self})"),
            Expr::Binary(operator, pair) => {
                pair.0.show(f, !(is_sum(self) && is_sum(&pair.0)))?;
                if !matches!((operator, &pair.1), (Operator::Add, Expr::Number(..0))) {
                    f.write_str(operator.sign())?;
                }
                pair.1.show(f, true)
            }
            Expr::Call(builtin, args) => {
                f.write_str(builtin.name())?;
                args.iter()
                    .enumerate()
                    .try_for_each(|(place, arg)| write!(f, "{}{arg}", if place == 0 { "(" } else { ", " }))?;
                f.write_str(")")
            }
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f, false)
    }
}
