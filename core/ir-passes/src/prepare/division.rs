//! Divides in a narrow type when the operands fit it, which is tested at run time unless it is known.

use ir_analysis::values::Scope;

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;

/// How many phis are searched for the sources of an operand.
const MAX_PHIS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Short,
    Unknown,
    /// Long, or probably so, as a hash is.
    Long,
}

/// A quotient and a remainder.
type Results = [ValueId; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Division {
    is_signed: bool,
    dividend: ValueId,
    divisor: ValueId,
}

impl Division {
    fn whole(self, b: &mut Builder) -> Results {
        let ops = if self.is_signed { [Op::SDiv, Op::SRem] } else { [Op::UDiv, Op::URem] };
        ops.map(|op| b.binary(op, self.dividend, self.divisor))
    }

    /// The operands are cut already. They have no sign, since their high bits were clear.
    fn short(self, b: &mut Builder, dividend: ValueId, divisor: ValueId) -> Results {
        let long = b.value_type(self.dividend);
        Division { is_signed: false, dividend, divisor }.whole(b).map(|result| b.zext(result, long))
    }
}

impl Site<'_> {
    pub(super) fn shorten_divisions(&mut self) -> bool {
        let Some((long_bits, short_bits)) = self.hooks.division_shortcut() else { return false };
        if self.is_optimised_for_size {
            return false;
        }
        let (long, short) = (self.ir.int_type(long_bits), self.ir.int_type(short_bits));
        let mut has_changed = false;
        for block in self.ir.blocks(self.function).to_vec() {
            // A quotient and a remainder of the same operands share one test.
            let mut made: OrderedMap<Division, Results> = OrderedMap::default();
            for inst in self.ir.insts(block).collect::<Vec<_>>() {
                let (op, operands) = (self.ir[inst].op, &self.ir[inst].operands);
                if !op.is_division() || self.ir[inst].ty != long || !self.ir.is_used(inst) {
                    continue;
                }
                let is_signed = matches!(op, Op::SDiv | Op::SRem);
                let division = Division { is_signed, dividend: operands[0], divisor: operands[1] };
                let Some(results) = made.get(&division).copied().or_else(|| self.shorten(inst, division, short)) else {
                    continue;
                };
                made.insert(division, results);
                self.ir.replace(inst, results[usize::from(matches!(op, Op::URem | Op::SRem))]);
                has_changed = true;
            }
            for result in made.into_values().flatten() {
                erase_if_dead(self.ir, result);
            }
        }
        has_changed
    }

    fn size_of(&self, value: ValueId, short_bits: u32, seen: &mut FxHashSet<ValueId>) -> Size {
        let ir = &*self.ir;
        let known = Scope::new(self.cx).on(ir).known_bits(value);
        if known.max_active_bits() <= short_bits {
            return Size::Short;
        }
        let is_long = known.bits() - known.max_leading_zeros() > short_bits
            || ir.instruction(value).is_some_and(|inst| match inst.op {
                Op::Xor => true,
                Op::Mul => cast_constant(ir, inst.operands[1]).is_some_and(|it| it.signed_bits() > short_bits),
                Op::Phi if seen.len() >= MAX_PHIS => false,
                Op::Phi => {
                    !seen.insert(value)
                        || inst
                            .operands
                            .iter()
                            .all(|&it| self.size_of(it, short_bits, seen) == Size::Long || ir.is_undef(it))
                }
                _ => false,
            });
        if is_long { Size::Long } else { Size::Unknown }
    }

    fn shorten(&mut self, inst: ValueId, division: Division, short: TypeId) -> Option<Results> {
        let (Division { dividend, divisor, .. }, bits) = (division, self.ir.scalar_bits(short));
        let sizes = [dividend, divisor].map(|value| self.size_of(value, bits, &mut FxHashSet::default()));
        if sizes == [Size::Short; 2] {
            self.cx.did(inst, || format!("done in {bits} bits, which hold both operands"));
            let b = &mut Builder::before(self.ir, inst);
            let (dividend, divisor) = (b.trunc(dividend, short), b.trunc(divisor, short));
            return Some(division.short(b, dividend, divisor));
        }
        if sizes.contains(&Size::Long) {
            self.cx.declined(inst, || format!("no shortcut: an operand is unlikely to fit {bits} bits"));
            return None;
        }
        let is_local = self.ir.block_of(divisor).is_none_or(|block| block == self.ir[inst].parent);
        if is_local && cast_constant(self.ir, divisor).is_some() {
            return None;
        }
        self.cx.did(inst, || format!("given a shortcut for operands that fit {bits} bits"));
        Some(branch_on_size(self.ir, inst, division, short, sizes))
    }
}

/// An integer, or one behind a `bitcast`, as constant hoisting leaves it.
fn cast_constant(ir: &Module, value: ValueId) -> Option<&Int> {
    ir.as_int(ir.as_op(value, Op::BitCast).map_or(value, |[source]| source))
}

fn branch_on_size(ir: &mut Module, inst: ValueId, division: Division, short: TypeId, sizes: [Size; 2]) -> Results {
    let Division { dividend, divisor, .. } = division;
    let (head, long) = (ir[inst].parent, ir[inst].ty);
    let (function, tail) = (ir[head].function, ir.split_block(inst, ""));
    ir.erase(ir.end(head));
    let b = &mut Builder::before(ir, inst);

    let fast = b.new_block(function, "", Some(tail));
    b.go_to_end(fast);
    let (short_divisor, short_dividend) = (b.trunc(divisor, short), b.trunc(dividend, short));
    let fast_results = division.short(b, short_dividend, short_divisor);
    b.jump(tail);

    // With a short dividend, a long divisor is the greater, and the results need no division.
    let needs_slow_block = division.is_signed || sizes[0] != Size::Short;
    let (slow, slow_results) = if needs_slow_block {
        let slow = b.new_block(function, "", Some(tail));
        b.go_to_end(slow);
        let results = division.whole(b);
        b.jump(tail);
        (slow, results)
    } else {
        (head, [b.zero(long), dividend])
    };

    b.pos = Pos::Ahead(inst);
    let results = [0, 1].map(|which| {
        let phi = b.phi(long, 2);
        b.add_incoming(phi, fast_results[which], fast);
        b.add_incoming(phi, slow_results[which], slow);
        phi
    });

    b.go_to_end(head);
    if needs_slow_block {
        let doubtful = match sizes {
            [Size::Short, _] => divisor,
            [_, Size::Short] => dividend,
            _ => b.or(dividend, divisor),
        };
        let mask = Int::high_ones(b.scalar_bits(long), b.scalar_bits(long) - b.scalar_bits(short));
        let high = b.and(doubtful, mask);
        let fits = b.compare(Predicate::Eq, high, 0);
        b.fork(fits, fast, slow);
    } else {
        let fits = b.compare(Predicate::Uge, dividend, divisor);
        b.fork(fits, fast, tail);
    }
    results
}
