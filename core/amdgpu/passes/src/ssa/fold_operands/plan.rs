//! Decides, for each use of a moved value, whether and how the value can stand there. A user may be commuted or given
//! another opcode at once to make room; the operand itself is replaced later.

use amdgpu_facts::op::*;
use codegen::ssa::CHAIN_LIMIT;
use rustc_hash::FxHashSet;

use super::{agprs, packed, tuples};
use crate::prelude::*;
use crate::ssa::values::lanes_may_change;
use amdgpu::inst::moves::part_of_constant;
use amdgpu::inst::{CachePolicy, commute};
use amdgpu::regs::channels;

const NESTING_LIMIT: usize = 128;

/// The moves that a copy of a constant can become, in order of preference.
const MOVES: [Opcode; 8] = [
    S_MOV_B32,
    V_MOV_B32_e32,
    S_MOV_B64,
    V_MOV_B64_PSEUDO,
    V_MOV_B16_t16_e64,
    V_ACCVGPR_WRITE_B32_e64,
    AV_MOV_B32_IMM_PSEUDO,
    AV_MOV_B64_IMM_PSEUDO,
];

pub fn is_constant(operand: Operand) -> bool {
    operand.is_imm() || operand.is_frame() || operand.is_global()
}

/// A value that may be folded.
#[derive(Clone, Copy)]
pub struct Source {
    /// Where the move names it.
    pub def: OpRef,
    pub value: Operand,
    /// The part of it that the user reads.
    pub sub: SubReg,
}

impl Source {
    pub fn imm(self) -> Option<i64> {
        part_of_constant(self.value.as_imm()?, self.sub)
    }

    /// What the user's operand becomes.
    pub fn operand(self) -> Operand {
        self.imm().map_or(self.value, Operand::Imm)
    }

    fn objection(self, func: &Function, at: OpRef) -> Option<&'static str> {
        match self.sub.is_some() && self.imm().is_none() {
            true => Some("it reads only a part of the value"),
            false => func.objection_to(at, self.operand()),
        }
    }
}

pub struct Fold {
    pub at: OpRef,
    pub source: Source,
    pub is_commuted: bool,
    /// Whether the user must first become its 32-bit form, which has room for a literal.
    pub needs_short_form: bool,
}

#[derive(Default)]
pub struct Plan {
    pub folds: Vec<Fold>,
    /// Copies that were changed, and lack the implicit operands of their new opcode.
    pub rewritten: Vec<Inst>,
    planned: FxHashSet<(Inst, usize)>,
}

pub fn refuse(func: &Function, user: Inst, source: Source, reason: &str) {
    func.declined(&[user, source.def.inst], || format!("{} is not folded into it: {reason}", describe(func, source)));
}

pub fn describe(func: &Function, source: Source) -> String {
    match source.operand() {
        Operand::Imm(value) => format!("the constant {value}"),
        Operand::Frame(_) => "the frame index".into(),
        operand if operand.is_reg() => format!("the source of the {}", func[source.def.inst].name()),
        _ => "the symbol".into(),
    }
}

impl Plan {
    fn add(&mut self, at: OpRef, source: Source, is_commuted: bool, needs_short_form: bool) {
        if self.planned.insert((at.inst, at.index)) {
            self.folds.push(Fold { at, source, is_commuted, needs_short_form });
        }
    }

