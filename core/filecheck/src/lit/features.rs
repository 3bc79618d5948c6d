//! `REQUIRES`, `UNSUPPORTED` and `XFAIL` lines.

use super::keyword_lines;
use crate::MAX_NESTING;

/// The reference is a release build, so `asserts` is not among them.
const AVAILABLE: [&str; 3] = ["true", "*", "amdgpu-registered-target"];

fn conditions<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    keyword_lines(text, keyword)
        .flat_map(|(_, _, list)| list.split(','))
        .map(str::trim)
        .filter(|condition| !condition.is_empty())
}

/// Why the test cannot run at all.
pub fn unmet(text: &str) -> Option<String> {
    let missing = conditions(text, "REQUIRES:")
        .find(|condition| !holds(condition))
        .map(|condition| format!("the test requires {condition}"));
    missing.or_else(|| {
        conditions(text, "UNSUPPORTED:")
            .find(|condition| holds(condition))
            .map(|condition| format!("the test is unsupported with {condition}"))
    })
}

pub fn is_expected_to_fail(text: &str) -> bool {
    conditions(text, "XFAIL:").any(holds)
}

/// Features joined by `!`, `&&`, `||` and parentheses.
fn holds(mut condition: &str) -> bool {
    any_of(&mut condition, 0)
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.trim_start().strip_prefix(token).inspect(|after| *rest = after).is_some()
}

fn any_of(rest: &mut &str, depth: u32) -> bool {
    let (mut any, mut all) = (false, true);
    loop {
        all &= operand(rest, depth);
        if eat(rest, "||") {
            (any, all) = (any || all, true);
        } else if !eat(rest, "&&") {
            return any || all;
        }
    }
}

fn operand(rest: &mut &str, depth: u32) -> bool {
    if depth < MAX_NESTING && eat(rest, "!") {
        return !operand(rest, depth + 1);
    }
    if depth < MAX_NESTING && eat(rest, "(") {
        return any_of(rest, depth + 1) & eat(rest, ")");
    }
    let text = rest.trim_start();
    let feature;
    (feature, *rest) = text.split_at(text.find([' ', ')', '&', '|']).unwrap_or(text.len()));
    AVAILABLE.contains(&feature)
}
