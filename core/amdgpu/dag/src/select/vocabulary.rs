//! How rules name CPUs, features and address spaces, and words that many subjects use.

use std::sync::Arc;

use amdgpu::address_space::*;
use amdgpu::prelude::facts;
use amdgpu_facts::FeatureSet;
use dag::select::rules::{Test, Vocabulary, Word};
use rustc_hash::FxHashMap;

use super::{Words, st};
use crate::prelude::*;

pub(super) struct Gcn {
    words: FxHashMap<&'static str, Word>,
}

impl Gcn {
    pub fn new() -> Gcn {
        Gcn { words: super::WORDS.iter().flat_map(|words| words.iter().copied()).collect() }
    }
}

impl Vocabulary for Gcn {
    fn facts(&self) -> &'static mir::Facts {
        facts()
    }

    fn operation(&self, name: &str) -> Option<Op> {
        node::named(name)
    }

    fn has_operand(&self, opcode: mir::Opcode, name: &str) -> bool {
        (0..facts().desc(opcode).num_operands())
            .any(|index| amdgpu_facts::operand_name(opcode, index).is_some_and(|own| own.as_str() == name))
    }

    fn word(&self, name: &str) -> Option<Word> {
        self.words.get(name).copied()
    }

    fn test(&self, text: &str) -> Option<Test> {
        if let Some(feature) = text.strip_prefix('+') {
            let feature = FeatureSet::only(feature)?;
            return Some(Arc::new(move |d, _| st(d).has_all(&feature)));
        }
        if let Some(number) = text.strip_prefix("gfx") {
            let own: u8 = number.trim_end_matches(['+', '-']).parse().ok().filter(|it| (6..=12).contains(it))?;
            let range = if text.ends_with('-') { 0 } else { own }..=if text.ends_with('+') { u8::MAX } else { own };
            return Some(Arc::new(move |d, _| range.contains(&(st(d).generation() as u8))));
        }
        let ability = amdgpu::subtarget::ability(text)?;
        Some(Arc::new(move |d, _| ability(&st(d))))
    }
}

pub(super) const WORDS: Words = &[
    ("wave32", Word::Test(|d, _| st(d).is_wave32())),
    ("wave64", Word::Test(|d, _| st(d).is_wave64())),
    // The three ways to hold 16-bit values: in halves of registers, or in whole ones with the new encodings or the old.
    ("true16", Word::Test(|d, _| st(d).uses_real_true16())),
    ("fake16", Word::Test(|d, _| st(d).has(Feature::True16) && !st(d).uses_real_true16())),
    ("old16", Word::Test(|d, _| st(d).has(Feature::Has16BitInsts) && !st(d).has(Feature::True16))),
    ("flat", Word::Test(|d, value| is_in(d, value, &[FLAT]))),
    ("global", Word::Test(|d, value| is_in(d, value, &[GLOBAL]))),
    ("constant", Word::Test(|d, value| is_in(d, value, &[CONSTANT, CONSTANT_32_BIT]))),
    ("local", Word::Test(|d, value| is_in(d, value, &[LOCAL]))),
    ("region", Word::Test(|d, value| is_in(d, value, &[REGION]))),
    ("private", Word::Test(|d, value| is_in(d, value, &[PRIVATE]))),
    ("inline", Word::Test(is_inline)),
    ("fits_constant_bus", Word::Relation(fits_constant_bus)),
    // An immediate is printed with a sign, so its width shows.
    ("signed", Word::Maker(|at, args| at.target_int(Ty::I64, at.d.i64(args[0]).unwrap_or(0)))),
    ("unsigned", Word::Maker(|at, args| at.imm(at.d.u64(args[0]).unwrap_or(0)))),
    ("signed16", Word::Maker(|at, args| at.target_int(Ty::I16, at.d.i64(args[0]).unwrap_or(0)))),
];

fn is_in(d: &Dag, value: Value, spaces: &[u32]) -> bool {
    d.access(value).is_some_and(|access| spaces.contains(&access.mem.address_space))
}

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
