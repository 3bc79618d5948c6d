//! Float operations that take their constrained form where the builder is strict.

use ir::Metadata;

use crate::prelude::*;

/// `fadd`, `fsub` or `fmul`.
pub fn arithmetic(b: &mut Builder, op: Op, x: ValueId, y: ValueId) -> ValueId {
    let id = match op {
        Op::FAdd if b.is_strict => intrinsic::EXPERIMENTAL_CONSTRAINED_FADD,
        Op::FSub if b.is_strict => intrinsic::EXPERIMENTAL_CONSTRAINED_FSUB,
        Op::FMul if b.is_strict => intrinsic::EXPERIMENTAL_CONSTRAINED_FMUL,
        _ => return b.binary(op, x, y),
    };
    constrained(b, id, b.value_type(x), &[x, y], true)
}

/// One of the intrinsics that give the larger or the smaller number.
pub fn extreme(b: &mut Builder, id: Intrinsic, x: ValueId, y: ValueId) -> ValueId {
    let ty = b.value_type(x);
    match id {
        intrinsic::MAXNUM if b.is_strict => {
            constrained(b, intrinsic::EXPERIMENTAL_CONSTRAINED_MAXNUM, ty, &[x, y], false)
        }
        intrinsic::MINNUM if b.is_strict => {
            constrained(b, intrinsic::EXPERIMENTAL_CONSTRAINED_MINNUM, ty, &[x, y], false)
        }
        _ => b.call_intrinsic(id, &[ty], &[x, y]),
    }
}

pub fn from_unsigned(b: &mut Builder, value: ValueId, ty: TypeId) -> ValueId {
    if b.is_strict {
        constrained(b, intrinsic::EXPERIMENTAL_CONSTRAINED_UITOFP, ty, &[value], true)
    } else {
        b.uitofp(value, ty)
    }
}

fn constrained(b: &mut Builder, id: Intrinsic, ty: TypeId, operands: &[ValueId], rounds: bool) -> ValueId {
    let mut args = operands.to_vec();
    for word in rounds.then_some("round.dynamic").into_iter().chain(["fpexcept.strict"]) {
        let text = b.intern_md(Metadata::String(word.into()));
        args.push(b.metadata_value(text));
    }
    b.call_intrinsic_for(ty, id, &args)
}
