//! Finds the shifts, masks and `or`s that together reverse the bits of one value.

use ir_analysis::legality::NodeOp;

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;

const MAX_DEPTH: u32 = 48;
const MAX_BITS: usize = 128;

/// For each bit of a value, from the lowest, the bit of the source that it is. `None` is a zero.
type Bits = Vec<Option<u8>>;

struct Tracer<'a> {
    ir: &'a Module,
    /// The one value that all bits may come from.
    source: Option<ValueId>,
    known: FxHashMap<ValueId, Bits>,
}

/// `width` bits from `first` on, with zeros past either end.
fn window(bits: &[Option<u8>], first: isize, width: usize) -> Bits {
    (first..).take(width).map(|index| *bits.get(usize::try_from(index).ok()?)?).collect()
}

impl Tracer<'_> {
    fn trace(&mut self, value: ValueId, depth: u32) -> Option<Bits> {
        if let Some(bits) = self.known.get(&value) {
            return Some(bits.clone());
        }
        let ir = self.ir;
        let width = ir.scalar_bits(ir.value_type(value)) as usize;
        if width > MAX_BITS || depth == MAX_DEPTH {
            return None;
        }
        let operands = ir.instruction(value).map_or(&[][..], |inst| &inst.operands);
        let constant = |index: usize| ir.as_int(*operands.get(index)?);
        let mut operand = |index: usize| self.trace(operands[index], depth + 1);
        let bits = match (ir.instruction(value).map(|inst| inst.op), ir.intrinsic(value), constant(1), constant(2)) {
            (Some(Op::Or), ..) => {
                let either = |(a, b): (Option<u8>, Option<u8>)| (a.or(b) == b.or(a)).then_some(a.or(b));
                operand(0)?.into_iter().zip(operand(1)?).map(either).collect::<Option<_>>()?
            }
            (Some(op @ (Op::Shl | Op::LShr)), _, Some(amount), _) => {
                let amount = amount.to_u64().filter(|&amount| amount < width as u64)? as isize;
                window(&operand(0)?, if op == Op::Shl { -amount } else { amount }, width)
            }
            (Some(Op::And), _, Some(mask), _) => {
                operand(0)?.into_iter().zip(0..).map(|(bit, index)| if mask.bit(index) { bit } else { None }).collect()
            }
            (Some(Op::ZExt | Op::Trunc), ..) => window(&operand(0)?, 0, width),
            (_, Some(intrinsic::BITREVERSE), ..) => operand(0)?.into_iter().rev().collect(),
            (_, Some(intrinsic::BSWAP), ..) => operand(0)?.rchunks(8).flatten().copied().collect(),
            (_, Some(id @ (intrinsic::FSHL | intrinsic::FSHR)), _, Some(amount)) => {
                let amount = (amount.to_u128()? % width as u128) as usize;
                let (high, low) = (operand(0)?, operand(1)?);
                window(
                    &[low, high].concat(),
                    if id == intrinsic::FSHL { width - amount } else { amount } as isize,
                    width,
                )
            }
            _ if self.source.replace(value).is_some() => return None,
            _ => (0..width).map(|index| Some(index as u8)).collect(),
        };
        self.known.insert(value, bits.clone());
        Some(bits)
    }
}

/// The value whose low bits `inst` reverses, and a mask of that width with the bits that it keeps.
fn reversal(ir: &Module, inst: ValueId) -> Option<(ValueId, Int)> {
    let mut tracer = Tracer { ir, source: None, known: FxHashMap::default() };
    let bits = tracer.trace(inst, 0)?;
    let top = bits.iter().rposition(Option::is_some)?;
    let mut kept = 0u128;
    for (index, bit) in bits.iter().enumerate() {
        match bit {
            Some(from) if usize::from(*from) + index == top => kept |= 1 << index,
            Some(_) => return None,
            None => {}
        }
    }
    Some((tracer.source?, Int::unsigned(top as u32 + 1, kept)))
}

impl Site<'_> {
    pub(super) fn form_bit_reversals(&mut self, block: BlockId) -> bool {
        let mut has_changed = false;
        while let Some((inst, (source, kept))) = self.last_reversal(block) {
            let (ty, narrow) = (self.ir[inst].ty, self.ir.int_type(kept.bits()));
            let mut b = Builder::before(self.ir, inst).without_folding();
            b.loc = None;
            let cut = b.named("trunc").zext_or_trunc(source, narrow);
            let mut result = b.named("rev").call_intrinsic(intrinsic::BITREVERSE, &[narrow], &[cut]);
            self.cx.did(result, || "stands for the shifts and masks that reversed these bits");
            if !kept.is_all_ones() {
                result = b.named("mask").and(result, kept);
            }
            result = b.named("zext").zext(result, ty);
            self.ir.replace_uses(inst, result);
            erase_if_dead(self.ir, inst);
            has_changed = true;
        }
        has_changed
    }

    fn last_reversal(&self, block: BlockId) -> Option<(ValueId, (ValueId, Int))> {
        let ir = &*self.ir;
        let may_end_one = |&inst: &ValueId| {
            (ir[inst].op == Op::Or
                || matches!(ir.intrinsic(inst), Some(intrinsic::FSHL | intrinsic::FSHR | intrinsic::BSWAP)))
                && ir.int_bits(ir[inst].ty) > Some(1)
                && self.legality.is_native_or_custom(NodeOp::Bitreverse, self.value_type(inst))
        };
        ir.insts_backwards(block).filter(may_end_one).find_map(|inst| Some((inst, reversal(ir, inst)?)))
    }
}
