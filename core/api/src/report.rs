//! What a run gives back.

use crate::{Contrast, Mark, Message, Notation, Pane, Parting, PressureChart, Range, Selector, choices, growing};

growing! {
    /// The result of a [`Request`](crate::Request). Results up to a failure are kept.
    pub struct Report {
        /// What ran, with every default filled in.
        pub setup: Setup,
        pub functions: Vec<String>,
        pub before: Option<Pane>,
        pub after: Option<Pane>,
        pub assembly: Option<Pane>,
        /// The families of the input's instructions.
        pub source: Vec<Mark>,
        /// The lines of the input that were left out as text around the MIR.
        pub left_out: Vec<Range>,
        /// Failures first. There may be several.
        pub messages: Vec<Message>,
        pub after_command: Option<Command>,
        pub assembly_command: Option<Command>,
        /// Every pass that ran, in order.
        pub timeline: Vec<Step>,
        /// For LLVM IR, the passes up to and with the first that makes MIR, each once.
        pub ir_passes: Vec<PassInfo>,
        /// With GlobalISel, what takes the place of [`Catalog::pipeline`].
        pub global_pipeline: Vec<String>,
        pub counts: Option<Counts>,
        /// Why the occupancy in `counts` is no higher.
        pub occupancy: Option<Occupancy>,
        /// The counts without the ticked passes, or with the disabled ones.
        pub baseline: Option<Counts>,
        /// The control flow of After, or its nodes if it is a DAG, for the picked function or else the first.
        pub graph: Option<Graph>,
        /// The pressure in After, for the picked function, else the one with the fewest waves, else the first.
        pub pressure: Option<PressureChart>,
        pub run_lines: Vec<RunLine>,
        pub comparison: Vec<CpuResult>,
        pub contrast: Option<Contrast>,
        /// Whether the input is a log of dumps, and so has a [`LogTimeline`](crate::LogTimeline).
        pub is_log: bool,
        /// The failed checks of a pasted CI log.
        pub logged_failures: Vec<CheckFailure>,
    }

    pub struct Setup {
        /// That of the input.
        pub notation: Notation,
        pub cpu: String,
        /// Whether `cpu` is what llc takes when nothing names one.
        pub is_llcs_default: bool,
        pub triple: String,
        pub mattr: String,
        pub passes: Vec<String>,
        /// Whether the pipeline ran in place of `passes`, be it asked for or picked by `auto_mode`.
        pub pipeline: bool,
        /// The `-O` level of the way to assembly.
        pub level: Option<u8>,
        /// The selector on that way, unless the input's instructions are selected already.
        pub selector: Option<Selector>,
        /// The first pass on the way to assembly.
        pub start: Option<String>,
        /// The RUN line that supplied the defaults.
        pub run_line: Option<u32>,
        /// The picked function, if the module has it.
        pub function: Option<String>,
        /// The step that Before and After show.
        pub step: Option<u32>,
    }

    /// A shell command that makes llc print a pane.
    pub struct Command {
        /// The command, which reads one file.
        pub line: String,
        /// That file, if it is not the input as pasted.
        pub file: Option<File>,
        /// The command with that file in a here-document, or else `line` again.
        pub script: String,
    }

    pub struct File {
        pub name: String,
        pub text: String,
    }

    pub struct Step {
        pub pass: String,
        /// That of its result.
        pub notation: Notation,
        /// Whether it changed a function that is shown.
        pub changed: bool,
        /// Whether it is a ticked pass, and not a step on the way to assembly.
        pub ticked: bool,
        pub failed: bool,
    }

    /// Sizes, spills and waits are sums over the functions shown, registers and memory their maximum, and occupancy
    /// their minimum.
    #[derive(Copy)]
    pub struct Counts {
        pub instructions: u32,
        pub code_bytes: Option<u32>,
        pub vgprs: Option<u32>,
        /// `None` on a CPU that has none.
        pub agprs: Option<u32>,
        pub sgprs: Option<u32>,
        pub scratch_bytes: Option<u32>,
        /// For each work-group.
        pub lds_bytes: Option<u32>,
        /// Spilled registers, as llc counts them. `None` if the way to assembly starts after the pass that does so.
        pub vgpr_spills: Option<u32>,
        pub sgpr_spills: Option<u32>,
        /// Instructions that wait for a counter, such as `s_waitcnt`.
        pub waits: u32,
        /// Waves for each SIMD.
        pub occupancy: Option<u32>,
        /// Whether only the module's kernels were counted, and not its other functions.
        pub of_kernels: bool,
    }

    /// What holds down the function with the fewest waves.
    pub struct Occupancy {
        pub function: String,
        pub waves: u32,
        /// Each of these alone keeps it at `waves`.
        pub limits: Vec<Limit>,
        /// The waves with every limit at its `allowed`, if each has one.
        pub next_waves: Option<u32>,
        /// All this in words.
        pub sentence: String,
    }

    #[derive(Copy)]
    pub struct Limit {
        pub cause: Cause,
        /// Registers, bytes, work-items or waves, as the cause has it.
        pub used: u32,
        /// The most registers or bytes that leave room for another wave.
        pub allowed: Option<u32>,
    }

    pub struct Graph {
        pub function: String,
        /// For a DAG, which of the function's blocks are drawn.
        pub extent: Option<String>,
        pub blocks: Vec<GraphBlock>,
    }

    /// A block, or a node of a DAG.
    pub struct GraphBlock {
        pub name: String,
        /// For a node, the rule that made it, or else its types.
        pub detail: Option<String>,
        /// Whether the step on show has made or changed the node.
        pub changed: bool,
        /// Its label's line in After.
        pub line: u32,
        pub instructions: u32,
        /// Positions in `blocks`. A node's are the users of its values.
        pub successors: Vec<u32>,
        /// The nodes that follow this one by chain or glue.
        pub followers: Vec<u32>,
    }

    pub struct RunLine {
        pub range: Option<Range>,
        pub command: String,
        /// Its CPU and passes in a few words.
        pub summary: String,
        /// Whether the playground can take its CPU and passes.
        pub applicable: bool,
        pub verdict: Option<Verdict>,
        /// Whether the test's `XFAIL` has turned the verdict round: a pass is lit's XFAIL, and a failure its XPASS.
        pub inverted: bool,
        /// Why it failed or cannot run.
        pub reason: Option<String>,
        pub failures: Vec<CheckFailure>,
        /// Every place where its checks and the output part. FileCheck stops at the first of each function.
        pub partings: Vec<Parting>,
    }

    /// A FileCheck directive that did not hold.
    pub struct CheckFailure {
        pub message: String,
        /// The directive's line.
        pub check: String,
        /// The directive's place in the input.
        pub range: Option<Range>,
        /// Where the search began.
        pub scanned_from: Option<OutputLine>,
        /// The text that came nearest, or that matched where it must not.
        pub nearest: Option<OutputLine>,
    }

    /// A line of the output that FileCheck read.
    pub struct OutputLine {
        pub number: u32,
        pub text: String,
        /// The same line in After, if After is that output.
        pub after_line: Option<u32>,
        /// The same line in Assembly, if Assembly is that output.
        pub assembly_line: Option<u32>,
    }

    pub struct CpuResult {
        pub cpu: String,
        /// Set if selectors are compared.
        pub selector: Option<Selector>,
        pub assembly: Option<Pane>,
        pub counts: Option<Counts>,
        /// Why there is no assembly.
        pub failure: Option<Message>,
    }

    /// A test with fresh checks.
    pub struct UpdatedTest {
        pub text: Option<String>,
        pub messages: Vec<Message>,
    }

    /// What the controls can be set to.
    pub struct Catalog {
        /// Every name that `-mcpu` takes, with gfx942, gfx1010 and gfx1200 first.
        pub cpus: Vec<String>,
        /// The same, under headings. The last entry has an empty name, and stands for no `-mcpu`.
        pub cpu_groups: Vec<CpuGroup>,
        pub passes: Vec<PassInfo>,
        /// The `-O2` pipeline, by pass name.
        pub pipeline: Vec<String>,
        /// The passes at which the way to assembly can start, in Passes mode and in Pipeline mode.
        pub starts: Vec<String>,
        pub pipeline_starts: Vec<String>,
        /// What [`Options::flags`](crate::Options::flags) takes and can make a difference, by name.
        pub flags: Vec<FlagInfo>,
    }

    pub struct FlagInfo {
        /// Without dashes.
        pub name: String,
        pub sentence: String,
        /// The values that it takes, if they are few.
        pub values: Vec<String>,
        /// Whether it is an error without a value.
        pub needs_value: bool,
    }

    pub struct CpuGroup {
        pub title: String,
        pub cpus: Vec<CpuInfo>,
    }

    pub struct CpuInfo {
        pub name: String,
        /// Products that use it, or what the name stands for. It may be empty.
        pub description: String,
        /// Common entries of `-mattr` that apply to it.
        pub features: Vec<String>,
    }

    pub struct PassInfo {
        pub name: String,
        pub sentence: String,
        pub group: String,
        /// Whether the pipeline can leave it out.
        pub optional: bool,
        /// Whether mirscope has it yet.
        pub supported: bool,
    }

    /// What is known about the word under a [`Cursor`](crate::Cursor).
    pub struct Explanation {
        pub column: u32,
        pub end_column: u32,
        pub title: String,
        /// Labels with their values.
        pub rows: Vec<(String, String)>,
    }

    pub struct Completions {
        /// The start of the word that they replace.
        pub column: u32,
        /// Words, each with a short description.
        pub words: Vec<(String, String)>,
    }
}

