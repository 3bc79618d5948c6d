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
mod pass_list;
mod pass_remarks;
pub mod pipeline;
mod selection;
pub mod triple;

pub use command::{Command, Language, PassList};
pub use compile::{Compiled, Event, Failure, Source, compile};
pub use dag::{Phase, film};
pub use diagnostic::{exit_status, render_error};
pub use from_ir::{Audience, IrEvent, IrRow, compile_ir, ir_rows};
pub use ir_passes::manager::Side;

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

    /// For IR or MIR, with nobody watching.
    pub fn compile_any(&self, source: Source) -> Compiled {
        if source.is_ir(self) && self.passes.is_none() && !source.looks_like_mir() {
            let nobody =
                Audience { wants_remarks: false, of_ir: &mut |_| {}, of_selection: None, of_code: &mut |_| {} };
            compile_ir(self, source, nobody)
        } else {
            compile(self, source, false, &mut |_: Event| {})
        }
    }

    /// Unlike llc, this takes what is harmless: see [`Source::is_lenient`].
    pub fn run(&self, input: &str, name: &str) -> Output {
        let mut done = self.compile_any(Source { text: input, name, is_lenient: true });
        let Some(failure) = done.failure else {
            return Output { status: 0, stdout: done.output.text, stderr: done.log };
        };
        done.log.push_str(&render_error(&failure.error, input, name));
        Output { status: exit_status(&failure.error), stdout: String::new(), stderr: done.log }
    }
}
