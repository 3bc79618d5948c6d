//! Making the one access that stands for many.

use super::{Piece, Vectorizer, address_of, block_order, bytes_of, lane_bits, type_of};
use crate::edit::combine::{common_node, common_relaxations};
use crate::prelude::*;

/// The access that is to be made.
struct Vector<'p> {
    /// By rising address.
    pieces: &'p [Piece],
    lane: TypeId,
    lane_bits: u32,
    lanes: u32,
    align: u64,
}

impl Vector<'_> {
    fn first_lane_of(&self, piece: &Piece) -> u32 {
        8 * (piece.start - self.pieces[0].start) as u32 / self.lane_bits
    }
}

impl Vectorizer<'_, '_> {
    pub(super) fn merge(&mut self, pieces: &[Piece]) -> Result<()> {
        let (align, ir) = (self.best_align(pieces[0].inst), &mut *self.se.ir);
        let mut insts: Vec<ValueId> = pieces.iter().map(|piece| piece.inst).collect();
        let lane_bits = lane_bits(ir, insts[0]);
        let are_floats = insts.iter().all(|&inst| ir.is_float(ir.scalar_type(type_of(ir, inst))));
        let lane = if are_floats { ir.scalar_type(type_of(ir, insts[0])) } else { ir.int_type(lane_bits) };
        let vector = Vector { pieces, lane, lane_bits, lanes: 8 * bytes_of(pieces) / lane_bits, align };
        insts.arrange_by(|&a, &b| block_order(ir, a, b));
        let merged = match ir[insts[0]].op {
            Op::Load => self.load(&vector, insts[0])?,
            _ => store(ir, &vector, insts[insts.len() - 1]),
        };
        attach_what_holds(self.se.ir, merged, pieces);
        self.cx.did(merged, || format!("{} accesses to neighbouring bytes became this one", pieces.len()));
        Ok(())
    }

    fn load(&mut self, vector: &Vector, earliest: ValueId) -> Result<ValueId> {
        let mut b = Builder::before(self.se.ir, earliest);
        let ty = if vector.lanes == 1 { vector.lane } else { b.vector_type(vector.lane, vector.lanes) };
        let address = address_of(&b, vector.pieces[0].inst);
        let load = b.load(ty, address, vector.align);
        for piece in vector.pieces {
            let mut b = Builder::before(self.se.ir, earliest);
            b.origin = Some(piece.inst);
            let (first, wanted, name) = (vector.first_lane_of(piece), b[piece.inst].ty, b.name(piece.inst).to_owned());
            let part = match b.lanes(wanted) {
                _ if vector.lanes == 1 => load,
                Some(count) => b.named(name).pick_lanes(load, first..first + count),
                None => {
                    let index = b.i32(first);
                    b.named(name).extract_element(load, index)
                }
            };
            let part = b.reinterpret(part, wanted);
            self.se.replace_uses(piece.inst, part);
        }
        hoist_address(self.se.ir, load)?;
        Ok(load)
    }
}

fn store(ir: &mut Module, vector: &Vector, latest: ValueId) -> ValueId {
    let mut b = Builder::before(ir, latest);
    let ty = b.vector_type(vector.lane, vector.lanes);
    let mut whole = b.poison(ty);
    for piece in vector.pieces {
        let value = b[piece.inst].operands[0];
        let count = b.lanes(b.value_type(value));
        for lane in 0..count.unwrap_or(1) {
            let [from, to] = [lane, vector.first_lane_of(piece) + lane].map(|index| b.i32(index));
            let part = if count.is_some() { b.extract_element(value, from) } else { value };
            let part = b.reinterpret(part, vector.lane);
            whole = b.insert_element(whole, part, to);
        }
    }
    let address = address_of(&b, vector.pieces[0].inst);
    b.store(whole, address, vector.align)
}

/// The lowest address may be computed after the earliest load.
fn hoist_address(ir: &mut Module, load: ValueId) -> Result<()> {
    let (mut late, mut pending) = (OrderedSet::default(), vec![load]);
    while let Some(user) = pending.pop() {
        for &operand in &ir[user].operands {
            if operand == load {
                let error = Error::unsupported("merging loads when the lowest address is computed from one of them");
                return Err(error.at(ir[ir[load].origin.unwrap_or(load)].span));
            }
            if ir.block_of(operand) == ir.block_of(load) && ir.comes_before(load, operand) && late.insert(operand) {
                pending.push(operand);
            }
        }
    }
    let mut late = Vec::from_iter(late);
    late.arrange_by(|&a, &b| block_order(ir, a, b));
    late.into_iter().for_each(|inst| ir.place(inst, Pos::Before(load)));
    Ok(())
}

fn attach_what_holds(ir: &mut Module, merged: ValueId, pieces: &[Piece]) {
    for kind in ["tbaa", "alias.scope", "noalias", "fpmath", "nontemporal", "invariant.load", "mmra"] {
        let mut common = ir.value_attachment(pieces[0].inst, kind);
        for piece in &pieces[1..] {
            let Some(so_far) = common else { break };
            let next = ir.value_attachment(piece.inst, kind);
            common = match kind {
                "mmra" => Some(common_relaxations(ir, [common, next])),
                // These are taken for lists, of which the shared members stay.
                "nontemporal" | "invariant.load" => next.and_then(|next| common_node(ir, "noalias", so_far, next)),
                _ => next.and_then(|next| common_node(ir, kind, so_far, next)),
            };
        }
        if common.is_some() {
            ir.set_attachment(merged, kind, common);
        }
    }
}
