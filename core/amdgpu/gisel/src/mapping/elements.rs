//! An element of a vector at an index that is known only at run time. A short vector takes a choice for each element. A long
//! one takes indexed moves of 32 bits, whose index must be in an SGPR.

use amdgpu_dag::shared::prefers_selects;

use super::mend::Job;
use super::scalars::{self, base_and_offset, narrow_to};
use super::set_bank;
use crate::banks::lower::with_constant;
use crate::prelude::*;

const S32: Llt = Llt::S32;

/// What the choices of one instruction share.
struct Choices {
    index: Reg,
    flag: (RegBank, Llt),
    /// An element is one of these, or two.
    piece: Llt,
    pieces: Vec<Reg>,
}

impl Choices {
    fn is_at(&self, b: &mut Builder, position: usize) -> Reg {
        let position = b.int(SGPR_32, position as i64);
        b.compare(self.flag, "eq", self.index, position)
    }
}

impl Job<'_, '_> {
    pub(super) fn extract_element(&mut self) -> Option<()> {
        let (result, vector, bank) = (self.reg(0), self.reg(1), self.bank(0)?);
        let halves = self.halves(0);
        let results = halves.map_or(vec![result], Vec::from);
        if let Some(choices) = self.choices(2, halves.is_some()) {
            let b = &mut *self.b;
            choices.pieces.iter().for_each(|&piece| set_bank(b, piece, bank));
            let mut chosen = choices.pieces[..results.len()].to_vec();
            for (position, element) in choices.pieces.chunks(results.len()).enumerate().skip(1) {
                let is_here = choices.is_at(b, position);
                for (so_far, &piece) in chosen.iter_mut().zip(element) {
                    *so_far = b.op(op::G_SELECT, (bank, choices.piece), [is_here, piece, *so_far]);
                }
            }
            results.into_iter().zip(chosen).for_each(|(result, piece)| _ = b.copy(result, piece));
            return self.finish_in(bank);
        }

        let (base, offset) = self.hoist_offset(2);
        let moves = if halves.is_some() {
            let (dwords, indices, first) = self.by_dwords(vector, base?)?;
            let moves: Vec<Reg> = (0..2)
                .map(|half| self.b.op(op::G_EXTRACT_VECTOR_ELT, results[half], [dwords, indices[half]]))
                .collect();
            let (last, index) = (self.b.def_of(moves[1])?, self.reg(2));
            self.finish_in(bank);
            scalars::repeat(self.b, [first, last], &[index]);
            [first.op(1), last.op(0)]
        } else {
            self.take_all();
            let index = self.reg(2);
            scalars::repeat(self.b, [self.inst; 2], &[index]);
            [self.inst.op(2), self.inst.op(0)]
        };
        // Each round of the loop reads an SGPR for the lanes that are on.
        if bank == VGPR && self.bank(1) == Some(SGPR) {
            let b = &mut *self.b;
            let mut scalars = Vec::new();
            for &result in &results {
                let (kind, def) = ((SGPR, b.ty(result)), b.def_of(result)?);
                scalars.push(b.register(kind));
                b.set_reg(def.op(0), *scalars.last()?);
            }
            b.go_to(b.after(moves[1].inst));
            for (result, scalar) in results.into_iter().zip(scalars) {
                b.op(op::V_MOV_B32_e32, result, [scalar]);
                narrow_to(b, result, class::VGPR_32);
                narrow_to(b, scalar, class::SReg_32);
            }
        }
        self.add_offset(moves[0], offset);
        Some(())
    }

