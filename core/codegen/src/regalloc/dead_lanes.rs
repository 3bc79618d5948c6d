//! `detect-dead-lanes`: follows the parts of registers through copies, to find definitions of which no part is read and
//! uses of which no part is defined.
//!
//! ```text
//! %2 = REG_SEQUENCE %0, %subreg.sub0, %1, %subreg.sub1   =>   %2 = REG_SEQUENCE %0, …, undef %1, …
//! S_NOP 0, implicit %2.sub0                                   (and the definition of %1 is dead)
//! ```
//!
//! Each input of an instruction that only moves lanes is a link from its register to the result. Being defined spreads along
//! the links, from the instructions that compute something. Being needed spreads against them, from those that read something.

use cranelift_entity::SecondaryMap;
use mir::{Function, Inst, LaneMask, OpRef, Reg, Result, SubReg, op};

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

type Lanes = SecondaryMap<Reg, LaneMask>;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let mut again = func.options.get(crate::liveness::TRACK_LANES);
    while std::mem::take(&mut again) {
        let (defined, needed) = (defined_lanes(func), needed_lanes(func));
        for inst in func.body().collect::<Vec<_>>() {
            for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
                let (operand, reg) = (func[at], func[at].reg());
                if !operand.is_virt() {
                    continue;
                }
                if operand.is_def() && !operand.is_dead() && needed[reg].is_none() {
                    func.set_dead(at, true);
                    func.did(&[inst], || format!("no part of the result in operand {} is ever read", at.index));
                }
                if !operand.reads() {
                    continue;
                }
                let is_empty = !(needed[reg] & defined[reg]).overlaps(func.facts.lanes(operand.sub()));
                let idle = Link::to_mover(func, at).filter(|link| link.of_input(needed[link.result]).is_none());
                // An opaque link made all of its input seem needed, so more may be found without it.
                again |= !is_empty && idle.as_ref().is_some_and(Link::is_opaque);
                if is_empty || idle.is_some() {
                    func.set_undef(at, true);
                    func.did(&[inst], || format!("no part of operand {} is both defined and needed", at.index));
                }
            }
        }
    }
    Ok(())
}

fn defined_lanes(func: &Function) -> Lanes {
    let is_placeholder = |reg: Reg| func.only_def(reg).is_some_and(|def| func[def.inst].is_implicit_def());
    let from_outside = |link: Link| {
        let input = func[link.at].reg();
        link.carry(match input {
            _ if input.is_phys() || link.is_opaque() => LaneMask::ALL,
            _ if mover_of(func, input).is_some() || is_placeholder(input) => LaneMask::NONE,
            _ => func.facts.reverse_compose_lanes(func[link.at].sub(), func.lanes_of(input)),
        })
    };
    let at_first = |reg: Reg| match func.only_def(reg) {
        None => LaneMask::ALL,
        Some(def) if func[def].is_dead() || is_placeholder(reg) => LaneMask::NONE,
        Some(_) if mover_of(func, reg).is_none() => func.lanes_of(reg),
        Some(_) => links_into(func, reg).fold(LaneMask::NONE, |all, link| all | from_outside(link)),
    };
    spread(func, at_first, |reg, lanes| {
        func.uses(reg)
            .filter_map(|at| Link::to_mover(func, at))
            .map(move |link| (link.result, link.carry(func.facts.reverse_compose_lanes(func[link.at].sub(), lanes))))
    })
}

fn needed_lanes(func: &Function) -> Lanes {
    let is_real_read = |&at: &OpRef| {
        func[at].reads() && !func[at.inst].is_kill() && Link::at(func, at).is_none_or(|link| link.is_opaque())
    };
    let at_first = |reg: Reg| {
        let read = func.uses(reg).filter(is_real_read).map(|at| func.facts.lanes(func[at].sub()));
        read.fold(LaneMask::NONE, |all, lanes| all | lanes) & func.lanes_of(reg)
    };
    spread(func, at_first, |reg, lanes| {
        links_into(func, reg).filter(|link| func[link.at].is_virt()).map(move |link| {
            let input = func[link.at];
            (input.reg(), func.facts.compose_lanes(input.sub(), link.of_input(lanes)) & func.lanes_of(input.reg()))
        })
    })
}

/// The least lanes that hold those `at_first`, and all that the results of movers pass `onward`.
fn spread<Passed: Iterator<Item = (Reg, LaneMask)>>(
    func: &Function,
    at_first: impl Fn(Reg) -> LaneMask,
    onward: impl Fn(Reg, LaneMask) -> Passed,
) -> Lanes {
    let mut lanes = Lanes::new();
    func.virt_regs().for_each(|reg| lanes[reg] = at_first(reg));
    let mut pending: Vec<Reg> = func.virt_regs().filter(|&reg| mover_of(func, reg).is_some()).collect();
    while let Some(reg) = pending.pop() {
        for (next, passed) in onward(reg, lanes[reg]) {
            if !lanes[next].covers(passed) && mover_of(func, next).is_some() {
                pending.push(next);
            }
            lanes[next] |= passed;
        }
    }
    lanes
}

