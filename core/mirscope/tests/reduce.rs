//! Shrinking inputs, through the library and the command.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use mirscope::{Goal, Options, ReduceRequest, Reducer, Report, Request, Severity, make};

const REPORTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/reports");

const MODULE: &str = r#"--- |
  ; ModuleID = 'two.ll'
  target triple = "amdgcn-amd-amdhsa"
  @used = addrspace(1) global i32 0
  @unused = addrspace(1) global i32 0

  define void @first() #0 {
    ret void
  }

  define void @second(ptr addrspace(1) %p) #0 {
  entry:
    %x = load i32, ptr addrspace(1) %p, !mark !0
    br label %loop
  loop:
    br label %loop
  }

  attributes #0 = { nounwind "target-cpu"="gfx1200" }
  !0 = distinct !{!0, !1}
  !1 = !{!0}
...
---
name: first
body: |
  bb.0:
    %0:sreg_32 = S_MOV_B32 0
    SI_RETURN implicit %0
...
---
name: second
alignment: 4
tracksRegLiveness: true
stack:
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.0.entry:
    successors: %bb.1(0x80000000)
    liveins: $vgpr0_vgpr1, $sgpr4

    ; CHECK: GLOBAL_LOAD_DWORD
    %0:vreg_64 = COPY $vgpr0_vgpr1
    %1:vgpr_32 = GLOBAL_LOAD_DWORD killed %0, 0, 0, implicit $exec :: (load (s32) from %ir.p, addrspace 1)
    %2:sreg_32 = COPY $sgpr4
    %6:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @used

  bb.1.loop:
    successors: %bb.1, %bb.2
    %3:sreg_32 = PHI %2, %bb.0, %4, %bb.1
    %4:sreg_32 = nsw S_ADD_I32 %3, %6, implicit-def dead $scc
    S_CMP_LG_U32 %4, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.1, implicit $scc
    S_BRANCH %bb.2

  bb.2:
    %5:vgpr_32 = V_XOR_B32_e32 %4, %1, implicit $exec
    $vgpr0 = COPY %5
    SI_RETURN implicit $vgpr0
...
"#;

fn wish(input: &str, keep: Option<&str>) -> ReduceRequest {
    let request = make!(Request { input: input.to_owned(), options: make!(Options { auto_mode: true }) });
    make!(ReduceRequest { request, keep: keep.map(str::to_owned) })
}

fn run(wish: &ReduceRequest, text: &str) -> Report {
    mirscope::run(&make!(Request { input: text.to_owned(), options: wish.request.options.clone() }))
}

fn reduce(wish: &ReduceRequest) -> String {
    let mut reducer = Reducer::new(wish).unwrap();
    while !reducer.step(100).done {}
    reducer.state().text.clone()
}

fn body(text: &str) -> Vec<&str> {
    text.lines()
        .skip_while(|line| !line.starts_with("body:"))
        .skip(1)
        .map(str::trim)
        .filter(|&it| it != "...")
        .collect()
}

fn errors(report: &Report) -> Vec<&str> {
    report.messages.iter().filter(|it| it.severity.is_failure()).map(|it| it.text.as_str()).collect()
}

#[test]
fn a_wrong_opcode_is_left_alone_in_valid_code() {
    for (right, wrong) in
        [("V_XOR_B32_e32", "V_XOR_B32_e3"), ("S_ADD_I32", "S_ADDD_I32"), ("S_CMP_LG_U32", "S_CMP_LG_U3")]
    {
        let wish = wish(&MODULE.replace(right, wrong), None);
        let text = reduce(&wish);
        assert_eq!(body(&text).len(), 2, "{text}");
        assert!(!text.contains("--- |") && text.contains("-mcpu=gfx1200"), "{text}");
        assert_eq!(errors(&run(&wish, &text)), errors(&run(&wish, &wish.request.input)));
        assert!(run(&wish, &text.replace(wrong, right)).after.is_some(), "{text}");
    }
}

#[test]
fn an_unknown_opcode_keeps_the_live_in_that_it_reads() {
    let text = reduce(&wish(&MODULE.replace("COPY $sgpr4", "QQQQ_ZZZZ $sgpr4"), None));
    assert_eq!(body(&text), ["bb.0:", "liveins: $sgpr4", "%2:sreg_32 = QQQQ_ZZZZ $sgpr4"]);
}

