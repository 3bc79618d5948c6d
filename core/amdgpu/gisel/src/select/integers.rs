//! Sums with carries, sums of pointers, and logic that no rule takes.

use amdgpu_dag::select::multiply_add_opcode;
use amdgpu_dag::select::truth_tables::{Logic, Table, has_own_instruction};
use dag::prelude::Op;

use super::prelude::*;

const HALVES: [SubReg; 2] = [sub::sub0, sub::sub1];

fn logic_of(s: &Site, value: Reg) -> Option<(Op, [Reg; 2])> {
    [(G_AND, Op::And), (G_OR, Op::Or), (G_XOR, Op::Xor)]
        .into_iter()
        .find_map(|(opcode, op)| Some((op, s.pair_of(value, opcode)?)))
}

pub(super) fn truth_table(s: &mut Site) -> Option<()> {
    let [result] = s.regs();
    need!(s.st().has(Feature::Bitop3Insts) && s.is_on(VGPR, result));
    let mut table = Table::of(result, &|value| match (logic_of(s, value), s.own_number(value)) {
        (Some((op, inputs)), _) => Logic::Of(op, inputs.map(|it| s.beyond_copies(it))),
        (_, Some(0)) => Logic::Zeros,
        (_, Some(-1)) => Logic::Ones,
        _ => Logic::Other,
    })?;
    let (is_dword, (outer, inputs)) = (s.type_of(result) == Some(Llt::S32), logic_of(s, result)?);
    let is_plain = inputs.iter().any(|&it| logic_of(s, it).is_some_and(|(inner, _)| has_own_instruction(outer, inner)));
    need!(table.operations >= 4 || table.operations == 2 && is_dword && !is_plain);
    let opcode = match s.st() {
        _ if is_dword => V_BITOP3_B32_e64,
        st if st.uses_real_true16() => V_BITOP3_B16_gfx1250_t16_e64,
        st if st.has(Feature::True16) => V_BITOP3_B16_gfx1250_fake16_e64,
        _ => V_BITOP3_B16_e64,
    };
    let scalars: Vec<usize> = (0..table.sources.len()).filter(|&it| s.is_on(SGPR, table.sources[it])).collect();
    for place in scalars.into_iter().skip(s.st().constant_bus_limit(opcode) as usize) {
        table.sources[place] = s.value(class::VGPR_32, COPY, ops![table.sources[place]]);
    }
    table.sources.resize(3, table.sources[0]);
    let ([a, b, c], truths) = ([0, 1, 2].map(|it| table.sources[it]), i64::from(table.truths));
    s.fitted(
        opcode,
        result,
        if is_dword { ops![a, b, c, truths].to_vec() } else { ops![0, a, 0, b, 0, c, truths, 0].to_vec() },
    );
    Some(())
}

pub(super) fn scalar_logic(s: &mut Site) -> Option<()> {
    let (root, [result]) = (s.root, s.regs());
    let is_mask = s.is_on(VCC, result);
    need!(is_mask || s.is_on(SGPR, result));
    let form = if s.bits(result) > 32 || is_mask && s.st().is_wave64() { &Wave::OF_64 } else { &Wave::OF_32 };
    let opcode = match s.opcode() {
        G_AND => form.and,
        G_OR => form.or,
        _ => form.xor,
    };
    s.turn_into(opcode, s.operands::<3>());
    s.ignore_implicit_results(root);
    s.fit_all(root);
    Some(())
}

pub(super) fn sum(s: &mut Site) -> Option<()> {
    let (root, [result], [def, a, b]) = (s.root, s.regs(), s.operands());
    need!(!s.type_of(result)?.is_vector());
    let subtracts = s.opcode() == G_SUB;
    let either = |sum, difference| if subtracts { difference } else { sum };
    let inst = match s.bits(result) {
        32 if s.is_on(SGPR, result) => s.put_ignoring_scc(either(S_ADD_U32, S_SUB_U32), result, [a, b]),
        32 if s.st().has(Feature::AddNoCarryInsts) => {
            s.turn_into(either(V_ADD_U32_e64, V_SUB_U32_e64), ops![def, a, b, 0]);
            root
        }
        32 => {
            let carry = new_mask(s);
            s.add(build(either(V_ADD_CO_U32_e64, V_SUB_CO_U32_e64)).def(result).dead_def(carry).ops(ops![a, b, 0]))
        }
        _ => return wide_sum(s, result, [a, b]),
    };
    s.fit_all(inst);
    Some(())
}

fn new_mask(s: &mut Site) -> Reg {
    let class = s.wave().mask_class;
    s.new_reg(class)
}

fn wide_sum(s: &mut Site, result: Reg, addends: [Operand; 2]) -> Option<()> {
    let is_scalar = s.is_on(SGPR, result);
    let (whole, half) =
        if is_scalar { (class::SReg_64_XEXEC, class::SReg_32) } else { (class::VReg_64, class::VGPR_32) };
    let [lows, highs] = HALVES.map(|index| {
        addends.map(|it| Operand::from(s.part(half, it.reg(), index)).with(RegFlags::KILL.when(it.is_kill())))
    });
    let [low, high] = s.new_regs(half);
    if is_scalar {
        s.put(S_ADD_U32, low, lows);
        s.put_ignoring_scc(S_ADDC_U32, high, highs);
    } else {
        let carry = new_mask(s);
        s.add(build(V_ADD_CO_U32_e64).def(low).def(carry).ops(lows).imm(0));
        let unused = new_mask(s);
        let inst = s.add(build(V_ADDC_U32_e64).def(high).dead_def(unused).ops(highs).killed(carry).imm(0));
        s.fit_all(inst);
    }
    s.join(result, low, high);
    s.narrow(result, whole)
}