fn only_moves_lanes(func: &Function, inst: Inst) -> bool {
    matches!(func[inst].opcode(), op::COPY | op::PHI | op::INSERT_SUBREG | op::REG_SEQUENCE | op::EXTRACT_SUBREG)
}

/// The one definition of `reg`, if it only moves lanes.
fn mover_of(func: &Function, reg: Reg) -> Option<Inst> {
    func.only_def(reg).map(|def| def.inst).filter(|&inst| only_moves_lanes(func, inst))
}

fn links_into(func: &Function, reg: Reg) -> impl Iterator<Item = Link<'_>> {
    let operands = |mover: Inst| (1..func[mover].num_operands()).map(move |index| mover.op(index));
    let inputs = mover_of(func, reg).into_iter().flat_map(operands).filter(|&at| func[at].reg().is_some());
    inputs.filter_map(|at| Link::at(func, at))
}

/// How the lanes of an input line up with those of the result.
#[derive(Clone, Copy)]
enum Route {
    /// It becomes this part of the result.
    Into(SubReg),
    /// It gives all but this part.
    Around(SubReg),
    /// This part of it becomes the result.
    From(SubReg),
}

struct Link<'f> {
    func: &'f Function,
    at: OpRef,
    route: Route,
    result: Reg,
}

impl<'f> Link<'f> {
    fn at(func: &'f Function, at: OpRef) -> Option<Link<'f>> {
        let data = &func[at.inst];
        if !only_moves_lanes(func, at.inst) || !func[at].reads() || !data.op(0).is_virt() {
            return None;
        }
        let route = match data.opcode() {
            op::INSERT_SUBREG if at.index == 1 => Route::Around(data.op(3).imm_sub()),
            op::INSERT_SUBREG | op::REG_SEQUENCE => Route::Into(data.op(at.index + 1).imm_sub()),
            op::EXTRACT_SUBREG => Route::From(data.op(2).imm_sub()),
            _ => Route::Into(SubReg::NONE),
        };
        Some(Link { func, at, route, result: data.op(0).reg() })
    }

    /// Only if the result has no other definition.
    fn to_mover(func: &'f Function, at: OpRef) -> Option<Link<'f>> {
        Link::at(func, at).filter(|link| func[at].is_use() && mover_of(func, link.result).is_some())
    }

    /// The lanes of the result that these lanes of the input become.
    fn carry(&self, lanes: LaneMask) -> LaneMask {
        let facts = self.func.facts;
        self.func.lanes_of(self.result)
            & match self.route {
                Route::Into(sub) => facts.compose_lanes(sub, lanes) & facts.lanes(sub),
                Route::Around(sub) => lanes & !facts.lanes(sub),
                Route::From(sub) => facts.reverse_compose_lanes(sub, lanes),
            }
    }

    /// The lanes of the input that these lanes of the result come from.
    fn of_input(&self, lanes: LaneMask) -> LaneMask {
        let (func, facts) = (self.func, self.func.facts);
        match self.route {
            Route::Into(sub) => facts.reverse_compose_lanes(sub, lanes),
            Route::Around(sub) if facts.is_covered_by_sub_regs(func.class(self.result)) => lanes & !facts.lanes(sub),
            Route::Around(_) => func.lanes_of(self.result),
            Route::From(sub) => facts.compose_lanes(sub, lanes),
        }
    }

    /// Whether the two ends have classes so different that their lanes do not correspond.
    fn is_opaque(&self) -> bool {
        let (facts, input) = (self.func.facts, self.func[self.at]);
        let (from, to) = (self.func.class(input.reg()), self.func.class(self.result));
        let (read, written) = match self.route {
            Route::Into(sub) => (input.sub(), sub),
            Route::Around(_) => (input.sub(), SubReg::NONE),
            Route::From(sub) => (facts.compose(sub, input.sub()), SubReg::NONE),
        };
        from != to
            && match (read, written) {
                (SubReg::NONE, SubReg::NONE) => facts.common_sub_class(from, to).is_none(),
                (read, SubReg::NONE) => facts.matching_super_class(from, to, read).is_none(),
                (SubReg::NONE, written) => facts.matching_super_class(to, from, written).is_none(),
                (read, written) => facts.common_super_class(from, read, to, written).is_none(),
            }
    }
}
