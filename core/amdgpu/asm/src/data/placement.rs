//! The section that a function or variable goes in.

use mir::ir::{self, Constant, GlobalId, Type, UnnamedAddr, ValueId, Variable};
use mir::{Error, Result};

use super::listed_as_used;
use crate::section::{Section, Sections};
use crate::text::Symbols;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Code,
    ReadOnly,
    /// The linker may merge equal strings of characters this wide.
    Strings(u64),
    /// The linker may merge equal constants of this size.
    Constants(u64),
    /// Constant once addresses have been filled in.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    /// Not loaded with the program.
    Notes,
    /// Dropped by the linker.
    Excluded,
}

impl Kind {
    /// The name of its usual section, the section's flags, and its type.
    fn section(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Kind::Code => (".text", "ax", "progbits"),
            Kind::ReadOnly => (".rodata", "a", "progbits"),
            Kind::Strings(_) => (".rodata.str", "aMS", "progbits"),
            Kind::Constants(_) => (".rodata.cst", "aM", "progbits"),
            Kind::Relocated => (".data.rel.ro", "aw", "progbits"),
            Kind::Data => (".data", "aw", "progbits"),
            Kind::Zeros => (".bss", "aw", "nobits"),
            Kind::ThreadData => (".tdata", "awT", "progbits"),
            Kind::ThreadZeros => (".tbss", "awT", "nobits"),
            Kind::Notes => ("", "", "progbits"),
            Kind::Excluded => ("", "e", "progbits"),
        }
    }

    /// The attribute by which `#pragma clang section` names a section for it.
    fn pragma(self) -> Option<&'static str> {
        match self {
            Kind::Zeros => Some("bss-section"),
            Kind::Data => Some("data-section"),
            Kind::Relocated => Some("relro-section"),
            Kind::ReadOnly | Kind::Strings(_) | Kind::Constants(_) => Some("rodata-section"),
            _ => None,
        }
    }
}

/// Sections whose name decides their kind: the name, and the letters for it in `.gnu.linkonce.X.`.
const KINDS_BY_NAME: [(&str, &str, Kind); 4] = [
    (".bss", "b", Kind::Zeros),
    (".sbss", "sb", Kind::Zeros),
    (".tdata", "td", Kind::ThreadData),
    (".tbss", "tb", Kind::ThreadZeros),
];

const NOTES: [&str; 6] = ["__llvm_covmap", "__llvm_covfun", "__llvm_covdata", "__llvm_covnames", ".llvmbc", ".llvmcmd"];

const TYPES_BY_NAME: [(&str, &str); 4] = [
    (".init_array", "init_array"),
    (".fini_array", "fini_array"),
    (".preinit_array", "preinit_array"),
    (".llvm.offloading", "llvm_offloading"),
];

/// How the names begin of sections that llc sets up for itself, with flags of their own.
const TAKEN: [&str; 7] =
    [".debug_", ".apple_", ".eh_frame", ".gcc_except_table", ".llvm_", ".stack_sizes", ".pseudo_probe"];

pub(crate) fn section_of(sections: &mut Sections, symbols: &Symbols, id: GlobalId, kind: Kind) -> Result<Section> {
    let (module, global) = (symbols.ir, symbols.ir.global(id));
    let associated = module.global_attachment(id, "associated");
    let linked_to = associated.and_then(|node| module.as_global(module.md_value(module.md_operand(node, 0)?)?));
    let by_pragma = global.as_variable().and_then(|variable| variable.attrs.string(kind.pragma()?));
    let mut section = match by_pragma.or(global.section.as_deref()) {
        Some(name) => {
            let mut section = named_section(name, kind)?;
            if associated.is_some() || listed_as_used(module).any(|used| used == id) {
                section.id.unique = Some(sections.next_unique());
            }
            section
        }
        None => {
            let is_separated = match kind {
                Kind::Code => sections.separates_functions,
                Kind::Strings(_) | Kind::Constants(_) => false,
                _ => sections.separates_variables,
            };
            usual_section(symbols, id, kind, is_separated || global.comdat.is_some() || linked_to.is_some())
        }
    };
    section.id.linked_to = linked_to.map(|other| symbols.of(other).0);
    if let Some(group) = &global.comdat {
        section.id.group = Some(group.to_string());
        section.is_comdat = match module.comdat_kind(group) {
            Some("any") => true,
            Some("nodeduplicate") => false,
            _ => return Err(Error::input(format!("the comdat '{group}' must be any or nodeduplicate in an ELF file"))),
        };
    }
    Ok(sections.open(section))
}

