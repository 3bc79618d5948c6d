//! Finds a pattern in a text by POSIX's rule: the leftmost match, of those the longest, and of those the one whose earlier
//! elements are the longest. Also finds the place that looks most like a pattern that is not there.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::regex::{Explored, Regex, TOO_MANY_WAYS};

/// Only a variable that is used on the line that defines it can make a search more than linear. It ends after this many
/// steps, besides a few for each byte.
const MAX_STEPS: u64 = 2_000_000;

pub enum Element<'a> {
    Text(Cow<'a, [u8]>),
    Regex(&'a Regex),
    /// The same text as an earlier element matched.
    Repeat(usize),
}

pub struct Search<'a> {
    elements: &'a [Element<'a>],
    text: &'a [u8],
    ignore_case: bool,
    /// For each element, whether what can follow depends on more than the place, since a repetition is yet to come.
    has_history: Vec<bool>,
    /// The elements without history that have been tried, each with its place.
    tried: FxHashSet<(u32, u32)>,
    explored: Vec<Explored>,
    steps_left: u64,
}

impl<'a> Search<'a> {
    pub fn new(elements: &'a [Element<'a>], text: &'a [u8], ignore_case: bool) -> Search<'a> {
        let mut has_history = vec![false; elements.len()];
        for (index, element) in elements.iter().enumerate() {
            if let Element::Repeat(earlier) = *element {
                has_history[earlier..=index].fill(true);
            }
        }
        let explored = vec![Explored::default(); elements.len()];
        let steps_left = MAX_STEPS + 16 * text.len() as u64;
        Search { elements, text, ignore_case, has_history, tried: FxHashSet::default(), explored, steps_left }
    }

    /// Where each element starts, and where the last one ends.
    pub fn run(mut self) -> Result<Option<Vec<usize>>, &'static str> {
        let first = match self.elements.first() {
            Some(Element::Text(text)) if !self.ignore_case => &text[..],
            _ => &[],
        };
        let finder = memchr::memmem::Finder::new(first);
        let mut from = 0;
        while let Some(start) = self.text.get(from..).and_then(|rest| finder.find(rest)).map(|found| from + found) {
            if let Some(bounds) = self.longest_from(start)? {
                return Ok(Some(bounds));
            }
            from = start + 1;
        }
        Ok(None)
    }

    fn longest_from(&mut self, start: usize) -> Result<Option<Vec<usize>>, &'static str> {
        let (mut best, mut bounds): (Option<Vec<usize>>, _) = (None, Vec::new());
        // The last of an element's ends is tried first, so the first way to reach an end is the one that POSIX prefers.
        let mut pending = vec![(0, start)];
        while let Some((index, at)) = pending.pop() {
            bounds.truncate(index);
            bounds.push(at);
            let expected = match self.elements.get(index) {
                None => {
                    if best.as_ref().is_none_or(|best| best[index] < at) {
                        best = Some(bounds.clone());
                    }
                    continue;
                }
                Some(Element::Text(text)) => text,
                Some(&Element::Repeat(earlier)) => &self.text[bounds[earlier]..bounds[earlier + 1]],
                Some(Element::Regex(regex)) => {
                    let ends = if self.has_history[index] {
                        let mut explored = Explored::default();
                        let ends = regex.ends(self.text, at, &mut explored);
                        let cost = 1 + explored.len() as u64;
                        self.steps_left = self.steps_left.checked_sub(cost).ok_or(TOO_MANY_WAYS)?;
                        ends
                    } else if index == 0 || self.tried.insert((index as u32, at as u32)) {
                        regex.ends(self.text, at, &mut self.explored[index])
                    } else {
                        continue;
                    };
                    pending.extend(ends.into_iter().map(|end| (index + 1, end)));
                    continue;
                }
            };
            let is_equal =
                |found: &[u8]| if self.ignore_case { found.eq_ignore_ascii_case(expected) } else { found == expected };
            if self.text.get(at..at + expected.len()).is_some_and(is_equal) {
                pending.push((index + 1, at + expected.len()));
            }
        }
        Ok(best)
    }
}

/// The offset within the first 4096 bytes of `text` from which the rest of the line needs the fewest edits to become
/// `likeness`. A hundred lines further down count as one edit. `None` if nothing is near, or if it is the very start.
pub fn nearest(text: &[u8], likeness: &[u8]) -> Option<usize> {
    const WINDOW: usize = 4096;
    const MAX_EDITS: usize = 50;
    let window = &text[..text.len().min(WINDOW)];
    if window.len().saturating_mul(likeness.len()) > WINDOW * 2048 {
        return None;
    }
    let (mut best, mut best_cost, mut lines) = (None, MAX_EDITS * 100, 0);
    for (at, &byte) in window.iter().enumerate() {
        lines += usize::from(byte == b'\n');
        if lines >= best_cost {
            break;
        }
        if matches!(byte, b' ' | b'\t') {
            continue;
        }
        let candidate = &text[at..text.len().min(at + likeness.len())];
        let candidate = &candidate[..memchr::memchr(b'\n', candidate).unwrap_or(candidate.len())];
        if let Some(edits) = edits_within(candidate, likeness, (best_cost - lines - 1) / 100) {
            (best, best_cost) = (Some(at), edits * 100 + lines);
        }
    }
    best.filter(|&at| at > 0)
}

/// The edit distance, if it is at most `limit`. `short` is no longer than `long`.
fn edits_within(short: &[u8], long: &[u8], limit: usize) -> Option<usize> {
    if long.len() - short.len() > limit {
        return None;
    }
    let mut row: Vec<usize> = (0..=long.len()).collect();
    for (done, &byte) in short.iter().enumerate() {
        // Cells further than `limit` from the diagonal are above it already, and keep a value that is.
        let (from, to) = (done.saturating_sub(limit), long.len().min(done + 1 + limit));
        let mut diagonal = std::mem::replace(&mut row[from], done + 1);
        let mut least = row[from];
        for column in from..to {
            let cost = (diagonal + usize::from(byte != long[column])).min(row[column].min(row[column + 1]) + 1);
            diagonal = std::mem::replace(&mut row[column + 1], cost);
            least = least.min(cost);
        }
        if least > limit {
            return None;
        }
    }
    row.last().copied().filter(|&edits| edits <= limit)
}
