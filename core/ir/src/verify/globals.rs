//! The rules of variables, aliases and the headers of functions.

use rustc_hash::FxHashMap;
use support::{Error, Result};

use super::attrs::{self, Signature};
use super::instructions::check_error_slot;
use super::metadata::{Intervals, check_intervals};
use super::require;
use crate::{
    CallingConv, Constant, Function, Global, GlobalId, GlobalKind, Linkage, Module, Type, TypeId, UnnamedAddr, ValueId,
    Variable, Visibility,
};

pub(super) fn check(ir: &Module, id: GlobalId) -> Result<()> {
    let global = &ir[id];
    check_linkage(ir, global)?;
    if let Some(range) = ir.global_attachment(id, "absolute_symbol") {
        check_intervals(ir, range, ir.layout.pointer_bits(global.address_space), Intervals::MayBeFull)?;
    }
    if let Some(node) = ir.global_attachment(id, "associated") {
        let other = ir.md_operand(node, 0).and_then(|operand| ir.md_value(operand));
        let is_other = |other| ir.is_ptr(ir.value_type(other)) && ir.without_pointer_casts(other) != global.value;
        require(ir.md_operands(node).len() == 1 && other.is_some_and(is_other), "!associated names one other global")?;
    }
    match &global.kind {
        GlobalKind::Function(function) => check_function(ir, global, function),
        GlobalKind::Variable(variable) => check_variable(ir, global, variable),
        GlobalKind::Alias { aliasee } => check_alias(ir, global, *aliasee),
        GlobalKind::IFunc { resolver } => {
            let resolver =
                ir.as_global(ir.without_pointer_casts(*resolver)).filter(|&it| !is_defined_elsewhere(&ir[it]));
            let resolves = resolver.and_then(|it| ir.function(it)).is_some_and(|it| ir.is_ptr(it.result_type));
            require(resolves, "the resolver of an ifunc must be a defined function that returns a pointer")
        }
    }
}

fn is_defined_elsewhere(global: &Global) -> bool {
    global.is_declaration() || global.linkage == Linkage::AvailableExternally
}

fn check_linkage(ir: &Module, global: &Global) -> Result<()> {
    let is_external = matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
    require(is_external || !global.is_declaration(), "Global is external, but doesn't have external or weak linkage!")?;
    let is_array = global.as_variable().is_some() && matches!(ir.ty(global.value_type), Type::Array { .. });
    require(global.linkage != Linkage::Appending || is_array, "Only global arrays can have appending linkage!")?;
    require(global.comdat.is_none() || !is_defined_elsewhere(global), "Declaration may not be in a Comdat!")?;
    match global.dll_storage.as_deref() {
        Some("dllimport") => require(
            !global.dso_local && global.visibility == Visibility::Default && is_defined_elsewhere(global),
            "a dllimport global is defined elsewhere, is not dso_local, and has default visibility",
        ),
        Some(_) => require(global.visibility != Visibility::Hidden, "a dllexport global cannot be hidden"),
        None => Ok(()),
    }
}

fn check_variable(ir: &Module, global: &Global, variable: &Variable) -> Result<()> {
    if let Some(initializer) = variable.initializer {
        require(ir.value_type(initializer) == global.value_type, "the initializer does not have the variable's type")?;
        require(ir.is_sized(global.value_type), "Global variable initializer must be sized")?;
        let is_plain = ir.is_zero(initializer) && !variable.is_constant && global.comdat.is_none();
        require(
            global.linkage != Linkage::Common || is_plain,
            "a common global is zero, not constant, and in no comdat",
        )?;
    }
    let is_list = matches!(global.name(), "llvm.used" | "llvm.compiler.used");
    if !is_list && !matches!(global.name(), "llvm.global_ctors" | "llvm.global_dtors") {
        return Ok(());
    }
    let appends = variable.initializer.is_none() || global.linkage == Linkage::Appending;
    require(appends, "invalid linkage for intrinsic global variable")?;
    require(!ir.is_used(global.value), "invalid uses of intrinsic global variable")?;
    let &Type::Array { element, .. } = ir.ty(global.value_type) else { return Ok(()) };
    let fits = match ir.ty(element) {
        Type::Ptr(_) => is_list,
        Type::Struct { fields, .. } => {
            !is_list && matches!(**fields, [TypeId::I32, TypeId::PTR, data] if ir.is_ptr(data))
        }
        _ => false,
    };
    require(fits, "wrong type for intrinsic global variable")?;
    if let (true, Some(list)) = (is_list, variable.initializer) {
        let is_named = |&member: &ValueId| {
            ir.as_global(ir.without_pointer_casts(member)).is_some_and(|it| !ir[it].name().is_empty())
        };
        let holds = matches!(ir.as_constant(list), Some(Constant::Aggregate(members)) if members.iter().all(is_named));
        require(holds, "this list must hold named globals")?;
    }
    Ok(())
}

fn check_alias(ir: &Module, alias: &Global, aliasee: ValueId) -> Result<()> {
    let has_linkage = !matches!(alias.linkage, Linkage::ExternWeak | Linkage::Common);
    require(has_linkage, "invalid linkage type for alias")?;
    let is_address = ir.as_global(aliasee).is_some() || ir.is_constant_expr(aliasee);
    require(is_address, "an alias stands for a global or a constant expression")?;
    for target in globals_in(ir, aliasee) {
        let target = &ir[target];
        if alias.linkage == Linkage::AvailableExternally {
            require(target.linkage == alias.linkage, "an available_externally alias needs such a target")?;
        } else {
            require(!is_defined_elsewhere(target), "Alias must point to a definition")?;
        }
        let can_change = matches!(target.kind, GlobalKind::Alias { .. }) && target.linkage.is_interposable();
        require(target.value != aliasee || !can_change, "Alias cannot point to an interposable alias")?;
    }
    Ok(())
}

