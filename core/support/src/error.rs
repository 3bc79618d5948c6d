//! The one error type of the compiler, and places in the input.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use cranelift_entity::EntityRef;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A range of bytes in a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The line and column of the start in `text`, both counted from 1. Columns count bytes, as llc's do.
    pub fn line_and_column(self, text: &str) -> (usize, usize) {
        let before = &text.as_bytes()[..text.len().min(self.start as usize)];
        let line_start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        (before.iter().filter(|&&byte| byte == b'\n').count() + 1, before.len() - line_start + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// llc refuses this input too.
    Input,
    /// llc aborts, crashes or prints nonsense. With [`ErrorData::llc_words`], it is known to abort.
    Crash,
    /// The machine verifier found a broken rule, on which llc aborts.
    Verifier,
    /// The options make no sense.
    Usage,
    /// llc has an answer and mirscope does not.
    Unsupported,
    /// A fault of mirscope's own.
    Bug,
}

/// What went wrong and where. Boxed, so that `Result` stays small.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorData>);

#[derive(Clone, Debug)]
pub struct ErrorData {
    pub kind: ErrorKind,
    pub message: String,
    /// The place in the input. The pass manager fills it in from the instruction, or else with the function's name.
    pub span: Option<Span>,
    /// The index of the instruction at fault.
    inst: Option<usize>,
    /// What the user can do about it.
    pub help: Option<String>,
    /// Further lines of explanation, printed as they are.
    pub detail: Option<String>,
    /// What llc writes to standard error for it, where that is known.
    pub llc_words: Option<String>,
    cause: Option<Arc<dyn Any + Send + Sync>>,
    /// Texts that could stand in place of `span`, best first.
    pub suggestions: Vec<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(ErrorData {
            kind,
            message: message.into(),
            span: None,
            inst: None,
            help: None,
            detail: None,
            llc_words: None,
            cause: None,
            suggestions: Vec::new(),
        }))
    }

    pub fn input(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Input, message)
    }

    pub fn crash(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Crash, message)
    }

    /// llc aborts with this very message.
    pub fn fatal(message: impl Into<String>) -> Error {
        let message = message.into();
        Error::crash(&message).in_llc_words(format!("LLVM ERROR: {message}"))
    }

    pub fn bug(what: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Bug, format!("internal error: {what}"))
            .with_help("this is a bug in mirscope, not in your input; please report it")
    }

    /// For a panic that was caught in `pass`.
    pub fn from_panic(pass: &str, panic: &(dyn Any + Send)) -> Error {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::bug(format_args!("{pass} failed: {}", text.unwrap_or("unknown cause")))
    }

    pub fn usage(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    /// "not supported yet: `what`".
    pub fn unsupported(what: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Unsupported, format!("not supported yet: {what}"))
    }

    pub fn at(mut self, span: Span) -> Error {
        self.span = Some(span);
        self
    }

    pub fn on(mut self, inst: impl EntityRef) -> Error {
        self.inst = Some(inst.index());
        self
    }

    /// The instruction that [`on`](Self::on) named.
    pub fn inst<I: EntityRef>(&self) -> Option<I> {
        self.inst.map(I::new)
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        self.help = Some(help.into());
        self
    }

    pub fn with_detail(mut self, detail: impl Into<String>) -> Error {
        self.detail = Some(detail.into());
        self
    }

    pub fn in_llc_words(mut self, words: impl Into<String>) -> Error {
        self.llc_words = Some(words.into());
        self
    }

    /// Attaches a value that says what happened, for code that can mend or explain it.
    pub fn because(mut self, cause: impl Any + Send + Sync) -> Error {
        self.cause = Some(Arc::new(cause));
        self
    }

    /// What [`because`](Self::because) attached, if it has this type.
    pub fn cause<T: Any>(&self) -> Option<&T> {
        self.cause.as_deref()?.downcast_ref()
    }

    pub fn with_suggestions(mut self, suggestions: Vec<String>) -> Error {
        self.suggestions = suggestions;
        self
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorData;
    fn deref(&self) -> &ErrorData {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorData {
        &mut self.0
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Error) -> bool {
        (self.kind, &self.message, self.span) == (other.kind, &other.message, other.span)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
