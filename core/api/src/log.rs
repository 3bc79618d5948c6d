//! A pasted log of `-print-changed`, `-print-after` or `-print-before`, as a timeline.

use crate::{Diff, Fix, choices, growing};

growing! {
    pub struct LogTimeline {
        /// Every dump of a machine function, in the log's order.
        pub dumps: Vec<LoggedDump>,
        /// How mirscope's own compilation of each function compares, in the same order.
        pub replays: Vec<Replay>,
    }

    pub struct LoggedDump {
        pub function: String,
        /// Such as `after machine-cse`.
        pub moment: String,
        /// Its first line in the input.
        pub line: u32,
        /// Whether it differs from the function's dump before it. The first one does.
        pub changed: bool,
    }

    /// mirscope's way from a function's first dump, beside the log's.
    pub struct Replay {
        pub function: String,
        pub outcome: ReplayOutcome,
        /// The first dump that mirscope does not reach, as a place in [`LogTimeline::dumps`].
        pub dump: Option<u32>,
        /// The pass at which the two part.
        pub pass: Option<String>,
        /// All this in words.
        pub sentence: String,
        /// What else than the compiler can be the cause.
        pub caveat: Option<String>,
        /// From mirscope's code to the log's, where they part.
        pub diff: Option<Diff>,
    }

    /// One dump of a log.
    pub struct OpenedDump {
        /// From the function's dump before it. For its first dump, the old side is empty.
        pub diff: Diff,
        /// The place of that earlier dump.
        pub previous: Option<u32>,
        /// Makes the dump the input, as MIR, with the log's next pass ticked.
        pub as_input: Option<Fix>,
    }
}

choices! {
    pub enum ReplayOutcome {
        Agrees,
        Parts,
        /// The two part, but what the log lacks may be the cause.
        MayPart,
        /// mirscope could not follow the log, or not to its end.
        #[default]
        Unknown,
    }
}
