//! Fuzzes [`mirscope_fuzz::targets::link_settings`].
#![no_main]

mirscope_fuzz::target!(link_settings);
