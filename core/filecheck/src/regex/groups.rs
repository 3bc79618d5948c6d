//! Matching for a regex with back-references, which has to remember what each group has matched.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{Regex, Step, TOO_MANY_WAYS};

/// A search may cost this much, besides a little for each byte. A step costs 1, and a fork 1 for each mark.
const MAX_COST: usize = 4_000_000;

/// One way through the program.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread {
    step: usize,
    at: usize,
    /// The start and the end of each group. Group 0 is the whole match.
    marks: Vec<Option<u32>>,
}

impl Thread {
    fn group(&self, number: usize) -> Option<Range<usize>> {
        Some(self.marks[2 * number]? as usize..self.marks[2 * number + 1]? as usize)
    }
}

impl Regex {
    /// The groups of the leftmost of the longest matches, by number. One that takes no part is empty.
    pub fn find_groups(&self, text: &[u8]) -> Result<Option<Vec<Range<usize>>>, &'static str> {
        let mut budget = MAX_COST.saturating_add(text.len().saturating_mul(64));
        for start in 0..=text.len() {
            if let Some(found) = self.longest_from(text, start, &mut budget)? {
                let groups = (1..=self.groups as usize).map(|number| found.group(number).unwrap_or(start..start));
                return Ok(Some(std::iter::once(start..found.at).chain(groups).collect()));
            }
        }
        Ok(None)
    }

    fn longest_from(&self, text: &[u8], start: usize, budget: &mut usize) -> Result<Option<Thread>, &'static str> {
        let mut best: Option<Thread> = None;
        let mut forked = FxHashSet::default();
        let mut pending = vec![Thread { step: 0, at: start, marks: vec![None; 2 * (self.groups as usize + 1)] }];
        while let Some(mut thread) = pending.pop() {
            *budget = budget.checked_sub(1).ok_or(TOO_MANY_WAYS)?;
            let here = thread.step;
            thread.step += 1;
            match self.program.get(here) {
                None => {
                    if best.as_ref().is_none_or(|best| best.at < thread.at) {
                        best = Some(thread);
                    }
                    continue;
                }
                Some(Step::Byte(set)) if text.get(thread.at).is_some_and(|&byte| set.contains(byte)) => thread.at += 1,
                Some(Step::Assert(boundary)) if boundary.is_at(text, thread.at) => {}
                Some(Step::Byte(_) | Step::Assert(_)) => continue,
                Some(&Step::Mark(mark)) => thread.marks[mark as usize] = Some(thread.at as u32),
                Some(&Step::Repeat(group)) => match thread.group(group as usize).and_then(|range| text.get(range)) {
                    Some(earlier) if text[thread.at..].starts_with(earlier) => thread.at += earlier.len(),
                    _ => continue,
                },
                Some(&Step::Jump(by)) => thread.step = here.wrapping_add_signed(by as isize),
                Some(&Step::Fork(by)) => {
                    *budget = budget.checked_sub(thread.marks.len()).ok_or(TOO_MANY_WAYS)?;
                    if !forked.insert(thread.clone()) {
                        continue;
                    }
                    let mut other = Thread { step: here.wrapping_add_signed(by as isize), ..thread.clone() };
                    // Another round of a loop is tried first, so that earlier groups are the longest.
                    if by < 0 {
                        std::mem::swap(&mut thread, &mut other);
                    }
                    pending.push(other);
                }
            }
            pending.push(thread);
        }
        Ok(best)
    }
}
