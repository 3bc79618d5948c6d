//! What to run.

use crate::{Against, choices, growing};

growing! {
    /// One experiment: a paste and the page's controls.
    pub struct Request {
        /// MIR or LLVM IR, or a mail, diff, dump or snippet that holds some.
        pub input: String,
        /// What the llc commands call the input. `input.mir` or `input.ll` if not given.
        pub file_name: Option<String>,
        /// The program that the llc commands run, such as `llc-22` or a path. `llc` if not given.
        pub llc_program: Option<String>,
        pub options: Options,
        pub extras: Extras,
    }

    /// The page's controls. What is `None` comes from the RUN line, else from the module, else from the defaults.
    pub struct Options {
        /// Empty for no `-mcpu`.
        pub cpu: Option<String>,
        pub triple: Option<String>,
        pub mattr: Option<String>,
        /// The ticked passes by their llc names, in order. A name may repeat.
        pub passes: Option<Vec<String>>,
        /// The first pass on the way to assembly.
        pub start: Option<String>,
        /// The `-O` level of every command, from 0 to 3.
        pub level: Option<u8>,
        /// What selects instructions for LLVM IR. It overrules `-global-isel` in the RUN line and in `flags`.
        pub selector: Option<Selector>,
        /// Further flags for every command, as a shell would read them. They go after those of the RUN line.
        pub flags: Option<String>,
        /// Run the pipeline in place of `passes`, at `-O2` unless `level` is given.
        pub pipeline: bool,
        /// Run the pipeline also if the input is a compiler's output with no RUN line, and no pass is ticked.
        /// [`Setup::pipeline`](crate::Setup::pipeline) tells the mode that ran.
        pub auto_mode: bool,
        /// Optional passes that the pipeline leaves out.
        pub disable: Vec<String>,
        /// The function to look at. All of them if not given.
        pub function: Option<String>,
        /// Which RUN line supplies the defaults, counted from 0. If not given, the first that mirscope can run.
        pub run_line: Option<u32>,
        /// The step of the timeline that Before and After show, counted from 0.
        pub step: Option<u32>,
        /// Take the defaults of a link or embed with no `defaults=2`: a RUN line for gfx942, gfx1010 or gfx1200 goes
        /// before the others, and one with no `-mcpu` runs on gfx942.
        pub first_defaults: bool,
    }

    /// Parts of the report that cost further runs of the compiler.
    pub struct Extras {
        /// Give each RUN line its verdict.
        pub verdicts: bool,
        /// Count what the assembly would be without the ticked passes.
        pub baseline: bool,
        /// Compile for each of `compared_cpus`.
        pub comparison: bool,
        /// Up to [`MAX_COMPARED`](crate::MAX_COMPARED) CPUs. If there are none, the first three of the catalog.
        pub compared_cpus: Vec<String>,
        /// Compile LLVM IR with each selector, in place of each CPU.
        pub compares_selectors: bool,
        /// Compare with a base, or with another compiler's output.
        pub against: Option<Against>,
    }

    /// A place in a line of MIR to explain or complete.
    pub struct Cursor {
        pub line: String,
        pub column: u32,
        pub cpu: String,
    }
}

choices! {
    /// One of llc's two ways from LLVM IR to machine instructions.
    pub enum Selector {
        #[default]
        Dag,
        GlobalIsel,
    }
}

impl Selector {
    pub const ALL: [Selector; 2] = [Selector::Dag, Selector::GlobalIsel];

    pub fn title(self) -> &'static str {
        match self {
            Selector::Dag => "SelectionDAG",
            Selector::GlobalIsel => "GlobalISel",
        }
    }

    /// Its name in links and embeds.
    pub fn key(self) -> &'static str {
        match self {
            Selector::Dag => "dag",
            Selector::GlobalIsel => "global-isel",
        }
    }

    pub fn with_key(key: &str) -> Option<Selector> {
        Selector::ALL.into_iter().find(|selector| selector.key() == key)
    }
}

impl Request {
    pub fn new(input: impl Into<String>) -> Request {
        Request { input: input.into(), ..Request::default() }
    }
}
