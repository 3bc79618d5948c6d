//! Inputs written for public LLVM bug reports, each named after its report. Their RUN lines hold what llc 22 prints.

use std::fs;

use mirscope::{Request, Severity};

/// The reports whose fault llc 22 has, and mirscope therefore warns of.
const WRONG_IN_LLC: [&str; 4] = ["178316", "212440", "215745", "217719"];
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/reports");

#[test]
fn only_the_faults_that_llc_has_are_warned_of() {
    let mut warned = Vec::new();
    for path in fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()) {
        let report = mirscope::run(&Request::new(fs::read_to_string(&path).unwrap().as_str()));
        for url in report.messages.iter().filter_map(|message| message.url.as_deref()) {
            let number = url.rsplit('/').next().unwrap();
            assert!(path.file_name().unwrap().to_str().unwrap().starts_with(number), "{url} for {}", path.display());
            warned.push(number.to_owned());
        }
    }
    warned.sort();
    warned.dedup();
    assert_eq!(warned, WRONG_IN_LLC);
}

#[test]
fn an_instruction_that_crashes_the_verifier_of_llc_gets_a_located_error() {
    let report = mirscope::run(&Request::new(include_str!("unlike_llc/211581-verifier-no-operands.mir")));
    let error = report.messages.iter().find(|message| message.severity == Severity::Error).unwrap();
    assert!(error.range.is_some(), "{}", error.text);
}
