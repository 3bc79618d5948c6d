//! Proves that an allocation is right, knowing nothing of how it was made.
//!
//! It walks the function before and after side by side. For each piece of a register of the old function it keeps the
//! places of the new one that surely hold the same value. Copies, loads and stores move that knowledge about, paths
//! that meet keep what they agree on, and each instruction must find its inputs where its new operands say.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use mir::{Arrange, Block, Error, ErrorKind, Flag, FrameIndex, Function, Gather, Inst, Operand, Reg, RegPart, Result};
use rustc_hash::FxHashSet;

use super::Hooks;

/// The flag that has each allocator check its own work.
pub const VERIFY: Flag<bool> = Flag::switch("verify-regalloc", false, "Checks the result of register allocation.");

/// The function as it was before allocation, in the context until the rewriter has run.
pub struct Unallocated(pub Function);

/// The smallest thing that can hold a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Lane(Reg, u32),
    Unit(usize),
    Stack(FrameIndex, usize),
    /// An operand of an instruction that is repeated elsewhere, as it was when that last ran.
    Operand(Inst, usize, usize),
}

/// An old cell that is absent is undefined, so anything will do for it.
type Holders = BTreeMap<Cell, Vec<Cell>>;

/// Checks that each instruction of `new` reads what it read in `old`, of which `new` must be an edited clone.
pub fn check(old: &Function, new: &Function, hooks: &dyn Hooks) -> Result<()> {
    let added = new.whole_body().filter(|inst| inst.index() >= old.inst_capacity());
    let mut checker = Checker { old, new, hooks, repeated: FxHashSet::default() };
    checker.repeated = added.filter_map(|inst| checker.model_of(inst)).collect();
    let mut entries: SecondaryMap<Block, Option<Holders>> = SecondaryMap::new();
    let arguments = old[old.entry()].live_ins.iter().flat_map(|live| cells(old, live.reg.into()));
    entries[old.entry()] = Some(arguments.map(|cell| (cell, vec![cell])).gather());
    // What is known only shrinks, so an input that is missing in one round is missing in the last.
    let (order, mut has_changed) = (old.reverse_post_order(), true);
    while std::mem::take(&mut has_changed) {
        for &block in &order {
            let mut holders = entries[block].clone().unwrap_or_default();
            checker.walk(block, &mut holders)?;
            for &succ in old[block].succs() {
                has_changed |= meet(entries[succ].get_or_insert_default(), &holders);
            }
        }
    }
    Ok(())
}

/// Returns whether `known` has changed.
fn meet(known: &mut Holders, other: &Holders) -> bool {
    let mut has_changed = false;
    for (&cell, places) in other {
        let common = known
            .get(&cell)
            .unwrap_or(places)
            .iter()
            .copied()
            .filter(|place| places.contains(place))
            .collect::<Vec<_>>();
        let count = common.len();
        has_changed |= known.insert(cell, common).is_none_or(|before| before.len() != count);
    }
    has_changed
}

/// From the lowest bits up. Reserved registers are not followed.
fn cells(func: &Function, part: RegPart) -> Vec<Cell> {
    if part.reg.is_virt() {
        let lanes = func.facts.lanes(part.sub) & func.lanes_of(part.reg);
        return (0..64).filter(|bit| lanes.0 >> bit & 1 == 1).map(|bit| Cell::Lane(part.reg, bit)).collect();
    }
    let reg = func.phys_part(part.reg, part.sub).some().filter(|&reg| !func.is_reserved(reg));
    let mut units: Vec<_> = reg.into_iter().flat_map(|reg| func.facts.units_with_lanes(reg)).collect();
    units.arrange_by_key(|(_, lanes)| lanes.0);
    units.into_iter().map(|(unit, _)| Cell::Unit(unit.index())).collect()
}

fn operand_cells(inst: Inst, index: usize, count: usize) -> Vec<Cell> {
    (0..count).map(|position| Cell::Operand(inst, index, position)).collect()
}

