//! The target's part in the peephole optimiser and in sinking.
//!
//! ```text
//! %1 = S_AND_B32 %0, 4
//! S_CMP_LG_U32 %1, 0     =>   S_BITCMP1_B32 %0, 2
//! ```

use amdgpu_facts::op::*;
use codegen::analysis::Cycles;

use crate::prelude::*;
use crate::valu::legalize::legalize;
use amdgpu::inst::constants::literal_forms;
use amdgpu::inst::moves::{constant_of, fold_constant_into_copy, foldable_source, part_of_constant};

impl codegen::ssa::sink::Hooks for crate::hooks::Answers {
    fn objection(&self, func: &Function, inst: Inst, to: Block, cycles: &Cycles) -> Option<&'static str> {
        let diverges =
            |block: Block| func.terminators(block).any(|exit| matches!(func[exit].opcode(), SI_IF | SI_ELSE | SI_LOOP));
        let scalars = func[inst].after_defs().iter().filter(|input| input.is_virt() && func.is_sgpr(input.reg()));
        let around =
            scalars.filter_map(|input| func.def_of(input.reg())).flat_map(|def| cycles.enclosing(func.block_of(def)));
        let mut left = around.filter(|&cycle| func[inst].opcode() != SI_IF_BREAK && !cycles.contains(cycle, to));
        let reason =
            "lanes leave the loop at different times, and its SGPR input then holds only the last round's value";
        left.any(|cycle| cycles.exiting_blocks(func, cycle).any(diverges)).then_some(reason)
    }

    fn pressure_limit(&self, func: &Function, set: usize) -> u32 {
        amdgpu::regs::pressure_limit(func, set)
    }
}

impl codegen::ssa::peephole::Hooks for crate::hooks::Answers {
    fn makes_constant(&self, func: &Function, inst: Inst) -> bool {
        constant_of(&func[inst]).is_some()
    }

    fn fold_constant(&self, func: &mut Function, user: Inst, def: Inst) -> Result<bool> {
        if func[user].is_copy() {
            return Ok(fold_constant_into_copy(func, user, def));
        }
        let Some(needs_legalizing) = fold_into_multiply_add(func, user, def) else { return Ok(false) };
        if needs_legalizing {
            legalize(func, user)?;
        }
        if !func.has_uses(func[def].op(0).reg()) {
            func.erase(def);
        }
        Ok(true)
    }

    fn drop_comparison(&self, func: &mut Function, inst: Inst) -> bool {
        let (left, right) = (func[inst].op(0), func[inst].op(1));
        let is_whole = left.is_virt() && left.sub().is_none() && right.sub().is_none();
        if !is_whole {
            return false;
        }
        let Some((def, constant)) = func.def_of(left.reg()).zip(moved_constant(func, right)) else {
            return false;
        };
        let tests_nonzero = constant == 0
            && matches!(
                func[inst].opcode(),
                S_CMP_LG_U32 | S_CMP_LG_I32 | S_CMPK_LG_U32 | S_CMPK_LG_I32 | S_CMP_LG_U64
            );
        test_bit(func, inst, def, constant).is_some() || tests_nonzero && reuse_nonzero_test(func, inst, def)
    }
}

fn moved_constant(func: &Function, operand: Operand) -> Option<i64> {
    let def =
        || func.only_definer(operand.reg()).filter(|&def| operand.is_virt() && foldable_source(&func[def]).is_some());
    operand.as_imm().or_else(|| func[def()?].op(1).as_imm())
}

/// Erases `repeat` and keeps the SCC of `first` for its readers, if nothing in between writes SCC.
fn keep_scc(func: &mut Function, first: Inst, repeat: Inst) -> bool {
    let is_quiet = |inst: &Inst| *inst != repeat && !func[*inst].modifies_reg(reg::SCC);
    let between: Vec<Inst> = func.insts_from(func.after(first)).take_while(is_quiet).collect();
    if func.next(between.last().copied().unwrap_or(first)) != Some(repeat) {
        func.declined(&[repeat, first], || "stays: SCC held its outcome once, but not any more".into());
        return false;
    }
    if let Some(index) = func[first].find_exact_def(reg::SCC) {
        func.set_dead(first.op(index), false);
    }
    if let Some(&last_reader) = between.iter().rfind(|&&inst| func[inst].kills_reg(reg::SCC)) {
        func.clear_kills_of(last_reader, reg::SCC);
    }
    func.removed(&[repeat, first], || "removed: SCC holds its outcome already".into());
    func.erase(repeat);
    true
}

