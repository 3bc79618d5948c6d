//! Floating-point numbers as llc's comments show them.

use mir::ir::FloatKind;

/// Digits without a point, and the power of ten of the first.
fn digits(value: f64, count: usize) -> (String, i32) {
    // All of the expansion is taken, since a tie rounds up here and not to even.
    let text = format!("{:.800e}", value.abs());
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let all = mantissa.replace('.', "");
    let rounded = all[..count].parse::<u64>().unwrap_or(0) + u64::from(all.as_bytes()[count] >= b'5');
    let rounded = rounded.to_string();
    let exponent = exponent.parse().unwrap_or(0) + (rounded.len() - count) as i32;
    (rounded.trim_end_matches('0').into(), exponent)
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
pub(in crate::asm) fn scientific(value: f64) -> String {
    let text = format!("{value:.6e}");
    match text.split_once('e') {
        Some((mantissa, exponent)) => format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0)),
        None if value.is_nan() => "nan".into(),
        None => text.to_uppercase(),
    }
}
