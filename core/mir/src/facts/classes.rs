//! Register classes, how they nest, and register pressure sets.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::blob::{Blob, Names, U8Lists, U8s, U16Lists, U16s, U32Lists, U64s};
use super::{Facts, regs};
use crate::{LaneMask, Reg, RegClass, SubReg};

pub(super) const ALLOCATABLE: u8 = 1;
const GLOBAL_PRIORITY: u8 = 1 << 1;
pub(super) const DISJOINT_SUB_REGS: u8 = 1 << 2;
pub(super) const COVERED_BY_SUB_REGS: u8 = 1 << 3;

/// A class, and the places of two registers in it.
type Union = (RegClass, SubReg, SubReg);

pub(super) struct Tables {
    names: Names,
    llvm_names: Names,
    flags: U8s,
    target_flags: U8s,
    priorities: U8s,
    copy_costs: U8s,
    bits: U16s,
    spill_sizes: U16s,
    spill_alignments: U16s,
    lanes: U64s,
    first_regs: U16s,
    regs: U16Lists,
    /// For each register, the set of the classes that hold it.
    of_reg: U32Lists,
    sub_classes: U32Lists,
    /// For each sub-register index, the distance to the subclass plus one.
    with_sub_reg: U16Lists,
    /// For each index, the class plus one.
    of_sub_reg: U16Lists,
    /// For each index, a row of `sets`: the classes that hold that part of every member.
    part_holders: U16Lists,
    sets: U32Lists,
    /// The indices at which some class has its parts in this one.
    super_indices: U16Lists,
    weights: U16s,
    weight_limits: U16s,
    pressure_sets: U8Lists,
    pressure_names: Names,
}

impl Tables {
    pub(super) const fn read(blob: Blob) -> Tables {
        Tables {
            names: blob.names("class.name"),
            llvm_names: blob.names("class.llvm_name"),
            flags: blob.column("class.flags"),
            target_flags: blob.column("class.target_flags"),
            priorities: blob.column("class.priority"),
            copy_costs: blob.column("class.copy_cost"),
            bits: blob.column("class.bits"),
            spill_sizes: blob.column("class.spill_size"),
            spill_alignments: blob.column("class.spill_align"),
            lanes: blob.column("class.lanes"),
            first_regs: blob.column("class.first_reg"),
            regs: blob.lists("class.regs"),
            of_reg: blob.lists("reg.classes"),
            sub_classes: blob.lists("class.subs"),
            with_sub_reg: blob.lists("class.with_sub_reg"),
            of_sub_reg: blob.lists("class.of_sub_reg"),
            part_holders: blob.lists("class.part_holders"),
            sets: blob.lists("class_set"),
            super_indices: blob.lists("class.super_indices"),
            weights: blob.column("class.weight"),
            weight_limits: blob.column("class.weight_limit"),
            pressure_sets: blob.lists("class.pressure_sets"),
            pressure_names: blob.names("pressure.name"),
        }
    }
}

#[inline(always)]
fn row(class: RegClass) -> usize {
    class.0 as usize
}

impl Facts {
    pub fn num_classes(&self) -> usize {
        self.classes.names.len()
    }

    pub fn classes(&self) -> impl ExactSizeIterator<Item = RegClass> + Clone + use<> {
        (0..self.num_classes() as u16).map(RegClass)
    }

    pub fn class_named(&self, name: &str) -> Option<RegClass> {
        self.classes.names.find(name).map(|row| RegClass(row as u16))
    }

