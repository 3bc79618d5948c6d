//! OpenCL's `printf` writes a format's number and the arguments into a buffer. The host prints them, by a table of formats.
//!
//! ```text
//! call i32 @printf(ptr @format, i32 %x)   =>   %buffer = call ptr addrspace(1) @__printf_alloc(i32 8)
//!                                              ; unless that is null: store i32 1, then store i32 %x
//!                                              !llvm.printf.fmts = !{!{!"1:1:4:%d"}}
//! ```

use std::fmt::Write;

use ir::{FloatKind, Metadata};
use ir_analysis::values::Shapes;
use ir_passes::edit::globals::function_named;
use ir_passes::edit::split::{insert_if, split_block};
use ir_passes::simplify::constants::load_from_constant;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-printf-runtime-binding",
    title: "AMDGPU Printf lowering",
    sentence: "Turns each call of printf into stores to a buffer that the host prints.",
    run: Run::Module(run),
    ..Pass::BASE
};

const FORMATS: &str = "llvm.printf.fmts";
const WORD: u64 = 4;

/// An argument as the buffer holds it.
struct Item {
    /// What the table says. A string may store a word less.
    size: u64,
    stored: Vec<ValueId>,
}

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let printf = ir.global_named("printf").filter(|&it| ir.function(it).is_some_and(ir::Function::is_declaration));
    let Some(printf) = printf.filter(|_| ir.module_flag("openmp").is_none()) else { return Ok(()) };
    let is_builtin_call = |at: &Use| {
        let is_call = ir.op(at.user) == Some(Op::Call) && at.index + 1 == ir[at.user].operands.len();
        is_call && (!ir.call_has(at.user, "nobuiltin") || ir.call_has(at.user, "builtin"))
    };
    let calls: Vec<ValueId> = ir.uses(ir[printf].value).filter(is_builtin_call).map(|at| at.user).collect();
    for &call in &calls {
        ir.named_metadata_mut(FORMATS);
        let pointer = ir[call].operands[0];
        let is_absent = |value| ir.is_undef(value) || ir.as_constant(value) == Some(&Constant::Null);
        if is_absent(ir.without_pointer_casts(pointer)) && !ir.is_used(call) {
            continue;
        }
        let Some(format) = constant_string(ir, pointer) else {
            let message = "printf format string must be a trivially resolved constant string global variable";
            return Err(Error::input(message).at(ir[call].span));
        };
        let items = (1..ir[call].args().len()).zip(conversions(&format));
        let items = items.map(|(index, letter)| item(ir, call, index, letter)).collect::<Result<Vec<_>>>()?;
        let number = register(ir, &format, ir[call].args().len() - 1, &items);
        write_record(ir, call, number, &items);
        cx.did(call, || format!("writes to the printf buffer, as format {number}"));
    }
    calls.into_iter().for_each(|call| ir.erase(call));
    Ok(())
}

/// The bytes that a pointer into a constant has before the first zero.
fn constant_string(ir: &mut Module, pointer: ValueId) -> Option<Vec<u8>> {
    if !ir.is_ptr(ir.value_type(pointer)) {
        return None;
    }
    let (base, offset) = ir.without_offsets(pointer, false);
    let global = &ir[ir.as_global(base)?];
    let variable = global.as_variable().filter(|it| it.is_constant && !it.externally_initialized)?;
    let contents = variable.initializer.filter(|_| !global.linkage.is_interposable())?;
    let (start, size) = (offset.to_u64()?, ir.alloc_size(global.value_type));
    if start > size && !ir.is_zero(contents) {
        return None;
    }
    let mut text = Vec::new();
    for at in start..size {
        let byte = load_from_constant(ir, contents, TypeId::I8, at as i64)?;
        if ir.is_zero(byte) || ir.is_undef(byte) {
            break;
        }
        text.push(ir.as_uint(byte)? as u8);
    }
    Some(text)
}

/// The letter of each conversion, such as the `f` of `%.2f`.
fn conversions(format: &[u8]) -> Vec<u8> {
    let is_letter = |byte: &u8| b"cdieEfFgGaAosuxXp".contains(byte);
    let letter_of = |piece: &[u8]| {
        let signs = piece.iter().rev().skip_while(|&&byte| byte != b'%').take_while(|&&byte| byte == b'%').count();
        piece.last().copied().filter(|last| is_letter(last) && signs % 2 == 1)
    };
    format.split_inclusive(is_letter).filter_map(letter_of).collect()
}

