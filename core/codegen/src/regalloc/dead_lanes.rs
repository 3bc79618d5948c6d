//! `detect-dead-lanes`: follows the parts of registers through copies, to find definitions of which no part is read and
//! uses of which no part is defined.
//!
//! ```text
//! %2 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1   =>   %2 = REG_SEQUENCE %0, …, undef %1, …
//! S_NOP 0, implicit %2.sub0                                   (and the definition of %1 is dead)
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Function, InstData, LaneMask, OpRef, Reg, Result, SubReg, op};

use crate::liveness::MACHINE_LOOPS;
use crate::{Context, Group, Keeps, Pass};

pub static DETECT_DEAD_LANES: Pass = Pass {
    name: "detect-dead-lanes",
    title: "Detect Dead Lanes",
    sentence: "Marks results dead and inputs undef where only unread or undefined parts flow through copies.",
    group: Group::RegAlloc,
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let mut again = func.options.get(crate::liveness::TRACK_LANES);
    while std::mem::take(&mut again) {
        let flow = LaneFlow::new(func);
        for inst in func.body().collect::<Vec<_>>() {
            for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
                again |= func[at].is_virt() && flow.flag(func, at);
            }
        }
    }
    Ok(())
}

fn acts_as_copy(data: &InstData) -> bool {
    matches!(data.opcode(), op::COPY | op::PHI | op::INSERT_SUBREG | op::REG_SEQUENCE | op::EXTRACT_SUBREG)
}

/// How an input of such an instruction lines up with the result.
enum Route {
    /// It becomes this part of the result.
    Into(SubReg),
    /// It gives all but this part.
    Around(SubReg),
    /// This part of it becomes the result.
    From(SubReg),
}

fn route(func: &Function, at: OpRef) -> Route {
    let data = &func[at.inst];
    match data.opcode() {
        op::INSERT_SUBREG if at.index == 1 => Route::Around(data.op(3).imm_sub()),
        op::INSERT_SUBREG | op::REG_SEQUENCE => Route::Into(data.op(at.index + 1).imm_sub()),
        op::EXTRACT_SUBREG => Route::From(data.op(2).imm_sub()),
        _ => Route::Into(SubReg::NONE),
    }
}

/// Whether an input and the result have classes so different that their lanes do not correspond.
fn crosses_classes(func: &Function, at: OpRef) -> bool {
    let facts = func.facts;
    let (from, to) = (func.class(func[at].reg()), func.class(func[at.inst].op(0).reg()));
    let (read, written) = match route(func, at) {
        Route::Into(sub) => (func[at].sub(), sub),
        Route::Around(_) => (func[at].sub(), SubReg::NONE),
        Route::From(sub) => (facts.compose(sub, func[at].sub()), SubReg::NONE),
    };
    from != to
        && match (read, written) {
            (SubReg::NONE, SubReg::NONE) => facts.common_sub_class(from, to).is_none(),
            (read, SubReg::NONE) => facts.matching_super_class(from, to, read).is_none(),
            (SubReg::NONE, written) => facts.matching_super_class(to, from, written).is_none(),
            (read, written) => facts.common_super_class(from, read, to, written).is_none(),
        }
}

/// The lanes of the result that get a value, given those of an input that have one.
fn forward(func: &Function, at: OpRef, lanes: LaneMask) -> LaneMask {
    let facts = func.facts;
    func.lanes_of(func[at.inst].op(0).reg())
        & match route(func, at) {
            Route::Into(sub) => facts.compose_lanes(sub, lanes) & facts.lanes(sub),
            Route::Around(sub) => lanes & !facts.lanes(sub),
            Route::From(sub) => facts.reverse_compose_lanes(sub, lanes),
        }
}

/// The lanes of an input that matter, given those of the result that do.
fn backward(func: &Function, at: OpRef, lanes: LaneMask) -> LaneMask {
    let (facts, result) = (func.facts, func[at.inst].op(0).reg());
    match route(func, at) {
        Route::Into(sub) => facts.reverse_compose_lanes(sub, lanes),
        Route::Around(sub) if facts.is_covered_by_sub_regs(func.class(result)) => lanes & !facts.lanes(sub),
        Route::Around(_) => func.lanes_of(result),
        Route::From(sub) => facts.compose_lanes(sub, lanes),
    }
}

#[derive(Default)]
struct LaneFlow {
    defined: SecondaryMap<Reg, LaneMask>,
    used: SecondaryMap<Reg, LaneMask>,
    /// The registers whose one definition acts as a copy.
    copies: EntitySet<Reg>,
}

