//! What a function needs, alone and with all that it calls: registers, stack, and a few yes-or-no facts.

use std::rc::Rc;

use amdgpu::prelude::GcnFunction;
use amdgpu_facts::{ClassFlags, InstFlags, Name, class, inst_flags, operand_index, reg};
use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use mir::ir::{self, GlobalId, GlobalKind};
use mir::{Flag, Function, Inst, Reg, RegClass};
use rustc_hash::FxBuildHasher;

use super::expr::{Builtin, Expr, Variable};
use super::flags::{DYNAMIC_STACK, UNKNOWN_CALL_STACK};
use super::runtime::Setup;
use super::text::{Symbols, Text, emit};
use amdgpu::info::{Input, code_object_version};
use amdgpu::subtarget::Feature;

/// In the order in which they are printed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Resource {
    Vgprs,
    Agprs,
    Sgprs,
    NamedBarriers,
    Stack,
    Vcc,
    FlatScratch,
    DynamicStack,
    Recursion,
    IndirectCall,
}

const SUFFIXES: [&str; 10] = [
    "num_vgpr",
    "num_agpr",
    "numbered_sgpr",
    "num_named_barrier",
    "private_seg_size",
    "uses_vcc",
    "uses_flat_scratch",
    "has_dyn_sized_stack",
    "has_recursion",
    "has_indirect_call",
];
/// The first resources are counts. A call to an unknown function may need the most that any function here does.
const MAXIMA: [&str; 4] = ["vgpr", "agpr", "sgpr", "named_barrier"];

/// What the function's own code needs.
#[derive(Default)]
pub(super) struct OwnUsage {
    amounts: [i64; 10],
    /// The stack that is set aside for callees of unknown needs.
    callee_stack: i64,
    callees: IndexSet<GlobalId, FxBuildHasher>,
}

impl OwnUsage {
    pub fn of(func: &Function, setup: &Setup) -> OwnUsage {
        // From code object 5 on, and under PAL, the runtime sizes a stack that the compiler cannot.
        let guesses = code_object_version(&func.ir, &func.options) < 5 && !setup.st.is_pal();
        let guess = |flag: Flag<u32>| {
            i64::from(if guesses { func.options.get(flag) } else { func.options.given(flag).unwrap_or(0) })
        };
        let frame = &func.frame;
        let mut stack = frame.stack_size as i64;
        if frame.has_variable_sized_objects {
            stack = stack.wrapping_add(guess(DYNAMIC_STACK));
        }
        if setup.is_stack_realigned {
            stack = stack.wrapping_add(frame.max_align as i64);
        }
        let touched = touched_units(func);
        let is_touched = |reg| func.facts.units(reg).any(|unit| touched.contains(unit.index()));
        let is_used = |reg| is_touched(reg) || func.is_clobbered_by_calls(reg);
        let most = if setup.st.has(Feature::Has1024AddressableVgprs) { 1024 } else { 256 };
        let count = |class: RegClass| {
            let touched = func.facts.class_regs(class).take(most).filter(|&reg| is_touched(reg));
            touched.last().map_or(0, |reg| hardware_index(func, reg) + 1)
        };
        let flat_scratch = is_used(reg::FLAT_SCR_LO) || is_used(reg::FLAT_SCR_HI);
        let mut usage = OwnUsage::default();
        usage.set(Resource::Vgprs, count(class::VGPR_32));
        usage.set(Resource::Agprs, if setup.st.has_agprs() { count(class::AGPR_32) } else { 0 });
        usage.set(Resource::Sgprs, count(class::SGPR_32));
        usage.set(Resource::NamedBarriers, func.info().named_barriers);
        usage.set(Resource::Stack, stack);
        usage.set(Resource::Vcc, is_used(reg::VCC_LO) || is_used(reg::VCC_HI));
        usage.set(Resource::FlatScratch, needs_flat_scratch(func, setup, flat_scratch));
        usage.set(Resource::DynamicStack, frame.has_variable_sized_objects);
        if frame.has_calls || frame.has_tail_call {
            usage.set(Resource::Vgprs, vgprs_outside_calls(func));
            for call in func.body().filter(|&inst| func[inst].is_call()) {
                usage.add_call(func, setup, call, guess(UNKNOWN_CALL_STACK));
            }
        }
        usage
    }

