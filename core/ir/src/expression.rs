//! DWARF expressions: the contents of `!DIExpression(...)`.

use std::borrow::Cow;
use std::fmt;

use super::debug::dwarf::ENCODINGS;
use super::debug::words::Words;
use super::{MdId, Metadata, Module};

/// The operations that code generation builds or looks for.
pub mod dw_op {
    pub const DEREF: u64 = 0x06;
    pub const CONSTU: u64 = 0x10;
    pub const SWAP: u64 = 0x16;
    pub const MINUS: u64 = 0x1c;
    pub const PLUS: u64 = 0x22;
    pub const PLUS_UCONST: u64 = 0x23;
    pub const DEREF_SIZE: u64 = 0x94;
    pub const STACK_VALUE: u64 = 0x9f;
    pub const FRAGMENT: u64 = 0x1000;
    pub const CONVERT: u64 = 0x1001;
    pub(crate) const TAG_OFFSET: u64 = 0x1002;
    pub(crate) const ENTRY_VALUE: u64 = 0x1003;
    pub const ARG: u64 = 0x1005;
}
use dw_op::*;

#[rustfmt::skip]
const OPERATIONS: Words = Words { prefix: "DW_OP_", runs: &[
    (0x03, "addr"),
    (0x06, "deref"),
    (0x08, "const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup drop over pick swap rot"),
    (0x18, "xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge gt le lt ne skip"),
    (0x90, "regx fbreg bregx piece deref_size xderef_size nop push_object_address call2 call4 call_ref"),
    (0x9b, "form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx constx"),
    (0xa3, "entry_value const_type regval_type deref_type xderef_type convert reinterpret"),
    (0xe0, "GNU_push_tls_address"),
    (0xe9, "LLVM_user"),
    (0x1000, "LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg"),
    (0x1006, "LLVM_extract_bits_sext LLVM_extract_bits_zext"),
] };

/// Operations that come in 32 numbered forms.
const FAMILIES: [(u64, &str); 3] = [(0x30, "lit"), (0x50, "reg"), (0x70, "breg")];

/// The name of an operation without `DW_OP_`.
pub fn dwarf_op_name(code: u64) -> Option<Cow<'static, str>> {
    match FAMILIES.iter().find(|(first, _)| (*first..first + 32).contains(&code)) {
        Some((first, family)) => Some(format!("{family}{}", code - first).into()),
        None => OPERATIONS.entries().find(|entry| entry.0 == code).map(|entry| entry.1.into()),
    }
}

/// The code of `DW_OP_...` or `DW_ATE_...`.
pub(super) fn dwarf_code(word: &str) -> Option<u64> {
    if let Some(code) = OPERATIONS.number(word).or_else(|| ENCODINGS.number(word)) {
        return Some(code);
    }
    let name = word.strip_prefix("DW_OP_")?;
    let in_family = |&(first, family): &(u64, &str)| {
        name.strip_prefix(family)?.parse::<u64>().ok().filter(|&number| number < 32).map(|number| first + number)
    };
    FAMILIES.iter().find_map(in_family)
}

