//! Gives each generic register a bank: SGPRs if it is uniform, else a lane mask for a condition and VGPRs for the rest.
//!
//! ```text
//! %0:_(s32) = COPY $sgpr0          %0:sgpr(s32) = COPY $sgpr0
//! %1:_(s32) = COPY $vgpr0     =>   %1:vgpr(s32) = COPY $vgpr0
//! %2:_(s32) = G_ADD %0, %1         %2:vgpr(s32) = G_ADD %0, %1
//! ```

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-regbankselect",
    is_legacy_only: true,
    title: "AMDGPU Register Bank Select",
    sentence: "Puts values that all lanes share in SGPRs, and the others in VGPRs or lane masks.",
    group: Group::Selection,
    needs: Properties::SSA,
    sets: Properties::BANKS_SELECTED,
    run: linked(run),
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check(func, cx)?;
    let chooser = Chooser { uniformity: Uniformity::new(func, &Lanes), masks: wave_masks(func) };
    let mut b = Builder::new(func);
    for block in b.block_list() {
        let mut next = b.first_inst(block);
        while let Some(inst) = next {
            b.origin = Some(inst);
            if b[inst].is_copy() && b.reg(inst, 0).is_virt() && b[b.reg(inst, 0)].class.is_none() {
                chooser.give_banks(&mut b, inst);
            } else if b[inst].is_generic() {
                chooser.give_banks(&mut b, inst);
                chooser.copy_selected_inputs(&mut b, inst);
            }
            next = b.next(inst);
        }
    }
    Ok(())
}

/// The integers that hold a bit for each lane, for the sake of control flow. They come in order.
pub(crate) fn wave_masks(func: &Function) -> Vec<Reg> {
    let mut masks = Vec::new();
    for inst in func.body() {
        if func.intrinsic(inst) == Some(intrinsic::IF_BREAK) {
            masks.extend(func.results(inst).into_iter().chain(func.inputs(inst).pop()));
        } else if [op::SI_IF, op::SI_ELSE].contains(&func[inst].opcode()) {
            masks.push(func.reg(inst, 0));
        }
    }
    masks.arrange();
    masks
}

struct Chooser {
    uniformity: Uniformity,
    /// In order.
    masks: Vec<Reg>,
}

impl Chooser {
    /// With the reason.
    fn choose(&self, func: &Function, reg: Reg) -> (RegBank, &'static str) {
        let by_lane = if func.type_of(reg) == Some(Llt::S1) { VCC } else { VGPR };
        let reads_exec =
            |copy: Inst| matches!(func[copy].implicit(), [only] if only.as_reg() == Some(func.wave().exec));
        if func.made_by(reg, op::COPY).is_some_and(reads_exec) {
            (by_lane, "each lane keeps the value of the round in which it left the loop")
        } else if self.uniformity.is_uniform(reg) {
            (SGPR, "it is the same in all lanes")
        } else if self.masks.binary_search(&reg).is_ok() {
            (SGPR, "it is a mask of lanes")
        } else {
            (by_lane, "it may differ between lanes")
        }
    }

    fn give_banks(&self, b: &mut Builder, inst: Inst) {
        for (index, reg) in b.results(inst).into_iter().enumerate().filter(|(_, reg)| reg.is_virt()) {
            let (bank, reason) = self.choose(b, reg);
            b.did(&[inst], || format!("{} is in the bank {}: {reason}", b.show_reg(reg), b.facts.bank_name(bank)));
            if b[reg].class.is_none() {
                b[reg].bank = Some(bank);
                continue;
            }
            // Selected instructions need the class, so they get a copy.
            let ty = b.ty(reg);
            let banked = b.register((bank, ty));
            b.set_reg(inst.op(index), banked);
            b.go_past(inst);
            b.copy(reg, banked);
            for at in b.uses(reg).filter(|at| b[at.inst].is_generic()).collect::<Vec<_>>() {
                b.set_reg(at, banked);
            }
        }
    }

    /// A value from a selected instruction has a class, and gets its bank from a copy.
    fn copy_selected_inputs(&self, b: &mut Builder, inst: Inst) {
        for index in b[inst].num_explicit_defs()..b[inst].num_operands() {
            let Some(reg) = b[inst].op(index).as_reg().filter(|&reg| reg.is_virt() && b[reg].class.is_some()) else {
                continue;
            };
            let Some(def) = b.def_of(reg).filter(|&def| !b[def].is_generic()) else { continue };
            let kind = (self.choose(b, reg).0, b.ty(reg));
            let banked = b.register(kind);
            b.set_reg(inst.op(index), banked);
            if b[inst].is_phi() {
                b.go_past(def)
            } else {
                b.go_to(inst)
            }
            b.copy(banked, reg);
        }
    }
}
