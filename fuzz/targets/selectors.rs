//! Fuzzes [`mirscope_fuzz::targets::selectors`].
#![no_main]

mirscope_fuzz::target!(selectors);
