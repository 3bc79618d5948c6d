//! Compares two printings of a function by the identity of their instructions, not by their text.

use api::Change;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag};

/// Past this many words a line is marked whole.
const MAX_WORDS: usize = 2000;
const USUAL_WORDS: usize = 32;

/// One line of a function.
pub(super) struct Row<'a> {
    pub text: &'a str,
    pub what: What<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum What<'a> {
    /// `family` names the instructions of Before that it stands for.
    Instruction {
        id: u32,
        family: &'a [u32],
    },
    Label {
        block: u32,
    },
    Other,
}

/// The lines of a function, and for each number `N` of `bb.N` the identity of that block.
pub(super) struct Listing<'a> {
    pub rows: Vec<Row<'a>>,
    pub blocks: FxHashMap<u32, u32>,
}

/// Stretches of a line, as first column and the column after the last.
type Edits = Vec<(u32, u32)>;

/// How a line changed, and where within it.
pub(super) type Outcome = (Change, Edits);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Instruction(u32),
    Label(u32),
    /// A line by its block, its YAML key and how often that key has come in the block.
    Other(Option<u32>, &'a str, u32),
}

/// An outcome for each row of `old` and of `new`. The rows that are `Same` pair up in order.
pub(super) fn compare(old: &Listing, new: &Listing) -> (Vec<Outcome>, Vec<Outcome>) {
    let pairs = pair_up(old, new);
    let in_place = longest_rising_run(&pairs);
    let mut old_outcomes = vec![(Change::Removed, Vec::new()); old.rows.len()];
    let mut new_outcomes = vec![(Change::Added, Vec::new()); new.rows.len()];
    for (&(from, to), stayed) in pairs.iter().zip(in_place) {
        let (old_edits, new_edits) = edits((old, from), (new, to));
        let change = match (stayed, old_edits.is_empty() && new_edits.is_empty()) {
            (true, true) => Change::Same,
            (true, false) => Change::Edited,
            (false, _) => Change::Moved,
        };
        (old_outcomes[from], new_outcomes[to]) = ((change, old_edits), (change, new_edits));
    }
    (old_outcomes, new_outcomes)
}

fn keys<'a>(listing: &Listing<'a>) -> Vec<Key<'a>> {
    let mut seen: FxHashMap<(Option<u32>, &str), u32> =
        FxHashMap::with_capacity_and_hasher(listing.rows.len(), Default::default());
    let mut current = None;
    let key = |row: &Row<'a>| match row.what {
        What::Instruction { id, .. } => Key::Instruction(id),
        What::Label { block } => Key::Label(*current.insert(block)),
        What::Other => {
            let end = if row.text.trim_ascii_start().starts_with("- {") { b',' } else { b':' };
            let stem = &row.text[..row.text.bytes().position(|byte| byte == end).unwrap_or(row.text.len())];
            let count = seen.entry((current, stem)).or_default();
            *count += 1;
            Key::Other(current, stem, *count)
        }
    };
    listing.rows.iter().map(key).collect()
}

/// Positions in `old` and `new` that hold the same thing, in the order of `new`. An instruction that is gone pairs with
/// one of those that were made from it.
fn pair_up(old: &Listing, new: &Listing) -> Vec<(usize, usize)> {
    let (old_keys, new_keys) = (keys(old), keys(new));
    let position: FxHashMap<Key, usize> = old_keys.iter().copied().zip(0..).collect();
    let mut partners: Vec<Option<usize>> = new_keys.iter().map(|key| position.get(key).copied()).collect();

    let kept: FxHashSet<usize> = partners.iter().flatten().copied().collect();
    let mut heirs: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    for (to, row) in new.rows.iter().enumerate().filter(|&(to, _)| partners[to].is_none()) {
        if let What::Instruction { family: [first, ..], .. } = row.what {
            heirs.entry(*first).or_default().push(to);
        }
    }
    for (from, row) in old.rows.iter().enumerate().filter(|(from, _)| !kept.contains(from)) {
        let What::Instruction { family: [first, ..], .. } = row.what else { continue };
        let candidates = heirs.get(first).into_iter().flatten().copied().filter(|&to| partners[to].is_none());
        let old_words: FxHashSet<&str> = words(row.text).map(|word| word.1).collect();
        let likeness = |&to: &usize| words(new.rows[to].text).filter(|word| old_words.contains(word.1)).count();
        if let Some(to) = candidates.take(16).max_by_key(likeness) {
            partners[to] = Some(from);
        }
    }
    partners.into_iter().zip(0..).filter_map(|(from, to)| Some((from?, to))).collect()
}

/// Which pairs belong to a longest run whose old positions rise. The others have moved.
fn longest_rising_run(pairs: &[(usize, usize)]) -> Vec<bool> {
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (at, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].0 < pair.0);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = at,
            None => ends.push(at),
        }
    }
    let mut in_run = vec![false; pairs.len()];
    std::iter::successors(ends.last().copied(), |&at| previous[at]).for_each(|at| in_run[at] = true);
    in_run
}

