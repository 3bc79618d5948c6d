//! Physical registers, their units and sub-register indices.

use fixedbitset::FixedBitSet;

use super::Facts;
use super::blob::{Blob, Names, U8Lists, U8s, U16Lists, U16s, U32Lists, U64Lists, U64s};
use crate::{HwMode, LaneMask, Reg, RegClass, RegUnit, SubReg};

const CONSTANT: u8 = 1;
const ARTIFICIAL: u8 = 1 << 1;
pub(super) const ALLOCATABLE: u8 = 1 << 2;

/// Lists of registers and units hold the step from each item to the next, so that neighbours share one list.
pub(super) struct Tables {
    names: Names,
    flags: U8s,
    costs: U8s,
    encodings: U16s,
    first_units: U16s,
    units: U16Lists,
    unit_lanes: U64Lists,
    subs: U16Lists,
    sub_indices: U16Lists,
    supers: U16Lists,
    /// The class plus one.
    base_classes: U16s,
    minimal_classes: U16s,
    /// Steps from the unit's own number.
    unit_roots: U16Lists,
    unit_weights: U8s,
    unit_pressure_sets: U8Lists,
    /// For each hardware mode, runs of registers with consecutive numbers: first register, first number, length.
    dwarf: U32Lists,
    index_names: Names,
    index_lanes: U64s,
    index_bits: U16s,
    index_offsets: U16s,
    index_compositions: U16Lists,
    /// Composing lanes rotates each of these masks left by the matching amount.
    index_lane_masks: U64Lists,
    index_lane_rotations: U8Lists,
    covering_lanes: U64s,
}

impl Tables {
    pub(super) const fn read(blob: Blob) -> Tables {
        Tables {
            names: blob.names("reg.name"),
            flags: blob.column("reg.flags"),
            costs: blob.column("reg.cost"),
            encodings: blob.column("reg.encoding"),
            first_units: blob.column("reg.first_unit"),
            units: blob.lists("reg.units"),
            unit_lanes: blob.lists("reg.unit_lanes"),
            subs: blob.lists("reg.subs"),
            sub_indices: blob.lists("reg.sub_indices"),
            supers: blob.lists("reg.supers"),
            base_classes: blob.column("reg.base_class"),
            minimal_classes: blob.column("reg.minimal_class"),
            unit_roots: blob.lists("unit.roots"),
            unit_weights: blob.column("unit.weight"),
            unit_pressure_sets: blob.lists("unit.pressure_sets"),
            dwarf: blob.lists("dwarf"),
            index_names: blob.names("index.name"),
            index_lanes: blob.column("index.lanes"),
            index_bits: blob.column("index.bits"),
            index_offsets: blob.column("index.offset"),
            index_compositions: blob.lists("index.compose"),
            index_lane_masks: blob.lists("index.lane_masks"),
            index_lane_rotations: blob.lists("index.lane_rotations"),
            covering_lanes: blob.column("covering_lanes"),
        }
    }
}

/// The numbers reached from `at` by taking each of `steps` in turn.
#[inline]
pub(super) fn walk(mut at: u16, steps: U16s) -> impl ExactSizeIterator<Item = u16> + Clone {
    steps.iter().map(move |step| {
        at = at.wrapping_add(step);
        at
    })
}

/// A virtual register's row lies past the end of every table, where all is empty.
#[inline(always)]
pub(super) fn row(reg: Reg) -> usize {
    reg.bits() as usize
}

impl Facts {
    /// Counts `$noreg` too.
    pub fn num_regs(&self) -> usize {
        self.regs.names.len()
    }

    pub fn num_units(&self) -> usize {
        self.regs.unit_weights.len()
    }

    /// Counts [`SubReg::NONE`] too.
    pub fn num_sub_regs(&self) -> usize {
        self.regs.index_names.len()
    }

