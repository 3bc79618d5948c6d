//! llc's command line, for MIR input.
//!
//! ```
//! let mir = "name: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n";
//! let output = mirscope::llc::run(&["-mtriple=amdgcn", "-mcpu=gfx942", "-run-pass=none"], mir, "f.mir");
//! assert_eq!(output.status, 0);
//! assert!(output.stdout.contains("S_ENDPGM 0"));
//! ```

pub use ::llc::{Command, Output, run};
