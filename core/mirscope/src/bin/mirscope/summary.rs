//! What a report holds besides its panes, as plain text.

use std::fmt::Write;

use mirscope::{Parting, PressureChart, Report, Verdict};

/// Each text that is not empty, under its heading.
pub fn sections<'a>(parts: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let filled = parts.into_iter().filter(|(_, text)| !text.is_empty());
    filled.map(|(heading, text)| format!("==> {heading} <==\n{text}")).collect::<Vec<_>>().join("\n")
}

pub fn verdicts(report: &Report, file: &str) -> String {
    let mut text = String::new();
    for line in &report.run_lines {
        let word = match (line.verdict, line.inverted) {
            (None, _) => continue,
            (Some(Verdict::Pass), false) => "PASS",
            (Some(Verdict::Pass), true) => "XFAIL",
            (Some(Verdict::Fail), false) => "FAIL",
            (Some(Verdict::Fail), true) => "XPASS",
            _ => "UNSUPPORTED",
        };
        let place =
            |range: Option<mirscope::Range>| range.map(|it| format!("{file}:{}: ", it.line)).unwrap_or_default();
        let _ = writeln!(text, "{word}: {}{}", place(line.range), line.summary);
        if let (Some(reason), []) = (&line.reason, &line.failures[..]) {
            let _ = writeln!(text, "  {reason}");
        }
        for failure in &line.failures {
            let _ = writeln!(text, "  {}{}\n    check:   {}", place(failure.range), failure.message, failure.check);
            if let Some(nearest) = &failure.nearest {
                let _ = writeln!(text, "    nearest: {}", nearest.text);
            }
        }
        if !line.partings.is_empty() {
            text += &partings(&line.partings, file);
        }
    }
    text
}

/// As a diff from LLVM 22's output to what the checks want.
fn partings(partings: &[Parting], file: &str) -> String {
    let mut text = format!("  The checks (+) and LLVM 22 (-) part in {} place", partings.len());
    text += if partings.len() == 1 { ":\n" } else { "s:\n" };
    for parting in partings {
        let check = parting.checks.first().and_then(|check| check.range).map(|range| format!("{file}:{}", range.line));
        let output = parting.lines.first().map(|line| format!("output:{}", line.number));
        let _ = writeln!(text, "  @@ {} @@", output.into_iter().chain(check).collect::<Vec<_>>().join(" "));
        text.extend(parting.lines.iter().map(|line| format!("  - {}\n", line.text)));
        text.extend(parting.checks.iter().map(|check| format!("  + {}\n", check.text)));
    }
    text
}

/// The peak of each kind of register, and what is live there.
pub fn pressure(chart: &PressureChart) -> String {
    let mut text = String::new();
    for (kind, curve) in [("VGPRs", &chart.vgprs), ("SGPRs", &chart.sgprs)] {
        let (figure, line) = (curve.figures[curve.peak as usize], chart.lines[curve.peak as usize]);
        let next_wave = curve.next_wave.map(|count| format!(", and {count} for another wave")).unwrap_or_default();
        let (function, budget) = (&chart.function, curve.budget);
        let _ =
            writeln!(text, "{function} peaks at {figure} {kind} on after:{line}. The budget is {budget}{next_wave}.");
        for value in &curve.live {
            let origin = value.definition.as_ref().map(|(line, opcode)| format!("after:{line}: {opcode}"));
            let _ =
                writeln!(text, "  {:>4}  {:<20} {}", value.size, value.name, origin.as_deref().unwrap_or("live in"));
        }
    }
    text
}

/// How a figure has changed, in brackets, or nothing.
pub fn change(from: Option<u32>, to: Option<u32>) -> String {
    match from.zip(to) {
        Some((from, to)) if from != to => format!(" ({:+})", i64::from(to) - i64::from(from)),
        _ => String::new(),
    }
}

pub fn counts(report: &Report) -> String {
    let Some(counts) = report.counts else { return String::new() };
    let level = report.setup.level.map(|level| format!(" at -O{level}")).unwrap_or_default();
    let subject = if counts.of_kernels { "The kernels on" } else { "On" };
    let mut text = format!("{subject} {}{level}:\n", report.setup.cpu);
    let mut differs = false;
    for ((label, now), (_, then)) in counts.figures().into_iter().zip(report.baseline.unwrap_or(counts).figures()) {
        let Some(figure) = now else { continue };
        let change = change(then, now);
        differs |= !change.is_empty();
        let _ = writeln!(text, "  {label:<14}{figure:>7}{change}");
    }
    if differs {
        let base = if report.setup.pipeline { "the whole pipeline" } else { "the same input with no passes" };
        let _ = writeln!(text, "Differences are from {base}.");
    }
    text.extend(report.occupancy.iter().map(|occupancy| format!("{}\n", occupancy.sentence)));
    text
}
