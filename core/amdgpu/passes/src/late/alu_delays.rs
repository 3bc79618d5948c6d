//! Tells the hardware which recent ALU result an instruction needs, so that it can run another wave instead of stalling.
//!
//! ```text
//! $vgpr0 = V_ADD_U32 $vgpr1, $vgpr2          $vgpr0 = V_ADD_U32 $vgpr1, $vgpr2
//!                                      =>    S_DELAY_ALU .id0_VALU_DEP_1
//! $vgpr3 = V_ADD_U32 $vgpr0, $vgpr2          $vgpr3 = V_ADD_U32 $vgpr0, $vgpr2
//! ```

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use mir::RegUnit;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::alu_waits::drains;
use super::hazards::{is_side_by_side_wmma, wait_states};
use crate::prelude::*;
use amdgpu::inst::DepCounter;
use amdgpu::inst::latency::sched_class;

pub static PASS: Pass = Pass {
    name: "amdgpu-insert-delay-alu",
    title: "AMDGPU Insert Delay ALU",
    sentence: "Inserts S_DELAY_ALU before instructions that need an ALU result which is not ready yet.",
    group: Group::Late,
    optional: true,
    run,
    ..Pass::BASE
};

/// The first distances, in instructions of the same kind, that the operand cannot express.
const VECTOR_REACH: u8 = 5;
const TRANS_REACH: u8 = 4;
const SCALAR_CYCLES: u8 = 4;
/// How many instructions may lie between the two that one `S_DELAY_ALU` serves.
const MOST_SKIPPED: usize = 5;
const SECOND_SHIFT: i64 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alu {
    Vector,
    Trans,
    Scalar,
}

/// A result of the vector ALU or its transcendental unit.
#[derive(Clone, Copy, PartialEq, Eq)]
struct InFlight {
    cycles: u8,
    /// Instructions of its own kind issued since, itself included.
    age: u8,
}

/// What a register is waiting for. Where paths join it can be several things.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Delay {
    vector: Option<InFlight>,
    /// With the other vector instructions issued since.
    trans: Option<(InFlight, u8)>,
    scalar_cycles: u8,
}

type Delays = FxHashMap<RegUnit, Delay>;

impl InFlight {
    fn join(self, other: InFlight) -> InFlight {
        InFlight { cycles: self.cycles.max(other.cycles), age: self.age.min(other.age) }
    }

    fn later(self, cycles: u8, is_same_kind: bool, reach: u8) -> Option<InFlight> {
        let later = InFlight { cycles: self.cycles.saturating_sub(cycles), age: self.age + u8::from(is_same_kind) };
        (later.cycles > 0 && later.age < reach).then_some(later)
    }
}

impl Delay {
    fn new(alu: Alu, cycles: u8) -> Delay {
        let fresh = InFlight { cycles, age: 0 };
        Delay {
            vector: (alu == Alu::Vector).then_some(fresh),
            trans: (alu == Alu::Trans).then_some((fresh, 0)),
            scalar_cycles: if alu == Alu::Scalar { cycles.min(SCALAR_CYCLES) } else { 0 },
        }
    }

    fn join(self, other: Delay) -> Delay {
        Delay {
            vector: self.vector.into_iter().chain(other.vector).reduce(InFlight::join),
            trans: self.trans.into_iter().chain(other.trans).reduce(|a, b| (a.0.join(b.0), a.1.min(b.1))),
            scalar_cycles: self.scalar_cycles.max(other.scalar_cycles),
        }
    }

    fn later(self, issued: Option<Alu>, cycles: u8) -> Delay {
        let is_vector = issued == Some(Alu::Vector);
        Delay {
            vector: self.vector.and_then(|result| result.later(cycles, is_vector, VECTOR_REACH)),
            trans: self.trans.and_then(|(result, since)| {
                let since = (since + u8::from(is_vector)).min(VECTOR_REACH);
                Some((result.later(cycles, issued == Some(Alu::Trans), TRANS_REACH)?, since))
            }),
            scalar_cycles: self.scalar_cycles.saturating_sub(cycles),
        }
    }

    /// The codes of its parts. A vector result that is older than the transcendental one will be ready by then.
    fn codes(self) -> impl Iterator<Item = i64> {
        let vector = self.vector.filter(|result| self.trans.is_none_or(|(_, since)| result.age <= since));
        let scalar = (self.scalar_cycles > 0).then_some(8 + self.scalar_cycles);
        [self.trans.map(|(result, _)| 4 + result.age), vector.map(|result| result.age), scalar]
            .into_iter()
            .flatten()
            .map(i64::from)
    }
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !func.st().has_delay_alu() {
        return Ok(());
    }
    let on_exit = solve(func)?;
    for block in func.block_list() {
        let mut delayed = Vec::new();
        walk(func, block, &on_exit, &mut |inst, delay| delayed.push((inst, delay)));
        let mut half_full = None;
        for (inst, delay) in delayed {
            announce(func, inst, delay, &mut half_full);
        }
    }
    Ok(())
}

