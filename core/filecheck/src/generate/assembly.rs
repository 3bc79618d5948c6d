//! Check lines for assembly: every line from a function's label to its end.

use super::output::{Body, as_pattern};

pub fn functions(output: &str) -> Vec<(String, Body)> {
    let mut functions = Vec::new();
    let mut lines = output.lines();
    while let Some(line) = lines.next() {
        let Some(symbol) =
            line.trim().strip_prefix(".type").and_then(|rest| rest.strip_suffix(",@function")).map(str::trim)
        else {
            continue;
        };
        let is_end =
            |line: &str| line.trim_start().starts_with(".Lfunc_end") || line.trim_start().starts_with(".section");
        let after_label = lines
            .by_ref()
            .skip_while(|line| !line.strip_prefix(symbol).is_some_and(|rest| rest.starts_with(':')))
            .skip(1);
        let mut body: Vec<String> =
            after_label.take_while(|line| !is_end(line)).map(|line| as_pattern(&tidy(line))).collect();
        while body.pop_if(|last| last.is_empty()).is_some() {}
        let label = as_pattern(symbol.strip_prefix(".L").unwrap_or(symbol));
        let name = symbol.trim_matches('"');
        functions.push((
            name.strip_prefix(".L").unwrap_or(name).to_owned(),
            Body { label, lines: body, fixed_stack: Vec::new() },
        ));
    }
    functions
}

/// A leading tab becomes two spaces and a leading space stays. Any other run of blanks becomes one space.
fn tidy(line: &str) -> String {
    let (lead, rest) = match line.split_at_checked(1) {
        Some(("\t", rest)) => ("  ", rest),
        Some((" ", rest)) => (" ", rest),
        _ => ("", line),
    };
    let gap = if rest.starts_with([' ', '\t']) { " " } else { "" };
    [lead, gap, &rest.split_ascii_whitespace().collect::<Vec<_>>().join(" ")].concat().trim_end().to_owned()
}

pub fn checks(indent: &str, prefix: &str, body: &Body) -> Vec<String> {
    let check = |(index, line): (usize, &String)| match (index, line.as_str()) {
        (0, _) => format!("{indent}; {prefix}:       {line}"),
        (_, "") => format!("{indent}; {prefix}-EMPTY:"),
        _ => format!("{indent}; {prefix}-NEXT:  {line}"),
    };
    std::iter::once(format!("{indent}; {prefix}-LABEL: {}:", body.label))
        .chain(body.lines.iter().enumerate().map(check))
        .collect()
}
