//! Fuzzes [`mirscope_fuzz::targets::ir`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::ir(text));
