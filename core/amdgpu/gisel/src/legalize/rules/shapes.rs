//! Operations that move values about, and control flow.

use super::prelude::*;

pub(super) fn decide(cpu: &Cpu, query: &Query) -> Option<Action> {
    let (t, u) = (query.slot(0), query.slot(1));
    let is_tuple = t.ty.is_vector() && matches!(t.ty.element(), S32 | S64) && cpu.is_class_type(t.ty);
    let packs = cpu.st.has(Feature::Gfx9Insts);
    let on_stack = t.ty == Llt::pointer(PRIVATE, 32);
    match query.opcode {
        G_BR | G_FENCE | G_PREFETCH | G_INVOKE_REGION_START | G_RESET_FPENV | G_RESET_FPMODE | G_UBSANTRAP => {
            legal(true)
        }
        G_BRCOND => legal(t.is(&[S1, S32])),
        G_TRAP | G_DEBUGTRAP | G_READ_REGISTER | G_WRITE_REGISTER => custom(true),
        G_READCYCLECOUNTER | G_READSTEADYCOUNTER => legal(t.ty == S64),
        G_GET_FPENV | G_SET_FPENV => custom(t.ty == S64),
        G_SHUFFLE_VECTOR => LOWER,
        G_FRAME_INDEX | G_STACKRESTORE => legal(on_stack),
        G_DYN_STACKALLOC => legal(on_stack && u.ty == S32),
        G_STACKSAVE => custom(on_stack),
        G_GLOBAL_VALUE => custom(!on_stack),
        G_BLOCK_ADDR => legal(t.ty == Llt::pointer(FLAT, 64)),

        G_PHI => rule![
            legal(t.is(&[S1, S16, S32, S64, Llt::scalar(128), Llt::scalar(256), V2S16, Llt::V4S16])),
            legal(is_tuple || t.ty.is_pointer()),
            t.within(16, 256),
            t.power_of_two(32),
            t.lanes_at_most(S32, 16),
            no_lone_element(t),
            t.no_vector(),
        ],
        G_SELECT => {
            let segments = [LOCAL, PRIVATE].map(|space| Llt::pointer(space, 32));
            let is_native = t.is(&[S16, S32, S64, V2S16, Llt::V4S16, V2S32])
                || t.is(&segments.map(|pointer| pointer.with_lanes(2)))
                || t.ty.is_pointer();
            let is_even_dwords =
                t.ty.lanes().is_multiple_of(2) && (t.is_vector_of(S32) || segments.contains(&t.ty.element()));
            rule![
                legal(is_native && u.is(&[S1, S32])),
                t.within(16, 64),
                u.no_vector(),
                no_lone_element(t),
                when(is_even_dwords, t.lanes_at_most(t.ty.element(), 2)),
                t.no_vector(),
                t.power_of_two(0),
            ]
        }
        G_IMPLICIT_DEF | G_FREEZE => rule![
            legal(cpu.is_class_type(t.ty) || t.is(&[S1, S16])),
            t.lanes_within(S32, 16, 32),
            no_lone_element(t),
            t.elements_at_least(32),
            when(t.ty.element_bits > MOST_BITS, t.narrow(MOST_BITS)),
            t.power_of_two(32),
            t.lanes_at_most(S32, 16),
        ],
        G_BITCAST => rule![legal(cpu.is_class_type(t.ty) && cpu.is_class_type(u.ty)), LOWER],

        G_BUILD_VECTOR => rule![
            legal(is_tuple),
            t.lanes_within(S32, 16, 32),
            t.lanes_at_most(S64, 16),
            when(t.ty.element_bits == 16 && t.ty.lanes() > 2, t.split(2)),
            cpu.as_large_as_a_class(t),
            custom(!packs && t.ty == V2S16),
            t.elements_at_least(if packs { 16 } else { 32 }),
            legal(cpu.fills_registers(t.ty)),
        ],
        G_BUILD_VECTOR_TRUNC => when(t.ty == V2S16, legal(packs).or(custom(true))),
        G_CONCAT_VECTORS => rule![
            legal(cpu.fills_registers(t.ty) && cpu.fills_registers(u.ty)),
            t.lanes_at_most(S32, 32),
            u.lanes_at_most(S16, 2),
            t.lanes_at_most(S16, 64),
        ],
        G_MERGE_VALUES => merging(cpu, t, u),
        G_UNMERGE_VALUES => merging(cpu, u, t),
        G_EXTRACT => field(u, t),
        G_INSERT => field(t, u),
        G_EXTRACT_VECTOR_ELT => element(cpu, u, t, query.slot(2)),
        G_INSERT_VECTOR_ELT => element(cpu, t, u, query.slot(2)),

        G_VECREDUCE_ADD | G_VECREDUCE_MUL | G_VECREDUCE_AND | G_VECREDUCE_OR | G_VECREDUCE_XOR | G_VECREDUCE_SMIN
        | G_VECREDUCE_SMAX | G_VECREDUCE_UMIN | G_VECREDUCE_UMAX | G_VECREDUCE_FMUL | G_VECREDUCE_FMIN
        | G_VECREDUCE_FMAX | G_VECREDUCE_FMINIMUM | G_VECREDUCE_FMAXIMUM => rule![u.no_vector(), LOWER],
        _ => None,
    }
}

fn merging(cpu: &Cpu, whole: Slot, part: Slot) -> Option<Action> {
    let has_odd_elements = |t: Slot| !t.ty.element_bits.is_power_of_two() || !(8..=512).contains(&t.ty.element_bits);
    let rounded = match (whole.bits() + 1).next_power_of_two() {
        256.. => (whole.bits() + 1).next_multiple_of(64),
        power => power,
    };
    rule![
        legal(cpu.fills_registers(whole.ty) && cpu.fills_registers(part.ty)),
        lower(whole.bits() == 32),
        part.at_least(16),
        part.power_of_two(16),
        no_lone_element(whole),
        when(part.ty == S16, whole.lanes_at_most(S16, 2)),
        part.within(32, 512),
        when(has_odd_elements(part), part.no_vector()),
        when(has_odd_elements(whole), whole.no_vector()),
        whole.within(32, MOST_BITS),
        when(!whole.bits().is_multiple_of(16), whole.widen(rounded)),
        part.no_vector(),
        whole.no_vector(),
    ]
}

fn field(whole: Slot, part: Slot) -> Option<Action> {
    rule![
        lower(whole.ty.is_vector() || (part.ty == S16 && whole.bits() == 32)),
        legal(whole.bits().is_multiple_of(32) && part.bits().is_multiple_of(16)),
        whole.elements_at_least(16),
        part.elements_at_least(16),
        whole.power_of_two(32),
    ]
}

/// Registers can be indexed by dwords and pairs of them.
fn element(cpu: &Cpu, vector: Slot, element: Slot, index: Slot) -> Option<Action> {
    let (bits, is_dwords) = (element.bits(), vector.bits().is_multiple_of(32));
    let as_vector_of = |unit: Llt| Some(Action::Bitcast(unit.with_lanes(vector.bits() / unit.bits())));
    rule![
        custom(element.ty.is_pointer() && bits > 64),
        custom(matches!(bits, 32 | 64) && index.bits() == 32 && has_class(vector.bits())),
        when(is_dwords && bits < 32, as_vector_of(S32)),
        when(is_dwords && bits > 64, as_vector_of(if bits.is_multiple_of(64) { S64 } else { S32 })),
        element.within(32, 64),
        index.within(32, 32),
        vector.lanes_at_most(S32, 32),
        cpu.as_large_as_a_class(vector),
        LOWER,
    ]
}
