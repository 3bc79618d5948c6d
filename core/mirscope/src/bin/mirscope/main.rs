//! The `mirscope` command.

mod against;
mod filecheck;
mod files;
mod html;
mod link;
mod llc;
mod llc_choice;
mod log;
mod options;
mod reduce;
mod remarks;
mod run;
mod summary;
mod test;
mod update_checks;

use std::process::ExitCode;

/// A compiler makes many small objects, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A subcommand's name, its arguments and purpose for the help text, and its entry point.
type Subcommand = (&'static str, &'static str, &'static str, fn(&[String]) -> ExitCode);

const SUBCOMMANDS: &[Subcommand] = &[
    ("run", "FILE [OPTIONS]", "print what the page shows for a paste", run::main),
    ("reduce", "FILE [OPTIONS]", "shrink an input, keeping its error, warning or --keep REGEX", reduce::main),
    ("log", "FILE [OPTIONS]", "list the dumps of a log, and where it parts from mirscope", log::main),
    ("link", "FILE [OPTIONS]", "print a share link, or --decode one", link::main),
    ("html", "FILE [OPTIONS]", "print an embed that holds its result", html::main),
    ("llc", "[FLAGS] [FILE]", "run passes or print assembly, as llc does", |args| llc::main(args).into()),
    ("filecheck", "[FLAGS] CHECKS", "match standard input, as FileCheck does", filecheck::main),
    ("test", "PATH...", "run the RUN lines of files or folders, as lit does", test::main),
    ("update-checks", "FILE...", "write the check lines of tests", update_checks::main),
];

fn usage() -> String {
    let line = |(name, arguments, purpose, _): &Subcommand| {
        format!("  mirscope {:28}{purpose}\n", format!("{name} {arguments}"))
    };
    format!("usage:\n{}", SUBCOMMANDS.iter().map(line).collect::<String>())
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let first = args.first().map_or("", String::as_str);
    match SUBCOMMANDS.iter().find(|(name, ..)| *name == first) {
        Some((.., run)) => run(&args[1..]),
        None if matches!(first, "help" | "-h" | "-help" | "--help") => files::print(&usage()).into(),
        None if matches!(first, "-V" | "-version" | "--version") => {
            files::print(&format!("mirscope {}, matching llc {}\n", env!("CARGO_PKG_VERSION"), mirscope::LLVM_VERSION))
                .into()
        }
        None => {
            files::report(&usage());
            ExitCode::from(2)
        }
    }
}