    /// In lower case, as in MIR.
    pub fn class_name(&self, class: RegClass) -> &'static str {
        self.classes.names.at(row(class))
    }

    /// As LLVM spells it, such as `VReg_64`.
    pub fn class_llvm_name(&self, class: RegClass) -> &'static str {
        self.classes.llvm_names.at(row(class))
    }

    /// No class holds a virtual register.
    #[inline]
    pub fn class_contains(&self, class: RegClass, reg: Reg) -> bool {
        self.classes.of_reg.at(regs::row(reg)).bit(row(class))
    }

    pub fn classes_of(&self, reg: Reg) -> impl Iterator<Item = RegClass> + Clone + use<> {
        self.classes.of_reg.at(regs::row(reg)).ones().map(|row| RegClass(row as u16))
    }

    /// The members, reserved ones included, in the order in which they are allocated.
    pub fn class_regs(&self, class: RegClass) -> impl ExactSizeIterator<Item = Reg> + Clone + use<> {
        regs::walk(self.classes.first_regs.at(row(class)), self.classes.regs.at(row(class))).map(Reg::phys)
    }

    #[inline]
    pub fn class_bits(&self, class: RegClass) -> u32 {
        self.classes.bits.at(row(class)).into()
    }

    /// In bytes.
    pub fn spill_size(&self, class: RegClass) -> u32 {
        self.classes.spill_sizes.at(row(class)).into()
    }

    /// In bytes.
    pub fn spill_align(&self, class: RegClass) -> u32 {
        self.classes.spill_alignments.at(row(class)).into()
    }

    pub fn class_lanes(&self, class: RegClass) -> LaneMask {
        LaneMask(self.classes.lanes.at(row(class)))
    }

    /// `None` if a copy is very expensive or impossible.
    pub fn copy_cost(&self, class: RegClass) -> Option<u8> {
        Some(self.classes.copy_costs.at(row(class))).filter(|&cost| cost != u8::MAX)
    }

    fn class_has(&self, class: RegClass, flag: u8) -> bool {
        self.classes.flags.at(row(class)) & flag != 0
    }

    pub fn is_allocatable(&self, class: RegClass) -> bool {
        self.class_has(class, ALLOCATABLE)
    }

    pub fn has_global_priority(&self, class: RegClass) -> bool {
        self.class_has(class, GLOBAL_PRIORITY)
    }

    pub fn has_disjoint_sub_regs(&self, class: RegClass) -> bool {
        self.class_has(class, DISJOINT_SUB_REGS)
    }

    pub fn is_covered_by_sub_regs(&self, class: RegClass) -> bool {
        self.class_has(class, COVERED_BY_SUB_REGS)
    }

    pub fn allocation_priority(&self, class: RegClass) -> u8 {
        self.classes.priorities.at(row(class))
    }

    #[inline]
    pub fn class_target_flags(&self, class: RegClass) -> u8 {
        self.classes.target_flags.at(row(class))
    }

    #[inline]
    pub fn has_sub_class_or_same(&self, outer: RegClass, inner: RegClass) -> bool {
        self.classes.sub_classes.at(row(outer)).bit(row(inner))
    }

    pub fn has_sub_class(&self, outer: RegClass, inner: RegClass) -> bool {
        outer != inner && self.has_sub_class_or_same(outer, inner)
    }

    /// The largest first.
    pub fn sub_classes_and_self(&self, class: RegClass) -> impl Iterator<Item = RegClass> + Clone + use<> {
        self.classes.sub_classes.at(row(class)).ones().map(|row| RegClass(row as u16))
    }

    /// The largest class within both.
    pub fn common_sub_class(&self, a: RegClass, b: RegClass) -> Option<RegClass> {
        if a == b {
            return Some(a);
        }
        let (a, b) = (self.classes.sub_classes.at(row(a)), self.classes.sub_classes.at(row(b)));
        let (index, word) = a.iter().zip(b.iter()).map(|(a, b)| a & b).enumerate().find(|&(_, word)| word != 0)?;
        Some(RegClass(index as u16 * 32 + word.trailing_zeros() as u16))
    }

    /// The largest allocatable class within `class`.
    pub fn allocatable_class(&self, class: RegClass) -> Option<RegClass> {
        std::iter::once(class).chain(self.sub_classes_and_self(class)).find(|&inner| self.is_allocatable(inner))
    }

    /// The largest class within `class` whose members all have part `index`.
    pub fn sub_class_with_sub_reg(&self, class: RegClass, index: SubReg) -> Option<RegClass> {
        if index.is_none() {
            return Some(class);
        }
        let distance = self.classes.with_sub_reg.at(row(class)).at(index.0 as usize).checked_sub(1)?;
        Some(RegClass(class.0 + distance))
    }

    /// The class of part `index` of the members of `class`.
    pub fn sub_reg_class(&self, class: RegClass, index: SubReg) -> Option<RegClass> {
        if index.is_none() {
            return Some(class);
        }
        self.classes.of_sub_reg.at(row(class)).at(index.0 as usize).checked_sub(1).map(RegClass)
    }

    /// Whether part `index` of every member of `outer` is in `inner`.
    pub fn parts_are_in(&self, outer: RegClass, index: SubReg, inner: RegClass) -> bool {
        if index.is_none() {
            return self.has_sub_class_or_same(inner, outer);
        }
        let set = self.classes.part_holders.at(row(outer)).at(index.0 as usize);
        self.classes.sets.at(set as usize).bit(row(inner))
    }

    /// The largest class within `outer` whose parts at `index` are all in `inner`.
    pub fn matching_super_class(&self, outer: RegClass, inner: RegClass, index: SubReg) -> Option<RegClass> {
        self.sub_classes_and_self(outer).find(|&class| self.parts_are_in(class, index, inner))
    }

    /// The indices at which the members of some class have their parts in `class`.
    pub fn super_indices(&self, class: RegClass) -> impl ExactSizeIterator<Item = SubReg> + Clone + use<> {
        regs::walk(0, self.classes.super_indices.at(row(class))).map(SubReg)
    }

    /// The narrowest class that holds a register of `a` and one of `b` such that part `sub_a` of the first is part
    /// `sub_b` of the second, with the indices of the two registers in it.
    pub fn common_super_class(&self, a: RegClass, sub_a: SubReg, b: RegClass, sub_b: SubReg) -> Option<Union> {
        type Question = (*const Facts, [(RegClass, SubReg); 2]);
        thread_local!(static ANSWERS: RefCell<FxHashMap<Question, Option<Union>>> = RefCell::default());
        let search = || self.search_super_class(a, sub_a, b, sub_b);
        ANSWERS.with_borrow_mut(|answers| *answers.entry((self, [(a, sub_a), (b, sub_b)])).or_insert_with(search))
    }

    fn search_super_class(&self, a: RegClass, sub_a: SubReg, b: RegClass, sub_b: SubReg) -> Option<Union> {
        let least = self.class_bits(a);
        if least < self.class_bits(b) {
            return self.search_super_class(b, sub_b, a, sub_a).map(|(class, at_b, at_a)| (class, at_a, at_b));
        }
        let places = |class| std::iter::once(SubReg::NONE).chain(self.super_indices(class));
        let mut best: Option<Union> = None;
        for at_a in places(a) {
            // A class is at least as wide as the end of each part whose place is known.
            let (offset, width) = (self.sub_reg_offset(at_a), self.sub_reg_bits(at_a));
            if offset != u32::from(u16::MAX)
                && best.is_some_and(|best| at_a.is_some() && offset + width >= self.class_bits(best.0))
            {
                continue;
            }
            let shared = self.compose(at_a, sub_a);
            for at_b in places(b).filter(|&at_b| self.compose(at_b, sub_b) == shared) {
                let holds_both =
                    |&class: &RegClass| self.parts_are_in(class, at_a, a) && self.parts_are_in(class, at_b, b);
                let found = match (at_a, at_b) {
                    (SubReg::NONE, _) => self.sub_classes_and_self(a).find(holds_both),
                    (_, SubReg::NONE) => self.sub_classes_and_self(b).find(holds_both),
                    // Classes are numbered by rising width.
                    _ => self
                        .classes()
                        .skip_while(|&class| self.class_bits(class) < least)
                        .take_while(|&class| best.is_none_or(|best| self.class_bits(class) < self.class_bits(best.0)))
                        .find(holds_both),
                };
                let Some(class) = found else { continue };
                let bits = self.class_bits(class);
                if bits == least {
                    return Some((class, at_a, at_b));
                }
                if bits > least && best.is_none_or(|best| bits < self.class_bits(best.0)) {
                    best = Some((class, at_a, at_b));
                }
            }
        }
        best
    }

    /// The pressure that one register of the class adds to each of its sets.
    pub fn class_weight(&self, class: RegClass) -> u32 {
        self.classes.weights.at(row(class)).into()
    }

    /// The pressure of all its registers together.
    pub fn class_weight_limit(&self, class: RegClass) -> u32 {
        self.classes.weight_limits.at(row(class)).into()
    }

    pub fn class_pressure_sets(&self, class: RegClass) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        self.classes.pressure_sets.at(row(class)).iter().map(usize::from)
    }

    pub fn num_pressure_sets(&self) -> usize {
        self.classes.pressure_names.len()
    }

    pub fn pressure_set_name(&self, set: usize) -> &'static str {
        self.classes.pressure_names.at(set)
    }
}
