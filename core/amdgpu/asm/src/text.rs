//! The text of an assembly file: symbols, and comments that line up in a column.

use std::cell::RefCell;
use std::fmt::{self, Display};

use mir::ir::{self, GlobalId, Linkage, Visibility};

use mir::{Options, put};
use rustc_hash::FxHashMap;

use super::flags::VERBOSE;
use super::section::{Section, Sections};

/// Writes a whole line to a [`Text`].
macro_rules! emit {
    ($text:expr, $($format:tt)*) => {
        $text.line(format_args!($($format)*))
    };
}
pub(super) use emit;

/// Writes a line that is all comment.
macro_rules! aside {
    ($text:expr, $($format:tt)*) => {
        $text.aside(format_args!($($format)*))
    };
}
pub(super) use aside;

const COMMENT_COLUMN: usize = 40;

#[derive(Default)]
pub(super) struct Text {
    pub out: String,
    /// Lines that wait for the end of the current line.
    comments: String,
    section: Section,
    pub sections: Sections,
    /// Without this, comments are dropped.
    pub is_verbose: bool,
}

impl Text {
    pub fn new(options: &Options) -> Text {
        Text { sections: Sections::new(options), is_verbose: options.get(VERBOSE), ..Text::default() }
    }

    /// A line that holds only a comment, which starts with `;`.
    pub fn aside(&mut self, line: fmt::Arguments) {
        if self.is_verbose {
            self.line(line);
        }
    }

    /// Adds a comment to the next line that ends.
    pub fn comment(&mut self, comment: impl Display) {
        if self.is_verbose {
            put!(self.comments, "{comment}\n");
        }
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        let _ = fmt::Write::write_fmt(&mut self.out, line);
        self.end_line();
    }

    pub fn end_line(&mut self) {
        if self.comments.is_empty() {
            return self.out.push('\n');
        }
        for comment in self.comments.split_terminator('\n') {
            let line = self.out.rsplit('\n').next().unwrap_or_default();
            // llc takes a tab at a tab stop to have no width.
            let column = line
                .chars()
                .fold(0usize, |column, letter| if letter == '\t' { column.next_multiple_of(8) } else { column + 1 });
            self.out.extend(std::iter::repeat_n(' ', COMMENT_COLUMN.saturating_sub(column).max(1)));
            self.out.extend(["; ", comment, "\n"]);
        }
        self.comments.clear();
    }

    /// Returns the section that was current. Waiting comments go on waiting.
    pub fn switch_to(&mut self, section: Section) -> Section {
        let section = self.sections.open(section);
        if section != self.section && !section.id.name.is_empty() {
            put!(self.out, "\t{section}\n");
        }
        std::mem::replace(&mut self.section, section)
    }

    pub fn section(&self) -> &Section {
        &self.section
    }

    pub fn align(&mut self, bytes: u64) {
        if bytes > 1 {
            let filler = if self.section.holds_code() { "" } else { ", 0x0" };
            emit!(self, "\t.p2align\t{}{filler}", bytes.ilog2());
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        match bytes {
            [] => {}
            [only] => emit!(self, "\t.byte\t{only}"),
            [letters @ .., 0] => emit!(self, "\t.asciz\t{}", Literal(letters)),
            _ => emit!(self, "\t.ascii\t{}", Literal(bytes)),
        }
    }

    pub fn visibility(&mut self, symbol: &Symbol, visibility: Visibility) {
        match visibility {
            Visibility::Default => {}
            Visibility::Hidden => emit!(self, "\t.hidden\t{symbol}"),
            Visibility::Protected => emit!(self, "\t.protected\t{symbol}"),
        }
    }

    pub fn linkage(&mut self, symbol: &Symbol, linkage: Linkage) {
        match linkage {
            Linkage::Internal | Linkage::Private => {}
            Linkage::External => emit!(self, "\t.globl\t{symbol}"),
            _ => emit!(self, "\t.weak\t{symbol}"),
        }
    }
}

/// Bytes as a string literal.
pub(super) struct Literal<'a>(pub &'a [u8]);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        for &byte in self.0 {
            match b"\"\\\x08\x0c\n\r\t".iter().position(|&special| special == byte) {
                Some(special) => write!(f, "\\{}", &"\"\\bfnrt"[special..=special])?,
                None if (b' '..=b'~').contains(&byte) => write!(f, "{}", char::from(byte))?,
                None => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_str("\"")
    }
}

