//! Fuzzes [`mirscope_fuzz::targets::patterns`].
#![no_main]

mirscope_fuzz::target!(patterns);
