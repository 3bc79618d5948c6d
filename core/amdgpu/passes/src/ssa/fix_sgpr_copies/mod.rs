//! Removes copies from vector to scalar registers, which the hardware cannot do. Either the scalar code that reads
//! such a copy moves to the vector unit, or, where that code is long, the copy reads the first lane.
//!
//! ```text
//! %1:sreg_32 = COPY %0:vgpr_32
//! %2:sreg_32 = S_AND_B32 %1, 7     =>     %2:vgpr_32 = V_AND_B32_e64 %0, 7
//! use %2                                  use %2
//! ```

mod cost;
mod merge_m0;
mod to_vector;

use cost::Crossings;

use crate::prelude::*;
use crate::valu::legalize::legalize;
use crate::valu::move_to_valu;
use amdgpu::inst::moves;
use amdgpu::regs::channels;

const MERGE_M0: Flag<bool> = Flag::switch("amdgpu-enable-merge-m0", true, "Merges and hoists equal writes of M0.");

pub static PASS: Pass = Pass {
    name: "si-fix-sgpr-copies",
    title: "SI Fix SGPR copies",
    sentence: "Removes VGPR-to-SGPR copies: moves their users to the vector unit, or reads the first lane if that is cheaper.",
    flags: &[MERGE_M0.spec],
    run,
    ..Pass::BASE
};

/// What the first walk leaves for later.
#[derive(Default)]
struct Found {
    to_scalar: Crossings,
    to_vector: Vec<Inst>,
    sequences: Vec<Inst>,
    phis: Vec<Inst>,
    scaled_matrix_ops: Vec<Inst>,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if func.properties.contains(Properties::SELECTED) {
        return Ok(());
    }
    let found = survey(func)?;
    let (moving, staying) = found.to_scalar.decide(func);
    move_to_valu(func, moving)?;
    for copy in staying {
        read_first_lanes(func, copy);
    }
    lower_scc_copies(func);
    for copy in found.to_vector {
        if !func[copy].is_erased() && is_scalar_to_vector(func, copy) {
            to_vector::keep_scalar(func, copy);
        }
    }
    for sequence in found.sequences {
        to_vector::build_in_vector_regs(func, sequence);
    }
    found.phis.into_iter().try_for_each(|phi| to_vector::settle_phi(func, phi))?;
    found.scaled_matrix_ops.into_iter().rev().try_for_each(|inst| legalize(func, inst))?;
    if func.options.level > 0 && func.options.get(MERGE_M0) {
        merge_m0::run(func);
    }
    Ok(())
}

/// Whether `copy` crosses from `scalar_side` to the other operand. A lane mask in `vreg_1` is not yet in either bank.
fn crosses(func: &Function, copy: Inst, scalar_side: usize) -> bool {
    let class = |index| func.class_of(func[copy].op(index).reg());
    let is_vector = |class: RegClass| class != class::VReg_1 && class.has_vector_regs();
    func[copy].is_copy()
        && class(scalar_side).is_some_and(RegClass::is_sgpr)
        && class(1 - scalar_side).is_some_and(is_vector)
}

fn is_scalar_to_vector(func: &Function, copy: Inst) -> bool {
    crosses(func, copy, 1)
}

