//! Brings an extension or a mask to the load that can do it for nothing.

use ir_analysis::legality::{Action, Extension, ValueType};

use super::Site;
use crate::prelude::*;

/// What the users of a load, directly or through phis, read of it.
struct Demand {
    bits: Int,
    /// The `and`s with constants.
    masks: Vec<ValueId>,
    /// The shifts and truncations, which drop high bits.
    cuts: Vec<ValueId>,
}

fn demand_on(ir: &Module, load: ValueId) -> Option<Demand> {
    let width = ir.int_bits(ir[load].ty)?;
    let mut demand = Demand { bits: Int::zero(width), masks: Vec::new(), cuts: Vec::new() };
    let (mut pending, mut seen): (Vec<ValueId>, _) = (ir.users(load).collect(), FxHashSet::default());
    while let Some(user) = pending.pop() {
        if !seen.insert(user) {
            continue;
        }
        let constant = || ir.as_int(ir[user].operands[1]);
        let (read, list) = match ir[user].op {
            Op::Phi => {
                pending.extend(ir.users(user));
                continue;
            }
            Op::And => (constant()?.clone(), &mut demand.masks),
            Op::Shl => (Int::low_ones(width, width - constant()?.limited(width - 1)), &mut demand.cuts),
            Op::Trunc => (Int::low_ones(width, ir.scalar_bits(ir[user].ty)), &mut demand.cuts),
            _ => return None,
        };
        list.push(user);
        demand.bits = &demand.bits | &read;
    }
    Some(demand)
}

impl Site<'_> {
    pub(super) fn extend_at_load(&mut self, extension: ValueId) -> bool {
        let (ir, load) = (&*self.ir, self.ir[extension].operands[0]);
        if ir.op(load) != Some(Op::Load) || ir[load].parent == ir[extension].parent {
            return false;
        }
        let (wide, narrow) = (self.value_type(extension), self.value_type(load));
        let suits_other_users = ir.has_one_use(load)
            || self.legality.is_legal(wide) && !self.legality.is_legal(narrow)
            || self.target.is_free_truncation(wide.scalar_bits(), narrow.scalar_bits());
        let kind = if ir[extension].op == Op::ZExt { Extension::Zero } else { Extension::Sign };
        if !suits_other_users || self.legality.extending_load(kind, wide, narrow) != Action::Legal {
            return false;
        }
        self.cx.did(extension, || "moved to its load, which can extend");
        self.ir.place_after(extension, load);
        true
    }

    /// If only a low part of a load is read, one mask right after it lets the selector load just that part.
    pub(super) fn mask_load(&mut self, load: ValueId) -> bool {
        let ir = &*self.ir;
        if !ir[load].is_simple() || ir.only_use(load).is_some_and(|at| self.settled.contains(&at.user)) {
            return false;
        }
        let Some(Demand { bits, mut masks, cuts }) = demand_on(ir, load) else { return false };
        masks.retain(|&mask| ir.as_int(ir[mask].operands[1]) == Some(&bits));
        let part = bits.active_bits();
        let is_narrow_load = bits.is_mask()
            && (8..bits.bits()).contains(&part)
            && part.is_power_of_two()
            && self.legality.extending_load(Extension::Zero, self.value_type(load), ValueType::int(part))
                == Action::Legal;
        let Some(next) = ir.next(load) else { return false };
        if masks.is_empty() || !is_narrow_load {
            return false;
        }
        masks.retain(|&mask| ir[mask].operands[0] == load);

        let masked = Builder::before(self.ir, next).and(load, bits);
        self.cx.did(masked, || format!("placed at the load, of which only {part} bits are read"));
        self.settled.insert(masked);
        self.ir.replace_uses(load, masked);
        self.ir.set_operand(masked, 0, load);
        for mask in masks {
            if self.next == Some(mask) {
                self.next = self.ir.next(mask);
            }
            self.ir.replace(mask, masked);
        }
        for cut in cuts {
            self.ir.flags_mut(cut).remove(Flags::NSW);
        }
        true
    }
}
