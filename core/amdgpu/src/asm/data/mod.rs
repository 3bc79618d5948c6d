//! A module's variables and aliases, and the sections that globals go in.

mod floats;
mod initializer;

pub(super) use floats::scientific;
use initializer::Initializer;
use mir::ir::{self, Constant, Global, GlobalId, GlobalKind, Linkage, Type, UnnamedAddr, ValueId, Variable};
use mir::{Arrange, Error, Result};

use super::text::{Literal, Section, SectionName, Symbols, Text, emit};
use crate::Subtarget;

const LDS: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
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
}

/// The section that a function's code goes in.
pub(super) fn code_section(symbols: &Symbols, function: GlobalId) -> Section {
    section(symbols, function, Kind::Code)
}

fn section(symbols: &Symbols, id: GlobalId, mut kind: Kind) -> Section {
    let (module, global) = (symbols.ir, symbols.ir.global(id));
    let is_under = |parent: &str| {
        let rest = global.section.as_deref().and_then(|name| name.strip_prefix(parent));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    kind = match kind {
        _ if is_under(".bss") || is_under(".sbss") => Kind::Zeros,
        _ if is_under(".tdata") => Kind::ThreadData,
        _ if is_under(".tbss") => Kind::ThreadZeros,
        // Without its own assembler, llc does not merge in a section that the user names.
        Kind::Strings(_) | Kind::Constants(_) if global.section.is_some() => Kind::ReadOnly,
        _ => kind,
    };
    let (mut name, flags, mut rest): (String, _, String) = match kind {
        Kind::Code => (".text".into(), "ax", "progbits".into()),
        Kind::ReadOnly => (".rodata".into(), "a", "progbits".into()),
        Kind::Strings(width) => {
            (format!(".rodata.str{width}.{}", module.preferred_global_align(id)), "aMS", format!("progbits,{width}"))
        }
        Kind::Constants(size) => (format!(".rodata.cst{size}"), "aM", format!("progbits,{size}")),
        Kind::Relocated => (".data.rel.ro".into(), "aw", "progbits".into()),
        Kind::Data => (".data".into(), "aw", "progbits".into()),
        Kind::Zeros => (".bss".into(), "aw", "nobits".into()),
        Kind::ThreadData => (".tdata".into(), "awT", "progbits".into()),
        Kind::ThreadZeros => (".tbss".into(), "awT", "nobits".into()),
    };
    let mut flags = flags.to_string();
    if let Some(own) = &global.section {
        name = own.to_string();
        let special =
            ["init_array", "fini_array", "preinit_array"].into_iter().find(|kind| is_under(&format!(".{kind}")));
        rest = special.or(name.starts_with(".note").then_some("note")).map_or(rest, String::from);
        if name.starts_with(".AMDGPU.comment.") {
            flags.clear();
        }
    } else {
        let prefix = module
            .global_attachment(id, "section_prefix")
            .and_then(|tuple| module.md_string(module.md_operand(tuple, 1)?));
        name.extend(prefix.map(|prefix| format!(".{prefix}")));
        if prefix.is_some() || global.comdat.is_some() {
            name.push('.');
        }
        name.extend(global.comdat.as_ref().map(|_| symbols.of(id).0));
    }
    if let Some(group) = &global.comdat {
        flags.push('G');
        rest = format!(
            "{rest},{}{}",
            SectionName(group),
            if module.comdat_kind(group) == Some("any") { ",comdat" } else { "" }
        );
    }
    Section::new(&name, &flags, &rest)
}

fn kind_of(module: &ir::Module, global: &Global, variable: &Variable, value: ValueId) -> Kind {
    let is_blank = !any_leaf(module, value, |leaf| !module.is_zero(leaf) && !module.is_undef(leaf));
    let is_zeros = is_blank && !variable.is_constant && global.section.is_none();
    let has_address = |leaf| {
        module.as_global(leaf).is_some() || matches!(module.as_constant(leaf), Some(Constant::BlockAddress { .. }))
    };
    match (global.thread_local.is_some(), is_zeros) {
        (true, true) => Kind::ThreadZeros,
        (true, false) => Kind::ThreadData,
        (false, true) => Kind::Zeros,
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
            parts.iter().position(|&part| module.as_int(part).is_none_or(|letter| letter == 0))?
        }
        Constant::Zero => 0,
        _ => return None,
    };
    (first_zero as u64 + 1 == len).then_some(width.into())
}

