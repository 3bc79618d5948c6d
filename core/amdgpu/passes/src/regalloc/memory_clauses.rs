//! Keeps the inputs of a run of loads alive to its end. With XNACK the hardware may replay the whole run after a page
//! fault, so a result must not take the register of an address; otherwise the run has to be broken up later.
//!
//! ```text
//! %1 = LOAD %0, 0;  %2 = LOAD %0, 4   =>   %1 = LOAD %0, 0;  %2 = LOAD %0, 4;  KILL %0
//! ```

use codegen::liveness::{LIVE_INTERVALS, LiveIntervals};
use codegen::regalloc::covering_parts;
use rustc_hash::FxHashMap;

use crate::demand::{LiveSet, dwords, kind_of, live_sets};
use crate::prelude::*;
use amdgpu::info::number_attr;

const MAX_LENGTH: Flag<u32> = Flag::count("amdgpu-max-memory-clause", 15, "The most loads in one soft clause.");

pub static PASS: Pass = Pass {
    name: "si-form-memory-clauses",
    title: "SI Form memory clauses",
    sentence: "Keeps the addresses of consecutive loads alive, so that the hardware can replay them as one clause.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    flags: &[MAX_LENGTH.spec],
    without_blocks: WithoutBlocks::Runs,
    run,
    when_skipped: Some(leave_ssa),
    ..Pass::BASE
};

/// Under `-passes`, llc forgets to say so.
fn leave_ssa(func: &mut Function, _: &mut Context) -> Result<()> {
    if func.options.manager == mir::Manager::Legacy {
        func.properties -= Properties::SSA;
    }
    Ok(())
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    leave_ssa(func, cx)?;
    if !func.st().xnack().may_be_on() || func.num_blocks() == 0 {
        return Ok(());
    }
    let max_length =
        number_attr(func.global(), MAX_LENGTH.name())?.map_or(func.options.get(MAX_LENGTH) as usize, |it| it as usize);
    let half_of = |class| facts().class_regs(class).filter(|&reg| !func.is_reserved(reg)).count() as u32 / 2;
    let limits = Limits { max_length, sgprs: half_of(class::SGPR_32), vgprs: half_of(class::VGPR_32) };
    let live = cx.require::<LiveIntervals>()?;
    let is_load = |inst: &InstData| can_join(inst, inst.is_vmem());
    let starts: Vec<_> = func.blocks().map(|block| func.insts(block).find(|&inst| is_load(&func[inst]))).collect();
    for (&start, live_in) in starts.iter().zip(live_sets(func, live, &starts)) {
        let Some(start) = start else { continue };
        let (demand, mut next) = (&mut Demand::new(func, start, live_in), Some(start));
        while let Some(first) = next {
            next = func.next(first);
            if !is_load(&func[first]) {
                continue;
            }
            let peak = demand.advance_to(func, live, first);
            let clause = Clause::grow(func, first, demand, peak, &limits);
            next = clause.stop;
            if clause.loads.len() >= 2 {
                func.info_mut().occupancy = func.info().occupancy.min(clause.occupancy);
                clause.keep_inputs_alive(func, live);
            }
        }
    }
    Ok(())
}

struct Limits {
    max_length: usize,
    sgprs: u32,
    vgprs: u32,
}

/// Whether `inst` is a plain vector load, or else a scalar one, that does not overwrite its own input.
fn can_join(inst: &InstData, is_vector: bool) -> bool {
    let overwrites_input =
        || inst.explicit_defs().first().is_some_and(|def| inst.uses().any(|it| it.reg() == def.reg()));
    (if is_vector { inst.is_vmem() } else { inst.is_smem() })
        && inst.may_load()
        && !(inst.may_store() || inst.is_bundled() || inst.is_atomic() || overwrites_input())
}

/// The 32-bit registers in use: scalar ones, VGPRs, AGPRs, and those that could be either.
type Counts = [u32; 4];

/// What is live before one instruction.
struct Demand {
    at: Inst,
    lanes: FxHashMap<Reg, LaneMask>,
    counts: Counts,
}

impl Demand {
    fn new(func: &Function, at: Inst, live: LiveSet) -> Demand {
        let mut demand = Demand { at, lanes: FxHashMap::default(), counts: [0; 4] };
        live.into_iter().for_each(|(reg, lanes)| demand.change(func, reg, |_| lanes));
        demand
    }

    fn change(&mut self, func: &Function, reg: Reg, edit: impl FnOnce(LaneMask) -> LaneMask) {
        let (lanes, count) =
            (self.lanes.entry(reg).or_insert(LaneMask::NONE), &mut self.counts[kind_of(func.class(reg))]);
        *count -= dwords(*lanes);
        *lanes = edit(*lanes) & func.lanes_of(reg);
        *count += dwords(*lanes);
    }

    /// Adds the results of `inst`, and raises `peak` to the new counts.
    fn define(&mut self, func: &Function, inst: Inst, peak: &mut Counts) {
        for def in func[inst].defs().filter(|def| def.is_virt()) {
            self.change(func, def.reg(), |lanes| lanes | facts().lanes(def.sub()));
        }
        *peak = std::array::from_fn(|kind| peak[kind].max(self.counts[kind]));
    }

    /// Returns the highest counts on the way.
    fn advance_to(&mut self, func: &Function, live: &LiveIntervals, end: Inst) -> Counts {
        let mut peak = self.counts;
        for inst in func.insts_between(std::mem::replace(&mut self.at, end), end).without_debug() {
            self.define(func, inst, &mut peak);
            let next = live.slots.after(func, inst);
            for operand in func[inst].operands().iter().filter(|it| it.is_virt() && (it.is_def() || it.reads())) {
                self.change(func, operand.reg(), |lanes| lanes & live[operand.reg()].lanes_at(next));
            }
        }
        peak
    }
}

