//! Tests the class of a float by comparing its bits.

use mir::ir::Float;

use super::super::prelude::*;

const SIGNALLING: u32 = 1;
const QUIET: u32 = 1 << 1;
const NAN: u32 = SIGNALLING | QUIET;
const NEGATIVE: u32 = 0b00_0011_1100;
const POSITIVE: u32 = 0b11_1100_0000;
const INFINITE: u32 = 0b10_0000_0100;
const NORMAL: u32 = 0b01_0000_1000;
const DENORMAL: u32 = 0b00_1001_0000;
const ZERO: u32 = 0b00_0110_0000;
const FINITE: u32 = NORMAL | DENORMAL | ZERO;
const ALL: u32 = NAN | INFINITE | FINITE;

#[derive(Clone, Copy, PartialEq)]
enum Signs {
    Positive,
    Negative,
    Both,
}

pub(super) fn test(m: Site) -> Done {
    let ([result, x], mut wanted) = (m.regs(), m.imm(2));
    if wanted == 0 || wanted == ALL {
        m.int(result, wanted == ALL);
        return Replaced;
    }
    let (ty, bits, truth) = (m.ty(x), m.bits(x), m.ty(result));
    if !matches!(bits, 16 | 32 | 64 | 128) {
        return Refused("a size that no float has");
    }
    let (exponent, sign) = (Float::infinity(ty.float_kind()).to_bits(), Int::min_signed(bits));
    let least_normal = Int::one_bit(bits, exponent.trailing_zeros());
    let number = |number: &Int| m.wide_int(ty, number.clone());
    let is = |predicate: &str, x: Reg, y: Reg| m.to(truth).icmp(predicate, x, y);

    let x = m.copy(ty, x);
    let [minus_zero, not_sign, infinity, zero] = [&sign, &!&sign, &exponent, &Int::zero(bits)].map(number);
    let size = m.and(x, not_sign);
    let is_negative = is("ne", x, size);
    let mut found = m.int(truth, 0);
    let mut add = |test: Reg| found = m.or(found, test);
    // Takes the class off the list, if it is wanted whole for some signs and not at all for the others.
    let mut take = |class: u32, needs_both: bool| {
        let signs = match wanted & class {
            some if some == class => Signs::Both,
            some if some == class & POSITIVE && !needs_both => Signs::Positive,
            some if some == class & NEGATIVE && !needs_both => Signs::Negative,
            _ => return None,
        };
        wanted &= !class;
        Some(signs)
    };
    let subject = |signs: Signs| if signs == Signs::Positive { x } else { size };
    let signed = |signs: Signs, test: Reg| if signs == Signs::Negative { m.and(test, is_negative) } else { test };

    if let Some(signs) = take(FINITE, false) {
        add(signed(signs, is("ult", subject(signs), infinity)));
    }
    if take(ZERO | DENORMAL, true).is_some() {
        add(is("eq", m.and(x, infinity), zero));
    }
    match take(ZERO, false) {
        Some(Signs::Negative) => add(is("eq", x, minus_zero)),
        Some(signs) => add(is("eq", subject(signs), zero)),
        None => {}
    }
    if let Some(signs) = take(DENORMAL, false) {
        add(signed(signs, is("ult", m.sub(subject(signs), 1), number(&(&least_normal - &Int::one(bits))))));
    }
    match take(INFINITE, false) {
        Some(Signs::Negative) => add(is("eq", x, number(&(&exponent | &sign)))),
        Some(signs) => add(is("eq", subject(signs), infinity)),
        None => {}
    }
    let normal = take(NORMAL, false);
    if wanted & NAN != 0 {
        let least_quiet = number(&(&exponent | &least_normal.lshr(1)));
        add(match wanted & NAN {
            NAN => is("ugt", size, infinity),
            QUIET => is("uge", size, least_quiet),
            _ => m.and(is("ugt", size, infinity), is("ult", size, least_quiet)),
        });
    }
    if let Some(signs) = normal {
        let is_normal = is("ult", m.sub(size, number(&least_normal)), number(&(&exponent - &least_normal)));
        add(if signs == Signs::Positive { m.and(is_normal, m.not(is_negative)) } else { signed(signs, is_normal) });
    }
    m.copy(result, found);
    Replaced
}
