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
    let mut letters = [0_u8; 128];
    name.bytes().for_each(|byte| letters[usize::from(byte % 128)] += 1);
    // Each letter that only one of two words has costs an edit. That rules out nearly all opcodes at a fraction of the cost.
    let shares_enough = |candidate: &str| {
        let (mut left, mut shared) = (letters, 0);
        for byte in candidate.bytes() {
            let count = &mut left[usize::from(byte.to_ascii_lowercase() % 128)];
            shared += usize::from(*count > 0);
            *count = count.saturating_sub(1);
        }
        !name.is_ascii() || name.len().max(candidate.len()) - shared <= limit
    };
    let mut close: Vec<(usize, &str)> = known
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= limit && shares_enough(candidate))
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

#[cfg(test)]
mod tests {
    #[test]
    fn finds_each_kind_of_slip() {
        let known = ["S_MOV_B32", "S_MOV_B64", "V_ADD_F32", "S_CMOV_B32"];
        for typed in ["s_mov_b32", "S_MVO_B32", "S_MOV_B3", "S_MOV__B32", "S_MOX_B32", "S_MÖV_B32"] {
            assert_eq!(super::nearest(typed, known.into_iter())[0], "S_MOV_B32", "{typed}");
        }
        assert!(super::nearest("23B_VOM_S", known.into_iter()).is_empty());
    }
}
