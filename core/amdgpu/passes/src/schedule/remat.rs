//! Moves cheap definitions down to their one use in another region, if that stops spills or gains a wave.

use codegen::liveness::LiveIntervals;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rounds::RegionState;
use super::usage::Usage;
use crate::demand::lanes_in;
use crate::prelude::*;

/// The registers that no region should exceed.
#[derive(Clone, Copy)]
struct Budget {
    sgprs: u32,
    per_bank: u32,
    vector_file: u32,
}

impl Budget {
    fn new(func: &Function, sgprs: u32, vgprs: u32) -> Budget {
        let st = func.st();
        let whole = st.addressable_vgprs(func.info().dynamic_vgpr_block).min(vgprs);
        Budget {
            sgprs: sgprs.min(st.addressable_sgprs()),
            per_bank: vgprs.min(st.addressable_arch_vgprs()),
            vector_file: if st.has_unified_vgprs() { whole } else { u32::MAX },
        }
    }

    fn allows(self, func: &Function, usage: &Usage) -> bool {
        usage.sgprs() <= self.sgprs
            && usage.larger_bank() <= self.per_bank
            && usage.vector_file(func) <= self.vector_file
    }

    fn is_short_of(self, func: &Function, usage: &Usage, reg: Reg) -> bool {
        let in_bank = if func.is_agpr(reg) { usage.agprs() } else { usage.vgprs() };
        match func.is_sgpr(reg) {
            true => usage.sgprs() > self.sgprs,
            false => in_bank > self.per_bank || usage.vector_file(func) > self.vector_file,
        }
    }
}

struct Move {
    inst: Inst,
    user: Inst,
    /// The region that it comes from, and those that the value no longer has to enter.
    home: usize,
    relieved: Vec<usize>,
}

pub struct Plan {
    moves: Vec<Move>,
    /// The occupancy to be reached. `None` if the aim is to spill less.
    pub goal: Option<u32>,
    /// Once carried out: the occupancy that the measured regions allow, and which regions have changed.
    pub occupancy: u32,
    pub affected: Vec<bool>,
}

impl Plan {
    pub fn new(func: &mut Function, live: &mut LiveIntervals, regions: &[RegionState], occupancy: u32) -> Option<Plan> {
        let (st, info) = (func.st(), func.info());
        let mut budget = Budget::new(func, info.max_sgprs(), info.vector_budget);
        let spills = regions.iter().any(|state| !budget.allows(func, &state.usage));
        let goal = Some(occupancy + 1).filter(|&waves| !spills && waves <= info.waves_per_eu.1);
        if let Some(waves) = goal {
            let vgprs = st.max_vgprs_for_waves(waves, info.dynamic_vgpr_block);
            budget = Budget::new(func, st.max_sgprs_for_waves(waves, false), vgprs);
        }
        let mut too_full: Vec<Option<Usage>> =
            regions.iter().map(|state| Some(state.usage).filter(|usage| !budget.allows(func, usage))).collect();
        let mut left = too_full.iter().flatten().count();
        if left == 0 || regions.len() == 1 {
            return None;
        }
        let mut plan =
            Plan { moves: Vec::new(), goal, occupancy: info.waves_per_eu.1, affected: vec![false; regions.len()] };
        let placed: Vec<(Inst, usize)> = (regions.iter().enumerate())
            .flat_map(|(index, state)| state.region.code(func).map(move |inst| (inst, index)))
            .collect();
        let homes: FxHashMap<Inst, usize> = placed.iter().copied().collect();
        let mut moving: FxHashSet<Reg> = FxHashSet::default();
        for (inst, home) in placed {
            let Some((reg, user)) = value_and_user(func, inst).filter(|(_, user)| homes.get(user) != Some(&home))
            else {
                continue;
            };
            let involved = func[inst].operands().iter().copied().chain(func[user].defs().take(1));
            let is_entangled = involved.into_iter().any(|operand| moving.contains(&operand.reg()));
            let needed_at = live.slot(func, user).early();
            if is_entangled || !live.inputs_available_at(func, inst, needed_at) {
                continue;
            }
            let last = regions[home].region.code(func).next_back().unwrap_or(inst);
            let leaving = live[reg].lanes_at(live.slot(func, last).dead()) & func.lanes_of(reg);
            let entering =
                regions.iter().enumerate().filter_map(|(index, state)| Some((index, lanes_in(&state.live_in, reg)?)));
            let (mut relieved, mut helps) = (Vec::new(), false);
            for (step, (index, lanes)) in [(home, leaving)].into_iter().chain(entering).enumerate() {
                relieved.extend((step > 0).then_some(index));
                let Some(usage) = too_full[index].as_mut().filter(|usage| budget.is_short_of(func, usage, reg)) else {
                    continue;
                };
                helps = true;
                usage.change(func, reg, lanes, LaneMask::NONE);
                if budget.allows(func, usage) {
                    (too_full[index], left) = (None, left - 1);
                }
                if left == 0 {
                    break;
                }
            }
            if helps {
                moving.insert(reg);
                plan.moves.push(Move { inst, user, home, relieved });
            }
            if left == 0 {
                return Some(plan);
            }
        }
        (goal.is_none() && !plan.moves.is_empty()).then_some(plan)
    }

