//! The rules that both selectors follow, and the words of theirs that need no selector: CPUs, modes, address spaces and
//! arithmetic on immediates.

use amdgpu::address_space::*;
use amdgpu::inst::CachePolicy;
use amdgpu::prelude::{Name, facts};
use amdgpu_facts::FeatureSet;
use dag::select::rules::CommonWord::{self, Arithmetic, OfAccess, OfFunction};
use dag::select::rules::{FunctionTest, Naming, Rules, Selector, Vocabulary, Word};
use mir::Function;
use rustc_hash::FxHashMap;

use crate::prelude::*;

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("rules/", $name, ".rules")))),*] };
}

/// Of the rules that fit, the first in this order acts.
const FILES: &[(&str, &str)] = files! {
    "common"
    "constants"
    "control"
    "sums"
    "products"
    "logic"
    "shifts"
    "widths"
    "comparisons"
    "vectors"
    "float_arithmetic"
    "multiply_adds"
    "float_extremes"
    "float_signs"
    "conversions"
    "pairs"
    "scalar_memory"
    "lds"
    "vector_memory"
    "buffers"
    "effects"
    "transfers"
    "lanes"
    "bytes"
    "interpolation"
    "small_floats"
    "mfma"
    "wmma"
};

pub(super) const NAMING: Naming = Naming {
    name: |opcode, index| amdgpu_facts::operand_name(opcode, index).map(Name::as_str),
    is_qualifier: |name| name.ends_with("_modifiers"),
};

const WORDS: &[(&str, CommonWord)] = &[
    ("wave32", OfFunction(|func| func.st().is_wave32())),
    ("wave64", OfFunction(|func| func.st().is_wave64())),
    // The three ways to hold 16-bit values: in halves of registers, or in whole ones with the new encodings or the old.
    ("true16", OfFunction(|func| func.st().uses_real_true16())),
    ("fake16", OfFunction(|func| func.st().has(Feature::True16) && !func.st().uses_real_true16())),
    ("old16", OfFunction(|func| func.st().has(Feature::Has16BitInsts) && !func.st().has(Feature::True16))),
    ("may_be_replayed", OfFunction(|func| func.st().xnack().may_be_on())),
    ("ieee_mode", OfFunction(|func| func.info().mode.ieee)),
    ("flushes_singles", OfFunction(|func| flushes(func, 32))),
    ("flushes_others", OfFunction(|func| flushes(func, 64))),
    ("flat", OfAccess(|mem| mem.address_space == FLAT)),
    ("global", OfAccess(|mem| mem.address_space == GLOBAL)),
    ("constant", OfAccess(|mem| matches!(mem.address_space, CONSTANT | CONSTANT_32_BIT))),
    ("local", OfAccess(|mem| mem.address_space == LOCAL)),
    ("region", OfAccess(|mem| mem.address_space == REGION)),
    ("private", OfAccess(|mem| mem.address_space == PRIVATE)),
    ("fully_aligned", OfAccess(|mem| mem.size().is_some_and(|size| mem.align() >= size))),
    ("aligned_4", OfAccess(|mem| mem.align() >= 4)),
    ("aligned_16", OfAccess(|mem| mem.align() >= 16)),
    // The third operand if the first two have a bit in common, and otherwise the fourth.
    ("pick", Arithmetic(|_, args| if args[0] & args[1] != 0 { args[2] } else { args[3] })),
    ("nth", Arithmetic(nth)),
    ("ones_in", Arithmetic(|_, args| (args[0] as u32).count_ones().into())),
    // The IR counts from "towards zero", which the hardware has last.
    ("hardware_rounding", Arithmetic(|_, args| (args[0] + 3) % 4)),
    ("returning", Arithmetic(|_, args| args[0] | CachePolicy::GLC.bits())),
    // The second cache policy, but that the first says whether the offset is scaled.
    ("scaled_like", Arithmetic(|_, args| args[0] | args[1] & !CachePolicy::SCALE_OFFSET.bits())),
    ("cache_bits", Arithmetic(|func, args| args[0] & crate::policy::known_bits(&func.st()) as i64)),
    ("prefetch_scope", Arithmetic(prefetch_scope)),
];

/// Whether the mode flushes all denormals of floats with so many bits.
pub fn flushes(func: &Function, bits: u32) -> bool {
    let mode = func.info().mode;
    match bits {
        32 => !mode.fp32_input_denormals && !mode.fp32_output_denormals,
        _ => !mode.fp64_fp16_input_denormals && !mode.fp64_fp16_output_denormals,
    }
}

/// The first operand counts among the others. Beyond them it means the same as 0.
fn nth(_: &Function, args: &[i64]) -> i64 {
    *usize::try_from(args[0]).ok().and_then(|place| args[1..].get(place)).unwrap_or(&args[1])
}

/// The greater the locality, the nearer the cache.
fn prefetch_scope(func: &Function, args: &[i64]) -> i64 {
    let nearest = if func.st().has(Feature::SafeCuPrefetch) { 0 } else { 1 };
    (3 - (args[0] & 3)).max(nearest) << 3
}

/// The rules for a selector that has these words, and to which `head` gives the operations.
pub fn read<S: Selector>(
    own: &[&[(&'static str, Word<S>)]],
    head: fn(&str) -> Option<S::Head>,
) -> Result<Rules<S>, String> {
    let common = WORDS.iter().map(|&(name, word)| (name, Word::Common(word)));
    let words = own.iter().flat_map(|words| words.iter().copied()).chain(common).collect();
    Rules::read(FILES, Box::new(Language { words, head })).map_err(|error| error.message.clone())
}

struct Language<S: Selector> {
    words: FxHashMap<&'static str, Word<S>>,
    head: fn(&str) -> Option<S::Head>,
}

impl<S: Selector> Vocabulary<S> for Language<S> {
    fn facts(&self) -> &'static mir::Facts {
        facts()
    }

    fn naming(&self) -> Naming {
        NAMING
    }

    fn head(&self, name: &str) -> Option<S::Head> {
        (self.head)(name)
    }

    fn word(&self, name: &str) -> Option<Word<S>> {
        self.words.get(name).copied()
    }

    fn test(&self, text: &str) -> Option<FunctionTest> {
        if let Some(feature) = text.strip_prefix('+') {
            let feature = FeatureSet::only(feature)?;
            return Some(Box::new(move |func| func.st().has_all(&feature)));
        }
        if let Some(number) = text.strip_prefix("gfx") {
            let own: u8 = number.trim_end_matches(['+', '-']).parse().ok().filter(|it| (6..=12).contains(it))?;
            let range = if text.ends_with('-') { 0 } else { own }..=if text.ends_with('+') { u8::MAX } else { own };
            return Some(Box::new(move |func| range.contains(&(func.st().generation() as u8))));
        }
        let ability = amdgpu::subtarget::ability(text)?;
        Some(Box::new(move |func| ability(&func.st())))
    }
}
