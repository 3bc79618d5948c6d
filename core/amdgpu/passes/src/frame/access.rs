//! Real loads and stores between vector registers and a stack slot.
//!
//! ```text
//! SI_SPILL_V64_SAVE $vgpr0_vgpr1, %stack.0   =>   SCRATCH_STORE_DWORDX2_SADDR $vgpr0_vgpr1, $sgpr32, 8, 0
//! ```

use amdgpu_facts::op::*;
use codegen::analysis::LiveUnits;
use mir::{MemFlags, MemOperand, align_at_offset};

use super::site::Site;
use super::spare::Spare;
use super::stand_ins;
use crate::prelude::*;
use amdgpu::inst::RELOAD_REUSE_MARK;
use amdgpu::regs::channels;

/// The memory flag that marks the last read of a spill slot, and the cache policy that says so.
const LAST_USE: (MemFlags, i64) = (MemFlags::TARGET_2, 3);

/// Where temporary registers come from.
pub enum Temps<'a> {
    Scavenged(&'a mut Spare),
    /// In a prologue or epilogue: any register outside this set.
    Outside(&'a LiveUnits),
}

impl Temps<'_> {
    fn free(&self, func: &Function, class: RegClass, site: Site) -> Option<Reg> {
        match self {
            Temps::Scavenged(spare) => spare.free(func, class, site.pos.inst?),
            Temps::Outside(live) => first_free(func, live, class),
        }
    }

    fn vgpr(&mut self, func: &mut Function, site: Site) -> Result<Reg> {
        match (&mut *self, site.pos.inst) {
            (Temps::Scavenged(spare), Some(inst)) => spare.take(func, class::VGPR_32, inst),
            _ => self
                .free(func, class::VGPR_32, site)
                .ok_or_else(|| Error::crash("no VGPR is free to address the stack")),
        }
    }

    fn is_scc_live(&self, func: &Function) -> bool {
        match self {
            Temps::Scavenged(spare) => spare.is_scc_live(func),
            Temps::Outside(live) => !live.is_available(reg::SCC),
        }
    }
}

pub fn first_free(func: &Function, live: &LiveUnits, class: RegClass) -> Option<Reg> {
    facts().class_regs(class).find(|&reg| live.is_available(reg) && !func.is_reserved(reg))
}

/// Whether a load or store of the stack can hold this offset itself.
pub fn fits_offset(st: &Subtarget, is_flat: bool, offset: i64) -> bool {
    if is_flat { st.fits_scratch_offset(offset) } else { offset as u32 <= st.max_buffer_offset() }
}

pub struct Transfer {
    pub value: Reg,
    pub slot: FrameIndex,
    /// What the slot's offset counts from.
    pub base: Reg,
    /// The offset within the slot.
    pub offset: i64,
    pub is_store: bool,
    pub is_kill: bool,
    /// For one instruction that moves up to 32 VGPRs: which of them.
    pub block_mask: Option<u32>,
    /// The address and flags for the new memory operands.
    pub mem: MemOperand,
}

/// The operands that name the slot.
struct Address {
    sgpr: Reg,
    is_sgpr_temporary: bool,
    vgpr: Reg,
    offset: i64,
}

/// The part of the value that one instruction moves.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    bytes: u32,
    is_first: bool,
    is_last: bool,
}

impl Transfer {
    /// One that is not made from a spill pseudo.
    pub fn new(func: &Function, value: Reg, slot: FrameIndex, base: Reg, is_store: bool) -> Transfer {
        let mem = func.frame_access(if is_store { MemFlags::STORE } else { MemFlags::LOAD }, slot, 4);
        Transfer { value, slot, base, offset: 0, is_store, is_kill: false, block_mask: None, mem }
    }

    fn is_flat(&self, func: &Function) -> bool {
        func.st().has_flat_scratch() || self.block_mask.is_some() || func.bits_of(self.value) == 16
    }

    /// The VGPR through which the value travels, if it is in AGPRs that memory instructions cannot name.
    fn helper(&self, func: &Function) -> Option<Reg> {
        let is_needed = !func.st().has_unified_vgprs() && func.is_agpr(self.value);
        is_needed.then_some(func.info().vgpr_for_agpr_copy)
    }

    pub fn emit(&self, func: &mut Function, site: Site, mut temps: Temps) -> Result<()> {
        if !self.value.is_phys() || !func.is_vector(self.value) {
            let error = Error::crash("only a physical vector register can be spilled this way");
            return Err(site.origin.into_iter().fold(error, Error::on));
        }
        let total = func.bits_of(self.value) / 8;
        let step = match self.block_mask {
            Some(_) => total,
            None if self.is_flat(func) && self.helper(func).is_none() => total.min(16),
            None => 4,
        };
        let address = self.address(func, site, &mut temps, i64::from(total) - i64::from(step))?;
        for start in (0..total).step_by(step.max(1) as usize) {
            let piece =
                Piece { start, bytes: step.min(total - start), is_first: start == 0, is_last: start + step >= total };
            let kept = self.move_top_to_stand_ins(func, site, piece);
            if kept != piece.bytes {
                self.move_piece(func, site, &mut temps, &address, piece, kept)?;
            }
        }
        Ok(())
    }

