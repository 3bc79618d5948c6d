//! Moving an instruction to where it runs more often than it did.

use ir::{Location, Metadata};
use ir_analysis::values::Query;

use crate::prelude::*;

/// Attachments whose breach makes the result poison, and nothing worse.
const HARMLESS_KINDS: [&str; 6] = ["dbg", "annotation", "range", "nonnull", "align", "prof"];
/// Attributes whose breach is undefined behaviour.
const BINDING_ATTRS: [&str; 3] = ["noundef", "dereferenceable", "dereferenceable_or_null"];

/// Whether `inst` can run anywhere that its operands are, and do no harm.
pub(crate) fn can_run_anywhere(ir: &Module, inst: ValueId) -> bool {
    Query::new(ir).can_run_early(inst)
}

/// Drops what `inst` promises only for the paths on which it ran so far.
pub(crate) fn drop_promises(ir: &mut Module, inst: ValueId) {
    ir.retain_attachments(inst, |kind| HARMLESS_KINDS.contains(&kind));
    if let Some(call) = ir.call_mut(inst) {
        for attrs in call.arg_attrs.iter_mut().chain([&mut call.result_attrs]) {
            attrs.retain(|attr| !BINDING_ATTRS.contains(&&*attr.name));
        }
    }
}

/// Drops the flags, attachments and attributes whose breach makes the result poison.
pub(crate) fn drop_poisoning_promises(ir: &mut Module, inst: ValueId) {
    ir.flags_mut(inst).remove(Flags::POISONING);
    ir.retain_attachments(inst, |kind| !matches!(kind, "range" | "nonnull" | "align"));
    if let Some(call) = ir.call_mut(inst) {
        call.result_attrs.retain(|attr| !matches!(&*attr.name, "range" | "nonnull" | "align" | "nofpclass"));
    }
}

/// For an instruction that no longer stands where its line of source does. A real call must keep a scope, for the inliner.
pub(crate) fn drop_loc(ir: &mut Module, inst: ValueId) {
    let needs_scope = ir[inst].loc().is_some() && ir[inst].op.is_call() && ir.intrinsic(inst).is_none();
    let scope = if needs_scope { ir.owner(inst).and_then(|function| ir.subprogram_of(function)) } else { None };
    let loc = scope.map(|scope| ir.intern_md(Metadata::Location(Location::new(0, 0, scope, None))));
    ir.set_loc(inst, loc);
}
