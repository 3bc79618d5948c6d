//! llc: its command line, its pipeline, and the driver that carries a command out.

mod command;
mod compile;
mod diagnostic;
pub mod dumps;
pub mod flags;
mod flags_before_mir;
mod from_ir;
mod gate;
mod ir_dumps;
mod machine;
mod memory;
mod parallel;
mod pass_list;
mod pass_remarks;
pub mod pipeline;
mod selection;
pub mod triple;

pub use command::{Command, Language, PassList};
pub use compile::{Compiled, Failure, Source, compile};
pub use dag::{Phase, film};
pub use diagnostic::{exit_status, render_error};
pub use from_ir::{Audience, IrEvent, IrRow, compile_ir, fingerprint, ir_rows};
pub use ir_passes::manager::Side;
pub use machine::{Event, Observer, Shortcut};
pub use memory::Memory;

/// A smaller input is done before threads would help.
const LARGE_INPUT: usize = 8 << 10;

/// An observer that only passes on the name of each pass as it ends on a function.
#[derive(Clone)]
pub struct Progress<'a> {
    pub tell: &'a dyn Fn(&str),
    pub shortcut: Shortcut,
}

impl Observer for Progress<'_> {
    fn see(&mut self, event: Event) {
        if let Some((step, _)) = event.step {
            (self.tell)(step.pass.name);
        }
    }

    fn shortcut(&self) -> Shortcut {
        self.shortcut.clone()
    }
}

/// What the process would have printed and returned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// 0 done, 1 bad input, 2 bad usage, 3 not supported yet.
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// Runs llc with these arguments on `input`, which errors call `name`. Files that the arguments name are not touched.
pub fn run(args: &[impl AsRef<str>], input: &str, name: &str) -> Output {
    Command::parse(args).map_or_else(|refusal| refusal, |command| command.run(input, name))
}

impl Command {
    /// Reads llc's arguments, without the program's name.
    pub fn parse(args: &[impl AsRef<str>]) -> Result<Command, Output> {
        Command::from_args(args).map_err(|error| Output {
            status: exit_status(&error),
            stdout: String::new(),
            stderr: render_error(&error, "", ""),
        })
    }

    /// For IR or MIR.
    pub fn compile_any(&self, source: Source, mut progress: Progress) -> Compiled {
        if !source.is_ir(self) || self.passes.is_some() || source.looks_like_mir() {
            return self.compile_mir(source, progress);
        }
        let tell = progress.tell;
        let of_ir = &mut |event: IrEvent| {
            if let Some((Side::After, step)) = event.step {
                tell(step.pass.name);
            }
        };
        compile_ir(self, source, Audience { wants_remarks: false, of_ir, of_selection: None, of_code: &mut progress })
    }

    /// The same for MIR alone.
    pub fn compile_mir(&self, source: Source, mut progress: Progress) -> Compiled {
        compile(self, source, false, &mut progress)
    }

    /// Unlike llc, this takes what is harmless: see [`Source::is_lenient`]. A large module is compiled on all cores.
    pub fn run(&self, input: &str, name: &str) -> Output {
        let cores =
            if input.len() < LARGE_INPUT { 1 } else { std::thread::available_parallelism().map_or(1, usize::from) };
        let shortcut = if cores > 1 { Shortcut::Threads(cores) } else { Shortcut::None };
        let source = Source { text: input, name, is_lenient: true };
        let mut done = self.compile_any(source, Progress { tell: &|_| {}, shortcut });
        let Some(failure) = done.failure else {
            return Output { status: 0, stdout: done.output.text, stderr: done.log };
        };
        done.log.push_str(&render_error(&failure.error, input, name));
        Output { status: exit_status(&failure.error), stdout: String::new(), stderr: done.log }
    }
}
