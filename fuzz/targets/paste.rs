//! Fuzzes [`mirscope_fuzz::targets::paste`].
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| mirscope_fuzz::targets::paste(text));
