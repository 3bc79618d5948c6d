//! The state of the physical registers, and the choice of one for a virtual register.

use mir::{Error, Inst, Reg, Result};

use super::{Allocator, Holder};

/// What it costs to take a register from a value that is stored anyway, and from one that is not.
const STORED_COST: u32 = 50;
const UNSTORED_COST: u32 = 100;
const HINT_BONUS: u32 = 20;

impl Allocator<'_> {
    pub(super) fn first_holder(&self, phys: Reg) -> Holder {
        self.func.facts.units(phys).next().map_or(Holder::Free, |unit| self.units[unit.index()])
    }

    pub(super) fn set_holder(&mut self, phys: Reg, holder: Holder) {
        self.func.facts.units(phys).for_each(|unit| self.units[unit.index()] = holder);
    }

    pub(super) fn set_mark(&mut self, phys: Reg, mark: u32) {
        self.func.facts.units(phys).for_each(|unit| self.marks[unit.index()] = mark);
    }

    /// Whether the current instruction has taken `phys`. For a result that lives `through` the instruction, the
    /// registers that it reads by name or clobbers count too.
    pub(super) fn is_taken(&self, phys: Reg, through: bool) -> bool {
        (through && self.masks.iter().any(|mask| mask.clobbers(phys)))
            || self.func.facts.units(phys).any(|unit| self.marks[unit.index()] >= self.mark + u32::from(!through))
    }

    fn unassign(&mut self, reg: Reg) -> Option<Reg> {
        let phys = self.live.get_mut(&reg)?.phys.take()?;
        self.set_holder(phys, Holder::Free);
        Some(phys)
    }

    /// Frees `phys` above its definition.
    pub(super) fn release(&mut self, phys: Reg) {
        match self.first_holder(phys) {
            Holder::Free => {}
            Holder::Fixed => self.set_holder(phys, Holder::Free),
            Holder::Virtual(reg) => _ = self.unassign(reg),
        }
    }

    /// Frees `phys` for `inst`; the values that were in it are loaded again afterwards. Returns whether it was in use.
    pub(super) fn vacate(&mut self, inst: Inst, phys: Reg) -> Result<bool> {
        let mut was_used = false;
        for unit in self.func.facts.units(phys) {
            let holder = std::mem::replace(&mut self.units[unit.index()], Holder::Free);
            was_used |= holder != Holder::Free;
            if let Holder::Virtual(reg) = holder
                && let Some(old) = self.unassign(reg)
            {
                self.live[&reg].is_reloaded = true;
                let load = self.load(self.func.after(inst), reg, old, Some(inst))?;
                self.func.did(&[load, inst], || "loaded again, because an instruction above took its register".into());
            }
        }
        Ok(was_used)
    }

    /// The cost of taking `phys`, judged by its first unit in use. `None` if it cannot be had.
    fn cost(&self, phys: Reg) -> Option<u32> {
        match self.func.facts.units(phys).map(|unit| self.units[unit.index()]).find(|&holder| holder != Holder::Free) {
            None => Some(0),
            Some(Holder::Virtual(reg)) if self.slots[reg].is_some() || self.live[&reg].leaves_block => {
                Some(STORED_COST)
            }
            Some(Holder::Virtual(_)) => Some(UNSTORED_COST),
            Some(_) => None,
        }
    }

    /// A physical register that a short chain of copies leads from to `reg`.
    fn copied_from(&self, reg: Reg) -> Option<Reg> {
        let func = &*self.func;
        let source = |inst: Inst| func[inst].is_full_copy().then(|| func[inst].op(1).reg());
        let chain =
            |def| std::iter::successors(source(def), |&reg| source(func.only_definer(reg).filter(|_| reg.is_virt())?));
        func.definers(reg).take(3).find_map(|def| chain(def).take(4).find(|reg| reg.is_phys()))
    }

    /// Gives a register to `reg`, which has none, for an operand of `inst`.
    pub(super) fn assign(&mut self, inst: Inst, reg: Reg, hint: Option<Reg>, through: bool) -> Result<Reg> {
        let (func, class) = (&*self.func, self.func.class(reg));
        let is_usable = |&phys: &Reg| {
            func.facts.class_contains(class, phys) && func.is_allocatable(phys) && !self.is_taken(phys, through)
        };
        let hints = [hint.filter(is_usable), self.copied_from(reg).filter(is_usable)];
        let mut best = hints.into_iter().flatten().find(|&hint| self.cost(hint) == Some(0)).map(|hint| (hint, 0));
        for &phys in self.orders.regs(func, class) {
            if best.is_some_and(|(_, cost)| cost == 0) {
                break;
            }
            if let Some(cost) = self.cost(phys).filter(|_| !self.is_taken(phys, through)) {
                let cost = cost.saturating_sub(if hints.contains(&Some(phys)) { HINT_BONUS } else { 0 });
                best = best.filter(|best| best.1 <= cost).or(Some((phys, cost)));
            }
        }
        let (phys, _) = best.ok_or_else(|| self.exhausted(inst, reg))?;
        self.vacate(inst, phys)?;
        self.live.entry(reg).or_default().phys = Some(phys);
        self.set_holder(phys, Holder::Virtual(reg));
        self.place_waiting_debug_values(inst, reg, phys);
        Ok(phys)
    }

    pub(super) fn exhausted(&self, inst: Inst, reg: Reg) -> Error {
        let class = self.func.class(reg);
        crate::regalloc::out_of_registers(self.func, Some(inst), class, self.orders.regs(self.func, class).len())
    }
}
