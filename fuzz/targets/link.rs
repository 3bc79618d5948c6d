//! Fuzzes [`mirscope_fuzz::targets::link`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::link(text));
