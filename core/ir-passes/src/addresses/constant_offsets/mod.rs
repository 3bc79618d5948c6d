//! Moves the constant part of an address to its end, where an access can take it as an offset.
//!
//! ```text
//! %j = add i64 %i, 2                           %0 = getelementptr i32, ptr %p, i64 %i
//! %q = getelementptr i32, ptr %p, i64 %j   =>  %q1 = getelementptr i8, ptr %0, i64 8
//! load i32, ptr %q                             load i32, ptr %q1
//! ```

mod addend;
mod extensions;

use addend::Addend;
use ir_analysis::costs::{self, AddressMode};
use ir_analysis::values::Query;

use super::{element_type, subscripts, type_reached};
use crate::edit::dead::erase_if_dead;
use crate::edit::split::Shape;
use crate::prelude::*;

const DISABLED: Flag<bool> =
    Flag::switch("disable-separate-const-offset-from-gep", false, "Leaves constants inside the indices of addresses.");

pub static PASS: Pass = Pass {
    name: "separate-const-offset-from-gep",
    title: "Split GEPs to a variadic base and a constant offset for better CSE",
    sentence: "Moves the constant part of an address to its end, where an access can take it as an offset.",
    optional: true,
    flags: &[DISABLED.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let shape = Shape::inherited(ir, function, cx);
    if !cx.get(DISABLED) {
        for block in Walk::new(&ir.cfg(function)).reverse_post_order() {
            for inst in ir.insts(block).collect::<Vec<_>>() {
                if !ir.is_erased(inst) && ir[inst].op == Op::GetElementPtr && ir.is_ptr(ir[inst].ty) {
                    separate(ir, inst, cx).map_err(|error| error.at(ir[inst].span))?;
                }
            }
        }
        extensions::merge(ir, &shape.dominators, cx);
    }
    cx.keep(shape);
    Ok(())
}

fn separate(ir: &mut Module, gep: ValueId, cx: &Context) -> Result<()> {
    let in_base = byte_step(ir, ir[gep].operands[0])?;
    if in_base.is_none() && ir[gep].operands[1..].iter().all(|&index| ir.as_int(index).is_some()) {
        return Ok(());
    }
    give_index_type(ir, gep);
    let in_indices = constant_bytes(ir, gep)?;
    if in_base.is_none() && in_indices.is_none() {
        return swap_with_base(ir, gep, cx);
    }
    let bytes = in_base.unwrap_or(0).wrapping_add(in_indices.unwrap_or(0));
    if !fits_access(ir, gep, bytes, cx) {
        cx.declined(gep, || format!("keeps its constant part, since no access here takes an offset of {bytes}"));
        return Ok(());
    }
    strip_constants(ir, gep, bytes, in_base)?;
    cx.did(gep, || format!("its constant part, {bytes} bytes, is added last"));
    if bytes != 0 {
        let (name, flags) = (ir.name(gep).to_owned(), ir[gep].flags);
        let variable = ir.duplicate(gep);
        ir.place(variable, Pos::Before(gep));
        let whole = Builder::before(ir, gep).named(name).flagged(flags).ptr_add(variable, bytes);
        ir.copy_attachments(gep, whole, |_| true);
        ir.replace_uses(gep, whole);
        ir.erase(gep);
    }
    Ok(())
}

/// The number, if `pointer` is another plus a number of bytes.
fn byte_step(ir: &Module, pointer: ValueId) -> Result<Option<i64>> {
    match ir.operation(pointer) {
        Some(step) if step.op == Op::GetElementPtr && step.source == Some(TypeId::I8) => match step.operands.get(1) {
            Some(&bytes) => Ok(ir.as_int(bytes).map(low_word)),
            None => Err(Error::fatal("llc reads the index of this address's base, an i8 getelementptr that has none")),
        },
        _ => Ok(None),
    }
}

fn low_word(number: &Int) -> i64 {
    number.sext(number.bits().max(64)).trunc(64).to_i64().unwrap_or(0)
}

/// Writes out the casts that the indices undergo anyway.
fn give_index_type(ir: &mut Module, gep: ValueId) {
    let ty = ir.index_type(ir[gep].ty);
    for subscript in subscripts(ir, gep) {
        let index = ir[gep].operands[subscript.position];
        let mut b = Builder::before(ir, gep).without_folding();
        b.loc = None;
        let cast = b.named("idxprom").sext_or_trunc(index, ty);
        if cast != index {
            ir.set_operand(gep, subscript.position, cast);
        }
    }
}

/// What the constants in the indices add up to, if there are any.
fn constant_bytes(ir: &Module, gep: ValueId) -> Result<Option<i64>> {
    let mut total: Option<i64> = None;
    for subscript in subscripts(ir, gep) {
        if let Some(addend) = Addend::find(ir, gep, subscript.position)? {
            let bytes = low_word(&addend.amount).wrapping_mul(subscript.stride as i64);
            total = Some(total.unwrap_or(0).wrapping_add(bytes));
        }
    }
    Ok(total)
}

fn fits_access(ir: &Module, gep: ValueId, offset: i64, cx: &Context) -> bool {
    let mode = AddressMode { has_base: true, offset, ..AddressMode::default() };
    let space = ir.address_space(gep).unwrap_or(0);
    cx.hooks::<dyn costs::Hooks>().is_legal_address(ir, mode, element_type(ir, gep), space)
}

/// Leaves `gep` short by `bytes`, and with the flags that hold both for it and for adding them back.
fn strip_constants(ir: &mut Module, gep: ValueId, bytes: i64, in_base: Option<i64>) -> Result<()> {
    let mut flags = ir[gep].flags;
    let mut only_rises = bytes >= 0;
    for subscript in subscripts(ir, gep) {
        if let Some(addend) = Addend::find(ir, gep, subscript.position)? {
            if addend.may_wrap(ir) {
                flags.remove(Flags::NUW);
            }
            let (old, new) = (ir[gep].operands[subscript.position], addend.remainder(ir, gep)?);
            ir.set_operand(gep, subscript.position, new);
            erase_if_dead(ir, old);
        }
        only_rises &= Query::new(ir).is_non_negative(ir[gep].operands[subscript.position]);
    }
    if let Some(step) = in_base {
        let base = ir[gep].operands[0];
        flags &= ir.flags(base);
        only_rises &= step >= 0;
        ir.set_operand(gep, 0, ir.operands(base)[0]);
        erase_if_dead(ir, base);
    }
    *ir.flags_mut(gep) = if only_rises || flags.contains(Flags::NUW) { flags } else { Flags::empty() };
    Ok(())
}

/// Takes the steps of two chained addresses in the other order, if only the first has a constant part.
fn swap_with_base(ir: &mut Module, gep: ValueId, cx: &Context) -> Result<()> {
    let base = ir[gep].operands[0];
    if ir.instruction(base).is_none_or(|base| base.op != Op::GetElementPtr)
        || !constant_bytes(ir, base)?.is_some_and(|bytes| fits_access(ir, gep, bytes, cx))
    {
        return Ok(());
    }
    let only_rises = |step: ValueId| {
        ir[step].flags.contains(Flags::INBOUNDS)
            && ir[step].operands[1..].iter().all(|&index| Query::new(ir).is_non_negative(index))
    };
    let flags = if only_rises(gep) && only_rises(base) { Flags::IN_BOUNDS } else { Flags::empty() };
    let mut pointer = ir[base].operands[0];
    for step in [gep, base] {
        let (source, indices) = (type_reached(ir, step, 0), ir[step].operands[1..].to_vec());
        pointer = Builder::before(ir, gep).flagged(flags).gep(source, pointer, &indices);
    }
    cx.did(gep, || "changed places with its base, so that the constant part comes last");
    ir.replace_uses(gep, pointer);
    erase_if_dead(ir, gep);
    Ok(())
}
