//! On gfx12, once the vector ALU has read a pair of SGPRs, the hardware may miss later writes to it. This makes readers of
//! such registers wait for the write.
//!
//! ```text
//! $vgpr0 = V_MOV_B32 $sgpr0; $sgpr0 = S_MOV_B32 1          $vgpr0 = V_MOV_B32 $sgpr0; $sgpr0 = S_MOV_B32 1
//!                                                    =>    S_WAITCNT_DEPCTR sa_sdst(0)
//! $sgpr2 = S_ADD_U32 $sgpr0, 1                             $sgpr2 = S_ADD_U32 $sgpr0, 1
//! ```

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::alu_waits::{awaited, is_vcc, keep_relative_offsets, stricter};
use crate::prelude::*;
use amdgpu::info::number_attr;
use amdgpu::inst::{DepCounter, DepCtr};

pub static PASS: Pass = Pass {
    name: "amdgpu-wait-sgpr-hazards",
    title: "AMDGPU Insert waits for SGPR read hazards",
    sentence: "On gfx12, waits for writes to SGPRs that the vector ALU has read, before they are read again.",
    group: Group::Late,
    flags: &[ENABLED.spec, FORGET_AT_CALLS.spec, FORGET_AT_WAITS.spec, FORGET_THRESHOLD.spec],
    run,
    ..Pass::BASE
};

const ENABLED: Flag<bool> =
    Flag::switch("amdgpu-sgpr-hazard-wait", true, "Waits for SGPRs that a vector instruction has read.");
const FORGET_AT_CALLS: Flag<bool> =
    Flag::switch("amdgpu-sgpr-hazard-boundary-cull", false, "Clears SGPR hazards at calls and returns.");
const FORGET_AT_WAITS: Flag<bool> = Flag::switch(
    "amdgpu-sgpr-hazard-mem-wait-cull",
    false,
    "Clears SGPR hazards where the code waits for memory anyway.",
);
const FORGET_THRESHOLD: Flag<u32> = Flag::count(
    "amdgpu-sgpr-hazard-mem-wait-cull-threshold",
    8,
    "How many SGPR hazards make it worth clearing them at a wait.",
);

/// The bits of both halves of VCC, which the hardware follows as one.
const VCC: u128 = 3 << 106;

/// The masks of writes have a bit for each SGPR.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    /// The pairs that the vector ALU has read.
    exposed: u64,
    scalar_writes: u128,
    vector_writes: u128,
    has_flat_in_flight: bool,
}

impl State {
    fn join(self, other: State) -> State {
        State {
            exposed: self.exposed | other.exposed,
            scalar_writes: self.scalar_writes | other.scalar_writes,
            vector_writes: self.vector_writes | other.vector_writes,
            has_flat_in_flight: self.has_flat_in_flight || other.has_flat_in_flight,
        }
    }

    /// Takes account of `S_WAITCNT_DEPCTR` with this operand.
    fn wait(&mut self, bits: DepCtr) {
        let kept = |field: DepCounter, covered: u128| if bits.get(field) == 0 { !covered } else { u128::MAX };
        self.scalar_writes &= kept(DepCounter::SaSdst, u128::MAX);
        self.vector_writes &= kept(DepCounter::VaVcc, VCC) & kept(DepCounter::VaSdst, !VCC);
    }
}

/// An SGPR operand.
struct Sgprs {
    pair: u64,
    bits: u128,
}

/// What to put before an instruction.
#[derive(Default)]
struct Remedy {
    /// Enough `DS_NOP`s to make the hardware forget what it has read.
    forgets: bool,
    /// The operand of a wait, and the registers that call for it.
    wait: Option<(DepCtr, u128)>,
}

