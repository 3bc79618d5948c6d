//! Words that many subjects use.

use dag::select::words::Word;

use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    // These mean something only to GlobalISel.
    ("same_bank", Word::Relation(|_, _| true)),
    ("untyped", Word::Form(|_, _, value| Some(value.into()))),
    ("inline", Word::Test(is_inline)),
    ("fits_constant_bus", Word::Relation(fits_constant_bus)),
    // An immediate is printed with a sign, so its width shows.
    ("signed", Word::Maker(|at, args| at.target_int(Ty::I64, at.d.i64(args[0]).unwrap_or(0)))),
    ("unsigned", Word::Maker(|at, args| at.imm(at.d.u64(args[0]).unwrap_or(0)))),
    ("signed16", Word::Maker(|at, args| at.target_int(Ty::I16, at.d.i64(args[0]).unwrap_or(0)))),
];

/// A constant that needs no literal.
pub(super) fn is_inline(d: &Dag, value: Value) -> bool {
    if let Some(number) = d.float(value) {
        return crate::modifiers::is_inline(d, number);
    }
    let Some(number) = d.i64(value) else { return d.is_undef(value) };
    match d.ty(value).bits() {
        64 => st(d).is_inline_64(number),
        32 => st(d).is_inline_32(number),
        bits => bits == 1 || st(d).has(Feature::Has16BitInsts) && st(d).is_inline_32(number),
    }
}

/// Joining two operations gains nothing if a source must be moved to a VGPR for it.
fn fits_constant_bus(d: &Dag, sources: &[Value]) -> bool {
    let scalars = sources.iter().filter(|&&source| !d.is_divergent(source) && !is_inline(d, source));
    scalars.count() as u32 <= st(d).constant_bus_limit(amdgpu::prelude::op::V_ADD3_U32_e64)
}
