//! Fuzzes [`mirscope_fuzz::targets::link`].
#![no_main]

mirscope_fuzz::target!(link);
