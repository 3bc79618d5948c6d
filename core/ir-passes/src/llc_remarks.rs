//! The remarks that llc itself prints for `-pass-remarks`.

use regex_lite::Regex;
use support::flags::{Flags, Text};
use support::suggest;

use crate::prelude::*;

pub const APPLIED: Flag<Text> = Flag::text(
    "pass-remarks",
    "With atomic-expand or si-lower, prints what became of atomic operations, and with \
     amdgpu-remove-incompatible-functions, what it removes. Otherwise accepted where no pass that runs could print such \
     a remark.",
);

pub const MISSED: Flag<Text> = Flag::text(
    "pass-remarks-missed",
    "With gisel-.* or amdgpu-regbanklegalize, prints what GlobalISel fails on. Otherwise accepted where no pass that runs \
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

/// Prints a remark on an instruction or a function, if those of `author` are asked for.
pub fn applied(ir: &Module, cx: &Context, author: &str, subject: ValueId, text: impl FnOnce() -> String) -> Result<()> {
    if selects(&cx.options.flags, APPLIED, author)? {
        let (file, line, column) = place_of(ir, subject).unwrap_or(("<unknown>", 0, 0));
        cx.warn(format_args!("remark: {file}:{line}:{column}: {}", text()));
    }
    Ok(())
}

fn place_of(ir: &Module, subject: ValueId) -> Option<(&str, u64, u16)> {
    let file = |scope| ir.di_file(scope).map_or("", |file| file.name);
    if let Some(function) = ir.as_global(subject) {
        let scope = ir.subprogram_of(function)?;
        return Some((file(scope), ir.di(scope)?.uint("scopeLine"), 0));
    }
    let at = ir.location(ir[subject].loc()?)?;
    Some((file(at.scope), at.line.into(), at.column))
}
