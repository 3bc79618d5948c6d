//! Replaces an array by a vector value that each write makes anew.

use ir_passes::edit::ssa::SsaUpdater;
use ir_passes::simplify;

use super::Array;
use super::vector_plan::Plan;
use crate::prelude::*;

struct Rewriter<'a> {
    plan: &'a Plan,
    contents: SsaUpdater,
    /// For each block that reads the array before it writes all of it, a stand-in for what it holds on entry.
    stand_ins: OrderedMap<BlockId, ValueId>,
    /// The index that has been computed for each address.
    indices: FxHashMap<ValueId, ValueId>,
    replaced: &'a mut FxHashMap<ValueId, ValueId>,
}

/// `replaced` has what took the place of each load so far, since a plan may name one as an index.
pub(super) fn apply(ir: &mut Module, array: &Array, plan: &Plan, replaced: &mut FxHashMap<ValueId, ValueId>) {
    let first = ir.insts_from(array.alloca).find(|&inst| ir[inst].op != Op::Alloca).unwrap_or(array.alloca);
    let initial = anything(ir, plan.ty, first, "");
    ir.take_name(initial, array.alloca);
    ir.set_origin(initial, array.alloca);
    let contents = SsaUpdater::new(plan.ty, "promotealloca");
    let mut rewriter =
        Rewriter { plan, contents, stand_ins: OrderedMap::default(), indices: FxHashMap::default(), replaced };
    rewriter.contents.define(ir[initial].parent, initial);

    let mut by_block: OrderedMap<BlockId, Vec<ValueId>> = OrderedMap::default();
    plan.accesses.iter().for_each(|&access| by_block.entry(ir[access].parent).or_default().push(access));
    for mut accesses in by_block.into_values() {
        accesses.arrange_by(|&a, &b| ir.comes_before(b, a).cmp(&ir.comes_before(a, b)));
        accesses.into_iter().for_each(|access| rewriter.rewrite(ir, access));
    }
    for (&block, &stand_in) in &rewriter.stand_ins {
        let value = rewriter.contents.value_on_entry(ir, block);
        ir.replace_uses(stand_in, value);
        rewriter.replaced.insert(stand_in, value);
    }
    // What a block leaves in the array may itself have been replaced since, and phis may have got the old value.
    for &old in rewriter.stand_ins.values().chain(&plan.accesses) {
        ir.replace(old, rewriter.latest(old));
    }
    for &leftover in plan.leftovers.iter().rev().chain([&array.alloca]) {
        let holds = ir.boolean(true);
        ir.replace_uses_if(leftover, holds, |ir, at| ir.intrinsic(at.user) == Some(intrinsic::ASSUME));
        ir.erase(leftover);
    }
}

/// Memory that has not been written holds some value, the same at each read.
fn anything(ir: &mut Module, ty: TypeId, before: ValueId, name: &str) -> ValueId {
    let poison = ir.poison(ty);
    Builder::before(ir, before).named(name).freeze(poison)
}

