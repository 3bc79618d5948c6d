//! Arithmetic, logic and comparisons of integers and pointers.

use super::prelude::*;

pub(super) fn decide(cpu: &Cpu, query: &Query) -> Option<Action> {
    let (st, t, u, least) = (&cpu.st, query.slot(0), query.slot(1), cpu.least_bits());
    let is_native = cpu.is_word(t.ty) || cpu.is_pair(t.ty);
    let pairs = || when(cpu.has_pairs(), t.in_pairs(S16));
    let at_most_pairs = || when(cpu.has_pairs(), t.lanes_at_most(S16, 2));
    let is_dword_or_two = t.is(&[S32, S64]);
    match query.opcode {
        G_ADD | G_SUB | G_MUL => {
            let multiplies_long = query.opcode == G_MUL && st.generation() >= Gfx7;
            rule![
                legal(is_native || (t.ty == S64 && st.has_scalar_add_sub_64())),
                pairs(),
                t.no_vector(),
                t.at_least(least),
                t.multiple_of(32),
                custom(multiplies_long),
                t.at_most(32),
            ]
        }
        G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE => {
            rule![legal(t.ty == S32 && u.is(&[S1, S32])), t.within(32, 32), t.no_vector()]
        }
        G_SADDO | G_SSUBO => LOWER,
        G_UMULO | G_SMULO => rule![t.no_vector(), t.at_least(32), LOWER],
        G_UMULH | G_SMULH => {
            let byte = Llt::scalar(8);
            let bytes = rule![t.lanes_at_most(byte, 2), lower(t.is_vector_of(byte))];
            rule![legal(t.ty == S32), t.at_most(32), when(cpu.has_pairs(), bytes), t.no_vector(), LOWER]
        }
        G_UDIV | G_SDIV | G_UREM | G_SREM | G_UDIVREM | G_SDIVREM => {
            rule![custom(is_dword_or_two), t.within(32, 64), t.power_of_two(32), t.no_vector()]
        }
        G_UADDSAT | G_USUBSAT | G_SADDSAT | G_SSUBSAT if cpu.has_pairs() => {
            rule![legal(is_native), t.elements_at_least(16), pairs(), t.no_vector(), t.power_of_two(32), LOWER]
        }
        G_UADDSAT | G_USUBSAT if st.has(Feature::IntClampInsts) => {
            rule![legal(is_native), t.at_least(least), t.no_vector(), when(least == 16, t.power_of_two(16)), LOWER]
        }
        G_UADDSAT | G_USUBSAT | G_SADDSAT | G_SSUBSAT | G_USHLSAT | G_SSHLSAT => {
            rule![t.at_least(least), t.no_vector(), LOWER]
        }
        G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS => rule![
            legal(is_native || (t.ty == S64 && query.opcode != G_ABS && st.has(Feature::Gfx1250Insts))),
            at_most_pairs(),
            when(cpu.has_16_bits() && !cpu.has_pairs(), t.power_of_two(0)),
            t.at_least(least),
            t.power_of_two(0),
            t.no_vector(),
            LOWER,
        ],

        G_AND | G_OR | G_XOR => rule![
            legal(t.is(&[S1, S16, S32, S64, V2S16, Llt::V4S16, V2S32])),
            t.within(32, 64),
            no_lone_element(t),
            in_two_dwords(t),
            t.power_of_two(0),
            t.no_vector(),
        ],
        G_SHL | G_LSHR | G_ASHR => {
            let is_short = t.ty.is_scalar() && t.bits() <= 16;
            let short_amount = rule![when(is_short, u.at_least(16)), when(t.ty == S16, u.at_most(16))];
            rule![
                legal((is_native && u.ty == t.ty) || (t.ty, u.ty) == (S64, S32)),
                at_most_pairs(),
                when(cpu.has_16_bits(), short_amount),
                u.within(32, 32),
                t.power_of_two(least),
                t.within(least, 64),
                t.no_vector(),
            ]
        }
        G_FSHL | G_FSHR => rule![
            legal(query.opcode == G_FSHR && (t.ty, u.ty) == (S32, S32)),
            lower(cpu.is_pair(t.ty) && u.ty == V2S16),
            when(cpu.has_pairs() || query.opcode == G_FSHR, t.in_pairs(S16)),
            t.no_vector(),
            LOWER,
        ],
        G_ROTL | G_ROTR => rule![t.no_vector(), LOWER],
        G_SEXT_INREG => {
            rule![legal(is_dword_or_two), t.within(32, 64), lower(cpu.is_pair(t.ty)), pairs(), t.no_vector(), LOWER]
        }
        G_SBFX | G_UBFX => rule![
            legal(is_dword_or_two && u.ty == S32),
            u.within(32, 32),
            t.within(32, 64),
            t.power_of_two(0),
            t.no_vector(),
        ],
        G_BITREVERSE => rule![legal(is_dword_or_two), t.within(32, 64), t.no_vector(), t.power_of_two(0)],
        G_BSWAP if cpu.has_16_bits() => {
            rule![legal(t.is(&[S16, S32, V2S16])), t.in_pairs(S16), t.power_of_two(0), t.within(16, 32), t.no_vector()]
        }
        G_BSWAP => {
            rule![legal(t.ty == S32), when(t.bits() > 32, t.power_of_two(0)), t.at_most(32), t.no_vector(), LOWER]
        }
        G_CTPOP | G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF => rule![
            when(t.ty == S32 && u.is(&[S32, S64]), custom(matches!(query.opcode, G_CTLZ | G_CTTZ)).or(legal(true))),
            custom(query.opcode == G_CTLZ_ZERO_UNDEF && u.ty.is_scalar() && u.bits() < 32),
            t.within(32, 32),
            when(query.opcode == G_CTPOP, u.power_of_two(32)),
            u.within(32, 64),
            t.no_vector(),
            u.power_of_two(32),
        ],

        G_ICMP => rule![
            legal(t.is(&[S1, S32]) && (u.is(&[S32, S64]) || u.ty.is_pointer())),
            legal(t.ty == S1 && cpu.is_word(u.ty)),
            u.power_of_two(0),
            u.within(32, 64),
            t.no_vector(),
        ],
        G_CONSTANT => {
            rule![legal(t.is(&[S1, S16, S32, S64]) || t.ty.is_pointer()), t.within(32, 64), t.power_of_two(0)]
        }
        G_TRUNC => rule![
            legal(t.ty.is_scalar() || (t.ty, u.ty) == (V2S16, V2S32)),
            t.lanes_at_most(S16, 2),
            when(t.ty.element_bits == 16 || t.ty.element_bits >= 32, t.no_vector()),
            legal(true),
        ],
        G_SEXT | G_ZEXT | G_ANYEXT => rule![
            legal(t.is(&[S16, S32, S64]) && u.is(&[S1, S16, S32])),
            t.no_vector(),
            t.within(32, 64),
            u.power_of_two(32),
        ],

        G_INTTOPTR => rule![t.no_vector(), legal(t.bits() == u.bits()), u.within(t.bits(), t.bits())],
        G_PTRTOINT => rule![t.no_vector(), legal(t.bits() == u.bits()), t.within(u.bits(), u.bits())],
        G_PTR_ADD if super::memory::is_buffer_pointer(t.ty) => None,
        G_PTR_ADD => rule![t.no_vector(), legal(t.bits() == u.bits()), u.within(t.bits(), t.bits())],
        G_PTRMASK => rule![
            legal(t.bits() == u.bits() && u.is(&[S32, S64])),
            when(u.bits() < t.ty.element_bits, u.widen(t.ty.element_bits)),
            when(u.bits() > t.ty.element_bits, u.narrow(t.ty.element_bits)),
        ],
        G_ADDRSPACE_CAST => rule![t.no_vector(), custom(true)],
        _ => None,
    }
}

/// The pieces are about equal, and of about 64 bits.
fn in_two_dwords(t: Slot) -> Option<Action> {
    let is_long = t.ty.is_vector() && t.bits() > 64 && t.ty.element_bits < 64;
    when(is_long, t.split((t.ty.lanes() + 1) / t.bits().div_ceil(64)))
}
