//! Shrinking LLVM IR.

use mirscope::{Goal, ReduceRequest, Reducer, Report, Request, make};

const MODULE: &str = r#"; ModuleID = 'two.cl'
target triple = "amdgcn-amd-amdhsa"

@table = internal addrspace(4) constant [2 x i32] [
  i32 3,
  i32 5
]
@unused = addrspace(1) global i32 0

define internal i32 @twice(i32, i32) #0 {
  %3 = shl i32 %1, 1
  ret i32 %3
}

; CHECK-LABEL: {{^}}kernel:
define protected amdgpu_kernel void @kernel(ptr addrspace(1) noundef %0, i32 %1, float %2) #0 {
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %1, label %5 [
    i32 0, label %8
    i32 1, label %8
  ]

5:                                                ; preds = %3, %8
  %6 = phi float [ %2, %3 ], [ %15, %8 ]
  %7 = getelementptr inbounds float, ptr addrspace(1) %0, i32 %4
  store float %6, ptr addrspace(1) %7, align 4, !nontemporal !0
  ret void

8:
  %9 = phi i32 [ 0, %3 ], [ 0, %3 ], [ %12, %8 ]
  %10 = getelementptr i32, ptr addrspace(4) @table, i32 %9
  %11 = load i32, ptr addrspace(4) %10
  %12 = call i32 @twice(i32 %4, i32 %11)
  %13 = uitofp i32 %12 to float
  %14 = call fast float @llvm.amdgcn.rsq.f32(float %13)
  %15 = fadd float %14, %2
  %16 = icmp ult i32 %12, %1
  br i1 %16, label %8, label %5
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare float @llvm.amdgcn.rsq.f32(float)

attributes #0 = { nounwind "target-cpu"="gfx1200" }
!0 = !{i32 1}
"#;

fn run(text: &str) -> Report {
    mirscope::run(&Request::new(text))
}

fn reduce(input: &str, keep: Option<&str>) -> (Goal, String) {
    let wish = make!(ReduceRequest { request: Request::new(input), keep: keep.map(str::to_owned) });
    let mut reducer = Reducer::new(&wish).unwrap();
    while !reducer.step(100).done {}
    (reducer.state().goal, reducer.state().text.clone())
}

fn errors(text: &str) -> Vec<String> {
    run(text).messages.into_iter().filter(|it| it.severity.is_failure()).map(|it| it.text).collect()
}

fn instructions(text: &str) -> Vec<&str> {
    text.lines().filter(|line| line.starts_with(' ')).map(str::trim).collect()
}

#[test]
fn a_mistyped_line_is_left_alone_in_valid_code() {
    for (right, wrong) in
        [("fadd ", "faddd "), ("store ", "stor "), ("load i32,", "load i32"), ("%4, i32 %11)", "%4, i32 %11")]
    {
        let input = MODULE.replace(right, wrong);
        let (goal, text) = reduce(&input, None);
        assert_eq!((goal, errors(&text)), (Goal::Error, errors(&input)));
        assert!(instructions(&text).len() <= 3 && !text.contains("@table") && text.contains("-mcpu=gfx1200"), "{text}");
        if wrong.ends_with(' ') {
            assert_eq!(errors(&text.replace(wrong, right)), [""; 0], "{text}");
        }
    }
}

#[test]
fn the_verifier_reports_the_same_rule() {
    let input = MODULE.replace("fadd float %14", "fadd float %15");
    let (_, text) = reduce(&input, None);
    assert_eq!(errors(&text), errors(&input));
    assert_eq!(instructions(&text), ["%15 = fadd float %15, poison", "ret void"]);
}

#[test]
fn assembly_goes_on_matching_on_the_same_cpu() {
    let mail = format!("Hi,\n\n{}\nWhy?\n", MODULE.lines().map(|line| format!("> {line}\n")).collect::<String>());
    let (goal, text) = reduce(&mail, Some(r"_rsq_f32"));
    let report = run(&text);
    assert_eq!((goal, report.setup.cpu.as_str()), (Goal::Assembly, "gfx1200"));
    assert!(report.assembly.unwrap().text.contains("_rsq_f32"));
    assert!(instructions(&text).len() <= 5, "{text}");
    for gone in ["> ", "@twice", "@table", "@unused", "switch", "fadd", "uitofp", "attributes", "!", "CHECK", "fast"] {
        assert!(!text.contains(gone), "{gone} in {text}");
    }
}

#[test]
fn after_is_where_the_run_line_stops() {
    let line = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 \\\n; RUN:   -stop-after=finalize-isel < %s | FileCheck %s\n";
    let (goal, text) = reduce(&format!("{line}{MODULE}"), Some("SI_CALL .*@twice"));
    assert!(goal == Goal::After && text.starts_with(line), "{text}");
    assert_eq!(instructions(&text), ["%12 = call i32 @twice(i32 poison, i32 poison)", "ret void"], "{text}");
    assert!(run(&text).after.unwrap().text.contains("SI_CALL"));
}

#[test]
fn a_miscompile_keeps_its_warning() {
    let input = "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
define i32 @other(i32 %a) {
  ret i32 %a
}
define float @clamped(float %x, float %y, float %z) {
  %quotient = fdiv float %x, %z
  %product = fmul float %quotient, %y
  %negated = fneg float %product
  %max = call float @llvm.maxnum.f32(float %product, float %negated)
  %clamp = call float @llvm.amdgcn.fmed3.f32(float %max, float 0.0, float 1.0)
  ret float %clamp
}
";
    let url = |text: &str| run(text).messages.into_iter().find_map(|message| message.url);
    let (goal, text) = reduce(input, None);
    assert!(goal == Goal::Warning && url(&text).is_some() && url(&text) == url(input), "{text}");
    assert!(!text.contains("@other") && instructions(&text).len() <= 5 && errors(&text).is_empty(), "{text}");
}

#[test]
fn a_function_and_its_calls_lose_the_same_arguments() {
    let (_, text) = reduce(MODULE, Some(r"(?s)twice:.*v_lshlrev_b32.*kernel:.*s_swappc_b64"));
    assert!(text.contains("@twice(i32 %1) {") && text.contains("call i32 @twice(i32 poison)"), "{text}");
}
