//! A report's remarks as plain text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use mirscope::{Remark, RemarkKind, Report};

/// Up to this many remarks are all printed.
const FEW: usize = 40;
/// Of more, each pass keeps this many.
const FOR_EACH_PASS: usize = 2;

/// A remark, with the pane, the number and the text of its line.
struct Placed<'r> {
    place: (&'static str, u32),
    code: &'r str,
    remark: &'r Remark,
}

pub fn all(report: &Report) -> String {
    print(&placed(report))
}

/// Every warning and error, and of many other remarks the first of each pass.
pub fn selected(report: &Report) -> String {
    let mut remarks = placed(report);
    let total = remarks.len();
    if total <= FEW {
        return print(&remarks);
    }
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    remarks.retain(|Placed { remark, .. }| {
        let count = counts.entry(&remark.pass).or_default();
        *count += 1;
        *count <= FOR_EACH_PASS || matches!(remark.kind, RemarkKind::Warning | RemarkKind::Error)
    });
    let counts: Vec<String> = counts.iter().map(|(pass, count)| format!("{pass} {count}")).collect();
    let shown = remarks.len();
    print(&remarks)
        + &format!("These are {shown} of {total} remarks ({}). `--show remarks` prints all.\n", counts.join(", "))
}

fn placed(report: &Report) -> Vec<Placed<'_>> {
    // In Pipeline mode After and Assembly are the same code, with the same remarks.
    let in_assembly = report.assembly.iter().flat_map(|pane| &pane.marks).flat_map(|mark| &mark.remarks);
    let in_assembly: BTreeSet<_> = in_assembly.map(|remark| (&remark.pass, &remark.text)).collect();
    let mut placed = Vec::new();
    for (name, pane) in [("before", &report.before), ("after", &report.after), ("assembly", &report.assembly)] {
        let Some(pane) = pane else { continue };
        let is_repeated = report.setup.pipeline && name == "after";
        let lines: Vec<&str> = pane.text.lines().collect();
        for mark in &pane.marks {
            let code = lines.get(mark.line as usize - 1).map_or("", |line| line.trim());
            let own = mark.remarks.iter().filter(|it| !is_repeated || !in_assembly.contains(&(&it.pass, &it.text)));
            placed.extend(own.map(|remark| Placed { place: (name, mark.line), code, remark }));
        }
    }
    placed
}

/// Each line by its pane and number, and then its remarks.
fn print(remarks: &[Placed]) -> String {
    let mut text = String::new();
    for line in remarks.chunk_by(|a, b| a.place == b.place) {
        let Placed { place: (pane, number), code, .. } = line[0];
        let _ = writeln!(text, "{pane}:{number}: {code}");
        for Placed { remark, .. } in line {
            let kind = match remark.kind {
                RemarkKind::Declined => " (declined)",
                RemarkKind::Warning => " (warning)",
                RemarkKind::Error => " (error)",
                _ => "",
            };
            let _ = writeln!(text, "  {}{kind}: {}", remark.pass, remark.text);
        }
    }
    text
}
