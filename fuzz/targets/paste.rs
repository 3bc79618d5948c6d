//! Fuzzes [`mirscope_fuzz::targets::paste`].
#![no_main]

mirscope_fuzz::target!(paste);