fn item(ir: &mut Module, call: ValueId, index: usize, letter: u8) -> Result<Item> {
    let mut value = ir[call].operands[index];
    let ty = ir.value_type(value);
    if letter == b's' && ir.is_ptr(ty) {
        let text = constant_string(ir, value).unwrap_or_else(|| b"???".into());
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let words = if text.is_empty() { vec![0xffff_ff00] } else { text.chunks(4).map(word).collect() };
        let stored = words.into_iter().map(|word| ir.i32(word)).collect();
        return Ok(Item { size: (text.len() as u64 + 1).next_multiple_of(WORD), stored });
    }
    if !ir.alloc_size(ty).is_multiple_of(WORD) {
        if !ir.is_float(ty) && !ir.is_int(ir.scalar_type(ty)) {
            return Err(Error::crash("printf cannot widen this argument to whole dwords").at(ir[call].span));
        }
        let (integer, wide) = (ir.int_type(ir.scalar_bits(ty)), ir.shaped_like(ty, TypeId::I32));
        let mut b = Builder::before(ir, call);
        if b.is_float(ty) {
            value = b.bitcast(value, integer);
        }
        value = b.cast(if b"xXuo".contains(&letter) { Op::ZExt } else { Op::SExt }, value, wide);
        ir.set_operand(call, index, value);
    } else if letter == b'f' {
        // C has promoted a float to double, which the host does not need.
        if let Some(number) = ir.as_float(value) {
            value = ir.float_of(TypeId::FLOAT, number.convert(FloatKind::Float));
        } else if let Some([source]) = ir.as_op(value, Op::FpExt)
            && (ir.value_type(source), ty) == (TypeId::FLOAT, TypeId::DOUBLE)
        {
            value = source;
        }
    }
    Ok(Item { size: ir.alloc_size(ir.value_type(value)), stored: vec![value] })
}

/// Adds `number:arguments:size:size:format` to the table, and gives the number.
fn register(ir: &mut Module, format: &[u8], arguments: usize, items: &[Item]) -> u32 {
    let number = ir.named_metadata(FORMATS).len() as u32 + 1;
    let mut entry = format!("{number}:{arguments}:");
    entry.extend(items.iter().map(|item| format!("{}:", item.size)));
    // The entry is put together as IR text, as the format need not be UTF-8.
    for &byte in format {
        let escapes = [(7, "a"), (8, "b"), (12, "f"), (b'\n', "n"), (b'\r', "r"), (11, "v"), (b':', "72")];
        let _ = match escapes.iter().find(|escape| escape.0 == byte) {
            Some((_, name)) => write!(entry, "\\5C{name}"),
            None => write!(entry, "\\{byte:02X}"),
        };
    }
    let text = ir.intern_md(Metadata::String(ir::unescape(&entry).into()));
    let node = ir.tuple_of(&[text]);
    ir.named_metadata_mut(FORMATS).push(node);
    number
}

fn write_record(ir: &mut Module, call: ValueId, number: u32, items: &[Item]) {
    let pointer = ir.ptr_type(address_space::GLOBAL);
    let signature = ir.function_type(pointer, &[TypeId::I32]);
    let is_new = ir.global_named("__printf_alloc").is_none();
    let allocator = function_named(ir, "__printf_alloc", signature);
    if is_new {
        ir.func_mut(allocator).attrs.add("nounwind");
    }
    let (allocator, null) = (ir[allocator].value, ir.zero(pointer));
    let size = ir.i32(WORD + items.iter().map(|item| item.size).sum::<u64>());
    let mut b = Builder::before(ir, call);
    let buffer = b.named("printf_alloc_fn").call_value(signature, allocator, &[size], &[]);
    b.set_loc(buffer, None);
    let has_room = b.compare(Predicate::Ne, buffer, null);
    if b.is_used(call) {
        let is_full = b.not(has_room);
        let result = b.named("printf_res").sext(is_full, TypeId::I32);
        b.replace_uses(call, result);
    }
    split_block(b.ir, has_room, "", None);
    let rest = b.next(has_room).unwrap_or(call);
    let ([writing, _], _) = insert_if(b.ir, has_room, rest, [true, false]);

    b.pos = b.pos_before_end(writing);
    b.loc = None;
    let advance = |b: &mut Builder, from, bytes: u64, name: &str| {
        let bytes = b.i32(bytes);
        b.named(name).gep(TypeId::I8, from, &[bytes])
    };
    let start = advance(&mut b, buffer, 0, "PrintBuffID");
    let start = b.named("PrintBuffIdCast").force(Draft::new(Op::BitCast, pointer, &[start]));
    let number = b.i32(number);
    b.store(number, start, None);
    let mut place = advance(&mut b, buffer, WORD, "PrintBuffGep");
    let has_surplus = items.len() + 1 < b.ir[call].args().len();
    let mut values = items.iter().flat_map(|item| &item.stored).peekable();
    while let Some(&value) = values.next() {
        b.store(value, place, None);
        if has_surplus || values.peek().is_some() {
            let bytes = b.alloc_size(b.value_type(value));
            place = advance(&mut b, place, bytes, "PrintBuffNextPtr");
        }
    }
}
