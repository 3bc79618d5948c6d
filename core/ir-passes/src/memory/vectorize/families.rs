//! Which accesses might be neighbours: first by what they look like, then by the distances between their addresses.

use ir::GlobalKind;

use super::{Piece, Vectorizer, address_of, block_order, lane_bits, space_of, type_of};
use crate::prelude::*;

/// An access is compared with so many groups, those that grew last.
const MAX_GROUPS_TRIED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Family {
    /// The object that is accessed, or the condition that chooses it.
    root: ValueId,
    space: u32,
    lane_bits: u32,
    op: Op,
}

impl Vectorizer<'_, '_> {
    /// Each family is in the order of the block.
    pub(super) fn families(&self, stretch: &[ValueId]) -> Vec<Vec<ValueId>> {
        let ir = &*self.se.ir;
        let mut families: OrderedMap<Family, Vec<ValueId>> = OrderedMap::default();
        for &inst in stretch.iter().filter(|&&inst| self.is_candidate(inst)) {
            let object = ir.underlying_object(address_of(ir, inst));
            let root = if ir.op(object) == Some(Op::Select) { ir.operands(object)[0] } else { object };
            let family = Family { root, space: space_of(ir, inst), lane_bits: lane_bits(ir, inst), op: ir[inst].op };
            families.entry(family).or_default().push(inst);
        }
        join_relatives(ir, &mut families);
        families.into_values().collect()
    }

    fn is_candidate(&self, inst: ValueId) -> bool {
        let ir = &*self.se.ir;
        if !matches!(ir[inst].op, Op::Load | Op::Store) || !ir[inst].is_simple() {
            return false;
        }
        let ty = type_of(ir, inst);
        let lane = ir.scalar_type(ty);
        if !ir.is_int(lane) && !ir.is_float(lane) && !ir.is_ptr(ty) {
            return false;
        }
        let (bits, lane_bits) = (ir.size_in_bits(ty), lane_bits(ir, inst));
        bits.is_multiple_of(8)
            && lane_bits.is_power_of_two()
            && bits <= u64::from(self.costs.widest_access(space_of(ir, inst)) / 2)
            // Stores too are held to the limit for loads here.
            && bits <= self.target.widest_vector(Op::Load, lane_bits).into()
    }

    /// The sets of accesses at known distances from each other, the one that grew last first.
    pub(super) fn groups(&mut self, family: &[ValueId]) -> Vec<Vec<Piece>> {
        let mut groups: Vec<Vec<Piece>> = Vec::new();
        for &inst in family {
            let found = (0..groups.len()).rev().take(MAX_GROUPS_TRIED).find_map(|index| {
                let leader = groups[index][0].inst;
                let [from, to] = [leader, inst].map(|access| address_of(self.se.ir, access));
                let later = if self.se.ir.comes_before(leader, inst) { inst } else { leader };
                Some((index, self.distance(from, to, later, 0)?.to_i64()?.into()))
            });
            let (mut group, start) = found.map_or((Vec::new(), 0), |(index, start)| (groups.remove(index), start));
            let size = self.se.ir.store_size(type_of(self.se.ir, inst));
            group.push(Piece { inst, start, end: start + i128::from(size) });
            groups.push(group);
        }
        groups.into_iter().rev().filter(|group| group.len() > 1).collect()
    }
}

/// The search for an object gives up after some steps, so one family's root may be a step away from another's.
fn join_relatives(ir: &Module, families: &mut OrderedMap<Family, Vec<ValueId>>) {
    let known: OrderedSet<Family> = families.keys().copied().collect();
    let parent = |family: &Family| {
        let root = step_back(ir, family.root).filter(|_| known.contains(family))?;
        Some(Family { root, ..*family })
    };
    for family in &known {
        let Some(eldest) = std::iter::successors(parent(family), parent).take(known.len()).last() else { continue };
        if known.iter().any(|other| other != family && Family { root: family.root, ..*other } == *family) {
            let members = families.shift_remove(family).unwrap_or_default();
            let joined = families.entry(eldest).or_default();
            joined.extend(members);
            joined.arrange_by(|&a, &b| block_order(ir, a, b));
        }
    }
}

fn step_back(ir: &Module, pointer: ValueId) -> Option<ValueId> {
    let source = match (ir.op(pointer), ir.as_global(pointer)) {
        (Some(Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast), _) => ir.operation(pointer)?.operands[0],
        (Some(Op::Phi), _) => ir.as_op::<1>(pointer, Op::Phi)?[0],
        (_, Some(global)) => match ir[global].kind {
            GlobalKind::Alias { aliasee } if !ir[global].linkage.is_interposable() => aliasee,
            _ => return None,
        },
        _ => ir.aliased_argument(pointer, false)?,
    };
    ir.is_ptr(ir.value_type(source)).then_some(source)
}
