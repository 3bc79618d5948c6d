//! The HTML that puts an experiment on another site.

use std::fmt::Write;

use api::link::State;

/// A script tag and a `<mir-scope>` element that hold `state`. `base` is the page's address.
pub fn snippet(state: &State, base: &str) -> String {
    let mut attributes = String::new();
    for (name, value) in state.settings() {
        let _ = write!(attributes, " {name}=\"{}\"", attribute(&value));
    }
    if !is_tidy(&state.input) {
        attributes.push_str(" verbatim");
    }
    let script = format!("<script src=\"{}embed.js\" defer></script>", attribute(base));
    let text: String = state.input.split_inclusive('\n').map(line).collect();
    format!("<div>\n{script}\n<mir-scope{attributes}><pre>\n{text}</pre></mir-scope>\n</div>\n")
}

/// Whether the element would leave `text` as it is. It takes off indentation and empty lines at both ends, which moves
/// selected lines and can change a verdict.
fn is_tidy(text: &str) -> bool {
    let starts_at_once = text.lines().next().is_some_and(|first| !first.trim().is_empty());
    let touches_margin = text.lines().any(|line| line.starts_with(|c: char| !c.is_whitespace()));
    starts_at_once && touches_margin && text.strip_suffix('\n') == Some(text.trim_end())
}

/// Markdown ends an HTML block at an empty line, and Sphinx drops the spaces that end a line.
fn line(line: &str) -> String {
    let text = line.trim_end_matches('\n');
    let end = &line[text.len()..];
    match text.strip_suffix(' ') {
        Some(start) => format!("{}&#32;{end}", escape(start)),
        None if text.is_empty() => format!("<!---->{end}"),
        None => escape(text) + end,
    }
}

fn attribute(value: &str) -> String {
    escape(value).replace('"', "&quot;")
}

/// Tabs and line ends are escaped too, since HTML or Sphinx would change them.
fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('\t', "&#9;").replace('\r', "&#13;").replace('\n', "&#10;")
}
