//! The dumps of functions that llc writes to standard error between passes.

use codegen::Pass;
use mir::print::dump_function;
use mir::{Function, put};
use support::Flag;
use support::flags::{Spec, Value};

const PRINT_CHANGED: Flag<&str> = Flag::choice(
    "print-changed",
    &["", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet", "dot-cfg", "dot-cfg-quiet"],
    "Dumps a function after each pass that changes it.",
);

/// They add to standard error, and change nothing else.
pub const FLAGS: &[Spec] = &[PRINT_CHANGED.spec];

pub(crate) const UNSUPPORTED: &[(Spec, Value)] = &[
    (PRINT_CHANGED.spec, Value::Word("diff")),
    (PRINT_CHANGED.spec, Value::Word("diff-quiet")),
    (PRINT_CHANGED.spec, Value::Word("cdiff")),
    (PRINT_CHANGED.spec, Value::Word("cdiff-quiet")),
    (PRINT_CHANGED.spec, Value::Word("dot-cfg")),
    (PRINT_CHANGED.spec, Value::Word("dot-cfg-quiet")),
];

/// One function's dumps.
pub(crate) struct Dumps {
    /// The last dump, if changes are to be shown.
    last: Option<String>,
}

impl Dumps {
    pub fn new(func: &Function) -> Dumps {
        Dumps { last: func.options.given(PRINT_CHANGED).map(|_| dump_function(func, None)) }
    }

    pub fn after(&mut self, pass: &Pass, func: &Function, log: &mut String) {
        let Some(last) = &mut self.last else { return };
        let dump = dump_function(func, None);
        let heading = format!("*** IR Dump After {} ({}) on {}", pass.title, pass.name, func.name);
        if dump != *last {
            put!(log, "{heading} ***\n{dump}");
        } else if func.options.get(PRINT_CHANGED) != "quiet" {
            put!(log, "{heading} omitted because no change ***\n");
        }
        *last = dump;
    }
}
