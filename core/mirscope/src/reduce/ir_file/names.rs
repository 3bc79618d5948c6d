//! Finds and replaces names, and splits lists, in the text of IR.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::ir_text::{leading_name, nesting, unquoted};
use crate::reduce::outline::edited;

/// What each name, with its sigil, becomes.
pub(super) type Replacements = BTreeMap<String, String>;

pub(super) const POISON: &str = "poison";

/// The locals, labels, types, globals, comdats and groups of attributes that `text` names, with their offsets.
pub(super) fn names(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    unquoted(text).filter(|(_, c)| matches!(c, '%' | '@' | '$' | '#')).filter_map(move |(at, _)| {
        // A name may hold a `$`.
        let name = leading_name(&text[at..]).filter(|_| at >= end)?;
        end = at + name.len();
        Some((at, name))
    })
}

pub(super) fn replace(text: &str, replacements: &Replacements) -> String {
    let edit = |(at, name): (usize, &str)| Some((at..at + name.len(), replacements.get(name)?.clone()));
    edited(text, names(text).filter_map(edit).collect())
}

/// The items of the list that `text` starts with, without their spaces. It ends at a bracket that it did not open.
pub(super) fn items(text: &str) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, c) in unquoted(text).chain([(text.len(), ')')]) {
        depth += nesting(c);
        if depth < 0 || depth == 0 && c == ',' {
            let item = text[start..at].trim_start();
            if !item.is_empty() {
                items.push(at - item.len()..at - item.len() + item.trim_end().len());
            }
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    items
}

/// `text` without those items of the list at `start` whose places are not `kept`.
pub(super) fn keep_items(text: &str, start: usize, is_kept: impl Fn(usize) -> bool) -> String {
    let list = &text[start..];
    let items = items(list);
    let end = items.last().map_or(0, |last| last.end);
    let kept: Vec<&str> = (0..items.len()).filter(|&at| is_kept(at)).map(|at| &list[items[at].clone()]).collect();
    [&text[..start], &kept.join(", "), &list[end..]].concat()
}
