//! Fuzzes [`mirscope_fuzz::targets::ir`].
#![no_main]

mirscope_fuzz::target!(ir);
