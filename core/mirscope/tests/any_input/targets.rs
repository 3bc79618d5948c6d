//! One entry to each parser, shared with `cargo fuzz`. Each returns normally on any text, or panics on a bug.

use filecheck::check::{File, Options, check};
use mirscope::lit::{LlcCall, LlcResult, LlcStatus};
use mirscope::{Request, link, llc};

const FUNCTION: &str = "---\nname: f\nbody: |\n  bb.0:\n    $sgpr0 = S_MOV_B32 42\n    S_ENDPGM 0\n...\n";

/// Runs llc. A pass that panics is reported as an internal error, which is a bug all the same.
pub fn compile(text: &str, args: &[&str]) -> llc::Output {
    let output = llc::run(&[&["-mtriple=amdgcn-amd-amdhsa", "-x", "mir"], args].concat(), text, "input.mir");
    assert!(!output.stderr.contains("internal error: "), "{}", output.stderr);
    output
}

fn cpu_for(text: &str) -> &'static str {
    ["-mcpu=gfx942", "-mcpu=gfx1010", "-mcpu=gfx1200"][text.len() % 3]
}

pub fn mir(text: &str) {
    compile(text, &[cpu_for(text), "-run-pass=none"]);
}

pub fn as_module(ir: &str) -> String {
    format!("--- |\n  {}\n...\n", ir.replace('\n', "\n  "))
}

/// Parses, verifies and prints. What is printed of a sound module must be sound too.
pub fn ir(text: &str) {
    let read = |text: &str| mir::ir::Module::parse(text, Some(&amdgpu::Gcn));
    let Ok(module) = read(text) else { return };
    let printed = module.print();
    // Like llc, the printer does not escape the names of string attributes.
    if module.verify().is_ok() && !text.contains('\\') {
        read(&printed).and_then(|again| again.verify()).unwrap_or_else(|error| panic!("{error:?}\n{printed}"));
    }
}

/// What lies behind the parsers: every pass, and the assembly printer.
pub fn passes(text: &str) {
    let level = ["-O0", "-O2"][text.len() / 3 % 2];
    compile(text, &[cpu_for(text), level, "-start-before=si-fix-sgpr-copies"]);
}

/// Each line is what follows `CHECK`. They are matched against a function, and against themselves.
pub fn patterns(text: &str) {
    let checks: String = text.lines().map(|line| format!("# CHECK{line}\n")).collect();
    for input in [FUNCTION, text] {
        check(&Options::default(), File { name: "checks", text: &checks }, File { name: "input", text: input });
    }
}

/// Runs a test and updates its checks, with an llc that reads its arguments and prints its input.
pub fn run_lines(text: &str) {
    let mut echo = |call: LlcCall| {
        let status = if llc::Command::parse(call.args).is_ok() { LlcStatus::Done } else { LlcStatus::Refused };
        LlcResult { status, output: call.input.to_owned(), stderr: String::new(), own_words: false }
    };
    filecheck::lit::run_test(text, "input.mir", &mut echo);
    _ = filecheck::generate::update_checks(text, "input.mir", &mut echo);
}

pub fn paste(text: &str) {
    mirscope::run(&Request::new(text));
}

pub fn link(text: &str) {
    if let Ok(state) = link::decode(text) {
        assert_eq!(link::decode(&link::encode(&state)).ok(), Some(state));
    }
}
