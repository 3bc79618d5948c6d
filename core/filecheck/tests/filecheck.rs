//! FileCheck itself. `recorded.txt` holds cases with the exit code and messages of FileCheck 22.

use filecheck::check::{File, Invocation, Options, Outcome, check};
use mirscope_filecheck as filecheck;

fn run(options: &Options, checks: &str, input: &str) -> Outcome {
    check(options, File { name: "checks", text: checks }, File { name: "<stdin>", text: input })
}

#[test]
fn says_what_filecheck_says() {
    let cases: Vec<_> = include_str!("recorded.txt").split("=== ").skip(1).collect();
    assert!(cases.len() > 30);
    for case in cases {
        let (heading, rest) = case.split_once('\n').unwrap();
        let (checks, rest) = rest.split_once("--- input\n").unwrap();
        let (input, rest) = rest.split_once("--- exit ").unwrap();
        let (status, log) = rest.split_once('\n').unwrap();
        // The case's name stands where the check file's would.
        let args: Vec<String> = heading.split(' ').map(str::to_owned).collect();
        let outcome = run(&Invocation::parse(&args).unwrap().options, checks, input);
        assert_eq!(
            (outcome.status.to_string().as_str(), outcome.log.trim_end()),
            (status, log.trim_end()),
            "{heading}"
        );
    }
}

#[test]
fn spans_are_those_of_the_original_texts() {
    let (checks, input) = ("CHECK:   first\r\n\t CHECK:\tmov  é, 12\r\n", "first\r\n\r\n \t mov   é, 13\r\nlast");
    let outcome = run(&Options::default(), checks, input);
    let [failure] = &outcome.failures[..] else { panic!("{outcome:?}") };
    assert_eq!(&checks[failure.check.unwrap().range()], "mov  é, 12");
    assert_eq!(&input[failure.nearest.unwrap().range()], "mov   é, 13");
    assert_eq!(failure.searched.unwrap().end as usize, input.len());
}

#[test]
fn no_pattern_takes_exponential_time() {
    let input = format!("{}\n", "a".repeat(3000));
    for checks in [
        "CHECK: {{(a|aa)*}}{{.*}}{{(a*)*}}{{.*}}b",
        "CHECK: [[A:a*]][[B:a*]][[C:a*]][[A]][[B]][[C]]b",
        r"CHECK: {{(a*)*(a*)\1\2b}}",
    ] {
        assert_eq!(run(&Options::default(), checks, &input).status, 1);
    }
}

#[test]
fn refuses_what_is_too_deep_or_too_large() {
    let deep = format!("CHECK: [[#{}1]]", "(".repeat(100_000));
    for checks in
        [deep.as_str(), "CHECK: [[#%.4000000000u,1]]", "CHECK: [[#999999999999999999999999999999999999999999]]"]
    {
        assert_eq!(run(&Options::default(), checks, "1").status, 2);
    }
    assert_eq!(run(&Options::default(), "CHECK-COUNT-2000000000: {{a*}}", "b").status, 0);
}
