//! The allocation checker reports what llc lets pass, so its test cannot be among those that llc also runs.

use mirscope::lit::{Verdict, run_test};

#[test]
fn a_value_that_the_allocator_loses_is_reported() {
    let report = run_test(include_str!("unlike_llc/lost-half.mir"), "lost-half.mir");
    assert!(report.verdict == Verdict::Pass, "{}", report.lines[0].log);
}