/// A comparison of an AND with one bit says whether that bit is set, as does the AND's own SCC.
fn test_bit(func: &mut Function, compare: Inst, and: Inst, constant: i64) -> Option<()> {
    // Whether the comparison is with the bit or with 0, whether it can be turned round, and whether it is signed.
    let (is_with_bit, is_equality, is_signed) = match func[compare].opcode() {
        S_CMP_EQ_U32 | S_CMP_EQ_I32 | S_CMPK_EQ_U32 | S_CMPK_EQ_I32 | S_CMP_EQ_U64 => (true, true, false),
        S_CMP_LG_U32 | S_CMP_LG_I32 | S_CMPK_LG_U32 | S_CMPK_LG_I32 | S_CMP_LG_U64 => (false, true, false),
        S_CMP_GE_U32 | S_CMPK_GE_U32 => (true, false, false),
        S_CMP_GE_I32 | S_CMPK_GE_I32 => (true, false, true),
        S_CMP_GT_U32 | S_CMPK_GT_U32 => (false, false, false),
        S_CMP_GT_I32 | S_CMPK_GT_I32 => (false, false, true),
        _ => return None,
    };
    let is_wide = matches!(func[compare].opcode(), S_CMP_EQ_U64 | S_CMP_LG_U64);
    if !matches!(func[and].opcode(), S_AND_B32 | S_AND_B64) {
        return None;
    }
    let one_bit = |index: usize| {
        let mask = moved_constant(func, func[and].op(index))? as u64 & if is_wide { u64::MAX } else { u32::MAX.into() };
        mask.is_power_of_two().then(|| (mask as i64, func[and].op(3 - index)))
    };
    let (mask, value) = one_bit(1).or_else(|| one_bit(2)).filter(|found| !is_signed || found.0 != 1 << 31)?;
    let (result, if_set) = (func[and].op(0).reg(), if is_with_bit { mask } else { 0 });
    let is_inverted = constant != if_set;
    if is_inverted && !(is_equality && constant == if_set ^ mask && func.has_one_use(result)) {
        return None;
    }
    if !keep_scc(func, and, compare) {
        return None;
    }
    if !func.has_uses(result) {
        let opcode = [[S_BITCMP1_B32, S_BITCMP0_B32], [S_BITCMP1_B64, S_BITCMP0_B64]][usize::from(is_wide)]
            [usize::from(is_inverted)];
        func.emitter(and).put_bare(opcode, ops![value, mask.trailing_zeros()]);
        func.erase(and);
    }
    Some(())
}

/// Whether `data` gives a constant other than 0 if SCC is set, and else 0.
fn widens_scc(data: &InstData) -> bool {
    matches!(data.opcode(), S_CSELECT_B32 | S_CSELECT_B64)
        && data.op(1).as_imm().is_some_and(|value| value != 0)
        && data.op(2) == Operand::Imm(0)
}

fn sets_scc_if_nonzero(data: &InstData) -> bool {
    const OPERATIONS: &str =
        "ABS ABSDIFF AND ANDN2 ASHR BCNT0 BCNT1 BFE LSHL LSHR NAND NOR NOT OR ORN2 QUADMASK WQM XNOR XOR";
    let mut words = data.name().split('_');
    let is_listed = words.next() == Some("S")
        && words.next().is_some_and(|word| OPERATIONS.split(' ').any(|listed| listed == word));
    is_listed && words.all(|word| matches!(word, "B32" | "B64" | "I32" | "I64" | "U32" | "U64"))
}

