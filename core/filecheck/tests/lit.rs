//! RUN lines and check generation, with a stand-in for llc.

use mirscope_filecheck::generate::{export_test, update_checks};
use mirscope_filecheck::lit::{LlcCall, LlcResult, LlcStatus, Verdict, run_lines, run_test};

const ASSEMBLY: &str = "\t.type\tf,@function\nf:  ; @f\n; %bb.0:\n\ts_nop  0\n\n\ts_endpgm\n.Lfunc_end0:\n";

/// Prints one function whose constant is the CPU's name. Some names stand for other outcomes.
fn llc(call: LlcCall<'_>) -> LlcResult {
    let cpu = call.args.iter().find_map(|arg| arg.strip_prefix("-mcpu=")).unwrap_or("1");
    let body =
        format!("  bb.0:\n    %0:r = MOV_B32 {cpu}\n    dead %1:r, %10:r = nsw MOV_B32 %0\n    USE %10.sub0, %1\n");
    let (status, output, stderr) = match cpu {
        "other" => (LlcStatus::Unsupported("no such CPU".into()), String::new(), ""),
        "refuses" => (LlcStatus::Refused, String::new(), "error: bad\n"),
        "aborts" => (LlcStatus::Crashed, String::new(), "error: bad\n"),
        "fails" => (LlcStatus::Failed, String::new(), "error: poor\n"),
        "warns" => (LlcStatus::Done, ASSEMBLY.to_owned(), "warning: odd\n"),
        "silent" => (LlcStatus::Done, String::new(), ""),
        "paraphrases" => (LlcStatus::Refused, String::new(), "error: poor\n"),
        "asm" => (LlcStatus::Done, ASSEMBLY.to_owned(), ""),
        _ => (LlcStatus::Done, format!("---\nname:            f\nbody:             |\n{body}...\n"), ""),
    };
    LlcResult { status, output, stderr: stderr.to_owned(), own_words: cpu == "paraphrases" }
}

fn verdicts(test: &str) -> (Verdict, Vec<Verdict>) {
    let report = run_test(test, "t.mir", &mut llc);
    (report.verdict, report.lines.iter().map(|line| line.verdict).collect())
}

#[test]
fn reads_flags_in_every_spelling() {
    let lines = run_lines(
        "x\n# RUN: llc --mcpu gfx942 -run-pass=a,b -run-pass c \\\n# RUN:   -passes='function(machine-function(d))' -o - %s | FileCheck -check-prefixes=A,B %s\n",
    );
    let [line] = &lines[..] else { panic!("{lines:?}") };
    assert_eq!((line.line, line.option("mcpu").as_deref()), (2, Some("gfx942")));
    assert_eq!(line.passes(), ["a", "b", "c", "d"]);
    assert_eq!(line.prefixes(), ["A", "B"]);
    assert_eq!(line.llc_args().unwrap().len(), 6);
}

