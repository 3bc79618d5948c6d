//! Shapes of expressions, written as text: `fits!(ir, [a, b], "and[not(M), _], and[M, _]")`.
//!
//! | Text | Matches |
//! | --- | --- |
//! | `_` | anything |
//! | `X` | anything, and the same value wherever the letter comes again |
//! | `#C` | the same, for an integer constant or a splat of one |
//! | `N=shape` | the shape, and names it |
//! | `0`, `1`, `-1`, `min`, `max`, `pow2`, `0.0`, `-0.0`, `zero`, `1.0` | such a constant; some lanes may be poison. `min` and `max` have a sign, and `zero` is a float of either sign |
//! | `undef`, `poison`, `const` | `undef` takes in `poison` |
//! | `sub(a, b)`, `ult(a, b)`, `icmp(a, b)`, `@fabs(a)` | an operation, a comparison or an intrinsic, with these first operands |
//! | `add[a, b]` | the same with the first two in either order. The first order that fits is final |
//! | `shl+nuw(a, b)`, `lshr/ashr(a, b)` | with a flag; either of two |
//! | `shape \| shape` | either |
//! | `not`, `neg`, `fneg`, `both`, `either`, `addlike`, `smax`, `smin`, `umax`, `umin` | each way of writing it: see [`Shapes`] |

use std::ops::Index;
use std::sync::OnceLock;

use ir::{Flags, Int, Module, Op, Predicate, ValueId};

use super::Shapes;

/// Matches values against shapes, one for each, and gives what the letters stand for.
#[macro_export]
macro_rules! fits {
    ($ir:expr, $values:expr, $text:literal) => {{
        static PATTERN: $crate::values::Pattern = $crate::values::Pattern::new($text);
        PATTERN.on(&$ir, &$values)
    }};
}

/// The text is read when it is first needed.
pub struct Pattern {
    text: &'static str,
    shapes: OnceLock<Vec<Shape>>,
}

/// The value of each letter.
#[derive(Clone, Copy, Default)]
pub struct Bound([Option<ValueId>; 26]);

impl Bound {
    pub fn get(&self, letter: char) -> Option<ValueId> {
        self.0[letter as usize - 'A' as usize]
    }

    /// The number that a `#` letter stands for.
    pub fn int(&self, ir: &Module, letter: char) -> Int {
        ir.splat_int(self[letter]).expect("the letter stands for a number")
    }
}

impl Index<char> for Bound {
    type Output = ValueId;
    fn index(&self, letter: char) -> &ValueId {
        self.0[letter as usize - 'A' as usize].as_ref().expect("the shape has this letter")
    }
}

enum Shape {
    Leaf(fn(&Module, ValueId) -> bool),
    Named(usize, Box<Shape>),
    Either(Box<[Shape; 2]>),
    Node { heads: Vec<(Head, Flags)>, commutes: bool, operands: Vec<Shape> },
}

#[derive(Clone, Copy)]
enum Head {
    Op(Op),
    Comparison(Predicate),
    Intrinsic(&'static str),
    Unary(fn(&Module, ValueId) -> Option<ValueId>),
    Binary(fn(&Module, ValueId) -> Option<[ValueId; 2]>),
    Extremum(Predicate),
}

impl Pattern {
    pub const fn new(text: &'static str) -> Pattern {
        Pattern { text, shapes: OnceLock::new() }
    }

