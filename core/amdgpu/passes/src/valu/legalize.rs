//! Makes an instruction's operands legal, with copies, lane reads, or a loop over the values of its lanes.

use super::{addr64, waterfall};
use crate::prelude::*;
use amdgpu::inst::sources::{fit_vop3, is_vector_reg, move_into_vgpr, read_first_lane, require_vgpr_addend};
use amdgpu::inst::{commute, moves};
use amdgpu::regs::channels;

pub fn legalize(func: &mut Function, inst: Inst) -> Result<()> {
    use op::*;
    let data = &func[inst];
    match data.opcode() {
        _ if data.is_vop2() || data.is_vopc() => vop2(func, inst),
        _ if data.is_vop3() => fit_vop3(func, inst),
        _ if data.is_smem() => {
            for at in [Name::Sbase, Name::Soffset].map(|name| func.named(inst, name)).into_iter().flatten() {
                read_into_sgprs(func, at, None);
            }
        }
        _ if data.is_flat() => flat(func, inst),
        PHI => phi(func, inst),
        REG_SEQUENCE => reg_sequence(func, inst),
        INSERT_SUBREG => copy_to_class(func, inst.op(1), func.class(data.op(0).reg()), func.before(inst)),
        SI_INIT_M0 => read_into_sgprs(func, inst.op(0), None),
        S_BITREPLICATE_B64_B32
        | S_QUADMASK_B32
        | S_QUADMASK_B64
        | S_WQM_B32
        | S_WQM_B64
        | S_INVERSE_BALLOT_U32
        | S_INVERSE_BALLOT_U64 => read_into_sgprs(func, inst.op(1), None),
        S_SLEEP_VAR => read_first_lane(func, inst.op(0)),
        TENSOR_LOAD_TO_LDS | TENSOR_LOAD_TO_LDS_D2 | TENSOR_STORE_FROM_LDS | TENSOR_STORE_FROM_LDS_D2 => {
            for index in 0..data.num_explicit() {
                read_into_sgprs(func, inst.op(index), None);
            }
        }
        SI_CALL_ISEL if is_vector_reg(func, inst.op(0)) => waterfall::around_call(func, inst)?,
        _ if data.is_image() || (data.is_buffer() && func.info().convention.is_graphics()) => {
            for name in [Name::Srsrc, Name::Rsrc, Name::Ssamp, Name::Samp] {
                waterfall_named(func, inst, &[name]);
            }
        }
        _ => {
            addr64::take_base_from_descriptor(func, inst)?;
            if !func[inst].is_erased() {
                waterfall_named(func, inst, &[Name::Srsrc, Name::Soffset]);
            }
        }
    }
    Ok(())
}

fn waterfall_named(func: &mut Function, inst: Inst, names: &[Name]) {
    let operands: Vec<OpRef> =
        names.iter().filter_map(|&name| func.named(inst, name)).filter(|&at| is_vector_reg(func, at)).collect();
    if !operands.is_empty() {
        waterfall::around(func, inst, &operands);
    }
}

/// For an operand that must be scalar and is known to be the same in all lanes.
fn read_into_sgprs(func: &mut Function, at: OpRef, required: Option<RegClass>) {
    if !is_vector_reg(func, at) {
        return;
    }
    let (mut source, mut out) = (func[at].reg(), func.emitter(at.inst));
    let class = out.class(source);
    let scalar_class = out.equivalent_class(Bank::Sgpr, class);
    let result =
        out.new_reg(required.and_then(|it| facts().common_sub_class(scalar_class, it)).unwrap_or(scalar_class));
    if class.has_agprs() {
        source = out.value(out.equivalent_class(Bank::Vgpr, class), op::COPY, ops![source]);
    }
    if class.bits() == 32 {
        out.put(op::V_READFIRSTLANE_B32, result, ops![source]);
    } else {
        let read = |index| (out.value(class::SGPR_32, op::V_READFIRSTLANE_B32, ops![source.part(index)]), index);
        let dwords: Vec<(Reg, SubReg)> = (0..class.bits() / 32).map(|dword| channels(dword, 1)).map(read).collect();
        out.sequence(result, dwords);
    }
    func.set_reg(at, result);
    func.did(&[at.inst], || {
        format!("{} must be scalar here, so the first active lane's value is read", func.show_reg(source))
    });
}

fn vop2(func: &mut Function, inst: Inst) {
    let (Some(src0), Some(src1)) = (func.named(inst, Name::Src0), func.named(inst, Name::Src1)) else { return };
    let (opcode, st) = (func[inst].opcode(), func.st());
    let reads_carry = func.implicit_sgpr_read(inst).is_some();
    if reads_carry && st.constant_bus_limit(opcode) <= 1 && func.is_sgpr(func[src0].reg()) {
        move_into_vgpr(func, src0);
    }
    if opcode == op::V_WRITELANE_B32 {
        for at in [src0, src1] {
            if func.is_vgpr(func[at].reg()) {
                read_first_lane(func, at);
            }
        }
        return;
    }
    if matches!(opcode, op::V_FMAC_F32_e32 | op::V_FMAC_F16_e32) {
        require_vgpr_addend(func, inst);
    }
    let (a, b) = (func[src0], func[src1]);
    if func.fits_class(opcode, src1.index, b) {
        return;
    } else if opcode == op::V_READLANE_B32 && func.is_vgpr(b.reg()) {
        return read_first_lane(func, src1);
    }
    let swap_helps = !reads_carry
        && func[inst].is_commutable()
        && (b.is_imm() || b.is_reg())
        && func.fits_class(opcode, src1.index, a);
    let Some(swapped) = commute::swapped_opcode(&st, opcode).filter(|_| swap_helps) else {
        return move_into_vgpr(func, src1);
    };
    let plain = |it: Operand| if it.is_reg() { Operand::from(it.part()).with(it.flags() & RegFlags::KILL) } else { it };
    func.set_opcode(inst, swapped);
    func.set_operand(src0, plain(b));
    func.set_operand(src1, plain(a));
    func.fit_vcc_to_wave(inst);
}

