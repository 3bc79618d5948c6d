//! Settles the target and the passes: from the controls, else from a RUN line, else from the module.

use amdgpu::pipeline;
use amdgpu_facts::Cpu;
use api::{Message, Options, Setup, Severity, make};
use filecheck::lit::{RunLine, run_lines};

use crate::llc::{Command, cpu_of_triple};

const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";
const DEFAULT_CPU: &str = "gfx942";

const TARGET_FLAGS: [&str; 4] = ["mtriple", "march", "mcpu", "mattr"];
const PASS_FLAGS: [&str; 6] = ["run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after"];
/// These take a value too. The playground decides on them itself.
const FILE_FLAGS: [&str; 2] = ["filetype", "x"];

/// What a RUN line asks of llc.
#[derive(Default)]
pub(super) struct Wishes {
    pub triple: Option<String>,
    pub cpu: Option<String>,
    mattr: String,
    /// The arguments that select passes, as written.
    selection: Vec<String>,
    /// The passes of that selection, if the line prints MIR.
    pub passes: Vec<String>,
    /// The level and start, if the line prints assembly.
    pub lowering: Option<(u8, String)>,
    /// Arguments for the passes alone.
    mir_flags: Vec<String>,
    /// Arguments for both commands.
    tuning: Vec<String>,
    unsupported: Vec<String>,
}

impl Wishes {
    /// `None` if the line runs no llc.
    pub fn of(line: &RunLine) -> Option<Wishes> {
        let mut wishes = Wishes::default();
        let mut args = line.llc_args()?.into_iter();
        while let Some(arg) = args.next() {
            let flag = arg.trim_start_matches('-');
            let name = flag.split('=').next().unwrap_or_default();
            let takes_value = [&TARGET_FLAGS[..], &PASS_FLAGS, &FILE_FLAGS].concat().contains(&name);
            match takes_value && flag == name {
                true => wishes.add(name, &format!("-{name}={}", args.next().unwrap_or_default())),
                false => wishes.add(name, &format!("-{flag}")),
            }
        }
        wishes.cpu = wishes.cpu.take().or_else(|| Some(cpu_of_triple(wishes.triple.as_ref()?)?.to_owned()));
        if let Ok(command) = Command::from_args(&[&wishes.selection[..], &wishes.mir_flags].concat()) {
            wishes.read_passes(&command);
        }
        Some(wishes)
    }

    fn add(&mut self, name: &str, arg: &str) {
        let value = arg.split_once('=').map_or("", |(_, value)| value).to_owned();
        match name {
            "mtriple" => self.triple = Some(value),
            "march" => _ = self.triple.get_or_insert(value),
            "mcpu" => self.cpu = Some(value),
            "mattr" if self.mattr.is_empty() => self.mattr = value,
            "mattr" => self.mattr = format!("{},{value}", self.mattr),
            _ if PASS_FLAGS.contains(&name) => self.selection.push(arg.to_owned()),
            _ if FILE_FLAGS.contains(&name) || name == "print-changed" => {}
            _ if Command::from_args(&[arg]).is_err() => self.unsupported.push(arg.to_owned()),
            "verify-machineinstrs" | "simplify-mir" | "O" | "O0" | "O1" | "O2" | "O3" => {
                self.mir_flags.push(arg.to_owned());
            }
            _ => self.tuning.push(arg.to_owned()),
        }
    }

    fn read_passes(&mut self, command: &Command) {
        let llc_name = |name: &String| pipeline::find(name).map_or(name.clone(), |pass| pass.name.to_owned());
        let level = command.options.level;
        let rows = command.start.as_ref().and_then(|start| pipeline::between(level, start, command.stop.as_ref()).ok());
        match (&command.passes, rows) {
            (Some(names), _) => self.passes = names.iter().map(llc_name).collect(),
            (None, Some(rows)) if command.stop.is_some() => {
                self.passes = rows.iter().map(|row| row.name().to_owned()).collect();
            }
            (None, _) if command.stop.is_none() => {
                self.lowering = self.selection.pop().map(|start| (level, start));
                self.selection.clear();
            }
            (None, _) => {}
        }
    }

    pub fn is_for_our_cpus(&self) -> bool {
        self.cpu.as_ref().is_none_or(|cpu| Cpu::named(cpu).is_some())
    }

