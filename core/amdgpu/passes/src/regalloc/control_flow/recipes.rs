//! What each pseudo becomes.
//!
//! | Pseudo | At the top | In its place | Before the final jump |
//! | --- | --- | --- | --- |
//! | `r = SI_IF c` | | `old = exec; on = old & c; r = on ^ old; exec = on` | skip if no lane is on |
//! | `r = SI_ELSE m` | `old = exec; exec \|= m` | `r = exec & old; exec ^= r` | skip if no lane is on |
//! | `r = SI_IF_BREAK c, m` | | `r = exec & c \| m` | |
//! | `SI_LOOP m` | | `exec &= ~m` | repeat if a lane is on |
//! | `SI_END_CF m` | `exec \|= m` | | |

use mir::ir::CallingConv;
use rustc_hash::FxHashSet;

use crate::prelude::*;

pub enum Place {
    Top,
    Here,
    /// Other terminators may stand between the pseudo and the block's final jump.
    BeforeJump,
    /// Here, with all that follows moved to a new block.
    NewEnd,
}

/// How a step gets its slot index.
#[derive(Clone, Copy, PartialEq)]
pub enum Slotting {
    New,
    /// It takes the pseudo's.
    Inherited,
    /// It counts as the pseudo, moved to where it stands.
    Moved,
}

pub struct Step {
    pub new: NewInst,
    pub place: Place,
    pub slotting: Slotting,
    pub is_scc_dead: bool,
    /// A register of the recipe's own whose last use this is.
    pub uses_up: Option<Reg>,
    pub remark: Option<&'static str>,
}

fn step(new: NewInst) -> Step {
    Step { new, place: Place::Here, slotting: Slotting::New, is_scc_dead: false, uses_up: None, remark: None }
}

fn heir(new: NewInst) -> Step {
    Step { slotting: Slotting::Inherited, ..step(new) }
}

fn branch(opcode: Opcode, target: Operand) -> Step {
    Step { place: Place::BeforeJump, ..step(build(opcode).op(target)) }
}

impl Step {
    fn saying(self, remark: &'static str) -> Step {
        Step { remark: Some(remark), ..self }
    }
}

#[derive(Default)]
pub struct Recipe {
    pub steps: Vec<Step>,
    /// The registers whose intervals must be computed again.
    pub stale: Vec<Reg>,
    /// The register that gets all of EXEC as it was before a branch.
    pub whole_mask: Option<Reg>,
}

