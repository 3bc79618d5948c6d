//! The bank that each operand of an instruction should be in.

use amdgpu::address_space::{LOCAL, PRIVATE, REGION};
use amdgpu_facts::bank::AGPR;

use super::{intrinsics, memory};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Want {
    pub bank: RegBank,
    /// A value of 64 bits that the vector unit takes 32 at a time.
    pub is_halved: bool,
}

/// By operand. It may end early.
pub(super) type Mapping = Vec<Option<Want>>;

#[derive(Clone, Copy)]
pub(super) struct Operands<'f> {
    pub func: &'f Function,
    pub inst: Inst,
}

impl Operands<'_> {
    /// The places of those that are registers.
    pub fn registers(self) -> impl Iterator<Item = usize> {
        let data = &self.func[self.inst];
        (0..data.num_explicit()).filter(|&index| data.op(index).as_reg().is_some_and(|reg| !reg.is_none()))
    }

    pub fn bank(self, index: usize) -> Option<RegBank> {
        bank_of(self.func, self.func[self.inst].operands().get(index)?.as_reg()?)
    }

    pub fn ty(self, index: usize) -> Option<Llt> {
        self.func.type_of(self.func[self.inst].operands().get(index)?.as_reg()?)
    }

    pub fn bits(self, index: usize) -> u32 {
        self.ty(index).map_or(0, Llt::bits)
    }

    pub fn are_scalar(self) -> bool {
        self.registers().all(|index| self.bank(index).is_none_or(|bank| bank == SGPR))
    }

    /// `bank` is given each register's place among the registers, and among the operands.
    pub fn each(self, bank: impl Fn(usize, usize) -> RegBank) -> Mapping {
        let mut mapping = vec![None; self.func[self.inst].num_operands()];
        for (place, index) in self.registers().enumerate() {
            mapping[index] = Some(Want { bank: bank(place, index), is_halved: false });
        }
        mapping
    }

    /// For the registers in order. The last bank goes on to the end.
    pub fn listed(self, banks: &[RegBank]) -> Mapping {
        self.each(|place, _| banks[place.min(banks.len() - 1)])
    }

    pub fn on_vector_unit(self) -> Mapping {
        self.each(|_, index| if self.bits(index) == 1 { VCC } else { VGPR })
    }

    pub fn on_scalar_unit_if(self, has_operation: bool) -> Mapping {
        if has_operation && self.are_scalar() { self.listed(&[SGPR]) } else { self.on_vector_unit() }
    }

    /// Where a value that is made of them all belongs.
    fn joint_bank(self, places: impl Iterator<Item = usize>) -> Option<RegBank> {
        places.filter_map(|index| self.bank(index)).reduce(|a, b| if a == b && a != VCC { a } else { VGPR })
    }

    /// Those of these operands that have 64 bits and are wanted in VGPRs go by halves.
    fn halving(self, mut mapping: Mapping, places: &[usize]) -> Mapping {
        for &index in places {
            if let Some(want) = &mut mapping[index] {
                want.is_halved = want.bank == VGPR && self.bits(index) == 64;
            }
        }
        mapping
    }

    fn result_in(self, bank: RegBank) -> Mapping {
        vec![Some(Want { bank, is_halved: false })]
    }
}

