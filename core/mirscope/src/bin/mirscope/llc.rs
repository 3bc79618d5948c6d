//! `mirscope llc`.

use mir::flags::{Kind, Spec};
use mirscope::llc::Command;

use crate::files;

const USAGE: &str = "\
usage: mirscope llc [FLAGS] [FILE]

  -mtriple=T  -march=amdgcn  -mcpu=C  -mattr=F  -O0 to -O3    the target and the level
  -run-pass=A,B  -passes=A,B                                  single passes
  -start-before=P  -start-after=P  -stop-before=P  -stop-after=P
                                                              a part of the pipeline; P is NAME[,NUMBER]
  -x ir  -x mir                                               the input's language
  -o FILE                                                     the output; by default FILE.s, and - for standard output

";

fn help() -> String {
    let entry = |spec: &Spec| {
        let value = match spec.kind {
            Kind::Switch => "[=0|1]".to_owned(),
            Kind::Count | Kind::Integer | Kind::Real => "=NUMBER".to_owned(),
            Kind::Choice(["", words @ ..]) => format!("[={}]", words.join("|")),
            Kind::Choice(words) => format!("={}", words.join("|")),
            Kind::Text => "=TEXT".to_owned(),
            Kind::List => "=A,B".to_owned(),
        };
        format!("  -{}{value}\n      {}\n", spec.name, spec.sentence)
    };
    USAGE.to_owned() + &::llc::flags::all().iter().map(entry).collect::<String>()
}

pub fn main(args: &[String]) -> u8 {
    if args.iter().any(|arg| matches!(arg.as_str(), "-h" | "-help" | "--help")) {
        return files::print(&help());
    }
    let command = match Command::parse(args) {
        Ok(command) => command,
        Err(refusal) => {
            files::report(&refusal.stderr);
            return refusal.status;
        }
    };
    let output = match files::read(command.input_path()) {
        Ok(input) => command.run(&input, command.input_path().unwrap_or("<stdin>")),
        Err(message) => return files::fail(&message),
    };
    files::report(&output.stderr);
    match command.destination() {
        _ if output.status != 0 => output.status,
        Some(path) => {
            std::fs::write(&path, output.stdout).map_or_else(|error| files::fail(&format!("{path}: {error}")), |()| 0)
        }
        None => files::print(&output.stdout),
    }
}
