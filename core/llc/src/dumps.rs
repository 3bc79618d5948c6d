//! The dumps of functions that llc writes to standard error between passes.

use codegen::liveness::{LIVE_VARIABLES, LiveIntervals, SLOT_INDEXES, SlotIndexes};
use codegen::manager::{Side, Step};
use codegen::{Context, Group, Pass};
use mir::print::{Numbering, dump_function};
use mir::{Function, put};
use similar::{Algorithm, ChangeTag, capture_diff_slices};
use support::flags::{Flags, Spec, Text};
use support::{Error, Flag, Manager, Options, Result};

const BEFORE: Flag<Text> = Flag::list("print-before", "Dumps each function before these passes.");
const AFTER: Flag<Text> = Flag::list("print-after", "Dumps each function after these passes.");
const BEFORE_ALL: Flag<bool> = Flag::switch("print-before-all", false, "Dumps each function before every pass.");
const AFTER_ALL: Flag<bool> = Flag::switch("print-after-all", false, "Dumps each function after every pass.");
pub(crate) const CHANGES: Flag<&str> = Flag::choice(
    "print-changed",
    &["", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet"],
    "Dumps a function after each pass that changes it: whole, as a diff, or as a diff in colour.",
);
pub(crate) const FUNCTIONS: Flag<Text> = Flag::list("filter-print-funcs", "Dumps only these functions.");
pub(crate) const PASSES: Flag<Text> = Flag::list("filter-passes", "With -print-changed, looks only at these passes.");

/// They add to standard error, and change nothing else.
pub const FLAGS: &[Spec] =
    &[BEFORE.spec, AFTER.spec, BEFORE_ALL.spec, AFTER_ALL.spec, CHANGES.spec, FUNCTIONS.spec, PASSES.spec];

/// With `-passes`, llc names passes by their C++ classes, and dumps the IR module too.
pub(crate) fn check(options: &Options) -> Result<()> {
    match options.flags.iter().find(|setting| FLAGS.contains(&setting.spec)) {
        Some(setting) if options.manager == Manager::New => {
            Err(Error::unsupported(format_args!("{setting} with -passes")).with_help("use -run-pass"))
        }
        _ => Ok(()),
    }
}

/// Whether a dump is asked for on this side of `pass`.
pub(crate) fn is_wanted(flags: &Flags, side: Side, pass: &Pass) -> bool {
    // llc registers these two as if they changed the code.
    let can_be_shown = pass.group != Group::Analysis || [&LIVE_VARIABLES, &SLOT_INDEXES].contains(&pass);
    can_be_shown && pass != &amdgpu_gisel::failure::RESET && is_named(flags, side, pass.name)
}

pub(crate) fn is_named(flags: &Flags, side: Side, pass: &str) -> bool {
    let (all, named) = match side {
        Side::Before => (BEFORE_ALL, BEFORE),
        Side::After => (AFTER_ALL, AFTER),
    };
    flags.get(all) || flags.words(named).any(|name| name == pass)
}

/// One function's dumps.
pub(crate) struct Dumps {
    is_shown: bool,
    /// The last dump, if changes are to be shown.
    last: Option<String>,
}

impl Dumps {
    pub fn new(func: &Function) -> Dumps {
        let is_shown = passes_filter(&func.options.flags, FUNCTIONS, &func.name);
        let follows_changes = is_shown && func.options.given(CHANGES).is_some();
        Dumps { is_shown, last: follows_changes.then(|| dump_function(func, None)) }
    }

    pub fn after(&mut self, step: &Step, func: &Function, cx: &Context, log: &mut String) {
        let Some((side, pass)) = step.shows else { return self.note_change(step.pass, func, log) };
        if self.is_shown {
            let slots = cx.get::<LiveIntervals>().map(|live| &live.slots).or(cx.get::<SlotIndexes>());
            let numbering = slots.map(|slots| slots as &dyn Numbering);
            put!(log, "# *** IR Dump {side:?} {} ({}) ***:\n{}", pass.title, pass.name, dump_function(func, numbering));
        }
    }

    fn note_change(&mut self, pass: &Pass, func: &Function, log: &mut String) {
        let Some(last) = &mut self.last else { return };
        let old = std::mem::replace(last, dump_function(func, None));
        let form = func.options.get(CHANGES);
        let heading = format!("*** IR Dump After {} ({}) on {}", pass.title, pass.name, func.name);
        let is_of_interest = passes_filter(&func.options.flags, PASSES, pass.name);
        if is_of_interest && old != *last {
            put!(log, "{heading} ***\n");
            match form {
                "" | "quiet" => log.push_str(last),
                _ => write_diff(&old, last, form.starts_with('c'), log),
            }
        } else if !form.ends_with("quiet") {
            put!(log, "{heading} {} ***\n", if is_of_interest { "omitted because no change" } else { "filtered out" });
        }
    }
}

/// An empty list lets everything through.
pub(crate) fn passes_filter(flags: &Flags, filter: Flag<Text>, name: &str) -> bool {
    flags.words(filter).next().is_none() || flags.words(filter).any(|word| word == name)
}

/// Every line, with a sign before it. White space makes no difference.
fn write_diff(old: &str, new: &str, in_colour: bool, log: &mut String) {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|line| line.split_whitespace().collect()).collect::<Vec<String>>());
    for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        for change in operation.iter_changes(&old[..], &new[..]) {
            let (sign, colour) = match change.tag() {
                ChangeTag::Equal => (' ', None),
                ChangeTag::Delete => ('-', Some(31)),
                ChangeTag::Insert => ('+', Some(32)),
            };
            match colour {
                Some(code) if in_colour => put!(log, "\x1b[{code}m{sign}{}\x1b[0m\n", change.value()),
                _ => put!(log, "{sign}{}\n", change.value()),
            }
        }
    }
}
