//! An instruction has eight bits for a VGPR, and gfx1250 has 1024 of them. The two bits that are missing come from a
//! mode, which holds a page of 256 VGPRs for each of three sources and for the result.
//!
//! ```text
//!                                       S_SET_VGPR_MSB 65
//! $vgpr256 = V_MOV_B32 $vgpr257    =>   $vgpr256 = V_MOV_B32 $vgpr257
//!                                       S_SET_VGPR_MSB 16640
//! ```

mod demands;
mod places;
mod runs;

pub(super) use self::demands::page_of;
use self::demands::{Demand, PAGES_IN_MODE, Pages};
use self::places::Places;
use self::runs::{Opener, Run};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-vgpr-encoding",
    title: "AMDGPU Lower VGPR Encoding",
    sentence: "Selects the page of VGPRs above v255, on CPUs that have them.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !func.st().has(Feature::Has1024AddressableVgprs) {
        return Ok(());
    }
    for block in func.block_list() {
        let code = func.all_insts(block).filter(|&inst| !func[inst].is_meta());
        let mut demands: Vec<_> = code.map(|inst| (Some(inst), demands::of(func, &func[inst]))).collect();
        demands.push((None, Demand::Lowest));
        // Nothing has relied on the pages yet as a function starts.
        let at_first = if block == func.entry() { Pages::default() } else { Pages::LOWEST };
        let mut runs = runs::cut(demands.iter().map(|&(_, demand)| demand), at_first).into_iter().peekable();
        let mut places = Places::default();
        for (place, (inst, demand)) in demands.into_iter().enumerate() {
            if let Some(run) = runs.next_if(|run| run.start == place) {
                open(func, run, inst.map_or(func.end(block), |inst| func.before(inst)), &mut places);
            }
            if let Some(inst) = inst {
                places.pass(func, inst, matches!(demand, Demand::Operands(_)));
            }
        }
    }
    Ok(())
}

/// Sets the pages for a run that starts at `at`.
fn open(func: &mut Function, Run { opener, pages, .. }: Run, at: Pos, places: &mut Places) {
    match (opener, at.inst) {
        (Opener::Switch { previous, first }, user) => {
            let (at, operand) = (places.make_room(func, at), u16::from_le_bytes([pages.encode(), previous.encode()]));
            let switch = func.emit(at, build(op::S_SET_VGPR_MSB).imm(operand.into()));
            func.did(&[switch], || match user {
                Some(user) if first.encode() != 0 => format!("Lets {} reach VGPRs above v255.", func[user].name()),
                _ => "Goes back to the first 256 VGPRs.".to_owned(),
            });
        }
        (Opener::Write, Some(write)) => {
            if let Some(constant) = func.named(write, Name::Imm) {
                let rest = func[constant].imm() & !i64::from(PAGES_IN_MODE.mask());
                func.set_imm(constant, rest | pages.in_mode_register());
            }
        }
        (Opener::Repair, Some(write)) => {
            let repair = build(op::S_SET_VGPR_MSB).imm(pages.encode().into()).derived_from(write);
            let switch = func.emit(func.just_after(write), repair);
            func.did(&[switch, write], || "Restores the pages of VGPRs, which the write to the mode changed.".into());
        }
        (Opener::Write | Opener::Repair, None) => unreachable!("the end of a block writes nothing"),
    }
}
