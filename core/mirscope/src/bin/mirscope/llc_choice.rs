//! Which llc the RUN lines of a test get: mirscope's own, or the program that `--llc-binary` names.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

use filecheck::lit::{LlcCall, LlcResult, LlcStatus};

#[derive(Default)]
pub struct LlcChoice {
    binary: Option<String>,
}

impl LlcChoice {
    /// Takes `--llc-binary PROGRAM` out of `args`, and returns the others too.
    pub fn from_args(args: &[String]) -> Result<(LlcChoice, Vec<&str>), String> {
        let (mut choice, mut others, mut args) = (LlcChoice::default(), Vec::new(), args.iter());
        while let Some(arg) = args.next() {
            match arg.strip_prefix("--llc-binary").or(arg.strip_prefix("-llc-binary")) {
                Some("") => choice.binary = Some(args.next().ok_or("--llc-binary needs a program")?.clone()),
                Some(rest) if rest.starts_with('=') => choice.binary = Some(rest[1..].to_owned()),
                _ => others.push(arg.as_str()),
            }
        }
        Ok((choice, others))
    }

    pub fn run(&self, call: LlcCall<'_>) -> LlcResult {
        let Some(binary) = &self.binary else { return mirscope::lit::llc(call) };
        match spawn(binary, call) {
            Ok(done) => {
                let status = match done.status.code() {
                    Some(0) => LlcStatus::Done,
                    Some(_) => LlcStatus::Refused,
                    None => LlcStatus::Crashed,
                };
                let named =
                    |bytes| String::from_utf8_lossy(bytes).replace("<stdin>", call.input_name.unwrap_or("<stdin>"));
                LlcResult { status, output: named(&done.stdout), stderr: named(&done.stderr), own_words: false }
            }
            Err(error) => {
                let status = LlcStatus::Unsupported(format!("cannot run {binary}: {error}"));
                LlcResult { status, output: String::new(), stderr: String::new(), own_words: false }
            }
        }
    }
}

fn spawn(binary: &str, call: LlcCall<'_>) -> io::Result<Output> {
    let is_mir = call.input_name.is_some_and(|name| name.ends_with(".mir"))
        && !call.args.iter().any(|arg| matches!(arg.split('=').next(), Some("-x" | "--x")));
    let mut command = Command::new(binary);
    command.args(call.args).args(is_mir.then_some("-x=mir")).args(["-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // llc may exit without reading, when it refuses a flag. Its status then tells.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(call.input.as_bytes())));
        child.wait_with_output()
    })
}
