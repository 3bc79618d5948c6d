//! Rewrites generic instructions until the CPU can do each of them on the types that it has.
//!
//! ```text
//! %2:_(s64) = G_ADD %0, %1     %7:_(s32), %8:_(s1) = G_UADDO %3, %5      (the halves of %0 and %1)
//!                         =>   %9:_(s32), %10:_(s1) = G_UADDE %4, %6, %8
//!                              %2:_(s64) = G_MERGE_VALUES %7, %9
//! ```
//!
//! [`rules`] says what is to be done with an instruction. The engine does that, but for the lowerings in the other files here.

mod buffers;
mod control;
mod conversions;
mod division;
mod exponentials;
mod floats;
mod globals;
mod images;
mod inputs;
mod integers;
mod intrinsics;
mod known;
mod memory;
mod pointers;
mod quotients;
mod rays;
mod rules;

use std::cell::RefCell;

use amdgpu_dag::shared::globals::Placed;
use gisel::legalize::{Action, Query, Target, describe, lower};

pub(crate) use self::inputs::live_in;
use self::prelude::*;
use crate::failure::{ABORT, fail_on};

mod prelude {
    pub use amdgpu::address_space::*;
    pub use amdgpu_facts::op::*;
    pub use gisel::Dest;
    pub use gisel::legalize::Done::{self, Changed, Kept, Malformed, Refused, Replaced};
    pub use gisel::legalize::Site;

    pub(crate) use crate::prelude::*;

    pub const S1: Llt = Llt::S1;
    pub const S16: Llt = Llt::S16;
    pub const S32: Llt = Llt::S32;
    pub const S64: Llt = Llt::S64;
    pub const V2S16: Llt = Llt::V2S16;
    pub const V2S32: Llt = Llt::V2S32;
    pub const CONSTANT_POINTER: Llt = Llt::pointer(CONSTANT, 64);

    pub fn st(m: Site) -> Subtarget {
        m.read(|func| func.st())
    }

    pub fn mode(m: Site) -> amdgpu::info::Mode {
        m.read(|func| func.info().mode)
    }

    /// For the result of a selected instruction. A class that it has stays.
    pub fn give_class(m: Site, reg: Reg, class: RegClass) -> Reg {
        m.edit(|b| _ = b[reg].class.get_or_insert(class));
        reg
    }
}

const INSERTS_ARE_ARTIFACTS: Flag<bool> =
    Flag::switch("allow-ginsert-as-artifact", true, "Legalizes a G_INSERT only after the other operations.");
const ANY_TYPE_IN_MEMORY: Flag<bool> =
    Flag::switch("amdgpu-global-isel-new-legality", false, "Loads and stores wide values without making them dwords.");

pub static PASS: Pass = Pass {
    name: "legalizer",
    is_legacy_only: true,
    title: "Legalizer",
    sentence: "Widens, splits or expands each generic operation until the CPU has it for those types.",
    group: Group::Selection,
    needs: Properties::SSA,
    sets: Properties::LEGALIZED,
    clears: Properties::NO_PHIS.union(Properties::NO_VREGS),
    flags: &[ABORT.spec, INSERTS_ARE_ARTIFACTS.spec, ANY_TYPE_IN_MEMORY.spec],
    run: linked(run),
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check_for_legalizer(func, cx)?;
    let cpu = Cpu::of(func);
    let Some(stuck) = gisel::legalize::run(func, &cpu, func.options.get(INSERTS_ARE_ARTIFACTS))? else { return Ok(()) };
    if let Some(error) = cpu.error.take() {
        return Err(error);
    }
    let error = Error::input(format!("unable to legalize instruction: {}", describe(func, stuck)));
    let error = error.with_help("-global-isel-abort=0 shows how far the function came");
    fail_on(func, stuck, error, "gisel-legalize", "unable to legalize instruction")
}

/// One action on one instruction, for a later pass.
pub(crate) fn step(func: &mut Function, inst: Inst, action: gisel::legalize::Action) -> Option<()> {
    let cpu = Cpu::of(func);
    gisel::legalize::step(func, &cpu, inst, action)
}