fn reuse_nonzero_test(func: &mut Function, compare: Inst, def: Inst) -> bool {
    if !(sets_scc_if_nonzero(&func[def]) || widens_scc(&func[def])) || !keep_scc(func, def, compare) {
        return false;
    }
    // The OR of the halves of a 64-bit value is how that is compared with 0.
    let half = |index: usize, part: SubReg| {
        let copy = func
            .def_of(func[def].op(index).as_reg()?)
            .filter(|&copy| func[copy].is_copy() && func[copy].op(1).sub() == part)?;
        Some(func[copy].op(1).reg())
    };
    let is_only_test = func[def].opcode() == S_OR_B32 && !func.has_uses(func[def].op(0).reg());
    let whole = half(1, sub::sub0).filter(|&whole| is_only_test && half(2, sub::sub1) == Some(whole));
    if let Some(select) = whole.and_then(|whole| func.def_of(whole)).filter(|&select| widens_scc(&func[select])) {
        keep_scc(func, select, def);
    }
    true
}

/// Gives a multiply-add the form with a literal factor or addend. Returns whether its operands may need legalizing.
fn fold_into_multiply_add(func: &mut Function, user: Inst, def: Inst) -> Option<bool> {
    let (st, data, reg) = (func.st(), &func[user], func[def].op(0).reg());
    let [with_addend, with_factor] = literal_forms(match data.opcode() {
        V_MAD_F32_e64 | V_MAC_F32_e64 => V_MAD_F32_e64,
        V_MAD_F16_e64 | V_MAC_F16_e64 => V_MAD_F16_e64,
        V_FMA_F32_e64 | V_FMAC_F32_e64 => V_FMA_F32_e64,
        V_FMA_F64_e64 | V_FMAC_F64_e64 => V_FMA_F64_e64,
        V_FMA_F16_e64 | V_FMAC_F16_e64 if !st.has(Feature::True16) => V_FMA_F16_e64,
        _ => return None,
    })?;
    if !func.has_one_use(reg) || data.has_modifiers_set() {
        return None;
    }
    let value = constant_of(&func[def])?;
    let [a, b, c] = [func.named(user, Name::Src0)?, func.named(user, Name::Src1)?, func.named(user, Name::Src2)?];
    if func.is_inline_for(data.opcode(), a.index, Operand::Imm(value)) {
        return None;
    }
    let folded = [b, a, c].into_iter().find(|&at| func[at].reg() == reg)?;
    let (literal, has_one_bus) =
        (part_of_constant(value, func[folded].sub())?, st.constant_bus_limit(data.opcode()) < 2);
    let is_sgpr = |func: &Function, at: OpRef| func[at].is_reg() && func.is_sgpr(func[at].reg());
    let moved = |func: &Function, at: OpRef| {
        func.only_definer(func[at].as_reg()?).filter(|&mov| func[mov].is_move_imm()).map(|mov| mov.op(1))
    };

    if folded == c {
        // The literal takes the constant bus, so a factor in an SGPR must become an inline constant.
        let inline = |func: &Function, at: OpRef| {
            let constant = moved(func, at)?;
            (func.is_inline_at(constant) && func.has_one_use(func[at].reg())).then(|| func[constant].imm())
        };
        match (inline(func, a), inline(func, b)) {
            _ if !has_one_bus => {}
            (Some(constant), _) => func.set_operand(a, constant),
            _ if is_sgpr(func, a) => return None,
            (_, Some(constant)) if func.swap_sources(user) => func.set_operand(a, constant),
            _ if is_sgpr(func, b) => return None,
            _ => {}
        }
        if !st.has_encoding(with_addend) {
            return None;
        }
    } else {
        let factor = if folded == b { a } else { b };
        // If the addend is a literal too, folding that one is better.
        let has_literal_addend = moved(func, c).is_some_and(|at| !func.is_inline_at(at));
        let fits =
            func[factor].is_reg() && !(has_one_bus && is_sgpr(func, factor)) && func[c].is_reg() && !is_sgpr(func, c);
        if !fits || has_literal_addend || !st.has_encoding(with_factor) {
            return None;
        }
        let factor = func[factor];
        func.set_part(a, factor.part());
        func.set_kill(a, factor.is_kill());
    }
    func.untie(c);
    func.set_operand(if folded == c { c } else { b }, literal);
    func.remove_modifiers(user);
    func.set_opcode(user, if folded == c { with_addend } else { with_factor });
    Some(folded == c)
}