    /// Works out the address, in a register if offsets up to `reach` past the slot's do not fit an instruction.
    fn address(&self, func: &mut Function, site: Site, temps: &mut Temps, reach: i64) -> Result<Address> {
        let (st, is_flat, base) = (func.st(), self.is_flat(func), self.base);
        let offset = self.offset.wrapping_add(func.frame[self.slot].offset);
        let lacks_base = is_flat && base.is_none() && !st.has_scratch_st_mode();
        if fits_offset(&st, is_flat, offset.wrapping_add(reach)) && !lacks_base {
            return Ok(Address { sgpr: base, is_sgpr_temporary: false, vgpr: Reg::NONE, offset });
        }
        let can_add = base.is_none() || !temps.is_scc_live(func);
        if let Some(sgpr) = temps.free(func, class::SGPR_32, site).filter(|_| can_add) {
            let scaled = offset.wrapping_mul(if is_flat { 1 } else { st.wave_size().into() });
            match base.some() {
                Some(base) => site.add_ignoring_scc(func, build(S_ADD_I32).def(sgpr).reg(base).imm(scaled)),
                None => site.put(func, S_MOV_B32, sgpr, ops![scaled]),
            };
            return Ok(Address { sgpr, is_sgpr_temporary: true, vgpr: Reg::NONE, offset: 0 });
        }
        let vgpr = temps.vgpr(func, site)?;
        if !is_flat || base.is_none() {
            site.put(func, V_MOV_B32_e32, vgpr, ops![offset]);
        } else if st.constant_bus_limit(V_ADD_U32_e64) >= 2 {
            site.put(func, V_ADD_U32_e64, vgpr, ops![base, offset, 0]);
        } else {
            site.put(func, V_MOV_B32_e32, vgpr, ops![base]);
            site.put(func, V_ADD_U32_e32, vgpr, ops![offset, vgpr]);
        }
        // A buffer instruction adds the base itself.
        Ok(Address { sgpr: if is_flat { Reg::NONE } else { base }, is_sgpr_temporary: false, vgpr, offset: 0 })
    }

    fn opcode(&self, func: &Function, address: &Address, bytes: u32) -> Option<Opcode> {
        let pick = |[load, store]: [Opcode; 2]| if self.is_store { store } else { load };
        if !self.is_flat(func) {
            return Some(pick(match address.vgpr.some() {
                Some(_) => [BUFFER_LOAD_DWORD_OFFEN, BUFFER_STORE_DWORD_OFFEN],
                None => [BUFFER_LOAD_DWORD_OFFSET, BUFFER_STORE_DWORD_OFFSET],
            }));
        }
        let with_sgpr = pick(match bytes {
            2 if func.st().d16_preserves_unused_bits() => {
                [SCRATCH_LOAD_SHORT_D16_SADDR_t16, SCRATCH_STORE_SHORT_SADDR_t16]
            }
            2 => [SCRATCH_LOAD_USHORT_SADDR, SCRATCH_STORE_SHORT_SADDR_t16],
            4 => [SCRATCH_LOAD_DWORD_SADDR, SCRATCH_STORE_DWORD_SADDR],
            8 => [SCRATCH_LOAD_DWORDX2_SADDR, SCRATCH_STORE_DWORDX2_SADDR],
            12 => [SCRATCH_LOAD_DWORDX3_SADDR, SCRATCH_STORE_DWORDX3_SADDR],
            16 => [SCRATCH_LOAD_DWORDX4_SADDR, SCRATCH_STORE_DWORDX4_SADDR],
            _ => [SCRATCH_LOAD_BLOCK_SADDR, SCRATCH_STORE_BLOCK_SADDR],
        });
        match (address.sgpr.some(), address.vgpr.some()) {
            (Some(_), _) => Some(with_sgpr),
            (None, Some(_)) => forms::scratch_sv_from_ss(with_sgpr),
            (None, None) => forms::scratch_st_from_ss(with_sgpr),
        }
    }

    /// The flags of an implicit operand for the whole value.
    fn whole_flags(&self, may_define: bool, may_kill: bool) -> RegFlags {
        let (defines, kills) = (may_define && !self.is_store, may_kill && self.is_kill);
        RegFlags::IMPLICIT | RegFlags::DEF.when(defines) | RegFlags::KILL.when(kills)
    }

