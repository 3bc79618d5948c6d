//! The line table, as the `.file` and `.loc` directives that build it.

use indexmap::IndexSet;
use mir::ir::{self, MdId, SourceFile};
use mir::put;
use rustc_hash::FxBuildHasher;

use crate::text::{Literal, Text, emit};

/// What one `.loc` says.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub file: usize,
    pub line: u32,
    pub column: u32,
    pub is_statement: bool,
    pub ends_prologue: bool,
    pub begins_epilogue: bool,
    pub discriminator: u32,
}

pub(crate) struct LineTable {
    pub(super) num_units: usize,
    version: u64,
    /// The unit whose file is number 0.
    root: Option<MdId>,
    /// Each directory and name. The first is number 1.
    files: IndexSet<(String, String), FxBuildHasher>,
    pub(super) last: Row,
}

impl LineTable {
    pub(super) fn new(module: &ir::Module) -> LineTable {
        LineTable {
            num_units: module.compile_units().count(),
            version: module.module_flag_uint("Dwarf Version").unwrap_or(4),
            root: None,
            files: IndexSet::default(),
            last: Row { file: 1, is_statement: true, ..Row::default() },
        }
    }

    /// A unit that describes more than functions is opened before any of them.
    pub fn open_file(&mut self, text: &mut Text, module: &ir::Module) {
        for unit in module.compile_units() {
            let list = |field| {
                module.di(unit).and_then(|unit| unit.node(field)).map_or(&[][..], |list| module.md_operands(list))
            };
            if ["imports", "enums", "retainedTypes", "globals", "macros"]
                .into_iter()
                .any(|field| !list(field).is_empty())
            {
                self.open_unit(text, module, unit);
            }
            for variable in list("globals").iter().filter_map(|&entry| module.di(entry?)?.node("var")) {
                self.file_number(text, module, variable);
            }
        }
    }

    pub(super) fn open_unit(&mut self, text: &mut Text, module: &ir::Module, unit: MdId) {
        if self.version >= 5 && self.num_units == 1 && self.root.replace(unit).is_none() {
            module.di_file(unit).inspect(|file| self.file_directive(text, 0, file.directory, file.name, file));
        }
    }

    /// Padding belongs to no line.
    pub fn before_padding(&mut self, text: &mut Text) {
        if self.last.line != 0 {
            let row = Row { file: self.last.file, column: self.last.column, ..Row::default() };
            self.loc_directive(text, row, format_args!(":0:{}", row.column));
        }
    }

    pub(super) fn loc_directive(&mut self, text: &mut Text, row: Row, comment: std::fmt::Arguments) {
        put!(text.out, "\t.loc\t{} {} {}", row.file, row.line, row.column);
        text.out.extend(row.ends_prologue.then_some(" prologue_end"));
        text.out.extend(row.begins_epilogue.then_some(" epilogue_begin"));
        if row.is_statement != self.last.is_statement {
            put!(text.out, " is_stmt {}", u8::from(row.is_statement));
        }
        if row.discriminator != 0 && self.version >= 4 {
            put!(text.out, " discriminator {}", row.discriminator);
        }
        text.comment(comment);
        text.end_line();
        self.last = row;
    }

    /// The number of the file of `scope`, which is announced if it is new.
    pub(super) fn file_number(&mut self, text: &mut Text, module: &ir::Module, scope: MdId) -> usize {
        let file = module.di_file(scope).unwrap_or(SourceFile { name: "", directory: "", md5: None, source: None });
        let root = self.root.and_then(|unit| module.di_file(unit));
        if root.as_ref().is_some_and(|root| root.name == file.name && root.md5 == file.md5) {
            return 0;
        }
        let is_relative = file.directory.is_empty() || root.is_some_and(|root| root.directory == file.directory);
        let (directory, name) = match file.name.rsplit_once('/') {
            _ if file.name.is_empty() => ("", "<stdin>"),
            Some((directory, name)) if is_relative => (if directory.is_empty() { "/" } else { directory }, name),
            _ => (if is_relative { "" } else { file.directory }, file.name),
        };
        let (place, is_new) = self.files.insert_full((directory.into(), name.into()));
        if is_new {
            self.file_directive(text, place + 1, directory, name, &file);
        }
        place + 1
    }

    fn file_directive(&self, text: &mut Text, number: usize, directory: &str, name: &str, file: &SourceFile) {
        let quoted = |text: &str| Literal(&ir::string_bytes(text).collect::<Vec<u8>>()).to_string();
        let directory = if directory.is_empty() { String::new() } else { quoted(directory) + " " };
        let md5 = file.md5.filter(|_| self.version >= 5).map(|md5| format!(" md5 0x{}", md5.to_ascii_lowercase()));
        let source = file.source.map(|source| format!(" source {}", quoted(source)));
        emit!(
            text,
            "\t.file\t{number} {directory}{}{}{}",
            quoted(name),
            md5.unwrap_or_default(),
            source.unwrap_or_default()
        );
    }
}
