//! What is known of an IR integer from how it is computed: some of its bits, its bounds, and that it is not zero or not
//! equal to another. Conditions of branches and assumptions do not count, and integers above 64 bits are unknown.

use mir::ir::{Attrs, Flags, Instruction, Module, Op, ValueId, sign_extend};

use super::linear::unsigned;

const MAX_DEPTH: u32 = 6;

/// Signed and inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub least: i128,
    pub most: i128,
}

impl Bounds {
    pub fn of_width(bits: u32) -> Bounds {
        let most = i128::MAX >> (128 - bits.clamp(1, 128));
        Bounds { least: -most - 1, most }
    }

    pub fn contains(self, value: i128) -> bool {
        (self.least..=self.most).contains(&value)
    }
}

/// The bits that are known to be 0 and to be 1.
#[derive(Clone, Copy, Default)]
struct Bits {
    zeros: u64,
    ones: u64,
}

fn low_bits(count: u32) -> u64 {
    unsigned(-1, count.min(64)) as u64
}

impl Bits {
    /// Of a number from `least` to `most`, unsigned.
    fn between(least: u64, most: u64) -> Bits {
        let shared = !low_bits(64 - (least ^ most).leading_zeros());
        Bits { zeros: !least & shared, ones: least & shared }
    }

    fn common(self, other: Bits) -> Bits {
        Bits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn inverted(self) -> Bits {
        Bits { zeros: self.ones, ones: self.zeros }
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Bits {
        Bits { zeros: change(self.zeros), ones: change(self.ones) }
    }

    /// A bit of a sum is known where those of both operands are, and the least and greatest sums carry alike.
    fn sum(self, other: Bits, carry: u64) -> Bits {
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(greatest ^ least);
        Bits { zeros: !least & known, ones: least & known }
    }
}

fn width(ir: &Module, value: ValueId) -> Option<u32> {
    ir.int_bits(ir.value_type(value)).filter(|&bits| bits <= 64)
}

/// What `!range` or a `range` attribute promises.
fn stated_bounds(ir: &Module, value: ValueId, bits: u32) -> Option<Bounds> {
    let of_attrs = |attrs: &Attrs| attrs.range().map(|range| (range.lower, range.upper));
    let in_metadata =
        ir.value_attachment(value, "range").and_then(|node| ir.md_ranges(node).reduce(|first, last| (first.0, last.1)));
    let attrs = [
        ir.as_param(value).map(|param| &param.attrs),
        ir.instruction(value).and_then(|inst| Some(&inst.as_call()?.result_attrs)),
        ir.callee(value).and_then(|callee| Some(&ir.function(callee)?.result_attrs)),
    ];
    let ranges = in_metadata.into_iter().chain(attrs.into_iter().flatten().filter_map(of_attrs));
    let all = ranges
        .map(|(least, end)| Bounds { least: sign_extend(least, bits), most: sign_extend(end.wrapping_sub(1), bits) });
    all.filter(|bounds| bounds.least <= bounds.most)
        .reduce(|a, b| Bounds { least: a.least.max(b.least), most: a.most.min(b.most) })
}

fn intrinsic(ir: &Module, value: ValueId) -> &str {
    let name = ir.callee(value).and_then(|callee| ir.global(callee).name().strip_prefix("llvm."));
    name.and_then(|name| name.split('.').next()).unwrap_or_default()
}

/// The bits above the value's width count as zeros.
fn known_bits(ir: &Module, value: ValueId, depth: u32) -> Bits {
    let Some(bits) = width(ir, value) else { return Bits::default() };
    let mask = low_bits(bits);
    let stated =
        ir.as_signed(value).map(|least| Bounds { least, most: least }).or_else(|| stated_bounds(ir, value, bits));
    let stated = stated.map_or(Bits::default(), |bounds| Bits::between(bounds.least as u64, bounds.most as u64));
    let computed = ir
        .instruction(value)
        .filter(|_| depth < MAX_DEPTH)
        .map_or(Bits::default(), |inst| computed_bits(ir, value, inst, bits, depth));
    Bits { zeros: stated.zeros | computed.zeros | !mask, ones: (stated.ones | computed.ones) & mask }
}

fn computed_bits(ir: &Module, value: ValueId, inst: &Instruction, bits: u32, depth: u32) -> Bits {
    let operand =
        |index: usize| inst.operands.get(index).map_or(Bits::default(), |&operand| known_bits(ir, operand, depth + 1));
    let constant = inst.operands.get(1).and_then(|&right| ir.as_uint(right));
    let amount = constant.filter(|&amount| amount < bits.into()).map(|amount| amount as u32);
    let extended = |from: u32| move |known: u64| sign_extend(known.into(), from) as u64;
    let at_most = |most: u64| Bits::between(0, most);
    let sign = 1 << (bits - 1);
    match (inst.op, amount) {
        (Op::Trunc, _) => operand(0),
        (Op::ZExt, _) => {
            let sign = width(ir, inst.operands[0])
                .filter(|_| inst.flags.contains(Flags::NNEG))
                .map_or(0, |from| 1 << (from - 1));
            Bits { zeros: operand(0).zeros | sign, ..operand(0) }
        }
        (Op::SExt, _) => operand(0).map(extended(width(ir, inst.operands[0]).unwrap_or(64))),
        (Op::Shl, Some(amount)) => {
            let known = operand(0);
            let keeps_sign = if inst.flags.contains(Flags::NSW) { known.zeros & sign } else { 0 };
            Bits { zeros: known.zeros << amount | low_bits(amount) | keeps_sign, ones: known.ones << amount }
        }
        (Op::Shl, None) => Bits { zeros: low_bits(operand(0).zeros.trailing_ones()), ones: 0 },
        (Op::LShr, Some(amount)) => {
            let known = operand(0);
            Bits { zeros: !(!known.zeros >> amount), ones: known.ones >> amount }
        }
        (Op::AShr, Some(amount)) => operand(0).map(|known| (extended(bits)(known) as i64 >> amount) as u64),
        (Op::LShr | Op::UDiv, _) => {
            at_most(!operand(0).zeros / constant.filter(|_| inst.op == Op::UDiv).unwrap_or(1).max(1))
        }
        (Op::URem, _) => at_most((!operand(0).zeros).min((!operand(1).zeros).saturating_sub(1))),
        (Op::Select, _) => operand(1).common(operand(2)),
        (Op::Phi, _) if let Some(known) = counter_bits(ir, value, inst, sign, depth) => known,
        // Looking one step into each input keeps the cost of a web of phis in bounds.
        (Op::Phi, _) if depth < MAX_DEPTH - 1 => {
            let inputs = inst.operands.iter().filter(|&&input| input != value);
            inputs.map(|&input| known_bits(ir, input, MAX_DEPTH - 1)).reduce(Bits::common).unwrap_or_default()
        }
        (Op::Call, _) => match intrinsic(ir, value) {
            "umin" => at_most((!operand(0).zeros).min(!operand(1).zeros)),
            "umax" | "smin" | "smax" => operand(0).common(operand(1)),
            "ctpop" | "ctlz" | "cttz" => at_most(bits.into()),
            _ => Bits::default(),
        },
        (Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul, _) => {
            let (a, b) = (operand(0), operand(1));
            let keeps_sign =
                if inst.flags.contains(Flags::NSW) && inst.op != Op::Sub { a.zeros & b.zeros & sign } else { 0 };
            let result = match inst.op {
                Op::And => Bits { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
                Op::Or => Bits { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
                Op::Xor => {
                    Bits { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros }
                }
                Op::Add => a.sum(b, 0),
                Op::Sub => a.sum(b.inverted(), 1),
                _ => {
                    let high = (!a.zeros)
                        .checked_mul(!b.zeros)
                        .filter(|&most| most <= low_bits(bits))
                        .map_or(0, |most| at_most(most).zeros);
                    Bits { zeros: high | low_bits(a.zeros.trailing_ones() + b.zeros.trailing_ones()), ones: 0 }
                }
            };
            Bits { zeros: result.zeros | keeps_sign, ..result }
        }
        _ => Bits::default(),
    }
}

/// For a phi that starts at one value and is changed by the same operation in each round: what no round can change.
fn counter_bits(ir: &Module, value: ValueId, phi: &Instruction, sign: u64, depth: u32) -> Option<Bits> {
    let &[first, second] = &phi.operands[..] else { return None };
    let (start, next, step) = [(first, second), (second, first)].into_iter().find_map(|(start, next)| {
        let next =
            ir.instruction(next).filter(|next| matches!(next.op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or))?;
        let own = next.operands.iter().position(|&operand| operand == value)?;
        Some((start, next, next.operands[1 - own]))
    })?;
    let (start, step) = (known_bits(ir, start, depth + 1), known_bits(ir, step, depth + 1));
    let sign = if next.flags.contains(Flags::NSW) { sign } else { 0 };
    // The step as an addition would have it.
    let added = if next.op == Op::Sub { step.inverted() } else { step };
    let ones = if next.op == Op::Mul { 0 } else { start.ones & added.ones & sign };
    Some(Bits { zeros: low_bits((start.zeros & step.zeros).trailing_ones()) | start.zeros & added.zeros & sign, ones })
}

/// The bounds that a constant operand sets.
fn bounds_by_constant(ir: &Module, value: ValueId, limits: Bounds) -> Option<Bounds> {
    let inst = ir.instruction(value)?;
    let constant = ir.as_signed(*inst.operands.get(1)?)?;
    let (least, most) = match (inst.op, intrinsic(ir, value), constant) {
        (Op::And, _, 0..) | (_, "umin", 0..) => (0, constant),
        (Op::URem, _, 1..) => (0, constant - 1),
        (Op::SRem, _, 1..) => (1 - constant, constant - 1),
        (Op::UDiv, _, 2..) => (0, (limits.most - limits.least) / constant),
        (Op::SDiv, _, 2..) => (limits.least / constant, limits.most / constant),
        (Op::AShr, _, 0..64) => (limits.least >> constant, limits.most >> constant),
        (Op::Add, ..) if inst.flags.contains(Flags::NSW) => {
            (limits.least + constant.max(0), limits.most + constant.min(0))
        }
        (Op::Select, ..) => ir.as_signed(inst.operands[2]).map(|other| (constant.min(other), constant.max(other)))?,
        (_, "smin", _) => (limits.least, constant),
        (_, "smax", _) => (constant, limits.most),
        _ => return None,
    };
    Some(Bounds { least, most })
}

pub fn bounds(ir: &Module, value: ValueId) -> Bounds {
    let Some(bits) = width(ir, value) else { return Bounds::of_width(128) };
    let (known, sign) = (known_bits(ir, value, 0), 1 << (bits - 1));
    let open_sign = sign & !known.zeros & !known.ones;
    let by_bits = Bounds {
        least: sign_extend((known.ones | open_sign).into(), bits),
        most: sign_extend((!known.zeros & !open_sign).into(), bits),
    };
    let others = [stated_bounds(ir, value, bits), bounds_by_constant(ir, value, Bounds::of_width(bits))];
    others.into_iter().flatten().fold(by_bits, |a, b| Bounds { least: a.least.max(b.least), most: a.most.min(b.most) })
}

pub fn is_non_zero(ir: &Module, value: ValueId, depth: u32) -> bool {
    if known_bits(ir, value, depth).ones != 0
        || width(ir, value).and_then(|bits| stated_bounds(ir, value, bits)).is_some_and(|bounds| !bounds.contains(0))
    {
        return true;
    }
    let Some(inst) = ir.instruction(value).filter(|_| depth < MAX_DEPTH) else { return false };
    let non_zero = |&operand: &ValueId| is_non_zero(ir, operand, depth + 1);
    let is_non_negative = |&operand: &ValueId| {
        width(ir, operand).is_some_and(|bits| known_bits(ir, operand, depth + 1).zeros >> (bits - 1) & 1 != 0)
    };
    let (operands, is_exact) = (&inst.operands, inst.flags.intersects(Flags::NUW | Flags::NSW | Flags::EXACT));
    match (inst.op, intrinsic(ir, value)) {
        (Op::ZExt | Op::SExt, _) => non_zero(&operands[0]),
        (Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv | Op::Trunc, _) => is_exact && non_zero(&operands[0]),
        (Op::Or, _) | (_, "umax") => operands.iter().any(non_zero),
        (Op::Add, _) => {
            (inst.flags.contains(Flags::NUW) || operands.iter().all(is_non_negative)) && operands.iter().any(non_zero)
        }
        (Op::Mul, _) => is_exact && operands.iter().all(non_zero),
        (Op::Sub | Op::Xor, _) => are_unequal(ir, operands[0], operands[1], depth + 1),
        (Op::Select, _) => operands[1..].iter().all(non_zero),
        _ => false,
    }
}

pub fn are_unequal(ir: &Module, a: ValueId, b: ValueId, depth: u32) -> bool {
    if a == b || depth >= MAX_DEPTH || ir.value_type(a) != ir.value_type(b) {
        return false;
    }
    if let Some((x, y)) = differing_operands(ir, a, b) {
        return are_unequal(ir, x, y, depth + 1);
    }
    let (x, y) = (known_bits(ir, a, depth), known_bits(ir, b, depth));
    x.zeros & y.ones != 0
        || x.ones & y.zeros != 0
        || is_changed_from(ir, a, b, depth)
        || is_changed_from(ir, b, a, depth)
}

/// For two instructions that do the same reversible thing, what they do it to.
fn differing_operands(ir: &Module, a: ValueId, b: ValueId) -> Option<(ValueId, ValueId)> {
    let (a, b) = ir.instruction(a).zip(ir.instruction(b)).filter(|(a, b)| a.op == b.op)?;
    let shared = a.flags & b.flags;
    let is_exact = shared.intersects(Flags::NUW | Flags::NSW | Flags::EXACT);
    let commutes = matches!(a.op, Op::Add | Op::Xor) || shared.contains(Flags::DISJOINT);
    match (a.op, &a.operands[..], &b.operands[..]) {
        (Op::ZExt | Op::SExt, &[x], &[y]) => Some((x, y)),
        (op, &[x, c], &[y, d]) if c == d && (commutes || op == Op::Sub) => Some((x, y)),
        (op, &[c, x], &[d, y]) if c == d && (commutes || op == Op::Sub) => Some((x, y)),
        (_, &[c, x], &[y, d]) | (_, &[x, c], &[d, y]) if c == d && commutes => Some((x, y)),
        (Op::Shl | Op::LShr | Op::AShr, &[x, c], &[y, d]) if c == d && is_exact => Some((x, y)),
        (Op::Mul, &[x, c], &[y, d]) if c == d && is_exact && ir.as_signed(c).is_some_and(|factor| factor != 0) => {
            Some((x, y))
        }
        _ => None,
    }
}

/// Whether `changed` is `original` with something done to it that cannot leave it as it was.
fn is_changed_from(ir: &Module, changed: ValueId, original: ValueId, depth: u32) -> bool {
    let Some(inst) = ir.instruction(changed) else { return false };
    let adds = matches!(inst.op, Op::Add | Op::Xor) || inst.flags.contains(Flags::DISJOINT);
    match inst.operands[..] {
        [same, other] | [other, same] if adds && same == original => is_non_zero(ir, other, depth + 1),
        [same, other] if same == original && inst.flags.intersects(Flags::NUW | Flags::NSW) => {
            let grows = matches!((inst.op, ir.as_signed(other)), (Op::Shl, Some(1..)) | (Op::Mul, Some(..0 | 2..)));
            grows && is_non_zero(ir, original, depth + 1)
        }
        _ => false,
    }
}
