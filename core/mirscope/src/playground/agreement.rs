//! How often each pass does what llc's does, as `cargo xtask agreement` measured it.

/// The percentage of functions, rounded down to a tenth. `None` for a pass that has no cases of its own.
pub fn agreement(pass: &str) -> Option<f32> {
    let mut rows = include_str!("agreement.tsv").lines();
    let (missed, compared) = rows.find_map(|row| row.strip_prefix(pass)?.strip_prefix('\t')?.split_once('\t'))?;
    let (missed, compared): (u32, u32) = (missed.parse().ok()?, compared.parse().ok()?);
    Some((1000 * compared.checked_sub(missed)?).checked_div(compared)? as f32 / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_is_found() {
        assert!(agreement("machine-cse").is_some_and(|percent| (90.0..=100.0).contains(&percent)));
        assert_eq!(agreement("machine"), None);
    }
}
