//! Floating-point numbers as llc's comments show them.

use mir::ir::FloatKind;

/// At most `count` digits without a point, and the power of ten of the first.
fn digits(value: f64, count: usize) -> (String, i32) {
    let text = format!("{:.800e}", value.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (all, exponent) = (mantissa.replace('.', ""), exponent.parse().unwrap_or(0));
    // llc writes the value as a whole number of tenths, hundredths or so, and cuts off the digits that it judges by
    // that number's bits to be too many. Only then does it round what is left, ties upwards.
    let (fraction_digits, bits) = as_whole_number(value);
    let cut = (bits - (count as i32 * 196 + 58) / 59).max(0) * 59 / 196;
    let kept = (exponent + 1 + fraction_digits - cut).max(1) as usize;
    let rounds_up = kept > count && all.as_bytes()[count] >= b'5';
    let count = count.min(kept);
    let rounded = (all[..count].parse::<u64>().unwrap_or(0) + u64::from(rounds_up)).to_string();
    (rounded.trim_end_matches('0').into(), exponent + (rounded.len() - count) as i32)
}

/// The least power of ten that makes `value` whole, and how many bits it then has.
fn as_whole_number(value: f64) -> (i32, i32) {
    let (fraction, biased) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52 & 0x7ff) as i32);
    let significand = fraction | u64::from(biased != 0) << 52;
    let power_of_two = biased.max(1) - 1075 + significand.trailing_zeros() as i32;
    let (mut top, mut dropped_bits) = (u128::from(significand >> significand.trailing_zeros()), power_of_two.max(0));
    for _ in power_of_two..0 {
        let shift = 3u32.saturating_sub(top.leading_zeros());
        (top, dropped_bits) = ((top >> shift) * 5, dropped_bits + shift as i32);
    }
    ((-power_of_two).max(0), top.ilog2() as i32 + 1 + dropped_bits)
}

/// With enough digits to tell any two values of `kind` apart, and at most three zeros of padding.
pub(super) fn decimal(kind: FloatKind, bits: u64) -> String {
    let value = f64::from_bits(kind.to_double_bits(bits));
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match value {
        _ if value.is_nan() => return "NaN".into(),
        f64::INFINITY => return "+Inf".into(),
        f64::NEG_INFINITY => return "-Inf".into(),
        0.0 => return format!("{sign}0"),
        _ => {}
    }
    let precision = match kind {
        FloatKind::BFloat => 4,
        FloatKind::Half => 5,
        FloatKind::Float => 9,
        _ => 17,
    };
    let (digits, exponent) = digits(value, precision);
    let padding = exponent + 1 - digits.len() as i32;
    if padding > 3 || padding >= 0 && exponent >= precision as i32 || exponent < -3 {
        let (first, rest) = digits.split_at(1);
        format!("{sign}{first}.{}E{exponent:+}", if rest.is_empty() { "0" } else { rest })
    } else if padding >= 0 {
        format!("{sign}{digits}{}", "0".repeat(padding as usize))
    } else if exponent >= 0 {
        let (whole, fraction) = digits.split_at(exponent as usize + 1);
        format!("{sign}{whole}.{fraction}")
    } else {
        format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize))
    }
}

/// As C's `%e`, but for the spelling of what is not finite.
pub(crate) fn scientific(value: f64) -> String {
    let text = format!("{value:.6e}");
    match text.split_once('e') {
        Some((mantissa, exponent)) => format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None if value.is_nan() => "nan".into(),
        None => text.to_ascii_uppercase(),
    }
}
