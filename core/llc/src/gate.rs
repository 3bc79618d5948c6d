//! Which optional passes run: `-opt-disable` and `-opt-bisect-limit`.

use mir::put;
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

    /// `unit` is what the pass runs on, in llc's words: `function (name)`.
    pub fn allows(&mut self, pass: &str, unit: &str, log: &mut String) -> bool {
        let limit = match self.flags.given(BISECT_LIMIT) {
            Some(limit) if self.flags.text(SKIPPED).is_none() => limit,
            _ => return self.flags.words(SKIPPED).all(|name| name != pass),
        };
        self.runs += 1;
        let is_allowed = limit < 0 || self.runs <= limit;
        let not = if is_allowed { "" } else { "NOT " };
        put!(log, "BISECT: {not}running pass ({}) {pass} on {unit}\n", self.runs);
        is_allowed
    }
}