fn solve(func: &Function) -> Result<SecondaryMap<Block, Delays>> {
    const MOST_VISITS_PER_BLOCK: usize = 1000;
    let mut on_exit: SecondaryMap<Block, Delays> = SecondaryMap::new();
    let mut work: IndexSet<Block, FxBuildHasher> = func.block_list().into_iter().rev().collect();
    for _ in 0..MOST_VISITS_PER_BLOCK * func.num_blocks() {
        let Some(block) = work.pop() else { return Ok(on_exit) };
        let delays = walk(func, block, &on_exit, &mut |_, _| {});
        if delays != on_exit[block] {
            on_exit[block] = delays;
            work.extend(func[block].succs());
        }
    }
    Err(Error::unsupported("a loop whose ALU delays never settle"))
}

fn walk(
    func: &Function,
    block: Block,
    on_exit: &SecondaryMap<Block, Delays>,
    out: &mut dyn FnMut(Inst, Delay),
) -> Delays {
    let mut delays = Delays::default();
    for (&unit, &delay) in func[block].preds().iter().flat_map(|&pred| &on_exit[pred]) {
        delays.entry(unit).and_modify(|known| *known = known.join(delay)).or_insert(delay);
    }
    let mut last_vector_sgpr = None;
    for inst in func.all_insts(block) {
        let data = &func[inst];
        if data.is_bundle() || data.is_meta() || data.opcode() == op::SI_RETURN_TO_EPILOG {
            continue;
        }
        // These wait for the vector ALU's last write of an SGPR by themselves, and so for all before it.
        if (data.is_smem() || (data.is_salu() && data.operands().iter().any(|it| it.is_reg())))
            && let Some(&awaited) = last_vector_sgpr.and_then(|unit| delays.get(&unit))
        {
            let age = awaited.vector.map_or(VECTOR_REACH, |result| result.age);
            delays.retain(|_, delay| delay.vector.is_none_or(|result| result.age < age));
            last_vector_sgpr = None;
        }
        let is_trans = data.is_trans() || is_side_by_side_wmma(&func.st(), data);
        let kinds = [(is_trans, Alu::Trans), (data.is_valu(), Alu::Vector), (data.is_salu(), Alu::Scalar)];
        let alu = kinds.into_iter().find(|kind| kind.0).map(|kind| kind.1);
        if drains_vector_alu(data) {
            delays.clear();
        } else if alu.is_some() {
            let is_read = |it: &&Operand| it.is_phys() && !(it.is_tied() && data.opcode() == op::V_WRITELANE_B32);
            let units = data.explicit_inputs().iter().filter(is_read).flat_map(|it| facts().units(it.reg()));
            if let Some(delay) = units.filter_map(|unit| delays.remove(&unit)).reduce(Delay::join)
                && !data.is_inside_bundle()
            {
                out(inst, delay);
            }
            let sgpr = data.explicit_defs().iter().find(|it| data.is_valu() && it.is_phys() && func.is_sgpr(it.reg()));
            last_vector_sgpr = sgpr.and_then(|it| facts().units(it.reg()).next()).or(last_vector_sgpr);
        }
        for (index, result) in data.explicit_defs().iter().enumerate().filter(|(_, result)| result.is_phys()) {
            let Some(alu) = alu else { break };
            let cycles = sched_class(func, inst).writes().nth(index).map_or(1, |write| write.cycles as u8);
            delays.extend(facts().units(result.reg()).map(|unit| (unit, Delay::new(alu, cycles))));
        }
        let cycles = u8::try_from(wait_states(data)).unwrap_or(u8::MAX);
        delays.retain(|_, delay| {
            *delay = delay.later(alu, cycles);
            *delay != Delay::default()
        });
    }
    delays
}

fn drains_vector_alu(data: &InstData) -> bool {
    data.family().intersects(Family::DS | Family::EXP | Family::FLAT | Family::MIMG | Family::MTBUF | Family::MUBUF)
        || matches!(data.opcode(), op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64)
        || drains(data, DepCounter::VaVdst)
}

/// An `S_DELAY_ALU` has room for two delays, and the second may be that of an instruction a little later.
fn announce(func: &mut Function, inst: Inst, delay: Delay, half_full: &mut Option<Inst>) {
    let mut codes = delay.codes();
    let (Some(first), second) = (codes.next(), codes.next()) else { return };
    let shared = half_full.take().filter(|_| second.is_none()).and_then(|earlier| {
        let between = func.all_insts_between(func.just_after(earlier), inst);
        let skipped = between.filter(|&it| !func[it].is_bundle() && !func[it].is_meta()).take(MOST_SKIPPED + 1).count();
        (skipped <= MOST_SKIPPED).then_some((earlier, skipped as i64))
    });
    let marker = if let Some((earlier, skipped)) = shared {
        func.set_imm(earlier.op(0), func[earlier].op(0).imm() | skipped << 4 | first << SECOND_SHIFT);
        earlier
    } else {
        let new =
            func.emit(inst, build(op::S_DELAY_ALU).imm(first | second.unwrap_or(0) << SECOND_SHIFT).because_of(inst));
        *half_full = second.is_none().then_some(new);
        new
    };
    func.did(&[marker, inst], || {
        let describe = |code| match code {
            ..=4 => format!("the vector result from {code} back"),
            5..=7 => format!("the transcendental result from {} back", code - 4),
            _ => "a scalar result that is not ready".to_owned(),
        };
        let needs: Vec<String> = [first].into_iter().chain(second).map(describe).collect();
        format!("{} needs {}, so another wave may run first.", func[inst].name(), needs.join(" and "))
    });
}
