//! The command line.

mod filecheck;
mod llc_choice;
mod test;
mod update_checks;

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    match args.split_first().map(|(command, args)| (command.as_str(), args)) {
        Some(("filecheck", args)) => filecheck::main(args),
        Some(("test", args)) => test::main(args),
        Some(("update-checks", args)) => update_checks::main(args),
        _ => {
            eprintln!("usage: mirscope filecheck|test|update-checks ...");
            ExitCode::from(2)
        }
    }
}
