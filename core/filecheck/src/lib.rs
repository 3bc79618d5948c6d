//! What it takes to run an LLVM test: [`check`] is FileCheck, [`lit`] interprets RUN lines, and [`generate`] writes
//! check lines. Nothing here does I/O or knows a compiler; llc is a callback.

pub mod check;
pub mod generate;
pub mod lit;
mod regex;

use serde::{Deserialize, Serialize};

/// A range of bytes in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How deep parentheses may nest, in a regex or in an expression.
const MAX_NESTING: u32 = 128;