    /// Moves the top dwords of `piece` that have a stand-in. Returns how many bytes that was.
    fn move_top_to_stand_ins(&self, func: &mut Function, site: Site, piece: Piece) -> u32 {
        let (whole, range) = (self.value, piece.start / 4..(piece.start + piece.bytes) / 4);
        let is_tuple = func.bits_of(whole) > 32;
        let flags = RegFlags::DEF.when(!self.is_store) | RegFlags::KILL.when(self.is_kill);
        let mut moved = 0;
        for dword in range.clone().rev() {
            let part = if is_tuple { whole.sub(channels(dword, 1)) } else { whole };
            let Some(inst) = stand_ins::move_dword(func, site, self.slot, dword, part.with(flags)) else { break };
            let opens = piece.is_first && moved == 0;
            if is_tuple && self.is_store && opens {
                func.add_implicit_def(inst, whole);
            }
            if is_tuple && (piece.is_first || piece.is_last) {
                func.add_operand(inst, whole.with(self.whole_flags(opens, piece.is_last && dword == range.start)));
            }
            moved += 4;
        }
        moved
    }

    /// Moves `piece`, less the `kept` bytes at its top that stay in registers.
    fn move_piece(
        &self,
        func: &mut Function,
        site: Site,
        temps: &mut Temps,
        address: &Address,
        piece: Piece,
        kept: u32,
    ) -> Result<()> {
        let (value, bytes, is_flat) = (self.value, piece.bytes - kept, self.is_flat(func));
        let is_split = !(piece.is_first && piece.is_last);
        let opcode = self.opcode(func, address, bytes).ok_or_else(|| Error::crash("this spill has no instruction"))?;
        // A load of 16 bits that clears the other half goes through a whole register.
        let via = (opcode == SCRATCH_LOAD_USHORT_SADDR).then(|| temps.vgpr(func, site)).transpose()?;
        let part = if is_split || kept != 0 { value.sub(channels(piece.start / 4, bytes / 4)) } else { value };
        let defines_whole = is_split && self.is_store && piece.is_first && kept == 0;
        let helper = self.helper(func);
        if let (Some(helper), true) = (helper, self.is_store) {
            let read = site.put(func, V_ACCVGPR_READ_B32_e64, helper, [part.with(RegFlags::KILL.when(self.is_kill))]);
            func[read].asm_flags |= RELOAD_REUSE_MARK;
            if defines_whole {
                func.add_implicit_def(read, value);
            }
            if is_split && (piece.is_first || piece.is_last) {
                func.add_implicit_use(read, value);
            }
        }
        let (own_part, part) = (part, via.or(helper).unwrap_or(part));

        let mut new =
            build(opcode).reg_with(part, RegFlags::DEF.when(!self.is_store) | RegFlags::KILL.when(self.is_kill));
        if address.vgpr.is_some() {
            new = new.reg_with(address.vgpr, RegFlags::KILL.when(piece.is_last && helper.is_none()));
        }
        new = new.when(!is_flat, |new| new.reg(func.info().scratch_rsrc));
        new = match address.sgpr.some() {
            Some(sgpr) => new.reg_with(sgpr, RegFlags::KILL.when(piece.is_last && address.is_sgpr_temporary)),
            None => new.when(!is_flat, |new| new.imm(0)),
        };
        let policy = if self.mem.flags.contains(LAST_USE.0) { LAST_USE.1 } else { 0 };
        let align = align_at_offset(func.frame[self.slot].align, piece.start.into());
        let mut mem = MemOperand::new(self.mem.flags, self.mem.base, self.mem.address_space, bytes.into(), align);
        mem.offset = self.mem.offset.wrapping_add(piece.start.into());
        new = new.imm(address.offset + i64::from(piece.start)).imm(policy).when(!is_flat, |new| new.imm(0));
        let mut inst = site.add(func, new.mem(mem));
        if let Some(via) = via {
            site.put(func, V_MOV_B16_t16_e64, value, ops![0, via.sub(sub::lo16).killed(), 0]);
        }

        match helper {
            None if defines_whole => _ = func.add_implicit_def(inst, value),
            // A CPU without AGPRs has no such VGPR, and llc then loads into `$noreg`.
            Some(helper) if !self.is_store && helper.is_some() => {
                inst = site.put(func, V_ACCVGPR_WRITE_B32_e64, own_part, [helper.killed()]);
                func[inst].asm_flags |= RELOAD_REUSE_MARK;
            }
            _ => {}
        }
        if (is_split || kept != 0) && (piece.is_first || piece.is_last && self.is_store) {
            func.add_operand(inst, value.with(self.whole_flags(true, piece.is_last)));
            if kept != 0 && !self.is_store {
                func.add_implicit_use(inst, value);
            }
        }
        if self.is_store {
            return Ok(());
        }
        // The lanes of a returned value that this load leaves alone must stay live.
        if site.pos.inst.is_some_and(|next| func[next].is_return() && func[next].reads_reg(part)) {
            let used = func.add_implicit_use(inst, part);
            func.tie(inst, 0, used.index);
        }
        if let Some(mask) = self.block_mask {
            let saved = func.callee_saved_regs();
            let skipped = (1..32).filter(|bit| mask >> bit & 1 == 0).map(|bit| value.sub(channels(bit, 1)));
            skipped.filter(|reg| saved.contains(reg)).for_each(|reg| _ = func.add_implicit_use(inst, reg));
        }
        Ok(())
    }
}
