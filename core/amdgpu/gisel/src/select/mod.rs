//! Instruction selection. Most of it follows the rules that the DAG follows, with the words of [`words`]. What depends on
//! banks, or only moves registers about, is written out here.
//!
//! ```text
//! %2:vgpr(s32) = G_FADD %0, %1   =>   %2:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %0, 0, %1, 0, 0
//! ```

mod addresses;
mod barriers;
mod choices;
mod copies;
mod images;
mod indexing;
mod integers;
mod lanes;
mod matrices;
mod packed;
mod pairs;
mod shapes;
mod sources;
mod symbols;
mod transfers;
mod widths;
mod words;

use amdgpu_passes::ssa::finalize_isel;
use gisel::select::Target;

use self::prelude::*;
use crate::failure::{ABORT, fail_on};

mod prelude {
    pub use amdgpu_facts::bank::AGPR;
    pub use dag::need;
    pub use dag::select::rules::Slot;
    pub use gisel::select::Site;
    pub use gisel::select::words::{Parts, Piece, Subject, Word};
    pub use op::*;

    pub(super) use super::words::{Reading, Words};
    pub(crate) use crate::prelude::*;
}

pub static PASS: Pass = Pass {
    name: "instruction-select",
    is_legacy_only: true,
    title: "InstructionSelect",
    sentence: "Replaces each generic operation with instructions of the CPU, by its types and banks.",
    group: Group::Selection,
    needs: Properties::SSA,
    sets: Properties::SELECTED,
    without_blocks: WithoutBlocks::Runs,
    flags: &[ABORT.spec],
    run: linked(run),
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check(func, cx)?;
    if let Some(stuck) = gisel::select::run(func, &Selector)? {
        let error = Error::input(format!("cannot select: {}", gisel::legalize::describe(func, stuck)));
        let error = error.with_help("no rule takes these types on these banks for this CPU");
        return fail_on(func, stuck, error, "gisel-select", "cannot select");
    }
    finalize_isel::special_regs::assign(func)?;
    func.drop_types();
    Ok(())
}

struct Selector;

impl Target for Selector {
    fn select(&self, s: &mut Site) -> Option<()> {
        let ways = s.intrinsic(s.root).filter(|_| !images::is_image(s.opcode()));
        ways.map_or_else(|| ways_for(s), ways_for_intrinsic).iter().find_map(|&(name, way)| {
            way(s)?;
            if name != "rules" {
                s.tell(name.rsplit("::").next()?);
            }
            Some(())
        })
    }

    fn bank_of(&self, func: &Function, reg: Reg) -> Option<RegBank> {
        bank_of(func, reg)
    }

    fn suits(&self, class: RegClass, ty: Option<Llt>, bank: RegBank) -> bool {
        amdgpu::regs::bank_of_class(class, ty) == bank || bank == AGPR && class.is_av()
    }

    fn class_to_split(&self, s: &Site, whole: Reg) -> Option<RegClass> {
        let is_scalar = s.results(s.root).first().is_some_and(|&result| !s.is_on(VGPR, result));
        if is_scalar && s.is_on(SGPR, whole) { Bank::Sgpr } else { Bank::Vgpr }.class(s.bits(whole), false)
    }

    fn class_in(&self, func: &Function, bank: RegBank, bits: u32) -> Option<RegClass> {
        match bank {
            VCC => Some(func.wave().mask_class),
            SGPR => func.class_for(Bank::Sgpr, bits.max(32)),
            AGPR => func.class_for(Bank::Agpr, bits.max(32)),
            _ => func.class_for(Bank::Vgpr, bits.max(if func.st().uses_real_true16() { 16 } else { 32 })),
        }
    }
}

/// The ways to select an instruction, each with its name, in the order of trying.
type Ways = &'static [(&'static str, fn(&mut Site) -> Option<()>)];

macro_rules! ways {
    ($($way:path),*) => { &[$((stringify!($way), $way)),*] };
}

fn rules(s: &mut Site) -> Option<()> {
    need!(words::has_ruled_types(s));
    match words::rules() {
        Ok(rules) => s.follow(rules),
        Err(fault) => s.give_up(Error::bug(fault)),
    }
}

