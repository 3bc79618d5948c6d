//! What a RUN line asks of llc.

use amdgpu_facts::Cpu;
use filecheck::lit::RunLine;
use llc::{Command, flags, pipeline, triple};
use mir::{Error, Manager};

#[derive(Default)]
pub(crate) struct Wishes {
    /// Without the flags that change only where the output goes.
    pub command: Command,
    /// From `-mcpu`, or from a newer triple.
    pub cpu: Option<String>,
    /// The passes that it runs, if it prints MIR, by the names that the page ticks.
    pub passes: Vec<String>,
    /// The arguments that mirscope cannot take, each with the reason.
    pub refused: Vec<(String, Error)>,
}

impl Wishes {
    /// `None` if the line runs no llc.
    pub fn of(line: &RunLine) -> Option<Wishes> {
        let (mut command, refused) = Command::from_valid_args(&line.llc_args()?);
        command.flags.remove(&[flags::FILE_TYPE.spec]);
        command.flags.remove(llc::dumps::FLAGS);
        let cpu = command.cpu.clone().or_else(|| triple::cpu_of(command.triple.as_ref()?));
        Some(Wishes { passes: passes_of(&command), command, cpu, refused })
    }

    /// Whether it takes MIR from some pass on to assembly.
    pub fn lowers(&self) -> bool {
        self.command.start.is_some() && self.command.stop.is_none()
    }

    pub fn is_for_known_cpu(&self) -> bool {
        self.cpu.as_ref().is_none_or(|cpu| Cpu::named(cpu).is_some())
    }

    pub fn can_run(&self) -> bool {
        let mut lists = self.command.passes.iter();
        let has_passes = lists.all(|list| list.names.iter().all(|name| pipeline::find(list.manager, name).is_some()));
        self.is_for_known_cpu() && self.refused.is_empty() && has_passes
    }

    /// The CPU and features in a few words, and the passes too if `with_passes`.
    pub fn summary(&self, with_passes: bool) -> String {
        let what = match self.passes.as_slice() {
            _ if !with_passes => String::new(),
            _ if self.lowers() => format!("-O{}", self.command.optimisation()),
            [first, _, _, ..] => format!("{first} +{}", self.passes.len() - 1),
            passes => passes.join(","),
        };
        let parts = [self.cpu.as_deref().unwrap_or("no -mcpu"), &self.command.features.join(","), &what];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn passes_of(command: &Command) -> Vec<String> {
    if let Some(list) = &command.passes {
        let ticked_as =
            |name: &String| pipeline::find(list.manager, name).map_or(name.clone(), |pass| pass.name.into());
        return list.names.iter().map(ticked_as).collect();
    }
    let (Some(start), Some(stop)) = (&command.start, &command.stop) else { return Vec::new() };
    let pipeline = command.pipeline();
    let rows = &pipeline.rows[pipeline.between(start, Some(stop)).unwrap_or_default()];
    rows.iter().map(|row| row.pass.name.to_owned()).collect()
}

/// `-run-pass` with these passes, or `-passes` if only that can name one of them. A name may be either manager's.
pub(super) fn pass_list(names: &[String]) -> llc::PassList {
    let known = |name: &str| pipeline::find(Manager::Legacy, name).or(pipeline::find(Manager::New, name));
    let needs_new = names.iter().filter_map(|name| known(name)).any(|pass| pass.name_in(Manager::Legacy).is_none());
    let manager = if needs_new { Manager::New } else { Manager::Legacy };
    let spell = |name: &String| known(name).and_then(|pass| pass.name_in(manager)).unwrap_or(name).to_owned();
    llc::PassList { manager, names: names.iter().map(spell).collect() }
}