struct Rules {
    no_wait: DepCtr,
    nops_to_forget: u32,
    forgets_at_calls: bool,
    /// The exposed pairs from which forgetting is worth it, while the wave waits for memory anyway.
    forgets_at_waits: Option<i64>,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let (st, options) = (func.st(), &func.options);
    if !st.has_valu_read_sgpr_hazard()
        || !options.given(ENABLED).unwrap_or(number_attr(func.global(), ENABLED.name())? != Some(0))
    {
        return Ok(());
    }
    let is_on = |flag: Flag<bool>| options.given(flag).unwrap_or(func.has_attr(flag.name()));
    let threshold = options
        .given(FORGET_THRESHOLD)
        .map(i64::from)
        .or(number_attr(func.global(), FORGET_THRESHOLD.name())?.map(i64::from))
        .unwrap_or(8);
    let rules = Rules {
        no_wait: DepCtr::none(&st),
        nops_to_forget: st.wave_size() / 8,
        forgets_at_calls: is_on(FORGET_AT_CALLS),
        forgets_at_waits: is_on(FORGET_AT_WAITS).then_some(threshold),
    };
    let on_entry = rules.solve(func);
    for block in func.block_list() {
        let mut remedies = Vec::new();
        rules.walk(func, block, on_entry[block], &mut |inst, remedy| remedies.push((inst, remedy)));
        for (inst, remedy) in remedies {
            for _ in 0..if remedy.forgets { rules.nops_to_forget } else { 0 } {
                let nop = func.emit_for(inst, build(op::DS_NOP));
                func.did(&[nop], || "Makes the hardware forget which SGPRs the vector ALU has read.".into());
            }
            if let Some((bits, awaited)) = remedy.wait {
                let wait = place_wait(func, inst, bits);
                explain(func, wait, inst, awaited);
            }
        }
    }
    Ok(())
}

impl Rules {
    fn solve(&self, func: &Function) -> SecondaryMap<Block, State> {
        let (mut on_entry, mut on_exit) = (SecondaryMap::<Block, State>::new(), SecondaryMap::<Block, State>::new());
        if !func.ir_function().calling_conv.is_entry() && !self.forgets_at_calls {
            on_entry[func.entry()].exposed = u64::MAX;
        }
        let mut work: IndexSet<Block, FxBuildHasher> = func.block_list().into_iter().rev().collect();
        while let Some(block) = work.pop() {
            let state = self.walk(func, block, on_entry[block], &mut |_, _| {});
            if std::mem::replace(&mut on_exit[block], state) == state {
                continue;
            }
            for &succ in func[block].succs() {
                let is_only_way = func[succ].preds().len() == 1 && succ != func.entry();
                let new = if is_only_way { state } else { on_entry[succ].join(state) };
                if std::mem::replace(&mut on_entry[succ], new) != new {
                    work.insert(succ);
                }
            }
        }
        on_entry
    }

    fn walk(&self, func: &Function, block: Block, mut state: State, out: &mut dyn FnMut(Inst, Remedy)) -> State {
        let mut nops = 0;
        for inst in func.all_insts(block).filter(|&inst| !func[inst].is_meta()) {
            let data = &func[inst];
            nops = if data.opcode() == op::DS_NOP { nops + 1 } else { 0 };
            if nops >= self.nops_to_forget {
                state.exposed = 0;
            }
            state.has_flat_in_flight |= data.is_flat() && !data.is_flat_global();
            if data.is_smem() || (data.is_vmem() && !data.is_flat()) {
                (state.scalar_writes, state.vector_writes) = (0, 0);
            } else if let Some(wait) = awaited(data) {
                state.wait(wait);
            } else if self.forgets_during(data, &mut state) {
                out(inst, Remedy { forgets: true, wait: None });
            } else if data.is_valu() || data.is_salu() {
                let remedy = self.read(func, data, &mut state);
                if remedy.forgets || remedy.wait.is_some() {
                    out(inst, remedy);
                }
                self.write(func, data, &mut state);
            }
        }
        state
    }

    fn forgets_during(&self, data: &InstData, state: &mut State) -> bool {
        let is_worth_it = self.forgets_at_waits.is_some_and(|least| i64::from(state.exposed.count_ones()) >= least)
            && matches!(data.opcode(), op::S_WAIT_LOADCNT | op::S_WAIT_SAMPLECNT | op::S_WAIT_BVHCNT)
            && data.op(0).as_imm() == Some(0);
        if !is_worth_it || (data.opcode() == op::S_WAIT_LOADCNT && std::mem::take(&mut state.has_flat_in_flight)) {
            return false;
        }
        state.exposed = 0;
        true
    }

