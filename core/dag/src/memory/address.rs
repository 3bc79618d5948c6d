//! An address as a base, an index and a constant.

use mir::{FrameIndex, Symbol};

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    /// With whether it is sign-extended.
    index: Option<(Value, bool)>,
    offset: i64,
}

/// A whole object that a base names.
#[derive(Clone, Copy, PartialEq)]
enum Object {
    Frame(FrameIndex),
    Global(ir::GlobalId),
}

impl Address {
    pub fn of(d: &Dag, mut base: Value) -> Address {
        let mut offset = 0i64;
        let peel = |value: Value| {
            let [rest, last] = sum(d, value).or_else(|| d.as_op(value, Op::Or))?;
            let number = d.int(last)?;
            let adds = d.op(value) != Op::Or || number.is_subset_of(&d.known_bits(rest).zero);
            adds.then_some((rest, number.to_i64()?))
        };
        while let Some((rest, number)) = peel(base) {
            base = rest;
            offset = offset.wrapping_add(number);
        }
        let Some([base, index]) = sum(d, base).filter(|&[_, index]| d.op(index) != Op::Mul) else {
            return Address { base, index: None, offset };
        };
        let unextended =
            |value: Value| d.as_op(value, Op::SignExtend).map_or((value, false), |[narrow]| (narrow, true));
        let mut index = unextended(index);
        if let Some([rest, last]) = sum(d, index.0)
            && let Some(number) = d.i64(last)
        {
            index = unextended(rest);
            offset = offset.wrapping_add(number);
        }
        Address { base, index: Some(index), offset }
    }

    pub fn plus(self, bytes: i64) -> Address {
        Address { offset: self.offset.wrapping_add(bytes), ..self }
    }

    /// The object, and how far into it the base is.
    fn object(&self, d: &Dag) -> Option<(Object, i64)> {
        match d.data(self.base) {
            Data::Frame(index) => Some((Object::Frame(index), 0)),
            Data::Symbol(operand) => match operand.symbol {
                Symbol::Global(global) => Some((Object::Global(global), operand.offset)),
                _ => None,
            },
            _ => None,
        }
    }

    /// How many bytes further `other` lies, if that is a constant.
    pub fn distance_to(&self, d: &Dag, other: &Address) -> Option<i64> {
        if self.index != other.index {
            return None;
        }
        let between_bases = if self.base == other.base {
            0
        } else {
            match (self.object(d)?, other.object(d)?) {
                ((a, first), (b, second)) if a == b => second.wrapping_sub(first),
                ((Object::Frame(a), _), (Object::Frame(b), _)) if a.is_fixed() && b.is_fixed() => {
                    let frame = &d.func().frame;
                    frame[b].offset - frame[a].offset
                }
                _ => return None,
            }
        };
        Some(other.offset.wrapping_sub(self.offset).wrapping_add(between_bases))
    }

    /// Whether so many bits from here hold all the bits of another access.
    pub fn covers(&self, d: &Dag, bits: u64, other: &Address, other_bits: u64) -> bool {
        let start = self.distance_to(d, other).and_then(|distance| u64::try_from(distance).ok());
        start.is_some_and(|start| start.saturating_mul(8).saturating_add(other_bits) <= bits)
    }

    /// Whether two accesses of so many bytes share one, if their addresses tell.
    pub(super) fn overlaps(&self, d: &Dag, bytes: u64, other: &Address, other_bytes: u64) -> Option<bool> {
        if let Some(distance) = self.distance_to(d, other) {
            return Some(distance.unsigned_abs() < if distance >= 0 { bytes } else { other_bytes });
        }
        let is_alias = |global: ir::GlobalId| matches!(d.ir[global].kind, ir::GlobalKind::Alias { .. });
        let are_apart = match (self.object(d)?.0, other.object(d)?.0) {
            (Object::Frame(a), Object::Frame(b)) => a != b && !(a.is_fixed() && b.is_fixed()),
            (Object::Global(a), Object::Global(b)) => a != b && !is_alias(a) && !is_alias(b),
            _ => true,
        };
        are_apart.then_some(false)
    }
}

fn sum(d: &Dag, value: Value) -> Option<[Value; 2]> {
    d.as_op(value, Op::Add).or_else(|| d.as_op(value, Op::Ptradd))
}

impl Dag {
    /// How many bytes after one address another lies, if that is a constant.
    pub fn distance(&self, from: Value, to: Value) -> Option<i64> {
        Address::of(self, from).distance_to(self, &Address::of(self, to))
    }
}