fn survey(func: &mut Function) -> Result<Found> {
    use op::*;
    let mut found = Found::default();
    let mut block = Some(func.entry());
    while let Some(current) = block {
        let mut next = func.first_inst(current);
        while let Some(inst) = next {
            let (before, after) = (func.prev(inst), func.next(inst));
            match func[inst].opcode() {
                COPY if is_scalar_to_vector(func, inst) => {
                    found.to_vector.extend((!to_vector::keep_scalar(func, inst)).then_some(inst))
                }
                COPY if crosses(func, inst, 0) && func[inst].op(0).is_phys() => copy_to_fixed_sgpr(func, inst),
                COPY if crosses(func, inst, 0) => copy_to_scalar(func, inst, &mut found.to_scalar)?,
                WQM | STRICT_WQM | SOFT_WQM | STRICT_WWM | INSERT_SUBREG | PHI | REG_SEQUENCE => {
                    expose_crossings(func, inst, &mut found.to_scalar);
                    found.phis.extend(func[inst].is_phi().then_some(inst));
                    found.sequences.extend(func[inst].is_reg_sequence().then_some(inst));
                }
                V_WRITELANE_B32 => limit_writelane_sgprs(func, inst),
                _ if func[inst].is_wmma() && func[inst].has_operand(Name::ScaleSrc0) => {
                    found.scaled_matrix_ops.push(inst)
                }
                _ => {}
            }
            next = if !func[inst].is_erased() {
                func.next(inst)
            } else if func[inst].op(0).is_phys() {
                // Having replaced a copy to a fixed register, llc passes over the next instruction.
                after.and_then(|after| func.next(after))
            } else {
                before.filter(|&it| !func[it].is_erased()).map_or(func.first_inst(current), |before| func.next(before))
            };
        }
        block = func.next_block(current);
    }
    Ok(found)
}

fn copy_to_fixed_sgpr(func: &mut Function, copy: Inst) {
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
    if result == reg::M0 {
        let lane = func.emitter(copy).first_lane(source);
        func.set_part(copy.op(1), lane.into());
        require_vgpr(func, source.part());
        func.did(&[copy], || "M0 is scalar, so it takes the first active lane's value".to_owned());
    } else if move_constant_again(func, copy.op(1), result, func.before(copy)) {
        func.erase(copy);
    }
}

fn copy_to_scalar(func: &mut Function, copy: Inst, crossings: &mut Crossings) -> Result<()> {
    let source = func[copy].op(1);
    if !source.is_virt() || func.is_agpr(source.reg()) {
        return move_to_valu(func, [copy]);
    }
    let as_scalar_move = func.def_of(source.reg()).filter(|_| source.sub().is_none()).and_then(|def| {
        let opcode = match func[def].opcode() {
            op::V_MOV_B32_e32 | op::AV_MOV_B32_IMM_PSEUDO => op::S_MOV_B32,
            op::V_MOV_B64_PSEUDO => op::S_MOV_B64_IMM_PSEUDO,
            _ => return None,
        };
        Some((opcode, func[def].op(1).as_imm().filter(|_| func[def].is_move_imm())?))
    });
    match as_scalar_move {
        Some((opcode, value)) => {
            func.set_imm(copy.op(1), value);
            func.set_opcode(copy, opcode);
            func.reshaped(&[copy], || "the source is a constant, so a scalar move takes the copy's place".to_owned());
        }
        None => crossings.add(func, copy),
    }
    Ok(())
}

/// Gives each vector input of an instruction with a scalar result a copy of its own, to be judged like any other.
fn expose_crossings(func: &mut Function, inst: Inst, crossings: &mut Crossings) {
    if !func.class_at(inst.op(0)).is_some_and(RegClass::is_sgpr) {
        return;
    }
    for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
        let source = func[at].reg();
        let Some(class) = func[source].class.filter(|&class| class != class::VReg_1 && class.has_vector_regs()) else {
            continue;
        };
        let scalar = func.new_reg(func.equivalent_class(Bank::Sgpr, class));
        let from = func[inst].op(at.index + 1).as_block().filter(|_| func[inst].is_phi());
        let place = from.map_or(func.before(inst), |from| func.before_terminators(from));
        if !move_constant_again(func, at, scalar, place) {
            let copy = func.emit(place, build(op::COPY).def(scalar).reg(source).derived_from(inst));
            func.set_reg(at, scalar);
            crossings.add(func, copy);
        }
    }
}

/// If the operand reads a constant from a VGPR, moves that constant into `scalar` at `place` and reads it there.
fn move_constant_again(func: &mut Function, at: OpRef, scalar: Reg, place: Pos) -> bool {
    let source = func[at].reg();
    let Some(def) = func.def_of(source).filter(|&def| source.is_virt() && func[def].is_move_imm()) else {
        return false;
    };
    let Some(constant) = func[def].named(Name::Src0).filter(|it| !it.is_reg()) else { return false };
    let opcode = if func.bits_of(source) == 64 { op::S_MOV_B64 } else { op::S_MOV_B32 };
    func.emit(place, build(opcode).def(scalar).op(constant).derived_from(at.inst).because_of(def));
    if func.all_uses(source).count() == 1 {
        func.erase(def);
    }
    func.set_reg(at, scalar);
    true
}

