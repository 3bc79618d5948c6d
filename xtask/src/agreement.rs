//! Writes the gauge's measurements into the manual, and into the table that the page reads.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::tools::Result;

const MANUAL: &str = "docs/agreement.md";
const TABLE: &str = "core/mirscope/src/playground/agreement.tsv";
const SELECTOR: &str = "amdgpu-isel";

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
const SELECTION: &str = "\
The MIR after `amdgpu-isel` alone, from the IR that llc's own passes leave, by the subject of the test.";
const WHOLE: &str = "\
From LLVM IR to assembly, with the CPU and flags of each test's own RUN line. `files` counts whole files. The page shows the sum
of the other rows for `amdgpu-isel`.";
const GENERIC: &str = "\
[Each pass](globalisel.md) alone, and as `llc` all the way from LLVM IR to assembly, which the page shows for `irtranslator`.
`regbanklegalize` is both of the `amdgpu-regbank` passes, and `llc-new-banks` the way with them.";
const SEVERAL: &str = "\
On gfx942, gfx1010 and gfx1200. `pass/chains` is the RUN lines that name several passes, `pipeline/fragments` the MIR tests from
a pass in the middle to assembly, and the others selected code through the whole of a level.";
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
    gauge.args(["pass/*", "pipeline/*", "cpu/*", "ir/*", "isel/*", "llc/*", "gisel/*", "--bin"]);
    let output = gauge.arg(mirscope).stderr(Stdio::inherit()).output();
    write(root, &String::from_utf8_lossy(&output.map_err(|error| format!("cannot run the gauge: {error}"))?.stdout))
}

/// Writes each section that `printed` has rows for, and keeps the others as they are.
pub fn write(root: &Path, printed: &str) -> Result {
    let [mut families, mut whole, mut passes, mut ir, mut selection, mut from_ir, mut generic] =
        [const { String::new() }; 7];
    let mut table = BTreeMap::new();
    for Row { group, compared, wrong, refused } in printed.lines().filter_map(row) {
        let tenths = 1000 * (compared - wrong - refused) / compared;
        let line =
            |name| format!("| `{name}` | {compared} | {wrong} | {refused} | {}.{} % |\n", tenths / 10, tenths % 10);
        if let Some(name) = group.strip_prefix("pass/").filter(|&name| name != "chains") {
            passes += &line(name);
            table.insert(name, (wrong + refused, compared));
        } else if let Some(name) = group.strip_prefix("cpu/") {
            families += &line(name);
        } else if let Some(name) = group.strip_prefix("ir/") {
            ir += &line(name);
        } else if let Some(name) = group.strip_prefix("isel/") {
            selection += &line(name);
        } else if let Some(name) = group.strip_prefix("gisel/") {
            generic += &line(name);
            if name == "llc" {
                table.insert("irtranslator", (wrong + refused, compared));
            }
        } else if let Some(name) = group.strip_prefix("llc/") {
            from_ir += &line(name);
            if name != "files" {
                let (missed, all) = table.entry(SELECTOR).or_insert((0, 0));
                *missed += wrong + refused;
                *all += compared;
            }
        } else if group.starts_with("pass/") || group.starts_with("pipeline/") {
            whole += &line(group);
        }
    }
    if [&families, &whole, &passes, &ir, &selection, &from_ir, &generic].iter().all(|rows| rows.is_empty()) {
        return Err("the gauge must measure pass/*, pipeline/*, cpu/*, ir/*, isel/*, llc/* or gisel/*".into());
    }
    let old = fs::read_to_string(root.join(MANUAL)).unwrap_or_default();
    let mut manual = INTRODUCTION.to_owned();
    for (title, about, what, rows) in [
        ("From IR to assembly", WHOLE, "Family", from_ir),
        ("From MIR to assembly", FAMILIES, "Family", families),
        ("Several passes in a row", SEVERAL, "Cases", whole),
        ("Each pass", FIRST_CPUS, "Pass", passes),
        ("Each IR pass", IR, "Pass", ir),
        ("Instruction selection", SELECTION, "Subject", selection),
        ("GlobalISel", GENERIC, "Pass", generic),
    ] {
        let rows = if rows.is_empty() { rows_under(title, &old)? } else { rows };
        let heading = format!("| {what} | Functions | Wrong | Refused | Same |\n| --- | ---: | ---: | ---: | ---: |\n");
        manual += &format!("\n## {title}\n\n{about}\n\n{heading}{rows}");
    }
    let save = |file, text| fs::write(root.join(file), text).map_err(|error| format!("{file}: {error}"));
    save(TABLE, updated(&fs::read_to_string(root.join(TABLE)).unwrap_or_default(), &table))?;
    save(MANUAL, manual)
}

/// The page's table, with the misses and functions of the passes that were measured in place of their old rows.
fn updated(table: &str, measured: &BTreeMap<&str, (u32, u32)>) -> String {
    let old = table.lines().filter_map(|row| row.split_once('\t')).map(|(pass, figures)| (pass, figures.to_owned()));
    let new = measured.iter().map(|(&pass, (missed, compared))| (pass, format!("{missed}\t{compared}")));
    let mut rows: BTreeMap<&str, String> = old.collect();
    rows.extend(new);
    rows.iter().map(|(pass, figures)| format!("{pass}\t{figures}\n")).collect()
}

fn rows_under(title: &str, manual: &str) -> std::result::Result<String, String> {
    let section = manual.split("\n## ").find(|section| section.lines().next() == Some(title));
    let section = section.ok_or_else(|| format!("neither the gauge nor {MANUAL} has rows for \"{title}\""))?;
    Ok(section.split_inclusive('\n').filter(|line| line.starts_with("| `")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_rows_that_were_not_measured() {
        let measured = BTreeMap::from([("b", (1, 20)), ("c", (2, 30))]);
        assert_eq!(updated("a\t0\t5\nc\t9\t9\n", &measured), "a\t0\t5\nb\t1\t20\nc\t2\t30\n");
    }
}