#[test]
fn judges_each_kind_of_line() {
    use Verdict::*;
    for (line, verdict) in [
        ("llc -o - %s | FileCheck %s", Pass),
        ("llc < %s | FileCheck %s", Pass),
        ("llc %s | FileCheck %s", Fail),
        ("llc -mcpu=2 -o - %s | FileCheck %s", Fail),
        ("llc -mcpu=2 -o - %s | not FileCheck %s", Pass),
        ("llc -o %t %s && FileCheck --input-file=%t %s", Pass),
        ("llc -mcpu=refuses %s 2>&1 | FileCheck --check-prefix=ERR %s", Fail),
        ("not llc -mcpu=refuses %s 2>&1 | FileCheck --check-prefix=ERR %s", Pass),
        ("not llc -mcpu=aborts %s", Fail),
        ("not --crash llc -mcpu=aborts %s 2> %t.err; FileCheck -check-prefix ERR %s < %t.err", Pass),
        ("not llc -mcpu=paraphrases %s 2>&1 | FileCheck --check-prefix=ERR %s", Unsupported),
        ("not llc -mcpu=other %s", Unsupported),
        ("llc -o - %s | llvm-mc | FileCheck %s", Unsupported),
        ("llc -o - %S/other.mir", Unsupported),
        ("llc -o - %s > /out.txt", Unsupported),
        ("FileCheck %s < in.txt", Unsupported),
        ("llc -o - other.mir", Unsupported),
        ("llc -verify-machineinstrs other.mir", Unsupported),
        ("llc -o - %s %s", Fail),
        ("not llc -mcpu=paraphrases %s", Pass),
        ("not llc -mcpu=paraphrases %s 2>&1 | not FileCheck %s", Unsupported),
        ("not llc -mcpu=paraphrases %s 2> %t; cat %t | count 1", Unsupported),
        ("not --crash llc -mcpu=paraphrases %s", Fail),
        ("llc -mcpu=fails %s", Fail),
        ("not llc -mcpu=fails %s", Unsupported),
        ("not --crash llc -mcpu=fails %s", Unsupported),
        ("not not llc %s", Pass),
        ("not llc %s; llc %s", Pass),
        ("not llc %s && llc %s", Fail),
        ("not llc %s || llc %s", Pass),
        ("true || false && false", Fail),
        ("llc %s 1> %t", Fail),
        ("true & true", Fail),
        ("llc -o %t.mir %s && llc %t.mir && FileCheck %s < %t.s", Pass),
        ("llc -o %t.mir %s && llc -o - %t.mir && FileCheck %s < %t.s", Fail),
        ("llc -o %t %s; llc -mcpu=refuses -o %t %s; cat %t", Fail),
        ("llc -o - %s > %t && llc -o - %s >> %t && cat %t | count 16", Pass),
        ("llc -o - %s | FileCheck %s --no-such-flag", Fail),
        ("llc -mcpu=%(line) -o - %s | FileCheck %s", Pass),
        ("llc -mcpu=%(line - 1) -o - %s | FileCheck %s", Fail),
        ("llc -o - %s | FileCheck %s --implicit-check-not=%%10.sub0", Fail),
        ("llc -o - %s | FileCheck %s --implicit-check-not=%%s", Pass),
        ("%if asserts %{ false %}", Pass),
        ("%if !asserts %{ %if a || b %{ true %} %else %{ false %} %} %else %{ true %}", Fail),
        ("not cat %t", Pass),
        ("not FileCheck %s < %t; true", Fail),
        ("llc -o - %s | FileCheck -- %s", Pass),
        ("", Pass),
    ] {
        assert_eq!(
            verdicts(&format!("# RUN: {line}\n# CHECK: MOV_B32 1\n# ERR: bad\n")),
            (verdict, vec![verdict]),
            "{line}"
        );
    }
}

#[test]
fn sums_up_a_file() {
    use Verdict::*;
    let (pass, fail, other) = ("# RUN: llc %s\n", "# RUN: not llc %s\n", "# RUN: llc -mcpu=other -o %t %s\n");
    assert_eq!(verdicts(&[pass, other].concat()), (Unsupported, vec![Pass, Unsupported]));
    assert_eq!(verdicts(&[fail, other, pass].concat()), (Fail, vec![Fail, Unsupported, Pass]));
    assert_eq!(verdicts(&[other, "# RUN: FileCheck %s < %t\n"].concat()).1, [Unsupported; 2]);
    assert_eq!(verdicts(&["# XFAIL: *\n", fail].concat()).0, ExpectedFail);
    assert_eq!(verdicts(&["# XFAIL: !asserts && (a || true)\n", pass].concat()).0, UnexpectedPass);
    assert_eq!(verdicts(&["# REQUIRES: asserts\n", fail].concat()), (Unsupported, vec![Unsupported]));
    assert_eq!(verdicts(&["# XFAIL: target={{.*}}\n", fail].concat()).0, ExpectedFail);
    assert_eq!(verdicts(&["# REQUIRES: {{amdgpu.*}} && \\\n# REQUIRES: !system-{{win|mac}}\n", pass].concat()).0, Pass);
    assert_eq!(verdicts(&["# UNSUPPORTED: target=x{{\\d+}}_64-{{.*}}\n", fail].concat()).0, Unsupported);
    assert_eq!(verdicts(&[pass, "# END.\n", fail].concat()).0, Pass);
}

#[test]
fn what_lit_cannot_read_is_unresolved() {
    for test in [
        "name: f",
        "RUN: llc 'open",
        "RUN: true;",
        "RUN: true \\",
        "RUN: llc -o %T/a %s",
        "RUN: %if true %{ true",
        "RUN: true\nREQUIRES: a b",
        "RUN: true\nDEFINE: cpu = 1",
        "RUN: true\nREDEFINE: %{cpu} = 1",
        "RUN: true\nDEFINE: %{cpu} = 1\nDEFINE: %{cpu} = 2",
    ] {
        assert_eq!(verdicts(test).0, Verdict::Unresolved, "{test}");
    }
}

