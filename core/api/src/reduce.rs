//! Shrinking an input: what to keep, and how far it has got.

use crate::{Request, choices, growing};

growing! {
    /// An input to shrink, and what it must go on showing.
    pub struct ReduceRequest {
        pub request: Request,
        /// A regular expression that After or Assembly must match. If not given, the goal is the input's error, or else
        /// its miscompile warning.
        pub keep: Option<String>,
    }

    /// The state of a reduction. It can be stopped at any time, and `text` kept.
    pub struct Reduction {
        pub goal: Goal,
        /// The error, the warning or the regular expression.
        pub goal_text: String,
        /// The smallest input so far. It meets the goal under the request's options.
        pub text: String,
        pub lines: u32,
        /// The lines of the input as it was pasted.
        pub lines_at_first: u32,
        /// How many candidates have been compiled.
        pub tried: u32,
        /// What is being dropped, such as "blocks". Empty once `done`.
        pub trying: String,
        /// Whether no cut is left that keeps the goal.
        pub done: bool,
    }
}

choices! {
    /// What a reduction keeps.
    pub enum Goal {
        #[default]
        Error,
        Warning,
        After,
        Assembly,
    }
}
