//! DWARF expressions.
