//! Errors for a name that does not exist, with the nearest names that do.

use crate::{Arrange, Error};

const MAX_QUOTED: usize = 80;
const MAX_SUGGESTIONS: usize = 3;

/// A piece of the input that is short enough to quote in a message.
pub fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_QUOTED)]
}

/// The few of `known` that are closest to `name`, best first. Case does not count.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Vec<String> {
    let name = clip(name).to_ascii_lowercase();
    let limit = (name.len() / 3).clamp(1, 5);
    let mut close: Vec<(usize, &str)> = known
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_ascii_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .collect();
    close.arrange_by_key(|&(distance, _)| distance);
    close.iter().take(MAX_SUGGESTIONS).map(|(_, candidate)| (*candidate).to_owned()).collect()
}

/// "unknown `what` 'name'", with suggestions.
pub fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let error = Error::input(format!("unknown {what} '{}'", clip(name)));
    match nearest(name, known) {
        close if close.is_empty() => error,
        close => error.with_help(format!("did you mean {}?", close.join(" or "))).with_suggestions(close),
    }
}
