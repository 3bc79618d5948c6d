//! One result beside another.

use crate::{Command, Counts, Message, Occupancy, Options, OutputLine, Pane, Range, growing};

growing! {
    /// What a result is compared with: another compiler's `output` if there is one, and else a base.
    pub struct Against {
        /// MIR or assembly.
        pub output: Option<String>,
        /// The base's controls. Its function is always that of the request.
        pub options: Options,
        /// The base's input, if it is not the request's.
        pub input: Option<String>,
        /// Whether lines are the same if they differ only in the numbers of registers.
        pub ignores_registers: bool,
    }

    /// The answer to an [`Against`]. It goes from the base to this result, or from this result to the other compiler's.
    pub struct Contrast {
        /// The settings of each side in a few words.
        pub old_name: String,
        pub new_name: String,
        /// Each is there if both sides have that pane.
        pub after: Option<Diff>,
        pub assembly: Option<Diff>,
        /// Those of the base.
        pub counts: Option<Counts>,
        pub occupancy: Option<Occupancy>,
        pub command: Option<Command>,
        pub failure: Option<Message>,
    }

    /// Two texts whose marks show how they differ. Lines that answer to each other share a family.
    pub struct Diff {
        pub old: Pane,
        pub new: Pane,
    }

    /// A place where a test's checks and the output part. Either side may be empty.
    pub struct Parting {
        /// The checks that do not hold here.
        pub checks: Vec<PartedCheck>,
        /// What the output has in their place.
        pub lines: Vec<OutputLine>,
    }

    pub struct PartedCheck {
        /// The directive's line.
        pub text: String,
        pub range: Option<Range>,
    }
}

impl Contrast {
    /// The diff to show, and whether it is that of After. If only one is there, it is that one.
    pub fn diff(&self, prefers_after: bool) -> Option<(&Diff, bool)> {
        match (&self.after, &self.assembly) {
            (Some(after), Some(_)) if prefers_after => Some((after, true)),
            (_, Some(assembly)) => Some((assembly, false)),
            (Some(after), None) => Some((after, true)),
            (None, None) => None,
        }
    }
}

impl Against {
    /// The titles of the two sides.
    pub fn titles(&self) -> [&'static str; 2] {
        if self.output.is_some() { ["LLVM 22", "Other compiler"] } else { ["Base", "Now"] }
    }
}
