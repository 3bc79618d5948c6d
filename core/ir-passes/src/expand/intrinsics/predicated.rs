//! A `vp.` intrinsic has a mask and a count of lanes. Both are dropped where the other lanes can do no harm, and otherwise
//! joined into one mask.

use ir::{AttrValue, FloatKind};

use crate::prelude::*;

pub(super) fn is_predicated(ir: &Module, id: Intrinsic) -> bool {
    ["llvm.vp.", "llvm.experimental.vp."].iter().any(|prefix| ir.intrinsic_name(id).starts_with(prefix))
}

/// The intrinsics that llc calls in place of their `vp.` form.
#[rustfmt::skip]
const PLAIN_CALLS: &[&str] = &[
    "abs", "smax", "smin", "umax", "umin", "bswap", "bitreverse", "ctpop", "ctlz", "cttz", "sadd.sat", "uadd.sat",
    "ssub.sat", "usub.sat", "fshl", "fshr", "fabs", "sqrt", "maxnum", "minnum", "fma", "fmuladd",
];

enum Form {
    Instruction(Op),
    Call(Intrinsic),
    Merge,
    Reduction(Intrinsic),
    Access { is_store: bool, is_scattered: bool },
}

fn form_of(ir: &Module, id: Intrinsic) -> Option<Form> {
    let name = ir.intrinsic_name(id).strip_prefix("llvm.vp.")?;
    Some(match name {
        "load" | "store" | "gather" | "scatter" => Form::Access {
            is_store: matches!(name, "store" | "scatter"),
            is_scattered: matches!(name, "gather" | "scatter"),
        },
        "merge" => Form::Merge,
        _ if name.starts_with("reduce.") => Form::Reduction(ir.intrinsic_named(&format!("llvm.vector.{name}"))?),
        _ if PLAIN_CALLS.contains(&name) => Form::Call(ir.intrinsic_named(&format!("llvm.{name}"))?),
        _ => Form::Instruction(Op::from_name(name)?),
    })
}

pub(super) fn expand(ir: &mut Module, cx: &Context, call: ValueId, id: Intrinsic) -> Result<()> {
    let Some(form) = form_of(ir, id) else { return Err(Error::unsupported(ir.intrinsic_name(id)).at(ir[call].span)) };
    cx.did(call, || "became its plain form, since the target has no predicated vectors");
    let (ty, mut args) = (ir[call].ty, ir[call].args().to_vec());
    let count = args.remove(args.len() - 1);
    let mut mask =
        args.remove(if matches!(form, Form::Merge | Form::Instruction(Op::Select)) { 0 } else { args.len() - 1 });
    let mut b = Builder::before(ir, call);
    let needs_mask = match form {
        Form::Call(_) => false,
        Form::Instruction(op) if op.is_division() => !divides_safely(&b, op, &args),
        Form::Instruction(_) => false,
        _ => true,
    };
    if needs_mask {
        mask = within_count(&mut b, mask, count);
    }
    let is_full = is_all_true(&b, mask);
    let result = match form {
        Form::Merge | Form::Instruction(Op::Select) => b.select(mask, args[0], args[1]),
        Form::Instruction(Op::FNeg) => b.fneg(args[0]),
        Form::Instruction(op) if op.is_cast() => b.cast(op, args[0], ty),
        Form::Instruction(op) if op.is_comparison() => {
            let name = b.as_metadata(args[2]).and_then(|name| b.md_string(name));
            let predicate = name.and_then(|name| Predicate::from_name(name, op == Op::FCmp));
            let fault = || Error::input("invalid predicate for VP comparison intrinsic").at(b.ir[call].span);
            let predicate = predicate.ok_or_else(fault)?;
            b.compare(predicate, args[0], args[1])
        }
        Form::Instruction(op) => {
            let second = if op.is_division() && !is_full { b.select(mask, args[1], 1) } else { args[1] };
            b.binary(op, args[0], second)
        }
        Form::Call(plain) => b.call_intrinsic(plain, &[ty], &args),
        Form::Reduction(plain) => reduce(&mut b, call, plain, (!is_full).then_some(mask)),
        Form::Access { is_store, is_scattered } => {
            access(&mut b, call, is_store, is_scattered, (is_scattered || !is_full).then_some(mask))
        }
    };
    ir.copy_flags(call, result);
    if ir.instruction(result).is_some() && ir.name(result).is_empty() {
        ir.take_name(result, call);
    }
    ir.replace(call, result);
    Ok(())
}

fn divides_safely(ir: &Module, op: Op, args: &[ValueId]) -> bool {
    let Some(divisor) = ir.splat_int(args[1]).filter(|divisor| !divisor.is_zero()) else { return false };
    matches!(op, Op::UDiv | Op::URem)
        || !divisor.is_all_ones()
        || ir.splat_int(args[0]).is_some_and(|it| !it.is_min_signed())
}

