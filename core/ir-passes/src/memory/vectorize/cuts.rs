//! Cutting a group of accesses into the parts that can each become one.

use std::collections::BTreeMap;

use ir_analysis::alias::Location;

use super::{Piece, Vectorizer, address_of, block_order, bytes_of, lane_bits, space_of};
use crate::prelude::*;

/// A stack slot gets this alignment if that lets accesses to it merge.
const SLOT_ALIGN: u64 = 4;

impl Vectorizer<'_, '_> {
    /// Into parts whose loads can all move up to the first, or whose stores can all move down to the last.
    pub(super) fn cut_at_conflicts(&self, mut group: Vec<Piece>) -> Vec<Vec<Piece>> {
        let ir = &*self.se.ir;
        group.arrange_by(|a, b| block_order(ir, a.inst, b.inst));
        let is_load = ir[group[0].inst].op == Op::Load;
        if !is_load {
            group.reverse();
        }
        let alias = self.rules.on(ir, &self.se.shape.dominators);
        let is_invariant =
            |inst: ValueId| ir[inst].op == Op::Load && ir.value_attachment(inst, "invariant.load").is_some();
        let is_obstacle = |&other: &ValueId| {
            ir.touches_memory(other) && !is_invariant(other) && !(is_load && ir[other].op == Op::Load)
        };
        let conflicts = |piece: Piece, other: ValueId| {
            let effect = alias.mod_ref(other, Location::of(ir, piece.inst).expect("it is a load or a store"));
            effect.writes() || (!is_load && effect.reads())
        };
        let onward = |&inst: &ValueId| if is_load { ir.prev(inst) } else { ir.next(inst) };
        let mut parts: Vec<Vec<Piece>> = Vec::new();
        // What the next piece must pass to join the last part: other accesses, and the bytes that the part stores.
        let (mut obstacles, mut stored) = (Vec::new(), BTreeMap::new());
        for piece in group {
            let mut can_reach = false;
            if let Some(previous) = parts.last().and_then(|part| part.last()) {
                let between = std::iter::successors(onward(&piece.inst), onward).take_while(|&it| it != previous.inst);
                let nearest_first: Vec<ValueId> = between.filter(is_obstacle).collect();
                obstacles.extend(nearest_first.into_iter().rev());
                let overlaps = stored.range(..piece.end).next_back().is_some_and(|(_, &end)| end > piece.start);
                can_reach = is_invariant(piece.inst)
                    || !overlaps && !obstacles.iter().rev().any(|&other| conflicts(piece, other));
            }
            match parts.last_mut() {
                Some(part) if can_reach => part.push(piece),
                Some(_) => {
                    self.cx
                        .declined(piece.inst, || "cannot move to its neighbour: an access between them may overlap it");
                    obstacles.clear();
                    stored.clear();
                    parts.push(vec![piece]);
                }
                None => parts.push(vec![piece]),
            }
            if !is_load {
                stored.insert(piece.start, piece.end);
            }
        }
        parts
    }

    /// Takes the longest vector that the target allows from the front, again and again.
    pub(super) fn cut_to_fit<'p>(&mut self, mut run: &'p [Piece]) -> Vec<&'p [Piece]> {
        let mut vectors = Vec::new();
        while let [first, _, ..] = run {
            let ir = &*self.se.ir;
            let widest = self.target.widest_vector(ir[first.inst].op, lane_bits(ir, first.inst));
            let limit = first.start + i128::from(widest.min(self.costs.widest_access(space_of(ir, first.inst))) / 8);
            let most = run.iter().take_while(|piece| piece.end <= limit).count();
            let count = (2..=most).rev().find(|&count| self.is_aligned_for(first.inst, bytes_of(&run[..count])));
            match count {
                Some(count) => vectors.push(&run[..count]),
                None if most > 1 => self.cx.declined(first.inst, || "not aligned enough to merge with the next bytes"),
                None => {}
            }
            run = &run[count.unwrap_or(1)..];
        }
        vectors
    }

    /// Whether `access` can be widened to so many bytes. It may raise the alignment of a stack slot on the way.
    fn is_aligned_for(&mut self, access: ValueId, bytes: u32) -> bool {
        let ir = &*self.se.ir;
        let (space, lane_bits) = (space_of(ir, access), lane_bits(ir, access));
        let speed = |bits, align| self.costs.misaligned_speed(bits, space, align);
        let is_natural = |align: u64| align.is_multiple_of(bytes.into());
        let is_fast = |align| is_natural(align) || speed(8 * bytes, align) >= speed(lane_bits, align).or(Some(0));
        let mut align = ir[access].align().unwrap_or(1);
        let slot = ir.without_pointer_casts(address_of(ir, access));
        let is_slot = space == ir.layout().alloca_address_space && ir.op(slot) == Some(Op::Alloca);
        if is_slot && !is_natural(align) && is_fast(SLOT_ALIGN) {
            if ir.layout().stack_align.is_none_or(|most| SLOT_ALIGN <= most) && ir[slot].align() < Some(SLOT_ALIGN) {
                self.se.ir.set_align(slot, SLOT_ALIGN);
            }
            align = self.best_align(access).max(self.se.ir[slot].align().unwrap_or(1).min(SLOT_ALIGN));
        }
        is_fast(align) && align >= self.target.least_vector_align(space)
    }

    /// On the stack, what is known of the address counts too.
    pub(super) fn best_align(&self, access: ValueId) -> u64 {
        let ir = &*self.se.ir;
        let stated = ir[access].align().unwrap_or(1);
        if space_of(ir, access) != ir.layout().alloca_address_space {
            return stated;
        }
        let query = self.scope.dominated(&self.se.shape.dominators).at(access).on(ir);
        stated.max(query.known_align(address_of(ir, access)))
    }
}

/// Into runs by rising address, in which each piece starts at a whole lane of the bytes before it, or right after them.
pub(super) fn cut_at_gaps(ir: &Module, mut pieces: Vec<Piece>) -> Vec<Vec<Piece>> {
    pieces.arrange_by(|a, b| a.start.cmp(&b.start).then_with(|| block_order(ir, a.inst, b.inst)));
    let lane_bits = i128::from(lane_bits(ir, pieces[0].inst));
    let (mut runs, mut end): (Vec<Vec<Piece>>, _) = (Vec::new(), pieces[0].end);
    for piece in pieces {
        match runs.last_mut() {
            Some(run) if piece.start <= end && 8 * (end - piece.start) % lane_bits == 0 => run.push(piece),
            _ => runs.push(vec![piece]),
        }
        end = end.max(piece.end);
    }
    runs
}
