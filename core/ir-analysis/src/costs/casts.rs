//! The costs of casts.

use ir::{Op, TypeId, ValueId};

use super::{BASIC, Cost, Costs, EXPENSIVE, FREE};
use crate::legality::{Action, Extension, NodeOp, TypeAction, ValueType};

#[derive(Clone, Copy)]
struct Cast {
    op: Op,
    from: ValueType,
    to: ValueType,
    spaces: Option<(u32, u32)>,
    /// It is an instruction already.
    is_real: bool,
    is_of_load: bool,
}

impl Costs<'_> {
    /// Of a cast that is not made yet.
    pub fn cast(&self, op: Op, from: TypeId, to: TypeId) -> Cost {
        self.price(self.describe(op, from, to))
    }

    pub(super) fn cast_on(&self, op: Op, from: ValueType, to: ValueType) -> Cost {
        self.price(Cast { op, from, to, spaces: None, is_real: false, is_of_load: false })
    }

    pub(super) fn cast_instruction(&self, inst: ValueId) -> Cost {
        let (data, source) = (&self.ir[inst], self.ir[inst].operands[0]);
        let cast = self.describe(data.op, self.ir.value_type(source), data.ty);
        self.price(Cast { is_real: true, is_of_load: self.ir.op(source) == Some(Op::Load), ..cast })
    }

    fn describe(&self, op: Op, from: TypeId, to: TypeId) -> Cast {
        let spaces = self.ir.type_address_space(from).zip(self.ir.type_address_space(to));
        let [from, to] = [from, to].map(|ty| ValueType::of(self.ir, ty));
        Cast { op, from, to, spaces, is_real: false, is_of_load: false }
    }

    fn is_free(&self, cast: Cast) -> bool {
        let Cast { from, to, .. } = cast;
        let is_native = |bits: u64| self.ir.layout().native_widths().iter().any(|&width| u64::from(width) == bits);
        let (from_bits, to_bits) = (from.scalar_bits(), to.scalar_bits());
        let ((from_count, from_piece), (to_count, to_piece)) = (self.pieces(from), self.pieces(to));
        let is_scalar_int = |ty: ValueType| !ty.is_vector() && !ty.holds_floats();
        let keeps_registers =
            from_count == to_count && is_scalar_int(from) == is_scalar_int(to) && from_piece.bits() == to_piece.bits();
        let joins_load = |extension| {
            cast.is_of_load
                && from_count == to_count
                && self.legality.extending_load(extension, to, from) == Action::Legal
        };
        match cast.op {
            Op::IntToPtr => is_native(from_bits.into()) && from_bits <= to_bits,
            Op::PtrToInt => is_native(to_bits.into()) && to_bits >= from_bits,
            Op::PtrToAddr => is_native(to_bits.into()),
            Op::BitCast => keeps_registers,
            Op::Trunc => {
                is_native(to.bits()) || self.target.is_free_node_truncation(from_piece, to_piece) || keeps_registers
            }
            Op::ZExt => {
                self.target.is_free_node_zero_extension(from_piece, to_piece)
                    || cast.is_real && self.target.is_free_zero_extension(from_bits, to_bits)
                    || joins_load(Extension::Zero)
            }
            Op::SExt => joins_load(Extension::Sign),
            _ => cast.spaces.is_some_and(|(from, to)| self.target.is_free_space_cast(from, to)),
        }
    }

    fn price(&self, cast: Cast) -> Cost {
        if self.is_free(cast) {
            return FREE;
        }
        let Cast { op, from, to, .. } = cast;
        let ((from_count, from_piece), (count, piece)) = (self.pieces(from), self.pieces(to));
        let action = NodeOp::of(op).map_or(Action::Expand, |node| self.legality.outcome(node, piece));
        if from_count == count && matches!(action, Action::Legal | Action::Promote) {
            return count;
        }
        match (from.is_vector(), to.is_vector()) {
            (false, false) if action == Action::Expand => return EXPENSIVE,
            (false, false) => return BASIC,
            (true, true) => {}
            _ => return self.all_lanes(from) + self.all_lanes(to),
        }
        let is_piecewise = from_count == count && from_piece.bits() == piece.bits();
        let splits = [from, to].map(|ty| self.legality.type_action(ty) == TypeAction::Split);
        if is_piecewise && op == Op::SExt {
            2 * count
        } else if is_piecewise && (op == Op::ZExt || action != Action::Expand) {
            count
        } else if splits.contains(&true) && from.lane_count() % 2 == 0 && to.lane_count() % 2 == 0 {
            Cost::from(splits.contains(&false)) + 2 * self.price(Cast { from: from.halved(), to: to.halved(), ..cast })
        } else {
            let each = self.price(Cast { from: from.element(), to: to.element(), ..cast });
            2 * self.all_lanes(to) + Cost::from(to.lane_count()) * each
        }
    }
}
