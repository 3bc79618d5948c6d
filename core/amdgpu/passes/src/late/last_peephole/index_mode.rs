//! Leaves VGPR indexing on between two uses of the same index.

use mir::Sameness;

use crate::prelude::*;

/// The most instructions from one switch to the next.
const REACH: usize = 20;

pub fn drop_repeats(func: &mut Function, block: Block) {
    let is_switch = |&(_, inst): &(usize, Inst)| func[inst].opcode() == op::S_SET_GPR_IDX_ON;
    let switches: Vec<(usize, Inst)> = func.all_insts(block).enumerate().filter(is_switch).collect();
    let mut in_force: Option<(usize, Inst)> = None;
    for (place, inst) in switches {
        let earlier = in_force.filter(|&(last_place, _)| place - last_place <= REACH).map(|(_, earlier)| earlier);
        match earlier.and_then(|earlier| Some((earlier, offs_between(func, earlier, inst)?))) {
            Some((earlier, offs)) => {
                func.removed(&[inst, earlier], || {
                    "Removed this switch: the same indexing mode can simply stay on.".into()
                });
                offs.into_iter().chain([inst]).for_each(|needless| func.remove(needless));
                in_force = Some((place, earlier));
            }
            None => in_force = Some((place, inst)),
        }
    }
}

/// The instructions that turn indexing off between two equal switches, if nothing there needs it off or changes it.
fn offs_between(func: &Function, first: Inst, second: Inst) -> Option<Vec<Inst>> {
    if !func.same_insts(first, second, Sameness::Operands) {
        return None;
    }
    let (index, mut offs) = (func[second].named_reg(Name::Src0), Vec::new());
    for inst in func.all_insts_between(func.just_after(first), second) {
        let data = &func[inst];
        let is_indexed =
            offs.is_empty() && matches!(data.opcode(), op::V_MOV_B32_indirect_write | op::V_MOV_B32_indirect_read);
        match data.opcode() {
            _ if data.is_bundle() || data.is_debug() => {}
            op::S_SET_GPR_IDX_OFF => offs.push(inst),
            op::S_SET_GPR_IDX_MODE => return None,
            _ if data.modifies_reg(reg::M0) || (index.is_some() && data.modifies_reg(index)) => return None,
            _ if !is_indexed && data.operands().iter().any(|it| func.is_vector(it.reg())) => return None,
            _ => {}
        }
    }
    Some(offs)
}
