//! Writes the gauge's measurements into the manual, and into the table that the page reads.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::tools::Result;

const MANUAL: &str = "docs/agreement.md";
const TABLE: &str = "core/mirscope/src/playground/agreement.tsv";

const INTRODUCTION: &str = "\
# Agreement with llc

<!-- Written by `cargo xtask agreement`. -->

How often mirscope prints exactly what llc 22.1.8 prints, on LLVM's own AMDGPU tests and on code compiled from them.
For a pass, a function counts only if llc's pass changes it or mirscope's result differs. The same cases guided the
work, so expect a little less on other input. A pass that is not listed has no cases of its own.

To find the pass that is at fault for an input, run `cargo xtask first-difference` with llc's arguments.
";

struct Row<'a> {
    group: &'a str,
    compared: u32,
    missed: u32,
}

/// Reads a line of the gauge's table: group, units, percentage, wrong, refused, crashed.
fn row(line: &str) -> Option<Row<'_>> {
    let [group, units, _, misses @ ..] = <[&str; 6]>::try_from(line.split_whitespace().collect::<Vec<_>>()).ok()?;
    let missed = misses.iter().map(|count| count.parse::<u32>().ok()).sum::<Option<u32>>()?;
    Some(Row { group, compared: units.parse().ok().filter(|&units| units >= missed.max(1))?, missed })
}

pub fn measure(root: &Path, mirscope: &Path) -> Result {
    let mut gauge = Command::new(root.join("../shared/gauge"));
    let output = gauge.args(["pass/*", "pipeline/*", "--bin"]).arg(mirscope).stderr(Stdio::inherit()).output();
    write(root, &String::from_utf8_lossy(&output.map_err(|error| format!("cannot run the gauge: {error}"))?.stdout))
}

pub fn write(root: &Path, printed: &str) -> Result {
    let (mut whole, mut passes, mut table) = (String::new(), String::new(), String::new());
    for Row { group, compared, missed } in printed.lines().filter_map(row) {
        let tenths = 1000 * (compared - missed) / compared;
        let line = |name| format!("| `{name}` | {compared} | {missed} | {}.{} % |\n", tenths / 10, tenths % 10);
        match group.strip_prefix("pass/").filter(|&name| name != "chains") {
            Some(name) => {
                passes += &line(name);
                table += &format!("{name}\t{missed}\t{compared}\n");
            }
            None => whole += &line(group),
        }
    }
    if table.is_empty() {
        return Err("the gauge measured no pass".into());
    }
    let heading = |what| format!("| {what} | Functions | Different | Same |\n| --- | ---: | ---: | ---: |\n");
    let (first, second) = (heading("Gauge group"), heading("Pass"));
    let manual =
        format!("{INTRODUCTION}\n## Several passes in a row\n\n{first}{whole}\n## Each pass\n\n{second}{passes}");
    [(MANUAL, manual), (TABLE, table)]
        .into_iter()
        .try_for_each(|(file, text)| fs::write(root.join(file), text).map_err(|error| format!("{file}: {error}")))
}