    fn set(&mut self, resource: Resource, amount: impl Into<i64>) {
        self.amounts[resource as usize] = amount.into();
    }

    fn add_call(&mut self, func: &Function, setup: &Setup, call: Inst, unknown_stack: i64) {
        let named = operand_index(func[call].opcode(), Name::Callee).and_then(|index| func[call].op(index).as_global());
        let callee = named.and_then(|global| function_behind(&func.ir, global));
        self.callees.extend(callee.filter(|&callee| callee != func.id));
        let callee = callee.and_then(|callee| func.ir.function(callee));
        if !callee.is_some_and(|callee| callee.has_attr("norecurse")) {
            self.set(Resource::Recursion, true);
            if !func[call].is_return() {
                self.callee_stack = unknown_stack;
            }
        }
        if callee.is_none_or(ir::Function::is_declaration) {
            self.callee_stack = unknown_stack;
            self.set(Resource::FlatScratch, setup.st.has(Feature::FlatAddressSpace));
            for resource in [Resource::Vcc, Resource::DynamicStack, Resource::IndirectCall] {
                self.set(resource, true);
            }
        }
    }
}

fn hardware_index(func: &Function, reg: Reg) -> i64 {
    (func.facts.encoding(reg) & 0x3ff).into()
}

fn touched_units(func: &Function) -> FixedBitSet {
    let mut regs = FixedBitSet::with_capacity(func.facts.num_regs());
    let operands = func.whole_body().filter(|&inst| !func[inst].is_debug()).flat_map(|inst| func[inst].operands());
    regs.extend(
        operands.filter(|operand| operand.is_phys() && !operand.is_debug()).map(|operand| operand.reg().index()),
    );
    let mut units = FixedBitSet::with_capacity(func.facts.num_units());
    units.extend(regs.ones().flat_map(|reg| func.facts.units(Reg::phys(reg as u16))).map(|unit| unit.index()));
    units
}

/// Every flat access names the register, so that alone counts only if the function also sets it up.
fn needs_flat_scratch(func: &Function, setup: &Setup, is_named: bool) -> bool {
    let init = setup.inputs.reg(Input::FlatScratchInit);
    let is_live_in = func.live_ins.iter().any(|live_in| live_in.phys == init || live_in.virt == init);
    let mut mentions =
        [reg::FLAT_SCR, reg::FLAT_SCR_LO, reg::FLAT_SCR_HI].into_iter().flat_map(|reg| func.all_mentions(reg));
    let is_more_than_flat =
        |at: mir::OpRef| !func[at].is_implicit() || !inst_flags(func[at.inst].opcode()).contains(InstFlags::FLAT);
    (is_named || is_live_in) && (setup.inputs.wants(Input::FlatScratchInit) || mentions.any(is_more_than_flat))
}

/// A call's operands may name registers that only the callee uses.
fn vgprs_outside_calls(func: &Function) -> i64 {
    let insts = func.body().filter(|&inst| !func[inst].is_call() && !func[inst].is_meta());
    let end = |reg: Reg| {
        let class = func.facts.base_class(reg)?;
        let kinds = ClassFlags::of(class) & (ClassFlags::VGPR | ClassFlags::AGPR | ClassFlags::SGPR);
        (kinds == ClassFlags::VGPR)
            .then(|| hardware_index(func, reg) + i64::from(func.facts.class_bits(class).div_ceil(32)))
    };
    insts.flat_map(|inst| func[inst].operands()).filter_map(|operand| end(operand.reg())).max().unwrap_or(0)
}

/// Looks through aliases and casts.
fn function_behind(module: &ir::Module, global: GlobalId) -> Option<GlobalId> {
    let step = |&value: &ir::ValueId| match module.as_global(value).map(|global| &module.global(global).kind) {
        Some(GlobalKind::Alias { aliasee }) => Some(*aliasee),
        Some(_) => None,
        None => module.operation(value)?.operands.first().copied(),
    };
    let last = std::iter::successors(Some(module.global(global).value), step).take(128).last()?;
    module.as_global(last).filter(|&global| module.function(global).is_some())
}

/// The variables that hold one function's needs.
#[derive(Clone)]
pub(super) struct Needs([Rc<Variable>; 10]);

impl Needs {
    pub fn of(&self, resource: Resource) -> Expr {
        Expr::Variable(self.0[resource as usize].clone())
    }

