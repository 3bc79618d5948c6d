//! Words for the rules on floats: modes, constants, sources of mixed precision, and the steps of a division.

use amdgpu::inst::modifier::{ABS, OP_SEL_0, OP_SEL_1};
use amdgpu::prelude::op;
use dag::select::words::Word;
use mir::Opcode;

use super::canonical::is_canonical;
use super::sources::{Source, high_half_of, widened, without_bitcast};
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("assumes_no_nans", Word::Test(|d, _| d.func().attr("no-nans-fp-math") == Some("true"))),
    ("never_nan", Word::Test(|d, value| d.is_never_nan(value))),
    ("canonical", Word::Test(is_canonical)),
    ("zero", Word::Test(|d, value| d.is_zero(value) || d.float(value).is_some_and(Float::is_zero))),
    ("negative", Word::Test(|d, value| d.float(value).is_some_and(Float::is_negative))),
    ("far_power", Word::Test(|d, value| d.float(value).is_some_and(is_far_power))),
    ("exponent", Word::Maker(|at, args| at.imm(at.d.float(args[0]).map_or(0, Float::exponent)))),
    ("mixed", Word::Form(|d, _, value| Some(mixed(d, value, Ty::F16).parts(d)))),
    ("mixed_bf16", Word::Form(|d, _, value| Some(mixed(d, value, Ty::BF16).parts(d)))),
    ("gains_by_mixed", Word::Test(|d, value| has_narrow_source(d, value, Ty::F16))),
    ("gains_by_mixed_bf16", Word::Test(|d, value| has_narrow_source(d, value, Ty::BF16))),
    ("extend_high_half", Word::Procedure(extend_high_half)),
    ("glued_step", Word::Procedure(glued_step)),
    ("scale_for_division", Word::Procedure(scale_for_division)),
];

/// A power of two or its negative, other than those from 0.5 to 4, which need no literal.
pub fn is_far_power(number: Float) -> bool {
    if !number.is_finite() || number.is_zero() {
        return false;
    }
    let exponent = number.exponent();
    !(-1..=2).contains(&exponent) && number.abs().scaled(-exponent).is(1.0)
}

/// What a single is extended from, and the half of that which is meant.
fn narrow_source(d: &Dag, single: Value, narrow: Ty) -> Option<(Value, i64)> {
    if let Some([source]) = d.as_op(single, Op::FpExtend) {
        return Some((source, 0));
    }
    // A `bfloat` is the high half of its single, so its extension has become logic.
    need!(narrow == Ty::BF16);
    let [bits] = d.as_op(single, Op::Bitcast)?;
    match (d.op(bits), &d.args(bits)[..]) {
        (Op::BuildVector, &[low, high]) if d.is_zero(low) => {
            Some((without_bitcast(d, high), 0)).filter(|it| d.ty(it.0) == narrow)
        }
        (Op::And, &[register, mask]) if d.u64(mask) == Some(0xffff_0000) => Some((register, OP_SEL_0)),
        (Op::Shl, &[register, amount]) if d.u64(amount) == Some(16) => Some((register, 0)),
        _ => None,
    }
}

fn fits(d: &Dag, source: Value, narrow: Ty) -> bool {
    d.ty(source) == narrow || narrow == Ty::BF16 && d.ty(source) == Ty::I32
}

fn has_narrow_source(d: &Dag, operation: Value, narrow: Ty) -> bool {
    let sources = d.args(operation).into_iter().filter_map(|it| narrow_source(d, Source::of(d, it).value, narrow));
    sources.into_iter().any(|(source, _)| fits(d, source, narrow))
}

/// A source that is read as a single, or as either half of a register and then extended.
fn mixed(d: &Dag, single: Value, narrow: Ty) -> Source {
    let outer = Source::of(d, single);
    let Some((source, half)) = narrow_source(d, outer.value, narrow) else { return outer };
    if !fits(d, source, narrow) {
        // llc drops an extension from the other type of 16 bits.
        return Source { value: source, ..outer };
    }
    // The modifiers negate after they take the magnitude.
    let source = without_bitcast(d, source);
    let inner = if outer.modifiers & ABS == 0 { Source::of(d, source) } else { Source::plain(source) };
    let (value, half) = if d.ty(inner.value).bits() != 16 {
        (inner.value, half)
    } else if let Some(register) = high_half_of(d, inner.value) {
        (register, OP_SEL_0)
    } else if let Some([register]) = d.as_op(inner.value, Op::Truncate).filter(|[it]| d.ty(*it) == Ty::I32) {
        (register, 0)
    } else {
        (widened(d.at(inner.value), inner.value, Ty::F32), 0)
    };
    Source { value, modifiers: outer.modifiers ^ inner.modifiers | OP_SEL_1 | half }
}

fn extend_high_half(d: &Dag, node: Node) -> bool {
    let Some(register) = high_half_of(d, d.arg(node, 0)) else { return false };
    d.select_as(node, op::S_CVT_HI_F32_F16, [register]);
    true
}

/// Unlike a rule, this leaves the node's flags as they are: it does not say that no exception is raised.
fn select_with_sources(d: &Dag, node: Node, opcode: Opcode, sources: &[Source]) {
    let given: Vec<_> = sources.iter().map(|source| (None, source.parts(d))).collect();
    let mut args = d.at(node).arrange(opcode, &given);
    args.extend(d.chain_in(node).into_iter().chain(d.glue_in(node)));
    d.select_as(node, opcode, args);
}

fn glued_step(d: &Dag, node: Node) -> bool {
    let sources: Vec<Source> = d.operands(node).into_iter().map(|it| Source::of(d, it)).collect();
    let opcode = match d.op(node) {
        node::FMUL_W_CHAIN => op::V_MUL_F32_e64,
        _ if st(d).has(Feature::DlInsts) && sources.iter().all(|it| it.modifiers == 0) => op::V_FMAC_F32_e64,
        _ => op::V_FMA_F32_e64,
    };
    select_with_sources(d, node, opcode, &sources);
    true
}

/// The encoding has its second result where others have the bits for magnitudes.
fn scale_for_division(d: &Dag, node: Node) -> bool {
    let opcode = if d.ty(node) == Ty::F64 { op::V_DIV_SCALE_F64_e64 } else { op::V_DIV_SCALE_F32_e64 };
    select_with_sources(d, node, opcode, &d.first_args::<3>(node).map(|it| Source::negation(d, it)));
    true
}
