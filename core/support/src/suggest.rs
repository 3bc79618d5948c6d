//! Errors for a name that does not exist, with the nearest names that do.

use crate::{Arrange, Error};

const MAX_QUOTED: usize = 80;
const MAX_SUGGESTIONS: usize = 3;
/// The endings of opcodes that manuals and assembly leave out, the likelier first.
const ENCODINGS: [&str; 2] = ["_e32", "_e64"];

/// A piece of the input that is short enough to quote in a message.
pub fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_QUOTED)]
}

/// The few of `known` that are closest to `name`, best first. Case does not count, nor does a missing encoding.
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
    let edits = |candidate: &str| {
        if candidate.len().abs_diff(name.len()) > limit || !shares_enough(candidate) {
            return None;
        }
        Some(strsim::osa_distance(&name, &candidate.to_ascii_lowercase())).filter(|&distance| distance <= limit)
    };
    // The number of edits, and then an order among equals.
    let rank = |candidate: &str| {
        let as_whole = edits(candidate).map(|distance| (distance, 0));
        let as_stem = ENCODINGS
            .iter()
            .zip(1..)
            .find_map(|(ending, order)| Some((edits(candidate.strip_suffix(ending)?)?, order)));
        let as_variant = is_variant(candidate, &name).then_some((1, candidate.len()));
        [as_whole, as_stem, as_variant].into_iter().flatten().min()
    };
    let mut close: Vec<_> = known.filter_map(|candidate| Some((rank(candidate)?, candidate))).collect();
    close.arrange_by_key(|&(rank, _)| rank);
    close.iter().take(MAX_SUGGESTIONS).map(|(_, candidate)| (*candidate).to_owned()).collect()
}

/// Whether `candidate` is `name` with an ending such as `_OFFEN`. One in lower case names a single CPU's encoding.
fn is_variant(candidate: &str, name: &str) -> bool {
    let Some((stem, ending)) = candidate.split_at_checked(name.len()) else { return false };
    ending.starts_with('_') && stem.eq_ignore_ascii_case(name) && !ending.bytes().any(|byte| byte.is_ascii_lowercase())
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

    #[test]
    fn a_missing_ending_comes_before_another_instruction() {
        let known = ["S_MOV_B32", "V_MOV_B32_e64", "V_MOV_B32_e32", "V_MOV_B32_e32_vi", "S_LOAD_DWORD_IMM"];
        assert_eq!(super::nearest("V_MOV_B32", known.into_iter()), ["V_MOV_B32_e32", "V_MOV_B32_e64", "S_MOV_B32"]);
        assert_eq!(super::nearest("v_move_b32", known.into_iter())[0], "V_MOV_B32_e32");
        assert_eq!(super::nearest("S_LOAD_DWORD", known.into_iter()), ["S_LOAD_DWORD_IMM"]);
    }
}
