//! One output of llc, with what is known about each of its lines.

use crate::{choices, growing};

choices! {
    /// What a text is written in.
    pub enum Notation {
        #[default]
        Mir,
        /// LLVM IR.
        Ir,
        /// The nodes of the selection DAG.
        Dag,
        Assembly,
    }

    /// How a line differs between Before and After.
    pub enum Change {
        #[default]
        Same,
        Added,
        Removed,
        /// The same instruction, or its replacement, with other text.
        Edited,
        Moved,
    }
}

growing! {
    pub struct Pane {
        /// All that llc prints. Only a debug build of llc prints a DAG.
        pub text: String,
        /// That of the bodies.
        pub notation: Notation,
        pub bodies: Vec<Body>,
        /// Instructions and changed lines, in order.
        pub marks: Vec<Mark>,
    }

    /// The lines that hold a function's code.
    pub struct Body {
        pub function: String,
        /// The line that names the function.
        pub title_line: u32,
        pub first_line: u32,
        pub last_line: u32,
    }

    pub struct Mark {
        pub line: u32,
        pub change: Change,
        /// Lines whose families share a number are related, in any pane and in the input.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub family: Vec<u32>,
        /// The changed stretches of an edited line, as first column and the column after the last.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub edits: Vec<(u32, u32)>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub remarks: Vec<Remark>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pressure: Option<Pressure>,
    }

    /// What a pass did to an instruction, or declined to do, and why.
    pub struct Remark {
        pub pass: String,
        pub text: String,
        pub kind: RemarkKind,
    }

    /// The 32-bit registers that are live at an instruction.
    #[derive(Copy)]
    pub struct Pressure {
        pub vgprs: u32,
        pub sgprs: u32,
    }
}

choices! {
    pub enum RemarkKind {
        #[default]
        Done,
        Declined,
        /// A known bug of llc.
        Warning,
        /// A report of the verifier, or the error that stopped a pass.
        Error,
    }
}

impl Notation {
    /// What the commands call an input that has no name.
    pub fn file_name(self) -> &'static str {
        if self == Notation::Ir { "input.ll" } else { "input.mir" }
    }
}
