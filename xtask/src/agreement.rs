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

\"Wrong\" means that mirscope printed something else. \"Refused\" means that it stopped with an error.

To find the pass that is at fault for an input, run `cargo xtask first-difference` with llc's arguments.
";

const FAMILIES: &str = "\
With the CPU and flags of each test's own RUN line. A row that ends in `-tests` is the MIR tests as they are written. The
others are the IR tests, from `finalize-isel` to assembly; `files` counts whole files.";
const FIRST_CPUS: &str = "On gfx942, gfx1010 and gfx1200.";

struct Row<'a> {
    group: &'a str,
    compared: u32,
    /// mirscope printed something else.
    wrong: u32,
    /// It stopped with an error, or crashed.
    refused: u32,
}

/// Reads a line of the gauge's table: group, units, percentage, wrong, refused, crashed.
fn row(line: &str) -> Option<Row<'_>> {
    let [group, units, _, wrong, refused, crashed] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let count = |text: &str| text.parse::<u32>().ok();
    let (wrong, refused) = (count(wrong)?, count(refused)? + count(crashed)?);
    Some(Row { group, compared: count(units).filter(|&units| units >= (wrong + refused).max(1))?, wrong, refused })
}

pub fn measure(root: &Path, mirscope: &Path) -> Result {
    let mut gauge = Command::new(root.join("../shared/gauge"));
    let output = gauge.args(["pass/*", "pipeline/*", "cpu/*", "--bin"]).arg(mirscope).stderr(Stdio::inherit()).output();
    write(root, &String::from_utf8_lossy(&output.map_err(|error| format!("cannot run the gauge: {error}"))?.stdout))
}

pub fn write(root: &Path, printed: &str) -> Result {
    let [mut families, mut whole, mut passes, mut table] = [const { String::new() }; 4];
    for Row { group, compared, wrong, refused } in printed.lines().filter_map(row) {
        let tenths = 1000 * (compared - wrong - refused) / compared;
        let line =
            |name| format!("| `{name}` | {compared} | {wrong} | {refused} | {}.{} % |\n", tenths / 10, tenths % 10);
        if let Some(name) = group.strip_prefix("pass/").filter(|&name| name != "chains") {
            passes += &line(name);
            table += &format!("{name}\t{}\t{compared}\n", wrong + refused);
        } else if let Some(name) = group.strip_prefix("cpu/") {
            families += &line(name);
        } else if group.starts_with("pass/") || group.starts_with("pipeline/") {
            whole += &line(group);
        }
    }
    if table.is_empty() || families.is_empty() {
        return Err("the gauge must measure both pass/* and cpu/*".into());
    }
    let section = |title, about, what, rows| {
        let heading = format!("| {what} | Functions | Wrong | Refused | Same |\n| --- | ---: | ---: | ---: | ---: |\n");
        format!("\n## {title}\n\n{about}\n\n{heading}{rows}")
    };
    let manual = [
        INTRODUCTION.to_owned(),
        section("Each family", FAMILIES, "Family", families),
        section("Several passes in a row", FIRST_CPUS, "Gauge group", whole),
        section("Each pass", FIRST_CPUS, "Pass", passes),
    ]
    .concat();
    [(MANUAL, manual), (TABLE, table)]
        .into_iter()
        .try_for_each(|(file, text)| fs::write(root.join(file), text).map_err(|error| format!("{file}: {error}")))
}