#[test]
fn a_definition_holds_from_its_line_on_and_can_use_earlier_ones() {
    let test = "DEFINE: %{cpu} = 1\nDEFINE: %{run} = llc -mcpu=%{cpu} \\\nDEFINE:   %%{cpu}\nRUN: %{run}\n\
                REDEFINE: %{cpu} = %(line)\nRUN: %{run},\\\nRUN: b";
    let commands: Vec<String> = run_lines(test).into_iter().map(|line| line.text).collect();
    assert_eq!(commands, ["llc -mcpu=1 %%{cpu}", "llc -mcpu=5 %%{cpu}, b"]);
}

#[test]
fn a_file_of_an_unsupported_line_is_unknown() {
    use Verdict::*;
    for (writer, file, verdict) in [
        ("split-file %s %t", "%t/a.mir", Unsupported),
        ("cp %s %t.mir", "%t.mir", Unsupported),
        ("tool --output=%t.mir", "%t.mir", Unsupported),
        ("llc -mcpu=other %t.mir", "%t.s", Unsupported),
        ("llc -mcpu=other -o - %t.mir", "%t.mir", Pass),
    ] {
        let test = format!("RUN: llc -o %t.mir %s\nRUN: {writer}\nRUN: FileCheck %s < {file}\nCHECK: MOV_B32 1");
        assert_eq!(verdicts(&test).1, [Pass, Unsupported, verdict], "{writer}");
    }
}

const FUNCTION: &str = "---\nname: f\nbody: |\n  bb.0:\n    ; a comment \n    NOP\n...\n";

fn run_line(cpu: &str, prefixes: &str) -> String {
    format!("# RUN: llc -mcpu={cpu} -o - %s | FileCheck --check-prefixes={prefixes} %s\n")
}

fn updated(test: &str) -> String {
    let text = update_checks(test, "t.mir", &mut llc).unwrap().text;
    assert_eq!(update_checks(&text, "t.mir", &mut llc).unwrap().text, text);
    text
}

#[test]
fn writes_variables_and_keeps_line_endings() {
    let test = [&run_line("1", "A"), "# A: by hand\n", FUNCTION].concat();
    let checks = "    ; A-LABEL: name: f
    ; A: [[MOV_B32_:%[0-9]+]]:r = MOV_B32 1
    ; A-NEXT: dead [[MOV_B32_1:%[0-9]+]]:r, [[MOV_B32_2:%[0-9]+]]:r = nsw MOV_B32 [[MOV_B32_]]
    ; A-NEXT: USE [[MOV_B32_2]].sub0, [[MOV_B32_1]]
    NOP";
    let note = "# NOTE: Assertions have been autogenerated by utils/update_mir_test_checks.py UTC_ARGS: --version 6\n";
    let expected = [note, &run_line("1", "A"), &FUNCTION.replace("    NOP", checks)].concat();
    assert_eq!(updated(&test), expected);
    assert_eq!(updated(test.trim_end()), expected);
    assert_eq!(updated(&test.replace('\n', "\r\n")), expected.replace('\n', "\r\n"));
}

