//! A module's variables and aliases.

mod floats;
mod initializer;
pub(super) mod lists;
mod placement;

pub(super) use floats::scientific;
use initializer::Initializer;
use mir::ir::{self, Constant, GlobalId, GlobalKind, Linkage, Type, ValueId, Variable};
use mir::{Arrange, Error, Result};
pub(super) use placement::{Kind, section_of};

use super::section::Section;
use super::text::{Symbols, Text, emit};
use amdgpu::Subtarget;

const LDS: u32 = 3;

pub(super) fn print_constant(text: &mut Text, symbols: &Symbols, value: ValueId) -> Result<()> {
    Initializer { text, symbols, module: symbols.ir }.print(value)
}

fn parts(module: &ir::Module, value: ValueId) -> &[ValueId] {
    if let Some(Constant::Aggregate(parts)) = module.as_constant(value) { parts } else { &[] }
}

/// The members of `@llvm.used`.
fn listed_as_used(module: &ir::Module) -> impl Iterator<Item = GlobalId> {
    let list = module.global_named("llvm.used").and_then(|id| module.global(id).as_variable()?.initializer);
    let members = list.map_or(&[][..], |list| parts(module, list));
    members.iter().filter_map(|&member| initializer::global_behind_casts(module, member))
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
    lists::print_for_linker(text, symbols)?;
    print_aliases(text, symbols)?;
    let objects = module.functions().map(|function| function.0).chain(module.variables().map(|variable| variable.0));
    for id in objects.filter(|&id| module.global(id).linkage == Linkage::ExternWeak) {
        emit!(text, "\t.weak\t{}", symbols.of(id));
    }
    lists::print_origin(text, module);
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
    let can_hold_tag = !variable.is_constant && global.section.is_none() && global.thread_local.is_none();
    if global.other_properties.iter().any(|it| &**it == "sanitize_memtag") && (can_hold_tag || global.is_declaration())
    {
        return Err(Error::input("tagged symbols (-fsanitize=memtag-globals) are only supported on AArch64 Android"));
    }
    let Some(value) = variable.initializer else {
        text.visibility(&symbol, global.visibility);
        return Ok(());
    };
    if global.name() == "llvm.used" {
        listed_as_used(module).for_each(|used| emit!(text, "\t.no_dead_strip\t{}", symbols.of(used)));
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
    let (size, kind) = (module.alloc_size(global.value_type), placement::kind_of(module, id, variable, value));
    let align = module.preferred_global_align(id);
    let section = section_of(&mut text.sections, symbols, id, kind)?;
    let is_local_zeros =
        kind == Kind::Zeros && global.linkage.is_local() && section == Section::new(".bss", "aw", "nobits");
    if is_local_zeros {
        emit!(text, "\t.local\t{symbol}");
    }
    if is_local_zeros || global.linkage == Linkage::Common {
        emit!(text, "\t.comm\t{symbol},{},{}", size.max(1), align.ilog2());
        return Ok(());
    }
    if section.id.name == symbol.0 {
        return Err(Error::input(format!("symbol '{}' is already defined", symbol.0)).with_help("it names its section"));
    }
    text.switch_to(section);
    text.linkage(&symbol, global.linkage);
    text.align(align);
    std::iter::once(symbol.clone()).chain(symbols.local_alias(id)).for_each(|label| emit!(text, "{label}:"));
    print_constant(text, symbols, value)?;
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
    let entry = |&entry: &ValueId| match *parts(module, entry) {
        [priority, function, ref key @ ..] if !module.is_zero(function) => {
            let key = key.first().and_then(|&key| initializer::global_behind_casts(module, key));
            Some((module.as_uint(priority)?.min(65535), function, key))
        }
        _ => None,
    };
    let mut entries: Vec<_> = parts(module, list).iter().map_while(entry).collect();
    entries.arrange_by_key(|entry| entry.0);
    for (priority, function, key) in entries {
        let name = if priority == 65535 { format!(".{kind}") } else { format!(".{kind}.{priority}") };
        let mut section = Section::new(&name, "aw", kind);
        // An entry with a key belongs to the module that defines the key.
        if let Some(key) = key {
            if module.global(key).is_declaration() || module.global(key).linkage == Linkage::AvailableExternally {
                continue;
            }
            section.id.group = Some(symbols.of(key).0);
            section.is_comdat = true;
        }
        if text.switch_to(section.clone()) != section {
            text.align(8);
        }
        print_constant(text, symbols, function)?;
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
