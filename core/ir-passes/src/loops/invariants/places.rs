//! Finds the places in memory that a loop writes at a fixed address, and reaches in no other way.

use std::cell::RefCell;

use ir::ModRef;
use ir_analysis::alias::{Alias, Location, Overlap};

use super::Motion;
use crate::prelude::*;

/// How accesses overlap, while the IR stays as it is. Each loop of a nest asks about those of all loops within it.
#[derive(Default)]
pub(super) struct Comparisons {
    edition: u64,
    overlaps: FxHashMap<[Location; 2], Overlap>,
}

struct Comparer<'a> {
    alias: &'a Alias<'a>,
    known: &'a RefCell<Comparisons>,
}

impl Comparer<'_> {
    fn overlap(&self, a: Location, b: Location) -> Overlap {
        *self.known.borrow_mut().overlaps.entry([a, b]).or_insert_with(|| self.alias.overlap(a, b))
    }
}

/// Accesses that may overlap one another, and none of another group.
#[derive(Default)]
struct Group {
    locations: Vec<Location>,
    access: ModRef,
    /// They are not known to start at one address.
    is_vague: bool,
}

pub(super) struct Place {
    /// These are all equal.
    pub pointers: OrderedSet<ValueId>,
    /// The loop may read it through another pointer too.
    pub is_watched: bool,
}

impl Group {
    fn overlap(&self, alias: &Comparer<'_>, location: Location) -> Overlap {
        let first = self.locations.iter().map(|&own| alias.overlap(location, own)).find(|&it| it != Overlap::Never);
        first.unwrap_or(Overlap::Never)
    }

    fn starts_with(&self, alias: &Comparer<'_>, location: Location) -> bool {
        self.locations.iter().any(|&own| alias.overlap(location, own) == Overlap::SameStart)
    }

    fn absorb(&mut self, alias: &Comparer<'_>, other: Group) {
        self.is_vague = self.is_vague
            || other.is_vague
            || !other.locations.iter().any(|&location| self.starts_with(alias, location));
        self.access |= other.access;
        self.locations.extend(other.locations);
    }
}

fn add(groups: &mut Vec<Group>, alias: &Comparer<'_>, location: Location, access: ModRef) {
    if let Some(group) = groups.iter_mut().find(|group| group.locations.contains(&location)) {
        return group.access |= access;
    }
    let (mut home, mut is_exact) = (None::<usize>, true);
    for group in std::mem::take(groups) {
        let has_pointer = group.locations.iter().any(|own| own.pointer == location.pointer);
        let overlap = if has_pointer { Overlap::SameStart } else { group.overlap(alias, location) };
        is_exact &= matches!(overlap, Overlap::Never | Overlap::SameStart);
        match home {
            _ if overlap == Overlap::Never => groups.push(group),
            Some(first) => groups[first].absorb(alias, group),
            None => {
                home = Some(groups.len());
                groups.push(group);
            }
        }
    }
    let Some(group) = home.map(|index| &mut groups[index]) else {
        return groups.push(Group { locations: vec![location], access, ..Group::default() });
    };
    group.is_vague = group.is_vague || !is_exact && !group.starts_with(alias, location);
    group.access |= access;
    group.locations.push(location);
}

/// The accesses that a chain of overlaps joins to one that is `wanted`. No other can come into its group, and grouping them
/// all would compare every pair.
fn linked_to(
    alias: &Comparer<'_>,
    mut accesses: Vec<(Location, ModRef)>,
    wanted: impl Fn(Location, ModRef) -> bool,
) -> Vec<(Location, ModRef)> {
    let (mut pending, mut apart): (Vec<usize>, Vec<usize>) =
        (0..accesses.len()).partition(|&index| wanted(accesses[index].0, accesses[index].1));
    while let Some(one) = pending.pop() {
        pending.extend(apart.extract_if(.., |&mut other| {
            let (later, earlier) = (accesses[one.max(other)].0, accesses[one.min(other)].0);
            later.pointer == earlier.pointer || alias.overlap(later, earlier) != Overlap::Never
        }));
    }
    apart.into_iter().rev().for_each(|index| _ = accesses.remove(index));
    accesses
}

impl Motion<'_> {
    pub(super) fn written_places(&self) -> Vec<Place> {
        let (ir, alias) = (&*self.ir, self.alias());
        let is_fixed = |&inst: &ValueId| {
            let is_object = |pointer| ir.as_constant(pointer).is_none() || ir.is_constant_expr(pointer);
            matches!(ir[inst].op, Op::Load | Op::Store)
                && ir[inst].address().is_some_and(|it| is_object(it) && !self.varies(it))
        };
        let (fixed, others): (Vec<ValueId>, Vec<ValueId>) = self.accesses().map(|(inst, _)| inst).partition(is_fixed);
        let writers: Vec<ValueId> = others.iter().copied().filter(|&other| ir.may_write(other)).collect();
        let is_overwritten = |location| writers.iter().any(|&other| alias.mod_ref(other, location).writes());
        let mut accesses = Vec::new();
        for inst in fixed {
            // An access that orders others meets every place.
            let orders = ir[inst].ordering().is_some_and(|ordering| ordering.acquires() || ordering.releases());
            let Some(location) = Location::of(ir, inst).filter(|_| !orders) else { return Vec::new() };
            accesses.push((location, if ir[inst].op == Op::Load { ModRef::READ } else { ModRef::WRITE }));
        }
        if self.comparisons.borrow().edition != ir.edition() {
            self.comparisons.replace(Comparisons { edition: ir.edition(), ..Comparisons::default() });
        }
        let (mut groups, comparer) = (Vec::new(), Comparer { alias: &alias, known: self.comparisons });
        for (location, access) in linked_to(&comparer, accesses, |it, access| access.writes() && !is_overwritten(it)) {
            add(&mut groups, &comparer, location, access);
        }
        let as_place = |group: Group| {
            let mut foreign = ModRef::empty();
            for &other in &others {
                foreign |= group.locations.iter().map(|&it| alias.mod_ref(other, it)).collect::<ModRef>();
                if foreign.writes() || foreign.reads() && !group.access.reads() {
                    return None;
                }
            }
            Some(Place { pointers: group.locations.iter().map(|it| it.pointer).collect(), is_watched: foreign.reads() })
        };
        groups.into_iter().filter(|group| group.access.writes() && !group.is_vague).filter_map(as_place).collect()
    }
}