#[test]
fn the_verifier_reports_the_same_rule_on_the_same_instruction() {
    let wish = wish(&MODULE.replace("%5:vgpr_32", "%5:sreg_32"), None);
    let text = reduce(&wish);
    assert!(body(&text).len() == 2 && body(&text)[1].contains("V_XOR_B32_e32"), "{text}");
    assert_eq!(errors(&run(&wish, &text)), errors(&run(&wish, &wish.request.input)));
}

#[test]
fn a_pass_goes_on_failing_under_the_run_line_that_decides() {
    let line = "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 \\\n# RUN:   -run-pass=si-lower-sgpr-spills -o - %s\n";
    let code =
        "---\nname: f\ntracksRegLiveness: true\nmachineFunctionInfo:\n  hasSpilledSGPRs: true\nstack:\n  - { id: 0, size: 4, stack-id: sgpr-spill }\n  - { id: 1, size: 8 }\nbody: |\n  bb.0:
    S_NOP 0\n    $sgpr4_sgpr5 = S_MOV_B64 1
    SI_SPILL_S64_SAVE $sgpr4_sgpr5, %stack.0, implicit $exec, implicit $sgpr32\n    S_ENDPGM 0\n...\n";
    let wish = wish(&format!("# A test.\n{line}# RUN: llc -mcpu=gfx942 -run-pass=none %s\n{code}"), None);
    let text = reduce(&wish);
    assert!(text.starts_with(&format!("{line}---")) && !text.contains("S_NOP") && !text.contains("id: 1"), "{text}");
    let [before, after] = [&wish.request.input, &text].map(|text| run(&wish, text).failure().unwrap().clone());
    assert_eq!(after.pass.as_deref(), Some("si-lower-sgpr-spills"));
    assert_eq!(before.text, after.text);
}

#[test]
fn each_miscompile_keeps_its_warning_and_gains_no_error() {
    let mut reduced = 0;
    for path in std::fs::read_dir(REPORTS).unwrap().map(|entry| entry.unwrap().path()) {
        let wish = wish(&std::fs::read_to_string(&path).unwrap(), None);
        let before = run(&wish, &wish.request.input);
        let Some(url) = before.messages.iter().find_map(|message| message.url.as_ref()) else { continue };
        let text = reduce(&wish);
        let after = run(&wish, &text);
        assert!(after.messages.iter().any(|message| message.url.as_ref() == Some(url)), "{text}");
        assert!(errors(&after).len() <= errors(&before).len(), "{text}");
        assert_eq!(after.setup.start, before.setup.start, "{text}");
        assert!(!text.contains("CHECK") && text.lines().count() <= 20, "{text}");
        reduced += 1;
    }
    assert!(reduced > 20);
}

#[test]
fn assembly_goes_on_matching_from_the_same_start() {
    let wish = wish(MODULE, Some(r"^\s*v_xor_b32"));
    let text = reduce(&wish);
    let [before, after] = [MODULE, &text].map(|text| run(&wish, text));
    assert!(after.assembly.unwrap().text.contains("v_xor_b32"));
    assert_eq!(
        (after.setup.start, after.setup.level, after.setup.cpu),
        (before.setup.start, Some(2), "gfx1200".into())
    );
    // llc's passes crash on a virtual register that has no definition.
    assert!(text.contains("IMPLICIT_DEF") && !text.contains("undef"), "{text}");
    assert!(!text.contains("bb.1") && !text.contains("PHI") && !text.contains("--- |"), "{text}");
}

#[test]
fn only_the_ir_that_the_goal_needs_stays() {
    let mut wish = wish(MODULE, Some("S_MOV_B32.*@used"));
    wish.request.options.passes = Some(Vec::new());
    let text = reduce(&wish);
    for gone in ["@unused", "@first", "!0", "attributes", "%p", "stack:"] {
        assert!(!text.contains(gone), "{gone} in {text}");
    }
    assert!(run(&wish, &text).after.unwrap().text.contains("@used"));
}

