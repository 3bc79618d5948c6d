//! A result beside a base, another compiler's output, a test's checks, another CPU and a log.

use mirscope::{Against, Change, Diff, Options, ReplayOutcome, Report, Request, make};

const TWICE: &str = "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 7\n    %1:sreg_32 = S_MUL_I32 %0, 3\n    \
                     %2:sreg_32 = S_MUL_I32 3, %0\n    S_ENDPGM 0, implicit %1, implicit %2\n...\n";
const ALL_LOG: &str = include_str!("logs/all.log");
const QUIET_LOG: &str = include_str!("logs/quiet.log");

fn against(against: Against) -> Report {
    let mut request = Request::new(TWICE);
    request.options.passes = Some(vec!["machine-cse".into()]);
    request.extras.against = Some(against);
    mirscope::run(&request)
}

/// The changed lines within functions, each after its sign.
fn changes(diff: &Diff) -> Vec<String> {
    let mut found = Vec::new();
    for (sign, pane) in [('-', &diff.old), ('+', &diff.new)] {
        for (mark, line) in pane.marks.iter().zip(pane.text.lines()) {
            let is_code = pane.bodies.iter().any(|body| (body.first_line..=body.last_line).contains(&mark.line));
            if is_code && mark.change != Change::Same {
                found.push(format!("{sign}{}", line.trim()));
            }
        }
    }
    found
}

#[test]
fn a_base_has_its_own_options_and_may_have_its_own_input() {
    let report = against(Against::default());
    let contrast = report.contrast.unwrap();
    assert_eq!([contrast.old_name, contrast.new_name], ["gfx942, no passes, -O0", "gfx942, machine-cse, -O0"]);
    assert_eq!(
        changes(&contrast.after.unwrap()),
        [
            "-%2:sreg_32 = S_MUL_I32 3, %0",
            "-S_ENDPGM 0, implicit %1, implicit %2",
            "+S_ENDPGM 0, implicit %1, implicit %1"
        ]
    );
    assert_eq!(contrast.counts.unwrap().instructions, report.counts.unwrap().instructions + 1);

    let options = make!(Options { passes: Some(vec!["machine-cse".into()]) });
    let contrast = against(make!(Against { options, input: Some(TWICE.replace('7', "9")) })).contrast.unwrap();
    assert_eq!(changes(&contrast.assembly.unwrap()).len(), 2);
}

#[test]
fn another_compilers_output_may_be_whole_or_a_few_lines() {
    let report = against(Against::default());
    let output = |text: String, ignores_registers| {
        against(make!(Against { output: Some(text), ignores_registers })).contrast.unwrap()
    };
    for (ours, is_mir) in [(report.after.unwrap(), true), (report.assembly.unwrap(), false)] {
        let saved = output(format!("\u{feff}{}", ours.text.replace('\n', "\r\n").replace('\t', "  ")), false);
        assert_eq!(saved.after.is_some(), is_mir);
        let saved = saved.after.or(saved.assembly).unwrap();
        assert_eq!((changes(&saved), &saved.new.bodies), (Vec::new(), &ours.bodies));
    }
    let lines = "%5:sreg_32 = S_MOV_B32 7\n%6:sreg_32 = S_MUL_I32 %5, 4\nS_ENDPGM 0, implicit %6, implicit %6\n";
    let found = changes(&output(lines.to_owned(), true).after.unwrap());
    assert_eq!(found, ["-bb.0:", "-%1:sreg_32 = S_MUL_I32 %0, 3", "+%6:sreg_32 = S_MUL_I32 %5, 4"]);
    assert!(output(" \n".to_owned(), false).failure.is_some());
}

#[test]
fn checks_part_from_the_output_in_more_places_than_filecheck_names() {
    let checks = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none -o - %s | FileCheck %s\n# CHECK-LABEL: name: f\n\
                  # CHECK: bb.0:\n# CHECK-NEXT: [[A:%[0-9]+]]:sreg_32 = S_MOV_B32 8\n\
                  # CHECK-NEXT: S_MUL_I32 [[A]], 3\n# CHECK-NEXT: S_MUL_I32 3, [[A]]\n# CHECK-NEXT: S_ENDPGM 1\n";
    let mut request = Request::new([checks, TWICE].concat());
    request.extras.verdicts = true;
    let line = mirscope::run(&request).run_lines.remove(0);
    assert_eq!(line.failures.len(), 1);
    let places: Vec<_> = line.partings.iter().map(|it| (it.checks[0].range.unwrap().line, it.lines.len())).collect();
    assert_eq!(places, [(4, 1), (7, 1)]);
    let first = &line.partings[0].lines[0];
    assert_eq!((&*first.text, first.after_line), ("%0:sreg_32 = S_MOV_B32 7", Some(first.number)));
}

