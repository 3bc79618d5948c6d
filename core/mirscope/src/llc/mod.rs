//! llc's command line, for MIR input.
//!
//! ```
//! let mir = "name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n";
//! let output = mirscope::llc::run(&["-mtriple=amdgcn", "-mcpu=gfx942", "-run-pass=none"], mir, "f.mir");
//! assert_eq!(output.status, 0);
//! assert!(output.stdout.contains("S_ENDPGM 0"));
//! ```

mod command;
mod compile;
mod diagnostic;
mod triple;

pub use command::Command;
pub(crate) use compile::{Event, Failure, compile};
pub(crate) use diagnostic::{exit_status, render_error};
pub(crate) use triple::cpu_of as cpu_of_triple;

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

    pub fn run(&self, input: &str, name: &str) -> Output {
        let mut done = compile(self, input, name, false, &mut |_: Event| {});
        let Some(failure) = done.failure else {
            return Output { status: 0, stdout: done.output.text, stderr: done.log };
        };
        done.log.push_str(&render_error(&failure.error, input, name));
        Output { status: exit_status(&failure.error), stdout: String::new(), stderr: done.log }
    }
}
