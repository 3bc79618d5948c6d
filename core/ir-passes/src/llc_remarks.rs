//! The remarks that llc itself prints for `-pass-remarks`.

use regex_lite::Regex;
use support::flags::{Flags, Text};
use support::suggest;

use crate::prelude::*;

pub const APPLIED: Flag<Text> = Flag::text(
    "pass-remarks",
    "With atomic-expand or si-lower, prints what became of atomic operations. Otherwise accepted where no pass that runs \
     could print such a remark.",
);

/// Whether the pattern that `flag` gives matches the name of a pass.
pub fn selects(flags: &Flags, flag: Flag<Text>, name: &str) -> Result<bool> {
    let pattern = flags.text(flag).unwrap_or_default();
    if pattern.is_empty() {
        return Ok(false);
    }
    // llc's patterns are POSIX's, in which a backslash and `(?` mean other things.
    match Regex::new(pattern) {
        Ok(regex) if !pattern.contains('\\') && !pattern.contains("(?") => Ok(regex.is_match(name)),
        _ => Err(Error::unsupported(format_args!("the pattern '{}' of -{}", suggest::clip(pattern), flag.name()))),
    }
}

/// Prints a remark on `inst`, if those of `author` are asked for.
pub fn applied(ir: &Module, cx: &Context, author: &str, inst: ValueId, text: impl FnOnce() -> String) -> Result<()> {
    if selects(&cx.options.flags, APPLIED, author)? {
        let (file, line, column) = match ir[inst].loc().and_then(|loc| ir.location(loc)) {
            Some(at) => (ir.di_file(at.scope).map_or("", |file| file.name), at.line, at.column),
            None => ("<unknown>", 0, 0),
        };
        cx.warn(format_args!("remark: {file}:{line}:{column}: {}", text()));
    }
    Ok(())
}