    pub fn consider(&mut self, func: &mut Function, source: Source, mut at: OpRef, depth: usize) {
        let (user, used, value) = (at.inst, func[at.inst].op(at.index), source.value);
        if func[user].is_sdwa() {
            return refuse(func, user, source, "an SDWA instruction selects a part of its sources");
        }
        let reads_part = used.sub().is_some() && !(used.sub() == sub::lo16 && func.is_sgpr(value.reg()));
        if !used.is_reg() || value.is_reg() && (used.is_implicit() || reads_part) {
            return;
        }
        if func[user].is_reg_sequence() {
            return self.consider_tuple(func, source, at, depth);
        }
        if value.is_imm() && func[user].operand_type(at.index).is_source() && source.objection(func, at).is_none() {
            if packed::loses_high_half(func, at, source) {
                return refuse(func, user, source, "this CPU would read the low half of it for both halves");
            }
            return self.add(at, source, false, false);
        }
        if value.is_frame() && takes_frame_index(func, at) {
            return fold_frame_index(func, at, source);
        }
        if is_constant(value) && func[user].is_copy() {
            let Some(source_at) = copy_to_move(func, user, source) else { return };
            self.rewritten.push(user);
            at = source_at;
        } else {
            if func[user].is_copy() && self.bypass(func, user, source) {
                return;
            }
            if read_uniform_lane(func, at, source) {
                return;
            }
            let data = &func[user];
            if data.is_variadic() || used.is_implicit() || func.operand_class(data.opcode(), at.index).is_none() {
                return;
            }
        }
        if let Err(reason) = self.make_room(func, at, source) {
            refuse(func, user, source, reason);
        }
    }

    /// The value is a part of a tuple, so the users of that part are its users too.
    fn consider_tuple(&mut self, func: &mut Function, source: Source, at: OpRef, depth: usize) {
        let (tuple, part) = (func[at.inst].op(0).reg(), func[at.inst].op(at.index + 1).imm_sub());
        let splat = tuples::splat(func, at.inst);
        if depth >= NESTING_LIMIT {
            return;
        }
        let mut uses: std::collections::VecDeque<OpRef> = func.uses(tuple).collect();
        for _ in 0..uses.len() + CHAIN_LIMIT {
            let Some(used) = uses.pop_front() else { break };
            match splat {
                Some(_) if func[used.inst].is_copy() => uses.extend(func.uses(func[used.inst].op(0).reg())),
                Some(splat) if tuples::takes_splat(func, used, splat) => {
                    self.add(
                        used,
                        Source { value: Operand::Imm(splat.0), sub: SubReg::default(), ..source },
                        false,
                        false,
                    );
                }
                _ if func[used.inst].op(used.index).sub() == part => self.consider(func, source, used, depth + 1),
                _ => {}
            }
        }
    }

    /// Makes a copy of a copy read the first one's source. Returns whether it is no longer a copy.
    fn bypass(&mut self, func: &mut Function, copy: Inst, source: Source) -> bool {
        let (result, old, mut new) = (func[copy].op(0), func[copy].op(1), source.value.part());
        if !source.value.is_reg()
            || !result.is_virt()
            || old.sub().is_some()
            || !func[source.def.inst].implicit().is_empty()
        {
            return false;
        }
        if func.bits_of(old.reg()) == 16 && func.is_vgpr(result.reg()) && func.is_sgpr(new.reg) {
            // SGPRs have no halves, so the whole dword is named.
            let dword = if new.sub.is_some() { facts().sub_reg_offset(new.sub) / 32 } else { 0 };
            new.sub = if func.bits_of(new.reg) == 32 { SubReg::default() } else { channels(dword, 1) };
        }
        func.set_part(copy.op(1), new);
        func.clear_kills(new.reg);
        func.did(&[copy], || "now reads the source of the copy that fed it".into());
        self.rewritten.push(copy);
        agprs::build_tuple_in_place(func, copy)
    }

    /// Plans the fold at `at`, or in another form of the instruction.
    fn make_room(&mut self, func: &mut Function, at: OpRef, source: Source) -> Result<(), &'static str> {
        let (user, opcode) = (at.inst, func[at.inst].opcode());
        let is_selectable = source.imm().is_some_and(|value| packed::can_select_halves(func, at, value));
        let objection = if is_selectable { None } else { source.objection(func, at) };
        let Some(objection) = objection else {
            // With the literal outside it, the accumulator need not be tied. A square would then need it twice.
            let is_square = at.index == 1 && func[user].op(1) == func[user].op(2);
            if opcode != S_FMAC_F32 || is_square || !self.untie_scalar_fma(func, at, source) {
                self.add(at, source, false, false);
            }
            return Ok(());
        };
        if self.untie_vector_fma(func, at, source)
            || opcode == S_FMAC_F32 && at.index == 3 && self.untie_scalar_fma(func, at, source)
        {
            return Ok(());
        }
        if source.value.is_imm() && matches!(opcode, S_SETREG_B32 | S_SETREG_B32_mode) {
            func.set_opcode(user, if opcode == S_SETREG_B32 { S_SETREG_IMM32_B32 } else { S_SETREG_IMM32_B32_mode });
            self.add(at, source, false, false);
            return Ok(());
        }

