//! Each flag that mirscope accepts has llc's effect. It is named in `flags/cases.tsv`, or in a RUN line under `files/`
//! or `ir/`.

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::ir_program;
use crate::program::{self, TRIPLE};
use crate::reference::{difference, llc_with_log, llvm, mirscope};

const CASES: &str = include_str!("flags/cases.tsv");

/// Checks, which change nothing for valid code, and limits that no input here reaches. They must change nothing in
/// mirscope that they do not change in llc.
const QUIET: &[&str] = &[
    "-amdgpu-disable-clustered-low-occupancy-reschedule",
    "-amdgpu-disable-unclustered-high-rp-reschedule",
    "-amdgpu-schedule-metric-bias=1000",
    "-amdgpu-schedule-relaxed-occupancy",
    "-amdgpu-scheduler-pending-queue-limit=0",
    "-dataflow-edge-limit=0",
    "-enable-aa-sched-mi=0",
    "-exhaustive-register-search",
    "-fast-cluster-threshold=0",
    "-force-fast-cluster",
    "-machine-sink-bfi=0",
    "-pass-remarks=none",
    "-recurrence-chain-limit=0",
    "-regalloc-csr-first-time-cost=0",
    "-tail-dup-pred-size=0",
    "-tail-dup-succ-size=0",
    "-terminal-rule=0",
    "-verify-coalescing",
    "-verify-each",
    "-verify-machine-dom-info",
    "-verify-misched",
];

/// The same for the IR passes: limits that no small input reaches, and switches of steps that leave the IR as it is.
const QUIET_ON_IR: &[&str] = &[
    "-disable-cgp-select2branch",
    "-disable-constant-hoisting",
    "-disable-mergeicmps",
    "-disable-partial-libcall-inlining",
    "-lsr-complexity-limit=64",
    "-lsr-filter-same-scaled-reg=0",
    "-simplifycfg-require-and-preserve-domtree",
];

pub fn trials(has_llvm: bool) -> Vec<Trial> {
    let mut trials = vec![Trial::test("every flag has a test", every_flag_has_a_test)];
    for line in CASES.lines().filter(|line| !line.starts_with('#')) {
        let [flag, input, args] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("bad row: {line}") };
        trials.push(Trial::test(format!("flag {flag}"), move || has_effect(flag, input, args, has_llvm)));
    }
    if has_llvm {
        trials.push(Trial::test("quiet flags", quiet_flags).with_kind("llvm"));
        trials.push(Trial::test("quiet flags on IR", quiet_flags_on_ir).with_kind("llvm"));
    }
    trials
}

fn tests_folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests"))
}

/// The output, and the names of the passes that were dumped. `None` for a failure.
fn result(is_ok: bool, stdout: &str, stderr: &str) -> Option<String> {
    let banners = stderr.lines().filter(|line| line.starts_with("# *** IR Dump"));
    is_ok.then(|| banners.chain([stdout]).collect::<Vec<_>>().join("\n"))
}

fn ours(args: &[&str], mir: &str) -> Option<String> {
    let output = mirscope::llc::run(&[args, &["-x", "mir"]].concat(), mir, "<stdin>");
    result(output.status == 0, &output.stdout, &output.stderr)
}

fn same_as_llc(args: &[&str], mir: &str) -> Result<(), Failed> {
    let (is_ok, stdout, stderr) = llc_with_log(args, mir);
    let [expected, actual] = [result(is_ok, &stdout, &stderr), ours(args, mir)].map(Option::unwrap_or_default);
    difference(&[&expected], &[&actual]).map_or(Ok(()), |difference| Err(difference.into()))
}

fn has_effect(flag: &str, input: &str, args: &str, has_llvm: bool) -> Result<(), Failed> {
    let triple = format!("-mtriple={TRIPLE}");
    let without: Vec<&str> =
        [triple.as_str()].into_iter().filter(|_| !args.contains("-mtriple")).chain(args.split(' ')).collect();
    let mir = match input.split_once("..") {
        Some((from, to)) => {
            let cpu = without.iter().find_map(|arg| arg.strip_prefix("-mcpu=")).unwrap();
            program::module(cpu, from.parse()?..to.parse()?)
        }
        None => fs::read_to_string(tests_folder().join(input))?,
    };
    let with = [&without[..], &[flag]].concat();
    let plain = ours(&without, &mir);
    assert!(plain.is_some());
    assert!(plain != ours(&with, &mir), "{flag} changes nothing");
    if has_llvm { same_as_llc(&with, &mir) } else { Ok(()) }
}

fn quiet_flags() -> Result<(), Failed> {
    let triple = format!("-mtriple={TRIPLE}");
    let args = [&[&triple, "-mcpu=gfx1200", "-start-before=si-fix-sgpr-copies"], QUIET].concat();
    let mir = program::module("gfx1200", 0..10);
    assert!(ours(&args, &mir).is_some());
    same_as_llc(&args, &mir)
}

fn quiet_flags_on_ir() -> Result<(), Failed> {
    let triple = format!("-mtriple={TRIPLE}");
    let args = [&[&triple, "-mcpu=gfx1200", "-stop-before=amdgpu-isel", "-x=ir"], QUIET_ON_IR].concat();
    for text in (0..3).map(ir_program::module) {
        if let Some(difference) = difference(&[&llvm("llc", &args, &text)?], &[&mirscope(&args, &text)?]) {
            return Err(difference.into());
        }
    }
    Ok(())
}

fn every_flag_has_a_test() -> Result<(), Failed> {
    let mut text = format!("{CASES} {} {}", QUIET.join(" "), QUIET_ON_IR.join(" "));
    let entries = fs::read_dir(tests_folder().join("files"))?.chain(fs::read_dir(tests_folder().join("ir"))?);
    for folder in entries.map(|entry| entry.unwrap().path()).filter(|it| it.is_dir()) {
        for file in fs::read_dir(folder)? {
            let test = fs::read_to_string(file?.path()).unwrap_or_default();
            text.extend(test.lines().filter(|line| line.contains("RUN:")).map(|line| format!(" {line}")));
        }
    }
    let named: Vec<&str> = text.split([' ', '\t', '\n', '=']).map(|word| word.trim_start_matches('-')).collect();
    let names = llc::flags::all().into_iter().map(|spec| spec.name);
    let untested: Vec<&str> =
        names.filter(|name| !llc::flags::acts_before_mir(name) && !named.contains(name)).collect();
    assert_eq!(untested, [""; 0]);
    Ok(())
}