    fn read(&self, func: &Function, data: &InstData, state: &mut State) -> Remedy {
        let mut remedy = Remedy::default();
        let (mut scalar, mut vector) = (0, 0);
        let jumps = data.is_call() || data.is_return() || data.is_indirect_branch();
        if jumps && !matches!(data.opcode(), op::S_ENDPGM | op::S_ENDPGM_SAVED) {
            (scalar, vector) = (state.scalar_writes, state.vector_writes);
            remedy.forgets = self.forgets_at_calls && std::mem::take(&mut state.exposed) != 0;
        } else {
            for Sgprs { pair, bits } in sgprs(func, data, false) {
                if state.exposed & pair == 0 {
                    state.exposed |= if data.is_valu() { pair } else { 0 };
                    continue;
                }
                // The scalar ALU waits for the vector ALU's results by itself.
                if data.is_salu() && bits != VCC {
                    state.vector_writes &= VCC;
                } else if data.is_salu() && state.vector_writes & VCC != 0 {
                    (state.vector_writes, state.scalar_writes) =
                        (state.vector_writes & !VCC, state.scalar_writes & !VCC);
                }
                scalar |= state.scalar_writes & bits;
                vector |= state.vector_writes & bits;
            }
        }
        let fields =
            [(DepCounter::SaSdst, scalar), (DepCounter::VaVcc, vector & VCC), (DepCounter::VaSdst, vector & !VCC)];
        let bits =
            fields.into_iter().filter(|field| field.1 != 0).fold(self.no_wait, |bits, field| bits.with(field.0, 0));
        state.wait(bits);
        Remedy { wait: (bits != self.no_wait).then_some((bits, scalar | vector)), ..remedy }
    }

    fn write(&self, func: &Function, data: &InstData, state: &mut State) {
        if data.is_call() && !self.forgets_at_calls {
            state.exposed = u64::MAX;
        }
        for Sgprs { bits, .. } in sgprs(func, data, true).into_iter().filter(|it| state.exposed & it.pair != 0) {
            let (own, other) = match data.is_salu() {
                true => (&mut state.scalar_writes, &mut state.vector_writes),
                false => (&mut state.vector_writes, &mut state.scalar_writes),
            };
            *own |= bits;
            *other &= !(bits & VCC);
        }
    }
}

/// The different SGPRs that `data` writes, or else reads. Of implicit operands only the opcode's own VCC counts.
fn sgprs(func: &Function, data: &InstData, written: bool) -> SmallVec<[Sgprs; 4]> {
    let has_own_vcc = || data.desc().implicit_uses().chain(data.desc().implicit_defs()).any(is_vcc);
    let mut regs: SmallVec<[Reg; 4]> = SmallVec::new();
    for operand in data.operands().iter().filter(|it| it.is_phys() && it.is_def() == written) {
        let reg = operand.reg();
        let is_special =
            matches!(reg, reg::M0 | reg::EXEC | reg::EXEC_LO | reg::EXEC_HI | reg::SGPR_NULL | reg::SGPR_NULL64);
        let counts = !operand.is_implicit() || (is_vcc(reg) && has_own_vcc());
        if counts && !is_special && func.is_sgpr(reg) && reg.hw_index() < 128 && !regs.contains(&reg) {
            regs.push(reg);
        }
    }
    let bits = |reg: Reg| if is_vcc(reg) { VCC } else { ((1 << (func.bits_of(reg) / 32)) - 1) << reg.hw_index() };
    regs.into_iter().map(|reg| Sgprs { pair: 1 << (reg.hw_index() / 2), bits: bits(reg) }).collect()
}

fn place_wait(func: &mut Function, inst: Inst, bits: DepCtr) -> Inst {
    let mut earlier = std::iter::successors(func.prev_any(inst), |&it| func.prev_any(it));
    if let Some(wait) =
        earlier.find(|&it| !func[it].is_debug_or_probe()).filter(|&it| func[it].opcode() == op::S_WAITCNT_DEPCTR)
    {
        func.set_imm(wait.op(0), stricter(&func.st(), bits, DepCtr::decode(func[wait].op(0).imm())).encode());
        return wait;
    }
    let wait = func.emit_for(inst, build(op::S_WAITCNT_DEPCTR).imm(bits.encode()));
    keep_relative_offsets(func, wait);
    wait
}

fn explain(func: &Function, wait: Inst, reader: Inst, awaited: u128) {
    if !func.remarks.enabled {
        return;
    }
    let mut earlier = std::iter::successors(func.prev_any(reader), |&it| func.prev_any(it));
    let writer = earlier
        .find(|&it| !func[it].is_bundle() && sgprs(func, &func[it], true).iter().any(|it| it.bits & awaited != 0));
    let insts: Vec<Inst> = [Some(wait), writer, Some(reader)].into_iter().flatten().collect();
    let (writer, reader) = (writer.map_or("an earlier block", |it| func[it].name()), func[reader].name());
    func.did(&insts, || {
        format!("{reader} waits for an SGPR that {writer} wrote. The hardware does not, once the vector ALU may have read that pair.")
    });
}
