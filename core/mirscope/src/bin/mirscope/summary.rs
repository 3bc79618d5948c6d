//! What a report holds besides its panes, as plain text.

use std::collections::BTreeSet;
use std::fmt::Write;

use mirscope::{Counts, RemarkKind, Report, Verdict};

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
    }
    text
}

/// Each line that has remarks, by its pane and number, and then those.
pub fn remarks(report: &Report) -> String {
    // In Pipeline mode After and Assembly are the same code, with the same remarks.
    let in_assembly = report.assembly.iter().flat_map(|pane| &pane.marks).flat_map(|mark| &mark.remarks);
    let in_assembly: BTreeSet<_> = in_assembly.map(|remark| (&remark.pass, &remark.text)).collect();
    let mut text = String::new();
    for (name, pane) in [("before", &report.before), ("after", &report.after), ("assembly", &report.assembly)] {
        let Some(pane) = pane else { continue };
        let is_repeated = report.setup.pipeline && name == "after";
        let lines: Vec<&str> = pane.text.lines().collect();
        for mark in &pane.marks {
            let mut remarks: Vec<_> = mark.remarks.iter().collect();
            remarks.retain(|remark| !is_repeated || !in_assembly.contains(&(&remark.pass, &remark.text)));
            if !remarks.is_empty() {
                let code = lines.get(mark.line as usize - 1).map_or("", |line| line.trim());
                let _ = writeln!(text, "{name}:{}: {code}", mark.line);
            }
            for remark in remarks {
                let kind = match remark.kind {
                    RemarkKind::Declined => " (declined)",
                    RemarkKind::Warning => " (warning)",
                    RemarkKind::Error => " (error)",
                    _ => "",
                };
                let _ = writeln!(text, "  {}{kind}: {}", remark.pass, remark.text);
            }
        }
    }
    text
}

pub fn figures(counts: Counts) -> [(&'static str, Option<u32>); 11] {
    [
        ("Instructions", Some(counts.instructions)),
        ("Code bytes", counts.code_bytes),
        ("Waits", Some(counts.waits)),
        ("VGPRs", counts.vgprs),
        ("AGPRs", counts.agprs),
        ("SGPRs", counts.sgprs),
        ("VGPR spills", counts.vgpr_spills),
        ("SGPR spills", counts.sgpr_spills),
        ("Scratch bytes", counts.scratch_bytes),
        ("LDS bytes", counts.lds_bytes),
        ("Occupancy", counts.occupancy),
    ]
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
    for ((label, now), (_, then)) in figures(counts).into_iter().zip(figures(report.baseline.unwrap_or(counts))) {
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
