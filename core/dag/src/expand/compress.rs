//! `vector_compress`, on the stack: each lane is stored at the next free place, which moves on only if the lane is chosen.

use crate::prelude::*;

impl Dag {
    pub(crate) fn expand_compression(&self, node: Node) -> Value {
        let (at, ty, [vector, mask, rest]) = (self.at(node), self.ty(node), self.first_args(node));
        let (slot, pointee) = self.stack_slot(ty.store_size(), self.slot_align(ty));
        let describe =
            |address, pointee, ty| self.describe(address, pointee, ty, self.natural_align(ty), MemFlags::empty());
        let place = |index| {
            let address = self.lane_address(slot, ty, index, Flags::empty());
            (address, describe(address, Pointee::somewhere_in(pointee.address_space), ty.element()))
        };
        let put = |chain, value, (address, mem)| at.store(chain, value, address, mem);
        let (whole, mut free, mut chain) = (describe(slot, pointee, ty), at.index(0), Value::ENTRY);

        // The lane of `rest` after the chosen ones gets overwritten on the way, and must be put back.
        let mut overwritten = None;
        if !self.is_undef(rest) {
            chain = put(chain, rest, (slot, whole));
            overwritten = Some(match self.splat_bits(rest) {
                Some(bits) => at.node(Op::Bitcast, ty.element(), [at.constant(ty.element().as_ints(), &bits)]),
                None => {
                    let ones = at.extend(Extension::Zero, ty.as_ints(), at.truncate(ty.as_conditions(), mask));
                    let (address, mem) = place(at.node(Op::VecreduceAdd, ty.element().as_ints(), [ones]));
                    let lane = at.load(ty.element(), chain, address, mem);
                    chain = lane.result(1);
                    lane
                }
            });
        }
        let mut lane = vector;
        for index in 0..ty.lane_count() {
            lane = at.lane(vector, index);
            chain = put(chain, lane, place(free));
            let is_chosen = at.truncate(Ty::I1, at.freeze(at.lane(mask, index)));
            free = at.add(free, at.extend(Extension::Zero, Ty::I32, is_chosen));
        }
        if let Some(overwritten) = overwritten {
            let last = at.index(ty.lane_count() - 1);
            let (is_full, place) = (at.compare(free, last, Cond::Ugt), place(at.binary(Op::Umin, free, last)));
            chain = put(chain, at.flagged(Flags::UNPREDICTABLE).select(is_full, lane, overwritten), place);
        }
        at.load(ty, chain, slot, whole)
    }
}