fn argument_count(code: u64) -> usize {
    match code {
        FRAGMENT | CONVERT | 0x1006 | 0x1007 | 0x92 => 2,
        CONSTU | 0x11 | PLUS_UCONST | 0x70..=0x90 | DEREF_SIZE | TAG_OFFSET | ENTRY_VALUE | ARG => 1,
        _ => 0,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expression<'a>(pub &'a [u64]);

impl<'a> Expression<'a> {
    /// Each operation with its arguments, of which the last operation of a broken expression may lack some.
    pub fn operations(self) -> impl Iterator<Item = (u64, &'a [u64])> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let (&code, tail) = rest.split_first()?;
            let arguments;
            (arguments, rest) = tail.split_at(argument_count(code).min(tail.len()));
            Some((code, arguments))
        })
    }

    pub fn is_valid(self) -> bool {
        let mut rest = self.0;
        for (code, arguments) in self.operations() {
            let before = &self.0[..self.0.len() - rest.len()];
            rest = &rest[1 + arguments.len()..];
            match code {
                _ if arguments.len() < argument_count(code) => return false,
                0x50..=0x8f => return true,
                FRAGMENT => return rest.is_empty(),
                ENTRY_VALUE => return matches!(before, [] | [ARG, 0]) && arguments == [1],
                STACK_VALUE if matches!(rest, [] | [FRAGMENT, ..]) => {}
                SWAP if self.0.len() > 1 => {}
                DEREF | CONSTU..=0x12 | 0x14 | 0x17..=0x27 | 0x29..=0x2e | 0x30 | 0x90 | 0x92 | DEREF_SIZE | 0x97 => {}
                CONVERT..=0x1007 => {}
                _ => return false,
            }
        }
        true
    }

    /// The offset and size in bits of the piece of the variable that this describes.
    pub fn fragment(self) -> Option<(u64, u64)> {
        match self.operations().find(|&(code, _)| code == FRAGMENT)? {
            (_, &[offset, size]) => Some((offset, size)),
            _ => None,
        }
    }

    /// Whether it computes the variable's value and not its place.
    pub fn is_implicit(self) -> bool {
        self.is_valid() && self.operations().any(|(code, _)| code == STACK_VALUE)
    }

    /// Whether it computes anything.
    pub fn is_complex(self) -> bool {
        self.is_valid() && self.operations().any(|(code, _)| !matches!(code, TAG_OFFSET | FRAGMENT | ARG))
    }

    /// The same expression without `DW_OP_LLVM_arg`, if it reads only its first operand and does so at the start.
    pub fn single_location(self) -> Option<Expression<'a>> {
        let rest = Expression(self.0.strip_prefix(&[ARG, 0]).unwrap_or(self.0));
        (self.is_valid() && rest.operations().all(|(code, _)| code != ARG)).then_some(rest)
    }

    pub fn is_entry_value(self) -> bool {
        self.single_location().is_some_and(|rest| rest.0.first() == Some(&ENTRY_VALUE))
    }

    /// The operations that add `offset`.
    pub fn offset(offset: i64) -> Vec<u64> {
        match offset {
            0 => Vec::new(),
            1.. => vec![PLUS_UCONST, offset.unsigned_abs()],
            _ => vec![CONSTU, offset.unsigned_abs(), MINUS],
        }
    }

    /// Applies `new` to operand `argument` wherever that is read, or first of all if no operand is named.
    /// `as_value` makes the result implicit.
    pub fn with_applied(self, new: &[u64], argument: u64, as_value: bool) -> Vec<u64> {
        let names_operands = self.operations().any(|(code, _)| code == ARG);
        let mut result = if names_operands { Vec::new() } else { new.to_vec() };
        let mut needs_marker = as_value && (names_operands || !new.is_empty());
        for (code, arguments) in self.operations() {
            if matches!(code, STACK_VALUE | FRAGMENT) && std::mem::take(&mut needs_marker) && code == FRAGMENT {
                result.push(STACK_VALUE);
            }
            result.push(code);
            result.extend(arguments);
            if code == ARG && arguments == [argument] {
                result.extend(new);
            }
        }
        result.extend(needs_marker.then_some(STACK_VALUE));
        result
    }
}

impl fmt::Display for Expression<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        let is_valid = self.is_valid();
        for (code, arguments) in self.operations() {
            let name = dwarf_op_name(code).filter(|_| is_valid);
            words.push(name.map_or_else(|| code.to_string(), |name| format!("DW_OP_{name}")));
            for (index, &argument) in arguments.iter().enumerate() {
                let is_encoding = is_valid && code == CONVERT && index == 1;
                let name = if is_encoding { ENCODINGS.word(argument) } else { None };
                words.push(name.unwrap_or_else(|| argument.to_string()));
            }
        }
        write!(f, "!DIExpression({})", words.join(", "))
    }
}

impl Module {
    pub fn expression(&self, md: MdId) -> Option<Expression<'_>> {
        match self.md(md) {
            Metadata::Expression(elements) => Some(Expression(elements)),
            _ => None,
        }
    }

    pub fn intern_expression(&mut self, elements: &[u64]) -> MdId {
        self.intern_md(Metadata::Expression(elements.into()))
    }
}
