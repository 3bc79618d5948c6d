//! Separates instructions that the hardware would run wrongly if they came too close together.
//!
//! ```text
//! $sgpr0 = V_READFIRSTLANE_B32 $vgpr0           $sgpr0 = V_READFIRSTLANE_B32 $vgpr0
//!                                         =>    S_NOP 4
//! $vgpr1 = BUFFER_LOAD_DWORD ..., $sgpr0        $vgpr1 = BUFFER_LOAD_DWORD ..., $sgpr0
//! ```

mod direct_loads;
mod distances;
mod export_priority;
mod forwarding;
mod hardware_regs;
mod matrix;
mod matrix_gfx908;
mod overwrites;
mod recognizer;
mod search;
mod separators;
mod wide_shift;
mod wmma;
mod writes;

pub use self::recognizer::{Hazards, Stall};
pub use self::search::wait_states;
use self::separators::Rule;
pub use self::wmma::is_side_by_side_wmma;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "post-RA-hazard-rec",
    title: "Post RA hazard recognizer",
    sentence: "Inserts S_NOP and other separators between instructions that the hardware cannot run close together.",
    group: Group::Late,
    flags: &[PADDING.spec, matrix::PADDING_RATIO.spec],
    run,
    ..Pass::BASE
};

const PADDING: Flag<u32> =
    Flag::count("amdgpu-snop-padding", 0, "Puts this many wait states before every instruction.");
const MOST_PADDING: u32 = 1024;
const LONGEST_NOP_IN_BUNDLE: u32 = 8;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let padding = func.options.get(PADDING);
    if padding > MOST_PADDING {
        return Err(Error::unsupported(format_args!("-{} above {MOST_PADDING}", PADDING.name())));
    }
    direct_loads::check_forms(func)?;
    let mut guard = Guard { hazards: Hazards::new(func), rules: separators::rules_for(func), padding };
    for block in func.block_list() {
        // What a rule puts after an instruction is looked at in its turn.
        let mut next = func.start(block).inst;
        while let Some(inst) = next {
            guard.protect(func, inst);
            next = func.next_any(inst);
        }
    }
    Ok(())
}

struct Guard {
    hazards: Hazards,
    rules: Vec<&'static Rule>,
    /// The wait states asked for before every instruction or bundle.
    padding: u32,
}

impl Guard {
    fn protect(&mut self, func: &mut Function, inst: Inst) {
        let stall = self.hazards.stall_in_place(func, inst);
        let missing = stall.map_or(0, |stall| stall.missing);
        for rule in &self.rules {
            rule.apply(func, inst);
        }
        for new in wide_shift::move_amount(func, inst) {
            self.protect(func, new);
        }
        if func[inst].is_inside_bundle() {
            insert_nops(func, inst, missing, LONGEST_NOP_IN_BUNDLE, stall);
            self.hazards.issue_member(func, inst, missing);
            return;
        }
        let states = missing.max(self.padding);
        insert_nops(func, inst, states, 1 << func.st().nop_bits(), stall);
        for _ in 0..states {
            self.hazards.idle();
        }
        if !func[inst].is_bundle() {
            self.hazards.issue(func, inst);
        }
    }
}

fn insert_nops(func: &mut Function, inst: Inst, mut states: u32, longest: u32, stall: Option<Stall>) {
    while states > 0 {
        let (length, loc) = (states.min(longest), func.loc_at(func.before(inst)));
        let nop = func.emit(inst, build(op::S_NOP).imm(i64::from(length) - 1).because_of(inst).loc(loc));
        states -= length;
        let Some(Stall { missing, required, cause, rule }) = stall else { continue };
        func.did(&[nop, cause, inst], || {
            let (first, second, unit) =
                (func[cause].name(), func[inst].name(), if required == 1 { "state" } else { "states" });
            format!("{second} needs {required} wait {unit} after {first} and had {}: {rule}.", required - missing)
        });
    }
}
