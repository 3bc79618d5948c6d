//! What a newer LLVM writes and llc 22 cannot read: more keys in `machineFunctionInfo`, and waits by name.

use std::collections::BTreeSet;

use amdgpu::prelude::GcnFunction;
use amdgpu_facts::{Cpu, Feature};
use api::{Fix, Message};
use mir::{Gather, Span};

use super::experiment::Experiment;
use super::rewrite::{self, Piece, Rewrite, Rule};
use super::search::lines_with;

/// The rewrite that leaves out the key at `span`, if lines alone can do that and touch nothing else.
pub(super) fn without_info_key(text: &str, span: Span) -> Option<(Rewrite, String)> {
    let key = text.get(span.range()).filter(|key| key.bytes().all(|byte| byte.is_ascii_alphanumeric()))?;
    let start = format!("{key}:");
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines =
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')).peekable();
    let (mut is_in_info, mut has_own_line, mut shares_line) = (false, false, false);
    while let Some(line) = lines.next() {
        if indent(line) == 0 {
            is_in_info = line.starts_with("machineFunctionInfo:");
        }
        let Some((before, value)) = line.split_once(&start) else { continue };
        let goes_on = lines.peek().is_some_and(|next| indent(next) > indent(line));
        let is_own_line = before.trim().is_empty() && !goes_on && !value.trim_end().ends_with(',');
        let is_own_line = is_own_line && value.matches('{').count() == value.matches('}').count();
        let is_plain_entry = value.contains([',', '}']) && !value.trim_start().starts_with(['{', '[']);
        if !is_in_info || !(is_own_line || is_plain_entry) {
            return None;
        }
        has_own_line |= is_own_line;
        shares_line |= !is_own_line;
    }
    let mut rules = Vec::new();
    if shares_line {
        let pattern = format!(r"([{{, ]){key}:[^,}}]*(,|(\}}))");
        rules.push(Rule::substitute(&start, &pattern, vec![Piece::Group(1), Piece::Group(3)]));
    }
    if has_own_line {
        rules.push(Rule::delete(&start));
    }
    let note = format!("Left out {key}, a key of machineFunctionInfo that llc 22 does not have.");
    Some((Rewrite::everywhere(rules), note))
}