    /// Takes the name in lower case, without `$`. `noreg` is one.
    pub fn reg_named(&self, name: &str) -> Option<Reg> {
        self.regs.names.find(name).map(|row| Reg::phys(row as u16))
    }

    /// In lower case, as in MIR. LLVM's own spelling is this in upper case.
    pub fn reg_name(&self, reg: Reg) -> &'static str {
        self.regs.names.at(row(reg))
    }

    pub fn sub_reg_named(&self, name: &str) -> Option<SubReg> {
        self.regs.index_names.find(name).filter(|&row| row != 0).map(|row| SubReg(row as u16))
    }

    pub fn sub_reg_name(&self, index: SubReg) -> &'static str {
        self.regs.index_names.at(index.0 as usize)
    }

    /// In rising order.
    #[inline]
    pub fn units(&self, reg: Reg) -> impl ExactSizeIterator<Item = RegUnit> + Clone + use<> {
        walk(self.regs.first_units.at(row(reg)), self.regs.units.at(row(reg))).map(RegUnit)
    }

    /// Each unit with the lanes of `reg` that it holds.
    #[inline]
    pub fn units_with_lanes(&self, reg: Reg) -> impl ExactSizeIterator<Item = (RegUnit, LaneMask)> + Clone + use<> {
        self.units(reg).zip(self.regs.unit_lanes.at(row(reg)).iter().map(LaneMask))
    }

    /// The lanes that the `place`th unit of `reg` holds.
    #[inline]
    pub fn lanes_of_unit(&self, reg: Reg, place: usize) -> LaneMask {
        LaneMask(self.regs.unit_lanes.at(row(reg)).at(place))
    }

    /// The smallest registers that hold `unit`.
    pub fn unit_roots(&self, unit: RegUnit) -> impl ExactSizeIterator<Item = Reg> + Clone + use<> {
        walk(unit.0, self.regs.unit_roots.at(unit.index())).map(Reg::phys)
    }

    pub fn unit_weight(&self, unit: RegUnit) -> u32 {
        self.regs.unit_weights.at(unit.index()).into()
    }

    pub fn unit_pressure_sets(&self, unit: RegUnit) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        self.regs.unit_pressure_sets.at(unit.index()).iter().map(usize::from)
    }

    /// Without `reg` itself, in LLVM's order.
    #[inline]
    pub fn sub_regs(&self, reg: Reg) -> impl ExactSizeIterator<Item = Reg> + Clone + use<> {
        walk(row(reg) as u16, self.regs.subs.at(row(reg))).map(Reg::phys)
    }

    pub fn sub_regs_and_self(&self, reg: Reg) -> impl Iterator<Item = Reg> + Clone + use<> {
        std::iter::once(reg).chain(self.sub_regs(reg))
    }

    pub fn sub_regs_with_indices(&self, reg: Reg) -> impl ExactSizeIterator<Item = (SubReg, Reg)> + Clone + use<> {
        self.regs.sub_indices.at(row(reg)).iter().map(SubReg).zip(self.sub_regs(reg))
    }

    /// Without `reg` itself, in LLVM's order.
    #[inline]
    pub fn super_regs(&self, reg: Reg) -> impl ExactSizeIterator<Item = Reg> + Clone + use<> {
        walk(row(reg) as u16, self.regs.supers.at(row(reg))).map(Reg::phys)
    }

    pub fn super_regs_and_self(&self, reg: Reg) -> impl Iterator<Item = Reg> + Clone + use<> {
        std::iter::once(reg).chain(self.super_regs(reg))
    }

    /// The other registers that overlap `reg`, in rising order. There can be hundreds: prefer [`Facts::units`].
    pub fn aliases(&self, reg: Reg) -> impl Iterator<Item = Reg> + use<> {
        let mut found = FixedBitSet::with_capacity(self.num_regs());
        for root in self.units(reg).flat_map(|unit| self.unit_roots(unit)) {
            self.super_regs_and_self(root).filter(|&alias| alias != reg).for_each(|alias| found.insert(alias.index()));
        }
        found.into_ones().map(|number| Reg::phys(number as u16))
    }

    /// `reg` and its aliases, in no order and with repeats, for a search that is likely to end early.
    pub fn overlapping(&self, reg: Reg) -> impl Iterator<Item = Reg> {
        let roots = self.units(reg).flat_map(|unit| self.unit_roots(unit));
        std::iter::once(reg).chain(roots.flat_map(|root| self.super_regs_and_self(root)))
    }

    /// `reg` comes last.
    pub fn aliases_and_self(&self, reg: Reg) -> impl Iterator<Item = Reg> + use<> {
        self.aliases(reg).chain([reg])
    }

    /// A virtual register overlaps only itself.
    #[inline]
    pub fn overlap(&self, a: Reg, b: Reg) -> bool {
        a == b || a.is_phys() && b.is_phys() && self.share_unit(a, b)
    }

    fn share_unit(&self, a: Reg, b: Reg) -> bool {
        let (mut a, mut b) = (self.units(a), self.units(b));
        let (mut next_a, mut next_b) = (a.next(), b.next());
        while let (Some(unit_a), Some(unit_b)) = (next_a, next_b) {
            match unit_a.cmp(&unit_b) {
                std::cmp::Ordering::Less => next_a = a.next(),
                std::cmp::Ordering::Equal => return true,
                std::cmp::Ordering::Greater => next_b = b.next(),
            }
        }
        false
    }

    pub fn is_sub_reg(&self, outer: Reg, inner: Reg) -> bool {
        self.sub_regs(outer).any(|sub| sub == inner)
    }

    pub fn is_sub_reg_or_same(&self, outer: Reg, inner: Reg) -> bool {
        outer == inner || self.is_sub_reg(outer, inner)
    }

    /// [`SubReg::NONE`] gives `reg` itself.
    pub fn sub_reg(&self, reg: Reg, index: SubReg) -> Option<Reg> {
        if index.is_none() {
            return Some(reg);
        }
        self.sub_regs_with_indices(reg).find(|sub| sub.0 == index).map(|sub| sub.1)
    }

    /// [`SubReg::NONE`] unless `inner` is a proper part of `outer`.
    pub fn sub_reg_index(&self, outer: Reg, inner: Reg) -> SubReg {
        self.sub_regs_with_indices(outer).find(|sub| sub.1 == inner).map_or(SubReg::NONE, |sub| sub.0)
    }

    /// The register of `class` whose part `index` is `reg`.
    pub fn matching_super_reg(&self, reg: Reg, index: SubReg, class: RegClass) -> Option<Reg> {
        self.super_regs(reg).find(|&outer| self.class_contains(class, outer) && self.sub_reg(outer, index) == Some(reg))
    }

    /// The index of part `inner` of part `outer`.
    pub fn compose(&self, outer: SubReg, inner: SubReg) -> SubReg {
        match (outer.0, inner.0) {
            (0, only) | (only, 0) => SubReg(only),
            _ => SubReg(self.regs.index_compositions.at(outer.0 as usize).at(inner.0 as usize)),
        }
    }

    /// The index `inner` for which `compose(outer, inner)` is `whole`, or [`SubReg::NONE`].
    pub fn reverse_compose(&self, outer: SubReg, whole: SubReg) -> SubReg {
        if outer.is_none() || whole.is_none() {
            return self.compose(outer, whole);
        }
        let (bits, offset) = (self.sub_reg_bits(whole), self.sub_reg_offset(whole));
        let fits = |&inner: &SubReg| {
            self.sub_reg_bits(inner) == bits && self.sub_reg_offset(outer) + self.sub_reg_offset(inner) == offset
        };
        let mut indices = (1..self.num_sub_regs() as u16).map(SubReg);
        indices.find(|inner| fits(inner) && self.compose(outer, *inner) == whole).unwrap_or_default()
    }

    /// [`SubReg::NONE`] has all lanes.
    #[inline]
    pub fn lanes(&self, index: SubReg) -> LaneMask {
        LaneMask(self.regs.index_lanes.at(index.0 as usize))
    }

    /// The lanes that are wholly made of sub-registers.
    pub fn covering_lanes(&self) -> LaneMask {
        LaneMask(self.regs.covering_lanes.at(0))
    }

    /// Turns lanes of part `index` into lanes of the whole register.
    pub fn compose_lanes(&self, index: SubReg, lanes: LaneMask) -> LaneMask {
        if index.is_none() {
            return lanes;
        }
        let masks = self.regs.index_lane_masks.at(index.0 as usize).iter();
        let moves = masks.zip(self.regs.index_lane_rotations.at(index.0 as usize).iter());
        LaneMask(moves.fold(0, |all, (mask, by)| all | (lanes.0 & mask).rotate_left(by.into())))
    }

    /// Turns lanes of the whole register into lanes of its part `index`.
    pub fn reverse_compose_lanes(&self, index: SubReg, lanes: LaneMask) -> LaneMask {
        if index.is_none() {
            return lanes;
        }
        let inside = lanes & self.lanes(index);
        let rotations = self.regs.index_lane_rotations.at(index.0 as usize).iter();
        LaneMask(rotations.fold(0, |all, by| all | inside.0.rotate_right(by.into())))
    }

    pub fn sub_reg_bits(&self, index: SubReg) -> u32 {
        self.regs.index_bits.at(index.0 as usize).into()
    }

    /// In bits.
    pub fn sub_reg_offset(&self, index: SubReg) -> u32 {
        self.regs.index_offsets.at(index.0 as usize).into()
    }

    pub fn encoding(&self, reg: Reg) -> u16 {
        self.regs.encodings.at(row(reg))
    }

    fn dwarf_runs(&self, mode: HwMode) -> impl Iterator<Item = (u32, u32, u32)> {
        let runs = self.regs.dwarf.at(mode.0.into());
        (0..runs.len()).step_by(3).map(move |at| (runs.at(at), runs.at(at + 1), runs.at(at + 2)))
    }

    pub fn dwarf_number(&self, reg: Reg, mode: HwMode) -> Option<u32> {
        let run = self.dwarf_runs(mode).find(|&(first, _, length)| (first..first + length).contains(&reg.bits()))?;
        Some(run.1 + (reg.bits() - run.0))
    }

    pub(crate) fn reg_with_dwarf_number(&self, number: u32, mode: HwMode) -> Option<Reg> {
        let run = self.dwarf_runs(mode).find(|&(_, first, length)| (first..first + length).contains(&number))?;
        Some(Reg::phys((run.0 + (number - run.1)) as u16))
    }

    /// Whether it always reads the same value.
    pub fn is_constant(&self, reg: Reg) -> bool {
        self.regs.flags.at(row(reg)) & CONSTANT != 0
    }

    /// Whether it exists only to give a part of another register a unit.
    pub fn is_artificial(&self, reg: Reg) -> bool {
        self.regs.flags.at(row(reg)) & ARTIFICIAL != 0
    }

    pub fn in_allocatable_class(&self, reg: Reg) -> bool {
        self.regs.flags.at(row(reg)) & ALLOCATABLE != 0
    }

    pub fn cost_per_use(&self, reg: Reg) -> u8 {
        self.regs.costs.at(row(reg))
    }

    /// The class that the target names as the register's natural one.
    pub fn base_class(&self, reg: Reg) -> Option<RegClass> {
        self.regs.base_classes.at(row(reg)).checked_sub(1).map(RegClass)
    }

    /// The smallest class that holds `reg`.
    pub fn minimal_class(&self, reg: Reg) -> Option<RegClass> {
        self.regs.minimal_classes.at(row(reg)).checked_sub(1).map(RegClass)
    }
}
