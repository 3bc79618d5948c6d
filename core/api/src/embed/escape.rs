//! Text that stays as it is through HTML, Markdown, reStructuredText and a site's templates.

use std::fmt::Write;

/// For one line of text, or an attribute.
pub(super) fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            // FileCheck's `{{…}}` is also the syntax of mdBook's and Jekyll's templates.
            '{' => out.push_str("&#123;"),
            // HTML reads a reference to one of the second range as Windows-1252.
            ' '..='~' | '\u{80}'..='\u{9f}' => out.push(c),
            // Sphinx changes tabs and line ends, and a host may not declare UTF-8.
            _ => _ = write!(out, "&#{};", u32::from(c)),
        }
    }
    out
}

/// Markdown ends an HTML block at an empty line, and Sphinx drops the spaces that end a line.
pub(super) fn escape_lines(text: &str) -> String {
    let line = |line: &str| {
        let text = line.trim_end_matches('\n');
        let end = &line[text.len()..];
        match text.strip_suffix(' ') {
            Some(start) => format!("{}&#32;{end}", escape(start)),
            None if text.is_empty() => format!("<!---->{end}"),
            None => escape(text) + end,
        }
    };
    text.split_inclusive('\n').map(line).collect()
}
