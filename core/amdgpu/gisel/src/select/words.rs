//! What the words of the selection rules mean on generic MIR. A rule with a word that is not here is for the DAG alone.

use std::sync::OnceLock;

use amdgpu::address_space::{CONSTANT_32_BIT, LOCAL};
use amdgpu_dag::select::language;
use gisel::select::words::{Head, Rules};
use ir_analysis::values::KnownBits;
use mir::ir::Int;

use super::prelude::*;
use super::{addresses, matrices, packed, sources};

pub(super) type Words = &'static [(&'static str, Word)];

const WORDS: Words = &[
    // The bank of the result decides between the scalar and the vector form.
    ("divergent", Word::Test(|_, _| true)),
    ("wanted_in_vgpr", Word::Test(|_, _| true)),
    ("uniform", Word::Test(|s, it| s.is_on(SGPR, it.operand.reg()) || s.is_on(VCC, it.operand.reg()))),
    ("same_bank", Word::Relation(|s, regs| regs.iter().all(|&it| s.bank(it) == s.bank(s.reg(s.root, 0))))),
    ("fits_constant_bus", Word::Relation(fits_constant_bus)),
    ("inline", Word::Test(is_inline_64)),
    ("zero", Word::Test(|s, it| s.number(it.operand.reg()) == Some(0))),
    ("all_ones", Word::Test(is_all_ones)),
    ("low_mask", Word::Test(is_low_mask)),
    ("keeps_4_bits", Word::Test(|s, it| keeps_low_bits(s, it, 4))),
    ("keeps_5_bits", Word::Test(|s, it| keeps_low_bits(s, it, 5))),
    ("keeps_6_bits", Word::Test(|s, it| keeps_low_bits(s, it, 6))),
    ("negated", Word::Maker(|_, args| args[0].imm().wrapping_neg().into())),
    // An immediate of MIR has no width, and a stack object is an operand already.
    ("signed16", Word::Maker(|_, args| args[0])),
    ("unsigned", Word::Maker(|_, args| args[0])),
    ("frame_operand", Word::Maker(|_, args| args[0])),
];

pub(super) fn rules() -> Result<&'static Rules, &'static String> {
    const ALL: &[Words] =
        &[gisel::select::words::WORDS, WORDS, sources::WORDS, packed::WORDS, matrices::WORDS, addresses::WORDS];
    static RULES: OnceLock<Result<Rules, String>> = OnceLock::new();
    RULES.get_or_init(|| language::read(ALL, head)).as_ref()
}

fn head(name: &str) -> Option<Head> {
    if amdgpu_dag::node::named(name).is_none() {
        return Head::named(facts(), name);
    }
    let own = match name {
        "ATOMIC_CMP_SWAP" => "ATOMIC_CMPXCHG".to_owned(),
        "BUFFER_ATOMIC_CSUB" => "BUFFER_ATOMIC_SUB_CLAMP_U32".to_owned(),
        "SBUFFER_PREFETCH_DATA" => "S_BUFFER_PREFETCH".to_owned(),
        "WHOLE_WAVE_SETUP" => "WHOLE_WAVE_FUNC_SETUP".to_owned(),
        _ => {
            name.replace("SBUFFER", "S_BUFFER").replace("LOAD_BYTE", "LOAD_SBYTE").replace("LOAD_SHORT", "LOAD_SSHORT")
        }
    };
    facts().opcode_named(&format!("G_AMDGPU_{own}")).map(Head::Op)
}

/// llc's rules are written for the types that the DAG has registers for, and for fewer still in an atomic access.
pub(super) fn has_ruled_types(s: &Site) -> bool {
    let is_ruled = |ty: Llt| match (ty.is_vector(), ty.address_space) {
        (false, space) => ty.bits() <= 64 && space.is_none_or(|space| space <= CONSTANT_32_BIT),
        (true, space) => {
            space.is_none() && (ty.element_bits == 32 || ty.element_bits >= 16 && ty.lanes().is_power_of_two())
        }
    };
    let (Head::Op(G_LOAD | G_STORE) | Head::Atomic(_), Some(mem)) = (Head::of(s, s.root), s.access()) else {
        return s.results(s.root).into_iter().filter_map(|reg| s.type_of(reg)).all(is_ruled);
    };
    let Some((ty, bytes)) = s.type_of(s.reg(s.root, 0)).zip(mem.size()) else { return false };
    let is_widened = ty.is_scalar() && (8 * bytes..=32).contains(&ty.bits().into()) && ty.bits() >= 16;
    let is_whole_atomic = ty.is_scalar() || ty.is_vector() && ty.element() == Llt::S32 && mem.address_space != LOCAL;
    is_ruled(ty)
        && (ty.size_in_bits() == 8 * bytes && ty.bits() >= 16 || is_widened)
        && (!mem.is_atomic() || is_whole_atomic)
}

