//! Unmerges of merged values, and merges of unmerged ones.

use mir::Inst;

use super::super::parts::common_whole;
use super::super::prelude::*;
use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn unmerge(&mut self) -> Option<Done> {
        let m = self.m;
        let (whole, def) = self.origin(m.last_reg())?;
        m.go_to(m.inst);
        if self.forward_each_result() {
            return Some(Replaced);
        }
        let (ty, part) = (m.ty(m.last_reg()), m.ty(m.reg(0)));
        match def.opcode() {
            G_UNMERGE_VALUES => self.unmerge_twice(def, whole),
            G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => self.unmerge_merge(&def.inputs(), None),
            cast @ (G_TRUNC | G_SEXT | G_ZEXT | G_ANYEXT) => {
                let inner = m.source(def.reg(1))?;
                let casts_each_part = match inner.opcode() {
                    G_MERGE_VALUES | G_BUILD_VECTOR => ty.is_vector() && part == ty.element(),
                    G_CONCAT_VECTORS => part.is_vector() && (cast != G_TRUNC || part.bits() <= ty.element_bits),
                    _ => false,
                };
                match cast {
                    _ if casts_each_part => self.unmerge_merge(&inner.inputs(), Some(cast)),
                    G_TRUNC => self.unmerge_truncated(def.reg(1)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Whether no result is needed any more.
    fn forward_each_result(&mut self) -> bool {
        let m = self.m;
        let mut is_needed = false;
        for (index, result) in m.results().into_iter().enumerate() {
            if !m.read(|func| func.has_uses(result)) {
                continue;
            }
            let Some(found) = self.other_holder(result) else {
                is_needed = true;
                continue;
            };
            self.forward(result, found);
            m.set_reg(index, result);
            m.edit(|b| b.changed(m.inst));
        }
        !is_needed
    }

    /// Cuts the first whole straight into the small pieces, unless its own rules would undo that.
    fn unmerge_twice(&mut self, outer: Site, middle: Reg) -> Option<Done> {
        let m = self.m;
        let (results, whole, part) = (m.results(), outer.last_reg(), m.ty(m.reg(0)));
        let ty = m.ty(m.last_reg());
        let is_stable = match m.action(G_UNMERGE_VALUES, &[ty, m.ty(whole)]) {
            Action::Legal => ty.is_vector() && self.is_legal(G_UNMERGE_VALUES, &[part, m.ty(whole)]),
            Action::Lower | Action::Impossible | Action::Fewer(0, _) | Action::Narrow(0, _) => true,
            _ => false,
        };
        if !is_stable {
            return None;
        }
        let first = outer.results().iter().position(|&result| result == middle)? * results.len();
        for (result, &piece) in results.into_iter().zip(&m.split(part, whole)[first..]) {
            self.forward(result, piece);
        }
        Some(Replaced)
    }

    fn unmerge_truncated(&mut self, wide: Reg) -> Option<Done> {
        let m = self.m;
        let (mut results, wide_ty) = (m.results(), m.ty(wide));
        let (ty, part) = (m.ty(m.last_reg()), m.ty(results[0]));
        // An operation across lanes on a vector of less than 32 bits leaves this.
        if ty.is_vector() && !wide_ty.is_vector() {
            return Some(Refused("a vector that is truncated from a scalar"));
        }
        if ty.is_vector() && ty.element() == part.element() {
            let wide_part = wide_ty.with_lanes(part.lanes());
            let would_be_padded = matches!(m.action(G_TRUNC, &[part, wide_part]), Action::More(..));
            if would_be_padded || !self.is_possible(G_UNMERGE_VALUES, &[wide_part, wide_ty]) {
                return None;
            }
            m.move_to(m.inst);
            for (&result, piece) in results.iter().zip(m.split(wide_part, wide)) {
                m.trunc(result, piece);
            }
        } else {
            let divides = wide_ty.is_scalar() && !part.is_vector() && wide_ty.bits().is_multiple_of(part.bits());
            if !divides || !self.is_possible(G_UNMERGE_VALUES, &[part, wide_ty]) {
                return None;
            }
            results.resize_with((wide_ty.bits() / part.bits()) as usize, || m.fresh(part));
            m.move_to(m.inst);
            m.split_into(&results, wide);
        }
        self.updated.extend(results);
        Some(Replaced)
    }

    /// `cast` stands between the merge of `parts` and the unmerge.
    fn unmerge_merge(&mut self, parts: &[Reg], cast: Option<Opcode>) -> Option<Done> {
        let (m, results) = (self.m, self.m.results());
        if parts.len() == results.len() {
            m.move_to(m.inst);
            self.pair_off(&results, parts, cast);
            return Some(Replaced);
        }
        if results.len().is_multiple_of(parts.len()) {
            m.move_to(m.inst);
            let ty = m.ty(m.last_reg());
            for (&part, pieces) in parts.iter().zip(results.chunks(results.len() / parts.len())) {
                let convert = |cast| m.cast(cast, m.fresh(ty.resized(ty.bits() / parts.len() as u32)), part);
                m.split_into(pieces, cast.map_or(part, convert));
            }
        } else if cast.is_none() && parts.len().is_multiple_of(results.len()) {
            m.move_to(m.inst);
            for (&result, group) in results.iter().zip(parts.chunks(parts.len() / results.len())) {
                m.join(result, group);
            }
        } else {
            return None;
        }
        self.updated.extend(results);
        Some(Replaced)
    }

    fn pair_off(&mut self, results: &[Reg], parts: &[Reg], cast: Option<Opcode>) {
        let m = self.m;
        let cast = cast.or(match (m.ty(parts[0]), m.ty(results[0])) {
            (from, to) if from == to => None,
            (_, to) if to.is_pointer() => Some(G_INTTOPTR),
            (from, _) if from.is_pointer() => Some(G_PTRTOINT),
            _ => Some(G_BITCAST),
        });
        for (&result, &part) in results.iter().zip(parts) {
            match cast {
                None => self.forward(result, part),
                Some(_) if self.users(result).is_empty() => {}
                Some(cast) => self.updated.push(m.cast(cast, result, part)),
            }
        }
    }

    /// A merge of pieces that lie side by side in what they were cut from is that value, a piece of it, or several of them.
    pub(super) fn merge(&mut self) -> Option<Done> {
        let m = self.m;
        let (result, ty, parts) = (m.reg(0), m.ty(m.reg(0)), m.inputs());
        let (unmerge, first) = self.cut_from(parts[0])?;
        let whole = m.at(unmerge).last_reg();
        let whole_ty = m.ty(whole);
        let is_alike = ty.is_vector() == whole_ty.is_vector();
        if ty == whole_ty && first == 0 {
            if !self.is_run(&parts, unmerge, 0, ty.is_vector()) {
                return None;
            }
            self.forward(result, whole);
        } else if is_alike
            && (!ty.is_vector() || ty.element() == whole_ty.element())
            && first.is_multiple_of(parts.len())
            && common_whole(whole_ty, ty) == whole_ty
        {
            if !self.is_run(&parts, unmerge, first, false) {
                return None;
            }
            m.go_to(m.inst);
            self.forward(result, *m.split(ty, whole).get(first / parts.len())?);
        } else if is_alike && common_whole(ty, whole_ty) == ty {
            let count = m.at(unmerge).results().len();
            let mut wholes = Vec::new();
            for group in parts.chunks(count) {
                let (unmerge, first) = self.cut_from(group[0])?;
                if first != 0 || m.at(unmerge).results().len() != count || !self.is_run(group, unmerge, 0, false) {
                    return None;
                }
                wholes.push(m.at(unmerge).last_reg());
            }
            m.go_to(m.inst);
            m.join(result, &wholes);
        } else {
            return None;
        }
        Some(Replaced)
    }

    /// The unmerge that first gave the value, and as which of its results.
    fn cut_from(&mut self, part: Reg) -> Option<(Inst, usize)> {
        let holder = self.holder(part)?;
        let def = self.m.def(holder).filter(|def| def.opcode() == G_UNMERGE_VALUES)?;
        Some((def.inst, def.results().iter().position(|&result| result == holder)?))
    }

    fn is_run(&mut self, parts: &[Reg], unmerge: Inst, first: usize, allows_gaps: bool) -> bool {
        parts.iter().zip(first..).all(|(&part, place)| match self.cut_from(part) {
            Some((def, index)) if def == unmerge => index == place,
            _ => allows_gaps && self.m.def(part).is_some_and(|def| def.opcode() == G_IMPLICIT_DEF),
        })
    }
}
