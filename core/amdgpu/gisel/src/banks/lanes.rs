//! Bringing values from VGPRs to SGPRs: by reading one lane, or in a loop over all the values that lanes have.

use gisel::Dest;

use crate::prelude::*;

/// Which lane is read.
#[derive(Clone, Copy)]
pub(super) enum Lane {
    /// They all hold the same, so a later copy to VGPRs may skip the read.
    Any,
    First,
}

/// It reads 32 bits at a time.
pub(super) fn read(b: &mut Builder, dest: Dest, vector: Reg, lane: Lane) -> Reg {
    let ty = b.ty(vector);
    if ty.bits() <= 32 {
        return match lane {
            Lane::Any => b.op(op::G_AMDGPU_READANYLANE, dest, [vector]),
            Lane::First => convergent(b, intrinsic::READFIRSTLANE, dest, vector),
        };
    }
    let piece = if ty.is_vector() { ty.resized(ty.element_bits.max(32)) } else { Llt::S32 };
    let mut pieces = b.split((VGPR, piece), vector);
    for each in &mut pieces {
        *each = read(b, (SGPR, piece).into(), *each, lane);
    }
    b.join(dest, &pieces)
}

fn convergent(b: &mut Builder, called: mir::Intrinsic, dest: Dest, input: Reg) -> Reg {
    b.op_with(op::G_INTRINSIC_CONVERGENT, dest, &[Operand::Intrinsic(called), input.into()], InstFlags::empty())
}

/// Runs `inst` once for each set of values that lanes have in `divergent`, with those lanes on.
///
/// ```text
/// head:     turn on the lanes that agree with the first
/// body:     inst; turn those lanes off, and go to head while any is left
/// restore:  turn all lanes on again
/// ```
pub(super) fn repeat_for_each_value(b: &mut Builder, inst: Inst, divergent: &[Reg]) {
    let (wave, start) = (b.wave(), b.block_of(inst));
    let [all_lanes, unused, waiting] = [(); 3].map(|()| b.new_reg(wave.mask_class));
    b.add(build(op::IMPLICIT_DEF).def(unused));

    let mut last = start;
    let [head, body, restore, rest] = [(); 4].map(|()| {
        last = b.new_block_after(last, None);
        last
    });
    b.transfer_edges_and_phis(start, rest);
    for (from, to) in [(start, head), (head, body), (body, restore), (body, head), (restore, rest)] {
        b.add_edge(from, to);
    }
    let (rest_end, tail, start_end, body_end) = (b.end(rest), b.after(inst), b.end(start), b.end(body));
    b.move_range(rest_end, tail, start_end);
    b.move_to(body_end, inst);

    b.go_to(b.end(head));
    let mut agreeing = None;
    for &vector in divergent {
        let scalar = first_value(b, vector, &mut agreeing);
        for index in b[inst].indexed().filter(|(_, it)| it.as_reg() == Some(vector)).map(|it| it.0).collect::<Vec<_>>()
        {
            b.set_reg(inst.op(index), scalar);
        }
    }
    let mask = b.register(Llt::scalar(wave.size));
    b.set_class(mask, wave.mask_class);
    convergent(b, intrinsic::BALLOT, mask.into(), agreeing.expect("there is a divergent operand"));
    b.add(build(wave.and_save_exec).def(waiting).killed(mask));
    b[waiting].set_hint(0, mask);

    b.go_to(body_end);
    b.add(build(wave.xor_term).def(wave.exec).reg(wave.exec).reg(waiting));
    b.add(build(op::SI_WATERFALL_LOOP).block(head));
    b.go_to(start_end);
    b.add(build(wave.mov).def(all_lanes).reg(wave.exec));
    b.go_to(b.end(restore));
    b.add(build(wave.mov_term).def(wave.exec).reg(all_lanes));
}

/// The first lane's value of `vector`. It narrows `agreeing` to the lanes that have the same.
fn first_value(b: &mut Builder, vector: Reg, agreeing: &mut Option<Reg>) -> Reg {
    let ty = b.ty(vector);
    let scalar = b.register((SGPR, ty));
    read(b, scalar.into(), vector, Lane::First);
    let part = if ty.bits().is_multiple_of(64) { Llt::S64 } else { Llt::S32 };
    let [theirs, firsts] = [(VGPR, vector), (SGPR, scalar)]
        .map(|(bank, whole)| if ty.bits() <= part.bits() { vec![whole] } else { b.split((bank, part), whole) });
    for (first, their) in firsts.into_iter().zip(theirs) {
        let equal = b.compare((VCC, Llt::S1), "eq", first, their);
        *agreeing = Some(agreeing.map_or(equal, |so_far| b.op(op::G_AND, (VCC, Llt::S1), [so_far, equal])));
    }
    scalar
}
