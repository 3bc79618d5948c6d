//! The prologue and epilogues of a function that has a caller: the frame and stack pointers, and the VGPRs whose
//! inactive lanes it changes.
//!
//! ```text
//! $sgpr0 = COPY $sgpr33                 …     $sgpr32 = COPY $sgpr33
//! $sgpr33 = COPY $sgpr32                      $sgpr33 = COPY $sgpr0
//! $sgpr32 = S_ADD_I32 $sgpr32, 16             SI_RETURN
//! ```

use amdgpu_facts::op::*;
use codegen::analysis::LiveUnits;

use super::access::{Temps, Transfer, first_free};
use super::shape::{needs_stack_pointer, realigns_stack, scale, whole_wave_setup};
use super::site::{Site, add_live_in_everywhere, dwords};
use crate::prelude::*;
use amdgpu::info::SgprSave;

type Slots = Vec<(Reg, FrameIndex)>;

/// One end of the function, while its code is written.
struct Edge<'f> {
    func: &'f mut Function,
    site: Site,
    is_prologue: bool,
    live: LiveUnits,
    /// What the save slots are addressed from.
    base: Reg,
}

pub fn prologue(func: &mut Function, block: Block) -> Result<()> {
    let (site, live) = (Site::at(func.start(block), None), LiveUnits::at_start(func, block));
    let (stack_pointer, frame_pointer, scale) = (func.info().stack_pointer, func.info().frame_pointer, scale(func));
    let setup = |opcode: Opcode, result: Reg| build(opcode).def(result).flags(InstFlags::FRAME_SETUP);
    if func.info().is_chain() && needs_stack_pointer(func) {
        site.put(func, S_MOV_B32, stack_pointer, ops![(func.frame.stack_size as i64).wrapping_mul(scale.into())]);
    }
    let has_frame_pointer = func.has_frame_pointer() || realigns_stack(func);
    let mut edge = Edge::new(func, site, live, true, has_frame_pointer);
    let mut size = edge.func.frame.stack_size as u32;
    let mut old_frame_pointer = None;
    if has_frame_pointer {
        // The caller's frame pointer is put aside first, since its slot is addressed from the new one.
        let (holder, is_final) = edge.frame_pointer_holder()?;
        site.add(
            edge.func,
            build(COPY).def(holder).reg(frame_pointer).when(is_final, |copy| copy.flags(InstFlags::FRAME_SETUP)),
        );
        old_frame_pointer = (!is_final).then_some(holder);
        if realigns_stack(edge.func) {
            let align = edge.func.frame.max_align as u32;
            size = size.wrapping_add(align);
            site.add(
                edge.func,
                setup(S_ADD_I32, frame_pointer).reg(stack_pointer).op(align.wrapping_sub(1).wrapping_mul(scale)),
            );
            let mask = align.wrapping_neg().wrapping_mul(scale);
            site.add_ignoring_scc(edge.func, setup(S_AND_B32, frame_pointer).killed(frame_pointer).op(mask));
            edge.func.info_mut().is_stack_realigned = true;
        } else {
            site.add(edge.func, setup(COPY, frame_pointer).reg(stack_pointer));
        }
    }
    edge.move_wwm_regs()?;
    edge.move_sgprs(old_frame_pointer)?;

    let saves = &func.info().spills.prologue_saves;
    let holders: Vec<Reg> =
        saves.iter().filter_map(|save| if let SgprSave::InSgpr(reg) = save.1 { Some(reg) } else { None }).collect();
    if !holders.is_empty() {
        add_live_in_everywhere(func, &holders);
    }
    if let Some(base_pointer) = func.base_pointer() {
        site.add(func, setup(COPY, base_pointer).reg(stack_pointer));
    }
    if has_frame_pointer && size != 0 {
        site.add_ignoring_scc(func, setup(S_ADD_I32, stack_pointer).reg(stack_pointer).op(size.wrapping_mul(scale)));
    }
    if func.info().is_whole_wave {
        func.erase(whole_wave_setup(func)?);
    }
    Ok(())
}