#[test]
fn shares_a_prefix_only_where_output_is_equal() {
    let labels = |second: &str| {
        let text = updated(&[&run_line("1", "A,ALL"), &run_line(second, "B,ALL"), FUNCTION].concat());
        text.lines()
            .filter_map(|line| Some(line.trim().strip_suffix("-LABEL: name: f")?.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(labels("1"), ["; ALL"]);
    assert_eq!(labels("2"), ["; A", "; B"]);
}

#[test]
fn leaves_alone_what_it_cannot_run() {
    let whole =
        updated(&[&run_line("1", "ALL,A"), &run_line("2", "ALL,B"), &run_line("3", "ALL,C"), FUNCTION].concat());
    let mixed = whole.replace("-mcpu=2", "-mcpu=other");
    assert_eq!(updated(&mixed), mixed);
    let changed = update_checks(&mixed.replace("-mcpu=3", "-mcpu=4"), "t.mir", &mut llc).unwrap();
    assert_eq!(changed.text, mixed.replace("-mcpu=3", "-mcpu=4").replace("MOV_B32 3", "MOV_B32 4"));
    assert!(changed.notes[0].starts_with("left ALL, B alone"), "{:?}", changed.notes);
    assert!(
        update_checks(&[&run_line("other", "A"), FUNCTION].concat(), "t.mir", &mut llc).unwrap_err().is_unsupported
    );
    assert!(
        !update_checks(&[&run_line("refuses", "A"), FUNCTION].concat(), "t.mir", &mut llc).unwrap_err().is_unsupported
    );
}

#[test]
fn checks_assembly_in_the_ir_or_else_in_the_body() {
    let checks =
        ["; A-LABEL: f:", "; A:       ; %bb.0:", "; A-NEXT:    s_nop 0", "; A-EMPTY:", "; A-NEXT:    s_endpgm"];
    let indented = |indent: &str| checks.map(|line| format!("{indent}{line}\n")).concat();
    let in_body = updated(&[&run_line("asm", "A,UNUSED"), FUNCTION].concat());
    assert!(
        in_body.contains(&(indented("    ") + "    NOP\n")) && in_body.ends_with("# UNUSED: {{.*}}\n"),
        "{in_body}"
    );
    assert_eq!(verdicts(&in_body).0, Verdict::Pass);
    let in_ir =
        updated(&[&run_line("asm", "A"), "--- |\n  define void @f() {\n    ret void\n  }\n...\n", FUNCTION].concat());
    assert!(in_ir.contains(&(indented("  ") + "    ret void\n")) && in_ir.ends_with(FUNCTION), "{in_ir}");
}

#[test]
fn changes_nothing_where_the_test_would_get_worse() {
    let one = run_line("1", "A");
    for (head, why) in [
        ([&one, &run_line("2", "A"), "# A: MOV_B32\n"].concat(), "a prefix of its own"),
        ([one.clone(), run_line("2", "A")].concat(), "would get no checks"),
        ([&run_line("silent", "A"), "# A-NOT: x\n"].concat(), "prints no function"),
        (run_line("warns", "A").replace(" |", " 2>&1 |"), "llc's messages"),
        ([&run_line("asm", "A"), "# A: .type f\n"].concat(), "more than a function's code"),
        (one.replace("FileCheck", "FileCheck --implicit-check-not=bb.0"), "would fail"),
        ([&one, "# RUN: not llc %s\n"].concat(), "line 2 would fail"),
        ([&one, &run_line("other", "B"), "# B: [[@LINE]]\n"].concat(), "would move"),
        (["# XFAIL: *\n", &one].concat(), "XFAIL"),
    ] {
        let refusal = update_checks(&[&head, FUNCTION].concat(), "t.mir", &mut llc).unwrap_err();
        assert!(refusal.message.contains(why), "{head}: {refusal}");
    }
}

#[test]
fn keeps_checks_of_the_first_column_out_of_the_body() {
    let by_hand = "---\n# B-LABEL: f\n# B: MOV\nname: f\n";
    let text =
        updated(&[run_line("1", "A"), run_line("other", "B"), FUNCTION.replace("---\nname: f\n", by_hand)].concat());
    assert!(text.contains(by_hand) && text.contains("; A: "), "{text}");
}

#[test]
fn gives_an_unused_prefix_a_check_for_as_long_as_it_is_unused() {
    let text = updated(&[&run_line("1", "ALL,A"), &run_line("2", "ALL,B"), FUNCTION].concat());
    assert!(text.ends_with("line:\n# ALL: {{.*}}\n"), "{text}");
    assert!(updated(&text.replace("-mcpu=2", "-mcpu=1")).ends_with("line:\n# A: {{.*}}\n# B: {{.*}}\n"));
}

#[test]
fn writes_below_a_byte_order_mark() {
    let test = [&run_line("1", "A"), FUNCTION].concat();
    assert_eq!(updated(&format!("\u{feff}{test}")), format!("\u{feff}{}", updated(&test)));
}

#[test]
fn exports_a_test_that_passes() {
    let old = updated(&[&run_line("1", "OLD"), FUNCTION].concat());
    let test = export_test(&old, &["-mcpu=7".into(), "-passes=a<b>,it's".into()], &mut llc).unwrap().text;
    assert!(!test.contains("OLD") && test.contains("MOV_B32 7"), "{test}");
    assert_eq!(run_lines(&test)[0].passes(), ["a<b>", "it's"]);
    assert_eq!(verdicts(&test).0, Verdict::Pass);
}