impl Recipe {
    /// Makes the registers that the steps need, and changes nothing else.
    pub fn of(func: &mut Function, pseudo: Inst, kills: &Kills) -> Recipe {
        let (wave, mut recipe) = (func.wave(), Recipe::default());
        let (exec, opcode) = (wave.exec, func[pseudo].opcode());
        let [first, second, third] = [0, 1, 2].map(|index| func[pseudo].op(index));
        if matches!(opcode, op::SI_IF | op::SI_ELSE | op::SI_LOOP) {
            recipe.stale.extend(func[pseudo].explicit().iter().map(|operand| operand.reg()));
        }
        let mut new_mask = |func: &mut Function| {
            let reg = func.new_reg(wave.bool_class);
            recipe.stale.push(reg);
            reg
        };
        recipe.steps = match opcode {
            op::SI_IF => {
                let (result, is_scc_dead) = (first.reg(), func[pseudo].op(4).is_dead());
                let keeps_all = kills.may_restore_all(func, pseudo);
                let old = if keeps_all { result } else { new_mask(func) };
                let on = new_mask(func);
                recipe.whole_mask = Some(old);
                // The implicit def keeps vector code from being scheduled between the copy and the write of EXEC.
                let save = step(build(op::COPY).def(old).reg(exec).implicit_def(exec));
                let narrow = Step { is_scc_dead: true, ..heir(build(wave.and).def(on).reg(old).op(second)) };
                let skipping = Step { is_scc_dead, ..step(build(wave.xor).def(result).reg(on).reg(old)) };
                let enter = Step { uses_up: Some(on), ..step(build(wave.mov_term).def(exec).killed(on)) };
                let skip = branch(op::S_CBRANCH_EXECZ, third);
                if keeps_all {
                    let remark = "enters the branch with the lanes of its condition, and keeps the whole old mask";
                    vec![save, narrow, enter.saying(remark), skip]
                } else {
                    let remark = "enters the branch with the lanes of its condition, and keeps the lanes that skip it";
                    vec![save, narrow, skipping, enter.saying(remark), skip]
                }
            }
            op::SI_ELSE => {
                let (result, old) = (first.reg(), new_mask(func));
                vec![
                    Step { place: Place::Top, ..step(build(wave.or_save_exec).def(old).op(second)) },
                    step(build(wave.and).def(result).reg(exec).reg(old)),
                    step(build(wave.xor_term).def(exec).reg(exec).reg(result))
                        .saying("switches to the lanes that skipped the first branch"),
                    branch(op::S_CBRANCH_EXECZ, third),
                ]
            }
            op::SI_IF_BREAK => {
                let gather = |leaving: Operand| {
                    heir(build(wave.or).def(first.reg()).op(leaving).op(third))
                        .saying("adds the lanes that leave the loop to those that have left")
                };
                // A vector compare in this block has written zeros for the inactive lanes already.
                let def = func.only_definer(second.reg());
                if def.is_some_and(|def| func.block_of(def) == func.block_of(pseudo) && func[def].is_valu()) {
                    vec![gather(second)]
                } else {
                    let masked = new_mask(func);
                    recipe.stale.push(second.reg());
                    vec![step(build(wave.and).def(masked).reg(exec).op(second)), gather(masked.into())]
                }
            }
            op::SI_LOOP => vec![
                heir(build(wave.and_n2_term).def(exec).reg(exec).op(first))
                    .saying("turns off the lanes that have left, and repeats while any remain"),
                branch(op::S_CBRANCH_EXECNZ, second),
            ],
            _ => {
                // Spill code must not get above the restore. So if it cannot open its block, it ends it.
                let is_local = func.insts_before(pseudo).any(|earlier| func[earlier].modifies_reg(first.reg()));
                let (or, place) = if is_local { (wave.or_term, Place::NewEnd) } else { (wave.or, Place::Top) };
                let restore = step(build(or).def(exec).reg(exec).op(first)).saying("turns the waiting lanes on again");
                vec![Step { place, slotting: Slotting::Moved, ..restore }]
            }
        };
        recipe
    }
}

/// The blocks in which lanes may be turned off for good.
pub struct Kills(FxHashSet<Block>);

impl Kills {
    pub fn new(func: &Function) -> Kills {
        let is_kill = |inst: Inst| match func[inst].opcode() {
            op::SI_KILL_I1_TERMINATOR | op::SI_KILL_F32_COND_IMM_TERMINATOR => true,
            op::SI_DEMOTE_I1 => func.info().convention == CallingConv::AMDGPU_PS,
            _ => false,
        };
        Kills(func.blocks().filter(|&block| func.insts(block).any(is_kill)).collect())
    }

    /// With no `else`, restoring all of the old mask does as well as restoring the skipped lanes, unless some die.
    fn may_restore_all(&self, func: &Function, start: Inst) -> bool {
        let user = func.only_user(func[start].op(0).reg());
        let Some(end) = user.filter(|&user| func[user].opcode() == op::SI_END_CF) else { return false };
        if self.0.is_empty() {
            return true;
        }
        let (mut pending, mut seen) = (vec![func.block_of(start)], FxHashSet::from_iter([func.block_of(end)]));
        while let Some(block) = pending.pop() {
            for &inner in func[block].succs().iter().filter(|&&succ| seen.insert(succ)) {
                if self.0.contains(&inner) {
                    return false;
                }
                pending.push(inner);
            }
        }
        true
    }
}
