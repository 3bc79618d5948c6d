//! `mirscope filecheck`: FileCheck, with its flags and exit codes.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use filecheck::check::{File, Invocation, check};

const HELP: &str = "\
usage: mirscope filecheck [FLAGS] CHECKS [< INPUT]

  --input-file FILE              read the input from FILE
  --check-prefix(es) A[,B]       the prefixes of the checks, in place of CHECK
  --comment-prefixes A[,B]       in place of COM and RUN
  --implicit-check-not PATTERN   must not occur between any two matches
  -DNAME=VALUE  -D#NAME=NUMBER   define a variable
  --match-full-lines  --strict-whitespace  --ignore-case  --enable-var-scope
  --allow-empty  --allow-unused-prefixes  --allow-deprecated-dag-overlap
  -v  -vv                        also report what matched
  --dump-input never|fail|always
  --dump-input-filter error|annotation|annotation-full|all
  --dump-input-context LINES

In the dump of the input, `12:` is a line of the input, and `next:7'1` the second remark on the -NEXT check of line 7.
  ^~~  a match    !~~  a match that must not be there    X~~  searched in vain    ?  the nearest match
";

pub fn main(args: &[String]) -> ExitCode {
    if args.iter().any(|arg| matches!(arg.trim_start_matches('-'), "help" | "dump-input=help") && arg.starts_with('-'))
    {
        return crate::files::print(HELP).into();
    }
    ExitCode::from(run(args).unwrap_or_else(|message| {
        _ = writeln!(io::stderr(), "error: {message}");
        2
    }))
}

fn run(args: &[String]) -> Result<u8, String> {
    let Invocation { options, check_file, input_file } = Invocation::parse(args)?;
    let (checks, input) = (read(&check_file)?, read(input_file.as_deref().unwrap_or("-"))?);
    let input = File { name: input_file.as_deref().unwrap_or("<stdin>"), text: &input };
    let outcome = check(&options, File { name: &check_file, text: &checks }, input);
    _ = io::stderr().write_all(outcome.log.as_bytes());
    Ok(outcome.status)
}

fn read(path: &str) -> Result<String, String> {
    let mut piped = Vec::new();
    let bytes = if path == "-" { io::stdin().read_to_end(&mut piped).map(|_| piped) } else { std::fs::read(path) };
    bytes
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .map_err(|error| format!("cannot read {path}: {error}"))
}
