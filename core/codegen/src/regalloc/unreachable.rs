//! `unreachable-mbb-elimination`: erases the blocks that the entry cannot reach, and the PHIs left with one input.
//!
//! ```text
//! bb.1:  (no predecessor)             =>   (gone)
//! bb.2:  %2 = PHI %0, %bb.0, %1, %bb.1     bb.1:
//!        S_NOP 0, implicit %2                     S_NOP 0, implicit %0
//! ```

use cranelift_entity::EntitySet;
use mir::{Block, Function, Inst, Result, build, op};

use crate::analysis::Loops;
use crate::liveness::MACHINE_LOOPS;
use crate::{Context, Group, Keeps, Pass};

pub static UNREACHABLE_MBB_ELIMINATION: Pass = Pass {
    name: "unreachable-mbb-elimination",
    title: "Remove unreachable machine basic blocks",
    sentence: "Erases the blocks that no path from the entry reaches.",
    group: Group::RegAlloc,
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let mut reachable = EntitySet::new();
    reachable.extend(func.pre_order());
    let unreachable: Vec<Block> = func.blocks().filter(|&block| !reachable.contains(block)).collect();
    for &block in &unreachable {
        while let Some(&succ) = func[block].succs().first() {
            func.remove_edge(block, succ);
        }
    }
    for block in unreachable {
        let number = func[block].number();
        func.did(func.first_inst(block).as_slice(), || {
            format!("erased bb.{number}: no path from the entry reaches it")
        });
        cx.get_mut::<Loops>().into_iter().for_each(|loops| loops.remove_block(block));
        func.erase_block(block);
    }
    for phi in func.blocks().flat_map(|block| func.phis(block)).collect::<Vec<_>>() {
        simplify_phi(func, phi);
    }
    func.renumber_blocks();
    Ok(())
}

fn simplify_phi(func: &mut Function, phi: Inst) {
    let block = func.block_of(phi);
    let stale = func[phi].phi_inputs().rev().filter(|(_, _, source)| !func[block].preds().contains(source));
    for index in stale.map(|input| input.0).collect::<Vec<_>>() {
        func.remove_operand(phi.op(index + 1));
        func.remove_operand(phi.op(index));
    }
    let (result, input) = (func[phi].op(0).reg(), func[phi].op(1));
    if func[phi].num_operands() != 3 || result == input.reg() {
        return;
    }
    if input.sub().is_none() && func.constrain(input.reg(), func.class(result)).is_some() && !input.is_undef() {
        func.replace_reg(result, input.reg());
    } else {
        func.emit(func.after_phis(block), build(op::COPY).def(result).op(input).derived_from(phi));
    }
    func.did(&[phi], || "replaced by its only input".into());
    func.erase(phi);
}
