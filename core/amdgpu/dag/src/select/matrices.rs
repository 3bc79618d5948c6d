//! The operands of matrix products: where a sum lives, and what the instruction can do to a whole matrix as it reads it.

use amdgpu::inst::constants;
use amdgpu::inst::modifier::{NEG, NEG_HI, OP_SEL_1};
use amdgpu::prelude::{OperandType, class, op};
use amdgpu::regs::channels;
use dag::select::rules::Parts;
use dag::select::words::Word;

use super::sources::{Source, high_half_of, low_half_of, without_bitcast};
use super::vocabulary::is_inline;
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("sums_in_agprs", Word::Test(|d, sum| crate::shared::keeps_sum_in_agprs(&d.func(), d.ty(sum).bits()))),
    ("plain_matrix", Word::Form(|d, _, value| Some(Source { value, modifiers: OP_SEL_1 }.parts(d)))),
    ("negatable_matrix", Word::Form(|d, _, matrix| Some(factor(d, matrix).parts(d)))),
    ("matrix_mods", Word::Form(|d, _, matrix| Some(addend(d, matrix).parts(d)))),
    ("inline_matrix", Word::Form(|d, _, matrix| inline_constant(d, matrix).map(Parts::from))),
    ("places_8", Word::Form(|d, _, places| Some(field(d, places, "index_key_8bit", |shift| shift % 8 == 0, 8)))),
    ("places_16", Word::Form(|d, _, places| Some(field(d, places, "index_key_16bit", |shift| shift == 16, 16)))),
    ("places_32", Word::Form(|d, _, places| Some(dword_of_pair(d, places)))),
];

/// The parts that a matrix is built from: its registers, or their halves.
struct Pieces {
    values: Vec<Value>,
    are_halves: bool,
}

impl Pieces {
    fn of(d: &Dag, matrix: Value) -> Option<Pieces> {
        let parts = |whole: Value| {
            let whole = without_bitcast(d, whole);
            (d.op(whole) == Op::BuildVector).then(|| d.args(whole))
        };
        let registers = parts(matrix)?;
        let halves: Option<Vec<Values>> = registers.iter().map(|&register| parts(register)).collect();
        let halves = halves.filter(|_| d.ty(matrix).scalar_bits() == 16).map(|pairs| pairs.concat());
        let are_halves = halves.is_some();
        let values = halves.unwrap_or_else(|| registers.to_vec());
        Some(Pieces { values: values.into_iter().map(|piece| without_bitcast(d, piece)).collect(), are_halves })
    }

    /// The operands, if every piece is made by this operation.
    fn under(&self, d: &Dag, op: Op) -> Option<Pieces> {
        let values = self.values.iter().map(|&piece| d.as_op(piece, op).map(|[inner]| inner));
        Some(Pieces { values: values.collect::<Option<_>>()?, are_halves: self.are_halves })
    }

    fn joined(self, at: At) -> Value {
        const LOW_HALVES: u32 = 0x0504_0100;
        let d = at.d;
        let register = |pair: &[Value]| {
            let common = high_half_of(d, pair[1]).filter(|&it| it == low_half_of(d, without_bitcast(d, pair[0])));
            common.unwrap_or_else(|| at.machine(op::V_PERM_B32_e64, [Ty::I32], [pair[1], pair[0], at.imm(LOW_HALVES)]))
        };
        let registers = if self.are_halves { self.values.chunks_exact(2).map(register).collect() } else { self.values };
        let class = match registers.len() {
            2 => class::VReg_64,
            4 => class::VReg_128,
            _ => class::VReg_256,
        };
        let ty = Ty::I32.with_lanes(registers.len() as u32);
        at.sequence(ty, class, registers.into_iter().zip(0..).map(|(register, place)| (register, channels(place, 1))))
    }
}

fn source(d: &Dag, matrix: Value, absorbed: Option<(Pieces, i64)>) -> Source {
    match absorbed {
        Some((pieces, modifiers)) => Source { value: pieces.joined(d.at(matrix)), modifiers: modifiers | OP_SEL_1 },
        None => Source { value: matrix, modifiers: OP_SEL_1 },
    }
}

/// Each half of a register has a bit that negates it.
fn factor(d: &Dag, matrix: Value) -> Source {
    let negated = Pieces::of(d, matrix).and_then(|pieces| pieces.under(d, Op::Fneg));
    source(d, matrix, negated.map(|pieces| (pieces, NEG | NEG_HI)))
}

/// For a sum, the second of those bits takes the magnitude instead.
fn addend(d: &Dag, matrix: Value) -> Source {
    let absorb = |(pieces, modifiers): (Pieces, i64), (op, bit): (Op, i64)| match pieces.under(d, op) {
        Some(inner) => (inner, modifiers | bit),
        None => (pieces, modifiers),
    };
    let absorbed =
        Pieces::of(d, matrix).map(|it| [(Op::Fneg, NEG), (Op::Fabs, NEG_HI)].into_iter().fold((it, 0), absorb));
    source(d, matrix, absorbed.filter(|&(_, modifiers)| modifiers != 0))
}

/// The number that all elements are, if it needs no literal.
fn inline_constant(d: &Dag, matrix: Value) -> Option<Value> {
    let (at, repeated) = (d.at(matrix), |vector: Value| d.repeated_lane(vector, Allow::Undefs));
    if let Some(number) = repeated(matrix).filter(|&it| !d.is_undef(it) && is_inline(d, it)) {
        return Some(at.imm(d.i64(at.immediate(number))?));
    }
    let half = at.immediate(repeated(without_bitcast(d, repeated(without_bitcast(d, matrix))?))?);
    let bits = d.i64(half)?;
    let fits = match d.ty(matrix).element() {
        Ty::F16 => constants::is_inline(&st(d), bits, OperandType::SrcFp16),
        Ty::BF16 => constants::is_inline(&st(d), bits, OperandType::SrcBf16),
        ty => ty == Ty::I16 && is_inline(d, half),
    };
    fits.then(|| at.target_int(Ty::I16, bits))
}

/// The instruction can read the places of a sparse factor from any field of a register.
fn field(d: &Dag, places: Value, key: &'static str, is_field: fn(u64) -> bool, bits: u64) -> Parts {
    let shifted = d.as_op(places, Op::Srl).and_then(|[register, shift]| Some((register, d.u64(shift)?)));
    let shifted = shifted.filter(|&(register, shift)| d.ty(register).bits() == 32 && is_field(shift));
    let (register, shift) = shifted.unwrap_or((places, 0));
    Parts::from(register).named(key, d.at(places).imm(shift / bits))
}

/// The same where they take 32 bits, and have been extended from the second of a pair of registers.
fn dword_of_pair(d: &Dag, places: Value) -> Parts {
    let dword = match d.op(places) {
        Op::AnyExtend | Op::ZeroExtend => Some(d.arg(places, 0)),
        Op::Bitcast => {
            d.as_op(d.arg(places, 0), Op::BuildVector).filter(|&[_, high]| d.is_zero(high)).map(|[low, _]| low)
        }
        _ => None,
    };
    let lane = dword.filter(|&it| d.ty(it).bits() == 32).and_then(|it| d.as_op(it, Op::ExtractVectorElt));
    let pair = lane.filter(|&[pair, index]| d.ty(pair).bits() == 64 && d.is_one(index)).map(|[pair, _]| pair);
    Parts::from(pair.unwrap_or(places)).named("index_key_32bit", d.at(places).imm(pair.is_some()))
}
