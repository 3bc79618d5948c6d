//! The bytes that a `getelementptr` adds to its base, as arithmetic.

use ir::GepStep;

use crate::prelude::*;

/// `ty` is the index type, in the shape of the result. If it `keeps_promises`, the arithmetic has the flags of `gep`.
pub fn byte_offset(b: &mut Builder, gep: ValueId, ty: TypeId, keeps_promises: bool) -> ValueId {
    let steps: Vec<GepStep> = b.operation(gep).into_iter().flat_map(|gep| b.gep_steps(gep)).collect();
    let name = b.name(gep).to_owned();
    let mut flags = Flags::empty();
    if keeps_promises {
        flags.set(Flags::NSW, b.flags(gep).contains(Flags::NUSW));
        flags.set(Flags::NUW, b.flags(gep).contains(Flags::NUW));
    }
    let mut sum = None;
    for step in steps {
        let term = match step {
            GepStep::Field(0) => continue,
            GepStep::Field(offset) => b.int(ty, offset),
            GepStep::Scaled { index, .. } if b.is_zero(index) => continue,
            GepStep::Scaled { mut index, stride } => {
                if let Some(lanes) = b.lanes(ty)
                    && !b.is_vector(b.value_type(index))
                {
                    index = b.broadcast(index, lanes);
                }
                let cast_name = format!("{}.c", b.name(index));
                let index = b.named(cast_name).sext_or_trunc(index, ty);
                if stride == 1 { index } else { b.named(format!("{name}.idx")).flagged(flags).mul(index, stride) }
            }
        };
        sum = Some(match sum {
            Some(sum) => b.named(format!("{name}.offs")).flagged(flags).add(sum, term),
            None => term,
        });
    }
    sum.unwrap_or_else(|| b.zero(ty))
}
