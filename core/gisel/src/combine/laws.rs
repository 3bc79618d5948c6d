//! Rules that are nothing but a shape and its result, such as `(G_ADD (G_SUB a b) b) => a`.
//!
//! A letter stands for a value, and a number for a constant in all lanes. Copies do not count, and `_` is any opcode.

use super::prelude::*;

pub(crate) enum Shape {
    Value(&'static str),
    Number(i64),
    Op(Option<Opcode>, &'static [Shape]),
}

macro_rules! shape {
    ((- $number:literal)) => { Shape::Number(-$number) };
    ((_ $($input:tt)*)) => { Shape::Op(None, &[$(shape!($input)),*]) };
    (($opcode:ident $($input:tt)*)) => { Shape::Op(Some($opcode), &[$(shape!($input)),*]) };
    ($number:literal) => { Shape::Number($number) };
    ($value:ident) => { Shape::Value(stringify!($value)) };
}

macro_rules! laws {
    ($($name:ident: $from:tt => $to:tt;)*) => {$(
        #[doc = concat!("`", stringify!($from => $to), "`")]
        pub fn $name(c: Root) -> Option<Done> {
            c.rewrite(&shape!($from), &shape!($to))
        }
    )*};
}
pub(crate) use {laws, shape};

type Values = smallvec::SmallVec<[(&'static str, Reg); 4]>;

impl Root<'_, '_> {
    pub(super) fn rewrite(self, from: &Shape, to: &Shape) -> Option<Done> {
        let mut values = Values::new();
        need!(self.fits(from, &mut values));
        let make = |shape: &Shape| match *shape {
            Shape::Value(name) => values.iter().find(|known| known.0 == name).map(|known| known.1),
            Shape::Number(number) => Some(self.int(self.fresh(self.own_type()), number)),
            Shape::Op(..) => None,
        };
        let &Shape::Op(opcode, inputs) = to else { return self.is_just(make(to)?) };
        let inputs: Vec<Operand> = inputs.iter().map(|input| make(input).map(Operand::from)).collect::<Option<_>>()?;
        self.becomes_exactly(opcode?, &inputs)
    }

    fn fits(self, shape: &Shape, values: &mut Values) -> bool {
        let Shape::Op(opcode, inputs) = *shape else { return false };
        let mut is_value_of = |shape: &Shape, reg: Reg| match *shape {
            Shape::Number(number) => self.equals(reg, number),
            Shape::Op(..) => self.maker_behind(reg).is_some_and(|def| def.fits(shape, values)),
            Shape::Value(name) => match values.iter().find(|known| known.0 == name) {
                Some(&(_, known)) => self.original(known) == self.original(reg),
                None => {
                    values.push((name, reg));
                    true
                }
            },
        };
        opcode.is_none_or(|opcode| opcode == self.opcode())
            && (1..).zip(inputs).all(|(index, input)| is_value_of(input, self.reg(index)))
    }
}
