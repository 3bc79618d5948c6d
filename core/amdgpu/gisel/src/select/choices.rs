//! Comparisons, and the choices and branches that read them. A condition is a lane mask, or a dword that goes through SCC.

use mir::Predicate;

use super::copies::{constant_mask, from_scc};
use super::prelude::*;
use super::sources::Source;

/// How opcodes spell a predicate, and the letter of its type.
fn spelling(predicate: Predicate) -> Option<(String, char)> {
    #[rustfmt::skip]
    const OF_FLOATS: [&str; 16] =
        ["F", "EQ", "GT", "GE", "LT", "LE", "LG", "O", "U", "NLG", "NLE", "NLT", "NGE", "NGT", "NEQ", "TRU"];
    if let Some(name) = OF_FLOATS.get(usize::from(predicate.0)) {
        return Some((name.to_string(), 'F'));
    }
    let name = predicate.name().to_uppercase();
    Some((name.get(name.len().checked_sub(2)?..)?.to_owned(), if name.starts_with('S') { 'I' } else { 'U' }))
}

fn vector_comparison(st: &Subtarget, predicate: Predicate, bits: u32) -> Option<Opcode> {
    let (name, kind) = spelling(predicate)?;
    let encoding = match bits {
        16 if st.uses_real_true16() => "_t16",
        16 if st.has(Feature::True16) => "_fake16",
        16 if !st.has(Feature::Has16BitInsts) => return None,
        _ => "",
    };
    // A comparison whose result is a number takes "less or greater" for "not equal".
    facts().opcode_named(&format!("V_CMP_{}_{kind}{bits}{encoding}_e64", if name == "LG" { "NEQ" } else { &name }))
}

fn scalar_comparison(st: &Subtarget, predicate: Predicate, bits: u32) -> Option<Opcode> {
    need!(bits == 32 || if bits == 64 { st.has_scalar_compare_64() } else { st.has(Feature::SaluFloat) });
    let (name, kind) = spelling(predicate)?;
    facts().opcode_named(&format!("S_CMP_{}_{kind}{bits}", if name == "NE" { "LG" } else { &name }))
}

/// A comparison into a lane mask, with the modifiers that the opcode has.
fn compare(s: &mut Site, opcode: Opcode, mask: Reg, sources: [(Operand, i64); 2]) -> Option<()> {
    let desc = facts().desc(opcode);
    let mut inputs = vec![Operand::Imm(0); desc.num_operands() - 1];
    let names = [[Name::Src0, Name::Src0Modifiers], [Name::Src1, Name::Src1Modifiers]];
    for ((value, modifiers), [name, modifiers_name]) in sources.into_iter().zip(names) {
        inputs[opcode.index_of(name)? - 1] = value;
        if let Some(index) = opcode.index_of(modifiers_name) {
            inputs[index - 1] = modifiers.into();
        }
    }
    // If that fails, the result goes through a copy.
    _ = s.narrow(mask, s.wave().bool_class);
    s.fitted(opcode, mask, inputs);
    Some(())
}

pub(super) fn comparison(s: &mut Site) -> Option<()> {
    let [result, Operand::Predicate(predicate), a, b] = s.operands() else { return None };
    let (result, bits) = (result.reg(), s.bits(a.reg()));
    if s.is_lane_mask(result) {
        need!(predicate.is_int());
        return compare(s, vector_comparison(&s.st(), predicate, bits)?, result, [(a, 0), (b, 0)]);
    }
    let opcode = scalar_comparison(&s.st(), predicate, bits)?;
    let inst = s.put_bare(opcode, [a, b]);
    s.fit_all(inst);
    from_scc(s, result, class::SReg_32)
}

pub(super) fn comparison_as_number(s: &mut Site) -> Option<()> {
    let ([result], [a, b, code]) = (s.regs(), s.arguments()?);
    need!(!s.is_lane_mask(result) && s.bits(result) == s.wave().size && s.bits(a.reg()) != 1);
    if !matches!(code.imm(), 0..16 | 32..42) {
        s.put(IMPLICIT_DEF, result, []);
        return s.narrow(result, s.wave().bool_class);
    }
    let opcode = vector_comparison(&s.st(), Predicate(code.imm() as u8), s.bits(a.reg()))?;
    let sources = [a, b].map(|operand| {
        let mut source = Source::of(s, operand.reg());
        if !s.is_on(VGPR, source.value) {
            let copy = s.new_reg_like(operand.reg());
            s.copy(copy, source.value);
            source.value = copy;
        }
        (source.value.into(), source.modifiers)
    });
    compare(s, opcode, result, sources)
}

