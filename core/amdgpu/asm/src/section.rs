//! ELF sections, and the directives that switch to them.

use std::fmt::{self, Display};

use mir::Options;
use rustc_hash::FxHashMap;

use crate::flags::{DATA_SECTIONS, FUNCTION_SECTIONS};

/// What tells one section from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub name: String,
    /// The symbol whose section the linker keeps this one with.
    pub linked_to: Option<String>,
    pub group: Option<String>,
    /// A number that sets it apart from others of its name.
    pub unique: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Section {
    pub id: Identity,
    /// Without the letters that follow from `id`.
    pub flags: &'static str,
    pub kind: &'static str,
    /// Of the entries that the linker may merge.
    pub entry_size: Option<u64>,
    /// Whether the linker keeps only one copy of its group.
    pub is_comdat: bool,
}

impl Section {
    pub fn text() -> Section {
        Section::plain(".text", "ax")
    }

    pub fn plain(name: &str, flags: &'static str) -> Section {
        Section::new(name, flags, "progbits")
    }

    pub fn new(name: &str, flags: &'static str, kind: &'static str) -> Section {
        Section { id: Identity { name: name.into(), ..Identity::default() }, flags, kind, ..Section::default() }
    }

    pub fn of_strings(name: &str, kind: &'static str) -> Section {
        Section { entry_size: Some(1), ..Section::new(name, "MS", kind) }
    }

    pub fn holds_code(&self) -> bool {
        self.flags.contains('x')
    }
}

impl Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Identity { name, linked_to, group, unique } = &self.id;
        if matches!(name.as_str(), ".text" | ".data") && unique.is_none() {
            return f.write_str(name);
        }
        let linked = if linked_to.is_some() { "o" } else { "" };
        let grouped = if group.is_some() { "G" } else { "" };
        write!(f, ".section\t{},\"{}{linked}{grouped}\",@{}", Name(name), self.flags, self.kind)?;
        if let Some(size) = self.entry_size {
            write!(f, ",{size}")?;
        }
        if let Some(symbol) = linked_to {
            write!(f, ",{}", Name(symbol))?;
        }
        if let Some(group) = group {
            write!(f, ",{}{}", Name(group), if self.is_comdat { ",comdat" } else { "" })?;
        }
        unique.map_or(Ok(()), |number| write!(f, ",unique,{number}"))
    }
}

struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)) {
            return f.write_str(self.0);
        }
        write!(f, "\"{}\"", self.0.replace('"', "\\\""))
    }
}

/// The sections of a file. Each keeps the flags with which it was first asked for.
#[derive(Default)]
pub(super) struct Sections {
    known: FxHashMap<Identity, Section>,
    last_unique: u32,
    pub separates_functions: bool,
    pub separates_variables: bool,
}

impl Sections {
    pub fn new(options: &Options) -> Sections {
        let constants =
            |size| Section { entry_size: Some(size), ..Section::plain(&format!(".rodata.cst{size}"), "aM") };
        let standard = [
            Section::text(),
            Section::plain(".data", "aw"),
            Section::plain(".data.rel.ro", "aw"),
            Section::plain(".rodata", "a"),
            Section::plain(".tdata", "awT"),
            Section::new(".bss", "aw", "nobits"),
            Section::new(".tbss", "awT", "nobits"),
        ];
        let all = standard.into_iter().chain([4, 8, 16, 32].map(constants));
        Sections {
            known: all.map(|section| (section.id.clone(), section)).collect(),
            last_unique: 0,
            separates_functions: options.get(FUNCTION_SECTIONS),
            separates_variables: options.get(DATA_SECTIONS),
        }
    }

    pub fn open(&mut self, section: Section) -> Section {
        self.known.entry(section.id.clone()).or_insert(section).clone()
    }

    pub fn next_unique(&mut self) -> u32 {
        self.last_unique += 1;
        self.last_unique
    }
}
