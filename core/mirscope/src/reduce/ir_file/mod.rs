//! The ways to make a file of LLVM IR smaller, the biggest first.

mod arguments;
mod blocks;
mod function;
mod globals;
mod names;
mod types;
mod values;

use llc::Language;

use super::cuts::{self, Cut, in_ir, mending, plain};
use super::ir;
use super::outline::{Line, Outline, Piece};
use crate::ir_text::code;

pub(super) static CUTS: &[Cut] = &[
    mending("functions", globals::definitions, globals::drop_definitions),
    plain("comments", |it| it.lines.iter().filter(|line| code(line.text).is_empty()).map(Line::piece).collect()),
    plain("comments", trailing_comments),
    plain("debug records", |it| in_ir(it, r"^(\s*#dbg_.*\n)")),
    mending("blocks", blocks::all_but_entries, blocks::drop),
    mending("unused instructions", values::unused, values::make_poison),
    mending("instructions", values::instructions, values::make_poison),
    mending("branches", blocks::choices, |it, pieces| blocks::take_only(it, pieces, blocks::Target::First)),
    mending("branches", blocks::choices, |it, pieces| blocks::take_only(it, pieces, blocks::Target::Last)),
    mending("computed values", values::results, values::make_arguments),
    mending("computed values", values::results, |it, pieces| values::forward(it, pieces, 0)),
    mending("computed values", values::results, |it, pieces| values::forward(it, pieces, 1)),
    mending("computed values", values::results, values::make_zero),
    mending("block labels", blocks::labels, blocks::merge),
    mending("branches", blocks::branches, blocks::make_returns),
    mending("arguments", arguments::all, arguments::make_poison),
    mending("arguments", arguments::all, arguments::make_zero),
    mending("arguments", arguments::all, arguments::share),
    plain("metadata", |it| in_ir(it, r"(,? ![\w.]+ !\d+)")),
    mending("globals and declarations", globals::others, globals::drop_others),
    plain("metadata", |it| cuts::in_named_metadata(it, r"(, !\d+)")),
    plain("metadata", |it| cuts::in_named_metadata(it, r"\{(!\d+, )")),
    plain("metadata", ir::unused_metadata),
    plain("metadata", |it| in_ir(it, cuts::DEBUG_LIST)),
    plain("metadata", ir::unused_metadata),
    plain("attributes", |it| cuts::outside_groups(it, cuts::IR_ATTRIBUTE)),
    plain("attributes", |it| cuts::outside_groups(it, ATTRIBUTE)),
    mending("attributes", cuts::grouped_attributes, drop_grouped_attributes),
    plain("flags", |it| in_ir(it, FLAG)),
];

/// What a module under MIR seldom has, or what decides nothing there.
const ATTRIBUTE: &str = concat!(
    r#"( "[^"]*"="[^"]*"|,? comdat(?:\([^)]*\))?|, section "[^"]*"| (?:memory|nofpclass|dereferenceable_or_null)\([^)]*\)"#,
    r"| initializes\(\(.*?\)\)| (?:nounwind|noinline|alwaysinline|convergent|nofree|nosync|willreturn|mustprogress",
    r"|norecurse|signext|zeroext|immarg|returned|private|weak|weak_odr|linkonce_odr|fastcc)\b)"
);
const FLAG: &str = r" ((?:tail|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|nuw|nsw|nusw|exact|nneg|disjoint|samesign|inbounds|volatile)\b ?)";

/// llc refuses an empty group, but not the use of one that is missing.
fn drop_grouped_attributes(outline: &Outline, attributes: &[Piece]) -> String {
    let is_empty_group = |line: &str| line.trim_start().starts_with("attributes ") && code(line).ends_with("{ }");
    outline.without(attributes).split_inclusive('\n').filter(|line| !is_empty_group(line)).collect()
}

fn trailing_comments(outline: &Outline) -> Vec<Piece> {
    let comment = |line: &Line| {
        let code = code(line.text);
        let start = line.text.len() - line.text.trim_start().len() + code.len();
        let end = line.text.trim_end_matches('\n').len();
        (!code.is_empty() && start < end).then(|| line.start + start..line.start + end)
    };
    outline.lines.iter().filter_map(comment).collect()
}

/// `text` without the instruction or the global at `offset`, so that the errors behind that one can show.
pub(super) fn without_fault(text: &str, offset: usize) -> Option<String> {
    let outline = Outline::of(text, Language::Ir);
    let mended = match globals::others_used_or_not(&outline).into_iter().find(|piece| piece.contains(&offset)) {
        Some(piece) => globals::drop_others(&outline, &[piece]),
        None => values::without_statement(&outline, offset),
    };
    (mended != text).then_some(mended)
}