/// Prints all that a module holds besides code.
pub(super) fn print(text: &mut Text, symbols: &Symbols, machine: &Subtarget) -> Result<()> {
    let module = symbols.ir;
    for (id, variable) in module.variables() {
        match module.global(id).address_space {
            LDS => print_lds_variable(text, symbols, machine, id, variable)?,
            _ => print_variable(text, symbols, id, variable)?,
        }
    }
    for (id, _) in module.functions() {
        let global = module.global(id);
        if global.is_declaration() || global.linkage == Linkage::AvailableExternally {
            text.visibility(&symbols.of(id), global.visibility);
        }
    }
    print_aliases(text, symbols)?;
    let objects = module.functions().map(|function| function.0).chain(module.variables().map(|variable| variable.0));
    for id in objects.filter(|&id| module.global(id).linkage == Linkage::ExternWeak) {
        emit!(text, "\t.weak\t{}", symbols.of(id));
    }
    for name in
        module.named_metadata("llvm.ident").iter().filter_map(|&tuple| module.md_string(module.md_operand(tuple, 0)?))
    {
        emit!(text, "\t.ident\t{}", Literal(&ir::string_bytes(name).collect::<Vec<u8>>()));
    }
    Ok(())
}

fn print_lds_variable(
    text: &mut Text,
    symbols: &Symbols,
    machine: &Subtarget,
    id: GlobalId,
    variable: &Variable,
) -> Result<()> {
    let (module, global, symbol) = (symbols.ir, symbols.ir.global(id), symbols.of(id));
    if variable.initializer.is_some_and(|value| !module.is_undef(value)) {
        return Err(Error::input(format!("{}: unsupported initializer for address space", global.name()))
            .with_help("LDS starts out undefined, so give the variable the initializer poison"));
    }
    // These two runtimes lay out LDS from each kernel's size alone.
    if !machine.is_hsa() && !machine.is_pal() {
        text.visibility(&symbol, global.visibility);
        text.linkage(&symbol, global.linkage);
        emit!(
            text,
            "\t.amdgpu_lds {}, {}, {}",
            symbol.0,
            module.alloc_size(global.value_type) as u32,
            global.align.unwrap_or(4)
        );
    }
    Ok(())
}

fn print_variable(text: &mut Text, symbols: &Symbols, id: GlobalId, variable: &Variable) -> Result<()> {
    let (module, global, symbol) = (symbols.ir, symbols.ir.global(id), symbols.of(id));
    let Some(value) = variable.initializer else {
        text.visibility(&symbol, global.visibility);
        return Ok(());
    };
    if global.name() == "llvm.used" {
        if let Some(Constant::Aggregate(parts)) = module.as_constant(value) {
            let used = parts.iter().filter_map(|&part| initializer::global_behind_casts(module, part));
            used.for_each(|global| emit!(text, "\t.no_dead_strip\t{}", symbols.of(global)));
        }
        return Ok(());
    }
    if global.section.as_deref() == Some("llvm.metadata") || global.linkage == Linkage::AvailableExternally {
        return Ok(());
    }
    if global.linkage == Linkage::Appending {
        return print_constructors(text, symbols, global.name(), value);
    }
    text.comment(module.show_global(id));
    text.visibility(&symbol, global.visibility);
    emit!(text, "\t.type\t{symbol},@object");
    let (size, kind) = (module.alloc_size(global.value_type), kind_of(module, global, variable, value));
    let align = module.preferred_global_align(id);
    let is_local_zeros = kind == Kind::Zeros && global.linkage.is_local() && global.comdat.is_none();
    if is_local_zeros {
        emit!(text, "\t.local\t{symbol}");
    }
    if is_local_zeros || global.linkage == Linkage::Common {
        emit!(text, "\t.comm\t{symbol},{},{}", size.max(1), align.ilog2());
        return Ok(());
    }
    text.switch_to(section(symbols, id, kind));
    text.linkage(&symbol, global.linkage);
    text.align(align, false);
    std::iter::once(symbol.clone()).chain(symbols.local_alias(id)).for_each(|label| emit!(text, "{label}:"));
    Initializer { text, symbols, module }.print(value)?;
    emit!(text, "\t.size\t{symbol}, {size}\n");
    Ok(())
}

