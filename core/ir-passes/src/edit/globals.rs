//! Adding functions, giving them more parameters, and the lists of globals that must be kept.

use ir::{GlobalKind, Linkage};

use crate::prelude::*;

pub const USED_LISTS: [&str; 2] = ["llvm.used", "llvm.compiler.used"];

/// The global of this name, whatever it is, or else a new declaration.
pub fn function_named(ir: &mut Module, name: &str, signature: TypeId) -> GlobalId {
    ir.global_named(name).unwrap_or_else(|| ir.add_function(name, signature))
}

/// Gives `new` the linkage, visibility, alignment, section and the like of `model`, but not its comdat or attachments.
pub fn copy_properties(ir: &mut Module, model: GlobalId, new: GlobalId) {
    let model = ir[model].clone();
    let own = ir.global_mut(new);
    let (name, kind, attachments) = (own.name.clone(), own.kind.clone(), own.attachments.clone());
    *own = ir::Global { name, kind, attachments, value: own.value, value_type: own.value_type, comdat: None, ..model };
    let (space, value) = (own.address_space, own.value);
    let pointer = ir.ptr_type(space);
    ir.set_type(value, pointer);
}

/// Puts before `old` a function with `added` parameters at the end, which takes over its body, attributes and attachments.
/// `old` keeps its name and its users.
pub fn with_more_params(ir: &mut Module, old: GlobalId, name: &str, added: &[TypeId], variadic: bool) -> GlobalId {
    let model = ir.func(old);
    let params = model.params.iter().map(|param| param.ty).chain(added.iter().copied()).collect();
    let signature = ir.intern_type(Type::Function { result: model.result_type, params, variadic });
    with_signature(ir, old, name, signature)
}

/// The same with any signature that has at least as many parameters.
pub fn with_signature(ir: &mut Module, old: GlobalId, name: &str, signature: TypeId) -> GlobalId {
    let model = ir.func(old).clone();
    let new = ir.add_function(name, signature);
    ir.move_global(new, Some(old));
    copy_properties(ir, old, new);
    ir.global_mut(new).attachments = std::mem::take(&mut ir.global_mut(old).attachments);
    let function = ir.func_mut(new);
    function.calling_conv = model.calling_conv;
    function.attrs = model.attrs;
    function.result_attrs = model.result_attrs;
    function.gc = model.gc;
    function.prefix = model.prefix;
    function.prologue = model.prologue;
    function.personality = model.personality;
    for block in model.blocks {
        ir.move_block(block, new, None);
    }
    for (index, param) in model.params.into_iter().enumerate() {
        let heir = &mut ir.func_mut(new).params[index];
        heir.attrs = param.attrs;
        let heir = heir.value;
        ir.replace_uses(param.value, heir);
        ir.take_name(heir, param.value);
    }
    new
}

/// Adds `global` to one of the [`USED_LISTS`], which moves to the end of the module.
pub fn add_to_list(ir: &mut Module, name: &str, global: GlobalId) {
    let mut entries = OrderedSet::default();
    if let Some(old) = ir.global_named(name) {
        entries = entries_of(ir, old);
        ir.erase_global(old);
    }
    entries.insert(ir.constant_in_space(ir[global].value, TypeId::PTR));
    let list = new_list(ir, name, TypeId::PTR, entries, ir.layout().globals_address_space);
    ir.global_mut(list).section = Some("llvm.metadata".into());
}

/// Takes globals off both lists. A list that is left empty goes.
pub fn remove_from_lists(ir: &mut Module, is_removed: impl Fn(GlobalId) -> bool) {
    for name in USED_LISTS {
        let Some(old) = ir.global_named(name) else { continue };
        let mut entries = entries_of(ir, old);
        entries.retain(|&entry| !ir.as_global(ir.without_pointer_casts(entry)).is_some_and(&is_removed));
        if let Some(&first) = entries.first() {
            let new = new_list(ir, "", ir.value_type(first), entries, ir[old].address_space);
            ir.move_global(new, Some(old));
            ir.global_mut(new).section = ir[old].section.clone();
            ir.take_name(ir[new].value, ir[old].value);
        }
        ir.erase_global(old);
    }
}

fn entries_of(ir: &Module, list: GlobalId) -> OrderedSet<ValueId> {
    match ir[list].kind {
        GlobalKind::Variable(ir::Variable { initializer: Some(all), .. }) => ir.operands(all).iter().copied().collect(),
        _ => OrderedSet::default(),
    }
}

fn new_list(ir: &mut Module, name: &str, entry: TypeId, entries: OrderedSet<ValueId>, space: u32) -> GlobalId {
    let ty = ir.array_type(entry, entries.len() as u64);
    let contents = ir.aggregate(ty, &Vec::from_iter(entries));
    let list = ir.add_variable(name, ty, space, Some(contents));
    ir.set_linkage(list, Linkage::Appending);
    list
}
