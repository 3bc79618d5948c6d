//! Computes an address again in the block of its access, as far as the access can do the work itself.

mod matching;
mod merging;
mod pressure;
mod trial;
mod widening;

use ir_analysis::costs::AddressMode;
use matching::Matcher;
use merging::Sources;
pub(super) use merging::{MERGES_BASES, MERGES_INDICES, MERGES_OFFSETS, NEW_PHIS, NEW_SELECTS, NO_MERGING};
pub(super) use pressure::MAX_USERS;
use trial::Trial;
pub(super) use widening::Widened;

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;

/// `base + scale * index + offset`. A global counts as a base, since no AMDGPU access names one.
#[derive(Clone, Copy)]
struct Address {
    base: Option<ValueId>,
    index: Option<ValueId>,
    scale: i64,
    offset: i64,
    is_in_bounds: bool,
}

impl Address {
    const EMPTY: Address = Address { base: None, index: None, scale: 0, offset: 0, is_in_bounds: true };

    fn mode(self) -> AddressMode {
        AddressMode { has_global: false, has_base: self.base.is_some(), scale: self.scale, offset: self.offset }
    }

    fn registers(self) -> impl Iterator<Item = ValueId> {
        self.base.into_iter().chain(self.index)
    }
}

/// An instruction's use of an address.
#[derive(Clone, Copy)]
struct Reference {
    inst: ValueId,
    accessed: TypeId,
    space: u32,
}

impl Site<'_> {
    pub(super) fn local_address(&self, pointer: ValueId) -> Option<ValueId> {
        self.local_addresses.get(&pointer).copied().filter(|&local| !self.ir.is_erased(local))
    }

    pub(super) fn sink_address(&mut self, inst: ValueId, pointer: ValueId, accessed: TypeId) -> bool {
        self.sink_address_in(self.ir.address_space(pointer).unwrap_or(0), inst, pointer, accessed)
    }

    pub(super) fn sink_address_in(&mut self, space: u32, inst: ValueId, pointer: ValueId, accessed: TypeId) -> bool {
        let (reference, mut trial) = (Reference { inst, accessed, space }, Trial::default());
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        let (mut sources, mut folded) = (Sources::default(), Vec::new());
        let mut is_chosen = false;
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            if let Some(choices) = merging::choices(self.ir, value) {
                // The first choice of a select is matched first, and the last of a phi.
                let start = pending.len();
                pending.extend(choices);
                if self.ir[value].op == Op::Select {
                    pending[start..].reverse();
                }
                is_chosen = true;
                continue;
            }
            let mut matcher = Matcher::new(self, &mut trial, reference);
            matcher.take(value, 0);
            folded = matcher.folded;
            if !sources.add(value, matcher.address, self.ir) {
                break;
            }
        }
        let Some((address, merged)) = sources.merge(self, pointer) else {
            trial.undo_to(self.ir, 0);
            return false;
        };
        let has_widened = trial.keep(self.ir);
        let is_foreign = is_chosen || folded.iter().any(|&part| self.ir.block_of(part) != self.ir.block_of(inst));
        let has_sunk = is_foreign && self.use_local_address(inst, pointer, address);
        if let Some(merged) = merged
            && self.ir.instruction(merged).is_some()
            && !self.ir.is_used(merged)
        {
            self.ir.erase(merged);
        }
        has_widened || has_sunk
    }

    fn use_local_address(&mut self, inst: ValueId, pointer: ValueId, address: Address) -> bool {
        let Some(local) = self.local_address(pointer).or_else(|| self.build_address(inst, pointer, address)) else {
            return false;
        };
        self.cx.did(inst, || "its address is computed again in this block, where the access can take it apart");
        self.ir.replace_operand(inst, pointer, local);
        self.local_addresses.insert(pointer, local);
        erase_if_dead(self.ir, pointer);
        true
    }

    /// Writes `address` before the first user of `pointer` in the block of `inst`.
    fn build_address(&mut self, inst: ValueId, pointer: ValueId, address: Address) -> Option<ValueId> {
        let ir = &*self.ir;
        let (block, ty) = (ir[inst].parent, ir.value_type(pointer));
        let neighbours = ir.users(pointer).filter(|&user| ir.block_of(user) == Some(block) && ir[user].op != Op::Phi);
        let first = neighbours.fold(inst, |first, user| if ir.comes_before(user, first) { user } else { first });
        let is_ready = |value| !ir.is_erased(value) && self.shape().dominators.value_dominates(ir, value, first);
        if !address.registers().all(is_ready) {
            return None;
        }
        let space = ir.type_address_space(ty)?;
        let (bits, is_integral) = (ir.layout().pointer_bits(space), !ir.layout().is_non_integral(space));

        // One term must be the pointer that the others are added to.
        let scaled = address.index.filter(|_| address.scale != 0).map(|index| (index, address.scale));
        let terms = address.base.map(|base| (base, 1)).into_iter().chain(scaled);
        let (pointers, mut numbers): (Vec<_>, Vec<_>) = terms.partition(|term| ir.is_ptr(ir.value_type(term.0)));
        if scaled.is_some_and(|(index, _)| ir.int_bits(ir.value_type(index)).is_some_and(|width| width < bits)) {
            return None;
        }
        let int = self.ir.int_type(bits);
        let b = &mut Builder::before(self.ir, first);
        b.origin = b.instruction(pointer).map(|_| pointer);
        let mut result = match (&pointers[..], &numbers[..]) {
            (&[(root, 1)], _) => root,
            ([], [(_, 1), ..]) if is_integral => b.named("sunkaddr").inttoptr(numbers.remove(0).0, ty),
            ([], []) if address.offset == 0 => return Some(b.zero(ty)),
            _ => return None,
        };

        let mut steps = Vec::new();
        if let Some(&(number, scale)) = numbers.first() {
            let number = b.named("sunkaddr").sext_or_trunc(number, int);
            steps.push(if scale == 1 { number } else { b.named("sunkaddr").mul(number, scale) });
        }
        if address.offset != 0 {
            steps.push(b.int(int, address.offset));
        }
        if steps.is_empty() && b.block_of(result).is_some_and(|home| home != block) {
            return None;
        }
        if steps.is_empty() && is_integral && b.value_type(result) != ty {
            let number = b.named("sunkaddr").ptrtoint(result, int);
            return Some(b.named("sunkaddr").inttoptr(number, ty));
        }
        result = b.addrspacecast(result, ty);
        let flags = if address.is_in_bounds { Flags::IN_BOUNDS } else { Flags::empty() };
        for step in steps {
            result = b.named("sunkaddr").flagged(flags).ptr_add(result, step);
        }
        Some(result)
    }
}
