//! Watches for the patterns that llc 22 miscompiles. mirscope gives llc's result all the same, with a warning.

use amdgpu::prelude::{Function, Inst, InstData, Name, NamedOperands, RegPart, op, reg};

pub(super) struct Bug {
    /// The issue or pull request in llvm/llvm-project.
    number: u32,
    pub text: &'static str,
}

impl Bug {
    pub fn url(&self) -> String {
        format!("https://github.com/llvm/llvm-project/issues/{}", self.number)
    }
}

static PACKED_MOVE: Bug = Bug {
    number: 217719,
    text: "llc 22 commutes V_PK_MOV_B32 as if its sources could swap, which swaps the halves of the result.",
};
static LIVE_SCC: Bug = Bug { number: 215745, text: "llc 22 drops this definition of SCC, which is read later." };
static WRITE_BACK: Bug =
    Bug { number: 178316, text: "llc 22 drops the wait after this L2 write-back, so later stores can overtake it." };
static COPY_OF_CONSTANT: Bug =
    Bug { number: 212440, text: "llc 22 folds this address into a COPY of an immediate, which is invalid MIR." };

/// The instructions of a function that a faulty pass could still get wrong.
#[derive(Default)]
pub(super) struct Watch {
    packed_moves: Vec<(Inst, [RegPart; 2])>,
    awaited_write_backs: Vec<Inst>,
    live_scc_masks: Vec<Inst>,
}

impl Watch {
    pub fn new(func: &Function) -> Watch {
        let mut watch = Watch::default();
        for inst in func.whole_body() {
            match func[inst].opcode() {
                op::V_PK_MOV_B32 => watch.packed_moves.push((inst, sources(&func[inst]))),
                op::BUFFER_WBL2 if is_awaited(func, inst) => watch.awaited_write_backs.push(inst),
                op::S_AND_B32 | op::S_AND_B64 | op::S_ANDN2_B32 | op::S_ANDN2_B64
                    if func[inst].modifies_reg(reg::VCC) && is_scc_read_after(func, inst) =>
                {
                    watch.live_scc_masks.push(inst);
                }
                _ => {}
            }
        }
        watch
    }

    /// The bugs that `pass` has just shown. Call it whenever the function has changed.
    pub fn after(&mut self, pass: &str, func: &Function) -> Vec<(&'static Bug, Inst)> {
        let earlier = std::mem::replace(self, Watch::new(func));
        let found = |bug: &'static Bug, insts: Vec<Inst>| insts.into_iter().map(|inst| (bug, inst)).collect();
        let those =
            |insts: Vec<Inst>, test: &dyn Fn(Inst) -> bool| insts.into_iter().filter(|&inst| test(inst)).collect();
        match pass {
            "machine-cse" => {
                let swapped = earlier.packed_moves.iter().filter(|(inst, [first, second])| {
                    let [now_first, now_second] = sources(&func[*inst]);
                    first != second && now_first != now_second && (now_first == *second || now_second == *first)
                });
                found(&PACKED_MOVE, swapped.map(|packed| packed.0).collect())
            }
            "si-insert-waitcnts" => {
                found(&WRITE_BACK, those(earlier.awaited_write_backs, &|inst| !is_awaited(func, inst)))
            }
            "si-pre-emit-peephole" => {
                let is_lost = |inst: Inst| func[inst].is_erased() || !func[inst].defines_reg(reg::SCC);
                found(&LIVE_SCC, those(earlier.live_scc_masks, &is_lost))
            }
            "prologepilog" => {
                let is_invalid = |inst: Inst| func[inst].opcode() == op::COPY && func[inst].op(1).is_imm();
                found(&COPY_OF_CONSTANT, func.whole_body().filter(|&inst| is_invalid(inst)).collect())
            }
            _ => Vec::new(),
        }
    }
}

fn sources(data: &InstData) -> [RegPart; 2] {
    [Name::Src0, Name::Src1].map(|name| data.named(name).unwrap_or(mir::Operand::NONE).part())
}

/// Whether a wait for all vector memory follows at once.
fn is_awaited(func: &Function, write_back: Inst) -> bool {
    const VMCNT_BITS: i64 = 0xc00f;
    let following =
        std::iter::successors(func.next_any(write_back), |&inst| func.next_any(inst)).map(|inst| &func[inst]);
    let mut waits =
        following.take_while(|data| data.name().starts_with("S_WAITCNT") || data.name().starts_with("DBG_"));
    waits.any(|data| matches!(data.opcode(), op::S_WAITCNT | op::S_WAITCNT_soft) && data.op(0).imm() & VMCNT_BITS == 0)
}

fn is_scc_read_after(func: &Function, inst: Inst) -> bool {
    let mut later = std::iter::successors(func.next_any(inst), |&inst| func.next_any(inst)).map(|inst| &func[inst]);
    match later.find(|data| data.reads_reg(reg::SCC) || data.modifies_reg(reg::SCC)) {
        Some(data) => data.reads_reg(reg::SCC),
        None => func[func.block_of(inst)].succs().iter().any(|&next| func[next].is_live_in(reg::SCC)),
    }
}