/// A counter in the immediate of a wait: its name, and its bits.
type Field = (&'static str, u32);

/// The counters of the wait that `opcode` names. All their bits set is a wait for nothing.
fn fields(opcode: &str, cpu: Cpu) -> Option<Vec<Field>> {
    let has = |feature| cpu.features().has(feature);
    Some(match opcode.trim_end_matches("_soft") {
        "S_WAITCNT" if has(Feature::Gfx11Insts) => vec![("Vmcnt", 0xfc00), ("Expcnt", 0x7), ("Lgkmcnt", 0x3f0)],
        "S_WAITCNT" if has(Feature::Gfx10Insts) => vec![("Vmcnt", 0xc00f), ("Expcnt", 0x70), ("Lgkmcnt", 0x3f00)],
        "S_WAITCNT" if has(Feature::Gfx9Insts) => vec![("Vmcnt", 0xc00f), ("Expcnt", 0x70), ("Lgkmcnt", 0xf00)],
        "S_WAITCNT" => vec![("Vmcnt", 0xf), ("Expcnt", 0x70), ("Lgkmcnt", 0xf00)],
        "S_WAIT_LOADCNT_DSCNT" => vec![("Loadcnt", 0x3f00), ("Dscnt", 0x3f)],
        "S_WAIT_STORECNT_DSCNT" => vec![("Storecnt", 0x3f00), ("Dscnt", 0x3f)],
        "S_WAITCNT_DEPCTR" => vec![
            ("VaVdst", 0xf000),
            ("VaSdst", 0xe00),
            ("VaSsrc", 0x100),
            ("HoldCnt", if has(Feature::Gfx10BEncoding) { 0x80 } else { 0 }),
            ("VmVsrc", 0x1c),
            ("VaVcc", 0x2),
            ("SaSdst", 0x1),
        ],
        _ => return None,
    })
}

/// `count` spread over the bits of `field`, from the lowest up, if it fits.
fn deposit(count: u32, field: u32) -> Option<u32> {
    let places = (0..u32::BITS).filter(|place| field & (1 << place) != 0);
    let bits = places.zip(0..).map(|(place, digit)| ((count >> digit) & 1) << place).sum();
    (count >> field.count_ones() == 0).then_some(bits)
}

/// The number for a name such as `Vmcnt_0_Lgkmcnt_1`.
fn wait_number(opcode: &str, name: &str, cpu: Cpu) -> Option<u32> {
    let fields = fields(opcode, cpu)?;
    let mut number = fields.iter().map(|field| field.1).sum();
    if name == "AllOff" {
        return Some(number);
    }
    let mut words = name.split('_');
    while let Some(counter) = words.next() {
        let (_, field) = fields.iter().find(|field| field.0 == counter)?;
        number = (number & !field) | deposit(words.next()?.parse().ok()?, *field)?;
    }
    Some(number)
}

/// The opcode, the name and the number of the named wait on `line`.
fn named_wait(line: &str, cpu: Cpu) -> Option<(&str, &str, u32)> {
    let (opcode, rest) = line[line.find("S_WAIT")?..].split_once(" .")?;
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    Some((opcode, name, wait_number(opcode, name, cpu)?))
}

/// The CPU of all functions, which decides a wait's number. `None` if they differ.
fn only_cpu(text: &str, default: Option<&str>) -> Option<Cpu> {
    let named: BTreeSet<&str> =
        text.split("\"target-cpu\"=\"").skip(1).filter_map(|rest| rest.split('"').next()).gather();
    if named.len() > 1 { None } else { Cpu::named(named.first().copied().or(default)?) }
}

/// The rewrite that writes each named wait as its number, in checks too.
pub(super) fn with_numbered_waits(text: &str, cpu: Option<&str>) -> Option<(Rewrite, String)> {
    let cpu = only_cpu(text, cpu)?;
    let waits: BTreeSet<_> = text.lines().filter_map(|line| named_wait(line, cpu)).gather();
    let (opcode, name, number) = waits.first()?;
    let note = format!(
        "Wrote the waits that a newer llc names as numbers for {}, such as {opcode} {number} for .{name}.",
        cpu.name()
    );
    let rule = |(opcode, name, number): &(&str, &str, u32)| {
        let pattern = format!(r"{opcode} \.{name}([^A-Za-z0-9_]|$)");
        Rule::substitute(name, &pattern, vec![Piece::Text(format!("{opcode} {number}")), Piece::Group(1)])
    };
    Some((Rewrite::everywhere(waits.iter().map(rule)), note))
}

/// Says when a check names a wait, which llc 22's output can never match.
pub(super) fn named_wait_in_check(experiment: &Experiment) -> Option<Message> {
    let (paste, cpu) = (experiment.job.paste, experiment.focus()?.st().cpu());
    let mut comments = lines_with(&paste.text, "S_WAIT").filter(|(_, line)| line.trim_start().starts_with(['#', ';']));
    let ((opcode, name, number), start) = comments.find_map(|(start, line)| Some((named_wait(line, cpu)?, start)))?;
    let line = paste.text[..start].lines().count() as u32 + 1;
    let text = format!("This check spells a wait as a newer llc does. For .{name}, llc 22 prints {opcode} {number}.");
    let mut note = Message::note(text).at(paste.line_range(line));
    if let Some((rewrite, _)) = with_numbered_waits(&paste.text, Some(cpu.name())).filter(|_| paste.is_verbatim()) {
        note = note.with_fix(Fix::input("Write the numbers", rewrite::apply(&paste.text, &rewrite.edits(&paste.text))));
    }
    Some(note)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers are from `llvm-mc -show-encoding`.
    #[test]
    fn a_wait_has_the_number_of_its_generation() {
        let cases = [
            ("gfx600", "S_WAITCNT", "Vmcnt_1", 0x0f71),
            ("gfx803", "S_WAITCNT_soft", "Lgkmcnt_0", 0x007f),
            ("gfx942", "S_WAITCNT", "Vmcnt_17_Expcnt_2", 0x4f21),
            ("gfx1010", "S_WAITCNT", "Vmcnt_0", 0x3f70),
            ("gfx1100", "S_WAITCNT", "Vmcnt_1_Lgkmcnt_2", 0x0427),
            ("gfx1010", "S_WAITCNT_DEPCTR", "VmVsrc_0", 0xff03),
            ("gfx1200", "S_WAITCNT_DEPCTR", "VaVdst_1_SaSdst_0", 0x1f9e),
        ];
        for (cpu, opcode, name, number) in cases {
            assert_eq!(wait_number(opcode, name, Cpu::named(cpu).unwrap()), Some(number), "{cpu} {name}");
        }
        for name in ["Vmcnt_16", "Vmcnt", "Loadcnt_0", ""] {
            assert_eq!(wait_number("S_WAITCNT", name, Cpu::named("gfx803").unwrap()), None, "{name}");
        }
    }
}
