//! Inputs written for public LLVM bug reports, each named after its report. Their RUN lines hold what llc 22 prints.

use std::fs;

use mirscope::{Request, Severity};

/// The reports whose fault llc 22 has, and mirscope therefore warns of.
const WRONG_IN_LLC: [&str; 22] = [
    "178316", "182162", "187335", "189655", "193498", "197267", "203180", "203256", "208912", "212440", "215745",
    "216835", "217438", "217719", "218393", "218512", "219886", "220357", "222040", "222216", "223789", "224517",
];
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

/// Each edit makes the input of a report one that llc compiles correctly.
#[test]
fn the_correct_neighbour_of_a_fault_is_not_warned_of() {
    let edits = [
        ("182162", "S_NOP 0, implicit %2", "S_NOP 0"),
        ("187335", "0, 0, 0, 1, 0, 0, implicit", "0, 0, 0, 0, 0, 0, implicit"),
        ("189655", "S_MOV_B32 -1", "S_MOV_B32 0"),
        ("193498", "S_CSELECT_B32 %stack.1", "S_CSELECT_B32 %stack.0"),
        ("197267", "$vgpr0 = V_MOV", "$vgpr4 = V_MOV"),
        ("203180", "S_AND_B64 %0, %0", "S_AND_B64 $exec, %0"),
        ("203256", "S_ADD_I32 %count", "S_ADD_I32 %zero"),
        ("217438", "0, 1101004800", "0, 1065353216"),
        ("216835", "V_SUB_U32_e32 %1, %3", "V_SUB_U32_e32 %3, %1"),
        ("218393", ", 257, ", ", 228, "),
        ("218512", "6, 0, 5, 6, implicit", "6, 0, 4, 6, implicit"),
        ("219886", "+xnack", "-xnack"),
        ("220357", "    $sgpr6 = S_LSHR", "    S_WAIT_DSCNT 0\n    $sgpr6 = S_LSHR"),
        ("222040", "S_NOP 2", "S_NOP 3"),
        ("224517", "0, %1, 2, %1", "0, %1, 0, %1"),
    ];
    for (number, old, new) in edits {
        let mut paths = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path());
        let path = paths.find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(number)).unwrap();
        let report = mirscope::run(&Request::new(fs::read_to_string(path).unwrap().replace(old, new).as_str()));
        assert!(report.after.is_some(), "{number}: {:?}", report.messages);
        assert!(report.messages.iter().all(|message| message.url.is_none()), "{number}: {:?}", report.messages);
    }
}

#[test]
fn an_instruction_that_crashes_the_verifier_of_llc_gets_a_located_error() {
    let report = mirscope::run(&Request::new(include_str!("unlike_llc/211581-verifier-no-operands.mir")));
    let error = report.messages.iter().find(|message| message.severity == Severity::Error).unwrap();
    assert!(error.range.is_some(), "{}", error.text);
}

#[test]
fn a_copy_from_the_high_half_of_an_sgpr_gets_an_error_that_says_so() {
    let mut request = Request::new("$sgpr0 = COPY $sgpr1_hi16\nS_ENDPGM 0, implicit $sgpr0");
    request.options.cpu = Some("gfx1100".into());
    request.options.passes = Some(vec!["postrapseudos".into()]);
    let report = mirscope::run(&request);
    let error = report.messages.iter().find(|message| message.severity == Severity::Error).unwrap();
    assert!(error.text.contains("high half of an SGPR") && error.range.is_some(), "{}", error.text);
}

#[test]
fn a_cooperative_atomic_before_gfx12_gets_an_error_that_says_so() {
    let mut request = Request::new(
        "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: (\"amdgpu-cooperative\" load monotonic (s32), addrspace 1)",
    );
    request.options.cpu = Some("gfx1100".into());
    request.options.passes = Some(vec!["si-memory-legalizer".into()]);
    let report = mirscope::run(&request);
    let error = report.messages.iter().find(|message| message.severity == Severity::Error).unwrap();
    assert!(error.text.contains("cooperative atomic") && error.range.is_some(), "{}", error.text);
}