/// In the new function, `to` gets the contents of `from`, or of nothing known where that is shorter.
fn overwrite(holders: &mut Holders, to: &[Cell], from: &[Cell]) {
    for places in holders.values_mut() {
        let copies: Vec<Cell> =
            to.iter().zip(from).filter(|(_, from)| places.contains(from)).map(|(&to, _)| to).collect();
        places.retain(|place| !to.contains(place));
        places.extend(copies);
    }
}

/// In the old function, `to` gets the contents of `from`, or becomes undefined where that is shorter.
fn assign(holders: &mut Holders, to: &[Cell], from: &[Cell]) {
    let values: Vec<_> = to.iter().zip(from).filter_map(|(&to, from)| Some((to, holders.get(from)?.clone()))).collect();
    to.iter().for_each(|cell| _ = holders.remove(cell));
    holders.extend(values);
}

struct Checker<'a> {
    old: &'a Function,
    new: &'a Function,
    hooks: &'a dyn Hooks,
    repeated: FxHashSet<Inst>,
}

/// Whether all that `inst` does is to pass values on or to declare them undefined.
fn is_plumbing(func: &Function, inst: Inst) -> bool {
    let copies_tracked =
        || func.target.copy_operands(func, inst).is_some() && !cells(func, func[inst].op(1).part()).is_empty();
    func[inst].is_debug()
        || func[inst].is_bundle()
        || func[inst].is_implicit_def()
        || func[inst].is_kill()
        || copies_tracked()
}