    /// The CPU and features in a few words, and the passes too if `with_passes`.
    pub fn summary(&self, with_passes: bool) -> String {
        let what = match (self.passes.as_slice(), &self.lowering) {
            _ if !with_passes => String::new(),
            (_, Some((level, _))) => format!("-O{level}"),
            ([first, _, _, ..], _) => format!("{first} +{}", self.passes.len() - 1),
            (passes, _) => passes.join(","),
        };
        let parts = [self.cpu.as_deref().unwrap_or("no CPU"), &self.mattr, &what];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn can_run(&self) -> bool {
        self.is_for_our_cpus()
            && self.unsupported.is_empty()
            && self.passes.iter().all(|name| pipeline::find(name).is_some())
    }
}

pub(super) struct Choice {
    pub triple: String,
    pub cpu: String,
    pub mattr: String,
    pub passes: Vec<String>,
    /// The RUN line that supplied the defaults: its place among them, and its line.
    pub run_line: Option<(u32, u32)>,
    pub wishes: Wishes,
    /// Whether the passes are the RUN line's, in its own words.
    follows_run_line: bool,
    pub notes: Vec<Message>,
}

impl Choice {
    pub fn new(text: &str, options: &Options) -> Choice {
        let lines = run_lines(text);
        let candidates = lines.iter().zip(0..).filter_map(|(line, at)| Some(((at, line.line), Wishes::of(line)?)));
        let rank = |((at, _), wishes): &((u32, u32), Wishes)| {
            let has_picked_cpu = options.cpu.is_some() && wishes.cpu == options.cpu;
            [
                options.run_line == Some(*at),
                has_picked_cpu && wishes.can_run(),
                wishes.can_run() && wishes.cpu.is_some(),
                wishes.can_run(),
                wishes.is_for_our_cpus(),
            ]
            .map(|is| !is)
        };
        let (run_line, wishes) = candidates.min_by_key(rank).unzip();
        let wishes = wishes.unwrap_or_default();

        let mut notes = Vec::new();
        let written =
            options.triple.as_deref().or(wishes.triple.as_deref()).or(quoted_after(text, "target triple = \""));
        let written = written.unwrap_or(DEFAULT_TRIPLE);
        let mut triple = written.to_owned();
        if let Some(cpu) = cpu_of_triple(written) {
            triple.replace_range(..written.find('-').unwrap_or(written.len()), "amdgcn");
            notes.push(Message::note(format!(
                "llc 22 lacks the newer triple {written}. It stands for {triple} and {cpu}."
            )));
        }
        let cpu = options.cpu.as_deref().or(wishes.cpu.as_deref()).or(cpu_of_triple(written));
        let cpu = cpu.or(quoted_after(text, "\"target-cpu\"=\"")).unwrap_or(DEFAULT_CPU).to_owned();
        if !wishes.unsupported.is_empty() {
            let text = format!("Left out {} of the RUN line: not supported yet.", wishes.unsupported.join(" "));
            notes.push(Message::new(Severity::Warning, text));
        }
        let passes = options.passes.clone().unwrap_or_else(|| wishes.passes.clone());
        let follows_run_line = passes == wishes.passes && !wishes.selection.is_empty();
        let mattr = options.mattr.clone().unwrap_or_else(|| wishes.mattr.clone());
        Choice { triple, cpu, mattr, passes, run_line, wishes, follows_run_line, notes }
    }

    pub fn setup(&self) -> Setup {
        let (cpu, triple, mattr) = (self.cpu.clone(), self.triple.clone(), self.mattr.clone());
        make!(Setup { cpu, triple, mattr, passes: self.passes.clone(), run_line: self.run_line.map(|line| line.0) })
    }

    /// The arguments that every command starts with.
    pub fn target_args(&self) -> Vec<String> {
        let mut args = vec![format!("-mtriple={}", self.triple), format!("-mcpu={}", self.cpu)];
        args.extend((!self.mattr.is_empty()).then(|| format!("-mattr={}", self.mattr)));
        args.extend(self.wishes.tuning.iter().cloned());
        args
    }

    /// The arguments that run the first `count` ticked passes.
    pub fn pass_args(&self, count: usize) -> Vec<String> {
        let mut args = self.target_args();
        match &self.passes[..count.min(self.passes.len())] {
            passes if self.follows_run_line && passes.len() == self.passes.len() => {
                args.extend(self.wishes.selection.iter().cloned());
            }
            [] => args.push("-run-pass=none".to_owned()),
            passes => args.push(format!("-run-pass={}", passes.join(","))),
        }
        args.extend(self.wishes.mir_flags.iter().cloned());
        args
    }
}

/// The text from `opening` to the next quote, outside comments.
fn quoted_after<'t>(text: &'t str, opening: &str) -> Option<&'t str> {
    let code = text.lines().take_while(|line| !line.starts_with("body:"));
    let mut code = code.filter(|line| !line.trim_start().starts_with(['#', ';']));
    code.find_map(|line| line.split_once(opening)?.1.split('"').next()).filter(|value| !value.is_empty())
}