#[test]
fn metadata_that_mir_names_outlives_the_ir_body() {
    let input = MODULE
        .replace("addrspace 1)", "!noalias !2, addrspace 1)")
        .replace("!mark !0", "!noalias !2")
        .replace("  !1 = !{!0}\n", "  !1 = !{!0}\n  !2 = !{!3}\n  !3 = distinct !{!3, !4}\n  !4 = distinct !{!4}\n");
    let mut wish = wish(&input, Some(r"GLOBAL_LOAD.*!noalias !\d"));
    wish.request.options.passes = Some(Vec::new());
    let text = reduce(&wish);
    assert!(text.contains("unreachable") && !text.contains("!0"), "{text}");
    assert_eq!(errors(&run(&wish, &text)), [""; 0]);
}

#[test]
fn a_spill_keeps_the_memory_operand_that_llc_reads() {
    let input = "name: f\nstack:\n  - { id: 0, size: 4 }\nmachineFunctionInfo:\n  stackPtrOffsetReg: '$sgpr32'\nbody: |\n  bb.0:
    $vgpr0 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec :: (load (s32) from %stack.0, addrspace 5)
    S_ENDPGM 0\n";
    let text = reduce(&wish(input, Some("scratch_load_dword")));
    assert!(text.contains(":: (load (s32) from %stack.0") && !text.contains("S_ENDPGM"), "{text}");
}

#[test]
fn a_loop_keeps_its_phi_whole() {
    let mut wish = wish(MODULE, Some(r"PHI .*%bb.\d.*%bb.\d"));
    wish.request.options.passes = Some(Vec::new());
    let text = reduce(&wish);
    assert!(!text.contains("S_ADD_I32") && !text.contains("V_XOR"), "{text}");
    assert_eq!(errors(&run(&wish, &text)), [""; 0]);
}

#[test]
fn a_paste_becomes_a_file_that_needs_no_repair() {
    let mail = "Hi,\r\n\r\nthis looks odd:\r\n\r\n> S_NOP 3\r\n> $vgpr1 = V_NOT_B32_e32 $vgpr0, implicit $exec\r\n> S_ENDPGM 0\r\n";
    let wish = wish(mail, Some("v_not_b32"));
    let text = reduce(&wish);
    let report = run(&wish, &text);
    assert!(report.assembly.unwrap().text.contains("v_not_b32") && !text.contains("S_NOP"), "{text}");
    assert!(report.after_command.unwrap().file.is_none(), "{text}");
}

#[test]
fn it_can_be_stopped_after_any_step() {
    let wish = wish(MODULE, Some("v_xor_b32"));
    let mut reducer = Reducer::new(&wish).unwrap();
    assert_eq!((reducer.state().goal, reducer.state().tried), (Goal::Assembly, 0));
    for step in 1..=6 {
        let state = reducer.step(2);
        assert_eq!((state.tried, state.lines as usize), (2 * step, state.text.lines().count()));
        assert!(!state.trying.is_empty() && state.lines < state.lines_at_first);
        assert!(run(&wish, &state.text).assembly.unwrap().text.contains("v_xor_b32"));
    }
}

#[test]
fn without_a_goal_it_says_why() {
    let refusal = |input, keep| Reducer::new(&wish(input, keep)).err().unwrap().severity;
    assert_eq!(refusal(MODULE, None), Severity::Usage);
    assert_eq!(refusal(MODULE, Some("v_mfma")), Severity::Usage);
    assert_eq!(refusal(MODULE, Some("(")), Severity::Usage);
    assert_eq!(refusal("S_NOPE 0", Some("s_nop")), Severity::Error);
    assert!(refusal("Dear all,", None).is_failure());
}

fn command(args: &[&str], input: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirscope"));
    command.args(["reduce", "-"]).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn the_command_prints_only_the_result() {
    let done = command(&["--cpu", "gfx1010", "--keep", "s_nop 2"], "S_NOP 1\nS_NOP 2\nS_ENDPGM 0\n");
    assert_eq!(body(str::from_utf8(&done.stdout).unwrap()), ["bb.0:", "S_NOP 2"]);
    assert!(done.status.success() && done.stderr.is_empty());

    let refused = command(&[], "S_ENDPGM 0\n");
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
    assert!(str::from_utf8(&refused.stderr).unwrap().contains("--keep"));
}