fn print_constructors(text: &mut Text, symbols: &Symbols, name: &str, list: ValueId) -> Result<()> {
    let module = symbols.ir;
    let kind = match name {
        "llvm.global_ctors" => "init_array",
        "llvm.global_dtors" => "fini_array",
        _ => return Err(Error::input(format!("unknown special variable with appending linkage: {name}"))),
    };
    let parts = |value| if let Some(Constant::Aggregate(parts)) = module.as_constant(value) { &parts[..] } else { &[] };
    let entry = |&entry: &ValueId| match *parts(entry) {
        [priority, function, ..] if !module.is_zero(function) => Some((module.as_uint(priority)?.min(65535), function)),
        _ => None,
    };
    let mut entries: Vec<(u64, ValueId)> = parts(list).iter().map_while(entry).collect();
    entries.arrange_by_key(|entry| entry.0);
    for (priority, function) in entries {
        let name = if priority == 65535 { format!(".{kind}") } else { format!(".{kind}.{priority}") };
        let section = Section::new(&name, "aw", kind);
        if text.switch_to(section.clone()) != section {
            text.align(8, false);
        }
        Initializer { text, symbols, module }.print(function)?;
    }
    Ok(())
}

/// An alias comes after the alias that it names.
fn print_aliases(text: &mut Text, symbols: &Symbols) -> Result<()> {
    let module = symbols.ir;
    let aliasee_of =
        |id| if let GlobalKind::Alias { aliasee } = module.global(id).kind { Some((id, aliasee)) } else { None };
    let mut printed = rustc_hash::FxHashSet::default();
    for (id, global) in module.globals().filter(|(_, global)| global.linkage != Linkage::AvailableExternally) {
        if matches!(global.kind, GlobalKind::IFunc { .. }) {
            return Err(Error::unsupported("an ifunc in assembly"));
        }
        let chain = std::iter::successors(aliasee_of(id), |alias| aliasee_of(module.as_global(alias.1)?));
        let chain: Vec<(GlobalId, ValueId)> = chain.take_while(|alias| printed.insert(alias.0)).collect();
        for (id, aliasee) in chain.into_iter().rev() {
            let (alias, symbol) = (module.global(id), symbols.of(id));
            text.linkage(&symbol, alias.linkage);
            let names_function =
                initializer::global_behind_casts(module, aliasee).and_then(|id| module.function(id)).is_some();
            if names_function || matches!(module.ty(alias.value_type), Type::Function { .. }) {
                emit!(text, "\t.type\t{symbol},@function");
            }
            text.visibility(&symbol, alias.visibility);
            let address = Initializer { text, symbols, module }.address(aliasee)?;
            std::iter::once(symbol.clone())
                .chain(symbols.local_alias(id))
                .for_each(|name| emit!(text, ".set {name}, {address}"));
            let object = module.as_global(module.underlying_object(aliasee));
            if module.is_sized(alias.value_type)
                && object.is_none_or(|object| module.global(object).linkage == Linkage::Private)
            {
                emit!(text, "\t.size\t{symbol}, {}", module.alloc_size(alias.value_type));
            }
        }
    }
    Ok(())
}