fn flat(func: &mut Function, inst: Inst) {
    if let Some(base) = func.named(inst, Name::Saddr)
        && (func[inst].is_segment_flat() || func.st().has(Feature::FlatGvsMode))
        && is_vector_reg(func, base)
        && !use_vector_address(func, inst)
    {
        read_into_sgprs(func, base, func.operand_class(func[inst].opcode(), base.index));
    }
}

/// Changes a global or scratch access whose scalar base is now a VGPR, and whose vector offset is absent or zero, to the
/// form with a vector address. Returns whether it could.
pub fn use_vector_address(func: &mut Function, inst: Inst) -> bool {
    let opcode = func[inst].opcode();
    let vector = forms::global_vaddr(opcode).or_else(|| forms::scratch_sv_from_ss(opcode));
    let (Some(vector), Some(base)) = (vector, func.named(inst, Name::Saddr)) else { return false };
    let Some(address) = vector.index_of(Name::Vaddr).filter(|_| !func.is_sgpr(func[base].reg())) else { return false };
    if let Some(offset) = func.named(inst, Name::Vaddr) {
        let is_zero = |&def: &Inst| func[def].is_move_imm() && func[def].op(1).as_imm() == Some(0);
        let Some(zero) = func.only_definer(func[offset].reg()).filter(is_zero) else { return false };
        if offset.index == address {
            func.set_operand(offset, func[base]);
        }
        func.remove_operand(if offset.index == address { base } else { offset });
        if !func.has_uses(func[zero].op(0).reg()) {
            func.erase(zero);
        }
    }
    func.set_opcode(inst, vector);
    true
}

fn phi(func: &mut Function, inst: Inst) {
    let inputs: Vec<(usize, Operand, Block)> =
        func[inst].phi_inputs().filter(|(_, input, _)| input.is_virt()).collect();
    let classes = inputs.iter().map(|(_, input, _)| func.class(input.reg()));
    let (vector, result) = (classes.clone().rfind(|class| class.has_vector_regs()), func.class(func[inst].op(0).reg()));
    let Some(model) = vector.or_else(|| classes.clone().next_back()) else { return };
    let class = match vector {
        None if result.is_sgpr() => model,
        None if result == class::VReg_1 => result,
        _ => func.equivalent_class(if result.is_agpr() { Bank::Agpr } else { Bank::Vgpr }, model),
    };
    for (index, _, from) in inputs {
        copy_to_class(func, inst.op(index), class, func.before_terminators(from));
    }
}

fn reg_sequence(func: &mut Function, inst: Inst) {
    if !func.class(func[inst].op(0).reg()).has_vgprs() {
        return;
    }
    for at in (1..func[inst].num_operands()).step_by(2).map(|index| inst.op(index)) {
        let Some(class) = func[func[at].reg()].class else { continue };
        let vector = func.equivalent_class(Bank::Vgpr, class);
        if vector != class {
            copy_to_class(func, at, vector, func.before(inst));
            func.set_kill(at, true);
        }
    }
}

/// Makes the operand read a copy in `class`, made at `place`, unless it is of that class.
pub(super) fn copy_to_class(func: &mut Function, at: OpRef, class: RegClass, place: Pos) {
    let RegPart { reg: source, sub } = func[at].part();
    let Some(own) = func.class_of(source) else { return };
    if (if sub.is_none() { Some(own) } else { facts().sub_class_with_sub_reg(own, sub) }) == Some(class) {
        return;
    }
    let copied = func.new_reg(class);
    let copy = func.emit(place, build(op::COPY).def(copied).reg(source).derived_from(at.inst));
    func.set_reg(at, copied);
    let Some(def) = func.def_of(source) else { return };
    if func[def].is_move_imm() && class != class::VReg_1 {
        moves::fold_constant_into_copy(func, copy, def);
    }
    let copied_from = |&def: &Inst| {
        func.only_definer(Some(func[def].op(1).reg()).filter(|reg| func[def].is_copy() && reg.is_virt())?)
    };
    let is_undefined =
        std::iter::successors(Some(def), copied_from).take(func.num_virt_regs()).any(|def| func[def].is_implicit_def());
    if !class.is_sgpr() && !is_undefined && !func[copy].reads_reg(reg::EXEC) {
        func.add_implicit_use(copy, reg::EXEC);
    }
}

/// With 16-bit registers: narrows or widens a VGPR operand to the size that the instruction takes.
pub(super) fn fit_half(func: &mut Function, at: OpRef) {
    if !func.info().st.uses_real_true16() || at.index == 0 {
        return;
    }
    let source = func[at].reg();
    let Some((own, wanted)) =
        func[source].class.filter(|own| own.is_vgpr()).zip(func.operand_class(func[at.inst].opcode(), at.index))
    else {
        return;
    };
    if facts().matching_super_class(own, wanted, sub::lo16).is_some() {
        func.set_sub(at, sub::lo16);
    } else if facts().matching_super_class(wanted, own, sub::lo16).is_some() {
        let whole = func.new_reg(class::VGPR_32);
        func.emitter(at.inst).widen_16(whole, source);
        func.set_reg(at, whole);
    }
}

pub fn fit_halves(func: &mut Function, inst: Inst) {
    (1..func[inst].num_explicit()).for_each(|index| fit_half(func, inst.op(index)));
}
