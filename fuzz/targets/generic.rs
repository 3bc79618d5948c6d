//! Fuzzes [`mirscope_fuzz::targets::generic`].
#![no_main]

mirscope_fuzz::target!(generic);
