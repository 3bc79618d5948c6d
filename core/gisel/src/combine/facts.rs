//! What can be told of a value from the instructions that make it.

use mir::Sameness;

use super::prelude::*;

const MOST_DEPTH: u32 = 6;

/// The flags that make a result poison where their promise is broken.
pub(super) const PROMISES: InstFlags = InstFlags::NO_UNSIGNED_WRAP
    .union(InstFlags::NO_SIGNED_WRAP)
    .union(InstFlags::NO_UNSIGNED_SIGNED_WRAP)
    .union(InstFlags::EXACT)
    .union(InstFlags::DISJOINT)
    .union(InstFlags::NON_NEGATIVE)
    .union(InstFlags::NO_NANS)
    .union(InstFlags::NO_INFS)
    .union(InstFlags::SAME_SIGN)
    .union(InstFlags::IN_BOUNDS);

/// These give a defined result for all defined inputs.
#[rustfmt::skip]
const TOTAL: &[Opcode] = &[
    G_ADD, G_SUB, G_MUL, G_SDIV, G_UDIV, G_SREM, G_UREM, G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_ABS, G_AND, G_OR, G_XOR,
    G_SADDO, G_SSUBO, G_UADDO, G_USUBO, G_SMULO, G_UMULO, G_SADDSAT, G_UADDSAT, G_SSUBSAT, G_USUBSAT,
    G_CTLZ, G_CTTZ, G_CTPOP, G_BSWAP, G_BITREVERSE, G_FSHL, G_FSHR, G_SBFX, G_UBFX, G_PTRMASK, G_PTR_ADD,
    G_FNEG, G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FPOW,
    G_FMINNUM, G_FMAXNUM, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_FMINIMUM, G_FMAXIMUM,
    G_ICMP, G_FCMP, G_SCMP, G_UCMP, G_SELECT, G_PHI, G_FREEZE, G_BUILD_VECTOR, G_CONSTANT_FOLD_BARRIER,
    G_TRUNC, G_SEXT, G_ZEXT, G_ANYEXT, G_TRUNC_SSAT_S, G_TRUNC_SSAT_U, G_TRUNC_USAT_U, G_INTTOPTR, G_PTRTOINT,
    G_ADDRSPACE_CAST, G_FPEXT, G_FPTRUNC, G_SITOFP, G_UITOFP, G_FPTOSI_SAT, G_FPTOUI_SAT,
];

impl Root<'_, '_> {
    /// Whether the instruction is defined wherever its inputs are, if its flags are left aside.
    pub(super) fn is_total(self) -> bool {
        let is_below = |reg: Reg, limit: u32| self.constant(reg).is_some_and(|number| number.limited(limit) < limit);
        match self.opcode() {
            G_SHL | G_LSHR | G_ASHR | G_SSHLSAT | G_USHLSAT => {
                let bits = self.ty(self.reg(2)).element_bits;
                self.each_lane(self.reg(2), |_, lane| is_below(lane, bits).then_some(())).is_some()
            }
            G_INSERT_VECTOR_ELT | G_EXTRACT_VECTOR_ELT => is_below(self.last_reg(), self.ty(self.reg(1)).lanes()),
            G_SHUFFLE_VECTOR => !self.mask().contains(&-1),
            other => TOTAL.contains(&other),
        }
    }

    pub(super) fn is_never_poison(self, reg: Reg) -> bool {
        self.is_defined(reg, true, 0)
    }

    /// Neither poison nor undef.
    pub(super) fn is_well_defined(self, reg: Reg) -> bool {
        self.is_defined(reg, false, 0)
    }

    fn is_defined(self, reg: Reg, allows_undef: bool, depth: u32) -> bool {
        let Some(def) = self.maker(reg).filter(|_| depth < MOST_DEPTH) else { return false };
        let are_inputs_defined = || def.inputs().into_iter().all(|it| self.is_defined(it, allows_undef, depth + 1));
        match def.opcode() {
            G_FREEZE | G_CONSTANT | G_FCONSTANT => true,
            G_IMPLICIT_DEF => allows_undef,
            G_BUILD_VECTOR | G_PHI => are_inputs_defined(),
            _ => !def.own_flags().intersects(PROMISES) && def.is_total() && are_inputs_defined(),
        }
    }

    pub(super) fn is_power_of_two(self, reg: Reg) -> bool {
        let Some(def) = self.maker_behind(reg) else { return false };
        let bits = self.ty(reg).element_bits;
        let is_one_bit = |reg: Reg| self.plain_int(reg).is_some_and(|number| number.trunc(bits).is_power_of_two());
        match def.opcode() {
            G_CONSTANT => is_one_bit(def.result()),
            G_SHL if self.plain_int(def.reg(1)).is_some_and(|number| number.is_one()) => true,
            G_LSHR if self.plain_int(def.reg(1)).is_some_and(|number| number.is_min_signed()) => true,
            G_BUILD_VECTOR => def.inputs().into_iter().all(|lane| self.is_power_of_two(lane)),
            G_BUILD_VECTOR_TRUNC => def.inputs().into_iter().all(is_one_bit),
            _ => self.known(|known| known.bits(reg)).constant().is_some_and(Int::is_power_of_two),
        }
    }

    /// Whether two registers are one, or are computed alike from the same inputs.
    pub(super) fn are_equal(self, x: Reg, y: Reg) -> bool {
        let Some((a, b)) = self.maker_behind(x).zip(self.maker_behind(y)) else { return false };
        if a.inst == b.inst {
            return x == y;
        }
        let place = |def: Self, reg: Reg| def.results().iter().position(|&result| result == self.original(reg));
        let size = |def: Self| def.mem(0).and_then(|mem| mem.size());
        let is_repeatable = self.read(|func| {
            let is_constant = |def: Self| def.is_load() && func.is_invariant_load(def.inst);
            !func[a.inst].uses().any(|used| used.is_phys())
                && (!func[a.inst].may_load_or_store() || is_constant(a) && is_constant(b) && size(a) == size(b))
        });
        is_repeatable
            && self.read(|func| func.same_insts(a.inst, b.inst, Sameness::IgnoringVirtualDefs))
            && place(a, x) == place(b, y)
    }

    /// That of a `G_SHUFFLE_VECTOR`.
    pub(super) fn mask(self) -> Vec<i32> {
        let Operand::ShuffleMask(mask) = self.operand(3) else { return Vec::new() };
        self.read(|func| func.shuffle_masks[mask as usize].clone())
    }
}