    pub(super) fn insert_element(&mut self) -> Option<()> {
        let (result, bank, halves) = (self.reg(0), self.bank(0)?, self.halves(2));
        let (vector, ty) = (self.stand_in(1), self.b.ty(result));
        self.take(1);
        self.b[vector].ty = Some(ty);
        let inserted = halves.map_or(vec![self.reg(2)], Vec::from);
        if let Some(choices) = self.choices(3, halves.is_some()) {
            let b = &mut *self.b;
            let mut pieces = Vec::new();
            for (position, element) in choices.pieces.chunks(inserted.len()).enumerate() {
                let is_here = choices.is_at(b, position);
                for (&new, &old) in inserted.iter().zip(element) {
                    let is_elsewhere = b.own_bank(new).is_some_and(|own| own != bank);
                    let new = if is_elsewhere { b.copy((bank, choices.piece), new) } else { new };
                    [new, old].iter().for_each(|&reg| set_bank(b, reg, bank));
                    pieces.push(b.op(op::G_SELECT, (bank, choices.piece), [is_here, new, old]));
                }
            }
            if halves.is_some() {
                let dwords = b.join((bank, Llt::vector(pieces.len() as u16, S32)), &pieces);
                b.op(op::G_BITCAST, result, [dwords]);
            } else {
                b.join(result, &pieces);
            }
            return self.finish_in(bank);
        }

        let (base, offset) = self.hoist_offset(3);
        let index = self.reg(3);
        if halves.is_none() {
            scalars::repeat(self.b, [self.inst; 2], &[index]);
            self.add_offset(self.inst.op(3), offset);
            return Some(());
        }
        let (mut dwords, indices, first) = self.by_dwords(vector, base?)?;
        let kind = (bank, self.b.ty(dwords));
        for (half, index) in inserted.into_iter().zip(indices) {
            dwords = self.b.op(op::G_INSERT_VECTOR_ELT, kind, [dwords, half, index]);
        }
        let last = self.b.def_of(dwords)?;
        self.erase();
        self.b.go_to(self.b.after(last));
        scalars::repeat(self.b, [first, last], &[index]);
        self.b.op(op::G_BITCAST, result, [dwords]);
        self.add_offset(first.op(1), offset);
        Some(())
    }

    /// Takes the vector apart, if choices are the better way. `place` is that of the index.
    fn choices(&mut self, place: usize, is_halved: bool) -> Option<Choices> {
        let (vector, mut index) = (self.reg(1), self.reg(place));
        let (ty, is_index_scalar) = (self.b.ty(vector), self.bank(place) == Some(SGPR));
        if !prefers_selects(self.b, ty.lanes(), ty.element_bits, !is_index_scalar) {
            return None;
        }
        let is_scalar = (0..=place).all(|operand| self.bank(operand) == Some(SGPR));
        if is_index_scalar && !is_scalar {
            index = self.b.copy(VGPR_32, index);
        }
        let piece = if is_halved { S32 } else { ty.element() };
        let flag = if is_scalar { SGPR_32 } else { (VCC, Llt::S1) };
        Some(Choices { index, flag, piece, pieces: self.b.split(piece, vector) })
    }

    /// Takes a small constant out of an index that needs a loop, so that selection can fold it into the move. Gives the rest
    /// of the index, and what has been taken out.
    fn hoist_offset(&mut self, place: usize) -> (Option<Reg>, i32) {
        let (base, offset) = base_and_offset(self.b, self.reg(place));
        let is_within = (1..self.b.ty(self.reg(1)).lanes() as i32).contains(&offset);
        match base.filter(|_| is_within && self.bank(place) != Some(SGPR)) {
            Some(rest) => {
                self.set_reg(place, rest);
                (base, offset)
            }
            None => (base, 0),
        }
    }

    fn add_offset(&mut self, index: OpRef, offset: i32) {
        if offset != 0 {
            self.b.go_to(index.inst);
            let rest = self.b[index].reg();
            let whole = with_constant(self.b, op::G_ADD, SGPR_32, rest, offset.into());
            self.b.set_reg(index, whole);
        }
    }

    /// The vector as dwords, the indices of an element's halves in it, and the first instruction that depends on `index`.
    fn by_dwords(&mut self, vector: Reg, index: Reg) -> Option<(Reg, [Reg; 2], Inst)> {
        let (bank, b) = (self.bank(1)?, &mut *self.b);
        let ty = Llt::vector(2 * b.ty(vector).elements, S32);
        let dwords = b.op(op::G_BITCAST, (bank, ty), [vector]);
        let one = b.int(SGPR_32, 1);
        let low = b.op(op::G_SHL, SGPR_32, [index, one]);
        let high = b.op(op::G_ADD, SGPR_32, [low, one]);
        Some((dwords, [low, high], b.def_of(low)?))
    }
}