pub(super) fn sum_with_carry(s: &mut Site) -> Option<()> {
    let (root, [result, carry, a, b, carry_in]) = (s.root, s.regs());
    let (vector, scalar) = match s.opcode() {
        G_UADDO => (V_ADD_CO_U32_e64, S_ADD_U32),
        G_USUBO => (V_SUB_CO_U32_e64, S_SUB_U32),
        G_UADDE => (V_ADDC_U32_e64, S_ADDC_U32),
        _ => (V_SUBB_U32_e64, S_SUBB_U32),
    };
    if s.is_lane_mask(carry) {
        s.turn_into(vector, [s[root].explicit(), &[Operand::Imm(0)]].concat());
        s.fit_all(root);
        return Some(());
    }
    if carry_in.is_virt() {
        s.copy(reg::SCC, carry_in);
    }
    let addends = [s.source(2), s.source(3)];
    let inst = s.put(scalar, result, addends);
    if s.has_uses(carry) {
        s.copy(carry, reg::SCC);
        s.assume(carry, class::SReg_32);
    } else {
        s.ignore_implicit_results(inst);
    }
    s.narrow_all(&[result, a, b, carry_in], class::SReg_32)
}

pub(super) fn wide_multiply_add(s: &mut Site) -> Option<()> {
    let (root, [result, carry, a, b, c]) = (s.root, s.operands());
    let opcode = multiply_add_opcode(&s.st(), s.opcode() == G_AMDGPU_MAD_I64_I32, s.has_uses(carry.reg()));
    let results = [result.with(RegFlags::EARLY_CLOBBER), carry].into_iter().take(facts().desc(opcode).num_defs());
    s.turn_into(opcode, results.chain(ops![a, b, c, 0]));
    s.fit_all(root);
    Some(())
}

pub(super) fn field(s: &mut Site) -> Option<()> {
    let [result, source, offset, width] = s.regs();
    s.fitted(if s.opcode() == G_SBFX { V_BFE_I32_e64 } else { V_BFE_U32_e64 }, result, ops![source, offset, width]);
    Some(())
}

/// A half of the pointer whose mask is all ones is only copied.
pub(super) fn masked_pointer(s: &mut Site) -> Option<()> {
    let [result, pointer, mask] = s.regs();
    need!(s.bank(result) == s.bank(pointer));
    let ones = s.known(mask).one.to_u64()?;
    let is_kept = [ones as u32 == u32::MAX, (ones >> 32) as u32 == u32::MAX];
    let (opcode, half) =
        if s.is_on(VGPR, result) { (V_AND_B32_e64, class::VGPR_32) } else { (S_AND_B32, class::SReg_32) };
    if opcode == S_AND_B32 && s.bits(result) == 64 && is_kept == [false; 2] {
        let inst = s.put_ignoring_scc(S_AND_B64, result, ops![pointer, mask]);
        s.fit_all(inst);
        return Some(());
    }
    [result, pointer, mask].into_iter().try_for_each(|reg| s.narrow_to_bank(reg))?;
    if s.bits(result) == 32 {
        let inst = s.put(opcode, result, ops![pointer, mask]);
        s.ignore_implicit_results(inst);
        return Some(());
    }
    let [high, low] = s.new_regs(half);
    s.copy(low, pointer.part(sub::sub0));
    s.copy(high, pointer.part(sub::sub1));
    let [low, high] = [(low, 0), (high, 1)].map(|(bits, side)| {
        if is_kept[side] {
            return bits;
        }
        let mask = s.part(half, mask, HALVES[side]);
        s.value(half, opcode, ops![bits, mask])
    });
    s.join(result, low, high);
    Some(())
}

/// The rules take a double only if its source is in SGPRs too.
pub(super) fn scalar_sign_of_double(s: &mut Site) -> Option<()> {
    const SIGN: u32 = 1 << 31;
    let [result, source] = s.regs();
    need!(s.is_on(SGPR, result) && s.type_of(result) == Some(Llt::S64));
    let (opcode, mask, source) = match s.argument_of(s.beyond_copies(source), G_FABS) {
        _ if s.opcode() == G_FABS => (S_AND_B32, !SIGN, source),
        Some(inner) => (S_OR_B32, SIGN, inner),
        None => (S_XOR_B32, SIGN, source),
    };
    s.narrow_all(&[source, result], class::SReg_64)?;
    let [low, high] = HALVES.map(|index| s.part(class::SReg_32, source, index));
    let (mask, changed) = (s.value(class::SReg_32, S_MOV_B32, ops![mask]), s.new_reg(class::SReg_32));
    s.put_ignoring_scc(opcode, changed, ops![high, mask]);
    s.join(result, low, changed);
    Some(())
}
