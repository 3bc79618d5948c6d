//! The entries and the damage that the mutation tests use too.

#[path = "../../core/mirscope/tests/any_input/damage.rs"]
mod damage;
#[path = "../../core/mirscope/tests/any_input/targets.rs"]
pub mod targets;

use damage::{Random, mutate};

/// Changes a word or a line as often as libFuzzer changes bytes, which seldom leaves a text that can be parsed.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = Random::new(seed.into());
    let text = std::str::from_utf8(&data[..size]).ok().filter(|_| random.below(2) == 0);
    match text.map(|text| mutate(text, text, &mut random)).filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Declares the target that feeds an entry of [`targets`].
#[macro_export]
macro_rules! target {
    ($entry:ident) => {
        libfuzzer_sys::fuzz_target!(|text: &str| {
            $crate::targets::$entry(text);
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate_text(data, size, max_size, seed)
        });
    };
}