impl Checker<'_> {
    /// The old instruction that an added one repeats.
    fn model_of(&self, inst: Inst) -> Option<Inst> {
        let is_move = is_plumbing(self.new, inst) || self.hooks.stack_access(self.new, inst).is_some();
        self.new[inst].origins.first().copied().filter(|origin| !is_move && origin.index() < self.old.inst_capacity())
    }

    fn walk(&self, block: Block, holders: &mut Holders) -> Result<()> {
        let mut new_insts = self.new.all_insts(block);
        for inst in self.old.all_insts(block) {
            if is_plumbing(self.old, inst) {
                self.run_old_plumbing(inst, holders);
            } else if self.new[inst].parent() == Some(block) {
                new_insts
                    .by_ref()
                    .take_while(|&other| other != inst)
                    .try_for_each(|other| self.run_added(other, holders))?;
                self.run(inst, true, holders)?;
            } else {
                self.run(inst, false, holders)?;
            }
        }
        new_insts.try_for_each(|inst| self.run_added(inst, holders))
    }

    /// The other lanes of an `undef` result lose their values.
    fn forget_rest(&self, result: Operand, holders: &mut Holders) {
        let own = cells(self.old, result.part());
        if result.is_undef() {
            cells(self.old, result.reg().into())
                .iter()
                .filter(|cell| !own.contains(cell))
                .for_each(|cell| _ = holders.remove(cell));
        }
    }

    fn run_old_plumbing(&self, inst: Inst, holders: &mut Holders) {
        let data = &self.old[inst];
        if data.op(0).is_def() && !data.is_bundle() {
            let from =
                if data.op(1).is_use() && data.op(1).reads() { cells(self.old, data.op(1).part()) } else { Vec::new() };
            assign(holders, &cells(self.old, data.op(0).part()), &from);
            self.forget_rest(data.op(0), holders);
        }
    }

    /// Runs an old instruction, and if it `is_kept` its new form at the same time.
    fn run(&self, inst: Inst, is_kept: bool, holders: &mut Holders) -> Result<()> {
        let (old, is_repeated) = (&self.old[inst], self.repeated.contains(&inst));
        let new_cells = |index: usize| match old.op(index) {
            _ if !is_kept => Vec::new(),
            operand if operand.is_virt() => cells(self.new, self.new[inst].op(index).part()),
            operand => cells(self.old, operand.part()),
        };
        for (index, operand) in old.indexed().filter(|(_, operand)| operand.is_use() && !operand.is_undef()) {
            let wanted = cells(self.old, operand.part());
            let mut found = new_cells(index);
            if is_kept && operand.is_implicit() {
                // Implicit operands may have been merged into one for a larger register.
                let read: Vec<Cell> = self.new[inst].uses().flat_map(|it| cells(self.new, it.part())).collect();
                let holder = |cell: &Cell| holders.get(cell)?.iter().copied().find(|place| read.contains(place));
                found = wanted.iter().map(|cell| holder(cell).unwrap_or(Cell::Operand(inst, usize::MAX, 0))).collect();
            }
            self.expect(inst, index, &wanted, &found, holders)?;
            if is_repeated {
                assign(holders, &operand_cells(inst, index, wanted.len()), &wanted);
            }
        }
        for mask in old.operands().iter().filter_map(|operand| operand.as_reg_mask()) {
            let facts = self.old.facts;
            let saved: FxHashSet<usize> =
                mask.preserved().flat_map(|reg| facts.units(reg)).map(|unit| unit.index()).collect();
            let survives = |cell: &Cell| !matches!(cell, Cell::Unit(unit) if !saved.contains(unit));
            holders.retain(|cell, _| survives(cell));
            holders.values_mut().for_each(|places| places.retain(survives));
        }
        let results = old.indexed().filter(|(_, operand)| operand.is_def());
        for (index, operand) in results.clone() {
            let memory =
                operand_cells(inst, index, if is_repeated { cells(self.old, operand.part()).len() } else { 0 });
            overwrite(holders, &[new_cells(index), memory].concat(), &[]);
            self.forget_rest(operand, holders);
        }
        for (index, operand) in results {
            let places = new_cells(index);
            for (position, cell) in cells(self.old, operand.part()).into_iter().enumerate() {
                let memory = is_repeated.then_some(Cell::Operand(inst, index, position));
                holders.insert(cell, places.get(position).copied().into_iter().chain(memory).collect());
            }
        }
        // The old instruction may have become a store, if it was a copy from a reserved register.
        if !is_kept && old.is_copy() {
            assign(holders, &cells(self.old, old.op(0).part()), &[]);
        }
        Ok(())
    }

    /// Runs an instruction of the new function alone.
    fn run_added(&self, inst: Inst, holders: &mut Holders) -> Result<()> {
        let (data, own) = (&self.new[inst], |index: usize| cells(self.new, self.new[inst].op(index).part()));
        if let Some(access) = self.hooks.stack_access(self.new, inst) {
            let reg = cells(self.new, access.reg.into());
            let stack: Vec<Cell> = (0..reg.len()).map(|position| Cell::Stack(access.slot, position)).collect();
            if access.is_store { overwrite(holders, &stack, &reg) } else { overwrite(holders, &reg, &stack) }
        } else if self.new.target.copy_operands(self.new, inst).is_some() {
            overwrite(holders, &own(0), &own(1));
        } else if data.is_implicit_def() {
            overwrite(holders, &own(0), &[]);
        } else if let Some(model) = self.model_of(inst) {
            if self.old[model].opcode() != data.opcode() {
                return Err(Error::unsupported("checking an instruction that is repeated in a narrower form").on(inst));
            }
            for (index, _) in self.old[model].indexed().filter(|(_, it)| it.is_use() && it.is_virt() && !it.is_undef())
            {
                self.expect(inst, index, &operand_cells(model, index, own(index).len()), &own(index), holders)?;
            }
            overwrite(holders, &own(0), &operand_cells(model, 0, own(0).len()));
        } else if !is_plumbing(self.new, inst) {
            return Err(wrong("register allocation has added or moved this instruction").on(inst));
        }
        Ok(())
    }

    fn expect(&self, inst: Inst, index: usize, wanted: &[Cell], found: &[Cell], holders: &Holders) -> Result<()> {
        if wanted.iter().zip(found).all(|(cell, place)| holders.get(cell).is_none_or(|places| places.contains(place))) {
            return Ok(());
        }
        Err(wrong(format!("after register allocation, operand {index} may read another value than before")).on(inst))
    }
}

fn wrong(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Verifier, message)
}
