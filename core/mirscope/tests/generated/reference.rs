//! LLVM 22's own programs, from the folder that `LLVM_BIN` names, and comparing with what they print.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

/// What a program printed, or why it failed.
pub fn llvm(program: &str, args: &[impl AsRef<str>], input: &str) -> Result<String, String> {
    let (is_ok, stdout, stderr) = execute(program, args, input);
    if is_ok { Ok(stdout) } else { Err(stderr) }
}

/// Whether it succeeded, and its two outputs.
fn execute(program: &str, args: &[impl AsRef<str>], input: &str) -> (bool, String, String) {
    let path = Path::new(&env::var("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into())).join(program);
    let mut command = Command::new(&path);
    command.args(args.iter().map(AsRef::as_ref)).args(["-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {}: {error}", path.display()));
    let mut stdin = child.stdin.take().unwrap();
    let done = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (done.status.success(), text(&done.stdout), text(&done.stderr))
}

/// llc on MIR.
pub fn llc(args: &[&str], mir: &str) -> Result<String, String> {
    llvm("llc", &[args, &["-x", "mir"]].concat(), mir)
}

#[allow(dead_code, reason = "the example `compare` shares this file")]
pub fn llc_with_log(args: &[&str], mir: &str) -> (bool, String, String) {
    execute("llc", &[args, &["-x", "mir"]].concat(), mir)
}

pub fn mirscope(args: &[&str], mir: &str) -> Result<String, String> {
    let output = mirscope::llc::run(args, mir, "<stdin>");
    if output.status == 0 { Ok(output.stdout) } else { Err(output.stderr) }
}

/// The functions of MIR or assembly, each starting with its name.
pub fn functions(output: &str) -> Vec<&str> {
    let marker = if output.contains("\n---\nname:") { "\n---\nname:" } else { "; -- Begin function" };
    output.split(marker).skip(1).map(str::trim_start).collect()
}

/// The first function that differs, and how.
pub fn difference(expected: &[&str], actual: &[&str]) -> Option<String> {
    let Some((expected, actual)) = expected.iter().zip(actual).find(|pair| pair.0 != pair.1) else {
        return (expected.len() != actual.len()).then(|| format!("{} functions for {}", actual.len(), expected.len()));
    };
    let diff =
        similar::TextDiff::from_lines(*expected, *actual).unified_diff().header("expected", "mirscope").to_string();
    let excerpt: Vec<&str> = diff.lines().take(24).collect();
    Some(format!("in {}\n{}", expected.lines().next().unwrap_or_default(), excerpt.join("\n")))
}

/// Mends two things that llc prints and cannot read: `scavengeFI`, and wave32's `implicit $vcc_lo`.
pub fn readable(mir: &str) -> String {
    let lines = mir.split_inclusive('\n').filter(|line| !line.starts_with("  scavengeFI:"));
    let pieces = lines.flat_map(|line| line.split_inclusive("$vcc_lo")).map(|piece| {
        let operand = piece.rsplit(',').next().unwrap_or_default();
        let is_implicit = operand.split(' ').any(|word| word == "implicit" || word == "implicit-def");
        piece.strip_suffix("_lo").filter(|_| is_implicit).unwrap_or(piece)
    });
    pieces.collect()
}
