//! Moves the separate address registers of an image instruction next to each other, so that it can be encoded shorter.
//!
//! ```text
//! IMAGE_SAMPLE_nsa $vgpr7, $vgpr2, $vgpr5   =>   IMAGE_SAMPLE_nsa $vgpr0, $vgpr1, $vgpr2
//! ```

use amdgpu_facts::image::{Encoding, Image};
use codegen::liveness::{
    Assignment, Interference, LIVE_INTERVALS, LIVE_REG_MATRIX, LiveIntervals, RegMatrix, VIRT_REG_MAP,
};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-nsa-reassign",
    title: "GCN NSA Reassign",
    sentence: "Gives the address of an image instruction consecutive registers where it can, for a shorter encoding.",
    group: Group::RegAlloc,
    requires: &[&LIVE_INTERVALS, &VIRT_REG_MAP, &LIVE_REG_MATRIX],
    keeps: Keeps::All,
    run: |func, cx| {
        if func.st().has(Feature::NsaEncoding) && func.st().has_consecutive_image_addresses() {
            Allocation::with(func, cx, Allocation::line_up_addresses)?;
        }
        Ok(())
    },
    ..Pass::BASE
};

/// A finished allocation that may still be revised.
pub(super) struct Allocation<'a> {
    pub func: &'a mut Function,
    pub live: LiveIntervals,
    pub assignment: Assignment,
    pub matrix: RegMatrix,
}

impl<'a> Allocation<'a> {
    pub fn with(func: &'a mut Function, cx: &mut Context, revise: impl FnOnce(&mut Self)) -> Result<()> {
        let mut allocation = Allocation { func, live: cx.take()?, assignment: cx.take()?, matrix: cx.take()? };
        revise(&mut allocation);
        cx.put(allocation.live);
        cx.put(allocation.assignment);
        cx.put(allocation.matrix);
        Ok(())
    }

    pub fn is_free(&mut self, reg: Reg, phys: Reg) -> bool {
        self.matrix.check(self.func, &mut self.live, reg, phys) == Interference::Free
    }

    /// `None` leaves `reg` without a register.
    pub fn place(&mut self, reg: Reg, phys: Option<Reg>) {
        self.matrix.unassign(self.func, &mut self.assignment, reg);
        if let Some(phys) = phys {
            self.matrix.assign(self.func, &mut self.assignment, &self.live[reg], phys);
        }
    }

    /// Takes away the registers of `regs`, and gives them back unless `attempt` succeeds.
    pub fn try_moving(&mut self, regs: &[Reg], attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        let old: Vec<Option<Reg>> = regs.iter().map(|&reg| self.assignment.phys(reg)).collect();
        regs.iter().for_each(|&reg| self.place(reg, None));
        let has_worked = attempt(self);
        if !has_worked {
            regs.iter().for_each(|&reg| self.place(reg, None));
            regs.iter().zip(old).for_each(|(&reg, phys)| self.place(reg, phys));
        }
        has_worked
    }

    fn line_up_addresses(&mut self) {
        let all: Vec<(Inst, Vec<Reg>)> =
            self.func.body().filter_map(|inst| Some((inst, self.movable_address(inst)?))).collect();
        let mut is_settled: Vec<bool> = all.iter().map(|(_, regs)| self.is_in_line(regs)).collect();
        for (index, (inst, regs)) in all.iter().enumerate() {
            let has_repeats = (1..regs.len()).any(|at| regs[..at].contains(&regs[at]));
            if is_settled[index] || self.is_in_line(regs) {
                is_settled[index] = true;
            } else if !has_repeats {
                is_settled[index] = self.try_moving(regs, |this| {
                    this.place_in_line(regs)
                        && all.iter().zip(&is_settled).all(|((_, others), &was)| !was || this.is_in_line(others))
                });
                if is_settled[index] {
                    self.func.did(&[*inst], || "its address now lies in consecutive registers".into());
                }
            }
        }
    }

    /// The address registers, unless one of them has a reason to be where it is.
    fn movable_address(&self, inst: Inst) -> Option<Vec<Reg>> {
        let (func, data) = (&*self.func, &self.func[inst]);
        let image =
            Image::of(data.opcode()).filter(|it| matches!(it.encoding, Encoding::Gfx10Nsa | Encoding::Gfx11Nsa))?;
        let operands =
            data.operands().get(data.index_of(Name::Vaddr0)?..)?.iter().take(image.address_operands as usize);
        let movable = |operand: &Operand| {
            let reg = Some(operand.reg()).filter(|reg| reg.is_virt() && operand.sub().is_none())?;
            let phys = self.assignment.phys(reg)?;
            let copies = |inst: Inst, side| func[inst].is_copy() && func[inst].op(side).reg() == phys;
            let is_fixed = facts().class_bits(func.class(reg)) != 32
                || self.assignment.split_from(reg).is_some()
                || func.only_definer(reg).is_some_and(|def| copies(def, 1))
                || func.uses(reg).any(|at| func[at].is_implicit() || copies(at.inst, 0));
            (!is_fixed).then_some(reg)
        };
        operands.map(movable).collect()
    }

    fn is_in_line(&self, regs: &[Reg]) -> bool {
        regs.windows(2)
            .all(|pair| self.assignment.phys(pair[0]).map(|it| it.offset(1)) == self.assignment.phys(pair[1]))
    }

    /// Takes the lowest free run that costs neither occupancy nor a save.
    fn place_in_line(&mut self, regs: &[Reg]) -> bool {
        let (info, saved) = (self.func.info(), self.func.callee_saved_regs());
        let limit = info
            .max_vgprs_and_agprs()
            .0
            .min(self.func.st().max_vgprs_for_waves(info.occupancy, info.dynamic_vgpr_block));
        let run = |first: i32| regs.iter().copied().zip((first..).map(|number| reg::VGPR0.offset(number)));
        let first = (0..=limit as i32 - regs.len() as i32).find(|&first| {
            run(first).all(|(reg, phys)| {
                self.func.is_allocatable(phys)
                    && (!saved.contains(&phys) || self.matrix.is_used(self.func, phys))
                    && self.is_free(reg, phys)
            })
        });
        first.into_iter().flat_map(run).for_each(|(reg, phys)| self.place(reg, Some(phys)));
        first.is_some()
    }
}
