//! Rules written as "these operands, if that, become this".
//!
//! ```text
//! rewrites! { ADD(c, d, node, at, ty):
//!     fold_constants;                                     // a function that is a rule
//!     negated_addend(a, (Sub 0 b)) => at.sub(a, b);
//!     cancels((Sub a b) ~ b) if !ty.is_vector() => a;     // `~` tries both orders
//! }
//! ```
//!
//! | Shape | Fits |
//! | --- | --- |
//! | `_`, `x` | anything; a name that comes again must be the same value |
//! | `(Add x y)`, `(~Add x y)` | that operation, with its first operands in this order, or in either |
//! | `((Shl Srl) x y)` | any of these operations |
//! | `[Add x y]`, `[x]` | the same, if the value has one use |
//! | `{name SHAPE}` | that shape, and names the whole |
//! | `(({op}) x y)`, `(() x y)` | the operation that a Rust expression gives; any operation |
//! | `(= x)` | the value that the Rust variable holds |
//! | `0`, `1`, `ONES`, `SIGN`, `TOP` | that constant in every lane; `SIGN` is the highest bit and `TOP` its number |
//! | `(Not x)` | `xor` with all ones |
//! | `(Const k)`, `(Plain k)` | a constant or a vector of them; `Plain` leaves out opaque ones |
//! | `(Int k)`, `(Splat k)` | a scalar constant, or one in every lane, as an `Int` |
//! | `(Amount k)` | the same as `Splat`, as a `u32` |
//! | `(Cond k)`, `(Type k)` | a condition, a type |
//!
//! An operand that has fitted one way is not tried again in another. llc's matcher does not go back either.

use smallvec::SmallVec;

use crate::prelude::*;

pub enum Shape<'s> {
    Any,
    Is(Value),
    Number(u64),
    Ones,
    Sign,
    Top,
    Test(fn(&Dag, Value) -> bool),
    Named(Name, &'s Shape<'s>),
    Lone(&'s Shape<'s>),
    /// With no `ops`, any operation fits.
    Node {
        ops: &'s [Op],
        commutes: bool,
        args: &'s [Shape<'s>],
    },
}

/// A hash of a name. Those of one shape are few and short.
pub type Name = u32;

pub const fn name(text: &str) -> Name {
    let (mut hash, mut place) = (0u32, 0);
    while place < text.len() {
        hash = hash.wrapping_mul(131).wrapping_add(text.as_bytes()[place] as u32);
        place += 1;
    }
    hash
}

/// The values that the names of a shape stand for.
#[derive(Default)]
pub struct Found(SmallVec<[(Name, Value); 8]>);

impl Found {
    pub fn get(&self, name: Name) -> Option<Value> {
        self.0.iter().find(|it| it.0 == name).map(|it| it.1)
    }
}

