//! What a module's named metadata, flags and partitions ask to be passed on to the linker.

use mir::ir::{self, GlobalId, GlobalKind, Linkage, MdId, Visibility};
use mir::{Arrange, Error, Result};

use super::initializer::global_behind_casts;
use crate::section::Section;
use crate::text::{Literal, Symbols, Text, emit};

fn strings(module: &ir::Module, tuple: MdId) -> impl Iterator<Item = Vec<u8>> {
    let texts = module.md_operands(tuple).iter().filter_map(|&operand| module.md_string(operand?));
    texts.map(|text| ir::string_bytes(text).collect())
}

fn first_strings(module: &ir::Module, list: &str) -> Vec<Vec<u8>> {
    module.named_metadata(list).iter().filter_map(|&tuple| strings(module, tuple).next()).collect()
}

pub fn refuse_unsupported(module: &ir::Module) -> Result<()> {
    let missing = [
        (module.has_named_metadata("llvm.pseudo_probe_desc"), "pseudo probes"),
        (module.has_named_metadata("llvm.stats"), "!llvm.stats"),
        (module.module_flag("Objective-C Image Info Section").is_some(), "Objective-C image information"),
        (module.global_named("llvm.init.trampoline").is_some(), "trampolines"),
    ];
    match missing.into_iter().find(|row| row.0) {
        Some((_, what)) => Err(Error::unsupported(format_args!("{what} in assembly"))),
        None => Ok(()),
    }
}

/// Options, libraries and the call graph's profile.
pub(super) fn print_for_linker(text: &mut Text, symbols: &Symbols) -> Result<()> {
    let module = symbols.ir;
    if module.has_named_metadata("llvm.linker.options") {
        text.switch_to(Section::new(".linker-options", "e", "llvm_linker_options"));
    }
    for &pair in module.named_metadata("llvm.linker.options") {
        if module.md_operands(pair).len() != 2 {
            return Err(Error::input("invalid llvm.linker.options").with_help("each entry must be two strings"));
        }
        for option in strings(module, pair) {
            text.bytes(&option);
            text.bytes(&[0]);
        }
    }
    if module.has_named_metadata("llvm.dependent-libraries") {
        text.switch_to(Section::of_strings(".deplibs", "llvm_dependent_libraries"));
    }
    for library in first_strings(module, "llvm.dependent-libraries") {
        text.bytes(&library);
        text.bytes(&[0]);
    }
    let edges = module.module_flag("CG Profile").map_or(&[][..], |list| module.md_operands(list));
    for &edge in edges.iter().flatten() {
        let end = |index| {
            let function = global_behind_casts(module, module.md_value(module.md_operand(edge, index)?)?)?;
            (module.global(function).dll_storage.as_deref() != Some("dllimport")).then(|| symbols.of(function))
        };
        let count = module.md_operand(edge, 2).and_then(|count| module.md_uint(count));
        if let (Some(caller), Some(callee), Some(count)) = (end(0), end(1), count) {
            emit!(text, "\t.cg_profile {caller}, {callee}, {count}");
        }
    }
    Ok(())
}

/// The compilers that made the module, and their command lines.
pub(super) fn print_origin(text: &mut Text, module: &ir::Module) {
    for name in first_strings(module, "llvm.ident") {
        emit!(text, "\t.ident\t{}", Literal(&name));
    }
    let commands = first_strings(module, "llvm.commandline");
    if commands.is_empty() {
        return;
    }
    let last = text.switch_to(Section::of_strings(".GCC.command.line", "progbits"));
    emit!(text, "\t.zero\t1");
    for command in commands {
        text.bytes(&command);
        emit!(text, "\t.zero\t1");
    }
    text.switch_to(last);
}

/// A section for each exported global that names its partition.
pub fn print_partitions(text: &mut Text, symbols: &Symbols) {
    let partition = |(id, global): (GlobalId, &ir::Global)| {
        let quoted = global.other_properties.iter().find_map(|property| property.strip_prefix("partition"))?;
        let name = ir::unescape_bytes(quoted.trim().trim_matches('"'));
        let is_defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
        (is_defined && global.visibility == Visibility::Default && !name.is_empty()).then_some((id, name))
    };
    let mut members: Vec<(GlobalId, Vec<u8>)> = symbols.ir.globals().filter_map(partition).collect();
    members.arrange_by_key(|&(id, _)| match symbols.ir.global(id).kind {
        GlobalKind::Function(_) => 0,
        GlobalKind::Variable(_) => 1,
        GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => 2,
    });
    for (number, (id, name)) in (1..).zip(members) {
        let mut section = Section::new(".llvm_sympart", "", "llvm_sympart");
        section.id.unique = Some(number);
        text.switch_to(section);
        text.bytes(&name);
        emit!(text, "\t.zero\t1\n\t.quad\t{}", symbols.of(id));
    }
}