/// What many ways of selecting ask about a register.
#[easy_ext::ext(Reading)]
pub(super) impl Site<'_> {
    fn is_on(&self, bank: RegBank, reg: Reg) -> bool {
        self.bank(reg) == Some(bank)
    }

    /// Whether it has a bit for each lane. A boolean that a truncation made has only its lowest bit, whatever its class.
    fn is_lane_mask(&self, reg: Reg) -> bool {
        match self[reg].class {
            None => self.own_bank(reg) == Some(VCC),
            Some(class) => {
                self.type_of(reg).is_some_and(|ty| ty.bits() == 1)
                    && self.made_by(reg, G_TRUNC).is_none()
                    && class.is_within(self.wave().bool_class)
            }
        }
    }

    /// Beyond copies and changes of width.
    fn number(&self, reg: Reg) -> Option<i64> {
        self.constant(reg)?.to_i64()
    }

    /// That of a `G_CONSTANT` which writes `reg` itself.
    fn own_number(&self, reg: Reg) -> Option<i64> {
        self.made_by(reg, G_CONSTANT).and(self.plain_bits(reg))?.to_i64()
    }

    /// The same, or one copy away.
    fn near_number(&self, reg: Reg) -> Option<i64> {
        self.own_number(self.argument_of(reg, COPY).unwrap_or(reg))
    }

    /// The inputs of the instruction that writes `reg` itself, if it has this opcode.
    fn pair_of(&self, reg: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        self.inputs(self.made_by(reg, opcode)?).try_into().ok()
    }

    fn known(&self, reg: Reg) -> KnownBits {
        crate::legalize::known_bits(self, reg)
    }

    fn is_sign_bit_zero(&self, reg: Reg) -> bool {
        self.known(reg).leading_zeros() > 0
    }
}

/// Joining two operations gains nothing if a source must be moved to a VGPR for it.
fn fits_constant_bus(s: &Site, sources: &[Reg]) -> bool {
    sources.iter().filter(|&&source| s.is_on(SGPR, source)).count() as u32 <= s.st().constant_bus_limit(V_ADD3_U32_e64)
}

fn is_inline_64(s: &Site, it: Subject) -> bool {
    let reg = it.operand.reg();
    s.type_of(reg) == Some(Llt::S64)
        && s.plain_bits(reg).and_then(|it| it.to_i64()).is_some_and(|it| s.st().is_inline_64(it))
}

fn is_all_ones(s: &Site, it: Subject) -> bool {
    let is_built = it.is(s, G_BUILD_VECTOR) || it.is(s, G_BUILD_VECTOR_TRUNC);
    is_built && it.inst.is_some_and(|vector| s.inputs(vector).into_iter().all(|lane| s.number(lane) == Some(-1)))
}

fn is_low_mask(s: &Site, it: Subject) -> bool {
    it.number(s).map(|bits| bits as u32).is_some_and(|bits| bits != 0 && bits & bits.wrapping_add(1) == 0)
}

/// Whether an `and` with a constant leaves so many low bits as they are.
fn keeps_low_bits(s: &Site, it: Subject, count: u32) -> bool {
    let Some([source, mask]) = s.pair_of(it.operand.reg(), G_AND) else { return false };
    let keeps = |mask: Int| mask.trailing_ones() >= count || (&mask | &s.known(source).zero).trailing_ones() >= count;
    s.plain_bits(mask).is_some_and(keeps)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_for_generic_mir_alone_compile() {
        let count = super::rules().unwrap().check_all().unwrap();
        assert!(count > 3000, "{count}");
    }
}
