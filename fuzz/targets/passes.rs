//! Fuzzes [`mirscope_fuzz::targets::passes`].
#![no_main]

mirscope_fuzz::target!(passes);
