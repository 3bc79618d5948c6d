//! Types as rules spell them: `i32`, `v2f16`, and with `b` for any kind, `b64` or `v2b16`.

use ir::FloatKind;
use ir_analysis::legality::Scalar;
use mir::Llt;
use smallvec::SmallVec;

use crate::prelude::*;

#[derive(Clone, Copy)]
enum Choice {
    Just(Ty),
    Bits(u64),
    /// So many lanes of so many bits.
    Lanes(u32, u32),
}

#[derive(Clone)]
pub struct TypeSet(SmallVec<[Choice; 2]>);

impl TypeSet {
    pub fn parse(text: &str) -> Option<TypeSet> {
        text.split('|').map(choice).collect::<Option<_>>().map(TypeSet)
    }

    pub fn contains(&self, ty: Ty) -> bool {
        self.0.iter().any(|choice| match *choice {
            Choice::Just(only) => ty == only,
            Choice::Bits(bits) => ty.bits() == bits,
            Choice::Lanes(lanes, bits) => ty.is_vector() && ty.lane_count() == lanes && ty.scalar_bits() == bits,
        })
    }

    /// Generic MIR does not tell integers, floats and pointers apart, and has no `bfloat`.
    pub fn has_shape(&self, llt: Llt) -> bool {
        let shape = (u32::from(llt.elements), llt.element_bits);
        self.0.iter().any(|choice| match *choice {
            Choice::Just(ty) if ty.element() == Ty::BF16 => false,
            Choice::Just(ty) => shape == (if ty.is_vector() { ty.lane_count() } else { 0 }, ty.scalar_bits()),
            Choice::Bits(bits) => llt.size_in_bits() == bits,
            Choice::Lanes(lanes, bits) => shape == (lanes, bits),
        })
    }

    pub fn has_size(&self, size: u64) -> bool {
        self.0.iter().any(|choice| match *choice {
            Choice::Just(ty) => ty.bits() == size,
            Choice::Bits(bits) => bits == size,
            Choice::Lanes(lanes, bits) => u64::from(lanes * bits) == size,
        })
    }
}

pub(super) fn parse(text: &str) -> Option<Ty> {
    if let Choice::Just(ty) = choice(text)? { Some(ty) } else { None }
}

fn choice(text: &str) -> Option<Choice> {
    let (lanes, element) = match text.strip_prefix('v') {
        Some(rest) => {
            let (count, element) = rest.split_at(rest.find(char::is_alphabetic)?);
            (Some(count.parse().ok()?), element)
        }
        None => (None, text),
    };
    let (kind, bits) = element.split_at(element.find(char::is_numeric)?);
    let scalar = match (kind, bits.parse().ok()?) {
        ("b", bits) => return Some(lanes.map_or(Choice::Bits(u64::from(bits)), |lanes| Choice::Lanes(lanes, bits))),
        ("i", bits) => Scalar::Int(bits),
        ("bf", 16) => Scalar::Float(FloatKind::BFloat),
        ("f", 16) => Scalar::Float(FloatKind::Half),
        ("f", 32) => Scalar::Float(FloatKind::Float),
        ("f", 64) => Scalar::Float(FloatKind::Double),
        _ => return None,
    };
    Some(Choice::Just(lanes.map_or(Ty::new(scalar), |lanes| Ty::new(scalar).with_lanes(lanes))))
}