#[test]
fn another_cpus_mir_is_refused_with_its_line_and_the_reason() {
    let mut request = Request::new("%0:vgpr_32 = IMPLICIT_DEF\n%1:sreg_64 = V_CMP_EQ_U32_e64 %0, 0, implicit $exec");
    request.extras.comparison = true;
    let failure = mirscope::run(&request).comparison.remove(2).failure.unwrap();
    assert_eq!(failure.range.unwrap().line, 2);
    assert!(failure.help.unwrap().contains("register. This MIR fits gfx942 and not gfx1200"));
}

fn timeline(log: &str, cpu: Option<&str>) -> mirscope::LogTimeline {
    let mut request = Request::new(log);
    request.options.cpu = cpu.map(str::to_owned);
    mirscope::log_timeline(&request, &|_| {})
}

/// `log` with `old` changed to `new` from the dump after `pass` on.
fn patched(log: &str, pass: &str, old: &str, new: &str) -> String {
    let (head, tail) = log.split_at(log.find(&format!("({pass})")).unwrap());
    head.to_owned() + &tail.replace(old, new)
}

#[test]
fn llcs_own_logs_agree_with_mirscope() {
    assert_eq!(timeline(ALL_LOG, Some("gfx942")).replays[0].outcome, ReplayOutcome::Agrees);
    assert_eq!(timeline(QUIET_LOG, Some("gfx1010")).replays[0].outcome, ReplayOutcome::Agrees);
    assert_eq!(timeline(QUIET_LOG, None).replays[0].outcome, ReplayOutcome::Unknown);
    assert!(timeline(TWICE, None).dumps.is_empty());
}

#[test]
fn what_reading_mir_changes_is_no_parting() {
    for (log, cpu) in [(include_str!("logs/stack.log"), "gfx900"), (include_str!("logs/stack-O0.log"), "gfx1010")] {
        let replay = timeline(log, Some(cpu)).replays.remove(0);
        assert_eq!(replay.outcome, ReplayOutcome::Agrees, "{}", replay.sentence);
    }
}

#[test]
fn the_first_pass_that_a_patch_changes_is_marked() {
    for pass in ["machine-sink", "si-shrink-instructions", "postmisched"] {
        let timeline = timeline(&patched(ALL_LOG, pass, "S_ENDPGM 0", "S_ENDPGM 1"), Some("gfx942"));
        let replay = &timeline.replays[0];
        assert_eq!((replay.outcome, replay.pass.as_deref()), (ReplayOutcome::Parts, Some(pass)), "{}", replay.sentence);
        assert_eq!(timeline.dumps[replay.dump.unwrap() as usize].moment, format!("after {pass}"));
        assert_eq!(changes(replay.diff.as_ref().unwrap()), ["-S_ENDPGM 0", "+S_ENDPGM 1"]);
    }
    // Without the IR, mirscope cannot be sure.
    let replay =
        timeline(&patched(QUIET_LOG, "si-shrink-instructions", " 7,", " 8,"), Some("gfx1010")).replays.remove(0);
    assert_eq!((replay.outcome, replay.pass.as_deref()), (ReplayOutcome::MayPart, Some("si-shrink-instructions")));
}

#[test]
fn every_dump_opens_as_input() {
    let mut request = Request::new(QUIET_LOG);
    request.options.cpu = Some("gfx1010".into());
    let count = timeline(QUIET_LOG, None).dumps.len() as u32;
    for at in 0..count {
        let opened = mirscope::open_dump(&request, at).unwrap();
        assert_eq!(opened.previous, at.checked_sub(1));
        let fix = opened.as_input.unwrap();
        let report = mirscope::run(&make!(Request { input: fix.text.unwrap(), options: fix.options.unwrap() }));
        assert!(report.before.is_some(), "dump {at}: {:?}", report.failure());
    }
    assert!(count > 5 && mirscope::open_dump(&request, count).is_none());
}