pub fn epilogue(func: &mut Function, block: Block) -> Result<()> {
    let site = Site::at(func.before_terminators(block), func.last_non_debug(block).and_then(|last| func[last].loc));
    let mut live = LiveUnits::at_end(func, block);
    site.pos.inst.into_iter().for_each(|exit| live.step_backward(func, exit));
    let (stack_pointer, frame_pointer) = (func.info().stack_pointer, func.info().frame_pointer);
    let old_top = func.base_pointer().or_else(|| func.has_frame_pointer().then_some(frame_pointer));
    if let Some(old_top) = old_top.filter(|_| func.frame.stack_size != 0 || func.info().is_stack_realigned) {
        site.add(func, build(COPY).def(stack_pointer).reg(old_top).flags(InstFlags::FRAME_DESTROY));
    }
    let is_saved = func.info().spills.prologue_saves.iter().any(|save| save.0 == frame_pointer);
    let mut edge = Edge::new(func, site, live, false, is_saved);
    let holder = is_saved.then(|| edge.frame_pointer_holder()).transpose()?;
    edge.move_sgprs(holder.filter(|holder| !holder.1).map(|holder| holder.0))?;
    edge.move_wwm_regs()?;
    if let Some((holder, is_final)) = holder {
        site.add(
            func,
            build(COPY).def(frame_pointer).reg(holder).when(is_final, |copy| copy.flags(InstFlags::FRAME_DESTROY)),
        );
    }
    Ok(())
}

impl<'f> Edge<'f> {
    fn new(func: &'f mut Function, site: Site, live: LiveUnits, is_prologue: bool, has_frame_pointer: bool) -> Self {
        let base = match func.info() {
            info if has_frame_pointer => info.frame_pointer,
            info if info.is_chain() => Reg::NONE,
            info => info.stack_pointer,
        };
        Edge { func, site, is_prologue, live, base }
    }

    /// A register that holds nothing here, for this function or its caller.
    fn temporary(&mut self, class: RegClass) -> Result<Reg> {
        self.func.callee_saved_regs().into_iter().for_each(|reg| self.live.add(reg));
        first_free(self.func, &self.live, class).ok_or_else(|| {
            let part = if self.is_prologue { "prologue" } else { "epilogue" };
            Error::crash(format!(
                "failed to find free scratch register of class {} for the {part}",
                facts().class_name(class)
            ))
        })
    }

    /// The SGPR for the caller's frame pointer, and whether it stays there for the whole function.
    fn frame_pointer_holder(&mut self) -> Result<(Reg, bool)> {
        let info = self.func.info();
        let holder = match info.spills.prologue_saves.iter().find(|save| save.0 == info.frame_pointer) {
            Some(&(_, SgprSave::InSgpr(holder))) => (holder, true),
            _ => (self.temporary(class::SReg_32_XM0_XEXEC)?, false),
        };
        self.live.add(holder.0);
        Ok(holder)
    }

    /// Stores in a prologue, and loads in an epilogue.
    fn move_vgpr(&mut self, vgpr: Reg, slot: FrameIndex, offset: i64) -> Result<()> {
        let is_kill = self.is_prologue && !self.func[self.site.pos.block].is_live_in(vgpr);
        if self.is_prologue {
            self.live.add(vgpr);
        }
        let transfer =
            Transfer { offset, is_kill, ..Transfer::new(self.func, vgpr, slot, self.base, self.is_prologue) };
        transfer.emit(self.func, self.site, Temps::Outside(&self.live))?;
        self.func.did(self.func.inst_before(self.site.pos).as_slice(), || {
            let verb = if self.is_prologue { "saved" } else { "restored" };
            format!("{verb}: ${} holds lanes or an SGPR that the caller expects to keep", facts().reg_name(vgpr))
        });
        if is_kill {
            self.live.remove(vgpr);
        }
        Ok(())
    }

    fn move_vgprs(&mut self, slots: &Slots) -> Result<()> {
        slots.iter().try_for_each(|&(vgpr, slot)| self.move_vgpr(vgpr, slot, 0))
    }

    /// Saves EXEC and combines it with all ones by `opcode`. Returns where it is saved.
    fn switch_lanes(&mut self, opcode: Opcode) -> Result<Reg> {
        let saved = match self.func.info().is_whole_wave {
            true => self.func[whole_wave_setup(self.func)?].op(0).reg(),
            false => self.temporary(self.func.wave().mask_class)?,
        };
        self.live.add(saved);
        self.site.add_ignoring_scc(self.func, build(opcode).def(saved).imm(-1));
        Ok(saved)
    }

    fn set_exec(&mut self, value: impl Into<Operand>) {
        let wave = self.func.wave();
        self.site.put(self.func, wave.mov, wave.exec, [value.into()]);
    }

