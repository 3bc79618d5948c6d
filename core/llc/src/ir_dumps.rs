//! The dumps of IR that llc writes to standard error between passes.

use ir_passes::manager::{Part, Pass, Run, Side, Step};
use mir::ir::{GlobalId, Linkage, Module};
use mir::put;
use support::flags::Flags;

use crate::dumps::{CHANGES, FUNCTIONS, PASSES, is_named, passes_filter};
use crate::flags::FILE_TYPE;

/// Wherever the pipeline stops, llc goes on to run this on a machine function without code. Only dumps show it.
pub(crate) static EMPTY_FRAME: Pass =
    Pass { name: "stack-frame-layout", title: "Stack Frame Layout Analysis", keeps_all: true, ..Pass::BASE };

pub(crate) struct Dumps<'a> {
    flags: &'a Flags,
}

impl<'a> Dumps<'a> {
    pub fn new(flags: &'a Flags) -> Dumps<'a> {
        Dumps { flags }
    }

    pub fn is_wanted(&self, side: Side, pass: &Pass) -> bool {
        let side = match side {
            Side::Before => codegen::manager::Side::Before,
            Side::After => codegen::manager::Side::After,
        };
        !pass.has_no_dump && is_named(self.flags, side, pass.name)
    }

    pub fn shows_empty_frames(&self) -> bool {
        self.flags.given(CHANGES).is_some()
            || [Side::Before, Side::After].into_iter().any(|side| self.is_wanted(side, &EMPTY_FRAME))
    }

    fn shows(&self, ir: &Module, function: GlobalId) -> bool {
        passes_filter(self.flags, FUNCTIONS, ir[function].name())
    }

    fn is_filtered(&self) -> bool {
        self.flags.words(FUNCTIONS).next().is_some()
    }

    /// For a pass on the module or on a function.
    pub fn whole(&self, side: Side, step: Step, ir: &Module, log: &mut String) {
        if !self.is_wanted(side, step.pass) {
            return;
        }
        let heading = heading(side, step.pass);
        match (step.pass.run, step.function) {
            (Run::Function(_), Some(function)) if self.shows(ir, function) => {
                put!(log, "{heading}{}", ir.print_function(function));
            }
            (Run::Module(_), _) if !self.is_filtered() => put!(log, "{heading}\n{}", ir.print()),
            (Run::Module(_), _) => {
                let shown = ir.function_ids().into_iter().filter(|&function| self.shows(ir, function));
                let text: String = shown.map(|function| ir.print_function_alone(function)).collect();
                if !text.is_empty() {
                    put!(log, "{heading}\n{text}");
                }
            }
            _ => {}
        }
    }

    pub fn part(&self, side: Side, step: Step, ir: &Module, part: Part, log: &mut String) {
        if step.function.is_some_and(|function| !self.shows(ir, function)) {
            return;
        }
        let mut text = String::new();
        match part {
            Part::Loop { preheader, blocks, exits } => {
                if let Some(preheader) = preheader {
                    put!(text, "\n; Preheader:{}\n; Loop:", ir.print_blocks(&[preheader]));
                }
                text.push_str(&ir.print_blocks(&blocks));
                if !exits.is_empty() {
                    put!(text, "\n; Exit blocks{}", ir.print_blocks(&exits));
                }
            }
            Part::Region(blocks) => text = ir.print_blocks(&blocks),
            Part::Cycle([]) if !self.is_filtered() => text.push_str("\nPrinting <null> Function\n"),
            Part::Cycle(functions) => {
                let shown = functions.iter().filter(|&&it| !ir[it].is_declaration() && self.shows(ir, it));
                text.extend(shown.map(|&function| ir.print_function_alone(function)));
            }
        }
        if !text.is_empty() {
            put!(log, "{}{text}", heading(side, step.pass));
        }
    }

    /// What the machine passes that always run have to say about a function.
    pub fn empty_frame(&self, ir: &Module, function: GlobalId, log: &mut String) {
        if ir[function].linkage == Linkage::AvailableExternally {
            return;
        }
        let (name, is_shown) = (ir[function].name(), self.shows(ir, function));
        let is_verbose = self.flags.given(CHANGES).is_some_and(|form| !form.ends_with("quiet"));
        let note_no_change = |title: &str, pass: &str, log: &mut String| {
            let is_of_interest = passes_filter(self.flags, PASSES, pass);
            if is_verbose && (is_shown || !is_of_interest) {
                let pass = if pass.is_empty() { String::new() } else { format!(" ({pass})") };
                let reason = if is_of_interest { "omitted because no change" } else { "filtered out" };
                put!(log, "*** IR Dump After {title}{pass} on {name} {reason} ***\n");
            }
        };
        let dump = |side, log: &mut String| {
            if self.is_wanted(side, &EMPTY_FRAME) {
                if is_shown {
                    put!(log, "# {}:\n", heading(side, &EMPTY_FRAME));
                    put!(log, "# Machine code for function {name}: IsSSA, TracksLiveness\n\n");
                    put!(log, "# End machine code for function {name}.\n\n");
                }
                note_no_change("MachineFunction Printer", "machineinstr-printer", log);
            }
        };
        note_no_change("Lazy Machine Block Frequency Analysis", "lazy-machine-block-freq", log);
        note_no_change("Machine Optimization Remark Emitter", "machine-opt-remark-emitter", log);
        dump(Side::Before, log);
        note_no_change(EMPTY_FRAME.title, EMPTY_FRAME.name, log);
        dump(Side::After, log);
        if self.flags.get(FILE_TYPE) != "null" {
            note_no_change("MIR Printing Pass", "", log);
        }
    }
}

fn heading(side: Side, pass: &Pass) -> String {
    format!("*** IR Dump {side:?} {} ({}) ***", pass.title, pass.name)
}