/// The words of a line with their offsets.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    let with_offset = move |word: &[u8]| {
        let start = next;
        next += word.len() + 1;
        (start, &text[start..start + word.len()])
    };
    let parts = text.as_bytes().split(|byte| matches!(byte, b' ' | b'\t' | b',' | b':' | b'(' | b')'));
    parts.map(with_offset).filter(|word| !word.1.is_empty())
}

/// A word as it compares: a block by its identity, whatever its number.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Word<'a> {
    Block(u32),
    Text(&'a str),
}

/// The stretches in which two lines differ, if they are alike enough for one to be an edit of the other.
pub(super) fn edits_of_text(old: &str, new: &str) -> Option<(Edits, Edits)> {
    let alone = |text| Listing { rows: vec![Row { text, what: What::Other }], blocks: FxHashMap::default() };
    let old_words: FxHashSet<&str> = words(old).map(|word| word.1).collect();
    let shared = words(new).filter(|word| old_words.contains(word.1)).count();
    let opens_alike = words(old).next().map(|word| word.1) == words(new).next().map(|word| word.1);
    (opens_alike || 2 * shared > words(new).count()).then(|| edits((&alone(old), 0), (&alone(new), 0)))
}

fn edits(old: (&Listing, usize), new: (&Listing, usize)) -> (Edits, Edits) {
    let (old_text, new_text) = (old.0.rows[old.1].text, new.0.rows[new.1].text);
    if old_text == new_text {
        return Default::default();
    }
    let [old_words, new_words] = [old_text, new_text].map(|text| {
        let mut list = Vec::with_capacity(USUAL_WORDS);
        list.extend(words(text));
        list
    });
    let whole = |text: &str| vec![(1, text.chars().count() as u32 + 1)];
    if old_words.len() + new_words.len() > MAX_WORDS {
        return (whole(old_text), whole(new_text));
    }
    let (old_keys, new_keys) = (comparable(old.0, &old_words), comparable(new.0, &new_words));
    let (mut old_edits, mut new_edits) = (Vec::new(), Vec::new());
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        if step.tag() != DiffTag::Equal {
            old_edits.extend(columns(old_text, &old_words[step.old_range()]));
            new_edits.extend(columns(new_text, &new_words[step.new_range()]));
        }
    }
    (old_edits, new_edits)
}

fn comparable<'a>(listing: &Listing, words: &[(usize, &'a str)]) -> Vec<Word<'a>> {
    let block = |word: &str| {
        let number = word.strip_prefix("%bb.").or(word.strip_prefix("bb."))?.split('.').next()?;
        listing.blocks.get(&number.parse().ok()?).copied()
    };
    words.iter().map(|&(_, word)| block(word).map_or(Word::Text(word), Word::Block)).collect()
}

fn columns(text: &str, words: &[(usize, &str)]) -> Option<(u32, u32)> {
    let (first, last) = (words.first()?, words.last()?);
    let is_ascii = text.is_ascii();
    let column = |offset: usize| if is_ascii { offset } else { text[..offset].chars().count() } as u32 + 1;
    Some((column(first.0), column(last.0 + last.1.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAMILIES: [[u32; 1]; 4] = [[0], [1], [2], [3]];

    /// Rows of id, family and text.
    fn listing(rows: &[(u32, usize, &'static str)], blocks: &[(u32, u32)]) -> Listing<'static> {
        let row = |&(id, family, text): &(u32, usize, &'static str)| Row {
            text,
            what: What::Instruction { id, family: &FAMILIES[family] },
        };
        Listing { rows: rows.iter().map(row).collect(), blocks: blocks.iter().copied().collect() }
    }

    fn changes(outcomes: &[Outcome]) -> Vec<Change> {
        outcomes.iter().map(|outcome| outcome.0).collect()
    }

    #[test]
    fn a_moved_instruction_is_moved() {
        let old = listing(&[(0, 0, "a"), (1, 1, "b"), (2, 2, "c")], &[]);
        let new = listing(&[(1, 1, "b"), (2, 2, "c"), (0, 0, "a")], &[]);
        assert_eq!(changes(&compare(&old, &new).1), [Change::Same, Change::Same, Change::Moved]);
    }

    #[test]
    fn of_two_equal_lines_the_erased_one_is_removed() {
        let old = listing(&[(0, 0, "a"), (1, 1, "a")], &[]);
        assert_eq!(changes(&compare(&old, &listing(&[(1, 1, "a")], &[])).0), [Change::Removed, Change::Same]);
    }

    #[test]
    fn a_replacement_marks_the_words_that_differ() {
        let old = listing(&[(0, 0, "%1 = COPY %0")], &[]);
        let new = listing(&[(7, 0, "S_NOP 0"), (8, 0, "%1 = V_MOV %0")], &[]);
        assert_eq!(compare(&old, &new).1, [(Change::Added, vec![]), (Change::Edited, vec![(6, 11)])]);
    }

    #[test]
    fn renumbered_blocks_are_no_change() {
        let old = listing(&[(0, 0, "S_BRANCH %bb.1")], &[(1, 9)]);
        let new = listing(&[(0, 0, "S_BRANCH %bb.4")], &[(4, 9)]);
        assert_eq!(changes(&compare(&old, &new).1), [Change::Same]);
    }
}
