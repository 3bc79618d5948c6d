//! Errors, warnings and notes, and the fixes that they offer.

use crate::{Options, choices, growing};

choices! {
    pub enum Severity {
        #[default]
        Note,
        Warning,
        /// llc has an answer and mirscope does not.
        Unsupported,
        /// The options make no sense.
        Usage,
        Error,
    }
}

impl Severity {
    /// Whether a result is missing because of it.
    pub fn is_failure(self) -> bool {
        !matches!(self, Severity::Note | Severity::Warning)
    }
}

growing! {
    pub struct Message {
        pub severity: Severity,
        pub text: String,
        /// The place in the input as it was pasted.
        pub range: Option<Range>,
        /// The pass that failed, or after which the verifier spoke.
        pub pass: Option<String>,
        /// What to do about it.
        pub help: Option<String>,
        /// Further lines, to be shown as they are.
        pub detail: Option<String>,
        /// Where to read more.
        pub url: Option<String>,
        pub fixes: Vec<Fix>,
    }

    /// A stretch of text. The end is one past its last character.
    #[derive(Copy)]
    pub struct Range {
        pub line: u32,
        pub column: u32,
        pub end_line: u32,
        pub end_column: u32,
    }

    /// A change that one click makes.
    pub struct Fix {
        pub label: String,
        /// Text for `range`, or for the whole input if there is no range.
        pub text: Option<String>,
        pub range: Option<Range>,
        /// New settings for the controls.
        pub options: Option<Options>,
    }
}

impl Message {
    pub fn new(severity: Severity, text: impl Into<String>) -> Message {
        Message { severity, text: text.into(), ..Message::default() }
    }

    pub fn note(text: impl Into<String>) -> Message {
        Message::new(Severity::Note, text)
    }

    pub fn error(text: impl Into<String>) -> Message {
        Message::new(Severity::Error, text)
    }

    pub fn at(self, range: Option<Range>) -> Message {
        Message { range, ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Message {
        Message { help: Some(help.into()), ..self }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Message {
        Message { detail: Some(detail.into()), ..self }
    }

    pub fn with_fix(mut self, fix: Fix) -> Message {
        self.fixes.push(fix);
        self
    }
}

impl Range {
    /// The first `length` characters of `line` from `column` on.
    pub fn within_line(line: u32, column: u32, length: u32) -> Range {
        Range { line, column, end_line: line, end_column: column.saturating_add(length) }
    }
}

impl Fix {
    /// Replaces the whole input.
    pub fn input(label: impl Into<String>, text: String) -> Fix {
        Fix { label: label.into(), text: Some(text), ..Fix::default() }
    }

    pub fn replace(label: impl Into<String>, range: Range, text: String) -> Fix {
        Fix { range: Some(range), ..Fix::input(label, text) }
    }

    pub fn options(label: impl Into<String>, options: Options) -> Fix {
        Fix { label: label.into(), options: Some(options), ..Fix::default() }
    }
}
