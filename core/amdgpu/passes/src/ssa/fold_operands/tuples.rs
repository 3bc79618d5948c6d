//! What the parts of a `REG_SEQUENCE` come from, and tuples that hold one constant throughout.

use codegen::ssa::CHAIN_LIMIT;

use crate::prelude::*;
use amdgpu::inst::moves::foldable_source;

/// The constant or the earliest register that moves and copies hand on to the operand at `at`.
pub fn first_source(func: &Function, at: OpRef) -> OpRef {
    let step = |at: &OpRef| {
        let def = func.def_of(Some(func[*at]).filter(|operand| operand.is_virt() && operand.sub().is_none())?.reg())?;
        let index = foldable_source(&func[def])?;
        (func[def].op(index).is_imm() || func[def].op(index).is_virt()).then(|| def.op(index))
    };
    std::iter::successors(Some(at), step).take(CHAIN_LIMIT).last().unwrap_or(at)
}

pub fn inputs(func: &Function, sequence: Inst) -> impl Iterator<Item = (OpRef, SubReg)> {
    (1..func[sequence].num_explicit())
        .step_by(2)
        .map(move |index| (sequence.op(index), func[sequence].op(index + 1).imm_sub()))
}

/// The class of the first part, if all parts are of one kind.
pub fn part_class(func: &Function, sequence: Inst) -> Option<RegClass> {
    let mut classes = inputs(func, sequence)
        .map(|(at, _)| func.class(func[at].reg()).part(func[at].sub()).unwrap_or(func.class(func[at].reg())));
    let first = classes.next()?;
    classes.all(|class| facts().common_sub_class(first, class).is_some()).then_some(first)
}

/// The constant in every part, or in every pair of parts, and the class of such a part.
pub fn splat(func: &Function, sequence: Inst) -> Option<(i64, RegClass)> {
    let parts = inputs(func, sequence).map(|(at, index)| Some((func[first_source(func, at)].as_imm()?, index)));
    let parts: Vec<(i64, SubReg)> = parts.collect::<Option<_>>()?;
    let class = part_class(func, sequence)?;
    if parts.iter().all(|part| part.0 == parts[0].0) {
        return Some((parts[0].0, class));
    }
    let channel = |index: SubReg| facts().sub_reg_offset(index).div_ceil(32);
    let merge = |pair: &[(i64, SubReg)]| match *pair {
        [low, high] if channel(low.1) + 1 == channel(high.1) => Some(i64::from(low.0 as u32) | high.0 << 32),
        _ => None,
    };
    let value = merge(&parts[..2]).filter(|_| parts[0].0 != parts[1].0)?;
    let pair_class = func.class(func[sequence].op(0).reg()).part(sub::sub0_sub1)?;
    parts.chunks(2).all(|pair| merge(pair) == Some(value)).then_some((value, pair_class))
}

/// Whether the operand repeats an inline constant over parts of the same size.
pub fn takes_splat(func: &Function, at: OpRef, (value, class): (i64, RegClass)) -> bool {
    use OperandType::*;
    let ty = func[at.inst].operand_type(at.index);
    let Some(read) = func.operand_class(func[at.inst].opcode(), at.index).filter(|_| ty.is_source()) else {
        return false;
    };
    let element = match ty {
        AccInt32 | AccFp32 | InlineInt32 | InlineFp32 => read.part(sub::sub0),
        AccFp64 | InlineFp64 | InlineInt64 => read.part(sub::sub0_sub1),
        _ => None,
    };
    // These two look the same at every element size.
    let fits =
        matches!(value, 0 | -1) || element.is_some_and(|element| facts().common_sub_class(element, class).is_some());
    fits && func.is_legal_at(at, Operand::Imm(value))
}