fn is_all_true(ir: &Module, mask: ValueId) -> bool {
    let broadcast = ir
        .instruction(mask)
        .filter(|it| it.op == Op::ShuffleVector && it.mask().iter().flatten().all(|&lane| lane == 0));
    match broadcast.and_then(|it| ir.as_op(it.operands[0], Op::InsertElement)) {
        Some([_, lane, index]) => ir.is_zero(index) && ir.is_all_ones(lane),
        None => ir.is_all_ones(mask),
    }
}

fn within_count(b: &mut Builder, mask: ValueId, count: ValueId) -> ValueId {
    let lanes = b.lanes(b.value_type(mask)).unwrap_or(1);
    if b.as_uint(count).is_some_and(|count| count >= lanes.into()) {
        return mask;
    }
    let counts = b.broadcast(count, lanes);
    let numbers: Vec<ValueId> = (0..lanes).map(|lane| b.i32(lane)).collect();
    let numbers = b.vector(&numbers);
    let is_counted = b.compare(Predicate::Ult, numbers, counts);
    b.and(is_counted, mask)
}

fn reduce(b: &mut Builder, call: ValueId, plain: Intrinsic, mask: Option<ValueId>) -> ValueId {
    let (ty, start, mut vector) = (b.ir[call].ty, b.ir[call].operands[0], b.ir[call].operands[1]);
    let (vector_type, name) = (b.value_type(vector), b.intrinsic_name(plain).trim_start_matches("llvm.vector.reduce."));
    if let Some(mask) = mask {
        let flags = b.flags(call);
        let neutral = match b.float_kind(ty) {
            Some(kind) => b.float_of(ty, neutral_float(name, kind, flags)),
            None => b.ir.int_of(ty, neutral_int(name, b.ir.scalar_bits(ty))),
        };
        let neutral = b.splat(vector_type, neutral);
        vector = b.select(mask, vector, neutral);
    }
    if matches!(name, "fadd" | "fmul") {
        return b.call_intrinsic(plain, &[vector_type], &[start, vector]);
    }
    let reduced = b.call_intrinsic(plain, &[vector_type], &[vector]);
    b.copy_flags(call, reduced);
    if let Some(op) = Op::from_name(name) {
        return b.binary(op, reduced, start);
    }
    let pairwise = match name {
        "fmax" => "maxnum",
        "fmin" => "minnum",
        _ => name.trim_start_matches('f'),
    };
    let pairwise = b.intrinsic_named(&format!("llvm.{pairwise}")).expect("each extreme has an intrinsic for a pair");
    b.call_intrinsic(pairwise, &[ty], &[reduced, start])
}

fn neutral_int(reduction: &str, bits: u32) -> Int {
    match reduction {
        "mul" => Int::one(bits),
        "and" | "umin" => Int::all_ones(bits),
        "smax" => Int::min_signed(bits),
        "smin" => Int::max_signed(bits),
        _ => Int::zero(bits),
    }
}

fn neutral_float(reduction: &str, kind: FloatKind, flags: Flags) -> Float {
    let highest = match reduction {
        "fadd" if flags.contains(Flags::NSZ) => return Float::zero(kind),
        "fadd" => return -Float::zero(kind),
        "fmul" => return Float::from_f64(kind, 1.0),
        "fmax" | "fmin" if !flags.contains(Flags::NNAN) => Float::nan(kind),
        _ if flags.contains(Flags::NINF) => Float::largest(kind),
        _ => Float::infinity(kind),
    };
    if reduction.starts_with("fmax") { -highest } else { highest }
}

fn access(b: &mut Builder, call: ValueId, is_store: bool, is_scattered: bool, mask: Option<ValueId>) -> ValueId {
    let at = usize::from(is_store);
    let (data, address) = (b.ir[call].operands[0], b.ir[call].operands[at]);
    let ty = b.value_type(if is_store { data } else { call });
    let align = b.ir[call].as_call().and_then(|call| call.arg_attrs[at].int("align"));
    let Some(mask) = mask else {
        return if is_store { b.store(data, address, align) } else { b.load(ty, address, align) };
    };
    let id = match (is_store, is_scattered) {
        (false, false) => intrinsic::MASKED_LOAD,
        (false, true) => intrinsic::MASKED_GATHER,
        (true, false) => intrinsic::MASKED_STORE,
        (true, true) => intrinsic::MASKED_SCATTER,
    };
    let args = if is_store { [data, address, mask] } else { [address, mask, b.poison(ty)] };
    let masked = b.call_intrinsic(id, &[ty, b.ir.value_type(address)], &args);
    let align = align.unwrap_or(if is_scattered { b.preferred_align(b.scalar_type(ty)) } else { 1 });
    if let Some(masked) = b.call_mut(masked) {
        masked.arg_attrs[at].insert("align", AttrValue::Int(align));
    }
    masked
}