impl Shape<'_> {
    pub fn fit(&self, d: &Dag, value: impl Into<Value>, found: &mut Found) -> bool {
        let value = value.into();
        self.fits(d, value, value, found)
    }

    pub fn suits(&self, d: &Dag, value: impl Into<Value>) -> bool {
        self.fit(d, value, &mut Found::default())
    }

    /// With a `swap` of 1, the first two change places.
    fn operands_fit(
        shapes: &[Shape],
        d: &Dag,
        (user, args): (Value, &[Value]),
        swap: usize,
        found: &mut Found,
    ) -> bool {
        let pairs =
            || shapes.iter().enumerate().map(|(slot, shape)| (shape, args[if slot < 2 { slot ^ swap } else { slot }]));
        // Most attempts fail at an operand's operation, which is seen without naming anything.
        pairs().all(|(shape, arg)| shape.ops().is_empty() || shape.ops().contains(&d.op(arg)))
            && pairs().all(|(shape, arg)| shape.fits(d, arg, user, found))
    }

    /// Empty if it is not tied to some.
    fn ops(&self) -> &[Op] {
        let mut shape = self;
        loop {
            match *shape {
                Shape::Named(_, inner) | Shape::Lone(inner) => shape = inner,
                Shape::Node { ops, .. } => return ops,
                _ => return &[],
            }
        }
    }

    fn fits(&self, d: &Dag, value: Value, user: Value, found: &mut Found) -> bool {
        match *self {
            Shape::Any => true,
            Shape::Is(wanted) => value == wanted,
            Shape::Number(wanted) => d.lane_int(value).is_some_and(|it| it.to_u64() == Some(wanted)),
            Shape::Ones => d.is_all_ones_or_splat(value),
            Shape::Sign => d.lane_int(value).is_some_and(|it| it.is_min_signed()),
            Shape::Top => d.splat_amount(value).is_some_and(|amount| amount + 1 == d.ty(user).scalar_bits()),
            Shape::Test(test) => test(d, value),
            Shape::Lone(shape) => shape.fits(d, value, user, found) && d.has_one_use(value),
            Shape::Named(name, shape) => {
                match found.get(name) {
                    Some(earlier) if earlier != value => return false,
                    Some(_) => {}
                    None => found.0.push((name, value)),
                }
                matches!(shape, Shape::Any) || shape.fits(d, value, user, found)
            }
            Shape::Node { ops, commutes, args: shapes } => d.with_operation(value, |op, args| {
                if !(ops.is_empty() || ops.contains(&op)) || args.len() < shapes.len() {
                    return false;
                }
                let known = found.0.len();
                Shape::operands_fit(shapes, d, (value, args), 0, found)
                    || commutes && {
                        found.0.truncate(known);
                        Shape::operands_fit(shapes, d, (value, args), 1, found)
                    }
            }),
        }
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! shape {
    (_) => { $crate::combine::Shape::Any };
    (ONES) => { $crate::combine::Shape::Ones };
    (SIGN) => { $crate::combine::Shape::Sign };
    (TOP) => { $crate::combine::Shape::Top };
    ($number:literal) => { $crate::combine::Shape::Number($number) };
    ($name:ident) => { $crate::shape!({$name _}) };
    ({$name:ident $shape:tt}) => { $crate::combine::Shape::Named(const { $crate::combine::name(stringify!($name)) }, &$crate::shape!($shape)) };
    ([$name:ident]) => { $crate::combine::Shape::Lone(&$crate::shape!($name)) };
    ([$($shape:tt)*]) => { $crate::combine::Shape::Lone(&$crate::shape!(($($shape)*))) };
    ((= $value:expr)) => { $crate::combine::Shape::Is($value) };
    ((Not $x:tt)) => { $crate::shape!((Xor $x ONES)) };
    ((Const $k:ident)) => { $crate::shape!({$k (? |d, it| d.has_constant_lanes(it))}) };
    ((Plain $k:ident)) => { $crate::shape!({$k (? |d, it| d.has_plain_lanes(it))}) };
    ((Int $k:ident)) => { $crate::shape!({$k (? |d, it| d.int(it).is_some())}) };
    ((Splat $k:ident)) => { $crate::shape!({$k (? |d, it| d.int_or_splat(it).is_some())}) };
    ((Amount $k:ident)) => { $crate::shape!((Splat $k)) };
    ((Cond $k:ident)) => { $crate::shape!($k) };
    ((Type $k:ident)) => { $crate::shape!($k) };
    ((? $test:expr)) => { $crate::combine::Shape::Test($test) };
    ((~ $op:tt $($arg:tt)*)) => { $crate::shape!(@node true, $op $($arg)*) };
    (($op:tt $($arg:tt)*)) => { $crate::shape!(@node false, $op $($arg)*) };
    (@node $commutes:expr, $op:ident $($arg:tt)*) => { $crate::shape!(@node $commutes, ($op) $($arg)*) };
    (@node $commutes:expr, ($($op:tt)*) $($arg:tt)*) => {
        $crate::combine::Shape::Node {
            ops: &[$($crate::shape!(@op $op)),*],
            commutes: $commutes,
            args: &[$($crate::shape!($arg)),*],
        }
    };
    (@op $op:ident) => { $crate::prelude::Op::$op };
    (@op {$op:expr}) => { $op };
}

/// Declares a variable for each name in a shape.
#[doc(hidden)]
#[macro_export]
macro_rules! bind {
    ($d:ident $found:ident _) => {};
    ($d:ident $found:ident ONES) => {};
    ($d:ident $found:ident SIGN) => {};
    ($d:ident $found:ident TOP) => {};
    ($d:ident $found:ident $number:literal) => {};
    ($d:ident $found:ident $name:ident) => { $crate::bind!(@let $found $name Some); };
    ($d:ident $found:ident {$name:ident $shape:tt}) => {
        $crate::bind!($d $found $name);
        $crate::bind!($d $found $shape);
    };
    ($d:ident $found:ident [$name:ident]) => { $crate::bind!($d $found $name); };
    ($d:ident $found:ident [$($shape:tt)*]) => { $crate::bind!($d $found ($($shape)*)); };
    ($d:ident $found:ident (= $value:expr)) => {};
    ($d:ident $found:ident (? $test:expr)) => {};
    ($d:ident $found:ident (Int $k:ident)) => { $crate::bind!(@let $found $k |it| $d.int(it)); };
    ($d:ident $found:ident (Splat $k:ident)) => { $crate::bind!(@let $found $k |it| $d.int_or_splat(it)); };
    ($d:ident $found:ident (Amount $k:ident)) => { $crate::bind!(@let $found $k |it| $d.splat_amount(it)); };
    ($d:ident $found:ident (Cond $k:ident)) => { $crate::bind!(@let $found $k |it| $d.cond(it)); };
    ($d:ident $found:ident (Type $k:ident)) => { $crate::bind!(@let $found $k |it| $d.named_type(it)); };
    ($d:ident $found:ident (~ $op:tt $($arg:tt)*)) => { $($crate::bind!($d $found $arg);)* };
    ($d:ident $found:ident ($op:tt $($arg:tt)*)) => { $($crate::bind!($d $found $arg);)* };
    (@let $found:ident $name:ident $read:expr) => {
        #[allow(unused_variables)]
        let $name = $found.get(const { $crate::combine::name(stringify!($name)) }).and_then($read)?;
    };
}

/// Takes a value apart into the names of a shape, or returns `None`.
#[macro_export]
macro_rules! take {
    ($d:ident, $value:expr, $shape:tt) => {
        let mut _found = $crate::combine::Found::default();
        $crate::need!($crate::shape!($shape).fit($d, $value, &mut _found));
        $crate::bind!($d _found $shape);
    };
}

#[macro_export]
macro_rules! fits {
    ($d:ident, $value:expr, $shape:tt) => {
        $crate::shape!($shape).suits($d, $value)
    };
}

/// Returns `None` unless the condition holds.
#[macro_export]
macro_rules! need {
    ($condition:expr) => {
        if !$condition {
            return None;
        }
    };
}

/// A list of rules. Its head names the combiner, the graph, the node, the node's place and its type.
#[macro_export]
macro_rules! rewrites {
    ($(#[$doc:meta])* $vis:vis $list:ident $names:tt:
        $($name:ident $(($($operands:tt)*) $(if $guard:expr)? => $new:expr)?;)*
    ) => {
        $(#[$doc])*
        $vis const $list: &[$crate::combine::Rule] = &[$($crate::combine::Rule {
            name: stringify!($name),
            apply: $crate::rewrite!($names $name $(($($operands)*) $(if $guard)? => $new)?),
        }),*];
    };
}

/// One rule that tries a whole list on the two operands, and then the whole list on them swapped.
#[macro_export]
macro_rules! both_ways {
    ($(#[$doc:meta])* $vis:vis $list:ident $names:tt:
        $($name:ident($a:tt, $b:tt) $(if $guard:expr)? => $new:expr;)*
    ) => {
        $(#[$doc])*
        $vis fn $list(c: &$crate::combine::Combiner, node: $crate::Node) -> Option<$crate::Value> {
            $crate::rewrites! { BOTH $names:
                $($name($a, $b) $(if $guard)? => $new;)*
                $($name($b, $a) $(if $guard)? => $new;)*
            }
            c.apply(BOTH, node)
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! rewrite {
    ($names:tt $name:ident) => { $name };
    ($names:tt $name:ident ($a:tt ~ $b:tt) $($rest:tt)*) => { $crate::rewrite!(@ $names (~ () $a $b) $($rest)*) };
    ($names:tt $name:ident ($($arg:tt),*) $($rest:tt)*) => { $crate::rewrite!(@ $names (() $($arg)*) $($rest)*) };
    (@ ($c:ident, $d:ident, $node:ident, $at:ident, $ty:ident) $shape:tt $(if $guard:expr)? => $new:expr) => {
        |$c, $node| {
            let $d = $c.d;
            $crate::take!($d, $node, $shape);
            #[allow(unused_variables)]
            let ($at, $ty) = ($d.at($node), $d.ty($node));
            $($crate::need!($guard);)?
            Some($new)
        }
    };
}
