//! The patterns that llc 22 miscompiles. mirscope gives llc's result all the same, with a warning.

use amdgpu::inst::latency::latency;
use amdgpu::prelude::*;

pub(crate) struct Bug {
    /// The issue or pull request in llvm/llvm-project.
    number: u32,
    pub text: &'static str,
    sign: Sign,
}

type Test = fn(&Function, Inst) -> bool;
type Sources = [RegPart; 2];

/// How a bug is recognised.
enum Sign {
    /// The pass calls `Function::miscompiled`, since only it knows.
    Reported,
    /// This pass has made an instruction that meets the test.
    Made(&'static str, Test),
    /// This pass has run, and an instruction meets the test.
    Left(&'static str, Test),
    /// An instruction met the first test before this pass, and meets the second after it.
    Changed(&'static str, Test, Test),
    /// This pass has moved an instruction that meets the test to where other lanes are on.
    Moved(&'static str, Test),
    /// A pass has swapped the sources of an instruction that meets the test.
    Commuted(Test),
}

const COMMUTING_PASSES: [&str; 6] = [
    "machine-cse",
    "peephole-opt",
    "si-fold-operands",
    "si-shrink-instructions",
    "twoaddressinstruction",
    "register-coalescer",
];

static BUGS: &[Bug] = &[
    Bug {
        number: 178316,
        text: "llc 22 drops the wait after this L2 write-back, so later stores can overtake it.",
        sign: Sign::Changed("si-insert-waitcnts", is_awaited_write_back, |func, inst| {
            !is_awaited_write_back(func, inst)
        }),
    },
    Bug {
        number: 182162,
        text: "llc 22 sinks this permutation below a divergent branch, where the lanes that it reads may be off.",
        sign: Sign::Moved("machine-sink", reads_other_lanes),
    },
    Bug {
        number: 187335,
        text: "llc 22 merges this image load with one that has no TFE or LWE, and its status word is lost.",
        sign: Sign::Changed("si-load-store-opt", gives_status, |func, inst| func[inst].is_erased()),
    },
    Bug {
        number: 189655,
        text: "llc 22 folds this OR with -1 to its other operand, and not to -1.",
        sign: Sign::Reported,
    },
    Bug {
        number: 193498,
        text: "llc 22 overwrites the SCC that this instruction reads, when it adds the offset of the stack object.",
        sign: Sign::Left("prologepilog", |func, inst| func.st().has_flat_scratch() && lost_scc_to_address(func, inst)),
    },
    Bug {
        number: 197267,
        text: "llc 22 puts no S_NOP after this wide store, so the next instruction can overwrite its data too early.",
        sign: Sign::Left("post-RA-hazard-rec", is_overtaken_store),
    },
    Bug {
        number: 203180,
        text: "llc 22 bypasses the inner operation of this mask, and keeps the repeated operand in place of the other.",
        sign: Sign::Reported,
    },
    Bug {
        number: 203256,
        text: "llc 22 reads the SGPR itself here, after a divergent loop, so each lane gets the value of the last trip.",
        sign: Sign::Reported,
    },
    Bug {
        number: 208912,
        text: "llc 22 leaves this pseudo-instruction unexpanded after a trap, and prints an empty line for it.",
        sign: Sign::Reported,
    },
    Bug {
        number: 212440,
        text: "llc 22 folds this address into a COPY of an immediate, which is invalid MIR.",
        sign: Sign::Left("prologepilog", |func, inst| func[inst].is_copy() && func[inst].op(1).is_imm()),
    },
    Bug {
        number: 215745,
        text: "llc 22 drops this definition of SCC, which is read later.",
        sign: Sign::Changed("si-pre-emit-peephole", is_mask_with_live_scc, |func, inst| {
            func[inst].is_erased() || !func[inst].defines_reg(reg::SCC)
        }),
    },
    Bug {
        number: 216835,
        text: "llc 22 makes this a DPP instruction, but the hardware moves the other source of a reversed opcode.",
        sign: Sign::Made("gcn-dpp-combine", moves_other_source),
    },
    Bug {
        number: 217438,
        text: "llc 22 folds a second literal into this instruction, which has room for one.",
        sign: Sign::Left("peephole-opt", has_two_literals),
    },
    Bug {
        number: 217719,
        text: "llc 22 commutes V_PK_MOV_B32 as if its sources could swap, which swaps the halves of the result.",
        sign: Sign::Commuted(|func, inst| func[inst].opcode() == op::V_PK_MOV_B32),
    },
    Bug {
        number: 218393,
        text: "llc 22 commutes this DPP instruction, so the wrong source is read from another lane.",
        sign: Sign::Commuted(crosses_lanes),
    },
    Bug {
        number: 218512,
        text: "llc 22 takes an upper part once here, where the input takes that part of that part.",
        sign: Sign::Reported,
    },
    Bug {
        number: 219886,
        text: "llc 22 merges these loads without the early-clobber form, so an XNACK replay can find its address overwritten.",
        sign: Sign::Made("si-load-store-opt", may_overwrite_its_address),
    },
    Bug {
        number: 220357,
        text: "llc 22 drops a soft wait here, although the last trip of the loop leaves an access in flight.",
        sign: Sign::Reported,
    },
    Bug {
        number: 222040,
        text: "llc 22 leaves 19 wait states before the result of this MFMA is read, where gfx950 needs 20.",
        sign: Sign::Left("post-RA-hazard-rec", is_read_one_state_early),
    },
    Bug {
        number: 222216,
        text: "llc 22 makes this 64-bit operation a DPP instruction, which this CPU does not have.",
        sign: Sign::Made("gcn-dpp-combine", is_wide_dpp_without_support),
    },
    Bug {
        number: 223789,
        text: "llc 22 overwrites the SCC that this instruction reads, when it scales the address of the stack object.",
        sign: Sign::Left("prologepilog", |func, inst| !func.st().has_flat_scratch() && lost_scc_to_address(func, inst)),
    },
    Bug {
        number: 224517,
        text: "llc 22 folds a clamped maximum into this instruction, and loses the modifier on one of its sources.",
        sign: Sign::Reported,
    },
];

pub(super) fn numbered(number: u32) -> Option<&'static Bug> {
    BUGS.iter().find(|bug| bug.number == number)
}

impl Bug {
    pub fn url(&self) -> String {
        format!("https://github.com/llvm/llvm-project/issues/{}", self.number)
    }
}

/// The instructions of a function that a faulty pass could still get wrong, with their sources and blocks.
#[derive(Default)]
pub(super) struct Watch(Vec<(&'static Bug, Inst, Sources, Block)>);

impl Watch {
    pub fn new(func: &Function) -> Watch {
        let mut suspects = Vec::new();
        let body: Vec<Inst> = func.whole_body().collect();
        for bug in BUGS {
            if let Sign::Changed(_, is_suspect, _) | Sign::Moved(_, is_suspect) | Sign::Commuted(is_suspect) = bug.sign
            {
                let insts = body.iter().copied().filter(|&inst| is_suspect(func, inst));
                suspects.extend(insts.map(|inst| (bug, inst, sources(&func[inst]), func.block_of(inst))));
            }
        }
        Watch(suspects)
    }

    /// Remarks on the bugs that `pass` has just shown. Its new instructions are numbered from `first_new` on.
    pub fn after(&mut self, pass: &str, func: &Function, first_new: usize, has_changed: bool) {
        for bug in BUGS {
            let (test, first) = match bug.sign {
                Sign::Made(name, test) if name == pass => (test, first_new),
                Sign::Left(name, test) if name == pass => (test, 0),
                _ => continue,
            };
            for inst in func.whole_body().filter(|&inst| inst.as_u32() as usize >= first && test(func, inst)) {
                func.miscompiled(inst, bug.number);
            }
        }
        if !has_changed {
            return;
        }
        for (bug, inst, earlier, block) in std::mem::replace(self, Watch::new(func)).0 {
            let is_wrong = match bug.sign {
                Sign::Changed(name, _, is_wrong) => name == pass && is_wrong(func, inst),
                Sign::Moved(name, _) => name == pass && has_left_lanes_behind(func, inst, block),
                _ => COMMUTING_PASSES.contains(&pass) && are_swapped(earlier, sources(&func[inst])),
            };
            if is_wrong {
                func.miscompiled(inst, bug.number);
            }
        }
    }
}

fn sources(data: &InstData) -> Sources {
    [Name::Src0, Name::Src1].map(|name| data.named(name).unwrap_or(Operand::NONE).part())
}

/// One of the two may have been folded since.
fn are_swapped([first, second]: Sources, [now_first, now_second]: Sources) -> bool {
    let has_moved = |old: RegPart, now: RegPart| old.reg.is_some() && old == now;
    first != second && now_first != now_second && (has_moved(second, now_first) || has_moved(first, now_second))
}

fn after(func: &Function, inst: Inst) -> impl Iterator<Item = &InstData> {
    std::iter::successors(func.next_any(inst), |&inst| func.next_any(inst)).map(|inst| &func[inst])
}

/// Whether it writes L2 back, and a wait for all vector memory follows at once.
fn is_awaited_write_back(func: &Function, inst: Inst) -> bool {
    const VMCNT_BITS: i64 = 0xc00f;
    if func[inst].opcode() != op::BUFFER_WBL2 {
        return false;
    }
    let mut waits =
        after(func, inst).take_while(|data| data.name().starts_with("S_WAITCNT") || data.name().starts_with("DBG_"));
    waits.any(|data| matches!(data.opcode(), op::S_WAITCNT | op::S_WAITCNT_soft) && data.op(0).imm() & VMCNT_BITS == 0)
}

fn reads_other_lanes(func: &Function, inst: Inst) -> bool {
    // Opcodes are numbered by name, so these are all that start with `V_PERMLANE`.
    let opcode = func[inst].opcode();
    (op::V_PERMLANE16_B32_e64..=op::V_PERMLANE_XOR_B32_e64).contains(&opcode)
        && opcode != op::V_PERMLANE_IDX_GEN_B32_e64
}

/// Whether it has left `block`, which ends with a divergent branch.
fn has_left_lanes_behind(func: &Function, inst: Inst, block: Block) -> bool {
    let is_divergent = |branch: Inst| matches!(func[branch].opcode(), op::SI_IF | op::SI_ELSE);
    let is_read = !func[inst].is_erased() && func.has_uses(func[inst].op(0).reg());
    is_read && func.block_of(inst) != block && func.insts(block).any(is_divergent)
}

fn has_two_literals(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    (data.name().starts_with("V_FMAAK_") || data.name().starts_with("V_MADAK_"))
        && data.op(1).is_imm()
        && data.op(1) != data.op(3)
        && !func.is_inline_for(data.opcode(), 1, data.op(1))
}

fn gives_status(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    data.is_image() && (data.named_imm(Name::Tfe) != 0 || data.named_imm(Name::Lwe) != 0)
}

/// Whether it reads SCC, and the last to write that is the arithmetic that was made for its frame index.
fn lost_scc_to_address(func: &Function, inst: Inst) -> bool {
    if !func[inst].uses().any(|used| used.reg() == reg::SCC && used.reads()) {
        return false;
    }
    let earlier = std::iter::successors(func.prev(inst), |&inst| func.prev(inst)).map(|inst| &func[inst]);
    let writer = earlier.take_while(|data| data.origins.contains(&inst)).find(|data| data.modifies_reg(reg::SCC));
    writer.is_some_and(|data| matches!(data.opcode(), op::S_ADD_I32 | op::S_LSHR_B32))
}

/// A buffer store reads more than 64 bits of data late. llc takes an SGPR offset to hide that, which fails from gfx940 on.
fn is_overtaken_store(func: &Function, inst: Inst) -> bool {
    let store = &func[inst];
    if !(store.is_mubuf() || store.is_mtbuf()) || !store.may_store() || !func.st().has(Feature::Gfx940Insts) {
        return false;
    }
    let (Some(data), Some(offset)) = (store.named(Name::Vdata), store.named(Name::Soffset)) else { return false };
    let next = after(func, inst).find(|next| !next.is_meta() && next.opcode() != op::BUNDLE);
    data.is_phys()
        && offset.is_reg()
        && func.bits_of(data.reg()) > 64
        && next.is_some_and(|next| next.is_valu() && next.modifies_reg(data.reg()))
}

/// llc looks back over 19 wait states, and the longest MFMAs of gfx950 need one more.
fn is_read_one_state_early(func: &Function, inst: Inst) -> bool {
    const LOOK_BACK: i64 = 19;
    let mfma = &func[inst];
    let is_xdl = mfma.is_mfma() && mfma.traits().contains(OpTraits::MFMA_XDL);
    if !is_xdl || !func.st().has(Feature::Gfx950Insts) || latency(func, inst) != 16 {
        return false;
    }
    let (result, mut states) = (mfma.op(0).reg(), 0);
    for data in after(func, inst).filter(|data| !data.is_meta() && data.opcode() != op::BUNDLE) {
        if states >= LOOK_BACK || data.modifies_reg(result) {
            return states == LOOK_BACK && !data.is_mfma() && data.reads_reg(result);
        }
        states += if data.opcode() == op::S_NOP { data.op(0).imm() + 1 } else { 1 };
    }
    false
}

fn is_mask_with_live_scc(func: &Function, inst: Inst) -> bool {
    let is_mask = matches!(func[inst].opcode(), op::S_AND_B32 | op::S_AND_B64 | op::S_ANDN2_B32 | op::S_ANDN2_B64);
    if !is_mask || !func[inst].modifies_reg(reg::VCC) {
        return false;
    }
    match after(func, inst).find(|data| data.reads_reg(reg::SCC) || data.modifies_reg(reg::SCC)) {
        Some(data) => data.reads_reg(reg::SCC),
        None => func[func.block_of(inst)].succs().iter().any(|&next| func[next].is_live_in(reg::SCC)),
    }
}

fn crosses_lanes(func: &Function, inst: Inst) -> bool {
    /// `quad_perm:[0,1,2,3]`.
    const OWN_LANE: i64 = 0xe4;
    func[inst].is_dpp() && func[inst].named_imm(Name::DppCtrl) != OWN_LANE
}

/// DPP acts on `src1` of a reversed integer subtraction, and before gfx11 of a reversed shift.
fn moves_other_source(func: &Function, inst: Inst) -> bool {
    let is_any = |stems: [&str; 3]| stems.iter().any(|stem| func[inst].name().starts_with(stem));
    let is_shift = is_any(["V_LSHLREV_", "V_LSHRREV_", "V_ASHRREV_"]);
    crosses_lanes(func, inst)
        && (is_any(["V_SUBREV_U", "V_SUBREV_CO_", "V_SUBBREV_"]) || (is_shift && !func.st().has(Feature::Gfx11Insts)))
}

fn is_wide_dpp_without_support(func: &Function, inst: Inst) -> bool {
    let is_wide = |result: Operand| result.is_reg() && func.bits_of(result.reg()) == 64;
    func[inst].is_dpp() && !func.st().has(Feature::Dpp64bit) && func[inst].named(Name::Vdst).is_some_and(is_wide)
}

/// A load that is aligned to its size cannot fault half done.
fn may_overwrite_its_address(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    let ([mem], true) = (&data.mems[..], data.is_smem() && func.st().xnack().may_be_on()) else { return false };
    !data.op(0).is_early_clobber() && mem.align() * 8 < u64::from(func.bits_of(data.op(0).reg()))
}
