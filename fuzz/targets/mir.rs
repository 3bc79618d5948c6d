//! Fuzzes [`mirscope_fuzz::targets::mir`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::mir(text));
