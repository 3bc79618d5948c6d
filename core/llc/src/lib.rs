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

    /// For IR or MIR. `progress` hears the name of each pass as it ends on a function.
    pub fn compile_any(&self, source: Source, progress: &dyn Fn(&str)) -> Compiled {
        if !source.is_ir(self) || self.passes.is_some() || source.looks_like_mir() {
            return self.compile_mir(source, progress);
        }
        let of_ir = &mut |event: IrEvent| {
            if let Some((Side::After, step)) = event.step {
                progress(step.pass.name);
            }
        };
        let of_code = &mut |event: Event| event.tell(progress);
        compile_ir(self, source, Audience { wants_remarks: false, of_ir, of_selection: None, of_code })
    }

    /// The same for MIR alone.
    pub fn compile_mir(&self, source: Source, progress: &dyn Fn(&str)) -> Compiled {
        compile(self, source, false, &mut |event: Event| event.tell(progress))
    }

    /// Unlike llc, this takes what is harmless: see [`Source::is_lenient`].
    pub fn run(&self, input: &str, name: &str) -> Output {
        let mut done = self.compile_any(Source { text: input, name, is_lenient: true }, &|_| {});
        let Some(failure) = done.failure else {
            return Output { status: 0, stdout: done.output.text, stderr: done.log };
        };
        done.log.push_str(&render_error(&failure.error, input, name));
        Output { status: exit_status(&failure.error), stdout: String::new(), stderr: done.log }
    }
}
