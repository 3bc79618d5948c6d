//! Casts, addresses, and comparisons of pointers.

use ir::{UnnamedAddr, Visibility};
use ir_analysis::fits;
use ir_analysis::values::{Comparison, Shapes};

use super::{Poisoned, Simplifier, Undefined, constants};
use crate::prelude::*;

/// How many values llc follows through selects and phis in search of a pointer's one object.
const MAX_SOURCES: usize = 7;

impl Simplifier<'_> {
    pub(super) fn cast(&mut self, op: Op, source: ValueId, to: TypeId) -> Option<ValueId> {
        let from = self.value_type(source);
        if self.is_constant(source) {
            return constants::fold(self.ir, &Draft::new(op, to, &[source]));
        }
        if let Some(first) =
            self.instruction(source).filter(|it| it.op.is_cast() && self.value_type(it.operands[0]) == to)
            && self.merged_cast([first.op, op], [to, from, to], true) == Some(Op::BitCast)
        {
            return Some(first.operands[0]);
        }
        if op == Op::BitCast && from == to {
            return Some(source);
        }
        let it = fits!(self, [source], "getelementptr(P, sub(X, ptrtoint/ptrtoaddr(P)))")?;
        let adds_bytes = self[source].source_type() == Some(TypeId::I8) && matches!(op, Op::PtrToInt | Op::PtrToAddr);
        (adds_bytes && self.value_type(it['X']) == to && self.index_type(from) == to).then_some(it['X'])
    }

    pub(super) fn address(&mut self, gep: &Draft) -> Option<ValueId> {
        let (ty, (&base, indices)) = (gep.ty, gep.operands.split_first()?);
        let (source, keeps_type) = (gep.source_type()?, self.value_type(base) == ty);
        let are_zero = |ir: &Module, indices: &[ValueId]| indices.iter().all(|&index| ir.all_ints(index, Int::is_zero));
        rules! { self, ty, it in [[base]];
            "_" if keeps_type && are_zero(self, indices) => base,
            "_" if gep.operands.iter().any(|&operand| self.is_poison(operand)) => Poisoned,
            "_" if self.is_free(base) => Undefined,
            "_" if keeps_type && indices.len() == 1 && self.alloc_size(source) == 0 => base,
        }
        let (bits, (&last, leading)) = (self.index_bits(self.lane_type(base)), indices.split_last()?);
        if leading.is_empty() && self.width(last) >= bits {
            attempt!(self.other_end(base, last, self.alloc_size(source)).filter(|&end| self.value_type(end) == ty));
        }
        // Subtracting a pointer's own object from it leaves the offset.
        if let Some(it) = fits!(self, [last], "N=neg(ptrtoint(P)) | not(ptrtoint(P))")
            .filter(|_| self.width(last) == bits && self.is_ptr(ty))
        {
            let operation =
                ir::Operation { op: gep.op, flags: gep.flags, operands: &gep.operands, source: Some(source) };
            let counts_bytes = matches!(self.gep_steps(operation).last(), Some(ir::GepStep::Scaled { stride: 1, .. }));
            let (object, offset) = self.without_offsets(base, true);
            let offset = offset - i64::from(it.get('N').is_none());
            if counts_bytes && are_zero(self, leading) && object == it['P'] && !offset.is_zero() {
                let offset = self.scalar_int(offset);
                return Some(self.constant_cast(Op::IntToPtr, offset, ty));
            }
        }
        constants::fold(self.ir, gep)
    }

    /// The pointer whose distance from `base`, in elements of `size` bytes, is `index`.
    fn other_end(&self, base: ValueId, index: ValueId, size: u64) -> Option<ValueId> {
        let it = fits!(self, [index], "ashr/sdiv(D, #C) | D")?;
        let unit = match it.get('C').map(|_| it.int(self, 'C')) {
            Some(amount) if self.op(index) == Some(Op::AShr) => 1u64.checked_shl(amount.limited(u64::BITS))?,
            Some(divisor) => divisor.to_u64()?,
            None => 1,
        };
        let end = fits!(self, [base, it['D']], "B, sub(ptrtoint/ptrtoaddr(P), ptrtoint/ptrtoaddr(B))")?['P'];
        (unit == size && self.underlying_object(end) == self.underlying_object(base)).then_some(end)
    }

    pub(super) fn compare_pointers(&self, Comparison { predicate, left, right, .. }: Comparison) -> Option<bool> {
        if !self.is_ptr(self.value_type(left)) || predicate.is_signed() {
            return None;
        }
        let [(a, first), (b, second)] = [left, right].map(|side| self.without_offsets(side, !predicate.is_equality()));
        if a == b {
            return Some(predicate.signed().holds_for_ints(&first, &second));
        }
        let outcome = Predicate::Ne.implies(predicate)?;
        let is_by_value = |it| self.as_param(it).is_some_and(|param| param.attrs.has("byval"));
        if self.op(a) == Some(Op::Alloca) || is_by_value(a) || is_by_value(b) {
            let distance = first - second;
            if let (Some(a_size), Some(b_size)) = (self.object_size(a), self.object_size(b))
                && distance.abs().to_u64() < Some(if distance.is_negative() { b_size } else { a_size })
            {
                return Some(outcome);
            }
        }
        let is_fresh = |&object: &ValueId| self.result_has(object, "noalias");
        let is_never_allocated = |&object: &ValueId| match self.as_global(object).map(|it| &self[it]) {
            Some(global) => {
                let is_private = global.linkage.is_local() || global.visibility != Visibility::Default;
                (is_private || global.unnamed_addr == Some(UnnamedAddr::Global)) && global.thread_local.is_none()
            }
            None => self.is_static_alloca(object) || is_by_value(object),
        };
        let (ours, theirs) = (self.possible_objects(a), self.possible_objects(b));
        let are_apart =
            |heap: &[ValueId], other: &[ValueId]| heap.iter().all(is_fresh) && other.iter().all(is_never_allocated);
        (are_apart(&ours, &theirs) || are_apart(&theirs, &ours)).then_some(outcome)
    }

    /// The bytes of an `alloca`, a variable or a copied argument, if it has any.
    fn object_size(&self, object: ValueId) -> Option<u64> {
        let size = if let Some([count]) = self.as_op(object, Op::Alloca) {
            self.alloc_size(self[object].allocated_type()?).checked_mul(self.as_uint(count)?)?
        } else if let Some(param) = self.as_param(object) {
            self.alloc_size(param.attrs.ty("byval")?)
        } else {
            let global = &self[self.as_global(object)?];
            global
                .as_variable()
                .filter(|_| global.linkage != ir::Linkage::ExternWeak && self.is_sized(global.value_type))?;
            self.alloc_size(global.value_type)
        };
        (size > 0).then_some(size)
    }

    pub(super) fn sole_object(&self, pointer: ValueId) -> ValueId {
        match self.pointer_sources(pointer) {
            (..=MAX_SOURCES, objects) if objects.len() == 1 => objects[0],
            _ => self.underlying_object(pointer),
        }
    }
}
