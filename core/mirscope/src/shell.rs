//! Writes words for a POSIX shell, so that no input can break out of a copied command.

use std::borrow::Cow;

pub(crate) fn quote(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+=,./:@".contains(&byte)) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

/// `-name=value`
pub(crate) fn flag(name: &str, value: &str) -> String {
    format!("-{name}={}", quote(value))
}

/// A program's name or path. A leading `~/` keeps its meaning.
pub(crate) fn program(name: &str) -> String {
    match name.strip_prefix("~/") {
        Some(rest) => format!("~/{}", quote(rest)),
        // Bare, this would set a variable.
        None if name.contains('=') => format!("'{}'", name.replace('\'', r"'\''")),
        None => path(name),
    }
}

/// A file name that no program takes for an option.
pub(crate) fn path(name: &str) -> String {
    if name.starts_with('-') { quote(&format!("./{name}")).into_owned() } else { quote(name).into_owned() }
}

/// A redirection that feeds `text` to a command, and the lines that must follow that command's line.
pub(crate) fn here_document(text: &str) -> (String, String) {
    let taken = text.lines().filter(|line| line.starts_with("MIR")).map(str::len).max();
    let end = format!("MIR{}", "_".repeat(taken.unwrap_or(0)));
    let newline = if text.ends_with('\n') { "" } else { "\n" };
    (format!("<<'{end}'"), format!("\n{text}{newline}{end}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_what_needs_it() {
        assert_eq!(flag("mattr", "+xnack,-cumode"), "-mattr=+xnack,-cumode");
        assert_eq!(flag("mattr", "a'; $(b)"), r"-mattr='a'\''; $(b)'");
        assert_eq!(path("-o x"), "'./-o x'");
        assert_eq!(program("~/bin/llc"), "~/bin/llc");
        assert_eq!(program("~/my llvm/llc"), "~/'my llvm/llc'");
    }

    #[test]
    fn a_here_document_outlasts_its_text() {
        assert_eq!(here_document("MIR\necho"), ("<<'MIR___'".into(), "\nMIR\necho\nMIR___".into()));
    }
}