        let pair = commute::pair(&func[user], [Some(at.index), None]).ok_or(objection)?;
        let [a, b] = pair.map(|index| func[user].op(index));
        if !a.is_reg() || !b.is_reg() || a.part() == b.part() || !commute::commute(func, user, pair) {
            return Err(objection);
        }
        let other = user.op(pair[0] + pair[1] - at.index);
        let needs_short_form = source.objection(func, other).is_some();
        if needs_short_form {
            if !matches!(opcode, V_ADD_CO_U32_e64 | V_SUB_CO_U32_e64 | V_SUBREV_CO_U32_e64)
                || !is_constant(source.value)
            {
                commute::commute(func, user, pair);
                return Err(objection);
            }
            if !func[at].is_reg() || !func.is_vgpr(func[at].reg()) {
                return Err(objection);
            }
        }
        self.add(other, source, true, needs_short_form);
        Ok(())
    }

    /// An accumulator must be a register, but the form with three free sources takes anything there.
    fn untie_vector_fma(&mut self, func: &mut Function, at: OpRef, source: Source) -> bool {
        let (user, tied) = (at.inst, func[at.inst].opcode());
        let free = match tied {
            V_MAC_F32_e64 => V_MAD_F32_e64,
            V_MAC_F16_e64 => V_MAD_F16_e64,
            V_FMAC_F32_e64 => V_FMA_F32_e64,
            V_FMAC_F16_e64 => V_FMA_F16_gfx9_e64,
            V_FMAC_F16_t16_e64 => V_FMA_F16_gfx9_t16_e64,
            V_FMAC_F16_fake16_e64 => V_FMA_F16_gfx9_fake16_e64,
            V_FMAC_LEGACY_F32_e64 => V_FMA_LEGACY_F32_e64,
            V_FMAC_F64_e64 => V_FMA_F64_e64,
            _ => return false,
        };
        func.set_opcode(user, free);
        let added =
            (free.has_operand(Name::OpSel) && !tied.has_operand(Name::OpSel)).then(|| func.add_operand(user, 0));
        let fits = self.make_room(func, at, source).is_ok();
        if fits {
            func.untie(at);
        } else {
            if let Some(selector) = added {
                func.remove_operand(selector);
            }
            func.set_opcode(user, tied);
        }
        fits
    }

    fn untie_scalar_fma(&mut self, func: &mut Function, at: OpRef, source: Source) -> bool {
        let user = at.inst;
        if !source.value.is_imm() {
            return false;
        }
        func.set_opcode(user, if at.index == 3 { S_FMAAK_F32 } else { S_FMAMK_F32 });
        if self.make_room(func, user.op(at.index.max(2)), source).is_err() {
            func.set_opcode(user, S_FMAC_F32);
            return false;
        }
        func.untie(user.op(3));
        if at.index == 1 {
            let (folded, kept) = (func[user].op(1).reg(), func[user].op(2));
            if kept.is_reg() {
                func.set_reg(at, kept.reg());
                func.set_reg(user.op(2), folded);
            } else {
                func.set_operand(at, kept);
                func.set_operand(user.op(2), folded);
            }
        }
        true
    }
}

