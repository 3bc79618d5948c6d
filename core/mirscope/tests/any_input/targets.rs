//! One entry to each parser, shared with `cargo fuzz`. Each returns normally on any text, or panics on a bug.

use mirscope::{Request, link, lit, llc};

const FUNCTION: &str = "---\nname: f\nbody: |\n  bb.0:\n    $sgpr0 = S_MOV_B32 42\n    S_ENDPGM 0\n...\n";

/// Runs llc. A pass that panics is reported as an internal error, which is a bug all the same.
pub fn compile(text: &str, args: &[&str]) -> llc::Output {
    let output = llc::run(&[&["-mtriple=amdgcn-amd-amdhsa", "-x", "mir"], args].concat(), text, "input.mir");
    assert!(!output.stderr.contains("internal error: "), "{}", output.stderr);
    output
}

pub fn mir(text: &str) {
    let cpu = ["-mcpu=gfx942", "-mcpu=gfx1010", "-mcpu=gfx1200"][text.len() % 3];
    if compile(text, &[cpu, "-run-pass=none"]).status == 0 {
        compile(text, &[cpu, "-start-before=si-fix-sgpr-copies"]);
    }
}

pub fn ir(text: &str) {
    mir(&format!("--- |\n  {}\n...\n", text.replace('\n', "\n  ")));
}

pub fn patterns(text: &str) {
    let run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none -o - %s | FileCheck %s";
    let checks: String = text.lines().map(|line| format!("# CHECK{line}\n")).collect();
    lit::run_test(&format!("{run}\n{checks}{FUNCTION}"), "input.mir");
}

pub fn run_lines(text: &str) {
    lit::run_test(text, "input.mir");
}

pub fn paste(text: &str) {
    mirscope::run(&Request::new(text));
}

pub fn link(text: &str) {
    if let Ok(state) = link::decode(text) {
        assert_eq!(link::decode(&link::encode(&state)).ok(), Some(state));
    }
}
