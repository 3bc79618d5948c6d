//! Compile LLVM IR or Machine IR for AMDGPU, and print what llc 22 prints.
//!
//! [`run`] is the playground: it takes a paste and the page's controls, and gives all that the page shows.
//!
//! ```
//! let mut request = mirscope::Request::new(
//!     "%0:sreg_32 = S_MOV_B32 7
//!      %1:sreg_32 = S_MUL_I32 %0, 3
//!      %2:sreg_32 = S_MUL_I32 3, %0
//!      S_ENDPGM 0, implicit %1, implicit %2",
//! );
//! request.options.cpu = Some("gfx1200".into());
//! request.options.passes = Some(vec!["machine-cse".into()]);
//!
//! let report = mirscope::run(&request);
//! assert!(report.after.unwrap().text.contains("S_ENDPGM 0, implicit %1, implicit %1"));
//! assert!(report.after_command.unwrap().line.contains("-mcpu=gfx1200 -run-pass=machine-cse"));
//! ```
//!
//! [`llc`] is llc's command line, with no repairs, and [`lit`] runs tests and writes their checks.
//! A [`Reducer`] shrinks an input, and [`log_timeline`] follows a pasted log from pass to pass.

mod assist;
mod ir_text;
mod lines;
pub mod lit;
pub mod llc;
mod paste;
mod playground;
mod reduce;
mod shell;

pub use api::*;
pub use assist::{complete, explain};
pub use playground::{
    Session, agreement, catalog, continue_as_mir, difference, export_test, hunks, log_timeline, needs_selector,
    open_dump, run, run_with_progress, setup, update_checks,
};
pub use reduce::Reducer;