    /// A callee-saved VGPR is moved with all lanes on. Of another, only the inactive lanes belong to the caller.
    fn move_wwm_regs(&mut self) -> Result<()> {
        let (wave, callee_saved) = (self.func.wave(), self.func.callee_saved_regs());
        let slots = self.func.info().spills.wwm_slots.iter();
        let (whole, inactive): (Slots, Slots) = slots.partition(|slot| callee_saved.contains(&slot.0));
        let is_whole_wave = self.func.info().is_whole_wave;
        if is_whole_wave && !self.is_prologue {
            return self.leave_whole_wave(&whole, &inactive);
        }
        let mut saved = (!inactive.is_empty()).then(|| self.switch_lanes(wave.xor_save_exec)).transpose()?;
        for &(vgpr, _) in inactive.iter().filter(|_| self.is_prologue) {
            if !self.func.is_reserved(vgpr) {
                self.func.add_function_live_in(vgpr);
                self.func[self.site.pos.block].add_live_in(vgpr);
            }
        }
        self.move_vgprs(&inactive)?;
        match saved {
            Some(_) if !whole.is_empty() || is_whole_wave => self.set_exec(-1),
            None if !whole.is_empty() => saved = Some(self.switch_lanes(wave.or_save_exec)?),
            None if is_whole_wave => _ = self.switch_lanes(wave.xor_save_exec)?,
            _ => {}
        }
        self.move_vgprs(&whole)?;
        if let Some(saved) = saved.filter(|_| !is_whole_wave) {
            self.set_exec(saved.killed());
        }
        Ok(())
    }

    /// All lanes are on, and the return instruction names the caller's EXEC.
    fn leave_whole_wave(&mut self, whole: &Slots, inactive: &Slots) -> Result<()> {
        let exit = self.func.last_inst(self.site.pos.block);
        let (exit, plain) = match exit.map(|exit| (exit, self.func[exit].opcode())) {
            Some((exit, SI_WHOLE_WAVE_FUNC_RETURN)) => (exit, SI_RETURN),
            Some((exit, SI_TCRETURN_GFX_WholeWave)) => (exit, SI_TCRETURN_GFX),
            _ => return Err(Error::crash("a whole-wave function must end with SI_WHOLE_WAVE_FUNC_RETURN")),
        };
        let (wave, callers_lanes) = (self.func.wave(), self.func[exit].op(0).reg());
        self.move_vgprs(whole)?;
        if !inactive.is_empty() {
            self.site.put(self.func, wave.xor, wave.exec, ops![callers_lanes, -1]);
            self.move_vgprs(inactive)?;
        }
        self.set_exec(callers_lanes);
        self.func.remove_operand(exit.op(0));
        self.func.set_opcode(exit, plain);
        Ok(())
    }

    /// Saves or restores the special SGPRs. `stand_in` holds the frame pointer's old value, if that is to be moved.
    fn move_sgprs(&mut self, stand_in: Option<Reg>) -> Result<()> {
        let (site, is_save) = (self.site, self.is_prologue);
        for (reg, place) in self.func.info().spills.prologue_saves.clone() {
            let Some(reg) = (if reg == self.func.info().frame_pointer { stand_in } else { Some(reg) }) else {
                continue;
            };
            let parts = dwords(self.func, reg);
            match place {
                SgprSave::InSgpr(holder) if is_save => {
                    _ = site.add(self.func, build(COPY).def(holder).reg(reg).flags(InstFlags::FRAME_SETUP))
                }
                SgprSave::InSgpr(holder) => {
                    _ = site.add(self.func, build(COPY).def(reg).reg(holder).flags(InstFlags::FRAME_DESTROY))
                }
                SgprSave::InLanes(slot) => {
                    let lanes = self.func.info().spills.physical_lanes.lanes.get(&slot).cloned().unwrap_or_default();
                    for (part, at) in parts.into_iter().zip(lanes) {
                        match is_save {
                            true => site.put(
                                self.func,
                                SI_SPILL_S32_TO_VGPR,
                                at.vgpr,
                                ops![part, at.lane, at.vgpr.with(RegFlags::UNDEF)],
                            ),
                            false => site.put(self.func, SI_RESTORE_S32_FROM_VGPR, part, ops![at.vgpr, at.lane]),
                        };
                    }
                }
                SgprSave::InMemory(slot) => {
                    let carrier = self.temporary(class::VGPR_32)?;
                    for (part, offset) in parts.into_iter().zip((0..).step_by(4)) {
                        if is_save {
                            site.put(self.func, V_MOV_B32_e32, carrier, ops![part]);
                        }
                        self.move_vgpr(carrier, slot, offset)?;
                        if !is_save {
                            site.put(self.func, V_READFIRSTLANE_B32, part, ops![carrier.killed()]);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
