//! An address that a phi or a select chooses. If the choices differ in one part only, just that part is chosen.

use super::{Address, Site};
use crate::prelude::*;

pub(in crate::prepare) const NO_MERGING: Flag<bool> =
    Flag::switch("disable-complex-addr-modes", false, "codegenprepare does not merge addresses that differ in a part.");
pub(in crate::prepare) const MERGES_BASES: Flag<bool> =
    Flag::switch("addr-sink-combine-base-reg", true, "codegenprepare merges addresses that differ in their base.");
pub(in crate::prepare) const MERGES_INDICES: Flag<bool> =
    Flag::switch("addr-sink-combine-scaled-reg", true, "codegenprepare merges addresses that differ in their index.");
pub(in crate::prepare) const MERGES_OFFSETS: Flag<bool> =
    Flag::switch("addr-sink-combine-base-offs", true, "codegenprepare merges addresses that differ in their offset.");
pub(in crate::prepare) const NEW_PHIS: Flag<bool> =
    Flag::switch("addr-sink-new-phis", false, "codegenprepare may add phis to merge addresses.");
pub(in crate::prepare) const NEW_SELECTS: Flag<bool> =
    Flag::switch("addr-sink-new-select", true, "codegenprepare may add selects to merge addresses.");

/// What a phi or a select chooses from.
pub(super) fn choices(ir: &Module, value: ValueId) -> Option<&[ValueId]> {
    match ir.instruction(value)? {
        inst if inst.op == Op::Phi => Some(&inst.operands),
        inst if inst.op == Op::Select => Some(&inst.operands[1..]),
        _ => None,
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Difference {
    #[default]
    None,
    Base,
    Index,
    Offset,
    TooGreat,
}

fn difference(ir: &Module, a: Address, b: Address) -> Difference {
    let types_differ = |a: Option<ValueId>, b| a.zip(b).is_some_and(|(a, b)| ir.value_type(a) != ir.value_type(b));
    if types_differ(a.base, b.base)
        || types_differ(a.index, b.index)
        || a.is_in_bounds != b.is_in_bounds
        || a.scale != 0 && b.scale != 0 && a.scale != b.scale
    {
        return Difference::TooGreat;
    }
    match (a.base != b.base, a.index != b.index, a.offset != b.offset) {
        (false, false, false) => Difference::None,
        (true, false, false) => Difference::Base,
        (false, true, false) => Difference::Index,
        // The chosen offset needs the place of the index.
        (false, false, true) if b.index.is_none() => Difference::Offset,
        _ => Difference::TooGreat,
    }
}

/// The pointers that can reach an access, each in parts.
#[derive(Default)]
pub(super) struct Sources {
    all: Vec<(ValueId, Address)>,
    difference: Difference,
}

impl Sources {
    /// Says whether they can still be merged.
    pub fn add(&mut self, pointer: ValueId, address: Address, ir: &Module) -> bool {
        if let Some(&(_, first)) = self.all.first() {
            let new = difference(ir, first, address);
            let agrees = self.difference == Difference::None || self.difference == new;
            self.difference = if agrees { new } else { Difference::TooGreat };
        }
        self.all.push((pointer, address));
        self.difference != Difference::TooGreat
    }

    /// One address for `pointer`, and the value in it that chooses among the parts that differ.
    pub fn merge(&self, site: &mut Site, pointer: ValueId) -> Option<(Address, Option<ValueId>)> {
        let &(_, first) = self.all.first()?;
        let allowed = match self.difference {
            Difference::None => return Some((first, None)),
            Difference::Base => MERGES_BASES,
            Difference::Index => MERGES_INDICES,
            Difference::Offset => MERGES_OFFSETS,
            Difference::TooGreat => return None,
        };
        let gains_nothing = self.all.iter().all(|(_, address)| address.offset == 0 && address.scale == 0);
        if gains_nothing || site.cx.get(NO_MERGING) || !site.cx.get(allowed) {
            return None;
        }
        let parts = self.parts(site.ir, pointer)?;
        let chosen = Some(Mirror::build(site, pointer, parts)?);
        let scale = self.all.iter().map(|(_, address)| address.scale).find(|&scale| scale != 0).unwrap_or(0);
        let address = match self.difference {
            Difference::Base => Address { base: chosen, ..first },
            Difference::Index => Address { index: chosen, scale, ..first },
            _ => Address { index: chosen, scale: 1, offset: 0, ..first },
        };
        Some((address, chosen))
    }

    /// The differing part of each source, which is zero where it has none. They must be of one type.
    fn parts(&self, ir: &mut Module, pointer: ValueId) -> Option<OrderedMap<ValueId, ValueId>> {
        let int = ir.int_type(ir.scalar_bits(ir.value_type(pointer)));
        let part_of = |&(source, address): &(ValueId, Address)| match self.difference {
            Difference::Base => (source, address.base),
            Difference::Index => (source, address.index),
            _ => (source, Some(ir.int(int, address.offset))),
        };
        let parts: Vec<_> = self.all.iter().map(part_of).collect();
        let ty = ir.value_type(parts.iter().find_map(|part| part.1)?);
        let zero = ir.zero(ty);
        let parts: OrderedMap<_, _> = parts.into_iter().map(|(source, part)| (source, part.unwrap_or(zero))).collect();
        parts.values().all(|&part| ir.value_type(part) == ty).then_some(parts)
    }
}

/// Phis and selects that choose among parts as others choose among pointers.
struct Mirror {
    /// For each pointer, its part.
    images: OrderedMap<ValueId, ValueId>,
    /// The new phis for which no equal one has been found.
    phis: OrderedSet<ValueId>,
    made: Vec<ValueId>,
}

impl Mirror {
    fn build(site: &mut Site, pointer: ValueId, parts: OrderedMap<ValueId, ValueId>) -> Option<ValueId> {
        let (ir, cx) = (&mut *site.ir, site.cx);
        let ty = ir.value_type(*parts.first()?.1);
        let mut mirror = Mirror { images: parts, phis: OrderedSet::default(), made: Vec::new() };
        mirror.copy_choices(ir, pointer, ty);
        let mut is_allowed = cx.get(NEW_SELECTS) || mirror.made.len() == mirror.phis.len();
        while is_allowed && let Some(&phi) = mirror.phis.first() {
            is_allowed = mirror.reuse_equal_phi(ir, phi) || cx.get(NEW_PHIS);
        }
        if is_allowed {
            return Some(mirror.images[&pointer]);
        }
        let poison = ir.poison(ty);
        for inst in mirror.made {
            ir.replace(inst, poison);
        }
        None
    }

    fn copy_choices(&mut self, ir: &mut Module, pointer: ValueId, ty: TypeId) {
        let (poison, known) = (ir.poison(ty), self.images.len());
        let mut pending = vec![pointer];
        while let Some(choice) = pending.pop() {
            if self.images.contains_key(&choice) {
                continue;
            }
            pending.extend(choices(ir, choice).unwrap_or_default());
            let image = if ir[choice].op == Op::Phi {
                let phi = ir.insert_phi(Pos::Before(choice), ty, ir[choice].operands.len(), "sunk_phi");
                self.phis.insert(phi);
                phi
            } else {
                let (draft, name) =
                    (Draft::new(Op::Select, ty, &[ir[choice].operands[0], poison, poison]), ir.name(choice).to_owned());
                let select = ir.insert(Pos::Before(choice), draft, &name);
                ir.copy_attachments(choice, select, |_| true);
                select
            };
            ir.set_origin(image, choice);
            self.images.insert(choice, image);
            self.made.push(image);
        }
        for (&choice, &image) in self.images[known..].iter().rev() {
            if ir[choice].op == Op::Select {
                for index in [1, 2] {
                    ir.set_operand(image, index, self.images[&ir[choice].operands[index]]);
                }
                continue;
            }
            for pred in ir.preds(ir[choice].parent).collect::<Vec<_>>() {
                let part = ir[choice].incoming_from(pred).map_or(poison, |value| self.images[&value]);
                ir.add_incoming(image, part, pred);
            }
        }
    }

    /// Replaces a new phi, and those that feed it, with old ones. Either way it is not tried again.
    fn reuse_equal_phi(&mut self, ir: &mut Module, phi: ValueId) -> bool {
        let mut involved = vec![phi];
        for old in ir.phis(ir[phi].parent).filter(|old| !self.phis.contains(old)).collect::<Vec<_>>() {
            let mut pairs = OrderedMap::default();
            if !self.pair_up(ir, phi, old, &mut pairs) {
                involved.extend(pairs.into_keys());
                continue;
            }
            for (new, old) in pairs {
                ir.replace(new, old);
                self.phis.shift_remove(&new);
                self.images.values_mut().filter(|image| **image == new).for_each(|image| *image = old);
            }
            return true;
        }
        self.phis.retain(|phi| !involved.contains(phi));
        false
    }

    /// Whether two phis are equal, given that the `pairs` which this finds are.
    fn pair_up(&self, ir: &Module, new: ValueId, old: ValueId, pairs: &mut OrderedMap<ValueId, ValueId>) -> bool {
        pairs.insert(new, old);
        let (mut pending, mut seen) = (vec![(new, old)], FxHashSet::default());
        while let Some((new, old)) = pending.pop() {
            for (ours, from) in ir[new].incoming() {
                let Some(theirs) = ir[old].incoming_from(from) else { return false };
                if ours == theirs {
                    continue;
                }
                if !self.phis.contains(&ours) || ir.op(theirs) != Some(Op::Phi) || ir[ours].parent != ir[theirs].parent
                {
                    return false;
                }
                pairs.entry(ours).or_insert(theirs);
                if seen.insert((ours, theirs)) {
                    pending.push((ours, theirs));
                }
            }
        }
        true
    }
}
