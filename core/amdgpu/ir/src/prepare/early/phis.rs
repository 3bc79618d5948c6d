//! Splits a phi of a wide vector into one for each register. Selection would else build the whole vector on every edge.

use super::Preparer;
use crate::prelude::*;

pub(super) const SPLITS: Flag<bool> =
    Flag::switch("amdgpu-codegenprepare-break-large-phis", true, "Splits phis of wide vectors.");
pub(super) const ALWAYS_SPLITS: Flag<bool> = Flag::switch(
    "amdgpu-codegenprepare-force-break-large-phis",
    false,
    "Splits wide phis even where it gains nothing.",
);
pub(super) const MAX_WHOLE_BITS: Flag<u32> =
    Flag::count("amdgpu-codegenprepare-break-large-phis-threshold", 32, "Leaves phis of up to so many bits whole.");

impl Preparer<'_> {
    pub(super) fn split_phi(&mut self, ir: &mut Module, phi: ValueId) -> Option<ValueId> {
        let ty = ir[phi].ty;
        let count =
            ir.lanes(ty).filter(|&count| count > 1 && ir.size_in_bits(ty) > self.cx.get(MAX_WHOLE_BITS).into())?;
        // llc asks whether the flag is given, not whether it is on.
        if !self.cx.get(SPLITS) || self.cx.options.given(crate::selector::GLOBAL_ISEL).is_some() {
            return None;
        }
        if !self.cx.get(ALWAYS_SPLITS) && !self.is_worth_splitting(ir, phi) {
            self.cx.declined(
                phi,
                || "stays whole: too few of the phis joined to it take vectors that are built lane by lane",
            );
            return None;
        }
        let packed = if matches!(ir.scalar_bits(ty), 8 | 16) { 32 / ir.scalar_bits(ty) } else { 1 };
        let rest = count / packed * packed;
        let slices: Vec<(u32, u32)> = (0..rest)
            .step_by(packed as usize)
            .map(|first| (first, packed))
            .chain((rest..count).map(|it| (it, 1)))
            .collect();
        self.cx.did(phi, || format!("split into {} phis", slices.len()));
        let (block, incoming): (_, Vec<_>) = (ir[phi].parent, ir[phi].incoming().collect());
        let b = &mut Builder::before(ir, phi);
        let mut parts = Vec::new();
        for (number, &(first, length)) in slices.iter().enumerate() {
            b.go_to(b.pos_after_phis(block));
            let lane_type = b.scalar_type(ty);
            let part_type = if length > 1 { b.vector_type(lane_type, length) } else { lane_type };
            let part = b.phi(part_type, incoming.len());
            let mut taken = FxHashMap::default();
            for (index, &(value, from)) in incoming.iter().enumerate() {
                let name = format!("largephi.extractslice{}", number * incoming.len() + index);
                let slice =
                    *taken.entry(from).or_insert_with(|| take_slice(b.ir, value, from, first..first + length, name));
                b.add_incoming(part, slice, from);
            }
            parts.push(part);
        }
        let mut vector = b.poison(ty);
        for (number, (part, (first, length))) in parts.into_iter().zip(slices).enumerate() {
            let index = b.i64(first);
            b.named(format!("largephi.insertslice{number}"));
            vector = match length {
                1 => b.insert_element(vector, part, index),
                _ => b.call_intrinsic_for(ty, intrinsic::VECTOR_INSERT, &[vector, part, index]),
            };
        }
        Some(vector)
    }

    /// Phis that feed each other are split together, if two in three have a value whose slices cost nothing.
    fn is_worth_splitting(&mut self, ir: &Module, phi: ValueId) -> bool {
        if let Some(&verdict) = self.split_verdicts.get(&phi) {
            return verdict;
        }
        let (mut web, mut pending) = (OrderedSet::default(), vec![phi]);
        while let Some(at) = pending.pop() {
            if ir.op(at) == Some(Op::Phi) && web.insert(at) {
                pending.extend(ir[at].operands.iter().copied().chain(ir.users(at)));
            }
        }
        let gaining = web.iter().filter(|&&it| ir[it].operands.iter().any(|&value| slices_for_free(ir, value))).count();
        let verdict = 3 * gaining >= 2 * web.len();
        self.split_verdicts.extend(web.into_iter().map(|it| (it, verdict)));
        verdict
    }
}

fn take_slice(ir: &mut Module, vector: ValueId, block: BlockId, lanes: std::ops::Range<u32>, name: String) -> ValueId {
    let end = ir.end(block);
    let mut b = Builder::before(ir, end);
    if let Some(source) = b.ir.instruction(vector) {
        b.loc = source.loc();
    }
    if lanes.len() > 1 {
        b.named(name).pick_lanes(vector, lanes)
    } else {
        b.named(name).extract_element(vector, lanes.start)
    }
}

/// Whether selection sees the lanes of a vector one by one, within a block.
fn slices_for_free(ir: &Module, vector: ValueId) -> bool {
    let count = ir.lanes(ir.value_type(vector)).unwrap_or(0);
    let (mut at, mut written, mut seen) = (vector, FxHashSet::default(), FxHashSet::default());
    while let Some([before, _, index]) =
        ir.as_op(at, Op::InsertElement).filter(|_| !ir.is_constant(at) && seen.insert(at))
    {
        let Some(index) = ir.as_uint(index).filter(|&index| index < count.into()) else { return false };
        if ir.block_of(before).is_some_and(|block| block != ir[at].parent) {
            return false;
        }
        written.insert(index);
        if written.len() == count as usize {
            return true;
        }
        at = before;
    }
    let is_local = |source| ir.block_of(source) == ir.block_of(at);
    ir.is_constant(at)
        || ir.as_op(at, Op::ShuffleVector).is_some_and(|[a, b]| ir.is_constant(b) || is_local(a) || is_local(b))
}