fn ways_for(s: &Site) -> Ways {
    match s.opcode() {
        COPY | G_BITCAST | G_INTTOPTR | G_PTRTOINT | G_FREEZE => ways![copies::copy],
        G_PHI => ways![copies::phi],
        G_IMPLICIT_DEF => ways![copies::undefined],
        G_AMDGPU_COPY_SCC_VCC => ways![copies::any_lane_set],
        G_AMDGPU_COPY_VCC_SCC => ways![copies::all_lanes_if],
        G_AMDGPU_READANYLANE => ways![lanes::any_lane],
        G_SI_CALL | G_AMDGPU_WHOLE_WAVE_FUNC_RETURN => ways![copies::call_or_return],
        G_AND | G_OR | G_XOR => ways![integers::truth_table, rules, integers::scalar_logic],
        G_ADD | G_SUB | G_PTR_ADD => ways![rules, integers::sum],
        G_UADDO | G_USUBO | G_UADDE | G_USUBE => ways![integers::sum_with_carry],
        G_AMDGPU_MAD_U64_U32 | G_AMDGPU_MAD_I64_I32 => ways![integers::wide_multiply_add],
        G_UBFX | G_SBFX => ways![integers::field],
        G_PTRMASK => ways![integers::masked_pointer],
        G_FNEG | G_FABS => ways![rules, integers::scalar_sign_of_double],
        G_ICMP => ways![choices::comparison],
        G_FCMP => ways![choices::comparison, rules],
        G_SELECT => ways![rules, choices::choice],
        G_BRCOND => ways![choices::branch],
        G_EXTRACT => ways![shapes::read_part],
        G_INSERT => ways![shapes::write_part],
        G_UNMERGE_VALUES => ways![shapes::split],
        G_MERGE_VALUES | G_CONCAT_VECTORS => ways![shapes::registers],
        G_BUILD_VECTOR if s.bits(s.reg(s.root, 1)) >= 32 => ways![shapes::registers],
        G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => ways![pairs::constant_pair, rules, pairs::pair],
        G_EXTRACT_VECTOR_ELT => ways![indexing::read_any_lane],
        G_INSERT_VECTOR_ELT => ways![indexing::write_any_lane],
        G_TRUNC => ways![widths::truncation],
        G_ANYEXT | G_ZEXT | G_SEXT if s.bits(s.reg(s.root, 1)) > 1 => ways![rules, widths::extension],
        G_ANYEXT | G_ZEXT | G_SEXT | G_SEXT_INREG => ways![widths::extension],
        G_FPEXT => ways![widths::scalar_high_half, rules],
        G_GLOBAL_VALUE => ways![symbols::address],
        G_AMDGPU_WAVE_ADDRESS => ways![symbols::lane_address],
        G_STACKRESTORE => ways![symbols::restore_stack],
        G_AMDGPU_BVH_INTERSECT_RAY | G_AMDGPU_BVH_DUAL_INTERSECT_RAY | G_AMDGPU_BVH8_INTERSECT_RAY => {
            ways![images::ray]
        }
        opcode if images::is_image(opcode) => ways![images::image],
        opcode if transfers::is_plain_access(opcode) => ways![transfers::set_lds_limit, rules],
        _ => ways![rules],
    }
}

fn ways_for_intrinsic(called: mir::Intrinsic) -> Ways {
    use intrinsic::*;
    match called {
        IF_BREAK => ways![choices::leave_loop],
        END_CF => ways![choices::rejoin],
        ICMP | FCMP => ways![choices::comparison_as_number],
        BALLOT => ways![choices::ballot],
        WQM | SOFTWQM | WWM | STRICT_WWM | STRICT_WQM => ways![lanes::with_more_lanes],
        WRITELANE => ways![lanes::write_lane_through_m0, rules],
        WAVE_SHUFFLE => ways![lanes::shuffle],
        INTERP_P1_F16 => ways![lanes::interpolate_in_two, rules],
        INIT_WHOLE_WAVE => ways![lanes::note_whole_wave, rules],
        DIV_SCALE => ways![sources::scale_for_division],
        RELOC_CONSTANT => ways![symbols::linked_number],
        GROUPSTATICSIZE => ways![symbols::lds_size],
        mir::ir::intrinsic::RETURNADDRESS => ways![symbols::return_address],
        DS_ORDERED_ADD | DS_ORDERED_SWAP => ways![transfers::ordered_count],
        DS_APPEND | DS_CONSUME => ways![transfers::counter],
        DS_GWS_INIT | DS_GWS_BARRIER | DS_GWS_SEMA_V | DS_GWS_SEMA_P | DS_GWS_SEMA_BR | DS_GWS_SEMA_RELEASE_ALL => {
            ways![transfers::wave_sync]
        }
        RAW_BUFFER_LOAD_LDS | RAW_PTR_BUFFER_LOAD_LDS | STRUCT_BUFFER_LOAD_LDS | STRUCT_PTR_BUFFER_LOAD_LDS => {
            ways![transfers::buffer_to_lds]
        }
        LOAD_TO_LDS | GLOBAL_LOAD_LDS => ways![transfers::global_to_lds],
        EXP_COMPR => ways![transfers::check_pair_exports, rules],
        S_BARRIER_INIT | S_BARRIER_SIGNAL_VAR => ways![barriers::with_member_count],
        S_BARRIER_JOIN | S_WAKEUP_BARRIER | S_GET_BARRIER_STATE | S_GET_NAMED_BARRIER_STATE => {
            ways![barriers::on_barrier]
        }
        S_BARRIER_SIGNAL_ISFIRST => ways![barriers::signal_as_first],
        _ => ways![rules],
    }
}
