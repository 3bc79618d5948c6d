//! One entry to each parser, shared with `cargo fuzz`. Each returns normally on any text, or panics on a bug.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use filecheck::check::{File, Options, check};
use mirscope::lit::{LlcCall, LlcResult, LlcStatus};
use mirscope::{Request, link, llc};

const FUNCTION: &str = "---\nname: f\nbody: |\n  bb.0:\n    $sgpr0 = S_MOV_B32 42\n    S_ENDPGM 0\n...\n";

/// Runs llc. A pass that panics is reported as an internal error, which is a bug all the same.
pub fn compile(text: &str, args: &[&str]) -> llc::Output {
    compile_as("mir", text, args)
}

fn compile_as(language: &str, text: &str, args: &[&str]) -> llc::Output {
    let name = if language == "ir" { "input.ll" } else { "input.mir" };
    let output = llc::run(&[&["-mtriple=amdgcn-amd-amdhsa", "-x", language], args].concat(), text, name);
    assert!(!output.stderr.contains("internal error: "), "{}", output.stderr);
    output
}

fn cpu_for(text: &str) -> &'static str {
    ["-mcpu=gfx942", "-mcpu=gfx1010", "-mcpu=gfx1200"][text.len() % 3]
}

fn level_for(text: &str) -> &'static str {
    ["-O0", "-O2"][text.len() / 3 % 2]
}

fn banks_for(text: &str) -> &'static str {
    ["-new-reg-bank-select=0", "-new-reg-bank-select"][text.len() / 6 % 2]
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
    compile(text, &[cpu_for(text), level_for(text), "-start-before=si-fix-sgpr-copies"]);
}

/// LLVM IR to assembly, by each selector.
pub fn selectors(text: &str) {
    for selector in [&["-global-isel=0"][..], &["-global-isel", banks_for(text)]] {
        compile_as("ir", text, &[&[cpu_for(text), level_for(text)], selector].concat());
    }
}

/// Generic MIR to assembly, from the step after the last that it is marked with.
pub fn generic(text: &str) {
    let start = match ["regBankSelected: true", "legalized: true"].map(|mark| text.contains(mark)) {
        [true, _] => "-start-before=instruction-select",
        [_, true] => "-start-after=legalizer",
        _ => "-start-after=irtranslator",
    };
    compile(text, &[cpu_for(text), level_for(text), "-global-isel", banks_for(text), start]);
}

/// Each word is an argument of llc. What is accepted must be shown as a command that is accepted too.
pub fn flags(text: &str) {
    let args: Vec<&str> = text.split_whitespace().collect();
    if let Ok(command) = llc::Command::parse(&args) {
        assert!(llc::Command::parse(&command.to_args()).is_ok(), "{:?}", command.to_args());
        compile(FUNCTION, &args);
        compile_as("ir", "define float @f(float %x) {\n  %y = fadd float %x, 1.0\n  ret float %y\n}\n", &args);
    }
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

/// The text within a link, where damage to the link itself seldom gets past the checksum. Returns whether it was accepted.
pub fn link_settings(text: &str) -> bool {
    let Ok(length) = u16::try_from(text.len()) else { return false };
    let checksum = zlib_rs::crc32::crc32(0, text.as_bytes()) as u16;
    // One stored block is a whole deflate stream.
    let bytes = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), text.as_bytes(), &checksum.to_le_bytes()];
    let packed = format!("1.{}", URL_SAFE_NO_PAD.encode(bytes.concat()));
    link(&packed);
    link::decode(&packed).is_ok()
}