choices! {
    pub enum Verdict {
        Pass,
        Fail,
        #[default]
        Unsupported,
    }

    /// What can limit occupancy.
    pub enum Cause {
        /// With the AGPRs.
        Vgprs,
        Sgprs,
        Lds,
        WorkGroupSize,
        /// The maximum in `amdgpu-waves-per-eu`.
        Attribute,
        #[default]
        Hardware,
    }
}

impl Counts {
    /// Each figure under its name. One that does not apply, or is unknown, is `None`.
    pub fn figures(self) -> [(&'static str, Option<u32>); 11] {
        [
            ("Instructions", Some(self.instructions)),
            ("Code bytes", self.code_bytes),
            ("Waits", Some(self.waits)),
            ("VGPRs", self.vgprs),
            ("AGPRs", self.agprs),
            ("SGPRs", self.sgprs),
            ("VGPR spills", self.vgpr_spills),
            ("SGPR spills", self.sgpr_spills),
            ("Scratch bytes", self.scratch_bytes),
            ("LDS bytes", self.lds_bytes),
            ("Occupancy", self.occupancy),
        ]
    }

    /// Such as "VGPRs 162 → 128 (-34)", for each figure that both have and that differs from `base`.
    pub fn changes_from(self, base: Counts) -> Vec<String> {
        let mut changes = Vec::new();
        for ((label, now), (_, then)) in self.figures().into_iter().zip(base.figures()) {
            if let (Some(now), Some(then)) = (now, then)
                && now != then
            {
                changes.push(format!("{label} {then} → {now} ({:+})", i64::from(now) - i64::from(then)));
            }
        }
        changes
    }
}

impl Report {
    /// The message that explains why a pane is missing.
    pub fn failure(&self) -> Option<&Message> {
        self.messages.iter().find(|message| message.severity.is_failure())
    }

    /// The command that goes furthest: to assembly, or else to After.
    pub fn command(&self) -> Option<&Command> {
        self.assembly_command.as_ref().or(self.after_command.as_ref())
    }
}

impl CpuResult {
    /// What sets it apart from the others of its comparison.
    pub fn title(&self) -> &str {
        self.selector.map_or(&self.cpu, |selector| selector.title())
    }
}
