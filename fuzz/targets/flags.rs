//! Fuzzes [`mirscope_fuzz::targets::flags`].
#![no_main]

mirscope_fuzz::target!(flags);