/// With `is_alone`, one that holds nothing else.
fn usual_section(symbols: &Symbols, id: GlobalId, kind: Kind, is_alone: bool) -> Section {
    let module = symbols.ir;
    let (stem, flags, section_type) = kind.section();
    let (mut name, entry_size) = match kind {
        Kind::Strings(width) => (format!("{stem}{width}.{}", module.preferred_global_align(id)), Some(width)),
        Kind::Constants(size) => (format!("{stem}{size}"), Some(size)),
        _ => (stem.to_string(), None),
    };
    let prefix =
        module.global_attachment(id, "section_prefix").and_then(|tuple| module.md_string(module.md_operand(tuple, 1)?));
    if let Some(prefix) = prefix {
        name.extend([".", prefix]);
    }
    if is_alone {
        name.extend([".", &symbols.of(id).0]);
    } else if prefix.is_some() {
        name.push('.');
    }
    Section { entry_size, ..Section::new(&name, flags, section_type) }
}

fn named_section(name: &str, kind: Kind) -> Result<Section> {
    if TAKEN.iter().any(|start| name.starts_with(start)) {
        return Err(Error::unsupported(format_args!("a global in the section {name}")));
    }
    let is_under =
        |parent: &str| name.strip_prefix(parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let once = name.strip_prefix(".gnu.linkonce.").or_else(|| name.strip_prefix(".llvm.linkonce."));
    let once = once.and_then(|rest| rest.split_once('.')).map(|(letters, _)| letters);
    let kind = match KINDS_BY_NAME.iter().find(|&&(parent, letters, _)| is_under(parent) || once == Some(letters)) {
        Some(&(_, _, kind)) => kind,
        None if NOTES.contains(&name) || name.starts_with(".AMDGPU.comment.") => Kind::Notes,
        // Without its own assembler, llc does not merge in a section that the user names.
        None if matches!(kind, Kind::Strings(_) | Kind::Constants(_)) => Kind::ReadOnly,
        None => kind,
    };
    let (_, flags, usual_type) = kind.section();
    let section_type = match TYPES_BY_NAME.iter().find(|(parent, _)| is_under(parent)) {
        Some((_, section_type)) => section_type,
        None if name.starts_with(".note") => "note",
        None if name == ".llvm.lto" => "llvm_lto",
        None => usual_type,
    };
    Ok(Section::new(name, flags, section_type))
}

pub(super) fn kind_of(module: &ir::Module, id: GlobalId, variable: &Variable, value: ValueId) -> Kind {
    let global = module.global(id);
    let is_blank = !any_leaf(module, value, |leaf| !module.is_zero(leaf) && !module.is_undef(leaf));
    let is_zeros = is_blank && !variable.is_constant && global.section.is_none();
    let has_address = |leaf| {
        module.as_global(leaf).is_some() || matches!(module.as_constant(leaf), Some(Constant::BlockAddress { .. }))
    };
    match (global.thread_local.is_some(), is_zeros) {
        (true, true) => Kind::ThreadZeros,
        (true, false) => Kind::ThreadData,
        (false, true) => Kind::Zeros,
        _ if global.section.is_some() && module.global_attachment(id, "exclude").is_some() => Kind::Excluded,
        _ if !variable.is_constant => Kind::Data,
        _ if any_leaf(module, value, has_address) => Kind::Relocated,
        _ if global.unnamed_addr != Some(UnnamedAddr::Global) => Kind::ReadOnly,
        _ => match (character_width(module, value), module.alloc_size(global.value_type)) {
            (Some(width), _) => Kind::Strings(width),
            (None, size @ (4 | 8 | 16 | 32)) => Kind::Constants(size),
            _ => Kind::ReadOnly,
        },
    }
}

/// Whether `test` holds for any constant within `value` that has no parts.
fn any_leaf(module: &ir::Module, value: ValueId, test: impl Fn(ValueId) -> bool + Copy) -> bool {
    match module.as_constant(value) {
        Some(Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. }) => {
            parts.iter().any(|&part| any_leaf(module, part, test))
        }
        Some(&(Constant::Splat(part) | Constant::DsoLocalEquivalent(part) | Constant::NoCfi(part))) => {
            any_leaf(module, part, test)
        }
        _ => test(value),
    }
}

/// For an array of characters whose only zero is its last, their width in bytes.
fn character_width(module: &ir::Module, value: ValueId) -> Option<u64> {
    let &Type::Array { len, element } = module.ty(module.value_type(value)) else { return None };
    let width = module.int_bits(element).filter(|bits| matches!(bits, 8 | 16 | 32))? / 8;
    let first_zero = match module.as_constant(value)? {
        Constant::Bytes(bytes) => bytes.iter().position(|&byte| byte == 0)?,
        Constant::Aggregate(parts) => {
            parts.iter().position(|&part| module.as_signed(part).is_none_or(|letter| letter == 0))?
        }
        Constant::Zero => 0,
        _ => return None,
    };
    (first_zero as u64 + 1 == len).then_some(width.into())
}
