//! Verdicts and updated checks, as the page and the command give them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mirscope::{Request, RunLine, Verdict, lit};

const RUN: &str = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none -o - %s | FileCheck %s\n";
const FUNCTION: &str = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n";

fn chip(input: &str) -> RunLine {
    let mut request = Request::new(input);
    request.extras.verdicts = true;
    mirscope::run(&request).run_lines.remove(0)
}

#[test]
fn every_example_passes_with_updated_checks() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../public/examples")).unwrap() {
        let path = entry.unwrap().path();
        let updated = mirscope::update_checks(&Request::new(fs::read_to_string(&path).unwrap()));
        let text = updated.text.unwrap_or_else(|| panic!("{path:?}: {:?}", updated.messages));
        let name = path.file_name().unwrap().to_str().unwrap();
        assert_eq!(lit::run_test(&text, name).verdict, lit::Verdict::Pass, "{path:?}");
        assert!(text.contains("-LABEL: ") && text.contains("-NEXT: "), "{path:?}");
        assert_eq!(lit::update_checks(&text, name).unwrap().text, text, "{path:?}");
    }
}

#[test]
fn a_test_is_judged_as_it_stands_and_a_mail_by_its_file() {
    let test = [RUN, "# CHECK: S_ENDPGM\n", FUNCTION].concat();
    assert_eq!(chip(&format!("\u{feff}{}", test.replace('\n', "\r\n"))).verdict, Some(Verdict::Pass));
    assert_eq!(chip(&format!("Try this:\n```\n{test}```\n")).verdict, Some(Verdict::Pass));
    assert_eq!(chip(&test.replace("  bb.0:\n    ", "\tbb.0:\n\t\t")).verdict, Some(Verdict::Fail));
    assert_eq!(chip(&test.replace(": S_ENDPGM", ": S_ENDPGM\u{a0}0")).verdict, Some(Verdict::Fail));

    let above_marker = chip(&[RUN, "# CHECK: missing\n...\n", FUNCTION].concat());
    assert_eq!(above_marker.failures[0].range.map(|range| (range.line, range.column)), Some((2, 10)));
}

#[test]
fn xfail_turns_the_verdict_round() {
    for (check, verdict) in [("missing", Verdict::Pass), ("S_ENDPGM", Verdict::Fail)] {
        let line = chip(&format!("# XFAIL: *\n{RUN}# CHECK: {check}\n{FUNCTION}"));
        assert_eq!((line.verdict, line.inverted), (Some(verdict), true));
    }
}

#[test]
fn a_name_is_checked_as_llc_spells_it() {
    for (name, label) in [("a$b", "'a$b'"), ("'a b'", "a b"), ("\"it's\"", "'it''s'"), ("'x[[y]]'", r"'x{{\[\[}}y]]'")]
    {
        let test = [RUN, &FUNCTION.replace("name: f", &format!("name: {name}"))].concat();
        let text = lit::update_checks(&test, "t.mir").unwrap().text;
        assert!(text.contains(&format!("; CHECK-LABEL: name: {label}\n")), "{text}");
    }
}

#[test]
fn a_check_takes_any_address_for_a_node_without_a_number() {
    let module = "--- |\n  define void @f() {\n    ret void\n  }\n  !0 = !{!\"section\"}\n...\n";
    let function = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0, pcsections !0\n...\n";
    let text = lit::update_checks(&[RUN, module, function].concat(), "t.mir").unwrap().text;
    assert!(text.contains("; CHECK: S_ENDPGM 0, pcsections <0x{{[0-9a-f]+}}>\n"), "{text}");
}

/// A new folder that holds one test without checks.
fn test_file(folder: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("t.mir"), [RUN, FUNCTION].concat()).unwrap();
    folder.join("t.mir")
}

#[test]
fn a_read_only_file_is_left_as_it_is() {
    let path = test_file("read-only");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let done = Command::new(env!("CARGO_BIN_EXE_mirscope")).arg("update-checks").arg(&path).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert_eq!(fs::read_to_string(&path).unwrap(), [RUN, FUNCTION].concat());
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn closed_streams_change_no_exit_code() {
    let path = test_file("closed-streams");
    let path = path.to_str().unwrap();
    for (args, code) in [(["test", path], 1), (["filecheck", path], 2), (["update-checks", "missing.mir"], 1)] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_mirscope"));
        command.args(args).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.output().unwrap().status.code(), Some(code), "{args:?}");
    }
}
