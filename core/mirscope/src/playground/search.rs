//! Finds the few lines of interest in a large text without visiting the others, which in wasm costs as much as parsing them.

use filecheck::lit::{self, RunLine};
use memchr::{memchr, memmem, memrchr};

/// Each line that holds `needle`, with its offset and without its newline.
pub(super) fn lines_with<'t>(text: &'t str, needle: &'t str) -> impl Iterator<Item = (usize, &'t str)> + Clone {
    let (bytes, finder, mut end) = (text.as_bytes(), memmem::Finder::new(needle), 0);
    std::iter::from_fn(move || {
        let found = end + finder.find(&bytes[end..])?;
        let start = memrchr(b'\n', &bytes[..found]).map_or(0, |newline| newline + 1);
        end = memchr(b'\n', &bytes[found..]).map_or(bytes.len(), |newline| found + newline);
        Some((start, &text[start..end]))
    })
}

/// [`lit::run_lines`] of the text down to the last of them.
pub(super) fn run_lines(text: &str) -> Vec<RunLine> {
    let end = lines_with(text, "RUN:").last().map_or(0, |(start, line)| start + line.len());
    lit::run_lines(&text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_once_wherever_it_stands() {
        let found: Vec<_> = lines_with("ab ab\nb\n\né ab\nab", "ab").collect();
        assert_eq!(found, [(0, "ab ab"), (9, "é ab"), (15, "ab")]);
    }

    #[test]
    fn run_lines_are_those_of_the_whole_text() {
        let text =
            "# DEFINE: %{cpu} = tonga\r\n# RUN: llc \\\r\n# RUN: -mcpu=%{cpu}\r\n# DEFINE: %{late} = 1\n# END.\n";
        let texts = |lines: Vec<RunLine>| lines.into_iter().map(|line| (line.line, line.text)).collect::<Vec<_>>();
        assert_eq!(texts(run_lines(text)), texts(lit::run_lines(text)));
        assert!(run_lines(text)[0].text.ends_with("-mcpu=tonga"));
    }
}
