//! Moves sources that an instruction cannot read where they are.

use smallvec::SmallVec;

use crate::prelude::*;

pub fn is_vector_reg(func: &Function, at: OpRef) -> bool {
    func[at].is_virt() && !func.is_sgpr(func[at].reg())
}

/// Puts the operand's value into a new VGPR, and reads that.
pub fn move_into_vgpr(func: &mut Function, at: OpRef) {
    let Some(class) = func.operand_class(func[at.inst].opcode(), at.index) else { return };
    let opcode = match (class.bits(), class.is_sgpr()) {
        _ if func[at].is_reg() => op::COPY,
        (64, true) => op::S_MOV_B64,
        (_, true) => op::S_MOV_B32,
        (64, _) => op::V_MOV_B64_PSEUDO,
        (16, _) => op::V_MOV_B16_t16_e64,
        _ => op::V_MOV_B32_e32,
    };
    let (value, class) = (func[at], func.equivalent_class(Bank::Vgpr, class));
    let moved = func.emitter(at.inst).value(class, opcode, [value]);
    func.set_operand(at, moved);
}

pub fn read_first_lane(func: &mut Function, at: OpRef) {
    let value = func[at];
    let lane = func.emitter(at.inst).first_lane(value);
    func.set_operand(at, lane);
}

/// The addend of a multiply-accumulate is tied to its result.
pub fn require_vgpr_addend(func: &mut Function, inst: Inst) {
    if let Some(addend) = func.named(inst, Name::Src2).filter(|&at| !func.is_vgpr(func[at].reg())) {
        move_into_vgpr(func, addend);
    }
}

fn has_scalar_lane_selectors(opcode: Opcode) -> bool {
    use op::*;
    matches!(
        opcode,
        V_PERMLANE16_B32_e64
            | V_PERMLANEX16_B32_e64
            | V_PERMLANE_BCAST_B32_e64
            | V_PERMLANE_UP_B32_e64
            | V_PERMLANE_DOWN_B32_e64
            | V_PERMLANE_XOR_B32_e64
            | V_PERMLANE_IDX_GEN_B32_e64
    )
}

pub fn fit_vop3(func: &mut Function, inst: Inst) {
    let (opcode, st) = (func[inst].opcode(), func.st());
    let sources: SmallVec<[OpRef; 3]> =
        [Name::Src0, Name::Src1, Name::Src2].iter().map_while(|&name| func.named(inst, name)).collect();
    if has_scalar_lane_selectors(opcode) {
        for &selector in sources.iter().skip(1) {
            if is_vector_reg(func, selector) {
                read_first_lane(func, selector);
            }
        }
    }
    let mut sgprs: SmallVec<[Reg; 2]> = privileged_sgpr(func, inst, &sources).into_iter().collect();
    let mut bus_left = st.constant_bus_limit(opcode) as i32 - sgprs.len() as i32;
    let mut literals_left = i32::from(st.has(Feature::Vop3Literal));
    for &at in &sources {
        let fits = match func[at].as_reg() {
            None if func.is_inline_at(at) => continue,
            Some(reg) if !func.is_sgpr(reg) || sgprs.contains(&reg) => continue,
            None => {
                literals_left -= 1;
                literals_left >= 0 && bus_left > 0
            }
            Some(reg) => {
                sgprs.extend((bus_left > 0).then_some(reg));
                bus_left > 0
            }
        };
        bus_left -= 1;
        if !fits {
            move_into_vgpr(func, at);
        }
    }
    if matches!(opcode, op::V_FMAC_F32_e64 | op::V_FMAC_F16_e64) {
        require_vgpr_addend(func, inst);
    }
    for at in sources {
        if !func.packed_source_reads_low(at, func[at]) {
            move_into_vgpr(func, at);
        }
    }
}

/// The SGPR that gets a place on the constant bus first: one that cannot be moved, or else one that is read twice.
fn privileged_sgpr(func: &Function, inst: Inst, sources: &[OpRef]) -> Option<Reg> {
    let must_be_scalar = |&&at: &&OpRef| {
        func[at].is_reg() && func.operand_class(func[inst].opcode(), at.index).is_some_and(RegClass::is_sgpr)
    };
    let regs = sources.iter().map(|&at| func[at].reg()).filter(|&reg| func.is_sgpr(reg));
    let repeated = || regs.clone().find(|&reg| regs.clone().filter(|&other| other == reg).count() > 1);
    func.implicit_sgpr_read(inst)
        .some()
        .or_else(|| sources.iter().find(must_be_scalar).map(|&at| func[at].reg()))
        .or_else(repeated)
}

/// A lone register gets an even number by being the first of an aligned pair.
pub fn give_even_register(func: &mut Function, inst: Inst, name: Name) {
    let Some(at) = func.named(inst, name).filter(|_| func.st().needs_aligned_vgprs()) else { return };
    if func.operand_class(func[inst].opcode(), at.index).is_some_and(|class| class.bits() > 32) {
        return;
    }
    let (value, mut out) = (func[at].part(), func.emitter(inst));
    let undefined = out.value(class::VGPR_32, op::IMPLICIT_DEF, []);
    let pair = out.new_reg(class::VReg_64_Align2);
    out.sequence(pair, [(value, sub::sub0), (undefined.into(), sub::sub1)]);
    func.set_part(at, pair.part(sub::sub0));
    func.add_implicit_use(inst, pair);
}
