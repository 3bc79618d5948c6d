//! On SSA form: hoists what does not depend on the loop, as far out as it pays.

use cranelift_entity::SecondaryMap;
use mir::{Block, Function, Inst, Opcode, Operand, Reg, Sameness, op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pressure::{Pressure, cost_of_hoisting};
use super::{Nest, move_out};
use crate::analysis::Loop;

/// Little of what follows a switch with this many ways is likely to run.
const MANY_SUCCESSORS: usize = 25;

struct Hoister<'a> {
    func: &'a mut Function,
    nest: &'a Nest,
    pressure: Pressure,
    /// By opcode: what has been hoisted, and what the first preheader to receive anything held before.
    outside: FxHashMap<Opcode, Vec<Inst>>,
    always_runs: Option<bool>,
    preheaders: SecondaryMap<Loop, Option<Option<Block>>>,
}

pub(super) fn hoist_from(func: &mut Function, nest: &Nest, outer: Loop, preheader: Block) {
    let pressure = Pressure::at_end_of(func, preheader, nest.hooks.pressure_limits(func));
    let (outside, preheaders) = Default::default();
    let mut hoister = Hoister { func, nest, pressure, outside, always_runs: None, preheaders };
    let header = nest.loops[outer].header;
    let (mut pending, mut open_children) = (vec![header], SecondaryMap::<Block, usize>::new());
    while let Some(mut block) = pending.pop() {
        if !nest.loops.contains(outer, block) {
            continue;
        }
        if hoister.func[block].succs().len() < MANY_SUCCESSORS {
            open_children[block] = nest.dominators.children(block).len();
            pending.extend(nest.dominators.children(block).iter().rev());
        }
        hoister.visit(block);
        // A child outside the loop is never closed, so its parent's pressure keeps counting, as in llc.
        while open_children[block] == 0 {
            hoister.pressure.path.pop();
            let Some(parent) = nest.dominators.parent(block).filter(|_| block != header) else { break };
            open_children[parent] -= 1;
            block = parent;
        }
    }
}