/// Narrows the class of a register whose part `V_READFIRSTLANE_B32` reads, which cannot be an AGPR.
fn require_vgpr(func: &mut Function, source: RegPart) {
    let readable = func.operand_class(op::V_READFIRSTLANE_B32, 1);
    let holding = |class| {
        if source.sub.is_none() {
            Some(class)
        } else {
            facts().matching_super_class(func.class(source.reg), class, source.sub)
        }
    };
    if let Some(class) = readable.and_then(holding) {
        func.constrain(source.reg, class);
    }
}

/// Where the constant bus carries one SGPR, the second of `V_WRITELANE_B32` must be a constant or M0.
fn limit_writelane_sgprs(func: &mut Function, inst: Inst) {
    let (Some(value), Some(lane)) = (func.named(inst, Name::Src0), func.named(inst, Name::Src1)) else { return };
    let needs_bus = |at: OpRef| func.is_sgpr(func[at].reg()) && func[at].reg() != reg::M0;
    if func.st().constant_bus_limit(op::V_WRITELANE_B32) != 1 || !needs_bus(value) || !needs_bus(lane) {
        return;
    }
    let inline_constant = |at: OpRef| {
        let def = &func[func.def_of(func[at].reg()).filter(|_| func[at].is_virt())?];
        let is_whole_move = moves::foldable_source(def).is_some() && def.op(0).part() == func[at].part();
        Some((at, def.op(1).as_imm().filter(|&it| is_whole_move && func.st().is_inline_64(it))?))
    };
    match inline_constant(value).or_else(|| inline_constant(lane)) {
        Some((at, constant)) => func.set_imm(at, constant),
        None => {
            func.emit_for(inst, build(op::COPY).def(reg::M0).op(func[lane]));
            func.set_operand(lane, reg::M0);
        }
    }
}

fn read_first_lanes(func: &mut Function, copy: Inst) {
    if func[copy].is_erased() {
        return;
    }
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
    let out = &mut func.emitter(copy);
    out.constrain(result, class::SReg_32_XM0);
    match out.bits_of(source.part()) {
        16 => {
            let whole = out.new_reg(class::VGPR_32);
            out.set_class(result, class::SReg_32_XM0);
            out.widen_16(whole, source.part());
            out.put(op::V_READFIRSTLANE_B32, result, ops![whole]);
        }
        32 => {
            out.put(op::V_READFIRSTLANE_B32, result, ops![source.part()]);
            require_vgpr(out, source.part());
        }
        bits => {
            let read = |index| {
                let dword = out.half(source, index, Some(class::VGPR_32));
                (out.first_lane(dword), index)
            };
            let dwords: Vec<(Reg, SubReg)> = (0..bits / 32).map(|dword| channels(dword, 1)).map(read).collect();
            out.sequence(result, dwords);
        }
    }
    func.erase(copy);
}

/// SCC is one bit for the wave, and a boolean in an SGPR is a mask with a bit for each lane.
fn lower_scc_copies(func: &mut Function) {
    let wave = func.wave();
    for copy in func.body().filter(|&inst| func[inst].is_copy()).collect::<Vec<_>>() {
        let (result, source) = (func[copy].op(0).reg(), func[copy].op(1).reg());
        let out = &mut func.emitter(copy);
        if source == reg::SCC {
            let mask = out.value(wave.mask_class, wave.cselect, ops![-1, 0]);
            out.put(op::COPY, result, ops![mask]);
        } else if result == reg::SCC {
            out.value(wave.bool_class, wave.and, ops![source, wave.exec]);
        } else {
            continue;
        }
        func.erase(copy);
    }
}
