//! `mirscope llc`.

use mirscope::llc::Command;

use crate::files;

pub fn main(args: &[String]) -> u8 {
    let command = match Command::parse(args) {
        Ok(command) => command,
        Err(refusal) => {
            eprint!("{}", refusal.stderr);
            return refusal.status;
        }
    };
    let output = match files::read(command.input_path()) {
        Ok(input) => command.run(&input, command.input_path().unwrap_or("<stdin>")),
        Err(message) => return files::fail(&message),
    };
    eprint!("{}", output.stderr);
    match command.output_path() {
        _ if output.status != 0 => output.status,
        Some(path) => {
            std::fs::write(path, output.stdout).map_or_else(|error| files::fail(&format!("{path}: {error}")), |()| 0)
        }
        None => files::print(&output.stdout),
    }
}