pub(super) fn choice(s: &mut Site) -> Option<()> {
    let ([result, condition], [_, mask, yes, no]) = (s.regs(), s.operands());
    if s.is_lane_mask(condition) {
        need!(s.bits(result) <= 32);
        s.fitted(V_CNDMASK_B32_e64, result, ops![0, no, 0, yes, mask]);
        return Some(());
    }
    s.copy(reg::SCC, condition);
    s.assume(condition, s.own_class(condition)?);
    s.fitted(if s.bits(result) == 64 { S_CSELECT_B64 } else { S_CSELECT_B32 }, result, [yes, no]);
    Some(())
}

/// Whether a test holds for a mask, by `judge`: `Ok` with the answer, or `Err` with the masks that it hangs on. With `is_any`
/// one of those is enough.
fn search(mask: Reg, is_any: bool, judge: impl Fn(Reg) -> Result<bool, Vec<Reg>>) -> bool {
    let (mut pending, mut seen) = (vec![mask], std::collections::BTreeSet::new());
    while let Some(next) = pending.pop() {
        match judge(next) {
            Ok(answer) if answer == is_any => return is_any,
            Ok(_) => {}
            Err(inputs) => pending.extend(inputs.into_iter().filter(|&it| seen.insert(it))),
        }
    }
    !is_any
}

/// A comparison clears the bits of the lanes that are off.
fn comes_of_comparisons(s: &Site, mask: Reg) -> bool {
    search(mask, false, |mask| match s.def_of(mask).filter(|_| mask.is_virt()) {
        Some(def) if matches!(s[def].opcode(), COPY | G_AND | G_OR | G_XOR) => Err(s.inputs(def)),
        Some(def) => Ok(matches!(s[def].opcode(), G_ICMP | G_FCMP) || s.intrinsic(def) == Some(intrinsic::CLASS)),
        None => Ok(false),
    })
}

/// The lanes that are on stay the same within a block.
fn is_within_exec(s: &Site, mask: Reg) -> bool {
    search(mask, true, |mask| match s.def_of(mask).filter(|&def| s.block_of(def) == s.block_of(s.root)) {
        Some(def) if s[def].opcode() == G_AND => Err(s.inputs(def)),
        Some(def) if s[def].is_copy() => Ok(s.own_bank(mask) == Some(VCC) && s.own_bank(s.reg(def, 1)) == Some(SGPR)),
        Some(def) => Ok(matches!(s[def].opcode(), G_ICMP | G_FCMP)),
        None => Ok(false),
    })
}

pub(super) fn branch(s: &mut Site) -> Option<()> {
    let (wave, [mut condition], [_, target]) = (s.wave(), s.regs(), s.operands());
    let (holder, class, opcode) = if s.is_lane_mask(condition) {
        if !comes_of_comparisons(s, condition) {
            let masked = s.new_reg(wave.bool_class);
            s.put_ignoring_scc(wave.and, masked, ops![condition, wave.exec]);
            condition = masked;
        }
        (wave.vcc, wave.bool_class, S_CBRANCH_VCCNZ)
    } else {
        need!(s.type_of(condition) == Some(Llt::S32));
        (reg::SCC, class::SReg_32, S_CBRANCH_SCC1)
    };
    s.assume(condition, class);
    s.copy(holder, condition);
    s.put_bare(opcode, [target]);
    Some(())
}

/// The upper half of a 64-bit result is empty in a wave of 32.
pub(super) fn ballot(s: &mut Site) -> Option<()> {
    let (wave, [result, _, condition]) = (s.wave(), s.regs());
    need!(s.bits(result) == wave.size || s.bits(result) == 64);
    let mask = if s.bits(result) == wave.size { result } else { s.new_reg(wave.bool_class) };
    if let Some(number) = s.number(condition) {
        constant_mask(s, mask, number != 0)?;
    } else if is_within_exec(s, condition) {
        s.copy(mask, condition);
        s.narrow(mask, wave.bool_class)?;
    } else {
        let inst = s.put_ignoring_scc(wave.and, mask, ops![condition, wave.exec]);
        s.fit_all(inst);
    }
    if mask != result {
        let zero = s.value(class::SReg_32, S_MOV_B32, ops![0]);
        s.join(result, mask, zero);
    }
    Some(())
}

pub(super) fn leave_loop(s: &mut Site) -> Option<()> {
    let (class, [result, _, condition, gone]) = (s.wave().mask_class, s.operands());
    s.put_bare(SI_IF_BREAK, [result, condition, gone]);
    for mask in [result, condition, gone] {
        s.set_class(mask.reg(), class);
    }
    Some(())
}

pub(super) fn rejoin(s: &mut Site) -> Option<()> {
    let [mask] = s.arguments()?;
    s.put_bare(SI_END_CF, [mask]);
    s.assume(mask.reg(), s.wave().mask_class);
    Some(())
}
