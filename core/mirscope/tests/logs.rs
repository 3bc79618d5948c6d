//! Pasted logs, and MIR that llc stopped at. `logs/make` writes the inputs and the expected instructions with llc.

use mirscope::{Report, Request, Severity};

fn file(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/logs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn run(input: &str, cpu: Option<&str>) -> Report {
    let mut request = Request::new(input);
    request.options.cpu = cpu.map(str::to_owned);
    request.options.auto_mode = true;
    mirscope::run(&request)
}

/// The log up to the first banner of `pass`.
fn until(log: &str, pass: &str) -> String {
    let banner = log.find(&format!("({pass})")).unwrap();
    log[..=log[..banner].rfind('\n').unwrap()].to_owned()
}

fn instructions(assembly: &str) -> Vec<&str> {
    let code = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
    let code = code.filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase()));
    code.map(|line| line.split(';').next().unwrap().trim_end()).collect()
}

#[track_caller]
fn assert_gives(report: &Report, expected: &str) {
    let assembly = report.assembly.as_ref().unwrap_or_else(|| panic!("{:#?}", report.messages));
    assert_eq!(instructions(&assembly.text), instructions(&file(expected)));
    assert!(report.messages.iter().all(|message| message.severity == Severity::Note), "{:#?}", report.messages);
}

#[track_caller]
fn assert_lacks(report: &Report, what: &str) {
    let failure = report.failure().unwrap();
    assert!(failure.severity == Severity::Unsupported && failure.text.contains(what), "{failure:#?}");
    assert!(report.before.is_some() && report.assembly.is_none() && report.assembly_command.is_none());
}

/// `input` after the fix with this label, which edits whole lines.
fn fixed(input: &str, report: &Report, label: &str) -> String {
    let fix = report.failure().unwrap().fixes.iter().find(|fix| fix.label == label).unwrap();
    let range = fix.range.unwrap();
    let lines: Vec<&str> = input.split_inclusive('\n').collect();
    let rest = range.end_line as usize - usize::from(range.end_column == 1);
    lines[..range.line as usize - 1].concat() + fix.text.as_ref().unwrap() + &lines[rest..].concat()
}

#[test]
fn a_whole_log_gives_its_instructions() {
    for (name, cpu) in [("changed", "gfx942"), ("cdiff", "gfx1010"), ("calls", "gfx1200"), ("quiet", "gfx1010")] {
        assert_gives(&run(&file(&format!("{name}.log")), Some(cpu)), &format!("{name}.s"));
    }
    assert_eq!(run(&file("cdiff.log"), Some("gfx1010")).setup.level, Some(0));
}

#[test]
fn a_quoted_log_reads_as_a_plain_one() {
    let quoted: String = file("changed.log").lines().map(|line| format!("> {line}\n")).collect();
    assert_gives(&run(&quoted, Some("gfx942")), "changed.s");
}

#[test]
fn what_no_dump_holds_is_not_shown() {
    let report = run(&file("changed.log"), Some("gfx942"));
    let text = &report.assembly.unwrap().text;
    assert!(text.starts_with("k:") && text.ends_with("s_endpgm\n.Lfunc_end0:\n"), "{text}");
    assert!(report.assembly_command.unwrap().line.contains("| sed -n"));
    assert_eq!(report.counts.unwrap().vgprs, None);
}

#[test]
fn the_cpu_is_the_logs_or_is_asked_for() {
    assert_gives(&run(&file("all.log"), None), "all.s");
    assert_lacks(&run(&file("changed.log"), None), "the CPU");
    let with_command = format!("$ llc -mcpu=gfx1010 -print-changed=quiet select.ll\n{}", file("quiet.log"));
    assert_gives(&run(&with_command, None), "quiet.s");
}

#[test]
fn a_log_with_ir_goes_on_where_it_is_cut() {
    let log = file("all.log");
    let passes = ["si-fix-sgpr-copies", "machine-cse", "si-lower-control-flow", "amdgpu-pre-ra-optimizations"];
    for pass in passes.into_iter().chain(["si-lower-sgpr-spills", "prologepilog", "si-memory-legalizer"]) {
        assert_gives(&run(&until(&log, pass), None), "all.s");
    }
    let within_a_dump = until(&log, "si-insert-waitcnts");
    assert_gives(&run(&within_a_dump[..within_a_dump.len() - 100], None), "all.s");
}

#[test]
fn a_log_can_be_cut_back_to_a_state_that_is_whole() {
    let log = until(&file("all.log"), "virtregrewriter");
    let report = run(&log, None);
    assert_lacks(&report, "the registers that the allocator has assigned");
    assert_gives(&run(&fixed(&log, &report, "Go on from instruction selection"), None), "all.s");
}

#[test]
fn a_dump_without_ir_waits_for_the_users_word() {
    let cases = [
        (until(&file("changed.log"), "si-insert-waitcnts"), "gfx942", "This is a kernel", "changed.s"),
        (until(&file("quiet.log"), "si-insert-waitcnts"), "gfx1010", "This is a callable function", "quiet.s"),
    ];
    for (log, cpu, label, expected) in cases {
        let report = run(&log, Some(cpu));
        assert_lacks(&report, "the calling convention");
        assert_gives(&run(&fixed(&log, &report, label), None), expected);
    }
}

#[test]
fn the_scheduler_does_not_run_again_for_its_riders() {
    let log = file("scheduled.log");
    let log = fixed(&log, &run(&log, Some("gfx942")), "This is a callable function");
    let line = run(&log, None).assembly_command.unwrap().line;
    assert!(
        line.contains("-start-before=machine-scheduler") && line.contains("-opt-disable=machine-scheduler"),
        "{line}"
    );
}

#[test]
fn symbols_and_labels_are_those_of_the_compilation() {
    let log = file("labels.log");
    let report = run(&log, Some("gfx942"));
    assert_lacks(&report, "the linkage of @table");
    assert_gives(&run(&fixed(&log, &report, "All are private"), Some("gfx942")), "labels.s");
}

#[test]
fn fences_are_not_given_a_scope() {
    assert_lacks(&run(&until(&file("changed.log"), "si-memory-legalizer"), Some("gfx942")), "sync scopes");
}

#[test]
fn stopped_mir_goes_on_after_its_last_trace() {
    let stops = [
        ("prologepilog", "machine-latecleanup"),
        ("si-memory-legalizer", "si-insert-waitcnts"),
        ("si-insert-waitcnts", "si-mode-register"),
    ];
    for (pass, next) in stops {
        let report = run(&file(&format!("{pass}.mir")), None);
        assert_eq!(report.setup.start.as_deref(), Some(next));
        assert_gives(&report, "changed.s");
    }
}

#[test]
fn a_log_of_global_isel_counts_from_its_selection_on() {
    let log = file("global.log");
    assert_gives(&run(&log, Some("gfx942")), "global.s");
    assert_lacks(&run(&until(&log, "regbankselect"), Some("gfx942")), "what GlobalISel knows");

    let mut request = Request::new(log);
    request.options.cpu = Some("gfx942".into());
    let replays = mirscope::log_timeline(&request, &|_| {}).replays;
    assert!(replays[0].sentence.contains("at instruction-select"), "{}", replays[0].sentence);
}
