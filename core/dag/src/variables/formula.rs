//! A DWARF expression that can be changed without changing the module.

use ir::dw_op::{ARG, CONVERT, DEREF, DEREF_SIZE, FRAGMENT, MINUS, PLUS, PLUS_UCONST, STACK_VALUE};
use ir::{Expression, MdId};

use crate::prelude::*;

const SHIFTS: std::ops::RangeInclusive<u64> = 0x24..=0x26;
const LOADS: [u64; 6] = [DEREF, DEREF_SIZE, 0x18, 0x95, 0xa6, 0xa7];
const BIT_FIELDS: [u64; 2] = [0x1006, 0x1007];
const SIGNED: u64 = 5;
const UNSIGNED: u64 = 7;

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    words: Vec<u64>,
    /// The module's node for the words, where it is known.
    known: Option<MdId>,
}

impl Formula {
    pub fn of(ir: &ir::Module, expression: MdId) -> Formula {
        Formula { words: ir.expression(expression).map_or(Vec::new(), |it| it.0.to_vec()), known: Some(expression) }
    }

    fn with_words(&self, words: Vec<u64>) -> Formula {
        Formula { known: self.known.filter(|_| words == self.words), words }
    }

    pub fn expression(&self) -> Expression<'_> {
        Expression(&self.words)
    }

    /// Its node, if it needs no new one.
    pub fn known(&self) -> Option<MdId> {
        self.known
    }

    pub fn intern(&self, func: &mut mir::Function) -> MdId {
        self.known.unwrap_or_else(|| func.ir_mut().intern_expression(&self.words))
    }

    /// The size of the piece of the variable that it gives, unless it gives all.
    pub fn piece_bits(&self) -> Option<u64> {
        self.expression().fragment().map(|(_, bits)| bits)
    }

    pub fn overlaps(&self, other: &Formula) -> bool {
        let pieces = self.expression().fragment().zip(other.expression().fragment());
        pieces.is_none_or(|(a, b)| a.0 < b.0.saturating_add(b.1) && b.0 < a.0.saturating_add(a.1))
    }

    /// Only which piece it is about.
    pub fn without_value(&self) -> Formula {
        self.with_words(self.expression().fragment().map_or(Vec::new(), |(offset, bits)| vec![FRAGMENT, offset, bits]))
    }

    /// The same for so many bits from `offset` on. There is none if bits would be carried from one piece to another.
    pub fn piece(&self, mut offset: u64, bits: u64) -> Option<Formula> {
        let (mut words, mut carries, mut is_field) = (Vec::new(), false, false);
        for (code, arguments) in self.expression().operations() {
            match *arguments {
                [_, _] if code == FRAGMENT && is_field => return None,
                [start, _] if code == FRAGMENT => offset = offset.checked_add(start)?,
                [start, size] if BIT_FIELDS.contains(&code) => {
                    let start = start.checked_sub(offset).filter(|start| start.saturating_add(size) <= bits)?;
                    words.extend([code, start, size]);
                    is_field = true;
                }
                _ if code == STACK_VALUE && carries => return None,
                _ => {
                    let computes = SHIFTS.contains(&code) || matches!(code, PLUS | PLUS_UCONST | MINUS);
                    carries = computes || carries && !LOADS.contains(&code);
                    words.push(code);
                    words.extend(arguments);
                }
            }
        }
        if !is_field {
            words.extend([FRAGMENT, offset, bits]);
        }
        Some(self.with_words(words))
    }

    /// Applies `words` to a place first. `as_value` says that the result is the variable, and not where it is.
    pub fn after(&self, place: u64, words: &[u64], as_value: bool) -> Formula {
        self.with_words(self.expression().with_applied(words, place, as_value))
    }

    pub fn after_offset(&self, place: u64, offset: i64) -> Formula {
        self.after(place, &Expression::offset(offset), true)
    }

    pub fn after_truncation(&self, place: u64, from: u32, to: u32) -> Formula {
        self.after(place, &[CONVERT, from.into(), UNSIGNED, CONVERT, to.into(), UNSIGNED], false)
    }

    pub fn after_sum(&self, place: u64, addend: u64) -> Formula {
        let names_places = self.expression().operations().any(|(code, _)| code == ARG);
        let start: &[u64] = if names_places { &[] } else { &[ARG, 0] };
        self.with_words([start, &self.words].concat()).after(place, &[ARG, addend, PLUS], true)
    }

    /// Carries out on a constant the conversions that it starts with. Gives the result, and what is left to do.
    pub fn applied_to(&self, mut number: Int) -> (Int, Formula) {
        let mut rest = &self.words[..];
        while let [CONVERT, bits @ 1..=0xffff, encoding, ref tail @ ..] = *rest {
            number = if encoding == SIGNED { number.sext(bits as u32) } else { number.zext(bits as u32) };
            rest = tail;
        }
        (number, self.with_words(rest.to_vec()))
    }
}