    pub fn definition(&self, resource: Resource) -> Expr {
        self.0[resource as usize].definition()
    }

    pub fn print(&self, text: &mut Text) {
        print_variables(&self.0, text);
    }
}

fn print_variables(variables: &[Rc<Variable>], text: &mut Text) {
    for variable in variables {
        emit!(text, "\t.set {}, {}", variable.name, variable.definition());
    }
}

/// The needs of a module's functions.
pub(super) struct Ledger {
    needs: IndexMap<GlobalId, Needs, FxBuildHasher>,
    maxima: [Rc<Variable>; 4],
    largest: [i64; 4],
}

impl Default for Ledger {
    fn default() -> Ledger {
        let maxima = MAXIMA.map(|name| Variable::new(format!("amdgpu.max_num_{name}")));
        Ledger { needs: IndexMap::default(), maxima, largest: [0; 4] }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.needs.values().flat_map(|needs| &needs.0).chain(&self.maxima).for_each(|variable| variable.forget());
    }
}

impl Ledger {
    fn needs(&mut self, symbols: &Symbols, function: GlobalId) -> Needs {
        let make = || {
            let prefix = if symbols.ir.global(function).linkage.is_local() { ".L" } else { "" };
            Needs(SUFFIXES.map(|suffix| Variable::new(format!("{prefix}{}.{suffix}", symbols.of(function).0))))
        };
        self.needs.entry(function).or_insert_with(make).clone()
    }

    pub fn record(&mut self, symbols: &Symbols, function: GlobalId, is_entry: bool, usage: &OwnUsage) -> Needs {
        if !is_entry {
            self.largest = std::array::from_fn(|kind| self.largest[kind].max(usage.amounts[kind]));
        }
        let needs = self.needs(symbols, function);
        let defined = usage.callees.iter().filter(|&&callee| !symbols.ir.global(callee).is_declaration());
        let callees: Vec<Needs> = defined.map(|&callee| self.needs(symbols, callee)).collect();
        let calls_unknown = usage.amounts[Resource::IndirectCall as usize] != 0;
        for (kind, variable) in needs.0.iter().enumerate() {
            let own = Expr::Number(usage.amounts[kind]);
            let of_callees = callees.iter().filter_map(|callee| self.contribution(kind, &callee.0[kind], variable));
            let (builtin, others): (Builtin, Vec<Expr>) = match self.maxima.get(kind) {
                _ if kind == Resource::Stack as usize => {
                    let reserve = (usage.callee_stack != 0).then_some(Expr::Number(usage.callee_stack));
                    let deepest: Vec<Expr> = reserve.into_iter().chain(of_callees).collect();
                    variable.define(if deepest.is_empty() { own } else { own + Builtin::Max.of(deepest) });
                    continue;
                }
                Some(maximum) if calls_unknown => (Builtin::Max, vec![Expr::Variable(maximum.clone())]),
                Some(_) => (Builtin::Max, of_callees.collect()),
                None if calls_unknown => (Builtin::Or, vec![]),
                None => (Builtin::Or, of_callees.collect()),
            };
            variable.define(if others.is_empty() { own } else { builtin.of([own].into_iter().chain(others)) });
        }
        needs
    }

    /// What a callee adds to its caller's `variable`. A definition cannot name itself, so a cycle of calls is cut here.
    fn contribution(&self, kind: usize, of_callee: &Rc<Variable>, variable: &Rc<Variable>) -> Option<Expr> {
        let (mut is_cycle, mut largest) = (false, 0);
        of_callee.explore(|leaf| {
            is_cycle |= matches!(leaf, Expr::Variable(other) if Rc::ptr_eq(other, variable));
            largest = largest.max(leaf.value().unwrap_or(0));
        });
        match self.maxima.get(kind) {
            _ if !is_cycle => Some(Expr::Variable(of_callee.clone())),
            Some(maximum) if kind == Resource::NamedBarriers as usize => Some(Expr::Variable(maximum.clone())),
            Some(_) => Some(Expr::Number(largest)),
            None => None,
        }
    }

    /// After this every variable of a printed function has its value.
    pub fn settle(&self, text: &mut Text) {
        self.maxima.iter().zip(self.largest).for_each(|(maximum, largest)| maximum.define(largest.into()));
        print_variables(&self.maxima, text);
    }
}
