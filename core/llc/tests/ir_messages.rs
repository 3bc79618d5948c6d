//! What goes to standard error for LLVM IR. Each `.ll` file under `ir_messages/` has RUN lines, and the `.err` file beside
//! it holds what llc prints for them.

use std::fs;
use std::path::Path;

use mirscope_llc as llc;

const TARGET: [&str; 2] = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"];

fn run(flags: &str, text: &str) -> llc::Output {
    llc::run(&TARGET.into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), text, "<stdin>")
}

fn read(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ir_messages").join(name)).unwrap()
}

fn check(name: &str) {
    let (text, start) = (read(&format!("{name}.ll")), format!("; RUN: llc {} ", TARGET.join(" ")));
    let commands = text.lines().filter_map(|line| line.strip_prefix(&start)?.strip_suffix(" < %s"));
    assert_eq!(commands.map(|flags| run(flags, &text).stderr).collect::<String>(), read(&format!("{name}.err")));
}

#[test]
fn loops_and_regions_are_dumped_and_counted_one_by_one() {
    check("loops");
}

#[test]
fn the_last_passes_follow_the_call_graph() {
    check("calls");
    let output = run("-stop-before=amdgpu-isel", &read("calls.ll")).stdout;
    let names: Vec<&str> = output.lines().filter_map(|line| Some(line.strip_prefix("name:")?.trim())).collect();
    assert_eq!(names, ["leaf", "pong", "ping"]);
}

#[test]
fn remarks_are_in_llcs_words() {
    check("remarks");
}

#[test]
fn a_remark_is_refused_only_where_its_pass_runs() {
    let status = |flags: &str| run(&format!("-stop-before=amdgpu-isel {flags}"), &read("loops.ll")).status;
    assert_eq!(status("-pass-remarks=licm"), 3);
    assert_eq!(status("-pass-remarks=licm -O1"), 0);
    assert_eq!(status("-pass-remarks-missed=gvn -O3"), 3);
    assert_eq!(status("-pass-remarks-missed=inl"), 3);
    assert_eq!(status("-pass-remarks-analysis=stack-frame-layout"), 3);
    assert_eq!(status("-pass-remarks-missed=regalloc"), 0);
}

#[test]
fn a_log_whose_order_would_differ_is_refused() {
    let status = |flags: &str| run(flags, &read("calls.ll")).status;
    assert_eq!(status("-print-after-all"), 3);
    assert_eq!(status("-opt-bisect-limit=9"), 3);
    assert_eq!(status("-print-after=sink,machine-cse"), 3);
    assert_eq!(status("-print-after=machine-cse"), 0);
    assert_eq!(status("-print-after=sink"), 0);
}
