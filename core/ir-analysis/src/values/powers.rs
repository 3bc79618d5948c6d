//! Whether a value has just one bit set.

use ir::{Flags, Op, Predicate, ValueId, intrinsic};

use super::{Query, Shapes, extremum_order};
use crate::fits;

impl Query<'_> {
    pub fn is_power_of_two(self, value: ValueId, or_zero: bool) -> bool {
        self.placed_for(value).in_all_lanes().is_power(value, or_zero)
    }

    fn is_power(self, value: ValueId, or_zero: bool) -> bool {
        let ir = self.ir;
        if ir.is_constant(value) {
            return ir.all_ints(value, |it| it.is_power_of_two() || (or_zero && it.is_zero()));
        }
        let counts_one = |(_, condition)| {
            let Some(it) = fits!(ir, [condition, value], "icmp(@ctpop(X), #C), X") else { return false };
            match (ir[condition].predicate(), it.int(ir, 'C').limited(3)) {
                (Some(Predicate::Eq), 1) => true,
                (Some(Predicate::Ult), 2) => or_zero,
                _ => false,
            }
        };
        (or_zero && ir.width(value) == 1)
            || self.assumed_about(value).any(counts_one)
            || fits!(ir, [value], "shl(1, _) | lshr(min, _)").is_some()
            || (!self.is_exhausted() && self.deeper().makes_power(value, or_zero))
    }

    fn makes_power(self, value: ValueId, or_zero: bool) -> bool {
        let (ir, Some(inst)) = (self.ir, self.ir.instruction(value)) else { return false };
        let is_power = |operand| self.is_power(operand, or_zero);
        let keeps_bit = or_zero || inst.flags.intersects(Flags::NO_WRAP | Flags::EXACT);
        match (inst.op, &inst.operands[..]) {
            (Op::ZExt, &[source]) => is_power(source),
            (Op::Trunc, &[source]) => or_zero && is_power(source),
            (Op::Shl | Op::LShr, &[a, _]) => keeps_bit && is_power(a),
            (Op::UDiv, &[a, _]) => inst.flags.contains(Flags::EXACT) && is_power(a),
            (Op::Mul, &[a, b]) => is_power(b) && is_power(a) && (or_zero || self.is_non_zero(value)),
            (Op::And, &[a, b]) => {
                (or_zero && (is_power(b) || is_power(a)))
                    || (fits!(ir, [value], "and[X, neg(X)]").is_some() && (or_zero || self.is_non_zero(a)))
            }
            (Op::Add, &[a, b]) if keeps_bit => {
                let share_one_bit = || {
                    let (a, b) = (self.bits(a), self.bits(b));
                    a.either(&b).max_ones() == 1 && (or_zero || a.is_non_zero() || b.is_non_zero())
                };
                fits!(ir, [value], "add[X, and[X, _]]").is_some_and(|it| is_power(it['X']))
                    || share_one_bit()
                    || ((or_zero || inst.flags.contains(Flags::NUW)) && fits!(ir, [a, b], "lshr(-1, _), 1").is_some())
            }
            (Op::Select, &[_, yes, no]) => is_power(yes) && is_power(no),
            (Op::Phi, _) => {
                let is_incoming_power =
                    |(it, from)| it == value || self.on_last_step().at_end_of(from).is_power(it, or_zero);
                self.stays_power(value, or_zero) || inst.incoming().all(is_incoming_power)
            }
            (Op::Call, &[a, b, ..]) => match ir.intrinsic(value) {
                Some(intrinsic::BITREVERSE | intrinsic::BSWAP) => is_power(a),
                Some(intrinsic::FSHL | intrinsic::FSHR) => a == b && is_power(a),
                id => id.and_then(extremum_order).is_some() && is_power(b) && is_power(a),
            },
            _ => false,
        }
    }

    fn stays_power(self, phi: ValueId, or_zero: bool) -> bool {
        let (ir, Some(cycle)) = (self.ir, self.ir.recurrence(phi)) else { return false };
        let next = &ir[cycle.next];
        let in_loop = self.at_end_of(next.parent);
        let starts_positive = ir.all_ints(cycle.start, |it| it.is_power_of_two() && !it.is_negative());
        let step_fits = match next.op {
            Op::Mul => in_loop.is_power(cycle.step, or_zero),
            _ if next.operands[1] != cycle.step => false,
            Op::SDiv | Op::AShr if !starts_positive => false,
            Op::SDiv | Op::UDiv => in_loop.is_power(cycle.step, false),
            op => op.is_shift(),
        };
        step_fits
            && (or_zero || next.flags.intersects(Flags::NO_WRAP | Flags::EXACT))
            && self.at_end_of(cycle.entry).is_power(cycle.start, or_zero)
    }
}