/// What is legal, and what is known of the bits that the target's own operations give.
pub(crate) struct Cpu {
    pub st: Subtarget,
    has_any_type_in_memory: bool,
    placed: RefCell<Placed>,
    /// What has stopped the pass, if it is an error whatever `-global-isel-abort` says.
    error: RefCell<Option<Error>>,
}

impl Cpu {
    pub(crate) fn of(func: &Function) -> Cpu {
        let has_any_type_in_memory = func.options.get(ANY_TYPE_IN_MEMORY);
        Cpu { st: func.st(), has_any_type_in_memory, placed: Placed::new(func).into(), error: None.into() }
    }

    fn check<T>(&self, m: Site, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.error.replace(Some(error.on(m.inst)))).ok()
    }
}

impl Target for Cpu {
    fn action(&self, query: &Query) -> Action {
        rules::decide(self, query).unwrap_or(Action::Impossible)
    }

    fn custom(&self, m: Site) -> Option<Done> {
        if let Some(called) = m.read(|func| func.intrinsic(m.inst)) {
            return intrinsics::lower(self, m, called);
        }
        match m.opcode() {
            G_LOAD | G_SEXTLOAD | G_ZEXTLOAD => return memory::load(m),
            G_STORE => return memory::store(m),
            G_ADDRSPACE_CAST => return pointers::cast(m, m.reg(1), false),
            G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => return Some(integers::element(m)),
            G_MUL => return Some(integers::multiply(m)),
            G_TRAP => return control::trap(m),
            G_GLOBAL_VALUE => return globals::address(self, m),
            G_READ_REGISTER | G_WRITE_REGISTER => return globals::register_by_name(self, m),
            G_DEBUGTRAP => control::debug_trap(m),
            G_STACKSAVE => _ = m.cast(G_AMDGPU_WAVE_ADDRESS, m.reg(0), reg::SGPR32),
            G_GET_FPENV | G_SET_FPENV => control::float_environment(m),
            G_ATOMIC_CMPXCHG => memory::compare_and_swap(m)?,
            G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => integers::pack(m),
            G_CTLZ | G_CTTZ | G_CTLZ_ZERO_UNDEF => integers::count_zeros(m),
            G_UDIV | G_UREM | G_UDIVREM | G_SDIV | G_SREM | G_SDIVREM => division::lower(m),

            G_FMINNUM | G_FMAXNUM | G_FMINIMUMNUM | G_FMAXIMUMNUM if !mode(m).ieee => return Some(Kept),
            G_FMINNUM | G_FMAXNUM | G_FMINIMUMNUM | G_FMAXIMUMNUM => lower::min_max_number(m),
            G_FMAD if floats::denormal_bits(m, m.ty(m.reg(0))) == 0 => return Some(Kept),
            G_FMAD => m.verbatim(|| lower::multiply_add(m)),
            G_INTRINSIC_ROUNDEVEN => floats::round_to_even(m),
            G_INTRINSIC_TRUNC => floats::truncate(m),
            G_FCEIL => floats::ceiling(m),
            G_FFLOOR => floats::floor(m),
            G_FREM => floats::remainder(m),
            G_FFREXP => floats::split_exponent(m),
            G_FSIN | G_FCOS => floats::sine_or_cosine(m),
            G_SITOFP | G_UITOFP => conversions::from_64_bits(m),
            G_FPTOSI | G_FPTOUI => conversions::to_64_bits(m),
            G_FDIV => quotients::divide(m),
            G_FSQRT => quotients::square_root(m),
            G_FLOG2 => exponentials::log2(m),
            G_FLOG | G_FLOG10 => exponentials::log(m),
            G_FEXP2 => exponentials::exp2(m),
            G_FEXP | G_FEXP10 => exponentials::exp(m),
            G_FPOW => exponentials::power(m),
            _ => return None,
        }
        Some(Replaced)
    }

    fn misaligned_speed(&self, bits: u32, space: u32, align: u64) -> Option<u32> {
        amdgpu_ir::misaligned_speed(&self.st, bits, space, align)
    }

    fn realigns_stack(&self, func: &Function) -> bool {
        amdgpu::frame_shape::realigns_stack(func)
    }
}

pub(crate) fn known_bits(func: &Function, reg: Reg) -> ir_analysis::values::KnownBits {
    gisel::known::Known::new(func, &Cpu::of(func)).bits(reg)
}
