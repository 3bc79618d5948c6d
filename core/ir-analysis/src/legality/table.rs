//! The stored form of a target's legality, which `generator/legality.cpp` writes.
//!
//! It is a list of numbers, with seven bits in a byte. The listed types come first. Then each rule has its conditions,
//! and the runs of equal cells that it sets if they all hold. A later rule overrides an earlier one.

use ir::FloatKind;

use super::{Legality, Scalar, Transfer, ValueType};

/// An integer's code is its width, counted from the end of this list.
const SCALARS: [Scalar; 10] = [
    Scalar::Other,
    Scalar::Glue,
    Scalar::Untyped,
    Scalar::Float(FloatKind::Half),
    Scalar::Float(FloatKind::BFloat),
    Scalar::Float(FloatKind::Float),
    Scalar::Float(FloatKind::Double),
    Scalar::Float(FloatKind::X86Fp80),
    Scalar::Float(FloatKind::Fp128),
    Scalar::Float(FloatKind::PpcFp128),
];

#[derive(Clone, Copy)]
pub struct Rules(pub &'static [u8]);

impl Rules {
    fn number(&mut self) -> usize {
        let length = 1 + self.0.iter().take_while(|&&byte| byte >= 128).count();
        let (bytes, rest) = self.0.split_at(length);
        self.0 = rest;
        bytes.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 127))
    }

    fn value_type(&mut self) -> ValueType {
        let code = self.number();
        let scalar = SCALARS.get(code).copied().unwrap_or_else(|| Scalar::Int((code - SCALARS.len()) as u32));
        ValueType { scalar, lanes: self.number() as u32 }
    }

    /// `has` answers for each input, such as a feature, by the number that the target's generator gives it.
    pub fn apply(mut self, has: impl Fn(usize) -> bool) -> Legality {
        let types: Vec<ValueType> = (0..self.number()).map(|_| self.value_type()).collect();
        let rows = types.iter().copied().zip(0..).collect();
        let mut legality = Legality { types, rows, cells: Vec::new() };
        legality.cells = vec![0; legality.transfer_start(Transfer::Store as usize + 1)];
        while !self.0.is_empty() {
            let mut holds = true;
            for _ in 0..self.number() {
                let condition = self.number();
                holds &= has(condition / 2) == (condition % 2 == 1);
            }
            let mut end = 0;
            while let length @ 1.. = self.number() {
                let start = end + self.number();
                let value = self.number() as u16;
                end = start + length;
                if holds {
                    legality.cells[start..end].fill(value);
                }
            }
        }
        legality
    }
}
