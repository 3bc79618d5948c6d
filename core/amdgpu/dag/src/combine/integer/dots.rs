//! A sum of two to four products of bytes, as one dot product.
//!
//! ```text
//! a.0 * b.0 + (a.1 * b.1 + c)    =>    udot4 (perm a), (perm b), c
//! ```

use super::bytes::{Byte, Dword, Origin};
use super::multiply::extension;
use super::permute::{FROM_FIRST, IDENTITY, ZERO, ZEROS, permute};
use super::*;

fn is_product(d: &Dag, value: Value) -> bool {
    matches!(d.op(value), Op::Mul | node::MUL_U24 | node::MUL_I24)
}

/// The first operand that is a product, and the other one.
fn product_and_rest(d: &Dag, sum: Node) -> Option<(Value, Value)> {
    take!(d, sum, (() a b));
    [(a, b), (b, a)].into_iter().find(|&(product, _)| is_product(d, product))
}

pub(super) fn may_start_dot(d: &Dag, sum: Node) -> bool {
    has(d, Feature::Dot7Insts)
        && (has(d, Feature::Dot1Insts) || has(d, Feature::Dot8Insts))
        && product_and_rest(d, sum).is_some()
}

pub(super) fn dot_product(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at) = (c.d, c.d.at(node));
    need!(may_start_dot(d, node));
    let (mut dot, mut rest, mut length) = (Dot::default(), Value::from(node), 0);
    while length < 4
        && let Some((product, other)) = product_and_rest(d, rest.node)
        && dot.take(d, product, length).is_some()
    {
        if length == 2 && is_product(d, other) {
            if dot.take(d, other, 3).is_some() {
                (rest, length) = (at.zero(Ty::I32), 4);
            }
            break;
        }
        (rest, length) = (other, length + 1);
    }
    need!(length >= 2);
    let is_signed = dot.is_signed?;
    let [a, b] = dot.operands(at, length);
    let rest = at.resize(extension(is_signed), Ty::I32, rest);
    let name = at.target_int(Ty::I64, if is_signed { amdgcn::SDOT4 } else { amdgcn::UDOT4 }.0);
    let result = at.node(Op::IntrinsicWoChain, Ty::I32, [name, a, b, rest, at.target_int(Ty::I1, 0)]);
    Some(at.resize(extension(is_signed), d.ty(node), result))
}

/// A dword, and which of its bytes go where in an operand.
struct Part {
    dword: Dword,
    selector: u32,
}

#[derive(Default)]
struct Dot {
    is_signed: Option<bool>,
    sides: [Vec<Part>; 2],
}

/// Joins two selectors, of which at most one takes something in each place.
fn overlay(a: u32, b: u32) -> u32 {
    (a | b) & !ZEROS | a & b & ZEROS
}

/// The one byte that a factor is.
fn lone_byte(d: &Dag, factor: Value) -> Option<Byte> {
    need!(Origin::of(d, factor, 1).and_then(Origin::byte).is_none());
    Origin::of(d, factor, 0)?.byte()
}

impl Dot {
    /// Adds a product. The first goes in the highest byte.
    fn take(&mut self, d: &Dag, product: Value, number: usize) -> Option<()> {
        let factors = d.first_args::<2>(product);
        let [a, b] = [lone_byte(d, factors[0])?, lone_byte(d, factors[1])?];
        let is_signed = match factors.map(|it| d.known_bits(it).is_non_negative()) {
            _ if factors.iter().all(|&it| d.ty(it).bits() == 8) => false,
            [left, right] if left == right => !left,
            _ => return None,
        };
        need!(*self.is_signed.get_or_insert(is_signed) == is_signed);
        // A factor joins the side that has its dword already.
        let side_of = |byte: Byte| self.sides.iter().position(|side| side.iter().any(|part| part.dword == byte.dword));
        let side = side_of(a).or_else(|| side_of(b).map(|side| 1 - side)).unwrap_or(0);
        for (side, byte) in [(side, a), (1 - side, b)] {
            let mut places = [ZERO; 4];
            places[number] = byte.place as u8;
            let selector = u32::from_be_bytes(places);
            match self.sides[side].iter_mut().find(|part| part.dword == byte.dword) {
                Some(part) => part.selector = overlay(selector, part.selector),
                None => self.sides[side].push(Part { dword: byte.dword, selector }),
            }
        }
        Some(())
    }

    fn operands(mut self, at: At, length: usize) -> [Value; 2] {
        let unused = 8 * (4 - length as u32);
        for part in self.sides.iter_mut().flatten() {
            part.selector = part.selector >> unused | ZEROS & !(u32::MAX >> unused);
        }
        // The order of the bytes does not matter if it is the same on both sides. llc checks only byte 0 for repeats.
        if let [[a], [b]] = self.sides.each_ref().map(Vec::as_slice)
            && length == 4
            && a.selector == b.selector
            && [a, b].iter().all(|part| at.d.ty(part.dword.source).bits() >= 32)
            && a.selector.to_le_bytes().iter().filter(|&&place| place == 0).count() <= 1
        {
            return [a.dword.value(at), b.dword.value(at)];
        }
        self.sides.map(|parts| gather(at, &parts))
    }
}

fn gather(at: At, parts: &[Part]) -> Value {
    let permuted = |parts: &[Part]| match parts {
        [a, b] => permute(at, a.dword.value(at), b.dword.value(at), overlay(a.selector | FROM_FIRST, b.selector)),
        _ => {
            let value = parts[0].dword.value(at);
            permute(at, value, value, parts[0].selector)
        }
    };
    match parts {
        [only] if only.selector == IDENTITY => only.dword.value(at),
        [_] | [_, _] => permuted(parts),
        _ => at.or(permuted(&parts[..2]), permuted(&parts[2..])),
    }
}
