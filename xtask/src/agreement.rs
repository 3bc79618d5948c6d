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
const IR: &str = "\
From LLVM IR, up to instruction selection. A function counts if the pass changes it, and so does the rest of the module.
`all` is every pass in a row. `print` counts whole modules, read and printed again, and `reject` inputs that llc refuses.";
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
    gauge.args(["pass/*", "pipeline/*", "cpu/*", "ir/*", "--bin"]);
    let output = gauge.arg(mirscope).stderr(Stdio::inherit()).output();
    write(root, &String::from_utf8_lossy(&output.map_err(|error| format!("cannot run the gauge: {error}"))?.stdout))
}

/// Writes each section that `printed` has rows for, and keeps the others as they are.
pub fn write(root: &Path, printed: &str) -> Result {
    let [mut families, mut whole, mut passes, mut ir, mut table] = [const { String::new() }; 5];
    for Row { group, compared, wrong, refused } in printed.lines().filter_map(row) {
        let tenths = 1000 * (compared - wrong - refused) / compared;
        let line =
            |name| format!("| `{name}` | {compared} | {wrong} | {refused} | {}.{} % |\n", tenths / 10, tenths % 10);
        if let Some(name) = group.strip_prefix("pass/").filter(|&name| name != "chains") {
            passes += &line(name);
            table += &format!("{name}\t{}\t{compared}\n", wrong + refused);
        } else if let Some(name) = group.strip_prefix("cpu/") {
            families += &line(name);
        } else if let Some(name) = group.strip_prefix("ir/") {
            ir += &line(name);
        } else if group.starts_with("pass/") || group.starts_with("pipeline/") {
            whole += &line(group);
        }
    }
    if [&families, &whole, &passes, &ir].iter().all(|rows| rows.is_empty()) {
        return Err("the gauge must measure pass/*, pipeline/*, cpu/* or ir/*".into());
    }
    let old = fs::read_to_string(root.join(MANUAL)).unwrap_or_default();
    let mut manual = INTRODUCTION.to_owned();
    for (title, about, what, rows) in [
        ("Each family", FAMILIES, "Family", families),
        ("Several passes in a row", FIRST_CPUS, "Gauge group", whole),
        ("Each pass", FIRST_CPUS, "Pass", passes),
        ("Each IR pass", IR, "Pass", ir),
    ] {
        let rows = if rows.is_empty() { rows_under(title, &old)? } else { rows };
        let heading = format!("| {what} | Functions | Wrong | Refused | Same |\n| --- | ---: | ---: | ---: | ---: |\n");
        manual += &format!("\n## {title}\n\n{about}\n\n{heading}{rows}");
    }
    let save = |file, text| fs::write(root.join(file), text).map_err(|error| format!("{file}: {error}"));
    if !table.is_empty() {
        save(TABLE, table)?;
    }
    save(MANUAL, manual)
}

fn rows_under(title: &str, manual: &str) -> std::result::Result<String, String> {
    let section = manual.split("\n## ").find(|section| section.lines().next() == Some(title));
    let section = section.ok_or_else(|| format!("neither the gauge nor {MANUAL} has rows for \"{title}\""))?;
    Ok(section.split_inclusive('\n').filter(|line| line.starts_with("| `")).collect())
}
