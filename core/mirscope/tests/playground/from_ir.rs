//! LLVM IR as the input.

use mirscope::{Against, Mark, Notation, make};

use super::*;

pub const KERNEL: &str = "\
define internal i32 @twice(i32 %x) alwaysinline {
  %sum = add i32 %x, %x
  ret i32 %sum
}

define amdgpu_kernel void @scale(ptr addrspace(1) %data, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %i
  %old = load i32, ptr addrspace(1) %place
  %new = call i32 @twice(i32 %old)
  store i32 %new, ptr addrspace(1) %place
  %next = add i32 %i, 64
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %value) {
  switch i32 %value, label %other [
    i32 1, label %one
  ]
one:
  store i32 %value, ptr addrspace(1) %out
  br label %other
other:
  ret void
}
";

fn ir_example(name: &str) -> String {
    fs::read_to_string(format!("{}/../../public/examples/{name}.ll", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The first step of that name that changes the code, or else the first.
fn step_of(input: &str, pass: &str) -> Option<u32> {
    let timeline = mirscope::run(&Request::new(input)).timeline;
    let named = || timeline.iter().zip(0..).filter(|(step, _)| step.pass == pass);
    Some(named().find(|(step, _)| step.changed).or(named().next()).unwrap().1)
}

fn at_step(input: &str, pass: &str) -> Report {
    run_with(input, |options| options.step = step_of(input, pass))
}

#[track_caller]
fn mark<'r>(pane: &'r Option<Pane>, words: &str) -> &'r Mark {
    let pane = pane.as_ref().unwrap();
    let text = |mark: &Mark| pane.text.lines().nth(mark.line as usize - 1).unwrap();
    pane.marks.iter().find(|mark| text(mark).contains(words)).unwrap_or_else(|| panic!("{}", pane.text))
}

fn notations(report: &Report) -> [Option<Notation>; 2] {
    [&report.before, &report.after].map(|pane| pane.as_ref().map(|pane| pane.notation))
}

#[test]
fn it_runs_the_pipeline_from_ir_through_the_dag_to_assembly() {
    for cpu in CPUS {
        let report = run_on(KERNEL, cpu);
        assert_eq!(report.messages, []);
        assert!(report.setup.pipeline && assembly(&report).contains("global_store"));
        assert_eq!(notations(&report), [Some(Notation::Ir), Some(Notation::Mir)]);
        let mut parts: Vec<Notation> = report.timeline.iter().map(|step| step.notation).collect();
        parts.dedup();
        assert_eq!(parts, [Notation::Ir, Notation::Dag, Notation::Mir]);
        assert!(report.timeline.iter().all(|step| !step.pass.is_empty()));
        assert!(report.hunks().is_empty() && report.counts.unwrap().occupancy.is_some());
    }
}

#[test]
fn each_step_up_to_the_first_machine_passes_shows_what_the_timeline_says() {
    let timeline = run(KERNEL).timeline;
    let end = step_of(KERNEL, "finalize-isel").unwrap();
    for (step, at) in timeline.iter().zip(0..=end).filter(|(step, at)| step.changed || at % 8 == 0) {
        let report = run_with(KERNEL, |options| options.step = Some(at));
        let [before, after] = notations(&report);
        assert_eq!(after, Some(step.notation), "{step:?}");
        let shows_change = before != after || report.after_summary() != "no change";
        assert_eq!(shows_change, step.changed, "{step:?}");
    }
}

#[test]
fn an_ir_pass_is_compared_by_identity_in_every_function() {
    let report = at_step(KERNEL, "amdgpu-lower-kernel-arguments");
    assert_eq!(mark(&report.after, "%value.load = load").change, Change::Added);
    assert_eq!(mark(&report.after, "store i32 %value.load").change, Change::Edited);
    assert!(lines_with(&report.before, Change::Removed).is_empty());
    assert_eq!(report.graph.unwrap().function, "scale");

    let inlined = at_step(KERNEL, "always-inline");
    assert_eq!(mark(&inlined.before, "define internal i32 @twice").change, Change::Removed);
    assert_eq!(mark(&inlined.after, "%sum.i = add").change, Change::Added);
}

#[test]
fn an_instruction_is_related_to_its_nodes_its_mir_and_its_assembly() {
    let line = KERNEL.lines().position(|line| line.contains("%old = load")).unwrap() as u32 + 1;
    let report = run(KERNEL);
    let family = &report.source.iter().find(|mark| mark.line == line).unwrap().family;
    assert_eq!(&mark(&report.before, "%old = load").family, family);
    assert_eq!(&mark(&report.after, "GLOBAL_LOAD_DWORD").family, family);
    assert_eq!(&mark(&report.assembly, "global_load_dword").family, family);
    assert_eq!(&mark(&at_step(KERNEL, "dag-build").after, "from %ir.place").family, family);
    assert_ne!(&mark(&report.assembly, "global_store_dword").family, family);
}

#[test]
fn a_dag_step_names_the_rule_behind_each_change() {
    let text = ir_example("shift-add");
    let says = |mark: &Mark, verb: &str| mark.remarks.iter().any(|remark| remark.text.starts_with(verb));
    let combined = at_step(&text, "dag-combine");
    assert!(says(mark(&combined.before, "Constant:i32<16>"), "replaced by "));
    assert!(says(mark(&combined.after, "= shl"), "made by the rule by_power_of_two for mul"));
    assert!(combined.after_command.is_none() && message(&combined, "debug build").severity == Severity::Note);

    let selected = at_step(&text, "dag-select");
    assert_eq!(mark(&selected.after, "V_LSHL_ADD_U32").remarks[0].text, "selected by the rule shift_add");
    let nodes = selected.graph.unwrap().blocks;
    let sum = nodes.iter().position(|node| node.name.ends_with("V_LSHL_ADD_U32_e64")).unwrap();
    assert_eq!(nodes.iter().filter(|node| node.successors.contains(&(sum as u32))).count(), 3);

    let halved = at_step(&ir_example("odd-types"), "dag-legalize-types");
    assert_eq!(mark(&halved.after, "i64 = xor").remarks[0].text, "made by the rule halve_integer");
}

#[test]
fn after_is_where_the_run_line_stops() {
    let test = |stop: &str| format!("; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 -stop-after={stop} < %s\n{KERNEL}");
    let early = run(&test("codegenprepare"));
    assert_eq!(notations(&early), [Some(Notation::Ir); 2]);
    assert_eq!(mark(&early.after, "%value.load = load").change, Change::Added);
    let late = run(&test("finalize-isel"));
    assert!(late.after.as_ref().unwrap().text.contains(":vgpr_32 = PHI") && assembly(&late).contains("s_endpgm"));
}

#[test]
fn ir_passes_can_be_left_out() {
    let text = ir_example("private-array");
    let report =
        run_with(&text, |options| options.disable = vec!["amdgpu-promote-alloca".into(), "loop-reduce".into()]);
    assert_eq!(report.baseline.unwrap().scratch_bytes, Some(0));
    assert!(report.counts.unwrap().scratch_bytes > Some(0));
    let needed = run_with(&text, |options| options.disable = vec!["structurizecfg".into()]);
    assert_eq!(message(&needed, "cannot be turned off").severity, Severity::Usage);
    message(&run_with(&text, |options| options.passes = Some(vec!["machine-cse".into()])), "only on MIR");
}

#[test]
fn errors_point_at_the_ir_and_offer_a_fix() {
    let mistyped = run(&KERNEL.replace("%old = load", "%old = laod"));
    let failure = mistyped.failure().unwrap();
    assert_eq!((failure.range.unwrap().line, &*failure.fixes[0].label), (13, "load"));

    let other_cpu =
        run("define i32 @f(i32 %x) {\n  %y = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 128)\n  ret i32 %y\n}\n");
    let failure = message(&other_cpu, "Cannot select");
    assert_eq!((failure.range.unwrap().line, failure.pass.as_deref()), (2, Some("dag-select")));
    assert_eq!(failure.fixes[0].label, "Switch to gfx1200");
    assert_eq!(notations(&other_cpu), [Some(Notation::Ir), None]);
    assert!(other_cpu.timeline.iter().any(|step| step.failed && step.pass == "dag-select"));
}

#[test]
fn it_continues_as_mir_from_the_picked_step() {
    for (cpu, pass) in [("gfx942", None), ("gfx1200", None), ("gfx1200", Some("register-coalescer"))] {
        let text = format!(
            "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} -O3 < %s\n{}",
            ir_example("structurize").replace("RUN", "run")
        );
        let mut request = Request::new(&text);
        request.options.step = pass.and_then(|pass| step_of(&text, pass));
        let continued = mirscope::continue_as_mir(&request);
        assert_eq!(continued.messages.len(), 1, "{:#?}", continued.messages);
        let mir = continued.text.unwrap();
        let start = pass.unwrap_or("finalize-isel");
        assert!(mir.starts_with(&format!(
            "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} -O3 -start-after={start} -o - %s\n"
        )));
        let report = run(&mir);
        assert_eq!((report.setup.notation, report.run_lines[0].verdict), (Notation::Mir, Some(Verdict::Pass)));
        assert_eq!(report.counts, run(&text).counts);
    }

    let mut request = Request::new(KERNEL);
    request.options.step = step_of(KERNEL, "machine-scheduler");
    let continued = mirscope::continue_as_mir(&request);
    assert!(continued.messages[0].text.contains("after si-form-memory-clauses"), "{:#?}", continued.messages);
    assert_eq!(continued.messages[1].text, "llc cannot go on from the MIR after machine-scheduler.");
    assert!(run(&continued.text.unwrap()).assembly.is_some());
}

#[test]
fn it_is_compared_and_exported_as_mir_is() {
    let mut request = Request::new(KERNEL);
    request.extras.comparison = true;
    request.extras.against = Some(make!(Against { options: make!(Options { level: Some(0) }) }));
    let report = mirscope::run(&request);
    assert!(report.comparison.iter().all(|result| result.assembly.is_some()));
    assert!(!report.contrast.as_ref().unwrap().assembly.as_ref().unwrap().hunks(None, false).is_empty());
    let comment = report.to_comment(&request, "link").markdown;
    assert!(comment.contains("cat > 'input.ll'") && comment.contains("s_endpgm"), "{comment}");

    let test = mirscope::export_test(&request).text.unwrap();
    assert!(test.contains("\n; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O2 < %s | FileCheck %s\n"), "{test}");
    assert_eq!(run(&test).run_lines[0].verdict, Some(Verdict::Pass));
}

#[test]
fn the_verdicts_give_signs_of_life() {
    let count = |verdicts: bool| {
        let (mut request, selections) = (Request::new(ir_example("shift-add")), std::cell::Cell::new(0));
        request.extras.verdicts = verdicts;
        mirscope::run_with_progress(&request, &|pass| {
            selections.set(selections.get() + u32::from(pass == "amdgpu-isel"))
        });
        selections.get()
    };
    assert_eq!([false, true].map(count), [1, 2]);
}