impl LaneFlow {
    fn new(func: &Function) -> LaneFlow {
        let mut flow = LaneFlow::default();
        let mut pending: Vec<Reg> =
            func.virt_regs().filter(|&reg| func.only_def(reg).is_some_and(|at| acts_as_copy(&func[at.inst]))).collect();
        flow.copies.extend(pending.iter().copied());
        for reg in func.virt_regs() {
            (flow.defined[reg], flow.used[reg]) = (flow.defined_directly(func, reg), used_directly(func, reg));
        }
        let mut is_pending = flow.copies.clone();
        while let Some(reg) = pending.pop() {
            is_pending.remove(reg);
            let mut grow = |masks: &mut SecondaryMap<Reg, LaneMask>, reg: Reg, lanes: LaneMask| {
                if !masks[reg].covers(lanes) && flow.copies.contains(reg) && is_pending.insert(reg) {
                    pending.push(reg);
                }
                masks[reg] |= lanes;
            };
            for at in inputs(func, reg).filter(|&at| func[at].is_virt()) {
                let lanes = func.facts.compose_lanes(func[at].sub(), backward(func, at, flow.used[reg]));
                grow(&mut flow.used, func[at].reg(), lanes & func.lanes_of(func[at].reg()));
            }
            for at in func.uses(reg).filter(|&at| func[at].reads() && acts_as_copy(&func[at.inst])) {
                let result = func[at.inst].op(0).reg();
                if result.is_virt() && flow.copies.contains(result) {
                    let lanes = func.facts.reverse_compose_lanes(func[at].sub(), flow.defined[reg]);
                    grow(&mut flow.defined, result, forward(func, at, lanes));
                }
            }
        }
        flow
    }

    /// The lanes that have a value without any help from other copies.
    fn defined_directly(&self, func: &Function, reg: Reg) -> LaneMask {
        let Some(def) = func.only_def(reg) else { return LaneMask::ALL };
        if func[def].is_dead() || func[def.inst].is_implicit_def() {
            return LaneMask::NONE;
        } else if !self.copies.contains(reg) {
            return func.lanes_of(reg);
        }
        let of_input = |at: OpRef| match func[at].reg() {
            input if input.is_phys() || crosses_classes(func, at) => LaneMask::ALL,
            input
                if self.copies.contains(input)
                    || func.only_def(input).is_some_and(|it| func[it.inst].is_implicit_def()) =>
            {
                LaneMask::NONE
            }
            input => func.facts.reverse_compose_lanes(func[at].sub(), func.lanes_of(input)),
        };
        inputs(func, reg).fold(LaneMask::NONE, |all, at| all | forward(func, at, of_input(at)))
    }

    /// Sets the flags of one operand. Returns whether that cut a link which the analysis could not see through.
    fn flag(&self, func: &mut Function, at: OpRef) -> bool {
        let (operand, result) = (func[at], func[at.inst].op(0).reg());
        let (used, defined) = (self.used[operand.reg()], self.defined[operand.reg()]);
        if operand.is_def() && !operand.is_dead() && used.is_none() {
            func.set_dead(at, true);
            func.did(&[at.inst], || format!("no part of the result in operand {} is ever read", at.index));
        }
        if !operand.reads() {
            return false;
        }
        let is_undefined = !(used & defined).overlaps(func.facts.lanes(operand.sub()));
        let is_copied =
            operand.is_use() && acts_as_copy(&func[at.inst]) && result.is_virt() && self.copies.contains(result);
        let is_unneeded = !is_undefined && is_copied && backward(func, at, self.used[result]).is_none();
        if is_undefined || is_unneeded {
            func.set_undef(at, true);
            func.did(&[at.inst], || format!("no part of operand {} is both defined and needed", at.index));
        }
        is_unneeded && crosses_classes(func, at)
    }
}

/// The operands that the definition of `reg` reads.
fn inputs(func: &Function, reg: Reg) -> impl Iterator<Item = OpRef> {
    let operands =
        func.def_of(reg).into_iter().flat_map(|def| (1..func[def].num_operands()).map(move |index| def.op(index)));
    operands.filter(|&at| func[at].reads() && func[at].reg().is_some())
}

/// The lanes that are read other than by a copy whose lanes can be followed.
fn used_directly(func: &Function, reg: Reg) -> LaneMask {
    let is_followed =
        |at: OpRef| acts_as_copy(&func[at.inst]) && func[at.inst].op(0).is_virt() && !crosses_classes(func, at);
    let reads = func.uses(reg).filter(|&at| func[at].reads() && !func[at.inst].is_kill() && !is_followed(at));
    reads.fold(LaneMask::NONE, |all, at| all | func.facts.lanes(func[at].sub())) & func.lanes_of(reg)
}