    pub fn on(&self, ir: &Module, values: &[ValueId]) -> Option<Bound> {
        let shapes = self.shapes.get_or_init(|| {
            let mut reader = Reader(self.text);
            let shapes = reader.list();
            assert!(reader.0.is_empty(), "the shape `{}` is malformed", self.text);
            shapes
        });
        let mut bound = Bound::default();
        all_fit(shapes, ir, values, &mut bound).then_some(bound)
    }
}

fn all_fit(shapes: &[Shape], ir: &Module, values: &[ValueId], bound: &mut Bound) -> bool {
    // Most tries end here, and then no letter needs to be saved.
    if let [Shape::Node { heads, .. }, ..] = shapes
        && let [(Head::Op(op), _)] = heads[..]
        && values.first().is_none_or(|&value| ir.op(value) != Some(op))
    {
        return false;
    }
    let before = *bound;
    let fits = shapes.len() <= values.len() && shapes.iter().zip(values).all(|(it, &value)| it.fits(ir, value, bound));
    if !fits {
        *bound = before;
    }
    fits
}

impl Shape {
    fn fits(&self, ir: &Module, value: ValueId, bound: &mut Bound) -> bool {
        match self {
            Shape::Leaf(test) => test(ir, value),
            Shape::Named(letter, shape) => {
                shape.fits(ir, value, bound) && *bound.0[*letter].get_or_insert(value) == value
            }
            Shape::Either(shapes) => shapes.iter().any(|shape| shape.fits(ir, value, bound)),
            Shape::Node { heads, commutes, operands } => {
                let Some(operation) = ir.operation(value) else { return false };
                heads.iter().any(|&(head, flags)| {
                    let mut fit = |values: &[ValueId], straight: bool, swapped: bool| {
                        (straight && all_fit(operands, ir, values, bound))
                            || (*commutes && swapped && all_fit(operands, ir, &[values[1], values[0]], bound))
                    };
                    let is_sum = operation.op == Op::Or && matches!(head, Head::Binary(_));
                    match head {
                        _ if !operation.flags.contains(flags) && !is_sum => false,
                        Head::Op(op) => operation.op == op && fit(operation.operands, true, true),
                        Head::Comparison(wanted) => ir.comparison(value).is_some_and(|it| {
                            fit(operation.operands, it.predicate == wanted, it.predicate.swapped() == wanted)
                        }),
                        Head::Intrinsic(name) => {
                            let own = ir.intrinsic(value).and_then(|id| ir.intrinsic_name(id).strip_prefix("llvm."));
                            own == Some(name) && fit(operation.operands, true, true)
                        }
                        Head::Unary(read) => read(ir, value).is_some_and(|inner| fit(&[inner], true, false)),
                        Head::Binary(read) => read(ir, value).is_some_and(|pair| fit(&pair, true, true)),
                        Head::Extremum(wanted) => {
                            ir.extremum(value).is_some_and(|(order, pair)| order == wanted && fit(&pair, true, true))
                        }
                    }
                })
            }
        }
    }
}

struct Reader(&'static str);

impl Reader {
    fn take(&mut self, sign: char) -> bool {
        let rest = self.0.trim_start().strip_prefix(sign);
        self.0 = rest.unwrap_or(self.0).trim_start();
        rest.is_some()
    }

    fn word(&mut self) -> &'static str {
        let end = self.0.find(|it: char| !it.is_alphanumeric() && !"_.-@".contains(it)).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(end);
        self.0 = rest;
        word
    }

    fn list(&mut self) -> Vec<Shape> {
        let mut shapes = vec![self.shape()];
        while self.take(',') {
            shapes.push(self.shape());
        }
        shapes
    }

    fn shape(&mut self) -> Shape {
        let first = self.single();
        if self.take('|') { Shape::Either(Box::new([first, self.shape()])) } else { first }
    }

    fn single(&mut self) -> Shape {
        let is_number = self.take('#');
        let mut word = self.word();
        if let &[letter @ b'A'..=b'Z'] = word.as_bytes() {
            let shape = if self.take('=') { self.single() } else { leaf(if is_number { "#" } else { "_" }) };
            return Shape::Named(usize::from(letter - b'A'), Box::new(shape));
        }
        if !self.0.starts_with(['(', '[', '+', '/']) {
            return leaf(word);
        }
        let mut heads = Vec::new();
        loop {
            let mut flags = Flags::empty();
            while self.take('+') {
                flags |= Flags::from_name(&self.word().to_uppercase()).expect("the shape names a flag");
            }
            heads.push((head(word), flags));
            if !self.take('/') {
                break;
            }
            word = self.word();
        }
        let commutes = !self.take('(') && self.take('[');
        let operands = self.list();
        assert!(self.take(if commutes { ']' } else { ')' }), "a shape is not closed before `{}`", self.0);
        Shape::Node { heads, commutes, operands }
    }
}

fn leaf(word: &str) -> Shape {
    Shape::Leaf(match word {
        "_" => |_, _| true,
        "#" => |ir, value| ir.splat_int(value).is_some(),
        "0" => |ir, value| ir.is_zero(value) || ir.all_ints(value, Int::is_zero),
        "1" => |ir, value| ir.all_ints(value, Int::is_one),
        "-1" => |ir, value| ir.all_ints(value, Int::is_all_ones),
        "min" => |ir, value| ir.all_ints(value, Int::is_min_signed),
        "max" => |ir, value| ir.all_ints(value, Int::is_max_signed),
        "pow2" => |ir, value| ir.all_ints(value, Int::is_power_of_two),
        "0.0" => |ir, value| ir.all_floats(value, |it| it.is(0.0)),
        "-0.0" => |ir, value| ir.all_floats(value, |it| it.is(-0.0)),
        "zero" => |ir, value| ir.all_floats(value, |it| it.is_zero()),
        "1.0" => |ir, value| ir.splat_float(value).is_some_and(|it| it.is(1.0)),
        "undef" => Module::is_undef_throughout,
        "poison" => Module::is_poison,
        "const" => Module::is_constant,
        _ => panic!("`{word}` is no shape"),
    })
}

fn head(word: &'static str) -> Head {
    match word {
        "not" => Head::Unary(Module::not_of),
        "neg" => Head::Unary(Module::neg_of),
        "fneg" => Head::Unary(Module::fneg_of),
        "both" => Head::Binary(Module::as_both),
        "either" => Head::Binary(Module::as_either),
        "addlike" => Head::Binary(Module::as_sum),
        "smax" => Head::Extremum(Predicate::Sgt),
        "smin" => Head::Extremum(Predicate::Slt),
        "umax" => Head::Extremum(Predicate::Ugt),
        "umin" => Head::Extremum(Predicate::Ult),
        _ => {
            let predicate = || Predicate::from_name(word, false).or(Predicate::from_name(word, true));
            let known = Op::from_name(word).map(Head::Op).or(predicate().map(Head::Comparison));
            known.or(word.strip_prefix('@').map(Head::Intrinsic)).unwrap_or_else(|| panic!("`{word}` is no operation"))
        }
    }
}