impl Hoister<'_> {
    fn visit(&mut self, block: Block) {
        self.pressure.enter_block();
        self.always_runs = None;
        let loops = &self.nest.loops;
        let mut preheader = |id| *self.preheaders[id].get_or_insert_with(|| loops.preheader(self.func, id));
        let mut targets: Vec<(Loop, Block)> =
            loops.enclosing(block).filter_map(|id| Some((id, preheader(id)?))).collect();
        targets.reverse();
        for inst in self.func.insts(block).to_vec() {
            // Most instructions are bound even to the innermost loop, and so to all. Asking about a load decides
            // `always_runs`, so that has to happen in order.
            let is_bound = |&(id, _): &(Loop, Block)| {
                !self.func[inst].may_load()
                    && (!self.func.is_safe_to_move(inst, &mut false) || self.reads_result_of(inst, id, Reg::NONE))
            };
            let targets = if targets.last().is_some_and(is_bound) { &[] } else { &targets[..] };
            if let Some(&(_, preheader)) = targets.iter().find(|&&(id, _)| self.should_hoist(inst, id)) {
                self.hoist(inst, preheader);
            }
            if !self.func[inst].is_erased() {
                self.pressure.pass(self.func, inst, false);
            }
        }
    }

    /// Whether `inst` reads a virtual register, apart from `except`, that the loop defines.
    fn reads_result_of(&self, inst: Inst, id: Loop, except: Reg) -> bool {
        let func = &*self.func;
        let mut read = func[inst].operands().iter().filter(|it| it.is_virt() && it.reads() && it.reg() != except);
        read.any(|it| func.def_of(it.reg()).is_some_and(|def| self.nest.holds(func, id, def)))
    }

    /// Whether the loop leaves the operands of `inst` alone, apart from `except`.
    fn is_invariant(&self, inst: Inst, id: Loop, except: Reg) -> bool {
        let func = &*self.func;
        let mut regs = func[inst].operands().iter().copied().filter(|it| it.is_phys() && it.reg() != except);
        !self.reads_result_of(inst, id, except)
            && regs.all(|operand| match operand.reg() {
                reg if operand.is_use() => {
                    func.is_constant_phys(reg) || func.target.is_ignorable_use(func, inst, operand)
                }
                reg => operand.is_dead() && !func[self.nest.loops[id].header].is_live_in(reg),
            })
    }

    /// Whether a result reaches a PHI in the loop or at its exit, which would then need a copy in the loop.
    fn feeds_phi(&self, inst: Inst, id: Loop) -> bool {
        let func = &*self.func;
        let (mut pending, mut seen) = (vec![inst], FxHashSet::default());
        while let Some(def) = pending.pop() {
            for user in func[def].defs().filter(|it| it.is_virt()).flat_map(|it| func.users(it.reg())) {
                let is_inside = self.nest.holds(func, id, user);
                let is_at_exit =
                    || func[func.block_of(user)].preds().iter().any(|&it| self.nest.loops.contains(id, it));
                if func[user].is_phi() && (is_inside || is_at_exit()) {
                    return true;
                }
                pending.extend((func[user].is_copy() && is_inside && seen.insert(user)).then_some(user));
            }
        }
        false
    }

    fn should_hoist(&mut self, inst: Inst, id: Loop) -> bool {
        let func = &*self.func;
        let data = &func[inst];
        if !self.nest.is_movable(func, id, inst, &mut self.always_runs) || !self.is_invariant(inst, id, Reg::NONE) {
            return false;
        } else if data.is_implicit_def() {
            return true;
        }
        let is_cheap = data.is_cheap_as_move() || data.opcode() == op::SUBREG_TO_REG;
        let feeds_phi = self.feeds_phi(inst, id);
        // The allocator can put such an instruction back wherever it runs short of registers.
        let is_repeatable = func.target.is_rematerializable(func, inst) && !data.uses().any(Operand::is_virt);
        let cost = cost_of_hoisting(func, inst);
        let has_room = self.pressure.has_room_for(&cost);
        let must_be_free = is_cheap && !func.options.get(super::HOIST_CHEAP);
        if is_cheap && feeds_phi {
            return false;
        } else if is_repeatable || has_room && (!must_be_free || cost.iter().all(|&count| count <= 0)) {
            return true;
        } else if feeds_phi
            || func.options.get(super::AVOID_SPECULATION)
                && !self.nest.always_runs(func, id, inst, &mut self.always_runs)
                && self.twins(inst).next().is_none()
        {
            return false;
        }
        let result = data.op(0).reg();
        let frees_user = |user| self.nest.holds(func, id, user) && (has_room || self.is_invariant(user, id, result));
        let is_useful_copy = matches!(data.opcode(), op::COPY | op::REG_SEQUENCE)
            && result.is_virt()
            && data.after_defs().iter().all(|it| !it.is_phys() || func.is_constant_phys(it.reg()))
            && func.users(result).any(frees_user);
        if !is_useful_copy && !func.is_invariant_load(inst) && !is_cheap {
            func.declined(&[inst], || "Not hoisted: the loop is short of registers.".into());
        }
        is_useful_copy || func.is_invariant_load(inst)
    }

    /// The instructions above the loops around `inst` that give its results already.
    fn twins(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        let (func, data) = (&*self.func, &self.func[inst]);
        let can_share = !data.is_implicit_def() && (!data.may_load() || func.is_invariant_load(inst));
        self.outside.get(&data.opcode()).filter(|_| can_share).into_iter().flatten().copied().filter(move |&other| {
            func.same_insts(inst, other, Sameness::IgnoringVirtualDefs)
                && self.nest.dominators.dominates(func.block_of(other), func.block_of(inst))
        })
    }

    fn hoist(&mut self, inst: Inst, preheader: Block) {
        if self.outside.is_empty() {
            for earlier in self.func.insts(preheader) {
                self.outside.entry(self.func[earlier].opcode()).or_default().push(earlier);
            }
        }
        let twin = self.twins(inst).next();
        if twin.is_some_and(|twin| take_results_of(self.func, inst, twin)) {
            return;
        }
        move_out(self.func, inst, preheader);
        self.pressure.add_throughout(&cost_of_hoisting(self.func, inst));
        let results: Vec<Reg> = self.func[inst].defs().filter(|def| !def.is_dead()).map(Operand::reg).collect();
        results.into_iter().for_each(|result| self.func.clear_kills(result));
        self.outside.entry(self.func[inst].opcode()).or_default().push(inst);
    }
}

/// Erases `inst` in favour of `twin`, if their results have classes in common.
fn take_results_of(func: &mut Function, inst: Inst, twin: Inst) -> bool {
    let results = func[inst].indexed().filter(|(_, operand)| operand.is_def() && operand.is_virt());
    let shared = results.map(|(index, lost)| {
        let class = func.facts.common_sub_class(func.class(func[twin].op(index).reg()), func.class(lost.reg()))?;
        Some((twin.op(index), lost.reg(), class))
    });
    let Some(shared) = shared.collect::<Option<Vec<_>>>() else { return false };
    func.did(&[twin, inst], || "Also stands for its repeat in the loop.".into());
    func.erase(inst);
    for (at, lost, class) in shared {
        let kept = func[at].reg();
        func.set_class(kept, class);
        func.replace_reg(lost, kept);
        func.clear_kills(kept);
        if func.has_uses(kept) {
            func.set_dead(at, false);
        }
    }
    true
}
