//! Reading and writing the branches at the end of a block.
//!
//! A condition is the branch's opcode as an immediate, then the register that it tests.

use mir::target::{Branches, Exit};

use crate::prelude::*;

const OPPOSITES: [[Opcode; 2]; 3] = [
    [op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1],
    [op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ],
    [op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ],
];

fn opposite(opcode: Opcode) -> Option<Opcode> {
    OPPOSITES.iter().find(|pair| pair.contains(&opcode)).map(|pair| pair[usize::from(pair[0] == opcode)])
}

fn branch_opcode(exit: &Exit) -> Option<Opcode> {
    exit.condition.first().map(|kind| Opcode(kind.imm() as u16))
}

impl Branches for Gcn {
    fn analyze_exit(&self, func: &Function, block: Block) -> Option<Exit> {
        use op::*;
        let is_structured =
            |opcode| matches!(opcode, SI_IF | SI_ELSE | SI_KILL_I1_TERMINATOR | SI_KILL_F32_COND_IMM_TERMINATOR);
        // Writes of EXEC that are terminators only to stay at the end of the block do not count.
        let terminators = func.terminators(block).map(|inst| &func[inst]);
        let mut branches =
            terminators.skip_while(|data| !data.is_branch() && !data.is_return() && !is_structured(data.opcode()));
        let jump_target = |data: &InstData| data.op(0).as_block().filter(|_| data.opcode() == S_BRANCH);
        let Some(first) = branches.next() else { return Some(Exit::default()) };
        if opposite(first.opcode()).is_none() {
            return jump_target(first).map(Exit::jump);
        }
        let otherwise = match branches.next() {
            Some(second) => Some(jump_target(second)?),
            None => None,
        };
        let condition = smallvec::smallvec![Operand::Imm(first.opcode().0.into()), first.op(1)];
        Some(Exit { taken: Some(first.op(0).as_block()?), otherwise, condition })
    }

    fn remove_branches(&self, func: &mut Function, block: Block) -> usize {
        let branches: Vec<Inst> =
            func.terminators(block).filter(|&inst| func[inst].is_branch() || func[inst].is_return()).collect();
        branches.iter().for_each(|&branch| func.erase(branch));
        branches.len()
    }

    fn insert_branches(&self, func: &mut Function, block: Block, exit: &Exit, loc: DebugLoc) -> usize {
        let first = exit.taken.map(|to| (branch_opcode(exit).unwrap_or(op::S_BRANCH), to));
        let branches = first.into_iter().chain(exit.otherwise.map(|to| (op::S_BRANCH, to)));
        for (opcode, to) in branches.clone() {
            let branch = func.emit(func.end(block), build(opcode).block(to).loc(loc));
            if let Some(tested) = exit.condition.get(1).filter(|_| opcode != op::S_BRANCH) {
                func.set_undef(branch.op(1), tested.is_undef());
                func.set_kill(branch.op(1), tested.is_kill());
                func.fit_vcc_to_wave(branch);
            }
        }
        branches.count()
    }

    fn reverse_condition(&self, exit: &mut Exit) -> bool {
        branch_opcode(exit).and_then(opposite).map(|opcode| exit.condition[0] = Operand::Imm(opcode.0.into())).is_some()
    }
}
