//! `regallocfast`: gives physical registers to virtual ones, one block at a time and from the bottom up. A value that
//! crosses a block boundary, or that loses its register, goes through a stack slot.
//!
//! ```text
//! bb.0:  %0 = S_MOV_B32 1      =>   bb.0:  $sgpr4 = S_MOV_B32 1;  store killed $sgpr4 to %stack.0
//! bb.1:  S_NOP 0, implicit %0       bb.1:  $sgpr4 = load %stack.0;  S_NOP 0, implicit killed $sgpr4
//! ```

mod choose;
mod debug;
mod operands;

use cranelift_entity::{EntitySet, SecondaryMap};
use indexmap::IndexMap;
use mir::{Block, FrameIndex, Function, Inst, Pos, Properties, Reg, RegMask, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Hooks, Spill, checker};
use crate::liveness::{AllocationOrders, MACHINE_LOOPS, new_spill_slot};
use crate::{Context, Group, Keeps, Pass};

/// Allocates all registers at once. A target builds its rounds from this and [`allocate`].
pub const FAST_ALLOCATOR: Pass = Pass {
    name: "regallocfast",
    title: "Fast Register Allocator",
    sentence: "Assigns physical registers block by block, and keeps on the stack what lives across blocks.",
    group: Group::RegAlloc,
    flags: &[checker::VERIFY.spec],
    needs: Properties::NO_PHIS,
    sets: Properties::NO_VREGS,
    clears: Properties::SSA,
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    run: |func, cx| allocate(func, cx, |_, _| true).map(|()| func.clear_virt_regs()),
    ..Pass::BASE
};

pub static REG_ALLOC_FAST: Pass = FAST_ALLOCATOR;

/// Allocates the virtual registers that pass `filter`.
pub fn allocate(func: &mut Function, cx: &mut Context, filter: fn(&Function, Reg) -> bool) -> Result<()> {
    func.freeze_reserved();
    let mut wanted = EntitySet::new();
    for reg in func.virt_regs() {
        if let Some(at) = func.mentions(reg).next().filter(|_| func[reg].class.is_none()) {
            return Err(mir::Error::crash("a register without a class cannot be allocated").on(at.inst));
        }
        wanted.extend((func[reg].class.is_some() && filter(func, reg)).then_some(reg));
    }
    let old = func.options.get(checker::VERIFY).then(|| func.clone());
    let mut allocator = Allocator {
        hooks: cx.hooks::<dyn Hooks>()?,
        orders: AllocationOrders::new(func),
        wanted,
        slots: SecondaryMap::new(),
        crosses_blocks: EntitySet::new(),
        block: func.entry(),
        places: FxHashMap::default(),
        live: IndexMap::default(),
        units: vec![Holder::Free; func.facts.num_units()],
        marks: vec![0; func.facts.num_units()],
        mark: 0,
        masks: SmallVec::new(),
        in_bundle: FxHashMap::default(),
        debug: debug::DebugValues::default(),
        func,
    };
    allocator.func.block_list().into_iter().try_for_each(|block| allocator.allocate_block(block))?;
    old.map_or(Ok(()), |old| checker::check(&old, allocator.func, allocator.hooks))
}

/// What a register unit holds below the current instruction.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Free,
    /// The value of a physical register that an instruction names.
    Fixed,
    Virtual(Reg),
}

/// A virtual register that has been met further down in the block.
#[derive(Clone, Copy, Default)]
struct Live {
    phys: Option<Reg>,
    /// Whether something below reads it from its register.
    is_read: bool,
    /// Whether another block may read it from its slot.
    leaves_block: bool,
    /// Whether something below loads it from its slot.
    is_reloaded: bool,
}

struct Allocator<'f> {
    func: &'f mut Function,
    hooks: &'static dyn Hooks,
    orders: AllocationOrders,
    /// The registers that this round allocates.
    wanted: EntitySet<Reg>,
    slots: SecondaryMap<Reg, Option<FrameIndex>>,
    crosses_blocks: EntitySet<Reg>,
    block: Block,
    /// The order of the instructions, filled only in a block that branches to itself.
    places: FxHashMap<Inst, usize>,
    live: IndexMap<Reg, Live, FxBuildHasher>,
    units: Vec<Holder>,
    /// `mark + 1` for a unit that the current instruction has taken, `mark` for one that it reads by name.
    marks: Vec<u32>,
    mark: u32,
    masks: SmallVec<[RegMask; 1]>,
    /// The registers that the current bundle's header was given.
    in_bundle: FxHashMap<Reg, Reg>,
    debug: debug::DebugValues,
}

/// A register with this many uses or definitions is taken to cross blocks, to save looking at them all.
const MANY: usize = 8;

