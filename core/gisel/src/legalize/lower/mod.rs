//! Operations that are written with simpler ones, in the same way for any target.

mod classes;
mod floats;
mod integers;
mod shapes;

pub use floats::{min_max_number, multiply_add};
pub(super) use shapes::{shift_apart, shift_together};

use super::prelude::*;
use super::{block_moves, elements, memory, vectors};

pub(super) fn apply(m: Site) -> Option<Done> {
    match m.opcode() {
        G_LOAD | G_SEXTLOAD | G_ZEXTLOAD => return memory::lower_load(m),
        G_STORE => return memory::lower_store(m),
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET => return block_moves::lower(m),
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => return elements::lower(m),
        G_ATOMIC_CMPXCHG_WITH_SUCCESS => {
            let ([result, success, address, expected, new], mem) = (m.regs(), m.mem(0)?);
            let old = like(m, result);
            m.emit(build(G_ATOMIC_CMPXCHG).def(old).reg(address).reg(expected).reg(new).mem(mem));
            m.to(success).icmp("eq", old, expected);
            m.copy(result, old);
        }

        G_BITCAST if shapes::lanes_straddle(m) => return Some(Refused("elements that straddle one another")),
        G_BITCAST => shapes::bitcast(m)?,
        G_MERGE_VALUES => shapes::merge(m)?,
        G_UNMERGE_VALUES => shapes::unmerge(m)?,
        G_EXTRACT if shapes::mixes_elements(m) => return Some(Refused("elements of another size")),
        G_EXTRACT => shapes::extract(m)?,
        G_INSERT => shapes::insert(m)?,
        G_SHUFFLE_VECTOR => shapes::shuffle(m)?,

        G_SMULO | G_UMULO => return Some(integers::checked_product(m)),
        G_SADDO | G_SSUBO => integers::checked_sum(m),
        G_SMULH | G_UMULH => integers::high_product(m),
        G_SMIN | G_SMAX | G_UMIN | G_UMAX => integers::min_max(m),
        G_ABS => integers::abs(m),
        G_SEXT_INREG => integers::extend_sign(m),
        G_UADDSAT | G_USUBSAT | G_SADDSAT | G_SSUBSAT => integers::saturating_sum(m),
        G_USHLSAT | G_SSHLSAT => integers::saturating_shift(m),
        G_FSHL | G_FSHR => integers::funnel_shift(m),
        G_ROTL | G_ROTR => integers::rotate(m),
        G_BSWAP => integers::swap_bytes(m),

        G_FRINT => {
            m.set_opcode(G_INTRINSIC_ROUNDEVEN);
            return Some(Changed);
        }
        G_FMINIMUM | G_FMAXIMUM => return Some(floats::min_max_or_nan(m)),
        G_IS_FPCLASS => return Some(classes::test(m)),
        G_FSUB | G_STRICT_FSUB => {
            let add = if m.opcode() == G_FSUB { G_FADD } else { G_STRICT_FADD };
            m.flagged().to(m.reg(0)).op(add, &[m.reg(1), m.fneg(m.reg(2))]);
        }
        G_LROUND | G_LLROUND => _ = m.fptosi(m.reg(0), m.op(G_INTRINSIC_ROUND, &[m.reg(1)])),
        G_INTRINSIC_LRINT | G_INTRINSIC_LLRINT => _ = m.fptosi(m.reg(0), m.op(G_FRINT, &[m.reg(1)])),
        G_FPOWI => _ = m.flagged().to(m.reg(0)).op(G_FPOW, &[m.reg(1), m.sitofp(m.ty(m.reg(0)), m.reg(2))]),
        G_SITOFP | G_UITOFP => {
            let (ty, truth) = (m.ty(m.reg(0)), if m.opcode() == G_SITOFP { -1.0 } else { 1.0 });
            m.to(m.reg(0)).select(m.reg(1), m.float(ty, truth), m.float(ty, 0.0));
        }
        G_FMAD => multiply_add(m),
        G_INTRINSIC_ROUND => floats::round(m),
        G_FCOPYSIGN => floats::copy_sign(m),
        G_FPTRUNC if (m.ty(m.reg(0)), m.ty(m.reg(1))) == (Llt::S16, S64) => floats::double_to_half(m),
        opcode if vectors::reduction_step(opcode).is_some() && m.ty(m.reg(1)).is_scalar() => {
            m.set_opcode(COPY);
            return Some(Changed);
        }
        _ => return None,
    }
    Some(Replaced)
}

/// A new register with the type, and the class or bank, of `model`.
fn like(m: Site, model: Reg) -> Reg {
    m.edit(|b| b.new_reg_like(model))
}
