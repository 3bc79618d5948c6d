//! An atomic operation on a byte or two is done on the word that holds them.

use super::{WORD, access_of, copy_memory_facts, finish, plain, replacing, retry_loop, simplified_update};
use crate::edit::split::reopen_at;
use crate::prelude::*;

/// Where a narrow value is in its word.
struct Field {
    ty: TypeId,
    /// An integer as wide as the value.
    int: TypeId,
    word_address: ValueId,
    shift: ValueId,
    inside: ValueId,
    outside: ValueId,
}

impl Field {
    fn locate(b: &mut Builder, inst: ValueId) -> Field {
        let (address, ty) = (b.ir[inst].operands[0], b.ir.value_type(b.ir[inst].operands[1]));
        let (pointer, bits) = (b.value_type(address), b.size_in_bits(ty) as u32);
        let index_type = b.index_type(pointer);
        let (mut word_address, mut byte) = (address, b.zero(index_type));
        if access_of(b, inst).align < WORD {
            let mask = b.int(index_type, -i128::from(WORD));
            word_address =
                b.named("AlignedAddr").call_intrinsic(intrinsic::PTRMASK, &[pointer, index_type], &[address, mask]);
            let number = b.ptrtoint(address, index_type);
            byte = b.named("PtrLSB").and(number, WORD - 1);
        }
        let shift = b.shl(byte, 3);
        let shift = b.named("ShiftAmt").zext_or_trunc(shift, TypeId::I32);
        let inside = b.named("Mask").binary_from(Op::Shl, Int::low_ones(32, bits), shift);
        let outside = b.named("Inv_Mask").not(inside);
        Field { ty, int: b.int_type(bits), word_address, shift, inside, outside }
    }

    /// A word with `value` in the field, and zeros around it.
    fn placed(&self, b: &mut Builder, value: ValueId, name: &str) -> ValueId {
        let int = b.bitcast(value, self.int);
        let wide = b.zext(int, TypeId::I32);
        b.named(name).shl(wide, self.shift)
    }

    fn read(&self, b: &mut Builder, word: ValueId) -> ValueId {
        let lowered = b.named("shifted").lshr(word, self.shift);
        let int = b.named("extracted").trunc(lowered, self.int);
        b.bitcast(int, self.ty)
    }

    fn written(&self, b: &mut Builder, word: ValueId, value: ValueId) -> ValueId {
        let int = b.bitcast(value, self.int);
        let wide = b.named("extended").zext(int, TypeId::I32);
        let placed = b.named("shifted").flagged(Flags::NUW).shl(wide, self.shift);
        let others = b.named("unmasked").and(word, self.outside);
        b.named("inserted").or(others, placed)
    }
}

/// Replaces an `and`, `or` or `xor` with one on the whole word, and gives that.
pub(super) fn widen(ir: &mut Module, cx: &Context, inst: ValueId, op: RmwOp) -> ValueId {
    let (operand, access) = (ir[inst].operands[1], Access { align: WORD, ..access_of(ir, inst) });
    let mut b = replacing(ir, inst);
    let field = Field::locate(&mut b, inst);
    let mut operand = field.placed(&mut b, operand, "ValOperand_Shifted");
    if op == RmwOp::And {
        operand = b.named("AndOperand").or(operand, field.outside);
    }
    let wide = b.atomic_rmw(op, field.word_address, operand, access);
    copy_memory_facts(&mut b, cx, inst, wide);
    let old = field.read(&mut b, wide);
    finish(b, inst, old);
    wide
}

/// Replaces any other `atomicrmw` with a loop.
pub(super) fn update(ir: &mut Module, cx: &Context, inst: ValueId, op: RmwOp) {
    let operand = ir[inst].operands[1];
    let mut b = replacing(ir, inst);
    let field = Field::locate(&mut b, inst);
    let works_in_place = matches!(op, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub | RmwOp::Nand);
    let placed = works_in_place.then(|| field.placed(&mut b, operand, "ValOperand_Shifted"));
    let word = retry_loop(&mut b, cx, inst, TypeId::I32, field.word_address, WORD, |b, word| {
        let Some(mut new) = placed else {
            let old = field.read(b, word);
            let new = simplified_update(b, op, old, operand);
            return field.written(b, word, new);
        };
        if op != RmwOp::Xchg {
            let spilling = plain::updated(b, op, word, new);
            new = b.and(spilling, field.inside);
        }
        let others = b.and(word, field.outside);
        b.or(others, new)
    });
    let old = field.read(&mut b, word);
    finish(b, inst, old);
}

/// Replaces a `cmpxchg`. A strong one tries again for as long as it fails because of the word's other bytes.
pub(super) fn exchange(ir: &mut Module, inst: ValueId) {
    let (operands, flags, head) = (ir[inst].operands.clone(), ir[inst].flags, ir[inst].parent);
    let (function, access) = (ir[head].function, Access { align: WORD, ..access_of(ir, inst) });
    let mut b = replacing(ir, inst);
    let done = reopen_at(&mut b, inst, "partword.cmpxchg.end");
    let failed = b.new_block(function, "partword.cmpxchg.failure", Some(done));
    let body = b.new_block(function, "partword.cmpxchg.loop", Some(failed));
    let field = Field::locate(&mut b, inst);
    let placed = [2, 1].map(|index| field.placed(&mut b, operands[index], ""));
    let first = b.flagged(flags & Flags::VOLATILE).load(TypeId::I32, field.word_address, None);
    let first = b.and(first, field.outside);
    b.jump(body);

    b.go_to_end(body);
    let others = b.phi(TypeId::I32, 2);
    b.add_incoming(others, first, head);
    let [new, expected] = placed.map(|value| b.or(others, value));
    let pair = b.flagged(flags).cmpxchg(field.word_address, expected, new, access);
    let [word, has_swapped] = [0, 1].map(|index| b.extract_value(pair, &[index]));
    if flags.contains(Flags::WEAK) {
        b.jump(done);
    } else {
        b.fork(has_swapped, done, failed);
    }

    b.go_to_end(failed);
    let found = b.and(word, field.outside);
    let have_changed = b.compare(Predicate::Ne, others, found);
    b.fork(have_changed, body, done);
    b.add_incoming(others, found, failed);

    b.go_to(Pos::Before(inst));
    let old = field.read(&mut b, word);
    let result = plain::pair(&mut b, old, has_swapped);
    finish(b, inst, result);
}
