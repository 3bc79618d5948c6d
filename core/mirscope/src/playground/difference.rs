//! Compares two outputs by their text, where no instruction can be followed from one to the other.

use std::borrow::Cow;
use std::fmt::Write;

use api::{Change, Diff, Mark, Pane};
use regex_lite::{Captures, Regex};
use rustc_hash::FxHashMap;
use similar::{Algorithm, ChangeTag, DiffOp};

const CONTEXT: usize = 3;

/// Finds the numbers of registers in MIR and in assembly.
struct Registers {
    /// `%7`, `$vgpr7`, and an entry of `registers:`.
    in_mir: Regex,
    /// `%7`.
    virtual_only: Regex,
    /// `v7`.
    single: Regex,
    /// `v[4:7]`.
    range: Regex,
    /// The start of an instruction in assembly.
    instruction: Regex,
}

impl Registers {
    fn new() -> Registers {
        let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
        Registers {
            in_mir: regex(r"(%|[$_][vsa]gpr|[$_]ttmp)\d+|\{ id: \d+(, class:)"),
            virtual_only: regex(r"%\d+"),
            single: regex(r"\b([vsa]|ttmp)\d+\b"),
            instruction: regex(r"^\s*(exp|export|[a-z]+_[a-z0-9_]+)\s"),
            range: regex(r"\b([vsa]|ttmp)\[(\d+):(\d+)\]"),
        }
    }

    /// `line` with the kinds and widths of its registers, but not their numbers.
    fn without_numbers(&self, line: &str) -> String {
        let width = |found: &Captures| {
            let [first, last] = [2, 3].map(|group| found[group].parse::<u32>().map_or(0, i64::from));
            format!("{}[{}]", &found[1], last - first + 1)
        };
        let mut line = self.in_mir.replace_all(line, "${1}N${2}").into_owned();
        // In MIR `s32` is a type. Only in assembly does a line open with a mnemonic in lower case.
        if self.instruction.is_match(&line) {
            line = self.single.replace_all(&self.range.replace_all(&line, width), "${1}N").into_owned();
        }
        line
    }
}

/// When two lines count as the same. White space never matters.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sameness {
    Words,
    ButForRegisters,
    ButForVirtualRegisters,
}

/// The shortest way from the lines of `old` to those of `new`.
pub(super) fn align(old: &[&str], new: &[&str], sameness: Sameness) -> Vec<DiffOp> {
    let registers = Registers::new();
    let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
    let mut number = |line: &&str| {
        let line = match sameness {
            Sameness::Words => Cow::Borrowed(*line),
            Sameness::ButForRegisters => Cow::Owned(registers.without_numbers(line)),
            Sameness::ButForVirtualRegisters => registers.virtual_only.replace_all(line, "%N"),
        };
        let next = numbers.len();
        *numbers.entry(line.split_whitespace().collect::<Vec<_>>().join(" ")).or_insert(next)
    };
    let [old, new] = [old, new].map(|lines| lines.iter().map(&mut number).collect::<Vec<_>>());
    similar::capture_diff_slices(Algorithm::Myers, &old, &new)
}

/// The hunks of a unified diff from `old` to `new`, or nothing if their lines differ only in white space. With
/// `ignores_registers`, the numbers of registers make no difference either.
pub fn difference(old: &str, new: &str, ignores_registers: bool) -> String {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let steps = align(&old, &new, if ignores_registers { Sameness::ButForRegisters } else { Sameness::Words });
    unified(&old, &new, steps)
}

/// The hunks of a unified diff with the lines that `diff` marks.
pub fn hunks(diff: &Diff) -> String {
    let [old, new] = [&diff.old, &diff.new].map(|pane| pane.text.lines().collect::<Vec<_>>());
    // Lines that are the same share a family, and every other line gets a key of its own.
    let keys = |pane: &Pane, side: u8| {
        let key = |mark: &Mark| match mark.change {
            Change::Same => (0, mark.family.first().copied().unwrap_or(mark.line)),
            _ => (side, mark.line),
        };
        pane.marks.iter().map(key).collect::<Vec<_>>()
    };
    unified(&old, &new, similar::capture_diff_slices(Algorithm::Myers, &keys(&diff.old, 1), &keys(&diff.new, 2)))
}

fn unified(old: &[&str], new: &[&str], steps: Vec<DiffOp>) -> String {
    let mut text = String::new();
    // The lines before the next hunk on the new side, less those on the old.
    let mut shift = 0;
    for hunk in similar::group_diff_ops(steps, CONTEXT) {
        let start = hunk[0].old_range().start;
        let old_count: usize = hunk.iter().map(|step| step.old_range().len()).sum();
        let new_count: usize = hunk.iter().map(|step| step.new_range().len()).sum();
        let stretch = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
        let new_start = start.saturating_add_signed(shift);
        shift += new_count as isize - old_count as isize;
        let _ = writeln!(text, "@@ -{} +{} @@", stretch(start, old_count), stretch(new_start, new_count));
        for change in hunk.iter().flat_map(|step| step.iter_changes(old, new)) {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = writeln!(text, "{sign}{}", change.value());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn hunks_are_those_of_diff() {
        let old = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n";
        let new = "a\nc\nd\ne\nf\ng\nh\ni\nj\nK\n";
        let hunks = "@@ -1,5 +1,4 @@\n a\n-b\n c\n d\n e\n@@ -8,4 +7,4 @@\n h\n i\n j\n-k\n+K\n";
        assert_eq!(difference(old, new, false), hunks);
        assert_eq!(difference(old, &old.replace('\n', "\r\n"), false), "");
    }

    #[test]
    fn only_the_numbers_of_registers_are_ignored() {
        let same = [
            ("%1:vgpr_32 = COPY $vgpr0_vgpr1", "%12:vgpr_32 = COPY $vgpr8_vgpr9"),
            ("  - { id: 1, class: vgpr_32 }", "  - { id: 2, class: vgpr_32 }"),
            ("\tv_add_f64 v[0:1], -s[2:3], |v4|  ; x", "\tv_add_f64 v[10:11], -s[4:5], |v14| ; x"),
        ];
        for (old, new) in same {
            assert_eq!(difference(old, new, true), "");
            assert_ne!(difference(old, new, false), "");
        }
        let other = [
            ("v_mov_b32 v0, v1", "v_mov_b32 v0, s1"),
            ("v_mov_b32 v0, 1", "v_mov_b32 v0, 2"),
            ("op v[0:1]", "op v[0:3]"),
            ("%1:vgpr_32", "%1:vgpr_16"),
            ("%1.sub0", "%1.sub1"),
            ("%1:_(s32) = G_ADD", "%1:_(s64) = G_ADD"),
            (":: (load (s32))", ":: (load (s64))"),
            ("(load (<2 x s32>))", "(load (<2 x s16>))"),
            ("S_BRANCH %bb.1", "S_BRANCH %bb.2"),
        ];
        for (old, new) in other {
            assert_ne!(difference(old, new, true), "", "{old}");
        }
    }
}