impl Rewriter<'_> {
    fn latest(&self, value: ValueId) -> ValueId {
        std::iter::successors(Some(value), |old| self.replaced.get(old).copied())
            .take(self.replaced.len() + 1)
            .last()
            .unwrap_or(value)
    }

    fn contents_before(&mut self, ir: &mut Module, access: ValueId) -> ValueId {
        let block = ir[access].parent;
        let stand_in = || anything(ir, self.plan.ty, access, "promotealloca.placeholder");
        self.contents.known_at_end(block).unwrap_or_else(|| *self.stand_ins.entry(block).or_insert_with(stand_in))
    }

    /// It is computed where the address was.
    fn index_of(&mut self, ir: &mut Module, address: ValueId) -> ValueId {
        let address = ir.without_pointer_casts(address);
        let lane = self.plan.lanes.get(&address).copied().unwrap_or_default();
        let Some((variable, factor)) = lane.scaled else { return ir.i32(lane.constant) };
        let variable = self.latest(variable);
        let index = *self.indices.entry(address).or_insert_with(|| {
            let mut b = Builder::before(ir, address);
            let mut index = b.sext_or_trunc(variable, TypeId::I32);
            if factor != 1 {
                index = b.mul(index, factor);
            }
            if lane.constant == 0 { index } else { b.add(index, lane.constant) }
        });
        self.latest(index)
    }

    fn rewrite(&mut self, ir: &mut Module, access: ValueId) {
        let (block, operands) = (ir[access].parent, ir[access].operands.clone());
        let written = match (ir[access].op, ir.intrinsic(access)) {
            (Op::Store, _) => self.write(ir, access),
            (_, Some(intrinsic::MEMSET | intrinsic::MEMSET_INLINE)) => {
                fill(&mut builder(ir, access), self.plan.ty, operands[1])
            }
            (Op::Load, _) | (_, Some(intrinsic::OBJECTSIZE)) => {
                let value = if ir[access].op == Op::Load {
                    self.read(ir, access)
                } else {
                    ir.int(ir[access].ty, ir.alloc_size(self.plan.ty))
                };
                ir.replace_uses(access, value);
                self.replaced.insert(access, value);
                return;
            }
            _ => self.copy(ir, access),
        };
        self.contents.define(block, written);
    }

    /// How many lanes an access of this type covers, if it is a vector.
    fn lanes_in(&self, ir: &Module, ty: TypeId) -> Option<u32> {
        ir.is_vector(ty).then(|| (ir.store_size(ty) / ir.store_size(ir.scalar_type(self.plan.ty))) as u32)
    }

    fn is_whole(&self, ir: &Module, index: ValueId, ty: TypeId) -> bool {
        ir.is_zero(index) && ir.store_size(ty) == ir.store_size(self.plan.ty)
    }

    fn read(&mut self, ir: &mut Module, load: ValueId) -> ValueId {
        let (vector, index) = (self.contents_before(ir, load), self.index_of(ir, ir[load].operands[0]));
        let (ty, total) = (ir[load].ty, ir.lanes(self.plan.ty).unwrap_or(1));
        let is_aligned = ir[load].align() >= Some(ir.store_size(ty));
        let mut b = builder(ir, load);
        match self.lanes_in(&b, ty) {
            _ if self.is_whole(&b, index, ty) => recast(&mut b, vector, ty),
            None => {
                let lane = b.extract_element(vector, index);
                b.reinterpret(lane, ty)
            }
            // An aligned run of lanes is one wider lane, which takes one indexed move.
            Some(count)
                if b.as_int(index).is_none()
                    && count.is_power_of_two()
                    && total.is_multiple_of(count)
                    && is_aligned =>
            {
                let wide_lane = b.ir.int_type(8 * b.ir.store_size(ty) as u32);
                let wide_type = b.vector_type(wide_lane, total / count);
                let (wide, index) = (b.bitcast(vector, wide_type), b.lshr(index, count.ilog2()));
                let run = b.extract_element(wide, index);
                b.bitcast(run, ty)
            }
            Some(count) => {
                let part_type = b.ir.vector_type(b.ir.scalar_type(self.plan.ty), count);
                let mut part = b.poison(part_type);
                for offset in 0..count {
                    let at = b.add(index, offset);
                    let lane = b.extract_element(vector, at);
                    part = b.insert_element(part, lane, offset);
                }
                recast(&mut b, part, ty)
            }
        }
    }

    fn write(&mut self, ir: &mut Module, store: ValueId) -> ValueId {
        let (value, index) = (ir[store].operands[0], self.index_of(ir, ir[store].operands[1]));
        let (ty, lane_type) = (ir.value_type(value), ir.scalar_type(self.plan.ty));
        let mut b = builder(ir, store);
        if self.is_whole(&b, index, ty) {
            return recast(&mut b, value, self.plan.ty);
        }
        let Some(count) = self.lanes_in(&b, ty) else {
            let (lane, vector) = (b.reinterpret(value, lane_type), self.contents_before(b.ir, store));
            return b.insert_element(vector, lane, index);
        };
        let part_type = b.vector_type(lane_type, count);
        let (part, mut vector) = (recast(&mut b, value, part_type), self.contents_before(b.ir, store));
        for offset in 0..count.min(b.lanes(self.plan.ty).unwrap_or(1)) {
            let (at, lane) = (b.add(index, offset), b.extract_element(part, offset));
            vector = b.insert_element(vector, lane, at);
        }
        vector
    }

    fn copy(&mut self, ir: &mut Module, call: ValueId) -> ValueId {
        let [to, from] = [0, 1]
            .map(|arg| self.plan.lanes.get(&ir[call].operands[arg]).map_or(0, |lane| u64::from(lane.constant as u32)));
        let count = ir.as_uint(ir[call].operands[2]).unwrap_or(0) / ir.store_size(ir.scalar_type(self.plan.ty));
        let total = u64::from(ir.lanes(self.plan.ty).unwrap_or(1));
        let source = |lane: u64| {
            let source = if (to..to.saturating_add(count)).contains(&lane) { from + lane - to } else { lane };
            (source < total).then_some(source as u32)
        };
        let vector = self.contents_before(ir, call);
        builder(ir, call).pick_lanes(vector, (0..total).map(source))
    }
}

fn builder(ir: &mut Module, before: ValueId) -> Builder<'_> {
    let mut b = Builder::before(ir, before);
    b.folder = simplify::folder;
    b
}

/// Gives the bits of `value` another type of the same size. Pointers pass through integers.
fn recast(b: &mut Builder, value: ValueId, to: TypeId) -> ValueId {
    let Some(pointers) = [to, b.value_type(value)].into_iter().find(|&ty| b.type_address_space(ty).is_some()) else {
        return b.reinterpret(value, to);
    };
    let int = b.ir.int_type(b.ir.scalar_bits(pointers));
    let ints = b.shaped_like(pointers, int);
    let bits = b.reinterpret(value, ints);
    b.reinterpret(bits, to)
}

fn fill(b: &mut Builder, ty: TypeId, byte: ValueId) -> ValueId {
    let (lane_type, mut lane) = (b.scalar_type(ty), byte);
    if let size @ 2.. = b.store_size(lane_type) as u32 {
        let bytes = b.broadcast(byte, size);
        lane = recast(b, bytes, lane_type);
    }
    b.broadcast(lane, b.lanes(ty).unwrap_or(1))
}
