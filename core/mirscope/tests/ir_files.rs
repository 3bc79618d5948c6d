//! Runs the RUN lines of each `.ll` file under `ir/`. The modules that they print must be those in the `.out` file beside
//! it, which llc wrote. `MIRSCOPE_CHECK_LLC=1` checks that it still would, and `MIRSCOPE_CHECK_LLC=write` writes it anew.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir");
    let mut paths: Vec<PathBuf> = entries(&root).flat_map(|folder| entries(&folder)).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    let trial =
        |path: PathBuf| Trial::test(path.strip_prefix(&root).unwrap().display().to_string(), move || check(&path));
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit_code()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn check(path: &Path) -> Result<(), Failed> {
    let (text, answer) = (fs::read_to_string(path)?, path.with_extension("out"));
    let commands: Vec<Vec<&str>> = (text.lines())
        .filter_map(|line| Some(line.strip_prefix("; RUN: llc ")?.strip_suffix(" < %s")?.split(' ').collect()))
        .collect();
    if commands.is_empty() {
        return Err("no line has the form `; RUN: llc ARGUMENTS < %s`".into());
    }
    if let Ok(mode) = env::var("MIRSCOPE_CHECK_LLC") {
        let theirs =
            commands.iter().map(|args| Ok(module(&real_llc(args, path)?))).collect::<Result<String, Failed>>()?;
        if mode == "write" {
            fs::write(&answer, &theirs)?;
        }
        compare(&fs::read_to_string(&answer)?, &theirs)?;
    }
    let mut ours = String::new();
    for args in &commands {
        let output = mirscope::llc::run(args, &text, "<stdin>");
        if output.status != 0 {
            return Err(output.stderr.into());
        }
        ours.push_str(&module(&output.stdout));
    }
    compare(&fs::read_to_string(&answer)?, &ours)
}

fn real_llc(args: &[&str], path: &Path) -> Result<String, Failed> {
    let folder = env::var("LLVM_BIN").unwrap_or_else(|_| "/usr/lib/llvm-22/bin".into());
    let output = Command::new(Path::new(&folder).join("llc")).args(args).stdin(fs::File::open(path)?).output()?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?)
    } else {
        Err(String::from_utf8(output.stderr)?.into())
    }
}

/// The IR at the top of MIR output, without its indent and the lines that never change.
fn module(output: &str) -> String {
    let lines = output.lines().skip(1).take_while(|&line| line != "...").map(|line| &line[2..]);
    let is_constant =
        |line: &str| ["; ModuleID", "source_filename", "target "].iter().any(|start| line.starts_with(start));
    lines.filter(|line| !is_constant(line)).flat_map(|line| [line, "\n"]).collect()
}

fn compare(expected: &str, got: &str) -> Result<(), Failed> {
    if expected == got {
        Ok(())
    } else {
        Err(similar::TextDiff::from_lines(expected, got).unified_diff().to_string().into())
    }
}
