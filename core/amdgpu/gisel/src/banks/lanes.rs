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
pub(super) fn repeat_for_each_value(b: &mut Builder, inst: Inst, divergent: &[Reg]) {
    let waterfall = Waterfall::open(b, [inst; 2], false);
    let mut agreeing = None;
    for &vector in divergent {
        let kind = (SGPR, b.ty(vector));
        let scalar = b.register(kind);
        read(b, scalar.into(), vector, Lane::First);
        narrow_to_equal(b, vector, scalar, &mut agreeing);
        for index in b[inst].indexed().filter(|(_, it)| it.as_reg() == Some(vector)).map(|it| it.0).collect::<Vec<_>>()
        {
            b.set_reg(inst.op(index), scalar);
        }
    }
    waterfall.close(b, agreeing);
}

/// A loop that takes the lanes group by group.
///
/// ```text
/// head:     turn on the lanes that agree with the first
/// body:     the work; turn those lanes off, and go to head while any is left
/// restore:  turn all lanes on again
/// ```
pub(crate) struct Waterfall {
    pub start: Block,
    pub head: Block,
    pub body: Block,
    restore: Block,
    rest: Block,
    all_lanes: Reg,
    waiting: Reg,
}

impl Waterfall {
    /// Moves the instructions from `first` to `last` to the body. The builder goes from before them to the head. In one of its
    /// two passes llc adds a phi that nothing reads.
    pub fn open(b: &mut Builder, [first, last]: [Inst; 2], has_phi: bool) -> Waterfall {
        let (class, start) = (b.wave().mask_class, b.block_of(first));
        let [all_lanes, unset] = [(); 2].map(|()| b.new_reg(class));
        b.add(build(op::IMPLICIT_DEF).def(unset));
        let phi = has_phi.then(|| b.new_reg(class));
        let waiting = b.new_reg(class);

        let mut previous = start;
        let [head, body, restore, rest] = [(); 4].map(|()| {
            previous = b.new_block_after(previous, None);
            previous
        });
        b.transfer_edges_and_phis(start, rest);
        for (from, to) in [(start, head), (head, body), (body, restore), (body, head), (restore, rest)] {
            b.add_edge(from, to);
        }
        for (to, from) in [(b.end(rest), b.after(last)), (b.end(body), b.before(first))] {
            let end = b.end(start);
            b.move_range(to, from, end);
        }
        b.go_to(b.end(head));
        if let Some(phi) = phi {
            b.add(build(op::PHI).def(phi).reg(unset).block(start).reg(waiting).block(body));
        }
        Waterfall { start, head, body, restore, rest, all_lanes, waiting }
    }

    /// `agreeing` holds for the lanes of this round. The builder then stands after the loop.
    pub fn close(self, b: &mut Builder, agreeing: Option<Reg>) {
        let (wave, waiting) = (b.wave(), self.waiting);
        let mask = b.register(Llt::scalar(wave.size));
        b.set_class(mask, wave.mask_class);
        convergent(b, intrinsic::BALLOT, mask.into(), agreeing.expect("the body reads a divergent operand"));
        b.add(build(wave.and_save_exec).def(waiting).killed(mask));
        b[waiting].set_hint(0, mask);

        b.go_to(b.end(self.body));
        b.add(build(wave.xor_term).def(wave.exec).reg(wave.exec).reg(waiting));
        b.add(build(op::SI_WATERFALL_LOOP).block(self.head));
        b.go_to(b.end(self.start));
        b.add(build(wave.mov).def(self.all_lanes).reg(wave.exec));
        b.go_to(b.end(self.restore));
        b.add(build(wave.mov_term).def(wave.exec).reg(self.all_lanes));
        b.go_to(b.start(self.rest));
    }
}

/// Narrows `agreeing` to the lanes in which `vector` is `scalar`.
pub(crate) fn narrow_to_equal(b: &mut Builder, vector: Reg, scalar: Reg, agreeing: &mut Option<Reg>) {
    let ty = b.ty(vector);
    let part = if ty.bits().is_multiple_of(64) { Llt::S64 } else { Llt::S32 };
    let [theirs, firsts] = [(VGPR, vector), (SGPR, scalar)]
        .map(|(bank, whole)| if ty.bits() <= part.bits() { vec![whole] } else { b.split((bank, part), whole) });
    for (first, their) in firsts.into_iter().zip(theirs) {
        let equal = b.compare((VCC, Llt::S1), "eq", first, their);
        *agreeing = Some(agreeing.map_or(equal, |so_far| b.op(op::G_AND, (VCC, Llt::S1), [so_far, equal])));
    }
}