/// Whether frame lowering can deal with a frame index here, whatever the operand's own rules.
fn takes_frame_index(func: &Function, at: OpRef) -> bool {
    let data = &func[at.inst];
    let adds_constant = |first: usize| {
        data.op(if at.index == first { first + 1 } else { first }).is_imm() && func.has_one_use(func[at].reg())
    };
    match data.opcode() {
        S_ADD_I32 | S_ADD_U32 | V_ADD_U32_e32 | V_ADD_CO_U32_e32 => adds_constant(1),
        V_ADD_U32_e64 | V_ADD_CO_U32_e64 => adds_constant(2),
        _ if data.is_flat_scratch() => data.index_of(Name::Saddr).or(data.index_of(Name::Vaddr)) == Some(at.index),
        _ => data.is_mubuf() && data.index_of(Name::Vaddr) == Some(at.index),
    }
}

fn fold_frame_index(func: &mut Function, at: OpRef, source: Source) {
    let (user, data) = (at.inst, &func[at.inst]);
    let is_on_stack =
        data.named_reg(Name::Srsrc) == func.info().scratch_rsrc && data.named(Name::Soffset) == Some(Operand::Imm(0));
    if data.is_mubuf() && !is_on_stack {
        return refuse(func, user, source, "it does not use the scratch descriptor with an soffset of 0");
    }
    if data.is_flat_scratch() && !data.has_operand(Name::Saddr) {
        let Some(scalar) = forms::scratch_ss_from_sv(data.opcode()) else { return };
        if CachePolicy::decode(data.named_imm(Name::Cpol)).contains(CachePolicy::SCALE_OFFSET) {
            return refuse(func, user, source, "only an address in a VGPR can be scaled");
        }
        func.set_opcode(user, scalar);
    }
    func.set_operand(at, source.value);
    func.did(&[user], || "the frame index is folded into it".into());
}

/// Makes a copy of a constant a move. Returns where its source now is.
fn copy_to_move(func: &mut Function, copy: Inst, source: Source) -> Option<OpRef> {
    let (result, old) = (func[copy].op(0).reg(), func[copy].op(1));
    let old_class = func.class(old.reg());
    // The coalescer will merge such a copy, and share the constant.
    if result.is_phys() && old_class.contains(result) {
        return None;
    }
    let class = func.class(result);
    let opcode =
        MOVES.into_iter().find(|&mov| func.operand_class(mov, 0).is_some_and(|written| class.is_within(written)))?;
    let index = if opcode == V_MOV_B16_t16_e64 { 2 } else { 1 };
    let read = func.operand_class(opcode, index);
    if read.is_none() || opcode == AV_MOV_B32_IMM_PSEUDO {
        source.imm().filter(|&value| func.takes_constant(opcode, index, Operand::Imm(value)))?;
    }
    if let Some(read) = read {
        let whole = if old.sub().is_some() { facts().matching_super_class(old_class, read, old.sub())? } else { read };
        func.constrain(old.reg(), whole)?;
    }
    func.truncate_operands(copy, 2);
    func.set_opcode(copy, opcode);
    if index == 2 {
        func.insert_operand(copy.op(1), 0);
        func.add_operand(copy, 0);
    }
    Some(copy.op(index))
}

/// Reading one lane of a VGPR that holds the same in all is a scalar move. Returns whether the user is such a read.
fn read_uniform_lane(func: &mut Function, at: OpRef, source: Source) -> bool {
    let (user, value) = (at.inst, source.value);
    let reads_lane = matches!(func[user].opcode(), V_READFIRSTLANE_B32 | V_READLANE_B32) && at.index == 1;
    if !reads_lane || value.is_reg() && !func.is_sgpr(value.reg()) {
        return false;
    }
    if lanes_may_change(func, source.def.inst, user) {
        refuse(func, user, source, "EXEC may change in between, so the lane may not have been written");
        return true;
    }
    func.set_opcode(user, if value.is_reg() { COPY } else { S_MOV_B32 });
    func.set_operand(at, if value.is_reg() { value.part().into() } else { source.operand() });
    func.remove_operand(user.op(2));
    func.did(&[user], || "every lane holds the same value, so no lane need be read".into());
    true
}
