//! Which optional passes run: `-opt-disable` and `-opt-bisect-limit`.

use codegen::Pass;
use mir::{Function, put};
use support::Flag;
use support::flags::{Flags, Text};

pub const SKIPPED: Flag<Text> = Flag::list("opt-disable", "Skips these optional passes.");
pub(crate) const BISECT_LIMIT: Flag<i32> =
    Flag::integer("opt-bisect-limit", -1, "Numbers the runs of optional passes, and skips those after this one.");

pub(crate) struct Gate<'a> {
    flags: &'a Flags,
    /// How many runs have been asked about, in all functions so far.
    runs: i32,
}

impl<'a> Gate<'a> {
    pub fn new(flags: &'a Flags) -> Gate<'a> {
        Gate { flags, runs: 0 }
    }

    pub fn allows(&mut self, pass: &Pass, func: &Function, log: &mut String) -> bool {
        let limit = match self.flags.given(BISECT_LIMIT) {
            Some(limit) if self.flags.text(SKIPPED).is_none() => limit,
            _ => return self.flags.words(SKIPPED).all(|name| name != pass.name),
        };
        self.runs += 1;
        let is_allowed = limit < 0 || self.runs <= limit;
        let not = if is_allowed { "" } else { "NOT " };
        put!(log, "BISECT: {not}running pass ({}) {} on function ({})\n", self.runs, pass.name, func.name);
        is_allowed
    }
}
