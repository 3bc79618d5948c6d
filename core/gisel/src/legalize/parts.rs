//! Cutting values into pieces, and putting them together.

use super::prelude::*;

pub(super) fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The largest type that divides both, and is as much like `a` as it can be.
pub(super) fn common_part(a: Llt, b: Llt) -> Llt {
    let bits = gcd(a.bits(), b.bits());
    match (a.is_vector(), b.is_vector()) {
        _ if a.bits() == b.bits() => a,
        (true, true) if bits >= a.element_bits => a.with_lanes(bits / a.element_bits),
        (true, true) => Llt::scalar(bits),
        (true, false) if a.element_bits == b.bits() => a.element(),
        (false, true) if b.element_bits == a.bits() => a,
        _ => Llt::scalar(gcd(a.element_bits, b.element_bits)),
    }
}

/// The smallest type that both divide, likewise.
pub(super) fn common_whole(a: Llt, b: Llt) -> Llt {
    let bits = (a.bits() / gcd(a.bits(), b.bits())).saturating_mul(b.bits());
    match bits {
        _ if bits == a.bits() => a,
        _ if a.is_vector() || b.is_vector() => a.with_lanes(bits / a.element_bits),
        _ if bits == b.bits() => b,
        _ => Llt::scalar(bits),
    }
}

impl Site<'_, '_> {
    /// The pieces may be those of an unmerge that is there already.
    pub fn split(self, part: Llt, whole: Reg) -> Vec<Reg> {
        self.edit(|b| b.split(part, whole))
    }

    pub fn halves(self, whole: Reg) -> [Reg; 2] {
        let halves = self.split(Llt::scalar(self.bits(whole) / 2), whole);
        [halves[0], halves[1]]
    }

    /// The pieces are new, and no later unmerge shares them.
    pub fn split_anew(self, part: Llt, whole: Reg) -> Vec<Reg> {
        let parts: Vec<Reg> = (0..self.bits(whole) / part.bits()).map(|_| self.fresh(part)).collect();
        self.split_into(&parts, whole);
        parts
    }

    pub fn split_into(self, parts: &[Reg], whole: Reg) {
        let dests: Vec<Dest> = parts.iter().map(|&part| part.into()).collect();
        self.several(G_UNMERGE_VALUES, &dests, &[whole.into()]);
    }

    /// As [`Site::split_into`], but a later unmerge may share the pieces.
    pub(super) fn split_openly(self, parts: &[Reg], whole: Reg) {
        self.emit(parts.iter().fold(build(G_UNMERGE_VALUES), |new, &part| new.def(part)).reg(whole));
    }

    pub(super) fn split_unless_whole(self, part: Llt, whole: Reg) -> Vec<Reg> {
        if self.ty(whole) == part { vec![whole] } else { self.split(part, whole) }
    }

    pub fn join(self, dest: impl Into<Dest>, parts: &[Reg]) -> Reg {
        self.edit(|b| b.join(dest, parts))
    }

    pub(super) fn join_unless_one(self, ty: Llt, parts: &[Reg]) -> Reg {
        if let [only] = parts { *only } else { self.join(ty, parts) }
    }

    pub fn extract(self, dest: impl Into<Dest>, whole: Reg, offset: u32) -> Reg {
        let part = self.fresh(dest);
        if self.bits(part) == self.bits(whole) {
            return self.reinterpret(part, whole);
        }
        self.emit(build(G_EXTRACT).def(part).reg(whole).imm(offset.into()));
        part
    }

    pub fn element(self, vector: Reg, index: Reg) -> Reg {
        self.to(self.ty(vector).element()).op(G_EXTRACT_VECTOR_ELT, &[vector, index])
    }

    /// Pieces of `lanes` elements. The last has what is left.
    pub(super) fn split_lanes(self, vector: Reg, lanes: u32) -> Vec<Reg> {
        let ty = self.ty(vector);
        if ty.lanes().is_multiple_of(lanes) {
            return self.split_anew(ty.with_lanes(lanes), vector);
        }
        let elements = self.split_anew(ty.element(), vector);
        let piece = |chunk: &[Reg]| self.join_unless_one(ty.with_lanes(chunk.len() as u32), chunk);
        elements.chunks(lanes as usize).map(piece).collect()
    }

    /// Pieces of type `part`, and a last one with what is left.
    pub(super) fn split_unevenly(self, part: Llt, whole: Reg) -> Vec<Reg> {
        let ty = self.ty(whole);
        if ty.bits().is_multiple_of(part.bits()) {
            return self.split_anew(part, whole);
        }
        if !part.is_vector() {
            let piece = |offset: u32| match ty.bits() - offset {
                left if left < part.bits() => self.extract(Llt::scalar(left), whole, offset),
                _ => self.extract(part, whole, offset),
            };
            return (0..ty.bits()).step_by(part.bits() as usize).map(piece).collect();
        }
        let left = ty.lanes() % part.lanes();
        if left < 2 || !part.lanes().is_multiple_of(left) {
            return self.split_lanes(whole, part.lanes());
        }
        let units = self.split_anew(ty.with_lanes(left), whole);
        units.chunks((part.lanes() / left) as usize).map(|chunk| self.join_unless_one(part, chunk)).collect()
    }

