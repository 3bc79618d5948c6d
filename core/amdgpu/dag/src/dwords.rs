//! 64-bit values as pairs of registers.

use crate::prelude::*;

pub(crate) const PAIR: Ty = Ty::I32.with_lanes(2);

/// The low and the high dword, taken out where the value comes from.
pub(crate) fn split(d: &Dag, value: Value) -> [Value; 2] {
    let at = d.at(value);
    let pair = at.node(Op::Bitcast, PAIR, [value]);
    [at.index(0), at.index(1)].map(|index| at.node(Op::ExtractVectorElt, Ty::I32, [pair, index]))
}

pub(crate) fn high(d: &Dag, value: Value) -> Value {
    let at = d.at(value);
    at.lane(at.node(Op::Bitcast, PAIR, [value]), 1)
}

pub(crate) fn join(at: At, low: Value, high: Value) -> Value {
    at.node(Op::Bitcast, Ty::I64, [at.build(PAIR, [low, high])])
}
