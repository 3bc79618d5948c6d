//! What each generic operation needs, given its types and whether its result is uniform.
//!
//! These are the cases that llc 22 knows. It stops at any other, although its older way to banks may have an answer.

use self::Input::*;
use self::Output::*;
use super::loads;
use super::lower::{self, Lowering};
use crate::prelude::*;

/// What is done to a register that the instruction reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    AsItIs,
    InVgprs,
    AsLaneMask,
    /// It must be in SGPRs. If it is not, the instruction runs once for each value that it has.
    OneValueAtATime,
    /// To 32 bits in this bank, by this opcode.
    Extended(RegBank, Opcode),
    /// A uniform condition, as 0 or 1 in 32 bits.
    AsFlag,
}

/// What is done to a uniform result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    Kept,
    /// It is computed in 32 bits.
    Truncated,
    /// The vector unit computes it, and one lane is read.
    ReadBack,
}

pub(super) struct Plan {
    /// Each list goes on with its last entry.
    pub outputs: &'static [Output],
    pub inputs: Vec<Input>,
    pub lowering: Option<Lowering>,
}

impl Plan {
    pub fn new(output: &'static [Output], inputs: &[Input]) -> Plan {
        Plan { outputs: output, inputs: inputs.to_vec(), lowering: None }
    }

    pub fn unchanged() -> Plan {
        Plan::new(&[Kept], &[AsItIs])
    }

    pub fn then(self, lowering: Lowering) -> Plan {
        Plan { lowering: Some(lowering), ..self }
    }
}

/// An instruction, as the rules see it.
pub(super) struct Case<'a> {
    pub func: &'a Function,
    pub inst: Inst,
    pub uniformity: &'a Uniformity,
    /// Of the first register among the operands: the result, or what a store or a branch reads.
    pub ty: Llt,
    pub is_uniform: bool,
}

const S1: Llt = Llt::S1;
const S16: Llt = Llt::S16;
const S32: Llt = Llt::S32;
const S64: Llt = Llt::S64;
const V2S16: Llt = Llt::V2S16;
const V2S32: Llt = Llt::V2S32;
const ANY: Input = Extended(SGPR, op::G_ANYEXT);
const ZERO: Input = Extended(SGPR, op::G_ZEXT);
const SIGN: Input = Extended(SGPR, op::G_SEXT);

pub(super) fn plan(func: &Function, inst: Inst, uniformity: &Uniformity) -> Option<Plan> {
    let Some(first) = func[inst].explicit().iter().find_map(|operand| operand.as_reg()) else {
        return [op::G_BR, op::G_FENCE].contains(&func[inst].opcode()).then(Plan::unchanged);
    };
    let case = Case { func, inst, uniformity, ty: func.type_of(first)?, is_uniform: uniformity.is_uniform(first) };
    match func.intrinsic(inst) {
        Some(called) => case.intrinsic(called),
        None => case
            .integer()
            .or_else(|| case.condition())
            .or_else(|| case.width())
            .or_else(|| case.float())
            .or_else(|| case.address())
            .or_else(|| loads::plan(&case)),
    }
}

/// The size of a value that fills whole registers, if it has one of the usual shapes.
pub(super) fn usual_bits(ty: Llt) -> Option<u32> {
    let is_usual = match ty.bits() {
        32 | 64 | 128 if ty.is_pointer() => true,
        32 | 64 => ty.address_space.is_none() && ty.element_bits >= 16,
        96 | 128 => ty.element() == S32,
        _ => false,
    };
    is_usual.then(|| ty.bits())
}

