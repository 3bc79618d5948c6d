//! Sets of numbers, and arithmetic on them. Nothing here looks at a module.

mod bit_arithmetic;
mod bits;
mod floats;
mod range;
mod range_arithmetic;

pub use bits::KnownBits;
pub use floats::{Denormals, Flush, KnownFloat, class_of};
use ir::{Int, Op};
pub use range::{Prefer, Range};

/// Whether an operation leaves its type's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Never,
    Maybe,
    AlwaysLow,
    AlwaysHigh,
}

/// The least and the greatest number of a width.
pub fn limits(bits: u32, is_signed: bool) -> (Int, Int) {
    if is_signed { (Int::min_signed(bits), Int::max_signed(bits)) } else { (Int::zero(bits), Int::all_ones(bits)) }
}

/// The result of an `add`, `sub`, `mul` or `shl`, unless it wraps.
pub fn without_wrapping(op: Op, a: &Int, b: &Int, is_signed: bool) -> Option<Int> {
    if op == Op::Shl {
        let amount = b.limited(a.bits());
        let room = if is_signed { a.sign_bits() - 1 } else { a.leading_zeros() };
        return (amount < a.bits() && amount <= room).then(|| a.shl(amount));
    }
    let operation = |a: Int, b: Int| match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        _ => a * b,
    };
    if is_signed { a.checked_signed(b, operation) } else { a.checked_unsigned(b, operation) }
}

/// On which side one of the same four operations overflows.
pub fn overflow(op: Op, a: &Int, b: &Int, is_signed: bool) -> Overflow {
    let falls = match op {
        _ if !is_signed => op == Op::Sub,
        Op::Mul => a.is_negative() != b.is_negative(),
        _ => a.is_negative(),
    };
    match without_wrapping(op, a, b, is_signed) {
        Some(_) => Overflow::Never,
        None if falls => Overflow::AlwaysLow,
        None => Overflow::AlwaysHigh,
    }
}

/// The result of one of the same four operations, or the limit that it would pass.
pub fn saturating(op: Op, a: &Int, b: &Int, is_signed: bool) -> Int {
    without_wrapping(op, a, b, is_signed).unwrap_or_else(|| {
        let (least, most) = limits(a.bits(), is_signed);
        if overflow(op, a, b, is_signed) == Overflow::AlwaysLow { least } else { most }
    })
}

#[cfg(test)]
mod tests {
    use ir::Flags;

    use super::*;

    const BITS: u32 = 3;
    const OPS: [Op; 13] = {
        use Op::*;
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor]
    };

    fn numbers() -> impl Iterator<Item = Int> + Clone {
        (0..1 << BITS).map(|number| Int::new(BITS, number))
    }

    fn pairs() -> impl Iterator<Item = (Int, Int)> {
        numbers().flat_map(|a| numbers().map(move |b| (a.clone(), b)))
    }

    #[test]
    fn a_range_holds_every_result() {
        let ranges: Vec<Range> = pairs().map(|(lower, upper)| Range::new(lower, upper)).collect();
        for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let (both, either) = (a.intersect(b), a.union(b));
            for x in numbers() {
                assert!(both.contains(&x) || !(a.contains(&x) && b.contains(&x)), "{a:?} and {b:?}");
                assert!(either.contains(&x) || !(a.contains(&x) || b.contains(&x)), "{a:?} or {b:?}");
            }
            let inputs: Vec<_> = pairs().filter(|(x, y)| a.contains(x) && b.contains(y)).collect();
            for op in OPS {
                let range = a.binary(op, b, Flags::empty());
                let mut results = inputs.iter().filter_map(|(x, y)| op.on_ints(x, y));
                assert!(results.all(|result| range.contains(&result)), "{a:?} {op:?} {b:?}");
            }
        }
    }

    #[test]
    fn known_bits_hold_for_every_result() {
        let all: Vec<_> = pairs().map(|(zero, one)| KnownBits { zero, one }).filter(|it| !it.has_conflict()).collect();
        let allows = |known: &KnownBits, x: &Int| known.one.is_subset_of(x) && !known.zero.intersects(x);
        for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            let inputs: Vec<_> = pairs().filter(|(x, y)| allows(a, x) && allows(b, y)).collect();
            for op in OPS {
                let known = a.binary(op, b, Flags::empty());
                let mut results = inputs.iter().filter_map(|(x, y)| op.on_ints(x, y));
                assert!(results.all(|result| allows(&known, &result)), "{a:?} {op:?} {b:?}");
            }
        }
    }
}
