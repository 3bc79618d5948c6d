//! What is known about aliasing in the callee holds for one run of it, so each copy gets scopes of its own.

use intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL as DECLARATION;
use ir::Metadata;
use ir_analysis::alias::{Rules, comes_from_outside, is_identified};
use ir_analysis::values::Shapes;

use super::Site;
use super::copy::Pairs;
use crate::edit::combine::extend_list;
use crate::prelude::*;

pub(super) const FROM_NOALIAS: Flag<bool> = Flag::switch(
    "enable-noalias-to-md-conversion",
    true,
    "Turns an inlined function's noalias parameters into scopes.",
);
pub(super) const DECLARES: Flag<bool> =
    Flag::switch("use-noalias-intrinsic-during-inlining", true, "Marks where each of those scopes starts.");

const KINDS: [&str; 2] = ["alias.scope", "noalias"];

/// A list holds scopes, and a scope names its domain.
const LEVELS: u32 = 3;

pub(super) fn renew(ir: &mut Module, site: Site) {
    let mut known = FxHashMap::default();
    for inst in site.insts(ir) {
        for kind in KINDS {
            let list = ir.value_attachment(inst, kind).map(|list| renewed(ir, list, LEVELS, &mut known));
            ir.set_attachment(inst, kind, list);
        }
        if let Some(list) = ir.as_intrinsic(inst, DECLARATION).and_then(|[list]| ir.as_metadata(list)) {
            let list = renewed(ir, list, LEVELS, &mut known);
            let operand = ir.metadata_value(list);
            ir.set_operand(inst, 0, operand);
        }
    }
}

/// A node that names itself gets a new identity. One that is named by a string stays what it is.
fn renewed(ir: &mut Module, node: MdId, levels: u32, known: &mut FxHashMap<MdId, MdId>) -> MdId {
    if let Some(&new) = known.get(&node) {
        return new;
    } else if levels == 0 || !matches!(ir.md(node), Metadata::Tuple(_)) {
        return node;
    }
    let names_itself = ir.md_operand(node, 0) == Some(node);
    let parts: Vec<MdId> = ir.md_operands(node).iter().flatten().copied().skip(names_itself.into()).collect();
    let parts: Vec<MdId> = parts.into_iter().map(|part| renewed(ir, part, levels - 1, known)).collect();
    let new = if names_itself { ir.self_naming_tuple(&parts) } else { ir.tuple_of(&parts) };
    known.insert(node, new);
    new
}

/// Gives each `noalias` parameter a scope, and says of each access which of them it may be based on.
pub(super) fn keep_noalias(ir: &mut Module, site: Site, pairs: &Pairs, cx: &Context) {
    let is_wanted = |&(index, param): &(usize, ValueId)| ir.arg_has(site.call, index, "noalias") && ir.is_used(param);
    let params: Vec<ValueId> = ir.args(site.callee).enumerate().filter(is_wanted).map(|(_, param)| param).collect();
    if params.is_empty() || !cx.get(FROM_NOALIAS) {
        return;
    }
    let scopes = declare_scopes(ir, site, &params, cx.get(DECLARES));
    let dominators = Dominators::new(&ir.cfg(site.callee));
    for (&old, &new) in pairs {
        let Some((objects, reaches_others)) = accessed_objects(ir, old) else { continue };
        let is_traced = |&object: &ValueId| ir.is_argument(object) || is_identified(ir, object);
        if !objects.iter().all(|object| is_traced(object) || comes_from_outside(ir, *object)) {
            continue;
        }
        let sees_escaped = reaches_others || objects.iter().any(|&object| comes_from_outside(ir, object));
        let is_confined = !reaches_others && objects.iter().all(|object| params.contains(object));
        let alias = Rules::new(site.callee, cx).on(ir, &dominators);
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for (&param, &scope) in params.iter().zip(&scopes) {
            if objects.contains(&param) {
                inside.extend(is_confined.then_some(scope));
            } else if !sees_escaped || !alias.escapes_before(param, old) {
                outside.push(scope);
            }
        }
        for (kind, scopes) in KINDS.into_iter().zip([inside, outside]).filter(|(_, scopes)| !scopes.is_empty()) {
            let list = ir.tuple_of(&scopes);
            extend_list(ir, new, kind, list);
        }
    }
}

fn declare_scopes(ir: &mut Module, site: Site, params: &[ValueId], marks_start: bool) -> Vec<MdId> {
    let function = ir[site.callee].name().to_owned();
    let label = (!function.is_empty()).then(|| ir.intern_md(Metadata::String(function.as_str().into())));
    let domain = ir.self_naming_tuple(label.as_slice());
    let declare = |(number, &param): (usize, &ValueId)| {
        let label = match ir.name(param) {
            "" => format!("{function}: argument {number}"),
            name => format!("{function}: %{name}"),
        };
        let label = ir.intern_md(Metadata::String(label.into()));
        let scope = ir.self_naming_tuple(&[domain, label]);
        if marks_start {
            let list = ir.tuple_of(&[scope]);
            let list = ir.metadata_value(list);
            Builder::before(ir, site.call).call_intrinsic(DECLARATION, &[], &[list]);
        }
        scope
    };
    params.iter().enumerate().map(declare).collect()
}

/// The objects behind the pointers of an access or a call, and whether it may touch others too.
fn accessed_objects(ir: &Module, inst: ValueId) -> Option<(Vec<ValueId>, bool)> {
    let (pointers, reaches_others) = if ir[inst].op.is_call() {
        let effects = ir.call_effects(inst);
        if effects.only_touches_inaccessible() {
            return None;
        }
        let pointers = ir[inst].args().iter().copied().filter(|&arg| ir.is_ptr(ir.value_type(arg)));
        (pointers.collect(), !effects.only_touches_arguments())
    } else if ir[inst].op == Op::VaArg {
        (ir[inst].operands.clone(), false)
    } else {
        (vec![ir[inst].address()?], false)
    };
    let objects = pointers.into_iter().flat_map(|pointer| ir.possible_objects(pointer));
    Some((objects.filter(|&object| !ir.is_undef(object) && !ir.is_zero(object)).collect(), reaches_others))
}

/// What the call says of its accesses holds for each in the copy.
pub(super) fn hand_down(ir: &mut Module, site: Site) {
    for inst in site.insts(ir) {
        if !ir.touches_memory(inst) {
            continue;
        }
        for kind in ["llvm.mem.parallel_loop_access", "alias.scope", "noalias"] {
            if let Some(list) = ir.value_attachment(site.call, kind) {
                extend_list(ir, inst, kind, list);
            }
        }
        if let Some(outer) = ir.value_attachment(site.call, "llvm.access.group") {
            // A node without operands is one group, and any other a list of them.
            let groups =
                |node| if ir.md_operands(node).is_empty() { vec![Some(node)] } else { ir.md_operands(node).to_vec() };
            let own = ir.value_attachment(inst, "llvm.access.group");
            let all: OrderedSet<MdId> = own.into_iter().chain([outer]).flat_map(groups).flatten().collect();
            let node = if own.is_none() || all.len() == 1 { outer } else { ir.tuple_of(&Vec::from_iter(all)) };
            ir.set_attachment(inst, "llvm.access.group", Some(node));
        }
    }
}