impl Case<'_> {
    pub fn opcode(&self) -> Opcode {
        self.func[self.inst].opcode()
    }

    pub fn input(&self, place: usize) -> Option<Reg> {
        self.func.inputs(self.inst).get(place).copied()
    }

    fn source_type(&self) -> Option<Llt> {
        self.func.type_of(self.input(0)?)
    }

    pub fn usual_bits(&self) -> Option<u32> {
        usual_bits(self.ty)
    }

    /// Both units have the operation.
    fn on_either_unit(&self) -> Plan {
        Plan::new(&[Kept], &[if self.is_uniform { AsItIs } else { InVgprs }])
    }

    /// Only the vector unit has it.
    pub fn on_vector_unit(&self, inputs: &[Input]) -> Plan {
        Plan::new(if self.is_uniform { &[ReadBack] } else { &[Kept] }, inputs)
    }

    fn on_scalar_unit_if(&self, has_operation: bool) -> Plan {
        if has_operation { self.on_either_unit() } else { self.on_vector_unit(&[InVgprs]) }
    }

    /// The scalar unit has no 16-bit arithmetic, so a uniform value is widened, and a pair is taken apart.
    fn arithmetic(&self, extensions: [Input; 2]) -> Option<Plan> {
        Some(match self.ty {
            S16 if self.is_uniform => Plan::new(&[Truncated], &extensions),
            V2S16 if self.is_uniform => Plan::unchanged().then(lower::pair_to_integers),
            S16 | V2S16 | S32 | S64 => self.on_either_unit(),
            _ => return None,
        })
    }

    fn integer(&self) -> Option<Plan> {
        let is_uniform = self.is_uniform;
        Some(match (self.opcode(), self.ty) {
            (op::G_ADD | op::G_SUB, _) => self.arithmetic([ANY, ANY])?,
            (op::G_SHL, _) => self.arithmetic([ANY, ZERO])?,
            (op::G_LSHR, _) | (op::G_UMIN | op::G_UMAX, S16 | S32 | V2S16) => self.arithmetic([ZERO, ZERO])?,
            (op::G_ASHR, _) => self.arithmetic([SIGN, ZERO])?,
            (op::G_SMIN | op::G_SMAX, S16 | S32 | V2S16) => self.arithmetic([SIGN, SIGN])?,
            (op::G_ABS, S16) if is_uniform => Plan::new(&[Truncated], &[SIGN]),
            (op::G_UADDO | op::G_USUBO | op::G_UADDE | op::G_USUBE, S32) => match is_uniform {
                true => Plan::new(&[Kept, Truncated], &[AsItIs, AsItIs, AsFlag]),
                false => Plan::new(&[Kept], &[InVgprs, InVgprs, AsLaneMask]),
            },
            (op::G_MUL, S32) if !is_uniform => self.on_either_unit(),
            (op::G_UMULH | op::G_SMULH, S32) => self.on_scalar_unit_if(self.func.st().has(Feature::Gfx9Insts)),
            (op::G_FSHR, S32) => self.on_scalar_unit_if(false),
            (op::G_AND | op::G_OR | op::G_XOR, S1) if is_uniform => Plan::new(&[Truncated], &[ANY]),
            (op::G_AND | op::G_OR | op::G_XOR, S1) => Plan::new(&[Kept], &[AsLaneMask]),
            (op::G_AND | op::G_OR | op::G_XOR, _) => self.by_dwords(self.on_either_unit())?,
            (op::G_UBFX | op::G_SBFX, S32 | S64) if is_uniform => Plan::unchanged().then(lower::scalar_field),
            (op::G_UBFX | op::G_SBFX, S64) => self.on_either_unit().then(lower::wide_vector_field),
            (op::G_SEXT_INREG, S64) if !is_uniform => self.on_either_unit().then(lower::wide_sign),
            (op::G_UBFX | op::G_SBFX | op::G_SEXT_INREG | op::G_BITREVERSE, S32 | S64) => self.on_either_unit(),
            (op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT, S32 | S64) => self.on_either_unit(),
            (op::G_READCYCLECOUNTER | op::G_READSTEADYCOUNTER, S64) if is_uniform => Plan::unchanged(),
            _ => return None,
        })
    }

    /// For an operation that treats all bits alike. The vector unit takes 32 at a time.
    fn by_dwords(&self, plan: Plan) -> Option<Plan> {
        match self.usual_bits() {
            Some(64) if !self.is_uniform => Some(plan.then(lower::by_halves)),
            Some(32 | 64) => Some(plan),
            _ => (self.ty == S16).then_some(plan),
        }
    }

    /// No uniform value of one bit may remain, but as a truncation that its users look through.
    fn condition(&self) -> Option<Plan> {
        let is_uniform = self.is_uniform;
        Some(match (self.opcode(), self.ty, self.source_type()) {
            (op::G_IMPLICIT_DEF, S1, _) if is_uniform => Plan::new(&[Truncated], &[AsItIs]),
            (op::G_CONSTANT, S1, _) if is_uniform => Plan::new(&[Truncated], &[AsItIs]).then(lower::widened_constant),
            (op::G_FREEZE, S1, _) if !is_uniform => Plan::new(&[Kept], &[AsLaneMask]),
            (op::G_ICMP, S1, Some(S32)) if is_uniform => Plan::new(&[Truncated], &[AsItIs]),
            (op::G_ICMP, S1, Some(S32 | S64)) if !is_uniform => self.on_either_unit(),
            (op::G_FCMP, S1, Some(S32)) | (op::G_IS_FPCLASS, S1, Some(S16 | S32 | S64)) => {
                self.on_scalar_unit_if(false)
            }
            (op::G_BRCOND, S1, _) => Plan::new(&[Kept], &[if is_uniform { AsFlag } else { AsLaneMask }]),
            (op::G_SELECT, ..) if is_uniform => self.by_dwords(Plan::new(&[Kept], &[AsFlag, AsItIs]))?,
            (op::G_SELECT, ..) => self.by_dwords(Plan::new(&[Kept], &[AsLaneMask, InVgprs]))?,
            (op::G_TRUNC, S1, Some(S16 | S32 | S64)) if self.uniformity.is_uniform(self.input(0)?) == is_uniform => {
                if is_uniform {
                    Plan::unchanged()
                } else {
                    self.on_either_unit().then(lower::lowest_bit)
                }
            }
            (op::G_ANYEXT, S16 | S32 | S64, Some(S1)) if is_uniform => Plan::unchanged(),
            (op::G_ANYEXT | op::G_ZEXT | op::G_SEXT, S16 | S32 | S64, Some(S1)) => match self.ty {
                _ if !is_uniform => Plan::new(&[Kept], &[AsLaneMask]),
                S16 => Plan::new(&[Truncated], &[AsFlag]),
                _ => Plan::new(&[Kept], &[AsFlag]),
            }
            .then(lower::extension_as_choice),
            _ => return None,
        })
    }

    fn width(&self) -> Option<Plan> {
        let opcode = self.opcode();
        Some(match (opcode, self.ty, self.source_type()?) {
            (op::G_ANYEXT | op::G_ZEXT | op::G_SEXT, S32, S16) => self.on_either_unit(),
            (op::G_ANYEXT | op::G_ZEXT | op::G_SEXT, S64, S32) => self.on_either_unit().then(lower::add_high_half),
            (op::G_ZEXT | op::G_SEXT, S64, S16) => {
                let bank = if self.is_uniform { SGPR } else { VGPR };
                Plan::new(&[Kept], &[Extended(bank, opcode)]).then(lower::add_high_half)
            }
            (op::G_TRUNC, S16, S32) | (op::G_TRUNC, S32, S64) | (op::G_TRUNC, V2S16, V2S32) => self.on_either_unit(),
            _ => return None,
        })
    }

    fn float(&self) -> Option<Plan> {
        let (opcode, has_scalar_floats) = (self.opcode(), self.func.st().has(Feature::SaluFloat));
        let is_common = [op::G_FADD, op::G_FMUL, op::G_STRICT_FADD, op::G_STRICT_FMUL].contains(&opcode);
        let takes_two_dwords = [op::G_FMA, op::G_FNEG, op::G_FABS].contains(&opcode);
        let is_on_scalar_unit = match (opcode, self.ty, self.source_type()?) {
            (_, V2S16, _) if (is_common || takes_two_dwords) && has_scalar_floats && self.is_uniform => {
                return Some(Plan::unchanged().then(lower::pair_as_floats));
            }
            (_, S16 | S32, _) if is_common || takes_two_dwords => true,
            (_, S64 | V2S16, _) if is_common || takes_two_dwords => false,
            (_, V2S32, _) if takes_two_dwords => false,
            (op::G_FSUB | op::G_STRICT_FSUB, S16 | S32, _) | (op::G_UITOFP, S32, S32) => true,
            (op::G_FPTOUI, S32, S32) if self.is_uniform => true,
            (op::G_FPEXT, S32, S16) | (op::G_FPTRUNC, S16, S32) => true,
            (op::G_FPEXT, S64, S32) | (op::G_FPTRUNC, S32, S64) | (op::G_FPTRUNC, V2S16, V2S32) => false,
            (op::G_FMAD | op::G_AMDGPU_FMED3, S16 | S32, _) | (op::G_FLDEXP, S16 | S32 | S64, _) => false,
            (op::G_FCANONICALIZE, S16 | S32 | S64 | V2S16 | V2S32, _) => false,
            _ => return None,
        };
        Some(self.on_scalar_unit_if(is_on_scalar_unit && has_scalar_floats))
    }

    fn address(&self) -> Option<Plan> {
        use amdgpu::address_space::{BUFFER_RESOURCE, CONSTANT, FLAT, GLOBAL, LOCAL, PRIVATE};
        let is_in = |spaces: &[u32]| self.ty.is_pointer() && spaces.iter().any(|&it| self.ty.address_space == Some(it));
        let is_known = match self.opcode() {
            op::G_FRAME_INDEX | op::G_AMDGPU_WAVE_ADDRESS => self.is_uniform && is_in(&[PRIVATE]),
            op::G_BLOCK_ADDR => self.is_uniform && is_in(&[FLAT]),
            op::G_GLOBAL_VALUE => self.is_uniform && is_in(&[FLAT, GLOBAL, LOCAL, CONSTANT, BUFFER_RESOURCE]),
            op::G_PTRMASK => is_in(&[GLOBAL, LOCAL]),
            op::G_PTR_ADD => self.ty.is_pointer() && matches!(self.ty.bits(), 32 | 64),
            op::G_INTTOPTR | op::G_PTRTOINT => !self.ty.is_vector() && matches!(self.ty.bits(), 32 | 64 | 128),
            _ => false,
        };
        is_known.then(|| self.on_either_unit())
    }

    fn intrinsic(&self, called: mir::Intrinsic) -> Option<Plan> {
        Some(match (called, self.ty) {
            (intrinsic::S_GETPC, S64) if self.is_uniform => Plan::unchanged(),
            (intrinsic::END_CF, S32) => Plan::unchanged(),
            (intrinsic::IF_BREAK, S32) if self.is_uniform => Plan::new(&[Kept], &[AsLaneMask, AsItIs]),
            (intrinsic::MBCNT_LO | intrinsic::MBCNT_HI, S32) if !self.is_uniform => self.on_either_unit(),
            (intrinsic::READFIRSTLANE, S32) => Plan::new(&[Kept], &[InVgprs]),
            (intrinsic::MUL_U24 | intrinsic::MUL_I24, S32 | S64) => self.on_scalar_unit_if(false),
            (intrinsic::MULHI_U24 | intrinsic::MULHI_I24 | intrinsic::FMUL_LEGACY, S32) => {
                self.on_scalar_unit_if(false)
            }
            _ => return None,
        })
    }
}