/// A symbol's name. It is shown in quotes if it needs them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Symbol(pub String);

impl Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte)) {
            return f.write_str(&self.0);
        }
        write!(f, "\"{}\"", self.0.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    }
}

/// Names a module's globals and the blocks whose addresses are taken.
pub(super) struct Symbols<'m> {
    pub ir: &'m ir::Module,
    /// Globals without a name are numbered as they are first asked for.
    unnamed: RefCell<Vec<GlobalId>>,
    taken_blocks: Vec<ir::BlockId>,
    /// The next number, and those that blocks have been given.
    temporaries: RefCell<(u32, Vec<(ir::BlockId, u32)>)>,
    /// How many labels of each stem there are.
    stems: RefCell<FxHashMap<&'static str, u32>>,
}

impl<'m> Symbols<'m> {
    pub fn new(ir: &'m ir::Module) -> Symbols<'m> {
        Symbols {
            ir,
            taken_blocks: ir.address_taken_blocks().collect(),
            unnamed: RefCell::default(),
            temporaries: RefCell::default(),
            stems: RefCell::default(),
        }
    }

    pub fn of(&self, id: GlobalId) -> Symbol {
        let global = self.ir.global(id);
        let prefix = if global.linkage == Linkage::Private { ".L" } else { "" };
        if global.name().is_empty() {
            let mut unnamed = self.unnamed.borrow_mut();
            if !unnamed.contains(&id) {
                unnamed.push(id);
            }
            return Symbol(format!(
                "{prefix}__unnamed_{}",
                unnamed.iter().take_while(|&&other| other != id).count() + 1
            ));
        }
        Symbol(global.name().strip_prefix('\u{1}').map_or_else(|| format!("{prefix}{}", global.name()), String::from))
    }

    /// A second name for a definition that others may replace, by which this module still reaches its own.
    pub fn local_alias(&self, id: GlobalId) -> Option<Symbol> {
        let global = self.ir.global(id);
        let is_deduplicated =
            global.comdat.as_ref().is_some_and(|name| self.ir.comdat_kind(name) != Some("nodeduplicate"));
        let is_exported = global.visibility == Visibility::Default && global.linkage == Linkage::External;
        let is_library = self.ir.module_flag_uint("PIE Level").unwrap_or(0) == 0;
        (is_exported && global.dso_local && !global.is_declaration() && !is_deduplicated && is_library)
            .then(|| Symbol(format!(".L{}$local", self.of(id).0)))
    }

    /// A new `.LstemN`.
    pub fn fresh(&self, stem: &'static str) -> Symbol {
        let mut stems = self.stems.borrow_mut();
        let count = stems.entry(stem).or_default();
        *count += 1;
        Symbol(format!(".L{stem}{}", *count - 1))
    }

    /// The `N` of a new `.LtmpN`.
    pub fn temporary(&self) -> u32 {
        let next = &mut self.temporaries.borrow_mut().0;
        std::mem::replace(next, *next + 1)
    }

    pub fn is_address_taken(&self, block: ir::BlockId) -> bool {
        self.taken_blocks.contains(&block)
    }

    pub fn of_block(&self, block: ir::BlockId) -> Symbol {
        let known = self.temporaries.borrow().1.iter().find(|entry| entry.0 == block).map(|entry| entry.1);
        let number = known.unwrap_or_else(|| {
            let number = self.temporary();
            self.temporaries.borrow_mut().1.push((block, number));
            number
        });
        Symbol(format!(".Ltmp{number}"))
    }
}

/// `+4`, `-4` or nothing.
pub(super) struct Offset(pub i64);

impl Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 { Ok(()) } else { write!(f, "{:+}", self.0) }
    }
}
