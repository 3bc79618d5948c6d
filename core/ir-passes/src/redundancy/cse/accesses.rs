//! Loads and stores through the very same pointer, with no other write between them.

use ir_analysis::alias::Location;

use super::Walker;
use crate::edit::combine::merge_attachments;
use crate::prelude::*;

/// These answers are the same for every CPU.
pub struct Hooks {
    /// For an intrinsic of the target that llc takes for a load: its pointer, and whether it is volatile or orders others.
    pub as_load: fn(&Module, ValueId) -> Option<(ValueId, bool)>,
}

#[derive(Clone, Copy)]
enum Form {
    Plain,
    Masked {
        mask: ValueId,
    },
    /// It never stands for another.
    Opaque,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    inst: ValueId,
    pub is_load: bool,
    pointer: ValueId,
    form: Form,
    /// It is volatile, or orders others.
    is_fixed: bool,
}

impl Transfer {
    pub fn of(ir: &Module, inst: ValueId, cx: &Context) -> Option<Transfer> {
        let (is_load, pointer, form, is_fixed) = match (ir[inst].op, ir.intrinsic(inst), &ir[inst].operands[..]) {
            (Op::Load, _, &[pointer]) => (true, pointer, Form::Plain, !ir[inst].is_unordered()),
            (Op::Store, _, &[_, pointer]) => (false, pointer, Form::Plain, !ir[inst].is_unordered()),
            (_, Some(intrinsic::MASKED_LOAD), &[pointer, mask, ..]) => (true, pointer, Form::Masked { mask }, false),
            (_, Some(intrinsic::MASKED_STORE), &[_, pointer, mask, ..]) => {
                (false, pointer, Form::Masked { mask }, false)
            }
            (_, Some(_), _) => {
                let (pointer, is_fixed) = (cx.hooks_if_any::<Hooks>()?.as_load)(ir, inst)?;
                (true, pointer, Form::Opaque, is_fixed)
            }
            _ => return None,
        };
        Some(Transfer { inst, is_load, pointer, form, is_fixed })
    }

    /// What is in memory after it.
    fn value(self, ir: &Module) -> ValueId {
        if self.is_load { self.inst } else { ir[self.inst].operands[0] }
    }

    /// Whether it moves all that `other` does.
    fn covers(self, ir: &mut Module, other: Transfer) -> bool {
        ir.value_type(self.value(ir)) == ir.value_type(other.value(ir))
            && match (self.form, other.form) {
                (Form::Plain, Form::Plain) => true,
                (Form::Masked { mask }, Form::Masked { mask: inner }) => has_all_lanes_of(ir, mask, inner),
                _ => false,
            }
    }

    /// Whether it gives what `load` wants in the lanes that are not loaded.
    fn fills_like(self, ir: &Module, load: Transfer) -> bool {
        let (ours, theirs) = (ir[self.inst].args(), ir[load.inst].args());
        theirs.last().is_none_or(|&filler| ir.is_undef(filler) || (self.is_load && ours == theirs))
    }
}

fn has_all_lanes_of(ir: &mut Module, outer: ValueId, inner: ValueId) -> bool {
    let mut lanes = |mask| match ir.as_constant(mask) {
        Some(Constant::Aggregate(_) | Constant::Splat(_)) => ir.members(mask),
        _ => None,
    };
    let Some((ours, theirs)) = lanes(outer).zip(lanes(inner)) else { return outer == inner };
    let is_covered = |(&a, &b): (&ValueId, &ValueId)| ir.is_one(a) || ir.is_zero(b) || (a == b && !ir.is_undef(a));
    outer == inner || ours.iter().zip(&theirs).all(is_covered)
}

impl Walker<'_> {
    pub(super) fn visit_load(&mut self, load: Transfer) {
        self.era += u32::from(load.is_fixed);
        if let Some(location) = Location::of(self.ir, load.inst).filter(|_| self.is_invariant(load)) {
            self.freeze(location);
        }
        let fits = |earlier: &Transfer| {
            earlier.fills_like(self.ir, load) && (self.ir[earlier.inst].is_atomic() || !self.ir[load.inst].is_atomic())
        };
        match self.still_valid(load).filter(fits) {
            Some(earlier) if earlier.covers(self.ir, load) => {
                if earlier.is_load {
                    merge_attachments(self.ir, earlier.inst, load.inst, false);
                }
                let source = if earlier.is_load { "loaded" } else { "stored" };
                self.cx.did(load.inst, || format!("replaced by the value that was last {source} there"));
                self.ir.replace(load.inst, earlier.value(self.ir));
            }
            _ => {
                self.transfers.insert(load.pointer, (load, self.era));
                self.unread_store = None;
            }
        }
    }

    pub(super) fn visit_store(&mut self, store: Transfer) {
        if self.still_valid(store).is_some_and(|load| load.inst == store.value(self.ir) && load.covers(self.ir, store))
        {
            self.cx.did(store.inst, || "removed, since it stores what was just loaded there");
            return self.ir.erase(store.inst);
        }
        self.era += 1;
        if let Some(earlier) = self.unread_store
            && earlier.pointer == store.pointer
            && !store.is_fixed
            && store.covers(self.ir, earlier)
        {
            self.cx.did(earlier.inst, || "removed, since it is overwritten before anything can read it");
            self.ir.erase(earlier.inst);
        }
        self.transfers.insert(store.pointer, (store, self.era));
        self.unread_store = (!store.is_fixed).then_some(store);
    }

    fn is_invariant(&self, transfer: Transfer) -> bool {
        self.ir[transfer.inst].op == Op::Load && self.ir.value_attachment(transfer.inst, "invariant.load").is_some()
    }

    /// The last access through the pointer of `later`, if the memory there cannot have changed since.
    fn still_valid(&self, later: Transfer) -> Option<Transfer> {
        let (earlier, era) = self.transfers.newest(&later.pointer)?;
        let frozen_since = || self.frozen.newest(&Location::of(self.ir, later.inst)?);
        let is_unchanged =
            era == self.era || self.is_invariant(later) || frozen_since().is_some_and(|since| since <= era);
        (is_unchanged && !later.is_fixed).then_some(earlier)
    }
}
