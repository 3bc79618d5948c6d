//! POSIX extended regular expressions over bytes, as FileCheck reads them: `.` and `[^x]` stop at a newline, and `^` and
//! `$` match at every line.
//!
//! POSIX asks for the longest match where libraries give the first, so a regex here yields every place where it can end,
//! and the caller chooses.

mod groups;
mod parse;

use rustc_hash::FxHashSet;
use support::Arrange;

pub const TOO_MANY_WAYS: &str = "this pattern can match in too many ways";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ByteSet([u64; 4]);

impl ByteSet {
    fn of(accept: impl Fn(u8) -> bool) -> ByteSet {
        let mut set = ByteSet::default();
        (0..=u8::MAX).filter(|&byte| accept(byte)).for_each(|byte| set.insert(byte));
        set
    }

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Boundary {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Boundary {
    fn is_at(self, text: &[u8], at: usize) -> bool {
        let (before, after) = (at.checked_sub(1).map(|at| text[at]), text.get(at).copied());
        let is_word = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match self {
            Boundary::LineStart => before.is_none_or(|byte| byte == b'\n'),
            Boundary::LineEnd => after.is_none_or(|byte| byte == b'\n'),
            Boundary::WordStart => !is_word(before) && is_word(after),
            Boundary::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

/// Jumps are relative, so that a piece of program can be copied for a counted repetition.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Byte(ByteSet),
    Assert(Boundary),
    /// Goes on both at the next step and at this one.
    Fork(i32),
    Jump(i32),
    /// Notes the place as the start of group N, for 2N, or as its end, for 2N + 1.
    Mark(u32),
    /// The same text as this group matched.
    Repeat(u32),
}

/// Matches where its program runs off the end.
#[derive(Clone, Debug)]
pub struct Regex {
    program: Vec<Step>,
    /// How many pairs of parentheses it has.
    pub groups: u32,
    /// If it has one, only [`Regex::find_groups`] can match it.
    pub has_back_reference: bool,
}

/// The forks that were taken, each with its place in the text.
pub type Explored = FxHashSet<(u32, u32)>;

impl Regex {
    /// The places where a match that starts at `start` can end, rising. Ways that `explored` holds are not followed
    /// again, which makes a search from many starts linear.
    pub fn ends(&self, text: &[u8], start: usize, explored: &mut Explored) -> Vec<usize> {
        let (mut ends, mut pending) = (Vec::new(), Vec::new());
        let mut next = Some((0, start));
        while let Some((step, at)) = next {
            next = match self.program.get(step) {
                None => {
                    ends.push(at);
                    None
                }
                Some(Step::Byte(set)) => {
                    text.get(at).is_some_and(|&byte| set.contains(byte)).then_some((step + 1, at + 1))
                }
                Some(Step::Assert(boundary)) => boundary.is_at(text, at).then_some((step + 1, at)),
                Some(Step::Mark(_)) => Some((step + 1, at)),
                Some(Step::Repeat(_)) => None,
                Some(&Step::Jump(by)) => Some((step.wrapping_add_signed(by as isize), at)),
                Some(&Step::Fork(by)) => explored.insert((step as u32, at as u32)).then(|| {
                    pending.push((step.wrapping_add_signed(by as isize), at));
                    (step + 1, at)
                }),
            }
            .or_else(|| pending.pop());
        }
        ends.arrange();
        ends.dedup();
        ends
    }
}

/// The regex that matches exactly `text`.
pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "()^$|*+?.[]\\{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(regex: &str, text: &str) -> Vec<usize> {
        Regex::parse(regex, false).unwrap().ends(text.as_bytes(), 0, &mut Explored::default())
    }

    #[test]
    fn yields_every_end() {
        assert_eq!(ends("a|ab|abc", "abcd"), [1, 2, 3]);
        assert_eq!(ends("a{2,3}", "aaaa"), [2, 3]);
        assert_eq!(ends("(ab){1,}", "ababa"), [2, 4]);
        assert_eq!(ends("[]a-c[:digit:]-]+$", "]b7-\nx"), [4]);
        assert_eq!(ends("[^x]*.", "ab\nc"), [1, 2]);
        assert_eq!(ends("a{b[[:>:]]", "a{b "), [3]);
    }

    #[test]
    fn nested_repetition_is_not_exponential() {
        assert!(ends("((a*)*)*b", &"a".repeat(5000)).is_empty());
    }

    #[test]
    fn refuses_what_posix_does() {
        for bad in ["", "a|", "(a", "a)", "*a", "a**", "[a", "[b-a]", "a{3,2}", "a{256}", "[[:nope:]]", "a\\"] {
            assert!(Regex::parse(bad, false).is_err(), "{bad}");
        }
        assert!(Regex::parse("((a{255}){255}){255}", false).is_err());
        assert!(Regex::parse(&"(".repeat(100_000), false).is_err());
    }
}
