//! Finds the functions of a test file, and the place for the checks of each.

use std::borrow::Cow;
use std::ops::Range;

/// A function in the test. Numbers are indexes of lines.
pub struct Site<'a> {
    pub name: Cow<'a, str>,
    /// Whether this is the function's `define` in the IR module.
    pub is_ir: bool,
    /// The lines from which old checks are removed.
    pub lines: Range<usize>,
    /// The first line of its code.
    pub body: usize,
    /// The line that new checks go before.
    pub insert_at: usize,
    /// The checks of a function with one block stand inside that block, and leave out its label.
    pub is_one_block: bool,
}

/// A comment that looks like a directive: `; GCN-NEXT: S_ENDPGM`.
pub struct CheckLine<'a> {
    pub prefix: &'a str,
    /// Such as `-NEXT`, or empty.
    pub suffix: &'a str,
    pub pattern: &'a str,
}

pub fn check_line(line: &str) -> Option<CheckLine<'_>> {
    const COMMENT: [char; 3] = [';', '#', '/'];
    let comment = line.trim_start().strip_prefix(COMMENT)?;
    let (head, pattern) = comment.trim_start_matches(COMMENT).trim_start().split_once(':')?;
    let head = head.trim_end_matches("{LITERAL}");
    let suffixes = ["-NEXT", "-NOT", "-DAG", "-LABEL", "-SAME", "-EMPTY"];
    let end =
        head.find("-COUNT-").or_else(|| suffixes.iter().find_map(|suffix| head.strip_suffix(suffix)).map(str::len));
    let (prefix, suffix) = head.split_at(end.unwrap_or(head.len()));
    Some(CheckLine { prefix, suffix, pattern: pattern.trim() })
}

pub fn check_prefix(line: &str) -> Option<&str> {
    check_line(line).map(|check| check.prefix)
}

pub fn is_separator(line: &str) -> bool {
    line.trim() == ";"
}

/// The value of a `name:` line, as YAML reads it.
pub fn function_name(line: &str) -> Option<Cow<'_, str>> {
    let value = line.trim_start_matches(' ').strip_prefix("name:")?.trim();
    let Some(quote) = value.chars().next().filter(|first| matches!(first, '\'' | '"')) else {
        let plain = value.split_once(" #").map_or(value, |(plain, _)| plain).trim_end();
        return if plain.is_empty() { None } else { Some(plain.into()) };
    };
    let mut name = String::new();
    let mut characters = value[1..].chars().peekable();
    loop {
        match characters.next()? {
            '\'' if quote == '\'' && characters.next_if_eq(&'\'').is_some() => name.push('\''),
            '\\' if quote == '"' => name.push(characters.next()?),
            c if c == quote => return Some(name.into()),
            c => name.push(c),
        }
    }
}

pub fn starts_body(line: &str) -> bool {
    line.trim_start_matches(' ').strip_prefix("body:").is_some_and(|rest| rest.trim_start().starts_with('|'))
}

fn is_block_label(line: &str) -> bool {
    let line = line.trim();
    line.strip_prefix("bb.").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) && line.ends_with(':')
}

/// A line before the first instruction of a block: blank, a comment, the label, or `liveins:` and the like.
fn is_block_preamble(line: &str) -> bool {
    let line = line.trim();
    let after_word = line.trim_start_matches(|c: char| c.is_ascii_lowercase());
    line.is_empty()
        || line.starts_with(';')
        || is_block_label(line)
        || (after_word.len() < line.len() && (after_word == ":" || after_word.starts_with(": ")))
}

fn defined_name(line: &str) -> Option<&str> {
    let (_, rest) = line.trim_start().strip_prefix("define ")?.split_once('@')?;
    let (name, _) = rest.strip_prefix('"').map_or(rest.split_once('('), |quoted| quoted.split_once('"'))?;
    Some(name.trim_end())
}

/// Whether the test is LLVM IR, and not MIR with or without a module of IR.
pub fn is_ir_file(lines: &[&str]) -> bool {
    !lines.iter().any(|line| line.starts_with("---") || starts_body(line))
}

/// The IR functions among these lines. One on a single line has no room for comments.
fn definitions<'a>(lines: &[&'a str], within: Range<usize>, is_ir_file: bool) -> Vec<Site<'a>> {
    let closes = |line: &str| line.trim_end().ends_with('}') && !line.contains([';', '!', '=', '<']);
    // In a file of IR, a comment below the old checks stays below the new ones.
    let follows_checks = |line: &str| match line.trim() {
        comment if comment.starts_with(';') => is_ir_file && check_line(line).is_some_and(|it| it.suffix == "-LABEL"),
        code => !code.is_empty(),
    };
    let (mut sites, mut index) = (Vec::new(), within.start);
    while index < within.end {
        index += 1;
        let Some(name) = defined_name(lines[index - 1]) else { continue };
        let close = (index - 1..within.end).find(|&it| closes(lines[it])).unwrap_or(within.end);
        if close >= index {
            let insert_at = (index..close).find(|&it| follows_checks(lines[it])).unwrap_or(close);
            let name = name.into();
            sites.push(Site { name, body: index, is_ir: true, lines: index..close, insert_at, is_one_block: false });
            index = close;
        }
    }
    sites
}

pub fn sites<'a>(lines: &[&'a str]) -> Vec<Site<'a>> {
    if is_ir_file(lines) {
        return definitions(lines, 0..lines.len(), true);
    }
    let first_from = |from: usize, to: usize, accept: &dyn Fn(&str) -> bool| {
        (from..to).find(|&index| accept(lines[index])).unwrap_or(to)
    };
    let is_marker = |line: &str| line.starts_with("---") || line.trim() == "...";
    let (mut sites, mut start) = (Vec::new(), 0);
    while start < lines.len() {
        let end = first_from(start + 1, lines.len(), &is_marker);
        let name = lines[start..end].iter().find_map(|line| function_name(line));
        let body = first_from(start, end, &starts_body) + 1;
        if lines[start].trim_end().strip_prefix("---").is_some_and(|rest| rest.trim() == "|") {
            sites.extend(definitions(lines, start..end, false));
        } else if let Some(name) = name.filter(|_| body <= end) {
            let is_one_block = lines[body..end].iter().filter(|line| is_block_label(line)).count() == 1;
            let insert_at = if is_one_block { first_from(body, end, &|line| !is_block_preamble(line)) } else { body };
            // Checks above a first document that has no `---` are the file's, not the function's.
            let first = if lines[start].starts_with("---") { start } else { body };
            sites.push(Site { name, is_ir: false, lines: first..end, body, insert_at, is_one_block });
        }
        start = end;
    }
    sites
}
