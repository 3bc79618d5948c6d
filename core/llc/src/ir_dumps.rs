//! The dumps of IR that llc writes to standard error between passes.

use codegen::manager::Side;
use ir_passes::manager::Step;
use mir::ir::Module;
use mir::put;
use support::flags::Flags;

use crate::dumps::{FUNCTIONS, is_named, passes_filter};

pub(crate) struct Dumps<'a> {
    flags: &'a Flags,
}

impl<'a> Dumps<'a> {
    pub fn new(flags: &'a Flags) -> Dumps<'a> {
        Dumps { flags }
    }

    pub fn before(&mut self, step: Step, ir: &Module, log: &mut String) {
        self.dump(Side::Before, step, ir, log);
    }

    pub fn after(&mut self, step: Step, ir: &Module, log: &mut String) {
        self.dump(Side::After, step, ir, log);
    }

    fn dump(&self, side: Side, step: Step, ir: &Module, log: &mut String) {
        if step.pass.is_unregistered || !is_named(self.flags, side, step.pass.name) {
            return;
        }
        let heading = format!("*** IR Dump {side:?} {} ({}) ***", step.pass.title, step.pass.name);
        let is_filtered = self.flags.words(FUNCTIONS).next().is_some();
        let mut functions = step.function.map_or_else(|| ir.function_ids(), |function| vec![function]);
        functions.retain(|&function| passes_filter(self.flags, FUNCTIONS, ir[function].name()));
        if step.function.is_none() && !is_filtered {
            put!(log, "{heading}\n{}", ir.print());
        } else if !functions.is_empty() {
            put!(log, "{heading}\n");
            functions.iter().for_each(|&function| log.push_str(ir.print_function(function).trim_start()));
        }
    }
}