    pub fn carry_out(mut self, func: &mut Function, live: &mut LiveIntervals, regions: &mut [RegionState]) -> Plan {
        let mut to_measure = vec![false; regions.len()];
        for Move { inst, user, home, relieved } in &mut self.moves {
            let reg = func[*inst].op(0).reg();
            *inst = relocate(func, live, *inst, func.before(*user));
            (self.affected[*home], to_measure[*home]) = (true, true);
            for &index in relieved.iter() {
                let state = &mut regions[index];
                self.affected[index] = true;
                to_measure[index] |= state.region.block == func.block_of(*user);
                state.usage.change(func, reg, lanes_in(&state.live_in, reg).unwrap_or(LaneMask::NONE), LaneMask::NONE);
                state.live_in.retain(|entry| entry.0 != reg);
            }
        }
        for (state, _) in regions.iter_mut().zip(to_measure).filter(|pair| pair.1) {
            state.usage = Usage::of(func, live, state.region, &state.live_in);
            self.occupancy = self.occupancy.min(state.usage.occupancy(func));
        }
        self
    }

    /// Takes the moves back if the occupancy `reached` falls short of the goal.
    pub fn settle(&self, func: &mut Function, live: &mut LiveIntervals, regions: &[RegionState], reached: u32) {
        for &Move { inst, home, .. } in &self.moves {
            match self.goal {
                Some(goal) if reached < goal => drop(relocate(func, live, inst, regions[home].region.end())),
                Some(goal) => {
                    func.did(&[inst], || format!("Moved down to its only use, to make room for {goal} waves."))
                }
                None => func.did(&[inst], || "Moved down to its only use, to spill less.".to_owned()),
            }
        }
    }
}

/// The result of an instruction that could run anywhere, and the one instruction that reads it.
fn value_and_user(func: &Function, inst: Inst) -> Option<(Reg, Inst)> {
    let is_movable = |input: Operand| {
        !input.is_phys() || func.is_constant_phys(input.reg()) || func.target.is_ignorable_use(func, inst, input)
    };
    let reg = func[inst].operands().first().filter(|result| result.is_virt())?.reg();
    let is_fit = func.target.is_rematerializable(func, inst) && func[inst].uses().all(is_movable);
    Some((reg, func.only_def(reg).filter(|_| is_fit).and(func.only_user(reg))?))
}

fn relocate(func: &mut Function, live: &mut LiveIntervals, inst: Inst, place: Pos) -> Inst {
    let (reg, target) = (func[inst].op(0).reg(), func.target);
    let new = target.rematerialize(func, place, inst, reg.into());
    live.slots.insert(func, new);
    live.erase(func, inst);
    live.recompute(func, reg);
    new
}
