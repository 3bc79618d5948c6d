//! The allocation checker reports what llc lets pass, so its test cannot be among those that llc also runs.

use filecheck::lit::{Verdict, run_test};
use mirscope::lit::{LlcResult, llc};

#[test]
fn a_value_that_the_allocator_loses_is_reported() {
    // These checks are about mirscope's own words.
    let mut mirscope = |call: mirscope::lit::LlcCall<'_>| LlcResult { own_words: false, ..llc(call) };
    let report = run_test(include_str!("unlike_llc/lost-half.mir"), "lost-half.mir", &mut mirscope);
    assert!(report.verdict == Verdict::Pass, "{:?}\n{}", report.lines[0].reason, report.lines[0].log);
}