/// `None` if llc knows of none.
#[rustfmt::skip]
pub(super) fn usual(func: &Function, inst: Inst) -> Option<Mapping> {
    use op::*;
    let (it, st) = (Operands { func, inst }, func.st());
    let is_narrow_scalar = it.ty(0).is_some_and(|ty| ty == Llt::S16 || ty == Llt::S32);
    let has_floats = st.has(Feature::SaluFloat);
    let own = |index| it.bank(index).unwrap_or(VGPR);
    Some(match func[inst].opcode() {
        _ if it.registers().next().is_none() => Vec::new(),
        COPY | G_FREEZE => copy(it)?,
        PHI => it.result_in(it.registers().find_map(|index| it.bank(index))?),
        G_PHI => it.result_in(phi(it)?),
        REG_SEQUENCE => it.result_in(if it.registers().skip(1).all(|index| own(index) == SGPR) { SGPR } else { VGPR }),
        _ if func.intrinsic(inst).is_some() => intrinsics::usual(it)?,

        G_AND | G_OR | G_XOR | G_MUL if it.bits(0) == 1 => logic_on_conditions(it),
        opcode @ (G_AND | G_OR | G_XOR | G_MUL) if it.bits(0) == 64 && !it.are_scalar() => {
            let is_whole = opcode == G_MUL && st.has_vector_mul_64();
            it.halving(it.listed(&[VGPR, own(1), own(2)]), if is_whole { &[] } else { &[0] })
        }
        G_AND | G_OR | G_XOR | G_MUL | G_ADD | G_SUB | G_PTR_ADD | G_PTRMASK | G_SHL | G_LSHR | G_ASHR | G_ABS | G_UADDO
        | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE | G_SBFX | G_UBFX | G_SHUFFLE_VECTOR | G_AMDGPU_S_MUL_I64_I32
        | G_AMDGPU_S_MUL_U64_U32 => it.on_scalar_unit_if(true),
        G_SMIN | G_SMAX | G_UMIN | G_UMAX => it.on_scalar_unit_if(it.bits(0) != 64 || !st.has(Feature::Gfx1250Insts)),
        G_UMULH | G_SMULH => it.on_scalar_unit_if(st.has(Feature::Gfx9Insts)),
        G_AMDGPU_MAD_U64_U32 | G_AMDGPU_MAD_I64_I32 => {
            let has_scalar_factors = [2, 3].into_iter().all(|index| it.bank(index).is_none_or(|bank| bank == SGPR));
            if has_scalar_factors && !it.are_scalar() && !st.has(Feature::FullRate64Ops) {
                it.listed(&[VGPR, VCC, SGPR, SGPR, VGPR])
            } else {
                it.on_scalar_unit_if(true)
            }
        }

        G_FADD | G_FSUB | G_FMUL | G_FMA | G_STRICT_FADD | G_STRICT_FSUB | G_STRICT_FMUL | G_STRICT_FMA | G_FFLOOR | G_FCEIL
        | G_INTRINSIC_ROUNDEVEN | G_INTRINSIC_TRUNC | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM | G_FMINIMUMNUM
        | G_FMAXIMUMNUM => it.on_scalar_unit_if(has_floats && is_narrow_scalar),
        G_FPTOSI | G_FPTOUI | G_SITOFP | G_UITOFP => it.on_scalar_unit_if(has_floats && it.bits(0) == 32 && it.bits(1) == 32),
        G_FPTRUNC | G_FPEXT => it.on_scalar_unit_if(has_floats && it.bits(0) != 64 && it.bits(1) != 64),
        G_FSQRT | G_FEXP2 | G_FLOG2 => transcendental(it),
        G_SADDSAT | G_SSUBSAT | G_UADDSAT | G_USUBSAT | G_BSWAP | G_FSHR | G_FMAD | G_FLDEXP | G_STRICT_FLDEXP
        | G_FMINNUM_IEEE | G_FMAXNUM_IEEE | G_FCANONICALIZE | G_IS_FPCLASS | G_INTRINSIC_FPTRUNC_ROUND | G_AMDGPU_FMIN_LEGACY
        | G_AMDGPU_FMAX_LEGACY | G_AMDGPU_RCP_IFLAG | G_AMDGPU_CVT_F32_UBYTE0 | G_AMDGPU_CVT_F32_UBYTE1
        | G_AMDGPU_CVT_F32_UBYTE2 | G_AMDGPU_CVT_F32_UBYTE3 | G_AMDGPU_CVT_PK_I16_I32 | G_AMDGPU_SMED3 | G_AMDGPU_FMED3
        | G_AMDGPU_WHOLE_WAVE_FUNC_SETUP | G_AMDGPU_WHOLE_WAVE_FUNC_RETURN => it.on_vector_unit(),

        G_IMPLICIT_DEF | G_CONSTANT | G_FCONSTANT | G_GLOBAL_VALUE | G_FRAME_INDEX | G_BLOCK_ADDR | G_READSTEADYCOUNTER
        | G_READCYCLECOUNTER | G_AMDGPU_WAVE_ADDRESS => it.listed(&[SGPR]),
        G_DYN_STACKALLOC => it.listed(&[SGPR, own(1)]),
        G_SI_CALL => it.each(|place, index| if place == 0 { SGPR } else { it.bank(index).unwrap_or(SGPR) }),

        G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC if it.ty(0) == Some(Llt::V2S16) => {
            it.listed(&[if own(1) == own(2) && own(1) != VCC { own(1) } else { VGPR }, own(1), own(2)])
        }
        G_INSERT | G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC | G_MERGE_VALUES | G_CONCAT_VECTORS | G_UNMERGE_VALUES => {
            it.listed(&[it.joint_bank(it.registers())?])
        }
        G_EXTRACT | G_BITREVERSE | G_BITCAST | G_INTTOPTR | G_PTRTOINT | G_FABS | G_FNEG | G_CTPOP | G_TRUNC => {
            it.listed(&[own(1)])
        }
        G_AMDGPU_FFBH_U32 | G_AMDGPU_FFBL_B32 | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF => it.halving(it.listed(&[own(1)]), &[1]),
        G_ZEXT | G_SEXT | G_ANYEXT | G_SEXT_INREG => {
            it.halving(it.listed(&[if it.bank(1)? == SGPR { SGPR } else { VGPR }, own(1)]), &[0, 1])
        }
        G_EXTRACT_VECTOR_ELT => {
            let result = if own(1) == own(2) { own(1) } else { VGPR };
            it.halving(it.listed(&[result, own(1), own(2)]), &[0])
        }
        G_INSERT_VECTOR_ELT => {
            let vector = if it.are_scalar() { SGPR } else { VGPR };
            let mut mapping = it.listed(&[vector, vector, own(2), own(3)]);
            mapping[2] = Some(Want { bank: own(2), is_halved: vector == VGPR && it.bits(2) == 64 });
            mapping
        }

        G_ICMP | G_FCMP => comparison(it),
        G_SELECT => choice(it, it.registers().skip(1).all(|index| it.bank(index).is_none_or(|bank| bank == SGPR))),
        G_BRCOND => it.listed(&[if it.bank(0).is_none_or(|bank| bank == SGPR) { SGPR } else { VCC }]),
        _ => memory::usual(it)?,
    })
}