impl Allocator<'_> {
    fn allocate_block(&mut self, block: Block) -> Result<()> {
        self.block = block;
        self.places.clear();
        if self.func.has_edge(block, block) {
            self.places.extend(self.func.all_insts(block).zip(0..));
        }
        self.units.fill(Holder::Free);
        for live in self.func[block].succs().iter().flat_map(|&succ| &self.func[succ].live_ins) {
            self.func.facts.units(live.reg).for_each(|unit| self.units[unit.index()] = Holder::Fixed);
        }
        let (mut current, mut idle_copies) = (self.func.last_inst(block), Vec::new());
        while let Some(inst) = current {
            if self.func[inst].is_debug_value() {
                self.place_debug_value(inst);
            } else {
                self.allocate_inst(inst)?;
            }
            let data = &self.func[inst];
            if data.is_copy() && data.num_operands() == 2 && data.op(0).reg() == data.op(1).reg() {
                idle_copies.push(inst);
            }
            current = self.func.prev(inst);
        }
        self.reload_live_ins()?;
        for copy in idle_copies {
            self.func.removed(&[copy], || "erased: both sides got the same register".into());
            self.func.erase(copy);
        }
        self.drop_unplaced_debug_values();
        Ok(())
    }

    fn is_wanted(&self, reg: Reg) -> bool {
        reg.is_virt() && self.wanted.contains(reg)
    }

    /// Loads whatever still has a register at the top of the block.
    fn reload_live_ins(&mut self) -> Result<()> {
        let (func, block) = (&*self.func, self.block);
        let pos = func.skip_while(func.start(block), |inst, data| {
            data.is_label() || func.target.is_block_prologue(func, inst, Reg::NONE)
        });
        let in_prologue: Vec<Reg> =
            func.insts_before(pos).flat_map(|inst| func[inst].operands()).map(|it| it.reg()).collect();
        for live in &func[block].live_ins {
            func.facts.units(live.reg).for_each(|unit| self.units[unit.index()] = Holder::Fixed);
        }
        for (reg, live) in std::mem::take(&mut self.live) {
            if let Some(phys) = live.phys.filter(|&phys| self.first_holder(phys) != Holder::Fixed) {
                let pos = if in_prologue.contains(&phys) { self.func.start(block) } else { pos };
                let load = self.load(pos, reg, phys, None)?;
                self.func.did(&[load], || "the value comes from another block, so it is loaded from its slot".into());
            }
        }
        Ok(())
    }

    fn spill_of(&mut self, owner: Reg, reg: Reg) -> Spill {
        let slot = *self.slots[owner].get_or_insert_with(|| new_spill_slot(self.func, owner));
        Spill { reg, slot, class: self.func.class(owner), owner }
    }

    fn load(&mut self, pos: Pos, reg: Reg, phys: Reg, cause: Option<Inst>) -> Result<Inst> {
        let spill = self.spill_of(reg, phys);
        let load = self.hooks.load_from_slot(self.func, pos, spill)?;
        let func = &*self.func;
        let reader =
            func.remarks.enabled.then(|| func.insts_from(pos).find(|&inst| func[inst].reads_reg(phys))).flatten();
        self.func[load].origins.extend(reader.or(cause));
        Ok(load)
    }

    /// Stores the value that `def` has just given to `reg`.
    fn store(&mut self, def: Inst, reg: Reg, phys: Reg, live: Live) -> Result<()> {
        let (pos, spill) = (self.func.after(def), self.spill_of(reg, phys));
        let store = self.hooks.store_to_slot(self.func, pos, spill, !live.is_read)?;
        self.func[store].origins.push(def);
        let why =
            if live.leaves_block { "another block may read it" } else { "its register is taken before its last use" };
        self.func.did(&[store, def], || format!("the value is stored because {why}"));
        self.follow_to_slot(pos, reg, spill.slot, live.leaves_block);
        if self.func[def].opcode() == mir::op::INLINEASM_BR {
            for target in self.func[def].operands().iter().filter_map(|it| it.as_block()).collect::<Vec<_>>() {
                let store = self.hooks.store_to_slot(self.func, self.func.start(target), spill, !live.is_read)?;
                self.func.did(&[store, def], || format!("the value is stored because {why}"));
                self.func[target].add_live_in(phys);
            }
        }
        Ok(())
    }

    /// Looks at the operands that are still virtual, so the answer is remembered once it is yes.
    fn may_leave_block(&mut self, reg: Reg) -> bool {
        let (func, block) = (&*self.func, self.block);
        let is_elsewhere = |inst: Inst| func.block_of(inst) != block;
        let is_carried_round = || {
            let place = |inst| self.places.get(&inst).copied();
            let first_def = func.definers(reg).map(place).min().flatten();
            first_def.is_none() || func.users(reg).any(|inst| place(inst) <= first_def)
        };
        if self.crosses_blocks.contains(reg)
            || func.users(reg).enumerate().any(|(count, inst)| count + 1 >= MANY || is_elsewhere(inst))
            || (!self.places.is_empty() && is_carried_round())
        {
            self.crosses_blocks.insert(reg);
            return !func[block].succs().is_empty();
        }
        false
    }

    fn note_outside_defs(&mut self, reg: Reg) {
        let func = &*self.func;
        if func.definers(reg).enumerate().any(|(count, inst)| count + 1 >= MANY || func.block_of(inst) != self.block) {
            self.crosses_blocks.insert(reg);
        }
    }
}
