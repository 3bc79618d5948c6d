//! `mirscope html`, and the places of changes that it and the page open at.

use std::io::Write;
use std::process::{Command, Stdio};

use mirscope::Request;

const TWICE: &str = "%0:sreg_32 = S_MOV_B32 7\n%1:sreg_32 = S_MUL_I32 %0, 3\n%2:sreg_32 = S_MUL_I32 3, %0\n";
const END: &str = "S_ENDPGM 0, implicit %1, implicit %2\n";

/// What it prints, and its exit code.
fn html(input: &str, options: &[&str]) -> (String, i32) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirscope"));
    command.args(["html", "-"]).args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code().unwrap())
}

fn nops(count: usize) -> String {
    "S_NOP 0\n".repeat(count)
}

#[test]
fn the_result_is_in_the_snippet() {
    let (snippet, status) = html(&format!("{TWICE}{END}"), &["--passes=machine-cse", "--cpu=gfx1200"]);
    assert_eq!(status, 0);
    for part in ["class=\"removed\">    %2:sreg_32", "implicit <mark>%1</mark>", "s_endpgm", "gfx1200 at -O0"] {
        assert!(snippet.contains(part), "{part} is not in {snippet}");
    }
}

#[test]
fn text_stays_text_in_any_host() {
    let hostile = "</pre></template><script>alert(1)</script> {{#include x}} é\t";
    let input = format!("# {hostile} \n\n---\nname: '<img src=x>'\nbody: |\n  bb.0:\n\n    S_ENDPGM 0\n...\n");
    let (snippet, _) = html(&input, &["--function=<img src=x>", "--mattr=\"><img>"]);
    assert!(!snippet.contains("<img") && !snippet.contains("<script>") && !snippet.contains("{{"), "{snippet}");
    assert!(snippet.is_ascii() && !snippet.contains('\t'));
    assert!(snippet.lines().all(|line| !line.is_empty() && !line.ends_with(' ')), "{snippet}");
}

#[test]
fn the_base_is_any_spelling_of_the_page() {
    for base in ["https://example.org/m", "https://example.org/m/", "https://example.org/m/index.html?embed#1.x"] {
        let (snippet, _) = html("S_ENDPGM 0\n", &["--base", base]);
        assert!(snippet.contains("src=\"https://example.org/m/embed.js\""), "{base}");
        assert!(snippet.contains("href=\"https://example.org/m/#1."), "{base}");
    }
}

#[test]
fn an_error_is_shown_and_fails() {
    let (snippet, status) = html("S_NOP 0\nS_NOPP 0\n", &[]);
    assert_eq!(status, 1);
    assert!(snippet.contains("No result:") && snippet.contains("line 2"), "{snippet}");
}

#[test]
fn long_panes_are_folded_and_cut() {
    let (snippet, _) = html(&format!("{}{TWICE}{}{END}", nops(50), nops(1500)), &["--passes=machine-cse"]);
    assert!(snippet.contains("unchanged lines</summary>") && snippet.contains("<aside>1494 unchanged lines"));
    assert!(snippet.contains("Open in mirscope for the other"));
    assert!(snippet.matches("<p ").count() < 1200);
}

#[test]
fn a_hunk_has_a_place_on_both_sides() {
    let mut request = Request::new(format!("{TWICE}{}{END}", nops(2)));
    request.options.passes = Some(vec!["machine-cse".into()]);
    let report = mirscope::run(&request);
    let line = |pane: &Option<mirscope::Pane>, number: u32| {
        pane.as_ref().unwrap().text.lines().nth(number as usize - 1).unwrap().trim().to_owned()
    };
    let hunks = report.hunks();
    let places: Vec<_> = hunks
        .iter()
        .map(|hunk| [line(&report.before, hunk.before_line), line(&report.after, hunk.after_line)])
        .collect();
    let expected = [["%2:sreg_32 = S_MUL_I32 3, %0", "S_NOP 0"], [END.trim(), "S_ENDPGM 0, implicit %1, implicit %1"]];
    assert_eq!(places, expected);
}
