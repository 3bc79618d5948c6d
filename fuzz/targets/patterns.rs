//! Fuzzes [`mirscope_fuzz::targets::patterns`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::patterns(text));
