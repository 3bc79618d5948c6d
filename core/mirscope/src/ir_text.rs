//! The parts of LLVM IR text, found by the look of its lines, so that text which does not parse has them too.

/// The characters of `text` that are outside strings, with their offsets, up to its comment.
pub(crate) fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_quoted = false;
    let mut is_comment = false;
    text.char_indices().filter(move |&(_, c)| {
        let was_quoted = is_quoted;
        is_quoted ^= c == '"' && !is_comment;
        is_comment = c != '\n' && (is_comment || c == ';' && !is_quoted);
        !was_quoted && !is_quoted && !is_comment
    })
}

/// One line without its indentation and its comment.
pub(crate) fn code(line: &str) -> &str {
    let mut is_quoted = false;
    let comment = line.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        byte == b';' && !is_quoted
    });
    line[..comment.unwrap_or(line.len())].trim()
}

/// 1 for a bracket that opens, -1 for one that closes.
pub(crate) fn nesting(c: char) -> i32 {
    match c {
        '(' | '[' | '{' | '<' => 1,
        ')' | ']' | '}' | '>' => -1,
        _ => 0,
    }
}

/// The name that `text` starts with, sigil and quotes included.
pub(crate) fn leading_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix(['%', '@', '!', '$', '^', '#'])?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find(|c| !is_name_character(c)).unwrap_or(rest.len()),
    };
    (length > 0).then(|| &text[..=length])
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '$' | '.' | '_')
}

/// The two sides of `NAME = …`.
pub(crate) fn assignment(code: &str) -> Option<(&str, &str)> {
    let name = leading_name(code)?;
    Some((name, code[name.len()..].trim_start().strip_prefix('=')?.trim_start()))
}

/// The name in `NAME:`, if `code` is only that.
pub(crate) fn label(code: &str) -> Option<&str> {
    let name = code.strip_suffix(':')?;
    let is_quoted = name.len() > 1 && name.starts_with('"') && name.ends_with('"');
    (is_quoted || !name.is_empty() && name.chars().all(is_name_character)).then_some(name)
}

/// What follows the word `keyword` at the start of `code`.
fn after<'t>(keyword: &str, code: &'t str) -> Option<&'t str> {
    code.strip_prefix(keyword).filter(|rest| !rest.starts_with(is_name_character)).map(str::trim_start)
}

fn has_signature(code: &str) -> bool {
    let is_called =
        |at: usize| leading_name(&code[at..]).is_some_and(|name| code[at + name.len()..].trim_start().starts_with('('));
    code.find('@').is_some_and(is_called)
}

/// Whether a function's definition starts with `code`, even if its keyword is mistyped.
pub(crate) fn opens_function(code: &str) -> bool {
    let is_header = code.ends_with('{') && code.starts_with(char::is_alphabetic);
    (is_header || after("define", code).is_some()) && has_signature(code)
}

/// Whether `code` starts something that stands at the top level of a module.
pub(crate) fn opens_entity(code: &str) -> bool {
    if let Some((name, value)) = assignment(code) {
        return match &name[..1] {
            "%" => after("type", value).is_some(),
            "$" => after("comdat", value).is_some(),
            "!" => value.starts_with('!') || after("distinct", value).is_some(),
            sigil => sigil != "#",
        };
    }
    let is_set = |rest: &str| rest.starts_with('=');
    opens_function(code)
        || after("declare", code).is_some_and(has_signature)
        || after("attributes", code).is_some_and(|rest| rest.starts_with('#') && assignment(rest).is_some())
        || after("source_filename", code).is_some_and(is_set)
        || after("target", code)
            .and_then(|rest| after("triple", rest).or(after("datalayout", rest)))
            .is_some_and(is_set)
        || after("module", code).and_then(|rest| after("asm", rest)).is_some_and(|rest| rest.starts_with('"'))
}

/// How many lines an entity or an instruction has.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub lines: usize,
    /// If not, it lasts until the next entity or the end.
    pub is_closed: bool,
}

/// The extent of what starts on the first of `lines`.
pub(crate) fn extent<'t>(lines: impl IntoIterator<Item = &'t str>) -> Extent {
    let mut count = 0;
    let mut depth = 0;
    let mut is_function = false;
    for code in lines.into_iter().map(code) {
        if count == 0 {
            is_function = opens_function(code);
        } else if opens_entity(code) {
            break;
        }
        count += 1;
        // A bracket that one instruction lacks must not hide the end of its function.
        let brackets = unquoted(code).filter(|(_, c)| !is_function || matches!(c, '{' | '}'));
        depth += brackets.map(|(_, c)| nesting(c)).sum::<i32>();
        let is_closed = match is_function {
            true => code == "}" || depth <= 0 && code.ends_with('}') && (count == 1 || !code.ends_with("!{}")),
            false => depth <= 0,
        };
        if is_closed {
            return Extent { lines: count, is_closed };
        }
    }
    Extent { lines: count, is_closed: false }
}
