//! The order in which one function may be given the registers of each class.

use std::cell::OnceCell;

use mir::{Function, Reg, RegClass, RegUnit};

const PAGE: usize = 16;

type Page = [OnceCell<Vec<Reg>>; PAGE];

/// Valid until the reserved or callee-saved registers change. Each class is worked out when first asked for.
pub struct AllocationOrders {
    /// In pages, since a function uses few of the hundreds of classes.
    classes: Vec<OnceCell<Box<Page>>>,
    /// For each unit, the last callee-saved register that holds it. Empty if there is none.
    saved_in: Vec<Reg>,
}

impl AllocationOrders {
    pub const LIMIT: mir::Flag<u32> = mir::Flag::count(
        "stress-regalloc",
        0,
        "Cuts each class down to this many registers, to make an allocator split and spill.",
    );

    pub fn new(func: &Function) -> AllocationOrders {
        let mut saved_in = Vec::new();
        for saved in func.callee_saved_regs() {
            saved_in.resize(func.facts.num_units(), Reg::NONE);
            func.facts.units(saved).for_each(|unit| saved_in[unit.index()] = saved);
        }
        let pages = func.facts.num_classes().div_ceil(PAGE);
        AllocationOrders { classes: (0..pages).map(|_| OnceCell::new()).collect(), saved_in }
    }

    fn saved_in(&self, unit: RegUnit) -> Option<Reg> {
        self.saved_in.get(unit.index())?.some()
    }

    /// A callee-saved register that overlaps `reg`.
    pub(crate) fn callee_saved_alias(&self, func: &Function, reg: Reg) -> Option<Reg> {
        func.facts.units(reg).find_map(|unit| self.saved_in(unit))
    }

    pub(crate) fn is_wholly_saved(&self, func: &Function, reg: Reg) -> bool {
        func.facts.units(reg).all(|unit| self.saved_in(unit).is_some())
    }

    /// The unreserved members. Those that overlap a callee-saved register come last, since using one costs a save.
    pub fn regs(&self, func: &Function, class: RegClass) -> &[Reg] {
        let number = usize::from(class.0);
        self.classes[number / PAGE].get_or_init(Box::default)[number % PAGE].get_or_init(|| {
            let members = func.facts.class_regs(class);
            let mut regs = Vec::with_capacity(members.len());
            for reg in members {
                if !func.is_reserved(reg) {
                    regs.push(reg);
                }
            }
            if !self.saved_in.is_empty() {
                let saved: Vec<Reg> =
                    regs.extract_if(.., |reg| self.callee_saved_alias(func, *reg).is_some()).collect();
                regs.extend(saved);
            }
            regs.truncate(
                func.options.given(Self::LIMIT).filter(|&limit| limit > 0).map_or(usize::MAX, |limit| limit as usize),
            );
            regs
        })
    }

    /// Whether the class could be widened to one with more registers to choose from.
    pub(crate) fn is_proper_sub_class(&self, func: &Function, class: RegClass) -> bool {
        let widest = func.target.largest_legal_super_class(func, class);
        widest != class && self.regs(func, widest).len() > self.regs(func, class).len()
    }

    /// The target's `limit` for a pressure set, less the reserved registers of the set's largest class.
    pub fn pressure_limit(&self, func: &Function, set: usize, limit: u32) -> u32 {
        let facts = func.facts;
        let members = facts.classes().filter(|&class| facts.class_pressure_sets(class).any(|other| other == set));
        let Some(class) = members.min_by_key(|&class| std::cmp::Reverse(facts.class_weight_limit(class))) else {
            return limit;
        };
        match self.regs(func, class).len() {
            0 => limit,
            free => limit.wrapping_sub(facts.class_weight(class) * (facts.class_regs(class).len() - free) as u32),
        }
    }
}
