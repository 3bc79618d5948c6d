//! Fuzzes [`mirscope_fuzz::targets::run_lines`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::run_lines(text));
