//! The machine verifier. It reports what llc's does, in the same words and as many times.

mod blocks;
mod call_frames;
mod convergence;
mod generic;
mod generic_vectors;
mod instructions;
mod intervals;
mod liveness;
mod operands;
mod report;

use mir::{Function, Inst, Llt, Opcode, Properties, Reg, RegBank, RegClass, Result};

use self::liveness::Flow;
pub use self::report::{Report, Reports};
use crate::liveness::{LIVE_INTERVALS, LIVE_VARIABLES, LiveIntervals, LiveVariables, SLOT_INDEXES, SlotIndexes};
use crate::{Context, Group, Keeps, Pass};

/// What only the target knows.
pub trait Rules {
    /// The first of the target's rules that `inst` breaks.
    fn broken_rule(&self, func: &Function, inst: Inst) -> Option<&'static str>;

    /// The instructions that open and close the frame of a call.
    fn call_frame_opcodes(&self) -> Option<[Opcode; 2]> {
        None
    }

    /// Whether a physical register can be copied to or from a generic one of this type although their sizes differ.
    fn holds_narrower(&self, _reg: Reg, _ty: Llt) -> bool {
        false
    }

    fn bank_of_class(&self, _class: RegClass, _ty: Option<Llt>) -> Option<RegBank> {
        None
    }

    /// The width of an index into a vector.
    fn vector_index_bits(&self) -> u64 {
        32
    }
}

pub static PASS: Pass = Pass {
    name: "machineverifier",
    new_name: "verify",
    title: "Verify generated machine code",
    sentence: "Checks the rules that all machine code must follow, and changes nothing.",
    group: Group::Late,
    uses: &[&LIVE_VARIABLES, &SLOT_INDEXES, &LIVE_INTERVALS],
    keeps: Keeps::All,
    run: |func, cx| if func.properties.contains(Properties::FAILS_VERIFICATION) { Ok(()) } else { verify(func, cx) },
    ..Pass::BASE
};

/// Verifies a function, and any liveness analyses in `cx`. The error is placed at the first report and has all of them, in
/// llc's form, as its detail. They are also left in `cx`, as [`Reports`].
pub fn verify(func: &Function, cx: &mut Context) -> Result<()> {
    let reports = reports(func, cx)?;
    let Some(error) = reports.to_error() else { return Ok(()) };
    cx.put(reports);
    Err(error)
}

pub fn reports(func: &Function, cx: &Context) -> Result<Reports> {
    let intervals = cx.get::<LiveIntervals>();
    let mut verifier = Verifier {
        func,
        rules: cx.hooks::<dyn Rules>()?,
        intervals,
        slots: intervals.map(|intervals| &intervals.slots).or(cx.get()),
        variables: cx.get().filter(|_| intervals.is_none()),
        flow: Flow::new(func),
        reports: Vec::new(),
    };
    if !func.properties.contains(Properties::FAILED_ISEL) {
        verifier.function();
    }
    Ok(Reports(verifier.reports))
}

struct Verifier<'a> {
    func: &'a Function,
    rules: &'a dyn Rules,
    intervals: Option<&'a LiveIntervals>,
    slots: Option<&'a SlotIndexes>,
    variables: Option<&'a LiveVariables>,
    flow: Flow,
    reports: Vec<Report>,
}

impl Verifier<'_> {
    fn has(&self, property: Properties) -> bool {
        self.func.properties.contains(property)
    }

    fn function(&mut self) {
        let func = self.func;
        if self.has(Properties::NO_VREGS) && func.num_virt_regs() > 0 {
            self.in_function("Function has NoVRegs property but there are VReg operands");
        }
        if func.num_blocks() == 0 {
            return;
        }
        self.edge_lists();
        self.call_frames();
        self.stack_protector();
        for block in func.blocks() {
            self.block(block);
        }
        self.convergence();
        self.phis();
        self.virtual_flow();
        self.live_intervals();
        self.unaliased_live_ins();
        self.debug_numbers();
    }
}