/// Those that a constant is, or is computed from.
fn globals_in(ir: &Module, constant: ValueId) -> Vec<GlobalId> {
    let (mut pending, mut globals) = (vec![constant], Vec::new());
    while let Some(value) = pending.pop() {
        match ir.as_global(value) {
            Some(global) => globals.push(global),
            None => pending.extend(ir.operands(value)),
        }
    }
    globals
}

pub(super) fn check_alias_cycles(ir: &Module) -> Result<()> {
    // Whether each alias that has been met is still on the path. One comes off the stack a second time to leave it.
    let mut is_open = FxHashMap::default();
    let mut pending: Vec<_> = ir.globals().map(|(id, _)| (id, false)).collect();
    while let Some((id, is_leaving)) = pending.pop() {
        let GlobalKind::Alias { aliasee } = ir[id].kind else { continue };
        match is_open.get(&id) {
            _ if is_leaving => _ = is_open.insert(id, false),
            Some(true) => return Err(ir.fault_in(id, Error::input("Aliases cannot form a cycle"))),
            Some(false) => {}
            None => {
                is_open.insert(id, true);
                pending.push((id, true));
                pending.extend(globals_in(ir, aliasee).into_iter().map(|target| (target, false)));
            }
        }
    }
    Ok(())
}

fn check_function(ir: &Module, global: &Global, function: &Function) -> Result<()> {
    let params = function.params.iter().map(|param| (param.ty, &param.attrs)).collect();
    attrs::check(
        ir,
        &Signature { attrs: &function.attrs, result: (function.result_type, &function.result_attrs), params },
    )?;
    let some_param = |name| function.params.iter().any(|param| param.attrs.keyword(name).is_some());
    let has = |name| function.attrs.keyword(name).is_some();
    require(!some_param("sret") || function.result_type == TypeId::VOID, "a function with 'sret' must return void")?;
    require(!some_param("elementtype") && !has("builtin"), "'elementtype' and 'builtin' are only for calls")?;
    require(!has("jumptable") || global.unnamed_addr == Some(UnnamedAddr::Global), "'jumptable' needs 'unnamed_addr'")?;
    for param in &function.params {
        require(!has("naked") || !ir.is_used(param.value), "cannot use argument of naked function")?;
        if param.attrs.keyword("swifterror").is_some() {
            check_error_slot(ir, param.value)?;
        }
    }
    check_convention(ir, function)?;
    if global.is_intrinsic() {
        require(function.is_declaration(), "llvm intrinsics cannot be defined!")?;
        let is_called = ir.users(global.value).all(|user| ir.instruction(user).is_some() || !ir.is_used(user));
        require(is_called, "Cannot take the address of an intrinsic!")?;
    } else {
        require(!some_param("immarg"), "immarg attribute only applies to intrinsics")?;
        let mut types = function.params.iter().map(|param| param.ty).chain([function.result_type]);
        let is_special = types.any(|ty| matches!(ir.ty(ty), Type::Metadata | Type::Token));
        require(!is_special, "only an intrinsic takes or returns metadata or a token")?;
    }
    match function.blocks.first() {
        None => require(function.personality.is_none(), "a declaration cannot have a personality"),
        Some(&entry) if ir.address_of_block(entry).is_some_and(|address| ir.is_used(address)) => {
            Err(Error::input("blockaddress may not be used with the entry block!"))
        }
        Some(_) => Ok(()),
    }
}

fn check_convention(ir: &Module, function: &Function) -> Result<()> {
    use CallingConv as C;
    let conv = function.calling_conv;
    let never_returns_value =
        matches!(conv, C::AMDGPU_KERNEL | C::SPIR_KERNEL | C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE);
    let has_no_caller =
        never_returns_value || matches!(conv, C::AMDGPU_VS | C::AMDGPU_HS | C::AMDGPU_GS | C::AMDGPU_PS | C::AMDGPU_CS);
    let has_fixed_arguments =
        has_no_caller || matches!(conv, C::FAST | C::COLD | C::PTX_KERNEL | C::PTX_DEVICE | C::AMDGPU_GFX_WHOLE_WAVE);
    require(
        !never_returns_value || function.result_type == TypeId::VOID,
        "Calling convention requires void return type",
    )?;
    for param in function.params.iter().filter(|param| has_no_caller && !param.attrs.is_empty()) {
        require(!param.attrs.has("sret"), "Calling convention does not allow sret")?;
        if conv == C::SPIR_KERNEL {
            continue;
        }
        if let Some(name) = ["byval", "preallocated", "inalloca"].iter().find(|name| param.attrs.has(name)) {
            return Err(Error::input(format!("Calling convention disallows {name}")));
        }
        let is_on_stack = ir.type_address_space(param.ty) == Some(ir.layout.alloca_address_space);
        require(!param.attrs.has("byref") || !is_on_stack, "Calling convention disallows stack byref")?;
    }
    if conv == C::AMDGPU_GFX_WHOLE_WAVE {
        let Some(active) = function.params.first().filter(|first| first.ty == TypeId::I1) else {
            return Err(Error::input("Calling convention requires first argument to be i1"));
        };
        require(!active.attrs.has("inreg"), "Calling convention requires first argument to not be inreg")?;
    }
    require(
        !has_fixed_arguments || !function.is_variadic,
        "Calling convention does not support varargs or perfect forwarding!",
    )
}
