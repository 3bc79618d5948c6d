//! Folds comparisons and selects.

use crate::{Constant, Flags, GlobalId, GlobalKind, Linkage, Module, Op, Predicate, TypeId, UnnamedAddr, ValueId};

impl Module {
    pub(super) fn fold_comparison(
        &mut self,
        predicate: Predicate,
        a: ValueId,
        b: ValueId,
        ty: TypeId,
    ) -> Option<ValueId> {
        let holds = match predicate {
            Predicate::FFalse => false,
            Predicate::FTrue => true,
            _ if self.is_poison(a) || self.is_poison(b) => return Some(self.poison(ty)),
            _ if self.is_undef(a) || self.is_undef(b) => match predicate {
                _ if predicate.is_float() => predicate.is_unordered(),
                _ if predicate.is_equality() || a == b => return Some(self.undef(ty)),
                _ => predicate.is_true_when_equal(),
            },
            Predicate::Uge | Predicate::Ult if self.is_zero(b) => predicate == Predicate::Uge,
            Predicate::Ule | Predicate::Ugt if self.is_zero(a) => predicate == Predicate::Ule,
            Predicate::Ne if self.value_type(a) == ty => return self.fold_plain(Op::Xor, ty, &[a, b]),
            Predicate::Eq if self.value_type(a) == ty => {
                let (kept, flipped) = if self.is_constant_expr(a) { (a, b) } else { (b, a) };
                let ones = self.all_ones(ty);
                let flipped = self.fold_plain(Op::Xor, ty, &[flipped, ones])?;
                return self.fold_plain(Op::Xor, ty, &[kept, flipped]);
            }
            _ if self.is_vector(ty) => {
                return self.fold_lanes(ty, [a, b], |ir, [a, b]| ir.fold_comparison(predicate, a, b, TypeId::I1));
            }
            _ => self.compare_scalars(predicate, a, b)?,
        };
        Some(self.int(ty, holds))
    }

    fn compare_scalars(&self, predicate: Predicate, a: ValueId, b: ValueId) -> Option<bool> {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(Constant::Int(a)), Some(Constant::Int(b))) => Some(predicate.holds_for_ints(a, b)),
            (Some(Constant::Float(a)), Some(Constant::Float(b))) => Some(predicate.holds_for_floats(*a, *b)),
            _ if predicate.is_float() => (a == b && matches!(predicate, Predicate::FOne | Predicate::FUeq))
                .then_some(predicate == Predicate::FUeq),
            _ if a == b => Some(predicate.is_true_when_equal()),
            _ => {
                self.address_relation(a, b).or_else(|| Some(self.address_relation(b, a)?.swapped()))?.implies(predicate)
            }
        }
    }

    /// What is sure to hold between two different constant pointers.
    fn address_relation(&self, a: ValueId, b: ValueId) -> Option<Predicate> {
        let is_there = |global: GlobalId| self[global].linkage != Linkage::ExternWeak;
        if let Some(gep) = self.operation(a).filter(|gep| gep.op == Op::GetElementPtr) {
            let is_inside =
                gep.flags.contains(Flags::INBOUNDS) && self.as_global(gep.operands[0]).is_some_and(is_there);
            return (is_inside && self.is_zero(b)).then_some(Predicate::Ugt);
        }
        let differ = match (self.as_global(a), self.as_global(b), self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b), ..) => self.has_own_address(a) && self.has_own_address(b),
            (Some(global), _, _, Some(Constant::Null)) => {
                let is_alias = matches!(self[global].kind, GlobalKind::Alias { .. });
                return (is_there(global) && !is_alias && self[global].address_space == 0).then_some(Predicate::Ugt);
            }
            (Some(_), _, _, Some(Constant::BlockAddress { .. })) => true,
            (_, _, Some(Constant::BlockAddress { .. }), Some(Constant::Null)) => true,
            (
                _,
                _,
                Some(Constant::BlockAddress { function: a, .. }),
                Some(Constant::BlockAddress { function: b, .. }),
            ) => a != b,
            _ => false,
        };
        differ.then_some(Predicate::Ne)
    }

    fn has_own_address(&self, global: GlobalId) -> bool {
        let global = &self[global];
        let takes_room = match global.kind {
            GlobalKind::Alias { .. } => false,
            GlobalKind::Variable(_) => self.size_in_bits(global.value_type) > 0,
            _ => true,
        };
        takes_room && !global.linkage.is_interposable() && global.unnamed_addr != Some(UnnamedAddr::Global)
    }

    pub(super) fn fold_select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Option<ValueId> {
        if self.is_zero(condition) || self.is_all_ones(condition) {
            return Some(if self.is_zero(condition) { no } else { yes });
        }
        let ty = self.value_type(yes);
        if let Some(Constant::Aggregate(_)) = self.as_constant(condition)
            && let Some(lanes) =
                self.fold_lanes(ty, [condition, yes, no], |ir, [lane, yes, no]| ir.fold_select(lane, yes, no))
        {
            return Some(lanes);
        }
        if self.is_poison(condition) {
            return Some(self.poison(ty));
        }
        if self.is_undef(condition) {
            return Some(if self.is_undef(yes) { yes } else { no });
        }
        if yes == no || self.is_poison(yes) || (self.is_undef(yes) && self.is_plain_constant(no)) {
            return Some(no);
        }
        (self.is_poison(no) || (self.is_undef(no) && self.is_plain_constant(yes))).then_some(yes)
    }

    /// A scalar or vector that surely holds no poison.
    fn is_plain_constant(&self, value: ValueId) -> bool {
        let is_plain = |&part: &ValueId| !self.is_poison(part) && !self.is_constant_expr(part);
        let parts = self.as_constant(value).map_or(&[][..], Constant::operands);
        !self.is_aggregate(self.value_type(value)) && is_plain(&value) && parts.iter().all(is_plain)
    }
}
