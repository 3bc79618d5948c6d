//! Fuzzes [`mirscope_fuzz::targets::run_lines`].
#![no_main]

mirscope_fuzz::target!(run_lines);
