//! A dump's code without what changes on the way through MIR, so that two compilations of a function can be compared.
//!
//! ```text
//! bb.4.loop:                                              bb.0:
//!   %17:vgpr_32 = DS_READ_B32 %9:vgpr_32 :: (load ...)      %0:vgpr_32 = DS_READ_B32 %1:vgpr_32
//! ```

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::log::Dump;
use crate::paste::shape;

/// What is numbered afresh when MIR is read.
const NUMBERED: [&str; 4] = ["bb.", "stack.", "fixed-stack.", ""];
/// What ends the part of a line that counts: memory operands, debug locations and comments.
const TAILS: [&str; 4] = [" :: ", ", debug-", " debug-", ";"];

pub(super) fn text(dump: &Dump) -> String {
    let mut text = String::new();
    let mut numbers = NUMBERED.map(|_| FxHashMap::<&str, usize>::default());
    for line in dump.code().skip_while(|line| !shape::is_block_label(line)) {
        let mut line = TAILS.iter().fold(line, |line, tail| line.split(tail).next().unwrap_or(line)).trim_end();
        if line.is_empty() || line.starts_with("DBG_") {
            continue;
        }
        let mut renumber = |kind: usize, rest| {
            let (digits, rest) = str::split_at(rest, str::bytes(rest).take_while(u8::is_ascii_digit).count());
            let next = numbers[kind].len();
            (*numbers[kind].entry(digits).or_insert(next), rest)
        };
        if let Some(label) = line.strip_prefix("bb.") {
            let _ = writeln!(text, "bb.{}:", renumber(0, label).0);
            continue;
        }
        // Sync scopes are numbered by each module.
        if line.starts_with("ATOMIC_FENCE") {
            line = line.split(',').next().unwrap_or(line);
        }
        // A mask lists what the callee keeps, which may be known from another function.
        let (line, after_mask) = match line.split_once("<regmask") {
            Some((start, mask)) => (start, mask.split_once('>').map_or("", |(_, rest)| rest.trim_start_matches(", "))),
            None => (line, ""),
        };
        let mut pieces = line.split('%');
        let _ = write!(text, "  {}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let is_numbered = |kind: &&str| {
                piece.strip_prefix(kind).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            let Some(kind) = NUMBERED.iter().position(is_numbered) else {
                text.extend(["%", piece]);
                continue;
            };
            let (number, mut rest) = renumber(kind, &piece[NUMBERED[kind].len()..]);
            // A stack object's name is that of its `alloca`.
            if NUMBERED[kind] == "stack." {
                rest = rest.trim_start_matches(|c| c != ',' && c != ' ');
            }
            // Reading MIR gives a probability to each successor that has none.
            if line.starts_with("successors:") {
                rest = rest.trim_start_matches(|c| c != ',');
            }
            let _ = write!(text, "%{}{number}{rest}", NUMBERED[kind]);
        }
        text.extend([after_mask, "\n"]);
    }
    // llc reads its wave32 `implicit $vcc_lo` only as `$vcc`.
    text.replace("$vcc_lo", "$vcc")
}
