//! Fuzzes [`mirscope_fuzz::targets::mir`].
#![no_main]

mirscope_fuzz::target!(mir);