pub(super) fn transcendental(it: Operands) -> Mapping {
    it.on_scalar_unit_if(it.func.st().has(Feature::PseudoScalarTrans) && matches!(it.bits(0), 16 | 32))
}

/// A condition in a physical register is a lane mask.
fn copy(it: Operands) -> Option<Mapping> {
    let [to, from] = [0, 1].map(|index| it.func.reg(it.inst, index));
    let is_mask = (!from.is_virt() && it.bank(0).is_none() && it.bits(0) == 1) || (!to.is_virt() && it.bits(1) == 1);
    let bank = if is_mask { VCC } else { it.bank(0).or(it.bank(1))? };
    if it.func[it.inst].opcode() == op::G_FREEZE {
        return Some(it.listed(&[bank]));
    }
    let is_one_bit = it.bits(0) == 1;
    (bank != SGPR || (it.bank(1).is_none_or(|from| from == SGPR) && !is_one_bit)).then(|| it.result_in(bank))
}

/// A value from round a loop has no bank yet, and is taken to need VGPRs.
fn phi(it: Operands) -> Option<RegBank> {
    let inputs: Vec<Option<RegBank>> = it.registers().skip(1).map(|index| it.bank(index)).collect();
    if inputs.iter().any(|bank| bank.is_none_or(|bank| bank == VGPR)) {
        return Some(VGPR);
    }
    if it.registers().any(|index| it.bank(index) == Some(VCC)) { Some(VCC) } else { it.joint_bank(it.registers()) }
}

fn logic_on_conditions(it: Operands) -> Mapping {
    let inputs = |unknown| [1, 2].map(|index| it.bank(index).unwrap_or(unknown));
    let (result, [a, b]) = match (it.bank(0), inputs(VCC)) {
        (Some(VCC), _) => return it.listed(&[VCC]),
        (Some(result), _) => (result, inputs(SGPR)),
        (None, banks) if banks.contains(&VGPR) || banks.contains(&AGPR) => (VGPR, banks),
        (None, banks) if banks.contains(&VCC) => return it.listed(&[VCC]),
        (None, banks) => (SGPR, banks),
    };
    it.listed(&[result, a, b])
}

fn comparison(it: Operands) -> Mapping {
    let st = it.func.st();
    let has_operation = match it.func[it.inst].op(1) {
        Operand::Predicate(test) if test.is_int() => {
            it.bits(2) == 32 || (it.bits(2) == 64 && matches!(test.name(), "eq" | "ne") && st.has_scalar_compare_64())
        }
        _ => st.has(Feature::SaluFloat) && matches!(it.bits(2), 16 | 32),
    };
    let is_scalar = has_operation && it.are_scalar() && it.bank(2).and(it.bank(3)).is_some();
    it.listed(if is_scalar { &[SGPR] } else { &[VCC, VGPR] })
}

fn choice(it: Operands, is_scalar: bool) -> Mapping {
    if is_scalar { it.listed(&[SGPR]) } else { it.halving(it.listed(&[VGPR, VCC, VGPR]), &[0, 2, 3]) }
}

/// What `-regbankselect-greedy` weighs besides, each with its cost in instructions.
pub(super) fn others(func: &Function, inst: Inst) -> Vec<(u32, Mapping)> {
    use op::*;
    let it = Operands { func, inst };
    let alike = |choices: &[&[RegBank]]| choices.iter().map(|banks| (1, it.listed(banks))).collect();
    match func[inst].opcode() {
        G_CONSTANT | G_IMPLICIT_DEF if it.bits(0) == 1 => alike(&[&[VGPR], &[SGPR], &[VCC]]),
        G_CONSTANT | G_IMPLICIT_DEF | G_FCONSTANT | G_FRAME_INDEX | G_GLOBAL_VALUE => alike(&[&[VGPR], &[SGPR]]),
        G_AND | G_OR | G_XOR if it.bits(0) == 1 => alike(&[&[SGPR], &[VCC]]),
        G_BRCOND => alike(&[&[SGPR], &[VCC]]),
        G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => {
            let is_far = it
                .ty(1)
                .and_then(|ty| ty.address_space)
                .is_some_and(|space| ![LOCAL, REGION, PRIVATE].contains(&space));
            alike(if is_far && memory::fits_scalar_unit(func, inst) { &[&[SGPR], &[VGPR]] } else { &[&[VGPR]] })
        }
        G_SELECT => vec![(1, choice(it, true)), (1, choice(it, false))],
        G_UADDE | G_USUBE | G_SADDE | G_SSUBE => vec![(1, it.listed(&[SGPR])), (1, it.on_vector_unit())],
        _ => Vec::new(),
    }
}
