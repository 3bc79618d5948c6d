//! GlobalISel: from LLVM IR, and from generic MIR.

use mirscope::{Notation, Selector};

use super::from_ir::KERNEL;
use super::*;

const SUM: &str = "\
%0:_(s32) = COPY $vgpr0
%1:_(s32) = COPY $sgpr0
%2:_(s32) = G_ADD %0, %1
$vgpr0 = COPY %2
SI_RETURN implicit $vgpr0
";
const FALLS_BACK: &str = "\
define float @f(float %x) {
  ret float %x
}
define bfloat @g(bfloat %x) {
  %sum = fadd bfloat %x, %x
  ret bfloat %sum
}
";

fn global(input: &str, change: impl FnOnce(&mut Options)) -> Report {
    run_with(input, |options| {
        options.selector = Some(Selector::GlobalIsel);
        change(options);
    })
}

fn ticking(input: &str, passes: &[&str]) -> Report {
    run_with(input, |options| options.passes = Some(passes.iter().map(|&name| name.to_owned()).collect()))
}

#[test]
fn each_of_its_steps_from_ir_has_a_command() {
    let whole = global(KERNEL, |_| {});
    assert_eq!((&whole.messages[..], whole.setup.selector), (&[][..], Some(Selector::GlobalIsel)));
    assert!(whole.timeline.iter().all(|step| step.notation != Notation::Dag));
    assert_eq!(whole.ir_passes.last().unwrap().name, "irtranslator");
    assert!(!whole.global_pipeline.contains(&"si-fix-sgpr-copies".to_owned()));

    let place = |name: &str| whole.timeline.iter().position(|step| step.pass == name).unwrap() as u32;
    for step in place("irtranslator") - 1..=place("finalize-isel") {
        let report = global(KERNEL, |options| options.step = Some(step));
        let [before, after] = [report.before, report.after].map(|pane| pane.unwrap().notation);
        assert_eq!([before, after].map(|it| it == Notation::Ir), [0, 1].map(|at| step + at <= place("irtranslator")));
    }
}

#[test]
fn the_switch_overrules_the_run_line() {
    let input =
        format!("; RUN: llc -mcpu=gfx942 -global-isel -new-reg-bank-select -stop-after=legalizer -o - %s\n{KERNEL}");
    let wished = run(&input);
    assert!(wished.after.unwrap().text.contains("G_STORE"));
    assert!(wished.global_pipeline.contains(&"amdgpu-regbankselect".to_owned()));
    let other = run_with(&input, |options| options.selector = Some(Selector::Dag));
    assert!(other.after.unwrap().text.contains("GLOBAL_STORE_DWORD"));
    assert!(!other.assembly_command.unwrap().line.contains("global-isel"));
}

#[test]
fn the_selectors_stand_side_by_side() {
    let mut request = Request::new(KERNEL);
    request.extras.compares_selectors = true;
    let columns = mirscope::run(&request).comparison;
    assert_eq!(columns.iter().map(|it| it.title()).collect::<Vec<_>>(), ["SelectionDAG", "GlobalISel"]);
    assert_eq!(columns[0].assembly.as_ref().unwrap().text, assembly(&run(KERNEL)));
    assert_eq!(columns[1].assembly.as_ref().unwrap().text, assembly(&global(KERNEL, |_| {})));

    request.input = SUM.into();
    let columns = mirscope::run(&request).comparison;
    assert!(columns[0].failure.as_ref().unwrap().text.contains("starts from LLVM IR") && columns[1].assembly.is_some());
}

#[test]
fn a_failure_is_located_and_offers_the_dag() {
    let failed = global(FALLS_BACK, |_| {});
    let failure = failed.failure().unwrap();
    assert_eq!((failure.range.unwrap().line, failure.pass.as_deref()), (5, Some("irtranslator")), "{failure:?}");
    assert!(failure.fixes.iter().any(|fix| fix.label == "Select with the DAG"));

    let with_fall_back = |step| {
        global(FALLS_BACK, |options| {
            options.flags = Some("-global-isel-abort=2".into());
            options.step = step;
        })
    };
    let report = with_fall_back(None);
    assert!(report.assembly.is_some() && message(&report, "fallback path for g").severity == Severity::Warning);
    let first = report.timeline.iter().position(|step| step.pass == "reset-machine-function").unwrap() as u32;
    assert!((first..first + 3).all(|step| with_fall_back(Some(step)).after.is_some()));
}

#[test]
fn generic_mir_goes_on_from_where_it_stands() {
    assert!(mirscope::needs_selector(&Request::new(SUM)));
    let steps = ["legalizer", "regbankselect", "instruction-select"];
    let starts = [
        "amdgpu-prelegalizer-combiner",
        "amdgpu-postlegalizer-combiner",
        "amdgpu-regbank-combiner",
        "si-fix-sgpr-copies",
    ];
    for (count, start) in starts.into_iter().enumerate() {
        let report = ticking(SUM, &steps[..count]);
        assert_eq!(report.setup.start.as_deref(), Some(start));
        assert!(assembly(&report).contains("v_add_u32"));
    }
}

#[test]
fn the_new_way_to_banks_is_taken_to_its_end() {
    let halfway = ticking(SUM, &["legalizer", "amdgpu-regbankselect"]);
    assert_eq!(halfway.setup.start.as_deref(), Some("amdgpu-regbanklegalize"));
    assert!(halfway.assembly_command.unwrap().line.contains("-new-reg-bank-select"));
}

#[test]
fn generic_mir_from_a_step_goes_on_as_mir() {
    let mut request = Request::new(KERNEL);
    request.options.selector = Some(Selector::GlobalIsel);
    let whole = mirscope::run(&request);
    request.options.step = whole.timeline.iter().position(|step| step.pass == "legalizer").map(|at| at as u32);
    let text = mirscope::continue_as_mir(&request).text.unwrap();
    assert!(text.contains("G_STORE") && assembly(&run(&text)).contains("global_store_dword"));
}

#[test]
fn remarks_name_the_rules_and_pressure_goes_by_banks() {
    let report = ticking(&example("legalize"), &["legalizer", "regbankselect"]);
    let [before, after] = [report.before, report.after].map(|pane| pane.unwrap().marks);
    let mut remarks = after.iter().flat_map(|mark| &mark.remarks);
    assert!(remarks.any(|remark| remark.text == "by the rule for G_UMAX on s8: widened to s16"));
    assert!(before.iter().all(|mark| mark.pressure.is_none()));
    let last_copy = after.iter().filter_map(|mark| mark.pressure).rev().nth(2).unwrap();
    assert_eq!((last_copy.vgprs, last_copy.sgprs), (2, 0));
}
