//! Moving an instruction to where it runs more often than it did.

use ir_analysis::values::Query;

use crate::prelude::*;

/// Attachments whose breach makes the result poison, and nothing worse.
const HARMLESS_KINDS: [&str; 6] = ["dbg", "annotation", "range", "nonnull", "align", "fpmath"];
/// Attributes whose breach is undefined behaviour.
const BINDING_ATTRS: [&str; 3] = ["noundef", "dereferenceable", "dereferenceable_or_null"];

/// Whether `inst` can run anywhere that its operands are, and do no harm.
pub fn can_run_anywhere(ir: &Module, inst: ValueId) -> bool {
    Query::new(ir).can_run_early(inst)
}

/// Drops what `inst` promises only for the paths on which it ran so far.
pub fn drop_promises(ir: &mut Module, inst: ValueId) {
    ir.retain_attachments(inst, |kind| HARMLESS_KINDS.contains(&kind));
    if let Some(call) = ir.call_mut(inst) {
        for attrs in call.arg_attrs.iter_mut().chain([&mut call.result_attrs]) {
            attrs.retain(|attr| !BINDING_ATTRS.contains(&&*attr.name));
        }
    }
}