/// The lanes of a register that a clause names, and all the flags that it names them with.
type Mention = (Reg, LaneMask, RegFlags);

#[derive(Default)]
struct Clause {
    loads: Vec<Inst>,
    inputs: Vec<Mention>,
    results: Vec<Mention>,
    occupancy: u32,
    /// Where to look for the next one.
    stop: Option<Inst>,
}

impl Clause {
    /// Takes in loads for as long as holding all their registers at once is harmless. `demand` ends as it was.
    fn grow(func: &Function, first: Inst, demand: &mut Demand, mut peak: Counts, limits: &Limits) -> Clause {
        let (st, info, mut clause, mut undo) = (func.st(), func.info(), Clause::default(), Vec::new());
        let least =
            if info.is_memory_bound || info.needs_wave_limiter { info.occupancy.min(4) } else { info.occupancy };
        // llc counts the results of the next instruction in line for each load, even if that is not the load.
        let mut counted = func.insts_from(first).without_debug();
        for inst in func.insts_from(first).filter(|&inst| !func[inst].is_meta()) {
            let is_full = inst != first && clause.loads.len() >= limits.max_length;
            clause.stop = if inst == first { func.next(first) } else { Some(inst) };
            if is_full || !can_join(&func[inst], func[first].is_vmem()) || clause.conflicts_with(&func[inst]) {
                break;
            }
            let Some(counted) = counted.next() else { break };
            undo.extend(
                func[counted]
                    .defs()
                    .filter(|it| it.is_virt())
                    .map(|it| (it.reg(), demand.lanes.get(&it.reg()).copied())),
            );
            demand.define(func, counted, &mut peak);
            let [sgprs, vgprs, agprs, either] = std::mem::take(&mut peak);
            let vgprs = st.combined_vgprs(vgprs + either, agprs);
            let occupancy = st.occupancy_for_sgprs(sgprs).min(st.occupancy_for_vgprs(vgprs, info.dynamic_vgpr_block));
            if occupancy < least || vgprs > limits.vgprs || sgprs > limits.sgprs {
                func.declined(&[inst], || {
                    format!("not made part of a clause: {sgprs} SGPRs and {vgprs} VGPRs are too many")
                });
                break;
            }
            clause.add(func, inst);
            (clause.occupancy, clause.stop) = (occupancy, func.next(inst));
        }
        undo.into_iter().rev().for_each(|(reg, lanes)| demand.change(func, reg, |_| lanes.unwrap_or(LaneMask::NONE)));
        clause
    }

    fn conflicts_with(&self, inst: &InstData) -> bool {
        inst.operands().iter().any(|operand| {
            let others = if operand.is_def() { &self.inputs } else { &self.results };
            let lanes = facts().lanes(operand.sub());
            operand.is_frame()
                || operand.is_tied()
                || others.iter().any(|it| it.0 == operand.reg() && it.1.overlaps(lanes))
        })
    }

    fn add(&mut self, func: &Function, load: Inst) {
        self.loads.push(load);
        for operand in func[load].operands().iter().filter(|operand| operand.reg().is_some()) {
            let list = if operand.is_def() { &mut self.results } else { &mut self.inputs };
            let (lanes, flags) =
                (facts().lanes(operand.sub()), operand.flags() & (RegFlags::IMPLICIT | RegFlags::UNDEF));
            match list.iter_mut().find(|it| it.0 == operand.reg()) {
                Some(known) => (known.1, known.2) = (known.1 | lanes, known.2 | flags),
                None => list.push((operand.reg(), lanes, flags)),
            }
        }
    }

    fn keep_inputs_alive(&self, func: &mut Function, live: &mut LiveIntervals) {
        let (Some(&first), Some(&last)) = (self.loads.first(), self.loads.last()) else { return };
        let (start, end, mut has_changed) = (live.slot(func, first), live.slot(func, last).next_entry(), false);
        for (reg, _, flags) in in_table_order(&self.inputs).filter(|it| it.0.is_virt()) {
            let interval = &live[reg];
            let parts = match interval.has_subs() {
                true => covering_parts(func, func.class(reg), interval.lanes_at(start) & !interval.lanes_at(end)),
                false => Vec::from_iter((!interval.is_live_at(end)).then_some(SubReg::NONE)),
            };
            if !parts.is_empty() {
                let operands = parts.into_iter().map(|sub| Operand::from(reg.part(sub)).with(flags | RegFlags::KILL));
                let kill = func.emit(func.after(last), build(op::KILL).ops(operands).because_of(last));
                func.did(&[kill], || format!("keeps an input of {} loads apart from their results", self.loads.len()));
                live.slots.insert(func, kill);
                has_changed = true;
            }
        }
        for &(reg, ..) in self.results.iter().chain(&self.inputs).filter(|it| has_changed && it.0.is_virt()) {
            live.recompute(func, reg);
        }
    }
}

/// llc keeps the inputs in an open hash table, and the order of its buckets shows in the output.
fn in_table_order(inputs: &[Mention]) -> impl Iterator<Item = Mention> + use<> {
    let mut table = vec![None; (inputs.len() * 4 / 3 + 1).next_power_of_two().max(64)];
    for &input in inputs {
        let (mut bucket, mut step) = (input.0.index() * 37 % table.len(), 1);
        while table[bucket].is_some() {
            (bucket, step) = ((bucket + step) % table.len(), step + 1);
        }
        table[bucket] = Some(input);
    }
    table.into_iter().flatten()
}
