//! The conditions of `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use crate::MAX_NESTING;
use crate::regex::{Explored, Regex, escape};

/// The reference is a release build for x86-64 Linux, so `asserts` is not among them.
const AVAILABLE: [&str; 4] = ["true", "amdgpu-registered-target", "system-linux", "target=x86_64-pc-linux-gnu"];

/// Features, which may have `{{regexes}}` in them, joined by `!`, `&&`, `||` and parentheses.
pub(super) fn holds(condition: &str) -> Result<bool, String> {
    let mut rest = condition;
    match any_of(&mut rest, 0) {
        Some(holds) if rest.trim().is_empty() => Ok(holds),
        _ => Err(format!("`{}` is not a condition on features", condition.trim())),
    }
}

fn eat(rest: &mut &str, token: &str) -> bool {
    rest.trim_start().strip_prefix(token).inspect(|after| *rest = after).is_some()
}

fn any_of(rest: &mut &str, depth: u32) -> Option<bool> {
    let mut any = false;
    loop {
        let mut all = operand(rest, depth)?;
        while eat(rest, "&&") {
            all &= operand(rest, depth)?;
        }
        any |= all;
        if !eat(rest, "||") {
            return Some(any);
        }
    }
}

fn operand(rest: &mut &str, depth: u32) -> Option<bool> {
    if depth == MAX_NESTING {
        None
    } else if eat(rest, "!") {
        Some(!operand(rest, depth + 1)?)
    } else if eat(rest, "(") {
        let holds = any_of(rest, depth + 1)?;
        eat(rest, ")").then_some(holds)
    } else {
        feature(rest)
    }
}

fn feature(rest: &mut &str) -> Option<bool> {
    *rest = rest.trim_start();
    let mut pattern = String::new();
    loop {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
        pattern.push_str(&escape(&rest[..rest.len() - after.len()]));
        *rest = after;
        let Some(inside) = rest.strip_prefix("{{") else { break };
        let regex;
        (regex, *rest) = inside.split_once("}}")?;
        pattern.extend(["(", &as_posix(regex), ")"]);
    }
    let regex = Regex::parse(&pattern, false).ok()?;
    let is_match = |name: &&str| regex.ends(name.as_bytes(), 0, &mut Explored::default()).contains(&name.len());
    Some(AVAILABLE.iter().any(is_match))
}

/// lit's regexes are Python's. These are its spellings that POSIX lacks and that can describe a feature.
fn as_posix(regex: &str) -> String {
    const SPELLINGS: [(&str, &str); 6] =
        [("(?:", "("), ("*?", "*"), ("+?", "+"), (r"\d", "[0-9]"), (r"\w", "[[:alnum:]_]"), (r"\S", ".")];
    SPELLINGS.iter().fold(regex.to_owned(), |regex, (python, posix)| regex.replace(python, posix))
}