    /// The other way round.
    pub(super) fn join_unevenly(self, result: Reg, parts: &[Reg]) {
        let (ty, first, last) = (self.ty(result), self.ty(parts[0]), self.ty(parts[parts.len() - 1]));
        if first == last {
            self.join(result, parts);
        } else if ty.is_vector() {
            let lanes = |&part: &Reg| match self.ty(part) {
                ty if ty.is_vector() => self.split_anew(ty.element(), part),
                _ => vec![part],
            };
            self.join(result, &parts.iter().flat_map(lanes).collect::<Vec<_>>());
        } else {
            let unit = common_part(common_part(ty, last), first);
            let units: Vec<Reg> = parts.iter().flat_map(|&part| self.split_unless_whole(unit, part)).collect();
            self.join_with_excess(result, last, &self.regroup(&units, ty, last, G_ANYEXT));
        }
    }

    /// Makes pieces of type `part` from `units`. They are extended by `extension` until the pieces also make whole `ty`s.
    pub(super) fn regroup(self, units: &[Reg], ty: Llt, part: Llt, extension: Opcode) -> Vec<Reg> {
        let unit = self.ty(units[0]);
        let count = (common_whole(ty, part).bits() / part.bits()) as usize;
        let group = (part.bits() / unit.bits()) as usize;
        let filling = |ty: Llt| match extension {
            G_ZEXT => self.int(ty, 0),
            G_ANYEXT => self.undef(ty),
            _ => self.ashr(units[units.len() - 1], self.int(S64, unit.bits() - 1)),
        };
        let mut padded = units.to_vec();
        if padded.len() < count * group {
            padded.resize(count * group, filling(unit));
        }
        let mut all_filling = None;
        let piece = |(index, chunk): (usize, &[Reg])| match extension {
            _ if index * group < units.len() => self.join_unless_one(part, chunk),
            G_SEXT => *all_filling.get_or_insert_with(|| self.join_unless_one(part, chunk)),
            _ => *all_filling.get_or_insert_with(|| filling(part)),
        };
        padded.chunks(group).take(count).enumerate().map(piece).collect()
    }

    /// Writes `result` from the first of the pieces that [`Site::regroup`] gave.
    pub(super) fn join_with_excess(self, result: Reg, part: Llt, parts: &[Reg]) {
        let ty = self.ty(result);
        let whole = common_whole(ty, part);
        if whole == ty {
            self.join(result, parts);
            return;
        }
        let all = self.join(whole, parts);
        if whole.is_vector() {
            let unused = (1..whole.bits() / ty.bits()).map(|_| self.fresh(ty));
            let results: Vec<Reg> = [result].into_iter().chain(unused).collect();
            // llc makes the whole a second time, which takes a number at -O0.
            self.split_into(&results, self.join(whole, parts));
        } else {
            self.trunc(result, all);
        }
    }

    /// Adds undefined elements.
    pub fn pad(self, dest: impl Into<Dest>, vector: Reg) -> Reg {
        let (dest, element) = (dest.into(), self.ty(vector).element());
        let mut elements = self.split_unless_whole(element, vector);
        elements.resize(self.type_for(dest).lanes() as usize, self.undef(element));
        self.join(dest, &elements)
    }

    /// Writes `result` from the first elements of `vector`.
    pub fn shorten(self, result: Reg, vector: Reg) {
        let elements = self.split(self.ty(vector).element(), vector);
        match self.ty(result) {
            ty if ty.is_vector() => self.join(result, &elements[..ty.lanes() as usize]),
            _ => self.copy(result, elements[0]),
        };
    }

    /// Has the instruction write a longer vector, whose first elements are taken at the builder's place.
    pub fn pad_result(self, ty: Llt) {
        let (result, long) = (self.reg(0), self.fresh(ty));
        self.set_reg(0, long);
        self.shorten(result, long);
    }

    /// Makes a phi for each piece that `cut` makes of the incoming values, and goes past the phis.
    pub(super) fn split_phi(self, cut: impl Fn(Reg) -> Vec<Reg>) -> Option<Vec<Reg>> {
        let mut incoming = Vec::new();
        self.for_incoming(|index| incoming.push((cut(self.reg(index)), self.operand(index + 1))));
        self.move_to(self.inst);
        let phi = |(place, &model): (usize, &Reg)| {
            let result = self.fresh(self.ty(model));
            let operands = incoming.iter().flat_map(|(parts, block)| [parts[place].into(), *block]);
            self.emit(build(G_PHI).def(result).ops(operands));
            result
        };
        let results = incoming.first()?.0.iter().enumerate().map(phi).collect();
        self.move_to(self.read(|func| func.after_phis(func.block_of(self.inst))));
        Some(results)
    }
}
